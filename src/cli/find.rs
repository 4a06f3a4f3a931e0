//! The `find` command.

use std::ffi::OsString;
use std::io::{self};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::common::{Common, one_of};
use super::note::note;
use super::watch::watched;
use crate::Strands;
use crate::files::{Find, Inputs, Output, Patterns, Report, Shard, Slice, Source, Trim};
use crate::find::MatchOptions;

#[derive(Args)]
pub(super) struct FindArguments {
    /// The literal text or the sequence to find, unless -e or -f is given; DNA may have IUPAC codes
    #[arg(value_name = "PATTERN", required_unless_present_any = ["patterns", "pattern_files"])]
    first: Option<OsString>,

    /// Input files or folders, compressed or not; none or - for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A pattern to find; may be repeated
    #[arg(short = 'e', long = "pattern", value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Vec<OsString>,

    /// A file with a pattern on each line, or FASTA or a CSV or TSV sheet, which name them; may be repeated
    #[arg(short = 'f', long = "file", value_name = "FILE")]
    pattern_files: Vec<PathBuf>,

    /// Allow K substitutions
    #[arg(long, value_name = "K", conflicts_with = "max_edits")]
    mismatches: Option<u32>,

    /// Demand these IUPAC codes behind each pattern, with no error in them
    #[arg(long, value_name = "CODES", value_parser = NonEmptyStringValueParser::new())]
    pam: Option<String>,

    /// Likewise before each pattern, on its 5' side
    #[arg(long, value_name = "CODES", conflicts_with = "pam", value_parser = NonEmptyStringValueParser::new())]
    pam_before: Option<String>,

    /// Allow K substitutions, insertions and deletions
    #[arg(short = 'k', long, value_name = "K")]
    max_edits: Option<u32>,

    /// With -k, report every end that is within K edits, and not only the best of its neighbours
    #[arg(long, requires = "max_edits", conflicts_with = "mismatches")]
    all_ends: bool,

    /// Ignore case in text, as it is in sequences
    #[arg(short, long, conflicts_with = "case_sensitive")]
    ignore_case: bool,

    /// The strands of DNA to search [default: both, but + with --split or --trim]
    #[arg(long, value_parser = one_of::<Strands>(["both", "+", "-"]))]
    strand: Option<Strands>,

    /// Drop each hit that starts before the end of the last one kept
    #[arg(long)]
    no_overlap: bool,

    /// Keep only disjoint hits: the leftmost first, and the longest there
    #[arg(long)]
    longest: bool,

    /// In text, keep only the hits that are whole words
    #[arg(short, long)]
    word: bool,

    /// Take X, B, Z and J in protein patterns for codes
    #[arg(long, help_heading = "Sequences")]
    degenerate: bool,

    /// Search for the different K-mers of the patterns, each under the name of the first that has it
    #[arg(long, value_name = "K", help_heading = "Sequences")]
    kmers: Option<u32>,

    /// Let a hit cross the origin of its record
    #[arg(long, help_heading = "Sequences")]
    circular: bool,

    /// Keep only the hits that lie inside this slice of each record, such as :12 or -30:
    #[arg(long, value_name = "A:B", allow_hyphen_values = true, help_heading = "Sequences")]
    within: Option<Slice>,

    /// Keep one hit in each record: the first of those with the fewest errors
    #[arg(long, help_heading = "Sequences")]
    best: bool,

    /// With --records or --split, ask for hits at N positions of a record or a pair
    #[arg(long, value_name = "N", help_heading = "Sequences")]
    min_hits: Option<u64>,

    /// Write each record to a file in DIR that is named for its best hit, and print each file's count
    #[arg(long, value_name = "DIR", conflicts_with_all = ["quiet", "output2"], help_heading = "Sequences")]
    split: Option<PathBuf>,

    /// With --records or --split, cut off the best hit and all before or after it
    #[arg(long, value_name = "SIDE", value_parser = one_of::<Trim>(["before", "after"]), help_heading = "Sequences")]
    trim: Option<Trim>,

    /// Add a last column with the hit's letters
    #[arg(long, help_heading = "Output")]
    show: bool,

    /// Print N lines after each line with a hit
    #[arg(short = 'A', long, value_name = "N", conflicts_with = "format")]
    after_context: Option<u64>,

    /// Print N lines before each line with a hit
    #[arg(short = 'B', long, value_name = "N", conflicts_with = "format")]
    before_context: Option<u64>,

    /// Print N lines before and after each line with a hit
    #[arg(short = 'C', long, value_name = "N", conflicts_with = "format")]
    context: Option<u64>,

    /// Print only the paths that have a hit; each file is read up to its first
    #[arg(short = 'l', long, conflicts_with_all = ["count", "whole"])]
    files_with_matches: bool,

    /// With -c, give the numbers for each file
    #[arg(long, requires = "count", conflicts_with = "quiet")]
    per_file: bool,

    /// Give only each pattern's number of hits
    #[arg(short, long, conflicts_with = "whole")]
    count: bool,

    /// Stop after N hits in all; with -v, after N lines or records
    #[arg(short, long, value_name = "N")]
    max_count: Option<u64>,

    /// Print nothing and stop at the first hit: the exit code tells
    #[arg(short, long, conflicts_with = "output")]
    quiet: bool,

    /// Print each line of text with a hit, as NUMBER:LINE
    #[arg(long, group = "whole", conflicts_with = "format")]
    lines: bool,

    /// Print each record or read with a hit
    #[arg(long, group = "whole", conflicts_with = "format")]
    records: bool,

    /// With --lines or --records, print those without a hit
    #[arg(short = 'v', long)]
    invert: bool,

    /// With --records or --split, keep or drop read pairs whole: from two inputs, or interleaved in one
    #[arg(long, conflicts_with_all = ["shard", "count", "lines"])]
    paired: bool,

    /// With --paired, write the second mates here, and only the first to -o
    #[arg(short = 'O', long, value_name = "FILE", requires_all = ["paired", "output"], help_heading = "Output")]
    pub(super) output2: Option<PathBuf>,

    /// Take only part I of N of the input; the parts' outputs, joined in order, are the whole
    #[arg(long, value_name = "I/N", conflicts_with_all = ["count", "max_count", "quiet"], help_heading = "Input")]
    shard: Option<Shard>,

    #[command(flatten)]
    pub(super) common: Common,
}

impl FindArguments {
    /// With `-e` or `-f`, the first argument is an input like the others.
    fn patterns_and_inputs(&self) -> Result<(Patterns, Inputs)> {
        let is_listed = !self.patterns.is_empty() || !self.pattern_files.is_empty();
        let (lone, first_file) =
            if is_listed { (None, self.first.as_ref()) } else { (self.first.as_ref(), None) };
        let given =
            lone.into_iter().chain(&self.patterns).map(|pattern| pattern.as_encoded_bytes());
        let patterns = given.fold(Patterns::new(), Patterns::pattern);
        let patterns =
            self.pattern_files.iter().map(Source::path_or_stdin).fold(patterns, Patterns::file);

        let files: Vec<PathBuf> =
            first_file.map(PathBuf::from).into_iter().chain(self.files.clone()).collect();
        ensure!(files.is_empty() || self.common.strings.is_empty(), "-s cannot be used with files");
        Ok((patterns, Inputs { shard: self.shard, ..self.common.inputs(&files)? }))
    }

    /// Whether the lone pattern is the name of a file, as when `-f` has been forgotten.
    fn pattern_is_a_path(&self) -> bool {
        let is_path =
            |first: &OsString| Path::new(first).extension().is_some() && Path::new(first).is_file();
        self.patterns.is_empty()
            && self.pattern_files.is_empty()
            && self.first.as_ref().is_some_and(is_path)
    }
}

/// Says whether it has found anything. A shard need not.
pub(super) fn run(arguments: &FindArguments) -> Result<bool> {
    let FindArguments { quiet, common, .. } = arguments;
    let report = match arguments {
        FindArguments { count: true, .. } => Report::Count,
        FindArguments { files_with_matches: true, quiet: false, .. } => Report::Files,
        FindArguments { lines: true, .. } => Report::Lines,
        FindArguments { records: true, .. } => Report::Records,
        _ => Report::Hits,
    };
    let (patterns, inputs) = arguments.patterns_and_inputs()?;
    let codes = |pam: &Option<String>| pam.clone().unwrap_or_default().into();
    let FindArguments { strand, mismatches, degenerate, max_edits, all_ends, .. } = *arguments;
    let (pam, pam_before) = (codes(&arguments.pam), codes(&arguments.pam_before));
    let FindArguments {
        ignore_case,
        no_overlap,
        invert,
        paired,
        longest,
        word,
        show,
        circular,
        ..
    } = *arguments;
    let FindArguments { within, best, kmers, min_hits, trim, per_file, .. } = *arguments;
    let FindArguments { context, before_context, after_context, .. } = *arguments;
    let mut job = Find {
        patterns,
        report,
        ignore_case,
        matching: MatchOptions {
            strand,
            mismatches,
            pam,
            pam_before,
            degenerate,
            max_edits,
            all_ends,
        },
        no_overlap,
        max_count: arguments.max_count.into_iter().chain(quiet.then_some(1)).min(),
        invert,
        paired,
        longest,
        word,
        show: show && !quiet,
        circular,
        within,
        best,
        kmers,
        min_hits,
        trim,
        split: arguments.split.clone(),
        context,
        before_context,
        after_context,
        per_file,
        max_length: None,
    };
    // Whether there is a hit can be told without holding a line or a record.
    if *quiet && !(invert || paired) && min_hits.is_none() && trim.is_none() {
        (job.report, job.context, job.before_context, job.after_context) =
            (Report::Count, None, None, None);
    }

    let output = if *quiet { Output::writer(io::sink()) } else { common.output()? };
    let second = arguments.output2.as_ref().map(|path| common.output_to(Some(path))).transpose()?;
    let reported =
        watched(common, !quiet && report != Report::Count && job.split.is_none(), |engine| {
            match second {
                Some(second) => job.run_pairs(engine, &inputs, [output, second]),
                None => job.run(engine, &inputs, output),
            }
        });
    if !quiet && !matches!(reported, Ok(1..)) && arguments.pattern_is_a_path() {
        note("the pattern is the name of a file; -f reads patterns from one");
    }
    Ok(reported? > 0 || arguments.shard.is_some())
}
