//! One row of the matrix from the row above it, a word of columns at a time (Myers 1999, in the
//! form of Hyyrö 2003).
//!
//! Neighbouring cells differ by -1, 0 or 1, so a row is two words of deltas. Every kernel, on the
//! GPU too, uses the papers' names for the words of a step:
//!
//! | word | has a bit for each cell that |
//! |---|---|
//! | `Eq` | has equal letters. Comparing planes gives its complement, `differs` |
//! | `Pv`, `Mv` | is one more (plus) or one less (minus) than the cell before it in the word |
//! | `Xv` | is in `Eq`, or in the last step's `Mv`, and so is in `D0` whatever comes before it |
//! | `D0` | equals its diagonal neighbour. Any other cell is one more than that |
//! | `Ph`, `Mh` | is one more or one less than the same bit's cell in the last step |
//!
//! The papers draw a word as a column, hence `v` for vertical and `h` for horizontal. Here the bits
//! run along the target and a word is part of a row. So a `row` holds `Pv` and `Mv`, and `down`,
//! the deltas from the row above, holds `Ph` and `Mh`.

use fearless_simd::prelude::*;

/// The places where cells are one above their neighbour, and one below it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Deltas<V> {
    pub(super) plus: V,
    pub(super) minus: V,
}

impl Deltas<u64> {
    pub(super) const RISING: Self = Self { plus: u64::MAX, minus: 0 };

    /// The sum of the deltas under `mask`.
    #[inline(always)]
    pub(super) fn sum(self, mask: u64) -> isize {
        (self.plus & mask).count_ones() as isize - (self.minus & mask).count_ones() as isize
    }

    /// The sum of the negative ones.
    #[inline(always)]
    fn fall(self, mask: u64) -> isize {
        -((self.minus & mask).count_ones() as isize)
    }
}

/// `!vector`, in the form that the compiler merges into three-input logic on AVX-512.
#[inline(always)]
fn not<S: Simd, V: SimdInt<S>>(vector: V) -> V {
    vector ^ !V::Element::default()
}

/// The first half of a step, from `Pv` and `Mv` of the row above. `carry` is `Mh` of the column
/// before the word.
#[inline(always)]
pub(super) fn d0_ph_mh<S: Simd, V: SimdInt<S>>(
    Deltas { plus: pv, minus: mv }: Deltas<V>,
    differs: V,
    carry: V,
) -> (V, Deltas<V>) {
    let eq = not(differs);
    let xv = eq | mv;
    // D0 = Xv || the left cell's Mh. As Mh = D0 && Pv, it runs along a stretch of Pv like a carry.
    let d0 = (((xv & pv) + pv + carry) ^ pv) | xv;
    // Ph = Mv || (!D0 && !Pv); Mh = D0 && Pv
    let (ph, mh) = (mv | not(d0 | pv), d0 & pv);
    (d0, Deltas { plus: ph, minus: mh })
}

/// The second half of a step, from each cell's `D0` and its left neighbour's `Ph` and `Mh`.
#[inline(always)]
pub(super) fn pv_mv<S: Simd, V: SimdInt<S>>(
    d0: V,
    Deltas { plus: ph, minus: mh }: Deltas<V>,
) -> Deltas<V> {
    // Pv = Mh || (!D0 && !Ph); Mv = D0 && Ph
    Deltas { plus: mh | not(d0 | ph), minus: d0 & ph }
}

/// Moves `row` down by one, and returns `D0` with `Ph` and `Mh`. `before` is `Ph` and `Mh` of the
/// word to the left, of which the top bits count.
#[inline(always)]
pub(super) fn step<S: Simd, V: SimdInt<S>>(
    row: &mut Deltas<V>,
    differs: V,
    before: Deltas<V>,
) -> (V, Deltas<V>) {
    let top = 8 * size_of::<V::Element>() as u32 - 1;
    let (d0, down) = d0_ph_mh(*row, differs, before.minus >> top);
    let ph = (down.plus << 1) | (before.plus >> top);
    let mh = (down.minus << 1) | (before.minus >> top);
    *row = pv_mv(d0, Deltas { plus: ph, minus: mh });
    (d0, down)
}

/// A cell of the last row, at which a path may end.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub(super) cost: isize,
    pub(super) column: isize,
}

impl End {
    /// Moves to the first of the least cells, if that costs less, among the `count` cells after one at
    /// `column` that costs `cost`.
    #[inline(always)]
    pub(super) fn scan(&mut self, mut cost: isize, column: isize, row: Deltas<u64>, count: usize) {
        // Most words, and then most of their quarters, cannot fall far enough.
        if cost + row.fall(u64::MAX) >= self.cost {
            return;
        }
        for first in (0..count).step_by(16) {
            let quarter = 0xffff << first;
            if cost + row.fall(quarter) >= self.cost {
                cost += row.sum(quarter);
                continue;
            }
            for bit in first..count.min(first + 16) {
                cost += row.sum(1 << bit);
                if cost < self.cost {
                    *self = Self { cost, column: column + 1 + bit as isize };
                }
            }
        }
    }
}
