//! Counts of Unicode characters in text that may not be valid UTF-8.
//!
//! A vector decoder counts the characters of two bytes and more, and the byte histogram counts
//! ASCII. Where vectors cannot be compressed to leave the other bytes out of that, the decoder
//! takes the ASCII that lies among longer characters too. If the characters leave some bytes past
//! ASCII unaccounted for, a last pass finds these invalid ones. Chunks are independent when cut at
//! a [`char_boundary`].

use fearless_simd::{Level, dispatch, prelude::*};

use super::bytes::ByteCounter;
use super::decode::Decoded;
use crate::count::types::{ByteTally, add};
use crate::engine::simd::{LANES, compresses, equal, load, low_bits, prefetch, set_bits, within};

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
    singles: ByteCounter,
    /// The vectors of a stretch that the decoder has left to the byte histogram.
    ascii: Vec<u8>,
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
            if stretch.is_ascii() {
                self.singles.add(level, stretch);
            } else {
                self.add_mixed(level, stretch);
            }
            text = rest;
        }
    }

    fn add_mixed(&mut self, level: Level, stretch: &[u8]) {
        let high = dispatch!(level, simd => self.add_decoded(simd, stretch));
        if !compresses(level) {
            self.singles.add(level, &self.ascii);
            self.ascii.clear();
            for (count, copies) in
                self.singles.tally.0[..0x80].iter_mut().zip(self.planes[0].as_chunks_mut().0)
            {
                *count += std::mem::replace(copies, [0; COPIES]).iter().sum::<u64>();
            }
        } else if high.valid == 0 {
            return self.singles.add(level, stretch);
        } else {
            self.singles.add_ascii(level, stretch);
        }
        if high.valid < high.all {
            let invalid = stretch.utf8_chunks().flat_map(|part| part.invalid());
            invalid.for_each(|&byte| self.singles.tally.0[usize::from(byte)] += 1);
        }
    }

    /// Adds counts that were made elsewhere.
    pub(in crate::count) fn add_counts(&mut self, chars: &[u32], counts: &[u64], invalid: &[u64]) {
        add(&mut self.singles.tally.0, invalid);
        chars.iter().zip(counts).for_each(|(&char, &count)| self.add_char(char as usize, count));
    }

    pub(crate) fn sum(mut parts: Vec<Self>) -> Self {
        let mut total = parts.pop().unwrap_or_default();
        for mut part in parts {
            add(&mut total.singles.tally.0[0x80..], &part.singles.flush()[0x80..]);
            part.chars().for_each(|(char, count)| total.add_char(char, count));
        }
        total
    }

    /// The characters that occur, ascending, and the bytes that are part of none.
    pub(crate) fn finish(mut self) -> (Vec<(char, u64)>, ByteTally) {
        self.singles.flush();
        let chars = self
            .chars()
            .filter_map(|(char, count)| Some((char::from_u32(char as u32)?, count)))
            .collect();
        self.singles.tally.0[..0x80].fill(0);
        (chars, self.singles.tally)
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
            ..0x80 => self.singles.tally.0[char] += count,
            0x80..PLANE => self.basic()[char][0] += count,
            _ => filled(&mut self.planes[char / PLANE], PLANE)[char % PLANE] += count,
        }
    }

    /// The characters that occur, ascending.
    fn chars(&self) -> impl Iterator<Item = (usize, u64)> {
        let ascii = self.singles.tally.0[..0x80].iter().copied().enumerate();
        let basic = self.planes[0].chunks(COPIES).map(|copies| copies.iter().sum()).enumerate();
        let planes = self.planes.iter().enumerate().skip(1);
        let others = planes.flat_map(|(index, plane)| (index * PLANE..).zip(plane.iter().copied()));
        ascii.chain(basic).chain(others).filter(|&(_, count)| count > 0)
    }

    #[inline(always)]
    fn add_decoded<S: Simd>(&mut self, simd: S, text: &[u8]) -> HighBytes {
        let (mut high, with_ascii) = (HighBytes::default(), !compresses(simd.level()));
        let mut decoded = [0u16; BLOCK + LANES];
        for block in (0..text.len()).step_by(BLOCK) {
            let mut count = 0;
            for at in (block..text.len().min(block + BLOCK)).step_by(LANES) {
                prefetch(text, at);
                let first = load(simd, text, at);
                let past_ascii = equal(first, 0x80, 0x80);
                if past_ascii == 0 {
                    if with_ascii {
                        self.ascii.extend(&text[at..text.len().min(at + LANES)]);
                    }
                    continue;
                }
                let chars = Decoded::new(first, load(simd, text, at + 1), load(simd, text, at + 2));
                let room = decoded[count..].first_chunk_mut().expect("room for a vector");
                count += match with_ascii {
                    true => chars.list_with_ascii(first, low_bits(text.len() - at), room),
                    false => chars.list(room),
                };
                high.all += past_ascii.count_ones();
                high.valid += 2 * chars.starts.count_ones() + chars.of_three.count_ones();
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
