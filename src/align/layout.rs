//! Constants that the launch code shares with `kernel.cu`, which gets them as `layout.cuh`.

/// One warp for each scheduler of a multiprocessor, so that a lone pair's strips spread evenly.
pub(super) const THREADS: u32 = 128;

/// The numbers of [`Mode`](super::Mode).
pub(super) const GLOBAL: u32 = 0;
pub(super) const INFIX: u32 = 2;

/// The bits of the largest symbol.
pub(super) const MOST_PLANES: u32 = 21;
/// The words of further planes that a thread of a dense matrix holds. They fit the local memory
/// that the driver sets aside anyway.
pub(super) const DENSE_SPARE_WORDS: u32 = 192;

/// The slots of a band's scratch for the 32 rows that are being traced, at three words for two.
pub(super) const TRACED_SLOTS: u32 = 48;

/// The words of a strip's lane. With two, a row's own work is a quarter of a step, and the chain
/// through a million columns is still half as long as that through the rows.
pub(super) const LANE_WORDS: u32 = 2;
pub(super) const STRIP_COLUMNS: u32 = LANE_WORDS * 32 * 32;
/// The tiles from one saved row of a strip to the next, which tracing holds in shared memory.
pub(super) const CHECKPOINT_TILES: u32 = 32;

/// The bit of an [`Edit`](super::cigar::Edit) that makes it a run.
pub(super) const RUN: u32 = 0x8000_0000;
/// The largest count that an [`Edit`](super::cigar::Edit) holds.
pub(super) const MOST_MATCHES: u32 = 0x1fff_ffff;
