//! Strings that wait to be counted, each with the others of its shared table.
//!
//! ```text
//!   table 0   | length | string | length | string | ...       |
//!   table 1   | length | string | ...                         |
//! ```

use std::ops::Range;

use super::counts::MOST_PARTS;
use super::table::{Table, hash_each};
use crate::engine::memory::{HUGE_PAGE, zeroed};
use crate::engine::simd::{LANES, fetch};

/// There are as many shared tables. With more, each would fit a cache better.
pub(super) const SECTIONS: usize = MOST_PARTS;
const SECTION_BYTES: usize = HUGE_PAGE / SECTIONS;
/// Beyond so many bytes, one more chunk might fill some sections.
const FULL_BYTES: usize = HUGE_PAGE * 2 / 3;
/// A string is copied with what follows it, if it is no longer.
const SHORT_STRING: usize = 32;

/// One huge page, with a section for each table.
pub(super) struct Page {
    bytes: Vec<u8>,
    /// Where the page starts in those, and the length of each section.
    start: usize,
    lens: [u16; SECTIONS],
    /// The bytes that the refused strings would have taken.
    refused_bytes: usize,
}

impl Page {
    pub(super) const BYTES: usize = HUGE_PAGE;

    pub(super) fn new() -> Self {
        // Only the aligned half is ever touched.
        let bytes = zeroed::<u8>(2 * HUGE_PAGE);
        Self {
            start: bytes.as_ptr().addr().wrapping_neg() % HUGE_PAGE,
            bytes,
            lens: [0; SECTIONS],
            refused_bytes: 0,
        }
    }

    pub(super) fn clear(&mut self) {
        (self.lens, self.refused_bytes) = ([0; SECTIONS], 0);
    }

    pub(super) fn is_full(&self) -> bool {
        self.lens.iter().map(|&len| usize::from(len)).sum::<usize>() + self.refused_bytes
            > FULL_BYTES
    }

    /// Whether most strings have been long, or so frequent as to fill their sections.
    pub(super) fn has_refused_most(&self) -> bool {
        self.refused_bytes > FULL_BYTES / 2
    }

    /// Takes so many strings of a text, and appends to `refused` those that are too long for the room in their section.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        text: &[u8],
        count: usize,
        span: impl Fn(usize) -> Range<usize>,
        refused: &mut Vec<Range<usize>>,
    ) {
        let (sections, lens) =
            (self.bytes[self.start..].as_chunks_mut::<SECTION_BYTES>().0, &mut self.lens);
        hash_each(
            text,
            count,
            &span,
            #[inline(always)]
            |index, hash| {
                let (span, table) =
                    (span(index), (hash >> (u64::BITS - SECTIONS.ilog2())) as usize);
                let room = &mut sections[table][lens[table].into()..];
                let Some(len) = u8::try_from(span.len())
                    .ok()
                    .filter(|_| span.len().max(SHORT_STRING) < room.len())
                else {
                    self.refused_bytes += 1 + span.len();
                    return refused.push(span);
                };
                fetch(room, 2 * LANES);
                room[0] = len;
                match text[span.start..].first_chunk::<SHORT_STRING>() {
                    Some(short) if span.len() <= SHORT_STRING => {
                        room[1..][..SHORT_STRING].copy_from_slice(short)
                    }
                    _ => room[1..][..span.len()].copy_from_slice(&text[span]),
                }
                lens[table] += 1 + u16::from(len);
            },
        );
    }

    fn section(&self, number: usize) -> &[u8] {
        &self.bytes[self.start + number * SECTION_BYTES..][..self.lens[number].into()]
    }

    /// Counts the strings that some pages hold for the table of this number.
    #[inline(always)]
    pub(super) fn count(pages: &[Self], number: usize, table: &mut Table) {
        let mut ends = [0u16; SECTION_BYTES + 1];
        for (index, page) in pages.iter().enumerate() {
            let (section, next) =
                (page.section(number), pages.get(index + 1).unwrap_or(page).section(number));
            let (mut count, mut end) = (0, 0);
            while let Some(&len) = section.get(end) {
                fetch(next, end);
                (count, end) = (count + 1, end + 1 + usize::from(len));
                ends[count] = end as u16;
            }
            let span = |index: usize| usize::from(ends[index]) + 1..usize::from(ends[index + 1]);
            table.visit(section, count, span, |_, count| *count += 1);
        }
    }
}
