//! A prefilter for the automaton when it has few keys, after Hyperscan's Teddy.
//!
//! It looks up the nibbles of four bytes in tables that have a bit for each of eight buckets of
//! keys, at 64 starts at once. The automaton then walks only to the starts that pass, until so many
//! do that walking everywhere is faster.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64};

use super::automaton::{BLOCK, accept, state_at};
use crate::engine::simd::{LANES, load, low_bits, prefetch, set_bits};
use crate::find::cpu::verify::Verifier;
use crate::find::layout::ACCEPTS;
use crate::find::plan::{Automaton, SetPlan, automaton};

/// The bytes of a key that are looked up.
const PREFIX_BYTES: usize = 4;
/// With more keys, too many starts pass.
const MOST_KEYS: usize = 64;
/// What a start that passes costs besides its walk, in steps of the eight walks.
const CANDIDATE_STEPS: usize = 16;

/// For each byte of a key, by its low nibble and by its high one: the buckets that have it there.
pub(in crate::find) struct Teddy([[[u8; 16]; 2]; PREFIX_BYTES]);

impl Teddy {
    pub(super) fn new(plan: &SetPlan) -> Option<Self> {
        let needles = &plan.needles;
        let count = plan.in_automaton.len().max(plan.automaton.as_ref()?.origins.len());
        if count > MOST_KEYS {
            return None;
        }
        let (keys, _) = automaton::keys(needles, &plan.in_automaton);
        let mut keys = Vec::from_iter(keys.iter().map(|key| key.bytes));
        // Keys that are alike let the least else through their bucket.
        keys.sort_unstable_by_key(|key| (key.len().min(PREFIX_BYTES), *key));
        let mut tables = [[[0; 16]; 2]; PREFIX_BYTES];
        for (index, key) in keys.iter().enumerate() {
            for (place, tables) in tables.iter_mut().enumerate() {
                let fits =
                    |&byte: &u8| key.get(place).is_none_or(|&own| needles.matches(byte, own));
                for byte in (0..=255).filter(fits) {
                    for (table, nibble) in tables.iter_mut().zip([byte & 15, byte >> 4]) {
                        table[usize::from(nibble)] |= 1 << (index * 8 / count);
                    }
                }
            }
        }
        Some(Self(tables))
    }

    /// Searches from the first of `starts` on, and returns the start at which it gave up.
    pub(super) fn search(
        &self,
        level: Level,
        automaton: &Automaton,
        starts: Range<usize>,
        verifier: &mut Verifier<'_, '_>,
    ) -> usize {
        dispatch!(level, simd => self.search_with(simd, automaton, starts, verifier))
    }

    #[inline(always)]
    fn search_with<S: Simd>(
        &self,
        simd: S,
        automaton: &Automaton,
        starts: Range<usize>,
        verifier: &mut Verifier<'_, '_>,
    ) -> usize {
        let text = verifier.text.bytes;
        let mut tables = [[u8x64::splat(simd, 0); 2]; PREFIX_BYTES];
        for (vector, table) in tables.as_flattened_mut().iter_mut().zip(self.0.as_flattened()) {
            *vector = u8x64::block_splat(u8x16::load_array(simd, *table));
        }
        let mut steps = 0;
        let mut first = starts.start;
        while first < starts.end {
            let mut passed = 0;
            while first < starts.end
                && let Some(bytes) = text.get(first..first + LANES + PREFIX_BYTES)
            {
                prefetch(text, first);
                passed = passing(simd, &tables, bytes, 0);
                if passed != 0 {
                    break;
                }
                first += LANES;
            }
            if passed == 0 {
                passed = passing(simd, &tables, text, first);
            }
            steps += passed.count_ones() as usize * (CANDIDATE_STEPS + automaton.depth);
            if steps > first - starts.start + BLOCK || verifier.is_full() {
                return first;
            }
            for start in set_bits(passed & low_bits(starts.end.saturating_sub(first)))
                .map(|lane| first + lane)
            {
                let state = state_at(automaton, text, start);
                if state & ACCEPTS != 0 {
                    accept(automaton, start, state, verifier);
                }
            }
            first += LANES;
        }
        starts.end
    }
}

/// A bit for each of the 64 starts from `first` on that passes.
#[inline(always)]
fn passing<S: Simd>(
    simd: S,
    tables: &[[u8x64<S>; 2]; PREFIX_BYTES],
    text: &[u8],
    first: usize,
) -> u64 {
    let mut buckets = u8x64::splat(simd, 0xff);
    for (place, [low, high]) in tables.iter().enumerate() {
        let bytes = load(simd, text, first + place);
        buckets &= low.swizzle_dyn_within_blocks(bytes & 15);
        // High nibbles cost the most and tell the least, so the last does not pay.
        if place + 1 < PREFIX_BYTES {
            buckets &= high.swizzle_dyn_within_blocks(bytes >> 4);
        }
    }
    buckets.simd_ne(0).to_bitmask()
}
