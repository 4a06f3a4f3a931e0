//! Searches more targets than the memory holds, by keeping only those that some query has a result with.
//!
//! A pair that is among a query's best of all is among its best of any part. So the job gives the same
//! rows for the targets that remain as it would for all.

use std::sync::OnceLock;

use crate::Result;
use crate::align::{Comparer, Meter, Pairs, SearchSpace};
use crate::engine::Schedule;
use crate::formats::record_reader::RecordReader;
use crate::formats::records::Records;

/// The share of the memory at which targets are thinned out, the least share that is then read anew, and
/// the share that they may take with a long last one.
const FULL_SHARE: usize = 4;
const FRESH_SHARE: usize = 16;
const MOST_SHARE: usize = 3;

pub(super) struct Shortlist<'a> {
    pub(super) schedule: &'a Schedule<'a>,
    pub(super) meter: &'a Meter,
    pub(super) top: Option<usize>,
    pub(super) traces: bool,
    /// Reads all the targets again for their size, if there are E-values.
    pub(super) measure: &'a (dyn Fn() -> Result<SearchSpace> + Sync),
    pub(super) comparer: &'a (dyn Fn(SearchSpace) -> Result<Comparer> + Sync),
    /// What that gave, if any targets were dropped.
    pub(super) space: OnceLock<SearchSpace>,
}

impl Shortlist<'_> {
    /// Reads the rest of the targets. If they do not fit, it reads all the queries too.
    pub(super) fn fill(
        &self,
        [of_targets, of_queries]: [&mut RecordReader<'_>; 2],
        [targets, queries]: &mut [Records; 2],
    ) -> Result<()> {
        let memory = self.schedule.engine().memory();
        of_targets.held_share = MOST_SHARE;
        of_targets.fill(targets, memory / FULL_SHARE)?;
        if !of_targets.has_more() {
            return Ok(());
        }
        of_queries.fill(queries, usize::MAX)?;
        let space = (self.measure)()?;
        let (comparer, mut done) = ((self.comparer)(*self.space.get_or_init(|| space))?, 0);
        while of_targets.has_more() {
            let bytes = std::mem::replace(&mut done, of_targets.taken())..done;
            let report = |share| self.meter.reach(self.schedule, bytes.clone(), share);
            let sides = [targets.sequences(), queries.sequences()];
            let pairs = self.top.into_iter().fold(Pairs::all(&sides[0], &sides[1]), Pairs::top);
            let mut batches = comparer.batches(pairs, 0..usize::MAX, false, self.traces)?;
            let mut is_kept = vec![false; targets.len()];
            while let Some(parts) = batches.costs(self.schedule, &report)? {
                parts.iter().flatten().for_each(|found| is_kept[found.target] = true);
            }
            drop(batches);
            targets.retain(&is_kept);
            let size = (memory / FULL_SHARE).max(targets.size() + memory / FRESH_SHARE + 1);
            of_targets.fill(targets, size)?;
        }
        Ok(())
    }
}
