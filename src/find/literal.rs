//! One pattern of plain letters with no errors: the commonest search, which has kernels of its own.

use super::plan::pattern::{self, Letter};
use super::{Hit, Reach, cpu, cuda};
use crate::Alphabet;
use crate::alphabet::reverse_complement;
use crate::engine::cuda::PerGpu;

pub(super) const ALGORITHM: &str = "vector filter; Two-Way on the CPU, Knuth-Morris-Pratt on a GPU";

pub(super) struct Literal {
    /// For each of `strands`, the pattern as it then reads on the forward one.
    pub(super) needles: Vec<Vec<Letter>>,
    pub(super) strands: &'static [i8],
    pub(super) cpu: Vec<cpu::TwoWay>,
    pub(super) cuda: PerGpu<cuda::LiteralTables>,
}

impl Literal {
    pub(super) fn new(
        pattern: &[u8],
        (alphabet, ignore_case): (Alphabet, bool),
        strands: &'static [i8],
    ) -> Self {
        let needle = |&strand: &i8| {
            let bytes = if strand < 0 { &reverse_complement(pattern) } else { pattern };
            pattern::letters(bytes, alphabet, ignore_case)
        };
        let needles: Vec<_> = strands.iter().map(needle).collect();
        let cpu = needles.iter().map(|needle| cpu::TwoWay::new(needle)).collect();
        Self { needles, strands, cpu, cuda: PerGpu::default() }
    }

    /// The length of every hit.
    pub(super) fn len(&self) -> usize {
        self.needles[0].len()
    }

    pub(super) fn reach(&self) -> Reach {
        Reach { before: 0, after: self.len() - 1 }
    }

    /// Whether both strands are searched for the same letters, so that every hit is two.
    pub(super) fn is_palindrome(&self) -> bool {
        matches!(&self.needles[..], [forward, reverse] if forward == reverse)
    }

    #[inline(always)]
    pub(super) fn hit(&self, start: u64, is_second: bool) -> Hit {
        Hit { start, len: self.len() as u32, needle: is_second.into(), errors: 0 }
    }
}
