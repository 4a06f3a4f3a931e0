//! Decodes UTF-8 at every byte of a vector at once, and keeps the lanes where a character starts.

use fearless_simd::{prelude::*, u8x16, u8x64, u16x8, u16x32};

use crate::engine::simd::{LANES, PLACES, compress};

/// The characters of two and three bytes that start in a vector.
pub(super) struct Decoded<S: Simd> {
    /// The bytes of each one's code, in the lane of its start.
    low: u8x64<S>,
    high: u8x64<S>,
    /// A bit for the start of each, and one for each of three bytes.
    pub(super) starts: u64,
    pub(super) of_three: u64,
}

impl<S: Simd> Decoded<S> {
    /// `second` and `third` are the same text, one and two bytes on.
    #[inline(always)]
    pub(super) fn new(first: u8x64<S>, second: u8x64<S>, third: u8x64<S>) -> Self {
        // 110hhhll 10llllll, or 1110hhhh 10hhhhll 10llllll
        let long_lead = (first & 0xf0).simd_eq(0xe0);
        let (middle, last) = (long_lead.select(second, first), long_lead.select(third, second));
        let low = (middle << 6) | (last & 0x3f);
        let high =
            long_lead.select(first << 4, u8x64::splat(first.simd, 0)) | ((middle >> 2) & 0x0f);

        let continued = (second & 0xc0).simd_eq(0x80) & (last & 0xc0).simd_eq(0x80);
        let overlong_or_surrogate = (high & 0xf8).simd_eq(0x00) | (high & 0xf8).simd_eq(0xd8);
        let of_three = (long_lead & continued & !overlong_or_surrogate).to_bitmask();
        let starts = ((first - 0xc2).simd_le(0xdf - 0xc2) & continued).to_bitmask() | of_three;
        Self { low, high, starts, of_three }
    }

    /// Writes their codes, and returns how many they are.
    #[inline(always)]
    pub(super) fn list(&self, room: &mut [u16; LANES]) -> usize {
        let simd = self.low.simd;
        let (low, high) =
            (compress(simd, self.low, self.starts), compress(simd, self.high, self.starts));
        codes(low, high)[0].store_slice(&mut room[..LANES / 2]);
        self.starts.count_ones() as usize
    }

    /// Likewise with the ASCII in the lanes of `first` that are `inside` the text.
    #[inline(always)]
    pub(super) fn list_with_ascii(
        &self,
        first: u8x64<S>,
        inside: u64,
        room: &mut [u16; LANES],
    ) -> usize {
        let (simd, is_ascii) = (first.simd, (first & 0x80).simd_eq(0));
        let keep = self.starts | is_ascii.to_bitmask() & inside;
        let (low, high) =
            (is_ascii.select(first, self.low), is_ascii.select(u8x64::splat(simd, 0), self.high));
        let [front, back] = codes(low, high);
        let (codes, mut len) = ([front.to_array(), back.to_array()], 0);
        for (eight, keep) in codes.as_flattened().as_chunks().0.iter().zip(keep.to_le_bytes()) {
            let eight: u8x16<S> = u16x8::load_array_ref(simd, eight).bitcast();
            let picks = u8x16::load_array_ref(simd, &PICKS[usize::from(keep)]);
            let kept: u16x8<S> = eight.swizzle_dyn_within_blocks(picks).bitcast();
            kept.store_slice(&mut room[len..len + 8]);
            len += keep.count_ones() as usize;
        }
        len
    }
}

#[inline(always)]
fn codes<S: Simd>(low: u8x64<S>, high: u8x64<S>) -> [u16x32<S>; 2] {
    let (first, second) = if cfg!(target_endian = "little") { (low, high) } else { (high, low) };
    [first.zip_low(second).bitcast(), first.zip_high(second).bitcast()]
}

/// For each eight bits, the shuffle of bytes that moves the codes whose bit is set to the front.
static PICKS: [[u8; 16]; 256] = {
    let (mut picks, mut index) = ([[0; 16]; 256], 0);
    while index < 256 * 16 {
        picks[index / 16][index % 16] = 2 * PLACES[index / 16][index % 16 / 2] + index as u8 % 2;
        index += 1;
    }
    picks
};
