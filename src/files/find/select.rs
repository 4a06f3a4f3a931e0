//! Writes the lines or records that have a hit, or those that have none.
//!
//! One that is still open at the end of a chunk is held until its fate is known. Whatever ended
//! its lines in the input, a line feed ends them in the output.

use memchr::{memchr, memrchr};

use crate::files::parse::chunk::{Chunk, Next, count_lines};
use crate::files::write::escape_controls;
use crate::files::{Output, Source};
use crate::{Error, Result};

/// Output is gathered up to this size, so that short lines do not cost a write each.
const BUFFER_BYTES: usize = 256 << 10;

/// Cuts the chunks of one input into lines or records, and hands those to a selection.
pub(super) trait Units: Send {
    /// Takes the next chunk, and the starts of its hits.
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        hits: &[u64],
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
        if self.output.is_terminal() {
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
                "{name}: a {unit} must be held whole, and one exceeds {most} MiB; raise --memory"
            );
            return Err(Error::Memory { reason });
        }
        held.extend_from_slice(more);
        Ok(())
    }
}

pub(super) struct Lines<'a> {
    path: Option<&'a [u8]>,
    hit_len: u64,
    /// How far back from a chunk's end a later chunk's hit may touch a line that has ended.
    undecided: usize,
    /// The text from the offset `held_from` on.
    held: Vec<u8>,
    held_from: u64,
    /// In `held`: the start of the first unsettled line, and how far it is known not to end.
    cursor: usize,
    scanned: usize,
    /// The number of that line.
    line: u64,
    /// The end of the last hit. The unsettled lines that start before it have a hit.
    hits_end: u64,
}

impl<'a> Lines<'a> {
    pub(super) fn new(pattern: &[u8], path: Option<&'a [u8]>) -> Self {
        Self {
            path,
            hit_len: pattern.len() as u64,
            undecided: if pattern.contains(&b'\n') { pattern.len() - 1 } else { 0 },
            held: Vec::new(),
            held_from: 0,
            cursor: 0,
            scanned: 0,
            line: 1,
            hits_end: 0,
        }
    }

    /// Settles the lines whose line feed lies before `limit` in `held`.
    fn settle(&mut self, limit: usize, selection: &mut Selection<'_, '_>) -> Result<()> {
        while self.scanned < limit {
            let unscanned = &self.held[self.scanned..limit];
            if !self.has_open_hit() && !selection.invert {
                // None of these is wanted, so only their number matters.
                self.line += count_lines(unscanned);
                self.cursor =
                    memrchr(b'\n', unscanned).map_or(self.cursor, |feed| self.scanned + feed + 1);
                self.scanned = limit;
            } else if let Some(feed) = memchr(b'\n', unscanned) {
                self.end_line(self.scanned + feed + 1, selection)?;
            } else {
                self.scanned = limit;
            }
        }
        Ok(())
    }

    fn end_line(&mut self, end: usize, selection: &mut Selection<'_, '_>) -> Result<()> {
        if selection.chooses(self.has_open_hit()) {
            if let Some(path) = self.path {
                selection.write(path)?;
                selection.write(b":")?;
            }
            let line = &self.held[self.cursor..end];
            let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
            for part in [itoa::Buffer::new().format(self.line).as_bytes(), b":", line, b"\n"] {
                selection.write(part)?;
            }
        }
        (self.cursor, self.scanned, self.line) = (end, end, self.line + 1);
        Ok(())
    }
}

impl Units for Lines<'_> {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        hits: &[u64],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        selection.hold(&mut self.held, chunk.block, "line")?;
        for &start in hits {
            self.settle((start - self.held_from) as usize, selection)?;
            self.hits_end = start + self.hit_len;
        }
        let undecided = if chunk.next == Next::End { 0 } else { self.undecided };
        self.settle(self.held.len().saturating_sub(undecided), selection)?;
        if chunk.next == Next::End && self.cursor < self.held.len() {
            self.end_line(self.held.len(), selection)?;
        }

        self.held.drain(..self.cursor);
        self.held_from += self.cursor as u64;
        self.scanned -= std::mem::take(&mut self.cursor);
        Ok(())
    }

    fn has_open_hit(&self) -> bool {
        self.held_from + (self.cursor as u64) < self.hits_end
    }
}

#[derive(Default)]
pub(super) struct Records {
    /// The open record as it stands in the input, and whether it has a hit so far.
    held: Vec<u8>,
    has_hit: bool,
}

impl Units for Records {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        mut hits: &[u64],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        for piece in chunk.pieces() {
            let own = hits
                .iter()
                .take_while(|&&start| start - chunk.position < piece.letters.end as u64)
                .count();
            hits = &hits[own..];
            self.has_hit |= own > 0;
            let mut record = &chunk.block[piece.source];
            if !piece.is_end || !self.held.is_empty() {
                selection.hold(&mut self.held, record, "record")?;
                record = &self.held;
            }
            if piece.is_end {
                if selection.chooses(std::mem::take(&mut self.has_hit)) {
                    write_with_line_feeds(record, selection)?;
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
