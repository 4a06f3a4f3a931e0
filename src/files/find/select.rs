//! Writes the lines or records that have a hit, or those that have none.
//!
//! One that is still open at the end of a chunk is held until its fate is known. Whatever ended
//! its lines in the input, a line feed ends them in the output.

use memchr::{memchr, memrchr};

use crate::files::output::Output;
use crate::find::{Finder, Hit};
use crate::formats::chunk::{Chunk, Next, count_lines};
use crate::io::escape::escape_controls;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Error, Result};

/// Output is gathered up to this size, so that short lines do not cost a write each.
const BUFFER_BYTES: usize = 256 << 10;

/// Cuts the chunks of one input into lines or records, and hands those to a selection.
pub(super) trait Units: Send {
    /// Takes the next chunk.
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        spans: &[Span],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()>;

    /// Whether a unit with a hit has yet to end.
    fn has_open_hit(&self) -> bool;
}

/// Decides on each unit, and writes the chosen ones.
pub(super) struct Selection<'a, 'o> {
    pub(super) source: &'a Source,
    pub(super) output: &'a mut Output<'o>,
    pub(super) invert: bool,
    pub(super) most_held: usize,
    /// How many more units may be written.
    pub(super) left: &'a mut Option<u64>,
    pub(super) written: &'a mut u64,
    pub(super) buffer: Vec<u8>,
}

impl Selection<'_, '_> {
    /// Whether to write a unit, which then counts as written.
    fn chooses(&mut self, has_hit: bool) -> bool {
        let chosen = has_hit != self.invert && *self.left != Some(0);
        if chosen {
            *self.left = self.left.map(|left| left - 1);
            *self.written += 1;
        }
        chosen
    }

    fn write(&mut self, text: &[u8]) -> Result<()> {
        if self.output.to.is_terminal {
            escape_controls(&mut self.buffer, text);
        } else if text.len() < BUFFER_BYTES {
            self.buffer.extend_from_slice(text);
        } else {
            return self.flush().and_then(|()| self.output.write(text));
        }
        if self.buffer.len() < BUFFER_BYTES { Ok(()) } else { self.flush() }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.output.write(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    fn hold(&self, held: &mut Vec<u8>, more: &[u8], unit: &str) -> Result<()> {
        if held.len() + more.len() > self.most_held || held.try_reserve(more.len()).is_err() {
            let (name, most) = (self.source.name(), self.most_held >> 20);
            let reason = format!(
                "{name}: a {unit} must be held whole, and one exceeds {most} MiB; raise {MEMORY}"
            );
            return Err(Error::Memory { reason });
        }
        held.extend_from_slice(more);
        Ok(())
    }
}

/// Letters that hits cover.
pub(super) struct Span {
    start: u64,
    end: u64,
    /// In text, the line on which they start.
    line: u64,
}

/// Adds hits that come in order, so that the spans are never more than the letters.
pub(super) fn cover(spans: &mut Vec<Span>, hits: &[Hit]) {
    for hit in hits {
        match spans.last_mut().filter(|last| hit.start < last.end) {
            Some(last) => last.end = last.end.max(hit.end()),
            None => spans.push(Span { start: hit.start, end: hit.end(), line: 0 }),
        }
    }
}

/// Numbers the lines of a text's spans. Any thread can, which spares [`Lines`] from looking at the
/// text between them in its turn.
pub(super) fn number_lines(chunk: &Chunk<'_>, spans: &mut [Span]) {
    let (mut counted, mut line) = (0, chunk.lines.start);
    for span in spans {
        let at = (span.start - chunk.position) as usize;
        line += count_lines(&chunk.letters[std::mem::replace(&mut counted, at)..at]);
        span.line = line;
    }
}

pub(super) struct Lines<'a> {
    path: Option<&'a [u8]>,
    /// How far back from a chunk's end a later chunk's hit may touch a line that has ended.
    undecided: u64,
    /// The first unsettled line: its number, its start, and how far it is known not to end.
    line: u64,
    start: u64,
    scanned: u64,
    /// The text from that start to the end of the last chunk.
    held: Vec<u8>,
    /// The end of the last hit. The unsettled lines that start before it have a hit.
    hits_end: u64,
}

/// Text from the offset `from` on.
#[derive(Clone, Copy)]
struct Stretch<'a> {
    text: &'a [u8],
    from: u64,
}

impl<'a> Stretch<'a> {
    fn end(self) -> u64 {
        self.from + self.text.len() as u64
    }

    fn between(self, start: u64, end: u64) -> &'a [u8] {
        &self.text[(start - self.from) as usize..(end - self.from) as usize]
    }
}

impl<'a> Lines<'a> {
    pub(super) fn new(finder: &Finder, path: Option<&'a [u8]>, line: u64) -> Self {
        let undecided = if finder.crosses_lines { finder.reach.after as u64 } else { 0 };
        Self { path, undecided, line, start: 0, scanned: 0, held: Vec::new(), hits_end: 0 }
    }

    /// Settles the lines whose line feed lies before `limit`, whose own line may be known.
    fn settle(
        &mut self,
        stretch: Stretch<'_>,
        (limit, line): (u64, Option<u64>),
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        while self.scanned < limit {
            let (from, unscanned) = (self.scanned, stretch.between(self.scanned, limit));
            self.scanned = limit;
            if !self.has_open_hit() && !selection.invert {
                // None of these is wanted, so only their number matters.
                self.line = line.unwrap_or_else(|| self.line + count_lines(unscanned));
                self.start =
                    memrchr(b'\n', unscanned).map_or(self.start, |feed| from + feed as u64 + 1);
            } else if let Some(feed) = memchr(b'\n', unscanned) {
                self.end_line(stretch.between(self.start, from + feed as u64 + 1), selection)?;
            }
        }
        Ok(())
    }

    fn end_line(&mut self, line: &[u8], selection: &mut Selection<'_, '_>) -> Result<()> {
        if selection.chooses(self.has_open_hit()) {
            if let Some(path) = self.path {
                selection.write(path)?;
                selection.write(b":")?;
            }
            let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
            for part in [itoa::Buffer::new().format(self.line).as_bytes(), b":", line, b"\n"] {
                selection.write(part)?;
            }
        }
        self.line += 1;
        self.start += line.len() as u64;
        self.scanned = self.start;
        Ok(())
    }
}

impl Units for Lines<'_> {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        spans: &[Span],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        // Only what completes the held lines is copied to them. The rest is settled where it lies.
        let first_feed = memchr(b'\n', chunk.block).filter(|_| self.undecided == 0);
        let (front, rest) =
            chunk.block.split_at(first_feed.map_or(chunk.block.len(), |feed| feed + 1));
        let mut held = std::mem::take(&mut self.held);
        selection.hold(&mut held, front, "line")?;
        let front = Stretch { text: &held, from: self.start };
        let rest = Stretch { text: rest, from: front.end() };

        let undecided = if chunk.next == Next::End { 0 } else { self.undecided };
        let mut spans = spans.iter().peekable();
        for (stretch, last_line) in [(front, None), (rest, Some(chunk.lines.end))] {
            while let Some(span) = spans.next_if(|span| span.start < stretch.end()) {
                self.settle(stretch, (span.start, Some(span.line)), selection)?;
                self.hits_end = self.hits_end.max(span.end);
            }
            self.settle(stretch, (stretch.end().saturating_sub(undecided), last_line), selection)?;
        }

        held.drain(..(self.start.min(rest.from) - front.from) as usize);
        selection.hold(&mut held, rest.between(self.start.max(rest.from), rest.end()), "line")?;
        if chunk.next == Next::End && !held.is_empty() {
            self.end_line(&held, selection)?;
        }
        self.held = held;
        Ok(())
    }

    fn has_open_hit(&self) -> bool {
        self.start < self.hits_end
    }
}

pub(super) struct Records {
    writes_fasta: bool,
    /// The open record as it stands in the input, and whether it has a hit so far.
    held: Vec<u8>,
    has_hit: bool,
}

impl Records {
    pub(super) fn new(writes_fasta: bool) -> Self {
        Self { writes_fasta, held: Vec::new(), has_hit: false }
    }
}

impl Units for Records {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        spans: &[Span],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        let mut spans = spans;
        for piece in chunk.pieces() {
            let own = spans
                .iter()
                .take_while(|span| span.start - chunk.position < piece.letters.end as u64)
                .count();
            spans = &spans[own..];
            self.has_hit |= own > 0;
            let mut record = &chunk.block[piece.source];
            if !piece.is_end || !self.held.is_empty() {
                selection.hold(&mut self.held, record, "record")?;
                record = &self.held;
            }
            if piece.is_end {
                if selection.chooses(std::mem::take(&mut self.has_hit)) {
                    match record {
                        [b'@', fastq @ ..] if self.writes_fasta => write_as_fasta(fastq, selection),
                        _ => write_with_line_feeds(record, selection),
                    }?;
                }
                self.held.clear();
            }
        }
        Ok(())
    }

    fn has_open_hit(&self) -> bool {
        self.has_hit
    }
}

/// Writes the title and the letters of a FASTQ record, which is given from behind its `@`.
fn write_as_fasta(record: &[u8], selection: &mut Selection<'_, '_>) -> Result<()> {
    let mut lines = record.split(|byte| b"\n\r".contains(byte));
    let header = [b">", lines.next().unwrap_or_default(), b"\n"];
    let letters = lines.take_while(|line| !line.starts_with(b"+")).map(<[u8]>::trim_ascii);
    header.into_iter().chain(letters).chain([&b"\n"[..]]).try_for_each(|part| selection.write(part))
}

fn write_with_line_feeds(mut record: &[u8], selection: &mut Selection<'_, '_>) -> Result<()> {
    while !record.is_empty() {
        let (lines, rest) = record.split_at(memchr(b'\r', record).unwrap_or(record.len()));
        selection.write(lines)?;
        if !rest.is_empty() || !lines.ends_with(b"\n") {
            selection.write(b"\n")?;
        }
        record = rest.strip_prefix(b"\r\n").or(rest.strip_prefix(b"\r")).unwrap_or(rest);
    }
    Ok(())
}
