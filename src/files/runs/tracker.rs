//! Follows a run value by value, for the jobs whose values do not come as one array.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::options::Runs;
use crate::Engine;
use crate::formats::numbers::Notation;
use crate::option::SORT;

/// A run, or in its `values` a gap. It fills one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Run {
    /// The key of its group, if it has one.
    pub(super) group: u64,
    /// Of its first value, and of the one behind its last.
    pub(super) indices: [u64; 2],
    pub(super) values: [i128; 2],
    /// It is 0 before the first value.
    pub(super) length: u64,
}

pub(super) struct Tracker {
    pub(super) notation: Notation,
    steps: RangeInclusive<i128>,
    /// Whether a value that repeats the one before neither ends a run nor adds to its length.
    passes_repeats: bool,
    gaps: bool,
    min_length: u64,
    /// Whether a run has ended in a lower value.
    has_fallen: AtomicBool,
}

impl Tracker {
    pub(super) fn new(job: &Runs, notation: Notation) -> Self {
        let (steps, passes_repeats) =
            (job.step.clone().unwrap_or_default().steps, job.gaps || notation == Notation::Date);
        Self {
            notation,
            steps,
            passes_repeats,
            gaps: job.gaps,
            min_length: job.min_length.max(1),
            has_fallen: false.into(),
        }
    }

    /// Adds a value to the `open` run, or starts the next with it. Gives the run or the gap that it ends, if that is long enough.
    #[inline(always)]
    pub(super) fn push(&self, open: &mut Run, value: i128) -> Option<Run> {
        let (step, index) = (value - open.values[1], open.indices[1]);
        let is_repeat = self.passes_repeats && step == 0;
        if open.length > 0 && (is_repeat || self.steps.contains(&step)) {
            (open.indices[1], open.values[1], open.length) =
                (index + 1, value, open.length + u64::from(!is_repeat));
            return None;
        }
        if step < 0 && open.length > 0 && !self.has_fallen.load(Relaxed) {
            self.has_fallen.store(true, Relaxed);
        }
        let ended = std::mem::replace(
            open,
            Run { indices: [index, index + 1], values: [value; 2], length: 1, group: open.group },
        );
        match self.gaps {
            true => (ended.length > 0 && step > self.min_length.into())
                .then_some(Run { values: [ended.values[1] + 1, value - 1], ..ended }),
            false => self.finish(ended),
        }
    }

    /// Exports often have the newest row first, and would seem to have no streaks.
    pub(super) fn note_falls(&self, engine: &Engine) {
        if self.notation == Notation::Date
            && *self.steps.start() >= 0
            && self.has_fallen.load(Relaxed)
        {
            engine.monitor().note(&format!("some days are out of order, and each of those starts a new run; {SORT} orders them first"));
        }
    }

    /// The last run, if it is to be reported.
    #[inline(always)]
    pub(super) fn finish(&self, open: Run) -> Option<Run> {
        (!self.gaps && open.length >= self.min_length).then_some(open)
    }
}
