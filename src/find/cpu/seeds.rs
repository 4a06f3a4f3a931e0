//! Looks the text up in a table of [`Seeds`], a block at a time.
//!
//! Each stage gathers what passes it without a branch, so that many cache misses overlap.

use fearless_simd::{Level, dispatch};

use super::judge::{Candidate, Judge};
use crate::engine::simd::prefetch;
use crate::find::set::Seeds;
use crate::find::set::seeds::{WHOLE, bucket, filter_bits, slot};

/// The starts of a block, whose lists then stay in the first-level cache.
const BLOCK: usize = 4096;
/// Room for the letters of a block, and of the seeds that start in it.
const PACKED: usize = BLOCK / 4 + 16;

pub(super) fn search(level: Level, groups: &[Seeds], judge: &mut Judge<'_, '_>) {
    let text = judge.text.bytes;
    let (mut packed, mut lists) = ([0; PACKED], [[0; BLOCK]; 2]);
    for first in (0..text.len()).step_by(BLOCK) {
        if judge.is_full() {
            return;
        }
        dispatch!(level, _ => {
            pack(&text[first..], &mut packed);
            for seeds in groups {
                look_up(seeds, first, &packed, &mut lists, judge);
            }
        });
    }
}

/// Two bits for each letter. Past the end of the text, stale ones stay.
#[inline(always)]
fn pack(text: &[u8], packed: &mut [u8; PACKED]) {
    (0..BLOCK).step_by(64).for_each(|at| prefetch(text, at));
    let four = |letters| {
        ((u32::from_le_bytes(letters) >> 1 & 0x0303_0303).wrapping_mul(0x0104_1040) >> 24) as u8
    };
    let (words, tail) = text.as_chunks();
    packed.iter_mut().zip(words).for_each(|(packed, &word)| *packed = four(word));
    if let Some(last) = packed.get_mut(words.len()) {
        *last = four(std::array::from_fn(|index| tail.get(index).copied().unwrap_or(0)));
    }
}

/// The 32 letters from `at` on.
#[inline(always)]
fn letters_at(packed: &[u8; PACKED], at: usize) -> u64 {
    let bytes = packed[at % BLOCK / 4..].first_chunk().expect("the block has a margin");
    (u128::from_le_bytes(*bytes) >> (at % 4 * 2)) as u64
}

#[inline(always)]
fn look_up(
    seeds: &Seeds,
    first: usize,
    packed: &[u8; PACKED],
    [passed, occupied]: &mut [[u16; BLOCK]; 2],
    judge: &mut Judge<'_, '_>,
) {
    let Some(starts) = (judge.text.bytes.len() - first + 1).checked_sub(seeds.len) else { return };
    let (starts, mask, buckets) = (starts.min(BLOCK), seeds.mask(), seeds.buckets.len() - 1);

    let mut count = 0;
    for start in (0..starts).step_by(seeds.stride) {
        let gram = (letters_at(packed, start + seeds.stride - 1) & mask) as u32;
        passed[count % BLOCK] = start as u16;
        count +=
            usize::from(filter_bits(gram) & !seeds.filter[slot(gram, seeds.filter.len())] == 0);
    }

    let bucket = |letters| {
        let index = bucket(letters, buckets);
        seeds.buckets[index] as usize..seeds.buckets[index + 1] as usize
    };
    let passed = &passed[..std::mem::take(&mut count)];
    for start in passed.iter().map(|&start| usize::from(start)) {
        for start in start..starts.min(start + seeds.stride) {
            occupied[count % BLOCK] = start as u16;
            count += usize::from(!bucket(letters_at(packed, start) & mask).is_empty());
        }
    }

    let pieces = judge.set.needles.tolerance.errors() + 1;
    for start in occupied[..count].iter().map(|&start| usize::from(start)) {
        let letters = letters_at(packed, start) & mask;
        for seed in
            seeds.seeds[bucket(letters)].iter().filter(|seed| seed.letters & !WHOLE == letters)
        {
            let (needle, offset) = (seed.needle, seed.offset as usize);
            judge.take(Candidate { needle, offset, at: first + start, pieces });
        }
    }
}
