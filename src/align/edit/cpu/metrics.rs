//! The metrics other than Levenshtein's: their steps, and listed pairs, each with its whole matrix.
//!
//! A swap of neighbours joins `Eq` in Myers' step (Hyyrö 2003). Without substitutions, neighbouring
//! cells always differ, so one word holds a row, and one addition moves it down (Crochemore and others 2001).

use fearless_simd::{dispatch, prelude::*, u64x2};

use super::myers::{Deltas, step};
use super::solver::Cpu;
use crate::Result;
use crate::align::Metric;
use crate::align::edit::task::{Answer, Answers, Task};
use crate::engine::simd::low_bits;

/// A word of a row, with `D0` and `Eq` of the step that made it.
#[derive(Clone, Copy)]
pub(super) struct Word<V> {
    pub(super) row: Deltas<V>,
    d0: V,
    eq: V,
}

/// What a word hands to the next one of its row, in top bits.
#[derive(Clone, Copy)]
pub(super) struct Carry<V> {
    down: Deltas<V>,
    swap: V,
}

impl<V: Copy> Word<V> {
    #[inline(always)]
    pub(super) fn new(plus: V, zero: V) -> Self {
        Self { row: Deltas { plus, minus: zero }, d0: zero, eq: zero }
    }
}

impl<V: Copy> Carry<V> {
    #[inline(always)]
    pub(super) fn new(ones: V, zero: V) -> Self {
        Self { down: Deltas { plus: ones, minus: zero }, swap: zero }
    }
}

/// Moves a word down by one row, under any metric but Hamming's.
#[inline(always)]
pub(super) fn advance<S: Simd, V: SimdInt<S>>(
    metric: Metric,
    word: &mut Word<V>,
    mut differs: V,
    carry: &mut Carry<V>,
) {
    let top = 8 * size_of::<V::Element>() as u32 - 1;
    let eq = !differs;
    if metric == Metric::Indel {
        let (plus, paired) = (word.row.plus, word.row.plus & eq);
        let sum = plus + paired + (carry.down.minus >> top);
        carry.down.minus = paired | (plus & !sum);
        word.row.plus = sum | (plus & differs);
        word.row.minus = !word.row.plus;
        return;
    }
    if metric == Metric::Osa {
        // A swap ends where the letters cross, if the cell between is one above its diagonal neighbour.
        let starts = eq & !word.d0;
        differs &= !(((starts << 1) | (carry.swap >> top)) & word.eq);
        (carry.swap, word.eq) = (starts, eq);
    }
    (word.d0, carry.down) = step(&mut word.row, differs, carry.down);
}

impl Cpu<'_> {
    pub(super) fn solve_by_metric(&self, tasks: &[Task], answers: &mut Answers) -> Result<()> {
        self.engine.monitor().algorithm("bit-parallel, a pair at a time");
        dispatch!(self.engine.level(), simd => {
            let (mut letters, mut row) = (Vec::new(), Vec::new());
            for task in tasks {
                let distance = match self.metric {
                    Metric::Hamming => self.hamming(task),
                    _ => self.whole_matrix(simd, task, &mut letters, &mut row)?,
                };
                answers.list[task.id] =
                    (distance <= task.limit).then(|| Answer::new(distance, task.target.len));
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn hamming(&self, &Task { target, query, .. }: &Task) -> usize {
        let (planes, common) = (self.planes, target.len.min(query.len));
        let mismatches = |at: usize| {
            let differs = |plane| {
                planes.bits(plane, target.start + at) ^ planes.bits(plane, query.start + at)
            };
            let differs = (0..planes.count).fold(0, |any, plane| any | differs(plane));
            (differs & low_bits(common - at)).count_ones() as usize
        };
        target.len.abs_diff(query.len) + (0..common).step_by(64).map(mismatches).sum::<usize>()
    }

    /// The steps are written for vectors, of which this uses one lane.
    #[inline(always)]
    fn whole_matrix<S: Simd>(
        &self,
        simd: S,
        &Task { target, query, .. }: &Task,
        letters: &mut Vec<u64>,
        row: &mut Vec<Word<u64x2<S>>>,
    ) -> Result<usize> {
        let (planes, zero) = (self.planes, u64x2::splat(simd, 0));
        letters.clear();
        for at in (0..target.len).step_by(64) {
            letters.extend((0..planes.count).map(|plane| planes.bits(plane, target.start + at)));
        }
        row.clear();
        row.resize(target.len.div_ceil(64), Word::new(!zero, zero));
        let mut masks = [0; u32::BITS as usize];
        for at in query.start..query.start + query.len {
            self.engine.monitor().check()?;
            for (plane, mask) in masks[..planes.count].iter_mut().enumerate() {
                *mask = (planes.bits(plane, at) & 1).wrapping_neg();
            }
            let mut carry = Carry::new(!zero, zero);
            for (word, bits) in row.iter_mut().zip(letters.chunks_exact(planes.count)) {
                let differs =
                    bits.iter().zip(&masks).fold(0, |any, (bits, mask)| any | bits ^ mask);
                advance(self.metric, word, u64x2::splat(simd, differs), &mut carry);
            }
        }
        let rise = (0..).step_by(64).zip(row).map(|(at, Word { row, .. })| {
            Deltas { plus: row.plus[0], minus: row.minus[0] }.sum(low_bits(target.len - at))
        });
        Ok(query.len.wrapping_add_signed(rise.sum()))
    }
}
