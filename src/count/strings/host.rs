//! Counts the strings of host data, a chunk at a time on either device.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::cuda::{self, Cut};
use super::split::Split;
use super::tally::{Tally, ThreadTally};
use crate::engine::cuda::{Queue, Span};
use crate::engine::{Kernel, Schedule};
use crate::{Engine, Result};

pub(super) fn text(
    engine: &Engine,
    tally: &Tally,
    split: Split,
    text: &[u8],
) -> Result<Vec<ThreadTally>> {
    let may_cut = |&at: &usize| at == 0 || at == text.len() || split.may_cut(&text[..at]);
    engine.for_chunks(text.len(), 0, |schedule, mut chunk, own| {
        // A chunk takes the strings that start in it.
        let end = chunk.end;
        let Some(start) = chunk.find(may_cut) else { return Ok(()) };
        schedule.run(&split, &text[start..(end..).find(may_cut).expect("it ends")], own)?;
        flush_if_due(engine, tally, own);
        Ok(())
    })
}

/// Each value counts for a byte more than it has, so that empty ones fill chunks too.
pub(super) fn values(
    engine: &Engine,
    tally: &Tally,
    letters: &[u8],
    offsets: &[u64],
) -> Result<Vec<ThreadTally>> {
    let place = |index: usize| (offsets[index] - offsets[0]) as usize + index;
    let first_from = |at: usize| {
        let (mut low, mut high) = (0, offsets.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            if place(middle) < at { low = middle + 1 } else { high = middle }
        }
        low
    };
    let count_chunk = |schedule: &Schedule<'_>, chunk: Range<usize>, own: &mut ThreadTally| {
        let offsets = &offsets[first_from(chunk.start)..=first_from(chunk.end)];
        let letters = &letters[offsets[0] as usize..offsets[offsets.len() - 1] as usize];
        schedule.run(&Values { offsets }, letters, own).map(|()| flush_if_due(engine, tally, own))
    };
    engine.for_chunks(place(offsets.len() - 1), 0, count_chunk)
}

fn flush_if_due(engine: &Engine, tally: &Tally, own: &mut ThreadTally) {
    tally.flush_if_due(engine, own);
    while tally.count_next_table(engine) {}
}

/// Adds the strings of a chunk that was cut where it [may be](Split::may_cut).
impl Kernel for Split {
    type Output = ThreadTally;
    const IS_BOUND_BY_HOST: bool = true;

    fn on_cpu(&self, level: Level, text: &[u8], own: &mut ThreadTally) {
        dispatch!(level, simd => self.for_batches(
            simd,
            text,
            #[inline(always)]
            |spans| own.add(text, spans.len(), |at| spans[at][0]..spans[at][1]),
        ));
    }

    fn on_gpu(&self, queue: &mut Queue, text: Span<'_, u8>, own: &mut ThreadTally) -> Result<()> {
        cuda::count(queue, text, Cut::Text(*self), None)
            .map(|found| found.add_to(&mut own.table, 0..found.len()))
    }
}

/// Adds the stretches of a chunk between some offsets, the first of which stands for its start.
pub(crate) struct Values<'a> {
    pub(crate) offsets: &'a [u64],
}

impl Values<'_> {
    #[inline(always)]
    fn span(&self, index: usize) -> Range<usize> {
        let offsets = self.offsets;
        (offsets[index] - offsets[0]) as usize..(offsets[index + 1] - offsets[0]) as usize
    }
}

impl Kernel for Values<'_> {
    type Output = ThreadTally;
    const IS_BOUND_BY_HOST: bool = true;

    fn on_cpu(&self, level: Level, letters: &[u8], own: &mut ThreadTally) {
        let count = self.offsets.len() - 1;
        dispatch!(level, _simd => own.add(letters, count, |index| self.span(index)));
    }

    fn on_gpu(
        &self,
        queue: &mut Queue,
        letters: Span<'_, u8>,
        own: &mut ThreadTally,
    ) -> Result<()> {
        cuda::count(queue, letters, Cut::At(self.offsets), None)
            .map(|found| found.add_to(&mut own.table, 0..found.len()))
    }
}
