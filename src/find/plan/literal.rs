//! One pattern of plain letters with no errors: the commonest search, which has kernels of its own.

use super::pattern::{self, Letter};
use crate::Alphabet;
use crate::alphabet::reverse_complement;
use crate::find::{Hit, Reach};

pub(in crate::find) const ALGORITHM: &str =
    "vector filter; Two-Way on the CPU, Knuth-Morris-Pratt on a GPU";

pub(in crate::find) struct LiteralPlan {
    /// For each of `strands`, the pattern as it then reads on the forward one.
    pub(in crate::find) needles: Vec<Vec<Letter>>,
    pub(in crate::find) strands: &'static [i8],
}

impl LiteralPlan {
    pub(in crate::find) fn new(
        pattern: &[u8],
        (alphabet, ignore_case): (Alphabet, bool),
        strands: &'static [i8],
    ) -> Self {
        let needle = |&strand: &i8| {
            let bytes = if strand < 0 { &reverse_complement(pattern) } else { pattern };
            pattern::letters(bytes, alphabet, ignore_case)
        };
        Self { needles: strands.iter().map(needle).collect(), strands }
    }

    /// The length of every hit.
    pub(in crate::find) fn len(&self) -> usize {
        self.needles[0].len()
    }

    pub(in crate::find) fn reach(&self) -> Reach {
        Reach { before: 0, after: self.len() - 1 }
    }

    /// Whether both strands are searched for the same letters, so that every hit is two.
    pub(in crate::find) fn is_palindrome(&self) -> bool {
        matches!(&self.needles[..], [forward, reverse] if forward == reverse)
    }

    #[inline(always)]
    pub(in crate::find) fn hit(&self, start: u64, is_second: bool) -> Hit {
        Hit { start, len: self.len() as u32, needle: is_second.into(), errors: 0 }
    }
}
