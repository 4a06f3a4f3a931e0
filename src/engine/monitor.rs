//! What a job tells those who watch it: progress, timings and notes. And how they stop it.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::device::Device;
use super::lock::lock;
use crate::{Error, Result};

/// A step on the way from input to output.
///
/// ```
/// use lanework::{Engine, Stage, count};
///
/// let engine = Engine::cpu();
/// count::bytes(&engine, &vec![0; 1 << 20])?;
/// assert_eq!(engine.monitor().stats().limit, Stage::Kernel);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Reading, decompressing and parsing.
    Reading,
    /// Copying to a GPU.
    Transfer,
    /// The operation itself.
    Kernel,
    /// Formatting, compressing and writing.
    Writing,
}

impl Stage {
    const ALL: [Self; 4] = [Self::Reading, Self::Transfer, Self::Kernel, Self::Writing];
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reading => "reading",
            Self::Transfer => "transfer",
            Self::Kernel => "kernel",
            Self::Writing => "writing",
        })
    }
}

/// How far the jobs of a [`Monitor`] have come, in bytes of input as it is stored.
///
/// ```
/// let engine = lanework::Engine::auto();
/// lanework::count::bytes(&engine, "abc")?;
/// let progress = engine.monitor().progress();
/// assert_eq!((progress.done, progress.total), (3, Some(3)));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes taken so far.
    pub done: u64,
    /// The bytes in all, unless an input is a stream of unknown length.
    pub total: Option<u64>,
}

/// Where the time of a [`Monitor`]'s jobs went.
///
/// ```
/// use lanework::{Device, Engine, count};
///
/// let engine = Engine::cpu();
/// count::bytes(&engine, "abc")?;
/// assert_eq!(engine.monitor().stats().devices, [(Device::Cpu, 3)]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// The algorithms chosen, in words that may change between releases.
    pub algorithms: Vec<String>,
    /// The bytes that kernels took on each device that was used.
    pub devices: Vec<(Device, u64)>,
    /// The time in each stage, summed over threads.
    pub stages: Vec<(Stage, Duration)>,
    /// The stage that held the others up.
    pub limit: Stage,
}

/// Watches jobs from another thread, and cancels them.
///
/// Clones share one state, which sums over all the jobs that report to it.
///
/// ```
/// use lanework::{Engine, Error, Monitor, count};
///
/// let monitor = Monitor::default();
/// let engine = Engine::cpu().with_monitor(&monitor);
/// count::bytes(&engine, b"aabbcd")?;
/// assert_eq!(monitor.progress().done, 6);
/// assert_eq!(monitor.stats().algorithms, ["byte histogram"]);
/// assert!(monitor.notes().is_empty());
///
/// monitor.cancel();
/// assert!(matches!(count::bytes(&engine, b"aabbcd"), Err(Error::Cancelled)));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Monitor(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
    total_unknown: AtomicBool,
    /// Nanoseconds in each stage, summed over threads.
    busy: [AtomicU64; Stage::ALL.len()],
    /// Nanoseconds that threads spent waiting for another to leave each stage.
    blocked: [AtomicU64; Stage::ALL.len()],
    devices: Mutex<Vec<(Device, u64)>>,
    algorithms: Mutex<Vec<String>>,
    notes: Mutex<Vec<String>>,
}

impl Monitor {
    /// Makes running and later jobs end with [`Error::Cancelled`], before their next chunk.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// How far the jobs have come.
    pub fn progress(&self) -> Progress {
        let total = (!self.0.total_unknown.load(Relaxed)).then(|| self.0.total.load(Relaxed));
        Progress { done: self.0.done.load(Relaxed), total }
    }

    /// Where their time has gone.
    pub fn stats(&self) -> Stats {
        let busy = |stage: Stage| self.0.busy[stage as usize].load(Relaxed);
        let cost = |stage: &Stage| busy(*stage) + self.0.blocked[*stage as usize].load(Relaxed);
        Stats {
            algorithms: lock(&self.0.algorithms).clone(),
            devices: lock(&self.0.devices).clone(),
            stages: Stage::ALL.map(|stage| (stage, Duration::from_nanos(busy(stage)))).to_vec(),
            limit: Stage::ALL.into_iter().max_by_key(cost).unwrap_or(Stage::Kernel),
        }
    }

    /// What a user should know though the answer is right, such as a GPU that could not be used.
    /// Each note appears once, in the order of arrival.
    pub fn notes(&self) -> Vec<String> {
        lock(&self.0.notes).clone()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn expect(&self, bytes: Option<u64>) {
        self.0.total.fetch_add(bytes.unwrap_or(0), Relaxed);
        self.0.total_unknown.fetch_or(bytes.is_none(), Relaxed);
    }

    pub(crate) fn advance(&self, bytes: u64) {
        self.0.done.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn computed(&self, device: Device, bytes: u64) {
        let mut devices = lock(&self.0.devices);
        match devices.iter_mut().find(|(known, _)| *known == device) {
            Some((_, sum)) => *sum += bytes,
            None => devices.push((device, bytes)),
        }
    }

    /// Books the time of `work` to a stage.
    pub(crate) fn time<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        add_time(&self.0.busy[stage as usize], work)
    }

    /// Books the time of `wait` against the stage that is being waited for.
    #[cfg(feature = "files")]
    pub(crate) fn wait_for<T>(&self, stage: Stage, wait: impl FnOnce() -> T) -> T {
        add_time(&self.0.blocked[stage as usize], wait)
    }

    /// Like [`Self::wait_for`], on behalf of the threads that `idle` counts when the wait is over.
    #[cfg(feature = "files")]
    pub(crate) fn idle_for<T>(
        &self,
        stage: Stage,
        idle: impl FnOnce() -> usize,
        wait: impl FnOnce() -> T,
    ) -> T {
        let nanos = AtomicU64::new(0);
        let result = add_time(&nanos, wait);
        self.0.blocked[stage as usize].fetch_add(nanos.into_inner() * idle() as u64, Relaxed);
        result
    }

    pub(crate) fn algorithm(&self, name: &str) {
        add_once(&self.0.algorithms, name);
    }

    pub(crate) fn note(&self, note: &str) {
        add_once(&self.0.notes, note);
    }

    /// Notes that `auto` stays on the CPU. That is no news on a machine without a GPU.
    pub(super) fn note_fallback(&self, cause: &Error) {
        if !matches!(cause, Error::NoGpu { .. }) {
            self.note(&format!("{cause}; using the CPU"));
        }
    }
}

/// Adds the nanoseconds that `work` takes to `sum`.
pub(super) fn add_time<T>(sum: &AtomicU64, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    sum.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
    result
}

fn add_once(list: &Mutex<Vec<String>>, text: &str) {
    let mut list = lock(list);
    if !list.iter().any(|known| known == text) {
        list.push(text.to_owned());
    }
}
