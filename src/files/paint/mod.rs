//! `paint` over image files: decode, turn upright, paint, encode.

mod batch;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::output::Output;
use crate::formats::image::decode::Stored;
use crate::formats::image::encode::ImageFormat;
use crate::formats::image::signature;
use crate::io::source::Source;
use crate::option::options;
use crate::paint::Brush;
use crate::{Engine, Error, Result, Stage};

options! {
    /// Paints image files.
    ///
    /// It reads PNG, JPEG, WebP, TIFF, GIF and BMP of up to 2^30 pixels, recognised by content. EXIF
    /// orientation is applied, samples of more than 8 bits are reduced, and of several frames the first
    /// is taken. The ICC profile is kept where it still describes the pixels, and no other metadata.
    /// The engine's monitor gets a note for each such loss of samples, frames or profile.
    ///
    /// A painting names lanework as its software. Any other file is replaced only under [`Self::force`].
    ///
    /// ```
    /// use lanework::files::{Output, Paint, Source};
    /// use lanework::{Engine, paint::Brush};
    ///
    /// let dot = b"GIF87a\x01\0\x01\0\x80\0\0\xff\0\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    /// let mut png = Vec::new();
    /// Paint::new(Brush::new()).run(&Engine::auto(), &Source::bytes(*dot), Output::writer(&mut png))?;
    /// assert!(png.starts_with(b"\x89PNG"));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Paint {
        /// The format of the painting, unless its name is to say.
        pub format: Option<ImageFormat>,
        /// The quality of JPEG output.
        pub quality: u8,
        /// Whether an output may replace a file that is no painting.
        pub force: bool,
    }
    others {
        pub(crate) brush: Brush,
    }
}

impl Paint {
    /// A job with this brush.
    pub fn new(brush: Brush) -> Self {
        Self { brush, format: None, quality: 90, force: false }
    }

    /// The format of the painting. By default a file's extension picks it, and without one it is PNG.
    pub fn format(mut self, format: ImageFormat) -> Self {
        self.format = Some(format);
        self
    }

    /// The quality of JPEG output, from 1 to 100. The default is 90. The other formats are lossless.
    pub fn quality(mut self, quality: u8) -> Self {
        self.quality = quality;
        self
    }

    /// Whether an output may replace a file that is no painting. By default it may not.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Paints one image, in up to four times the memory of its pixels. The encoder of WebP
    /// adds up to 8 bytes for each pixel that it writes.
    ///
    /// # Errors
    /// When an option is out of range, the input is no image, damaged, or too large for the limit
    /// or the engine's memory, the output is the input or another file that is no painting, it
    /// cannot hold the size or transparency, reading, writing or the GPU fails, or the job is
    /// cancelled.
    pub fn run(&self, engine: &Engine, input: &Source, output: Output<'_>) -> Result<()> {
        self.one(engine, input, output, None)
    }

    /// Like [`Self::run`], and also writes the original and the painting side by side to
    /// `comparison`. Its own extension picks its format, if it names one.
    ///
    /// # Errors
    /// As [`Self::run`], and when both outputs are one file.
    ///
    /// ```
    /// # use lanework::files::{ImageFormat, Output, Paint, Source};
    /// # use lanework::{Engine, paint::Brush};
    /// let job = Paint::new(Brush::new()).format(ImageFormat::Jpeg).quality(75);
    /// let (photo, mut painting, mut both) = (Source::path("docs/paint.jpg"), Vec::new(), Vec::new());
    /// let (alone, beside) = (Output::writer(&mut painting), Output::writer(&mut both));
    /// job.run_and_compare(&Engine::auto(), &photo, alone, beside)?;
    /// assert!(both.len() > painting.len());
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn run_and_compare(
        &self,
        engine: &Engine,
        input: &Source,
        output: Output<'_>,
        comparison: Output<'_>,
    ) -> Result<()> {
        self.one(engine, input, output, Some(comparison))
    }

    fn check(&self) -> Result<()> {
        if !(1..=100).contains(&self.quality) {
            let reason = format!("the quality must be from 1 to 100, not {}", self.quality);
            return Err(Error::invalid(reason));
        }
        self.brush.check()
    }

    fn check_replaceable(&self, engine: &Engine, output: &Path) -> Result<()> {
        if self.force { Ok(()) } else { signature::check_replaceable(engine, output) }
    }

    fn one<'b>(
        &self,
        engine: &Engine,
        input: &Source,
        output: Output<'_>,
        comparison: Option<Output<'b>>,
    ) -> Result<()> {
        self.check()?;
        for output in [&output].into_iter().chain(&comparison) {
            output.to.check_apart_from(std::slice::from_ref(input))?;
            if output.to.is_terminal {
                return Err(Error::invalid("an image cannot be written to a terminal"));
            }
        }
        if let Some(comparison) = &comparison {
            output.to.check_distinct(&comparison.to, "the painting and the comparison")?;
        }
        let format = self.format.map_or_else(|| ImageFormat::for_output(&output.to), Ok)?;
        let with_format = |output: Output<'b>| {
            let own =
                ImageFormat::for_output(&output.to).or_else(|error| self.format.ok_or(error))?;
            Ok((own, output))
        };
        let comparison = comparison.map(with_format).transpose()?;
        for (format, output) in [(format, &output)]
            .into_iter()
            .chain(comparison.iter().map(|(format, output)| (*format, output)))
        {
            output.check_name(format)?;
            output
                .to
                .path
                .as_deref()
                .map_or(Ok(()), |path| self.check_replaceable(engine, path))?;
        }
        let stored = engine.monitor().time(Stage::Reading, || Stored::read(engine, input))?;
        engine.monitor().expect(Some(stored.decoded_bytes()));
        self.convert(engine, stored, format, output, comparison)
    }

    /// Reports the pixels' bytes as progress, a third after each step.
    fn convert(
        &self,
        engine: &Engine,
        stored: Stored,
        format: ImageFormat,
        mut output: Output<'_>,
        comparison: Option<(ImageFormat, Output<'_>)>,
    ) -> Result<()> {
        let (monitor, bytes) = (engine.monitor(), stored.decoded_bytes());
        let original = monitor.time(Stage::Reading, || stored.decode(monitor))?;
        format.check(&original, 1, &output.to.name)?;
        comparison
            .iter()
            .try_for_each(|(format, output)| format.check(&original, 2, &output.to.name))?;
        monitor.advance(bytes / 3);

        let painting =
            original.with_pixels(self.brush.on_host(engine, original.image()?, |_| ())?);
        monitor.advance(bytes / 3);

        let comparison = comparison.map(|to| (to, original.beside(&painting)));
        monitor.time(Stage::Writing, || {
            let written = format.write(painting, self.quality, monitor, &mut output.to);
            let Some(((format, mut other), both)) = comparison else {
                return written.and_then(|()| output.finish());
            };
            format.write(both, self.quality, monitor, &mut other.to)?;
            output.finish_with(written, other)
        })?;
        monitor.advance(bytes - bytes / 3 * 2);
        Ok(())
    }
}
