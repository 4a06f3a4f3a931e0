//! The `cluster` command.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::common::{Common, one_of};
use super::compare::NearFlags;
use super::watch::watched;
use crate::Strands;
use crate::align::{EditOptions, Method};
use crate::files::Cluster;

#[derive(Args)]
pub(super) struct ClusterArguments {
    /// Records, lines or a table; - or none for standard input
    #[arg(value_name = "FILE", num_args = 0..=1)]
    files: Vec<PathBuf>,

    /// Sequences are near within K edits
    #[arg(long, value_name = "K")]
    max_distance: Option<u64>,

    #[command(flatten)]
    near: NearFlags,

    /// What a cluster takes in: those near its representative, those near any member, or those near a
    /// member that is at least about twice as frequent
    #[arg(long, default_value = "greedy", value_parser = one_of::<Method>(["greedy", "connected", "directional"]))]
    method: Method,

    /// The strands of DNA to try [default: +]
    #[arg(long, value_parser = one_of::<Strands>(["both", "+"]))]
    strand: Option<Strands>,

    /// Take the strings from this column of a CSV or TSV table with a header
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    column: Option<String>,

    /// Take each row's count from this column
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    count_column: Option<String>,

    /// Add each row's text and its representative's
    #[arg(long, help_heading = "Output")]
    show: bool,

    /// Write only the representatives' rows or records, as they stand
    #[arg(long, conflicts_with = "show", help_heading = "Output")]
    representatives: bool,

    #[command(flatten)]
    pub(super) common: Common,
}

pub(super) fn run(arguments: &ClusterArguments) -> Result<()> {
    let ClusterArguments {
        max_distance,
        ref near,
        method,
        strand,
        show,
        representatives,
        ref common,
        ..
    } = *arguments;
    let job = Cluster {
        edit_options: near.apply(EditOptions { max_distance, ..EditOptions::default() }),
        method,
        ignore_case: near.ignore_case,
        strand,
        column: arguments.column.clone(),
        count_column: arguments.count_column.clone(),
        show,
        representatives,
    };
    let (inputs, output) = (common.lines(&arguments.files)?, common.output()?);
    watched(common, true, |engine| job.run(engine, &inputs, output))
}
