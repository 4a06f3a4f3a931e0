//! The distance of a candidate, by diagonal transition (Ukkonen 1985) within the few edits that it may have.

use super::letters::word;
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
