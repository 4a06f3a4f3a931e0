//! Gathers the hits of whole records, for the options that need all of a record before they can decide.
//!
//! A thread finds its chunk's hits beside the others. In turn, it only takes what the chunks before have left
//! of its first record, and leaves what it has of its last. Each record is then finished by the chunk
//! in which it ends.

use super::circle::{Junction, extend_head};
use super::hits::{HitSelector, Limit};
use super::matcher::{Matcher, Text};
use super::sites::{Choice, Overlaps, Sites};
use crate::Result;
use crate::alphabet::is_gap;
use crate::engine::scan::Turns;
use crate::find::Hit;
use crate::formats::chunk::{Chunk, Piece};
use crate::formats::pipeline::Step;

/// The junctions of circular records are searched together, until they have so many letters.
const JUNCTION_BYTES: usize = 256 << 10;

/// A thread's buffers.
#[derive(Default)]
pub(super) struct SiteBuffers {
    hits: Vec<Hit>,
    /// For each piece of the chunk.
    records: Vec<Sites>,
}

/// Finds the hits of one input that count, record by record.
pub(super) struct RecordSelector<'a> {
    selector: HitSelector<'a>,
    choice: Choice,
    /// The letters that are kept on either side of each hit, if its own are.
    context: Option<usize>,
    open: Turns<Sites>,
    most_held: usize,
    limit: Option<&'a Limit>,
}

impl<'a> RecordSelector<'a> {
    pub(super) fn new(
        matcher: &'a Matcher,
        choice: Choice,
        context: Option<usize>,
        most_held: usize,
        limit: Option<&'a Limit>,
    ) -> Self {
        let selector = HitSelector::new(matcher, context.unwrap_or(0), Overlaps::Kept, None);
        Self { selector, choice, context, open: Turns::new(Sites::default()), most_held, limit }
    }

    /// Hands `take` each record that ends in a chunk and has hits, by the number of its piece. Says whether
    /// the limit has been reached.
    pub(super) fn records(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        own: &mut SiteBuffers,
        mut take: impl FnMut(usize, &Piece<'_>, &Sites) -> Result<()>,
    ) -> Result<bool> {
        self.gather(step, chunk, own)?;
        let records = &mut own.records[..chunk.pieces().len()];
        step.ticket.in_turn(&self.open, |open| self.carry(open, chunk, records))?;
        if self.choice.is_circular {
            self.close_circles(step, chunk, records, &mut own.hits)?;
        }
        for (index, (piece, sites)) in chunk.pieces().zip(records).enumerate() {
            if !piece.is_end || sites.list.is_empty() {
                continue;
            }
            self.choice.apply(&mut sites.list, &piece);
            let is_spent =
                self.limit.map_or(Ok(false), |limit| limit.cut(step, &mut sites.list))?;
            if !sites.list.is_empty() {
                take(index, &piece, sites)?;
            }
            if is_spent {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn gather(&self, step: &Step<'_>, chunk: &Chunk<'_>, own: &mut SiteBuffers) -> Result<()> {
        /// The room of so many bytes of a record's hits is kept for the next chunk.
        const MOST_KEPT: usize = 256;

        let SiteBuffers { hits, records } = own;
        records.resize_with(chunk.pieces().len(), Sites::default);
        for sites in records.iter_mut() {
            if sites.bytes() + sites.head.len() > MOST_KEPT {
                *sites = Sites::default()
            } else {
                sites.clear()
            }
        }
        let (mut pieces, mut held) = (chunk.pieces().zip(records).peekable(), 0);
        let keep = |hits: &[Hit]| {
            for &hit in hits {
                let at = (hit.start - chunk.position) as usize;
                while pieces.next_if(|(piece, _)| piece.letters.end <= at).is_some() {}
                let (piece, sites) = pieces.peek_mut().expect("every hit lies in a record");
                let hit = Hit { start: piece.offset + (at - piece.letters.start) as u64, ..hit };
                if self.choice.allows(hit, piece) && !self.choice.is_beaten(hit, &sites.list) {
                    held -= sites.bytes();
                    sites.push(hit, chunk.letters, at, self.context);
                    held += sites.bytes();
                    Sites::check(held, self.most_held / step.schedule.threads())?;
                }
            }
            Ok(())
        };
        self.selector.hits(step, chunk, hits, keep).map(drop)
    }

    /// Puts what is known of the first record before its hits here, and keeps the last unless it has ended.
    fn carry(&self, open: &mut Sites, chunk: &Chunk<'_>, records: &mut [Sites]) -> Result<()> {
        let mut pieces = chunk.pieces().zip(records);
        let ends = [pieces.next(), pieces.next_back().filter(|(last, _)| !last.is_end)];
        for (piece, sites) in ends.into_iter().flatten() {
            let counts = |hit| self.choice.allows(hit, &piece);
            if open.list.first().is_some_and(|first| !counts(first.hit)) {
                let mut earlier = std::mem::take(open);
                earlier.list.retain(|site| counts(site.hit));
                open.head = std::mem::take(&mut earlier.head);
                open.append(&earlier);
            }
            sites.list.retain(|site| !self.choice.is_beaten(site.hit, &open.list));
            open.append(sites);
            Sites::check(open.bytes(), self.most_held)?;
            if self.choice.is_circular {
                let letters = &chunk.letters[piece.letters.clone()];
                extend_head(&mut open.head, &piece, letters, self.selector.matcher.reach());
            }
            if piece.is_end {
                *sites = std::mem::take(open);
            }
        }
        Ok(())
    }

    fn close_circles(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        records: &mut [Sites],
        batch: &mut Vec<Hit>,
    ) -> Result<()> {
        let (matcher, mut letters) = (self.selector.matcher, Vec::new());
        let ended = chunk.pieces().zip(records).filter(|(piece, _)| piece.is_end);
        let mut ended = ended.filter(|(piece, _)| piece.record_len() > 0).peekable();
        while ended.peek().is_some() {
            let (mut junctions, mut hits) = (Vec::new(), Vec::new());
            letters.clear();
            while let Some((piece, sites)) = ended.next_if(|_| letters.len() < JUNCTION_BYTES) {
                let (own, reach) = (&chunk.letters[piece.letters.clone()], matcher.reach());
                extend_head(&mut sites.head, &piece, own, reach);
                junctions.push((
                    Junction::append(&mut letters, &sites.head, &piece, own, matcher),
                    sites,
                ));
            }
            let (letters, starts) = (&letters[..], 0..letters.len());
            let has_gaps = chunk.skips_gaps && letters.iter().any(|&letter| is_gap(letter));
            let stretches = Vec::from_iter(Some(starts.clone()));
            let text = Text { letters, starts, base: 0, has_gaps, stretches, first_only: false };
            matcher.list(step, text, batch, |batch, _| {
                hits.append(batch);
                Sites::check(size_of_val(&hits[..]), self.most_held / step.schedule.threads())
                    .map(|()| true)
            })?;
            let mut rest = &hits[..];
            for (junction, sites) in junctions {
                let own = rest.partition_point(|hit| hit.start < junction.text.end as u64);
                junction.replace(
                    sites,
                    rest.split_off(..own).unwrap_or_default(),
                    letters,
                    self.context,
                );
            }
        }
        Ok(())
    }
}
