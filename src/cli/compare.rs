//! The `distance`, `score` and `align` commands.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::common::{Common, one_of};
use super::watch::watched;
use crate::align::{Algorithm, EditOptions, Metric, Mode, ScoreOptions, Scoring};
use crate::files::{Compare, Inputs, Output, Pairing, Shard};
use crate::{Engine, Strands};

#[derive(Args)]
pub(super) struct PairFlags {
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

    /// Keep each query's N best targets
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    top: Option<usize>,

    /// The strands of a DNA query to try; of both, the better is kept [default: both in local and
    /// overlap mode, else +]
    #[arg(long, value_parser = one_of::<Strands>(["both", "+", "-"]))]
    strand: Option<Strands>,

    /// Take only part I of N of the pairs; the parts' outputs, joined in order, are the whole
    #[arg(long, value_name = "I/N", help_heading = "Input")]
    shard: Option<Shard>,

    /// Take the strings from this column of a CSV or TSV table with a header
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    column: Option<String>,

    /// Take those of the second input from this one
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    query_column: Option<String>,

    #[command(flatten)]
    pub(super) common: Common,
}

/// The flags that `distance` shares with `cluster`.
#[derive(Args)]
pub(super) struct NearFlags {
    /// Keep the pairs whose similarity, from 0 to 1, is at least S: 1 less their distance over their length
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    min_similarity: Option<f64>,

    /// The edits that count: osa adds swaps of neighbours, hamming has only substitutions, and indel only insertions and deletions
    #[arg(long, default_value = "levenshtein", value_parser = one_of::<Metric>(["levenshtein", "osa", "hamming", "indel"]))]
    metric: Metric,

    /// Ignore case in text too
    #[arg(short, long, conflicts_with = "case_sensitive")]
    pub(super) ignore_case: bool,

    /// Ignore case, accents, and Unicode's composed and compatible forms
    #[arg(long, conflicts_with = "case_sensitive")]
    fold: bool,
}

impl NearFlags {
    pub(super) fn apply(&self, options: EditOptions) -> EditOptions {
        let Self { min_similarity, metric, fold, .. } = *self;
        EditOptions { min_similarity, metric, fold, ..options }
    }
}

#[derive(Args)]
struct EditFlags {
    /// Leave out pairs that are more than K edits apart, which is faster
    #[arg(long, value_name = "K")]
    max_distance: Option<u64>,

    /// The method for edits; the classic ones run on the CPU in global mode, and give the same output
    #[arg(long, default_value = "auto", value_parser = one_of::<Algorithm>(["auto", "needleman-wunsch", "masek-paterson"]))]
    algorithm: Algorithm,
}

#[derive(Args)]
struct ScoreFlags {
    /// How much to align: all of both, the query to a start or a stretch of the target, the best
    /// stretches of both, or all but their overhanging ends [default: global]
    #[arg(long, value_parser = one_of::<Mode>(["global", "prefix", "infix", "local", "overlap"]))]
    mode: Option<Mode>,

    /// blastn, minimap2, blosum45|50|62|80|90, pam30|70|250, or a file with a matrix in NCBI's format
    /// [default: blosum62 for protein, else blastn]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Scoring")]
    scoring: Option<PathBuf>,

    /// The score of two equal letters
    #[arg(long = "match", value_name = "N", value_parser = size, allow_negative_numbers = true, help_heading = "Scoring")]
    reward: Option<u32>,

    /// The penalty for two unequal letters
    #[arg(long, value_name = "N", value_parser = size, allow_negative_numbers = true, help_heading = "Scoring")]
    mismatch: Option<u32>,

    /// A gap of n letters costs O + n E, or O2 + n E2 if that is less
    #[arg(long, value_name = "O[,O2]", value_parser = sizes, allow_hyphen_values = true, help_heading = "Scoring")]
    gap_open: Option<Sizes>,

    /// The penalty for each letter of a gap, the first one too
    #[arg(long, value_name = "E[,E2]", value_parser = sizes, allow_hyphen_values = true, help_heading = "Scoring")]
    gap_extend: Option<Sizes>,

    /// Leave out pairs that score less than S
    #[arg(long, value_name = "S", allow_negative_numbers = true, help_heading = "Scoring")]
    min_score: Option<i64>,

    /// Leave out local alignments with a greater E-value [default: 10 in BLAST's format]
    #[arg(long, value_name = "E", allow_negative_numbers = true, help_heading = "Scoring")]
    max_evalue: Option<f64>,
}

/// One value of a flag, which clap would take for several if it saw the vector.
type Sizes = Vec<u32>;

fn size(text: &str) -> Result<u32, &'static str> {
    text.trim()
        .parse()
        .or(Err("scores and penalties are whole numbers up to 100000, with no minus sign"))
}

fn sizes(text: &str) -> Result<Sizes, &'static str> {
    text.split(',').map(size).collect()
}

#[derive(Args)]
pub(super) struct DistanceArguments {
    /// How much of the target to align: all, some start, or some stretch [default: global]
    #[arg(long, value_parser = one_of::<Mode>(["global", "prefix", "infix"]))]
    mode: Option<Mode>,

    #[command(flatten)]
    edits: EditFlags,

    #[command(flatten)]
    near: NearFlags,

    /// Add the columns target_text and query_text
    #[arg(long, help_heading = "Output")]
    show: bool,

    #[command(flatten)]
    pub(super) pairs: PairFlags,
}

#[derive(Args)]
pub(super) struct ScoreArguments {
    /// Add the columns target_text and query_text
    #[arg(long, help_heading = "Output")]
    show: bool,

    #[command(flatten)]
    scores: ScoreFlags,

    #[command(flatten)]
    pub(super) pairs: PairFlags,
}

#[derive(Args)]
pub(super) struct AlignArguments {
    /// Write = and X in CIGARs, in place of M
    #[arg(long)]
    eqx: bool,

    #[command(flatten)]
    edits: EditFlags,

    #[command(flatten)]
    scores: ScoreFlags,

    #[command(flatten)]
    pub(super) pairs: PairFlags,
}

pub(super) fn distance(arguments: &DistanceArguments) -> Result<()> {
    let DistanceArguments { mode, ref edits, ref near, show, ref pairs } = *arguments;
    let (edit_options, ignore_case) = (near.apply(edits.options()), near.ignore_case);
    pairs.run(
        Compare { mode, edit_options, ignore_case, show, ..Compare::new() },
        Compare::distances,
    )
}

pub(super) fn score(ScoreArguments { show, scores, pairs }: &ScoreArguments) -> Result<()> {
    pairs.run(Compare { show: *show, ..scores.job()? }, Compare::scores)
}

pub(super) fn align(AlignArguments { eqx, edits, scores, pairs }: &AlignArguments) -> Result<()> {
    pairs.run(
        Compare { eqx: *eqx, edit_options: edits.options(), ..scores.job()? },
        Compare::alignments,
    )
}

impl EditFlags {
    fn options(&self) -> EditOptions {
        EditOptions {
            max_distance: self.max_distance,
            algorithm: self.algorithm,
            ..EditOptions::default()
        }
    }
}

impl ScoreFlags {
    fn job(&self) -> Result<Compare> {
        let Self { mode, reward, mismatch, min_score, max_evalue, .. } = *self;
        let score_options = ScoreOptions {
            scoring: self.scoring.as_ref().map(Scoring::load).transpose()?,
            r#match: reward,
            mismatch,
            gap_open: self.gap_open.clone().unwrap_or_default(),
            gap_extend: self.gap_extend.clone().unwrap_or_default(),
            min_score,
            max_evalue,
        };
        Ok(Compare { mode, score_options, ..Compare::new() })
    }
}

impl PairFlags {
    fn run(
        &self,
        job: Compare,
        run: fn(&Compare, &Engine, &Inputs, Output<'static>) -> crate::Result<()>,
    ) -> Result<()> {
        let Self { ref files, top, strand, shard, ref common, .. } = *self;
        let pairing = match self {
            Self { all_pairs: true, .. } => Pairing::All,
            Self { interleaved: true, .. } => Pairing::Interleaved,
            _ => Pairing::Matched,
        };
        let (job, inputs) = (
            Compare {
                pairing,
                top,
                strand,
                column: self.column.clone(),
                query_column: self.query_column.clone(),
                ..job
            },
            Inputs { shard, ..common.lines(files)? },
        );
        let output = common.output()?;
        watched(common, true, |engine| run(&job, engine, &inputs, output))
    }
}
