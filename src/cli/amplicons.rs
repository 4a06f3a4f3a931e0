//! The `amplicons` command.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::common::Common;
use super::watch::watched;
use crate::files::{Amplicons, Inputs, Shard, Source};

#[derive(Args)]
pub(super) struct AmpliconsArguments {
    /// The forward primer from its 5' end, unless -f is given
    #[arg(required_unless_present = "sheets")]
    forward: Option<OsString>,

    /// The reverse primer, likewise
    #[arg(required_unless_present = "sheets")]
    reverse: Option<OsString>,

    /// Input files or folders, compressed or not; none or - for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A CSV or TSV sheet with a name and two primers on each row; may be repeated
    #[arg(short = 'f', long = "file", value_name = "SHEET")]
    sheets: Vec<PathBuf>,

    /// Allow K substitutions in each primer
    #[arg(long, value_name = "K")]
    mismatches: Option<u32>,

    /// The most letters of a product, its primers included
    #[arg(long, value_name = "N", default_value_t = Amplicons::new().max_length)]
    max_length: u64,

    /// Let a product cross the origin of its record
    #[arg(long)]
    circular: bool,

    /// Add a last column with the product's letters
    #[arg(long, help_heading = "Output")]
    show: bool,

    /// Take only part I of N of the input; the parts' outputs, joined in order, are the whole
    #[arg(long, value_name = "I/N", help_heading = "Input")]
    shard: Option<Shard>,

    #[command(flatten)]
    pub(super) common: Common,
}

/// Says whether there is a product. A shard need not have one.
pub(super) fn run(arguments: &AmpliconsArguments) -> Result<bool> {
    let AmpliconsArguments {
        ref sheets,
        mismatches,
        max_length,
        circular,
        show,
        shard,
        ref common,
        ..
    } = *arguments;
    let mut job = sheets.iter().map(Source::path_or_stdin).fold(Amplicons::new(), Amplicons::sheet);
    (job.mismatches, job.max_length, job.circular, job.show) =
        (mismatches, max_length, circular, show);
    // With a sheet, the first two arguments are inputs like the others.
    let mut files = arguments.files.clone();
    match [&arguments.forward, &arguments.reverse] {
        [Some(forward), Some(reverse)] if sheets.is_empty() => {
            job = job.pair("", forward.as_encoded_bytes(), reverse.as_encoded_bytes());
        }
        first => _ = files.splice(..0, first.into_iter().flatten().map(PathBuf::from)),
    }
    ensure!(files.is_empty() || common.strings.is_empty(), "-s cannot be used with files");
    let inputs = Inputs { shard, ..common.inputs(&files)? };
    let output = common.output()?;
    Ok(watched(common, true, |engine| job.run(engine, &inputs, output))? > 0 || shard.is_some())
}
