//! What the counts of both devices take and give.

use super::layout;
use crate::{Error, Result};

/// The counts in a row of a base composition: A, C, G, T, N and all else.
pub(crate) const CLASSES: usize = layout::CLASSES as usize;

/// Adds `counts` to the sums at the same places.
pub(crate) fn add(sums: &mut [u64], counts: &[u64]) {
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

pub(super) fn check_offsets(offsets: &[u64], letters: usize) -> Result<()> {
    if !offsets.is_sorted() || offsets.last().is_some_and(|&end| end > letters as u64) {
        return Err(Error::invalid("offsets must ascend and lie within the letters"));
    }
    Ok(())
}

/// A count for each byte value.
pub(crate) struct ByteTally(pub(crate) [u64; 256]);

impl Default for ByteTally {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl ByteTally {
    pub(crate) fn without_space(mut self) -> Self {
        b" \t\n\x0b\x0c\r".iter().for_each(|&space| self.0[usize::from(space)] = 0);
        self
    }

    pub(crate) fn in_capitals(mut self) -> Self {
        for small in b'a'..=b'z' {
            let count = std::mem::take(&mut self.0[usize::from(small)]);
            self.0[usize::from(small.to_ascii_uppercase())] += count;
        }
        self
    }
}

/// Gives a row of [`CLASSES`] counts for each stretch of a chunk between two offsets.
pub(crate) struct Composition<'a> {
    pub(crate) offsets: &'a [u64],
    /// Whether lower-case letters count as "all else".
    pub(crate) case_sensitive: bool,
}

impl Composition<'_> {
    pub(crate) const ALGORITHM: &'static str = "comparison with each base";

    /// The bits of a letter that are compared.
    pub(super) fn mask(&self) -> u8 {
        if self.case_sensitive { 0xff } else { !0x20 }
    }
}
