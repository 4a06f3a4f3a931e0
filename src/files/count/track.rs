//! GC along some records that are laid end to end, in as many points as a chart can show.

use std::ops::Range;

use crate::formats::plot::{Tick, line_chart};
use crate::io::escape::printable;

/// With more, each two become one.
const MOST_POINTS: usize = 1200;
/// The starts of more records are not drawn.
const MOST_RECORDS: usize = 100;

#[derive(Default)]
pub(super) struct GcTrack {
    /// The letters, G+C and A+C+G+T of each point. All but the last have so many doublings of a window.
    points: Vec<[u64; 3]>,
    doublings: u32,
    windows: u64,
    letters: u64,
    records: Vec<Tick>,
}

impl GcTrack {
    /// Takes the next window, with its place in its record.
    pub(super) fn add(&mut self, name: &[u8], place: Range<u64>, [gc, bases]: [u64; 2]) {
        if place.start == 0 && self.records.len() <= MOST_RECORDS {
            self.records.push(Tick { at: self.letters, label: printable(name) });
        }
        if self.windows >> self.doublings == MOST_POINTS as u64 {
            let sum = |two: &[[u64; 3]]| std::array::from_fn(|index| two[0][index] + two[1][index]);
            (self.points, self.doublings) =
                (self.points.chunks(2).map(sum).collect(), self.doublings + 1);
        }
        let (index, len) = ((self.windows >> self.doublings) as usize, place.end - place.start);
        self.points.resize(index + 1, [0; 3]);
        crate::count::add(&mut self.points[index], &[len, gc, bases]);
        (self.windows, self.letters) = (self.windows + 1, self.letters + len);
    }

    pub(super) fn chart(&self, window: u64) -> String {
        let mut end = 0;
        let point = |&[len, gc, bases]: &[u64; 3]| {
            end += len;
            (bases > 0).then(|| (end as f64 - len as f64 / 2.0, gc as f64 / bases as f64))
        };
        let title =
            format!("GC in windows of {} letters", window.saturating_mul(1 << self.doublings));
        let records = if self.records.len() > MOST_RECORDS { &[] } else { &self.records[..] };
        line_chart(&title, self.letters, records, &Vec::from_iter(self.points.iter().map(point)))
    }
}
