//! Constants that the launch code shares with the kernels, which get them as `layout.cuh`.

/// A warp walks the records that start in one stretch. A batch of 32 MiB then has enough of them to
/// keep a large card busy, and the host few enough to join in microseconds.
pub(super) const STRETCH_BYTES: u32 = 8192;
pub(super) const WARPS: u32 = 4;
pub(super) const THREADS: u32 = 32 * WARPS;

/// Stands for the start of a walk in a stretch where no record seems to start.
pub(super) const NO_START: u32 = 0xffff_ffff;
