//! Launches the kernels for one literal pattern, which `kernels.cuh` lists.

mod prefilter;
mod tables;

use std::sync::Arc;

use super::launch::MODULE;
use super::rows::{Columns, Rows};
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, PerGpu, Queue, Span, Text, TileCounts};
use crate::find::layout::*;
use crate::find::parts::Part;
use crate::find::plan::LiteralPlan;
use prefilter::Window;
use tables::Tables;

#[derive(Clone, Copy)]
#[repr(C)]
struct TiledSearch {
    text: Text,
    needles: u64,
    length: i64,
    anchor: i64,
    first_slot: i64,
    end_slot: i64,
    tiles: u64,
    hits: TileCounts,
    written: u64,
    marks: u64,
}

#[repr(C)]
struct FilterArgs {
    search: TiledSearch,
    letters: u64,
    needle_words: u64,
    hashes: u64,
    given_up: u64,
    borrowed: u64,
    credit_limit: u64,
    windows: [Window; 2],
    common_mask: u32,
    multipliers: [u32; 3],
}

#[repr(C)]
struct KmpArgs {
    search: TiledSearch,
    table: u64,
    segment_slots: i64,
    needle: u32,
    table_words: u32,
    start: u32,
    accept: u32,
}

#[repr(C)]
struct ListHitsArgs {
    search: TiledSearch,
    base: u64,
    rows: Rows,
}

/// A search whose hits are counted, and marked if that was asked for.
struct Scanned {
    search: TiledSearch,
    hits: u64,
    _counters: Buffer<u64>,
    _marks: Option<Buffer<u8>>,
}

/// A plan and its tables, which are made for each GPU on first use there.
pub(in crate::find) struct LiteralSearch {
    plan: Arc<LiteralPlan>,
    tables: PerGpu<Tables>,
}

impl LiteralSearch {
    pub(in crate::find) fn new(plan: Arc<LiteralPlan>) -> Self {
        Self { plan, tables: PerGpu::default() }
    }

    pub(super) fn count(&self, queue: &mut Queue, text: Span<'_, u8>) -> Result<u64> {
        Ok(self.scan(queue, text, false)?.map_or(0, |scanned| scanned.hits))
    }

    /// The hits of a part, unless they are too many.
    pub(super) fn list(
        &self,
        queue: &mut Queue,
        text: Span<'_, u8>,
        part: &Part,
    ) -> Result<Option<Columns>> {
        let scanned = self.scan(queue, text, true)?.filter(|scanned| scanned.hits > 0);
        let rows = scanned.as_ref().map_or(0, |scanned| scanned.hits as usize);
        if rows > part.most {
            return Ok(None);
        }
        let columns = Columns::new(queue, rows)?;
        if let Some(Scanned { search, .. }) = &scanned {
            let args = ListHitsArgs {
                search: *search,
                base: part.base,
                rows: columns.rows(self.plan.strands),
            };
            // SAFETY: the kernel reads the scratch that `scanned` holds, not the text, and writes as
            // many rows as were counted.
            unsafe { queue.launch(&MODULE, c"list_hits", warp_for(LISTED_TILES, search), &args) }?;
        }
        Ok(Some(columns))
    }

    /// Runs the filter and, if it gives up tiles, Knuth-Morris-Pratt. `None` when the text is too
    /// short.
    fn scan(&self, queue: &mut Queue, text: Span<'_, u8>, mark: bool) -> Result<Option<Scanned>> {
        let plan = &*self.plan;
        let Some(last_start) = text.len().checked_sub(plan.len()) else { return Ok(None) };
        let tables = self.tables.get(queue, |queue| Tables::new(queue, plan))?;
        let text = Text::new(text, tables.prefilter.anchor);
        let first_slot = text.begin + tables.prefilter.anchor as i64;
        let end_slot = first_slot + last_start as i64 + 1;
        let tiles = (end_slot as usize).div_ceil(TILE_SLOTS as usize);
        let groups = tiles.div_ceil(GROUP_TILES as usize);

        // One allocation, so that one call clears it and one reads its front:
        // credit borrowed; each group's tiles given up, then hits; each tile's hits, then marks,
        // which are `u32`.
        let front = 1 + 2 * groups;
        let counters = queue.zeroed::<u64>(front + tiles)?;
        let counter = |index: usize| counters.span().slice(index..index).address();
        let mark_bytes = (plan.needles.len() + 1)
            * tiles.next_multiple_of(INTERLEAVED_TILES as usize)
            * TILE_SLOTS as usize
            / 8;
        let marks = mark.then(|| queue.alloc(mark_bytes)).transpose()?;
        let search = TiledSearch {
            text,
            needles: plan.needles.len() as u64,
            length: plan.len() as i64,
            anchor: tables.prefilter.anchor as i64,
            first_slot,
            end_slot,
            tiles: tiles as u64,
            hits: TileCounts { tiles: counter(front), groups: counter(1 + groups) },
            written: counter(front) + (tiles * size_of::<u32>()) as u64,
            marks: marks.as_ref().map_or(0, Buffer::address),
        };
        let args = FilterArgs {
            search,
            letters: tables.letters.address(),
            needle_words: (tables.letters.span().len() / plan.needles.len()) as u64,
            hashes: tables.hashes.address(),
            given_up: counter(1),
            borrowed: counter(0),
            // Enough to check a few whole needles, and a sixty-fourth of the text.
            credit_limit: ((last_start / 64 + 8 * plan.len()) / ROUND_BYTES as usize) as u64,
            windows: tables.prefilter.windows,
            common_mask: tables.prefilter.common_mask,
            multipliers: tables.prefilter.multipliers,
        };
        // SAFETY: the kernel reads the text and the letters, and writes the counters and marks of
        // `tiles` tiles. The download waits for it.
        unsafe { queue.launch(&MODULE, tables.prefilter.kernel, warp_for(1, &search), &args) }?;
        let mut totals = queue.download(counters.span().slice(0..front))?;

        let given_up: u64 = totals[1..=groups].iter().sum();
        if given_up > 0 {
            // SAFETY: `search` is of this plan, and its buffers outlive the download that follows.
            unsafe { kmp(queue, plan, &tables, search, given_up as usize) }?;
            totals = queue.download(counters.span().slice(0..front))?;
        }
        Ok(Some(Scanned {
            search,
            hits: totals[1 + groups..].iter().sum(),
            _counters: counters,
            _marks: marks,
        }))
    }
}

/// Searches the tiles that the filter gave up.
///
/// # Safety
/// `search` and `tables` must have been made for `plan`. The text, counters and marks of `search`
/// must stay allocated until the kernels have run.
unsafe fn kmp(
    queue: &mut Queue,
    plan: &LiteralPlan,
    tables: &Tables,
    search: TiledSearch,
    tiles_given_up: usize,
) -> Result<()> {
    // Segments are long, since each rereads a needle's length: a wave's worth of them covers the
    // tiles given up, or up to twice as many. Where those are scattered every block has work, and
    // part of a wave would cost as much as a whole one.
    let wave = queue.gpu().multiprocessors() * 2 * WALK_THREADS as usize;
    let waves = search.tiles as usize / tiles_given_up;
    let slots = search.tiles as usize * TILE_SLOTS as usize;
    let least = slots.div_ceil(waves * wave).max(plan.len());
    let segment_slots = least.next_multiple_of(64).max(STEP_SLOTS as usize);
    let segments = slots.div_ceil(segment_slots);

    for (needle, kmp) in (0..).zip(tables.kmp(queue, plan)?) {
        let args = KmpArgs {
            search,
            table: kmp.table.address(),
            segment_slots: segment_slots as i64,
            needle,
            table_words: (kmp.shared_bytes / size_of::<u32>()) as u32,
            start: kmp.start,
            accept: kmp.accept,
        };
        let grid = Grid::new(segments.div_ceil(WALK_THREADS as usize), WALK_THREADS);
        let grid = Grid { shared_bytes: kmp.shared_bytes, ..grid };
        // SAFETY: the kernel guards its reads of the text, follows a table that leads only to its
        // own entries, and writes where the filter does. The rest is the caller's promise.
        unsafe { queue.launch(&MODULE, kmp.kernel, grid, &args) }?;
    }
    Ok(())
}

/// A grid with a warp for every so many tiles.
fn warp_for(tiles: u32, search: &TiledSearch) -> Grid {
    Grid::new(search.tiles.div_ceil(u64::from(tiles * TILE_THREADS / 32)) as usize, TILE_THREADS)
}
