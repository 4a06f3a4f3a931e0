//! The fast way through lines that each hold a plain integer and nothing else.
//!
//! Vectors check the bytes and find the line ends. Three multiplications then turn eight digits
//! into their number. Anything unusual makes it give up, and leaves the block to `table`.

use fearless_simd::{Level, dispatch};

use super::series::Signs;
use crate::engine::simd::{LANES, equal, load, low_bits, set_bits, within};

/// The bytes past a line's start that are read with it.
const LOOK_AHEAD: usize = 8;

/// The whole lines of a block that have been parsed.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) signs: Signs,
}

/// Appends the values of all but the first and the last lines of a block, unless it gives up.
pub(super) fn parse(level: Level, block: &[u8], words: &mut Vec<u64>) -> Option<Plain> {
    let start = memchr::memchr2(b'\n', b'\r', block)? + 1;
    let end =
        memchr::memrchr2(b'\n', b'\r', block.get(..block.len().checked_sub(LOOK_AHEAD)?)?)? + 1;
    dispatch!(level, simd => {
        let (mut line, mut values, mut signs) = (start, [0; LANES / 2], Signs::default());
        let mut at_line_start = 1;
        for at in (start..end).step_by(LANES) {
            let (bytes, inside) = (load(simd, block, at), low_bits(end - at));
            let ends = (equal(bytes, 0xff, b'\n') | equal(bytes, 0xff, b'\r')) & inside;
            let starts = ends << 1 | std::mem::replace(&mut at_line_start, ends >> 63);
            let minuses = equal(bytes, 0xff, b'-') & starts;
            if inside & !(ends | minuses | within(bytes, b'0', b'9')) != 0 {
                return None;
            }
            let mut count = 0;
            for end in set_bits(ends).map(|place| at + place) {
                let start = std::mem::replace(&mut line, end + 1);
                if start < end {
                    values[count % values.len()] = value(block, start, end, &mut signs)?;
                    count += 1;
                }
            }
            let filled = words.len() + count;
            // A copy of one size has no branch to mispredict.
            if count <= 16 { words.extend(&values[..16]) } else { words.extend(&values) }
            words.truncate(filled);
        }
        Some(Plain { start, end, signs })
    })
}

#[inline(always)]
fn value(block: &[u8], start: usize, end: usize, signs: &mut Signs) -> Option<u64> {
    let is_negative = block[start] == b'-';
    let start = start + usize::from(is_negative);
    let word = |at: usize| block.get(at..at + 8)?.try_into().ok().map(u64::from_le_bytes);
    let odd = (end - start).checked_sub(1)? % 8 + 1;
    let mut magnitude = eight_digits(word(start)? << (64 - 8 * odd));
    let mut at = start + odd;
    while at < end {
        // Zeros in front fit any number of times, so a line's length is checked too.
        magnitude = magnitude.checked_mul(100_000_000).filter(|_| end - start <= 20)?;
        magnitude = magnitude.checked_add(eight_digits(word(at)?))?;
        at += 8;
    }
    if magnitude >> 63 != 0 {
        signs.has_huge = true;
        return (!is_negative).then_some(magnitude);
    }
    signs.has_negative |= is_negative & (magnitude != 0);
    Some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}

/// The number whose first digit is the lowest byte. Neighbours are joined in pairs, three times.
#[inline(always)]
fn eight_digits(word: u64) -> u64 {
    let twos = (word & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul(10 << 8 | 1) >> 8;
    let fours = (twos & 0x00ff_00ff_00ff_00ff).wrapping_mul(100 << 16 | 1) >> 16;
    (fours & 0x0000_ffff_0000_ffff).wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The lines that end in `text`, at a line feed, a carriage return or both. `before` precedes it.
pub(super) fn count(level: Level, before: Option<u8>, text: &[u8]) -> u64 {
    dispatch!(level, simd => {
        let (mut lines, mut after_return) = (0, u64::from(before == Some(b'\r')));
        for at in (0..text.len()).step_by(LANES) {
            let bytes = load(simd, text, at);
            let (feeds, returns) = (equal(bytes, 0xff, b'\n'), equal(bytes, 0xff, b'\r'));
            lines += u64::from((returns | feeds & !(returns << 1 | after_return)).count_ones());
            after_return = returns >> 63;
        }
        lines
    })
}
