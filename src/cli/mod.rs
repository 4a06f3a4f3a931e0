//! The `lanework` program: flags in, a job out. It is here so that the Python package can carry
//! it, and is no part of the API.

mod arguments;
mod engine;
mod glob;
mod info;
mod paint;
mod sudoku;
mod watch;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::files::{self, By, Compare, Count, Find, Inputs, Output, Pairing, Report, Runs};
use crate::{Engine, Error};
use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};

use arguments::{
    Arguments, Command, CompareArguments, CountArguments, FindArguments, RunsArguments,
};
use watch::{note, watched};

const SUCCESS: u8 = 0;
const NOTHING_FOUND: u8 = 1;
const FAILURE: u8 = 2;

/// Runs the program on the standard streams, and gives its exit code. The first of the arguments is
/// the program's name.
///
/// ```
/// assert_eq!(lanework::cli::main(["lanework", "find", "-q", "needle", "-s", "haystack"]), 1);
/// ```
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    dispatch(arguments.into_iter().map(Into::into).collect())
}

fn dispatch(arguments: Vec<OsString>) -> u8 {
    let command = match Arguments::try_parse_from(&arguments) {
        Ok(arguments) => arguments.command,
        Err(message) => {
            _ = message.print();
            return if message.use_stderr() { FAILURE } else { SUCCESS };
        }
    };
    let checked =
        command.guarded_outputs().try_for_each(|output| glob::check_not_head(output, &arguments));
    match checked.and_then(|()| run(command)) {
        Ok(code) => code,
        // The reader has what it wanted.
        Err(error) if is_closed_pipe(&error) => SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "lanework: {error}");
            FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(Error::Io { cause, .. }) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

fn run(command: Command) -> Result<u8> {
    let mut text = Vec::new();
    match command {
        Command::Count(arguments) => count(&arguments)?,
        Command::Find(arguments) => return find(&arguments),
        Command::Runs(arguments) => runs(&arguments)?,
        Command::Distance(arguments) => compare(&arguments, Compare::new(), Compare::distances)?,
        Command::Align(arguments) => {
            let job = Compare::new().extended_cigar(arguments.eqx);
            compare(&arguments.compare, job, Compare::alignments)?;
        }
        Command::Paint(arguments) => paint::run(&arguments)?,
        Command::Sudoku(arguments) => {
            if sudoku::run(&arguments)?.unsolvable > 0 {
                return Ok(NOTHING_FOUND);
            }
        }
        Command::Info => info::write(&mut text)?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Arguments::command(), "lanework", &mut text)
        }
        Command::Man => info::write_manual(&mut text)?,
    }
    io::stdout().write_all(&text).and_then(|()| io::stdout().flush())?;
    Ok(SUCCESS)
}

fn count(arguments: &CountArguments) -> Result<()> {
    let CountArguments { files, by, per_record, plot, integers, common, .. } = arguments;
    ensure!(!per_record || by.is_none_or(|by| by == By::Base), "--per-record counts by base");
    let is_svg = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
    };
    ensure!(plot.as_ref().is_none_or(is_svg), "the file for --plot must end in .svg");
    ensure!(plot.is_none() || plot.as_ref() != common.output_file(), "--plot and -o name one file");
    let (inputs, output) = (integers.apply(common.inputs(files)?), common.output()?);
    if *per_record {
        return watched(common, true, |engine| files::composition(engine, &inputs, output));
    }

    let job = Count::new().forward_only(arguments.forward_only);
    let job = by.iter().copied().fold(job, Count::by);
    let job = arguments.kmers.into_iter().fold(job, Count::kmers);
    let job = arguments.min_count.into_iter().fold(job, Count::min_count);
    let job = arguments.top.into_iter().fold(job, Count::top);
    let job = arguments.temp_dir.iter().fold(job, Count::temp_dir);
    job.check(&inputs, &output)?;
    let plot = plot.as_ref().map(Output::file).transpose()?;
    if arguments.spectrum {
        let spectrum = watched(common, false, |engine| job.spectrum(engine, &inputs))?;
        return Ok(match plot {
            Some(plot) => spectrum.write_and_plot(output, plot),
            None => spectrum.write(output),
        }?);
    }
    if plot.is_none()
        && arguments.top.is_none()
        && (arguments.kmers.is_some() || integers.are_given() || *by == Some(By::Int))
    {
        return watched(common, true, |engine| job.run(engine, &inputs, output));
    }
    let counts = watched(common, false, |engine| job.counts(engine, &inputs))?;
    Ok(match plot {
        Some(plot) => counts.write_and_plot(output, plot),
        None => counts.write(output),
    }?)
}

fn runs(arguments: &RunsArguments) -> Result<()> {
    let RunsArguments { files, step, gaps, of, min_length, integers, common } = arguments;
    let job = Runs::new().gaps(*gaps).min_length(*min_length);
    let job = of.iter().copied().fold(step.iter().copied().fold(job, Runs::steps), Runs::of);
    let (inputs, output) = (integers.apply(common.inputs(files)?), common.output()?);
    watched(common, true, |engine| job.run(engine, &inputs, output))
}

fn find(arguments: &FindArguments) -> Result<u8> {
    let FindArguments { mismatches, pam, max_edits, quiet, invert, common, .. } = arguments;
    let report = match arguments {
        FindArguments { quiet: true, invert: false, .. } => Report::Count,
        FindArguments { count: true, .. } => Report::Count,
        FindArguments { lines: true, .. } => Report::Lines,
        FindArguments { records: true, .. } => Report::Records,
        _ => Report::Hits,
    };
    let (patterns, inputs) = arguments.patterns_and_inputs()?;
    let job = Find::new(patterns)
        .all_ends(arguments.all_ends)
        .ignore_case(arguments.ignore_case)
        .overlap(!arguments.no_overlap)
        .report(report)
        .invert(*invert);
    let job = arguments.strand.into_iter().fold(job, Find::strands);
    let job = mismatches.iter().copied().fold(job, Find::max_mismatches);
    let job = max_edits.iter().copied().fold(job, Find::max_edits);
    let job = pam.iter().fold(job, Find::pam);
    let limit = arguments.max_count.into_iter().chain(quiet.then_some(1)).min();
    let job = limit.into_iter().fold(job, Find::limit);

    let output = if *quiet { Output::writer(io::sink()) } else { common.output()? };
    let reported = watched(common, !quiet && report != Report::Count, |engine| {
        job.run(engine, &inputs, output)
    });
    if !quiet && !matches!(reported, Ok(1..)) && arguments.pattern_is_a_path() {
        note("the pattern is the name of a file; -f reads patterns from one");
    }
    let reported = reported?;
    Ok(if reported == 0 && arguments.shard.is_none() { NOTHING_FOUND } else { SUCCESS })
}

fn compare(
    arguments: &CompareArguments,
    job: Compare,
    run: fn(&Compare, &Engine, &Inputs, Output<'static>) -> crate::Result<()>,
) -> Result<()> {
    let CompareArguments { files, mode, max_distance, top, common, .. } = arguments;
    let pairing = match arguments {
        CompareArguments { all_pairs: true, .. } => Pairing::All,
        CompareArguments { interleaved: true, .. } => Pairing::Interleaved,
        _ => Pairing::Matched,
    };
    let job = job.pairing(pairing).strands(arguments.strand).algorithm(arguments.algorithm);
    let job = mode.iter().copied().fold(job, Compare::mode);
    let job = max_distance.iter().copied().fold(job, Compare::max_distance);
    let job = top.iter().copied().fold(job, Compare::top);

    let inputs = arguments.shard.into_iter().fold(common.lines(files)?, Inputs::shard);
    let output = common.output()?;
    watched(common, true, |engine| run(&job, engine, &inputs, output))
}
