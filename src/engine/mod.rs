//! Where work runs: the CPU's threads and vector level, the GPU, and the choice between them.

pub(crate) mod arrays;
mod column;
pub(crate) mod cuda;
mod device;
mod element;
pub(crate) mod hash;
pub(crate) mod lock;
#[cfg(feature = "files")]
pub(crate) mod map;
pub(crate) mod memory;
mod monitor;
#[cfg(feature = "files")]
pub(crate) mod scan;
mod schedule;
pub(crate) mod simd;
#[cfg(test)]
pub(crate) mod stand_in;

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use column::Place;
pub use column::{Column, Input};
pub use cuda::info::GpuInfo;
pub use device::Device;
pub use element::Element;
pub(crate) use lock::lock;
pub use monitor::{Monitor, Progress, Stage, Stats};
pub(crate) use schedule::{Kernel, Schedule};
pub use simd::SimdLevel;

use crate::{Error, Result};
use cuda::gpu::Gpu;
use cuda::queue::Queue;
use cuda::resident::Resident;

/// The options of an [`Engine`]. None of them changes any result. Under a limit on the process's
/// address space, the threads and the memory are lowered to what fits it.
///
/// ```
/// use lanework::{Device, Engine, SimdLevel};
///
/// let engine = Engine::builder().device(Device::Cpu).threads(2).simd(SimdLevel::Sse4).build()?;
/// assert_eq!((engine.device(), engine.threads()), (Device::Cpu, 2));
/// assert_ne!(engine.simd(), SimdLevel::Avx2);
///
/// let frugal = Engine::builder().auto_gpu(1).memory(64 << 20).chunk_size(64 << 10).build()?;
/// assert_eq!(frugal.device(), Device::Auto);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct EngineBuilder {
    device: Device,
    auto_gpu: usize,
    threads: Option<NonZeroUsize>,
    simd: Option<SimdLevel>,
    memory: Option<u64>,
    chunk_size: Option<NonZeroUsize>,
}

impl EngineBuilder {
    /// The device for host data. The default is [`Device::Auto`].
    pub fn device(mut self, device: Device) -> Self {
        self.device = device;
        self
    }

    /// The number of the GPU that [`Device::Auto`] may call on. The default is 0.
    pub fn auto_gpu(mut self, number: usize) -> Self {
        self.auto_gpu = number;
        self
    }

    /// The most threads that a job uses. The default, 0, is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = NonZeroUsize::new(threads);
        self
    }

    /// Uses no vectors wider than this level's. The default is the best that the CPU has.
    pub fn simd(mut self, cap: SimdLevel) -> Self {
        self.simd = Some(cap);
        self
    }

    /// Caps the host working memory of file jobs and alignments, in bytes. The default is half of
    /// what the machine or its control group allows.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// The bytes that a thread takes at a time. The default, 0, suits the device in use.
    pub fn chunk_size(mut self, bytes: usize) -> Self {
        self.chunk_size = NonZeroUsize::new(bytes);
        self
    }

    /// Makes the engine. That is free for `auto` and `cpu`, and takes about 0.3 s for the first
    /// engine on a GPU.
    ///
    /// # Errors
    /// Only for [`Device::Cuda`], when that GPU is missing, too old or out of memory.
    pub fn build(&self) -> Result<Engine> {
        if let Device::Cuda(number) = self.device {
            Gpu::start(number)?;
        }
        Ok(self.assemble())
    }

    fn assemble(&self) -> Engine {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        let (mut threads, mut memory) = (threads.map_or(1, NonZeroUsize::get), self.memory);
        if let Some(space) = memory::AddressSpace::left() {
            space.share_heap_if_small();
            threads = threads.min(space.threads());
            memory = Some(memory.unwrap_or(*memory::DEFAULT).min(space.memory()));
        }
        Engine {
            device: self.device,
            auto_gpu: self.auto_gpu,
            threads,
            level: simd::detect(self.simd),
            memory,
            chunk_size: self.chunk_size,
            pool: Arc::default(),
            monitor: Monitor::default(),
            #[cfg(test)]
            stand_in: None,
        }
    }
}

/// The threads and the device that operations run on.
///
/// An engine may be shared by any number of threads, and its clones share its threads.
///
/// ```
/// use lanework::{Engine, count};
///
/// let engine = Engine::cuda(0).unwrap_or_else(|_| Engine::cpu());
/// let resident = engine.upload(b"aabbcd")?;
/// assert_eq!(count::bytes(&engine, &resident)?.to_host()?[usize::from(b'b')], 2);
/// let engine = Engine::builder().threads(4).build()?;
/// assert_eq!((engine.device(), engine.threads()), (Engine::auto().device(), 4));
/// println!("the CPU runs {}", engine.simd());
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Engine {
    device: Device,
    auto_gpu: usize,
    threads: usize,
    level: fearless_simd::Level,
    memory: Option<u64>,
    chunk_size: Option<NonZeroUsize>,
    pool: Arc<OnceLock<Option<rayon::ThreadPool>>>,
    monitor: Monitor,
    #[cfg(test)]
    pub(crate) stand_in: Option<&'static stand_in::StandIn>,
}

impl Engine {
    /// An engine on [`Device::Auto`] with the default options.
    pub fn auto() -> Self {
        Self::builder().assemble()
    }

    /// An engine on [`Device::Cpu`] with the default options.
    pub fn cpu() -> Self {
        Self::builder().device(Device::Cpu).assemble()
    }

    /// An engine on the GPU with this number.
    ///
    /// # Errors
    /// As [`EngineBuilder::build`].
    pub fn cuda(number: usize) -> Result<Self> {
        Self::builder().device(Device::Cuda(number)).build()
    }

    /// Starts from the default options.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// The device that was asked for.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The most threads that a job uses.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The vector level in use on the CPU.
    pub fn simd(&self) -> SimdLevel {
        SimdLevel::of(self.level)
    }

    /// The monitor that this engine's jobs report to.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// The same engine reporting to another monitor, so that its jobs can be watched and
    /// cancelled apart from others.
    ///
    /// ```
    /// # use lanework::{Engine, Monitor, count};
    /// let engine = Engine::auto();
    /// let watched = engine.with_monitor(&Monitor::default());
    /// watched.monitor().cancel();
    /// assert!(count::bytes(&watched, "a").is_err() && count::bytes(&engine, "a").is_ok());
    /// ```
    #[must_use]
    pub fn with_monitor(&self, monitor: &Monitor) -> Self {
        Self { monitor: monitor.clone(), ..self.clone() }
    }

    /// Copies values to where this engine is fastest on them, so that many calls pay for one
    /// transfer. That is the GPU, under `auto` too, and host memory when there is none.
    ///
    /// # Errors
    /// Only on [`Device::Cuda`], when the values do not fit. Under `auto` they stay on the host,
    /// and the monitor gets a note.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Column<T>> {
        let to_gpu = |number| self.upload_to(Gpu::start(number)?, values);
        match self.device {
            Device::Cpu => Ok(values.to_vec().into()),
            Device::Cuda(number) => to_gpu(number),
            Device::Auto => to_gpu(self.auto_gpu).or_else(|error| {
                self.monitor.note_fallback(&error);
                Ok(values.to_vec().into())
            }),
        }
    }

    fn upload_to<T: Element>(&self, gpu: &'static Gpu, values: &[T]) -> Result<Column<T>> {
        // One thread fills pinned memory at a fifth of the speed at which the link empties it.
        const LEAST_SHARE: usize = 16 << 20;

        let mut queue = gpu.queue()?;
        let buffer = queue.alloc::<T>(values.len())?;
        queue.finish()?;
        let share = values.len().div_ceil(self.threads).max(LEAST_SHARE / size_of::<T>());
        let shares: Vec<&[T]> = values.chunks(share).collect();
        let copies = self.on_threads(shares.len(), |index| {
            let mut queue = gpu.queue()?;
            let start = index * share;
            queue.write(buffer.span().slice(start..start + shares[index].len()), shares[index])?;
            queue.finish()
        });
        copies.into_iter().collect::<Result<()>>()?;
        Ok(Column::resident(buffer))
    }

    pub(crate) fn level(&self) -> fearless_simd::Level {
        self.level
    }

    /// The bytes of host memory that a job may work in.
    pub fn memory(&self) -> usize {
        usize::try_from(self.memory.unwrap_or_else(|| *memory::DEFAULT)).unwrap_or(usize::MAX)
    }

    /// The same engine with at most so much memory.
    #[cfg(feature = "files")]
    pub(crate) fn within(&self, bytes: usize) -> Self {
        Self { memory: Some(self.memory().min(bytes) as u64), ..self.clone() }
    }

    /// The same engine with its part of the memory and the threads, for one of so many scans at once.
    #[cfg(feature = "files")]
    pub(crate) fn shared_by(&self, scans: usize) -> Self {
        Self { threads: self.threads.div_ceil(scans), ..self.within(self.memory() / scans) }
    }

    /// The same engine without its other threads.
    pub(crate) fn on_this_thread(&self) -> Self {
        Self { threads: 1, ..self.clone() }
    }

    /// Runs `task` on each item, side by side.
    pub(crate) fn for_each<I: Send>(
        &self,
        items: impl Iterator<Item = I>,
        task: impl Fn(I) + Sync,
    ) {
        let items = Vec::from_iter(items.map(|item| Mutex::new(Some(item))));
        self.on_pool(items.len(), &|index| lock(&items[index]).take().into_iter().for_each(&task));
    }

    /// Runs `task` once for each index below `count`, side by side.
    pub(crate) fn on_threads<T: Send>(
        &self,
        count: usize,
        task: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        if count == 1 {
            return vec![task(0)];
        }
        let results: Vec<_> = (0..count).map(|_| Mutex::new(None)).collect();
        self.on_pool(count, &|index| *lock(&results[index]) = Some(task(index)));
        results.iter().filter_map(|result| lock(result).take()).collect()
    }

    /// Not generic, since the pool's code takes long to compile for each task.
    fn on_pool(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        use rayon::prelude::*;

        match (count > 1).then(|| self.pool()) {
            Some(Some(pool)) => {
                pool.install(|| (0..count).into_par_iter().with_max_len(1).for_each(task));
            }
            _ => (0..count).for_each(task),
        }
    }

    /// The threads, which start at the first call, unless one is all or the system refuses them.
    pub(crate) fn pool(&self) -> Option<&rayon::ThreadPool> {
        let build = || rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().ok();
        if self.threads > 1 { self.pool.get_or_init(build).as_ref() } else { None }
    }

    /// Hands `work` the items in their order, on up to so many threads, and returns each thread's
    /// state. No item is begun after one has failed.
    pub(crate) fn share_out<I, S: Default + Send>(
        &self,
        threads: usize,
        items: impl Iterator<Item = I> + Send,
        work: impl Fn(I, &mut S) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let threads = threads.min(items.size_hint().1.unwrap_or(threads));
        let items = Mutex::new(Some(items.fuse()));
        let next = || lock(&items).as_mut()?.next();
        let take_items = |_| {
            let mut state = S::default();
            while let Some(item) = next() {
                work(item, &mut state).inspect_err(|_| *lock(&items) = None)?;
            }
            Ok(state)
        };
        self.on_threads(threads, take_items).into_iter().collect()
    }

    /// Runs `work` on the GPU that holds `input`, after its producer, and waits for it.
    pub(crate) fn on_resident<E: Element, T>(
        &self,
        input: Resident<'_, E>,
        work: impl FnOnce(&mut Queue) -> Result<T>,
    ) -> Result<T> {
        let bytes = (input.span.len() * size_of::<E>()) as u64;
        self.monitor.expect(Some(bytes));
        self.beside(input, bytes, work).inspect(|_| self.monitor.advance(bytes))
    }

    /// Like [`Self::on_resident`], for a part of a job that reports its own progress.
    pub(crate) fn beside<E: Element, T>(
        &self,
        input: Resident<'_, E>,
        bytes: u64,
        work: impl FnOnce(&mut Queue) -> Result<T>,
    ) -> Result<T> {
        let home = Device::Cuda(input.gpu.number());
        if self.device != Device::Auto && self.device != home {
            let reason = format!("the input is on {home}, but the engine is on {}", self.device);
            return Err(Error::invalid(reason));
        }
        self.monitor.check()?;
        let mut queue = input.queue()?;
        let result = self.monitor.time(Stage::Kernel, || {
            let result = work(&mut queue)?;
            queue.finish().map(|()| result)
        })?;
        self.monitor.computed(home, bytes);
        Ok(result)
    }
}
