//! TIFF with a palette, which the `tiff` crate refuses. It is shown the indices as a grey image.

use std::io::{Cursor, Read};

use image::error::DecodingError;
use image::metadata::Orientation;
use image::{ColorType, ImageDecoder, ImageError, ImageFormat as Codec, ImageResult};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{PhotometricInterpretation, Tag};

pub(super) struct PaletteTiff {
    indices: Decoder<Cursor<Vec<u8>>>,
    /// All the reds, then the greens, then the blues.
    palette: Vec<u16>,
    dimensions: (u32, u32),
    bits: usize,
    has_alpha: bool,
}

fn damage(cause: impl ToString) -> ImageError {
    ImageError::Decoding(DecodingError::new(Codec::Tiff.into(), cause.to_string()))
}

impl PaletteTiff {
    /// `directory` is the offset of the file's first one.
    pub(super) fn new(mut file: impl Read, directory: u64) -> ImageResult<Self> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        declare_grey(&mut bytes, directory as usize).ok_or_else(|| damage("a tag is malformed"))?;
        let mut indices =
            Decoder::new(Cursor::new(bytes)).map_err(damage)?.with_limits(Limits::unlimited());
        let is_planar = indices.get_tag_u32(Tag::PlanarConfiguration).is_ok_and(|value| value == 2);
        let (bits, has_alpha) = match indices.colortype().map_err(damage)? {
            tiff::ColorType::Gray(bits @ (1 | 2 | 4 | 8 | 16)) => (bits.into(), false),
            tiff::ColorType::Multiband { bit_depth: 8, num_samples: 2 } if !is_planar => (8, true),
            _ => return Err(damage("its palette has indices of an unusual size")),
        };
        let palette = indices.get_tag_u16_vec(Tag::ColorMap).map_err(damage)?;
        if palette.len() != 3 << bits {
            return Err(damage("its palette has the wrong size"));
        }
        Ok(Self {
            dimensions: indices.dimensions().map_err(damage)?,
            indices,
            palette,
            bits,
            has_alpha,
        })
    }
}

/// Rewrites the directory's entry for the photometric interpretation.
fn declare_grey(file: &mut [u8], directory: usize) -> Option<()> {
    let to_bytes = if file.starts_with(b"MM") { u16::to_be_bytes } else { u16::to_le_bytes };
    // The sizes of the count of entries, of an entry and of what precedes its value, by version.
    let (count, entry, head) =
        if file.get(2..4)? == to_bytes(43) { (8, 20, 12) } else { (2, 12, 8) };
    let mut entries = file.get_mut(directory + count..)?.chunks_exact_mut(entry);
    let entry =
        entries.find(|entry| entry[..2] == to_bytes(Tag::PhotometricInterpretation.to_u16()))?;
    let [palette, grey] =
        [PhotometricInterpretation::RGBPalette, PhotometricInterpretation::BlackIsZero];
    let value = entry[head..].iter_mut().find(|byte| u16::from(**byte) == palette.to_u16())?;
    *value = grey.to_u16() as u8;
    Some(())
}

impl ImageDecoder for PaletteTiff {
    fn dimensions(&self) -> (u32, u32) {
        self.dimensions
    }

    fn color_type(&self) -> ColorType {
        if self.has_alpha { ColorType::Rgba8 } else { ColorType::Rgb8 }
    }

    fn orientation(&mut self) -> ImageResult<Orientation> {
        let value = self.indices.get_tag_unsigned(Tag::Orientation).ok();
        Ok(value.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms))
    }

    fn read_image(mut self, pixels: &mut [u8]) -> ImageResult<()> {
        let (bits, width) = (self.bits, self.dimensions.0 as usize);
        let (samples, channels) = if self.has_alpha { (2, 4) } else { (1, 3) };
        let decoded = self.indices.read_image().map_err(damage)?;
        // Small indices are packed from the top of a byte, and each row starts a new one.
        let sample = |y: usize, x: usize| match &decoded {
            DecodingResult::U8(bytes) => {
                let byte = bytes.get(y * (width * samples * bits).div_ceil(8) + x * bits / 8)?;
                Some(usize::from(byte << (x * bits % 8) >> (8 - bits)))
            }
            DecodingResult::U16(words) => words.get(y * width + x).map(|&word| word.into()),
            _ => None,
        };
        // Old programs wrote colours of 8 bits.
        let shift = if self.palette.iter().all(|&value| value < 256) { 0 } else { 8 };
        for (y, row) in pixels.chunks_mut(width * channels).enumerate() {
            for (x, pixel) in row.chunks_mut(channels).enumerate() {
                let own = sample(y, x * samples).zip(sample(y, (x + 1) * samples - 1));
                let (index, alpha) = own.ok_or_else(|| damage("too few pixels"))?;
                let colours = self.palette[index..]
                    .iter()
                    .step_by(1 << bits)
                    .map(|value| (value >> shift) as u8);
                pixel
                    .iter_mut()
                    .zip(colours.chain([alpha as u8]))
                    .for_each(|(to, value)| *to = value);
            }
        }
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, pixels: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(pixels)
    }
}
