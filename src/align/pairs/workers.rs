//! Runs the blocks of a batch side by side.

use std::sync::Mutex;

use super::pairing::Pairs;
use crate::align::Report;
use crate::engine::{Schedule, lock};
use crate::{Engine, Result};

/// The threads that take a batch's blocks, and what they share.
#[derive(Clone, Copy)]
pub(crate) struct Workers<'a> {
    pub(in crate::align) schedule: &'a Schedule<'a>,
    /// The blocks that may run at once, and so share the memory.
    pub(in crate::align) count: usize,
    /// Those of them that may be this batch's.
    pub(in crate::align) threads: usize,
    /// Is told how far a long piece of work has come: one pair, or the queries of a shortcut.
    pub(in crate::align) progress: Report<'a>,
}

impl<'a> Workers<'a> {
    pub(in crate::align) fn new(schedule: &'a Schedule<'a>, most: usize) -> Self {
        let count = most.clamp(1, schedule.engine().threads());
        Self { schedule, count, threads: count, progress: &|_| {} }
    }

    pub(in crate::align) fn engine(&self) -> &'a Engine {
        self.schedule.engine()
    }

    pub(in crate::align) fn is_on_gpu(&self, pairs: &Pairs<'_>) -> bool {
        pairs.resident().is_some() || self.schedule.uses_gpu()
    }

    /// The bytes by which the blocks of these pairs are measured.
    pub(in crate::align) fn unit(&self, pairs: &Pairs<'_>) -> usize {
        /// A block's letters, their prepared form and its results come to some tens of units at most.
        const UNITS_A_WORKER: usize = 128;

        let unit = self.schedule.chunk_size_on(self.is_on_gpu(pairs));
        unit.min(self.engine().memory() / self.count / UNITS_A_WORKER).max(1)
    }

    /// Runs `work` on each item. The results are in order, and an error is the first one's.
    pub(in crate::align) fn each<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(&Self, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        // Threads that get no item leave their share of the memory to the others.
        let idle = self.threads.saturating_sub(items.len().max(1));
        let busy = Self { count: self.count - idle, threads: self.threads - idle, ..*self };
        let queue = Mutex::new(items.into_iter().enumerate());
        let take_items = |_| {
            let mut results = Vec::new();
            while let Some((index, item)) = { lock(&queue).next() } {
                let result =
                    work(&busy, item).inspect_err(|_| lock(&queue).by_ref().for_each(drop));
                results.push((index, result));
            }
            results
        };
        let mut results: Vec<_> =
            self.engine().on_threads(busy.threads, take_items).into_iter().flatten().collect();
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
