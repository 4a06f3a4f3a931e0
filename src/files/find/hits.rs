//! Which hits of a chunk count: those that it owns, less those that overlap or pass the limit.
//!
//! A hit's start is its offset among all the letters of the input. It belongs to the first chunk
//! that holds all that decides it: the finder's reach after it, or else the end of its line.

use memchr::memrchr;

use crate::Result;
use crate::engine::scan::Turns;
use crate::find::{Finder, Hit, Parts, Tally};
use crate::formats::chunk::{Chunk, Next};
use crate::formats::pipeline::Step;

/// The most hits of a chunk that are held at once, memory allowing.
const MOST_HITS: usize = 2 << 20;

/// Finds the hits of one input that count.
pub(super) struct HitSelector<'a> {
    finder: &'a Finder,
    /// The letters that a chunk must have after a start to own it.
    after: usize,
    /// Whether the other hits at a start can make no difference.
    pub(super) first_only: bool,
    /// `None` when every hit counts, so that no chunk waits for another.
    thinning: Option<Turns<Thinning<'a>>>,
}

struct Thinning<'a> {
    may_overlap: bool,
    last_end: u64,
    left: &'a mut Option<u64>,
}

impl<'a> HitSelector<'a> {
    /// Rows need `context` letters after each hit. `left` is what remains of the limit.
    pub(super) fn new(
        finder: &'a Finder,
        context: usize,
        may_overlap: bool,
        left: &'a mut Option<u64>,
    ) -> Self {
        let thins = !may_overlap || left.is_some();
        let thinning = thins.then(|| Turns::new(Thinning { may_overlap, last_end: 0, left }));
        Self { finder, after: finder.reach.after + context, first_only: !may_overlap, thinning }
    }

    pub(super) fn keeps_all(&self) -> bool {
        self.thinning.is_none()
    }

    /// Counts all the hits that a chunk owns.
    pub(super) fn tally(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        tally: &mut Tally,
    ) -> Result<()> {
        self.finder.tally(step.schedule, chunk.letters, self.parts(step, chunk), tally)
    }

    /// Hands `take` a chunk's hits in order, in one batch unless they are very many. Says whether
    /// the limit has been reached with them.
    pub(super) fn hits(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        hits: &mut Vec<Hit>,
        mut take: impl FnMut(&[Hit]) -> Result<()>,
    ) -> Result<bool> {
        let mut parts = self.parts(step, chunk);
        loop {
            hits.clear();
            self.finder.list(step.schedule, chunk.letters, &mut parts, hits)?;
            let mut is_spent = false;
            if let Some(turns) = &self.thinning {
                is_spent = step.ticket.during_turn(turns, |thinning| Ok(thinning.thin(hits)))?;
                if is_spent || parts.is_done() {
                    step.ticket.pass(turns);
                }
            }
            take(hits)?;
            if is_spent || parts.is_done() {
                return Ok(is_spent);
            }
        }
    }

    fn parts(&self, step: &Step<'_>, chunk: &Chunk<'_>) -> Parts {
        // The first start that the letters before `end` leave undecided.
        let undecided = |end: usize| {
            let from = end.saturating_sub(self.after);
            let feed =
                memrchr(b'\n', &chunk.letters[from..end]).filter(|_| !self.finder.crosses_lines);
            feed.map_or(from, |feed| from + feed + 1)
        };
        let len = chunk.letters.len();
        let starts =
            undecided(chunk.repeated)..if chunk.next == Next::More { undecided(len) } else { len };
        let mut parts = Parts::new(starts, chunk.position, len, step.most_chunk.min(MOST_HITS));
        parts.first_only = self.first_only;
        parts
    }
}

impl Thinning<'_> {
    fn thin(&mut self, hits: &mut Vec<Hit>) -> bool {
        if !self.may_overlap {
            hits.retain(|hit| {
                let kept = hit.start >= self.last_end;
                if kept {
                    self.last_end = hit.end();
                }
                kept
            });
        }
        if let Some(left) = self.left {
            hits.truncate(usize::try_from(*left).unwrap_or(usize::MAX));
            *left -= hits.len() as u64;
        }
        *self.left == Some(0)
    }
}
