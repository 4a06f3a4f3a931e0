//! Which sequences are equal.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::Engine;
use crate::align::strings::Strings;

/// So many repay a thread.
const ROWS_A_THREAD: usize = 16 << 10;
/// A table of so many stays in the second-level cache.
const ROWS_A_TABLE: usize = 32 << 10;

/// The different sequences are numbered in the order of their first rows.
#[derive(Debug)]
pub(in crate::align) struct Distinct {
    /// The number of each row's sequence, and the first row of each of those.
    pub(in crate::align) numbers: Vec<u32>,
    pub(in crate::align) firsts: Vec<u32>,
}

impl Distinct {
    /// There must be fewer than 2^32 rows.
    pub(in crate::align) fn new(engine: &Engine, rows: &Strings) -> Self {
        let threads = engine.threads().min(1 + rows.len() / ROWS_A_THREAD);
        let (share, tables) =
            (rows.len().div_ceil(threads), threads * rows.len().div_ceil(threads * ROWS_A_TABLE));
        let hasher = DefaultHashBuilder::default();
        let dealt = engine.on_threads(threads, |thread| {
            let mut lists = vec![Vec::new(); tables];
            for row in thread * share..rows.len().min((thread + 1) * share) {
                let hash = hasher.hash_one(rows.get(row));
                lists[(((hash >> 32) * tables as u64) >> 32) as usize]
                    .push((hash as u32, row as u32));
            }
            lists
        });
        let earliest = Vec::from_iter((0..rows.len() as u32).map(AtomicU32::new));
        engine.on_threads(threads, |thread| {
            let (mut seen, widened) =
                (HashTable::new(), |&(hash, _): &(u32, u32)| u64::from(hash) * 0x1_0000_0001);
            for table in (thread..tables).step_by(threads) {
                seen.clear();
                for own @ &(hash, row) in dealt.iter().flat_map(|lists| &lists[table]) {
                    let is_equal = |&(other, first): &(u32, u32)| {
                        other == hash && rows.get(first as usize) == rows.get(row as usize)
                    };
                    let first = seen.entry(widened(own), is_equal, widened).or_insert(*own).get().1;
                    if first != row {
                        earliest[row as usize].store(first, Relaxed);
                    }
                }
            }
        });

        let (mut numbers, mut firsts) = (Vec::with_capacity(rows.len()), Vec::new());
        for (row, first) in (0..).zip(earliest.into_iter().map(AtomicU32::into_inner)) {
            numbers.push(if first == row { firsts.len() as u32 } else { numbers[first as usize] });
            firsts.extend((first == row).then_some(row));
        }
        Self { numbers, firsts }
    }

    /// The different sequences in some of its rows, and the place of each row's among those.
    pub(super) fn within(&self, rows: Range<usize>) -> (Vec<u32>, Vec<u32>) {
        // One more than each sequence's place.
        let (mut known, mut sequences) = (vec![0; self.firsts.len()], Vec::new());
        let place = |&number: &u32| {
            if known[number as usize] == 0 {
                sequences.push(number);
                known[number as usize] = sequences.len() as u32;
            }
            known[number as usize] - 1
        };
        let places = self.numbers[rows].iter().map(place).collect();
        (sequences, places)
    }

    pub(in crate::align) fn has_repeats(&self) -> bool {
        self.firsts.len() < self.numbers.len()
    }

    /// One copy of each.
    pub(in crate::align) fn of(&self, rows: Strings) -> Strings {
        if self.has_repeats() { rows.picked(&self.firsts) } else { rows }
    }
}
