//! Walks the [`Automaton`] over the text, a block at a time.
//!
//! One step must wait for the last, so eight walks share a block and take turns. They only write
//! down their states, and a vector then finds the few that name a key.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use crate::engine::simd::{LANES, prefetch, set_bits};
use crate::find::cpu::verify::{Candidate, Verifier};
use crate::find::hits::Sink;
use crate::find::layout::ACCEPTS;
use crate::find::plan::Automaton;

const WALKS: usize = 8;
/// The starts of one walk in a block: not a multiple of 1,024, at which the walks' states would
/// share cache sets.
const STRETCH: usize = 656;
pub(super) const BLOCK: usize = WALKS * STRETCH;

/// Takes the keys at these starts.
pub(super) fn search(
    level: Level,
    automaton: &Automaton,
    mut starts: Range<usize>,
    verifier: &mut Verifier<'_, '_>,
) {
    let text = verifier.text.bytes;
    let mut states = Vec::new();
    while !starts.is_empty() && !verifier.is_full() {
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
                    accept(automaton, first + lane, states[lane % LANES], verifier);
                }
            }
        });
        starts.start += len;
    }
}

/// The state once the text has been read back to `start`.
#[inline(always)]
pub(super) fn state_at(automaton: &Automaton, text: &[u8], start: usize) -> u32 {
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
pub(super) fn accept(
    automaton: &Automaton,
    start: usize,
    state: u32,
    verifier: &mut Verifier<'_, '_>,
) {
    let (needles, longest) = (&verifier.plan.needles, automaton.keys[(state & !ACCEPTS) as usize]);
    match (automaton.origins.is_empty(), &mut verifier.sink) {
        (true, Sink::Count(tally)) => tally.add_one(longest),
        (true, Sink::List(hits)) => {
            let before = hits.len();
            let first = if verifier.part.first_only {
                automaton.shortest[longest as usize]
            } else {
                longest
            };
            for needle in automaton.nested(first) {
                verifier.report(needle, start..start + needles.get(needle).bytes as usize, 0);
            }
            // Now they are in order, which makes the last sort a mere check.
            if let Sink::List(hits) = verifier.sink {
                hits[before..].reverse();
            }
        }
        (false, _) => {
            let pieces = needles.tolerance.errors() + 1;
            for [needle, offset] in
                automaton.nested(longest).map(|key| automaton.origins[key as usize])
            {
                verifier.verify(Candidate { needle, offset: offset as usize, at: start, pieces });
            }
        }
    }
}
