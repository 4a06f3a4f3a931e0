//! Constants that the launch code shares with `kernel.cu`, which gets them as `layout.cuh`.

/// The threads that inflate one member together. With half as many, an H100 inflates as much in a
/// second, but takes a third longer over a batch of 32 MiB.
pub(super) const THREADS: u32 = 256;
