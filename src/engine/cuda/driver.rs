//! The functions of the CUDA driver API that lanework calls, under their own names.
//!
//! The driver is loaded at run time as `libcuda.so.1`. A plain `libcuda.so` is for linking, and on
//! a machine with the toolkit it is often a stub that can do nothing.

#![expect(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, Result};

const LIBRARY_NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: the driver's initialisers have no preconditions.
static LIBRARY: LazyLock<Option<Library>> =
    LazyLock::new(|| unsafe { Library::new(LIBRARY_NAME) }.ok());

/// Loads the driver, if it is installed.
pub(super) fn load() -> bool {
    LIBRARY.is_some()
}

/// Whether any part of this process has loaded the driver.
pub(super) fn is_loaded() -> bool {
    #[cfg(unix)]
    // SAFETY: with this flag nothing is loaded.
    let found = unsafe {
        libloading::os::unix::Library::open(Some(LIBRARY_NAME), libc::RTLD_LAZY | libc::RTLD_NOLOAD)
    };
    #[cfg(windows)]
    let found = libloading::os::windows::Library::open_already_loaded(LIBRARY_NAME);
    found.is_ok()
}

pub(super) type Device = c_int;
pub(super) type Context = *mut c_void;
pub(super) type Pool = *mut c_void;
pub(super) type Module = *mut c_void;
pub(super) type Function = *mut c_void;
pub(super) type Stream = *mut c_void;
pub(super) type Event = *mut c_void;

/// A `CUresult` other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DriverError(c_uint);

impl DriverError {
    pub(super) const OUT_OF_MEMORY: Self = Self(2);
    pub(super) const NOT_INITIALIZED: Self = Self(3);
    pub(super) const NO_DEVICE: Self = Self(100);
    const NOT_FOUND: Self = Self(500);
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the driver writes the address of a constant string.
        match output(|text| unsafe { cuGetErrorString(self.0, text) }) {
            // SAFETY: as above.
            Ok(text) => unsafe { CStr::from_ptr(text) }.to_string_lossy().fmt(f),
            Err(_) => write!(f, "error {}", self.0),
        }
    }
}

/// Values of `CUdevice_attribute`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) enum Attribute {
    Multiprocessors = 16,
    KernelTimeout = 17,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    MostSharedBytes = 97,
    MemoryPools = 115,
}

pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(super) const POOL_RELEASE_THRESHOLD: c_uint = 4;
pub(super) const FUNCTION_SHARED_BYTES: c_uint = 8;
pub(super) const POINTER_DEVICE_ORDINAL: c_uint = 9;

/// `CUmemPoolProps`.
#[derive(Default)]
#[repr(C)]
pub(super) struct PoolProperties {
    allocation_type: c_uint,
    handle_types: c_uint,
    location_type: c_uint,
    location: c_int,
    reserved: [u64; 9],
}

impl PoolProperties {
    /// Pinned memory on this device, which no other process shares.
    pub(super) fn on(device: Device) -> Self {
        Self { allocation_type: 1, location_type: 1, location: device, ..Self::default() }
    }
}

/// What a call writes through its output parameter.
pub(super) fn output<T: Default>(
    call: impl FnOnce(&mut T) -> Result<(), DriverError>,
) -> Result<T, DriverError> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// Declares functions that are looked up at their first call. An old driver lacks some.
macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?);)*) => {$(
        /// # Safety
        /// As the driver API's documentation of this function says.
        #[allow(clippy::too_many_arguments)]
        pub(super) unsafe fn $name($($parameter: $type),*) -> Result<(), DriverError> {
            type Pointer = unsafe extern "C" fn($($type),*) -> c_uint;
            static POINTER: LazyLock<Option<Pointer>> = LazyLock::new(|| {
                // SAFETY: the type is that of the declaration in `cuda.h`.
                unsafe { LIBRARY.as_ref()?.get(stringify!($name)) }.ok().map(|symbol| *symbol)
            });
            // SAFETY: by the caller's promise.
            match unsafe { POINTER.ok_or(DriverError::NOT_FOUND)?($($parameter),*) } {
                0 => Ok(()),
                code => Err(DriverError(code)),
            }
        }
    )*};
}

functions! {
    fn cuInit(flags: c_uint);
    fn cuDriverGetVersion(version: &mut c_int);
    fn cuGetErrorString(error: c_uint, text: &mut *const c_char);

    fn cuDeviceGetCount(count: &mut c_int);
    fn cuDeviceGet(device: &mut Device, number: c_int);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: Device);
    fn cuDeviceGetAttribute(value: &mut c_int, attribute: Attribute, device: Device);
    fn cuDeviceTotalMem_v2(bytes: &mut usize, device: Device);

    fn cuDevicePrimaryCtxRetain(context: &mut Context, device: Device);
    fn cuCtxPushCurrent_v2(context: Context);
    fn cuCtxPopCurrent_v2(context: &mut Context);
    fn cuCtxSynchronize();

    fn cuModuleLoadData(module: &mut Module, image: *const c_void);
    fn cuModuleGetFunction(function: &mut Function, module: Module, name: *const c_char);
    fn cuFuncSetAttribute(function: Function, attribute: c_uint, value: c_int);
    fn cuLaunchKernel(
        function: Function,
        blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint,
        shared_bytes: c_uint,
        stream: Stream,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void,
    );

    fn cuMemPoolCreate(pool: &mut Pool, properties: &PoolProperties);
    fn cuMemPoolSetAttribute(pool: Pool, attribute: c_uint, value: *mut c_void);
    fn cuMemAllocFromPoolAsync(address: &mut u64, bytes: usize, pool: Pool, stream: Stream);
    fn cuMemFreeAsync(address: u64, stream: Stream);
    fn cuMemAlloc_v2(address: &mut u64, bytes: usize);
    fn cuMemFree_v2(address: u64);
    fn cuMemHostAlloc(memory: &mut *mut u8, bytes: usize, flags: c_uint);
    fn cuPointerGetAttribute(value: *mut c_void, attribute: c_uint, address: u64);

    fn cuMemsetD8Async(address: u64, byte: u8, bytes: usize, stream: Stream);
    fn cuMemcpyDtoDAsync_v2(target: u64, source: u64, bytes: usize, stream: Stream);
    fn cuMemcpyHtoDAsync_v2(target: u64, source: *const u8, bytes: usize, stream: Stream);
    fn cuMemcpyDtoHAsync_v2(target: *mut u8, source: u64, bytes: usize, stream: Stream);

    fn cuStreamCreate(stream: &mut Stream, flags: c_uint);
    fn cuStreamSynchronize(stream: Stream);
    fn cuStreamWaitEvent(stream: Stream, event: Event, flags: c_uint);
    fn cuEventCreate(event: &mut Event, flags: c_uint);
    fn cuEventRecord(event: Event, stream: Stream);
    fn cuEventSynchronize(event: Event);
}

/// Turns the driver's error into one that says what was being done.
pub(super) trait Doing<T> {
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
