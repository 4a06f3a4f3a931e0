//! Launches the kernels of `kernel.cu` and `decode.cu`, whose parameters the structures here mirror.

use std::ffi::CStr;

use super::layout::*;
use super::types::Rule;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, TileCounts, Values, module};
use crate::{Element, Error, Result};

static MODULE: Module = module!("runs");
static DECODE_MODULE: Module = module!("runs_decode");

#[derive(Clone, Copy)]
#[repr(C)]
struct Marks {
    words: u64,
    counts: TileCounts,
}

#[repr(C)]
struct MarkArgs<T> {
    values: Values,
    rule: Rule<T>,
    marks: Marks,
}

#[repr(C)]
struct KeepArgs<T> {
    letters: u64,
    rule: Rule<T>,
    least: u64,
    all: Marks,
    kept: Marks,
}

#[repr(C)]
struct ListArgs {
    values: Values,
    all: Marks,
    kept: Marks,
    columns: [u64; 2],
    first_fall: u64,
}

#[repr(C)]
struct DecodeArgs {
    values: Values,
    lengths: u64,
    tiles: u64,
    starts: u64,
    decoded: Values,
}

/// A block for each tile.
fn tiles(values: usize) -> Grid {
    Grid::new(values.div_ceil(TILE as usize), THREADS)
}

/// A bit for each of so many values, in whole tiles.
pub(super) struct MarkBuffer {
    len: usize,
    words: Buffer<u64>,
    /// The marks in each group, and behind those the 32-bit counts of the tiles.
    counts: Buffer<u64>,
    groups: usize,
}

impl MarkBuffer {
    /// Marks each value that ends a run.
    pub(super) fn new<T: Element>(
        queue: &mut Queue,
        rule: &Rule<T>,
        values: Span<'_, T>,
    ) -> Result<Self> {
        let buffer = Self::blank(queue, values.len())?;
        let args = MarkArgs { values: values.into(), rule: *rule, marks: buffer.marks() };
        // SAFETY: the kernel reads within the values, and writes a tile of marks and its count.
        unsafe { queue.launch(&MODULE, c"mark_ends", tiles(buffer.len), &args) }?;
        Ok(buffer)
    }

    fn blank(queue: &mut Queue, len: usize) -> Result<Self> {
        let tiles = tiles(len).blocks;
        let groups = tiles.div_ceil(GROUP_TILES as usize);
        let words = queue.alloc(tiles * (TILE / 64) as usize)?;
        Ok(Self { len, words, counts: queue.zeroed(groups + tiles.div_ceil(2))?, groups })
    }

    fn marks(&self) -> Marks {
        let groups = self.counts.address();
        let tiles = groups + (self.groups * size_of::<u64>()) as u64;
        Marks { words: self.words.address(), counts: TileCounts { tiles, groups } }
    }

    fn count(&self, queue: &mut Queue) -> Result<usize> {
        Ok(queue.download(self.counts.span().slice(0..self.groups))?.iter().sum::<u64>() as usize)
    }

    pub(super) fn download(&self, queue: &mut Queue) -> Result<Vec<u64>> {
        queue.download(self.words.span().slice(0..self.len.div_ceil(64)))
    }
}

/// The runs of some values, counted and ready to be listed.
pub(crate) struct MarkedRuns<'a, T> {
    values: Span<'a, T>,
    all: MarkBuffer,
    /// `None` when all are kept.
    kept: Option<MarkBuffer>,
    rows: usize,
}

impl<'a, T: Element> MarkedRuns<'a, T> {
    pub(crate) fn new(
        queue: &mut Queue,
        rule: &Rule<T>,
        values: Span<'a, T>,
        least: u64,
    ) -> Result<Self> {
        let (all, mut kept) = (MarkBuffer::new(queue, rule, values)?, None);
        if least > 1 || rule.letter().is_some() {
            let kept = kept.insert(MarkBuffer::blank(queue, values.len())?).marks();
            let args =
                KeepArgs { letters: values.address(), rule: *rule, least, all: all.marks(), kept };
            // SAFETY: both marks have these tiles, and only a rule for bytes reads the letters.
            unsafe { queue.launch(&MODULE, c"keep_ends", tiles(values.len()), &args) }?;
        }
        Ok(Self { rows: kept.as_ref().unwrap_or(&all).count(queue)?, values, all, kept })
    }

    /// A zero, and then the end of each run.
    pub(super) fn bounds(&self, queue: &mut Queue) -> Result<Buffer<u64>> {
        let bounds = if self.rows > 0 { queue.alloc(self.rows + 1) } else { queue.zeroed(1) }?;
        let ends = bounds.span().slice(1..self.rows + 1).address();
        // SAFETY: the kernel writes an end for each row, and a zero just before the first.
        unsafe { self.list(queue, c"list_bounds", [0, ends], 0) }?;
        Ok(bounds)
    }

    pub(super) fn starts_and_ends(&self, queue: &mut Queue) -> Result<[Buffer<u64>; 2]> {
        let columns = [queue.alloc(self.rows)?, queue.alloc(self.rows)?];
        // SAFETY: the kernel writes a start and an end for each row.
        unsafe { self.list(queue, c"list_ranges", columns.each_ref().map(Buffer::address), 0) }?;
        Ok(columns)
    }

    pub(crate) fn values_and_lengths(&self, queue: &mut Queue) -> Result<(Buffer<T>, Buffer<u64>)> {
        let (values, lengths) = (queue.alloc(self.rows)?, queue.alloc(self.rows)?);
        // SAFETY: the kernel writes a value and a length for each row.
        unsafe { self.list(queue, c"list_lengths", [values.address(), lengths.address()], 0) }?;
        Ok((values, lengths))
    }

    /// The starts and the ends of what lies between the runs, and the first index with a fall.
    pub(super) fn gaps(&self, queue: &mut Queue) -> Result<([Buffer<T>; 2], Option<u64>)> {
        assert!(self.kept.is_none(), "gaps lie between all the runs");
        let gaps = self.rows.saturating_sub(1);
        let (columns, fall) = ([queue.alloc(gaps)?, queue.alloc(gaps)?], queue.filled(1, 0xff)?);
        let addresses = columns.each_ref().map(Buffer::address);
        // SAFETY: the kernel writes one index, and two values for each run but the one that ends
        // the input. All runs are kept, so that one is the last row.
        unsafe { self.list(queue, c"list_gaps", addresses, fall.address()) }?;
        Ok((columns, Some(queue.download(fall.span())?[0]).filter(|&index| index != u64::MAX)))
    }

    /// # Safety
    /// `kernel` must take `ListArgs`. `columns` and `first_fall` must have room for what it writes
    /// for the rows that were counted, and stay allocated until it has run.
    unsafe fn list(
        &self,
        queue: &mut Queue,
        kernel: &CStr,
        columns: [u64; 2],
        first_fall: u64,
    ) -> Result<()> {
        let (all, kept) = (self.all.marks(), self.kept.as_ref().unwrap_or(&self.all).marks());
        let args = ListArgs { values: self.values.into(), all, kept, columns, first_fall };
        let grid = tiles(self.values.len().div_ceil(WARPS as usize));
        // SAFETY: by the caller's promise, and the marks are freed behind the kernel.
        unsafe { queue.launch(&MODULE, kernel, grid, &args) }
    }
}

pub(super) fn decode<T: Element>(
    queue: &mut Queue,
    values: Span<'_, T>,
    lengths: Span<'_, u64>,
) -> Result<Buffer<T>> {
    assert_eq!(values.len(), lengths.len(), "each value needs a length");
    let grid = tiles(values.len());
    let (sums, starts) = (queue.alloc::<u64>(grid.blocks)?, queue.alloc::<u64>(values.len())?);
    let args = DecodeArgs {
        values: values.into(),
        lengths: lengths.address(),
        tiles: sums.address(),
        starts: starts.address(),
        decoded: values.slice(0..0).into(),
    };
    // SAFETY: the kernel reads the lengths, and writes a sum for each tile of them.
    unsafe { queue.launch(&DECODE_MODULE, c"sum_lengths", grid, &args) }?;
    let (mut before, mut len) = (queue.download(sums.span())?, 0u64);
    before.iter_mut().for_each(|sum| len = len.saturating_add(std::mem::replace(sum, len)));

    if len > queue.gpu().memory() as u64 {
        return Err(Error::GpuMemory {
            device: queue.gpu().number(),
            action: "decoding runs".to_owned(),
        });
    }
    let decoded = queue.alloc(len as usize)?;
    queue.write(sums.span(), &before)?;
    let args = DecodeArgs { decoded: decoded.span().into(), ..args };
    // SAFETY: the first kernel writes a start for each run. The second reads those and the values,
    // and writes within the result.
    unsafe {
        queue.launch(&DECODE_MODULE, c"find_starts", grid, &args)?;
        queue.launch(&DECODE_MODULE, c"fill_runs", tiles(decoded.span().len()), &args)?;
    }
    Ok(decoded)
}
