//! Counts of Unicode characters in text that may not be valid UTF-8.
//!
//! Two passes share the work. The byte histogram counts every byte, which settles ASCII. A vector
//! decoder counts the longer characters. Whatever bytes those do not account for are the invalid
//! ones, so nothing has to find them. Chunks are independent when cut at a [`char_boundary`].

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u16x32};

use super::count_bytes;
use crate::count::{ByteTally, add};
use crate::engine::simd::{LANES, compress, equal, load, set_bits, within};

/// The characters in a Unicode plane, and the planes.
const PLANE: usize = 1 << 16;
const PLANES: usize = 17;

/// The bytes that both passes take before going on, so that the second finds them in the cache.
const STRETCH: usize = 128 << 10;
/// The bytes decoded before their characters are counted, in one loop with no branch to miss.
const BLOCK: usize = 2048;

/// The length of `text` without a last character that later bytes might complete.
pub(crate) fn char_boundary(text: &[u8]) -> usize {
    let is_continuation = |at: &usize| text[*at] & 0xc0 == 0x80;
    let last_start = (text.len().saturating_sub(3)..text.len()).rfind(|at| !is_continuation(at));
    last_start.filter(|&at| !text[at].is_ascii()).unwrap_or(text.len())
}

/// The counts of some chunks of text.
#[derive(Default)]
pub(crate) struct CharTally {
    bytes: ByteTally,
    /// The characters past ASCII. A plane is empty until it is needed.
    planes: [Vec<u64>; PLANES],
}

impl CharTally {
    pub(in crate::count) fn add_text(&mut self, level: Level, mut text: &[u8]) {
        while !text.is_empty() {
            let cut =
                if text.len() > STRETCH { char_boundary(&text[..STRETCH]) } else { text.len() };
            let (stretch, rest) = text.split_at(cut);
            let past_ascii = |tally: &Self| tally.bytes.0[0x80..].iter().sum::<u64>();
            let before = past_ascii(self);
            count_bytes(level, stretch, &mut self.bytes.0);
            if past_ascii(self) > before {
                dispatch!(level, simd => self.add_long_chars(simd, stretch));
            }
            text = rest;
        }
    }

    /// Adds counts that were made elsewhere.
    pub(in crate::count) fn add_counts(&mut self, chars: &[u32], counts: &[u64], invalid: &[u64]) {
        add(&mut self.bytes.0, invalid);
        for (char, &count) in chars.iter().filter_map(|&char| char::from_u32(char)).zip(counts) {
            for byte in char.encode_utf8(&mut [0; 4]).bytes() {
                self.bytes.0[usize::from(byte)] += count;
            }
            if !char.is_ascii() {
                self.plane(char as usize / PLANE)[char as usize % PLANE] += count;
            }
        }
    }

    pub(crate) fn sum(mut parts: Vec<Self>) -> Self {
        let mut total = parts.pop().unwrap_or_default();
        for part in parts {
            add(&mut total.bytes.0, &part.bytes.0);
            for (index, plane) in part.planes.iter().enumerate().filter(|(_, p)| !p.is_empty()) {
                add(total.plane(index), plane);
            }
        }
        total
    }

    /// The characters that occur, ascending, and the bytes that are part of none.
    pub(crate) fn finish(self) -> (Vec<(char, u64)>, ByteTally) {
        let mut invalid = self.bytes;
        let ascii = invalid.0[..0x80].to_vec();
        let planes = self.planes.iter().enumerate();
        let longer = planes.flat_map(|(index, plane)| (index * PLANE..).zip(plane));
        let chars: Vec<(char, u64)> = (ascii.iter().enumerate().chain(longer))
            .filter(|&(_, &count)| count > 0)
            // Surrogates were decoded like characters, and drop out here.
            .filter_map(|(value, &count)| Some((char::from_u32(value as u32)?, count)))
            .collect();
        for (char, count) in &chars {
            for byte in char.encode_utf8(&mut [0; 4]).bytes() {
                invalid.0[usize::from(byte)] -= count;
            }
        }
        (chars, invalid)
    }

    fn plane(&mut self, index: usize) -> &mut [u64; PLANE] {
        let plane = &mut self.planes[index];
        if plane.is_empty() {
            *plane = vec![0; PLANE];
        }
        plane.first_chunk_mut().expect("the plane has just been filled")
    }

    #[inline(always)]
    fn add_long_chars<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let mut decoded = [0u16; BLOCK / 2 + LANES / 2];
        for block in (0..text.len()).step_by(BLOCK) {
            let mut count = 0;
            for at in (block..text.len().min(block + BLOCK)).step_by(LANES) {
                let first = load(simd, text, at);
                if within(first, 0xc2, 0xf4) == 0 {
                    continue;
                }
                let (chars, found) =
                    decode(first, load(simd, text, at + 1), load(simd, text, at + 2));
                chars.store_slice(&mut decoded[count..count + LANES / 2]);
                count += found;
                for lane in set_bits(within(first, 0xf0, 0xf4)) {
                    self.add_four_byte_char(&text[at + lane..]);
                }
            }
            let basic = self.plane(0);
            for &char in &decoded[..count] {
                basic[usize::from(char)] += 1;
            }
        }
    }

    fn add_four_byte_char(&mut self, text: &[u8]) {
        let valid = text.get(..4).and_then(|bytes| str::from_utf8(bytes).ok());
        if let Some(char) = valid.and_then(|valid| valid.chars().next()) {
            self.plane(char as usize / PLANE)[char as usize % PLANE] += 1;
        }
    }
}

/// The characters of two and three bytes that start in `first`, and how many they are. `second`
/// and `third` are the same text, one and two bytes on.
#[inline(always)]
fn decode<S: Simd>(first: u8x64<S>, second: u8x64<S>, third: u8x64<S>) -> (u16x32<S>, usize) {
    let simd = first.simd;
    let overlong = first.simd_eq(0xe0).to_bitmask() & within(second, 0x80, 0x9f);
    let long_lead = (first & 0xf0).simd_eq(0xe0);
    let of_three = long_lead.to_bitmask() & equal(third, 0xc0, 0x80) & !overlong;
    let starts = (within(first, 0xc2, 0xdf) | of_three) & equal(second, 0xc0, 0x80);

    // 110hhhll 10llllll, or 1110hhhh 10hhhhll 10llllll
    let low = long_lead.select((second << 6) | (third & 0x3f), (first << 6) | (second & 0x3f));
    let high = long_lead.select((first << 4) | ((second >> 2) & 0x0f), (first >> 2) & 0x07);
    let (low, high) = (compress(simd, low, starts), compress(simd, high, starts));
    let pairs = if cfg!(target_endian = "little") { low.zip_low(high) } else { high.zip_low(low) };
    (pairs.bitcast(), starts.count_ones() as usize)
}
