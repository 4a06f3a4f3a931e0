//! What the `image` crate's decoders would pass over in silence.

use std::io::{self, Read};

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::error::{DecodingError, UnsupportedError, UnsupportedErrorKind};
use image::metadata::Orientation;
use image::{
    AnimationDecoder, ColorType, DynamicImage, GrayImage, ImageDecoder, ImageError,
    ImageFormat as Codec, ImageResult, RgbImage,
};
use tiff::tags::{ExtraSamples, Tag};
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::file::File;
use super::jpeg;

pub(super) fn orientation(
    file: &File,
    decoder: &mut impl ImageDecoder,
) -> ImageResult<Orientation> {
    let late = || (file.codec == Codec::Png).then(|| exif_behind_pixels(file).ok())?;
    let Some(exif) = decoder.exif_metadata()?.or_else(late) else { return decoder.orientation() };
    // Some writers of WebP keep the mark that EXIF has in a JPEG.
    let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif);
    Ok(Orientation::from_exif_chunk(exif).unwrap_or(Orientation::NoTransforms))
}

/// Walks a PNG's chunks: a length, a name, the content and a checksum.
fn exif_behind_pixels(file: &File) -> io::Result<Vec<u8>> {
    let (mut png, mut head, mut exif) = (file.open()?, [[0; 4]; 2], Vec::new());
    png.seek_relative(8)?;
    loop {
        png.read_exact(head.as_flattened_mut())?;
        let len = u32::from_be_bytes(head[0]);
        if &head[1] == b"eXIf" {
            return png.take(len.into()).read_to_end(&mut exif).map(|_| exif);
        }
        png.seek_relative(i64::from(len) + 4)?;
    }
}

pub(super) fn profile(
    file: &File,
    decoder: &mut impl ImageDecoder,
) -> ImageResult<Option<Vec<u8>>> {
    match file.tiff() {
        // The other way drops a profile that is large beside the pixels.
        Some(mut tiff) => Ok(tiff.get_tag_u8_vec(Tag::IccProfile).ok()),
        None => decoder.icc_profile(),
    }
}

pub(super) fn has_more_frames(file: &File) -> ImageResult<bool> {
    Ok(match file.codec {
        Codec::Png => PngDecoder::new(file.open()?)?.is_apng()?,
        Codec::WebP => WebPDecoder::new(file.open()?)?.has_animation(),
        Codec::Gif => GifDecoder::new(file.open()?)?.into_frames().nth(1).is_some(),
        _ => file.tiff().is_some_and(|tiff| tiff.more_images()),
    })
}

pub(super) fn pixels(file: &File, decoder: impl ImageDecoder) -> ImageResult<DynamicImage> {
    if file.codec == Codec::Jpeg {
        return strict_jpeg(file, decoder);
    }
    let tag = |tag| file.tiff()?.get_tag_u16_vec(tag).ok()?.first().copied();
    if tag(Tag::FillOrder) == Some(2) {
        let kind = UnsupportedErrorKind::GenericFeature("reversed bits".to_owned());
        return Err(ImageError::Unsupported(UnsupportedError::from_format_and_kind(
            Codec::Tiff.into(),
            kind,
        )));
    }
    let mut image = DynamicImage::from_decoder(decoder)?;
    if tag(Tag::ExtraSamples) == Some(ExtraSamples::AssociatedAlpha.to_u16()) {
        let mut rgba = image.into_rgba8();
        for [colours @ .., alpha] in rgba.as_chunks_mut::<4>().0 {
            let alpha = u16::from(*alpha).max(1);
            *colours = colours
                .map(|colour| ((u16::from(colour) * 255 + alpha / 2) / alpha).min(255) as u8);
        }
        image = rgba.into();
    }
    // These formats have no type for grey, and a GIF always comes with alpha.
    if matches!(file.codec, Codec::Gif | Codec::Bmp) {
        let count = usize::from(image.color().channel_count());
        let pixels = || image.as_bytes().chunks_exact(count);
        let is_opaque = !image.color().has_alpha() || pixels().all(|pixel| pixel[count - 1] == 255);
        let is_grey =
            count < 3 || pixels().all(|pixel| pixel[0] == pixel[1] && pixel[0] == pixel[2]);
        image = match (is_grey, is_opaque) {
            (true, true) => image.into_luma8().into(),
            (true, false) => image.into_luma_alpha8().into(),
            (false, true) => image.into_rgb8().into(),
            (false, false) => image,
        };
    }
    Ok(image)
}

/// `image` runs this decoder leniently throughout, and so fills what a file lacks with grey.
fn strict_jpeg(file: &File, header: impl ImageDecoder) -> ImageResult<DynamicImage> {
    let ((width, height), is_grey) = (header.dimensions(), header.color_type() == ColorType::L8);
    drop(header);
    let damage =
        |cause: String| ImageError::Decoding(DecodingError::new(Codec::Jpeg.into(), cause));
    let mut bytes = Vec::new();
    file.open()?.read_to_end(&mut bytes)?;
    let options = DecoderOptions::default()
        .set_max_width(width as usize)
        .set_max_height(height as usize)
        .jpeg_set_out_colorspace(if is_grey { ColorSpace::Luma } else { ColorSpace::RGB });
    let pixels = jpeg::decode(bytes, options).map_err(damage)?;
    let image = match is_grey {
        true => GrayImage::from_raw(width, height, pixels).map(DynamicImage::from),
        false => RgbImage::from_raw(width, height, pixels).map(DynamicImage::from),
    };
    image.ok_or_else(|| damage("too few pixels".to_owned()))
}
