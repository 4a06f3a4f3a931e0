//! One row of the matrix from the row above it, a word of columns at a time (Myers 1999, in the
//! form of Hyyrö 2003). Unlike there, the bits run along the target.
//!
//! Neighbouring cells differ by -1, 0 or 1, so a row is two words of deltas. A cell is *level*
//! when it equals its diagonal neighbour, and is otherwise one above it.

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

/// The level cells of the next row, and each cell's delta to the one above it. `carry` is 1 where
/// that delta is -1 in the column before the word.
#[inline(always)]
pub(super) fn turn<S: Simd, V: SimdInt<S>>(
    above: Deltas<V>,
    differs: V,
    carry: V,
) -> (V, Deltas<V>) {
    // level = letters equal || above is minus || the left cell fell. It falls when it is level
    // under a plus, so falling runs along a stretch of pluses as a carry does.
    let sure = not(differs) | above.minus;
    let level = (((sure & above.plus) + above.plus + carry) ^ above.plus) | sure;
    // fall = level && above is plus; rise = above is minus || (!level && above is 0)
    (level, Deltas { plus: above.minus | not(level | above.plus), minus: level & above.plus })
}

/// Each cell's delta to its left neighbour, from that neighbour's delta to the cell above it.
#[inline(always)]
pub(super) fn settle<S: Simd, V: SimdInt<S>>(level: V, left: Deltas<V>) -> Deltas<V> {
    // plus = left fell || (!level && left stayed); minus = level && left rose
    Deltas { plus: left.minus | not(level | left.plus), minus: level & left.plus }
}

/// Moves `row` down by one, and returns as [`turn`] does. `before` is what the word to the left
/// returned, of which the top bits count.
#[inline(always)]
pub(super) fn step<S: Simd, V: SimdInt<S>>(
    row: &mut Deltas<V>,
    differs: V,
    before: Deltas<V>,
) -> (V, Deltas<V>) {
    let top = 8 * size_of::<V::Element>() as u32 - 1;
    let (level, down) = turn(*row, differs, before.minus >> top);
    let plus = (down.plus << 1) | (before.plus >> top);
    let minus = (down.minus << 1) | (before.minus >> top);
    *row = settle(level, Deltas { plus, minus });
    (level, down)
}

/// The least cell so far of a row that is read from left to right, the first on a tie.
#[derive(Clone, Copy)]
pub(super) struct Valley {
    pub(super) cost: isize,
    pub(super) column: isize,
}

impl Valley {
    /// Looks at the `count` cells after one at `column` that costs `cost`.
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
