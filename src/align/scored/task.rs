//! One pair to be scored, and what is found out about it.
//!
//! The matrix has a row for each letter of the target and a column for each of the query. Row 0 and
//! column 0 come before them, and a cell holds the best score of an alignment that ends there.

use std::cmp::Reverse;
use std::ops::Range;

use super::scheme::Scheme;
use crate::align::Mode;

/// A sequence. Only text that is not ASCII needs to be decoded.
#[derive(Clone, Copy)]
pub(super) enum Letters<'a> {
    Bytes(&'a [u8]),
    Chars(&'a [u32]),
}

impl Letters<'_> {
    #[inline(always)]
    pub(super) fn len(self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Chars(chars) => chars.len(),
        }
    }

    /// What stands for the letter at `index` and for all that equal it.
    #[inline(always)]
    pub(super) fn symbol(self, scheme: &Scheme, index: usize) -> u32 {
        match self {
            Self::Bytes(bytes) => scheme.symbols[usize::from(bytes[index])].into(),
            Self::Chars(chars) => chars[index],
        }
    }

    pub(super) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Bytes(bytes) => Self::Bytes(&bytes[range]),
            Self::Chars(chars) => Self::Chars(&chars[range]),
        }
    }
}

/// Where an alignment may start, or else where it may end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FreeEnds {
    /// In the corner of the matrix.
    Neither,
    /// With any letters of the target left out.
    Target,
    /// With any letters of the query left out.
    Query,
    /// With those of one of the two left out.
    Either,
    /// With any letters of both left out, as in a local alignment.
    Anywhere,
}

impl FreeEnds {
    /// Those of the start and of the end.
    pub(super) fn of(mode: Mode) -> [Self; 2] {
        match mode {
            Mode::Global => [Self::Neither; 2],
            Mode::Prefix => [Self::Neither, Self::Target],
            Mode::Infix => [Self::Target; 2],
            Mode::Overlap => [Self::Either; 2],
            Mode::Local => [Self::Anywhere; 2],
        }
    }

    pub(super) fn frees_target(self) -> bool {
        !matches!(self, Self::Neither | Self::Query)
    }

    pub(super) fn frees_query(self) -> bool {
        !matches!(self, Self::Neither | Self::Target)
    }

    /// The score of a cell in row 0 or column 0, for alignments that start so.
    #[inline(always)]
    pub(super) fn border(self, scheme: &Scheme, row: usize, column: usize) -> i64 {
        let is_free = if column == 0 { self.frees_target() } else { self.frees_query() };
        if is_free { 0 } else { -scheme.gap(row + column) }
    }

    /// The most that so many letters can add to an alignment that must end so.
    #[inline(always)]
    pub(super) fn most_gain(self, scheme: &Scheme, rows: usize, columns: usize) -> i64 {
        let is_free = if rows > columns { self.frees_target() } else { self.frees_query() };
        let unpaired = if is_free { 0 } else { rows.abs_diff(columns) as i64 };
        scheme.reward * rows.min(columns) as i64 - scheme.least_extension() * unpaired
    }
}

#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) target: Letters<'a>,
    pub(super) query: Letters<'a>,
    pub(super) start: FreeEnds,
    pub(super) end: FreeEnds,
    /// The lowest score that is of interest.
    pub(super) least: i64,
}

/// The cell in which an alignment ends, and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct End {
    pub(super) score: i64,
    pub(super) row: usize,
    pub(super) column: usize,
}

impl End {
    /// The one with the higher score, or else the one that ends first in the target, and then in the query.
    #[inline(always)]
    pub(super) fn better(self, other: Self) -> Self {
        let rank = |end: Self| (end.score, Reverse((end.row, end.column)));
        if rank(other) > rank(self) { other } else { self }
    }
}

/// What is known of a pair's score so far.
#[derive(Clone, Copy)]
pub(super) enum Known {
    Nothing,
    /// Some alignment has this score, and is likely to be nearly the best.
    AtLeast(i64),
    End(End),
}

/// What is found for a pair that scores its least.
pub(super) struct Solved {
    pub(super) end: End,
    /// Once it is traced, its first row and column, and its place among the edits.
    pub(super) start: [usize; 2],
    pub(super) edits: Range<usize>,
}

impl Task<'_> {
    /// The best alignment that pairs no letters.
    pub(super) fn trivial_end(&self, scheme: &Scheme) -> End {
        let (rows, columns) = (self.target.len(), self.query.len());
        match self.end {
            FreeEnds::Neither => {
                let score = self.start.border(scheme, rows, 0) - scheme.gap(columns);
                End { score, row: rows, column: columns }
            }
            FreeEnds::Target => End { score: -scheme.gap(columns), row: 0, column: columns },
            _ => End { score: 0, row: 0, column: 0 },
        }
    }

    /// How far a global alignment that scores `least` can stray from the diagonals between the corners.
    /// It needs a gap to get there and one to come back, and has that many pairs fewer.
    pub(super) fn reach(&self, scheme: &Scheme, least: i64) -> usize {
        let (rows, columns) = (self.target.len(), self.query.len());
        let loss = scheme.reward * rows.min(columns) as i64 - least;
        let mut reach = 0;
        for [out, back] in [[0, 0], [0, 1], [1, 0], [1, 1]].map(|two| two.map(|at| scheme.gaps[at]))
        {
            let fixed = out.open + back.open + back.extend * rows.abs_diff(columns) as i64;
            reach = reach.max((loss - fixed) / (scheme.reward + out.extend + back.extend));
        }
        rows.min(columns).min(reach as usize)
    }

    /// Enough for the net gaps of a global pair that differs in a tenth of its letters.
    pub(super) fn likely_reach(&self, scheme: &Scheme) -> usize {
        self.reach(scheme, self.least).min(4 + self.query.len() / 32)
    }

    /// What the best end of a first pass shows. That had the whole matrix, or of a global pair the likely reach.
    pub(super) fn known_from(&self, scheme: &Scheme, end: End) -> Known {
        match self.end {
            FreeEnds::Neither
                if self.reach(scheme, end.score.max(self.least)) > self.likely_reach(scheme) =>
            {
                Known::AtLeast(end.score)
            }
            FreeEnds::Neither => Known::End(end),
            _ => Known::End(end.better(self.trivial_end(scheme))),
        }
    }

    /// The part of the matrix that is known to hold every best alignment, as a task that ends in its
    /// corner. With it come its first row and column, and its diagonals, which count columns less rows.
    pub(super) fn enclosed(
        &self,
        scheme: &Scheme,
        known: Known,
    ) -> Option<(Self, [usize; 2], Range<isize>)> {
        match known {
            Known::Nothing => None,
            Known::AtLeast(score) => {
                Some((*self, [0, 0], self.band(self.reach(scheme, score.max(self.least)))))
            }
            Known::End(end) => Some(self.narrowed(scheme, end)),
        }
    }

    fn narrowed(&self, scheme: &Scheme, end: End) -> (Self, [usize; 2], Range<isize>) {
        let End { score, row, column } = end;
        let loss = scheme.reward * row.min(column) as i64 - score;
        let longest_gap = scheme.gaps.map(|gap| (loss - gap.open).max(0) / gap.extend);
        let reach = (row + column).min(longest_gap[0].max(longest_gap[1]) as usize);
        let skipped = |is_free, own: usize, other| {
            if is_free { own.saturating_sub(other + reach) } else { 0 }
        };
        let first_row = skipped(self.start.frees_target(), row, column);
        let first_column = skipped(self.start.frees_query(), column, row);
        let part = Self {
            target: self.target.slice(first_row..row),
            query: self.query.slice(first_column..column),
            start: match self.start {
                FreeEnds::Either if first_row > 0 => FreeEnds::Target,
                FreeEnds::Either if first_column > 0 => FreeEnds::Query,
                start => start,
            },
            end: FreeEnds::Neither,
            least: score,
        };
        let last = part.query.len() as isize - part.target.len() as isize;
        let band = match self.start {
            FreeEnds::Neither => part.band(part.reach(scheme, score)),
            _ => last - reach as isize..last + reach as isize + 1,
        };
        (part, [first_row, first_column], band)
    }

    /// Without the rows in which no best alignment can end, if it must start in the corner.
    pub(super) fn shortened(&self, scheme: &Scheme) -> Self {
        let (columns, least) = (self.query.len(), self.least.max(self.trivial_end(scheme).score));
        let deleted = (scheme.reward * columns as i64 - least).max(0) / scheme.least_extension();
        let rows =
            if self.start == FreeEnds::Neither { columns + deleted as usize } else { usize::MAX };
        Self { target: self.target.slice(0..rows.min(self.target.len())), ..*self }
    }

    pub(super) fn all_diagonals(&self) -> Range<isize> {
        -(self.target.len() as isize)..self.query.len() as isize + 1
    }

    /// The diagonals between the corners, and `reach` more on either side.
    pub(super) fn band(&self, reach: usize) -> Range<isize> {
        let last = self.query.len() as isize - self.target.len() as isize;
        last.min(0) - reach as isize..last.max(0) + reach as isize + 1
    }
}
