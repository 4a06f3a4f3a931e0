//! The lines of a text that comes in blocks. A line ends at a line feed, a carriage return or both.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use memchr::memchr2;

use crate::engine::simd::{LANES, equal, load, set_bits};

/// How far a block has been read. Each method takes the bytes of that block.
pub(super) struct LineCursor {
    unread: Range<usize>,
    /// The byte before those.
    last_byte: u8,
    ends_text: bool,
    /// Whether it has given a last line that has no line end.
    pub(super) lacks_end: bool,
}

impl Default for LineCursor {
    fn default() -> Self {
        Self { unread: 0..0, last_byte: b'\n', ends_text: false, lacks_end: false }
    }
}

impl LineCursor {
    /// Goes on to the next block.
    pub(super) fn enter(&mut self, block: &[u8], ends_text: bool) {
        (self.unread, self.ends_text) = (0..block.len(), ends_text);
        self.pass_feed(block);
    }

    pub(super) fn has_more(&self) -> bool {
        !self.unread.is_empty() || self.ends_text && !b"\r\n".contains(&self.last_byte)
    }

    /// What the block has of the next line, and whether that ends there.
    pub(super) fn next(&mut self, block: &[u8]) -> Option<(Range<usize>, bool)> {
        let rest = self.has_more().then_some(&block[self.unread.clone()])?;
        if let Some(len) = memchr2(b'\n', b'\r', rest) {
            return Some((self.end_line(block, self.unread.start + len), true));
        }
        self.lacks_end = self.ends_text;
        self.last_byte = if self.ends_text { b'\n' } else { rest[rest.len() - 1] };
        Some((std::mem::replace(&mut self.unread, 0..0), self.ends_text))
    }

    /// Likewise for all the lines whose ends the block has, but faster.
    pub(super) fn for_each_ended(
        &mut self,
        level: Level,
        block: &[u8],
        mut take: impl FnMut(Range<usize>),
    ) {
        dispatch!(level, simd => {
            for at in self.unread.clone().step_by(LANES) {
                let bytes = load(simd, block, at);
                for place in set_bits(equal(bytes, !0, b'\n') | equal(bytes, !0, b'\r')) {
                    if at + place >= self.unread.start {
                        take(self.end_line(block, at + place));
                    }
                }
            }
        });
    }

    #[inline(always)]
    fn end_line(&mut self, block: &[u8], end: usize) -> Range<usize> {
        let start = std::mem::replace(&mut self.unread.start, end + 1);
        self.last_byte = block[end];
        self.pass_feed(block);
        start..end
    }

    /// Passes over a line feed that follows a carriage return.
    #[inline(always)]
    fn pass_feed(&mut self, block: &[u8]) {
        if self.last_byte == b'\r' && block.get(self.unread.start) == Some(&b'\n') {
            (self.unread.start, self.last_byte) = (self.unread.start + 1, b'\n');
        }
    }
}

#[inline]
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}
