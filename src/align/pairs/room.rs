//! How many results a batch may hold. That is unknown beforehand, so one that overflows is redone with
//! fewer queries.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::Engine;
use crate::align::Found;

/// The most results that a batch of all pairs holds, unless one query has more.
const MOST_ROWS: usize = 4 << 20;

pub(in crate::align) struct Room {
    most: usize,
    taken: AtomicUsize,
    has_one_query: bool,
}

impl Room {
    /// A thread should count about so many results at a time, or all would wait for the one counter.
    pub(in crate::align) const STEP: usize = 256;

    pub(in crate::align) fn new(engine: &Engine, queries: usize) -> Self {
        Self { most: Self::most(engine), taken: 0.into(), has_one_query: queries <= 1 }
    }

    pub(in crate::align) fn most(engine: &Engine) -> usize {
        MOST_ROWS.min(engine.memory() / (16 * size_of::<Found>())).max(1)
    }

    /// Counts so many more results, and says whether it still holds them all.
    pub(in crate::align) fn take(&self, more: usize) -> bool {
        self.taken.fetch_add(more, Relaxed) + more <= self.most || self.has_one_query
    }

    /// Likewise, but counts them only if it would not.
    pub(super) fn would_fit(&self, more: usize) -> bool {
        self.taken.load(Relaxed) + more <= self.most || self.take(more)
    }

    pub(in crate::align) fn has_overflowed(&self) -> bool {
        !self.take(0)
    }

    /// Whether a batch of twice the queries is likely to fit with ease.
    pub(in crate::align) fn is_mostly_free(&self) -> bool {
        self.taken.load(Relaxed) < self.most / 8
    }
}
