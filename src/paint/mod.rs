//! An oil-paint filter: each pixel takes the mean colour of the commonest brightness around it.
//!
//! Pixels are sorted into bins by brightness. A pixel's window is the square of side
//! `2 * radius + 1` around it, clipped at the image's edge. The most frequent bin in the window
//! wins, the lowest on a tie, and the pixel becomes the mean of the window's pixels in that bin.
//! Alpha is copied through, and has no bearing on the colours.

mod cpu;
mod cuda;
mod host;
mod image;
mod layout;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;
mod types;

pub use image::{Channels, Image};

use crate::engine::Place;
use crate::{Column, Engine, Error, Result};
use types::{Binning, LARGEST_RADIUS, Rule};

const ALGORITHM: &str = "sliding histograms";

/// The size of the window, and the binning. The default is a radius of 5 and 20 levels.
///
/// ```
/// use lanework::Engine;
/// use lanework::paint::{Brush, Channels, Image};
///
/// let image = Image::new(&[10, 20, 200, 30, 255], 5, 1, Channels::Grey)?;
/// let painted = Brush::new().radius(1).levels(2).paint(&Engine::auto(), image)?;
/// assert_eq!(painted.to_host()?, [15, 15, 25, 227, 30]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Brush {
    radius: u32,
    binning: Binning,
}

impl Default for Brush {
    fn default() -> Self {
        Self { radius: 5, binning: Binning::Levels(20) }
    }
}

impl Brush {
    /// The default brush.
    pub fn new() -> Self {
        Self::default()
    }

    /// How far the window reaches from its pixel, from 1 to 1,000.
    pub fn radius(mut self, radius: u32) -> Self {
        self.radius = radius;
        self
    }

    /// So many bins, from 1 to 256, in place of any earlier binning.
    ///
    /// A pixel's bin is `min((R + G + B) * levels / 765, levels - 1)`, where grey counts as
    /// R = G = B. Means are rounded down.
    pub fn levels(mut self, levels: u32) -> Self {
        self.binning = Binning::Levels(levels);
        self
    }

    /// The bins of OpenCV's `xphoto::oilPainting` with this `dynRatio`, from 1 to 127, in place of
    /// any earlier binning. Up to a radius of 127 the result is OpenCV's, bit for bit.
    ///
    /// Grey is `(9798 R + 19235 G + 3735 B + 16384) >> 15`, and the bin is `grey * (1.0 / ratio)`
    /// in doubles, rounded half to even. Means are rounded half to even, but down in a grey image.
    ///
    /// ```
    /// # use lanework::{Engine, paint::{Brush, Channels, Image}};
    /// let image = Image::new(&[10, 10, 200], 3, 1, Channels::Grey)?;
    /// let painted = Brush::new().radius(1).opencv_ratio(13).paint(&Engine::auto(), image)?;
    /// assert_eq!(painted.to_host()?, [10, 10, 10]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn opencv_ratio(mut self, ratio: u32) -> Self {
        self.binning = Binning::OpenCv(ratio);
        self
    }

    /// The painting, with the image's size and channels, and with no gaps between its rows.
    ///
    /// The time grows with the pixels and the bins, and on the CPU little with the radius. A GPU
    /// slows down beyond a radius of 100, and works in four further bytes for each pixel, or
    /// eight with more than 20 bins.
    ///
    /// # Errors
    /// When an option is out of its range, the GPU fails, the image is on another device than the
    /// engine, or the job is cancelled.
    pub fn paint(&self, engine: &Engine, image: Image<'_>) -> Result<Column<u8>> {
        self.check()?;
        let (monitor, shape) = (engine.monitor(), image.shape);
        let bytes = shape.row_bytes() * shape.height;
        let Place::Device(pixels) = image.pixels.0 else {
            monitor.expect(Some(bytes as u64));
            return self.on_host(engine, image, |done| monitor.advance(done)).map(Column::from);
        };
        monitor.algorithm(ALGORITHM);
        let painted = engine.on_resident(pixels, |queue| match bytes {
            0 => queue.alloc(0),
            _ => {
                cuda::paint(queue, &self.rule(shape.channels), shape, pixels.span, 0..shape.height)
            }
        });
        painted.map(Column::resident)
    }

    /// For an image in host memory and a checked brush. `advance` hears of the bytes that are done.
    pub(crate) fn on_host(
        &self,
        engine: &Engine,
        image: Image<'_>,
        advance: impl Fn(u64) + Sync,
    ) -> Result<Vec<u8>> {
        let Place::Host(pixels) = image.pixels.0 else { unreachable!("the image is on a GPU") };
        engine.monitor().algorithm(ALGORITHM);
        host::paint(engine, &self.rule(image.shape.channels), image.shape, pixels, advance)
    }

    fn rule(&self, channels: Channels) -> Rule {
        Rule::new(self.radius, self.binning, channels)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let binning = match self.binning {
            Binning::Levels(levels) => ("number of levels", levels, 256),
            Binning::OpenCv(ratio) => ("OpenCV ratio", ratio, 127),
        };
        for (name, value, most) in [("radius", self.radius, LARGEST_RADIUS), binning] {
            if !(1..=most).contains(&value) {
                let reason = format!("the {name} must be from 1 to {most}, not {value}");
                return Err(Error::invalid(reason));
            }
        }
        Ok(())
    }
}
