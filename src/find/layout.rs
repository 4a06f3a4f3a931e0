//! Constants that the launch code shares with the kernels, which get them as `layout.cuh`.

/// The bytes of a pattern that the filter compares at every position.
pub(super) const WINDOW: u32 = 8;

/// The positions that a warp takes at once, 16 for each lane.
pub(super) const STEP_SLOTS: u32 = 512;
/// The steps of a warp's tile: at most 32, as each has a bit in a word.
pub(super) const TILE_STEPS: u32 = 16;
pub(super) const TILE_SLOTS: u32 = TILE_STEPS * STEP_SLOTS;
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
/// The tiles whose hits a warp lists.
pub(super) const LISTED_TILES: u32 = 8;
