//! A started GPU: its context, its memory pool and its modules.

use std::ffi::CStr;
use std::sync::Mutex;

use super::driver::{self, Attribute, Doing, DriverError, output};
use super::info::{GpuInfo, attribute, check_not_forked, device, gpu_count};
use super::stream::Stream;
use crate::engine::lock::lock;
use crate::{Error, Result};

/// One part in so many of a GPU's memory is kept for reuse once it is freed: asking the driver
/// again costs more than a scan or a sort.
const KEPT_SHARE: usize = 8;

static STARTED: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());

/// A family of kernels, which a GPU compiles from PTX when one of them is first launched.
pub(crate) struct Module {
    pub(crate) name: &'static str,
    /// Ends in a zero byte.
    pub(crate) ptx: &'static str,
}

/// A started GPU.
pub(crate) struct Gpu {
    pub(super) number: usize,
    multiprocessors: usize,
    capability: (u32, u32),
    memory: usize,
    most_shared_bytes: usize,
    has_watchdog: bool,
    context: driver::Context,
    /// `None` where the driver offers no pools, as on some virtual GPUs.
    pub(super) pool: Option<driver::Pool>,
    /// The bytes of the pool that large buffers hold.
    in_use: Mutex<u64>,
    modules: Mutex<Vec<(&'static str, driver::Module)>>,
    pub(super) idle_streams: Mutex<Vec<Stream>>,
}

// SAFETY: the driver's handles may be used from any thread, and the rest is behind mutexes.
unsafe impl Send for Gpu {}

// SAFETY: as above.
unsafe impl Sync for Gpu {}

impl Gpu {
    /// The GPU with this number, started if it was not.
    pub(crate) fn start(number: usize) -> Result<&'static Self> {
        check_not_forked(number)?;
        let mut started = lock(&STARTED);
        if let Some(gpu) = started.iter().find(|gpu| gpu.number == number) {
            return Ok(gpu);
        }
        let count = gpu_count()?;
        if number >= count {
            let reason = format!("there is no cuda:{number}; the last is cuda:{}", count - 1);
            return Err(Error::NoGpu { reason });
        }
        let about = GpuInfo::of(number).doing(number, "asking about it")?;
        if let Some(reason) = about.obstacle {
            return Err(Error::Gpu { device: number, reason });
        }
        let gpu = Self::open(&about).doing(number, "starting up")?;
        let gpu = Box::leak(Box::new(gpu));
        started.push(gpu);
        Ok(gpu)
    }

    /// Whether [`Self::start`] would return at once.
    pub(crate) fn is_started(number: usize) -> bool {
        STARTED.try_lock().is_ok_and(|started| started.iter().any(|gpu| gpu.number == number))
    }

    fn open(&GpuInfo { number, memory, capability, .. }: &GpuInfo) -> Result<Self, DriverError> {
        let device = device(number)?;
        let has_pools = attribute(device, Attribute::MemoryPools)? != 0;
        let properties = driver::PoolProperties::on(device);
        // SAFETY: `device` is the driver's handle, and its context is never released.
        let (context, _current, pool) = unsafe {
            let context = output(|context| driver::cuDevicePrimaryCtxRetain(context, device))?;
            let current = Current::enter(context)?;
            let pool = has_pools.then(|| output(|pool| driver::cuMemPoolCreate(pool, &properties)));
            (context, current, pool.transpose()?)
        };
        let gpu = Self {
            number,
            multiprocessors: attribute(device, Attribute::Multiprocessors)? as usize,
            capability,
            memory: memory as usize,
            most_shared_bytes: attribute(device, Attribute::MostSharedBytes)? as usize,
            has_watchdog: attribute(device, Attribute::KernelTimeout)? != 0,
            context,
            pool,
            modules: Mutex::default(),
            in_use: Mutex::default(),
            idle_streams: Mutex::default(),
        };
        gpu.note_use(0).map(|()| gpu)
    }

    /// Notes that large buffers hold more or fewer bytes. The pool's limit counts those too, so it
    /// must move with them for the same amount of freed memory to be kept.
    pub(super) fn note_use(&self, change: i64) -> Result<(), DriverError> {
        let Some(pool) = self.pool else { return Ok(()) };
        let mut in_use = lock(&self.in_use);
        *in_use = in_use.saturating_add_signed(change);
        let mut limit = *in_use + self.kept_memory();
        let threshold = driver::POOL_RELEASE_THRESHOLD;
        // SAFETY: the pool is never destroyed, and this attribute is a `u64`.
        unsafe { driver::cuMemPoolSetAttribute(pool, threshold, (&raw mut limit).cast()) }
    }

    pub(super) fn kept_memory(&self) -> u64 {
        (self.memory / KEPT_SHARE) as u64
    }

    pub(crate) fn number(&self) -> usize {
        self.number
    }

    pub(crate) fn multiprocessors(&self) -> usize {
        self.multiprocessors
    }

    pub(crate) fn capability(&self) -> (u32, u32) {
        self.capability
    }

    /// The shared memory that a block can have, if its kernel declares none of a fixed size.
    pub(crate) fn most_shared_bytes(&self) -> usize {
        self.most_shared_bytes
    }

    /// Whether it ends a kernel that runs for more than some seconds, as one that drives a display
    /// does. Work that has no bound of its own must then come in launches of under a second.
    pub(crate) fn has_watchdog(&self) -> bool {
        self.has_watchdog
    }

    /// The bytes of its memory, free or not.
    pub(crate) fn memory(&self) -> usize {
        self.memory
    }

    /// Makes this GPU the calling thread's, until the guard is dropped.
    pub(super) fn enter(&self) -> Result<Current> {
        check_not_forked(self.number)?;
        // SAFETY: the context is never released.
        unsafe { Current::enter(self.context) }.doing(self.number, "selecting it")
    }

    /// Looks a kernel up, loading its module on first use. The GPU must be entered.
    pub(super) fn function(
        &self,
        module: &Module,
        name: &CStr,
    ) -> Result<driver::Function, DriverError> {
        let mut modules = lock(&self.modules);
        let handle = match modules.iter().find(|(loaded, _)| *loaded == module.name) {
            Some(&(_, handle)) => handle,
            None => {
                // SAFETY: the PTX ends in a zero byte.
                let handle = output(|handle| unsafe {
                    driver::cuModuleLoadData(handle, module.ptx.as_ptr().cast())
                })?;
                modules.push((module.name, handle));
                handle
            }
        };
        // SAFETY: modules are never unloaded.
        output(|function| unsafe { driver::cuModuleGetFunction(function, handle, name.as_ptr()) })
    }
}

/// Keeps a context current on this thread, and then restores the one before it, which may be
/// another library's.
pub(super) struct Current(std::marker::PhantomData<*const ()>);

impl Current {
    /// # Safety
    /// `context` must be alive.
    unsafe fn enter(context: driver::Context) -> Result<Self, DriverError> {
        // SAFETY: by the caller's promise.
        unsafe { driver::cuCtxPushCurrent_v2(context) }?;
        Ok(Self(std::marker::PhantomData))
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this thread pushed a context, as the guard cannot leave it.
        _ = output(|popped| unsafe { driver::cuCtxPopCurrent_v2(popped) });
    }
}
