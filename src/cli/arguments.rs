//! The flags, and the library's options that they stand for.

use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use crate::align::{Algorithm, Mode};
use crate::files::{By, Dtype, Format, Inputs, Kind, Output, Patterns, Shard, Source};
use crate::{Alphabet, Strands};
use anyhow::{Context, Result, ensure};
use clap::builder::{
    NonEmptyStringValueParser, PossibleValuesParser, RangedU64ValueParser, TypedValueParser,
};
use clap::{Args, Parser, Subcommand, value_parser};

use super::engine::EngineFlags;
use super::paint::PaintArguments;
use super::sudoku::SudokuArguments;

/// Count, search and compare large texts and DNA, on the CPU's vector units or an NVIDIA GPU
#[derive(Parser)]
#[command(name = "lanework", version, max_term_width = 100, after_help = AFTER_HELP)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  lanework find GAATTC genome.fa.gz
  lanework find -f guides.txt --mismatches 4 --pam NGG genome.fa
  lanework count --per-record reads.fastq
  lanework count --kmers 21 --spectrum --plot spectrum.svg reads.fastq.gz
  lanework runs --gaps --column id orders.csv
  lanework align genome.fa reads.fastq --mode infix --strand both -o reads.sam
  lanework distance --all-pairs --max-distance 1 names.txt
  lanework paint photo.jpg painting.png --radius 8
  lanework sudoku puzzles.txt

The exit code is 0 for success, 1 when find finds nothing or a sudoku has no solution, and 2 for
an error.
LANEWORK_SIMD=scalar|sse4|avx2|avx512|neon caps the vector level, and NO_COLOR turns colour off.";

#[derive(Subcommand)]
pub(super) enum Command {
    /// Count characters, bytes, bases, integers or k-mers
    Count(CountArguments),
    /// Find every occurrence of patterns in text, FASTA or FASTQ
    #[command(
        override_usage = "lanework find [OPTIONS] <PATTERN> [FILE]...\n       lanework find [OPTIONS] <-e PATTERN|-f FILE>... [FILE]..."
    )]
    Find(FindArguments),
    /// Find runs of consecutive integers, the gaps between them, or runs of one letter
    #[command(override_usage = "lanework runs [OPTIONS] [FILE]")]
    Runs(RunsArguments),
    /// Give the edit distances of records or lines
    #[command(override_usage = "lanework distance [OPTIONS] [TARGET [QUERY]]")]
    Distance(CompareArguments),
    /// Align records or lines with the fewest edits
    #[command(override_usage = "lanework align [OPTIONS] [TARGET [QUERY]]")]
    Align(AlignArguments),
    /// Turn photos into oil paintings
    #[command(
        override_usage = "lanework paint [OPTIONS] <INPUT> <OUTPUT>\n       lanework paint [OPTIONS] --out-dir <DIR> <INPUT>..."
    )]
    Paint(PaintArguments),
    /// Solve Sudoku puzzles and prove each solution unique, or count their solutions
    Sudoku(SudokuArguments),
    /// Show the CPU's vector level and the GPUs, or why there is none
    Info,
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

impl Command {
    /// The files that it would replace, unless that is forced. A painting has a guard of its own.
    pub(super) fn guarded_outputs(&self) -> impl Iterator<Item = &PathBuf> {
        let (common, plot) = match self {
            Self::Count(count) => (Some(&count.common), count.plot.as_ref()),
            Self::Find(FindArguments { common, .. })
            | Self::Runs(RunsArguments { common, .. })
            | Self::Distance(CompareArguments { common, .. })
            | Self::Align(AlignArguments { compare: CompareArguments { common, .. }, .. })
            | Self::Sudoku(SudokuArguments { common, .. }) => (Some(common), None),
            Self::Paint(_) | Self::Info | Self::Completions { .. } | Self::Man => (None, None),
        };
        let guarded = common.into_iter().filter(|common| !common.force);
        guarded.flat_map(move |common| common.output_file().into_iter().chain(plot))
    }
}

#[derive(Args)]
pub(super) struct CountArguments {
    /// Input files, compressed or not; none or - for standard input
    #[arg(value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,

    /// What to count [default: base for FASTA and FASTQ, char for text, byte for raw]
    #[arg(long, value_name = "UNIT", value_parser = one_of::<By>(["char", "byte", "base", "int"]))]
    pub(super) by: Option<By>,

    /// Count the k-mers of DNA, each as the smaller of itself and its reverse complement
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..=32))]
    pub(super) kmers: Option<u32>,

    /// Count each k-mer as it is written
    #[arg(long, requires = "kmers")]
    pub(super) forward_only: bool,

    /// Give the number of different k-mers for each count
    #[arg(long, requires = "kmers", conflicts_with = "top")]
    pub(super) spectrum: bool,

    /// Give each record's length, base composition and GC content
    #[arg(long, conflicts_with_all = ["top", "plot", "kmers", "spectrum", "forward_only", "min_count", "column", "dtype"])]
    pub(super) per_record: bool,

    /// Keep only the N most frequent symbols
    #[arg(long, value_name = "N")]
    pub(super) top: Option<usize>,

    /// Leave out the symbols that occur fewer than N times
    #[arg(long, value_name = "N")]
    pub(super) min_count: Option<u64>,

    /// Also draw the counts or the spectrum as a chart
    #[arg(long, value_name = "FILE.svg")]
    pub(super) plot: Option<PathBuf>,

    /// Where k-mers and integers go when --memory is full [default: $TMPDIR, or /tmp]
    #[arg(long, value_name = "DIR")]
    pub(super) temp_dir: Option<PathBuf>,

    #[command(flatten)]
    pub(super) integers: Integers,

    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Args)]
pub(super) struct RunsArguments {
    /// A list, table or array of integers, or FASTA or FASTQ; none or - for standard input
    #[arg(value_name = "FILE", num_args = 0..=1)]
    pub(super) files: Vec<PathBuf>,

    /// The difference between neighbours: N, or A..B inclusive, where A or B may be left out [default: 1]
    #[arg(long, value_name = "N|A..B", allow_hyphen_values = true, value_parser = steps)]
    pub(super) step: Option<(Bound<i128>, Bound<i128>)>,

    /// Give the integers that are missing between sorted values
    #[arg(long, conflicts_with = "step")]
    pub(super) gaps: bool,

    /// Keep only the runs of this letter, such as N for the gaps of an assembly
    #[arg(long, value_name = "LETTER", allow_hyphen_values = true, value_parser = letter, conflicts_with_all = ["step", "gaps", "column", "dtype"])]
    pub(super) of: Option<u8>,

    /// Leave out shorter runs or gaps
    #[arg(long, value_name = "N", default_value = "1")]
    pub(super) min_length: u64,

    #[command(flatten)]
    pub(super) integers: Integers,

    #[command(flatten)]
    pub(super) common: Common,
}

/// The flags of the commands that read integers.
#[derive(Args)]
pub(super) struct Integers {
    /// The column of a table that holds the integers, by its name or its number from 1
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    column: Option<String>,

    /// Read a raw array of little-endian integers
    #[arg(long, value_name = "TYPE", conflicts_with = "column", value_parser = one_of::<Dtype>(["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]), help_heading = "Input")]
    dtype: Option<Dtype>,
}

impl Integers {
    pub(super) fn are_given(&self) -> bool {
        self.column.is_some() || self.dtype.is_some()
    }

    pub(super) fn apply(&self, inputs: Inputs) -> Inputs {
        self.column.iter().fold(self.dtype.into_iter().fold(inputs, Inputs::dtype), Inputs::column)
    }
}

#[derive(Args)]
pub(super) struct FindArguments {
    /// The literal text or the sequence to find, unless -e or -f is given; DNA may have IUPAC codes
    #[arg(value_name = "PATTERN", required_unless_present_any = ["patterns", "pattern_files"])]
    first: Option<OsString>,

    /// Input files, compressed or not; none or - for standard input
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
    pub(super) mismatches: Option<u32>,

    /// With --mismatches, append these IUPAC codes to each pattern, and allow no mismatch in them
    #[arg(long, value_name = "CODES", requires = "mismatches", conflicts_with = "max_edits", value_parser = NonEmptyStringValueParser::new())]
    pub(super) pam: Option<String>,

    /// Allow K substitutions, insertions and deletions
    #[arg(short = 'k', long, value_name = "K")]
    pub(super) max_edits: Option<u32>,

    /// With -k, report every end that is within K edits, and not only the best of its neighbours
    #[arg(long, requires = "max_edits", conflicts_with = "mismatches")]
    pub(super) all_ends: bool,

    /// Ignore case in text, as it is in sequences
    #[arg(short, long, conflicts_with = "case_sensitive")]
    pub(super) ignore_case: bool,

    /// The strands of DNA to search [default: both]
    #[arg(long, value_parser = one_of::<Strands>(["both", "+", "-"]))]
    pub(super) strand: Option<Strands>,

    /// Drop each hit that starts before the end of the last one kept
    #[arg(long)]
    pub(super) no_overlap: bool,

    /// Give only each pattern's number of hits
    #[arg(short, long, conflicts_with = "whole")]
    pub(super) count: bool,

    /// Stop after N hits in all; with -v, after N lines or records
    #[arg(short, long, value_name = "N")]
    pub(super) max_count: Option<u64>,

    /// Print nothing and stop at the first hit: the exit code tells
    #[arg(short, long, conflicts_with = "output")]
    pub(super) quiet: bool,

    /// Print each line of text with a hit, as NUMBER:LINE
    #[arg(long, group = "whole", conflicts_with = "format")]
    pub(super) lines: bool,

    /// Print each FASTA or FASTQ record with a hit
    #[arg(long, group = "whole", conflicts_with = "format")]
    pub(super) records: bool,

    /// With --lines or --records, print those without a hit
    #[arg(short = 'v', long, requires = "whole")]
    pub(super) invert: bool,

    /// Take only part I of N of the input; the parts' outputs, joined in order, are the whole
    #[arg(long, value_name = "I/N", conflicts_with_all = ["count", "max_count", "quiet"], help_heading = "Input")]
    pub(super) shard: Option<Shard>,

    #[command(flatten)]
    pub(super) common: Common,
}

impl FindArguments {
    /// With `-e` or `-f`, the first argument is an input like the others.
    pub(super) fn patterns_and_inputs(&self) -> Result<(Patterns, Inputs)> {
        let is_listed = !self.patterns.is_empty() || !self.pattern_files.is_empty();
        let (lone, first_file) =
            if is_listed { (None, self.first.as_ref()) } else { (self.first.as_ref(), None) };
        let given =
            lone.into_iter().chain(&self.patterns).map(|pattern| pattern.as_encoded_bytes());
        let patterns = given.fold(Patterns::new(), Patterns::pattern);
        let patterns = self.pattern_files.iter().map(source).fold(patterns, Patterns::file);

        let files: Vec<PathBuf> =
            first_file.map(PathBuf::from).into_iter().chain(self.files.clone()).collect();
        ensure!(files.is_empty() || self.common.strings.is_empty(), "-s cannot be used with files");
        Ok((patterns, self.shard.into_iter().fold(self.common.inputs(&files)?, Inputs::shard)))
    }

    /// Whether the lone pattern is the name of a file, as when `-f` has been forgotten.
    pub(super) fn pattern_is_a_path(&self) -> bool {
        let is_path =
            |first: &OsString| Path::new(first).extension().is_some() && Path::new(first).is_file();
        self.patterns.is_empty()
            && self.pattern_files.is_empty()
            && self.first.as_ref().is_some_and(is_path)
    }
}

#[derive(Args)]
pub(super) struct CompareArguments {
    /// The targets and the queries, which pair off in their order, or one input that holds both;
    /// none or - for standard input
    #[arg(value_names = ["TARGET", "QUERY"], num_args = 0..=2)]
    pub(super) files: Vec<PathBuf>,

    /// Take pair after pair from one input, the target first
    #[arg(long, conflicts_with = "all_pairs")]
    pub(super) interleaved: bool,

    /// Compare each query with every target; of one input, each sequence with every earlier one
    #[arg(long)]
    pub(super) all_pairs: bool,

    /// How much of the target to align: all, some start, or some stretch [default: global]
    #[arg(long, value_parser = one_of::<Mode>(["global", "prefix", "infix"]))]
    pub(super) mode: Option<Mode>,

    /// Leave out pairs that are more than K edits apart, which is faster
    #[arg(long, value_name = "K")]
    pub(super) max_distance: Option<u64>,

    /// Keep each query's N nearest targets
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub(super) top: Option<usize>,

    /// The strands of a DNA query to try; of both, the better is kept
    #[arg(long, default_value = "+", value_parser = one_of::<Strands>(["both", "+", "-"]))]
    pub(super) strand: Strands,

    /// The method; the classic ones run on the CPU in global mode, and give the same output
    #[arg(long, default_value = "auto", value_parser = one_of::<Algorithm>(["auto", "needleman-wunsch", "masek-paterson"]))]
    pub(super) algorithm: Algorithm,

    /// Take only part I of N of the pairs; the parts' outputs, joined in order, are the whole
    #[arg(long, value_name = "I/N", help_heading = "Input")]
    pub(super) shard: Option<Shard>,

    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Args)]
pub(super) struct AlignArguments {
    /// Write = and X in CIGARs, in place of M
    #[arg(long)]
    pub(super) eqx: bool,

    #[command(flatten)]
    pub(super) compare: CompareArguments,
}

/// The flags of every command that reads text and writes rows.
#[derive(Args)]
pub(super) struct Common {
    /// Take this text as an input, in place of files
    #[arg(
        short = 's',
        long = "string",
        value_name = "TEXT",
        conflicts_with = "files",
        allow_hyphen_values = true,
        help_heading = "Input"
    )]
    strings: Vec<OsString>,

    /// The kind of input [default: by its content]
    #[arg(long = "as", value_name = "KIND", value_parser = one_of::<Kind>(["fasta", "fastq", "text", "raw"]), help_heading = "Input")]
    kind: Option<Kind>,

    /// The encoding of input that has no byte-order mark, such as latin1 [default: utf-8]
    #[arg(long, value_name = "LABEL", help_heading = "Input")]
    encoding: Option<String>,

    /// Take BGZF that lacks its end-of-file block to be whole
    #[arg(long, help_heading = "Input")]
    no_eof_check: bool,

    /// The alphabet of sequences [default: by their first letters]
    #[arg(long, value_parser = one_of::<Alphabet>(["dna", "protein"]), help_heading = "Input")]
    alphabet: Option<Alphabet>,

    /// Tell upper from lower case in sequences
    #[arg(long, help_heading = "Input")]
    case_sensitive: bool,

    /// Write to a file, whole or not at all; its extension picks the format and compression
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Replace the output even if it looks like the first input of a glob, as in -o *.log
    #[arg(long, help_heading = "Output")]
    force: bool,

    /// The output format; bed is for find and runs, ranges for runs, line for sudoku, and paf, maf and
    /// sam for align [default: table on a terminal, else tsv, or paf for align]
    #[arg(long, value_parser = one_of::<Format>(["table", "tsv", "csv", "jsonl", "bed", "paf", "maf", "sam", "ranges", "line"]), help_heading = "Output")]
    format: Option<Format>,

    /// Leave out the header
    #[arg(long, help_heading = "Output")]
    no_header: bool,

    #[command(flatten)]
    pub(super) engine: EngineFlags,
}

impl Common {
    pub(super) fn inputs(&self, files: &[PathBuf]) -> Result<Inputs> {
        self.inputs_with(files, |text| Source::bytes(text))
    }

    pub(super) fn has_inline_input(&self) -> bool {
        !self.strings.is_empty()
    }

    /// For commands that take lines, to which an empty `-s` is one empty line.
    pub(super) fn lines(&self, files: &[PathBuf]) -> Result<Inputs> {
        self.inputs_with(files, |text| Source::bytes(if text.is_empty() { b"\n" } else { text }))
    }

    fn inputs_with(&self, files: &[PathBuf], inline: fn(&[u8]) -> Source) -> Result<Inputs> {
        let strings = self.strings.iter().map(|text| inline(text.as_encoded_bytes()));
        let mut sources: Vec<Source> = files.iter().map(source).chain(strings).collect();
        if sources.is_empty() {
            sources.push(Source::stdin());
        }

        let mut inputs =
            Inputs::new(sources).case_sensitive(self.case_sensitive).eof_check(!self.no_eof_check);
        if let Some(kind) = self.kind {
            inputs = inputs.kind(kind);
        }
        if let Some(alphabet) = self.alphabet {
            inputs = inputs.alphabet(alphabet);
        }
        if let Some(label) = &self.encoding {
            inputs = inputs.encoding(label)?;
        }
        Ok(inputs)
    }

    pub(super) fn output(&self) -> Result<Output<'static>> {
        let mut output = self.output_file().map_or_else(|| Ok(Output::stdout()), Output::file)?;
        if let Some(format) = self.format {
            output = output.format(format);
        }
        Ok(if self.no_header { output.header(false) } else { output })
    }

    pub(super) fn output_file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| path.as_os_str() != "-")
    }
}

pub(super) fn source(path: &PathBuf) -> Source {
    if path.as_os_str() == "-" { Source::stdin() } else { Source::path(path) }
}

/// Parses one of these names, which help and completion then list.
pub(super) fn one_of<T>(names: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = crate::Error> + Clone + Send + Sync + 'static,
{
    names.into().try_map(|name| name.parse())
}

fn steps(text: &str) -> Result<(Bound<i128>, Bound<i128>)> {
    let bound = |text: &str| match text {
        "" => Ok(Bound::Unbounded),
        _ => text
            .parse()
            .map(Bound::Included)
            .ok()
            .context("expected a whole number, or a range such as 1..3"),
    };
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    ensure!(!text.is_empty(), "the step is empty");
    Ok((bound(least)?, bound(most)?))
}

fn letter(text: &str) -> Result<u8> {
    text.bytes().next().filter(|_| text.len() == 1).context("expected one ASCII character")
}
