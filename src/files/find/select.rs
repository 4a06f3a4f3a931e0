//! Writes the lines or records that have a hit, or those that have none.
//!
//! One that is still open at the end of a chunk is held until its fate is known. Whatever ended
//! its lines in the input, a line feed ends them in the output.

use super::hits::Limit;
use super::summary::Summary;
use crate::find::Hit;
use crate::formats::chunk::Chunk;
use crate::formats::pipeline::TextWriter;
use crate::io::escape::escape_controls;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Error, Result};

/// A longer line or record is written in parts, so that it is never held twice.
const MOST_PART_BYTES: usize = 256 << 10;

/// Cuts the chunks of one input into lines or records, and hands those to a selection.
pub(super) trait Units: Send + Sized {
    /// Takes the next chunk.
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        marks: &Marks,
        selection: &mut Selection<'_, '_>,
    ) -> Result<()>;

    /// What they will be once they have taken a chunk that more follow, if its end alone shows that.
    /// The next chunk then need not wait for this one. They decline while they hold more than a
    /// chunk, so that only one long unit is ever in memory.
    fn after(&self, chunk: &Chunk<'_>, marks: &Marks) -> Option<Self>;

    /// Whether a unit with a hit has yet to end.
    fn has_open_hit(&self) -> bool;

    /// Whether they need more of the input, though a limit has been reached.
    fn reads_on(&self) -> bool {
        false
    }
}

/// Decides on each unit that ends in a chunk, and writes the chosen ones.
pub(super) struct Selection<'a, 'w> {
    pub(super) source: &'a Source,
    pub(super) writer: TextWriter<'w>,
    pub(super) is_terminal: bool,
    pub(super) invert: bool,
    pub(super) most_held: usize,
    /// On the units that are written.
    pub(super) limit: Option<&'a Limit>,
    pub(super) written: &'a mut u64,
}

impl Selection<'_, '_> {
    /// Whether to write a unit, which then counts as written.
    pub(super) fn chooses(&mut self, has_hit: bool) -> bool {
        let chosen = has_hit != self.invert && self.limit.is_none_or(|limit| limit.take(1) == 1);
        *self.written += u64::from(chosen);
        chosen
    }

    #[inline]
    pub(super) fn write(&mut self, text: &[u8]) -> Result<()> {
        if self.is_terminal {
            return self.writer.write_with(|out| escape_controls(out, text));
        }
        let mut parts = text.chunks(MOST_PART_BYTES);
        parts.try_for_each(|part| self.writer.write_with(|out| out.extend_from_slice(part)))
    }

    pub(super) fn hold(&self, held: &mut Vec<u8>, more: &[u8], unit: &str) -> Result<()> {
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

/// What a chunk's hits come to. One of the two is empty.
#[derive(Default)]
pub(super) struct Marks {
    pub(super) spans: Vec<Span>,
    /// For each record that has ended with hits, by the number of its piece.
    pub(super) records: Vec<(usize, Summary)>,
}

impl Marks {
    pub(super) fn clear(&mut self) {
        self.spans.clear();
        self.records.clear();
    }
}

/// Letters that hits cover.
pub(super) struct Span {
    pub(super) start: u64,
    pub(super) end: u64,
    /// In text, the line on which they start.
    pub(super) line: u64,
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
