//! Launches the kernels of `kernel.cu`, whose parameters the structures here mirror.

use super::layout::*;
use super::types::Composition;
use crate::Result;
use crate::engine::cuda::TileCounts;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, Text, module};

static MODULE: Module = module!("count");

const WARPS: u32 = THREADS / 32;

#[repr(C)]
struct CountBytesArgs {
    text: Text,
    counts: u64,
    as_bases: u32,
}

#[repr(C)]
struct CountCharsArgs {
    text: Text,
    table: u64,
    invalid: u64,
}

#[repr(C)]
struct ListCharsArgs {
    table: u64,
    used: TileCounts,
    chars: u64,
    counts: u64,
}

#[repr(C)]
struct CompositionArgs {
    text: Text,
    offsets: u64,
    sequences: u64,
    rows: u64,
    mask: u32,
}

/// A grid that strides over so many bytes: one that fills the card, unless they are few.
pub(super) fn striding(queue: &Queue, bytes: usize) -> Grid {
    // Less than the first does not repay clearing the counters, and more than the second could
    // overflow them.
    const LEAST_BLOCK_BYTES: usize = 64 << 10;
    const MOST_BLOCK_BYTES: usize = 1 << 31;

    let full = queue.gpu().multiprocessors() * BLOCKS_PER_MULTIPROCESSOR as usize;
    let blocks = full.clamp(bytes.div_ceil(MOST_BLOCK_BYTES), bytes.div_ceil(LEAST_BLOCK_BYTES));
    Grid::new(blocks, THREADS)
}

pub(crate) fn bytes(queue: &mut Queue, input: Span<'_, u8>, as_bases: bool) -> Result<Buffer<u64>> {
    let text = Text::new(input, 0);
    let counts = queue.zeroed(256)?;
    let args = CountBytesArgs { text, counts: counts.address(), as_bases: as_bases.into() };
    // SAFETY: the kernel reads the text, and writes 256 counts.
    unsafe { queue.launch(&MODULE, c"count_bytes", striding(queue, text.end as usize), &args) }?;
    Ok(counts)
}

pub(super) struct Chars {
    pub(super) chars: Buffer<u32>,
    pub(super) counts: Buffer<u64>,
    pub(super) invalid: Buffer<u64>,
}

pub(super) fn chars(queue: &mut Queue, input: Span<'_, u8>) -> Result<Chars> {
    let text = Text::new(input, 0);
    let table = queue.zeroed::<u64>(CHARS as usize)?;
    let invalid = queue.zeroed(256)?;
    let args = CountCharsArgs { text, table: table.address(), invalid: invalid.address() };
    // SAFETY: the kernel reads the text, and writes at scalar values and at byte values.
    unsafe { queue.launch(&MODULE, c"count_chars", striding(queue, text.end as usize), &args) }?;

    const { assert!(CHARS.is_multiple_of(TILE_CHARS * WARPS)) };
    let warp_a_tile = Grid::new((GROUP_TILES / WARPS) as usize, THREADS);
    let tile_counts = queue.zeroed::<u32>(GROUP_TILES as usize)?;
    let total = queue.zeroed::<u64>(1)?;
    let args = ListCharsArgs {
        table: table.address(),
        used: TileCounts { tiles: tile_counts.address(), groups: total.address() },
        chars: 0,
        counts: 0,
    };
    // SAFETY: the tiles cover the table exactly, and are one group. This kernel lists nothing.
    unsafe { queue.launch(&MODULE, c"size_chars", warp_a_tile, &args) }?;

    let used = queue.download(total.span())?[0] as usize;
    let (chars, counts) = (queue.alloc(used)?, queue.alloc(used)?);
    let args = ListCharsArgs { chars: chars.address(), counts: counts.address(), ..args };
    // SAFETY: as above, and both lists have room for the entries that were counted.
    unsafe { queue.launch(&MODULE, c"list_chars", warp_a_tile, &args) }?;
    Ok(Chars { chars, counts, invalid })
}

pub(super) fn composition(
    queue: &mut Queue,
    letters: Span<'_, u8>,
    composition: &Composition<'_>,
) -> Result<Buffer<u64>> {
    let text = Text::new(letters, 0);
    let sequences = composition.offsets.len().saturating_sub(1);
    let offsets = queue.upload(composition.offsets)?;
    let rows = queue.zeroed(sequences * CLASSES as usize)?;
    let args = CompositionArgs {
        text,
        offsets: offsets.address(),
        sequences: sequences as u64,
        rows: rows.address(),
        mask: composition.mask().into(),
    };
    let grid = Grid::new((text.end as usize).div_ceil((SPAN_BYTES * WARPS) as usize), THREADS);
    // SAFETY: the kernel guards its reads of the text, and writes a row for each sequence.
    unsafe { queue.launch(&MODULE, c"count_composition", grid, &args) }?;
    Ok(rows)
}
