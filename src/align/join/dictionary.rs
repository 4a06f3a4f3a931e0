//! Different targets, and the choice of how to find those that are near a query.
//!
//! An index is built if the queries would repay that, and is then tried on some of its own targets. Where it
//! would be slower than comparing every pair, that is done instead. For a top N without a limit that an index
//! can serve, tight limits come first, and only the queries that are still short of targets go on.

use std::ops::Range;
use std::sync::OnceLock;

use super::forest::{Forest, Limit, Targets};
use super::groups::Groups;
use super::probe::{Probe, Query, Work};
use crate::align::edit::EditDistance;
use crate::align::metric::Measure;
use crate::align::pairs::{Batches, Criteria, Room, Workers};
use crate::align::strings::Strings;
use crate::align::{Found, Pairs};
use crate::alphabet::reverse_complement;
use crate::{Alphabet, Engine, Result};

/// A further level of tables costs about as much as so many entries.
const LEAF: usize = 64;
/// The queries that go down the trees together, and the most that a thread takes at a time.
const QUERIES_TOGETHER: usize = 32;
const QUERIES_AT_ONCE: usize = 1024;
/// The limits that a top N tries first, as edits or as similarities.
const TRIALS: [(usize, f64); 3] = [(1, 0.92), (2, 0.85), (3, 0.78)];
/// A trial may find nothing, so it must cost no more than this share of comparing every pair.
const TRIAL_SHARE: f64 = 1.0 / 16.0;
/// The share of the memory for the indexes.
const MEMORY_SHARE: usize = 2;

/// Some queries, which have been through the dictionary's coding.
pub(in crate::align) struct Request<'a> {
    pub(in crate::align) queries: &'a Strings,
    /// The targets that each may go with.
    pub(in crate::align) wanted: &'a (dyn Fn(usize) -> Range<usize> + Sync),
    /// Those that none may go with. It is empty if there are none.
    pub(in crate::align) is_taken: &'a [bool],
    /// With this, all targets must be wanted.
    pub(in crate::align) top: Option<usize>,
}

#[derive(Debug)]
struct Round {
    limit: Limit,
    /// The targets that one index takes. Unless those are all, each is built anew for each request.
    part: usize,
    /// `None` once it has proved too slow.
    first: OnceLock<Option<Forest>>,
}

#[derive(Debug)]
pub(in crate::align) struct Dictionary {
    cost: EditDistance,
    criteria: Criteria,
    pub(in crate::align) targets: Strings,
    /// For the limit itself, and then for the trials.
    rounds: Vec<Round>,
    /// About how many queries it will be asked, and the nanoseconds of one thread for each without an index.
    queries: f64,
    plain_time: f64,
    leaf: usize,
}

/// The nanoseconds of one thread that comparing two sequences of this length is worth.
pub(super) fn pair_time(workers: &Workers<'_>, is_on_gpu: bool, len: f64, bound: usize) -> f64 {
    let steps = len * (len / 32.0).ceil();
    match is_on_gpu {
        true => (0.003 + steps * 0.0007) * workers.count as f64,
        false => (1.0 + steps * 0.2).min(100.0 + len * (1.0 + bound as f64 / 32.0)),
    }
}

/// The entries of a target in an index for so many edits, as measured on names.
fn entries(edits: usize) -> f64 {
    ((edits + 1) as f64).powi(2)
}

/// The nanoseconds to index a target of this length.
pub(super) fn build_time(len: f64, edits: usize) -> f64 {
    50.0 + 2.0 * len + 20.0 * entries(edits.min(len as usize / 3))
}

impl Dictionary {
    /// The targets must differ, and have been through the cost's coding.
    pub(in crate::align) fn new(
        workers: &Workers<'_>,
        (cost, criteria): (EditDistance, Criteria),
        targets: Strings,
        queries: usize,
        is_on_gpu: bool,
    ) -> Self {
        /// An entry, its share of the slots, and its copies while it is built.
        const ENTRY_BYTES: f64 = 16.0;

        let (len, measure, bound) = (targets.mean_len(), cost.measure, criteria.bound);
        let own = Limit { measure, bound };
        let trials = TRIALS.map(|(edits, similarity)| match measure.similarity {
            Some(least) => Limit {
                measure: Measure { similarity: Some(least.max(similarity)), ..measure },
                bound,
            },
            None => Limit { measure, bound: bound.min(edits) },
        });
        let memory = (workers.engine().memory() / MEMORY_SHARE) as f64;
        let round = |limit: Limit| {
            let bytes = len
                + ENTRY_BYTES
                    * (1.0 + entries(limit.most_edits(len as usize).min(len as usize / 3)));
            let parts = (bytes * targets.len() as f64 / memory).ceil().max(1.0);
            Round {
                limit,
                part: targets.len().div_ceil(parts as usize).clamp(1, 1 << 30),
                first: OnceLock::new(),
            }
        };
        let rounds = [own].into_iter().chain(trials.into_iter().filter(|&trial| trial != own));
        // A chunk size that is set low gives a few targets the trees of many, whatever that costs.
        let leaf = LEAF.min(1 + workers.schedule.chunk_size_on(false) / 512);
        let plain_time = match leaf {
            LEAF => targets.len() as f64 * pair_time(workers, is_on_gpu, len, bound),
            _ => f64::INFINITY,
        };
        let (cost, rounds) =
            (EditDistance { coding: cost.coding.plain(), ..cost }, rounds.map(round).collect());
        Self { cost, criteria, targets, rounds, queries: queries as f64, plain_time, leaf }
    }

    /// The rounds whose indexes are worth using, which it builds.
    fn plan(&self, engine: &Engine, has_top: bool) -> Result<Vec<&Round>> {
        let (own, trials) = self.rounds.split_first().expect("it has its own limit");
        let is_bounded = own.limit.bound < usize::MAX;
        if is_bounded && self.first_part(engine, own, 1.0)?.is_some() {
            return Ok(vec![own]);
        }
        let mut useful = Vec::new();
        for trial in trials.iter().filter(|_| has_top) {
            let is_useful = trial.part >= self.targets.len()
                && self.first_part(engine, trial, TRIAL_SHARE)?.is_some();
            useful.extend(is_useful.then_some(trial));
        }
        Ok(useful)
    }

    pub(in crate::align) fn has_index(&self, engine: &Engine, has_top: bool) -> Result<bool> {
        Ok(!self.plan(engine, has_top)?.is_empty())
    }

    fn index(&self, engine: &Engine, round: &Round, start: usize) -> Result<Forest> {
        let is_text = self.cost.coding.alphabet == Alphabet::Text;
        let targets = Targets { strings: &self.targets, is_text, leaf: self.leaf };
        let part = start..self.targets.len().min(start + round.part);
        let sharers = if std::ptr::eq(round, &self.rounds[0]) { 1 } else { TRIALS.len() };
        Forest::new(engine, targets, part, round.limit, engine.memory() / MEMORY_SHARE / sharers)
    }

    /// `None` unless the round takes at most this share of the time for every pair.
    fn first_part<'a>(
        &self,
        engine: &Engine,
        round: &'a Round,
        share: f64,
    ) -> Result<Option<&'a Forest>> {
        /// The nanoseconds for each of what [`Work`] counts, and how often a build must be repaid.
        const TIMES: [f64; 3] = [15.0, 1.0, 4.0];
        const REPAID: f64 = 3.0;

        if let Some(known) = round.first.get() {
            return Ok(known.as_ref());
        }
        let (len, count, most_time) =
            (self.targets.mean_len(), self.targets.len(), share * self.plain_time);
        let build = count as f64 * build_time(len, round.limit.most_edits(len as usize));
        let forest = (REPAID * build < most_time * self.queries)
            .then(|| self.index(engine, round, 0))
            .transpose()?;
        let forest = forest.filter(|forest| {
            let mut probe = Probe::new(forest, &self.targets, &[]);
            let samples = (0..count).step_by(1 + count / QUERIES_TOGETHER);
            let query = |number| Query {
                number,
                strand: 0,
                letters: self.targets.get(number),
                wanted: 0..count,
            };
            let samples = Vec::from_iter(samples.map(query));
            probe.is_dry = true;
            probe.run(engine.level(), &samples, &mut Vec::new(), &|_| true);
            let Work { lookups, entries, steps } = probe.work;
            let time: f64 = [lookups, entries, steps]
                .iter()
                .zip(TIMES)
                .map(|(&count, time)| count as f64 * time)
                .sum();
            time * count.div_ceil(round.part) as f64 <= most_time * samples.len() as f64
        });
        Ok(round.first.get_or_init(|| forest).as_ref())
    }

    /// Each query's pairs in the order of their targets, or else its top N among others in any order. `None` if
    /// they overflow.
    pub(in crate::align) fn near(
        &self,
        workers: &Workers<'_>,
        request: &Request<'_>,
        room: &Room,
    ) -> Result<Option<Groups<Found>>> {
        let (engine, count) = (workers.engine(), request.queries.len());
        let (mut open, mut parts) = (Vec::from_iter(0..count as u32), Vec::new());
        for round in self.plan(engine, request.top.is_some())? {
            let (before, mut later) = (parts.len(), None);
            for start in
                (0..self.targets.len()).step_by(round.part).filter(|_| !room.has_overflowed())
            {
                drop(later.take());
                let forest = match round.first.get() {
                    Some(Some(first)) if start == 0 => first,
                    _ => later.insert(self.index(engine, round, start)?),
                };
                engine.monitor().algorithm(forest.algorithm());
                let share =
                    (open.len() / workers.threads / 8).clamp(QUERIES_TOGETHER, QUERIES_AT_ONCE);
                let look_up =
                    |workers: &Workers<'_>, own| self.look_up(workers, forest, request, own, room);
                parts.extend(workers.each(open.chunks(share).collect(), look_up)?);
            }
            if std::ptr::eq(round, &self.rounds[0]) {
                open.clear();
                break;
            }
            let mut counts = vec![0; count];
            parts[before..].iter().flatten().for_each(|pair| counts[pair.query] += 1);
            let is_done = |query: usize| Some(counts[query]) >= request.top;
            parts[before..].iter_mut().for_each(|part| part.retain(|pair| is_done(pair.query)));
            open.retain(|&query| !is_done(query as usize));
        }
        if !open.is_empty() && !room.has_overflowed() {
            self.compare_all(workers, request, &open, room, &mut parts)?;
        }
        let pairs = parts.iter().flatten().map(|&pair| (pair.query, pair));
        Ok((!room.has_overflowed()).then(|| Groups::new(count, pairs)))
    }

    fn look_up(
        &self,
        workers: &Workers<'_>,
        forest: &Forest,
        request: &Request<'_>,
        own: &[u32],
        room: &Room,
    ) -> Result<Vec<Found>> {
        let (engine, strands) = (workers.engine(), self.criteria.strands);
        let letters = |&query: &u32| request.queries.get(query as usize);
        let bytes = own.iter().map(|query| letters(query).len() as u64).sum();
        workers.schedule.without_gpu(bytes, || {
            let (mut probe, mut kept, mut found) =
                (Probe::new(forest, &self.targets, request.is_taken), Vec::new(), Vec::new());
            // Before they are thinned out, one query's pairs may be all the targets.
            let together = if request.top.is_some() {
                Room::most(engine) / self.targets.len().max(1)
            } else {
                usize::MAX
            };
            for numbers in own.chunks(together.clamp(1, QUERIES_TOGETHER)) {
                engine.monitor().check()?;
                let reversed = numbers.iter().filter(|_| strands.contains(&-1));
                let reversed =
                    Vec::from_iter(reversed.map(|query| reverse_complement(letters(query))));
                let mut queries = Vec::with_capacity(numbers.len() * strands.len());
                for (index, query) in numbers.iter().enumerate() {
                    let (number, wanted) = (*query as usize, (request.wanted)(*query as usize));
                    queries.extend(strands.iter().map(|&strand| {
                        let letters = if strand < 0 { &reversed[index] } else { letters(query) };
                        Query { number, strand, letters, wanted: wanted.clone() }
                    }));
                }
                found.clear();
                probe.run(engine.level(), &queries, &mut found, &|more| {
                    request.top.is_some() || room.take(more)
                });
                found.sort_unstable_by_key(|pair| {
                    (pair.query, pair.target, pair.cost, -pair.strand)
                });
                found.dedup_by_key(|pair| (pair.query, pair.target));
                for pairs in found.chunk_by_mut(|one, other| one.query == other.query) {
                    let count = request.top.map_or(pairs.len(), |top| top.min(pairs.len()));
                    if count < pairs.len() {
                        pairs.select_nth_unstable_by_key(count, |pair| (pair.rank(), pair.target));
                    }
                    kept.extend_from_slice(&pairs[..count]);
                    room.take(request.top.map_or(0, |_| count));
                }
                if room.has_overflowed() {
                    break;
                }
            }
            Ok(kept)
        })
    }

    fn compare_all(
        &self,
        workers: &Workers<'_>,
        request: &Request<'_>,
        open: &[u32],
        room: &Room,
        parts: &mut Vec<Vec<Found>>,
    ) -> Result<()> {
        let end =
            open.iter().map(|&query| (request.wanted)(query as usize).end).fold(0, usize::max);
        let queries = request.queries.picked(open);
        let sides =
            [self.targets.sequences(end.min(self.targets.len())), queries.sequences(open.len())];
        let pairs = request.top.into_iter().fold(Pairs::all(&sides[0], &sides[1]), Pairs::top);
        let mut batches = Batches::with_cost(self.cost, self.criteria, pairs)?;
        while !room.has_overflowed()
            && let Some(found) = batches.costs(workers.schedule, workers.within_pair)?
        {
            for mut part in found {
                part.retain_mut(|pair| {
                    pair.query = open[pair.query] as usize;
                    (request.wanted)(pair.query).contains(&pair.target)
                        && request.is_taken.get(pair.target) != Some(&true)
                });
                room.take(part.len());
                parts.push(part);
            }
        }
        Ok(())
    }
}
