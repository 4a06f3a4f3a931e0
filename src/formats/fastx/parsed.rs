//! What the parsers make of a block, and the steps that they share.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::engine::simd::{LANES, equal, load};
use crate::formats::fault::Fault;

/// The longest FASTA name or FASTQ title. Each travels with all the blocks of its record.
pub(super) const MOST_TITLE_BYTES: usize = 1 << 20;

/// Blocks of one job differ by less than this, except its last.
const MOST_SPARE_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub(crate) struct Record {
    /// Where its letters start in the buffer.
    pub(crate) start: usize,
    /// Its name, or for FASTQ and full names its whole title, in `titles`.
    pub(crate) title: Range<usize>,
    /// Where its header starts in the block.
    pub(crate) header: usize,
}

/// The letters and records of a block.
#[derive(Default)]
pub(crate) struct Parsed {
    pub(super) buffer: Vec<u8>,
    pub(crate) letters: Range<usize>,
    pub(crate) records: Vec<Record>,
    pub(crate) titles: Vec<u8>,
    /// The line feeds that have been parsed.
    pub(crate) lines: u64,
    /// Whether FASTA has had a gap mark.
    pub(crate) has_gaps: bool,
}

impl Parsed {
    /// Starts anew, with room for `gap` letters in front and for those of `len` bytes of input.
    pub(crate) fn clear(&mut self, gap: usize, len: usize) {
        // Whole vectors are stored, whatever part of them counts.
        let needed = gap + len + 2 * LANES;
        // Room that one long read took is given back, or every thread might come to keep as much.
        if !(needed..needed + MOST_SPARE_BYTES).contains(&self.buffer.len()) {
            self.buffer = vec![0; needed];
        }
        self.letters = gap..gap;
        self.records.clear();
        self.titles.clear();
        (self.lines, self.has_gaps) = (0, false);
    }

    /// Starts anew inside the last record, with room for the letters of `len` bytes of input.
    pub(crate) fn resume(&mut self, len: usize) {
        let title = self.title().to_vec();
        self.clear(0, len);
        self.records.push(Record { start: 0, title: 0..title.len(), header: 0 });
        self.titles = title;
    }

    pub(crate) fn letters(&self) -> &[u8] {
        &self.buffer[self.letters.clone()]
    }

    /// A record's place in [`Self::letters`].
    #[inline]
    pub(crate) fn letters_of(&self, index: usize) -> Range<usize> {
        let end = self.records.get(index + 1).map_or(self.letters.end, |next| next.start - 1);
        self.records[index].start - self.letters.start..end - self.letters.start
    }

    /// Its place in a block of `len` bytes.
    #[inline]
    pub(crate) fn source_of(&self, index: usize, len: usize) -> Range<usize> {
        self.records[index].header..self.records.get(index + 1).map_or(len, |next| next.header)
    }

    #[inline]
    pub(crate) fn title_of(&self, index: usize) -> &[u8] {
        &self.titles[self.records[index].title.clone()]
    }

    /// The title of the last record, as far as it has been read.
    pub(crate) fn title(&self) -> &[u8] {
        self.records.last().map_or(&[], |record| &self.titles[record.title.clone()])
    }

    #[inline(always)]
    pub(crate) fn open_record(&mut self, header: usize) {
        self.buffer[self.letters.end] = b'\n';
        self.letters.end += 1;
        let title = self.titles.len()..self.titles.len();
        self.records.push(Record { start: self.letters.end, title, header });
    }

    #[inline(always)]
    pub(super) fn extend_title(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        if let Some(record) = self.records.last_mut() {
            if record.title.len() + bytes.len() > MOST_TITLE_BYTES {
                return Err(format!(
                    "the header is longer than the limit of {} MiB",
                    MOST_TITLE_BYTES >> 20
                ));
            }
            self.titles.extend_from_slice(bytes);
            record.title.end = self.titles.len();
        }
        Ok(())
    }

    /// Replaces the title of the last record.
    #[inline(always)]
    pub(crate) fn set_title(&mut self, parts: [&[u8]; 2]) {
        if let Some(record) = self.records.last_mut() {
            let start = self.titles.len();
            parts.into_iter().for_each(|part| self.titles.extend_from_slice(part));
            record.title = start..self.titles.len();
        }
    }

    /// What is left of the buffer behind the letters.
    pub(crate) fn room(&mut self) -> &mut [u8] {
        &mut self.buffer[self.letters.end..]
    }

    /// Adds letters for the caller to fill. They may be more than the block has bytes, where a record
    /// has been held.
    #[inline(always)]
    pub(crate) fn more_letters(&mut self, count: usize) -> &mut [u8] {
        let start = self.letters.end;
        self.letters.end += count;
        self.make_room();
        &mut self.buffer[start..start + count]
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.buffer.len() < self.letters.end + LANES {
            self.buffer.resize(self.letters.end + 2 * LANES, 0);
        }
    }

    #[inline(always)]
    pub(crate) fn extend_letters(&mut self, letters: &[u8]) {
        self.buffer[self.letters.end..][..letters.len()].copy_from_slice(letters);
        self.letters.end += letters.len();
    }

    /// Puts what precedes this part of the block in front of it, into the gap, which is widened if
    /// it must be.
    pub(crate) fn prepend(&mut self, front: &Self) {
        if let more @ 1.. = front.letters.len().saturating_sub(self.letters.start) {
            let Range { start, end } = self.letters;
            self.letters = start + more..end + more;
            self.make_room();
            self.buffer.copy_within(start..end, start + more);
            self.records.iter_mut().for_each(|record| record.start += more);
        }
        let start = self.letters.start - front.letters.len();
        self.buffer[start..self.letters.start].copy_from_slice(front.letters());
        self.letters.start = start;
        let titles = self.titles.len();
        let moved = front.records.iter().map(|record| Record {
            start: record.start - front.letters.start + start,
            title: titles + record.title.start..titles + record.title.end,
            header: record.header,
        });
        self.records.splice(0..0, moved);
        self.titles.extend_from_slice(&front.titles);
        self.lines += front.lines;
        self.has_gaps |= front.has_gaps;
    }
}

/// The first line feed or carriage return from `at` on, or the end of the block.
#[inline(always)]
pub(super) fn line_end<S: Simd>(simd: S, block: &[u8], mut at: usize) -> usize {
    while at < block.len() {
        let bytes = load(simd, block, at);
        let breaks = equal(bytes, 0xff, b'\n') | equal(bytes, 0xff, b'\r');
        if breaks != 0 {
            return at + breaks.trailing_zeros() as usize;
        }
        at += LANES;
    }
    block.len()
}
