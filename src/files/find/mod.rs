//! The search over files, and the choice of what it reports.

mod amplicons;
mod by_record;
mod chance;
mod checks;
mod circle;
mod context;
mod counts;
mod excerpt;
mod finders;
mod groups;
mod hits;
mod joiner;
mod lines;
mod matcher;
mod mates;
mod open_record;
mod options;
mod paired;
mod patterns;
mod products;
mod records;
mod relay;
mod routing;
mod rows;
mod search;
mod select;
mod selector;
mod sites;
mod slice;
mod snippet;
mod split;
mod split_files;
mod summary;
mod words;

pub use amplicons::Amplicons;
pub use options::{Find, Report, Trim};
pub use patterns::Patterns;
pub use slice::Slice;

use super::inputs::Inputs;
use super::output::Output;
use super::record_format::RecordFormat;
use super::survey::{Reading, Survey, SurveyOptions};
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::kind::Kind;
use crate::formats::pipeline::Pipeline;
use crate::{Engine, Error, Result};
use finders::Finders;
use hits::Limit;
use routing::Router;
use rows::RowLayout;
use search::Search;
use split::Split;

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
        let job = self.with_defaults(inputs)?;
        let reported = match job.paired {
            true => job.write_pairs(engine, inputs, std::slice::from_mut(&mut output))?,
            false => job.write(engine, inputs, &mut output)?,
        };
        output.finish().map(|()| reported)
    }

    fn write(&self, engine: &Engine, inputs: &Inputs, output: &mut Output<'_>) -> Result<u64> {
        let pattern_files = self.patterns.files();
        let inputs = &inputs.for_job(engine, output)?;
        inputs.check_stdin(&pattern_files.sources).and(output.check_apart_from(&pattern_files))?;
        let several = inputs.are_several();
        let options = SurveyOptions { passes_over: several, ..self.survey_options() };
        let survey = &inputs.survey_with(engine, Reading::Content, options)?;
        self.check_kind(survey)?;
        let has_records = survey
            .kind()
            .map_or(self.needs_whole_records() || self.max_length.is_some(), Kind::has_records);
        let patterns = &self.patterns.load(engine, inputs, self.purpose(has_records))?;

        let mut finders = Finders::new(self, patterns, engine, inputs, has_records);
        let mut needs = finders.needs(survey.first.as_ref())?;
        let format = self.format(output)?;
        let layout = RowLayout::new(self, format, has_records, several);
        let in_context = self.report == Report::Hits && format == Format::Table;
        needs.overlap += if in_context { 2 * snippet::SIDE_BYTES } else { 0 };
        needs.line_numbers = (in_context && !has_records) || self.report == Report::Lines;
        if needs.line_numbers {
            finders.numbering = Numbering::Lines;
        }

        let (pipeline, limit) =
            (Pipeline::new(engine, survey.size, needs)?, self.max_count.map(Limit::new));
        let (finders, limit, errors) = (&finders, limit.as_ref(), Vec::new());
        let split = Split::new(
            engine,
            self,
            patterns,
            std::slice::from_ref(survey),
            [inputs, &pattern_files],
            output,
        )?;
        let (files, mut splitter) = split.map(|split| (split.files, split.splitter)).unzip();
        let mut search =
            Search { job: self, patterns, finders, survey, pipeline, limit, several, errors };
        let router = Router::new(self, files.as_ref());
        let reported = match (self.report, &mut splitter) {
            (Report::Hits, _) => search.rows(output, &layout),
            (Report::Count, _) if self.per_file => search.count_files(output, format),
            (Report::Count, _) => search.count(output, format),
            (Report::Files, _) => search.files(output, format),
            (Report::Lines, _) => search.lines(output),
            (Report::Records, Some(splitter)) => {
                let records = splitter.formats[0].clone();
                search.records(splitter, false, &records, router)
            }
            (Report::Records, None) => {
                let (records, is_terminal) =
                    (self.record_format(output, survey)?, output.to.is_terminal);
                search.records(output, is_terminal, &records, router)
            }
        }?;
        Error::of_all(search.errors)?;
        splitter.map_or(Ok(reported), |splitter| splitter.finish(output, format))
    }

    fn survey_options(&self) -> SurveyOptions {
        let needs_length = self.split.is_some() && self.within.is_none();
        SurveyOptions { passes_over: false, needs_text: self.report == Report::Lines, needs_length }
    }

    /// The format of the rows. Lines and records have none, and give TSV.
    fn format(&self, output: &Output<'_>) -> Result<Format> {
        match self.report {
            Report::Hits => {
                let products = self.max_length.map(|_| Format::Fasta);
                output.chosen_format(&[Format::ROWS, &[Format::Bed], products.as_slice()].concat())
            }
            Report::Lines => output.check_plain(Kind::Text).map(|()| Format::Tsv),
            Report::Records if self.split.is_none() => Ok(Format::Tsv),
            _ => output.chosen_format(Format::ROWS),
        }
    }

    /// Begins an output of records.
    fn record_format(&self, output: &mut Output<'_>, survey: &Survey<'_>) -> Result<RecordFormat> {
        RecordFormat::begin_with(output, survey.kind(), survey.first.as_ref(), self.trim.is_some())
    }
}
