//! Which GPUs the driver offers, and whether this process can use them.

use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::driver::{self, Attribute, Doing, DriverError, output};
use crate::{Error, Result};

/// What the embedded PTX needs. `cargo xtask ptx` sets both, by its compiler and its target.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: (u32, u32) = (7, 5);

/// Whether this process was forked from one that had loaded the driver, and so cannot use it.
static FORKED: AtomicBool = AtomicBool::new(false);
const AFTER_FORK: &str = "CUDA cannot run in a process that was forked after it had started; spawn \
                          the process instead";

#[cfg(unix)]
fn watch_for_forks() {
    static WATCH: std::sync::Once = std::sync::Once::new();
    extern "C" fn in_child() {
        FORKED.store(true, Relaxed);
    }
    // SAFETY: the handler only stores a flag, which is allowed after a fork.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

pub(super) fn check_not_forked(device: usize) -> Result<()> {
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

    pub(super) fn of(number: usize) -> Result<Self, DriverError> {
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
pub(super) fn gpu_count() -> Result<usize> {
    /// Whether another library loaded the driver first, and so may have started it before a fork.
    static CAME_SECOND: LazyLock<bool> = LazyLock::new(driver::is_loaded);

    let (no_gpu, came_second) = (|reason| Error::NoGpu { reason }, *CAME_SECOND);
    if !driver::load() {
        return Err(no_gpu("the NVIDIA driver (libcuda.so.1) is not installed".to_owned()));
    }
    check_not_forked(0)?;
    #[cfg(unix)]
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

pub(super) fn device(number: usize) -> Result<driver::Device, DriverError> {
    // SAFETY: the driver checks the number.
    output(|device| unsafe { driver::cuDeviceGet(device, number as i32) })
}

pub(super) fn attribute(device: driver::Device, attribute: Attribute) -> Result<u32, DriverError> {
    // SAFETY: the driver checks the device.
    let value = output(|value| unsafe { driver::cuDeviceGetAttribute(value, attribute, device) });
    value.map(|value| value as u32)
}
