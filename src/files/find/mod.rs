//! The search over files, and the choice of what it reports.

mod hits;
mod options;
mod patterns;
mod rows;
mod search;
mod select;

use std::collections::hash_map::{Entry, HashMap};

pub use options::{Find, Report};
pub use patterns::Patterns;

use super::inputs::Inputs;
use super::output::Output;
use super::survey::{Reading, Survey};
use crate::find::Finder;
use crate::formats::chunk::Needs;
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::kind::Kind;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::cell::{Cell, Field};
use crate::formats::rows::encoder::Rows;
use crate::formats::seam::not_utf8;
use crate::formats::sniff::binary;
use crate::formats::unit::Unit;
use crate::io::source::Source;
use crate::option::{
    ALPHABET_DNA, ALPHABET_PROTEIN, AS_FASTA, AS_RAW, AS_TEXT, ENCODING, LINES, RECORDS,
    STRAND_FORWARD,
};
use crate::{Alphabet, Engine, Error, Result};
use patterns::Loaded;
use search::Search;

impl Find {
    /// Reads the inputs once, and returns the number of hits, lines or records reported.
    ///
    /// # Errors
    /// When a pattern or the report does not suit the input; an input or a file of patterns is
    /// missing or damaged; the output fails or is one of those; the patterns, or a line or record to
    /// be reported, exceed the engine's memory; a GPU that was asked for fails; or the job is
    /// cancelled.
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<u64> {
        if self.invert && !matches!(self.report, Report::Lines | Report::Records) {
            return Err(Error::invalid("only lines and records can be inverted"));
        }
        inputs.refuse_shard(self.max_count.is_some(), "a search that stops early")?;
        let pattern_files = self.patterns.files();
        inputs.check_stdin(&pattern_files.sources)?;
        output.prepare(inputs).and(output.check_apart_from(&pattern_files))?;
        let survey = inputs.survey(engine, Reading::Content)?;
        let has_records = survey.kind().is_some_and(Kind::has_records);
        let patterns = &self.patterns.load(engine, inputs, has_records)?;

        let mut finders = Finders { job: self, patterns, engine, inputs, compiled: HashMap::new() };
        let overlap = match survey.first {
            Some((source, _, alphabet)) => finders.of(alphabet, source)?.overlap(),
            None => self
                .finder()
                .check_alone(&patterns.letters, |index| patterns.describe(index))
                .map(|()| 0)?,
        };
        let format = self.format(&output, &survey)?;
        let in_context = self.report == Report::Hits && format == Some(Format::Table);
        let is_guessed_text = !has_records && inputs.kind.is_none();
        let needs = Needs {
            utf8: is_guessed_text && patterns.need_utf8(),
            overlap: overlap + if in_context { 2 * rows::CONTEXT } else { 0 },
            line_numbers: (in_context && !has_records) || self.report == Report::Lines,
        };
        let pipeline = Pipeline::new(engine, survey.size, needs)?;

        let several = inputs.sources.len() > 1;
        let encoder = match (self.report, format) {
            (Report::Hits, Some(format)) => {
                Some(output.begin(format, rows::fields(format, has_records, several))?)
            }
            _ => None,
        };
        let (left, counts) = (self.max_count, vec![0; patterns.len()]);
        let mut search = Search {
            job: self,
            patterns,
            pipeline,
            output,
            encoder,
            several,
            left,
            selected: 0,
            counts,
        };
        let legacy_pattern = is_guessed_text.then(|| patterns.first_legacy()).flatten();
        let mut unread = survey.into_inputs();
        while search.left != Some(0)
            && let Some(mut input) = unread.next().transpose()?
        {
            let mut is_legacy = || binary::is_legacy_text(input.reader.peek(binary::LOOK));
            if needs.utf8 && is_legacy() {
                return Err(Error::invalid(format!("{}: {}", input.source.name(), not_utf8())));
            }
            if let Some(index) = legacy_pattern.filter(|_| !is_legacy()) {
                return Err(Error::invalid(format!(
                    "{} is not UTF-8; save the patterns as UTF-8, or give {AS_TEXT} to seek their bytes",
                    patterns.describe(index)
                )));
            }
            let finder = finders.of(input.alphabet, input.source)?;
            let unit = (!finder.crosses_lines).then_some(Unit::Line);
            let numbering = if needs.line_numbers { Numbering::Lines } else { Numbering::Bytes };
            if let Some(input) = input.narrowed(engine, unit, numbering)? {
                search.input(finder, input)?;
            }
        }

        let Search { pipeline, mut output, selected: mut reported, mut counts, .. } = search;
        for buffers in pipeline.into_states() {
            reported += buffers.written;
            for (alphabet, tally) in &buffers.tallies {
                finders.compiled[alphabet].add_counts(tally, &mut counts);
            }
        }
        if let (Report::Count, Some(format)) = (self.report, format) {
            reported = counts.iter().sum();
            write_counts(&mut output, format, patterns, &counts)?;
        }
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
        let written = match survey.kind().filter(|_| has_records) {
            _ if has_records && output.promises(Kind::Fasta) => Kind::Fasta,
            None if has_records => Kind::Fastq,
            kind => kind.unwrap_or(Kind::Text),
        };
        output.check_plain(written).map(|()| None)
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

/// The patterns, compiled for each alphabet that an input turns out to have.
struct Finders<'a> {
    job: &'a Find,
    patterns: &'a Loaded<'a>,
    engine: &'a Engine,
    inputs: &'a Inputs,
    compiled: HashMap<Alphabet, Finder>,
}

impl Finders<'_> {
    fn of(&mut self, alphabet: Alphabet, source: &Source) -> Result<&Finder> {
        let vacant = match self.compiled.entry(alphabet) {
            Entry::Occupied(finder) => return Ok(finder.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let Find { ignore_case, no_overlap, report, max_count, .. } = self.job;
        let (options, patterns) = (self.job.finder(), self.patterns);
        let describe = |index| patterns.describe(index);
        options.check_alone(&patterns.letters, describe)?;

        let ignore_case = *ignore_case || (alphabet.ignores_case() && !self.inputs.case_sensitive);
        let is_raw = alphabet == Alphabet::Text && self.inputs.kind == Some(Kind::Raw);
        let options = options.alphabet(if is_raw { Alphabet::Bytes } else { alphabet });
        let (read_as, flags) = match alphabet {
            Alphabet::Dna => ("DNA", &format!("{ALPHABET_PROTEIN} or {AS_TEXT}")),
            Alphabet::Protein => ("protein", &format!("{ALPHABET_DNA} or {AS_TEXT}")),
            _ if options.needs_dna() => ("text", &format!("{ALPHABET_DNA}")),
            _ => ("text", &format!("{ENCODING} or {AS_RAW}")),
        };
        let memory = (self.engine.memory() / 2).saturating_sub(patterns.bytes());
        let compiled =
            options.ignore_case(ignore_case).compile(patterns.letters.clone(), memory, describe);
        let finder = compiled.map_err(|error| match error {
            Error::Invalid { reason } => Error::invalid(format!(
                "{} is read as {read_as}: {reason} (see {flags})",
                source.name()
            )),
            other => other,
        })?;

        self.engine.monitor().algorithm(&finder.algorithm);
        if finder.has_palindrome
            && !no_overlap
            && matches!(report, Report::Hits | Report::Count)
            && *max_count != Some(1)
        {
            let which = if patterns.len() == 1 { "the" } else { "a" };
            self.engine.monitor().note(&format!(
                "{which} pattern is its own reverse complement, so each site is a hit on both strands; {STRAND_FORWARD} gives it once"
            ));
        }
        Ok(vacant.insert(finder))
    }
}
