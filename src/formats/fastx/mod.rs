//! Sequences, parsed a block at a time and many blocks at once. FASTA and FASTQ are parsed here, and
//! the other formats in their own folders.
//!
//! A parser is a small state machine that can stop after any byte, so only SAM and BAM ever hold a
//! record whole. It packs a block's sequences into one run of letters, a line feed before each:
//!
//! ```text
//!     GT⏎AC⏎>b x⏎GG⏎NN⏎>c⏎T      becomes      GTAC⏎GGNN⏎T
//! ```
//!
//! No pattern for sequences holds a line feed, so kernels take the run as a single text.
//!
//! A block's true starting state is known only once the block before it is parsed. So its thread
//! [`Parser::guess`]es a place near the start and the state there, and parses the rest at once.
//! The seam later checks the guess, by parsing the few bytes before that place.
//!
//! A line ends at a line feed or a carriage return. Both together make an empty line, which is
//! harmless everywhere.

mod fasta;
mod fastq;
pub(crate) mod parsed;
#[cfg(test)]
pub(crate) mod reference;

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::flat::dialect::Dialect;
use super::flat::parser::Flat;
use super::kind::Kind;
use super::sam::header::Header;
use super::sam::parser::Reads;
use super::sam::record::Form;
use crate::formats::fault::Fault;
use fasta::Fasta;
pub(super) use fasta::is_comment;
use fastq::Fastq;
use parsed::Parsed;

/// Room in front of a guess for the letters that a read has in the blocks before.
const HELD_LETTERS: usize = 64 << 10;

#[derive(Clone, PartialEq)]
pub(crate) enum Parser {
    Fasta(Fasta),
    Fastq(Fastq),
    /// SAM or BAM.
    Reads(Reads),
    /// GenBank or EMBL.
    Flat(Flat),
}

impl Parser {
    /// The parser at the start of an input, if its kind has records. `insisted` says that the
    /// user named the kind, and `keeps_digits` that those in FASTA are letters.
    pub(crate) fn new(kind: Kind, insisted: bool, keeps_digits: bool) -> Option<Self> {
        match kind {
            Kind::Fasta => Some(Self::Fasta(Fasta::new(insisted, keeps_digits))),
            Kind::Fastq => Some(Self::Fastq(Fastq::START)),
            Kind::Sam | Kind::Bam => Form::of(kind).map(Reads::new).map(Self::Reads),
            Kind::Genbank | Kind::Embl => Dialect::of(kind).map(Flat::new).map(Self::Flat),
            Kind::Text | Kind::Raw => None,
        }
    }

    /// That of SAM or BAM.
    pub(crate) fn header(&self) -> Option<&Arc<Header>> {
        if let Self::Reads(reads) = self { Some(&reads.header) } else { None }
    }

    /// The lines that were read before this parser got any.
    pub(super) fn skipped_lines(&self) -> u64 {
        match self {
            Self::Fasta(_) | Self::Fastq(_) => 0,
            Self::Reads(state) => state.skipped_lines,
            Self::Flat(state) => state.skipped_lines,
        }
    }

    /// Whether the last record has ended and the next has not begun. Nothing marks that in FASTA.
    pub(crate) fn is_between_records(&self) -> bool {
        match self {
            Self::Fasta(_) => false,
            Self::Fastq(state) => matches!(*state, Fastq::Between | Fastq::START),
            Self::Reads(state) => state.is_between_records(),
            Self::Flat(state) => state.is_between_records(),
        }
    }

    /// The last bytes that were fed, if only those to come can tell which record they belong to.
    pub(super) fn undecided(&self) -> &[u8] {
        if let Self::Reads(reads) = self { reads.undecided() } else { &[] }
    }

    /// Whether it holds so much of a record that checking a guess would copy more than it saves.
    pub(super) fn holds_long_record(&self) -> bool {
        matches!(self, Self::Reads(reads) if reads.held_bytes() > HELD_LETTERS)
    }

    /// The letters that a block may yield beyond its bytes, as a rule.
    pub(super) fn held_letters(&self) -> usize {
        if let Self::Reads(_) = self { HELD_LETTERS } else { 0 }
    }

    /// A place in a block of this format, and the state that is likely there.
    pub(super) fn guess(&self, block: &[u8]) -> Option<(usize, Self)> {
        match self {
            Self::Fasta(own) => Some(own.guess(block)).map(|(at, state)| (at, Self::Fasta(state))),
            Self::Fastq(_) => Fastq::guess(block).map(|(at, state)| (at, Self::Fastq(state))),
            Self::Reads(own) => own.guess(block).map(|(at, state)| (at, Self::Reads(state))),
            Self::Flat(own) => own.guess(block).map(|(at, state)| (at, Self::Flat(state))),
        }
    }

    /// The state after a block, if the guess `before` agrees with this true state at its place.
    pub(super) fn adopt(&self, before: &Self, after: Self) -> Option<Self> {
        match (self, before, after) {
            (Self::Flat(own), Self::Flat(before), Self::Flat(after)) => {
                own.adopt(before, after).map(Self::Flat)
            }
            (.., after) => (self == before).then_some(after),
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
    pub(crate) fn feed(
        &mut self,
        level: Level,
        block: &[u8],
        from: usize,
        parsed: &mut Parsed,
    ) -> Result<(), Fault> {
        match self {
            Self::Fasta(state) => dispatch!(level, simd => state.feed(simd, block, from, parsed)),
            Self::Fastq(state) => dispatch!(level, simd => state.feed(simd, block, from, parsed)),
            Self::Reads(state) => state.feed(block, from, parsed),
            Self::Flat(state) => state.feed(block, from, parsed),
        }
    }

    /// Takes a last line that has no end, and checks that the input may end here.
    pub(super) fn finish(&mut self, parsed: &mut Parsed) -> Result<(), Fault> {
        let is_between = self.is_between_records();
        match self {
            Self::Fasta(state) => state.finish(),
            Self::Fastq(state) => state.finish(parsed),
            _ if is_between => Ok(()),
            Self::Reads(state) => state.finish(parsed),
            Self::Flat(state) => state.finish(parsed),
        }
    }
}
