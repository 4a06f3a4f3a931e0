//! Takes the rows of a table to the partitions of their groups.
//!
//! Rows wait until there are some for each group. In a *round*, the threads then take a partition each, which stays in
//! the cache while its rows are added in their order.

use std::sync::Mutex;

use super::batch::{Batch, Parsed};
use super::options::Runs;
use super::partition::{
    GROUP_BYTES, Names, PARTITIONS, PackedRun, PackedValue, Partition, RowFault,
};
use super::sorter::Sorter;
use super::tracker::Tracker;
use crate::engine::lock;
use crate::formats::numbers::series::Series;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Engine, Error, Result, Stage};

/// A round waits for so many rows for each group, and for at least so many in all.
const ROWS_A_GROUP: usize = 4;
const LEAST_ROWS: usize = 1 << 20;
/// A round begins sooner if the waiting rows could fill this share of the groups' memory, each as a new group with a run.
const WAITING_SHARE: usize = 4;

pub(super) struct Groups<'a> {
    job: &'a Runs,
    engine: &'a Engine,
    source: &'a Source,
    tracker: &'a Tracker,
    /// The bytes that the groups may take, and so may the records that are sorted.
    memory: usize,
    series: Series,
    rows: u64,
    waiting: Vec<(u64, Batch)>,
    waiting_bytes: usize,
    spare: Vec<Batch>,
    partitions: Vec<Partition>,
    runs: Sorter<'a, 6>,
    values: Sorter<'a, 2>,
}

/// What all the rows have come to.
pub(super) struct Finished<'a> {
    pub(super) names: Names,
    pub(super) is_signed: bool,
    pub(super) runs: Sorter<'a, 6>,
    pub(super) held_runs: Vec<Vec<PackedRun>>,
    pub(super) values: Sorter<'a, 2>,
    pub(super) held_values: Vec<Vec<PackedValue>>,
}

impl<'a> Groups<'a> {
    pub(super) fn new(
        job: &'a Runs,
        engine: &'a Engine,
        source: &'a Source,
        tracker: &'a Tracker,
        memory: usize,
    ) -> Result<Self> {
        let (series, rows, waiting, waiting_bytes, spare) = Default::default();
        Ok(Self {
            job,
            engine,
            source,
            tracker,
            memory,
            series,
            rows,
            waiting,
            waiting_bytes,
            spare,
            partitions: (0..PARTITIONS).map(Partition::new).collect(),
            runs: Sorter::new(engine, job.temp_dir.as_deref(), memory)?,
            values: Sorter::new(engine, job.temp_dir.as_deref(), memory)?,
        })
    }

    /// Takes the rows of the next chunk.
    pub(super) fn add(&mut self, parsed: &mut Parsed) -> Result<()> {
        let (before, mut trial) = (self.rows, self.series);
        self.rows += parsed.values.len() as u64;
        let mut fault = parsed.fault.take().map(|cause| (self.rows, cause));
        if parsed.extremes.iter().all(|&value| trial.admit(value).is_ok()) {
            self.series = trial;
        } else {
            fault = (before..)
                .zip(&parsed.values)
                .find_map(|(row, &value)| Some((row, self.series.admit(value).err()?)));
        }
        let batch = std::mem::replace(&mut parsed.batch, self.spare.pop().unwrap_or_default());
        self.waiting_bytes += batch.rows.len() * (GROUP_BYTES + size_of::<PackedRun>())
            + size_of_val(&*batch.names.bytes);
        self.waiting.push((before, batch));
        let count: usize = self.partitions.iter().map(|partition| partition.groups()).sum();
        let is_due = self.rows - self.waiting[0].0 >= LEAST_ROWS.max(ROWS_A_GROUP * count) as u64;
        if is_due || fault.is_some() || self.waiting_bytes > self.memory / WAITING_SHARE {
            return self.round(fault);
        }
        Ok(())
    }

    /// Adds the rows that wait. It fails at the first row that has a fault, such as the given one, or a group too many.
    pub(super) fn round(&mut self, fault: Option<RowFault>) -> Result<()> {
        let Self { job, engine, tracker, waiting, partitions, series, .. } = self;
        if waiting.is_empty() {
            return Ok(());
        }
        let faults = Mutex::new(Vec::from_iter(fault));
        engine.for_each(partitions.iter_mut(), |partition| {
            let add = || partition.add(job, tracker, waiting, series.is_signed());
            let fault = engine.monitor().time(Stage::Kernel, add).err();
            lock(&faults).extend(fault);
        });
        self.spare.extend(waiting.drain(..).map(|(_, batch)| batch));
        self.waiting_bytes = 0;
        let fault = lock(&faults).drain(..).min_by_key(|&(row, _)| row);
        self.check_size(fault.as_ref().map_or(u64::MAX, |&(row, _)| row))?;
        if let Some((row, cause)) = fault {
            return Err(self.source.damage(format!("data row {}", row + 1), cause));
        }
        self.runs.spill_if_full(self.partitions.iter_mut().map(|own| &mut own.runs).collect())?;
        self.values.spill_if_full(self.partitions.iter_mut().map(|own| &mut own.values).collect())
    }

    /// Refuses the groups of the first so many rows, if they outgrow the memory.
    fn check_size(&self, rows: u64) -> Result<()> {
        if self.partitions.iter().map(|partition| partition.bytes).sum::<usize>() <= self.memory {
            return Ok(());
        }
        let mut sizes = Vec::from_iter(
            self.partitions.iter().flat_map(Partition::sizes).filter(|&(row, _)| row < rows),
        );
        sizes.sort_unstable();
        let rooms = sizes.iter().scan(self.memory, |room, (_, bytes)| {
            room.checked_sub(*bytes).map(|left| *room = left)
        });
        match rooms.count() {
            count if count == sizes.len() => Ok(()),
            count => Err(Error::Memory {
                reason: format!("more than {count} groups must be held; raise {MEMORY}"),
            }),
        }
    }

    /// Ends the open runs, once no rows wait.
    pub(super) fn finish(self) -> Finished<'a> {
        let Self { engine, tracker, series, spare, mut partitions, runs, values, .. } = self;
        drop(spare);
        engine.for_each(partitions.iter_mut(), |partition| partition.finish(tracker));
        let (names, held_runs, held_values) =
            partitions.into_iter().map(|own| (own.list, own.runs, own.values)).collect();
        Finished {
            names: Names(names),
            is_signed: series.is_signed(),
            runs,
            held_runs,
            values,
            held_values,
        }
    }
}
