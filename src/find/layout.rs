//! Constants that the launch code shares with the kernels, which get them as `layout.cuh`.

/// The bytes of a pattern that the filter compares at every position.
pub(super) const WINDOW: u32 = 8;
/// Up to so many letters, comparing them all keeps up with the memory, and needs no prefilter.
pub(super) const SHORT_NEEDLE: u32 = 5;

/// The positions that a warp takes at once, 16 for each lane.
pub(super) const STEP_SLOTS: u32 = 512;
/// The steps of a warp's tile.
pub(super) const TILE_STEPS: u32 = 16;
pub(super) const TILE_SLOTS: u32 = TILE_STEPS * STEP_SLOTS;
/// The tiles whose marks are stored together.
pub(super) const INTERLEAVED_TILES: u32 = 32;
/// The tiles of a group. A gibibyte then has about as many groups as a group has tiles.
pub(super) const GROUP_TILES: u32 = 512;

/// The threads in a block of the kernels that give a warp a tile.
pub(super) const TILE_THREADS: u32 = 128;
/// The threads in a block of the others. Each block holds a copy of the automaton.
pub(super) const WALK_THREADS: u32 = 512;

/// The bytes of text that a thread of the case-folding kernel writes.
pub(super) const FOLD_BYTES: u32 = 4;
/// The bytes of a long candidate that a warp checks in one round.
pub(super) const ROUND_BYTES: u32 = 512;
/// The tiles whose hits a warp lists: a power of two below 32.
pub(super) const LISTED_TILES: u32 = 8;

/// Set on a state of the automaton that names a key.
pub(super) const ACCEPTS: u32 = 0x8000_0000;
pub(super) const NO_KEY: u32 = 0xffff_ffff;
/// Odd multipliers that mix well: the golden ratio's, and one of MurmurHash3's.
pub(super) const SLOT_HASH: u32 = 0x9e37_79b1;
pub(super) const BIT_HASH: u32 = 0x85eb_ca6b;
/// The ends of hits that one bin of text holds, unless its needle is longer.
pub(super) const LEAST_BIN: u32 = 32;

/// The threads in a block of the filters and verifiers of a set.
pub(super) const SET_THREADS: u32 = 256;
/// The blocks of a scan for edits that share a multiprocessor, which leaves a thread 64 registers.
pub(super) const SCAN_BLOCKS: u32 = 4;
/// The lanes of a warp that look seeds up. The last two only lend their letters.
pub(super) const SEED_LANES: u32 = 30;
/// The hits that a block sorts in shared memory, one for each thread.
pub(super) const SORTED_RUN: u32 = 1024;
