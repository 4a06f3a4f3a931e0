//! The search over files, and the choice of what it reports.

mod hits;
mod rows;
mod select;

use std::collections::hash_map::{Entry, HashMap};

use super::inputs::{OpenInput, Reading};
use super::order::Turns;
use super::parse::chunk::Needs;
use super::pipeline::Pipeline;
use super::write::rows::{Cell, Encoder, Field};
use super::{Format, Inputs, Kind, Output};
use crate::engine::Kernel;
use crate::find::{CountHits, Finder, Found};
use crate::{Alphabet, Engine, Error, Result, Strands};
use hits::Sieve;
use select::{Lines, Records, Selection};

/// What a [`Find`] writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Report {
    /// A row for each hit: `name start end pattern errors strand`, and then `file` if there are
    /// several FASTA or FASTQ inputs. A table also has the hit's line and context.
    #[default]
    Hits,
    /// `pattern count`: the number of rows that [`Self::Hits`] would have.
    Count,
    /// Each line of text that a hit touches, as `NUMBER:LINE`, behind `PATH:` if there are several
    /// inputs.
    Lines,
    /// Each FASTA or FASTQ record with a hit.
    Records,
}

/// The job that searches files for a pattern, by the rules of [`find`](crate::find).
///
/// Hits in a sequence may cross line breaks, and their offsets count its letters alone.
///
/// ```
/// use lanework::files::{Find, Inputs, Output, Report, Source};
///
/// let (inputs, mut lines) = (Inputs::new([Source::bytes("one\nTwo\nthree\n")]), Vec::new());
/// let job = Find::new("t").ignore_case(true).report(Report::Lines);
/// assert_eq!(job.run(&lanework::Engine::auto(), &inputs, Output::writer(&mut lines))?, 2);
/// assert_eq!(lines, b"2:Two\n3:three\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Find {
    pattern: Vec<u8>,
    ignore_case: bool,
    strands: Strands,
    overlap: bool,
    limit: Option<u64>,
    report: Report,
    invert: bool,
}

/// A thread's buffers, and the hits that it has counted.
#[derive(Default)]
struct Buffers {
    found: Found,
    lines: Vec<u64>,
    rows: Vec<u8>,
    count: u64,
}

impl Find {
    /// Reports every hit of a literal pattern.
    pub fn new(pattern: impl Into<Vec<u8>>) -> Self {
        Self {
            pattern: pattern.into(),
            ignore_case: false,
            strands: Strands::Both,
            overlap: true,
            limit: None,
            report: Report::Hits,
            invert: false,
        }
    }

    /// Ignores case in text too, as [`FinderBuilder::ignore_case`](crate::find::FinderBuilder::ignore_case) does.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.ignore_case = ignore;
        self
    }

    /// The strands of DNA to search. The default is both.
    pub fn strands(mut self, strands: Strands) -> Self {
        self.strands = strands;
        self
    }

    /// With `false`, drops each hit that starts before the end of the last one kept.
    pub fn overlap(mut self, allowed: bool) -> Self {
        self.overlap = allowed;
        self
    }

    /// Stops after this many hits in all or, when inverted, this many lines or records. Input past
    /// that point is not checked for damage.
    pub fn limit(mut self, hits: u64) -> Self {
        self.limit = Some(hits);
        self
    }

    /// What to write.
    pub fn report(mut self, report: Report) -> Self {
        self.report = report;
        self
    }

    /// Reports the lines or records that have no hit instead.
    pub fn invert(mut self, invert: bool) -> Self {
        self.invert = invert;
        self
    }

    /// Reads the inputs once, and returns the number of hits, lines or records reported.
    ///
    /// # Errors
    /// When the pattern or the report does not suit the input; an input is missing or damaged; the
    /// output fails or is one of the inputs; a line or record to be reported exceeds the engine's
    /// memory; a GPU that was asked for fails; or the job is cancelled.
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<u64> {
        if self.invert && !matches!(self.report, Report::Lines | Report::Records) {
            return Err(Error::invalid("only lines and records can be inverted"));
        }
        let mut finders = Finders { job: self, engine, inputs, compiled: HashMap::new() };
        crate::find::check_pattern(&self.pattern, Alphabet::Text)?;
        output.check_apart_from(inputs)?;
        let survey = inputs.survey(engine.level(), Reading::Content)?;
        if let Some((source, _, alphabet)) = survey.first {
            finders.of(alphabet, source)?;
        }

        let has_records = survey.kind().is_some_and(Kind::has_records);
        let several = inputs.sources.len() > 1;
        let format = match self.report {
            Report::Hits => Some(output.chosen_format(&[Format::ROWS, &[Format::Bed]].concat())?),
            Report::Count => Some(output.chosen_format(Format::ROWS)?),
            Report::Lines => {
                output.check_plain()?;
                survey.require_records(false, "use --records, or --as text").map(|()| None)?
            }
            Report::Records => {
                output.check_plain()?;
                survey.require_records(true, "use --lines, or --as fasta").map(|()| None)?
            }
        };
        let in_context = self.report == Report::Hits && format == Some(Format::Table);
        let context = if in_context { rows::CONTEXT } else { 0 };
        let needs = Needs {
            overlap: self.pattern.len() - 1 + 2 * context,
            line_numbers: (in_context && !has_records) || self.report == Report::Lines,
        };
        engine.monitor().algorithm(CountHits::ALGORITHM);
        let pipeline = Pipeline::new(engine, survey.size, needs)?;

        let encoder = match (self.report, format) {
            (Report::Hits, Some(format)) => {
                Some(output.begin(format, rows::fields(format, has_records, several))?)
            }
            _ => None,
        };
        let mut search =
            Search { job: self, pipeline, output, encoder, several, left: self.limit, selected: 0 };
        let mut unread = survey.into_inputs();
        while search.left != Some(0)
            && let Some(input) = unread.next().transpose()?
        {
            search.input(finders.of(input.alphabet, input.source)?, input)?;
        }

        let Search { pipeline, mut output, selected, .. } = search;
        let reported =
            selected + pipeline.into_states().iter().map(|buffers| buffers.count).sum::<u64>();
        if let (Report::Count, Some(format)) = (self.report, format) {
            let encoder =
                output.begin(format, vec![Field::text("pattern"), Field::number("count")])?;
            let mut row = Vec::new();
            encoder.row(&mut row, [Cell::Text(&self.pattern), Cell::Integer(reported)]);
            output.write(&row)?;
        }
        output.finish().map(|()| reported)
    }
}

/// The pattern, compiled for each alphabet that an input turns out to have.
struct Finders<'a> {
    job: &'a Find,
    engine: &'a Engine,
    inputs: &'a Inputs,
    compiled: HashMap<Alphabet, Finder>,
}

impl Finders<'_> {
    fn of(&mut self, alphabet: Alphabet, source: &super::Source) -> Result<&Finder> {
        let vacant = match self.compiled.entry(alphabet) {
            Entry::Occupied(finder) => return Ok(finder.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let Find { pattern, ignore_case, strands, overlap, report, .. } = self.job;
        let ignore_case = *ignore_case || (alphabet.ignores_case() && !self.inputs.case_sensitive);
        let options =
            Finder::builder().alphabet(alphabet).strands(*strands).ignore_case(ignore_case);
        let finder = options.build([pattern]).map_err(|error| {
            let (alphabet, flags) = match alphabet {
                Alphabet::Text | Alphabet::Bytes => ("text", "--alphabet dna"),
                Alphabet::Dna => ("DNA", "--alphabet protein or --as text"),
                Alphabet::Protein => ("protein", "--alphabet dna or --as text"),
            };
            let name = source.name();
            Error::invalid(format!("{name} is read as {alphabet}: {error} (see {flags})"))
        })?;
        if finder.is_palindrome()
            && *overlap
            && matches!(report, Report::Hits | Report::Count)
            && self.job.limit != Some(1)
        {
            self.engine.monitor().note(
                "the pattern is its own reverse complement, so each site is a hit on both strands; --strand + gives it once",
            );
        }
        Ok(vacant.insert(finder))
    }
}

/// A job under way.
struct Search<'a, 'o> {
    job: &'a Find,
    pipeline: Pipeline<'a, Buffers>,
    output: Output<'o>,
    /// For [`Report::Hits`].
    encoder: Option<Encoder>,
    several: bool,
    /// What remains of the limit.
    left: Option<u64>,
    /// The lines or records written.
    selected: u64,
}

impl Search<'_, '_> {
    fn input(&mut self, finder: &Finder, input: OpenInput<'_>) -> Result<()> {
        match self.job.report {
            Report::Count if self.job.overlap && self.left.is_none() => {
                let count = CountHits(finder);
                self.pipeline.run(input, |step, chunk, buffers| {
                    step.compute(&count, chunk.letters, &mut buffers.count)
                })
            }
            Report::Hits | Report::Count => self.hits(finder, input),
            Report::Lines => {
                let path = self.several.then(|| input.source.label());
                self.select(finder, input, Lines::new(&self.job.pattern, path))
            }
            Report::Records => self.select(finder, input, Records::default()),
        }
    }

    fn hits(&mut self, finder: &Finder, input: OpenInput<'_>) -> Result<()> {
        let (label, has_records) = (input.source.label(), input.parser.is_some());
        let layout = (self.encoder.as_ref()).map(|encoder| rows::Layout {
            encoder,
            pattern: &self.job.pattern,
            label,
            has_records,
            several: self.several,
        });
        let context = layout.as_ref().map_or(0, rows::Layout::context);
        let sieve = Sieve::new(finder, context, self.job.overlap, &mut self.left);
        let output = Turns::new(&mut self.output);

        self.pipeline.run(input, |step, chunk, Buffers { found, rows, count, .. }| {
            let no_more_hits = sieve.hits(step, chunk, found)?;
            if no_more_hits {
                step.ticket.end_job(Ok(()));
            }
            *count += found.starts.len() as u64;
            let Some(layout) = &layout else { return Ok(()) };
            let mut writer = layout.writer(chunk);
            let hits = found.starts.iter().zip(&found.strands);
            step.write_rows(&output, rows, hits, |out, (&start, &strand)| {
                writer.row(out, start, strand)
            })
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
        let sieve = Sieve::new(finder, 0, self.job.overlap, hits_left);
        let state = Turns::new((units, selection));

        self.pipeline.run(input, |step, chunk, Buffers { found, lines, .. }| {
            let no_more_hits = sieve.hits(step, chunk, found)?;
            if !has_records {
                select::number_lines(chunk, &found.starts, lines);
            }
            step.write_in_turn(&state, |(units, selection)| {
                units.take(chunk, select::Hits { starts: &found.starts, lines }, selection)?;
                selection.flush()?;
                if *selection.left == Some(0) || (no_more_hits && !units.has_open_hit()) {
                    step.ticket.end_job(Ok(()));
                }
                Ok(())
            })
        })
    }
}
