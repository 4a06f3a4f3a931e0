//! An image file of a known format, which decoders may open as often as they like.

use std::fs;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::PathBuf;

use image::{ImageDecoder, ImageError, ImageFormat as Codec, ImageReader, ImageResult, Limits};
use tiff::tags::{PhotometricInterpretation, Tag};

use super::palette::PaletteTiff;
use crate::io::escape::printable;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Error, Result};

/// Enough to tell the formats apart.
const MAGIC_BYTES: usize = 16;

pub(super) struct File {
    pub(super) name: String,
    pub(super) codec: Codec,
    /// The most that a decoder may allocate.
    pub(super) memory: u64,
    content: Content,
}

enum Content {
    Path(PathBuf),
    /// Of a stream or an archive, in which no decoder could seek.
    Bytes(Vec<u8>),
}

pub(super) trait Bytes: BufRead + Seek {}
impl<T: BufRead + Seek> Bytes for T {}

fn codec(magic: &[u8]) -> Option<Codec> {
    let is_big_tiff = magic.starts_with(b"II+\0") || magic.starts_with(b"MM\0+");
    image::guess_format(magic)
        .ok()
        .filter(Codec::reading_enabled)
        .or(is_big_tiff.then_some(Codec::Tiff))
}

impl File {
    pub(super) fn new(source: &Source, memory: u64) -> Result<Self> {
        let (name, mut reader) = (source.name(), source.reader()?);
        let path = source.as_path().filter(|path| path.is_file());
        if let (Some(path), Some(codec)) = (path, codec(reader.peek(MAGIC_BYTES))) {
            return Ok(Self { name, codec, memory, content: Content::Path(path.to_owned()) });
        }

        let failure = |at: usize, cause| source.failure(format!("byte {at}"), cause);
        let mut reader = reader.decompressed(true).map_err(|cause| failure(0, cause))?;
        let Some(codec) = codec(reader.peek(MAGIC_BYTES)) else {
            reader.early_failure(failure)?;
            let reason = format!("{name} is not a PNG, JPEG, WebP, TIFF, GIF or BMP image");
            return Err(Error::invalid(reason));
        };
        let mut bytes = Vec::new();
        reader.take(memory).read_to_end(&mut bytes).map_err(|cause| failure(bytes.len(), cause))?;
        if bytes.len() as u64 == memory {
            return Err(Error::Memory { reason: format!("{name} is larger than {MEMORY}") });
        }
        Ok(Self { name, codec, memory, content: Content::Bytes(bytes) })
    }

    pub(super) fn open(&self) -> io::Result<Box<dyn Bytes + '_>> {
        Ok(match &self.content {
            Content::Path(path) => Box::new(BufReader::new(fs::File::open(path)?)),
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes)),
        })
    }

    /// The tags of a TIFF.
    pub(super) fn tiff(&self) -> Option<tiff::decoder::Decoder<Box<dyn Bytes + '_>>> {
        (self.codec == Codec::Tiff).then(|| tiff::decoder::Decoder::new(self.open().ok()?).ok())?
    }

    pub(super) fn decoder(&self) -> ImageResult<Box<dyn ImageDecoder + '_>> {
        if let Some(mut tiff) = self.tiff()
            && tiff.get_tag_unsigned(Tag::PhotometricInterpretation).ok()
                == Some(PhotometricInterpretation::RGBPalette.to_u16())
            && let Some(directory) = tiff.ifd_pointer()
        {
            return Ok(Box::new(PaletteTiff::new(self.open()?.take(self.memory), directory.0)?));
        }
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(self.memory);
        let mut reader = ImageReader::with_format(self.open()?, self.codec);
        reader.limits(limits);
        Ok(Box::new(reader.into_decoder()?))
    }

    pub(super) fn failure(&self, place: &str, error: ImageError) -> Error {
        let (name, format) = (self.name.clone(), format!("{:?}", self.codec).to_uppercase());
        let detail = printable(error.to_string().trim().as_bytes());
        let cause = match error {
            ImageError::IoError(cause) if cause.raw_os_error().is_some() => {
                return Error::Io { name, cause };
            }
            ImageError::Unsupported(_) => {
                format!("this kind of {format} is not supported ({detail})")
            }
            _ => format!("the {format} is truncated or corrupt ({detail})"),
        };
        Error::Damaged { name, place: place.to_owned(), cause }
    }
}
