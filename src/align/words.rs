//! Listed pairs of words or names, which are measured one by one with no set-up.

use std::ops::Range;

use super::edit::EditDistance;
use super::pairs::{Criteria, Shortcut, Workers};
use super::{Found, Pairs};
use crate::{Device, Result, Stage};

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

impl Shortcut for Words<'_> {
    fn cross(
        &mut self,
        workers: &Workers<'_>,
        queries: Range<usize>,
    ) -> Result<Option<(Vec<Vec<Found>>, usize)>> {
        let (Self { cost, criteria, pairs }, engine) = (*self, workers.engine());
        let end = queries.end.min(queries.start + PAIRS_AT_ONCE * PARTS_A_THREAD * workers.threads);
        let is_short =
            pairs.queries.bytes(queries.start..end) <= MEAN_BYTES * (end - queries.start);
        let (&[strand @ (0 | 1)], true) = (criteria.strands, is_short) else { return Ok(None) };
        let parts = (queries.start..end)
            .step_by(PAIRS_AT_ONCE)
            .map(|start| start..end.min(start + PAIRS_AT_ONCE));
        let measure = |own: Range<usize>| {
            let mut found = Vec::with_capacity(own.len());
            for query in own {
                let target = query.min(pairs.targets.len() - 1);
                let letters = [
                    pairs.targets.part(target..target + 1).letters,
                    pairs.queries.part(query..query + 1).letters,
                ];
                let cost = cost.of_short_pair(engine, letters)?;
                if cost <= criteria.bound {
                    found.push(Found { target, query, cost, strand, is_primary: true, scale: 0 });
                }
            }
            Some(found)
        };
        let monitor = engine.monitor();
        let found = workers.each(parts.collect(), |_, own| {
            monitor.check().map(|()| monitor.time(Stage::Kernel, || measure(own)))
        })?;
        let Some(found) = found.into_iter().collect() else { return Ok(None) };
        monitor.algorithm("Myers, a short pair at a time");
        monitor.computed(Device::Cpu, pairs.queries.bytes(queries.start..end) as u64);
        Ok(Some((found, end - queries.start)))
    }
}
