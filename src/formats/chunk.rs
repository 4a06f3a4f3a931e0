//! A part of an input that a job can take alone. Text is one record without a name.

use std::ops::Range;

use super::fastx::parsed::Parsed;
use super::lines::is_space;

/// What a job needs of its chunks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// How many letters of a record's last chunk to repeat at the start of its next.
    pub(crate) overlap: usize,
    /// Whether to work out [`Chunk::lines`].
    pub(crate) line_numbers: bool,
    /// Whether a text that starts as ASCII must go on as UTF-8.
    pub(crate) utf8: bool,
    /// Whether it only counts in the letters, and so can take any whole records apart from the others.
    pub(crate) only_letters: bool,
    /// Whether the first look at it was cut short, since it is a pipe that paused.
    pub(crate) is_sniff_partial: bool,
    /// Whether a record's name is its whole title.
    pub(crate) full_names: bool,
    /// If the overlap in FASTA is to be made of other letters than gap marks, the most of those that it may hold.
    pub(crate) most_gaps: Option<usize>,
}

/// What follows a chunk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Next {
    More,
    End,
    /// Nothing that can be read, so its last record may be incomplete.
    Damage,
}

/// A part of one input.
pub(crate) struct Chunk<'a> {
    /// The text, or the sequences with a line feed between them.
    pub(crate) letters: &'a [u8],
    /// How many of them the chunk before ended with.
    pub(crate) repeated: usize,
    /// The offset of the first of them among all those of the input.
    pub(crate) position: u64,
    /// The lines of a text on which they start and, if more follow, end. The first is 1.
    pub(crate) lines: Range<u64>,
    pub(crate) next: Next,
    /// The input that the chunk was made from. In SAM and BAM, its ends may be some bytes before
    /// those of the block that was read.
    pub(crate) block: &'a [u8],
    /// Whether gap marks are no letters to the job, and whether there are any here.
    pub(crate) skips_gaps: bool,
    pub(crate) has_gaps: bool,
    pub(super) full_names: bool,
    pub(super) parsed: &'a Parsed,
    /// The offset in its record of the first record's first letter here.
    pub(super) offset: u64,
}

/// The part of a record that lies in a chunk.
pub(crate) struct Piece<'a> {
    title: &'a [u8],
    is_named_in_full: bool,
    /// In the chunk's letters.
    pub(crate) letters: Range<usize>,
    /// The offset of the first of those in the record.
    pub(crate) offset: u64,
    /// In the chunk's block. It runs up to the next record, so in SAM and BAM it takes in the
    /// secondary and supplementary records that follow.
    pub(crate) source: Range<usize>,
    /// Whether the record ends here.
    pub(crate) is_end: bool,
}

impl<'a> Piece<'a> {
    pub(crate) fn name(&self) -> &'a [u8] {
        if self.is_named_in_full { self.title.trim_ascii() } else { self.first_word() }
    }

    pub(crate) fn first_word(&self) -> &'a [u8] {
        name(self.title)
    }

    /// The letters of the record up to the end of this part.
    pub(crate) fn record_len(&self) -> u64 {
        self.offset + self.letters.len() as u64
    }
}

pub(crate) fn name(title: &[u8]) -> &[u8] {
    title.split(|&byte| is_space(byte)).find(|word| !word.is_empty()).unwrap_or_default()
}

impl<'a> Chunk<'a> {
    /// The part of the block that precedes the input's first record.
    pub(crate) fn preamble(&self) -> &'a [u8] {
        &self.block[..self.parsed.records.first().map_or(self.block.len(), |first| first.header)]
    }

    /// The records in order. The first one continues the last of the chunk before, if that had any.
    pub(crate) fn pieces(&self) -> impl ExactSizeIterator<Item = Piece<'a>> + DoubleEndedIterator {
        let Parsed { records, titles, letters, .. } = self.parsed;
        records.iter().enumerate().map(move |(index, record)| {
            let next = records.get(index + 1);
            let end = next.map_or(self.letters.len(), |next| next.start - 1 - letters.start);
            Piece {
                title: &titles[record.title.clone()],
                is_named_in_full: self.full_names,
                letters: record.start - letters.start..end,
                offset: if index == 0 { self.offset } else { 0 },
                source: record.header..next.map_or(self.block.len(), |next| next.header),
                is_end: next.is_some() || self.next == Next::End,
            }
        })
    }
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}
