//! The distance of a candidate, by diagonal transition (Ukkonen 1985) within the few edits that it may have.

use super::letters::word;
use crate::align::Metric;

/// Far below any row, and safe to add to.
const NO_ROW: isize = isize::MIN / 2;

/// Two sequences, by their lengths and by how many letters are equal from a place in each on. That may be
/// more than they have left.
pub(super) struct Pair<F: Fn(usize, usize) -> usize> {
    pub(super) lens: [usize; 2],
    pub(super) equal_from: F,
}

/// For padded codes that start at these places.
#[inline(always)]
pub(super) fn of_codes<'a>(
    codes: [&'a [u8]; 2],
    starts: [usize; 2],
    lens: [usize; 2],
) -> Pair<impl Fn(usize, usize) -> usize + 'a> {
    let equal_from = move |row: usize, column: usize| {
        let mut len = 0;
        loop {
            let differs =
                word(codes[0], starts[0] + row + len) ^ word(codes[1], starts[1] + column + len);
            len += differs.trailing_zeros() as usize / 8;
            if differs != 0 || row + len >= lens[0] || column + len >= lens[1] {
                return len;
            }
        }
    };
    Pair { lens, equal_from }
}

pub(super) fn of_letters<'a>(
    [target, query]: [&'a [u32]; 2],
) -> Pair<impl Fn(usize, usize) -> usize + 'a> {
    let equal_from = move |row: usize, column: usize| {
        target[row..].iter().zip(&query[column..]).take_while(|(one, other)| one == other).count()
    };
    Pair { lens: [target.len(), query.len()], equal_from }
}

impl<F: Fn(usize, usize) -> usize> Pair<F> {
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
        let ([rows, columns], most) = (self.lens.map(|len| len as isize), most as isize);
        let equal =
            |row: isize, column: isize| (self.equal_from)(row as usize, column as usize) as isize;
        // The furthest row of each diagonal, which counts columns less rows.
        let (last, place) = (columns - rows, |diagonal: isize| (diagonal + most + 1) as usize);
        furthest.clear();
        furthest.resize(place(most + 2), NO_ROW);
        furthest[place(0)] = equal(0, 0).min(rows).min(columns);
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
                        1 + isize::from(equal(own + 1, column) > 0 && equal(own, column + 1) > 0)
                    }
                    _ => 1,
                };
                let row = (own + step).max(below).max(furthest[place(diagonal + 1)] + 1).min(end);
                furthest[place(diagonal)] = end.min(row + equal(row, row + diagonal));
                below = own;
            }
        }
        (furthest[place(last)] == rows).then_some(most as usize)
    }

    #[inline(always)]
    fn mismatches(&self, most: usize) -> Option<usize> {
        let ([rows, columns], mut at) = (self.lens, 0);
        (rows.abs_diff(columns)..=most).find(|_| {
            at += (self.equal_from)(at, at) + 1;
            at > rows.min(columns)
        })
    }
}
