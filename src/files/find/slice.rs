//! The part of each record that a search keeps to.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::Error;
use crate::io::escape::printable;

/// A part of each record, as Python slices it. It parses from and prints as `A:B`.
///
/// A negative bound counts from the record's end, and one that is left out sets no limit.
///
/// ```
/// use lanework::files::Slice;
///
/// assert_eq!("-30:".parse::<Slice>()?, Slice { start: Some(-30), end: None });
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slice {
    /// The first letter, from 0.
    pub start: Option<i64>,
    /// The letter after the last.
    pub end: Option<i64>,
}

impl Slice {
    /// Its letters in a record of this length.
    pub(super) fn of(self, len: u64) -> Range<u64> {
        let place = |bound: i64| u64::try_from(bound).unwrap_or(len.saturating_add_signed(bound));
        self.start.map_or(0, place)..self.end.map_or(u64::MAX, place)
    }

    /// How far a bound lies before a record's end, at most.
    pub(super) fn depth(self) -> usize {
        let least = self.start.into_iter().chain(self.end).fold(0, i64::min);
        least.unsigned_abs().min(1 << 48) as usize
    }

    /// The letters that it may have in a record of this length or, unless that has ended, a greater one.
    pub(super) fn at_most(self, len: u64, has_ended: bool) -> Range<u64> {
        let end = match has_ended {
            true => self.end.map(|end| end.min(len as i64)),
            false => self.end.filter(|&end| end >= 0),
        };
        Self { end, ..self }.of(len)
    }

    /// Whether it holds no letter of any record.
    pub(super) fn is_empty(self) -> bool {
        let start = self.start.unwrap_or(0);
        self.end.is_some_and(|end| end == 0 || (start < 0) == (end < 0) && end <= start)
    }
}

impl FromStr for Slice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bound = |text: &str| match text.trim() {
            "" => Some(None),
            digits => digits.parse().ok().map(Some),
        };
        let bounds = text.split_once(':').and_then(|(start, end)| bound(start).zip(bound(end)));
        bounds.map(|(start, end)| Self { start, end }).ok_or_else(|| {
            let text = printable(text.as_bytes());
            Error::invalid(format!("'{text}' is no slice; write it as :12, 8:20 or -30:"))
        })
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [start, end] = [self.start, self.end].map(|bound| bound.map(|at| at.to_string()));
        write!(f, "{}:{}", start.unwrap_or_default(), end.unwrap_or_default())
    }
}
