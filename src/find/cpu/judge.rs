//! Settles the candidates of the filters, and keeps the hits.
//!
//! Several pieces of a needle may propose one hit. With mismatches, only the first piece that is
//! good enough reports it. With edits, candidates mark cells of the text as suspects, and each
//! cell is judged once when the filters are done.

use std::ops::Range;

use super::edits::Myers;
use crate::find::Hit;
use crate::find::job::{Part, Sink};
use crate::find::layout::LEAST_CELL;
use crate::find::letters::Letters;
use crate::find::set::{Masks, Needle, Set, Tolerance};

/// A filter's claim that a needle's letter `offset` may lie at `at` in the text.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) needle: u32,
    pub(super) offset: usize,
    pub(super) at: usize,
    /// The number of pieces that the filter has cut the needle into.
    pub(super) pieces: usize,
}

pub(super) struct Judge<'a, 's> {
    pub(super) set: &'a Set,
    pub(super) text: Letters<'a>,
    pub(super) part: &'a Part,
    pub(super) sink: &'a mut Sink<'s>,
    /// Needles, and where cells start in which their hits may end.
    suspects: Vec<(u32, usize)>,
    /// The hits and the suspects so far.
    held: usize,
}

impl<'a, 's> Judge<'a, 's> {
    pub(super) fn new(
        set: &'a Set,
        text: &'a [u8],
        part: &'a Part,
        sink: &'a mut Sink<'s>,
    ) -> Self {
        let text = Letters::new(text, set.needles.is_wide());
        Self { set, text, part, sink, suspects: Vec::new(), held: 0 }
    }

    /// Whether the part has failed, so that the filters may as well stop.
    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.held > self.part.most
    }

    #[inline(always)]
    pub(super) fn report(&mut self, needle: u32, place: Range<usize>, errors: usize) {
        if !self.part.own.contains(&place.start) {
            return;
        }
        match self.sink {
            Sink::Count(tally) => tally.add_one(needle),
            Sink::List(hits) => {
                self.held += 1;
                if self.held <= self.part.most {
                    let start = self.part.base + place.start as u64;
                    hits.push(Hit {
                        start,
                        len: place.len() as u32,
                        needle,
                        errors: errors as u64,
                    });
                }
            }
        }
    }

    pub(super) fn take(&mut self, candidate: Candidate) {
        match &self.set.masks {
            Some(masks) => self.suspect(masks, candidate),
            None => _ = self.count_mismatches(candidate),
        }
    }

    /// Judges the suspects. Returns how much was held, unless that was too much.
    pub(super) fn finish(mut self) -> Option<usize> {
        let set = self.set;
        if let (Some(masks), Tolerance::Edits { all_ends, .. }) =
            (&set.masks, set.needles.tolerance)
        {
            let mut suspects = std::mem::take(&mut self.suspects);
            suspects.sort_unstable();
            let width = |needle| cell_width(set.needles.get(needle));
            for run in suspects.chunk_by(|a, b| a.0 == b.0 && b.1 <= a.1 + width(a.0)) {
                if self.is_full() {
                    break;
                }
                let (needle, text) = (run[0].0, self.text);
                let ends = run[0].1..run[run.len() - 1].1 + width(needle);
                Myers::new(set, masks, needle, text)
                    .hits(ends, all_ends, |place, errors| self.report(needle, place, errors));
            }
        }
        (!self.is_full()).then_some(self.held)
    }

    /// `None` when the candidate is no hit, or is another piece's to report.
    fn count_mismatches(
        &mut self,
        Candidate { needle: id, offset, at, pieces }: Candidate,
    ) -> Option<()> {
        let (needles, text) = (&self.set.needles, self.text);
        let (needle, most) = (needles.get(id), needles.tolerance.errors());
        let own = Letters::new(needles.bytes(id), text.is_wide);
        let start =
            text.skip(at, offset, true).ok().filter(|start| self.part.own.contains(start))?;
        let (mut at, mut own_at) = (start, 0);
        let mut compare = |letters: usize, most: usize| {
            let mut wrong = 0;
            for _ in 0..letters {
                let (letter, expected) =
                    (text.read(&mut at, false)?, own.read(&mut own_at, false)?);
                wrong += usize::from(!needles.is_same(letter, expected));
                if wrong > most || needle.stops_at(letter) {
                    return None;
                }
            }
            Some(wrong)
        };

        let lead = needles.piece(id, 0, 1).start;
        compare(lead, 0)?;
        let mut errors = 0;
        for piece in (0..pieces).map(|piece| needles.piece(id, piece, pieces)) {
            let wrong = compare(piece.len(), most - errors)?;
            let is_good = wrong * pieces <= most;
            if piece.start <= offset && is_good != (offset < piece.end) {
                return None;
            }
            errors += wrong;
        }
        compare(needles.pam - lead, 0)?;
        self.report(id, start..at, errors);
        Some(())
    }

    fn suspect(&mut self, masks: &Masks, Candidate { needle: id, offset, at, .. }: Candidate) {
        let (needle, most) = (self.set.needles.get(id), self.set.needles.tolerance.errors());
        // Where a hit through this place may start, and where it may end.
        let [starts, ends] = [(offset, true), (needle.letters as usize - offset, false)].map(
            |(letters, backwards)| {
                let near =
                    self.text.toward(at, letters.abs_diff(most), backwards == (letters > most));
                [near, self.text.toward(near, 2 * most, backwards)]
            },
        );
        let ([latest, earliest], [first, last]) = (starts, ends);
        if latest < self.part.own.start || earliest >= self.part.own.end {
            return;
        }
        // A longer needle has rarer candidates, and a dearer check.
        if needle.letters <= u64::BITS
            && !Myers::new(self.set, masks, id, self.text).occurs(earliest..last)
        {
            return;
        }
        let width = cell_width(needle);
        for cell in (first / width..=last / width).map(|cell| (id, cell * width)) {
            if !self.is_full() && self.suspects.last() != Some(&cell) {
                self.suspects.push(cell);
                self.held += 1;
            }
        }
    }
}

/// Judging a cell takes three lengths of the needle more than the cell itself.
fn cell_width(needle: Needle) -> usize {
    needle.letters.max(LEAST_CELL).next_power_of_two() as usize
}
