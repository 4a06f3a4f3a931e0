//! Searches of text in host memory, a chunk at a time on either device.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::Level;

use super::finder::{Finder, Method};
use super::hits::{Columns, Sink};
use super::parts::{COUNT_CANDIDATES, Part};
use super::{Hit, Hits, Parts, Tally, cpu, cuda};
use crate::engine::cuda::{Queue, Span};
use crate::engine::{Kernel, Schedule};
use crate::{Engine, Result};

/// Searches one part.
struct PartSearch<'a> {
    finder: &'a Finder,
    part: Part,
}

impl<'a> Kernel for PartSearch<'a> {
    /// The sink, and how much the part held unless that was too much.
    type Output = (Sink<'a>, Option<usize>);

    fn on_cpu(&self, level: Level, text: &[u8], (sink, held): &mut Self::Output) {
        *held = cpu::search(level, self.finder, text, &self.part, sink);
    }

    fn on_gpu(
        &self,
        queue: &mut Queue,
        text: Span<'_, u8>,
        (sink, held): &mut Self::Output,
    ) -> Result<()> {
        *held = cuda::search(queue, self.finder, text, &self.part, sink)?;
        Ok(())
    }
}

impl Finder {
    /// Appends the hits of the next of these parts.
    pub(crate) fn list(
        &self,
        schedule: &Schedule<'_>,
        text: &[u8],
        parts: &mut Parts,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        parts.next(self.reach, |place, part| {
            Ok(self.search(schedule, &text[place], part, Sink::List(hits))?.map(|held| (held, ())))
        })
    }

    /// Counts the hits of all these parts.
    pub(crate) fn tally(
        &self,
        schedule: &Schedule<'_>,
        text: &[u8],
        mut parts: Parts,
        tally: &mut Tally,
    ) -> Result<()> {
        while !parts.is_done() {
            parts.next(self.reach, |place, part| {
                Ok(self
                    .search(schedule, &text[place], part, Sink::Count(tally))?
                    .map(|held| (held, ())))
            })?;
        }
        Ok(())
    }

    /// Adds a tally to the patterns' counts.
    pub(crate) fn add_counts(&self, tally: &Tally, counts: &mut [u64]) {
        let nesting = match &self.method {
            Method::Set { plan, .. } => plan.nesting(),
            Method::Literal { .. } => None,
        };
        for (longest, hits) in tally.entries() {
            let mut add = |needle| counts[self.source(needle).0] += hits;
            match nesting {
                Some(automaton) => automaton.nested(longest).for_each(add),
                None => add(longest),
            }
        }
    }

    fn search(
        &self,
        schedule: &Schedule<'_>,
        text: &[u8],
        part: Part,
        sink: Sink<'_>,
    ) -> Result<Option<usize>> {
        let mut output = (sink, None);
        schedule.run(&PartSearch { finder: self, part }, text, &mut output)?;
        Ok(output.1)
    }

    pub(super) fn count_on_host(&self, engine: &Engine, text: &[u8]) -> Result<Vec<u64>> {
        let tallies =
            engine.for_chunks(text.len(), self.reach.sum(), |schedule, starts, tally| {
                self.tally(
                    schedule,
                    text,
                    Parts::new(starts, 0, text.len(), COUNT_CANDIDATES),
                    tally,
                )
            })?;
        let mut counts = vec![0; self.patterns];
        tallies.iter().for_each(|tally| self.add_counts(tally, &mut counts));
        Ok(counts)
    }

    pub(super) fn list_on_host(
        &self,
        engine: &Engine,
        text: &[u8],
        whole: &Part,
    ) -> Result<Option<(usize, Hits)>> {
        /// A thread's buffer, its hits, and for each of its chunks the first start and the rows.
        type Listed = (Vec<Hit>, Columns, Vec<(usize, Range<usize>)>);

        let held = AtomicUsize::new(0);
        let search = |schedule: &Schedule<'_>, chunk: Range<usize>, listed: &mut Listed| {
            let (hits, columns, chunks) = listed;
            let starts = whole.own.start + chunk.start..whole.own.start + chunk.end;
            let mut parts =
                Parts::new(starts, whole.base, text.len(), whole.most / schedule.threads());
            let before = columns.len();
            while !parts.is_done() && held.load(Relaxed) <= whole.most {
                hits.clear();
                self.list(schedule, text, &mut parts, hits)?;
                columns.extend(hits, |needle| self.source(needle));
                held.fetch_add(hits.len(), Relaxed);
            }
            chunks.push((chunk.start, before..columns.len()));
            Ok(())
        };
        let mut threads = engine.for_chunks(whole.own.len(), self.reach.sum(), search)?;
        let held = held.into_inner();
        if held > whole.most || threads.len() == 1 {
            return Ok((held <= whole.most).then(|| (held, threads.remove(0).1.into())));
        }

        let mut chunks: Vec<_> = (threads.iter())
            .flat_map(|(_, columns, chunks)| {
                chunks.iter().map(move |(start, rows)| (start, columns, rows))
            })
            .collect();
        chunks.sort_unstable_by_key(|&(start, ..)| start);
        let mut all = Columns::default();
        chunks.into_iter().for_each(|(_, columns, rows)| all.extend_from(columns, rows.clone()));
        Ok(Some((held, all.into())))
    }
}
