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

use bytemuck::{Pod, Zeroable};

use crate::find::layout::{BIT_HASH, SLOT_HASH};

/// The lengths of seeds. A piece takes the longest that it can, and each length in use costs a pass
/// over the text. Shorter seeds than 8 letters would hit too often to be worth a table.
pub(super) const LENGTHS: [usize; 5] = [31, 19, 12, 10, 8];
/// The letters of a gram, which fill a word.
pub(super) const GRAM: usize = 16;
/// The most seeds that the IUPAC codes of one stretch may stand for.
pub(super) const MOST_VARIANTS: usize = 64;
/// The most grams in a filter. It has a word or two for each: with half that, a GPU is 20% slower.
pub(super) const MOST_GRAMS: usize = 32 << 20;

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
#[inline(always)]
pub(super) fn two_bits(byte: u8) -> u8 {
    byte >> 1 & 3
}

/// Those of four letters, the first lowest.
#[inline(always)]
pub(in crate::find) fn four_letters(letters: [u8; 4]) -> u8 {
    ((u32::from_le_bytes(letters) >> 1 & 0x0303_0303).wrapping_mul(0x0104_1040) >> 24) as u8
}

/// Whether letters of two bits are four copies or more of a shorter stretch.
pub(super) fn is_periodic(letters: u64, len: usize) -> bool {
    (1..=len / 4)
        .any(|period| (letters ^ letters >> (2 * period)) << (64 - 2 * (len - period)) == 0)
}

/// Whether a needle starts so, and is long enough for that to cost the verifier much.
pub(super) fn starts_periodic(needle: &[u8]) -> bool {
    needle.len() > GRAM && is_periodic(packed(&needle[..LENGTHS[2]]), LENGTHS[2])
}

/// Whether some stretch of them is such a repeat.
pub(super) fn has_repeat(letters: &[u8]) -> bool {
    letters.windows(LENGTHS[3]).any(|stretch| is_periodic(packed(stretch), stretch.len()))
}

fn packed(letters: &[u8]) -> u64 {
    letters.iter().rfold(0, |packed, &letter| packed << 2 | u64::from(two_bits(letter)))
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
    pub(in crate::find) fn present(self) -> u32 {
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
    pub(super) fn new(len: usize, mut unsorted: Vec<Seed>) -> Self {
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
