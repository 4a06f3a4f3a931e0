//! Different targets, and the choice of how to find those that are near a query.
//!
//! An index is built if the queries would repay that, and is then tried on some of its own targets. Where it
//! would be slower than comparing every pair, that is done instead. For a top N without a limit that an index
//! can serve, tight limits come first, and only the queries that are still short of targets go on.

use std::ops::Range;
use std::sync::OnceLock;

use super::forest::{Forest, Limit, Targets};
use super::groups::{Groups, SplitGroups};
use super::halves;
use super::probe::{Probe, Query, Work};
use crate::align::edit::EditDistance;
use crate::align::metric::Measure;
use crate::align::pairs::{Batches, Criteria, Room, Workers};
use crate::align::strings::Strings;
use crate::align::{Found, Pairs};
use crate::alphabet::reverse_complement;
use crate::{Alphabet, Engine, Result};

/// A further level of tables costs about as much as so many entries.
const LEAF: usize = 128;
/// The queries that go down the trees together, and the most that a thread takes at a time.
const QUERIES_TOGETHER: usize = 32;
const QUERIES_AT_ONCE: usize = 1024;
/// The limits that a top N tries first, as edits or as similarities.
const TRIALS: [(usize, f64); 6] = [(1, 0.92), (2, 0.85), (3, 0.78), (4, 0.72), (5, 0.66), (6, 0.6)];
/// A trial may cost the first share of comparing every pair, or the second if the one before has settled a
/// twentieth of its queries.
const TRIAL_SHARES: [f64; 2] = [1.0 / 64.0, 1.0 / 2.0];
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
    /// Whether it is the dictionary's own limit, and no trial.
    is_own: bool,
    /// With the nanoseconds for a query, or `None` once it has proved too slow.
    first: OnceLock<Option<(Forest, f64)>>,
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
                is_own: limit == own,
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

    /// Whether its own limit, or else the first trial, has an index that is worth using. It builds that.
    pub(in crate::align) fn has_index(&self, engine: &Engine, has_top: bool) -> Result<bool> {
        let trial = self.rounds.get(1).filter(|_| has_top);
        Ok(self.pays(engine, &self.rounds[0], 1.0)?
            || trial.map_or(Ok(false), |trial| self.pays(engine, trial, TRIAL_SHARES[0]))?)
    }

    /// The targets that are one edit from each, if that is the limit and there is room for them all.
    pub(super) fn neighbours(&self, workers: &Workers<'_>) -> Result<Option<SplitGroups>> {
        let (engine, Measure { metric, similarity }) = (workers.engine(), self.cost.measure);
        let (count, len) = (self.targets.len(), self.targets.mean_len());
        let fits = (len + halves::SEQUENCE_BYTES) * count as f64
            <= (engine.memory() / MEMORY_SHARE) as f64;
        if !(fits
            && similarity.is_none()
            && self.criteria.bound == 1
            && !self.criteria.strands.contains(&-1))
        {
            return Ok(None);
        }
        let room = &Room::new(engine, count);
        let group = || {
            self.to_index()
                .build(engine, metric, 0, |builder| halves::neighbours(builder, metric, room))
        };
        let found = workers.schedule.without_gpu((len * count as f64) as u64, group)?;
        Ok(found.inspect(|_| engine.monitor().algorithm(halves::ALGORITHM)))
    }

    fn to_index(&self) -> Targets<'_> {
        let is_text = self.cost.coding.alphabet == Alphabet::Text;
        Targets { strings: &self.targets, is_text, leaf: self.leaf }
    }

    fn index(&self, engine: &Engine, round: &Round, start: usize) -> Result<Forest> {
        let part = start..self.targets.len().min(start + round.part);
        let sharers = if round.is_own { 1 } else { TRIALS.len() };
        Forest::new(
            engine,
            self.to_index(),
            part,
            round.limit,
            engine.memory() / MEMORY_SHARE / sharers,
        )
    }

    /// Whether a round takes at most this share of the time for every pair. It builds the first part to see.
    fn pays(&self, engine: &Engine, round: &Round, share: f64) -> Result<bool> {
        /// How often a build must be repaid.
        const REPAID: f64 = 2.0;

        let (len, count, most_time) =
            (self.targets.mean_len(), self.targets.len(), share * self.plain_time);
        let build = count as f64 * build_time(len, round.limit.most_edits(len as usize));
        let may_try = round.limit.bound < usize::MAX && (round.is_own || round.part >= count);
        if may_try && round.first.get().is_none() && REPAID * build < most_time * self.queries {
            let forest = self.index(engine, round, 0)?;
            let time = self.time_of(engine, &forest) * count.div_ceil(round.part) as f64;
            _ = round.first.set((time <= self.plain_time).then_some((forest, time)));
        }
        Ok(matches!(round.first.get(), Some(Some((_, time))) if *time <= most_time))
    }

    /// The nanoseconds for a query that is like the targets.
    fn time_of(&self, engine: &Engine, forest: &Forest) -> f64 {
        /// For each of what [`Work`] counts, on a Zen 3.
        const TIMES: [f64; 3] = [25.0, 1.0, 4.0];

        let (mut probe, count) = (Probe::new(forest, &self.targets, &[]), self.targets.len());
        let query = |number| Query {
            number,
            strand: 0,
            letters: self.targets.get(number),
            wanted: 0..count,
        };
        let samples = Vec::from_iter((0..count).step_by(1 + count / QUERIES_TOGETHER).map(query));
        probe.is_dry = true;
        probe.run(engine.level(), &samples, &mut Vec::new(), &|_| true);
        let Work { lookups, entries, steps } = probe.work;
        let times = [lookups, entries, steps]
            .into_iter()
            .zip(TIMES)
            .map(|(count, time)| count as f64 * time);
        times.sum::<f64>() / samples.len().max(1) as f64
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
        let (mut open, mut parts) = (self.by_length(request), Vec::new());
        let mut trial_share = TRIAL_SHARES[0];
        for round in &self.rounds[..if request.top.is_some() { self.rounds.len() } else { 1 }] {
            if open.is_empty()
                || !self.pays(engine, round, if round.is_own { 1.0 } else { trial_share })?
            {
                match round.is_own {
                    true => continue,
                    false => break,
                }
            }
            let (before, mut later) = (parts.len(), None);
            for start in
                (0..self.targets.len()).step_by(round.part).filter(|_| !room.has_overflowed())
            {
                drop(later.take());
                let forest = match round.first.get() {
                    Some(Some((first, _))) if start == 0 => first,
                    _ => later.insert(self.index(engine, round, start)?),
                };
                engine.monitor().algorithm(forest.algorithm());
                let share =
                    (open.len() / workers.threads / 8).clamp(QUERIES_TOGETHER, QUERIES_AT_ONCE);
                let look_up =
                    |workers: &Workers<'_>, own| self.look_up(workers, forest, request, own, room);
                parts.extend(workers.each(open.chunks(share).collect(), look_up)?);
            }
            if round.is_own {
                open.clear();
                break;
            }
            let mut counts = vec![0; count];
            parts[before..].iter().flatten().for_each(|pair| counts[pair.query] += 1);
            let is_done = |query: usize| Some(counts[query]) >= request.top;
            parts[before..].iter_mut().for_each(|part| part.retain(|pair| is_done(pair.query)));
            let tried = open.len();
            open.retain(|&query| !is_done(query as usize));
            trial_share = TRIAL_SHARES[usize::from(20 * (tried - open.len()) >= tried)];
        }
        if !open.is_empty() && !room.has_overflowed() {
            self.compare_all(workers, request, &open, room, &mut parts)?;
        }
        let pairs = parts.iter().flatten().map(|&pair| (pair.query, pair));
        Ok((!room.has_overflowed()).then(|| Groups::new(count, pairs)))
    }

    /// The queries that want any targets. Those of one length go down the same trees, which then stay in the cache.
    fn by_length(&self, request: &Request<'_>) -> Vec<u32> {
        const LENGTHS: usize = 256;

        let all = 0..request.queries.len() as u32;
        let open = all.filter(|&query| !self.wanted(request, query).is_empty());
        let len = |query: u32| request.queries.get(query as usize).len().min(LENGTHS - 1);
        Groups::new(LENGTHS, open.map(|query| (len(query), query))).into_items()
    }

    fn wanted(&self, request: &Request<'_>, query: u32) -> Range<usize> {
        let Range { start, end } = (request.wanted)(query as usize);
        start..end.min(self.targets.len())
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
                    let (number, wanted) = (*query as usize, self.wanted(request, *query));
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
        let wanted = open.iter().map(|&query| self.wanted(request, query));
        let targets = wanted
            .reduce(|all, own| all.start.min(own.start)..all.end.max(own.end))
            .unwrap_or(0..0);
        let queries = request.queries.picked(workers.engine(), open);
        let sides = [self.targets.sequences(targets.clone()), queries.sequences(0..open.len())];
        let pairs = request.top.into_iter().fold(Pairs::all(&sides[0], &sides[1]), Pairs::top);
        let mut batches = Batches::with_cost(self.cost, self.criteria, pairs)?;
        while !room.has_overflowed()
            && let Some(found) = batches.costs(workers.schedule, workers.progress)?
        {
            for mut part in found {
                part.retain_mut(|pair| {
                    (pair.query, pair.target) =
                        (open[pair.query] as usize, targets.start + pair.target);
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
