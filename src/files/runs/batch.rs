//! A chunk's rows, set out by the partitions of their groups.

use std::ops::Range;

use crate::count::strings::hash_each;
use crate::engine::simd::{LANES, fetch};
use crate::formats::cells::Cells;
use crate::formats::fault::Fault;
use crate::formats::numbers::Notation;

/// Within a partition, the rows keep their order.
#[derive(Default)]
pub(super) struct Batch {
    /// The place in the chunk and the word of each value, and the name of its group.
    pub(super) rows: Vec<(usize, u64)>,
    pub(super) names: Cells,
    /// Where each partition starts, and where the last ends.
    starts: Vec<usize>,
}

impl Batch {
    pub(super) fn partition(&self, number: usize) -> Range<usize> {
        self.starts[number]..self.starts[number + 1]
    }

    /// Asks for the rows of a partition, which are too few for the hardware to do so.
    pub(super) fn fetch(&self, number: usize) {
        let (Range { start, end }, Cells { bytes, offsets }) =
            (self.partition(number), &self.names);
        fetch_all(&self.rows[start..end]);
        fetch_all(&offsets[start..end]);
        fetch_all(&bytes[offsets[start] as usize..offsets[end] as usize]);
    }
}

fn fetch_all<T>(items: &[T]) {
    /// Beyond that, the hardware has caught up.
    const MOST_LINES: usize = 64;

    (0..items.len())
        .step_by(LANES / size_of::<T>())
        .take(MOST_LINES)
        .for_each(|index| fetch(items, index));
}

/// What a thread has made of its chunk.
#[derive(Default)]
pub(super) struct Parsed {
    pub(super) cells: [Cells; 2],
    pub(super) batch: Batch,
    /// Those of the rows up to the first that has a fault, in their order.
    pub(super) values: Vec<i128>,
    pub(super) fault: Option<Fault>,
    /// The least and the greatest of them and 0.
    pub(super) extremes: [i128; 2],
    /// The places of each partition's rows.
    places: Vec<Vec<usize>>,
}

impl Parsed {
    /// Takes the rows in its cells, each of which has a value and then a name.
    pub(super) fn fill(&mut self, notation: Notation, partitions: usize) {
        let Self { cells, batch: Batch { rows, names, starts }, values, fault, places, .. } = self;
        values.clear();
        places.resize(partitions, Vec::new());
        *fault = cells.iter().find_map(|cells| {
            let before = values.len();
            let fault =
                (0..cells.len() / 2).find_map(|row| match cells.get(2 * row).trim_ascii() {
                    [] => Some("its value is empty".to_owned()),
                    cell => notation.parse(cell, true).map(|value| values.push(value)).err(),
                });
            hash_each(
                &cells.bytes,
                values.len() - before,
                |row| cells.span(2 * row + 1),
                |row, hash| {
                    places[(hash >> (u64::BITS - partitions.ilog2())) as usize].push(before + row);
                },
            );
            fault
        });
        rows.clear();
        starts.clear();
        for places in places {
            starts.push(rows.len());
            rows.extend(places.drain(..).map(|place| (place, values[place] as u64)));
        }
        starts.push(rows.len());
        let ([front, rest], in_front) = (&*cells, cells[0].len() / 2);
        names.gather(
            front.bytes.len() + rest.bytes.len(),
            rows.iter().map(|&(place, _)| match place.checked_sub(in_front) {
                Some(row) => (rest, 2 * row + 1),
                None => (front, 2 * place + 1),
            }),
        );
        self.extremes =
            values.iter().fold([0; 2], |[least, most], &value| [least.min(value), most.max(value)]);
    }
}
