//! The different k-mers of some records, as a hash table behind a Bloom filter.
//!
//! A genome has millions, which as needles would take a kilobyte each. Here a k-mer is one slot, which
//! serves both strands, and its needle only stands for its record. As for [seeds](super::seeds), the filter
//! is asked once for several starts, about the gram that their k-mers all cover.

use bytemuck::{Pod, Zeroable};

use super::MemoryBudget;
use super::pattern::PatternList;
use super::seeds::{Fingerprint, GRAM, slot, two_bits};
use crate::Result;
use crate::engine::memory::zeroed;
use crate::find::layout::{BIT_HASH, SLOT_HASH};

/// The grams that share a word of the filter, at most. Up to 2% of other grams then pass.
const GRAMS_A_WORD: usize = 4;

/// As `KmerSlot` in `kmers.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::find) struct KmerSlot {
    /// Two bits for each letter, the first lowest. With both strands, the lesser of their codes.
    pub(in crate::find) code: u64,
    /// That of a text which reads as the code does.
    pub(in crate::find) needle: u32,
    pub(in crate::find) is_used: u32,
}

/// How letters become codes.
#[derive(Clone, Copy)]
pub(in crate::find) struct Spelling {
    pub(in crate::find) len: usize,
    /// The bits of a letter that are compared.
    pub(in crate::find) mask: u8,
}

impl Spelling {
    /// The start of each stretch of plain bases, with its codes on both strands.
    #[inline(always)]
    pub(in crate::find) fn codes(self, letters: &[u8]) -> impl Iterator<Item = (usize, [u64; 2])> {
        let (Self { len, mask }, mut codes, mut bases) = (self, [0_u64; 2], 0);
        letters.iter().enumerate().filter_map(move |(at, &letter)| {
            let value = u64::from(two_bits(letter));
            let is_base = (letter & mask == b"ACTG"[value as usize]) | (letter & mask == b'U');
            bases = if is_base { bases + 1 } else { 0 };
            codes = [
                codes[0] >> 2 | value << (2 * len - 2),
                (codes[1] << 2 | value ^ 2) & u64::MAX >> (64 - 2 * len),
            ];
            (bases >= len).then(|| (at + 1 - len, codes))
        })
    }
}

pub(in crate::find) struct Kmers {
    pub(in crate::find) spelling: Spelling,
    pub(in crate::find) has_both_strands: bool,
    /// The letters of a gram, and the starts that one serves.
    pub(in crate::find) gram: usize,
    pub(in crate::find) stride: usize,
    pub(in crate::find) filter: Vec<u32>,
    /// A code lies in the first free slot from its own on. A third of them stay free.
    pub(in crate::find) slots: Vec<KmerSlot>,
}

impl Kmers {
    /// `note` is told the record and the letters of each k-mer when it is first met.
    pub(in crate::find) fn new(
        records: &PatternList,
        spelling: Spelling,
        strands: &[i8],
        budget: &mut MemoryBudget,
        mut note: impl FnMut(usize, &[u8]),
    ) -> Result<Self> {
        let (len, has_both_strands) = (spelling.len, strands.len() == 2);
        let possible = 1_usize.checked_shl(2 * len as u32).unwrap_or(usize::MAX);
        let most = records.bytes().min(possible);
        let words = (most * strands.len() / GRAMS_A_WORD).max(4096).next_power_of_two();
        let slots = (most + most / 2).max(4096);
        budget.spend(words * size_of::<u32>() + slots * size_of::<KmerSlot>())?;
        let (gram, filter, slots) = (len.min(GRAM), zeroed(words), zeroed(slots));
        let mut kmers =
            Self { spelling, has_both_strands, gram, stride: len - gram + 1, filter, slots };

        for (record, letters) in records.iter().enumerate() {
            for (_, codes) in (Spelling { len: gram, ..spelling }).codes(letters) {
                for gram in strands.iter().map(|&strand| codes[usize::from(strand < 0)] as u32) {
                    kmers.filter[slot(gram, words)] |= Fingerprint::of(gram).present();
                }
            }
            for (start, mut codes) in spelling.codes(letters) {
                codes.rotate_left(usize::from(strands[0] < 0));
                let code = kmers.key(codes);
                let needle = (record * strands.len()) as u32 + u32::from(code != codes[0]);
                let place = kmers.place(code);
                if kmers.slots[place].is_used == 0 {
                    kmers.slots[place] = KmerSlot { code, needle, is_used: 1 };
                    note(record, &letters[start..start + len]);
                }
            }
        }
        Ok(kmers)
    }

    #[inline(always)]
    pub(in crate::find) fn key(&self, [forward, reverse]: [u64; 2]) -> u64 {
        if self.has_both_strands { forward.min(reverse) } else { forward }
    }

    #[inline(always)]
    pub(in crate::find) fn own_slot(&self, code: u64) -> usize {
        let hash =
            (code as u32 ^ ((code >> 32) as u32).wrapping_mul(BIT_HASH)).wrapping_mul(SLOT_HASH);
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// The slot that has this code, or else the free one that would take it.
    #[inline(always)]
    pub(in crate::find) fn place(&self, code: u64) -> usize {
        let mut place = self.own_slot(code);
        while self.slots[place].is_used != 0 && self.slots[place].code != code {
            place = if place + 1 == self.slots.len() { 0 } else { place + 1 };
        }
        place
    }
}
