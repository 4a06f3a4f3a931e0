//! Some of a text's letters, which are searched in its place: those that are no gap marks, or those
//! in a slice of each record.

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
    /// No hit crosses from one of these stretches to the next.
    pub(super) fn of(text: &[u8], stretches: &[Range<usize>], skips_gaps: bool) -> Self {
        let mut excerpt = Self::default();
        for stretch in stretches {
            let (own, mut start, before) =
                (&text[stretch.clone()], stretch.start, excerpt.runs.len());
            match skips_gaps {
                true => own.split(|&letter| is_gap(letter)).for_each(|run| {
                    excerpt.add(run, start);
                    start += run.len() + 1;
                }),
                false => excerpt.add(own, start),
            }
            if excerpt.runs.len() > before && stretch.end < text.len() {
                excerpt.letters.push(b'\n');
            }
        }
        excerpt
    }

    fn add(&mut self, run: &[u8], start: usize) {
        if !run.is_empty() {
            self.runs.push([self.letters.len(), start]);
            self.letters.extend_from_slice(run);
        }
    }

    /// Those of its letters that lie in a stretch of the text.
    pub(super) fn places_of(&self, stretch: Range<usize>) -> Range<usize> {
        self.place_of(stretch.start)..self.place_of(stretch.end)
    }

    /// Its first letter from a place of the text on.
    fn place_of(&self, in_text: usize) -> usize {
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
