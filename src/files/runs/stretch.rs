//! Follows the run that is open from one chunk to the next.

use crate::engine::scan::Turns;
use crate::formats::chunk::Next;
use crate::formats::pipeline::Step;
use crate::runs::cpu::{last_end, long_runs};
use crate::{Element, Result};

/// A chunk of the values that runs are sought in.
pub(super) struct Stretch<'a, T> {
    pub(super) values: &'a [T],
    /// Whether the first of them is the last of an earlier chunk. If not, it starts a run.
    pub(super) repeats: bool,
    pub(super) position: u64,
    pub(super) next: Next,
}

/// The index and the first value of the run that the chunks so far have left open.
type Open<T> = (u64, T);

impl<T: Element> Stretch<'_, T> {
    /// The run that was open before this chunk, and the bounds of the long enough ones that end in
    /// it, given its marks.
    pub(super) fn runs<'m>(
        &self,
        step: &Step<'_>,
        least: u64,
        open: &Turns<Open<T>>,
        marks: &'m mut [u64],
    ) -> Result<(Open<T>, impl Iterator<Item = [u64; 2]> + use<'m, T>)> {
        let Self { values, repeats, position, next } = *self;
        if let Some(last) = marks.last_mut().filter(|_| next != Next::End) {
            *last ^= 1 << ((values.len() - 1) % 64);
        }
        let run_at = |start: u64| Some((start, *values.get((start - position) as usize)?));
        let left_open = last_end(marks, position).and_then(run_at);
        let before = step.ticket.in_turn(open, |open| {
            let before = run_at(position).filter(|_| !repeats).unwrap_or(*open);
            *open = left_open.unwrap_or(before);
            Ok(before)
        })?;
        Ok((before, long_runs(marks, position, before.0, least)))
    }
}
