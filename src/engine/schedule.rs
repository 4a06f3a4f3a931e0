//! Gives each chunk of a job's host data to the CPU or the GPU.
//!
//! Under `auto` a job starts on the CPU and times its kernel. A GPU costs a start-up, and then
//! the transfer of every byte, so it is started only when the kernel is slower than that
//! transfer by enough to repay the start-up. The CPU works on meanwhile, and takes the job back
//! if the GPU fails.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::Instant;

use fearless_simd::Level;

use super::Engine;
use super::cuda::buffer::Span;
use super::cuda::gpu::Gpu;
use super::cuda::queue::Queue;
use super::device::Device;
use super::lock::lock;
use super::monitor::{Stage, add_time};
use crate::{Error, Result};

/// A chunk and its parsed copy stay in a 1 MiB second-level cache from reading to writing.
const CPU_CHUNK: usize = 256 << 10;
/// The driver's calls for a chunk take about as long as the transfer of 1 MiB.
const GPU_CHUNK: usize = 8 << 20;

/// Seconds that a process spends on starting and stopping CUDA: 0.3 to 0.45 on an H100.
const GPU_START: f64 = 0.4;
/// Bytes a second that one thread moves to a GPU, and that all of them together do.
const THREAD_TRANSFER_RATE: f64 = 4e9;
const LINK_TRANSFER_RATE: f64 = 25e9;
/// Seconds before the measured rate is trusted: cold caches and page faults skew the first chunks.
const WARM_UP: f64 = 0.02;
/// The share of a stream of unknown length that is taken to be over. If it ends just after the GPU
/// has been called on, the job then takes at most some 40% longer.
const STREAM_SHARE: f64 = 0.7;

/// One operation on one chunk, on either device.
pub(crate) trait Kernel {
    /// What a thread gathers its chunks' results in.
    type Output;

    /// Whether the CPU is left with so much of the work that its speed says nothing of a GPU's gain.
    /// [`Device::Auto`] then stays on the CPU.
    const IS_BOUND_BY_HOST: bool = false;

    fn on_cpu(&self, level: Level, chunk: &[u8], output: &mut Self::Output);

    /// Leaves `output` untouched when it fails, so that the CPU can redo the chunk.
    fn on_gpu(
        &self,
        queue: &mut Queue,
        chunk: Span<'_, u8>,
        output: &mut Self::Output,
    ) -> Result<()>;
}

#[derive(Clone, Copy)]
enum Accelerator {
    Cuda(&'static Gpu),
    #[cfg(test)]
    StandIn(&'static super::stand_in::StandIn),
}

/// The device choice of one job, shared by its threads.
pub(crate) struct Schedule<'a> {
    engine: &'a Engine,
    threads: usize,
    began: Instant,
    /// The share of the input that has been taken, as the bits of an `f64`; 0 when unknown.
    share_done: AtomicU64,
    cpu_bytes: AtomicU64,
    cpu_nanos: AtomicU64,
    forgone_nanos: AtomicU64,
    /// The GPU once it is ready, or `None` when it would not start.
    gpu: Arc<OnceLock<Option<Accelerator>>>,
    gpu_failed: AtomicBool,
    starter: Mutex<Option<JoinHandle<()>>>,
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(engine: &'a Engine, threads: usize) -> Result<Self> {
        let gpu = match engine.device {
            Device::Auto => OnceLock::new(),
            Device::Cpu => OnceLock::from(None),
            Device::Cuda(number) => OnceLock::from(Some(Accelerator::Cuda(Gpu::start(number)?))),
        };
        Ok(Self::with_gpu(engine, threads, gpu))
    }

    /// For work that has no GPU kernel.
    pub(crate) fn on_cpu(engine: &'a Engine, threads: usize) -> Self {
        Self::with_gpu(engine, threads, OnceLock::from(None))
    }

    fn with_gpu(engine: &'a Engine, threads: usize, gpu: OnceLock<Option<Accelerator>>) -> Self {
        Self {
            engine,
            threads,
            began: Instant::now(),
            share_done: AtomicU64::new(0),
            cpu_bytes: AtomicU64::new(0),
            cpu_nanos: AtomicU64::new(0),
            forgone_nanos: AtomicU64::new(0),
            gpu: Arc::new(gpu),
            gpu_failed: AtomicBool::new(false),
            starter: Mutex::new(None),
        }
    }

    pub(crate) fn engine(&self) -> &'a Engine {
        self.engine
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// The bytes to take next. Chunks that repeat `overlap` bytes grow with it, so that the
    /// repeats stay a fixed share of the work.
    pub(crate) fn chunk_size(&self, overlap: usize) -> usize {
        let least = if self.engine.chunk_size.is_some() { 0 } else { overlap.saturating_mul(4) };
        self.chunk_size_on(self.uses_gpu()).max(least)
    }

    /// Likewise for the chunk that follows so many of its input. While `auto` may yet start a GPU, chunks start small
    /// and double, since a heavy kernel takes a fifth of a second for a whole one.
    #[cfg(feature = "files")]
    pub(crate) fn trial_size(&self, overlap: usize, chunks: u64) -> usize {
        const FIRST_CHUNK: usize = 16 << 10;

        let is_open = self.gpu.get().is_none() && self.engine.chunk_size.is_none();
        let doublings =
            (chunks / self.threads as u64).min((CPU_CHUNK / FIRST_CHUNK).ilog2().into());
        if is_open {
            (FIRST_CHUNK << doublings).max(overlap.saturating_mul(4))
        } else {
            self.chunk_size(overlap)
        }
    }

    pub(crate) fn chunk_size_on(&self, is_gpu: bool) -> usize {
        self.engine.chunk_size.map_or(if is_gpu { GPU_CHUNK } else { CPU_CHUNK }, |size| size.get())
    }

    /// Tells the schedule that `done` of the input's `total` bytes have been taken.
    pub(crate) fn reached(&self, done: u64, total: u64) {
        self.share_done.store((done as f64 / total.max(1) as f64).to_bits(), Relaxed);
    }

    /// Runs a kernel on a chunk, on the device that is best just now.
    pub(crate) fn run<K: Kernel>(
        &self,
        kernel: &K,
        chunk: &[u8],
        output: &mut K::Output,
    ) -> Result<()> {
        let work = |queue: Option<&mut Queue>, output: &mut K::Output| {
            let Some(queue) = queue else {
                kernel.on_cpu(self.engine.level, chunk, output);
                return Ok(());
            };
            let monitor = &self.engine.monitor;
            let copy = monitor.time(Stage::Transfer, || {
                let copy = queue.upload(chunk)?;
                queue.finish().map(|()| copy)
            })?;
            monitor.time(Stage::Kernel, || kernel.on_gpu(queue, copy.span(), output))
        };
        if K::IS_BOUND_BY_HOST && self.engine.device == Device::Auto {
            return self.without_gpu(chunk.len() as u64, || work(None, output));
        }
        self.either(chunk.len() as u64, |queue| work(queue, output))
    }

    /// Runs `work` on the GPU's queue, or with none on the CPU, whichever is best just now. It
    /// books its own time on a GPU, to which it would move `bytes`, and may be run again on the CPU
    /// if it fails there.
    pub(crate) fn either<T>(
        &self,
        bytes: u64,
        mut work: impl FnMut(Option<&mut Queue>) -> Result<T>,
    ) -> Result<T> {
        self.engine.monitor.check()?;
        if let Some(result) = self.on_gpu(bytes, &mut work) {
            return result;
        }
        self.without_gpu(bytes, || self.measured(bytes, || work(None)))
    }

    /// Runs and books work on the CPU, whatever the job's device.
    pub(crate) fn without_gpu<T>(&self, bytes: u64, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let monitor = &self.engine.monitor;
        monitor.check()?;
        monitor.time(Stage::Kernel, work).inspect(|_| monitor.computed(Device::Cpu, bytes))
    }

    /// Runs work on the CPU for which a GPU would have to be sent `bytes`, and calls on one if that
    /// would pay.
    pub(crate) fn measured<T>(&self, bytes: u64, work: impl FnOnce() -> T) -> T {
        let result = add_time(&self.cpu_nanos, work);
        self.cpu_bytes.fetch_add(bytes, Relaxed);
        #[cfg(test)]
        if let Some(device) = self.engine.stand_in {
            if device.takes_over() {
                self.gpu.get_or_init(|| Some(Accelerator::StandIn(device)));
            }
            return result;
        }
        let favours_gpu = |is_started| self.measurement().favours_gpu(is_started);
        // Asking for the GPU's state takes a lock.
        if self.gpu.get().is_none() && favours_gpu(true) && favours_gpu(self.is_gpu_started()) {
            self.start_gpu();
        }
        result
    }

    /// Offers the GPU one piece of work that the CPU would need `seconds` for, and waits for it
    /// to start if that pays. `None` leaves the work to the CPU.
    pub(crate) fn offer<T>(
        &self,
        seconds: f64,
        bytes: u64,
        work: impl FnOnce(&mut Queue) -> Result<T>,
    ) -> Option<Result<T>> {
        if seconds < least_saving(self.is_gpu_started()) {
            self.forgo(seconds);
            return None;
        }
        self.gpu.get_or_init(|| self.engine.start_auto_gpu());
        self.gpu().filter(|gpu| matches!(gpu, Accelerator::Cuda(_)))?;
        self.on_gpu(bytes, |queue| work(queue.expect("a GPU has queues")))
    }

    /// Starts a GPU once the offers that a running one would have taken add up to its start.
    fn forgo(&self, seconds: f64) {
        if seconds >= least_saving(true) && self.gpu.get().is_none() {
            let nanos = (seconds * 1e9) as u64;
            let sum = self.forgone_nanos.fetch_add(nanos, Relaxed) + nanos;
            if sum as f64 / 1e9 / self.threads as f64 > GPU_START {
                self.start_gpu();
            }
        }
    }

    /// Waits for a GPU before work that will keep the CPU for so many seconds. Busy threads would
    /// slow its start by more than they get done meanwhile.
    pub(crate) fn foresee(&self, seconds: f64) {
        if seconds > least_saving(self.is_gpu_started()) {
            self.gpu.get_or_init(|| self.engine.start_auto_gpu());
        }
    }

    pub(crate) fn uses_gpu(&self) -> bool {
        self.gpu().is_some()
    }

    fn gpu(&self) -> Option<Accelerator> {
        self.gpu.get().copied().flatten().filter(|_| !self.gpu_failed.load(Relaxed))
    }

    /// Whether `auto` is taking its first measurement or waiting for the GPU, either of which a long
    /// piece of work on the CPU would hold up.
    pub(crate) fn is_deciding(&self) -> bool {
        self.gpu.get().is_none()
            && (self.began.elapsed().as_secs_f64() < 3.0 * WARM_UP || lock(&self.starter).is_some())
    }

    /// `None` when there is no GPU, or `auto` has given it up.
    pub(crate) fn on_gpu<T>(
        &self,
        bytes: u64,
        work: impl FnOnce(Option<&mut Queue>) -> Result<T>,
    ) -> Option<Result<T>> {
        let (number, result) = match self.gpu()? {
            // Each thread has a queue of its own, so one's copies overlap the others' kernels.
            Accelerator::Cuda(gpu) => {
                (gpu.number(), gpu.queue().and_then(|mut queue| work(Some(&mut queue))))
            }
            #[cfg(test)]
            Accelerator::StandIn(device) => (0, device.run(|| work(None))),
        };
        match result {
            Err(error @ (Error::Gpu { .. } | Error::GpuMemory { .. }))
                if self.engine.device == Device::Auto =>
            {
                self.give_up_gpu(&error);
                None
            }
            result => {
                self.engine.monitor.computed(Device::Cuda(number), bytes);
                Some(result)
            }
        }
    }

    fn give_up_gpu(&self, cause: &Error) {
        if !self.gpu_failed.swap(true, Relaxed) {
            self.engine.monitor.note_fallback(cause);
        }
    }

    fn is_gpu_started(&self) -> bool {
        Gpu::is_started(self.engine.auto_gpu)
    }

    fn start_gpu(&self) {
        let mut starter = lock(&self.starter);
        if starter.is_none() {
            let (slot, engine) = (Arc::clone(&self.gpu), self.engine.clone());
            let start = move || _ = slot.get_or_init(|| engine.start_auto_gpu());
            *starter = std::thread::Builder::new().spawn(start).ok();
        }
    }

    fn measurement(&self) -> Measurement {
        Measurement {
            threads: self.threads as f64,
            elapsed: self.began.elapsed().as_secs_f64(),
            kernel: self.cpu_nanos.load(Relaxed) as f64 / 1e9,
            bytes: self.cpu_bytes.load(Relaxed) as f64,
            share_done: f64::from_bits(self.share_done.load(Relaxed)),
        }
    }
}

/// The seconds that a GPU must promise to save. One that runs still has streams and kernels to load.
fn least_saving(already_started: bool) -> f64 {
    if already_started { 2.0 * WARM_UP } else { GPU_START }
}

impl Drop for Schedule<'_> {
    fn drop(&mut self) {
        // A process that exits while the driver is starting may crash in it.
        if let Some(starter) = lock(&self.starter).take() {
            starter.join().ok();
        }
    }
}

/// A job so far, all of it on the CPU.
#[derive(Clone, Copy)]
struct Measurement {
    threads: f64,
    elapsed: f64,
    /// Seconds in the kernel, summed over threads.
    kernel: f64,
    bytes: f64,
    share_done: f64,
}

impl Measurement {
    fn favours_gpu(self, already_started: bool) -> bool {
        let kernel = self.kernel / self.threads;
        // Below this the job waits for its input or output, which no GPU can hurry.
        let kernel_bound = kernel > self.elapsed / 2.0;
        let transfer = self.bytes / (THREAD_TRANSFER_RATE * self.threads).min(LINK_TRANSFER_RATE);
        let share_done = if self.share_done > 0.0 { self.share_done } else { STREAM_SHARE };
        let saving = (kernel - transfer) * (1.0 - share_done) / share_done;
        self.elapsed > WARM_UP && kernel_bound && saving > least_saving(already_started)
    }
}

impl Engine {
    fn start_auto_gpu(&self) -> Option<Accelerator> {
        let started = Gpu::start(self.auto_gpu).map(Accelerator::Cuda);
        started.inspect_err(|cause| self.monitor.note_fallback(cause)).ok()
    }

    /// Cuts `0..len` into chunks, runs `work` on each across the threads, and returns each
    /// thread's state. A thread meets its chunks in ascending order.
    pub(crate) fn for_chunks<S: Default + Send>(
        &self,
        len: usize,
        overlap: usize,
        work: impl Fn(&Schedule<'_>, Range<usize>, &mut S) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let smallest = self.chunk_size.map_or(CPU_CHUNK, |size| size.get());
        let threads = self.threads.min(len / smallest).max(1);
        let schedule = Schedule::new(self, threads)?;
        let cursor = AtomicUsize::new(0);
        self.monitor.check()?;
        self.monitor.expect(Some(len as u64));

        let take_chunks = |_| {
            let mut state = S::default();
            loop {
                let size = schedule.chunk_size(overlap).min(len);
                let start = cursor.fetch_add(size, Relaxed);
                if start >= len {
                    return Ok(state);
                }
                let chunk = start..len.min(start + size);
                schedule.reached(chunk.end as u64, len as u64);
                work(&schedule, chunk.clone(), &mut state)
                    .inspect_err(|_| cursor.store(len, Relaxed))?;
                self.monitor.advance(chunk.len() as u64);
            }
        };
        self.on_threads(threads, take_chunks).into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One thread, 1% into a job that its kernel takes at 1 GB/s.
    const HEAVY: Measurement =
        Measurement { threads: 1.0, elapsed: 0.11, kernel: 0.1, bytes: 1e8, share_done: 0.01 };

    #[test]
    fn only_long_kernel_bound_work_starts_the_gpu() {
        assert!(HEAVY.favours_gpu(false));
        let cases = [
            ("nearly over", Measurement { share_done: 0.5, ..HEAVY }),
            ("faster than the transfer", Measurement { bytes: 1e9, ..HEAVY }),
            ("waiting for a decompressor", Measurement { elapsed: 1.0, ..HEAVY }),
            ("a stream that has just begun", Measurement { share_done: 0.0, ..HEAVY }),
            ("barely begun", Measurement { elapsed: 0.01, kernel: 0.01, bytes: 1e5, ..HEAVY }),
        ];
        for (name, job) in cases {
            assert!(!job.favours_gpu(false), "{name}");
        }
    }

    #[test]
    fn a_running_gpu_or_a_long_stream_lowers_the_bar() {
        assert!(Measurement { share_done: 0.5, ..HEAVY }.favours_gpu(true));
        let stream =
            Measurement { elapsed: 2.2, kernel: 2.0, bytes: 2e9, share_done: 0.0, ..HEAVY };
        assert!(stream.favours_gpu(false));
    }

    /// Adds up its bytes on the CPU, slowly enough to call for a GPU, and fails there.
    struct FailsOnGpu;

    impl Kernel for FailsOnGpu {
        type Output = u64;

        fn on_cpu(&self, _: Level, chunk: &[u8], sum: &mut u64) {
            *sum += chunk.iter().map(|&byte| u64::from(byte)).sum::<u64>();
        }

        fn on_gpu(&self, queue: &mut Queue, _: Span<'_, u8>, _: &mut u64) -> Result<()> {
            queue.alloc::<u8>(1 << 46).map(drop)
        }
    }

    #[test]
    fn gpu_short_of_memory_is_a_note_under_auto_and_an_error_under_cuda() {
        let Some(cuda) = crate::testing::gpu() else { return };
        let cuda = cuda.build().unwrap();
        let error = Schedule::new(&cuda, 1).unwrap().run(&FailsOnGpu, &[1], &mut 0).unwrap_err();
        assert!(matches!(error, Error::GpuMemory { .. }), "{error}");

        let auto = Engine::auto();
        let schedule = Schedule::new(&auto, 1).unwrap();
        schedule.start_gpu();
        schedule.gpu.wait();
        let mut sum = 0;
        for _ in 0..2 {
            schedule.run(&FailsOnGpu, &[1, 2, 3], &mut sum).unwrap();
        }
        assert_eq!(sum, 12);
        assert_eq!(auto.monitor().notes(), [format!("{error}; using the CPU")]);
    }
}
