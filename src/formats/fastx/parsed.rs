//! What both parsers make of a block, and the steps that they share.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::engine::simd::{LANES, equal, load};

/// The longest FASTA name or FASTQ title. Each travels with all the blocks of its record.
pub(super) const MOST_TITLE_BYTES: usize = 1 << 20;

/// The rule that the input breaks where the parser stopped.
pub(crate) type Fault = String;

pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

#[derive(Clone)]
pub(crate) struct Record {
    /// Where its letters start in the buffer.
    pub(crate) start: usize,
    /// Its name for FASTA, and its whole title for FASTQ, in `titles`.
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
}

impl Parsed {
    /// Starts anew, with room for `gap` letters in front and for those of `len` bytes of input.
    pub(crate) fn clear(&mut self, gap: usize, len: usize) {
        // Whole vectors are stored, whatever part of them counts.
        if self.buffer.len() < gap + len + 2 * LANES {
            self.buffer = vec![0; gap + len + 2 * LANES];
        }
        self.letters = gap..gap;
        self.records.clear();
        self.titles.clear();
        self.lines = 0;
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

    /// The title of the last record, as far as it has been read.
    pub(crate) fn title(&self) -> &[u8] {
        self.records.last().map_or(&[], |record| &self.titles[record.title.clone()])
    }

    #[inline(always)]
    pub(super) fn open_record(&mut self, header: usize) {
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

    #[inline(always)]
    pub(crate) fn extend_letters(&mut self, letters: &[u8]) {
        self.buffer[self.letters.end..][..letters.len()].copy_from_slice(letters);
        self.letters.end += letters.len();
    }

    /// Puts what precedes this part of the block in front of it, into the gap.
    pub(crate) fn prepend(&mut self, front: &Self) {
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

/// A byte as a message names it.
pub(crate) fn describe(byte: u8) -> String {
    match byte {
        b' ' => "a space".to_owned(),
        b'\t' => "a tab".to_owned(),
        b'!'..=b'~' => format!("'{}'", char::from(byte)),
        _ => format!("the byte \\x{byte:02x}"),
    }
}
