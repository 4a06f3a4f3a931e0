//! The `distance` and `align` commands.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::common::{Common, one_of};
use super::watch::watched;
use crate::align::{Algorithm, Mode};
use crate::files::{Compare, Inputs, Output, Pairing, Shard};
use crate::{Engine, Strands};

#[derive(Args)]
pub(super) struct CompareArguments {
    /// The targets and the queries, which pair off in their order, or one input that holds both;
    /// none or - for standard input
    #[arg(value_names = ["TARGET", "QUERY"], num_args = 0..=2)]
    files: Vec<PathBuf>,

    /// Take pair after pair from one input, the target first
    #[arg(long, conflicts_with = "all_pairs")]
    interleaved: bool,

    /// Compare each query with every target; of one input, each sequence with every earlier one
    #[arg(long)]
    all_pairs: bool,

    /// How much of the target to align: all, some start, or some stretch [default: global]
    #[arg(long, value_parser = one_of::<Mode>(["global", "prefix", "infix"]))]
    mode: Option<Mode>,

    /// Leave out pairs that are more than K edits apart, which is faster
    #[arg(long, value_name = "K")]
    max_distance: Option<u64>,

    /// Keep each query's N nearest targets
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    top: Option<usize>,

    /// The strands of a DNA query to try; of both, the better is kept
    #[arg(long, default_value = "+", value_parser = one_of::<Strands>(["both", "+", "-"]))]
    strand: Strands,

    /// The method; the classic ones run on the CPU in global mode, and give the same output
    #[arg(long, default_value = "auto", value_parser = one_of::<Algorithm>(["auto", "needleman-wunsch", "masek-paterson"]))]
    algorithm: Algorithm,

    /// Take only part I of N of the pairs; the parts' outputs, joined in order, are the whole
    #[arg(long, value_name = "I/N", help_heading = "Input")]
    shard: Option<Shard>,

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

pub(super) fn run(
    arguments: &CompareArguments,
    eqx: bool,
    run: fn(&Compare, &Engine, &Inputs, Output<'static>) -> crate::Result<()>,
) -> Result<()> {
    let CompareArguments { ref files, mode, max_distance, top, algorithm, ref common, .. } =
        *arguments;
    let pairing = match arguments {
        CompareArguments { all_pairs: true, .. } => Pairing::All,
        CompareArguments { interleaved: true, .. } => Pairing::Interleaved,
        _ => Pairing::Matched,
    };
    let job = Compare {
        pairing,
        mode,
        max_distance,
        top,
        strand: Some(arguments.strand),
        algorithm,
        eqx,
    };
    let inputs = Inputs { shard: arguments.shard, ..common.lines(files)? };
    let output = common.output()?;
    watched(common, true, |engine| run(&job, engine, &inputs, output))
}
