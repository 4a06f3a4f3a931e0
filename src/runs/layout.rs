//! Constants that the launch code shares with `kernel.cu`, which gets them as `layout.cuh`.

/// A block marks a tile, in which each thread has one word of 32 marks. A warp lists one, which for
/// long runs takes half the time that a block does.
pub(super) const WARPS: u32 = 8;
pub(super) const THREADS: u32 = 32 * WARPS;
pub(super) const TILE: u32 = 32 * THREADS;
/// A warp adds up the tiles before it in its group, and the groups before that: for 2^28 values,
/// about as many of each.
pub(super) const GROUP_TILES: u32 = 256;

/// Stands for the wanted letter when any will do.
pub(super) const ANY_LETTER: u32 = 256;
