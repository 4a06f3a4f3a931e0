//! Progress. The monitor counts bytes of input, and comparing them takes far longer than reading,
//! so the share of the work that is done is shown as that share of the bytes.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::engine::Schedule;

/// Is told the share of some work that is done, from any thread.
pub(crate) type Report<'a> = &'a (dyn Fn(f64) + Sync);

pub(crate) struct Meter {
    total: Option<u64>,
    shown: AtomicU64,
}

impl Meter {
    pub(crate) fn new(schedule: &Schedule<'_>, total: Option<u64>) -> Self {
        schedule.engine().monitor().expect(total);
        Self { total, shown: AtomicU64::new(0) }
    }

    /// Notes that this share of the work on these bytes is done.
    pub(crate) fn reach(&self, schedule: &Schedule<'_>, bytes: Range<u64>, share: f64) {
        let done = bytes.start + (share * (bytes.end - bytes.start) as f64).ceil() as u64;
        let shown = self.shown.fetch_max(done, Relaxed);
        schedule.engine().monitor().advance(done.saturating_sub(shown));
        if let Some(total) = self.total {
            schedule.reached(done.max(shown), total);
        }
    }
}
