//! Cuts pairs into blocks, each of which one thread compares.
//!
//! Listed pairs are cut along their one axis. For all pairs, the targets and the queries are each
//! cut into groups, and a block is one group of each:
//!
//! ```text
//!               targets targets targets
//!   queries   | block | block | block |
//!   queries   | block | block | block |
//! ```

use std::ops::Range;

use super::cost::Cost;
use super::pairing::Pairs;
use super::workers::Workers;

/// Enough that a thread with a slow block leaves the others idle for a small share of a batch.
pub(super) const BLOCKS_A_WORKER: usize = 8;
/// A GPU that selects takes so many times the pairs, which then last longer than their block's set-up.
const SELECTED_TIMES: usize = 32;
/// The most that a letter takes as an edit and in an output, twice over for a batch's other needs.
const BYTES_A_LETTER: usize = 16;

/// The most of each thing that a block takes, and the bytes that repay a thread of their own.
struct Quota {
    bytes: usize,
    least_bytes: usize,
    listed_pairs: usize,
    targets: usize,
    crossed_pairs: usize,
    cells: usize,
}

impl Quota {
    /// On the CPU that is 1 MiB of letters, which fills the lanes with long reads, 1,024 short
    /// pairs, which stay in the second-level cache, and some 20 ms of cells. A GPU takes more pairs
    /// for their bytes, so that the long ones among many short ones meet in one launch.
    fn new(workers: &Workers<'_>, pairs: &Pairs<'_>, divisor: usize) -> Self {
        let unit = workers.unit(pairs).div_ceil(divisor);
        Self {
            bytes: 4 * unit,
            least_bytes: unit / 16,
            listed_pairs: unit.div_ceil(if workers.is_on_gpu(pairs) { 32 } else { 256 }),
            targets: unit.div_ceil(64),
            crossed_pairs: 2 * unit,
            cells: unit << 14,
        }
    }
}

/// Cuts `range` where `take` says, which is given the start of each piece.
fn cut(range: Range<usize>, take: impl Fn(usize) -> usize) -> impl Iterator<Item = Range<usize>> {
    let piece = move |start: usize| (start < range.end).then(|| start..take(start).min(range.end));
    std::iter::successors(piece(range.start), move |last| piece(last.end))
}

/// The groups of all the targets, and the groups of these queries. The blocks' quota is divided by
/// `divisor`. It `selects` if no matrix would come back from a GPU.
pub(super) fn grid<C: Cost>(
    workers: &Workers<'_>,
    pairs: &Pairs<'_>,
    queries: Range<usize>,
    divisor: usize,
    selects: bool,
) -> (Vec<Range<usize>>, impl Iterator<Item = Range<usize>>) {
    let (quota, targets) = (Quota::new(workers, pairs, divisor), pairs.targets);
    // Few queries leave it to the targets to keep the threads busy, as long as they fill a vector.
    let share = targets.len().div_ceil(workers.count.div_ceil(queries.len().max(1)));
    let width = quota.targets.min(if targets.bytes(0..targets.len()) > quota.least_bytes {
        share
    } else {
        usize::MAX
    });
    let query_bytes = if workers.is_on_gpu(pairs) { C::GPU_QUERY_BYTES } else { 1 };
    let bytes =
        quota.bytes.min(quota.cells / pairs.queries.bytes(queries.clone()).clamp(1, query_bytes));
    let groups: Vec<_> =
        cut(0..targets.len(), |start| targets.take(start, width, bytes).end).collect();

    let width = groups.iter().map(Range::len).fold(1, usize::max);
    let group_bytes = groups.iter().map(|group| targets.bytes(group.clone())).fold(1, usize::max);
    let share = queries.len().div_ceil(workers.count.div_ceil(groups.len().max(1)));
    let most_pairs =
        quota.crossed_pairs * if selects && workers.is_on_gpu(pairs) { SELECTED_TIMES } else { 1 };
    let (height, bytes) =
        (share.min(most_pairs / width), quota.bytes.min(quota.cells / group_bytes));
    let sequences = pairs.queries;
    (groups, cut(queries, move |start| sequences.take(start, height, bytes).end))
}

/// Tells the schedule how long these queries will take with all their targets.
pub(super) fn foresee(
    workers: &Workers<'_>,
    cost: &impl Cost,
    pairs: &Pairs<'_>,
    queries: Range<usize>,
) {
    let last = queries.end.saturating_sub(1);
    let middle = pairs.partners(queries.start.midpoint(last), &(0..pairs.targets.len()));
    let rows: usize = middle.into_iter().map(|targets| pairs.targets.bytes(targets)).sum();
    let cells = rows as f64 * pairs.queries.bytes(queries) as f64;
    if pairs.resident().is_none() {
        workers.schedule.foresee(cells * cost.cell_time(pairs) / workers.count as f64);
    }
}

/// The blocks of one batch from a list of pairs, given the bytes of each.
pub(super) fn runs_of_pairs<C: Cost>(
    workers: &Workers<'_>,
    pairs: &Pairs<'_>,
    list: Range<usize>,
    bytes: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let quota = Quota::new(workers, pairs, 1);
    let share = list.len().div_ceil(workers.threads);
    let most_pairs = quota.listed_pairs.min(C::GPU_PAIRS);
    let take = |start: usize| {
        let mut total = 0;
        let is_full = |pair: &usize| {
            total += bytes(*pair);
            // Few pairs are shared out, unless they are too small to repay waking a thread.
            total >= if pair + 1 - start >= share { quota.least_bytes } else { quota.bytes }
        };
        let end = list.end.min(start + most_pairs);
        (start..end).find(is_full).map_or(end, |last| last + 1)
    };
    // One pair may be many times a block's quota, and its result as large.
    let mut taken = 0;
    let fits = |block: &Range<usize>| {
        taken += block.clone().map(&bytes).sum::<usize>();
        taken <= workers.engine().memory() / BYTES_A_LETTER
    };
    let mut blocks = cut(list.clone(), take);
    let mut batch: Vec<_> = blocks.by_ref().take(workers.threads).collect();
    batch.extend(blocks.take(workers.threads * (BLOCKS_A_WORKER - 1)).take_while(fits));
    batch
}
