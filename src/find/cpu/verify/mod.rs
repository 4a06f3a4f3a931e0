//! The last step of a search on the CPU: checks the filters' candidates exactly, and keeps the hits.
//!
//! Several pieces of a needle may propose one hit. With mismatches, only the first piece that is
//! good enough reports it. With edits, the text is cut into bins, and a candidate marks those in
//! which its hit may end. Each marked bin is verified once, when the filters are done.

mod myers;

use std::ops::Range;

use crate::find::hits::{Hit, Sink};
use crate::find::layout::LEAST_BIN;
use crate::find::letters::Letters;
use crate::find::parts::Part;
use crate::find::plan::{Needle, Peq, SetPlan, Tolerance};
use myers::Myers;

/// A filter's claim that a needle's letter `offset` may lie at `at` in the text.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) needle: u32,
    pub(super) offset: usize,
    pub(super) at: usize,
    /// The number of pieces that the filter has cut the needle into.
    pub(super) pieces: usize,
}

pub(super) struct Verifier<'a, 's> {
    pub(super) plan: &'a SetPlan,
    pub(super) text: Letters<'a>,
    pub(super) part: &'a Part,
    pub(super) sink: &'a mut Sink<'s>,
    /// Needles, and where bins start in which their hits may end.
    bins: Vec<(u32, usize)>,
    /// The hits and the marked bins so far.
    held: usize,
}

impl<'a, 's> Verifier<'a, 's> {
    pub(super) fn new(
        plan: &'a SetPlan,
        text: &'a [u8],
        part: &'a Part,
        sink: &'a mut Sink<'s>,
    ) -> Self {
        let text = Letters::new(text, plan.needles.is_wide());
        Self { plan, text, part, sink, bins: Vec::new(), held: 0 }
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

    pub(super) fn verify(&mut self, candidate: Candidate) {
        match &self.plan.peq {
            Some(peq) => self.mark_bins(peq, candidate),
            None => _ = self.count_mismatches(candidate),
        }
    }

    /// Verifies the marked bins. Returns how much was held, unless that was too much.
    pub(super) fn finish(mut self) -> Option<usize> {
        let plan = self.plan;
        if let (Some(peq), Tolerance::Edits { all_ends, .. }) = (&plan.peq, plan.needles.tolerance)
        {
            let mut bins = std::mem::take(&mut self.bins);
            bins.sort_unstable();
            let width = |needle| bin_width(plan.needles.get(needle));
            for run in bins.chunk_by(|a, b| a.0 == b.0 && b.1 <= a.1 + width(a.0)) {
                if self.is_full() {
                    break;
                }
                let (needle, text) = (run[0].0, self.text);
                let ends = run[0].1..run[run.len() - 1].1 + width(needle);
                Myers::new(plan, peq, needle, text)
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
        let (needles, text) = (&self.plan.needles, self.text);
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
        let mut all = (0..pieces).map(|piece| needles.piece(id, piece, pieces)).peekable();
        while let Some(piece) = all.next() {
            let wrong = compare(piece.len(), most - errors)?;
            let may_be_wrong = all.next_if(Range::is_empty).is_some();
            let is_good = wrong * pieces <= most || may_be_wrong && wrong == 1;
            if piece.start <= offset && is_good != (offset < piece.end) {
                return None;
            }
            errors += wrong;
        }
        compare(needles.pam - lead, 0)?;
        self.report(id, start..at, errors);
        Some(())
    }

    fn mark_bins(&mut self, peq: &Peq, Candidate { needle: id, offset, at, .. }: Candidate) {
        let (needle, most) = (self.plan.needles.get(id), self.plan.needles.tolerance.errors());
        // Where a hit through this place may start, and where it may end.
        let [starts, ends] = [(offset, true), (needle.letters as usize - offset, false)].map(
            |(letters, backwards)| {
                let near =
                    self.text.toward(at, letters.abs_diff(most), backwards == (letters > most));
                [near, self.text.toward(near, 2 * most, backwards)]
            },
        );
        let ([latest, earliest], [first, last]) = (starts, ends);
        if latest < self.part.own.start
            || earliest >= self.part.own.end + self.plan.needles.site_len()
        {
            return;
        }
        // A longer needle has rarer candidates, and a dearer check.
        if needle.letters <= u64::BITS
            && !Myers::new(self.plan, peq, id, self.text).occurs(earliest..last)
        {
            return;
        }
        let width = bin_width(needle);
        for bin in (first / width..=last / width).map(|bin| (id, bin * width)) {
            if !self.is_full() && self.bins.last() != Some(&bin) {
                self.bins.push(bin);
                self.held += 1;
            }
        }
    }
}

/// Verifying a bin takes three lengths of the needle more than the bin itself.
fn bin_width(needle: Needle) -> usize {
    needle.letters.max(LEAST_BIN).next_power_of_two() as usize
}
