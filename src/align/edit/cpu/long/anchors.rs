//! A guide for a good path: words that both sequences hold once, and in the same order.
//!
//! A beam cannot see across a gap that is longer than its radius, and real genomes and reads have
//! gaps of many thousand letters. The anchors on either side of one tell where it ends.

use crate::align::edit::planes::Planes;
use crate::align::edit::task::Task;
use crate::engine::hash::GOLDEN;

/// Words this long meet by chance less than once in a pair of bacterial genomes, and still survive
/// one edit in five letters often enough.
const WORD: usize = 20;
/// One word of the target in so many is looked for.
const SPACING: usize = 64;

/// Cells on a likely path, as row and column, from the first cell of the matrix to the last.
pub(super) struct Anchors(Vec<(usize, usize)>);

#[derive(Clone, Copy, Default)]
struct Sample {
    /// Never 0, which marks a free slot.
    hash: u64,
    column: usize,
    row: usize,
    /// In the query, where being in the target twice counts as two.
    occurrences: u32,
}

/// The bytes that [`Anchors::new`] needs.
pub(super) fn memory(task: &Task) -> usize {
    4 * (task.target.len / SPACING) * (size_of::<Sample>() + 8)
}

impl Anchors {
    #[inline(always)]
    pub(super) fn new(planes: &Planes, task: &Task) -> Self {
        let slots = (2 * task.target.len / SPACING + 1).next_power_of_two();
        // Few words of the query get past this filter to the table, which is too large to cache.
        let (mut table, mut filter) = (vec![Sample::default(); slots], vec![0u32; slots]);
        let home = |hash: u64| ((hash >> 32) as usize & (slots - 1), 1 << (hash >> 27 & 31));
        let find = |table: &[Sample], hash: u64| {
            let mut probes = (home(hash).0..).map(|slot| slot & (slots - 1));
            probes
                .find(|&slot| table[slot].hash == hash || table[slot].hash == 0)
                .expect("half are free")
        };
        for column in (0..task.target.len.saturating_sub(WORD)).step_by(SPACING) {
            let hash = hashes(planes, task.target.start + column)[0];
            let slot = find(&table, hash);
            table[slot] =
                Sample { hash, column, row: 0, occurrences: 2 * u32::from(table[slot].hash != 0) };
            filter[home(hash).0] |= home(hash).1;
        }
        let rows = task.query.len.saturating_sub(WORD);
        for first in (0..rows).step_by(AT_ONCE) {
            for (row, hash) in (first..rows).zip(hashes(planes, task.query.start + first)) {
                if filter[home(hash).0] & home(hash).1 != 0 {
                    let slot = find(&table, hash);
                    let Sample { hash: known, occurrences, .. } = table[slot];
                    table[slot].occurrences = occurrences.saturating_add((known == hash).into());
                    table[slot].row = row;
                }
            }
        }

        let unique = table.iter().filter(|sample| sample.occurrences == 1);
        let mut cells: Vec<_> = unique.map(|sample| (sample.row, sample.column)).collect();
        cells.sort_unstable_by_key(|&(_, column)| column);
        Self([&[(0, 0)], &longest_chain(&cells)[..], &[(task.query.len, task.target.len)]].concat())
    }

    /// From `radius` rows above the anchor before a column to as many below the one after it.
    pub(super) fn rows_at(&self, column: usize, radius: usize) -> (usize, usize) {
        let next = self.0.partition_point(|anchor| anchor.1 <= column).min(self.0.len() - 1);
        (self.0[next - 1].0.saturating_sub(radius), self.0[next].0 + radius)
    }

    /// The rows between neighbouring anchors, on average over the columns.
    pub(super) fn width(&self) -> usize {
        let area = |pair: &[(usize, usize)]| {
            (pair[1].0 - pair[0].0) as f64 * (pair[1].1 - pair[0].1) as f64
        };
        (self.0.windows(2).map(area).sum::<f64>() / self.0[self.0.len() - 1].1 as f64) as usize
    }
}

const AT_ONCE: usize = 32;

/// Of the words that start at `at` and after.
#[inline(always)]
fn hashes(planes: &Planes, at: usize) -> [u64; AT_ONCE] {
    let mut hashes = [0u64; AT_ONCE];
    for plane in 0..planes.count {
        let bits = planes.bits(plane, at);
        for (offset, hash) in hashes.iter_mut().enumerate() {
            let word = bits >> offset & ((1 << WORD) - 1);
            *hash = (hash.rotate_left(WORD as u32) ^ word << 1 | 1).wrapping_mul(GOLDEN);
        }
    }
    hashes
}

/// The most cells whose rows ascend, of cells whose columns do, by patience sorting.
fn longest_chain(cells: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // For each length, the topmost cell that ends a chain; for each cell, the one before it.
    let (mut ends, mut links) = (Vec::<usize>::new(), Vec::new());
    for (index, &(row, _)) in cells.iter().enumerate() {
        let len = ends.partition_point(|&end| cells[end].0 < row);
        links.push(len.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(len) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| links[index]);
    let mut chain: Vec<_> = chain.map(|index| cells[index]).collect();
    chain.reverse();
    chain
}
