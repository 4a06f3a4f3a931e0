//! Upright pixels of 8 bits, with their colour profile.

use crate::Result;
use crate::paint::{Channels, Image};

pub(crate) struct Picture {
    /// Of the input, in messages.
    pub(crate) name: String,
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) channels: Channels,
    pub(crate) pixels: Vec<u8>,
    pub(crate) profile: Option<Vec<u8>>,
}

impl Picture {
    pub(crate) fn image(&self) -> Result<Image<'_>> {
        Image::new(&self.pixels, self.width, self.height, self.channels)
    }

    pub(crate) fn with_pixels(&self, pixels: Vec<u8>) -> Self {
        Self { name: self.name.clone(), pixels, profile: self.profile.clone(), ..*self }
    }

    pub(super) fn is_transparent(&self) -> bool {
        let count = self.channels.count();
        self.channels.has_alpha()
            && self.pixels.chunks_exact(count).any(|pixel| pixel[count - 1] < 255)
    }

    /// Drops an alpha channel that says nothing.
    pub(super) fn without_alpha(mut self) -> Self {
        if self.channels.has_alpha() {
            let mut places = (0..self.channels.count()).rev().cycle();
            self.pixels.retain(|_| places.next() != Some(0));
            self.channels =
                if self.channels == Channels::Rgba { Channels::Rgb } else { Channels::Grey };
        }
        self
    }

    /// This picture on the left of another of its shape. Its own memory is used again.
    pub(crate) fn beside(mut self, right: &Self) -> Self {
        let row = self.width * self.channels.count();
        self.pixels.resize(2 * right.pixels.len(), 0);
        for (y, right) in right.pixels.chunks(row).enumerate().rev() {
            self.pixels.copy_within(y * row..(y + 1) * row, 2 * y * row);
            self.pixels[(2 * y + 1) * row..][..row].copy_from_slice(right);
        }
        Self { width: 2 * self.width, ..self }
    }
}
