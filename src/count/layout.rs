//! Constants that the launch code shares with the kernels, which get them as `layout.cuh`.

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

/// A table of 32-bit counters takes this many values in one reading, in 32 KiB.
pub(super) const WINDOW: u32 = 8192;

/// A pass of the sort takes a digit of up to so many bits, and a block has a thread for each digit.
pub(super) const DIGIT_BITS: u32 = 8;
pub(super) const DIGITS: u32 = 1 << DIGIT_BITS;
pub(super) const MOST_PASSES: u32 = 64 / DIGIT_BITS;
/// The keys of each thread. With 8-byte keys, more would pass the 48 KiB that any GPU gives a block.
pub(super) const SORT_ITEMS: u32 = 18;

/// A thread packs 32 letters.
pub(super) const KMER_THREADS: u32 = 256;

/// The key of a string has 16 bits for its length.
pub(super) const MOST_STRING_BYTES: u32 = 0xffff;
/// The sums that a count of strings keeps.
pub(super) const STRING_TOTALS: u32 = 5;
