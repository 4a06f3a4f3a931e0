//! Constants that the CPU's search and the launch code share with the kernels, which get them as
//! `layout.cuh`.

/// A word holds a band's three rows of nine cells, each below a bit that takes its carry.
pub(super) const PITCH: u32 = 10;
/// The first cell of each row. Times nine bits, it puts them in every row.
pub(super) const ROWS: u32 = 1 | 1 << PITCH | 1 << (2 * PITCH);
pub(super) const BAND: u32 = 511 * ROWS;

/// The dead ends without a solution after which a search turns to the cells that conflict most. The
/// hardest known puzzles take about 300 in all.
pub(super) const PATIENCE: u32 = 1000;
/// A conflict in more cells of a band says nothing about any of them.
pub(super) const WIDEST_CONFLICT: u32 = 8;

pub(super) const THREADS: u32 = 128;
/// For each multiprocessor. Three, four or five keep its integer units equally busy.
pub(super) const BLOCKS: u32 = 4;
/// A board in a GPU's memory fills one line of its cache, and so do a band's weights.
pub(super) const LINE_WORDS: u32 = 32;
pub(super) const WEIGHT_LINES: u32 = 3;
/// Before its stack a thread has its weights, and a board and a state to go on from.
pub(super) const OWN_LINES: u32 = WEIGHT_LINES + 2;
/// A guess fixes one of the first eight cells to be filled in a row, and a probe keeps two boards
/// more.
pub(super) const STACK: u32 = 9 * 8 + 2;

/// The values of `Status`.
pub(super) const NONE: u32 = 0;
pub(super) const UNIQUE: u32 = 1;
pub(super) const MULTIPLE: u32 = 2;
pub(super) const INVALID: u32 = 3;
pub(super) const SOLVED: u32 = 4;
