//! The codes of 64 letters of DNA at once, for filters.

use fearless_simd::{prelude::*, u8x64};

use crate::engine::simd::LANES;
use crate::find::plan::Needles;

/// The low bits of each byte's code, by six bits that tell letters from each other and from
/// punctuation. Bytes that share an entry have what their codes share, and so match more.
#[derive(Clone, Copy)]
pub(in crate::find) struct Codes([u8; LANES]);

impl Codes {
    pub(super) fn new(needles: &Needles) -> Self {
        let mut table = [0xff; LANES];
        for byte in (0..=127).filter(|&byte| needles.code(byte) != needles.code(b'\n')) {
            table[usize::from(byte & 31 | byte >> 1 & 32)] &= needles.code(byte) as u8;
        }
        Self(table)
    }

    #[inline(always)]
    pub(super) fn of<S: Simd>(self, bytes: u8x64<S>) -> u8x64<S> {
        u8x64::load_array(bytes.simd, self.0).swizzle_dyn(bytes & 31 | bytes >> 1 & 32)
    }
}
