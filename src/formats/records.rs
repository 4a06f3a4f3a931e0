//! Whole sequences with their names, which comparisons need where scans need only chunks.

use std::iter::StepBy;
use std::ops::Range;
use std::sync::Arc;

use super::chunk::name;
use super::naming::{Name, Numbers};
use super::seam::Scratch;
use crate::Engine;
use crate::align::Sequences;

/// What a record counts for beside its text.
pub(super) const RECORD_BYTES: usize = size_of::<[u64; 3]>();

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

    #[inline]
    fn close(&mut self) {
        self.longest = self.longest.max(self.bytes.len() - self.open());
        self.offsets.push(self.bytes.len() as u64);
    }

    fn truncate(&mut self, len: usize) {
        self.offsets.truncate(len + 1);
        self.bytes.truncate(self.open());
    }

    fn retain(&mut self, is_kept: &[bool]) {
        let (mut kept, mut start) = (0, 0);
        self.longest = 0;
        for (index, &is_kept) in is_kept.iter().enumerate() {
            let own = std::mem::replace(&mut start, self.offsets[index + 1] as usize)..start;
            if is_kept {
                (self.offsets[kept + 1], self.longest) =
                    (self.offsets[kept] + own.len() as u64, self.longest.max(own.len()));
                self.bytes.copy_within(own, self.offsets[kept] as usize);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    fn clear(&mut self) {
        self.truncate(0);
        self.longest = 0;
    }
}

#[derive(Default)]
pub(crate) struct Records {
    pub(super) letters: Strings,
    /// Either of these is empty.
    pub(super) names: Strings,
    numbers: Numbers,
    /// Their qualities or their source, if the reader keeps those. It has no offsets until it has bytes.
    pub(super) extras: Strings,
    borrowed: Borrowed,
}

/// Records that are still in their blocks, so that the thread that reads need not copy them.
#[derive(Default)]
struct Borrowed {
    /// Each with the number of copied records that precede it.
    stretches: Vec<(usize, Arc<Scratch>, StepBy<Range<usize>>)>,
    len: usize,
    size: usize,
    longest: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(crate) name: Name<'a>,
    pub(crate) letters: &'a [u8],
    pub(crate) extra: &'a [u8],
}

impl Records {
    pub(crate) fn len(&self) -> usize {
        self.letters.offsets.len() - 1 + self.borrowed.len
    }

    pub(crate) fn clear(&mut self) {
        [&mut self.letters, &mut self.names, &mut self.extras].into_iter().for_each(Strings::clear);
        (self.numbers, self.borrowed) = Default::default();
    }

    /// Keeps those that are marked, in their order. None may be borrowed.
    pub(crate) fn retain(&mut self, is_kept: &[bool]) {
        let numbers = std::mem::take(&mut self.numbers);
        if numbers.is_empty() {
            self.names.retain(is_kept);
        } else {
            let kept = (0..is_kept.len()).filter(|&index| is_kept[index]);
            kept.enumerate()
                .for_each(|(place, index)| self.numbers.push(place, numbers.get(index)));
        }
        if !self.extras.bytes.is_empty() {
            self.extras.retain(is_kept);
        }
        self.letters.retain(is_kept);
    }

    /// Makes room for the letters of so many times as many more. Their lines may be longer, so their offsets get
    /// no more bytes than are `left` of the input.
    pub(super) fn reserve(&mut self, engine: &Engine, times: usize, left: usize) {
        let Strings { bytes, offsets, .. } = &mut self.letters;
        engine.reserve(bytes, times * bytes.len());
        engine.reserve(offsets, (times * offsets.len()).min(left / size_of::<u64>()));
    }

    /// The bytes that they take.
    pub(crate) fn size(&self) -> usize {
        let texts = [&self.letters, &self.names, &self.extras].map(|own| own.bytes.len());
        texts.iter().sum::<usize>() + self.borrowed.size + self.len() * RECORD_BYTES
    }

    /// The bytes of the longest sequence.
    pub(crate) fn longest(&self) -> usize {
        self.letters.longest.max(self.borrowed.longest)
    }

    /// Adds every `step`th of some whole records of a block, without their qualities. They cannot be
    /// read until they are [copied](Self::copy_borrowed).
    pub(super) fn borrow(&mut self, block: &Arc<Scratch>, places: Range<usize>, step: usize) {
        let (parsed, Borrowed { stretches, len, size, longest }) =
            (&block.parsed, &mut self.borrowed);
        // By the bytes of the block that they keep in memory.
        let bytes = parsed.records[places.end].header - parsed.records[places.start].header;
        let places = places.step_by(step);
        *longest = places.clone().fold(*longest, |most, at| most.max(parsed.letters_of(at).len()));
        (*len, *size) = (*len + places.len(), *size + bytes / step);
        stretches.push((self.letters.offsets.len() - 1, Arc::clone(block), places));
    }

    pub(crate) fn copy_borrowed(&mut self) {
        let stretches = std::mem::take(&mut self.borrowed).stretches;
        let Some(&(first, ..)) = stretches.first() else { return };
        // The few that were cut by the ends of blocks.
        let mut between = Self::default();
        (first..self.len())
            .for_each(|index| between.push(self.names.get(index), self.letters.get(index)));
        for own in [&mut self.letters, &mut self.names, &mut self.extras] {
            own.truncate(first);
        }

        let (mut between, mut copied) = (between.iter(), first);
        for (before, block, places) in stretches {
            let count = before - std::mem::replace(&mut copied, before);
            between.by_ref().take(count).for_each(|one| self.push(&one.name, one.letters));
            let parsed = &block.parsed;
            places.for_each(|at| {
                self.push(name(parsed.title_of(at)), &parsed.letters()[parsed.letters_of(at)])
            });
        }
        between.for_each(|one| self.push(&one.name, one.letters));
    }

    #[inline]
    fn push(&mut self, name: &[u8], letters: &[u8]) {
        self.names.bytes.extend_from_slice(name);
        self.letters.bytes.extend_from_slice(letters);
        self.close(None);
    }

    /// Adds a line whose number follows that of the last.
    #[inline(always)]
    pub(super) fn push_next_line(&mut self, line: &[u8]) {
        self.letters.bytes.extend_from_slice(line);
        self.letters.close();
    }

    /// Ends the record whose bytes have been added, those of its name too unless it has a number.
    #[inline]
    pub(super) fn close(&mut self, number: Option<u64>) {
        if !self.extras.bytes.is_empty() {
            self.extras.offsets.resize(self.letters.offsets.len(), 0);
            self.extras.close();
        }
        match number {
            Some(number) => self.numbers.push(self.len(), number),
            None => self.names.close(),
        }
        self.letters.close();
    }

    #[inline(always)]
    pub(crate) fn name(&self, index: usize) -> Name<'_> {
        match self.numbers.is_empty() {
            true => Name::Given(self.names.get(index)),
            false => self.numbers.name(index),
        }
    }

    #[inline]
    pub(crate) fn letters(&self, index: usize) -> &[u8] {
        self.letters.get(index)
    }

    pub(crate) fn get(&self, index: usize) -> Record<'_> {
        Record {
            name: self.name(index),
            letters: self.letters.get(index),
            extra: if self.extras.bytes.is_empty() { &[] } else { self.extras.get(index) },
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn sequences(&self) -> Sequences<'_> {
        let Strings { bytes, offsets, longest } = &self.letters;
        Sequences::measured(bytes, offsets, *longest)
    }
}
