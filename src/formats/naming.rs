//! The names of sequences, which for lines and rows are their numbers.

use std::ops::Deref;

use super::rows::decimal::{Digits, ROOM};

#[derive(Clone, Copy)]
pub(crate) enum Name<'a> {
    Given(&'a [u8]),
    Number { digits: [u8; ROOM], len: usize },
}

impl Deref for Name<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Given(name) => name,
            Self::Number { digits, len } => &digits[..*len],
        }
    }
}

/// The ascending numbers of some lines or rows. Those that follow one another take no room.
#[derive(Default)]
pub(super) struct Numbers {
    /// The place at which each run starts, and what its numbers exceed their places by.
    runs: Vec<(usize, u64)>,
}

impl Numbers {
    pub(super) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Gives a number to the next place, and the following numbers to those behind it.
    pub(super) fn push(&mut self, place: usize, number: u64) {
        let excess = number - place as u64;
        if self.runs.last().is_none_or(|&(_, last)| last != excess) {
            self.runs.push((place, excess));
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, place: usize) -> u64 {
        let run = match self.runs.get(place) {
            Some(&(start, _)) if start == place => place,
            _ => self.runs.partition_point(|&(start, _)| start <= place) - 1,
        };
        place as u64 + self.runs[run].1
    }

    #[inline(always)]
    pub(super) fn name(&self, place: usize) -> Name<'static> {
        let mut digits = [0; ROOM];
        let len = Digits::new(self.get(place)).write(&mut digits);
        Name::Number { digits, len }
    }
}
