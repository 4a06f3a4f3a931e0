//! The values so far, and where a parser puts the next.

use super::cell::Notation;
use crate::Result;
use crate::formats::fault::Fault;

/// The number that a word stands for.
pub(crate) fn value(word: u64, is_signed: bool) -> i128 {
    if is_signed { (word as i64).into() } else { word.into() }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Signs {
    pub(super) has_negative: bool,
    /// Whether a value is 2^63 or more.
    pub(super) has_huge: bool,
}

/// The values so far, as far as they bear on those to come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Series {
    must_ascend: bool,
    pub(super) notation: Notation,
    signs: Signs,
    pub(super) last: Option<i128>,
    pub(super) len: u64,
}

impl Series {
    pub(crate) fn new(must_ascend: bool) -> Self {
        Self { must_ascend, ..Self::default() }
    }

    pub(crate) fn is_signed(&self) -> bool {
        !self.signs.has_huge
    }

    /// `None` if no 64-bit type would hold all the values.
    fn signs_with(&self, Signs { has_negative, has_huge }: Signs) -> Option<Signs> {
        let (has_negative, has_huge) =
            (has_negative | self.signs.has_negative, has_huge | self.signs.has_huge);
        (!(has_negative && has_huge)).then_some(Signs { has_negative, has_huge })
    }

    #[inline]
    pub(crate) fn admit(&mut self, value: i128) -> Result<u64, Fault> {
        let Some(signs) =
            self.signs_with(Signs { has_negative: value < 0, has_huge: value > i64::MAX.into() })
        else {
            return Err(format!(
                "{value} is out of range, as the values must all fit i64, or all fit u64"
            ));
        };
        if let Some(last) = self.last.filter(|&last| self.must_ascend && value < last) {
            return Err(self.notation.falls(value, last));
        }
        *self = Self { signs, last: Some(value), len: self.len + 1, ..*self };
        Ok(value as u64)
    }

    /// Admits all the words, or else none.
    pub(super) fn admit_all(&mut self, words: &[u64], signs: Signs) -> bool {
        let Some(signs) = self.signs_with(signs) else { return false };
        let number = |&word: &u64| value(word, !signs.has_huge);
        if self.must_ascend && !self.last.into_iter().chain(words.iter().map(number)).is_sorted() {
            return false;
        }
        let (last, len) = (words.last().map(number).or(self.last), self.len + words.len() as u64);
        *self = Self { signs, last, len, ..*self };
        true
    }
}

/// Where a parser puts its values.
pub(super) struct Sink<'a> {
    pub(super) series: &'a mut Series,
    pub(super) words: &'a mut Vec<u64>,
}

impl Sink<'_> {
    #[inline]
    pub(super) fn push(&mut self, value: i128) -> Result<(), Fault> {
        self.series.admit(value).map(|word| self.words.push(word))
    }
}

/// A chunk's words: those that were read ahead of its turn, and room in front of them for the value
/// that its start cuts and the one before that.
pub(super) struct Slots<'a> {
    pub(super) words: &'a mut Vec<u64>,
    pub(super) first: usize,
}

impl<'a> Slots<'a> {
    const ROOM: usize = 2;

    pub(super) fn new(words: &'a mut Vec<u64>) -> Self {
        words.resize(Self::ROOM, 0);
        Self { words, first: Self::ROOM }
    }

    pub(super) fn ahead(&self) -> &[u64] {
        &self.words[Self::ROOM..]
    }

    /// Drops all but so many of the words that were read ahead.
    pub(super) fn keep(&mut self, words: usize) {
        self.words.truncate(words.saturating_add(Self::ROOM));
    }

    pub(super) fn prepend(&mut self, word: u64) {
        self.first -= 1;
        self.words[self.first] = word;
    }
}
