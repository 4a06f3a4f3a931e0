//! Borrowed pixels, and how they lie in memory.

use std::ops::Range;

use crate::{Error, Input, Result};

/// Kernels hold a coordinate, and its sum with a radius, in 32 bits with a sign.
pub(super) const LONGEST_SIDE: usize = 1 << 30;

/// What a pixel holds, in one byte each and in this order.
///
/// ```
/// use lanework::paint::{Channels, Image};
///
/// let red_then_blue = Image::new(&[255, 0, 0, 0, 0, 255], 2, 1, Channels::Rgb)?;
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channels {
    /// Grey.
    Grey,
    /// Grey and alpha.
    GreyAlpha,
    /// Red, green and blue.
    Rgb,
    /// Red, green, blue and alpha.
    Rgba,
}

impl Channels {
    /// The bytes of a pixel.
    ///
    /// ```
    /// assert_eq!(lanework::paint::Channels::Rgba.count(), 4);
    /// ```
    pub fn count(self) -> usize {
        self.colours() + usize::from(self.has_alpha())
    }

    pub(crate) fn colours(self) -> usize {
        if matches!(self, Self::Grey | Self::GreyAlpha) { 1 } else { 3 }
    }

    pub(crate) fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba)
    }
}

/// Borrowed pixels in host or device memory, row after row from the top.
///
/// ```
/// use lanework::paint::{Channels, Image};
///
/// let pixels = [1, 2, 3, 4, 5, 6];
/// let whole = Image::new(&pixels, 3, 2, Channels::Grey)?;
/// let right_column = Image::with_stride(&pixels[2..], 1, 2, Channels::Grey, 3)?;
/// assert!(Image::new(&pixels, 3, 2, Channels::Rgb).is_err());
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    pub(super) pixels: Input<'a>,
    pub(super) shape: Shape,
}

impl<'a> Image<'a> {
    /// An image whose rows follow each other without a gap.
    ///
    /// # Errors
    /// When `pixels` is not exactly that long, or a side is longer than 2^30.
    pub fn new(
        pixels: impl Into<Input<'a>>,
        width: usize,
        height: usize,
        channels: Channels,
    ) -> Result<Self> {
        let stride = width.saturating_mul(channels.count());
        let image = Self::with_stride(pixels, width, height, channels, stride)?;
        if image.pixels.len() > stride * height {
            return Err(image.misfit("many"));
        }
        Ok(image)
    }

    /// An image whose rows start `stride` bytes apart. The bytes between rows, and any after the
    /// last pixel, are ignored.
    ///
    /// # Errors
    /// When rows would overlap, `pixels` ends before the last pixel, or a side is longer than 2^30.
    pub fn with_stride(
        pixels: impl Into<Input<'a>>,
        width: usize,
        height: usize,
        channels: Channels,
        stride: usize,
    ) -> Result<Self> {
        let image =
            Self { pixels: pixels.into(), shape: Shape { width, height, stride, channels } };
        if width.max(height) > LONGEST_SIDE {
            return Err(Error::invalid("an image's sides can have at most 2^30 pixels"));
        }
        let row = image.shape.row_bytes();
        if stride < row {
            let reason = format!("a stride of {stride} bytes is less than a row's {row}");
            return Err(Error::invalid(reason));
        }
        if image.shape.bytes().is_none_or(|bytes| bytes > image.pixels.len()) {
            return Err(image.misfit("few"));
        }
        Ok(image)
    }

    fn misfit(&self, how: &str) -> Error {
        let (Shape { width, height, channels, .. }, len) = (self.shape, self.pixels.len());
        Error::invalid(format!(
            "{len} bytes are too {how} for {width} x {height} pixels of {channels:?}"
        ))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) stride: usize,
    pub(super) channels: Channels,
}

impl Shape {
    pub(super) fn row_bytes(self) -> usize {
        self.width * self.channels.count()
    }

    /// The bytes from the first pixel through the last, unless they overflow.
    pub(super) fn bytes(self) -> Option<usize> {
        if self.width == 0 || self.height == 0 {
            return Some(0);
        }
        (self.height - 1).checked_mul(self.stride)?.checked_add(self.row_bytes())
    }

    /// The bytes of some pixels of a row.
    pub(super) fn row(self, pixels: &[u8], y: usize, columns: Range<usize>) -> &[u8] {
        let count = self.channels.count();
        &pixels[y * self.stride..][columns.start * count..columns.end * count]
    }
}

/// The places below `len` that lie within `radius` of one in `range`.
pub(super) fn around(range: &Range<usize>, radius: usize, len: usize) -> Range<usize> {
    range.start.saturating_sub(radius)..len.min(range.end + radius)
}
