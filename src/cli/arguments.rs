//! The commands, and what `--help` says of them.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::amplicons::AmpliconsArguments;
use super::cluster::ClusterArguments;
use super::compare::{AlignArguments, DistanceArguments, ScoreArguments};
use super::count::CountArguments;
use super::find::FindArguments;
use super::paint::PaintArguments;
use super::runs::RunsArguments;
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
  lanework find -f barcodes.csv --mismatches 1 --within :8 --split samples reads.fq.gz
  lanework amplicons GTGYCAGCMGCCGCGGTAA GGACTACNVGGGTWTCTAAT genomes/
  lanework count --per-record reads.fastq
  lanework count --kmers 21 --spectrum --plot spectrum.svg reads.fastq.gz
  lanework runs --gaps --column id orders.csv
  lanework align genome.fa reads.fastq --mode infix --strand both -o reads.sam
  lanework align db.fa queries.fa --all-pairs --mode local --top 10 -o hits.m8
  lanework distance --all-pairs --max-distance 1 names.txt
  lanework cluster --column name --fold --min-similarity 0.85 --representatives people.csv
  lanework paint photo.jpg painting.png --radius 8
  lanework sudoku puzzles.txt

The exit code is 0 for success, 1 when find or amplicons finds nothing or a sudoku has no solution,
and 2 for an error.
LANEWORK_SIMD=scalar|sse4|avx2|avx512|neon caps the vector level, and NO_COLOR turns colour off.";

#[derive(Subcommand)]
pub(super) enum Command {
    /// Count bases, k-mers, characters, bytes, integers, lines, words or a column's values
    Count(CountArguments),
    /// Find every occurrence of patterns in text, FASTA, FASTQ, BAM and other sequences
    #[command(
        override_usage = "lanework find [OPTIONS] <PATTERN> [FILE]...\n       lanework find [OPTIONS] <-e PATTERN|-f FILE>... [FILE]..."
    )]
    Find(FindArguments),
    /// Find what pairs of primers would amplify: PCR in silico
    #[command(
        override_usage = "lanework amplicons [OPTIONS] <FORWARD> <REVERSE> [FILE]...\n       lanework amplicons [OPTIONS] -f <SHEET> [FILE]..."
    )]
    Amplicons(AmpliconsArguments),
    /// Find runs of consecutive integers or days, the gaps between them, or runs of one letter
    #[command(override_usage = "lanework runs [OPTIONS] [FILE]")]
    Runs(RunsArguments),
    /// Give the edit distances of records or lines
    #[command(override_usage = "lanework distance [OPTIONS] [TARGET [QUERY]]")]
    Distance(DistanceArguments),
    /// Give the alignment scores of records or lines
    #[command(override_usage = "lanework score [OPTIONS] [TARGET [QUERY]]")]
    Score(ScoreArguments),
    /// Align records or lines with the fewest edits, or with any scoring flag for the highest score
    #[command(override_usage = "lanework align [OPTIONS] [TARGET [QUERY]]")]
    Align(AlignArguments),
    /// Group records, lines or cells with those that are near them
    #[command(
        override_usage = "lanework cluster [OPTIONS] <--max-distance K|--min-similarity S> [FILE]"
    )]
    Cluster(ClusterArguments),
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
        let (common, second) = match self {
            Self::Count(count) => (Some(&count.common), count.plot.as_ref()),
            Self::Find(find) => (Some(&find.common), find.output2.as_ref()),
            Self::Runs(RunsArguments { common, .. })
            | Self::Amplicons(AmpliconsArguments { common, .. })
            | Self::Cluster(ClusterArguments { common, .. })
            | Self::Sudoku(SudokuArguments { common, .. }) => (Some(common), None),
            Self::Distance(DistanceArguments { pairs, .. })
            | Self::Score(ScoreArguments { pairs, .. })
            | Self::Align(AlignArguments { pairs, .. }) => (Some(&pairs.common), None),
            Self::Paint(_) | Self::Info | Self::Completions { .. } | Self::Man => (None, None),
        };
        let guarded = common.into_iter().filter(|common| !common.force);
        guarded.flat_map(move |common| common.output_file().into_iter().chain(second))
    }
}
