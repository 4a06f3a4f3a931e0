//! Puts records of a few words in order, in bounded memory.

use std::cmp::Ordering;
use std::path::Path;

use crate::engine::arrays::pieces;
use crate::engine::map::map;
use crate::files::sorted_lists::SortedLists;
use crate::{Engine, Result};

/// The records that a thread takes at a time, once they are sorted.
pub(super) const PIECE: usize = 8 << 10;

/// Its user holds the records, in any number of lists. Records that differ must do so in their first two words.
pub(super) struct Sorter<'a, const WORDS: usize> {
    engine: &'a Engine,
    spilled: SortedLists<'a>,
    most_held: usize,
}

impl<'a, const WORDS: usize> Sorter<'a, WORDS> {
    pub(super) fn new(engine: &'a Engine, folder: Option<&Path>, bytes: usize) -> Result<Self> {
        // A list that grows may take twice their room.
        let most_held = bytes / 2 / size_of::<[u64; WORDS]>();
        Ok(Self { engine, spilled: SortedLists::new(engine, folder)?, most_held })
    }

    pub(super) fn spill_if_full(&mut self, held: Vec<&mut Vec<[u64; WORDS]>>) -> Result<()> {
        if held.iter().map(|list| list.len()).sum::<usize>() <= self.most_held {
            return Ok(());
        }
        self.spill(&self.each_sorted(held.into_iter().map(std::mem::take).collect()))
    }

    fn each_sorted(&self, mut held: Vec<Vec<[u64; WORDS]>>) -> Vec<Vec<[u64; WORDS]>> {
        self.engine.for_each(held.iter_mut(), |list| {
            list.sort_unstable_by(order);
            list.dedup();
        });
        held
    }

    /// Big-endian words ascend as their bytes do.
    fn spill(&mut self, sorted: &[Vec<[u64; WORDS]>]) -> Result<()> {
        let records = pieces(sorted, PIECE, order).flat_map(merged);
        self.spilled.add(records.map(|record| (Bytes(record.map(u64::to_be_bytes)), 1)))
    }

    /// Has the threads `prepare` the different records, a piece at a time, and delivers the results in ascending order.
    pub(super) fn read<T: Send>(
        mut self,
        held: Vec<Vec<[u64; WORDS]>>,
        prepare: impl Fn(Vec<[u64; WORDS]>) -> Result<T> + Sync,
        mut deliver: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let (engine, held) = (self.engine, self.each_sorted(held));
        let piece = (self.most_held / engine.threads()).clamp(1, PIECE);
        if self.spilled.is_empty() {
            return map(
                engine,
                2 * engine.threads(),
                pieces(&held, piece, order),
                |lists| prepare(merged(lists)),
                deliver,
            );
        }
        self.spill(&held)?;
        drop(held);
        let mut records = Vec::new();
        let mut take = |records: &mut Vec<_>| {
            map(
                engine,
                engine.threads(),
                records.chunks(piece),
                |own| prepare(own.to_vec()),
                &mut deliver,
            )
            .map(|()| records.clear())
        };
        self.spilled.read(&mut |key, _| {
            records.push(std::array::from_fn(|word| u64::from_be_bytes(key.as_chunks().0[word])));
            if records.len() < piece * engine.threads() { Ok(()) } else { take(&mut records) }
        })?;
        take(&mut records)
    }
}

fn merged<const WORDS: usize>(lists: Vec<&[[u64; WORDS]]>) -> Vec<[u64; WORDS]> {
    let mut records = lists.concat();
    // This sort merges the runs that it finds.
    records.sort_by(order);
    records.dedup();
    records
}

#[inline(always)]
fn order<const WORDS: usize>(one: &[u64; WORDS], other: &[u64; WORDS]) -> Ordering {
    let key = |record: &[u64; WORDS]| u128::from(record[0]) << u64::BITS | u128::from(record[1]);
    key(one).cmp(&key(other))
}

struct Bytes<const WORDS: usize>([[u8; 8]; WORDS]);

impl<const WORDS: usize> AsRef<[u8]> for Bytes<WORDS> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_flattened()
    }
}
