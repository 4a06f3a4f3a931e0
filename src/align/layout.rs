//! Constants that the launch code shares with the kernels, which get them as `layout.cuh`.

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

pub(super) const BYTE_VALUES: u32 = 256;
/// The most codes of a scoring: one for each ASCII letter, one for all others, and the padding.
pub(super) const MOST_CODES: u32 = 130;
/// More rows of a scored strip in each lane would leave registers for too few warps.
pub(super) const MOST_LANE_ROWS: u32 = 16;
/// The bits that say which letters an alignment may leave out at one of its ends: those of the target,
/// those of the query, or those of both at once.
pub(super) const FREE_TARGET: u32 = 1;
pub(super) const FREE_QUERY: u32 = 2;
pub(super) const FREE_BOTH: u32 = 4;

/// A search's block fills a multiprocessor alone, with 128 registers a thread, since it has a large profile.
pub(super) const SEARCH_THREADS: u32 = 512;
/// A score of 0 in a search, and the first that it cannot be sure of. With any penalty or reward they
/// are still normal half-precision floats.
pub(super) const SEARCH_ZERO: u32 = 0x0500;
pub(super) const SEARCH_LIMIT: u32 = 0x7b80;
/// Marks the first lane of a query, and a lane that has none.
pub(super) const QUERY_START: u32 = 0x8000_0000;
pub(super) const NO_QUERY: u32 = 0xffff_ffff;

/// A block that selects pairs shares each tile of targets among so many queries.
pub(super) const SELECT_THREADS: u32 = 256;
pub(super) const SELECT_TILE: u32 = 64;
/// It holds a letter in a byte, and each query's best pairs in local memory.
pub(super) const SELECT_PLANES: u32 = 8;
pub(super) const SELECT_TOP: u32 = 32;
/// Times this, any two shares of up to 64 letters that differ do so by 1 or more.
pub(super) const RANK_SCALE: u32 = 64 * 64;
