//! Which hits of a chunk count: those that it owns, less those that overlap or pass the limit.
//!
//! A hit's start is its offset among all the letters of the input. It belongs to the first chunk
//! that holds all that decides it: the finder's reach after it, or else the end of its line.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use memchr::memrchr;

use crate::Result;
use crate::engine::scan::Turns;
use crate::find::{Finder, Hit, Parts, Tally};
use crate::formats::chunk::{Chunk, Next};
use crate::formats::pipeline::Step;

/// The most hits of a chunk that are held at once, memory allowing.
const MOST_HITS: usize = 2 << 20;

/// What is left of a job's limit. Only a chunk that has waited for all earlier ones takes of it.
pub(super) struct Limit(AtomicU64);

impl Limit {
    pub(super) fn new(most: u64) -> Self {
        Self(most.into())
    }

    /// Takes up to `wanted`, and says how many.
    pub(super) fn take(&self, wanted: u64) -> u64 {
        let taken = wanted.min(self.0.load(Relaxed));
        self.0.fetch_sub(taken, Relaxed);
        taken
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

/// Finds the hits of one input that count.
pub(super) struct HitSelector<'a> {
    pub(super) finder: &'a Finder,
    /// The letters that a chunk must have after a start to own it.
    after: usize,
    /// Whether the other hits at a start can make no difference.
    pub(super) first_only: bool,
    /// The end of the last hit that was kept, unless hits may overlap.
    last_end: Option<Turns<u64>>,
    limit: Option<&'a Limit>,
}

impl<'a> HitSelector<'a> {
    /// Rows need `context` letters after each hit.
    pub(super) fn new(
        finder: &'a Finder,
        context: usize,
        may_overlap: bool,
        limit: Option<&'a Limit>,
    ) -> Self {
        let (after, last_end) =
            (finder.reach.after + context, (!may_overlap).then(|| Turns::new(0)));
        Self { finder, after, first_only: !may_overlap, last_end, limit }
    }

    pub(super) fn keeps_all(&self) -> bool {
        self.last_end.is_none() && self.limit.is_none()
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
            if let Some(turns) = &self.last_end {
                step.ticket.during_turn(turns, |last_end| {
                    drop_overlaps(hits, last_end);
                    Ok(())
                })?;
            }
            let mut is_spent = false;
            if let Some(limit) = self.limit.filter(|_| !hits.is_empty()) {
                step.wait_for_earlier()?;
                hits.truncate(limit.take(hits.len() as u64) as usize);
                is_spent = limit.is_spent();
            }
            if let Some(turns) = self.last_end.as_ref().filter(|_| is_spent || parts.is_done()) {
                step.ticket.pass(turns);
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

fn drop_overlaps(hits: &mut Vec<Hit>, last_end: &mut u64) {
    hits.retain(|hit| {
        let is_kept = hit.start >= *last_end;
        if is_kept {
            *last_end = hit.end();
        }
        is_kept
    });
}
