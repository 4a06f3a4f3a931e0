//! Walks the [`Automaton`] over the text, a block at a time.
//!
//! One step must wait for the last, so eight walks share a block and take turns. They only write
//! down their states, and a vector then finds the few that name a key.
//!
//! With few keys, a sieve after Hyperscan's Teddy goes first. It looks up the halves of four bytes
//! in tables that have a bit for each of eight groups of keys, at 64 starts at once. The automaton
//! then walks only to the starts that pass, until so many do that walking everywhere is faster.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64, u32x16};

use super::judge::{Candidate, Judge};
use crate::engine::simd::{LANES, load, low_bits, prefetch, set_bits};
use crate::find::job::Sink;
use crate::find::layout::ACCEPTS;
use crate::find::set::{Automaton, Set, Tolerance, automaton};

const WALKS: usize = 8;
/// The starts of one walk in a block: not a multiple of 1,024, at which the walks' states would
/// share cache sets.
const STRETCH: usize = 656;
const BLOCK: usize = WALKS * STRETCH;

/// The bytes of a key that the sieve looks at.
const SIEVED_BYTES: usize = 4;
/// With more keys, too many starts pass.
const MOST_SIEVED_KEYS: usize = 64;
/// What a start that passes costs besides its walk, in steps of the eight walks.
const CANDIDATE_STEPS: usize = 16;

/// For each byte of a key, by its low half and by its high half: the groups that have it there.
pub(in crate::find) struct Sieve([[[u8; 16]; 2]; SIEVED_BYTES]);

impl Sieve {
    pub(super) fn new(set: &Set) -> Option<Self> {
        let needles = &set.needles;
        let count = set.walked.len() * (needles.tolerance.errors() + 1);
        if !(1..=MOST_SIEVED_KEYS).contains(&count) {
            return None;
        }
        let keys = automaton::keys(needles, &set.walked).into_iter();
        let mut keys: Vec<&[u8]> =
            keys.map(|key| &needles.bytes[key.at as usize..][..key.len as usize]).collect();
        // Keys that are alike let the least else through their group.
        keys.sort_unstable_by_key(|key| (key.len().min(SIEVED_BYTES), *key));
        let mut tables = [[[0; 16]; 2]; SIEVED_BYTES];
        for (index, key) in keys.iter().enumerate() {
            for (place, tables) in tables.iter_mut().enumerate() {
                let fits =
                    |&byte: &u8| key.get(place).is_none_or(|&own| needles.matches(byte, own));
                for byte in (0..=255).filter(fits) {
                    for (table, half) in tables.iter_mut().zip([byte & 15, byte >> 4]) {
                        table[usize::from(half)] |= 1 << (index * 8 / count);
                    }
                }
            }
        }
        Some(Self(tables))
    }

    /// Searches from the first of `starts` on, and returns the start at which it gave up.
    #[inline(always)]
    fn search<S: Simd>(
        &self,
        simd: S,
        automaton: &Automaton,
        starts: Range<usize>,
        judge: &mut Judge<'_, '_>,
    ) -> usize {
        let text = judge.text.bytes;
        let mut tables = [[u8x64::splat(simd, 0); 2]; SIEVED_BYTES];
        for (vector, table) in tables.as_flattened_mut().iter_mut().zip(self.0.as_flattened()) {
            *vector = u8x64::block_splat(u8x16::load_array(simd, *table));
        }
        let mut steps = 0;
        let mut first = starts.start;
        while first < starts.end {
            let mut passed = 0;
            while first < starts.end
                && let Some(bytes) = text.get(first..first + LANES + SIEVED_BYTES)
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
            if steps > first - starts.start + BLOCK || judge.is_full() {
                return first;
            }
            for start in set_bits(passed & low_bits(starts.end.saturating_sub(first)))
                .map(|lane| first + lane)
            {
                let state = state_at(automaton, text, start);
                if state & ACCEPTS != 0 {
                    accept(automaton, start, state, judge);
                }
            }
            first += LANES;
        }
        starts.end
    }
}

/// A bit for each of the 64 starts from `first` on that passes the sieve.
#[inline(always)]
fn passing<S: Simd>(
    simd: S,
    tables: &[[u8x64<S>; 2]; SIEVED_BYTES],
    text: &[u8],
    first: usize,
) -> u64 {
    let mut groups = u8x64::splat(simd, 0xff);
    for (place, [low, high]) in tables.iter().enumerate() {
        let bytes = load(simd, text, first + place);
        groups &= low.swizzle_dyn_within_blocks(bytes & 15);
        // High halves cost the most and tell the least, so the last does not pay.
        if place + 1 < SIEVED_BYTES {
            groups &= high.swizzle_dyn_within_blocks(bytes >> 4);
        }
    }
    groups.simd_ne(0).to_bitmask()
}

pub(super) fn search(
    level: Level,
    automaton: &Automaton,
    sieve: Option<&Sieve>,
    judge: &mut Judge<'_, '_>,
) {
    let text = judge.text.bytes;
    let is_exact = judge.set.needles.tolerance == Tolerance::EXACT;
    let mut starts = if is_exact { judge.part.own.clone() } else { 0..text.len() };
    if let Some(sieve) = sieve {
        starts.start =
            dispatch!(level, simd => sieve.search(simd, automaton, starts.clone(), judge));
    }

    let mut states = Vec::new();
    while !starts.is_empty() && !judge.is_full() {
        // Each walk first reads the longest key's length for nothing, so long keys get one walk.
        let len =
            starts.len().min(if automaton.depth <= STRETCH { BLOCK } else { 8 * automaton.depth });
        states.resize(len, 0);
        match <&mut [u32; BLOCK]>::try_from(&mut states[..]) {
            Ok(states) => walk_together(automaton, &text[starts.start..], states),
            Err(_) => walk_alone(automaton, &text[starts.start..], &mut states),
        }
        states.resize(len.next_multiple_of(LANES), 0);
        dispatch!(level, simd => {
            for (first, states) in (starts.start..).step_by(LANES).zip(states.as_chunks::<LANES>().0) {
                let mut accepting = 0;
                for (index, quarter) in states.as_chunks().0.iter().enumerate() {
                    accepting |= u32x16::load_array(simd, *quarter).simd_ge(ACCEPTS).to_bitmask() << (16 * index);
                }
                for lane in set_bits(accepting) {
                    accept(automaton, first + lane, states[lane % LANES], judge);
                }
            }
        });
        starts.start += len;
    }
}

/// The state once the text has been read back to `start`.
#[inline(always)]
fn state_at(automaton: &Automaton, text: &[u8], start: usize) -> u32 {
    let bytes = &text[start..text.len().min(start + automaton.depth)];
    bytes
        .iter()
        .rfold(0, |state, &byte| automaton.step(state, automaton.classes[usize::from(byte)]))
}

/// Fills in the state at each of the text's first starts.
fn walk_alone(automaton: &Automaton, text: &[u8], states: &mut [u32]) {
    let mut current = state_at(automaton, text, states.len());
    for (state, &byte) in states.iter_mut().zip(text).rev() {
        current = automaton.step(current, automaton.classes[usize::from(byte)]);
        *state = current;
    }
}

/// The same for a whole block. With fixed lengths, all the walks share their pointers.
#[inline(never)]
fn walk_together(automaton: &Automaton, text: &[u8], states: &mut [u32; BLOCK]) {
    let mut current: [u32; WALKS] =
        std::array::from_fn(|walk| state_at(automaton, text, (walk + 1) * STRETCH));
    let text: &[u8; BLOCK] = text.first_chunk().expect("a block lies within the text");
    for at in (0..STRETCH).rev() {
        prefetch(text, BLOCK + WALKS * at);
        for (walk, state) in current.iter_mut().enumerate() {
            let at = walk * STRETCH + at;
            *state = automaton.step(*state, automaton.classes[usize::from(text[at])]);
            states[at] = *state;
        }
    }
}

/// Takes the keys that start at `start`.
#[inline(always)]
fn accept(automaton: &Automaton, start: usize, state: u32, judge: &mut Judge<'_, '_>) {
    let (needles, longest) = (&judge.set.needles, automaton.keys[(state & !ACCEPTS) as usize]);
    match (needles.tolerance.errors() + 1, &mut judge.sink) {
        (1, Sink::Count(tally)) => tally.add_one(longest),
        (1, Sink::List(hits)) => {
            let before = hits.len();
            let first =
                if judge.part.first_only { automaton.shortest[longest as usize] } else { longest };
            for needle in automaton.nested(first) {
                judge.report(needle, start..start + needles.get(needle).bytes as usize, 0);
            }
            // Now they are in order, which makes the last sort a mere check.
            if let Sink::List(hits) = judge.sink {
                hits[before..].reverse();
            }
        }
        (pieces, _) => {
            for key in automaton.nested(longest) {
                let (needle, piece) = (key / pieces as u32, key % pieces as u32);
                let offset = needles.piece(needle, piece as usize, pieces).start;
                judge.take(Candidate { needle, offset, at: start, pieces });
            }
        }
    }
}
