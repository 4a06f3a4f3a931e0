//! Launches the kernels of `wide.cu`, whose parameters the structures here mirror.

use super::types::KmerRule;
use crate::count::cuda::striding;
use crate::count::layout::*;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, Text, Values, module};
use crate::runs::{Rule, cuda::MarkedRuns};
use crate::{Element, Result};

static MODULE: Module = module!("count_wide");

/// A wider range takes more readings, a window each, than a sort does. No 16-bit one is wider.
const MOST_TABLE: u64 = 1 << 16;

#[repr(C)]
struct RangeArgs {
    values: Values,
    extremes: u64,
}

#[repr(C)]
struct WindowArgs {
    values: Values,
    low: u64,
    counts: u64,
}

#[repr(C)]
struct SortArgs {
    keys: Values,
    sorted: u64,
    lowest: u64,
    totals: u64,
    begun: u64,
    published: u64,
    digit_bits: u32,
    pass: u32,
}

#[repr(C)]
struct KmerArgs {
    text: Text,
    codes: u64,
    count: u64,
    k: u32,
    mask: u32,
    forward_only: u32,
}

/// The values that occur at least `least` times, ascending, and their counts.
pub(super) fn values<T: Element>(
    queue: &mut Queue,
    values: Span<'_, T>,
    least: u64,
) -> Result<(Buffer<T>, Buffer<u64>)> {
    if values.len() == 0 {
        return Ok((queue.alloc(0)?, queue.alloc(0)?));
    }
    let grid = striding(queue, values.len() * size_of::<T>());
    let extremes = queue.zeroed::<u64>(2)?;
    let args = RangeArgs { values: values.into(), extremes: extremes.address() };
    // SAFETY: the kernel reads the values, and writes two ranks.
    unsafe { queue.launch(&MODULE, c"find_range", grid, &args) }?;
    let extremes = queue.download(extremes.span())?;
    let (low, spread) = (!extremes[0], extremes[1] - !extremes[0]);

    if spread >= MOST_TABLE {
        let sorted = sort(queue, values, low, spread.ilog2() + 1)?;
        return MarkedRuns::new(queue, &Rule::steps(0..=0), sorted.span(), least)?
            .values_and_lengths(queue);
    }
    let table = queue.zeroed::<u64>(spread as usize + 1)?;
    for first in (0..=spread).step_by(WINDOW as usize) {
        let counts = table.span().slice(first as usize..spread as usize + 1).address();
        let args = WindowArgs { values: values.into(), low: low + first, counts };
        // SAFETY: the kernel reads the values, and writes only the counts of those that occur.
        unsafe { queue.launch(&MODULE, c"count_window", grid, &args) }?;
    }
    let entries = (low..=u64::MAX).map(T::from_rank).zip(queue.download(table.span())?);
    let (values, counts): (Vec<T>, Vec<u64>) =
        entries.filter(|&(_, count)| count >= least.max(1)).unzip();
    Ok((queue.upload(&values)?, queue.upload(&counts)?))
}

/// The keys have 32 or 64 bits, and their ranks lie from `low` to less than 2^`bits` above it.
fn sort<T: Element>(
    queue: &mut Queue,
    keys: Span<'_, T>,
    low: u64,
    bits: u32,
) -> Result<Buffer<T>> {
    let [count_digits, sweep] = match size_of::<T>() {
        4 => [c"count_digits_32", c"sweep_32"],
        8 => [c"count_digits_64", c"sweep_64"],
        _ => unreachable!("narrower keys fit a table"),
    };
    assert!(bits <= MOST_PASSES * DIGIT_BITS, "the totals have no room for more passes");
    let (passes, digits) = (bits.div_ceil(DIGIT_BITS), DIGITS as usize);
    let tiles = Grid::new(keys.len().div_ceil(digits * SORT_ITEMS as usize), DIGITS);
    let (totals, begun) = (
        queue.zeroed::<u64>(MOST_PASSES as usize * digits)?,
        queue.zeroed::<u32>(MOST_PASSES as usize)?,
    );
    let (mut sorted, mut spare) = (queue.alloc::<T>(keys.len())?, queue.alloc::<T>(keys.len())?);
    let published = queue.zeroed::<u64>(tiles.blocks * digits)?;
    let mut args = SortArgs {
        keys: keys.into(),
        sorted: 0,
        lowest: low ^ T::SIGN,
        totals: totals.address(),
        begun: begun.address(),
        published: published.address(),
        // Fewer digits make longer stretches to write.
        digit_bits: bits.div_ceil(passes),
        pass: passes,
    };
    // SAFETY: the kernel reads the keys, and writes the totals of that many passes.
    unsafe {
        queue.launch(&MODULE, count_digits, striding(queue, keys.len() * size_of::<T>()), &args)
    }?;
    for pass in 0..passes {
        (args.pass, args.sorted) = (pass, spare.address());
        // SAFETY: a pass permutes the keys into a buffer of their size, and has a row to publish in
        // for each tile. All the buffers are freed behind the kernels.
        unsafe { queue.launch(&MODULE, sweep, tiles, &args) }?;
        std::mem::swap(&mut sorted, &mut spare);
        args.keys = sorted.span().into();
    }
    Ok(sorted)
}

pub(super) fn kmers(
    queue: &mut Queue,
    rule: KmerRule,
    sequence: Span<'_, u8>,
    least: u64,
) -> Result<(Buffer<u64>, Buffer<u64>)> {
    let text = Text::new(sequence, 0);
    let (codes, count) = (queue.alloc::<u64>(sequence.len())?, queue.zeroed::<u64>(1)?);
    let args = KmerArgs {
        text,
        codes: codes.address(),
        count: count.address(),
        k: rule.k,
        mask: rule.mask.into(),
        forward_only: rule.forward_only.into(),
    };
    let grid = Grid::new((text.end as usize).div_ceil(32 * KMER_THREADS as usize), KMER_THREADS);
    // SAFETY: the kernel guards its reads of the text, and writes at most a code for each letter.
    unsafe { queue.launch(&MODULE, c"list_kmers", grid, &args) }?;
    let count = queue.download(count.span())?[0] as usize;
    values(queue, codes.span().slice(0..count), least)
}
