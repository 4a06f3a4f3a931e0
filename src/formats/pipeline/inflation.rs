//! Shares the inflating of BGZF between the CPU and the GPU.
//!
//! It has a schedule of its own, since a GPU that pays for inflating need not pay for a job's kernel.
//! Once `auto` has one, some threads feed it and the others go on inflating. Blocks are joined in turn,
//! so the tasks of both kinds are sized to take about as long.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::engine::Schedule;
use crate::engine::cuda::Queue;
use crate::io::block::Block;
use crate::{Device, Engine, Result};

/// Several times what a GPU takes for a lone block.
const TASK_TIME: Duration = Duration::from_millis(25);
/// The most that a GPU takes at once, in its usual chunks: thousands of blocks, which fill a large
/// one, or fewer if all their bytes must come back.
const MOST_RESIDENT_CHUNKS: usize = 16;
const MOST_RETURNED_CHUNKS: usize = 1;
/// So many threads, or else half of them, keep a GPU busy.
const LEAST_FEEDERS: usize = 4;

pub(super) struct Inflation<'a> {
    pub(super) schedule: Schedule<'a>,
    /// The tasks that the GPU has, and the bytes that it gets through in their time.
    on_gpu: AtomicUsize,
    gpu_bytes: AtomicUsize,
}

impl<'a> Inflation<'a> {
    pub(super) fn new(engine: &'a Engine, threads: usize) -> Result<Self> {
        let schedule = Schedule::new(engine, threads)?;
        let gpu_bytes =
            (MOST_RESIDENT_CHUNKS / 4).saturating_mul(schedule.chunk_size_on(true)).into();
        Ok(Self { schedule, on_gpu: AtomicUsize::new(0), gpu_bytes })
    }

    /// The bytes of the next task, and whether it is the GPU's, unless there is no GPU in use.
    /// `stays` says that they need not come back from it.
    pub(super) fn next_task(&self, is_resident: bool) -> Option<(usize, bool)> {
        let (schedule, chunk) = (&self.schedule, self.schedule.chunk_size_on(true));
        if !schedule.uses_gpu() {
            return None;
        }
        let is_shared = schedule.engine().device() == Device::Auto;
        if is_shared && self.on_gpu.load(Relaxed) >= LEAST_FEEDERS.max(schedule.threads() / 2) {
            return Some((chunk, false));
        }
        self.on_gpu.fetch_add(1, Relaxed);
        let chunks = if is_resident { MOST_RESIDENT_CHUNKS } else { MOST_RETURNED_CHUNKS };
        Some((self.gpu_bytes.load(Relaxed).min(chunk.saturating_mul(chunks)), true))
    }

    /// Does a task of the GPU's. `None` leaves it to the CPU.
    pub(super) fn on_gpu<T>(
        &self,
        block: &mut Block,
        work: impl FnOnce(&mut Block, &mut Queue) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (began, bytes, stored) = (Instant::now(), block.len, block.deflated_bytes() as u64);
        let work = |queue: Option<&mut Queue>| queue.map_or(Ok(None), |queue| work(block, queue));
        let done = (stored > 0).then(|| self.schedule.on_gpu(stored, work)).flatten();
        self.on_gpu.fetch_sub(1, Relaxed);

        let (chunk, last) = (self.schedule.chunk_size_on(true), self.gpu_bytes.load(Relaxed));
        // The end of an input says nothing of the GPU's speed, and its first launch little.
        if bytes >= last / 2 {
            let scale = TASK_TIME.div_duration_f64(began.elapsed()).clamp(0.75, 2.0);
            self.gpu_bytes.store(chunk.max((bytes as f64 * scale) as usize), Relaxed);
        }
        done.unwrap_or(Ok(None))
    }

    /// Fetches a block on the CPU, and calls on the GPU once that would pay.
    pub(super) fn on_cpu(&self, block: &mut Block, is_resident: bool) {
        match block.deflated_bytes() {
            0 => block.fetch(),
            stored => {
                // The bus carries both ways at once.
                let moved = if is_resident { stored } else { stored.max(block.len) };
                self.schedule.measured(moved as u64, || block.fetch());
            }
        }
    }
}
