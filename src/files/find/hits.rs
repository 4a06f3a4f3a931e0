//! Which hits of a chunk count: those that it owns, less those that overlap or pass the limit.
//!
//! A hit's start is its offset among all the letters of the input.

use crate::Result;
use crate::files::parse::chunk::{Chunk, Next};
use crate::files::pipeline::Step;
use crate::find::{Finder, Found, ListHits};

/// Lists the hits that belong to this chunk. A hit belongs to the first chunk that holds it and
/// `context` letters after it, or the end of its record.
pub(super) fn list(
    step: &Step<'_>,
    chunk: &Chunk<'_>,
    finder: &Finder,
    context: usize,
    found: &mut Found,
) -> Result<()> {
    truncate(found, 0);
    step.compute(&ListHits { finder, base: chunk.position }, chunk.letters, found)?;
    if context > 0 {
        let open = chunk.pieces().last().filter(|_| chunk.next == Next::More);
        let open_from = open.map_or(usize::MAX, |piece| piece.letters.start);
        retain(found, |start| {
            let at = (start - chunk.position) as usize;
            let reach = at + finder.len() + context;
            reach > chunk.repeated && (reach <= chunk.letters.len() || at < open_from)
        });
    }
    Ok(())
}

/// Thins out the hits of one input, which must come in order.
pub(super) struct Sieve<'a> {
    /// How far from a hit's start the next one must start.
    spacing: u64,
    next_allowed: u64,
    left: &'a mut Option<u64>,
}

impl<'a> Sieve<'a> {
    pub(super) fn new(finder: &Finder, overlap: bool, left: &'a mut Option<u64>) -> Self {
        Self { spacing: if overlap { 0 } else { finder.len() as u64 }, next_allowed: 0, left }
    }

    /// Drops what must go, and says whether the limit has been reached.
    pub(super) fn sift(&mut self, found: &mut Found) -> bool {
        if self.spacing > 0 {
            retain(found, |start| {
                let kept = start >= self.next_allowed;
                if kept {
                    self.next_allowed = start + self.spacing;
                }
                kept
            });
        }
        if let Some(left) = self.left {
            truncate(found, usize::try_from(*left).unwrap_or(usize::MAX));
            *left -= found.starts.len() as u64;
        }
        *self.left == Some(0)
    }
}

fn retain(found: &mut Found, mut keep: impl FnMut(u64) -> bool) {
    let mut kept = 0;
    for row in 0..found.starts.len() {
        (found.starts[kept], found.strands[kept]) = (found.starts[row], found.strands[row]);
        kept += usize::from(keep(found.starts[row]));
    }
    truncate(found, kept);
}

fn truncate(found: &mut Found, rows: usize) {
    found.starts.truncate(rows);
    found.strands.truncate(rows);
}
