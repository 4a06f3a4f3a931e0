//! Constants that the launch code shares with `kernel.cu`, which gets them as `layout.cuh`.

/// Two such blocks fill a multiprocessor, with 32 KiB of counters each.
pub(super) const THREADS: u32 = 1024;
pub(super) const BLOCKS_PER_MULTIPROCESSOR: u32 = 2;

/// One past the largest Unicode scalar value.
pub(super) const CHARS: u32 = 0x11_0000;
/// The entries of the character table that a warp compacts, and such tiles in a group.
pub(super) const TILE_CHARS: u32 = 1024;
pub(super) const GROUP_TILES: u32 = CHARS / TILE_CHARS;

/// A, C, G, T, N and all else.
pub(super) const CLASSES: u32 = 6;
/// The letters that a warp classifies. Below 4,096, five counts fit in one 64-bit word.
pub(super) const SPAN_BYTES: u32 = 2048;
