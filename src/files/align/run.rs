//! Compares batches as they come, and writes their results in order.
//!
//! A small batch is compared and encoded by one thread, so that in a stream of them no thread waits
//! for another. Any other batch has all the threads and all the memory to itself.

use std::ops::Range;
use std::sync::mpsc::IntoIter;

use super::batch::{Batch, BufferPool};
use super::options::Pairing;
use crate::align::{Alignment, Batches, Comparer, Found, Meter, Report, SearchSpace};
use crate::engine::Schedule;
use crate::engine::map::map;
use crate::files::output::Output;
use crate::formats::records::Records;
use crate::formats::rows::Rows;
use crate::option::{ALL_PAIRS, MODE_INFIX, STRAND_BOTH, TOP_ONE};
use crate::{Alphabet, Result, Stage};

/// The results that a thread encodes at a time.
const ROWS_AT_ONCE: usize = 16 << 10;

fn lopsided() -> String {
    format!(
        "some pairs differ more than twofold in length; to find a short query in a long target, \
         use {MODE_INFIX} {STRAND_BOTH}"
    )
}

fn out_of_order() -> String {
    format!(
        "records are paired in their order; to pair each query with its nearest target, use \
         {ALL_PAIRS} {TOP_ONE}"
    )
}

/// A job's batches. No output is begun before the first has been read without an error.
pub(super) struct Stream {
    pub(super) first: Batch,
    pub(super) rest: IntoIter<Result<Batch>>,
}

/// [`Batches::costs`] or [`Batches::alignments`], for the sequences of any batch.
type Next<R> = fn(&mut Batches<'_>, &Schedule<'_>, Report<'_>) -> Result<Option<Vec<Vec<R>>>>;

/// The result for one pair.
pub(super) trait PairResult {
    fn found(&self) -> &Found;
}

impl PairResult for Found {
    fn found(&self) -> &Found {
        self
    }
}

impl PairResult for Alignment {
    fn found(&self) -> &Found {
        &self.found
    }
}

/// A query's result, or the place among the results of a query that has none.
pub(super) enum Outcome<'a, R> {
    Found(&'a R),
    Unmatched(usize),
}

/// Some results, and the queries that come up to the last of them since the results before.
struct Piece<'a, R> {
    results: &'a [R],
    queries: Range<usize>,
}

/// A job whose inputs are open.
pub(super) struct Run<'a> {
    pub(super) schedule: &'a Schedule<'a>,
    pub(super) comparer: Comparer,
    /// That of all the targets, if there are E-values.
    pub(super) space: SearchSpace,
    pub(super) traces: bool,
    pub(super) has_strand: bool,
    pub(super) top: Option<usize>,
    pub(super) alphabet: Alphabet,
    /// Whether the targets and the queries are cells of tables, of which an empty one is in no pair.
    pub(super) are_cells: [bool; 2],
    pub(super) notes_lengths: bool,
    /// Whether the queries without a result are encoded too.
    pub(super) lists_queries: bool,
    pub(super) meter: &'a Meter,
    pub(super) spares: &'a BufferPool,
    /// The small batches that may be about.
    pub(super) window: usize,
}

impl Run<'_> {
    /// Compares every batch, and writes what `encode` makes of each outcome.
    pub(super) fn write<R: PairResult + Sync>(
        &self,
        Stream { first, rest }: Stream,
        next: Next<R>,
        output: &mut Output<'_>,
        encode: impl Fn(&mut Rows, &Batch, Outcome<'_, R>) -> Result<()> + Sync,
    ) -> Result<()> {
        let engine = self.schedule.engine();
        let monitor = engine.monitor();
        let encode = |out: &mut Rows, batch: &Batch, piece: &Piece<'_, R>| {
            let mut each = |outcome| encode(out, batch, outcome);
            monitor.time(Stage::Writing, || {
                let mut open = if self.lists_queries { piece.queries.clone() } else { 0..0 };
                for result in piece.results {
                    let query = result.found().query;
                    (open.start..query.min(open.end))
                        .map(Outcome::Unmatched)
                        .try_for_each(&mut each)?;
                    open.start = query + 1;
                    let Found { target, query, .. } = *result.found();
                    let is_empty = |side: &Records, index| side.letters(index).is_empty();
                    let [of_targets, of_queries] = self.are_cells;
                    if !(of_targets && is_empty(&batch.targets, target)
                        || of_queries && is_empty(&batch.queries, query))
                    {
                        each(Outcome::Found(result))?;
                    }
                }
                open.map(Outcome::Unmatched).try_for_each(each)
            })
        };
        let mut write =
            |mut rows: Rows| monitor.time(Stage::Writing, || output.write_rows(&mut rows));
        let rows_of = |batch: Batch| {
            let mut rows = Rows::default();
            self.compare(batch, next, |batch, pieces| {
                pieces.iter().try_for_each(|piece| encode(&mut rows, batch, piece))
            })?;
            Ok(rows)
        };

        let mut batches = [Ok(first)].into_iter().chain(rest).peekable();
        while let Some(batch) = monitor.wait_for(Stage::Reading, || batches.next()).transpose()? {
            if batch.is_small {
                let is_small = |next: &Result<Batch>| next.as_ref().is_ok_and(|next| next.is_small);
                let more = std::iter::from_fn(|| batches.next_if(is_small)?.ok());
                let small = [batch].into_iter().chain(more);
                map(engine, self.window, small, rows_of, &mut write)?;
                continue;
            }
            self.compare(batch, next, |batch, pieces| {
                for round in rounds(pieces, ROWS_AT_ONCE * engine.threads()) {
                    let encode_piece = |index: usize| {
                        let mut rows = Rows::default();
                        encode(&mut rows, batch, &round[index]).map(|()| rows)
                    };
                    for rows in engine.on_threads(round.len(), encode_piece) {
                        write(rows?)?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Gives `take` the results of a batch, some pieces at a time.
    fn compare<R: PairResult>(
        &self,
        mut batch: Batch,
        next: Next<R>,
        mut take: impl FnMut(&Batch, &[Piece<'_, R>]) -> Result<()>,
    ) -> Result<()> {
        let monitor = self.schedule.engine().monitor();
        monitor.time(Stage::Reading, || batch.copy_borrowed());
        if self.notes_lengths && batch.is_lopsided() {
            monitor.note(&lopsided());
            if batch.pairing == Pairing::Matched && batch.targets.len().min(batch.queries.len()) > 1
            {
                monitor.note(&out_of_order());
            }
        }
        let sides = [batch.targets.sequences(), batch.queries.sequences()];
        let pairs = batch.pairs(&sides);
        let pairs = self.top.map_or(pairs, |top| pairs.top(top));
        let mut batches =
            self.comparer.batches(pairs, batch.own.clone(), batch.is_small, self.traces)?;
        let report = |share: f64| self.meter.reach(self.schedule, batch.bytes.clone(), share);
        let mut reached = 0;
        while let Some(parts) = next(&mut batches, self.schedule, &report)? {
            let pieces = parts.iter().flat_map(|part| part.chunks(ROWS_AT_ONCE)).map(|results| {
                let end = results[results.len() - 1].found().query + 1;
                Piece { results, queries: std::mem::replace(&mut reached, end)..end }
            });
            take(&batch, &Vec::from_iter(pieces))?;
        }
        take(&batch, &[Piece { results: &[], queries: reached..batch.queries.len() }])?;
        report(1.0);
        drop(batches);
        self.spares.put(batch);
        Ok(())
    }
}

/// Groups pieces so that each group has at most so many results, which no piece exceeds.
fn rounds<'a, R>(
    mut pieces: &'a [Piece<'a, R>],
    most: usize,
) -> impl Iterator<Item = &'a [Piece<'a, R>]> {
    std::iter::from_fn(move || {
        let mut results = 0;
        let fits = |piece: &&Piece<'_, R>| {
            results += piece.results.len();
            results <= most
        };
        let count = pieces.iter().take_while(fits).count();
        pieces.split_off(..count).filter(|round| !round.is_empty())
    })
}
