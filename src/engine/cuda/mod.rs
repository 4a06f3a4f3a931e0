//! The CUDA driver, loaded at run time, and the GPUs that it offers.
//!
//! A GPU is started once and lives as long as the process, in its primary context, which is the
//! one that other libraries use too. Work goes through a [`Queue`].

mod buffer;
mod driver;
mod queue;

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, Once};

pub(crate) use buffer::{Buffer, Resident, Span, Text, Values};
pub(crate) use queue::{Grid, Queue};

use super::lock;
use crate::{Error, Result};
use driver::{Attribute, DriverError, output};

/// What the embedded PTX needs. `cargo xtask ptx` sets both, by its compiler and its target.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: (u32, u32) = (7, 5);

/// One part in so many of a GPU's memory is kept for reuse once it is freed: asking the driver
/// again costs more than a scan or a sort.
const KEPT_SHARE: usize = 8;

static STARTED: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());

/// Whether this process was forked from one that had loaded the driver, and so cannot use it.
static FORKED: AtomicBool = AtomicBool::new(false);
const AFTER_FORK: &str = "CUDA cannot run in a process that was forked after it had started; spawn \
                          the process instead";

fn watch_for_forks() {
    static WATCH: Once = Once::new();
    extern "C" fn in_child() {
        FORKED.store(true, Relaxed);
    }
    // SAFETY: the handler only stores a flag, which is allowed after a fork.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

fn check_not_forked(device: usize) -> Result<()> {
    if FORKED.load(Relaxed) {
        Err(Error::Gpu { device, reason: AFTER_FORK.to_owned() })
    } else {
        Ok(())
    }
}

/// An NVIDIA GPU of this machine.
///
/// ```
/// for gpu in lanework::GpuInfo::list().unwrap_or_default() {
///     println!("{}: {}", gpu.name, gpu.obstacle.as_deref().unwrap_or("ready"));
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuInfo {
    /// Its number in [`Device::Cuda`](crate::Device::Cuda).
    pub number: usize,
    /// Its product name.
    pub name: String,
    /// Its memory in bytes.
    pub memory: u64,
    /// Its compute capability, as major and minor.
    pub capability: (u32, u32),
    /// Why lanework cannot use it, if it cannot.
    pub obstacle: Option<String>,
}

impl GpuInfo {
    /// Lists the GPUs. This loads the driver, but starts no GPU.
    ///
    /// # Errors
    /// [`Error::NoGpu`] with the reason, when there is none.
    ///
    /// ```
    /// match lanework::GpuInfo::list() {
    ///     Ok(gpus) => println!("{}", gpus[0].name),
    ///     Err(why) => println!("{why}"),
    /// }
    /// ```
    pub fn list() -> Result<Vec<Self>> {
        (0..gpu_count()?).map(|number| Self::of(number).doing(number, "asking about it")).collect()
    }

    fn of(number: usize) -> Result<Self, DriverError> {
        let (device, mut name) = (device(number)?, [0u8; 256]);
        let capability = (
            attribute(device, Attribute::CapabilityMajor)?,
            attribute(device, Attribute::CapabilityMinor)?,
        );
        // SAFETY: `device` is the driver's handle, and the name has the length that it is given.
        let (version, memory) = unsafe {
            driver::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device)?;
            (
                output(|version| driver::cuDriverGetVersion(version))?,
                output(|bytes| driver::cuDeviceTotalMem_v2(bytes, device))? as u64,
            )
        };
        let obstacle = if version < OLDEST_DRIVER {
            Some("its driver is older than version 525")
        } else if capability < OLDEST_CAPABILITY {
            Some("its compute capability is below 7.5")
        } else {
            None
        };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        Ok(Self { number, name, memory, capability, obstacle: obstacle.map(str::to_owned) })
    }
}

/// Loads the driver and counts its GPUs, of which there is then at least one.
fn gpu_count() -> Result<usize> {
    /// Whether another library loaded the driver first, and so may have started it before a fork.
    static CAME_SECOND: LazyLock<bool> = LazyLock::new(driver::is_loaded);

    let (no_gpu, came_second) = (|reason| Error::NoGpu { reason }, *CAME_SECOND);
    if !driver::load() {
        return Err(no_gpu("the NVIDIA driver (libcuda.so.1) is not installed".to_owned()));
    }
    check_not_forked(0)?;
    watch_for_forks();
    // SAFETY: neither call has a precondition.
    let count =
        output(|count| unsafe { driver::cuInit(0).and_then(|()| driver::cuDeviceGetCount(count)) });
    match count {
        Ok(0) | Err(DriverError::NO_DEVICE) => {
            Err(no_gpu("the NVIDIA driver finds no GPU".to_owned()))
        }
        Ok(count) => Ok(count as usize),
        Err(DriverError::NOT_INITIALIZED) if came_second => Err(DriverError::NOT_INITIALIZED)
            .doing(0, format_args!("starting the driver. One cause is that {AFTER_FORK}")),
        Err(error) => Err(error).doing(0, "starting the driver"),
    }
}

fn device(number: usize) -> Result<driver::Device, DriverError> {
    // SAFETY: the driver checks the number.
    output(|device| unsafe { driver::cuDeviceGet(device, number as i32) })
}

fn attribute(device: driver::Device, attribute: Attribute) -> Result<u32, DriverError> {
    // SAFETY: the driver checks the device.
    let value = output(|value| unsafe { driver::cuDeviceGetAttribute(value, attribute, device) });
    value.map(|value| value as u32)
}

/// Turns the driver's error into one that says what was being done.
trait Doing<T> {
    fn doing(self, device: usize, action: impl std::fmt::Display) -> Result<T>;
}

impl<T> Doing<T> for Result<T, DriverError> {
    fn doing(self, device: usize, action: impl std::fmt::Display) -> Result<T> {
        self.map_err(|error| match error {
            DriverError::OUT_OF_MEMORY => Error::GpuMemory { device, action: action.to_string() },
            _ => Error::Gpu { device, reason: format!("{error} while {action}") },
        })
    }
}

/// A family of kernels, which a GPU compiles from PTX when one of them is first launched.
pub(crate) struct Module {
    pub(crate) name: &'static str,
    /// Ends in a zero byte.
    pub(crate) ptx: &'static str,
}

/// The [`Module`] in `ptx/NAME.ptx`.
macro_rules! module {
    ($name:literal) => {
        $crate::engine::cuda::Module {
            name: $name,
            ptx: concat!(
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $name, ".ptx")),
                "\0"
            ),
        }
    };
}
pub(crate) use module;

/// A started GPU.
pub(crate) struct Gpu {
    number: usize,
    multiprocessors: usize,
    memory: usize,
    has_watchdog: bool,
    context: driver::Context,
    /// `None` where the driver offers no pools, as on some virtual GPUs.
    pool: Option<driver::Pool>,
    /// The bytes of the pool that large buffers hold.
    in_use: Mutex<u64>,
    modules: Mutex<Vec<(&'static str, driver::Module)>>,
    idle_streams: Mutex<Vec<queue::Stream>>,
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
        let gpu = Self::open(number, about.memory as usize).doing(number, "starting up")?;
        let gpu = Box::leak(Box::new(gpu));
        started.push(gpu);
        Ok(gpu)
    }

    /// Whether [`Self::start`] would return at once.
    pub(crate) fn is_started(number: usize) -> bool {
        STARTED.try_lock().is_ok_and(|started| started.iter().any(|gpu| gpu.number == number))
    }

    fn open(number: usize, memory: usize) -> Result<Self, DriverError> {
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
            memory,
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
    fn note_use(&self, change: i64) -> Result<(), DriverError> {
        let Some(pool) = self.pool else { return Ok(()) };
        let mut in_use = lock(&self.in_use);
        *in_use = in_use.saturating_add_signed(change);
        let mut limit = *in_use + self.kept_memory();
        let threshold = driver::POOL_RELEASE_THRESHOLD;
        // SAFETY: the pool is never destroyed, and this attribute is a `u64`.
        unsafe { driver::cuMemPoolSetAttribute(pool, threshold, (&raw mut limit).cast()) }
    }

    fn kept_memory(&self) -> u64 {
        (self.memory / KEPT_SHARE) as u64
    }

    pub(crate) fn number(&self) -> usize {
        self.number
    }

    pub(crate) fn multiprocessors(&self) -> usize {
        self.multiprocessors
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
    fn enter(&self) -> Result<Current> {
        check_not_forked(self.number)?;
        // SAFETY: the context is never released.
        unsafe { Current::enter(self.context) }.doing(self.number, "selecting it")
    }

    /// Looks a kernel up, loading its module on first use. The GPU must be entered.
    fn function(&self, module: &Module, name: &CStr) -> Result<driver::Function, DriverError> {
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

/// Something that is made on each GPU when it is first needed there.
pub(crate) struct PerGpu<T>(Mutex<Vec<(usize, Arc<T>)>>);

impl<T> Default for PerGpu<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> PerGpu<T> {
    pub(crate) fn get(
        &self,
        queue: &mut Queue,
        make: impl FnOnce(&mut Queue) -> Result<T>,
    ) -> Result<Arc<T>> {
        let (mut made, gpu) = (lock(&self.0), queue.gpu().number());
        if let Some((_, value)) = made.iter().find(|(home, _)| *home == gpu) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(make(queue)?);
        // Other queues will read it.
        queue.finish()?;
        made.push((gpu, Arc::clone(&value)));
        Ok(value)
    }
}

/// Keeps a context current on this thread, and then restores the one before it, which may be
/// another library's.
struct Current(std::marker::PhantomData<*const ()>);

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
