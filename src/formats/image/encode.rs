//! The formats that a picture is written in, and what each can hold.

use std::io::{self, BufWriter, Cursor, Write};
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;
use image::{ColorType, ImageEncoder, ImageError, ImageResult};
use tiff::encoder::colortype::{self, Gray8, RGB8, RGBA8};
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder};
use tiff::tags::{ExtraSamples, Predictor, Tag};

use super::picture::Picture;
use super::signature;
use crate::io::destination::Destination;
use crate::names::names;
use crate::option::FORMAT;
use crate::paint::Channels;
use crate::{Error, Monitor, Result};

/// A format that paintings are written in. It parses from its name or an extension of its files in
/// any case, and prints as its name in lower case.
///
/// ```
/// use lanework::files::ImageFormat;
///
/// assert_eq!("JPG".parse::<ImageFormat>()?.to_string(), "jpeg");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageFormat {
    /// PNG.
    Png,
    /// JPEG, which has no transparency, and sides of up to 65,500 pixels.
    Jpeg,
    /// Lossless WebP, which stores grey as colour, and has sides of up to 16,383 pixels.
    Webp,
    /// TIFF with Deflate. Grey with alpha is stored as colour.
    Tiff,
}

names!(
    ImageFormat,
    "image format",
    Png = "png",
    Jpeg = "jpeg" | "jpg" | "jfif",
    Webp = "webp",
    Tiff = "tiff" | "tif",
);

impl ImageFormat {
    pub(crate) fn by_extension(path: &Path) -> Option<Self> {
        path.extension()?.to_str()?.parse().ok()
    }

    pub(crate) fn for_output(output: &Destination<'_>) -> Result<Self> {
        output
            .path
            .as_deref()
            .filter(|path| path.extension().is_some())
            .map_or(Some(Self::Png), Self::by_extension)
            .ok_or_else(|| {
                let name = &output.name;
                Error::invalid(format!(
                    "{name}: the name must end in .png, .jpg, .webp or .tiff, or give {FORMAT}"
                ))
            })
    }

    pub(crate) fn extension(self) -> String {
        if self == Self::Jpeg { "jpg".to_owned() } else { self.to_string() }
    }

    pub(crate) fn check_transparency(self, picture: &Picture, output: &str) -> Result<()> {
        if self == Self::Jpeg && picture.is_transparent() {
            return Err(Error::invalid(format!(
                "{} has transparency, which the JPEG {output} cannot hold; use PNG, WebP or TIFF",
                picture.name
            )));
        }
        Ok(())
    }

    /// Refuses what cannot hold so many copies of the picture side by side.
    pub(crate) fn check(self, picture: &Picture, copies: usize, output: &str) -> Result<()> {
        let (width, height) = (copies * picture.width, picture.height);
        let fits = match self {
            Self::Png => width <= i32::MAX as usize,
            Self::Jpeg => width.max(height) <= 65_500,
            Self::Webp => width.max(height) <= 16_383,
            // Its offsets have 32 bits, and the tags need room too.
            Self::Tiff => {
                width * height * self.stored_channels(picture.channels).count() <= 4_200_000_000
            }
        };
        if !fits {
            return Err(Error::invalid(format!(
                "{output}: {width} x {height} pixels are too many for {self}"
            )));
        }
        self.check_transparency(picture, output)
    }

    fn stored_channels(self, channels: Channels) -> Channels {
        match (self, channels) {
            (Self::Webp, Channels::Grey) => Channels::Rgb,
            (Self::Webp | Self::Tiff, Channels::GreyAlpha) => Channels::Rgba,
            _ => channels,
        }
    }

    /// Writes a picture that has passed [`Self::check`].
    pub(crate) fn write(
        self,
        mut picture: Picture,
        quality: u8,
        monitor: &Monitor,
        output: &mut Destination<'_>,
    ) -> Result<()> {
        monitor.check()?;
        // A profile names its colour space at this place of its header.
        let space =
            if self.stored_channels(picture.channels).colours() == 1 { b"GRAY" } else { b"RGB " };
        if picture.profile.take_if(|profile| profile.get(16..20) != Some(space)).is_some() {
            let name = &picture.name;
            monitor.note(&format!("the ICC profile of {name} is for another colour space than the output's, and is left out"));
        }
        output.write_with(|sink| {
            let mut sink = BufWriter::new(sink);
            let encoded = self.encode(picture, quality, &mut sink);
            // First, since the PNG encoder loses the kind of a failure, such as a closed pipe.
            sink.flush()?;
            encoded.map_err(|error| match error {
                ImageError::IoError(cause) => cause,
                _ => io::Error::other(error),
            })
        })
    }

    fn encode(self, mut picture: Picture, quality: u8, sink: &mut impl Write) -> ImageResult<()> {
        match self {
            Self::Png => encode(picture, PngEncoder::new(sink)),
            Self::Jpeg => {
                encode(picture.without_alpha(), JpegEncoder::new_with_quality(sink, quality))
            }
            Self::Webp => encode(picture, WebPEncoder::new_lossless(sink)),
            Self::Tiff => {
                if picture.channels == Channels::GreyAlpha {
                    let pixels = picture.pixels.as_chunks().0.iter();
                    picture.pixels =
                        pixels.flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect();
                    picture.channels = Channels::Rgba;
                }
                // The encoder goes back to fill in offsets, which a pipe would not allow.
                let mut file = Cursor::new(Vec::new());
                match picture.channels {
                    Channels::Grey => encode_tiff::<Gray8>(picture, &mut file),
                    Channels::Rgb => encode_tiff::<RGB8>(picture, &mut file),
                    _ => encode_tiff::<RGBA8>(picture, &mut file),
                }
                .map_err(io::Error::other)?;
                Ok(sink.write_all(file.get_ref())?)
            }
        }
    }
}

fn encode(picture: Picture, mut encoder: impl ImageEncoder) -> ImageResult<()> {
    if let Some(profile) = picture.profile {
        encoder.set_icc_profile(profile).map_err(ImageError::Unsupported)?;
    }
    encoder.set_exif_metadata(signature::exif()).map_err(ImageError::Unsupported)?;
    let colour = match picture.channels {
        Channels::Grey => ColorType::L8,
        Channels::GreyAlpha => ColorType::La8,
        Channels::Rgb => ColorType::Rgb8,
        Channels::Rgba => ColorType::Rgba8,
    };
    encoder.write_image(&picture.pixels, picture.width as u32, picture.height as u32, colour.into())
}

/// Not through `image`, which neither compresses nor says that a fourth channel is alpha.
fn encode_tiff<C: colortype::ColorType<Inner = u8>>(
    picture: Picture,
    file: &mut Cursor<Vec<u8>>,
) -> tiff::TiffResult<()> {
    let mut encoder = TiffEncoder::new(file)?
        .with_compression(Compression::Deflate(DeflateLevel::Fast))
        .with_predictor(Predictor::Horizontal);
    let mut image = encoder.new_image::<C>(picture.width as u32, picture.height as u32)?;
    if picture.channels.has_alpha() {
        image.encoder().write_tag(Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
    }
    if let Some(profile) = &picture.profile {
        image.encoder().write_tag(Tag::IccProfile, &profile[..])?;
    }
    image.encoder().write_tag(Tag::Software, signature::SOFTWARE)?;
    image.write_data(&picture.pixels)
}
