//! What a search over files is asked for.

use std::path::PathBuf;

use super::patterns::{Patterns, Purpose};
use super::slice::Slice;
use crate::Strands;
#[cfg(doc)]
use crate::find::FinderBuilder;
use crate::find::MatchOptions;
use crate::names::names;
use crate::option::options;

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
    /// several inputs of sequences. A table also has the hit's line and context.
    #[default]
    Hits,
    /// `pattern count`: the number of rows that [`Self::Hits`] would have for each pattern.
    Count,
    /// Each line of text that a hit touches, as `NUMBER:LINE`, behind `PATH:` if there are several
    /// inputs.
    Lines,
    /// Each record with a hit, in the format that a file's name asks for, or else as it stands. BAM
    /// then becomes SAM.
    Records,
    /// The path of each input that has a hit, with no header in TSV or a table. Each is read only up to its first.
    Files,
}

/// The side of its best hit that is cut off a record, with the hit. On the reverse strand, the sides swap.
///
/// It parses from and prints as `before` or `after`.
///
/// ```
/// use lanework::files::{Find, Inputs, Output, Report, Source, Trim};
///
/// let (reads, mut kept) = (Inputs::new([Source::bytes("@a\nTGGATCCAC\n+\n123456789\n")]), Vec::new());
/// let mut job = Find::new("GGATCC").report(Report::Records);
/// job.trim = Some(Trim::Before);
/// job.run(&lanework::Engine::auto(), &reads, Output::writer(&mut kept))?;
/// assert_eq!(kept, b"@a\nAC\n+\n89\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trim {
    /// The hit and all before it, as for a barcode or a primer.
    Before,
    /// The hit and all after it, as for an adapter.
    After,
}

names!(Trim, "side", Before = "before", After = "after");

options! {
    /// The job that searches files for patterns, by the rules of [`find`](crate::find).
    ///
    /// Hits in a sequence may cross line breaks, and their offsets count its letters alone. A
    /// [`Shard`](crate::files::Shard) takes no limit, and its counts add up. It splits no text if a pattern holds a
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
    #[derive(Clone, Debug, Default)]
    pub struct Find {
        /// Whether to ignore case in text too.
        pub ignore_case: bool,
        /// What counts as a hit.
        pub matching: MatchOptions,
        /// Whether to drop each hit that starts before the end of the last one kept.
        pub no_overlap: bool,
        /// Stops after so many hits or, when inverted, lines or records.
        pub max_count: Option<u64>,
        /// Whether to report the lines or records that have no hit.
        pub invert: bool,
        /// Whether the records are read pairs, which are kept or dropped whole.
        pub paired: bool,
        /// Whether to keep only disjoint hits: the leftmost first, and of those the longest.
        pub longest: bool,
        /// Whether a hit in text counts only if no word character touches it.
        pub word: bool,
        /// Whether rows end in `matched`: the hit's letters, reverse-complemented on the reverse strand.
        pub show: bool,
        /// Whether a hit may cross a record's origin. Its end then lies past the record's length.
        pub circular: bool,
        /// The part of each record in which a hit must lie.
        pub within: Option<Slice>,
        /// Whether to keep one hit in each record: the first of those with the fewest errors.
        pub best: bool,
        /// With this length, the patterns are the different k-mers of those that are given. Each is named by
        /// the first that has it, and counts for that.
        pub kmers: Option<u32>,
        /// At how many positions a record or a pair must have hits, to be reported.
        pub min_hits: Option<u64>,
        /// What to cut off each record that is written. Only the forward strand is then searched by default.
        pub trim: Option<Trim>,
        /// A folder in which each record goes to a file named for its best hit, or to `ambiguous` or
        /// `unmatched`. The output gets `file count`, and only the forward strand is searched by default.
        pub split: Option<PathBuf>,
        /// The lines to write on either side of those that are reported, which makes the report one of lines.
        pub context: Option<u64>,
        /// The same before them alone.
        pub before_context: Option<u64>,
        /// The same after them alone.
        pub after_context: Option<u64>,
        /// Whether counts are `file pattern count`, for each input.
        pub per_file: bool,
    }
    others {
        /// What to search for.
        pub patterns: Patterns,
        /// What to write.
        pub report: Report,
        /// With this, the patterns are pairs of primers, and a hit is a product of at most so many letters.
        pub(crate) max_length: Option<u64>,
    }
}

impl Find {
    /// The lines before and after each that is reported, if it has any context.
    pub(super) fn context_lines(&self) -> Option<[u64; 2]> {
        let sides = [self.before_context, self.after_context].map(|side| side.or(self.context));
        sides[0].or(sides[1]).map(|_| sides.map(|side| side.unwrap_or(0)))
    }

    /// Whether a record's best hit decides what becomes of it.
    pub(super) fn goes_by_best_hit(&self) -> bool {
        self.trim.is_some() || self.split.is_some()
    }

    pub(super) fn purpose(&self, is_for_sequences: bool) -> Purpose {
        Purpose {
            is_for_sequences,
            takes_pairs: self.max_length.is_some(),
            goes_by_names: self.goes_by_best_hit(),
        }
    }

    /// Whether a record must have ended before any of its hits is known to count.
    pub(super) fn needs_whole_records(&self) -> bool {
        self.circular
            || self.within.is_some()
            || self.best
            || self.min_hits.is_some()
            || self.goes_by_best_hit()
    }

    /// Reports every hit of one pattern or many.
    pub fn new(patterns: impl Into<Patterns>) -> Self {
        Self { patterns: patterns.into(), ..Self::default() }
    }

    /// Ignores case in text too, as [`FinderBuilder::ignore_case`] does.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.ignore_case = ignore;
        self
    }

    /// The strands of DNA to search. The default is both. Other input than DNA takes only the
    /// forward one.
    pub fn strands(mut self, strands: Strands) -> Self {
        self.matching.strand = Some(strands);
        self
    }

    /// As [`FinderBuilder::max_mismatches`].
    pub fn max_mismatches(mut self, mismatches: u32) -> Self {
        self.matching.mismatches = Some(mismatches);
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
        self.matching.pam = pam.as_ref().to_vec();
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
        self.matching.max_edits = Some(edits);
        self
    }

    /// As [`FinderBuilder::all_ends`].
    pub fn all_ends(mut self, all: bool) -> Self {
        self.matching.all_ends = all;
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
        self.no_overlap = !allowed;
        self
    }

    /// Stops after this many hits in all or, when inverted, this many lines or records. Input past
    /// that point is not checked for damage.
    pub fn limit(mut self, hits: u64) -> Self {
        self.max_count = Some(hits);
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

    /// Takes the records for read pairs, of which one has a hit if either mate has. Two inputs hold
    /// the first mates and the second, and a lone one holds them in turn, as the output then does. See
    /// [`Self::run_pairs`] for two outputs.
    ///
    /// Mates must have equal names, but for a last `/1` and `/2` or `.1` and `.2`. The report must be
    /// [`Report::Records`], and a limit counts the pairs that are written.
    ///
    /// ```
    /// # use lanework::files::{Find, Inputs, Output, Report, Source};
    /// let reads = Inputs::new([Source::bytes(">a/1\nAAAA\n>a/2\nGGATCC\n>b\nAAAA\n>b\nAAAA\n")]);
    /// let (job, mut kept) = (Find::new("GGATCC").report(Report::Records).paired(true), Vec::new());
    /// job.run(&lanework::Engine::auto(), &reads, Output::writer(&mut kept))?;
    /// assert_eq!(kept, b">a/1\nAAAA\n>a/2\nGGATCC\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn paired(mut self, paired: bool) -> Self {
        self.paired = paired;
        self
    }
}
