//! From an image file to a picture, with its size checked from the header first.

use std::fmt::Display;
use std::io::{Cursor, Read};

use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{
    AnimationDecoder, ColorType, DynamicImage, GrayImage, ImageDecoder, ImageFormat as Codec,
    ImageReader, ImageResult, Limits, RgbImage,
};
use tiff::tags::Tag;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::picture::Picture;
use crate::files::write::printable;
use crate::files::{Source, read};
use crate::paint::Channels;
use crate::{Engine, Error, Monitor, Result};

const MOST_PIXELS: u64 = 1 << 30;
/// A decoder, or the turn upright, holds two copies of the pixels beside the file. So does painting
/// beside the histograms.
pub(super) const COPIES: u64 = 4;
/// Enough to tell the formats apart.
const MAGIC_BYTES: usize = 16;

/// An image file in memory, whose header is sound.
pub(super) struct Stored {
    file: File,
    decoded_bytes: u64,
    has_alpha: bool,
}

struct File {
    name: String,
    bytes: Vec<u8>,
    codec: Codec,
    memory: u64,
}

impl Stored {
    pub(super) fn read(engine: &Engine, source: &Source) -> Result<Self> {
        let file = File::read(source, engine.memory() as u64)?;
        let header = file.decoder().map_err(|cause| file.damage("the header", cause))?;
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
            return Err(Error::Memory { reason: format!("{size} need a --memory of {needed}M") });
        }
        Ok(Self { file, decoded_bytes, has_alpha })
    }

    pub(super) fn decoded_bytes(&self) -> u64 {
        self.decoded_bytes
    }

    pub(super) fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    pub(super) fn decode(self, monitor: &Monitor) -> Result<Picture> {
        let file = self.file;
        let damage = |cause: &dyn Display| file.damage("the pixels", cause);
        let mut decoder = file.decoder().map_err(|cause| damage(&cause))?;
        let orientation = decoder.orientation().map_err(|cause| damage(&cause))?;
        let profile = match file.codec {
            // `image` silently drops a TIFF's profile if that is large beside the pixels.
            Codec::Tiff => {
                file.tiff().and_then(|mut tiff| tiff.get_tag_u8_vec(Tag::IccProfile).ok())
            }
            _ => decoder.icc_profile().map_err(|cause| damage(&cause))?,
        };
        let colour = decoder.color_type();
        let has_more_frames = file.has_more_frames();
        let image = if file.codec == Codec::Jpeg {
            strict_jpeg(&file.bytes, decoder).map_err(|cause| damage(&cause))?
        } else {
            DynamicImage::from_decoder(decoder).map_err(|cause| damage(&cause))?
        };
        let File { name, bytes, .. } = file;
        drop(bytes);

        if has_more_frames {
            monitor.note(&format!("{name} has several frames or pages; only the first is painted"));
        }
        let bits = colour.bits_per_pixel() / u16::from(colour.channel_count());
        if bits > 8 {
            monitor.note(&format!("{name} has {bits}-bit samples, which are reduced to 8 bits"));
        }
        let (channels, mut image): (_, DynamicImage) =
            match (colour.has_color(), colour.has_alpha()) {
                (false, false) => (Channels::Grey, image.into_luma8().into()),
                (false, true) => (Channels::GreyAlpha, image.into_luma_alpha8().into()),
                (true, false) => (Channels::Rgb, image.into_rgb8().into()),
                (true, true) => (Channels::Rgba, image.into_rgba8().into()),
            };
        image.apply_orientation(orientation);
        let (width, height) = (image.width() as usize, image.height() as usize);
        Ok(Picture { name, width, height, channels, pixels: image.into_bytes(), profile })
    }
}

impl File {
    fn read(source: &Source, memory: u64) -> Result<Self> {
        let (name, mut bytes) = (source.name(), Vec::new());
        let failure = |at: usize, cause| read::failure(source, format!("byte {at}"), cause);
        let mut reader = source.reader()?.decompressed().map_err(|cause| failure(0, cause))?;
        let codec =
            image::guess_format(reader.peek(MAGIC_BYTES)).ok().filter(Codec::reading_enabled);
        let Some(codec) = codec else {
            reader.early_failure(failure)?;
            return Err(Error::invalid(format!(
                "{name} is not a PNG, JPEG, WebP, TIFF, GIF or BMP image"
            )));
        };
        reader.take(memory).read_to_end(&mut bytes).map_err(|cause| failure(bytes.len(), cause))?;
        if bytes.len() as u64 == memory {
            return Err(Error::Memory { reason: format!("{name} is larger than --memory") });
        }
        Ok(Self { name, bytes, codec, memory })
    }

    fn decoder(&self) -> ImageResult<impl ImageDecoder> {
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(self.memory);
        let mut reader = ImageReader::with_format(Cursor::new(&self.bytes), self.codec);
        reader.limits(limits);
        reader.into_decoder()
    }

    fn tiff(&self) -> Option<tiff::decoder::Decoder<Cursor<&[u8]>>> {
        tiff::decoder::Decoder::new(Cursor::new(&self.bytes[..])).ok()
    }

    fn has_more_frames(&self) -> bool {
        let bytes = Cursor::new(&self.bytes);
        match self.codec {
            Codec::Png => PngDecoder::new(bytes).and_then(|png| png.is_apng()).unwrap_or(false),
            Codec::WebP => WebPDecoder::new(bytes).is_ok_and(|webp| webp.has_animation()),
            Codec::Gif => {
                GifDecoder::new(bytes).is_ok_and(|gif| gif.into_frames().nth(1).is_some())
            }
            Codec::Tiff => self.tiff().is_some_and(|tiff| tiff.more_images()),
            _ => false,
        }
    }

    fn damage(&self, place: &str, cause: impl Display) -> Error {
        let (format, cause) = (format!("{:?}", self.codec).to_uppercase(), cause.to_string());
        let cause = printable(cause.trim().as_bytes());
        Error::Damaged {
            name: self.name.clone(),
            place: place.to_owned(),
            cause: format!(
                "the {format} is truncated, corrupt or of an unsupported kind ({cause})"
            ),
        }
    }
}

/// `image` runs this decoder leniently, and so fills what a damaged file lacks with grey.
fn strict_jpeg(bytes: &[u8], header: impl ImageDecoder) -> Result<DynamicImage, String> {
    let ((width, height), is_grey) = (header.dimensions(), header.color_type() == ColorType::L8);
    drop(header);
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(width as usize)
        .set_max_height(height as usize)
        .jpeg_set_out_colorspace(if is_grey { ColorSpace::Luma } else { ColorSpace::RGB });
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    let pixels = decoder.decode().map_err(|cause| cause.to_string())?;
    let image = match is_grey {
        true => GrayImage::from_raw(width, height, pixels).map(DynamicImage::from),
        false => RgbImage::from_raw(width, height, pixels).map(DynamicImage::from),
    };
    image.ok_or_else(|| "too few pixels".to_owned())
}
