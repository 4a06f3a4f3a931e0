//! What both devices take: the rule for when two neighbours belong to one run.
//!
//! A true difference may not fit the values' type. But the wrapped difference does, and together
//! with whether the values rise it tells the true one. So each direction has a range of its own.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use super::layout::ANY_LETTER;
use crate::Element;

pub(crate) const ALGORITHM: &str = "comparison of neighbours, then ordered compaction";

/// Which neighbours belong to one run, and which runs are wanted.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Rule<T> {
    /// The least and the most wrapped difference to a neighbour that is no lower.
    pub(super) rising: [u64; 2],
    pub(super) falling: [u64; 2],
    pub(super) ignores_case: u32,
    /// The one letter whose runs are wanted. All others then count as equal.
    pub(super) letter: u32,
    element: PhantomData<T>,
}

impl<T: Element> Rule<T> {
    pub(crate) fn steps(steps: RangeInclusive<i128>) -> Self {
        let modulus = 1 << (8 * size_of::<T>());
        let wrapped = |lowest: i128, highest: i128| {
            let (least, most) = (lowest.max(*steps.start()), highest.min(*steps.end()));
            if least > most {
                [1, 0]
            } else {
                [least, most].map(|step| step.rem_euclid(modulus) as u64)
            }
        };
        Self {
            rising: wrapped(0, modulus - 1),
            falling: wrapped(1 - modulus, -1),
            ignores_case: 0,
            letter: ANY_LETTER,
            element: PhantomData,
        }
    }

    /// The letter that is wanted, unless any is.
    pub(super) fn letter(&self) -> Option<u8> {
        self.letter.try_into().ok()
    }

    /// Whether a run of this value is wanted.
    pub(crate) fn wants(&self, value: T) -> bool {
        self.letter().is_none_or(|letter| self.symbol(value.rank() as u8) == letter)
    }

    /// The letter as it is compared.
    pub(crate) fn symbol(&self, letter: u8) -> u8 {
        if self.ignores_case != 0 { letter.to_ascii_uppercase() } else { letter }
    }
}

impl Rule<u8> {
    pub(crate) fn letters(only: Option<u8>, case_sensitive: bool) -> Self {
        let any = Self { ignores_case: (!case_sensitive).into(), ..Self::steps(0..=0) };
        Self { letter: only.map_or(ANY_LETTER, |letter| any.symbol(letter).into()), ..any }
    }
}
