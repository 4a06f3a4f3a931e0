//! Launches the kernels of `strings.cu`, whose parameters the structure here mirrors.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::Pod;

use super::split::{Split, WORD_CHARS};
use super::table::{Entries, Table};
use crate::count::cuda::striding;
use crate::count::layout::*;
use crate::engine::cuda::{Buffer, Grid, Module, PerGpu, Queue, Span, Text, module};
use crate::{Engine, Error, Result};

static MODULE: Module = module!("count_strings");
static CLASSES: LazyLock<PerGpu<Buffer<u32>>> = LazyLock::new(PerGpu::default);

/// A first table has a slot for so many bytes of text, and each that overflows gives way to one so much larger.
const BYTES_A_SLOT: usize = 256;
const GROWTH: u32 = 3;

#[derive(Clone, Copy)]
#[repr(C)]
struct StringArgs {
    text: Text,
    word_chars: u64,
    marks: u64,
    offsets: u64,
    values: u64,
    keys: u64,
    counts: u64,
    totals: u64,
    overlong: u64,
    rows: u64,
    bytes: u64,
    seed: u64,
    slot_bits: u32,
}

/// How a text falls into strings.
#[derive(Clone, Copy)]
pub(super) enum Cut<'a> {
    Text(Split),
    /// At these offsets, the first of which stands for its start.
    At(&'a [u64]),
}

/// Strings and their counts, in no order. Only an overlong one, of over [`MOST_STRING_BYTES`], may come more than once.
pub(super) struct Listed {
    bytes: Vec<u8>,
    /// A start, an end and a count.
    rows: Vec<[u64; 3]>,
    /// Whether several are overlong. The kernel compares those with nothing.
    pub(super) may_repeat: bool,
}

impl Listed {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn add_to(&self, table: &mut Table, rows: Range<usize>) {
        let rows = &self.rows[rows];
        let span = |row: usize| rows[row][0] as usize..rows[row][1] as usize;
        table.visit(&self.bytes, rows.len(), span, |row, count| *count += rows[row][2]);
    }

    /// For strings that do not repeat.
    pub(super) fn entries(&self, rows: Range<usize>) -> Entries {
        let mut entries = Entries { slots: Vec::with_capacity(rows.len()), long: Vec::new() };
        for &[start, end, count] in &self.rows[rows] {
            entries.push(&self.bytes, start as usize..end as usize, count);
        }
        entries
    }
}

/// The threads of `helpers` take the page faults of the result.
pub(super) fn count(
    queue: &mut Queue,
    input: Span<'_, u8>,
    cut: Cut<'_>,
    helpers: Option<&Engine>,
) -> Result<Listed> {
    let text = Text::new(input, 0);
    let overlong = queue.alloc::<[u64; 2]>(input.len() / MOST_STRING_BYTES as usize)?;
    let mut args = StringArgs {
        text,
        word_chars: 0,
        marks: 0,
        offsets: 0,
        values: 0,
        keys: 0,
        counts: 0,
        totals: 0,
        overlong: overlong.address(),
        rows: 0,
        bytes: 0,
        seed: RandomState::new().hash_one(0),
        slot_bits: (input.len() / BYTES_A_SLOT).max(64).ilog2(),
    };
    let (kernel, _bounds, _marks) = match cut {
        Cut::At(offsets) => {
            let bounds = queue.upload(offsets)?;
            (args.offsets, args.values) = (bounds.address(), offsets.len() as u64 - 1);
            (c"count_values", Some(bounds), None)
        }
        Cut::Text(split) => {
            let marks = mark(queue, split, &mut args)?;
            (if split == Split::Words { c"count_words" } else { c"count_lines" }, None, Some(marks))
        }
    };
    let grid = striding(queue, text.end as usize + args.values as usize);
    loop {
        if args.slot_bits >= u32::BITS {
            return Err(Error::invalid("a GPU counts at most 2^30 different strings at once"));
        }
        let slots = 1 << args.slot_bits;
        let table = queue.zeroed::<u64>(2 * slots + STRING_TOTALS as usize)?;
        let totals = table.span().slice(2 * slots..table.span().len());
        let counts = table.span().slice(slots..2 * slots);
        (args.keys, args.counts, args.totals) =
            (table.address(), counts.address(), totals.address());
        // SAFETY: the kernel guards its reads of the text, and stays within the table. No more strings are overlong
        // than fit the text. The download waits for it.
        unsafe { queue.launch(&MODULE, kernel, grid, &args) }?;
        let totals = queue.download(totals)?;
        let [strings, bytes, overlong_strings] = [0, 1, 2].map(|total| totals[total] as usize);
        if strings > slots / 2 {
            args.slot_bits += GROWTH.min(u32::BITS - 1 - args.slot_bits).max(1);
            continue;
        }

        let (rows, bytes) = (queue.alloc::<[u64; 3]>(strings)?, queue.alloc::<u8>(bytes)?);
        (args.rows, args.bytes) = (rows.address(), bytes.address());
        let thread_a_slot = Grid::new(slots.div_ceil(THREADS as usize), THREADS);
        // SAFETY: the kernel writes as many rows and bytes as were counted.
        unsafe { queue.launch(&MODULE, c"list_strings", thread_a_slot, &args) }?;
        let (bytes, rows) =
            (download(queue, bytes.span(), helpers)?, download(queue, rows.span(), helpers)?);
        let mut found = Listed { bytes, rows, may_repeat: overlong_strings > 1 };
        for [start, end] in queue.download(overlong.span().slice(0..overlong_strings))? {
            let before = found.bytes.len() as u64;
            queue.append(input.slice(start as usize..end as usize), &mut found.bytes)?;
            found.rows.push([before, before + end - start, 1]);
        }
        return Ok(found);
    }
}

fn download<T: Pod + Send>(
    queue: &mut Queue,
    source: Span<'_, T>,
    helpers: Option<&Engine>,
) -> Result<Vec<T>> {
    const BYTES_AT_ONCE: usize = 256 << 10;

    let Some(engine) = helpers else { return queue.download(source) };
    let mut values = engine
        .filled(source.len(), BYTES_AT_ONCE / size_of::<T>(), |_, room| room.fill(T::zeroed()));
    queue.read(source, &mut values).map(|()| values)
}

/// A bit for each byte of a string, and a word of zeros behind them.
fn mark(queue: &mut Queue, split: Split, args: &mut StringArgs) -> Result<Buffer<u32>> {
    let marks = queue.alloc::<u32>(args.text.end as usize / 32 + 1)?;
    args.marks = marks.address();
    if split == Split::Words {
        args.word_chars = CLASSES.get(queue, |queue| queue.upload(&WORD_CHARS))?.address();
    }
    let grid = Grid::new(marks.span().len().div_ceil(THREADS as usize), THREADS);
    // SAFETY: the kernel guards its reads of the text, and writes each word of the marks. The classes are never freed.
    unsafe { queue.launch(&MODULE, c"mark_strings", grid, args) }.map(|()| marks)
}
