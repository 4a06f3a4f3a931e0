//! Which sequences are equal.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::groups::Groups;
use super::tree::slot_of;
use crate::Engine;
use crate::align::strings::{STRINGS_AT_ONCE, Strings};
use crate::engine::hash::GOLDEN;
use crate::engine::memory::in_huge_pages;
use crate::engine::simd::{low_bits, set_bits};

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
            (rows.len().div_ceil(threads), threads * (1 + rows.len() / (threads * ROWS_A_TABLE)));
        let hasher = DefaultHashBuilder::default();
        let dealt = engine.on_threads(threads, |thread| {
            let own = thread * share..rows.len().min((thread + 1) * share);
            let hashed = own.map(|row| (hasher.hash_one(rows.get(row)) as u32, row as u32));
            Groups::by_key(tables, hashed.collect(), |&(hash, _)| {
                slot_of(u64::from(hash) << 32, tables)
            })
        });
        // For a row that repeats another, one more than the first.
        let earliest: Vec<AtomicU32> = in_huge_pages(bytemuck::zeroed_vec(rows.len()));
        engine.on_threads(threads, |thread| {
            let (mut seen, widened) =
                (HashTable::with_capacity(rows.len() / tables), |&(hash, _): &(u32, u32)| {
                    u64::from(hash).wrapping_mul(GOLDEN)
                });
            for table in (thread..tables).step_by(threads) {
                seen.clear();
                for own @ &(hash, row) in dealt.iter().flat_map(|tables| tables.get(table)) {
                    let is_equal = |&(other, first): &(u32, u32)| {
                        other == hash && rows.get(first as usize) == rows.get(row as usize)
                    };
                    let first = seen.entry(widened(own), is_equal, widened).or_insert(*own).get().1;
                    if first != row {
                        earliest[row as usize].store(first + 1, Relaxed);
                    }
                }
            }
        });

        Self::numbered(engine, &earliest)
    }

    /// A sequence's number is how many first rows precede its own.
    fn numbered(engine: &Engine, earliest: &[AtomicU32]) -> Self {
        const BITS: usize = u64::BITS as usize;

        let earlier = |row: &AtomicU32| (row.load(Relaxed) as usize).checked_sub(1);
        let are_first =
            engine.filled(earliest.len().div_ceil(BITS), STRINGS_AT_ONCE / BITS, |start, words| {
                for (word, rows) in words.iter_mut().zip(earliest[start * BITS..].chunks(BITS)) {
                    *word = rows
                        .iter()
                        .rfold(0, |bits, row| bits << 1 | u64::from(earlier(row).is_none()));
                }
            });
        let mut count = 0;
        let before = Vec::from_iter(are_first.iter().map(|word: &u64| {
            count += word.count_ones();
            count - word.count_ones()
        }));
        let numbers = engine.filled(earliest.len(), STRINGS_AT_ONCE, |start, numbers| {
            for (number, row) in numbers.iter_mut().zip(start..) {
                let first = earlier(&earliest[row]).unwrap_or(row);
                *number = before[first / BITS]
                    + (are_first[first / BITS] & low_bits(first % BITS)).count_ones();
            }
        });
        let firsts = engine.filled(count as usize, STRINGS_AT_ONCE, |start, firsts| {
            let word = before.partition_point(|&before| before as usize <= start) - 1;
            let rows = (word..are_first.len())
                .flat_map(|at| set_bits(are_first[at]).map(move |bit| at * BITS + bit));
            let rows = rows.skip(start - before[word] as usize);
            firsts.iter_mut().zip(rows).for_each(|(first, row)| *first = row as u32);
        });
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
    pub(in crate::align) fn of(&self, engine: &Engine, rows: Strings) -> Strings {
        if self.has_repeats() { rows.picked(engine, &self.firsts) } else { rows }
    }
}
