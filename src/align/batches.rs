//! Cuts a set of pairs into blocks, and gives their results in order, a bounded batch at a time.
//!
//! Zipped pairs are cut along their one axis. All pairs are cut into *panels* of queries and
//! *shelves* of targets, and a batch is a few whole panels, so that it settles its queries:
//!
//! ```text
//!             shelf   shelf   shelf
//!   panel   | block | block | block |  -> filtered in each block, then merged by query
//!   panel   | block | block | block |
//! ```
//!
//! Their alignments are traced only then, for the pairs that were kept.

use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::block::{FAR, Row};
use super::job::Job;
use super::results::Found;
use super::sequences::Shape;
use super::task::{Answer, Answers, LIMIT_GROWTH};
use super::{Aligner, Alignment, Pairs, Report, Sequences};
use crate::alphabet::reverse_complement;
use crate::engine::Schedule;
use crate::{Error, Result, Strands};

/// Enough that a thread with a slow block leaves the others idle for a small share of a batch.
const BLOCKS_A_WORKER: usize = 8;
/// The most that a letter takes as an edit and in an output, twice over for a batch's other needs.
const BYTES_A_LETTER: usize = 16;
/// Among shorter sequences, measuring every pair costs little more than ruling it out.
const SHORTEST_FOR_GUESSES: usize = 4096;
/// The first guess at the distance of a query's nearest targets is one edit in so many letters.
const FIRST_GUESS: usize = 64;
/// While `auto` decides, blocks are so much smaller, and a whole batch takes some 30 ms.
const TRIAL_DIVISOR: usize = 8;
/// The most results that a batch of panels holds, unless one query has more.
const MOST_ROWS: usize = 4 << 20;

/// How far a set of pairs has come.
pub(crate) struct Batches<'a> {
    aligner: &'a Aligner,
    pairs: Pairs<'a>,
    /// The queries that are left.
    next_query: usize,
    end: usize,
    /// The most queries in a batch of panels. It follows how many results a query has.
    height: usize,
    /// Pairs that were kept and are yet to be traced.
    untraced: VecDeque<Found>,
    pairs_done: AtomicUsize,
    keeps_to_thread: bool,
}

/// The most of each thing that a block takes, and the bytes that repay a thread of their own.
struct Quota {
    bytes: usize,
    least_bytes: usize,
    listed_pairs: usize,
    targets: usize,
    crossed_pairs: usize,
    cells: usize,
}

impl Quota {
    /// On the CPU that is 1 MiB of letters, which fills the lanes with long reads, 1,024 short
    /// pairs, which stay in the second-level cache, and some 20 ms of cells. A GPU takes more pairs
    /// for their bytes, so that the long ones among many short ones meet in one launch.
    fn new(job: &Job<'_>, pairs: &Pairs<'_>, divisor: usize) -> Self {
        let unit = job.unit(pairs).div_ceil(divisor);
        Self {
            bytes: 4 * unit,
            least_bytes: unit / 16,
            listed_pairs: unit.div_ceil(if job.is_on_gpu(pairs) { 32 } else { 256 }),
            targets: unit.div_ceil(64),
            crossed_pairs: 2 * unit,
            cells: unit << 14,
        }
    }
}

/// Cuts `range` where `take` says, which is given the start of each piece.
fn cut(range: Range<usize>, take: impl Fn(usize) -> usize) -> impl Iterator<Item = Range<usize>> {
    let piece = move |start: usize| (start < range.end).then(|| start..take(start).min(range.end));
    std::iter::successors(piece(range.start), move |last| piece(last.end))
}

/// The shelves of all the targets, and the panels of these queries. The blocks' quota is divided by
/// `divisor`.
pub(super) fn grid(
    job: &Job<'_>,
    pairs: &Pairs<'_>,
    queries: Range<usize>,
    divisor: usize,
) -> (Vec<Range<usize>>, impl Iterator<Item = Range<usize>>) {
    let (quota, targets) = (Quota::new(job, pairs, divisor), pairs.targets);
    // Few queries leave it to the shelves to keep the threads busy, as long as they fill a vector.
    let share = targets.len().div_ceil(job.workers.div_ceil(queries.len().max(1)));
    let width = quota.targets.min(if targets.bytes(0..targets.len()) > quota.least_bytes {
        share
    } else {
        usize::MAX
    });
    let shelves: Vec<_> =
        cut(0..targets.len(), |start| targets.take(start, width, quota.bytes).end).collect();

    let width = shelves.iter().map(Range::len).fold(1, usize::max);
    let shelf_bytes = shelves.iter().map(|shelf| targets.bytes(shelf.clone())).fold(1, usize::max);
    let share = queries.len().div_ceil(job.workers.div_ceil(shelves.len().max(1)));
    let (height, bytes) =
        (share.min(quota.crossed_pairs / width), quota.bytes.min(quota.cells / shelf_bytes));
    let sequences = pairs.queries;
    (shelves, cut(queries, move |start| sequences.take(start, height, bytes).end))
}

impl<'a> Batches<'a> {
    pub(crate) fn new(aligner: &'a Aligner, pairs: Pairs<'a>) -> Result<Self> {
        let (targets, queries) = (pairs.targets.len(), pairs.queries.len());
        if pairs.shape == Shape::Zip && targets != queries && targets != 1 {
            let reason = format!("{targets} targets cannot be paired off with {queries} queries");
            return Err(Error::invalid(reason));
        }
        if pairs.shape != Shape::Zip {
            check_crossed(&pairs)?;
        }
        let next_query = if pairs.top == Some(0) { queries } else { 0 };
        let (untraced, pairs_done) = Default::default();
        Ok(Self {
            aligner,
            pairs,
            next_query,
            end: queries,
            height: usize::MAX,
            untraced,
            pairs_done,
            keeps_to_thread: false,
        })
    }

    /// Leaves the other queries to other shards.
    #[cfg(feature = "files")]
    pub(crate) fn only(self, queries: Range<usize>) -> Self {
        let end = queries.end.min(self.end);
        Self { next_query: queries.start.max(self.next_query).min(end), end, ..self }
    }

    /// Leaves the other threads, and their shares of the memory, to other sets of pairs.
    #[cfg(feature = "files")]
    pub(crate) fn on_this_thread(self) -> Self {
        Self { keeps_to_thread: true, ..self }
    }

    fn job<'b>(&self, schedule: &'b Schedule<'b>, traces: bool) -> Job<'b>
    where
        'a: 'b,
    {
        let job = Job::new(self.aligner, schedule, &self.pairs, traces);
        if self.keeps_to_thread { Job { threads: 1, ..job } } else { job }
    }

    /// The next results, in parts that follow one another, or `None` after the last.
    pub(crate) fn distances(
        &mut self,
        schedule: &Schedule<'_>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<Found>>>> {
        let job = self.job(schedule, false);
        match self.pairs.shape {
            _ if self.next_query == self.end => Ok(None),
            Shape::Zip => self.zipped(&job, false, report, |found, _, _| found).map(Some),
            Shape::All | Shape::Among => self.crossed(&job, report).map(Some),
        }
    }

    /// Like [`Self::distances`].
    pub(crate) fn alignments(
        &mut self,
        schedule: &Schedule<'_>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<Alignment>>>> {
        let job = self.job(schedule, true);
        if self.untraced.is_empty() {
            if self.next_query == self.end {
                return Ok(None);
            }
            if self.pairs.shape == Shape::Zip {
                return self.zipped(&job, true, report, Alignment::new).map(Some);
            }
            self.untraced = self.crossed(&job, report)?.into_iter().flatten().collect();
        }
        let bytes = |index: usize| {
            let Found { target, query, .. } = self.untraced[index];
            self.pairs.targets.bytes(target..target + 1)
                + self.pairs.queries.bytes(query..query + 1)
        };
        let blocks = runs_of_pairs(&job, &self.pairs, 0..self.untraced.len(), bytes);
        let blocks = blocks.into_iter().map(|block| self.untraced.drain(..block.len()).collect());
        job.each(blocks.collect(), |job, found: Vec<Found>| trace(job, &self.pairs, &found))
            .map(Some)
    }

    fn advance(&self, pairs: usize, report: Report<'_>) {
        self.pairs_done.fetch_add(pairs, Relaxed);
        report(self.share_done(0.0));
    }

    /// With this much of one more pair.
    fn share_done(&self, more: f64) -> f64 {
        let (targets, queries) = (self.pairs.targets.len() as f64, self.pairs.queries.len() as f64);
        let total = match (self.pairs.shape, self.pairs.top) {
            (Shape::Zip, _) => queries,
            (Shape::Among, None) => targets * queries / 2.0,
            _ => targets * queries,
        };
        ((self.pairs_done.load(Relaxed) as f64 + more) / total).min(1.0)
    }

    fn zipped<R: Send>(
        &mut self,
        job: &Job<'_>,
        traces: bool,
        report: Report<'_>,
        result: impl Fn(Found, Answer, &Arc<Vec<u32>>) -> R + Sync,
    ) -> Result<Vec<Vec<R>>> {
        let Pairs { targets, queries, .. } = self.pairs;
        let target_of = |query: usize| query.min(targets.len() - 1);
        let bytes = |query: usize| {
            targets.bytes(target_of(query)..target_of(query) + 1) + queries.bytes(query..query + 1)
        };
        let blocks = runs_of_pairs(job, &self.pairs, self.next_query..self.end, bytes);
        self.next_query += blocks.iter().map(Range::len).sum::<usize>();
        job.each(blocks, |job, own| {
            let shelf = target_of(own.start)..target_of(own.end - 1) + 1;
            let pairs: Vec<_> =
                own.clone().map(|q| (target_of(q) - shelf.start, q - own.start)).collect();
            let parts = [targets.part(shelf), queries.part(own.clone())];
            let (answers, strands) =
                Job { within_pair: &|share| report(self.share_done(share)), ..*job }.with_block(
                    parts,
                    0,
                    |block| block.pairs(&pairs, traces),
                )?;
            self.advance(own.len(), report);

            let (names, edits) =
                (job.aligner.strand_names(), Arc::new(answers.edits.unwrap_or_default()));
            let mut results = Vec::with_capacity(own.len());
            for ((query, answer), strand) in own.zip(answers.list).zip(strands) {
                let Some(answer) = answer else { continue };
                let (target, distance, strand) =
                    (target_of(query), answer.distance, names[usize::from(strand)]);
                results.push(result(
                    Found { target, query, distance, strand, is_primary: true },
                    answer,
                    &edits,
                ));
            }
            Ok(results)
        })
    }

    /// The nearest targets are mostly far nearer than the rest, so long sequences are first tried
    /// under limits that make the rest cheap.
    fn crossed(&mut self, job: &Job<'_>, report: Report<'_>) -> Result<Vec<Vec<Found>>> {
        let (first, done) = (self.next_query, self.pairs_done.load(Relaxed));
        let longest = self.pairs.top.map_or(0, |_| self.pairs.queries.longest());
        let mut limit = longest / FIRST_GUESS;
        while longest >= SHORTEST_FOR_GUESSES && limit < self.aligner.limit.min(longest / 2) {
            let aligner = &Aligner { limit, ..self.aligner.clone() };
            let found = self.panels(&Job { aligner, ..*job }, &|_| {})?;
            let wanted = self.pairs.top.map(|top| top.saturating_mul(self.next_query - first));
            if wanted == Some(found.iter().map(Vec::len).sum()) {
                self.advance(0, report);
                return Ok(found);
            }
            (self.next_query, self.pairs_done, limit) = (first, done.into(), limit * LIMIT_GROWTH);
        }
        self.panels(job, report)
    }

    fn panels(&mut self, job: &Job<'_>, report: Report<'_>) -> Result<Vec<Vec<Found>>> {
        let Pairs { targets, top, .. } = self.pairs;
        let most_rows = MOST_ROWS.min(job.engine().memory() / (16 * size_of::<Found>())).max(1);
        if self.aligner.limit == usize::MAX && top.is_none() {
            self.height = most_rows / targets.len().max(1);
        }
        loop {
            let end = self.end.min(self.next_query.saturating_add(self.height.max(1)));
            let divisor = if job.schedule.is_deciding() { TRIAL_DIVISOR } else { 1 };
            let (shelves, panels) = grid(job, &self.pairs, self.next_query..end, divisor);
            let count = (job.workers * BLOCKS_A_WORKER).div_ceil(shelves.len().max(1));
            let panels: Vec<_> = panels.take(count).collect();
            let height = panels.iter().map(Range::len).sum::<usize>();
            let blocks =
                panels.iter().flat_map(|panel| shelves.iter().map(move |shelf| (shelf, panel)));

            // How many pairs are within a limit is unknown. A batch that overflows is cut down.
            let (rows, done) = (AtomicUsize::new(0), self.pairs_done.load(Relaxed));
            let overflows = |rows: usize| rows > most_rows && height > 1;
            let has_room = |more: usize| !overflows(rows.fetch_add(more, Relaxed) + more);
            let found = job.each(blocks.collect(), |job, (shelf, panel)| {
                let found = self.cross(job, shelf, panel, &has_room)?;
                let partners = panel.clone().flat_map(|query| self.pairs.partners(query, shelf));
                self.advance(partners.map(|some| some.len()).sum(), report);
                Ok(found)
            })?;
            let rows = rows.into_inner();
            if overflows(rows) {
                (self.height, self.pairs_done) = (height / 4, done.into());
                continue;
            }
            if rows < most_rows / 8 {
                self.height = self.height.max(1).saturating_mul(2);
            }
            self.next_query += height;
            let mut found = found.into_iter();
            let panels = panels.iter().map(|_| found.by_ref().take(shelves.len()).collect());
            return job
                .each(panels.collect(), |_, shelves: Vec<Vec<Found>>| Ok(merge(&shelves, top)));
        }
    }

    /// The pairs of one block that may be kept, unless the batch has no room for them.
    fn cross(
        &self,
        job: &Job<'_>,
        shelf: &Range<usize>,
        panel: &Range<usize>,
        has_room: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<Vec<Found>> {
        let partners = |query: usize| {
            let partners = self.pairs.partners(panel.start + query, shelf);
            partners.map(|some| some.start - shelf.start..some.end - shelf.start)
        };
        if !has_room(0) || partners(panel.len() - 1).iter().chain(&partners(0)).all(Range::is_empty)
        {
            return Ok(Vec::new());
        }
        let (names, limit) = (self.aligner.strand_names(), job.aligner.limit.min(FAR as usize - 1));
        let parts =
            [self.pairs.targets.part(shelf.clone()), self.pairs.queries.part(panel.clone())];
        job.with_block(parts, size_of::<u32>() * shelf.len() * panel.len(), |block| {
            let (mut found, mut is_full) = (Vec::new(), false);
            block.cross(&partners, &mut |Row { query, distances, strands }| {
                let before = found.len();
                let keep = |target: usize| {
                    found.push(Found {
                        target: shelf.start + target,
                        query: panel.start + query,
                        distance: distances[target] as usize,
                        strand: names[usize::from(strands[target])],
                        is_primary: false,
                    });
                };
                if !is_full {
                    select(distances, partners(query), limit as u32, self.pairs.top, keep);
                }
                is_full |= found.len() > before && !has_room(found.len() - before);
            })?;
            Ok(found)
        })
    }
}

/// Rows of distances are 32 bits wide.
pub(super) fn check_crossed(pairs: &Pairs<'_>) -> Result<()> {
    if pairs.targets.longest().max(pairs.queries.longest()) >= FAR as usize {
        return Err(Error::invalid("where a query has several targets, each must be below 4 GiB"));
    }
    Ok(())
}

/// The blocks of one batch from a list of pairs, given the bytes of each.
fn runs_of_pairs(
    job: &Job<'_>,
    pairs: &Pairs<'_>,
    list: Range<usize>,
    bytes: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let quota = Quota::new(job, pairs, 1);
    let share = list.len().div_ceil(job.threads);
    let take = |start: usize| {
        let mut total = 0;
        let is_full = |pair: &usize| {
            total += bytes(*pair);
            // Few pairs are shared out, unless they are too small to repay waking a thread.
            total >= if pair + 1 - start >= share { quota.least_bytes } else { quota.bytes }
        };
        let end = list.end.min(start + quota.listed_pairs);
        (start..end).find(is_full).map_or(end, |last| last + 1)
    };
    // One pair may be many times a block's quota, and its result as large.
    let mut taken = 0;
    let fits = |block: &Range<usize>| {
        taken += block.clone().map(&bytes).sum::<usize>();
        taken <= job.engine().memory() / BYTES_A_LETTER
    };
    let mut blocks = cut(list.clone(), take);
    let mut batch: Vec<_> = blocks.by_ref().take(job.threads).collect();
    batch.extend(blocks.take(job.threads * (BLOCKS_A_WORKER - 1)).take_while(fits));
    batch
}

/// Gives `keep` the places among `partners` whose distance is within `limit` and among the `top`.
fn select(
    distances: &[u32],
    partners: [Range<usize>; 2],
    limit: u32,
    top: Option<usize>,
    mut keep: impl FnMut(usize),
) {
    // Few distances pass, so most stretches of this length are dismissed by a vector comparison.
    const STRETCH: usize = 32;

    let (mut nearest, mut bar) = (BinaryHeap::new(), limit + 1);
    for some in partners {
        for (start, stretch) in some.clone().step_by(STRETCH).zip(distances[some].chunks(STRETCH)) {
            if !stretch.iter().fold(false, |passes, &distance| passes | (distance < bar)) {
                continue;
            }
            for (target, &distance) in (start..).zip(stretch) {
                match top {
                    _ if distance >= bar => {}
                    None => keep(target),
                    Some(top) => {
                        nearest.push((distance, target));
                        if nearest.len() > top {
                            nearest.pop();
                        }
                        bar = nearest
                            .peek()
                            .filter(|_| nearest.len() == top)
                            .map_or(bar, |worst| worst.0);
                    }
                }
            }
        }
    }
    nearest.into_iter().for_each(|(_, target)| keep(target));
}

/// Joins what the shelves found for one panel, and marks each query's nearest target.
fn merge(shelves: &[Vec<Found>], top: Option<usize>) -> Vec<Found> {
    let mut found = shelves.concat();
    if let Some(top) = top {
        found.sort_unstable_by_key(|pair| (pair.query, pair.distance, pair.target));
        let of_each_query = found.chunk_by(|a, b| a.query == b.query);
        found = of_each_query.flat_map(|pairs| pairs.iter().take(top)).copied().collect();
    } else {
        found.sort_by_key(|pair| pair.query);
    }
    for pairs in found.chunk_by_mut(|a, b| a.query == b.query) {
        pairs.iter_mut().min_by_key(|pair| pair.distance).expect("no chunk is empty").is_primary =
            true;
    }
    found
}

/// Aligns pairs whose distance and strand are known.
fn trace(job: &Job<'_>, pairs: &Pairs<'_>, found: &[Found]) -> Result<Vec<Alignment>> {
    let target = |pair: &Found| pairs.targets.part(pair.target..pair.target + 1).on_host();
    let query = |pair: &Found| {
        let letters = pairs.queries.part(pair.query..pair.query + 1).on_host()?;
        Ok(if pair.strand < 0 { reverse_complement(&letters).into() } else { letters })
    };
    let targets = found.iter().map(target).collect::<Result<Sequences<'_>>>()?;
    let queries = found.iter().map(query).collect::<Result<Sequences<'_>>>()?;

    let aligner = &Aligner { strands: Strands::Forward, ..job.aligner.clone() };
    let parts = [targets.part(0..found.len()), queries.part(0..found.len())];
    let Answers { list, edits } = Job { aligner, ..*job }.with_block(parts, 0, |block| {
        let (targets, queries) = (block.targets, &block.queries[0]);
        let tasks =
            (0..found.len()).map(|pair| (targets[pair], queries[pair], Some(found[pair].distance)));
        block.answer(tasks, true)
    })?;
    let edits = Arc::new(edits.unwrap_or_default());
    let align = |(&pair, answer): (_, Option<Answer>)| {
        Alignment::new(pair, answer.expect("it was found"), &edits)
    };
    Ok(found.iter().zip(list).map(align).collect())
}
