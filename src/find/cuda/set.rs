//! Runs the filters and the verifier of a [`SetPlan`] on a part of a text.
//!
//! Nobody knows beforehand how many hits and marked bins there will be. Kernels also count what does
//! not fit their buffers, and the part is then searched again with buffers of the right size.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::filter::Filters;
use super::launch::{SETS_MODULE, Uploads, thread_for};
use super::results::HitBuffer;
use super::verify::{NeedleTable, PeqTable, Verifier};
use crate::Result;
use crate::engine::cuda::{Buffer, PerGpu, Queue, Span, Text};
use crate::find::layout::{LEAST_BIN, SORTED_RUN};
use crate::find::parts::{Part, Parts};
use crate::find::plan::{SetPlan, Tolerance};

/// A first buffer has room for an item in this many bytes of text.
const BYTES_PER_ITEM: usize = 1024;
/// Under a watchdog, a search starts with so little text, and then takes as much as lasts this long.
/// That leaves room for text that is twenty times as hard.
const FIRST_WATCHED_STARTS: usize = 16 << 10;
const WATCHED_TIME: Duration = Duration::from_millis(100);

#[repr(C)]
struct TotalsArgs {
    tallies: u64,
    shorter: u64,
    counts: u64,
    needles: u32,
    second_strand: u32,
}

/// A plan's tables on one GPU.
struct Tables {
    needles: NeedleTable,
    peq: PeqTable,
    filters: Filters,
    /// The letters of the longest needle.
    longest: usize,
    /// Under a watchdog, the starts that are searched at a time.
    watched_starts: AtomicUsize,
    _buffers: Vec<Buffer<u8>>,
}

/// A plan and its tables, which are uploaded to each GPU on first use there.
pub(in crate::find) struct SetSearch {
    plan: Arc<SetPlan>,
    tables: PerGpu<Tables>,
}

impl SetSearch {
    pub(in crate::find) fn new(plan: Arc<SetPlan>) -> Self {
        Self { plan, tables: PerGpu::default() }
    }

    /// The number of needles, and so of tallies.
    pub(super) fn needles(&self) -> usize {
        self.plan.needles.list.len()
    }

    fn tables(&self, queue: &mut Queue) -> Result<Arc<Tables>> {
        self.tables.get(queue, |queue| {
            let (mut up, plan) = (Uploads { queue, buffers: Vec::new() }, &*self.plan);
            let peq = plan.peq.as_ref().map(|peq| PeqTable::new(&mut up, peq));
            Ok(Tables {
                peq: peq.transpose()?.unwrap_or_default(),
                needles: NeedleTable::new(&mut up, &plan.needles)?,
                filters: Filters::new(&mut up, plan)?,
                longest: plan.needles.longest(),
                watched_starts: FIRST_WATCHED_STARTS.into(),
                _buffers: up.buffers,
            })
        })
    }

    /// How much a part held, and its hits in order, unless they are added to `tallies`. A part that
    /// would hold too much gives `None`, and adds nothing.
    pub(super) fn run(
        &self,
        queue: &mut Queue,
        text: Span<'_, u8>,
        part: &Part,
        tallies: Option<&Buffer<u64>>,
    ) -> Result<Option<(usize, HitBuffer)>> {
        if !queue.gpu().has_watchdog() {
            return self.run_at_once(queue, text, part, tallies);
        }
        // The time for a byte depends on the patterns and on the text, so it is measured.
        let mut parts = Parts::new(part.own.clone(), part.base, text.len(), part.most);
        parts.first_only = part.first_only;
        let tables = self.tables(queue)?;
        let (pace, mut hits, mut most_held) = (&tables.watched_starts, Vec::new(), 0);
        while !parts.is_done() {
            parts = parts.at_most(pace.load(Relaxed));
            let found = parts.next(self.plan.reach(), |place, piece| {
                let began = Instant::now();
                let found = self.run_at_once(queue, text.slice(place), &piece, tallies)?;
                let factor = WATCHED_TIME.div_duration_f64(began.elapsed());
                let most = (piece.own.len() as f64 * factor) as usize;
                pace.store(most.clamp(1, pace.load(Relaxed).max(4 * piece.own.len())), Relaxed);
                most_held = found.as_ref().map_or(most_held, |(held, _)| most_held.max(*held));
                Ok(found)
            })?;
            queue.append(found.span(), &mut hits)?;
            if hits.len() > part.most {
                return Ok(None);
            }
        }
        Ok(Some((most_held.max(hits.len()), HitBuffer::of(queue, &hits)?)))
    }

    fn run_at_once(
        &self,
        queue: &mut Queue,
        text: Span<'_, u8>,
        part: &Part,
        tallies: Option<&Buffer<u64>>,
    ) -> Result<Option<(usize, HitBuffer)>> {
        let fits = |tallies: &Buffer<u64>| tallies.span().len() == self.needles();
        assert!(tallies.is_none_or(fits), "each needle has a tally");
        let (plan, tables) = (&self.plan, self.tables(queue)?);
        let first_room = (text.len() / BYTES_PER_ITEM + SORTED_RUN as usize).min(part.most);
        let mut room = [tallies.is_none(), plan.peq.is_some()]
            .map(|is_used| usize::from(is_used) * first_room);
        let text = Text::new(text, 0);
        loop {
            let (mut hits, mut bins) =
                (HitBuffer::new(queue, room[0])?, HitBuffer::new(queue, room[1])?);
            let counts = queue.zeroed::<u64>(2)?;
            let mut verifier = Verifier {
                text,
                own_begin: text.begin + part.own.start as i64,
                own_end: text.begin + part.own.end as i64,
                base: part.base.wrapping_sub(text.begin as u64),
                needles: tables.needles,
                peq: tables.peq,
                hits: hits.appender(counts.span()),
                bins: bins.appender(counts.span().slice(1..2)),
                tallies: tallies.map_or(0, Buffer::address),
            };
            // SAFETY: the tables are of one plan, and the tallies were checked above. The buffers
            // outlive the download below, or else are freed behind the kernels.
            unsafe { tables.filters.launch(queue, verifier, part.first_only) }?;
            if let Tolerance::Edits { all_ends, .. } = plan.needles.tolerance {
                // Only a scan for needles that fit a bin never names one twice.
                if plan.scanned.len() < self.needles() || tables.longest > LEAST_BIN as usize {
                    let count = queue.download(counts.span())?[1] as usize;
                    bins.set_len(if count <= room[1] { count } else { 0 });
                    bins.sort(queue)?;
                    verifier.bins.items = bins.span().address();
                }
                // SAFETY: as above. The plan has edits, and if the bins were sorted, their new
                // buffer has all those that were counted.
                unsafe { verifier.verify_bins(queue, room[1], tables.longest, all_ends) }?;
            }

            let needed = queue.download(counts.span())?;
            let needed = [needed[0] as usize, needed[1] as usize];
            if needed[0] + needed[1] > part.most {
                return Ok(None);
            }
            if needed[0] <= room[0] && needed[1] <= room[1] {
                hits.set_len(needed[0]);
                return hits.sort(queue).map(|()| Some((needed[0] + needed[1], hits)));
            }
            // Bins that did not fit were not verified, and most of them hold a hit.
            room = [if tallies.is_some() { 0 } else { needed[0].max(needed[1]) }, needed[1]];
        }
    }

    /// Turns the tallies of needles into the counts of patterns.
    pub(super) fn counts(&self, queue: &mut Queue, tallies: &Buffer<u64>) -> Result<Buffer<u64>> {
        let (needles, strands) = (self.needles(), self.plan.needles.strands.len());
        assert_eq!(tallies.span().len(), needles, "each needle has a tally");
        let automaton = self.plan.nesting().and(self.tables(queue)?.filters.automaton);
        let counts = queue.zeroed(needles / strands)?;
        let args = TotalsArgs {
            tallies: tallies.address(),
            shorter: automaton.map_or(0, |automaton| automaton.shorter),
            counts: counts.address(),
            needles: needles as u32,
            second_strand: strands as u32 - 1,
        };
        // SAFETY: there is a tally and a link for each needle, and a count for each pattern.
        unsafe { queue.launch(&SETS_MODULE, c"add_totals", thread_for(needles), &args) }?;
        Ok(counts)
    }
}
