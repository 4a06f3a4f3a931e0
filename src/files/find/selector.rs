//! Picks the way in which an input's hits are selected.

use super::by_record::{RecordSelector, SiteBuffers};
use super::hits::{HitSelector, Limit};
use super::matcher::Matcher;
use super::options::Find;
use super::sites::{Choice, Overlaps};
use crate::Result;
use crate::find::Hit;
use crate::formats::chunk::Chunk;
use crate::formats::pipeline::Step;

#[derive(Default)]
pub(super) struct FoundHits {
    pub(super) hits: Vec<Hit>,
    pub(super) sites: SiteBuffers,
}

/// Finds the hits of one input that count: as they come, or once their record has ended.
pub(super) enum Selector<'a> {
    Hits(HitSelector<'a>),
    Records(RecordSelector<'a>),
}

impl Selector<'_> {
    /// Lets it leave out all but one of the hits at a start.
    pub(super) fn for_any_hit(mut self) -> Self {
        if let Self::Hits(selector) = &mut self {
            selector.first_only |= selector.keeps_all() && !selector.matcher.finder.crosses_lines;
        }
        self
    }

    /// Hands `take` the needle of each hit. Says whether the limit has been reached.
    pub(super) fn needles(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        own: &mut FoundHits,
        mut take: impl FnMut(u32),
    ) -> Result<bool> {
        match self {
            Self::Hits(selector) => selector.hits(step, chunk, &mut own.hits, |hits| {
                hits.iter().for_each(|hit| take(hit.needle));
                Ok(())
            }),
            Self::Records(selector) => {
                selector.records(step, chunk, &mut own.sites, |_, _, sites| {
                    sites.list.iter().for_each(|site| take(site.hit.needle));
                    Ok(())
                })
            }
        }
    }
}

/// What the selectors of a job's inputs have in common.
#[derive(Clone, Copy)]
pub(super) struct Selectors<'a> {
    pub(super) job: &'a Find,
    pub(super) most_held: usize,
    pub(super) limit: Option<&'a Limit>,
}

impl<'a> Selectors<'a> {
    /// `context` is the letters that rows need on either side of a hit, if they need its own.
    pub(super) fn of(self, matcher: &'a Matcher, context: Option<usize>) -> Selector<'a> {
        let (Self { job, most_held, limit }, overlaps) = (self, Overlaps::of(self.job));
        if !job.needs_whole_records() {
            return Selector::Hits(HitSelector::new(
                matcher,
                context.unwrap_or(0),
                overlaps,
                limit,
            ));
        }
        let within = job.within.unwrap_or_default();
        let choice = Choice { within, overlaps, is_circular: job.circular, is_best: job.best };
        Selector::Records(RecordSelector::new(matcher, choice, context, most_held, limit))
    }
}
