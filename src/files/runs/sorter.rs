//! Puts records of a few words in order, in bounded memory.

use std::path::Path;
use std::sync::Mutex;

use crate::engine::lock::lock;
use crate::files::sorted_lists::SortedLists;
use crate::{Engine, Result};

pub(super) struct Sorter<'a, const WORDS: usize> {
    engine: &'a Engine,
    lists: Mutex<SortedLists<'a>>,
    /// The records that a thread may hold.
    most_held: usize,
}

impl<'a, const WORDS: usize> Sorter<'a, WORDS> {
    pub(super) fn new(
        engine: &'a Engine,
        folder: Option<&Path>,
        thread_bytes: usize,
    ) -> Result<Self> {
        // In the end they are copied into one array.
        let most_held = (thread_bytes / 2 / size_of::<[u64; WORDS]>()).max(1);
        Ok(Self { engine, lists: SortedLists::new(engine, folder)?.into(), most_held })
    }

    /// Moves some records to those that a thread holds.
    pub(super) fn add(
        &self,
        held: &mut Vec<[u64; WORDS]>,
        more: &mut Vec<[u64; WORDS]>,
    ) -> Result<()> {
        held.append(more);
        if held.len() < self.most_held {
            return Ok(());
        }
        held.sort_unstable();
        self.spill(held).map(|()| held.clear())
    }

    /// Big-endian words ascend as their bytes do.
    fn spill(&self, sorted: &[[u64; WORDS]]) -> Result<()> {
        lock(&self.lists).add(sorted.iter().map(|record| (Bytes(record.map(u64::to_be_bytes)), 1)))
    }

    /// Hands `take` the different records in ascending order, some at a time.
    pub(super) fn read(
        self,
        held: Vec<Vec<[u64; WORDS]>>,
        mut take: impl FnMut(&[[u64; WORDS]]) -> Result<()>,
    ) -> Result<()> {
        let (mut records, piece) =
            (self.engine.concat(held), self.most_held.min(64 << 10) * self.engine.threads());
        self.engine.sort_by(&mut records, Ord::cmp);
        if lock(&self.lists).is_empty() {
            records.dedup();
            return records.chunks(piece).try_for_each(take);
        }
        self.spill(&records)?;
        records.clear();
        lock(&self.lists).read(&mut |key, _| {
            records.push(std::array::from_fn(|word| u64::from_be_bytes(key.as_chunks().0[word])));
            if records.len() < piece { Ok(()) } else { take(&records).map(|()| records.clear()) }
        })?;
        take(&records)
    }
}

struct Bytes<const WORDS: usize>([[u8; 8]; WORDS]);

impl<const WORDS: usize> AsRef<[u8]> for Bytes<WORDS> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_flattened()
    }
}
