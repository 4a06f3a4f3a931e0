//! FASTA and FASTQ, parsed a block at a time and many blocks at once.
//!
//! A parser is a small state machine that can stop after any byte, so no record or line is ever
//! held whole. It packs a block's sequences into one run of letters, a line feed before each:
//!
//! ```text
//!     GT⏎AC⏎>b x⏎GG⏎NN⏎>c⏎T      becomes      GTAC⏎GGNN⏎T
//! ```
//!
//! No pattern for sequences holds a line feed, so kernels take the run as a single text.
//!
//! A block's true starting state is known only once the block before it is parsed. So its thread
//! [`Parser::guess`]es a place near the start and the state there, and parses the rest at once.
//! `chunk` later checks the guess, by parsing the few bytes before that place.
//!
//! A line ends at a line feed or a carriage return. Both together make an empty line, which is
//! harmless everywhere.

pub(crate) mod chunk;
mod fasta;
mod fastq;
#[cfg(test)]
pub(crate) mod reference;

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::inputs::Kind;
use crate::engine::simd::{LANES, equal, load};
use fasta::Fasta;
use fastq::Fastq;

/// The longest FASTA name or FASTQ title. Each travels with all the blocks of its record.
const MOST_TITLE_BYTES: usize = 1 << 20;

/// The rule that the input breaks where the parser stopped.
pub(super) type Fault = String;

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

#[derive(Clone, PartialEq)]
pub(super) enum Parser {
    Fasta(Fasta),
    Fastq(Fastq),
}

impl Parser {
    /// The parser at the start of an input, if its kind has records. `insisted` says that the
    /// user named the kind, and `keeps_digits` that those in FASTA are letters.
    pub(super) fn new(kind: Kind, insisted: bool, keeps_digits: bool) -> Option<Self> {
        match kind {
            Kind::Fasta => Some(Self::Fasta(Fasta::new(insisted, keeps_digits))),
            Kind::Fastq => Some(Self::Fastq(Fastq::START)),
            Kind::Text | Kind::Raw => None,
        }
    }

    /// A place in a block of this format, and the state that is likely there.
    pub(super) fn guess(&self, block: &[u8]) -> Option<(usize, Self)> {
        match self {
            Self::Fasta(own) => Some(own.guess(block)).map(|(at, state)| (at, Self::Fasta(state))),
            Self::Fastq(_) => Fastq::guess(block).map(|(at, state)| (at, Self::Fastq(state))),
        }
    }

    /// Where the first FASTQ record starts, if those from there on are sound and not wrapped.
    pub(super) fn plain_fastq_start(level: Level, lines: &[u8]) -> Option<usize> {
        let (start, mut parser) = Self::Fastq(Fastq::START).guess(lines)?;
        let mut parsed = Parsed::default();
        parsed.clear(0, lines.len());
        parser.feed(level, lines, start, &mut parsed).ok()?;
        let records = parsed.records.len() as u64;
        (parsed.lines.div_ceil(4) == records).then_some(start)
    }

    /// Whether any text may precede the first header.
    pub(super) fn skips_preamble(&self) -> bool {
        matches!(self, Self::Fasta(state) if state.skips_preamble())
    }

    /// Parses `block[from..]`. After a fault, `parsed` holds all that came before it.
    pub(super) fn feed(
        &mut self,
        level: Level,
        block: &[u8],
        from: usize,
        parsed: &mut Parsed,
    ) -> Result<(), Fault> {
        match self {
            Self::Fasta(state) => dispatch!(level, simd => state.feed(simd, block, from, parsed)),
            Self::Fastq(state) => dispatch!(level, simd => state.feed(simd, block, from, parsed)),
        }
    }

    /// Checks that the input may end here.
    pub(super) fn finish(&self, parsed: &Parsed) -> Result<(), Fault> {
        match self {
            Self::Fasta(state) => state.finish(),
            Self::Fastq(state) => state.finish(parsed),
        }
    }
}

#[derive(Clone)]
struct Record {
    /// Where its letters start in the buffer.
    start: usize,
    /// Its name for FASTA, and its whole title for FASTQ, in `titles`.
    title: Range<usize>,
    /// Where its header starts in the block.
    header: usize,
}

/// The letters and records of a block.
#[derive(Default)]
pub(super) struct Parsed {
    buffer: Vec<u8>,
    letters: Range<usize>,
    records: Vec<Record>,
    titles: Vec<u8>,
    /// The line feeds that have been parsed.
    lines: u64,
}

impl Parsed {
    /// Starts anew, with room for `gap` letters in front and for those of `len` bytes of input.
    pub(super) fn clear(&mut self, gap: usize, len: usize) {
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
    pub(super) fn resume(&mut self, len: usize) {
        let title = self.title().to_vec();
        self.clear(0, len);
        self.records.push(Record { start: 0, title: 0..title.len(), header: 0 });
        self.titles = title;
    }

    pub(super) fn letters(&self) -> &[u8] {
        &self.buffer[self.letters.clone()]
    }

    /// The title of the last record, as far as it has been read.
    fn title(&self) -> &[u8] {
        self.records.last().map_or(&[], |record| &self.titles[record.title.clone()])
    }

    #[inline(always)]
    fn open_record(&mut self, header: usize) {
        self.buffer[self.letters.end] = b'\n';
        self.letters.end += 1;
        let title = self.titles.len()..self.titles.len();
        self.records.push(Record { start: self.letters.end, title, header });
    }

    #[inline(always)]
    fn extend_title(&mut self, bytes: &[u8]) -> Result<(), Fault> {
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
    fn extend_letters(&mut self, letters: &[u8]) {
        self.buffer[self.letters.end..][..letters.len()].copy_from_slice(letters);
        self.letters.end += letters.len();
    }

    /// Puts what precedes this part of the block in front of it, into the gap.
    fn prepend(&mut self, front: &Self) {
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
fn line_end<S: Simd>(simd: S, block: &[u8], mut at: usize) -> usize {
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
pub(super) fn describe(byte: u8) -> String {
    match byte {
        b' ' => "a space".to_owned(),
        b'\t' => "a tab".to_owned(),
        b'!'..=b'~' => format!("'{}'", char::from(byte)),
        _ => format!("the byte \\x{byte:02x}"),
    }
}
