//! Launches the kernels of the `.cu` files, whose parameter the structure here mirrors.

use std::ops::Range;

use super::image::{LONGEST_SIDE, Shape};
use super::layout::*;
use super::types::{LARGEST_RADIUS, Rule};
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, module};

static WORDS: Module = module!("paint");
static SMALL: Module = module!("paint_small");
static LARGE: Module = module!("paint_large");

/// The pixels that a multiprocessor paints in one launch: 0.2 s with the largest brush, which a
/// display's watchdog allows.
const LAUNCH_PIXELS: usize = 2 << 20;

#[repr(C)]
struct PaintArgs {
    pixels: u64,
    bins: u64,
    words: u64,
    keys: u64,
    painted: u64,
    stride: u64,
    width: u32,
    height: u32,
    first_row: u32,
    end_row: u32,
    band: u32,
    radius: u32,
    channels: u32,
    colours: u32,
    weights: [u32; 3],
    to_nearest: u32,
    first_bin: u32,
}

/// Queues the painting of some rows of an image, which has at least one pixel.
pub(super) fn paint(
    queue: &mut Queue,
    rule: &Rule,
    shape: Shape,
    pixels: Span<'_, u8>,
    rows: Range<usize>,
) -> Result<Buffer<u8>> {
    assert!(shape.bytes().is_some_and(|bytes| bytes <= pixels.len()) && rows.end <= shape.height);
    let Shape { width, height, stride, channels } = shape;
    assert!(width.max(height) <= LONGEST_SIDE && rule.radius <= LARGEST_RADIUS as usize);
    assert!(rule.weights.iter().all(|&weight| weight <= 1 << WEIGHT_BITS), "a level has no bin");
    let bins = queue.upload(&rule.bins)?;
    let words = queue.alloc::<u32>(width * height)?;
    let painted = queue.alloc(shape.row_bytes() * rows.len())?;

    let (module, kernel, columns, blocks) = match rule.radius as u32 {
        radius @ ..=SMALL_RADIUS => (&SMALL, c"paint_small", TILE - 2 * radius, SMALL_BLOCKS),
        _ => (&LARGE, c"paint_large", TILE, LARGE_BLOCKS),
    };
    // Each band starts with a whole window, so there are only as many as fill the GPU once.
    let tiles = width.div_ceil(columns as usize);
    let bands = (queue.gpu().multiprocessors() * blocks as usize / tiles).max(1);
    let launch_rows = (queue.gpu().multiprocessors() * LAUNCH_PIXELS / width).clamp(1, rows.len());
    let band = launch_rows.div_ceil(bands);
    let has_passes = rule.bin_count > PASS_BINS as usize;
    let keys = has_passes.then(|| queue.alloc::<u32>(width * launch_rows)).transpose()?;
    let mut args = PaintArgs {
        pixels: pixels.address(),
        bins: bins.address(),
        words: words.address(),
        keys: keys.as_ref().map_or(0, Buffer::address),
        painted: 0,
        stride: stride as u64,
        width: width as u32,
        height: height as u32,
        first_row: 0,
        end_row: 0,
        band: band as u32,
        radius: rule.radius as u32,
        channels: channels.count() as u32,
        colours: channels.colours() as u32,
        weights: rule.weights,
        to_nearest: rule.to_nearest.into(),
        first_bin: 0,
    };
    let segments = Grid::new(height * width.div_ceil(SEGMENT as usize), TILE);
    // SAFETY: the pixels hold the shape, and there is a word for each. The table has every level.
    unsafe { queue.launch(&WORDS, c"make_words", segments, &args) }?;
    for first_row in rows.clone().step_by(launch_rows) {
        let count = launch_rows.min(rows.end - first_row);
        (args.first_row, args.end_row) = (first_row as u32, (first_row + count) as u32);
        args.painted = painted.address() + ((first_row - rows.start) * shape.row_bytes()) as u64;
        for first_bin in (0..rule.bin_count as u32).step_by(PASS_BINS as usize) {
            args.first_bin = first_bin;
            let grid = Grid::new(tiles * count.div_ceil(band), TILE);
            // SAFETY: as above; and the keys, where later passes read them, and the painting have
            // room for every pixel of these rows.
            unsafe { queue.launch(module, kernel, grid, &args) }?;
        }
    }
    Ok(painted)
}
