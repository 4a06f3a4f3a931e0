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
//! The seam later checks the guess, by parsing the few bytes before that place.
//!
//! A line ends at a line feed or a carriage return. Both together make an empty line, which is
//! harmless everywhere.

mod fasta;
mod fastq;
pub(crate) mod parsed;
#[cfg(test)]
pub(crate) mod reference;

use fearless_simd::{Level, dispatch};

use super::kind::Kind;
use fasta::Fasta;
use fastq::Fastq;
use parsed::{Fault, Parsed};

#[derive(Clone, PartialEq)]
pub(crate) enum Parser {
    Fasta(Fasta),
    Fastq(Fastq),
}

impl Parser {
    /// The parser at the start of an input, if its kind has records. `insisted` says that the
    /// user named the kind, and `keeps_digits` that those in FASTA are letters.
    pub(crate) fn new(kind: Kind, insisted: bool, keeps_digits: bool) -> Option<Self> {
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
