//! Whole sequences with their names, which comparisons need where scans need only chunks.

use crate::Result;
use crate::align::Sequences;

/// Byte strings, end to end.
pub(super) struct Strings {
    pub(super) bytes: Vec<u8>,
    offsets: Vec<u64>,
    longest: usize,
}

impl Default for Strings {
    fn default() -> Self {
        Self { bytes: Vec::new(), offsets: vec![0], longest: 0 }
    }
}

impl Strings {
    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.offsets[index] as usize..self.offsets[index + 1] as usize]
    }

    /// Where the string that is not yet closed starts.
    pub(super) fn open(&self) -> usize {
        self.offsets[self.offsets.len() - 1] as usize
    }

    pub(super) fn close(&mut self) {
        self.longest = self.longest.max(self.bytes.len() - self.open());
        self.offsets.push(self.bytes.len() as u64);
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.offsets.truncate(1);
        self.longest = 0;
    }

    fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.offsets[1..])
    }
}

#[derive(Default)]
pub(crate) struct Records {
    pub(super) letters: Strings,
    pub(super) names: Strings,
    /// Empty strings, unless the reader keeps qualities.
    pub(super) qualities: Strings,
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(super) name: &'a [u8],
    pub(crate) letters: &'a [u8],
    pub(super) qualities: &'a [u8],
}

impl Records {
    pub(crate) fn len(&self) -> usize {
        self.letters.offsets.len() - 1
    }

    pub(crate) fn clear(&mut self) {
        [&mut self.letters, &mut self.names, &mut self.qualities]
            .into_iter()
            .for_each(Strings::clear);
    }

    /// The bytes that they take.
    pub(crate) fn size(&self) -> usize {
        self.letters.size() + self.names.size() + self.qualities.size()
    }

    /// The bytes of the longest sequence.
    pub(crate) fn longest(&self) -> usize {
        self.letters.longest
    }

    #[inline]
    pub(crate) fn name(&self, index: usize) -> &[u8] {
        self.names.get(index)
    }

    pub(crate) fn get(&self, index: usize) -> Record<'_> {
        Record {
            name: self.name(index),
            letters: self.letters.get(index),
            qualities: self.qualities.get(index),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn sequences(&self) -> Result<Sequences<'_>> {
        Sequences::packed(&self.letters.bytes, &self.letters.offsets)
    }
}
