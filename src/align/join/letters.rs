//! Sequences with a byte for each letter, and the two summaries by which the index tells them apart.
//!
//! Characters beyond ASCII share 128 codes. That can only make sequences seem nearer, so no pair is lost.

use crate::align::coding::decode;
use crate::engine::hash::GOLDEN;

/// The bytes that follow any codes, since they are loaded a vector at a time, and from some places further on.
pub(super) const PADDING: usize = 24;

/// Whether the codes of this sequence stand for more than one letter each.
#[inline]
pub(super) fn is_lossy(is_text: bool, sequence: &[u8]) -> bool {
    is_text && !sequence.is_ascii()
}

/// The codes of a sequence for which they are [lossy](is_lossy).
pub(super) fn lossy_codes(sequence: &[u8]) -> impl Iterator<Item = u8> {
    decode(sequence).map(|letter| letter as u8 | if letter < 128 { 0 } else { 128 })
}

/// The codes from `at` on, the first in the lowest byte.
#[inline(always)]
pub(super) fn word(codes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*codes[at..].first_chunk().expect("the codes are padded"))
}

/// A hash of so many codes, of which the high bits are the best.
#[inline(always)]
pub(super) fn hash(codes: &[u8], mut at: usize, mut len: usize) -> u64 {
    let mut hash = 0;
    while len >= 8 {
        hash = (hash ^ word(codes, at)).wrapping_mul(GOLDEN).rotate_left(29);
        (at, len) = (at + 8, len - 8);
    }
    let hash = (hash ^ (word(codes, at) & !(u64::MAX << (8 * len)))).wrapping_mul(GOLDEN);
    (hash ^ hash >> 32).wrapping_mul(GOLDEN)
}

/// Each further copy of a letter flips the next bit of a ring. So two signatures differ in at most two bits for
/// a substitution, one for an insertion or a deletion, and none for a swap.
#[inline(always)]
pub(super) fn signature(codes: &[u8]) -> u32 {
    /// Apart by 7, so that neither the bases nor the alphabet's neighbours start together.
    const FIRST_BITS: [u32; 32] = {
        let (mut bits, mut letter) = ([0; 32], 0);
        while letter < bits.len() {
            bits[letter] = 1 << (7 * letter % 32);
            letter += 1;
        }
        bits
    };

    let mut bits = FIRST_BITS;
    codes.iter().fold(0, |signature, &code| {
        let bit = &mut bits[usize::from(code) % 32];
        signature ^ std::mem::replace(bit, bit.rotate_left(1))
    })
}
