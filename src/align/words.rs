//! Listed pairs of words or names, which are measured one by one with no set-up.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::edit::EditDistance;
use super::edit::short::{self, Prefix};
use super::pairs::{Criteria, Shortcut, Workers};
use super::sequences::Packed;
use super::{Found, Pairs};
use crate::engine::Place;
use crate::{Device, Engine, Input, Result, Stage};

/// The pairs that a thread takes at a time, and how many such it has in a batch.
const PAIRS_AT_ONCE: usize = 4096;
const PARTS_A_THREAD: usize = 8;
/// Longer sequences gain more by sharing a vector than their set-up costs.
const MEAN_BYTES: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    pub(super) cost: EditDistance,
    pub(super) criteria: Criteria,
    pub(super) pairs: Pairs<'a>,
}

/// The strand of short pairs, unless they cannot be measured one by one.
#[inline]
fn strand(cost: EditDistance, criteria: Criteria, engine: &Engine) -> Option<i8> {
    match *criteria.strands {
        [strand @ (0 | 1)] if cost.allows_short(engine) => Some(strand),
        _ => None,
    }
}

/// The distance of one pair, if it is so short that no block is worth setting up.
#[inline]
pub(super) fn lone_distance(
    cost: EditDistance,
    criteria: Criteria,
    engine: &Engine,
    pair: [Input<'_>; 2],
) -> Option<usize> {
    strand(cost, criteria, engine)?;
    let [Place::Host(target), Place::Host(query)] = pair.map(|input| input.0) else { return None };
    let pair = [target, query].map(|bytes| Prefix { bytes, len: bytes.len() });
    dispatch!(engine.level(), simd => short::distance(simd, cost.coding, pair, false))
}

impl Words<'_> {
    /// The results of some queries, if all their pairs are short and in host memory.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, own: Range<usize>, strand: i8) -> Option<Vec<Found>> {
        let Self { cost, criteria, pairs } = *self;
        let target_of = |query: usize| query.min(pairs.targets.len() - 1);
        let first_target = target_of(own.start);
        let targets = pairs.targets.part(first_target..target_of(own.end - 1) + 1).in_host()?;
        let queries = pairs.queries.part(own.clone()).in_host()?;
        let is_ascii = targets.letters.is_ascii() && queries.letters.is_ascii();
        let mut found = Vec::with_capacity(own.len());
        for query in own.clone() {
            let target = target_of(query);
            let pair = [prefix(targets, target - first_target), prefix(queries, query - own.start)];
            let cost = short::distance(simd, cost.coding, pair, is_ascii)?;
            if cost <= criteria.bound {
                found.push(Found { target, query, cost, strand, is_primary: true, scale: 0 });
            }
        }
        Some(found)
    }
}

#[inline(always)]
fn prefix(Packed { letters, offsets }: Packed<'_>, index: usize) -> Prefix<'_> {
    let (start, end) = (offsets[index], offsets[index + 1]);
    Prefix { bytes: &letters[(start - offsets[0]) as usize..], len: (end - start) as usize }
}

impl Shortcut for Words<'_> {
    fn cross(
        &mut self,
        workers: &Workers<'_>,
        queries: Range<usize>,
    ) -> Result<Option<(Vec<Vec<Found>>, usize)>> {
        let (engine, monitor) = (workers.engine(), workers.engine().monitor());
        let end = queries.end.min(queries.start + PAIRS_AT_ONCE * PARTS_A_THREAD * workers.threads);
        let (count, bytes) = (end - queries.start, self.pairs.queries.bytes(queries.start..end));
        let strand =
            strand(self.cost, self.criteria, engine).filter(|_| bytes <= MEAN_BYTES * count);
        let Some(strand) = strand else { return Ok(None) };
        let parts = (queries.start..end)
            .step_by(PAIRS_AT_ONCE)
            .map(|start| start..end.min(start + PAIRS_AT_ONCE));
        let found = workers.each(parts.collect(), |_, own| {
            let measure = || dispatch!(engine.level(), simd => self.measure(simd, own, strand));
            monitor.check().map(|()| monitor.time(Stage::Kernel, measure))
        })?;
        let Some(found) = found.into_iter().collect() else { return Ok(None) };
        monitor.algorithm("Myers, a short pair at a time");
        monitor.computed(Device::Cpu, bytes as u64);
        Ok(Some((found, count)))
    }
}
