//! A search under way: takes the chunks of the inputs to the rows, counts, lines or records.

use std::collections::HashMap;

use super::finders::Finders;
use super::hits::{HitSelector, Limit};
use super::lines::{Lines, number_lines};
use super::options::Find;
use super::patterns::Loaded;
use super::records::RecordFormat;
use super::rows;
use super::select::{self, Selection, Span, Units};
use crate::count::add;
use crate::engine::scan::Turns;
use crate::files::output::Output;
use crate::files::survey::Survey;
use crate::find::{Finder, Hit, Tally};
use crate::formats::chunk::{Chunk, Next};
use crate::formats::input::OpenInput;
use crate::formats::pipeline::{Pipeline, ResidentWork, RowWriter, Step};
use crate::formats::rows::encoder::Encoder;
use crate::{Alphabet, Error, Result};

/// A thread's buffers, and what it has counted.
#[derive(Default)]
pub(super) struct Buffers {
    hits: Vec<Hit>,
    spans: Vec<Span>,
    /// The rows, lines or records.
    written: u64,
    /// For each alphabet's finder, where every hit counts. Else the counts for the patterns.
    tallies: HashMap<Alphabet, Tally>,
    counts: Vec<u64>,
}

pub(super) struct Search<'a, 's> {
    pub(super) job: &'a Find,
    pub(super) patterns: &'a Loaded<'a>,
    pub(super) finders: &'a Finders<'a>,
    pub(super) survey: &'a Survey<'s>,
    pub(super) pipeline: Pipeline<'a, Buffers>,
    pub(super) limit: Option<&'a Limit>,
    /// Whether results name their files.
    pub(super) several: bool,
    /// Those of the inputs that it has passed over.
    pub(super) errors: Vec<Error>,
}

impl<'a, 's> Search<'a, 's> {
    /// Each pattern's number of hits.
    pub(super) fn count(&mut self) -> Result<Vec<u64>> {
        let Self { job, patterns, finders, limit, .. } = *self;
        let begin = |finder, input: &OpenInput<'_>| {
            Ok((HitSelector::new(finder, 0, !job.no_overlap, limit), input.alphabet))
        };
        let resident: ResidentWork<'_, (HitSelector<'_>, Alphabet), Buffers> =
            &|(selector, _), queue, letters| {
                let counts = selector.finder.count_on_gpu(queue, letters)?;
                let counts = queue.download(counts.span())?;
                Ok(Box::new(move |own| {
                    own.counts.resize(counts.len(), 0);
                    add(&mut own.counts, &counts);
                }))
            };
        self.scan(None, Some(resident), begin, |step, (selector, alphabet), chunk, own| {
            if selector.keeps_all() {
                return selector.tally(step, chunk, own.tallies.entry(*alphabet).or_default());
            }
            own.counts.resize(patterns.len(), 0);
            let is_spent = selector.hits(step, chunk, &mut own.hits, |hits| {
                hits.iter().for_each(|hit| own.counts[selector.finder.source(hit.needle).0] += 1);
                Ok(())
            })?;
            end_if(step, is_spent)
        })?;

        let mut counts = vec![0; patterns.len()];
        for own in self.pipeline.states() {
            add(&mut counts, &own.counts);
            for (alphabet, tally) in &own.tallies {
                finders.compiled(*alphabet).add_counts(tally, &mut counts);
            }
        }
        Ok(counts)
    }

    /// Writes a row for each hit, and gives their number.
    pub(super) fn rows(&mut self, output: &mut Output<'_>, encoder: &Encoder) -> Result<u64> {
        let Self { job, patterns, several, limit, .. } = *self;
        let begin = |finder, input: &OpenInput<'s>| {
            let selector =
                HitSelector::new(finder, rows::context_of(encoder), !job.no_overlap, limit);
            Ok((selector, input.source.label(), input.parser.is_some()))
        };
        self.scan(
            Some(output),
            None,
            begin,
            |step, &(ref selector, label, has_records), chunk, own| {
                let finder = selector.finder;
                let input =
                    rows::InputRows { encoder, finder, patterns, label, has_records, several };
                let mut writer = input.writer(chunk);
                let is_spent = selector.hits(step, chunk, &mut own.hits, |hits| {
                    own.written += hits.len() as u64;
                    step.write_rows(hits, |out, &hit| writer.row(out, hit))
                })?;
                end_if(step, is_spent)
            },
        )
    }

    pub(super) fn lines(&mut self, output: &mut Output<'_>) -> Result<u64> {
        let several = self.several;
        let is_terminal = output.to.is_terminal;
        self.select(output, is_terminal, |finder, input| {
            Ok(Lines::new(finder, several.then(|| input.source.label()), input.origin.lines + 1))
        })
    }

    pub(super) fn records(&mut self, output: &mut Output<'_>) -> Result<u64> {
        let format = RecordFormat::begin(output, self.survey.kind(), self.survey.first.as_ref())?;
        let is_terminal = output.to.is_terminal;
        self.select(output, is_terminal, |_, input| format.records(input))
    }

    /// Writes the chosen lines or records, and gives their number.
    pub(super) fn select<U: Units>(
        &mut self,
        output: &mut dyn RowWriter,
        is_terminal: bool,
        units: impl Fn(&Finder, &OpenInput<'s>) -> Result<U> + Sync,
    ) -> Result<u64> {
        let (Find { invert, no_overlap, .. }, limit) = (self.job, self.limit);
        // The limit counts hits, or when inverted what is written.
        let (hits_limit, units_limit) = if *invert { (None, limit) } else { (limit, None) };
        let most_held = self.pipeline.spare_memory;
        let begin = |finder: &'a Finder, input: &OpenInput<'s>| {
            let units = Turns::new(units(finder, input)?);
            let mut selector = HitSelector::new(finder, 0, !no_overlap, hits_limit);
            selector.first_only |= selector.keeps_all() && !selector.finder.crosses_lines;
            Ok((selector, units, input.source, input.parser.is_some()))
        };
        self.scan(
            Some(output),
            None,
            begin,
            |step, (selector, units, source, has_records), chunk, own| {
                let Buffers { hits, spans, written, .. } = own;
                spans.clear();
                selector.hits(step, chunk, hits, |hits| {
                    select::cover(spans, hits);
                    Ok(())
                })?;
                if !has_records {
                    number_lines(chunk, spans);
                }
                if units_limit.is_some() {
                    step.wait_for_earlier()?;
                }
                let mut take = |units: &mut U| {
                    let (writer, invert, limit) = (step.writer(), *invert, units_limit);
                    let mut selection = Selection {
                        source,
                        writer,
                        is_terminal,
                        invert,
                        most_held,
                        limit,
                        written,
                    };
                    units.take(chunk, spans, &mut selection)?;
                    let is_open = chunk.next == Next::More
                        && (units.reads_all() || !invert && units.has_open_hit());
                    end_if(step, hits_limit.or(limit).is_some_and(Limit::is_spent) && !is_open)
                };
                let own = step.ticket.in_turn(units, |units| {
                    match (chunk.next == Next::More).then(|| units.after(chunk, spans)).flatten() {
                        Some(next) => Ok(Some(std::mem::replace(units, next))),
                        None => take(units).map(|()| None),
                    }
                })?;
                own.map_or(Ok(()), |mut own| take(&mut own))
            },
        )
    }

    /// Gives the number of rows, lines or records written.
    fn scan<I: Send + Sync>(
        &mut self,
        output: Option<&mut dyn RowWriter>,
        resident: Option<ResidentWork<'_, I, Buffers>>,
        begin: impl Fn(&'a Finder, &OpenInput<'s>) -> Result<I> + Sync,
        work: impl Fn(&Step<'_>, &I, &Chunk<'_>, &mut Buffers) -> Result<()> + Sync,
    ) -> Result<u64> {
        let begin = |input| {
            let Some((input, finder)) = self.finders.prepare(input)? else { return Ok(None) };
            begin(finder, &input).map(|state| Some((input, state)))
        };
        if !self.limit.is_some_and(Limit::is_spent) {
            self.errors = self.survey.scan(&mut self.pipeline, output, begin, work, resident)?;
        }
        Ok(self.pipeline.states().map(|own| own.written).sum())
    }
}

fn end_if(step: &Step<'_>, is_done: bool) -> Result<()> {
    if is_done {
        step.ticket.end_job(Ok(()));
    }
    Ok(())
}
