//! Finds the near pairs among many sequences without comparing each with each.
//!
//! Equal targets become one entry of a [`Dictionary`], and so do the equal queries of a batch. The pairs of those
//! are then spread over the rows that they stand for.

mod dictionary;
mod distinct;
mod forest;
mod groups;
mod halves;
mod letters;
mod probe;
mod tree;
mod verify;

pub(super) use dictionary::{Dictionary, Request};
pub(super) use distinct::Distinct;

use std::ops::Range;
use std::sync::Arc;

use super::edit::EditDistance;
use super::pairs::{Criteria, Room, Shape, Shortcut, Workers, merge};
use super::sequences::Packed;
use super::strings::Strings;
use super::{Algorithm, Found, Mode, Pairs, Sequences};
use crate::{Engine, Result};
use dictionary::{build_time, pair_time};
use groups::SplitGroups;

/// The queries of a first batch, and those whose pairs a thread spreads at a time.
const FIRST_QUERIES: usize = 16 << 10;
const QUERIES_AT_ONCE: usize = 4 << 10;

/// Some rows of sequences, through a cost's coding.
pub(super) fn strings(
    engine: &Engine,
    cost: EditDistance,
    sequences: &Sequences<'_>,
    rows: Range<usize>,
) -> Result<Strings> {
    let part = sequences.part(rows);
    Ok(Strings::new(
        engine,
        cost.coding,
        Packed { letters: &part.on_host()?, offsets: part.offsets },
    ))
}

/// Whether a dictionary can hold these sequences under this cost.
pub(super) fn suits(cost: EditDistance, sequences: &Sequences<'_>) -> bool {
    (cost.mode, cost.algorithm) == (Mode::Global, Algorithm::Auto)
        && sequences.len().max(sequences.longest()) < i32::MAX as usize / 8
}

/// Targets that are ready for any queries.
#[derive(Debug)]
pub(super) struct Prepared {
    pub(super) dictionary: Dictionary,
    distinct: Distinct,
    /// The rows of each entry, unless each has one.
    rows: Option<SplitGroups>,
    /// For a join of the targets with themselves within one edit, the entries that are near each.
    neighbours: Option<SplitGroups>,
}

impl Prepared {
    /// For about so many queries.
    pub(super) fn new(
        workers: &Workers<'_>,
        options: (EditDistance, Criteria),
        targets: &Sequences<'_>,
        queries: usize,
        is_on_gpu: bool,
    ) -> Result<Self> {
        let engine = workers.engine();
        let all = strings(engine, options.0, targets, 0..targets.len())?;
        let distinct = Distinct::new(engine, &all);
        let rows = distinct.numbers.iter().zip(0..).map(|(&number, row)| (number as usize, row));
        let rows =
            distinct.has_repeats().then(|| SplitGroups::new(engine, distinct.firsts.len(), rows));
        let dictionary =
            Dictionary::new(workers, options, distinct.of(engine, all), queries, is_on_gpu);
        Ok(Self { dictionary, distinct, rows, neighbours: None })
    }

    fn rows_of(&self, entry: usize) -> &[u32] {
        self.rows.as_ref().map_or(&self.distinct.firsts[entry..=entry], |rows| rows.get(entry))
    }
}

pub(super) struct Join<'a> {
    cost: EditDistance,
    criteria: Criteria,
    pairs: Pairs<'a>,
    prepared: Option<Arc<Prepared>>,
    /// The most queries in a batch. It follows how many results a query has.
    height: usize,
}

impl<'a> Join<'a> {
    pub(super) fn new(
        cost: EditDistance,
        criteria: Criteria,
        pairs: Pairs<'a>,
        prepared: Option<Arc<Prepared>>,
    ) -> Self {
        Self { cost, criteria, pairs, prepared, height: FIRST_QUERIES }
    }

    /// `None` if comparing every pair would be no slower.
    fn prepare(&self, workers: &Workers<'_>, queries: usize) -> Result<Option<Arc<Prepared>>> {
        /// How often finding the equal targets must be repaid, and the share of them that may remain if that is all.
        const REPAID: f64 = 8.0;
        const MOST_DISTINCT: f64 = 0.7;

        let Self { cost, criteria, pairs: Pairs { targets, shape, top, .. }, .. } = *self;
        let (len, is_on_gpu) = (
            targets.bytes(0..targets.len()) as f64 / targets.len().max(1) as f64,
            workers.is_on_gpu(&self.pairs),
        );
        // A chunk size that is set low makes few pairs count as many.
        let least = REPAID
            * build_time(len, 0)
            * (workers.schedule.chunk_size_on(false) as f64 / 32_768.0).powi(4).min(1.0);
        let is_large = queries as f64 * pair_time(workers, is_on_gpu, len, criteria.bound) > least;
        if !(is_large && (criteria.bound < usize::MAX || top.is_some()) && suits(cost, targets)) {
            return Ok(None);
        }
        let mut prepared = Prepared::new(workers, (cost, criteria), targets, queries, is_on_gpu)?;
        // A small shard would find the pairs of all the others too.
        if shape == Shape::Among && top.is_none() && 4 * queries >= targets.len() {
            prepared.neighbours = prepared.dictionary.neighbours(workers)?;
        }
        let has_repeats =
            (prepared.distinct.firsts.len() as f64) < MOST_DISTINCT * targets.len() as f64;
        Ok((has_repeats
            || prepared.neighbours.is_some()
            || prepared.dictionary.has_index(workers.engine(), top.is_some())?)
        .then(|| prepared.into()))
    }

    /// The results of these queries, unless they overflow.
    fn batch(
        &self,
        workers: &Workers<'_>,
        prepared: &Prepared,
        rows: Range<usize>,
    ) -> Result<Option<(Vec<Vec<Found>>, bool)>> {
        let (engine, Pairs { queries, shape, top, .. }) = (workers.engine(), self.pairs);
        let rooms = [(); 2].map(|()| Room::new(engine, rows.len()));
        let with_room =
            |found: Option<_>| found.map(|found| (found, rooms.iter().all(Room::is_mostly_free)));
        if let Some(neighbours) = &prepared.neighbours {
            let strand = self.criteria.strands[0];
            let near = |query: usize| {
                let own = prepared.distinct.numbers[query];
                let others = neighbours.get(own as usize).iter().map(|&other| (other, 1));
                let is_repeat = prepared.distinct.firsts[own as usize] as usize != query;
                // Of an entry's first row, only the entries before it can have earlier rows.
                let others = others.filter(move |&(other, _)| is_repeat || other < own);
                others.chain(is_repeat.then_some((own, 0))).map(move |(target, cost)| Found {
                    target: target as usize,
                    query,
                    cost,
                    strand,
                    is_primary: false,
                    scale: 0,
                })
            };
            return self.spread(workers, prepared, rows, &rooms[1], near).map(with_room);
        }
        let (queries, numbers) = if shape == Shape::Among {
            let (entries, numbers) = prepared.distinct.within(rows.clone());
            (prepared.dictionary.targets.picked(engine, &entries), numbers)
        } else {
            let queries = strings(engine, self.cost, queries, rows.clone())?;
            let distinct = Distinct::new(engine, &queries);
            (distinct.of(engine, queries), distinct.numbers)
        };
        // Among themselves, each goes with the entries that start before its last row.
        let mut ends = vec![usize::MAX; queries.len()];
        if shape == Shape::Among && top.is_none() {
            let mut entries =
                prepared.distinct.firsts.partition_point(|&first| (first as usize) < rows.start);
            for (row, &number) in rows.clone().zip(&numbers) {
                ends[number as usize] = entries;
                entries += usize::from(prepared.distinct.numbers[row] as usize == entries);
            }
        }
        let request = Request {
            queries: &queries,
            wanted: &|query| 0..ends[query],
            is_taken: &[],
            top: self.most(),
        };
        let Some(near) = prepared.dictionary.near(workers, &request, &rooms[0])? else {
            return Ok(None);
        };
        let near = |query: usize| near.get(numbers[query - rows.start] as usize).iter().copied();
        self.spread(workers, prepared, rows.clone(), &rooms[1], near).map(with_room)
    }

    /// The targets that a top N needs. One of them may be the query's own row.
    fn most(&self) -> Option<usize> {
        self.pairs.top.map(|top| top.saturating_add(usize::from(self.pairs.shape == Shape::Among)))
    }

    /// Pairs these queries with the rows of the entries that are `near` each, unless those overflow.
    fn spread<I: Iterator<Item = Found>>(
        &self,
        workers: &Workers<'_>,
        prepared: &Prepared,
        rows: Range<usize>,
        room: &Room,
        near: impl Fn(usize) -> I + Sync,
    ) -> Result<Option<Vec<Vec<Found>>>> {
        let (Pairs { shape, top, .. }, most) = (self.pairs, self.most());
        let parts = rows
            .clone()
            .step_by(QUERIES_AT_ONCE)
            .map(|start| start..rows.end.min(start + QUERIES_AT_ONCE));
        let found = workers.each(parts.collect(), |_, own| {
            let (mut found, mut counted) = (Vec::new(), 0);
            for query in own {
                let before = found.len();
                for pair in near(query) {
                    let targets = prepared
                        .rows_of(pair.target)
                        .iter()
                        .map(|&row| row as usize)
                        .take(most.unwrap_or(usize::MAX));
                    let targets = targets.take_while(|&target| {
                        shape != Shape::Among || top.is_some() || target < query
                    });
                    let targets =
                        targets.filter(|&target| shape != Shape::Among || target != query);
                    found.extend(targets.map(|target| Found {
                        target,
                        query,
                        is_primary: false,
                        ..pair
                    }));
                }
                if found.len() == before {
                    continue;
                }
                found[before..].sort_unstable_by_key(|pair| pair.target);
                if found.len() - counted >= Room::STEP
                    && !room.take(found.len() - std::mem::replace(&mut counted, found.len()))
                {
                    break;
                }
            }
            room.take(found.len() - counted);
            Ok(merge(&[found], top))
        })?;
        Ok((!room.has_overflowed()).then_some(found))
    }
}

impl Shortcut for Join<'_> {
    fn cross(
        &mut self,
        workers: &Workers<'_>,
        queries: Range<usize>,
    ) -> Result<Option<(Vec<Vec<Found>>, usize)>> {
        if self.prepared.is_none() {
            self.prepared = self.prepare(workers, queries.len())?;
        }
        let Some(prepared) = &self.prepared else { return Ok(None) };
        // A batch's own lists take some tens of bytes for each query.
        let most = (workers.engine().memory() / 1024).max(1);
        loop {
            let height = self.height.min(queries.len()).min(most);
            let progress = |share| (workers.progress)(share * height as f64 / queries.len() as f64);
            let workers = &Workers { progress: &progress, ..*workers };
            let Some((found, has_room)) =
                self.batch(workers, prepared, queries.start..queries.start + height)?
            else {
                self.height = height.div_ceil(4);
                continue;
            };
            self.height = if has_room { 4 * height } else { height };
            return Ok(Some((found, height)));
        }
    }
}
