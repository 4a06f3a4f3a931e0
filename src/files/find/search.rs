//! A search under way: takes the chunks of the inputs to the rows, lines or records.

use std::collections::HashMap;

use super::context::{Context, WithoutFirstSeparator};
use super::finders::Finders;
use super::hits::Limit;
use super::lines::{Lines, number_lines};
use super::matcher::Matcher;
use super::options::Find;
use super::patterns::Loaded;
use super::records::Records;
use super::routing::Router;
use super::rows::{InputRows, RowLayout};
use super::select::{self, Marks, Selection, Units};
use super::selector::{FoundHits, Selector, Selectors};
use super::summary::Summary;
use crate::engine::scan::Turns;
use crate::files::output::Output;
use crate::files::record_format::RecordFormat;
use crate::files::survey::Survey;
use crate::find::Tally;
use crate::formats::chunk::{Chunk, Next};
use crate::formats::input::OpenInput;
use crate::formats::pipeline::{Pipeline, ResidentWork, RowWriter, Step};
use crate::{Alphabet, Error, Result};

/// A thread's buffers, and what it has counted.
#[derive(Default)]
pub(super) struct Buffers {
    pub(super) found: FoundHits,
    marks: Marks,
    /// The rows, lines or records.
    pub(super) written: u64,
    /// For each alphabet's finder, where every hit counts. Else the counts for the patterns.
    pub(super) tallies: HashMap<Alphabet, Tally>,
    pub(super) counts: Vec<u64>,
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
    pub(super) fn selectors(&self) -> Selectors<'a> {
        Selectors { job: self.job, most_held: self.pipeline.spare_memory / 4, limit: self.limit }
    }

    /// Writes a row for each hit, and gives their number.
    pub(super) fn rows(&mut self, output: &mut Output<'_>, layout: &RowLayout) -> Result<u64> {
        let (patterns, selectors, encoder) =
            (self.patterns, self.selectors(), &layout.begin(output)?);
        let begin = |matcher: &'a Matcher, input: &OpenInput<'s>| {
            let (finder, label) = (&matcher.finder, input.source.label());
            let rows = InputRows { layout, encoder, finder, patterns, label };
            Ok((selectors.of(matcher, layout.context()), rows))
        };
        self.scan(Some(output), None, begin, |step, (selector, input), chunk, own| {
            let is_spent = match selector {
                Selector::Hits(selector) => {
                    let mut writer = input.writer(chunk);
                    selector.hits(step, chunk, &mut own.found.hits, |hits| {
                        own.written += hits.len() as u64;
                        step.write_rows(hits, |out, &hit| writer.row(out, hit))
                    })
                }
                Selector::Records(selector) => {
                    selector.records(step, chunk, &mut own.found.sites, |_, piece, sites| {
                        own.written += sites.list.len() as u64;
                        step.write_rows(&sites.list, |out, site| {
                            input.site(out, piece, sites, site)
                        })
                    })
                }
            };
            end_if(step, is_spent?)
        })
    }

    pub(super) fn lines(&mut self, output: &mut Output<'_>) -> Result<u64> {
        let (several, is_terminal) = (self.several, output.to.is_terminal);
        let context = self.job.context_lines().map(|[before, after]| Context {
            before: usize::try_from(before).unwrap_or(usize::MAX),
            after,
            ..Context::default()
        });
        let (mut groups, invert) =
            (WithoutFirstSeparator { output, has_begun: context.is_none() }, self.job.invert);
        self.select(&mut groups, is_terminal, |matcher, input| {
            let path = several.then(|| input.source.label());
            Ok(Lines::new(matcher, path, input.origin.lines + 1, context.clone(), invert))
        })
    }

    pub(super) fn records(
        &mut self,
        output: &mut dyn RowWriter,
        is_terminal: bool,
        format: &RecordFormat,
        router: Router<'a>,
    ) -> Result<u64> {
        self.select(output, is_terminal, |_, input| Records::new(format, input, router))
    }

    /// Writes the chosen lines or records, and gives their number.
    pub(super) fn select<U: Units>(
        &mut self,
        output: &mut dyn RowWriter,
        is_terminal: bool,
        units: impl Fn(&Matcher, &OpenInput<'s>) -> Result<U> + Sync,
    ) -> Result<u64> {
        let (invert, names, limit) = (self.job.invert, &self.patterns.first_with_name, self.limit);
        let counts_units = invert || self.job.needs_whole_records();
        let (hits_limit, units_limit) = if counts_units { (None, limit) } else { (limit, None) };
        let (most_held, selectors) =
            (self.pipeline.spare_memory, Selectors { limit: hits_limit, ..self.selectors() });
        let begin = |matcher: &'a Matcher, input: &OpenInput<'s>| {
            let (units, selector) =
                (Turns::new(units(matcher, input)?), selectors.of(matcher, None).for_any_hit());
            Ok((matcher, selector, units, input.source, input.parser.is_some()))
        };
        self.scan(
            Some(output),
            None,
            begin,
            |step, (matcher, selector, units, source, has_records), chunk, own| {
                let Buffers { found, marks, written, .. } = own;
                marks.clear();
                match selector {
                    Selector::Hits(selector) => {
                        selector.hits(step, chunk, &mut found.hits, |hits| {
                            select::cover(&mut marks.spans, hits);
                            Ok(())
                        })
                    }
                    Selector::Records(selector) => {
                        selector.records(step, chunk, &mut found.sites, |piece, _, sites| {
                            marks
                                .records
                                .push((piece, Summary::of(&sites.list, &matcher.finder, names)));
                            Ok(())
                        })
                    }
                }?;
                if !has_records {
                    number_lines(chunk, &mut marks.spans);
                }
                if units_limit.is_some() {
                    step.wait_for_earlier()?;
                }
                let mut take = |units: &mut U| {
                    let (writer, limit) = (step.writer(), units_limit);
                    let mut selection = Selection {
                        source,
                        writer,
                        is_terminal,
                        invert,
                        most_held,
                        limit,
                        written,
                    };
                    units.take(chunk, marks, &mut selection)?;
                    let is_open = chunk.next == Next::More
                        && (units.reads_on() || !counts_units && units.has_open_hit());
                    end_if(step, hits_limit.or(limit).is_some_and(Limit::is_spent) && !is_open)
                };
                let own = step.ticket.in_turn(units, |units| {
                    match (chunk.next == Next::More).then(|| units.after(chunk, marks)).flatten() {
                        Some(next) => Ok(Some(std::mem::replace(units, next))),
                        None => take(units).map(|()| None),
                    }
                })?;
                own.map_or(Ok(()), |mut own| take(&mut own))
            },
        )
    }

    /// Gives the number of rows, lines or records written.
    pub(super) fn scan<I: Send + Sync>(
        &mut self,
        output: Option<&mut dyn RowWriter>,
        resident: Option<ResidentWork<'_, I, Buffers>>,
        begin: impl Fn(&'a Matcher, &OpenInput<'s>) -> Result<I> + Sync,
        work: impl Fn(&Step<'_>, &I, &Chunk<'_>, &mut Buffers) -> Result<()> + Sync,
    ) -> Result<u64> {
        let begin = |input| {
            let Some((input, matcher)) = self.finders.prepare(input)? else { return Ok(None) };
            begin(matcher, &input).map(|state| Some((input, state)))
        };
        if !self.limit.is_some_and(Limit::is_spent) {
            self.errors = self.survey.scan(&mut self.pipeline, output, begin, work, resident)?;
        }
        Ok(self.pipeline.states().map(|own| own.written).sum())
    }
}

pub(super) fn end_if(step: &Step<'_>, is_done: bool) -> Result<()> {
    if is_done {
        step.ticket.end_job(Ok(()));
    }
    Ok(())
}
