//! A source whose kind is known.

use std::sync::Arc;

use super::chunk::count_lines;
use super::fastx::Parser;
use super::kind::Kind;
use super::sam::header::Header;
use super::sam::record::Form;
use super::sniff::{self, binary};
use crate::io::reader::Reader;
use crate::io::shard::{Origin, Part};
use crate::io::source::Source;
use crate::{Alphabet, Engine, Error, Result};

/// A source that is ready to be read from its start.
pub(crate) struct OpenInput<'a> {
    pub(crate) source: &'a Source,
    pub(crate) reader: Reader,
    /// The kind that the user has named.
    pub(crate) given: Option<Kind>,
    pub(crate) kind: Kind,
    /// For a kind that has records, the first of which the reader is at.
    pub(crate) parser: Option<Parser>,
    pub(crate) alphabet: Alphabet,
    pub(crate) is_empty: bool,
    /// Whether a record is named by its whole header.
    pub(crate) full_names: bool,
    /// The job's part of it, until it has been [`narrowed`](Self::narrowed) to that.
    pub(crate) part: Part,
    pub(crate) origin: Origin,
}

impl OpenInput<'_> {
    /// Itself, beside what a job makes of it.
    pub(crate) fn with<T>(self, make: impl FnOnce(&Self) -> T) -> (Self, T) {
        let made = make(&self);
        (self, made)
    }

    /// Refuses a text that starts in an older encoding. [`Needs::utf8`](super::chunk::Needs::utf8) goes on from there.
    pub(crate) fn check_utf8(&mut self) -> Result<()> {
        match binary::is_legacy_text(self.reader.peek(binary::LOOK)) {
            true => Err(Error::invalid(format!("{}: {}", self.source.name(), binary::not_utf8()))),
            false => Ok(()),
        }
    }

    /// Reports damage that peeking has met.
    pub(super) fn early_failure(&mut self) -> Result<()> {
        early_failure(self.source, &mut self.reader)
    }
}

/// Reads what precedes the first record of SAM, BAM or a flat file, and tells the parser of it.
pub(crate) fn read_header(
    engine: &Engine,
    source: &Source,
    reader: &mut Reader,
    parser: &mut Parser,
) -> Result<()> {
    let len = match parser {
        Parser::Fasta(_) | Parser::Fastq(_) => 0,
        Parser::Flat(flat) => {
            let len = sniff::flat_preamble(reader, flat.dialect);
            flat.skipped_lines = count_lines(reader.peek(len));
            len
        }
        Parser::Reads(reads) => {
            let damage = |cause| source.damage("header".to_owned(), cause);
            reads.allow(engine.memory());
            let Some((header, len)) =
                Header::peek(reads.form, reader, reads.limit).map_err(damage)?
            else {
                early_failure(source, reader)?;
                return Err(damage("the input ends within it".to_owned()));
            };
            reads.header = Arc::new(header);
            if reads.form == Form::Sam {
                reads.skipped_lines = count_lines(reader.peek(len));
            }
            len
        }
    };
    reader.skip(len);
    Ok(())
}

pub(crate) fn early_failure(source: &Source, reader: &mut Reader) -> Result<()> {
    reader.early_failure(|at, cause| source.failure(format!("byte {at}"), cause))
}
