//! The groups whose names hash alike, each with its open run.

use std::ops::Range;

use super::batch::Batch;
use super::options::Runs;
use super::tracker::{Run, Tracker};
use crate::count::strings::Table;
use crate::engine::simd::fetch;
use crate::formats::fault::Fault;
use crate::formats::numbers::series::value;

/// With so many, each takes under 2 MB for a million groups in all. The key of a group is its first row times this, plus its partition.
pub(super) const PARTITIONS: usize = 64;
/// What a group takes beside its name: a slot in a table and an open run, each with room to grow, and a place in the list of names.
pub(super) const GROUP_BYTES: usize = 200;

/// A run in words that sort it: the key of its group, its indices, its values and its length.
pub(super) type PackedRun = [u64; 6];
/// Twice the key of its group, plus 1 unless it is negative; and then its word.
pub(super) type PackedValue = [u64; 2];

pub(super) fn packed(run: Run) -> PackedRun {
    let Run { group, indices: [start, end], values: [first, last], length } = run;
    [group, start, end, first as u64, last as u64, length]
}

/// The number of a row from 0, and what is wrong with it.
pub(super) type RowFault = (u64, Fault);

pub(super) struct Partition {
    number: usize,
    /// One more than the place of each name's group.
    names: Table,
    /// In the order of their keys.
    open: Vec<Run>,
    /// The memory of the groups.
    pub(super) bytes: usize,
    /// The runs that have ended, or for a job that sorts the values.
    pub(super) runs: Vec<PackedRun>,
    pub(super) values: Vec<PackedValue>,
    /// It is empty until the partition has been finished.
    pub(super) list: NameList,
}

impl Partition {
    pub(super) fn new(number: usize) -> Self {
        let (open, bytes, runs, values, list) = Default::default();
        Self { number, names: Table::shared(), open, bytes, runs, values, list }
    }

    pub(super) fn groups(&self) -> usize {
        self.open.len()
    }

    /// Adds its rows of some batches to their groups' runs. Each batch comes with the number of the rows before it.
    pub(super) fn add(
        &mut self,
        job: &Runs,
        tracker: &Tracker,
        batches: &[(u64, Batch)],
        is_signed: bool,
    ) -> Result<(), RowFault> {
        let (open, mut numbers) = (&mut self.open, Vec::new());
        for (before, batch) in batches {
            batch.fetch(self.number);
            let own = batch.partition(self.number);
            let (rows, name) =
                (&batch.rows[own.clone()], |index| batch.names.span(own.start + index));
            self.names.visit(&batch.names.bytes, rows.len(), name, |index, number| {
                if *number == 0 {
                    let group =
                        (before + rows[index].0 as u64) * PARTITIONS as u64 + self.number as u64;
                    open.push(Run { group, ..Run::default() });
                    (*number, self.bytes) =
                        (open.len() as u64, self.bytes + GROUP_BYTES + name(index).len());
                }
                fetch(open, *number as usize - 1);
                numbers.push(*number as usize - 1);
            });
            for (&(place, word), number) in rows.iter().zip(numbers.drain(..)) {
                let (open, value) = (&mut open[number], value(word, is_signed));
                if job.sort {
                    self.values.push([2 * open.group + u64::from(value >= 0), word]);
                } else if job.gaps && open.length > 0 && value < open.values[1] {
                    return Err((
                        before + place as u64,
                        tracker.notation.falls(value, open.values[1]),
                    ));
                } else if let Some(run) = tracker.push(open, value) {
                    self.runs.push(packed(run));
                }
            }
        }
        Ok(())
    }

    /// The first row of each group, and the bytes that the group takes.
    pub(super) fn sizes(&self) -> impl Iterator<Item = (u64, usize)> {
        self.names.iter().map(|(name, number)| {
            (self.open[number as usize - 1].group / PARTITIONS as u64, GROUP_BYTES + name.len())
        })
    }

    /// Ends the open runs, and leaves nothing of the groups but their names.
    pub(super) fn finish(&mut self, tracker: &Tracker) {
        let (names, open) = (std::mem::take(&mut self.names), std::mem::take(&mut self.open));
        let NameList { groups, bytes } = &mut self.list;
        groups.extend(open.iter().map(|run| (run.group, 0..0)));
        for (name, number) in names.iter() {
            groups[number as usize - 1].1 = bytes.len()..bytes.len() + name.len();
            bytes.extend_from_slice(name);
        }
        self.runs.extend(open.into_iter().filter_map(|open| tracker.finish(open)).map(packed));
    }
}

/// The names of the groups, by their partitions.
pub(super) struct Names(pub(super) Vec<NameList>);

#[derive(Default)]
pub(super) struct NameList {
    /// Each key, and where its name is.
    groups: Vec<(u64, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Names {
    pub(super) fn of(&self, group: u64) -> &[u8] {
        let NameList { groups, bytes } = &self.0[group as usize % PARTITIONS];
        &bytes[groups[groups.partition_point(|(key, _)| *key < group)].1.clone()]
    }
}
