//! From an image file to a picture, with its size checked from the header first.

use image::{DynamicImage, ImageDecoder, ImageResult};

use super::file::File;
use super::picture::Picture;
use super::quirks;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::paint::Channels;
use crate::{Engine, Error, Monitor, Result};

const MOST_PIXELS: u64 = 1 << 30;
/// A decoder, or the turn upright, holds two copies of the pixels beside the file. So does painting
/// beside the histograms.
pub(crate) const COPIES: u64 = 4;

/// An image file whose header is sound.
pub(crate) struct Stored {
    file: File,
    decoded_bytes: u64,
    has_alpha: bool,
}

impl Stored {
    pub(crate) fn read(engine: &Engine, source: &Source) -> Result<Self> {
        let file = File::new(source, engine.memory() as u64)?;
        let header = file.decoder().map_err(|cause| file.failure("the header", cause))?;
        let ((width, height), decoded_bytes) = (header.dimensions(), header.total_bytes());
        let has_alpha = header.color_type().has_alpha();
        drop(header);

        let size = format!("{}: {width} x {height} pixels", file.name);
        if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            return Err(Error::invalid(format!(
                "{size} are outside the limits of 1 and {MOST_PIXELS}"
            )));
        }
        if COPIES * decoded_bytes > file.memory {
            let needed = (COPIES * decoded_bytes).div_ceil(1 << 20);
            return Err(Error::Memory { reason: format!("{size} need a {MEMORY} of {needed}M") });
        }
        Ok(Self { file, decoded_bytes, has_alpha })
    }

    pub(crate) fn decoded_bytes(&self) -> u64 {
        self.decoded_bytes
    }

    pub(crate) fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    pub(crate) fn decode(self, monitor: &Monitor) -> Result<Picture> {
        decode(&self.file, monitor).map_err(|cause| self.file.failure("the pixels", cause))
    }
}

fn decode(file: &File, monitor: &Monitor) -> ImageResult<Picture> {
    let (name, mut decoder) = (file.name.clone(), file.decoder()?);
    let orientation = quirks::orientation(file, &mut decoder)?;
    let profile = quirks::profile(file, &mut decoder)?;
    let bits =
        decoder.color_type().bits_per_pixel() / u16::from(decoder.color_type().channel_count());
    let has_more_frames = quirks::has_more_frames(file)?;
    let image = quirks::pixels(file, decoder)?;
    if has_more_frames {
        monitor.note(&format!("{name} has several frames or pages; only the first is painted"));
    }
    if bits > 8 {
        monitor.note(&format!("{name} has {bits}-bit samples, which are reduced to 8 bits"));
    }

    let (channels, mut image): (_, DynamicImage) =
        match (image.color().has_color(), image.color().has_alpha()) {
            (false, false) => (Channels::Grey, image.into_luma8().into()),
            (false, true) => (Channels::GreyAlpha, image.into_luma_alpha8().into()),
            (true, false) => (Channels::Rgb, image.into_rgb8().into()),
            (true, true) => (Channels::Rgba, image.into_rgba8().into()),
        };
    image.apply_orientation(orientation);
    let (width, height) = (image.width() as usize, image.height() as usize);
    Ok(Picture { name, width, height, channels, pixels: image.into_bytes(), profile })
}
