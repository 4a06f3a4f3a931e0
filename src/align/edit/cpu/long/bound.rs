//! Tells which cells a best path may pass through.
//!
//! A cell is ruled out when its cost and the gaps still to come exceed the limit. That leaves an
//! area of about the distance times the length. One good path rules out far more, by the idea
//! behind A*PA's seeds and match pruning (Groot Koerkamp and Ivanov 2024). Cut the query into
//! seeds. A seed that occurs in the target nowhere but on the good path costs an edit on every
//! other path. So a path that is away from the good one, and is to rejoin it at no greater cost,
//! can have spent only so much. That gives each row a *ceiling* on the cost of its cells.

use std::ops::RangeInclusive;

use super::edge::ROWS;
use crate::align::cigar::{Edit, unpack};
use crate::align::edit::planes::Planes;
use crate::align::edit::task::Task;
use crate::align::{Mode, Operation};
use crate::engine::hash::GOLDEN;

/// Seeds cost about as much as a band this wide, so they pay only above such a distance.
const LEAST_COST_FOR_SEEDS: usize = 8192;
/// Seeds prove one edit in ten letters at best, which is no help when the edits are much denser.
const LEAST_LETTERS_AN_EDIT: usize = 6;
/// The table of seeds takes a byte for each of 4 to this power.
const LONGEST_SEED: usize = 13;

pub(super) struct Bound {
    mode: Mode,
    excess: isize,
    pub(super) limit: usize,
    /// For each piece of rows, or none. They never fall.
    ceilings: Vec<usize>,
    /// About how many rows of a column are left, on average.
    pub(super) width: usize,
}

impl Bound {
    pub(super) fn new(task: &Task, mode: Mode, limit: usize) -> Self {
        let least = mode.cost_range(task.target.len, task.query.len).0;
        let width = if mode == Mode::Global { (limit + least) / 2 } else { 2 * limit };
        let width = width.min(task.query.len);
        Self { mode, excess: task.excess(), limit, ceilings: Vec::new(), width }
    }

    /// Whether a best path may touch this rectangle, none of whose cells costs less than `least`.
    #[inline(always)]
    pub(super) fn allows(
        &self,
        rows: RangeInclusive<usize>,
        columns: RangeInclusive<usize>,
        least: isize,
    ) -> bool {
        let insertions = *columns.start() as isize - *rows.end() as isize - self.excess;
        let deletions = self.excess - (*columns.end() as isize - *rows.start() as isize);
        let gaps = insertions.max(if self.mode == Mode::Global { deletions } else { 0 }).max(0);
        let ceiling = self.ceilings.get(rows.end().saturating_sub(1) / ROWS);
        least + gaps <= self.limit as isize && ceiling.is_none_or(|&most| least <= most as isize)
    }

    /// Whether a path of the limit's cost is worth tracing for [`Self::lower_ceilings`].
    pub(super) fn wants_path(&self, task: &Task, memory: usize) -> bool {
        let len = seed_length(self.limit);
        let bytes = (1 << (2 * len)) + task.query.len / len * size_of::<Seed>();
        self.limit >= LEAST_COST_FOR_SEEDS
            && self.limit * LEAST_LETTERS_AN_EDIT <= task.query.len
            && bytes + self.limit * size_of::<Edit>() <= memory
    }

    /// Sets the ceilings from any global path.
    #[inline(always)]
    pub(super) fn lower_ceilings(&mut self, planes: &Planes, task: &Task, path: &[Edit]) {
        let len = seed_length(self.limit);
        let (mut seeds, mut cost) = seeds_along(path, task.query.len, len);
        mark_costly(planes, task, cost, len, &mut seeds);

        // A path that has spent more than `ceiling` by the start of a seed cannot catch up.
        let (mut ceiling, mut slack) = (cost, 0);
        self.ceilings = vec![cost; task.query.len.div_ceil(ROWS)];
        for (index, seed) in seeds.iter().enumerate().rev() {
            let pieces = (index * len).div_ceil(ROWS)..((index + 1) * len).div_ceil(ROWS);
            for piece in pieces.filter_map(|boundary| boundary.checked_sub(1)) {
                if let Some(place) = self.ceilings.get_mut(piece) {
                    *place = ceiling;
                }
            }
            slack += ceiling - cost;
            ceiling = cost.max(ceiling.saturating_sub(seed.is_costly.into()));
            cost -= seed.edits;
        }
        self.width = self.width.min(2 * slack / seeds.len());
    }
}

#[derive(Clone, Copy, Default)]
struct Seed {
    /// What the good path spends in its rows.
    edits: usize,
    is_on_path: bool,
    /// Whether it matches nowhere off the good path.
    is_costly: bool,
}

/// Long enough that one seed in sixteen meets its like by chance in a band of DNA this wide.
fn seed_length(width: usize) -> usize {
    ((width.max(1).ilog2() as usize + 5) / 2).min(LONGEST_SEED)
}

/// The seeds of a query, with one more for the letters left over, and the path's cost.
fn seeds_along(path: &[Edit], rows: usize, len: usize) -> (Vec<Seed>, usize) {
    let mut seeds = vec![Seed::default(); rows / len + 1];
    let (mut row, mut cost) = (0usize, 0);
    for (operation, count) in unpack(path) {
        if operation == Operation::Match {
            let start = row;
            row += count as usize;
            (start.div_ceil(len)..row / len).for_each(|seed| seeds[seed].is_on_path = true);
            continue;
        }
        for _ in 0..count {
            row += usize::from(operation != Operation::Deletion);
            seeds[row.saturating_sub(1) / len].edits += 1;
            cost += 1;
        }
    }
    (seeds, cost)
}

/// The counter of the word of `len` letters at `at`. No two words of plain DNA share one.
#[inline(always)]
fn slot(planes: &Planes, at: usize, len: usize) -> usize {
    let word = |plane| planes.bytes().bits(plane, at) & ((1 << len) - 1);
    let mix = |mix: u64, plane| (mix ^ word(plane)).wrapping_mul(GOLDEN);
    let rest = (2..planes.count).fold(0, mix) >> (64 - 2 * len);
    ((word(0) | word(1) << len) ^ rest) as usize
}

/// Counts the target's words in the band that holds all paths of this cost, as it slides. Words
/// that share a counter only make seeds seem cheaper.
#[inline(always)]
fn mark_costly(planes: &Planes, task: &Task, cost: usize, len: usize, seeds: &mut [Seed]) {
    let mut counts = vec![0u8; 1 << (2 * len)];
    let band = task.band(Mode::Global, task.width_for(Mode::Global, cost));
    let words = (task.target.len + 1).saturating_sub(len) as isize;
    let (mut entered, mut left) = (0, 0);
    for (index, seed) in seeds[..task.query.len / len].iter_mut().enumerate() {
        let first = (index * len) as isize + band.first;
        while entered < words.min(first + band.width as isize) {
            let count = &mut counts[slot(planes, task.target.start + entered as usize, len)];
            *count = count.saturating_add(1);
            entered += 1;
        }
        while left < entered.min(first) {
            // A counter that has been full has lost its count, and stays full.
            let count = &mut counts[slot(planes, task.target.start + left as usize, len)];
            *count -= u8::from(*count < u8::MAX);
            left += 1;
        }
        seed.is_costly =
            counts[slot(planes, task.query.start + index * len, len)] <= seed.is_on_path.into();
    }
}
