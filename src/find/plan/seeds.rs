//! A hash table of short stretches of DNA needles, behind a Bloom filter.
//!
//! A seed is a stretch of one piece, at two bits a letter. A gram (a q-gram) is a shorter one.
//! Every seed in the text covers exactly one of the grams that start `stride` apart, so the filter,
//! which holds the first `stride` grams of each seed, is asked only that often:
//!
//! ```text
//!     text    ...............[  gram  ]......[  gram  ]....
//!     seeds    [            31 letters    ]
//!                   [            31 letters    ]
//! ```
//!
//! Two bits cannot tell N from G, so whatever is found here is a candidate for a verifier.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::needles::{BASES, Needles, Tolerance};
use crate::find::layout::{BIT_HASH, SLOT_HASH};

/// The lengths of seeds. A piece takes the longest that it can, and each length in use costs a pass
/// over the text. Shorter seeds than 8 letters would hit too often to be worth a table.
const LENGTHS: [usize; 4] = [31, 19, 12, 8];
/// The letters of a gram, which fill a word.
const GRAM: usize = 16;
/// The most seeds that the IUPAC codes of one stretch may stand for.
const MOST_VARIANTS: usize = 64;
/// Shorter stretches are taken, if they have fewer codes, to keep all the seeds to about this.
const THRIFTY_SEEDS: usize = 1 << 20;
/// So many equal seeds make each of their sites slow, and an automaton does better.
const HIGH_FREQUENCY: u8 = 16;
/// The most grams in a filter. It has a word or two for each: with half that, a GPU is 20% slower.
const MOST_GRAMS: usize = 32 << 20;

/// Set on a seed that is a whole needle of plain bases: where the text has only those, it is a hit.
pub(in crate::find) const WHOLE: u64 = 1 << 63;

/// As `Seed` in `seeds.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::find) struct Seed {
    /// The first letter is in the lowest bits.
    pub(in crate::find) letters: u64,
    pub(in crate::find) needle: u32,
    pub(in crate::find) offset: u32,
}

/// The seeds of one length.
pub(in crate::find) struct Seeds {
    pub(in crate::find) len: usize,
    pub(in crate::find) stride: usize,
    pub(in crate::find) filter: Vec<u32>,
    /// Where each bucket starts in `seeds`, and where the last ends.
    pub(in crate::find) buckets: Vec<u32>,
    pub(in crate::find) seeds: Vec<Seed>,
}

/// The two bits of a byte: A, C, T or U, and G are 0 to 3 in either case.
fn two_bits(byte: u8) -> u8 {
    byte >> 1 & 3
}

/// Whether letters of two bits are four copies or more of a shorter stretch.
fn is_periodic(letters: u64, len: usize) -> bool {
    (1..=len / 4)
        .any(|period| (letters ^ letters >> (2 * period)) << (64 - 2 * (len - period)) == 0)
}

/// Whether a needle starts so, and is long enough for that to cost the verifier much.
pub(super) fn starts_periodic(needle: &[u8]) -> bool {
    let packed = |letters: &[u8]| {
        letters.iter().rfold(0, |packed, &letter| packed << 2 | u64::from(two_bits(letter)))
    };
    needle.len() > GRAM && is_periodic(packed(&needle[..LENGTHS[2]]), LENGTHS[2])
}

/// A place in a table of `slots` places, which is a power of two.
#[inline(always)]
pub(in crate::find) fn slot(word: u32, slots: usize) -> usize {
    (word.wrapping_mul(SLOT_HASH) >> (32 - slots.trailing_zeros())) as usize
}

#[inline(always)]
pub(in crate::find) fn bucket(letters: u64, buckets: usize) -> usize {
    slot(letters as u32 ^ ((letters >> 32) as u32).wrapping_mul(BIT_HASH), buckets)
}

/// A gram's bits in its word of the filter: four that say it is there, and two rows that say
/// which of the starts before it may be a seed's.
#[derive(Clone, Copy)]
pub(in crate::find) struct Fingerprint(u32);

impl Fingerprint {
    #[inline(always)]
    pub(in crate::find) fn of(gram: u32) -> Self {
        Self((gram ^ gram >> 15).wrapping_mul(BIT_HASH))
    }

    #[inline(always)]
    fn present(self) -> u32 {
        [27, 22, 17, 12].into_iter().fold(0, |bits, shift| bits | 1 << (self.0 >> shift & 31))
    }

    fn with_start(self, start: usize) -> u32 {
        let row = |shift: u32| (1_u32 << start).rotate_left(self.0 >> shift);
        self.present() | row(7) | row(2)
    }

    /// A bit for each start that a word allows. Those past the stride mean nothing.
    #[inline(always)]
    pub(in crate::find) fn starts(self, word: u32) -> u32 {
        let starts = word.rotate_right(self.0 >> 7) & word.rotate_right(self.0 >> 2);
        std::hint::select_unpredictable(self.present() & !word == 0, starts, 0)
    }
}

impl Seeds {
    fn new(len: usize, mut unsorted: Vec<Seed>) -> Self {
        let most_stride = (MOST_GRAMS / unsorted.len()).max(1);
        let stride = 1 << (len - len.min(GRAM) + 1).min(most_stride).ilog2();
        let mut filter = vec![0; (unsorted.len() * stride).max(4096).next_power_of_two()];
        let (slots, count) = (filter.len(), (2 * unsorted.len()).max(4096).next_power_of_two());
        let mut buckets = vec![0; count + 1];
        for seed in &unsorted {
            buckets[bucket(seed.letters & !WHOLE, count)] += 1;
            for first in 0..stride {
                let gram = ((seed.letters & !WHOLE) >> (2 * first)) as u32;
                filter[slot(gram, slots)] |= Fingerprint::of(gram).with_start(stride - 1 - first);
            }
        }

        // A counting sort: the buckets' ends fall to their starts as they are filled.
        (1..=count).for_each(|index| buckets[index] += buckets[index - 1]);
        let mut seeds = bytemuck::zeroed_vec(unsorted.len());
        while let Some(seed) = unsorted.pop() {
            let end = &mut buckets[bucket(seed.letters & !WHOLE, count)];
            *end -= 1;
            seeds[*end as usize] = seed;
        }
        Self { len, stride, filter, buckets, seeds }
    }

    /// The bits that a seed's letters take.
    #[inline(always)]
    pub(in crate::find) fn mask(&self) -> u64 {
        (1 << (2 * self.len)) - 1
    }
}

/// Gathers the seeds of needle after needle.
pub(super) struct SeedsBuilder<'a> {
    needles: &'a Needles,
    /// For each letter, a bit for each value that [`two_bits`] gives the bytes that match it.
    variants: [u8; 256],
    /// Roughly how often each seed has been taken.
    frequencies: Vec<u8>,
    groups: [Vec<Seed>; LENGTHS.len()],
}

/// A stretch of a needle, as how often its seed has been taken, its group and its offset.
type Choice = (u8, usize, usize);

impl<'a> SeedsBuilder<'a> {
    pub(super) fn new(needles: &'a Needles) -> Self {
        let variants = std::array::from_fn(|letter| {
            let matching = (0..=255).filter(|&byte| needles.matches(byte, letter as u8));
            matching.fold(0, |variants, byte| variants | 1 << two_bits(byte))
        });
        let pieces = needles.list.len() * (needles.tolerance.errors() + 1);
        let frequencies = vec![0; (4 * pieces).clamp(4096, 1 << 30).next_power_of_two()];
        Self { needles, variants, frequencies, groups: Default::default() }
    }

    /// Takes a seed from each piece of a needle, or else returns `false`.
    pub(super) fn add(&mut self, id: u32, may_be_frequent: bool) -> bool {
        let pieces = self.needles.tolerance.errors() + 1;
        let fair_share =
            (THRIFTY_SEEDS / (self.needles.list.len() * pieces)).clamp(1, MOST_VARIANTS);
        let choices = (0..pieces).map(|piece| {
            let piece = self.needles.piece(id, piece, pieces);
            let mut limits = [fair_share, 4 * fair_share, MOST_VARIANTS].into_iter();
            let choice =
                limits.find_map(|most| self.choose(id, piece.clone(), most.min(MOST_VARIANTS)));
            choice.filter(|&(frequency, ..)| may_be_frequent || frequency < HIGH_FREQUENCY)
        });
        let Some(choices) = choices.collect::<Option<Vec<_>>>() else { return false };
        choices.into_iter().for_each(|(_, group, offset)| self.take(id, group, offset));
        true
    }

    /// The most memory that the seeds so far will take.
    pub(super) fn bytes(&self) -> usize {
        let seeds: usize = self.groups.iter().map(Vec::len).sum();
        let grams = (GRAM * seeds).min(MOST_GRAMS.max(seeds));
        self.frequencies.len() + seeds * 3 * size_of::<Seed>() + grams * 2 * size_of::<u32>()
    }

    /// Of the first, middle and last stretch of the greatest length that will do, the rarest.
    /// One that repeats itself hits wherever the text does, which is as bad as a frequent seed.
    fn choose(&self, id: u32, piece: Range<usize>, most_variants: usize) -> Option<Choice> {
        let bytes = self.needles.bytes(id);
        LENGTHS.into_iter().enumerate().find_map(|(group, len)| {
            let last = piece.len().checked_sub(len)?;
            let mut best: Option<Choice> = None;
            for offset in [0, last, last / 2].map(|offset| piece.start + offset) {
                let (first, count) = self.first_variant(&bytes[offset..][..len]);
                let is_risky = len < bytes.len() && is_periodic(first, len);
                let frequency = self.frequencies[bucket(first, self.frequencies.len())];
                let frequency = if is_risky { frequency.max(HIGH_FREQUENCY) } else { frequency };
                if count <= most_variants && best.is_none_or(|(least, ..)| frequency < least) {
                    best = Some((frequency, group, offset));
                }
                if last == 0 || matches!(best, Some((0, ..))) {
                    break;
                }
            }
            best
        })
    }

    /// One of the seeds that a stretch stands for, and their number.
    fn first_variant(&self, stretch: &[u8]) -> (u64, usize) {
        stretch.iter().rfold((0, 1), |(letters, count), &letter| {
            let variants = self.variants[usize::from(letter)];
            let count = if variants.is_power_of_two() {
                count
            } else {
                count * variants.count_ones() as usize
            };
            (letters << 2 | u64::from(variants.trailing_zeros()), count)
        })
    }

    fn take(&mut self, id: u32, group: usize, offset: usize) {
        let (needles, len) = (self.needles, LENGTHS[group]);
        let stretch = &needles.bytes(id)[offset..][..len];
        let (first, count) = self.first_variant(stretch);
        let index = bucket(first, self.frequencies.len());
        self.frequencies[index] = self.frequencies[index].saturating_add(1);

        let is_whole = needles.tolerance == Tolerance::EXACT
            && needles.bytes(id).len() == len
            && count == 1
            && stretch.iter().all(|&letter| needles.code(letter) & !BASES == 0);
        let letters = if is_whole { first | WHOLE } else { first };
        let seeds = &mut self.groups[group];
        let from = seeds.len();
        seeds.push(Seed { letters, needle: id, offset: offset as u32 });
        for (place, &letter) in stretch.iter().enumerate().take_while(|_| count > 1) {
            let (variants, until) = (self.variants[usize::from(letter)], seeds.len());
            let lowest = variants.trailing_zeros();
            for other in (lowest + 1..4).filter(|value| variants >> value & 1 != 0) {
                let copies = seeds.len();
                seeds.extend_from_within(from..until);
                let change = u64::from(other ^ lowest) << (2 * place);
                seeds[copies..].iter_mut().for_each(|seed| seed.letters ^= change);
            }
        }
    }

    pub(super) fn finish(self) -> Vec<Seeds> {
        let used = LENGTHS.into_iter().zip(self.groups).filter(|(_, seeds)| !seeds.is_empty());
        used.map(|(len, seeds)| Seeds::new(len, seeds)).collect()
    }
}
