//! The search over files, and the choice of what it reports.

mod hits;
mod pattern_file;
pub(crate) mod patterns;
mod rows;
mod search;
mod select;

use std::collections::hash_map::{Entry, HashMap};

pub use patterns::Patterns;

use super::inputs::{Inputs, Kind, Source};
use super::parse::chunk::{NOT_UTF8, Needs};
use super::pipeline::Pipeline;
use super::read::binary;
use super::shard::cutter::Numbering;
use super::shard::unit::Unit;
use super::survey::{Reading, Survey};
use super::write::rows::{Cell, Field};
use super::write::{Format, Output};
use crate::find::{Finder, FinderBuilder};
use crate::{Alphabet, Engine, Error, Result, Strands};
use patterns::Loaded;
use search::Search;

/// What a [`Find`] writes.
///
/// ```
/// use lanework::files::{Find, Inputs, Output, Report, Source};
///
/// let (reads, mut kept) = (Inputs::new([Source::bytes(">a\nGGATCC\n>b\nAAAA\n")]), Vec::new());
/// let job = Find::new("GGATCC").report(Report::Records);
/// job.run(&lanework::Engine::auto(), &reads, Output::writer(&mut kept))?;
/// assert_eq!(kept, b">a\nGGATCC\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Report {
    /// A row for each hit: `name start end pattern errors strand`, and then `file` if there are
    /// several FASTA or FASTQ inputs. A table also has the hit's line and context.
    #[default]
    Hits,
    /// `pattern count`: the number of rows that [`Self::Hits`] would have for each pattern.
    Count,
    /// Each line of text that a hit touches, as `NUMBER:LINE`, behind `PATH:` if there are several
    /// inputs.
    Lines,
    /// Each FASTA or FASTQ record with a hit. FASTQ becomes FASTA in a file that is named so.
    Records,
}

/// The job that searches files for patterns, by the rules of [`find`](crate::find).
///
/// Hits in a sequence may cross line breaks, and their offsets count its letters alone. A
/// [`Shard`](super::Shard) takes no limit, and its counts add up. It splits no text if a pattern holds a
/// line feed.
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
    patterns: Patterns,
    options: FinderBuilder,
    ignore_case: bool,
    overlap: bool,
    limit: Option<u64>,
    report: Report,
    invert: bool,
}

impl Find {
    /// Reports every hit of one pattern or many.
    pub fn new(patterns: impl Into<Patterns>) -> Self {
        Self {
            patterns: patterns.into(),
            options: Finder::builder(),
            ignore_case: false,
            overlap: true,
            limit: None,
            report: Report::Hits,
            invert: false,
        }
    }

    /// Ignores case in text too, as [`FinderBuilder::ignore_case`] does.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.ignore_case = ignore;
        self
    }

    /// The strands of DNA to search. The default is both. Other input than DNA takes only the
    /// forward one.
    pub fn strands(mut self, strands: Strands) -> Self {
        self.options = self.options.strands(strands);
        self
    }

    /// As [`FinderBuilder::max_mismatches`].
    pub fn max_mismatches(mut self, mismatches: u32) -> Self {
        self.options = self.options.max_mismatches(mismatches);
        self
    }

    /// As [`FinderBuilder::pam`].
    ///
    /// ```
    /// # use lanework::files::{Find, Inputs, Output, Source};
    /// # use lanework::{Engine, Strands};
    /// let genome = Inputs::new([Source::bytes(">chr1\nGATTACATGAGATCACATGG\n")]);
    /// let job = Find::new("GATTACA").pam("NGG").max_mismatches(1).strands(Strands::Forward);
    /// assert_eq!(job.run(&Engine::auto(), &genome, Output::stdout())?, 1);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn pam(mut self, pam: impl AsRef<[u8]>) -> Self {
        self.options = self.options.pam(pam);
        self
    }

    /// As [`FinderBuilder::max_edits`].
    ///
    /// ```
    /// # use lanework::files::{Find, Inputs, Output, Source};
    /// let (engine, text) = (lanework::Engine::auto(), Inputs::new([Source::bytes("abcd")]));
    /// let job = Find::new("abc").max_edits(1);
    /// assert_eq!(job.run(&engine, &text, Output::stdout())?, 1);
    /// assert_eq!(job.all_ends(true).run(&engine, &text, Output::stdout())?, 3);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn max_edits(mut self, edits: u32) -> Self {
        self.options = self.options.max_edits(edits);
        self
    }

    /// As [`FinderBuilder::all_ends`].
    pub fn all_ends(mut self, all: bool) -> Self {
        self.options = self.options.all_ends(all);
        self
    }

    /// With `false`, drops each hit that starts before the end of the last one kept.
    ///
    /// ```
    /// # use lanework::files::{Find, Inputs, Output, Source};
    /// let (engine, text) = (lanework::Engine::auto(), Inputs::new([Source::bytes("aaaaaa")]));
    /// let job = Find::new("aa").overlap(false);
    /// assert_eq!(job.run(&engine, &text, Output::stdout())?, 3);
    /// assert_eq!(job.limit(2).run(&engine, &text, Output::stdout())?, 2);
    /// # Ok::<(), lanework::Error>(())
    /// ```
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
    ///
    /// ```
    /// # use lanework::files::{Find, Inputs, Output, Report, Source};
    /// let (text, mut lines) = (Inputs::new([Source::bytes("one\ntwo\n")]), Vec::new());
    /// let job = Find::new("t").report(Report::Lines).invert(true);
    /// job.run(&lanework::Engine::auto(), &text, Output::writer(&mut lines))?;
    /// assert_eq!(lines, b"1:one\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn invert(mut self, invert: bool) -> Self {
        self.invert = invert;
        self
    }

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
        inputs.refuse_shard(self.limit.is_some(), "a search that stops early")?;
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
                .options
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
        let (left, counts) = (self.limit, vec![0; patterns.len()]);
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
                return Err(Error::invalid(format!("{}: {NOT_UTF8}", input.source.name())));
            }
            if let Some(index) = legacy_pattern.filter(|_| !is_legacy()) {
                return Err(Error::invalid(format!(
                    "{} is not UTF-8; save the patterns as UTF-8, or give --as text to seek their bytes",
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
            Report::Lines => (false, "use --records, or --as text"),
            Report::Records => (true, "use --lines, or --as fasta"),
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
        let mut rows = Vec::new();
        for (pattern, &count) in (first..).zip(counts) {
            encoder.row(&mut rows, [Cell::Text(patterns.name(pattern)), Cell::Integer(count)]);
        }
        output.write(&rows)?;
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
        let (Find { options, ignore_case, overlap, report, limit, .. }, patterns) =
            (self.job, self.patterns);
        let describe = |index| patterns.describe(index);
        options.check_alone(&patterns.letters, describe)?;

        let ignore_case = *ignore_case || (alphabet.ignores_case() && !self.inputs.case_sensitive);
        let is_raw = alphabet == Alphabet::Text && self.inputs.kind == Some(Kind::Raw);
        let options = options.clone().alphabet(if is_raw { Alphabet::Bytes } else { alphabet });
        let (read_as, flags) = match alphabet {
            Alphabet::Dna => ("DNA", "--alphabet protein or --as text"),
            Alphabet::Protein => ("protein", "--alphabet dna or --as text"),
            _ if options.needs_dna() => ("text", "--alphabet dna"),
            _ => ("text", "--encoding or --as raw"),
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
            && *overlap
            && matches!(report, Report::Hits | Report::Count)
            && *limit != Some(1)
        {
            let which = if patterns.len() == 1 { "the" } else { "a" };
            self.engine.monitor().note(&format!(
                "{which} pattern is its own reverse complement, so each site is a hit on both strands; --strand + gives it once"
            ));
        }
        Ok(vacant.insert(finder))
    }
}
