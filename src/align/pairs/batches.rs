//! Gives the results of a set of pairs in order, a bounded batch at a time.
//!
//! Where a query has several targets, a batch holds all the blocks of its queries. Each block
//! returns only its survivors, which are then merged by query. Their alignments are traced last,
//! for the pairs that were kept.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cost::{Block, Candidate, Cost};
use super::pairing::{Pairs, Shape};
use super::room::Room;
use super::select::{Criteria, Selection, merge};
use super::strands::{OnStrands, best_costs, best_paths};
use super::tiling::{BLOCKS_A_WORKER, foresee, grid, runs_of_pairs};
use super::workers::Workers;
use crate::align::results::Path;
use crate::align::{Alignment, Found, Report, Sequences};
use crate::alphabet::reverse_complement;
use crate::engine::Schedule;
use crate::{Error, Result};

/// While `auto` decides, blocks are so much smaller, and a whole batch takes some 30 ms.
const TRIAL_DIVISOR: usize = 8;

/// A way to find the same pairs faster than blocks do.
pub(in crate::align) trait Shortcut: Send + Sync {
    /// The results of some of these queries from the first on, with their number. `None` if it would be no
    /// faster, and it is then asked no more.
    fn cross(
        &mut self,
        workers: &Workers<'_>,
        queries: Range<usize>,
    ) -> Result<Option<(Vec<Vec<Found>>, usize)>>;
}

/// How far a set of pairs has come.
pub(crate) struct Batches<'a, C> {
    cost: C,
    criteria: Criteria,
    pairs: Pairs<'a>,
    /// The queries that are left.
    next_query: usize,
    end: usize,
    /// The most queries in a batch of all pairs. It follows how many results a query has.
    height: usize,
    /// Pairs that were kept and are yet to be traced.
    untraced: VecDeque<Found>,
    pairs_done: AtomicUsize,
    keeps_to_thread: bool,
    shortcut: Option<Box<dyn Shortcut + 'a>>,
}

impl<'a, C: Cost> Batches<'a, C> {
    pub(in crate::align) fn with_cost(
        cost: C,
        criteria: Criteria,
        pairs: Pairs<'a>,
    ) -> Result<Self> {
        let (targets, queries) = (pairs.targets.len(), pairs.queries.len());
        if pairs.shape == Shape::Zip && targets != queries && targets != 1 {
            let reason = format!("{targets} targets cannot be paired off with {queries} queries");
            return Err(Error::invalid(reason));
        }
        cost.check(&pairs, pairs.shape != Shape::Zip)?;
        let next_query = if pairs.top == Some(0) { queries } else { 0 };
        let (untraced, pairs_done) = Default::default();
        Ok(Self {
            cost,
            criteria,
            pairs,
            next_query,
            end: queries,
            height: usize::MAX,
            untraced,
            pairs_done,
            keeps_to_thread: false,
            shortcut: None,
        })
    }

    pub(in crate::align) fn with_shortcut(self, shortcut: impl Shortcut + 'a) -> Self {
        Self { shortcut: Some(Box::new(shortcut)), ..self }
    }

    /// Leaves the other queries to other shards. If it `keeps_to_thread`, it leaves the other threads,
    /// and their shares of the memory, to other sets of pairs.
    #[cfg(feature = "files")]
    pub(crate) fn only(self, queries: Range<usize>, keeps_to_thread: bool) -> Self {
        let end = queries.end.min(self.end);
        let next_query = queries.start.max(self.next_query).min(end);
        Self { next_query, end, keeps_to_thread, ..self }
    }

    fn workers<'b>(&self, schedule: &'b Schedule<'b>, traces: bool) -> Workers<'b> {
        let most = self.cost.most_workers(schedule.engine(), &self.pairs, traces);
        let workers = Workers::new(schedule, most);
        if self.keeps_to_thread { Workers { threads: 1, ..workers } } else { workers }
    }

    /// The next results, in parts that follow one another, or `None` after the last.
    pub(crate) fn costs(
        &mut self,
        schedule: &Schedule<'_>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<Found>>>> {
        let workers = self.workers(schedule, false);
        match self.pairs.shape {
            _ if self.next_query == self.end => Ok(None),
            Shape::Zip => {
                if let Some(found) = self.by_shortcut(&workers, report)? {
                    return Ok(Some(found));
                }
                let result = |pair, cost| Found { cost, ..pair };
                self.zipped(
                    &workers,
                    report,
                    |block, criteria, pairs| best_costs(block, criteria, pairs),
                    result,
                )
                .map(Some)
            }
            Shape::All | Shape::Among => self.crossed(&workers, report).map(Some),
        }
    }

    /// Like [`Self::costs`].
    pub(crate) fn alignments(
        &mut self,
        schedule: &Schedule<'_>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<Alignment>>>> {
        let workers = self.workers(schedule, true);
        if self.untraced.is_empty() {
            if self.next_query == self.end {
                return Ok(None);
            }
            if self.pairs.shape == Shape::Zip {
                let result = |pair, (cost, path)| Alignment { found: Found { cost, ..pair }, path };
                return self
                    .zipped(
                        &workers,
                        report,
                        |block, criteria, pairs| best_paths(block, criteria, pairs),
                        result,
                    )
                    .map(Some);
            }
            self.untraced = self.crossed(&workers, report)?.into_iter().flatten().collect();
        }
        let bytes = |index: usize| {
            let Found { target, query, .. } = self.untraced[index];
            self.pairs.targets.bytes(target..target + 1)
                + self.pairs.queries.bytes(query..query + 1)
        };
        let blocks = runs_of_pairs::<C>(&workers, &self.pairs, 0..self.untraced.len(), bytes);
        let blocks = blocks.into_iter().map(|block| self.untraced.drain(..block.len()).collect());
        workers
            .each(blocks.collect(), |workers, kept: Vec<Found>| self.trace(workers, &kept))
            .map(Some)
    }

    fn by_shortcut(
        &mut self,
        workers: &Workers<'_>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<Found>>>> {
        let (Some(mut shortcut), first) = (self.shortcut.take(), self.next_query) else {
            return Ok(None);
        };
        // `auto` needs to know how much is left where a shortcut falls back on blocks.
        let progress = |share: f64| {
            let count = (share * (self.end - first) as f64) as usize;
            report(self.share_done(self.pairs_of(first..first + count) as f64));
        };
        let workers = Workers { progress: &progress, ..*workers };
        let Some((found, count)) = shortcut.cross(&workers, first..self.end)? else {
            return Ok(None);
        };
        (self.shortcut, self.next_query) = (Some(shortcut), first + count);
        self.advance(self.pairs_of(first..first + count), report);
        Ok(Some(found))
    }

    /// About how many pairs these queries are in.
    fn pairs_of(&self, queries: Range<usize>) -> usize {
        if self.pairs.shape == Shape::Zip {
            return queries.len();
        }
        let (middle, targets) = (queries.start.midpoint(queries.end), 0..self.pairs.targets.len());
        queries.len() * self.pairs.partners(middle, &targets).iter().map(Range::len).sum::<usize>()
    }

    fn advance(&self, pairs: usize, report: Report<'_>) {
        self.pairs_done.fetch_add(pairs, Relaxed);
        report(self.share_done(0.0));
    }

    /// With so many more pairs.
    fn share_done(&self, more: f64) -> f64 {
        let (targets, queries) = (self.pairs.targets.len() as f64, self.pairs.queries.len() as f64);
        let total = match (self.pairs.shape, self.pairs.top) {
            (Shape::Zip, _) => queries,
            (Shape::Among, None) => targets * queries / 2.0,
            _ => targets * queries,
        };
        ((self.pairs_done.load(Relaxed) as f64 + more) / total).min(1.0)
    }

    /// A batch in which each query has one target. `result` gives a pair its cost.
    fn zipped<T, R: Send>(
        &mut self,
        workers: &Workers<'_>,
        report: Report<'_>,
        compare: impl Fn(&mut C::Block<'_>, Criteria, &[(usize, usize)]) -> Result<OnStrands<T>> + Sync,
        result: impl Fn(Found, T) -> R + Sync,
    ) -> Result<Vec<Vec<R>>> {
        let Pairs { targets, queries, .. } = self.pairs;
        let target_of = |query: usize| query.min(targets.len() - 1);
        let bytes = |query: usize| {
            targets.bytes(target_of(query)..target_of(query) + 1) + queries.bytes(query..query + 1)
        };
        let blocks = runs_of_pairs::<C>(workers, &self.pairs, self.next_query..self.end, bytes);
        self.next_query += blocks.iter().map(Range::len).sum::<usize>();
        workers.each(blocks, |workers, own| {
            let group = target_of(own.start)..target_of(own.end - 1) + 1;
            let pairs: Vec<_> =
                own.clone().map(|q| (target_of(q) - group.start, q - own.start)).collect();
            let sides = self.pairs.sides(group, own.clone(), self.criteria.strands);
            let workers = Workers { progress: &|share| report(self.share_done(share)), ..*workers };
            let ((outcomes, strands), scales) =
                self.cost.with_block(&workers, sides, 0, |block| {
                    let scales = pairs.iter().map(|&(target, query)| block.scale(target, query));
                    let scales = Vec::from_iter(scales.take_while(|&scale| scale > 0));
                    Ok((compare(block, self.criteria, &pairs)?, scales))
                })?;
            let mut scales = scales.into_iter();
            self.advance(own.len(), report);

            let mut results = Vec::with_capacity(own.len());
            for ((query, outcome), strand) in own.zip(outcomes).zip(strands) {
                let (scale, Some(outcome)) = (scales.next().unwrap_or(0), outcome) else {
                    continue;
                };
                let (target, strand) =
                    (target_of(query), self.criteria.strands[usize::from(strand)]);
                let pair = Found { target, query, cost: 0, strand, is_primary: true, scale };
                results.push(result(pair, outcome));
            }
            Ok(results)
        })
    }

    /// A batch in which each query has several targets. The top ones are mostly far better than the
    /// rest, so they are first looked for under bounds that make the rest cheap.
    fn crossed(&mut self, workers: &Workers<'_>, report: Report<'_>) -> Result<Vec<Vec<Found>>> {
        let (first, done) = (self.next_query, self.pairs_done.load(Relaxed));
        if let Some(found) = self.by_shortcut(workers, report)? {
            return Ok(found);
        }
        let criteria = self.criteria;
        foresee(workers, &self.cost, &self.pairs, first..self.end);
        if let Some(top) = self.pairs.top {
            let trials = self.cost.trial_bounds(self.pairs.queries.longest());
            for bound in Vec::from_iter(trials.take_while(|&bound| bound < criteria.bound)) {
                let found = self.cross(workers, Criteria { bound, ..criteria }, &|_| {})?;
                if top.saturating_mul(self.next_query - first)
                    == found.iter().map(Vec::len).sum::<usize>()
                {
                    self.advance(0, report);
                    return Ok(found);
                }
                (self.next_query, self.pairs_done) = (first, done.into());
            }
        }
        self.cross(workers, criteria, report)
    }

    /// Compares the next queries with all their targets.
    fn cross(
        &mut self,
        workers: &Workers<'_>,
        criteria: Criteria,
        report: Report<'_>,
    ) -> Result<Vec<Vec<Found>>> {
        let Pairs { targets, top, .. } = self.pairs;
        let keeps_all = criteria.bound == usize::MAX && top.is_none();
        if keeps_all {
            self.height = Room::most(workers.engine()) / targets.len().max(1);
        }
        let selects =
            !keeps_all && criteria.strands.len() == 1 && self.cost.selects_on_gpu(&self.pairs);
        loop {
            let end = self.end.min(self.next_query.saturating_add(self.height.max(1)));
            let divisor = if workers.schedule.is_deciding() { TRIAL_DIVISOR } else { 1 };
            let (target_groups, query_groups) =
                grid::<C>(workers, &self.pairs, self.next_query..end, divisor, selects);
            let count = (workers.count * BLOCKS_A_WORKER).div_ceil(target_groups.len().max(1));
            let query_groups: Vec<_> = query_groups.take(count).collect();
            let height = query_groups.iter().map(Range::len).sum::<usize>();
            let blocks = query_groups.iter().flat_map(|queries| {
                target_groups.iter().map(|targets| (targets.clone(), queries.clone()))
            });

            let (room, done) =
                (&Room::new(workers.engine(), height), self.pairs_done.load(Relaxed));
            let found = workers.each(blocks.collect(), |workers, (targets, queries)| {
                let selection = Selection { criteria, pairs: &self.pairs, targets, queries, room };
                let found = self.survivors(workers, &selection)?;
                let partners =
                    (0..selection.queries.len()).flat_map(|query| selection.partners(query));
                self.advance(partners.map(|some| some.len()).sum(), report);
                Ok(found)
            })?;
            if room.has_overflowed() {
                (self.height, self.pairs_done) = (height / 4, done.into());
                continue;
            }
            if room.is_mostly_free() {
                self.height = self.height.max(1).saturating_mul(2);
            }
            self.next_query += height;
            let mut found = found.into_iter();
            let by_query =
                query_groups.iter().map(|_| found.by_ref().take(target_groups.len()).collect());
            return workers
                .each(by_query.collect(), |_, blocks: Vec<Vec<Found>>| Ok(merge(&blocks, top)));
        }
    }

    /// The pairs of one block that may be kept, unless the batch has no room for them.
    fn survivors(&self, workers: &Workers<'_>, selection: &Selection<'_>) -> Result<Vec<Found>> {
        let Selection { criteria, targets, queries, room, .. } = selection;
        let ends = [0, queries.len() - 1].map(|query| selection.partners(query));
        if room.has_overflowed() || ends.iter().flatten().all(Range::is_empty) {
            return Ok(Vec::new());
        }
        let sides = self.pairs.sides(targets.clone(), queries.clone(), criteria.strands);
        let outputs = size_of::<C::Cell>() * targets.len() * queries.len();
        self.cost.with_block(workers, sides, outputs, |block| block.survivors(selection))
    }

    /// Aligns pairs whose cost and strand are known.
    fn trace(&self, workers: &Workers<'_>, kept: &[Found]) -> Result<Vec<Alignment>> {
        let target = |pair: &Found| self.pairs.targets.part(pair.target..pair.target + 1).on_host();
        let query = |pair: &Found| {
            let letters = self.pairs.queries.part(pair.query..pair.query + 1).on_host()?;
            Ok(if pair.strand < 0 { reverse_complement(&letters).into() } else { letters })
        };
        let targets = kept.iter().map(target).collect::<Result<Sequences<'_>>>()?;
        let queries = kept.iter().map(query).collect::<Result<Sequences<'_>>>()?;

        let sides = Pairs::zip(&targets, &queries).sides(0..kept.len(), 0..kept.len(), &[1]);
        let candidates = kept.iter().enumerate().map(|(index, pair)| Candidate {
            target: index,
            query: index,
            strand: 0,
            bound: Some(pair.cost),
        });
        let paths =
            self.cost.with_block(workers, sides, 0, |block| block.paths(candidates.clone()))?;
        let align = |(&found, traced): (_, Option<(usize, Path)>)| Alignment {
            found,
            path: traced.expect("it was found").1,
        };
        Ok(kept.iter().zip(paths).map(align).collect())
    }
}
