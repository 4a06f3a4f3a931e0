//! The codes of a sequence's k-mers, 32 at a time.
//!
//! Letters are packed into words of 32, once with the first letter highest, and once complemented
//! with the first letter lowest. On either strand, a k-mer is then a shift of two such words, and
//! no k-mer waits for the one before it.

use fearless_simd::{Level, dispatch, prelude::*, u64x8};

use super::types::KmerRule;
use crate::engine::simd::{equal, load, low_bits, prefetch};

/// The codes of 32 letters.
#[derive(Clone, Copy)]
struct Packed {
    forward: u64,
    reverse: u64,
    are_bases: u64,
}

impl KmerRule {
    /// Appends the code of each k-mer that lies within `letters`.
    pub(super) fn append_codes(&self, level: Level, letters: &[u8], codes: &mut Vec<u64>) {
        dispatch!(level, simd => {
            let [mut first, mut second] = self.pack(simd, letters, 0);
            for at in (0..letters.len()).step_by(64) {
                prefetch(letters, at);
                let next = self.pack(simd, letters, at + 64);
                self.append_word(simd, first, second, codes);
                self.append_word(simd, second, next[0], codes);
                [first, second] = next;
            }
        });
    }

    #[inline(always)]
    fn pack<S: Simd>(&self, simd: S, letters: &[u8], at: usize) -> [Packed; 2] {
        let (letters, mask) = (load(simd, letters, at), self.mask);
        let [a, c, g] =
            [equal(letters, mask, b'A'), equal(letters, mask, b'C'), equal(letters, mask, b'G')];
        let t_or_u = equal(letters, mask & !1, b'T');
        let half = |shift: u32| {
            let codes = spread((c | t_or_u) >> shift) | spread((g | t_or_u) >> shift) << 1;
            let are_bases = (a | c | g | t_or_u) >> shift & low_bits(32);
            Packed { forward: reversed_pairs(codes), reverse: !codes, are_bases }
        };
        [half(0), half(32)]
    }

    /// Appends the k-mers that start in `word`.
    #[inline(always)]
    fn append_word<S: Simd>(&self, simd: S, word: Packed, next: Packed, codes: &mut Vec<u64>) {
        // The letters that start k bases in a row.
        let (mut starts, mut len) = (word.are_bases | next.are_bases << 32, 1);
        while len < self.k {
            starts &= starts >> len.min(self.k - len);
            len *= 2;
        }
        starts &= low_bits(32);

        let (unused, mut all) = (64 - 2 * self.k, [0; 32]);
        for (first, room) in (0..).step_by(8).zip(all.as_chunks_mut::<8>().0) {
            let near = u64x8::from_fn(simd, |lane| 2 * (first + lane as u64));
            let (far, splat) = (near ^ 63, |bits| u64x8::splat(simd, bits));
            let forward = (splat(word.forward) << near | splat(next.forward >> 1) >> far) >> unused;
            let reverse = (splat(word.reverse) >> near | splat(next.reverse << 1) << far)
                & (u64::MAX >> unused);
            if self.forward_only { forward } else { forward.min(reverse) }.store_array(room);
        }
        if starts == low_bits(32) {
            return codes.extend_from_slice(&all);
        }
        while starts != 0 {
            let first = starts.trailing_zeros();
            let end = (first + (starts >> first).trailing_ones()) as usize;
            codes.extend_from_slice(&all[first as usize..end]);
            starts &= !low_bits(end);
        }
    }
}

/// Moves each of the low 32 bits to twice its place.
#[inline(always)]
fn spread(bits: u64) -> u64 {
    let step = |bits: u64, shift: u32| (bits | bits << shift) & (u64::MAX / ((1 << shift) + 1));
    [16, 8, 4, 2, 1].into_iter().fold(bits & low_bits(32), step)
}

#[inline(always)]
fn reversed_pairs(bits: u64) -> u64 {
    let step = |bits: u64, shift: u32| {
        let low = u64::MAX / ((1 << shift) + 1);
        (bits & low) << shift | bits >> shift & low
    };
    step(step(bits.swap_bytes(), 4), 2)
}
