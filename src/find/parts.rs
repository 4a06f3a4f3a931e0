//! A search as work on parts of a text, each of which may go to either device.
//!
//! A part owns the hits that start in a range, and holds as much text around that as decides them.
//! There may be any number of hits at one position, so a part has a limit. One that passes it gives
//! nothing, and is searched again in smaller parts.

use std::ops::Range;

use crate::Result;

/// The most candidates that a count holds at a time.
pub(super) const COUNT_CANDIDATES: usize = 4 << 20;

/// The bytes around a hit's start that decide it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub(crate) before: usize,
    pub(crate) after: usize,
}

impl Reach {
    /// The bytes that neighbouring chunks share.
    pub(crate) fn sum(self) -> usize {
        self.before + self.after
    }
}

/// What to search for in the text that comes with it.
#[derive(Clone, Debug)]
pub(super) struct Part {
    /// The starts that it owns.
    pub(super) own: Range<usize>,
    /// The offset of that text in the whole.
    pub(super) base: u64,
    /// The most hits, and candidates for them, to hold.
    pub(super) most: usize,
    /// Whether all but the first hit at each start may be left out.
    pub(super) first_only: bool,
}

/// Cuts a range of starts into parts that stay within a limit.
#[derive(Debug)]
pub(crate) struct Parts {
    starts: Range<usize>,
    text: (u64, usize),
    size: usize,
    longest: usize,
    pub(crate) first_only: bool,
    most: usize,
}

impl Parts {
    /// For a text of `len` bytes that begins at offset `base`.
    pub(crate) fn new(starts: Range<usize>, base: u64, len: usize, most: usize) -> Self {
        Self {
            size: starts.len(),
            longest: starts.len(),
            first_only: false,
            starts,
            text: (base, len),
            most,
        }
    }

    /// Keeps each part to this many starts.
    pub(super) fn at_most(self, starts: usize) -> Self {
        Self { size: starts, longest: starts, ..self }
    }

    #[cfg(feature = "files")]
    pub(crate) fn next_start(&self) -> usize {
        self.starts.start
    }

    pub(crate) fn is_done(&self) -> bool {
        self.starts.is_empty()
    }

    /// Searches the next part. `search` is given its place in the text, and returns how much it
    /// held, with its result, or `None` if that would be too much.
    pub(super) fn next<T>(
        &mut self,
        reach: Reach,
        mut search: impl FnMut(Range<usize>, Part) -> Result<Option<(usize, T)>>,
    ) -> Result<T> {
        let ((base, len), start) = (self.text, self.starts.start);
        loop {
            let end = self.starts.end.min(start + self.size);
            let from = start.saturating_sub(reach.before);
            let most = if end - start > 1 { self.most } else { usize::MAX };
            let part = Part {
                own: start - from..end - from,
                base: base + from as u64,
                most,
                first_only: self.first_only,
            };
            let Some((held, result)) = search(from..len.min(end + reach.after), part)? else {
                self.size = (end - start).div_ceil(8);
                continue;
            };
            self.starts.start = end;
            if held < self.most / 4 {
                self.size = self.longest.min(2 * self.size);
            }
            return Ok(result);
        }
    }
}
