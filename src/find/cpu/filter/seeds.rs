//! Looks the text up in a table of [`Seeds`], a block at a time.
//!
//! Large tables miss the caches. So each stage takes the whole block, without a branch that depends
//! on a table, and asks for what the next will need.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

use crate::engine::simd::{fetch, low_bits, prefetch, set_bits};
use crate::find::cpu::verify::{Candidate, Verifier};
use crate::find::plan::Seeds;
use crate::find::plan::seeds::{Fingerprint, WHOLE, bucket, four_letters, slot};

/// The starts of a block: a word of bits for each bit of a word.
const BLOCK: usize = 4096;
/// Room for the letters of a block, and of the seeds that start in it.
const PACKED: usize = BLOCK / 4 + 16;
/// A filter up to this size stays in the second-level cache.
const CACHED_BYTES: usize = 256 << 10;
/// The candidates whose needles are fetched together.
const WAITING: usize = 64;

pub(super) fn search(level: Level, groups: &[Seeds], verifier: &mut Verifier<'_, '_>) {
    let text = verifier.text.bytes;
    let (mut packed, mut waiting) = ([0; PACKED], Vec::with_capacity(WAITING));
    for first in (0..text.len()).step_by(BLOCK) {
        if verifier.is_full() {
            return;
        }
        dispatch!(level, _ => {
            pack(&text[first..], &mut packed);
            for seeds in groups {
                look_up(seeds, first, &packed, &mut waiting, verifier);
            }
        });
    }
    verify_all(&mut waiting, verifier);
}

/// Two bits for each letter. Past the end of the text, stale ones stay.
#[inline(always)]
fn pack(text: &[u8], packed: &mut [u8; PACKED]) {
    (0..BLOCK).step_by(64).for_each(|at| prefetch(text, at));
    let (words, tail) = text.as_chunks();
    packed.iter_mut().zip(words).for_each(|(packed, &word)| *packed = four_letters(word));
    if let Some(last) = packed.get_mut(words.len()) {
        *last = four_letters(std::array::from_fn(|index| tail.get(index).copied().unwrap_or(0)));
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
    waiting: &mut Vec<Candidate>,
    verifier: &mut Verifier<'_, '_>,
) {
    let Some(starts) = (verifier.text.bytes.len() - first + 1).checked_sub(seeds.len) else {
        return;
    };
    let (starts, mask, buckets) = (starts.min(BLOCK), seeds.mask(), seeds.buckets.len() - 1);

    // A bit for each start that is still in question, and one for each word that has any.
    let mut marks: [u64; BLOCK / 64] = bytemuck::cast(filter(seeds, packed));
    let mut marked = 0;
    for (word, marks) in marks.iter_mut().enumerate() {
        *marks &= low_bits(starts.saturating_sub(64 * word));
        marked |= u64::from(*marks != 0) << word;
    }

    let bucket_at = |start| bucket(letters_at(packed, start) & mask, buckets);
    let members =
        |bucket: usize| seeds.buckets[bucket] as usize..seeds.buckets[bucket + 1] as usize;
    for word in set_bits(marked) {
        set_bits(marks[word]).for_each(|bit| fetch(&seeds.buckets, bucket_at(64 * word + bit)));
    }
    for word in set_bits(marked) {
        marks[word] = set_bits(marks[word]).fold(0, |kept, bit| {
            let members = members(bucket_at(64 * word + bit));
            fetch(&seeds.seeds, select_unpredictable(members.is_empty(), 0, members.start));
            kept | u64::from(!members.is_empty()) << bit
        });
    }

    let needles = &verifier.plan.needles;
    let pieces = needles.tolerance.errors() + 1;
    for word in set_bits(marked) {
        for start in set_bits(marks[word]).map(|bit| 64 * word + bit) {
            let (letters, at) = (letters_at(packed, start) & mask, first + start);
            for seed in &seeds.seeds[members(bucket_at(start))] {
                if seed.letters == letters | WHOLE
                    && is_plain(&verifier.text.bytes[at..at + seeds.len])
                {
                    verifier.report(seed.needle, at..at + seeds.len, 0);
                } else if seed.letters & !WHOLE == letters {
                    fetch(&needles.list, seed.needle as usize);
                    waiting.push(Candidate {
                        needle: seed.needle,
                        offset: seed.offset as usize,
                        at,
                        pieces,
                    });
                }
                if waiting.len() == WAITING {
                    verify_all(waiting, verifier);
                }
            }
        }
    }
}

fn verify_all(waiting: &mut Vec<Candidate>, verifier: &mut Verifier<'_, '_>) {
    let needles = &verifier.plan.needles;
    waiting.iter().for_each(|candidate| fetch(needles.bytes(candidate.needle), 0));
    waiting.drain(..).for_each(|candidate| verifier.verify(candidate));
}

/// For each 16 starts, a bit for those that pass the filter.
#[inline(always)]
fn filter(seeds: &Seeds, packed: &[u8; PACKED]) -> [u16; BLOCK / 16] {
    let (words, filter) = (packed.as_chunks().0, &seeds.filter[..]);
    let (mut marks, mut grams, mut found) = ([0; BLOCK / 16], [0; BLOCK / 16], [0; BLOCK / 16]);
    for first in (0..16).step_by(seeds.stride) {
        let shift = 2 * (first + seeds.stride - 1);
        for (index, gram) in grams.iter_mut().enumerate() {
            let [low, high] = [index, index + 1].map(|index| u32::from_le_bytes(words[index]));
            *gram = (low >> shift | high << 1 << (31 - shift)) & seeds.mask() as u32;
        }
        if size_of_val(filter) > CACHED_BYTES {
            grams.iter().for_each(|&gram| fetch(filter, slot(gram, filter.len())));
        }
        for (word, &gram) in found.iter_mut().zip(&grams) {
            *word = filter[slot(gram, filter.len())];
        }
        let own = low_bits(seeds.stride) as u32;
        for ((marks, &word), &gram) in marks.iter_mut().zip(&found).zip(&grams) {
            *marks |= ((Fingerprint::of(gram).starts(word) & own) << first) as u16;
        }
    }
    marks
}

/// Whether two bits say all about each of these letters but its case.
#[inline(always)]
fn is_plain(letters: &[u8]) -> bool {
    letters
        .iter()
        .fold(0, |odd, letter| odd | letter & !0x20 ^ b"ACTG"[usize::from(letter >> 1 & 3)])
        == 0
}
