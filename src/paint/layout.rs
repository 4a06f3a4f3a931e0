//! Constants that the launch code shares with the kernels, which get them as `layout.cuh`.

/// A block has a thread for each of this many columns.
pub(super) const TILE: u32 = 128;
/// A large brush's tallies of so many bins fit the 48 KB of shared memory that any block may have.
pub(super) const PASS_BINS: u32 = 20;
/// Up to here a window's count fits a byte.
pub(super) const SMALL_RADIUS: u32 = 7;
/// The blocks of either brush that fit a multiprocessor of an H100.
pub(super) const SMALL_BLOCKS: u32 = 8;
pub(super) const LARGE_BLOCKS: u32 = 4;

/// A block of the first kernel takes this many pixels of one row.
pub(super) const SEGMENT: u32 = 8 * TILE;
/// The weights of a pixel's level are in units of 2^-15, as OpenCV's are.
pub(super) const WEIGHT_BITS: u32 = 15;
