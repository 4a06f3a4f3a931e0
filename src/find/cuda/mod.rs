//! The search on a GPU: folds case where that is needed, runs the plan, and hands over the results.

mod literal;
mod pile;
mod screen;
mod set;
mod tables;

use std::ops::Range;

pub(super) use set::Tables as SetTables;
pub(super) use tables::Compiled as LiteralTables;

use super::hits::Sink;
use super::layout::{FOLD_BYTES, WALK_THREADS};
use super::parts::{Part, Parts};
use super::{Finder, Hits, Method};
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, Text, module};
use crate::{Column, Result};

static MODULE: Module = module!("find");
static SETS_MODULE: Module = module!("find_sets");

/// Searches a part for a sink in host memory, as [`cpu::search`](super::cpu::search) does.
pub(super) fn search(
    queue: &mut Queue,
    finder: &Finder,
    text: Span<'_, u8>,
    part: &Part,
    sink: &mut Sink<'_>,
) -> Result<Option<usize>> {
    let folded = Folded::new(queue, finder, text)?;
    let text = folded.as_ref().map_or(text, Folded::span);
    match (&finder.method, sink) {
        (Method::Literal(literal), Sink::List(hits)) => {
            let Some(columns) = literal::list(queue, literal, text, part)? else { return Ok(None) };
            let starts = queue.download(columns.starts.span())?;
            let strands = queue.download(columns.strands.span())?;
            let rows = starts.iter().zip(strands);
            hits.extend(
                rows.map(|(&start, strand)| literal.hit(start, strand != literal.strands[0])),
            );
            Ok(Some(starts.len()))
        }
        (Method::Literal(literal), Sink::Count(tally)) => {
            tally.add(0, literal::count(queue, literal, text)?);
            Ok(Some(0))
        }
        (Method::Set { set, cuda, .. }, Sink::List(hits)) => {
            let search = set::Search::new(queue, set, cuda)?;
            let Some((held, found)) = search.run(queue, text, part, None)? else { return Ok(None) };
            let before = hits.len();
            queue.append(found.span(), hits).inspect_err(|_| hits.truncate(before))?;
            Ok(Some(held))
        }
        (Method::Set { set, cuda, .. }, Sink::Count(tally)) => {
            let (search, tallies) =
                (set::Search::new(queue, set, cuda)?, queue.zeroed(set.needles.list.len())?);
            let Some((held, _)) = search.run(queue, text, part, Some(&tallies))? else {
                return Ok(None);
            };
            pile::nonzero(queue, tallies.span())?
                .into_iter()
                .for_each(|entry| tally.add(entry.needle, entry.start));
            Ok(Some(held))
        }
    }
}

/// How much a part of a resident text held, and its hits. `None` if that would be too much.
pub(super) fn list(
    queue: &mut Queue,
    finder: &Finder,
    text: Span<'_, u8>,
    part: &Part,
) -> Result<Option<(usize, Hits)>> {
    let folded = Folded::new(queue, finder, text)?;
    let text = folded.as_ref().map_or(text, Folded::span);
    let listed = match &finder.method {
        Method::Literal(literal) => literal::list(queue, literal, text, part)?
            .map(|columns| (columns.starts.span().len(), columns)),
        Method::Set { set, cuda, .. } => {
            let found = set::Search::new(queue, set, cuda)?.run(queue, text, part, None)?;
            found
                .map(|(held, found)| Ok((held, found.into_columns(queue, finder.strands)?)))
                .transpose()?
        }
    };
    queue.finish()?;
    Ok(listed.map(|(held, columns)| (held, columns.into())))
}

/// The count of each pattern in a resident text.
pub(super) fn count(
    queue: &mut Queue,
    finder: &Finder,
    text: Span<'_, u8>,
    mut parts: Parts,
) -> Result<Buffer<u64>> {
    let folded = Folded::new(queue, finder, text)?;
    let text = folded.as_ref().map_or(text, Folded::span);
    match &finder.method {
        Method::Literal(literal) => {
            literal::count(queue, literal, text).and_then(|hits| queue.upload(&[hits]))
        }
        Method::Set { set, cuda, .. } => {
            let (search, tallies) =
                (set::Search::new(queue, set, cuda)?, queue.zeroed(set.needles.list.len())?);
            while !parts.is_done() {
                parts.next(finder.reach, |place, part| {
                    search.run(queue, text.slice(place), &part, Some(&tallies))
                })?;
            }
            search.counts(queue, &tallies)
        }
    }
}

/// The columns of [`Hits`] while kernels write them.
struct Columns {
    starts: Buffer<u64>,
    ends: Buffer<u64>,
    patterns: Buffer<u32>,
    errors: Buffer<u32>,
    strands: Buffer<i8>,
}

/// As `Rows` in `rows.cuh`.
#[repr(C)]
struct Rows {
    columns: [u64; 5],
    second_strand: u32,
    strand_of: [i8; 2],
}

impl Columns {
    fn new(queue: &mut Queue, rows: usize) -> Result<Self> {
        Ok(Self {
            starts: queue.alloc(rows)?,
            ends: queue.alloc(rows)?,
            patterns: queue.alloc(rows)?,
            errors: queue.alloc(rows)?,
            strands: queue.alloc(rows)?,
        })
    }

    fn rows(&self, searched: &[i8]) -> Rows {
        let (Self { starts, ends, patterns, errors, strands }, second) = (self, searched.len() - 1);
        Rows {
            columns: [
                starts.address(),
                ends.address(),
                patterns.address(),
                errors.address(),
                strands.address(),
            ],
            second_strand: second as u32,
            strand_of: [searched[0], searched[second]],
        }
    }
}

impl From<Columns> for Hits {
    fn from(columns: Columns) -> Self {
        Self {
            starts: Column::resident(columns.starts),
            ends: Column::resident(columns.ends),
            patterns: Column::resident(columns.patterns),
            errors: Column::resident(columns.errors),
            strands: Column::resident(columns.strands),
        }
    }
}

/// A copy of a text with its case folded, and where in the buffer that lies.
struct Folded(Buffer<u8>, Range<usize>);

/// As `Fold` in `fold.cuh`.
#[repr(C)]
struct Fold {
    text: Text,
    swaps: u64,
    swap_count: u64,
    folded: u64,
}

impl Folded {
    /// `None` when the finder needs no folding.
    fn new(queue: &mut Queue, finder: &Finder, text: Span<'_, u8>) -> Result<Option<Self>> {
        let Some(case) = &finder.case else { return Ok(None) };
        let swaps = case.cuda.get(queue, |queue| queue.upload(&case.folding.swaps))?;
        let text = Text::new(text, 0);
        let words = (text.end as usize).div_ceil(FOLD_BYTES as usize);
        let folded = queue.alloc(words * FOLD_BYTES as usize)?;
        let swap_count = swaps.span().len() as u64;
        let job = Fold { text, swaps: swaps.address(), swap_count, folded: folded.address() };
        let grid = Grid::new(words.div_ceil(WALK_THREADS as usize), WALK_THREADS);
        // SAFETY: the kernel guards its reads of the text, and writes a word for each of the text's.
        unsafe { queue.launch(&MODULE, c"fold_case", grid, &job) }?;
        Ok(Some(Self(folded, text.begin as usize..text.end as usize)))
    }

    fn span(&self) -> Span<'_, u8> {
        self.0.span().slice(self.1.clone())
    }
}
