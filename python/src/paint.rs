//! The oil-paint filter.

use lanework::paint::{Brush, Channels, Image};
use pyo3::prelude::*;

use crate::array::Array;
use crate::column::Column;
use crate::error::{Result, invalid};
use crate::options::Options;
use crate::runner::Runner;

/// With many bins, painting takes as long as so many passes over the pixels.
const PASSES: f64 = 20.0;

#[pyfunction]
pub(crate) fn paint(image: &Array, options: Options<'_>) -> Result<Column> {
    let (height, width, channels) = match image.shape[..] {
        [height, width] | [height, width, 1] => (height, width, Channels::Grey),
        [height, width, 2] => (height, width, Channels::GreyAlpha),
        [height, width, 3] => (height, width, Channels::Rgb),
        [height, width, 4] => (height, width, Channels::Rgba),
        ref shape => {
            return Err(invalid(format!(
                "an image has the shape (height, width), or (height, width, channels) with 1 to 4 \
                 channels, not {shape:?}"
            )));
        }
    };
    let (brush, runner) = (brush(&options)?, Runner::new(options, image.gpu)?);
    let pixels = Image::new(image.input()?, width, height, channels)?;
    Ok(runner.run(PASSES * image.scan_time(), |engine| brush.paint(engine, pixels))?.into())
}

pub(crate) fn brush(options: &Options<'_>) -> Result<Brush> {
    let brush = options.set(Brush::new(), "radius", Brush::radius)?;
    let brush = options.set(brush, "levels", Brush::levels)?;
    options.set(brush, "opencv_ratio", Brush::opencv_ratio)
}
