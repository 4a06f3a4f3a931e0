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
use crate::files::{Find, Inputs, Output, Patterns, Report, Shard, Source};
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

    /// A file with a pattern on each line, or FASTA, which names them; may be repeated
    #[arg(short = 'f', long = "file", value_name = "FILE")]
    pattern_files: Vec<PathBuf>,

    /// Allow K substitutions
    #[arg(long, value_name = "K", conflicts_with = "max_edits")]
    mismatches: Option<u32>,

    /// With --mismatches, append these IUPAC codes to each pattern, and allow no mismatch in them
    #[arg(long, value_name = "CODES", requires = "mismatches", conflicts_with = "max_edits", value_parser = NonEmptyStringValueParser::new())]
    pam: Option<String>,

    /// Allow K substitutions, insertions and deletions
    #[arg(short = 'k', long, value_name = "K")]
    max_edits: Option<u32>,

    /// With -k, report every end that is within K edits, and not only the best of its neighbours
    #[arg(long, requires = "max_edits", conflicts_with = "mismatches")]
    all_ends: bool,

    /// Ignore case in text, as it is in sequences
    #[arg(short, long, conflicts_with = "case_sensitive")]
    ignore_case: bool,

    /// The strands of DNA to search [default: both]
    #[arg(long, value_parser = one_of::<Strands>(["both", "+", "-"]))]
    strand: Option<Strands>,

    /// Drop each hit that starts before the end of the last one kept
    #[arg(long)]
    no_overlap: bool,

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
    #[arg(short = 'v', long, requires = "whole")]
    invert: bool,

    /// With --records, keep or drop read pairs whole: from two inputs, or interleaved in one
    #[arg(long, requires = "records", conflicts_with_all = ["shard", "count", "lines"])]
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
        FindArguments { quiet: true, invert: false, paired: false, .. } => Report::Count,
        FindArguments { count: true, .. } => Report::Count,
        FindArguments { lines: true, .. } => Report::Lines,
        FindArguments { records: true, .. } => Report::Records,
        _ => Report::Hits,
    };
    let (patterns, inputs) = arguments.patterns_and_inputs()?;
    let job = Find {
        patterns,
        report,
        ignore_case: arguments.ignore_case,
        matching: MatchOptions {
            strand: arguments.strand,
            mismatches: arguments.mismatches,
            pam: arguments.pam.clone().unwrap_or_default().into(),
            max_edits: arguments.max_edits,
            all_ends: arguments.all_ends,
        },
        no_overlap: arguments.no_overlap,
        max_count: arguments.max_count.into_iter().chain(quiet.then_some(1)).min(),
        invert: arguments.invert,
        paired: arguments.paired,
    };

    let output = if *quiet { Output::writer(io::sink()) } else { common.output()? };
    let second = arguments.output2.as_ref().map(|path| common.output_to(Some(path))).transpose()?;
    let reported = watched(common, !quiet && report != Report::Count, |engine| match second {
        Some(second) => job.run_pairs(engine, &inputs, [output, second]),
        None => job.run(engine, &inputs, output),
    });
    if !quiet && !matches!(reported, Ok(1..)) && arguments.pattern_is_a_path() {
        note("the pattern is the name of a file; -f reads patterns from one");
    }
    Ok(reported? > 0 || arguments.shard.is_some())
}
