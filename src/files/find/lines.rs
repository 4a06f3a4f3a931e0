//! Cuts a text into the lines that a search selects.

use memchr::{memchr, memrchr};

use super::select::{Selection, Span, Units};
use crate::Result;
use crate::find::Finder;
use crate::formats::chunk::{Chunk, Next, count_lines};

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

    fn after(&self, chunk: &Chunk<'_>, spans: &[Span]) -> Option<Self> {
        let is_plain = self.undecided == 0 && self.held.len() <= chunk.block.len();
        let open = memrchr(b'\n', chunk.block).filter(|_| is_plain)? + 1;
        let from = self.start + self.held.len() as u64;
        Some(Self {
            line: chunk.lines.end,
            start: from + open as u64,
            scanned: from + chunk.block.len() as u64,
            held: chunk.block[open..].to_vec(),
            hits_end: spans.last().map_or(0, |span| span.end).max(self.hits_end),
            ..*self
        })
    }

    fn has_open_hit(&self) -> bool {
        self.start < self.hits_end
    }
}
