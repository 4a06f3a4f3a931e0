//! Which hits of a chunk count: those that it owns, less those that overlap or pass the limit.
//!
//! A hit's start is its offset among all the letters of the input.

use crate::Result;
use crate::files::order::Turns;
use crate::files::parse::chunk::{Chunk, Next};
use crate::files::pipeline::Step;
use crate::find::{Finder, Found, ListHits};

/// Finds the hits of one input that count.
pub(super) struct Sieve<'a> {
    finder: &'a Finder,
    context: usize,
    /// `None` when every hit counts, so that no chunk waits for another.
    thinning: Option<Turns<Thinning<'a>>>,
}

struct Thinning<'a> {
    /// How far from a hit's start the next one must start.
    spacing: u64,
    next_allowed: u64,
    left: &'a mut Option<u64>,
}

impl<'a> Sieve<'a> {
    /// A hit belongs to the first chunk that holds it and `context` letters after it, or the end
    /// of its record. `left` is what remains of the limit.
    pub(super) fn new(
        finder: &'a Finder,
        context: usize,
        overlap: bool,
        left: &'a mut Option<u64>,
    ) -> Self {
        let spacing = if overlap { 0 } else { finder.len() as u64 };
        let thins = !overlap || left.is_some();
        Self {
            finder,
            context,
            thinning: thins.then(|| Turns::new(Thinning { spacing, next_allowed: 0, left })),
        }
    }

    /// Lists a chunk's hits, and says whether the limit has been reached with them.
    pub(super) fn hits(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        found: &mut Found,
    ) -> Result<bool> {
        truncate(found, 0);
        step.compute(
            &ListHits { finder: self.finder, base: chunk.position },
            chunk.letters,
            found,
        )?;
        if self.context > 0 {
            let open = chunk.pieces().last().filter(|_| chunk.next == Next::More);
            let open_from = open.map_or(usize::MAX, |piece| piece.letters.start);
            retain(found, |start| {
                let at = (start - chunk.position) as usize;
                let reach = at + self.finder.len() + self.context;
                reach > chunk.repeated && (reach <= chunk.letters.len() || at < open_from)
            });
        }
        let Some(turns) = &self.thinning else { return Ok(false) };
        step.ticket.in_turn(turns, |thinning| Ok(thinning.thin(found)))
    }
}

impl Thinning<'_> {
    fn thin(&mut self, found: &mut Found) -> bool {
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
