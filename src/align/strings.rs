//! Sequences in host memory, written so that equal ones have equal bytes.

use std::ops::Range;

use super::Sequences;
use super::coding::Coding;
use super::sequences::Packed;
use crate::engine::memory::in_huge_pages;

#[derive(Debug)]
pub(super) struct Strings {
    letters: Vec<u8>,
    offsets: Vec<u64>,
}

impl Strings {
    /// The coding's [plain](Coding::plain) form compares them as it would have compared what they come from.
    pub(super) fn new(coding: Coding, packed: Packed<'_>) -> Self {
        let mut strings = Self::with_capacity(packed.offsets.len() - 1, packed.letters.len());
        strings.letters.extend_from_slice(packed.letters);
        strings.offsets.extend(packed.offsets[1..].iter().map(|end| end - packed.offsets[0]));
        if coding.folds_text() && !packed.letters.is_ascii() {
            strings = (0..strings.len()).map(|index| coding.fold(strings.get(index))).collect();
        }
        strings.letters.iter_mut().for_each(|byte| *byte = coding.symbol(*byte));
        strings
    }

    fn with_capacity(count: usize, bytes: usize) -> Self {
        let mut offsets = in_huge_pages(Vec::with_capacity(count + 1));
        offsets.push(0);
        Self { letters: in_huge_pages(Vec::with_capacity(bytes)), offsets }
    }

    pub(super) fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &[u8] {
        &self.letters[self.offsets[index] as usize..self.offsets[index + 1] as usize]
    }

    /// In bytes.
    pub(super) fn mean_len(&self) -> f64 {
        self.letters.len() as f64 / self.len().max(1) as f64
    }

    /// A copy of those at these places.
    pub(super) fn picked(&self, places: &[u32]) -> Self {
        let bytes = (1.1 * self.mean_len() * places.len() as f64) as usize;
        let Self { mut letters, mut offsets } = Self::with_capacity(places.len(), bytes);
        for run in places.chunk_by(|&one, &next| one + 1 == next) {
            let own = &self.offsets[run[0] as usize..][..=run.len()];
            offsets.extend(own[1..].iter().map(|end| end - own[0] + letters.len() as u64));
            letters.extend_from_slice(&self.letters[own[0] as usize..own[run.len()] as usize]);
        }
        Self { letters, offsets }
    }

    pub(super) fn packed(&self) -> Packed<'_> {
        Packed { letters: &self.letters, offsets: &self.offsets }
    }

    pub(super) fn sequences(&self, some: Range<usize>) -> Sequences<'_> {
        Sequences::packed(&self.letters, &self.offsets[some.start..=some.end])
            .expect("the offsets ascend")
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Strings {
    fn from_iter<I: IntoIterator<Item = T>>(strings: I) -> Self {
        let (letters, offsets) = super::sequences::end_to_end(strings);
        Self { letters, offsets }
    }
}
