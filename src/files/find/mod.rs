//! The search over files, and the choice of what it reports.

mod finders;
mod groups;
mod hits;
mod joiner;
mod lines;
mod mates;
mod open_record;
mod options;
mod paired;
mod patterns;
mod records;
mod relay;
mod rows;
mod search;
mod select;

pub use options::{Find, Report};
pub use patterns::Patterns;
pub(super) use records::RecordFormat;

use super::inputs::Inputs;
use super::output::Output;
use super::survey::{Reading, Survey, SurveyOptions};
use crate::formats::chunk::Needs;
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::kind::Kind;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::cell::{Cell, Field};
use crate::formats::rows::encoder::Rows;
use crate::option::{AS_FASTA, AS_TEXT, LINES, RECORDS};
use crate::{Engine, Error, Result};
use finders::Finders;
use hits::Limit;
use patterns::Loaded;
use search::Search;

impl Find {
    /// Reads the inputs once, and returns the number of hits, lines or records reported.
    ///
    /// # Errors
    /// When a pattern or the report does not suit the input; an input or a file of patterns is
    /// missing or damaged; the output fails or is one of those; the patterns, or a line or record to
    /// be reported, exceed the engine's memory; a GPU that was asked for fails; or the job is
    /// cancelled. Of several inputs, one that cannot be read does not end the search: the others are
    /// searched, and then it fails with that error, or with [`Error::Several`].
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<u64> {
        if self.invert && !matches!(self.report, Report::Lines | Report::Records) {
            return Err(Error::invalid("only lines and records can be inverted"));
        }
        if self.paired {
            let written = self.write_pairs(engine, inputs, std::slice::from_mut(&mut output))?;
            return output.finish().map(|()| written);
        }
        inputs.refuse_shard(self.max_count.is_some(), "a search that stops early")?;
        let pattern_files = self.patterns.files();
        let inputs = &inputs.for_job(engine, &mut output)?;
        inputs.check_stdin(&pattern_files.sources).and(output.check_apart_from(&pattern_files))?;
        let several = inputs.are_several();
        let options =
            SurveyOptions { passes_over: several, needs_text: self.report == Report::Lines };
        let survey = &inputs.survey_with(engine, Reading::Content, options)?;
        let has_records = survey.kind().is_some_and(Kind::has_records);
        let patterns = &self.patterns.load(engine, inputs, has_records)?;

        let mut finders = Finders::new(self, patterns, engine, inputs, has_records);
        let overlap = finders.overlap(survey.first.as_ref())?;
        let format = self.format(&output, survey)?;
        let in_context = self.report == Report::Hits && format == Some(Format::Table);
        let needs = Needs {
            utf8: finders.needs_utf8,
            overlap: overlap + if in_context { 2 * rows::CONTEXT } else { 0 },
            line_numbers: (in_context && !has_records) || self.report == Report::Lines,
            only_letters: self.report == Report::Count
                && !self.no_overlap
                && self.max_count.is_none(),
            ..Needs::default()
        };
        if needs.line_numbers {
            finders.numbering = Numbering::Lines;
        }

        let (pipeline, limit) =
            (Pipeline::new(engine, survey.size, needs)?, self.max_count.map(Limit::new));
        let (finders, limit, errors) = (&finders, limit.as_ref(), Vec::new());
        let mut search =
            Search { job: self, patterns, finders, survey, pipeline, limit, several, errors };
        let reported = match (self.report, format) {
            (Report::Count, Some(format)) => {
                let counts = search.count()?;
                write_counts(&mut output, format, patterns, &counts)?;
                counts.iter().sum()
            }
            (_, Some(format)) => {
                let encoder = output.begin(format, rows::fields(format, has_records, several))?;
                search.rows(&mut output, &encoder)?
            }
            (Report::Lines, None) => search.lines(&mut output)?,
            (_, None) => search.records(&mut output)?,
        };
        Error::of_all(search.errors)?;
        output.finish().map(|()| reported)
    }

    /// The format of the rows, if the report has rows.
    fn format(&self, output: &Output<'_>, survey: &Survey<'_>) -> Result<Option<Format>> {
        let (has_records, advice) = match self.report {
            Report::Hits => {
                return output.chosen_format(&[Format::ROWS, &[Format::Bed]].concat()).map(Some);
            }
            Report::Count => return output.chosen_format(Format::ROWS).map(Some),
            Report::Lines => (false, &format!("use {RECORDS}, or {AS_TEXT}")),
            Report::Records => (true, &format!("use {LINES}, or {AS_FASTA}")),
        };
        survey.require_records(has_records, advice)?;
        if has_records { Ok(None) } else { output.check_plain(Kind::Text).map(|()| None) }
    }
}

fn write_counts(
    output: &mut Output<'_>,
    format: Format,
    patterns: &Loaded<'_>,
    counts: &[u64],
) -> Result<()> {
    const ROWS_AT_ONCE: usize = 4096;

    let encoder = output.begin(format, vec![Field::text("pattern"), Field::number("count")])?;
    for (first, counts) in (0..).step_by(ROWS_AT_ONCE).zip(counts.chunks(ROWS_AT_ONCE)) {
        let mut rows = Rows::default();
        for (pattern, &count) in (first..).zip(counts) {
            encoder.row(&mut rows, [Cell::Text(patterns.name(pattern)), Cell::Integer(count)]);
        }
        output.write_rows(&mut rows)?;
    }
    Ok(())
}
