//! The kernel for long pairs: a strip of columns, run down the rows in vector registers.
//!
//! Each lane holds 64 columns, and needs the delta that its left neighbour has just found for the
//! same row. So the lanes lie on an antidiagonal, each a row behind the one to its left:
//!
//! ```text
//!   row r       .       .     lane 0  -> right edge
//!   row r+1     .     lane 1
//!   row r+2   lane 2                  <- left edge, into the highest lane
//! ```
//!
//! Time is counted in steps, from one piece above the strip's top. Lane `x` is at step `t` in the
//! row `top - 64 + t + x + 1`, so every 64 steps give one whole piece of the right edge. Lanes
//! above the top or below the last row stand still.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::edge::{Edge, ROWS};
use crate::align::edit::cpu::myers::{Deltas, step};
use crate::align::edit::planes::Planes;
use crate::align::edit::task::Task;
use crate::engine::simd::low_bits;

/// A step is a chain of some seven instructions, and four of them side by side hide its latency.
const VECTORS: usize = 4;
const MOST_LANES: usize = 8 * VECTORS;

/// The columns of a strip at this vector level.
pub(super) fn columns(level: Level) -> usize {
    fn lanes<S: Simd>(_: S) -> usize {
        Strip::<S>::LANES
    }
    64 * dispatch!(level, simd => lanes(simd))
}

/// Each lane's `Pv` and `Mv`, and its `Ph` and `Mh`.
struct Antidiagonal<S: Simd> {
    rows: [Deltas<S::u64s>; VECTORS],
    downs: [Deltas<S::u64s>; VECTORS],
}

pub(super) struct Strip<'a, S: Simd> {
    simd: S,
    planes: &'a Planes,
    /// Where in the planes the query's letter for step 0 of lane 0 lies.
    origin: usize,
    /// The rows below the top.
    height: usize,
    /// The target's letters, by plane.
    letters: Vec<[S::u64s; VECTORS]>,
    /// For each plane, a word of all ones or all zeros for each row in reach.
    masks: Vec<[u64; ROWS + MOST_LANES]>,
    antidiagonal: Antidiagonal<S>,
}

impl<'a, S: Simd> Strip<'a, S> {
    pub(super) const LANES: usize = VECTORS * S::u64s::LEN;
    /// The rounds from one checkpoint to the next. Their cells then fit a second-level cache.
    pub(super) const CHECKPOINT_ROUNDS: usize = Self::LANES / 2;
    /// The words of a saved antidiagonal, and of one step's cells.
    pub(super) const SAVED_WORDS: usize = 4 * Self::LANES;
    pub(super) const STEP_WORDS: usize = 3 * Self::LANES;

    /// The strip after `column`, in whose row `top` each cell costs `slope` more than the last.
    #[inline(always)]
    pub(super) fn new(
        simd: S,
        planes: &'a Planes,
        task: &Task,
        (top, column): (usize, usize),
        slope: u64,
    ) -> Self {
        let zero = S::u64s::splat(simd, 0);
        let mut letters = vec![[zero; VECTORS]; planes.count];
        for (plane, vectors) in letters.iter_mut().enumerate() {
            let lanes = vectors.iter_mut().flat_map(|vector| vector.as_mut_slice());
            for (word, lane) in lanes.rev().enumerate() {
                *lane = planes.bits(plane, task.target.start + column + 64 * word);
            }
        }
        let antidiagonal = Antidiagonal {
            rows: [Deltas { plus: zero - slope, minus: zero }; VECTORS],
            downs: [Deltas { plus: zero, minus: zero }; VECTORS],
        };
        let masks = vec![[0; ROWS + MOST_LANES]; planes.count];
        let (origin, height) = (task.query.start + top - ROWS, task.query.len - top);
        Self { simd, planes, origin, height, letters, masks, antidiagonal }
    }

    /// Whether every lane is in the last row after so many rounds.
    pub(super) fn is_done(&self, rounds: usize) -> bool {
        rounds * ROWS >= self.height + ROWS
    }

    /// Takes the 64 steps of a round, and returns the piece of the right edge before the one
    /// with that number. With `KEEP`, `cells` gets for each step and each edit the cells that the
    /// edit may lead to.
    #[inline(always)]
    pub(super) fn round<const KEEP: bool>(
        &mut self,
        round: usize,
        left: &Edge,
        cells: &mut [u64],
    ) -> Deltas<u64> {
        for (plane, masks) in self.masks.iter_mut().enumerate() {
            for (half, masks) in masks.chunks_mut(ROWS).enumerate() {
                let bits = self.planes.bits(plane, self.origin + (round + half) * ROWS);
                for (bit, mask) in masks.iter_mut().enumerate() {
                    *mask = (bits >> bit & 1).wrapping_neg();
                }
            }
        }
        let (upper, lower) = (left.piece(round.saturating_sub(1)), left.piece(round));
        let lead = Self::LANES - 1;
        let join = |upper: u64, lower: u64| upper << lead | lower >> (ROWS - lead);
        let input =
            Deltas { plus: join(upper.plus, lower.plus), minus: join(upper.minus, lower.minus) };

        let first = if round == 0 { ROWS - lead } else { 0 };
        let last = (self.height + ROWS - round * ROWS).min(ROWS);
        if round == 0 || round * ROWS + lead > self.height {
            self.steps::<true, KEEP>(round, first..last, input, cells)
        } else {
            self.steps::<false, KEEP>(round, 0..ROWS, input, cells)
        }
    }

    #[inline(always)]
    fn steps<const SOME_STAND: bool, const KEEP: bool>(
        &mut self,
        round: usize,
        steps: Range<usize>,
        input: Deltas<u64>,
        cells: &mut [u64],
    ) -> Deltas<u64> {
        let (simd, len) = (self.simd, S::u64s::LEN);
        let (zero, lanes) = (S::u64s::splat(simd, 0), S::u64s::from_fn(simd, |lane| lane as u64));
        let Antidiagonal { mut rows, mut downs } = self.antidiagonal;
        let (&[low, high], more_letters) = self.letters.split_first_chunk().expect("two planes");
        let ([low_masks, high_masks], more_masks) = self.masks.split_first_chunk().expect("too");
        let mut input = Deltas {
            plus: zero + (input.plus << steps.start),
            minus: zero + (input.minus << steps.start),
        };
        let mut output = Deltas { plus: zero, minus: zero };

        for time in steps.start..steps.end.min(ROWS) {
            let mut differs = [zero; VECTORS];
            for (vector, differs) in differs.iter_mut().enumerate() {
                let reach = time + vector * len..time + (vector + 1) * len;
                *differs = (low[vector] ^ S::u64s::from_slice(simd, &low_masks[reach.clone()]))
                    | (high[vector] ^ S::u64s::from_slice(simd, &high_masks[reach]));
            }
            for (letters, masks) in more_letters.iter().zip(more_masks) {
                for (vector, differs) in differs.iter_mut().enumerate() {
                    let masks = &masks[time + vector * len..][..len];
                    *differs |= letters[vector] ^ S::u64s::from_slice(simd, masks);
                }
            }
            for vector in 0..VECTORS {
                let (own, next) = (downs[vector], downs.get(vector + 1).copied().unwrap_or(input));
                let before = Deltas {
                    plus: own.plus.slide::<1>(next.plus),
                    minus: own.minus.slide::<1>(next.minus),
                };
                let above = rows[vector];
                let (d0, down) = step(&mut rows[vector], differs[vector], before);
                downs[vector] = down;
                if SOME_STAND {
                    let row = (round * ROWS + time + vector * len).wrapping_sub(ROWS);
                    let moves = (lanes + row as u64).simd_lt(self.height as u64);
                    rows[vector].plus = moves.select(rows[vector].plus, above.plus);
                    rows[vector].minus = moves.select(rows[vector].minus, above.minus);
                }
                if KEEP {
                    let cells = &mut cells[time * Self::STEP_WORDS + vector * len..];
                    (!d0).store_slice(&mut cells[..len]);
                    rows[vector].plus.store_slice(&mut cells[Self::LANES..][..len]);
                    down.plus.store_slice(&mut cells[2 * Self::LANES..][..len]);
                }
            }
            input = Deltas { plus: input.plus << 1, minus: input.minus << 1 };
            output.plus = (output.plus << 1) | (downs[0].plus >> 63);
            output.minus = (output.minus << 1) | (downs[0].minus >> 63);
        }
        self.antidiagonal = Antidiagonal { rows, downs };
        let (plus, minus) = (output.plus.as_slice()[0], output.minus.as_slice()[0]);
        Deltas { plus: plus << (ROWS - steps.end), minus: minus << (ROWS - steps.end) }
    }

    /// A lane's row, and the delta down into its last cell.
    #[inline(always)]
    pub(super) fn lane(&self, lane: usize) -> (Deltas<u64>, isize) {
        let (vector, place) = (lane / S::u64s::LEN, lane % S::u64s::LEN);
        let pick = |from: &Deltas<S::u64s>| Deltas {
            plus: from.plus.as_slice()[place],
            minus: from.minus.as_slice()[place],
        };
        (
            pick(&self.antidiagonal.rows[vector]),
            pick(&self.antidiagonal.downs[vector]).sum(!low_bits(63)),
        )
    }

    #[inline(always)]
    pub(super) fn save(&self, words: &mut Vec<u64>) {
        for deltas in self.antidiagonal.rows.iter().chain(&self.antidiagonal.downs) {
            words.extend(deltas.plus.as_slice());
            words.extend(deltas.minus.as_slice());
        }
    }

    #[inline(always)]
    pub(super) fn restore(&mut self, words: &[u64]) {
        let all = self.antidiagonal.rows.iter_mut().chain(&mut self.antidiagonal.downs);
        for (deltas, words) in all.zip(words.chunks_exact(2 * S::u64s::LEN)) {
            let (plus, minus) = words.split_at(S::u64s::LEN);
            deltas.plus.as_mut_slice().copy_from_slice(plus);
            deltas.minus.as_mut_slice().copy_from_slice(minus);
        }
    }
}
