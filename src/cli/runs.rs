//! The `runs` command.

use std::ops::Bound;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::common::{Common, Integers};
use super::watch::watched;
use crate::files::Runs;
use crate::runs::Steps;

#[derive(Args)]
pub(super) struct RunsArguments {
    /// A list, table or array of integers or dates, or sequences; none or - for standard input
    #[arg(value_name = "FILE", num_args = 0..=1)]
    files: Vec<PathBuf>,

    /// The difference between neighbours: N, or A..B inclusive, where A or B may be left out [default: 1]
    #[arg(long, value_name = "N|A..B", allow_hyphen_values = true, value_parser = steps)]
    step: Option<(Bound<i128>, Bound<i128>)>,

    /// Give the integers or days that are missing between sorted values
    #[arg(long, conflicts_with = "step")]
    gaps: bool,

    /// Keep only the runs of this letter, such as N for the gaps of an assembly
    #[arg(long, value_name = "LETTER", allow_hyphen_values = true, value_parser = letter, conflicts_with_all = ["step", "gaps", "column", "dtype"])]
    of: Option<u8>,

    /// Leave out shorter runs or gaps
    #[arg(long, value_name = "N", default_value = "1")]
    min_length: u64,

    /// Sort the values and drop their repeats first
    #[arg(long)]
    sort: bool,

    /// Give the runs of each group, which this column of a table names
    #[arg(long, value_name = "NAME", requires = "column", conflicts_with = "of")]
    group_by: Option<String>,

    /// Where sorted values and the runs of groups go when --memory is full [default: $TMPDIR, or /tmp]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,

    #[command(flatten)]
    integers: Integers,

    #[command(flatten)]
    pub(super) common: Common,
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

pub(super) fn run(arguments: &RunsArguments) -> Result<()> {
    let RunsArguments {
        ref files, step, gaps, of, min_length, sort, ref integers, ref common, ..
    } = *arguments;
    let job = Runs {
        step: step.map(Steps::within),
        gaps,
        of,
        min_length,
        sort,
        group_by: arguments.group_by.clone(),
        temp_dir: arguments.temp_dir.clone(),
    };
    let (inputs, output) = (integers.apply(common.inputs(files)?), common.output()?);
    watched(common, true, |engine| job.run(engine, &inputs, output))
}
