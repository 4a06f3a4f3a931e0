//! The `count` command.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};

use super::common::{Common, Integers, one_of};
use super::watch::watched;
use crate::files::{self, By, Count, Inputs, Output, Windows};

/// The flags that only a count of symbols takes.
const OF_SYMBOLS: [&str; 8] =
    ["ignore_case", "top", "kmers", "spectrum", "forward_only", "min_count", "column", "dtype"];

#[derive(Args)]
pub(super) struct CountArguments {
    /// Input files or folders, compressed or not; none or - for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// What to count [default: base for sequences, char for text, byte for raw]
    #[arg(long, value_name = "UNIT", value_parser = one_of::<By>(["char", "byte", "base", "int", "line", "word", "value"]))]
    by: Option<By>,

    /// Count lines, words or values in lower case
    #[arg(short, long)]
    ignore_case: bool,

    /// Count the k-mers of DNA, each as the smaller of itself and its reverse complement
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..=32))]
    kmers: Option<u32>,

    /// Count each k-mer as it is written
    #[arg(long, requires = "kmers")]
    forward_only: bool,

    /// Give the number of different k-mers for each count
    #[arg(long, requires = "kmers", conflicts_with = "top")]
    spectrum: bool,

    /// Give each record's length, base composition and GC content
    #[arg(long, conflicts_with_all = OF_SYMBOLS)]
    per_record: bool,

    /// With --per-record, give those of each window of N letters instead
    #[arg(long, value_name = "N", requires = "per_record")]
    window: Option<u64>,

    /// Give each file's records, letters, lengths, N50, GC content and qualities
    #[arg(long, conflicts_with_all = OF_SYMBOLS, conflicts_with_all = ["per_record", "plot"])]
    summary: bool,

    /// Keep only the N most frequent symbols
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Leave out the symbols that occur fewer than N times
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,

    /// Also draw the counts, the spectrum or the GC of the windows as a chart
    #[arg(long, value_name = "FILE.svg")]
    pub(super) plot: Option<PathBuf>,

    /// Where counts go when --memory is full [default: $TMPDIR, or /tmp]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,

    #[command(flatten)]
    integers: Integers,

    #[command(flatten)]
    pub(super) common: Common,
}

pub(super) fn run(arguments: &CountArguments) -> Result<()> {
    let CountArguments { files, by, per_record, window, summary, plot, integers, common, .. } =
        arguments;
    let is_by_base = by.is_none_or(|by| by == By::Base);
    ensure!(!(*per_record || *summary) || is_by_base, "--per-record and --summary count by base");
    ensure!(
        !per_record || plot.is_none() || window.is_some(),
        "--plot with --per-record needs --window"
    );
    let is_svg = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
    };
    ensure!(plot.as_ref().is_none_or(is_svg), "the file for --plot must end in .svg");
    ensure!(plot.is_none() || plot.as_ref() != common.output_file(), "--plot and -o name one file");
    let (inputs, output) = (integers.apply(common.inputs(files)?), common.output()?);
    let plot = plot.as_ref().map(Output::file).transpose()?;
    if *summary {
        return watched(common, false, |engine| files::summary(engine, &inputs, output));
    }
    if *per_record {
        return watched(common, true, |engine| match (window.map(Windows::new), plot) {
            (Some(job), Some(plot)) => job.run_and_plot(engine, &inputs, output, plot),
            (Some(job), None) => job.run(engine, &inputs, output),
            (None, _) => files::composition(engine, &inputs, output),
        });
    }

    let CountArguments { kmers, forward_only, ignore_case, min_count, top, .. } = *arguments;
    let (min_count, temp_dir) = (min_count.unwrap_or(0), arguments.temp_dir.clone());
    let job = Count { by: *by, kmers, forward_only, ignore_case, min_count, top, temp_dir };
    job.check(&inputs, &output)?;
    let inputs = plot.iter().fold(inputs.without(&output), Inputs::without);
    if arguments.spectrum {
        let spectrum = watched(common, false, |engine| job.spectrum(engine, &inputs))?;
        return Ok(match plot {
            Some(plot) => spectrum.write_and_plot(output, plot),
            None => spectrum.write(output),
        }?);
    }
    if plot.is_none()
        && arguments.top.is_none()
        && (arguments.kmers.is_some()
            || integers.are_given()
            || *by == Some(By::Int)
            || job.is_of_strings())
    {
        return watched(common, true, |engine| job.run(engine, &inputs, output));
    }
    if job.is_of_strings() {
        let counts = watched(common, false, |engine| job.strings(engine, &inputs))?;
        return Ok(match plot {
            Some(plot) => counts.write_and_plot(output, plot),
            None => counts.write(output),
        }?);
    }
    let counts = watched(common, false, |engine| job.counts(engine, &inputs))?;
    Ok(match plot {
        Some(plot) => counts.write_and_plot(output, plot),
        None => counts.write(output),
    }?)
}
