//! Counts any number of 64-bit keys in bounded memory.
//!
//! Each thread gathers keys in a piece. A full piece goes into the thread's table while their range
//! is small, and otherwise joins the batch. A batch that has filled its memory is counted and
//! spilled as a sorted list. In the end, a lone batch is counted straight to the reader, and
//! anything else is merged.

use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;

use super::spill::{FAN_IN, Merge, Spill, Stretch, pack};
use crate::count::wide::buckets::{self, Bucket};
use crate::count::wide::sort::Sorter;
use crate::count::wide::table::{Extent, MOST_TABLE, Table, Tabulate};
use crate::count::wide::{Counted, MOST_BUCKET, PIECE};
use crate::engine::Schedule;
use crate::engine::lock::lock;
use crate::engine::memory::in_huge_pages;
use crate::engine::scan::{Turns, scan};
use crate::files::temp_folder::TempFolder;
use crate::{Engine, Error, Result, Stage};

const ALL_KEYS: RangeInclusive<u64> = 0..=u64::MAX;

/// What a counter may use.
pub(super) struct Means {
    pub(super) threads: usize,
    /// The keys that a thread may hold in each of its buffers.
    pub(super) thread_keys: usize,
    pub(super) batch_bytes: usize,
    pub(super) folder: TempFolder,
}

/// A thread's keys.
#[derive(Default)]
pub(super) struct Collector {
    piece: Vec<u64>,
    table: Table,
}

#[derive(Default)]
struct Store {
    batch: Vec<Vec<u64>>,
    extent: Extent,
    /// Emptied pieces, whose pages are dear to fault in again.
    spare: Vec<Vec<u64>>,
    /// In falling order of their generations.
    spills: Vec<Spill>,
}

pub(super) struct Counter<'a> {
    engine: &'a Engine,
    /// For the sorts, whose speed is not that of the reading.
    schedule: Schedule<'a>,
    means: Means,
    piece_keys: usize,
    store: Mutex<Store>,
}

impl<'a> Counter<'a> {
    pub(super) fn new(engine: &'a Engine, means: Means) -> Result<Self> {
        let schedule = Schedule::new(engine, means.threads)?;
        let piece_keys = (4 * schedule.chunk_size(0)).min(PIECE).min(means.thread_keys);
        Ok(Self { engine, schedule, means, piece_keys, store: Mutex::default() })
    }

    /// Takes the keys that `keys` appends for any range of so many items, at most one for each.
    pub(super) fn add(
        &self,
        own: &mut Collector,
        items: usize,
        keys: impl Fn(Range<usize>, &mut Vec<u64>),
    ) -> Result<()> {
        let mut start = 0;
        while start < items {
            if own.piece.capacity() == 0 {
                let spare = lock(&self.store).spare.pop();
                own.piece =
                    spare.unwrap_or_else(|| in_huge_pages(Vec::with_capacity(self.piece_keys)));
            }
            let end = items.min(start + self.piece_keys - own.piece.len());
            self.engine.monitor().time(Stage::Kernel, || keys(start..end, &mut own.piece));
            if own.piece.len() >= self.piece_keys - self.piece_keys / 64 {
                self.take_piece(own)?;
            }
            start = end;
        }
        Ok(())
    }

    fn take_piece(&self, Collector { piece, table }: &mut Collector) -> Result<()> {
        let extent = Extent::of(self.engine.level(), piece);
        if table.cover(extent, MOST_TABLE.min(self.piece_keys)) {
            self.engine.monitor().algorithm(Tabulate::ALGORITHM);
            self.schedule.run(&Tabulate, bytemuck::cast_slice(piece), table)?;
            piece.clear();
            return Ok(());
        }
        let mut store = lock(&self.store);
        store.extent = store.extent.with(extent);
        store.batch.push(std::mem::take(piece));
        if (store.batch.len() + 1) * self.piece_keys * size_of::<u64>() > self.means.batch_bytes {
            self.spill_batch(&mut store, 0)?;
        }
        Ok(())
    }

    /// Counts the batch into a list that stays in memory up to so many bytes.
    fn spill_batch(&self, store: &mut Store, in_memory: usize) -> Result<()> {
        let mut batch = Sorted {
            counter: self,
            parts: Parts::Buckets(self.cut(&mut store.batch, store.extent)?),
        };
        let spill = batch.spill(in_memory, 0)?;
        drop(batch);
        store.batch.iter_mut().for_each(Vec::clear);
        store.spare.append(&mut store.batch);
        store.extent = Extent::default();
        self.keep(&mut store.spills, spill, in_memory)
    }

    /// Adds a list. So many of one generation are merged into one of the next.
    fn keep(&self, spills: &mut Vec<Spill>, spill: Spill, in_memory: usize) -> Result<()> {
        spills.push(spill);
        while let Some([first, .., last]) = spills.last_chunk::<FAN_IN>()
            && first.generation == last.generation
        {
            self.merge_last(spills, FAN_IN, in_memory)?;
        }
        Ok(())
    }

    fn merge_last(&self, spills: &mut Vec<Spill>, count: usize, in_memory: usize) -> Result<()> {
        let last = spills.split_off(spills.len() - count);
        let generation = last[0].generation + 1;
        spills.push(
            Sorted { counter: self, parts: Parts::Spills(last) }.spill(in_memory, generation)?,
        );
        Ok(())
    }

    fn cut<'k>(&self, batch: &'k mut [Vec<u64>], extent: Extent) -> Result<Vec<Bucket<'k>>> {
        self.engine.monitor().algorithm(Bucket::ALGORITHM);
        // A key and its count are held a few times over, and as a row too.
        buckets::cut(
            &self.schedule,
            batch,
            extent,
            (self.means.thread_keys / 2).clamp(1, MOST_BUCKET),
        )
    }

    /// Takes the threads' last keys. `batch` is room for the result to borrow.
    pub(super) fn finish<'k>(
        &'k self,
        collectors: impl Iterator<Item = Collector>,
        batch: &'k mut Vec<Vec<u64>>,
    ) -> Result<Sorted<'k>> {
        let mut store = Store { spare: Vec::new(), ..std::mem::take(&mut *lock(&self.store)) };
        let mut tables = Vec::new();
        for Collector { piece, table } in collectors {
            store.extent = store.extent.with(Extent::of(self.engine.level(), &piece));
            store.batch.push(piece);
            tables.extend(Some(table).filter(|table| !table.is_empty()));
        }
        if tables.is_empty() && store.spills.is_empty() {
            *batch = store.batch;
            return Ok(Sorted {
                counter: self,
                parts: Parts::Buckets(self.cut(batch, store.extent)?),
            });
        }

        let used = store.batch.iter().map(|piece| size_of_val(&piece[..])).sum();
        let in_memory = self.means.batch_bytes.saturating_sub(used) / 2 / (tables.len() + 1);
        self.spill_batch(&mut store, in_memory)?;
        store.spare.clear();
        for table in tables {
            let (mut spill, mut blocks) = (self.new_spill(in_memory, 0), Vec::new());
            pack(&table.counted(), &mut blocks);
            spill.append(&blocks).map_err(|cause| self.failure(cause))?;
            self.keep(&mut store.spills, spill, in_memory)?;
        }
        while let Some(excess @ 1..) = store.spills.len().checked_sub(FAN_IN) {
            self.merge_last(&mut store.spills, FAN_IN.min(excess + 1), in_memory)?;
        }
        Ok(Sorted { counter: self, parts: Parts::Spills(store.spills) })
    }

    fn new_spill(&self, in_memory: usize, generation: u32) -> Spill {
        Spill::new(tempfile::spooled_tempfile_in(in_memory, &self.means.folder.0), generation)
    }

    fn failure(&self, cause: std::io::Error) -> Error {
        self.means.folder.failure(cause)
    }
}

enum Parts<'a> {
    Buckets(Vec<Bucket<'a>>),
    Spills(Vec<Spill>),
}

/// A range of keys that one thread counts.
enum Part<'a> {
    Bucket(&'a Bucket<'a>),
    Stretch(Stretch),
}

/// All the keys, which can be read in order any number of times.
pub(super) struct Sorted<'a> {
    counter: &'a Counter<'a>,
    parts: Parts<'a>,
}

impl Sorted<'_> {
    /// Hands `prepare` the counts of the keys in a range, in parts and on many threads. `deliver`
    /// then gets the parts in their order. Returns each thread's state.
    pub(super) fn read<S: Default + Send>(
        &mut self,
        keys: RangeInclusive<u64>,
        prepare: impl Fn(&mut Counted, &mut S) + Sync,
        mut deliver: impl FnMut(&Counted, &mut S) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        let counter @ Counter { engine, schedule, .. } = self.counter;
        let parts: Box<dyn Iterator<Item = Result<Part<'_>>> + Send> = match &mut self.parts {
            Parts::Buckets(buckets) => {
                Box::new(buckets.iter().map(|bucket| Ok(Part::Bucket(bucket))))
            }
            Parts::Spills(spills) => {
                engine.monitor().algorithm("a merge of sorted lists");
                let merge = Merge::new(spills).map_err(|cause| counter.failure(cause))?;
                Box::new(merge.map(|stretch| {
                    stretch.map(Part::Stretch).map_err(|cause| counter.failure(cause))
                }))
            }
        };
        let reaches_in = |part: &Result<Part<'_>>| match part {
            Ok(Part::Bucket(Bucket { extent, .. }) | Part::Stretch(Stretch { extent, .. })) => {
                extent.low <= *keys.end() && *keys.start() <= extent.high
            }
            Err(_) => true,
        };
        let count =
            |part: Result<Part<'_>>,
             ((sorter, entries), counted, state): &mut ((Sorter, Vec<_>), Counted, S)| {
                engine.monitor().check()?;
                match part? {
                    Part::Bucket(bucket) => bucket.count(schedule, sorter, counted)?,
                    Part::Stretch(stretch) => {
                        engine.monitor().time(Stage::Kernel, || stretch.count(entries, counted))
                    }
                }
                counted.clip(&keys);
                engine.monitor().time(Stage::Writing, || prepare(counted, state));
                Ok(())
            };
        let mut parts = parts.filter(reaches_in).fuse();
        let threads = schedule.threads().min(parts.size_hint().1.unwrap_or(usize::MAX)).max(1);
        let mut states = Vec::from_iter((0..threads).map(|_| Default::default()));
        let turns = Turns::new(&mut deliver);
        scan(
            engine,
            &mut states,
            |_| parts.next(),
            |ticket, part, own| {
                count(part, own)?;
                let (_, counted, state) = own;
                ticket.in_turn(&turns, |deliver| {
                    engine.monitor().time(Stage::Writing, || deliver(counted, state))
                })
            },
        )?;
        Ok(states.into_iter().map(|(.., state)| state).collect())
    }

    fn spill(&mut self, in_memory: usize, generation: u32) -> Result<Spill> {
        let (counter, mut spill) = (self.counter, self.counter.new_spill(in_memory, generation));
        self.read(
            ALL_KEYS,
            |counted, blocks| pack(counted, blocks),
            |_, blocks: &mut Vec<u8>| {
                spill
                    .append(blocks)
                    .map(|()| blocks.clear())
                    .map_err(|cause| counter.failure(cause))
            },
        )?;
        Ok(spill)
    }
}
