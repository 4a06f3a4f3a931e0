//! Sequences as bit planes, the one form in which every kernel reads them.
//!
//! Plane `p` holds bit `p` of each letter's code, so 64 letters are compared with one XOR a plane,
//! whatever the alphabet. The letters that are coded together decide how many planes there are:
//! two for A, C, G and T, three with N, and otherwise one for each bit in which any two differ.
//! Letters are therefore equal exactly when their codes are, and no letter is a special case.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64};

use crate::Alphabet;
use crate::align::coding::{Coding, decode};
use crate::align::sequences::Packed;
use crate::engine::simd::{LANES, equal, load, low_bits, prefetch, set_bits};

/// The letters before the first sequence and after the last that may be read. Bands and strips
/// overhang their sequences, and nothing that they compute there reaches an answer.
pub(super) const MARGIN: usize = 4096;

/// The letters that one load holds wherever they start in its first byte.
pub(super) const LOAD_LETTERS: usize = 56;

/// The bits that tell A, C, G and T apart in ASCII, and those that tell N from them too.
const BASE_BITS: u32 = 0b0110;
const BASE_OR_N_BITS: u32 = 0b1110;

/// A sequence, by the place of its letters in the planes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stretch {
    pub(super) start: usize,
    pub(super) len: usize,
}

impl Stretch {
    pub(super) const EMPTY: Self = Self { start: MARGIN, len: 0 };
}

impl<Letters> Packed<'_, Letters> {
    /// Where the sequences lie when each byte is a letter, and the first is at `start`.
    pub(super) fn stretches(&self, start: usize) -> Vec<Stretch> {
        let stretch = |ends: &[u64]| Stretch {
            start: start + (ends[0] - self.offsets[0]) as usize,
            len: (ends[1] - ends[0]) as usize,
        };
        self.offsets.windows(2).map(stretch).collect()
    }
}

/// Turns the places of adjacent sequences into those that they have once all their letters are
/// reversed as one.
pub(super) fn mirror(sequences: &mut [Stretch]) {
    let (Some(first), Some(last)) = (sequences.first(), sequences.last()) else { return };
    let ends = first.start + last.start + last.len;
    sequences.iter_mut().for_each(|sequence| sequence.start = ends - sequence.start - sequence.len);
}

/// What a set of symbols holds, as far as it decides their planes.
#[derive(Clone, Copy)]
pub(super) struct SymbolSummary {
    in_any: u32,
    in_all: u32,
    has_n: bool,
    /// Whether any is none of A, C, G, T and N.
    has_other: bool,
}

impl SymbolSummary {
    const EMPTY: Self = Self { in_any: 0, in_all: u32::MAX, has_n: false, has_other: false };

    pub(super) fn of(symbols: impl Iterator<Item = u32>) -> Self {
        symbols.fold(Self::EMPTY, |summary, symbol| Self {
            in_any: summary.in_any | symbol,
            in_all: summary.in_all & symbol,
            has_n: summary.has_n | (symbol == u32::from(b'N')),
            has_other: summary.has_other | !b"ACGTN".map(u32::from).contains(&symbol),
        })
    }

    #[inline(always)]
    fn of_bytes<S: Simd>(simd: S, coding: Coding, parts: &[Packed<'_>]) -> Self {
        // Each of these letters at the place of its low four bits, and no byte at its own else.
        let bases = u8x64::block_splat(u8x16::from_slice(simd, b"?A?CT??G??????N."));
        let mut summary = Self::EMPTY;
        for &Packed { letters, .. } in parts.iter().filter(|part| !part.letters.is_empty()) {
            let first = u8x64::splat(simd, coding.symbol(letters[0]));
            let (mut in_any, mut in_all, mut others) = (first, first, u8x64::splat(simd, 0));
            for at in (0..letters.len()).step_by(LANES) {
                prefetch(letters, at);
                let mut symbols = coding.symbols(load(simd, letters, at));
                if let left @ ..LANES = letters.len() - at {
                    symbols = simd.from_bitmask_mask8x64(low_bits(left)).select(symbols, first);
                }
                in_any |= symbols;
                in_all &= symbols;
                others |= symbols ^ bases.swizzle_dyn_within_blocks(symbols & 0x0f);
            }
            summary.in_any |= u32::from(in_any.to_array().into_iter().fold(0, |a, b| a | b));
            summary.in_all &= u32::from(in_all.to_array().into_iter().fold(!0, |a, b| a & b));
            summary.has_other |= others.reduce_max() > 0;
        }
        summary.has_n = summary.in_any & BASE_OR_N_BITS & !BASE_BITS != 0;
        summary
    }

    pub(super) fn is_ascii(self) -> bool {
        self.in_any < 0x80
    }

    /// The bits of a symbol that get a plane. Kernels count on two at least.
    pub(super) fn bits(self) -> u32 {
        let varying = self.in_any & !self.in_all;
        match self {
            Self { has_other: false, has_n: false, .. } => BASE_BITS,
            Self { has_other: false, has_n: true, .. } => BASE_OR_N_BITS,
            _ if varying.count_ones() < 2 => varying | BASE_BITS,
            _ => varying,
        }
    }
}

/// Where parts of these lengths start in a plane, each on a word, and the words of that plane.
pub(super) fn lay_out(lengths: impl Iterator<Item = usize>) -> (Vec<usize>, usize) {
    let mut end = MARGIN;
    let place = |len: usize| {
        end += len.next_multiple_of(64);
        end - len.next_multiple_of(64)
    };
    (lengths.map(place).collect(), (end + MARGIN) / 64)
}

/// Coded sequences in host memory.
pub(super) struct Planes {
    /// One plane after the other, the first letter of a word in its lowest bit.
    pub(super) words: Vec<u64>,
    pub(super) count: usize,
    pub(super) stride: usize,
}

impl Planes {
    /// Codes the parts together, and tells where the sequences of each lie.
    pub(super) fn new(
        level: Level,
        coding: Coding,
        parts: &[Packed<'_>],
    ) -> (Self, Vec<Vec<Stretch>>) {
        let summary = dispatch!(level, simd => SymbolSummary::of_bytes(simd, coding, parts));
        if coding.alphabet == Alphabet::Text && !summary.is_ascii() {
            return Self::of_text(parts);
        }
        let (starts, stride) = lay_out(parts.iter().map(|part| part.letters.len()));
        let mut planes = Self::blank(summary.bits(), stride);
        for (part, start) in parts.iter().zip(&starts) {
            let words = &mut planes.words[start / 64..];
            // The bases' bits are the same in either case, and in U as in T.
            dispatch!(level, simd => match summary.bits() {
                BASE_BITS => spread(simd, Coding::PLAIN, part.letters, BASE_BITS, words, stride),
                bits => spread(simd, coding, part.letters, bits, words, stride),
            });
        }
        (planes, parts.iter().zip(starts).map(|(part, start)| part.stretches(start)).collect())
    }

    fn blank(bits: u32, stride: usize) -> Self {
        let count = bits.count_ones() as usize;
        Self { words: vec![0; count * stride], count, stride }
    }

    fn of_text(parts: &[Packed<'_>]) -> (Self, Vec<Vec<Stretch>>) {
        let texts = |part: &Packed<'_>| {
            part.stretches(0).into_iter().map(|text| text.start..text.start + text.len)
        };
        let all =
            parts.iter().flat_map(|part| texts(part).flat_map(|text| decode(&part.letters[text])));
        let bits = SymbolSummary::of(all).bits();
        let bytes = parts.iter().map(|part| part.letters.len()).sum();
        let mut planes = Self::blank(bits, lay_out([bytes].into_iter()).1);

        let mut at = MARGIN;
        let mut add = |text: &[u8]| {
            let start = at;
            for symbol in decode(text) {
                for (plane, bit) in set_bits(bits.into()).enumerate() {
                    planes.words[plane * planes.stride + at / 64] |=
                        u64::from(symbol >> bit & 1) << (at % 64);
                }
                at += 1;
            }
            Stretch { start, len: at - start }
        };
        let stretches = parts
            .iter()
            .map(|part| texts(part).map(|text| add(&part.letters[text])).collect())
            .collect();
        (planes, stretches)
    }

    /// One bit of each of the 64 letters from `at` on.
    #[inline(always)]
    pub(super) fn bits(&self, plane: usize, at: usize) -> u64 {
        self.words_from(plane, at).next().expect("the margin follows every sequence")
    }

    /// [`Self::bits`] at `at`, 64 letters on, and so forth.
    #[inline(always)]
    pub(super) fn words_from(&self, plane: usize, at: usize) -> impl Iterator<Item = u64> {
        let join = move |words: &[u64]| words[0] >> (at % 64) | words[1] << 1 << (63 - at % 64);
        self.words[plane * self.stride + at / 64..].windows(2).map(join)
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> PlaneBytes<'_> {
        const { assert!(cfg!(target_endian = "little")) };
        let (bytes, len): (&[u8], _) = (bytemuck::cast_slice(&self.words), 8 * self.stride);
        PlaneBytes { low: &bytes[..len], high: &bytes[len..][..len], bytes }
    }

    /// Each has the bit of plane 0 lowest.
    pub(super) fn each_code(&self, sequence: Stretch) -> impl Iterator<Item = u32> {
        let code = |at| (0..self.count).rfold(0, |code, p| code << 1 | self.bits(p, at) as u32 & 1);
        (sequence.start..sequence.start + sequence.len).map(code)
    }
}

/// The planes as bytes, from which one load gives [`LOAD_LETTERS`] letters at any place.
#[derive(Clone, Copy)]
pub(super) struct PlaneBytes<'a> {
    bytes: &'a [u8],
    /// The first two planes.
    low: &'a [u8],
    high: &'a [u8],
}

impl PlaneBytes<'_> {
    /// Past the margin its bits mean nothing.
    #[inline(always)]
    pub(super) fn bits(self, plane: usize, at: usize) -> u64 {
        let bytes = match plane {
            0 => self.low,
            1 => self.high,
            _ => &self.bytes[plane * self.low.len()..],
        };
        bytes.get(at / 8..at / 8 + 8).map_or(0, bytemuck::pod_read_unaligned::<u64>) >> (at % 8)
    }

    /// Which letters from `a` on differ from their likes from `b` on. `planes` is their count,
    /// which a caller can make a constant.
    #[inline(always)]
    pub(super) fn differences(self, planes: usize, a: usize, b: usize) -> u64 {
        let differences = |plane| self.bits(plane, a) ^ self.bits(plane, b);
        (2..planes).fold(differences(0) | differences(1), |all, plane| all | differences(plane))
    }
}

/// Writes these bits of the letters' symbols into planes that lie `stride` apart in `words`.
#[inline(always)]
fn spread<S: Simd>(
    simd: S,
    coding: Coding,
    letters: &[u8],
    bits: u32,
    words: &mut [u64],
    stride: usize,
) {
    for word in 0..letters.len().div_ceil(LANES) {
        let symbols = coding.symbols(load(simd, letters, word * LANES));
        for (plane, bit) in set_bits(bits.into()).enumerate() {
            words[plane * stride + word] = equal(symbols, 1 << bit, 1 << bit);
        }
    }
}
