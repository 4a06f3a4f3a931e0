//! Reads a file of patterns: a list with one on each line, or records or a sheet, which name them.

use super::chunk::{Needs, Next, count_lines};
use super::fastx::Parser;
use super::fastx::is_comment;
use super::input::{OpenInput, read_header};
use super::kind::Kind;
use super::lines::LineCursor;
use super::sam::header::BAM_MARK;
use super::seam::{Scratch, Seam};
use super::sheet::{self, Sheet};
use super::sniff::content::Guess;
use super::sniff::{self, binary};
use crate::io::reader::Reader;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Engine, Error, Result};

const BLOCK_BYTES: usize = 64 << 10;
const NO_PAIRS: &str =
    "pairs of primers come in a CSV or TSV sheet, with a name and two primers on each row";

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Each line as it stands.
    Texts,
    /// Each line without the white space around it.
    Sequences,
    /// FASTA, whose lines keep the spaces and numbers inside them, unless they are of sequences.
    NamedTexts,
    NamedSequences,
}

/// What the patterns will be sought in.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub(crate) is_for_sequences: bool,
    pub(crate) is_raw: bool,
    /// Whether they are pairs of primers, which only a sheet holds.
    pub(crate) takes_pairs: bool,
}

/// A pattern as its file has it.
pub(crate) struct Pattern<'a> {
    pub(crate) name: &'a [u8],
    /// Whether the name is a header, of which the first word may be enough.
    pub(crate) is_header: bool,
    pub(crate) letters: &'a [u8],
    pub(crate) line: u64,
}

/// Gives `take` each pattern, and is told the memory that all the
/// patterns then take.
pub(crate) fn read(
    engine: &Engine,
    OpenInput { source, mut reader, .. }: OpenInput<'_>,
    Search { is_for_sequences, is_raw, takes_pairs }: Search,
    take: impl FnMut(Pattern<'_>) -> usize,
) -> Result<()> {
    let is_bam = reader.peek(BAM_MARK.len()) == BAM_MARK;
    let kind = if is_bam { Some(Kind::Bam) } else { sniff::by_keywords(&mut reader, || false) };
    let kind =
        kind.or_else(|| (sniff::by_content(&mut reader) == Guess::Fastq).then_some(Kind::Fastq));
    if is_for_sequences
        && !takes_pairs
        && let Some(parser) = kind.and_then(|kind| Parser::new(kind, false, false))
    {
        return read_records(engine, source, reader, parser, take);
    }
    let start = reader.peek(binary::LOOK);
    if !is_raw && (is_bam || binary::known_format(start).is_some() || binary::looks_binary(start)) {
        let name = source.name();
        return Err(Error::invalid(format!(
            "{name} is binary; save the patterns as text in UTF-8"
        )));
    }
    let layout = Layout::of(source, &mut reader, is_for_sequences)?;
    let (number, record, letters, sheet, bytes) = Default::default();
    let mut lines =
        Lines { source, layout, takes_pairs, take, number, record, letters, sheet, bytes };

    let (mut seam, mut scratch) = (Seam::new(source, None, Needs::default()), Scratch::default());
    let (mut line, mut cursor) = (Vec::new(), LineCursor::default());
    loop {
        let (chunk, damage) = seam.read(engine, &mut reader, BLOCK_BYTES, &mut scratch);
        damage.map_or(engine.monitor().check(), Err)?;
        cursor.enter(chunk.letters, false);
        while let Some((part, has_end)) = cursor.next(chunk.letters) {
            line.extend(&chunk.letters[part]);
            if has_end {
                lines.add(&line).map(|()| line.clear())?;
            }
        }
        check_size(engine, source, lines.bytes + lines.letters.len() + line.len())?;
        if chunk.next != Next::More {
            return lines.add(&line).and_then(|()| lines.finish());
        }
    }
}

/// Takes the sequences of FASTQ, SAM, BAM or a flat file. BAM has no lines, so its reads are counted instead.
fn read_records(
    engine: &Engine,
    source: &Source,
    mut reader: Reader,
    mut parser: Parser,
    mut take: impl FnMut(Pattern<'_>) -> usize,
) -> Result<()> {
    let has_lines = reader.peek(BAM_MARK.len()) != BAM_MARK;
    read_header(engine, source, &mut reader, &mut parser)?;
    let (mut line, mut more_lines) = (parser.skipped_lines() + 1, 0);
    let (mut seam, mut scratch) =
        (Seam::new(source, Some(parser), Needs::default()), Scratch::default());
    let (mut letters, mut bytes) = (Vec::new(), 0);
    loop {
        let (chunk, damage) = seam.read(engine, &mut reader, BLOCK_BYTES, &mut scratch);
        damage.map_or(engine.monitor().check(), Err)?;
        line += if has_lines { count_lines(chunk.preamble()) } else { 0 };
        for piece in chunk.pieces() {
            letters.extend(&chunk.letters[piece.letters.clone()]);
            more_lines += count_lines(&chunk.block[piece.source.clone()]);
            if piece.is_end {
                bytes =
                    take(Pattern { name: piece.name(), is_header: true, letters: &letters, line });
                line += if has_lines { std::mem::take(&mut more_lines) } else { 1 };
                letters.clear();
            }
        }
        check_size(engine, source, bytes + letters.len())?;
        if chunk.next != Next::More {
            return Ok(());
        }
    }
}

fn check_size(engine: &Engine, source: &Source, bytes: usize) -> Result<()> {
    if bytes <= engine.memory() / 4 {
        return Ok(());
    }
    let reason = format!("{}: the patterns take more than a quarter of {MEMORY}", source.name());
    Err(Error::Memory { reason })
}

impl Layout {
    /// No sequence starts with `>`, but a text may: `>=`, `>5` or a quotation.
    fn of(source: &Source, reader: &mut Reader, is_for_sequences: bool) -> Result<Self> {
        let guess = sniff::by_content(reader);
        let has_extension = source.as_path().and_then(sniff::by_extension) == Some(Kind::Fasta);
        let lines = sniff::lines(reader.peek(BLOCK_BYTES)).skip_while(|line| is_comment(line));
        let title = lines.clone().next().and_then(|line| line.strip_prefix(b">"));
        let has_bounds = lines.clone().any(|line| line[0] == b'<');
        let alternates = lines.clone().count().is_multiple_of(2)
            && (0..).zip(lines).all(|(number, line)| match line.strip_prefix(b">") {
                Some(title) => number % 2 == 0 && sniff::is_name(title),
                None => number % 2 == 1,
            });
        // Such as >5, which may well be sought.
        let is_bound = title.is_some_and(|title| title.first().is_some_and(u8::is_ascii_digit));
        let is_named = title.is_some_and(|title| sniff::is_name(title.trim_ascii_start()));
        Ok(match guess {
            _ if is_for_sequences && (has_extension || title.is_some()) => Self::NamedSequences,
            _ if is_for_sequences => Self::Sequences,
            _ if has_extension => Self::NamedTexts,
            Guess::Fasta if is_named => Self::NamedTexts,
            Guess::LikelyFasta if alternates => Self::NamedTexts,
            _ if alternates && is_named && !is_bound => Self::NamedTexts,
            _ if is_named && (guess != Guess::Text || alternates && !has_bounds) => {
                return Err(Error::invalid(format!(
                    "{} may be FASTA or a list; end its name in .fa, or give its first pattern with -e",
                    source.name()
                )));
            }
            _ => Self::Texts,
        })
    }
}

/// Turns lines into patterns.
struct Lines<'a, F> {
    source: &'a Source,
    layout: Layout,
    takes_pairs: bool,
    take: F,
    /// That of the last line.
    number: u64,
    /// The header of the open record, its line, and its letters so far.
    record: Option<(Vec<u8>, u64)>,
    letters: Vec<u8>,
    sheet: Option<Sheet>,
    /// What `take` last returned.
    bytes: usize,
}

impl<F: FnMut(Pattern<'_>) -> usize> Lines<'_, F> {
    fn add(&mut self, line: &[u8]) -> Result<()> {
        self.number += 1;
        match (self.layout, line) {
            _ if line.trim_ascii().is_empty() => {}
            (Layout::Texts, _) => self.add_unnamed(line),
            (Layout::Sequences, _) => self.add_sequence(line)?,
            _ if self.takes_pairs => return Err(self.damage(NO_PAIRS)),
            _ if is_comment(line) => {}
            (_, [b'>', header @ ..]) => {
                self.end_record();
                self.record = Some((header.trim_ascii().to_vec(), self.number));
            }
            _ if self.record.is_none() => return Err(self.damage("text before the first '>' line")),
            (Layout::NamedTexts, _) if !sniff::is_sequence(line) => {
                self.letters.extend(line.trim_ascii());
            }
            _ if line.contains(&b'>') => {
                return Err(self.damage("'>' inside a sequence line; a header must start its line"));
            }
            _ => sniff::words(line).for_each(|word| self.letters.extend(word)),
        }
        Ok(())
    }

    fn add_unnamed(&mut self, letters: &[u8]) {
        self.bytes =
            (self.take)(Pattern { name: b"", is_header: false, letters, line: self.number });
    }

    /// The first line tells a sheet from a list.
    fn add_sequence(&mut self, line: &[u8]) -> Result<()> {
        let is_first = self.bytes == 0 && self.sheet.is_none();
        if is_first {
            self.sheet = Sheet::starting(line.trim_ascii());
        }
        let is_named_as_sheet = || self.source.as_path().is_some_and(sniff::is_sheet);
        match &mut self.sheet {
            None if is_first && line.starts_with(b"# ") => {}
            Some(sheet) => {
                let added = sheet.add(self.number, line);
                self.bytes = sheet.bytes;
                return added.map_err(|cause| self.damage(&cause));
            }
            None if self.takes_pairs => return Err(self.damage(NO_PAIRS)),
            None if is_first && sheet::is_lone_title(line.trim_ascii(), is_named_as_sheet()) => {
                self.bytes = 1
            }
            None => self.add_unnamed(line.trim_ascii()),
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.end_record();
        let entries =
            self.sheet.map(|sheet| sheet.entries(1 + usize::from(self.takes_pairs))).transpose();
        let entries =
            entries.map_err(|cause| Error::invalid(format!("{}: {cause}", self.source.name())))?;
        for (line, name, sequences) in entries.into_iter().flatten() {
            sequences.iter().for_each(|letters| {
                _ = (self.take)(Pattern { name: &name, is_header: false, letters, line })
            });
        }
        Ok(())
    }

    fn end_record(&mut self) {
        if let Some((header, line)) = self.record.take() {
            self.bytes = (self.take)(Pattern {
                name: &header,
                is_header: true,
                letters: &self.letters,
                line,
            });
            self.letters.clear();
        }
    }

    fn damage(&self, cause: &str) -> Error {
        let (name, place) = (self.source.name(), format!("line {}", self.number));
        Error::Damaged { name, place, cause: cause.to_owned() }
    }
}
