//! Constants that the launch code shares with `kernel.cu`, which gets them as `layout.cuh`.

/// A block takes a tile, in which each thread has one word of 32 marks.
pub(super) const THREADS: u32 = 256;
pub(super) const TILE: u32 = 32 * THREADS;
/// A block adds up the tiles before it in its group, and the groups before that: for 2^28 values,
/// about as many of each.
pub(super) const GROUP_TILES: u32 = 256;

/// Stands for the wanted letter when any will do.
pub(super) const ANY_LETTER: u32 = 256;
