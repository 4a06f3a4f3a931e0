//! The distance of a candidate, by diagonal transition (Ukkonen 1985) within the few edits that it may have.

use fearless_simd::{prelude::*, u8x16};

use super::letters::{PADDING, word};
use crate::align::Metric;

/// Far below any row, and safe to add to.
const NO_ROW: isize = isize::MIN / 2;

/// Long sequences are compared so many letters at a time.
const STRETCH: usize = 32;

pub(super) trait Letter: Sized {
    /// How many letters are equal from the start of each on. That may be more than the `left` which count.
    fn equal(target: &[Self], query: &[Self], left: usize) -> usize;
}

/// For padded codes.
impl Letter for u8 {
    #[inline(always)]
    fn equal(target: &[u8], query: &[u8], left: usize) -> usize {
        let mut len = 0;
        loop {
            let differs = word(target, len) ^ word(query, len);
            len += differs.trailing_zeros() as usize / 8;
            if differs != 0 || len >= left {
                return len;
            }
            while len + STRETCH <= left && target[len..][..STRETCH] == query[len..][..STRETCH] {
                len += STRETCH;
            }
        }
    }
}

impl Letter for u32 {
    fn equal(target: &[u32], query: &[u32], _: usize) -> usize {
        target.iter().zip(query).take_while(|(one, other)| one == other).count()
    }
}

/// The most edits and letters that [`may_be_near`] looks at.
pub(super) const FILTER_EDITS: usize = 3;
const FILTER_LETTERS: usize = 48;

/// Rules out short codes that are more than so many edits apart, without swaps. It is the same method without branches, on a mask
/// of mismatches for each diagonal. [`FILTER_EDITS`] bytes of any kind must come before the query, and
/// the lengths must differ by no more than the edits.
#[inline(always)]
pub(super) fn may_be_near<S: Simd>(
    simd: S,
    Pair { letters, lens }: Pair<'_, u8>,
    most: usize,
) -> bool {
    match most {
        _ if lens[0] > FILTER_LETTERS => true,
        1 => reaches_end::<S, 3>(simd, letters, lens),
        2 => reaches_end::<S, 5>(simd, letters, lens),
        3 => reaches_end::<S, 7>(simd, letters, lens),
        _ => true,
    }
}

/// What follows either sequence does not matter, since the distance never falls along a diagonal.
#[inline(always)]
fn reaches_end<S: Simd, const DIAGONALS: usize>(
    simd: S,
    [target, query]: [&[u8]; 2],
    [rows, columns]: [usize; 2],
) -> bool {
    const LANES: usize = 16;
    const { assert!(LANES - 1 + 2 * FILTER_EDITS <= PADDING) };

    let (most, mut mismatches) = (DIAGONALS / 2, [u64::MAX; DIAGONALS]);
    for at in (0..rows).step_by(LANES) {
        let target = u8x16::from_slice(simd, &target[at..at + LANES]);
        let query = &query[FILTER_EDITS - most + at..][..DIAGONALS - 1 + LANES];
        for (diagonal, bits) in mismatches.iter_mut().enumerate() {
            *bits ^=
                target.simd_eq(u8x16::from_slice(simd, &query[diagonal..][..LANES])).to_bitmask()
                    << at;
        }
    }
    let mut furthest = [0; DIAGONALS];
    for edits in 0..most + 1 {
        let before = furthest;
        for diagonal in 0..DIAGONALS {
            let own =
                |diagonal: usize| before.get(diagonal).filter(|_| diagonal.abs_diff(most) < edits);
            let mut row = own(diagonal.wrapping_sub(1)).map_or(0, |&row| row);
            row = own(diagonal).map_or(row, |&own| row.max(own + 1));
            row = own(diagonal + 1).map_or(row, |&own| row.max(own + 1));
            furthest[diagonal] = row + (mismatches[diagonal] >> row).trailing_zeros();
        }
    }
    furthest[most + columns - rows] as usize >= rows
}

/// A target and a query, each with whatever follows it.
pub(super) struct Pair<'a, T> {
    pub(super) letters: [&'a [T]; 2],
    pub(super) lens: [usize; 2],
}

impl<T: Letter> Pair<'_, T> {
    /// `None` beyond `most` edits, which are no fewer than the lengths differ by. `furthest` is room to work in.
    #[inline(always)]
    pub(super) fn distance(
        &self,
        metric: Metric,
        most: usize,
        furthest: &mut Vec<isize>,
    ) -> Option<usize> {
        if metric == Metric::Hamming {
            return self.mismatches(most);
        }
        let ([rows, columns], most) =
            ([self.lens[0] as isize, self.lens[1] as isize], most as isize);
        // The furthest row of each diagonal, which counts columns less rows.
        let (last, place) = (columns - rows, |diagonal: isize| (diagonal + most + 1) as usize);
        furthest.clear();
        furthest.resize(place(most + 2), NO_ROW);
        furthest[place(0)] = self.equal(0, 0).min(rows).min(columns);
        for edits in 0..most {
            if furthest[place(last)] == rows {
                return Some(edits as usize);
            }
            // Only these diagonals can be reached, and can still reach the last.
            let (edits, left) = (edits + 1, most - edits - 1);
            let (low, high) =
                ((-edits).max(last - left).max(-rows), edits.min(last + left).min(columns));
            let mut below = furthest[place(low - 1)];
            for diagonal in low..high + 1 {
                let (own, end) = (furthest[place(diagonal)], rows.min(columns - diagonal));
                let column = own + diagonal;
                let step = match metric {
                    Metric::Indel => 0,
                    Metric::Osa if (0..end - 1).contains(&own) => {
                        1 + isize::from(
                            self.equal(own + 1, column) > 0 && self.equal(own, column + 1) > 0,
                        )
                    }
                    _ => 1,
                };
                let row = (own + step).max(below).max(furthest[place(diagonal + 1)] + 1).min(end);
                furthest[place(diagonal)] = end.min(row + self.equal(row, row + diagonal));
                below = own;
            }
        }
        (furthest[place(last)] == rows).then_some(most as usize)
    }

    #[inline(always)]
    fn equal(&self, row: isize, column: isize) -> isize {
        let (row, column) = (row as usize, column as usize);
        let left = (self.lens[0] - row).min(self.lens[1] - column);
        T::equal(&self.letters[0][row..], &self.letters[1][column..], left) as isize
    }

    #[inline(always)]
    fn mismatches(&self, most: usize) -> Option<usize> {
        let ([rows, columns], mut at) = (self.lens, 0);
        (rows.abs_diff(columns)..=most).find(|_| {
            at += self.equal(at as isize, at as isize) as usize + 1;
            at > rows.min(columns)
        })
    }
}
