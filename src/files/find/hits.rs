//! Which hits of a chunk count: those that it owns, less those that overlap or pass the limit.
//!
//! A hit's start is its offset among all the letters of the input. It belongs to the first chunk
//! that holds all that decides it: the matcher's reach after it, or else the end of its line.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use memchr::memrchr;

use super::matcher::{Matcher, Text};
use super::sites::Overlaps;
use crate::Result;
use crate::alphabet::last_letters;
use crate::engine::scan::Turns;
use crate::find::{Hit, Tally};
use crate::formats::chunk::{Chunk, Next};
use crate::formats::pipeline::Step;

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

    /// Cuts some hits to what is left, once the earlier chunks have taken theirs. Says whether they spend it.
    pub(super) fn cut<T>(&self, step: &Step<'_>, hits: &mut Vec<T>) -> Result<bool> {
        if hits.is_empty() {
            return Ok(false);
        }
        step.wait_for_earlier()?;
        hits.truncate(self.take(hits.len() as u64) as usize);
        Ok(self.is_spent())
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

/// Finds the hits of one input that count.
pub(super) struct HitSelector<'a> {
    pub(super) matcher: &'a Matcher,
    /// The letters that a chunk must have after a start to own it.
    after: usize,
    /// Whether the other hits at a start can make no difference.
    pub(super) first_only: bool,
    overlaps: Overlaps,
    /// The end of the last hit that was kept.
    last_end: Turns<u64>,
    limit: Option<&'a Limit>,
}

impl<'a> HitSelector<'a> {
    /// Rows need `context` letters after each hit.
    pub(super) fn new(
        matcher: &'a Matcher,
        context: usize,
        overlaps: Overlaps,
        limit: Option<&'a Limit>,
    ) -> Self {
        let (after, first_only) =
            (matcher.reach().after + matcher.undecided + context, overlaps == Overlaps::First);
        Self { matcher, after, first_only, overlaps, last_end: Turns::new(0), limit }
    }

    pub(super) fn keeps_all(&self) -> bool {
        self.overlaps == Overlaps::Kept && self.limit.is_none()
    }

    /// Counts all the hits that a chunk owns, and says so, unless they must be listed for that.
    pub(super) fn tally(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        tally: &mut Tally,
    ) -> Result<bool> {
        if !self.keeps_all() || !self.matcher.is_plain() || chunk.has_gaps {
            return Ok(false);
        }
        let parts = Matcher::parts(step, self.starts(chunk), chunk.position, chunk.letters.len());
        self.matcher.finder.tally(step.schedule, chunk.letters, parts, tally).map(|()| true)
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
        let (&Chunk { letters, position: base, has_gaps, .. }, first_only) =
            (chunk, self.first_only);
        let text = Text {
            letters,
            starts: self.starts(chunk),
            base,
            has_gaps,
            stretches: self.stretches(chunk),
            first_only,
        };
        let (turns, mut is_spent) =
            ((self.overlaps != Overlaps::Kept).then_some(&self.last_end), false);
        self.matcher.list(step, text, hits, |hits, is_last| {
            if let Some(turns) = turns {
                step.ticket.during_turn(turns, |last_end| {
                    self.overlaps.drop(hits, |&hit| hit, last_end);
                    Ok(())
                })?;
            }
            is_spent = self.limit.map_or(Ok(false), |limit| limit.cut(step, hits))?;
            if let Some(turns) = turns.filter(|_| is_spent || is_last) {
                step.ticket.pass(turns);
            }
            take(hits).map(|()| !is_spent)
        })?;
        Ok(is_spent)
    }

    fn starts(&self, chunk: &Chunk<'_>) -> Range<usize> {
        // The first start that the letters before `end` leave undecided.
        let undecided = |end: usize| {
            let from = match chunk.has_gaps {
                true => end - last_letters(&chunk.letters[..end], self.after).len(),
                false => end.saturating_sub(self.after),
            };
            let feed = memrchr(b'\n', &chunk.letters[from..end])
                .filter(|_| !self.matcher.finder.crosses_lines);
            feed.map_or(from, |feed| from + feed + 1)
        };
        let len = chunk.letters.len();
        undecided(chunk.repeated)..if chunk.next == Next::More { undecided(len) } else { len }
    }

    /// The letters of a chunk to search.
    fn stretches(&self, chunk: &Chunk<'_>) -> Vec<Range<usize>> {
        let Some(slice) = self.matcher.slice else {
            return Vec::from_iter(Some(0..chunk.letters.len()));
        };
        let stretches = chunk.pieces().map(|piece| {
            let Range { start, end } = slice.at_most(piece.record_len(), piece.is_end);
            let place = |at: u64| {
                piece.letters.start
                    + at.saturating_sub(piece.offset).min(piece.letters.len() as u64) as usize
            };
            place(start)..place(end)
        });
        stretches.filter(|stretch| !stretch.is_empty()).collect()
    }
}
