//! Counts of Unicode characters in text that may not be valid UTF-8.
//!
//! Two passes share the work. A vector decoder counts the characters of two bytes and more, and
//! the byte histogram counts ASCII. If those characters leave some bytes past ASCII unaccounted
//! for, a third pass finds these invalid ones. Chunks are independent when cut at a
//! [`char_boundary`].

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u16x32};

use super::bytes::{count_ascii, count_bytes};
use crate::count::{ByteTally, add};
use crate::engine::simd::{LANES, compress, equal, load, prefetch, set_bits, within};

/// The characters in a Unicode plane, and the planes.
const PLANE: usize = 1 << 16;
const PLANES: usize = 17;
/// The counters for each character of the first plane. Neighbours in the text use different ones,
/// which doubles the speed where characters repeat, as in ruled lines.
const COPIES: usize = 4;

/// The bytes that both passes take before going on, so that the second finds them in the cache.
const STRETCH: usize = 256 << 10;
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
    /// The ASCII characters, and then the invalid bytes.
    singles: ByteTally,
    /// The longer characters. A plane is empty until it is needed.
    planes: [Vec<u64>; PLANES],
}

/// The bytes past ASCII in a stretch of text, and those of them that are part of a character.
#[derive(Default)]
struct HighBytes {
    all: u32,
    valid: u32,
}

impl CharTally {
    pub(in crate::count) fn add_text(&mut self, level: Level, mut text: &[u8]) {
        while !text.is_empty() {
            let cut =
                if text.len() > STRETCH { char_boundary(&text[..STRETCH]) } else { text.len() };
            let (stretch, rest) = text.split_at(cut);
            let high = dispatch!(level, simd => self.add_long_chars(simd, stretch));
            if high.valid == 0 {
                count_bytes(level, stretch, &mut self.singles.0);
            } else {
                count_ascii(level, stretch, &mut self.singles.0);
                if high.valid < high.all {
                    let invalid = stretch.utf8_chunks().flat_map(|part| part.invalid());
                    invalid.for_each(|&byte| self.singles.0[usize::from(byte)] += 1);
                }
            }
            text = rest;
        }
    }

    /// Adds counts that were made elsewhere.
    pub(in crate::count) fn add_counts(&mut self, chars: &[u32], counts: &[u64], invalid: &[u64]) {
        add(&mut self.singles.0, invalid);
        chars.iter().zip(counts).for_each(|(&char, &count)| self.add_char(char as usize, count));
    }

    pub(crate) fn sum(mut parts: Vec<Self>) -> Self {
        let mut total = parts.pop().unwrap_or_default();
        for part in parts {
            add(&mut total.singles.0[0x80..], &part.singles.0[0x80..]);
            part.chars().for_each(|(char, count)| total.add_char(char, count));
        }
        total
    }

    /// The characters that occur, ascending, and the bytes that are part of none.
    pub(crate) fn finish(mut self) -> (Vec<(char, u64)>, ByteTally) {
        let chars = self
            .chars()
            .filter_map(|(char, count)| Some((char::from_u32(char as u32)?, count)))
            .collect();
        self.singles.0[..0x80].fill(0);
        (chars, self.singles)
    }

    fn basic(&mut self) -> &mut [[u64; COPIES]; PLANE] {
        filled(&mut self.planes[0], PLANE * COPIES)
            .as_chunks_mut()
            .0
            .first_chunk_mut()
            .expect("a whole plane")
    }

    fn add_char(&mut self, char: usize, count: u64) {
        match char {
            ..0x80 => self.singles.0[char] += count,
            0x80..PLANE => self.basic()[char][0] += count,
            _ => filled(&mut self.planes[char / PLANE], PLANE)[char % PLANE] += count,
        }
    }

    /// The characters that occur, ascending.
    fn chars(&self) -> impl Iterator<Item = (usize, u64)> {
        let ascii = self.singles.0[..0x80].iter().copied().enumerate();
        let basic = self.planes[0].chunks(COPIES).map(|copies| copies.iter().sum()).enumerate();
        let planes = self.planes.iter().enumerate().skip(1);
        let others = planes.flat_map(|(index, plane)| (index * PLANE..).zip(plane.iter().copied()));
        ascii.chain(basic).chain(others).filter(|&(_, count)| count > 0)
    }

    #[inline(always)]
    fn add_long_chars<S: Simd>(&mut self, simd: S, text: &[u8]) -> HighBytes {
        let mut high = HighBytes::default();
        let mut decoded = [0u16; BLOCK / 2 + LANES / 2];
        for block in (0..text.len()).step_by(BLOCK) {
            let mut count = 0;
            for at in (block..text.len().min(block + BLOCK)).step_by(LANES) {
                prefetch(text, at);
                let first = load(simd, text, at);
                let past_ascii = equal(first, 0x80, 0x80);
                if past_ascii == 0 {
                    continue;
                }
                let (chars, starts, of_three) =
                    decode(first, load(simd, text, at + 1), load(simd, text, at + 2));
                chars.store_slice(&mut decoded[count..count + LANES / 2]);
                count += starts.count_ones() as usize;
                high.all += past_ascii.count_ones();
                high.valid += 2 * starts.count_ones() + of_three.count_ones();
                for lane in set_bits(within(first, 0xf0, 0xf4)) {
                    high.valid += self.add_four_byte_char(&text[at + lane..]);
                }
            }
            if count > 0 {
                let (basic, (groups, rest)) =
                    (self.basic(), decoded[..count].as_chunks::<COPIES>());
                for group in groups {
                    (0..COPIES).for_each(|copy| basic[usize::from(group[copy])][copy] += 1);
                }
                rest.iter().for_each(|&char| basic[usize::from(char)][0] += 1);
            }
        }
        high
    }

    /// Returns the bytes that it has counted: four, or none.
    fn add_four_byte_char(&mut self, text: &[u8]) -> u32 {
        let valid = text.get(..4).and_then(|bytes| str::from_utf8(bytes).ok());
        let Some(char) = valid.and_then(|valid| valid.chars().next()) else { return 0 };
        self.add_char(char as usize, 1);
        4
    }
}

fn filled(plane: &mut Vec<u64>, len: usize) -> &mut [u64] {
    if plane.is_empty() {
        *plane = vec![0; len];
    }
    plane
}

/// The characters of two and three bytes that start in `first`, a bit for the start of each, and
/// one for each of three bytes. `second` and `third` are the same text, one and two bytes on.
#[inline(always)]
fn decode<S: Simd>(first: u8x64<S>, second: u8x64<S>, third: u8x64<S>) -> (u16x32<S>, u64, u64) {
    // 110hhhll 10llllll, or 1110hhhh 10hhhhll 10llllll
    let long_lead = (first & 0xf0).simd_eq(0xe0);
    let low = long_lead.select((second << 6) | (third & 0x3f), (first << 6) | (second & 0x3f));
    let high = long_lead.select((first << 4) | ((second >> 2) & 0x0f), (first >> 2) & 0x07);

    let continued = equal(second, 0xc0, 0x80);
    let overlong_or_surrogate = equal(high, 0xf8, 0x00) | equal(high, 0xf8, 0xd8);
    let of_three =
        long_lead.to_bitmask() & continued & equal(third, 0xc0, 0x80) & !overlong_or_surrogate;
    let starts = (within(first, 0xc2, 0xdf) & continued) | of_three;

    let (low, high) = (compress(first.simd, low, starts), compress(first.simd, high, starts));
    let pairs = if cfg!(target_endian = "little") { low.zip_low(high) } else { high.zip_low(low) };
    (pairs.bitcast(), starts, of_three)
}
