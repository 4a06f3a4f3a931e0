//! `lanework paint`, which shares only the engine's flags with the other commands.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValue;
use clap::{Args, value_parser};

use super::common::one_of;
use super::engine::EngineFlags;
use super::watch::watched_on;
use crate::files::{ImageFormat, Output, Paint, Source};
use crate::paint::Brush;

#[derive(Args)]
pub(super) struct PaintArguments {
    /// A PNG, JPEG, WebP, TIFF, GIF or BMP image and then the painting, either of which may be -;
    /// with --out-dir, any number of images
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// How far the brush reaches from each pixel
    #[arg(long, default_value = "5", value_parser = value_parser!(u32).range(1..=1000))]
    radius: u32,

    /// The number of bins of brightness; fewer give flatter patches
    #[arg(long, default_value = "20", value_parser = value_parser!(u32).range(1..=256))]
    levels: u32,

    /// Bin and round as OpenCV's oilPainting does with this dynRatio
    #[arg(long, value_name = "D", conflicts_with = "levels", value_parser = value_parser!(u32).range(1..=127))]
    opencv_ratio: Option<u32>,

    /// The painting, in place of the second argument
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Paint every input into this folder, under its own name
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "compare"], help_heading = "Output")]
    out_dir: Option<PathBuf>,

    /// Also write the original and the painting side by side
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    compare: Option<PathBuf>,

    /// Replace files that are no paintings of lanework's
    #[arg(long, help_heading = "Output")]
    force: bool,

    /// The painting's format [default: by its extension, or png]
    #[arg(long, value_parser = one_of::<ImageFormat>(["png".into(), PossibleValue::new("jpeg").alias("jpg"), "webp".into(), PossibleValue::new("tiff").alias("tif")]), help_heading = "Output")]
    format: Option<ImageFormat>,

    /// The quality of JPEG output; the other formats are lossless
    #[arg(long, default_value = "90", value_parser = value_parser!(u8).range(1..=100), help_heading = "Output")]
    quality: u8,

    #[command(flatten)]
    engine: EngineFlags,
}

pub(super) fn run(arguments: &PaintArguments) -> Result<()> {
    let PaintArguments { files, output, compare, engine: flags, .. } = arguments;
    let brush = Brush::new().radius(arguments.radius).levels(arguments.levels);
    let brush = arguments.opencv_ratio.into_iter().fold(brush, Brush::opencv_ratio);
    let PaintArguments { format, quality, force, .. } = *arguments;
    let job = Paint { format, quality, force, brush };

    if let Some(folder) = &arguments.out_dir {
        ensure!(
            !files.iter().any(|file| is_stream(file)),
            "--out-dir needs files with names, not -"
        );
        let outcomes = watched_on(flags, false, |engine| job.batch(engine, files, folder))?;
        let errors: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
        errors.iter().for_each(|error| _ = writeln!(io::stderr(), "lanework: {error}"));
        ensure!(
            errors.is_empty(),
            "{} of {} files could not be painted",
            errors.len(),
            files.len()
        );
        return Ok(());
    }

    let (([input, output], None) | ([input], Some(output))) = (&files[..], output) else {
        bail!("paint takes an INPUT and an OUTPUT, or any number of inputs with --out-dir");
    };
    let streams_twice = is_stream(output) && compare.as_deref().is_some_and(is_stream);
    ensure!(!streams_twice, "only one image can go to standard output");
    let open =
        |path: &Path| if is_stream(path) { Ok(Output::stdout()) } else { Output::file(path) };
    let (input, output, comparison) =
        (Source::path_or_stdin(input), open(output)?, compare.as_deref().map(open).transpose()?);
    watched_on(flags, false, |engine| match comparison {
        Some(comparison) => job.run_and_compare(engine, &input, output, comparison),
        None => job.run(engine, &input, output),
    })
}

fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}
