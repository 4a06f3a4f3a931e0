//! Cuts a text into the lines that a search selects.

use memchr::{memchr, memrchr};

use super::context::{Context, SEPARATOR, last_lines};
use super::matcher::Matcher;
use super::select::{Marks, Selection, Span, Units};
use crate::Result;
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
    context: Option<Context>,
    is_inverted: bool,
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
    pub(super) fn new(
        matcher: &Matcher,
        path: Option<&'a [u8]>,
        line: u64,
        context: Option<Context>,
        is_inverted: bool,
    ) -> Self {
        let undecided = if matcher.finder.crosses_lines { matcher.reach().after as u64 } else { 0 };
        Self {
            path,
            undecided,
            line,
            start: 0,
            scanned: 0,
            held: Vec::new(),
            hits_end: 0,
            context,
            is_inverted,
        }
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
            if !self.has_open_hit() && !self.is_inverted && !self.reads_on() {
                // None of these is wanted, so only their number matters.
                self.line = line.unwrap_or_else(|| self.line + count_lines(unscanned));
                self.start =
                    memrchr(b'\n', unscanned).map_or(self.start, |feed| from + feed as u64 + 1);
            } else if let Some(feed) = memchr(b'\n', unscanned) {
                self.end_line(stretch, from + feed as u64 + 1, selection)?;
            }
        }
        Ok(())
    }

    /// Settles the first unsettled line, which ends at `end`.
    fn end_line(
        &mut self,
        stretch: Stretch<'_>,
        end: u64,
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        let line = stretch.between(self.start, end);
        if selection.chooses(self.has_open_hit()) {
            let selected = self.context.as_mut().map(|context| context.select(self.line));
            if let Some((context, (count, starts_group))) = self.context.as_ref().zip(selected) {
                selection.write(if starts_group { SEPARATOR } else { &[] })?;
                let lines = context.lines(stretch.between(stretch.from, self.start), count);
                for (number, line) in (self.line - count as u64..).zip(lines) {
                    self.write(number, b"-", line, selection)?;
                }
            }
            self.write(self.line, b":", line, selection)?;
        } else if self.reads_on() {
            self.write(self.line, b"-", line, selection)?;
        }
        (self.line, self.start, self.scanned) = (self.line + 1, end, end);
        Ok(())
    }

    fn write(
        &self,
        number: u64,
        mark: &[u8],
        line: &[u8],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        if let Some(path) = self.path {
            selection.write(path)?;
            selection.write(mark)?;
        }
        let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
        [itoa::Buffer::new().format(number).as_bytes(), mark, line, b"\n"]
            .into_iter()
            .try_for_each(|part| selection.write(part))
    }

    /// The context once these lines have ended before the line `next`, if they show it.
    fn context_after(
        &self,
        context: &Context,
        ended: &[u8],
        next: u64,
        spans: &[Span],
    ) -> Option<Context> {
        let earlier = Some(last_lines(ended, context.before))
            .filter(|own| own.len() < ended.len() && !self.is_inverted)?;
        let last = spans.iter().map(|span| span.line).rfind(|&line| line < next);
        let last = last.or(self.has_open_hit().then_some(self.line)).or(context.last);
        Some(Context { last, earlier: earlier.to_vec(), ..*context })
    }
}

impl Units for Lines<'_> {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        marks: &Marks,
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
        let mut spans = marks.spans.iter().peekable();
        // An input's last line has no number yet, and needs one only as context.
        let last_line =
            (chunk.next != Next::End || self.context.is_none()).then_some(chunk.lines.end);
        for (stretch, last_line) in [(front, None), (rest, last_line)] {
            while let Some(span) = spans.next_if(|span| span.start < stretch.end()) {
                self.settle(stretch, (span.start, Some(span.line)), selection)?;
                self.hits_end = self.hits_end.max(span.end);
            }
            self.settle(stretch, (stretch.end().saturating_sub(undecided), last_line), selection)?;
            if let Some(context) = self.context.as_mut().filter(|_| self.start > stretch.from) {
                context.pass(stretch.between(stretch.from, self.start.min(stretch.end())));
                selection.hold(&mut context.earlier, &[], "stretch of context")?;
            }
        }

        held.drain(..(self.start.min(rest.from) - front.from) as usize);
        selection.hold(&mut held, rest.between(self.start.max(rest.from), rest.end()), "line")?;
        if chunk.next == Next::End && !held.is_empty() {
            let last = Stretch { text: &held, from: self.start };
            self.end_line(last, last.end(), selection)?;
        }
        self.held = held;
        Ok(())
    }

    fn after(&self, chunk: &Chunk<'_>, Marks { spans, .. }: &Marks) -> Option<Self> {
        let is_plain = self.undecided == 0 && self.held.len() <= chunk.block.len();
        let open = memrchr(b'\n', chunk.block).filter(|_| is_plain)? + 1;
        let from = self.start + self.held.len() as u64;
        let context = match &self.context {
            Some(context) => {
                Some(self.context_after(context, &chunk.block[..open], chunk.lines.end, spans)?)
            }
            None => None,
        };
        Some(Self {
            context,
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

    fn reads_on(&self) -> bool {
        self.context.as_ref().is_some_and(|context| context.trails(self.line))
    }
}
