//! Launches the kernels for one literal pattern, whose parameters the structures here mirror.

use super::screen::Window;
use super::tables::Compiled;
use super::{Columns, MODULE, Rows};
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, Queue, Span, Text};
use crate::find::layout::*;
use crate::find::literal::Literal;
use crate::find::parts::Part;

#[derive(Clone, Copy)]
#[repr(C)]
struct Search {
    text: Text,
    needles: u64,
    length: i64,
    anchor: i64,
    first_slot: i64,
    end_slot: i64,
    tiles: u64,
    tile_hits: u64,
    group_hits: u64,
    steps: u64,
    marks: u64,
}

#[repr(C)]
struct Filter {
    search: Search,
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
struct Walk {
    search: Search,
    table: u64,
    segment_slots: i64,
    needle: u32,
    table_words: u32,
    start: u32,
    accept: u32,
}

#[repr(C)]
struct List {
    search: Search,
    base: u64,
    rows: Rows,
}

pub(super) fn count(queue: &mut Queue, literal: &Literal, text: Span<'_, u8>) -> Result<u64> {
    Ok(settle(queue, literal, text, false)?.map_or(0, |settled| settled.hits))
}

/// The hits of a part, unless they are too many.
pub(super) fn list(
    queue: &mut Queue,
    literal: &Literal,
    text: Span<'_, u8>,
    part: &Part,
) -> Result<Option<Columns>> {
    let settled = settle(queue, literal, text, true)?.filter(|settled| settled.hits > 0);
    let rows = settled.as_ref().map_or(0, |settled| settled.hits as usize);
    if rows > part.most {
        return Ok(None);
    }
    let columns = Columns::new(queue, rows)?;
    if let Some(Settled { search, .. }) = &settled {
        let job = List { search: *search, base: part.base, rows: columns.rows(literal.strands) };
        // SAFETY: the kernel reads the scratch that `settled` holds, not the text, and writes as
        // many rows as were counted.
        unsafe { queue.launch(&MODULE, c"list_hits", warp_for(LISTED_TILES, search), &job) }?;
    }
    Ok(Some(columns))
}

/// A search whose hits are counted, and marked if that was asked for.
struct Settled {
    search: Search,
    hits: u64,
    _counters: Buffer<u64>,
    _marks: Option<Buffer<u8>>,
}

/// Runs the filter and, if it gives up tiles, the walk. `None` when the text is too short.
fn settle(
    queue: &mut Queue,
    literal: &Literal,
    text: Span<'_, u8>,
    mark: bool,
) -> Result<Option<Settled>> {
    let Some(last_start) = text.len().checked_sub(literal.len()) else { return Ok(None) };
    let compiled = literal.cuda.get(queue, |queue| Compiled::new(queue, literal))?;
    let text = Text::new(text, compiled.screen.anchor);
    let first_slot = text.begin + compiled.screen.anchor as i64;
    let end_slot = first_slot + last_start as i64 + 1;
    let tiles = (end_slot as usize).div_ceil(TILE_SLOTS as usize);
    let groups = tiles.div_ceil(GROUP_TILES as usize);

    // One allocation, so that one call clears it and one reads its front:
    // credit borrowed; each group's tiles given up, then hits; each tile's hits, then steps (`u32`).
    let front = 1 + 2 * groups;
    let counters = queue.zeroed::<u64>(front + tiles)?;
    let counter = |index: usize| counters.span().slice(index..index).address();
    let mark_bytes = literal.needles.len() * tiles * TILE_SLOTS as usize / 8;
    let marks = mark.then(|| queue.alloc(mark_bytes)).transpose()?;
    let search = Search {
        text,
        needles: literal.needles.len() as u64,
        length: literal.len() as i64,
        anchor: compiled.screen.anchor as i64,
        first_slot,
        end_slot,
        tiles: tiles as u64,
        group_hits: counter(1 + groups),
        tile_hits: counter(front),
        steps: counter(front) + (tiles * size_of::<u32>()) as u64,
        marks: marks.as_ref().map_or(0, Buffer::address),
    };
    let job = Filter {
        search,
        letters: compiled.letters.address(),
        needle_words: (compiled.letters.span().len() / literal.needles.len()) as u64,
        hashes: compiled.hashes.address(),
        given_up: counter(1),
        borrowed: counter(0),
        // Enough to check a few whole needles, and a sixty-fourth of the text.
        credit_limit: ((last_start / 64 + 8 * literal.len()) / ROUND_BYTES as usize) as u64,
        windows: compiled.screen.windows,
        common_mask: compiled.screen.common_mask,
        multipliers: compiled.screen.multipliers,
    };
    // SAFETY: the kernel reads the text and the letters, and writes the counters and marks of
    // `tiles` tiles. The download waits for it.
    unsafe { queue.launch(&MODULE, compiled.screen.kernel, warp_for(1, &search), &job) }?;
    let mut totals = queue.download(counters.span().slice(0..front))?;

    let given_up: u64 = totals[1..=groups].iter().sum();
    if given_up > 0 {
        walk(queue, literal, &compiled, search, given_up as usize)?;
        totals = queue.download(counters.span().slice(0..front))?;
    }
    Ok(Some(Settled {
        search,
        hits: totals[1 + groups..].iter().sum(),
        _counters: counters,
        _marks: marks,
    }))
}

fn walk(
    queue: &mut Queue,
    literal: &Literal,
    compiled: &Compiled,
    search: Search,
    tiles_given_up: usize,
) -> Result<()> {
    // Segments are long, since each rereads a needle's length: a wave's worth of them covers the
    // tiles given up, or up to twice as many. Where those are scattered every block has work, and
    // part of a wave would cost as much as a whole one.
    let wave = queue.gpu().multiprocessors() * 2 * WALK_THREADS as usize;
    let waves = search.tiles as usize / tiles_given_up;
    let slots = search.tiles as usize * TILE_SLOTS as usize;
    let least = slots.div_ceil(waves * wave).max(literal.len());
    let segment_slots = least.next_multiple_of(64).max(STEP_SLOTS as usize);
    let segments = slots.div_ceil(segment_slots);

    for (needle, machine) in (0..).zip(compiled.machines(queue, literal)?) {
        let job = Walk {
            search,
            table: machine.table.address(),
            segment_slots: segment_slots as i64,
            needle,
            table_words: (machine.shared_bytes / size_of::<u32>()) as u32,
            start: machine.start,
            accept: machine.accept,
        };
        let grid = Grid::new(segments.div_ceil(WALK_THREADS as usize), WALK_THREADS);
        let grid = Grid { shared_bytes: machine.shared_bytes, ..grid };
        // SAFETY: the kernel guards its reads of the text, follows a table that leads only to its
        // own entries, and writes where the filter does. The caller waits for it.
        unsafe { queue.launch(&MODULE, machine.kernel, grid, &job) }?;
    }
    Ok(())
}

/// A grid with a warp for every so many tiles.
fn warp_for(tiles: u32, search: &Search) -> Grid {
    Grid::new(search.tiles.div_ceil(u64::from(tiles * TILE_THREADS / 32)) as usize, TILE_THREADS)
}
