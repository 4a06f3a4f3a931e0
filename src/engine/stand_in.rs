//! A device for tests, which `auto` changes to and away from at set times, on any machine.
//!
//! It computes on the CPU, but a job treats it as a GPU: chunks and batches take a GPU's sizes, and
//! a failure is a GPU's.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct StandIn {
    /// The pieces of work that the CPU does before it, and that it does before it fails.
    starts_after: usize,
    fails_after: usize,
    on_cpu: AtomicUsize,
    offered: AtomicUsize,
}

impl StandIn {
    pub(crate) fn new(starts_after: usize, fails_after: usize) -> &'static Self {
        let (on_cpu, offered) = Default::default();
        Box::leak(Box::new(Self { starts_after, fails_after, on_cpu, offered }))
    }

    /// Is told of each piece that the CPU has done.
    pub(super) fn takes_over(&self) -> bool {
        self.on_cpu.fetch_add(1, Relaxed) + 1 >= self.starts_after
    }

    pub(super) fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.offered.fetch_add(1, Relaxed) < self.fails_after {
            return work();
        }
        Err(Error::Gpu { device: 0, reason: "it has fallen off the bus".to_owned() })
    }
}
