//! Joins each block to those before it, which makes it a [`Chunk`].
//!
//! [`Scratch::prepare`] does what needs no other block. [`Seam::join`] then runs for one block
//! after another, and is short: it checks the parser's guess, and hands on the open record's
//! name, offset and last letters.

use std::io;

use encoding_rs::Encoding;
use fearless_simd::Level;

use super::chunk::{Chunk, Needs, Next, count_lines, name};
use super::fastx::Parser;
use super::fastx::parsed::{Parsed, Record};
use super::fault::Fault;
use super::sam::record::Form;
use super::sniff::binary;
use crate::alphabet::{is_gap, last_letters};
use crate::io::bgzf::MissingEof;
use crate::io::block::Block;
use crate::io::escape::abridged;
use crate::io::reader::Reader;
use crate::io::shard::Origin;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Engine, Error};

/// A thread's buffers, and what it has worked out about the block in them.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) block: Block,
    pub(super) parsed: Parsed,
    front: Parsed,
    guess: Option<Guess>,
    /// The block behind what the chunk before left undecided, or nothing if it left none.
    joined: Vec<u8>,
    /// The bytes of ASCII that the block starts with, if that is needed.
    ascii: usize,
}

/// `parsed` holds the block from `at` on, if the parser is in the state `before` there.
struct Guess {
    at: usize,
    before: Parser,
    after: Parser,
}

impl AsMut<Block> for Scratch {
    fn as_mut(&mut self) -> &mut Block {
        &mut self.block
    }
}

impl Scratch {
    /// `format` is the input's parser in any state, or `None` for text.
    pub(crate) fn prepare(&mut self, level: Level, format: Option<&Parser>, needs: Needs) {
        let bytes = self.block.bytes();
        let Some(format) = format else {
            self.parsed.clear(0, 0);
            if needs.line_numbers && !self.block.is_last {
                self.parsed.lines = count_lines(bytes);
            }
            if needs.utf8 {
                self.ascii = Encoding::ascii_valid_up_to(bytes);
            }
            return;
        };
        self.guess = format.guess(bytes).and_then(|(at, before)| {
            self.parsed.clear(needs.overlap + at + format.held_letters(), bytes.len() - at);
            let mut after = before.clone();
            after.feed(level, bytes, at, &mut self.parsed).ok()?;
            Some(Guess { at, before, after })
        });
    }

    /// The block of the chunk that was last joined here, and any bytes that it left undecided.
    pub(crate) fn source(&self) -> &[u8] {
        if self.joined.is_empty() { self.block.bytes() } else { &self.joined }
    }

    /// Puts the block behind the bytes that `joined` holds, if any. A record that started in those
    /// has been opened at the start of the block, and so stays at 0.
    fn join_undecided(&mut self) {
        if let carried @ 1.. = self.joined.len() {
            self.joined.extend_from_slice(self.block.bytes());
            let later = self.parsed.records.iter_mut().filter(|record| record.header > 0);
            later.for_each(|record| record.header += carried);
        }
    }

    /// The letters of the chunk that was last joined here, for a job without overlap.
    pub(crate) fn letters(&self, is_parsed: bool) -> &[u8] {
        if is_parsed { self.parsed.letters() } else { self.block.bytes() }
    }
}

/// What one block hands to the next.
pub(crate) struct Seam<'a> {
    source: &'a Source,
    parser: Option<Parser>,
    needs: Needs,
    /// The last letters of the open record, its title, and its length so far.
    tail: Vec<u8>,
    title: Vec<u8>,
    length: u64,
    /// The letters, line feeds and records of the input so far.
    letters: u64,
    lines: u64,
    records: u64,
    /// Those that it has not seen, which come beside these.
    passed_records: u64,
    sizes: RecordSizes,
    /// The first character that is not ASCII, as far as it has come.
    first_wide: Vec<u8>,
}

/// Whole records that have been parsed elsewhere.
pub(crate) struct Passed {
    pub(crate) reads: u64,
    /// The records of BAM that are no reads.
    pub(crate) others: u64,
    pub(crate) longest: usize,
}

/// What tells FASTQ that lacks the end of its BGZF from a file that has been cut.
#[derive(Default)]
struct RecordSizes {
    /// The bytes of input that the open record has taken, and that the longest has.
    open: usize,
    longest: usize,
    ends_line: bool,
}

impl RecordSizes {
    fn add(&mut self, block: &[u8], records: &[Record]) {
        let ends = records.iter().skip(1).map(|next| next.header).chain([block.len()]);
        let mut before = self.open;
        for (record, end) in records.iter().zip(ends) {
            self.open = std::mem::take(&mut before) + end - record.header;
            self.longest = self.longest.max(self.open);
        }
        self.ends_line = block.last().map_or(self.ends_line, |last| b"\n\r".contains(last));
    }

    fn excuse(&self, failure: &io::Error) -> bool {
        let missing = failure.get_ref().and_then(|cause| cause.downcast_ref::<MissingEof>());
        self.ends_line && missing.is_some_and(|missing| missing.is_whole_fastq(self.longest))
    }
}

impl<'a> Seam<'a> {
    pub(crate) fn new(source: &'a Source, parser: Option<Parser>, needs: Needs) -> Self {
        let (tail, title, sizes) = Default::default();
        let lines = parser.as_ref().map_or(0, Parser::skipped_lines);
        Self {
            source,
            parser,
            needs,
            tail,
            title,
            length: 0,
            letters: 0,
            lines,
            records: 0,
            passed_records: 0,
            sizes,
            first_wide: Vec::new(),
        }
    }

    /// Numbers a text's bytes and lines from where its shard starts.
    pub(crate) fn starting_at(self, origin: Origin) -> Self {
        let skipped = if origin.stored.is_none() { self.lines } else { 0 };
        Self { length: origin.bytes, lines: skipped + origin.lines, ..self }
    }

    /// Passes over records that have been parsed elsewhere, if the input is at the start of one.
    pub(crate) fn pass_over(&mut self, passed: &Passed) -> bool {
        let Some(parser) = self.parser.as_ref().filter(|parser| parser.is_between_records()) else {
            return false;
        };
        let lines_each = if let Parser::Fastq(_) = parser { 4 } else { 1 };
        self.lines += lines_each * (passed.reads + passed.others);
        self.passed_records += passed.reads;
        self.sizes.longest = self.sizes.longest.max(passed.longest);
        true
    }

    /// Reads and [joins](Self::join) the next block, for a job on one thread.
    pub(crate) fn read<'b>(
        &mut self,
        engine: &Engine,
        reader: &mut Reader,
        size: usize,
        scratch: &'b mut Scratch,
    ) -> (Chunk<'b>, Option<Error>) {
        reader.claim(size, &mut scratch.block);
        scratch.block.fetch();
        scratch.prepare(engine.level(), self.parser.as_ref(), self.needs);
        self.join(engine.level(), scratch)
    }

    /// Completes the next block. If that is damaged, the chunk is the part before the damage.
    pub(crate) fn join<'b>(
        &mut self,
        level: Level,
        scratch: &'b mut Scratch,
    ) -> (Chunk<'b>, Option<Error>) {
        if self.needs.utf8 && self.parser.is_none() {
            self.check_utf8(scratch);
        }
        let mut failure = scratch.block.failure.take();
        let repeated = self.tail.len();
        let continued = self.records > 0;
        let mut undecided = 0;
        scratch.joined.clear();

        let (letters, fault) = match self.parser.take() {
            Some(mut parser) => {
                scratch.joined.extend_from_slice(parser.undecided());
                let mut fault = self.parse(level, &mut parser, scratch).err();
                scratch.join_undecided();
                if let Parser::Fastq(_) = parser {
                    self.sizes.add(scratch.block.bytes(), &scratch.parsed.records);
                    let mut is_whole =
                        || fault.is_none() && parser.finish(&mut scratch.parsed).is_ok();
                    failure.take_if(|failure| self.sizes.excuse(failure) && is_whole());
                }
                if scratch.block.is_last && failure.is_none() && fault.is_none() {
                    fault = parser.finish(&mut scratch.parsed).err();
                }
                undecided = parser.undecided().len();
                self.parser = Some(parser);
                (scratch.parsed.letters(), fault)
            }
            None => {
                let Block { gap, len, .. } = scratch.block;
                scratch.block.buffer[gap - repeated..gap].copy_from_slice(&self.tail);
                scratch.parsed.records.push(Record { start: 0, title: 0..0, header: 0 });
                (&scratch.block.buffer[gap - repeated..gap + len], None)
            }
        };
        let (parsed, source) = (&scratch.parsed, scratch.source());
        let repeated_lines = if self.needs.line_numbers { count_lines(&self.tail) } else { 0 };
        let most_gaps =
            self.needs.most_gaps.filter(|_| matches!(self.parser, Some(Parser::Fasta(_))));
        let has_gaps =
            most_gaps.is_some() && (parsed.has_gaps || self.tail.iter().any(|&one| is_gap(one)));
        let chunk = Chunk {
            letters,
            repeated,
            position: self.letters - repeated as u64,
            lines: self.lines - repeated_lines + 1..self.lines + parsed.lines + 1,
            next: match scratch.block.is_last {
                _ if fault.is_some() || failure.is_some() => Next::Damage,
                true => Next::End,
                false => Next::More,
            },
            block: &source[..source.len() - undecided],
            skips_gaps: most_gaps.is_some(),
            has_gaps,
            full_names: self.needs.full_names,
            parsed,
            offset: self.length - repeated as u64,
        };

        self.letters += (letters.len() - repeated) as u64;
        self.lines += parsed.lines;
        self.records += parsed.records.len() as u64 - u64::from(continued);
        if let Some(last) = parsed.records.last() {
            let open = &letters[last.start - parsed.letters.start..];
            self.length =
                open.len() as u64 + if parsed.records.len() == 1 { chunk.offset } else { 0 };
            let Needs { overlap, .. } = self.needs;
            let tail = if has_gaps {
                last_letters(open, overlap)
            } else {
                &open[open.len().saturating_sub(overlap)..]
            };
            tail.clone_into(&mut self.tail);
            parsed.title().clone_into(&mut self.title);
        }

        let damage = |cause| self.source.damage(self.place(), cause);
        let error = fault.map(damage).or_else(|| Some(self.source.failure(self.place(), failure?)));
        let has_long_gap =
            most_gaps.is_some_and(|most| self.tail.len() > most + self.needs.overlap);
        let long_gap = || Error::Memory {
            reason: format!(
                "{}: {}: so long a gap needs a larger {MEMORY}",
                self.source.name(),
                self.place()
            ),
        };
        let error = error.or_else(|| (has_long_gap && chunk.next == Next::More).then(long_gap));
        (chunk, error)
    }

    /// Ends the text at its first character that is not ASCII, unless that is UTF-8. Where it comes
    /// early, all the start of the text has been checked instead.
    fn check_utf8(&mut self, Scratch { block, ascii, .. }: &mut Scratch) {
        let from = if self.first_wide.is_empty() { *ascii } else { 0 };
        let is_early =
            self.length + (from as u64) < binary::LOOK as u64 && !self.needs.is_sniff_partial;
        self.first_wide.extend(block.bytes()[from..].iter().take(char::MAX.len_utf8()));
        match str::from_utf8(&self.first_wide) {
            Ok("") => {}
            Err(error) if error.valid_up_to() == 0 && !is_early => {
                if error.error_len().is_some() || block.is_last {
                    (block.len, block.is_last) = (from, true);
                    block.failure.get_or_insert_with(|| io::Error::other(binary::not_utf8()));
                }
            }
            _ => self.needs.utf8 = false,
        }
    }

    /// Leaves all of the block in `scratch.parsed`, behind the open record's last letters.
    fn parse(&self, level: Level, parser: &mut Parser, scratch: &mut Scratch) -> Result<(), Fault> {
        let bytes = scratch.block.bytes();
        let guess = scratch.guess.take().filter(|_| !parser.holds_long_record());
        if let Some(Guess { at, before, after }) = guess {
            let mut checked = parser.clone();
            self.resume(&mut scratch.front, at);
            if checked.feed(level, &bytes[..at], 0, &mut scratch.front).is_ok()
                && let Some(after) = checked.adopt(&before, after)
            {
                scratch.parsed.prepend(&scratch.front);
                *parser = after;
                return Ok(());
            }
        }
        self.resume(&mut scratch.parsed, bytes.len());
        parser.feed(level, bytes, 0, &mut scratch.parsed)
    }

    /// Starts `parsed` with the open record, and with room for `len` bytes of input.
    fn resume(&self, parsed: &mut Parsed, len: usize) {
        parsed.clear(0, self.tail.len() + len);
        if self.records > 0 {
            parsed.records.push(Record { start: 0, title: 0..self.title.len(), header: 0 });
            parsed.titles.extend_from_slice(&self.title);
            parsed.extend_letters(&self.tail);
        }
    }

    /// Where the input has been read to, in words.
    fn place(&self) -> String {
        let (line, name) = (self.lines + 1, name(&self.title));
        let name = abridged(name);
        match (&self.parser, self.records + self.passed_records) {
            (None, _) => format!("byte {}", self.letters),
            // The records of BAM are counted as lines, since not all of them are reads.
            (Some(Parser::Reads(reads)), _) if reads.form == Form::Bam => format!("record {line}"),
            (Some(Parser::Reads(_)), _) | (Some(_), 0) => format!("line {line}"),
            (Some(_), record) => format!("line {line}, record {record} ({name})"),
        }
    }
}
