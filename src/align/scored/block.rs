//! The scores and alignments of one block of pairs.

use std::sync::Arc;

use super::cpu::{Database, TaskQueue, Tiled};
use super::cuda::{Cuda, GpuOffload};
use super::side::Side;
use super::statistics::{SearchSpace, Statistics};
use super::task::{End, FreeEnds, Known, Solved, Task};
use crate::Result;
use crate::align::pairs::{Block, Candidate, Criteria, Row, Selection, best_costs};
use crate::align::results::{Found, Path, cost_of, score_of};

/// Enough pairs to sort into full lanes, and to repay a GPU's launches.
const PAIRS_AT_ONCE: usize = 4096;
const PAIRS_A_LAUNCH: usize = 64 << 10;
/// In a row, a pair that has been left out or was not asked for.
const LEFT_OUT: u64 = u64::MAX;

/// The greatest E-value that is kept.
#[derive(Clone, Copy, Debug)]
pub(in crate::align) struct Cutoff {
    pub(in crate::align) statistics: Statistics,
    pub(in crate::align) space: SearchSpace,
    pub(in crate::align) evalue: f64,
}

pub(crate) struct ScoredBlock<'a> {
    pub(super) tiled: Tiled<'a>,
    pub(super) cuda: Option<Cuda<'a>>,
    /// On the CPU, where a long pair may be worth a GPU.
    pub(super) standby: Option<GpuOffload<'a>>,
    pub(super) free_ends: [FreeEnds; 2],
    pub(super) cutoff: Option<Cutoff>,
    pub(super) targets: &'a Side<'a>,
    /// For each strand.
    pub(super) queries: &'a [Side<'a>],
    /// For each strand of each query, its last target and their end. A traceback often follows a score.
    pub(super) ends: Vec<[Option<(usize, End)>; 2]>,
}

impl ScoredBlock<'_> {
    fn passes(&self, score: i64, target: usize, query: usize) -> bool {
        self.cutoff.is_none_or(|Cutoff { statistics, space, evalue }| {
            let [target, query] =
                [self.targets.len(target), self.queries[0].len(query)].map(|len| len as u64);
            score > 0 && statistics.evalue(score, target, query, space) <= evalue
        })
    }

    fn solve(
        &mut self,
        candidates: &[Candidate],
        edits: Option<&mut Vec<u32>>,
    ) -> Result<Vec<Option<Solved>>> {
        let [start, end] = self.free_ends;
        let asked = || candidates.iter().filter_map(|pair| Some((pair, pair.bound?)));
        let (targets, queries, traces) = (self.targets, self.queries, edits.is_some());
        let mut tasks = Vec::with_capacity(candidates.len());
        for (pair, bound) in asked() {
            let (target, query) =
                (targets.get(pair.target)?, queries[usize::from(pair.strand)].get(pair.query)?);
            tasks.push(Task { target, query, start, end, least: score_of(bound) });
        }
        let known =
            asked().map(|(pair, bound)| match self.ends[pair.query][usize::from(pair.strand)] {
                Some((target, end))
                    if traces && target == pair.target && end.score >= score_of(bound) =>
                {
                    Known::End(end)
                }
                _ => Known::Nothing,
            });
        let starts = asked().map(|(pair, _)| {
            let strand = usize::from(pair.strand);
            (strand, [targets.ranges[pair.target].start, queries[strand].ranges[pair.query].start])
        });
        let standby = self.standby;
        let offer = |number: usize, width, edits: Option<&mut Vec<u32>>| {
            let (standby, task) = (standby?, &tasks[number..=number]);
            let bytes = (task[0].target.len() + task[0].query.len()) as u64;
            standby.schedule.offer(standby.saving(&task[0], width), bytes, |queue| {
                let (start, known) = (starts.clone().nth(number), known.clone().nth(number));
                let solved =
                    standby.start(queue)?.solve(task, start.into_iter(), known.into_iter(), edits);
                Ok(solved?.pop().flatten())
            })
        };
        let solved = match &mut self.cuda {
            Some(cuda) => cuda.solve(&tasks, starts, known, edits),
            None => TaskQueue::solve(self.tiled, &tasks, known.clone(), edits, &offer),
        };
        let mut solved = solved?.into_iter();
        let result = |pair: &Candidate| {
            let solved = pair.bound.and_then(|_| solved.next()?)?;
            self.ends[pair.query][usize::from(pair.strand)] = Some((pair.target, solved.end));
            self.passes(solved.end.score, pair.target, pair.query).then_some(solved)
        };
        Ok(candidates.iter().map(result).collect())
    }

    /// Gives `take` the row of each query, for as long as it wants more.
    fn rows<P: Iterator<Item = usize>>(
        &mut self,
        criteria: Criteria,
        partners: impl Fn(usize) -> P,
        mut take: impl FnMut(Row<'_, u64>) -> bool,
    ) -> Result<()> {
        let (engine, width, count) =
            (self.tiled.engine, self.targets.count(), self.queries[0].count());
        let (mut database, mut searched) = (None, None);
        match &mut self.cuda {
            _ if self.free_ends[0] != FreeEnds::Anywhere => {}
            Some(cuda) => searched = cuda.search(self.targets, self.queries)?,
            None => {
                let targets = (0..width).map(|target| self.targets.get(target));
                database = Database::new(self.tiled.scheme, &targets.collect::<Result<Vec<_>>>()?)
                    .inspect(|_| {
                        engine.monitor().algorithm("Smith-Waterman, a target in each lane")
                    });
            }
        }
        let height =
            if self.cuda.is_some() { PAIRS_A_LAUNCH } else { PAIRS_AT_ONCE }.div_ceil(width.max(1));
        for queries in (0..count).step_by(height).map(|first| first..count.min(first + height)) {
            let (mut costs, mut strands) =
                (vec![LEFT_OUT; queries.len() * width], vec![0; queries.len() * width]);
            let (mut open, place) =
                (Vec::new(), |target, query| (query - queries.start) * width + target);
            for query in queries.clone() {
                engine.monitor().check()?;
                // For each target, the strands that have a score, the best of those, and its strand.
                let mut known = vec![(0, -1, 0); width];
                for (strand, letters) in (0..).zip(self.queries) {
                    let mut take = |target: usize, score| {
                        let (count, best, own) = known[target];
                        known[target] =
                            (count + 1, best.max(score), if score > best { strand } else { own });
                    };
                    if let Some(database) = &database {
                        database.search(engine.level(), letters.get(query)?, &mut take);
                    } else if let Some(searched) = &searched {
                        let row = searched.row(usize::from(strand) * count + query);
                        row.for_each(|(target, score)| take(target, score));
                    }
                }
                for target in partners(query) {
                    let (count, score, strand) = known[target];
                    if count < self.queries.len() {
                        open.push((target, query));
                    } else if cost_of(score) <= criteria.bound && self.passes(score, target, query)
                    {
                        (costs[place(target, query)], strands[place(target, query)]) =
                            (cost_of(score) as u64, strand);
                    }
                }
            }
            let (found, own_strands) = best_costs(self, criteria, &open)?;
            for (((target, query), cost), strand) in open.into_iter().zip(found).zip(own_strands) {
                (costs[place(target, query)], strands[place(target, query)]) =
                    (cost.map_or(LEFT_OUT, |cost| cost as u64), strand);
            }
            for query in queries.clone() {
                let own = place(0, query)..place(width, query);
                if !take(Row { query, costs: &costs[own.clone()], strands: &strands[own] }) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

impl Block for ScoredBlock<'_> {
    type Cell = i64;

    fn costs(
        &mut self,
        candidates: impl ExactSizeIterator<Item = Candidate>,
    ) -> Result<Vec<Option<usize>>> {
        let solved = self.solve(&Vec::from_iter(candidates), None)?;
        Ok(solved.into_iter().map(|solved| Some(cost_of(solved?.end.score))).collect())
    }

    fn paths(
        &mut self,
        candidates: impl ExactSizeIterator<Item = Candidate> + Clone,
    ) -> Result<Vec<Option<(usize, Path)>>> {
        let (candidates, mut edits) = (Vec::from_iter(candidates), Vec::new());
        let solved = self.solve(&candidates, Some(&mut edits))?;
        let edits = Arc::new(edits);
        let path = |(solved, pair): (Option<Solved>, &Candidate)| {
            let Solved { end, start: [row, column], edits: own } = solved?;
            let (target, query) = (row..end.row, column..end.column);
            let query_tail = self.queries[0].len(pair.query) - end.column;
            Some((
                cost_of(end.score),
                Path { target, query, query_tail, edits: Arc::clone(&edits), own },
            ))
        };
        Ok(solved.into_iter().zip(&candidates).map(path).collect())
    }

    /// The loss against the best score that the lengths permit grows fourfold with each round.
    fn trial_bound(&self, target: usize, query: usize, round: u32) -> usize {
        /// Shorter queries cost about as much to rule out as to score.
        const SHORTEST_QUERY: usize = 512;

        let (scheme, rows, columns) =
            (self.tiled.scheme, self.targets.len(target), self.queries[0].len(query));
        let mismatches = (rows.min(columns) / 32).saturating_mul(4usize.saturating_pow(round));
        // A GPU keeps only a global pair to a band.
        let is_whole = self.cuda.is_some() && self.free_ends[1] != FreeEnds::Neither;
        if is_whole
            || mismatches == 0
            || mismatches > rows.min(columns) / 2
            || columns < SHORTEST_QUERY
        {
            return usize::MAX;
        }
        let most = self.free_ends[1].most_gain(scheme, rows, columns);
        cost_of(most - mismatches as i64 * (scheme.reward + scheme.gap(1)))
    }

    fn survivors(&mut self, selection: &Selection<'_>) -> Result<Vec<Found>> {
        let (mut survivors, partners) =
            (Vec::new(), |query| selection.partners(query).into_iter().flatten());
        self.rows(selection.criteria, partners, |row| selection.scan(row, &mut survivors))?;
        Ok(survivors)
    }

    /// A score below the least is given as one less than that.
    fn fill(&mut self, criteria: Criteria, rows: &mut [&mut [i64]]) -> Result<()> {
        let (width, too_low) = (self.targets.count(), score_of(criteria.bound) - 1);
        self.rows(
            criteria,
            |_| 0..width,
            |row| {
                for (cell, &cost) in rows[row.query].iter_mut().zip(row.costs) {
                    *cell = if cost == LEFT_OUT { too_low } else { score_of(cost as usize) };
                }
                true
            },
        )
    }
}
