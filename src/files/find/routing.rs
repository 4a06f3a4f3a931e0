//! What becomes of a record, given the summary of its hits: whether it is written, how it is trimmed, and to which file it goes.

use super::options::{Find, Trim};
use super::split_files::{SplitFiles, frame};
use super::summary::Summary;
use crate::Result;
use crate::formats::record_encoder::{RecordEncoder, Write};
use crate::formats::sam::unaligned::Mate;

#[derive(Clone, Copy)]
pub(super) struct Router<'a> {
    least_positions: u64,
    trim: Option<Trim>,
    files: Option<&'a SplitFiles>,
}

/// A read, and the pair that it is of.
#[derive(Clone, Copy)]
pub(super) struct Summaries<'a> {
    pub(super) own: Summary,
    /// That of the pair, or again its own.
    pub(super) shared: Summary,
    /// Its input, 0 or 1, and what it is in its pair.
    pub(super) mate: Option<(usize, Mate<'a>)>,
}

impl Summaries<'_> {
    pub(super) fn alone(summary: Summary) -> Self {
        Self { own: summary, shared: summary, mate: None }
    }
}

impl<'a> Router<'a> {
    pub(super) fn new(job: &Find, files: Option<&'a SplitFiles>) -> Self {
        Self { least_positions: job.min_hits.unwrap_or(1), trim: job.trim, files }
    }

    fn has_hits(self, summary: Summary) -> bool {
        summary.positions >= self.least_positions
    }

    /// Whether it is written, unless the search is inverted.
    pub(super) fn selects(self, summary: Summary) -> bool {
        self.has_hits(summary) || self.files.is_some()
    }

    /// Whether records are written as they are, to one output.
    pub(super) fn is_plain(self) -> bool {
        self.trim.is_none() && self.files.is_none()
    }

    /// Appends a read with all its records.
    pub(super) fn append(
        self,
        encoder: &RecordEncoder,
        record: &[u8],
        Summaries { own, shared, mate }: Summaries<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let is_cut = own.positions > 0
            && self.has_hits(shared)
            && !shared.is_ambiguous()
            && !own.is_ambiguous();
        let kept = self.trim.filter(|_| is_cut).map(|trim| own.beside_best(trim == Trim::Before));
        let encode = |out: &mut Vec<u8>| match self.trim {
            None => encoder.encode(record, mate.map(|(_, mate)| mate), out),
            Some(_) => encoder.encode_trimmed(record, mate.map(|(_, mate)| mate), kept, out),
        };
        let Some(files) = self.files else { return encode(out) };
        let file = files.file_of(
            Some(shared).filter(|&summary| self.has_hits(summary)),
            mate.map_or(0, |(side, _)| side),
        );
        frame(out, file, encode)
    }

    /// Likewise, but a chromosome that stays whole is not copied.
    pub(super) fn write(
        self,
        encoder: &RecordEncoder,
        record: &[u8],
        summary: Summary,
        room: &mut Vec<u8>,
        write: Write<'_>,
    ) -> Result<()> {
        if self.is_plain() {
            return encoder.write(record, room, write);
        }
        room.clear();
        self.append(encoder, record, Summaries::alone(summary), room).and_then(|()| write(room))
    }
}
