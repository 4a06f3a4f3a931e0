//! A source whose kind is known.

use super::fastx::Parser;
use super::kind::Kind;
use crate::io::reader::Reader;
use crate::io::shard::{Origin, Part};
use crate::io::source::Source;
use crate::{Alphabet, Result};

/// A source that is ready to be read from its start.
pub(crate) struct OpenInput<'a> {
    pub(crate) source: &'a Source,
    pub(crate) reader: Reader,
    /// The kind that the user has named.
    pub(crate) given: Option<Kind>,
    /// For FASTA and FASTQ.
    pub(crate) parser: Option<Parser>,
    pub(crate) alphabet: Alphabet,
    pub(crate) is_empty: bool,
    /// The job's part of it, until it has been [`narrowed`](Self::narrowed) to that.
    pub(crate) part: Part,
    pub(crate) origin: Origin,
}

impl OpenInput<'_> {
    /// Reports damage that peeking has met.
    pub(super) fn early_failure(&mut self) -> Result<()> {
        early_failure(self.source, &mut self.reader)
    }
}

pub(crate) fn early_failure(source: &Source, reader: &mut Reader) -> Result<()> {
    reader.early_failure(|at, cause| source.failure(format!("byte {at}"), cause))
}
