//! A search under way: takes the chunks of each input to the rows, counts, lines or records.

use std::collections::HashMap;

use super::hits::HitSelector;
use super::options::{Find, Report};
use super::patterns::Loaded;
use super::rows;
use super::select::{self, Lines, Records, Selection, Span};
use crate::engine::scan::Turns;
use crate::files::output::Output;
use crate::find::{Finder, Hit, Tally};
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::encoder::{Encoder, Rows};
use crate::{Alphabet, Result};

/// A thread's buffers, and what it has counted.
#[derive(Default)]
pub(super) struct Buffers {
    hits: Vec<Hit>,
    spans: Vec<Span>,
    rows: Rows,
    pub(super) written: u64,
    /// For each alphabet's finder.
    pub(super) tallies: HashMap<Alphabet, Tally>,
}

pub(super) struct Search<'a, 'o> {
    pub(super) job: &'a Find,
    pub(super) patterns: &'a Loaded<'a>,
    pub(super) pipeline: Pipeline<'a, Buffers>,
    pub(super) output: Output<'o>,
    /// For [`Report::Hits`].
    pub(super) encoder: Option<Encoder>,
    pub(super) several: bool,
    /// What remains of the limit.
    pub(super) left: Option<u64>,
    /// The lines or records written.
    pub(super) selected: u64,
    /// For [`Report::Count`]: each pattern's hits, besides those in the threads' tallies.
    pub(super) counts: Vec<u64>,
}

impl Search<'_, '_> {
    pub(super) fn input(&mut self, finder: &Finder, input: OpenInput<'_>) -> Result<()> {
        match self.job.report {
            Report::Count => self.count(finder, input),
            Report::Hits => self.rows(finder, input),
            Report::Lines => {
                let path = self.several.then(|| input.source.label());
                let lines = Lines::new(finder, path, input.origin.lines + 1);
                self.select(finder, input, lines)
            }
            Report::Records => {
                let records = Records::new(self.output.promises(Kind::Fasta));
                self.select(finder, input, records)
            }
        }
    }

    fn count(&mut self, finder: &Finder, input: OpenInput<'_>) -> Result<()> {
        let (selector, alphabet) =
            (HitSelector::new(finder, 0, !self.job.no_overlap, &mut self.left), input.alphabet);
        let counts = Turns::new(&mut self.counts);
        self.pipeline.run(input, |step, chunk, Buffers { hits, tallies, .. }| {
            if selector.keeps_all() {
                return selector.tally(step, chunk, tallies.entry(alphabet).or_default());
            }
            let is_spent = selector.hits(step, chunk, hits, |hits| {
                step.ticket.during_turn(&counts, |counts| {
                    hits.iter().for_each(|hit| counts[finder.source(hit.needle).0] += 1);
                    Ok(())
                })
            })?;
            step.finish(&counts, is_spent);
            Ok(())
        })
    }

    fn rows(&mut self, finder: &Finder, input: OpenInput<'_>) -> Result<()> {
        let layout = rows::Layout {
            encoder: self.encoder.as_ref().expect("rows have a format"),
            finder,
            patterns: self.patterns,
            label: input.source.label(),
            has_records: input.parser.is_some(),
            several: self.several,
        };
        let selector =
            HitSelector::new(finder, layout.context(), !self.job.no_overlap, &mut self.left);
        let output = Turns::new(&mut self.output);
        self.pipeline.run(input, |step, chunk, Buffers { hits, rows, written, .. }| {
            let mut writer = layout.writer(chunk);
            let is_spent = selector.hits(step, chunk, hits, |hits| {
                *written += hits.len() as u64;
                step.write_some_rows(&output, rows, hits, |out, &hit| writer.row(out, hit))
            })?;
            step.finish(&output, is_spent);
            Ok(())
        })
    }

    fn select(
        &mut self,
        finder: &Finder,
        input: OpenInput<'_>,
        units: impl select::Units,
    ) -> Result<()> {
        // The limit counts hits, or when inverted what is written.
        let mut unlimited = None;
        let (hits_left, units_left) = if self.job.invert {
            (&mut unlimited, &mut self.left)
        } else {
            (&mut self.left, &mut unlimited)
        };
        let selection = Selection {
            source: input.source,
            output: &mut self.output,
            invert: self.job.invert,
            most_held: self.pipeline.spare_memory,
            left: units_left,
            written: &mut self.selected,
            buffer: Vec::new(),
        };
        let has_records = input.parser.is_some();
        let mut selector = HitSelector::new(finder, 0, !self.job.no_overlap, hits_left);
        selector.first_only |= selector.keeps_all() && !finder.crosses_lines;
        let state = Turns::new((units, selection));

        self.pipeline.run(input, |step, chunk, Buffers { hits, spans, .. }| {
            spans.clear();
            let is_spent = selector.hits(step, chunk, hits, |hits| {
                select::cover(spans, hits);
                Ok(())
            })?;
            if !has_records {
                select::number_lines(chunk, spans);
            }
            step.write_in_turn(&state, |(units, selection)| {
                units.take(chunk, spans, selection)?;
                selection.flush()?;
                if *selection.left == Some(0) || (is_spent && !units.has_open_hit()) {
                    step.ticket.end_job(Ok(()));
                }
                Ok(())
            })
        })
    }
}
