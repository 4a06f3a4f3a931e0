//! Some of a text's letters, which are searched in its place: those that are no gap marks, or those
//! near a slice of each record.

use std::ops::Range;

use crate::alphabet::is_gap;
use crate::find::Hit;

#[derive(Default)]
pub(super) struct Excerpt {
    pub(super) letters: Vec<u8>,
    /// Where each run of them starts, here and in the text.
    runs: Vec<[usize; 2]>,
}

impl Excerpt {
    pub(super) fn without_gaps(text: &[u8]) -> Self {
        let (mut excerpt, mut start) = (Self::default(), 0);
        for run in text.split(|&letter| is_gap(letter)) {
            if !run.is_empty() {
                excerpt.add(run, start);
            }
            start += run.len() + 1;
        }
        excerpt
    }

    /// No hit crosses from one of these stretches, which lie in different records, to the next.
    pub(super) fn of(text: &[u8], stretches: impl Iterator<Item = Range<usize>>) -> Self {
        let mut excerpt = Self::default();
        for stretch in stretches.filter(|stretch| !stretch.is_empty()) {
            excerpt.add(&text[stretch.clone()], stretch.start);
            excerpt.letters.push(b'\n');
        }
        excerpt
    }

    fn add(&mut self, run: &[u8], start: usize) {
        self.runs.push([self.letters.len(), start]);
        self.letters.extend_from_slice(run);
    }

    /// Its first letter from a place of the text on.
    pub(super) fn place_of(&self, in_text: usize) -> usize {
        let next = self.runs.partition_point(|run| run[1] <= in_text);
        let end = self.runs.get(next).map_or(self.letters.len(), |run| run[0]);
        self.runs[..next].last().map_or(0, |[own, start]| end.min(own + in_text - start))
    }

    /// Where one of its letters is in the text.
    pub(super) fn in_text(&self, place: usize) -> usize {
        let [own, start] = self.runs[self.runs.partition_point(|run| run[0] <= place) - 1];
        start + place - own
    }

    /// Gives hits in it, which are in order, their places in the text.
    pub(super) fn restore(&self, hits: &mut [Hit]) {
        let Some(first) = hits.first() else { return };
        let mut runs =
            &self.runs[self.runs.partition_point(|run| run[0] as u64 <= first.start) - 1..];
        for hit in hits {
            let from = |place: u64| move |run: &&[usize; 2]| run[0] as u64 <= place;
            runs = &runs[runs[1..].iter().take_while(from(hit.start)).count()..];
            let last = runs.iter().take_while(from(hit.end() - 1)).last().unwrap_or(&runs[0]);
            let [shift, last_shift] = [&runs[0], last].map(|[own, start]| (start - own) as u64);
            (hit.start, hit.len) = (hit.start + shift, hit.len + (last_shift - shift) as u32);
        }
    }
}
