//! The local scores of one query against many targets, with a target in each 8-bit lane (Rognes 2011).
//!
//! Each lane has several targets end to end, so that all lanes are about as long. A step takes a few
//! letters of every lane down the whole query, and a lane whose target ends starts afresh in the next.
//! The scores of a step's letters are looked up by byte shuffles, once for each letter of the alphabet.
//!
//! Sums wrap around, because Intel's cores have one more execution port for those than for saturating
//! ones. So a lane keeps room for a mismatch or a gap's first letter below its score of 0, and has no
//! result once a reward could overflow it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::{Bytes, Level, dispatch, prelude::*, u8x16};

use super::line::Line;
use crate::align::scored::scheme::Scheme;
use crate::align::scored::task::Letters;
use crate::engine::simd::LANES;

/// The letters of a step. Their scores and gaps take half of AVX2's registers.
const STEP: usize = 4;
/// Two shuffles look up so many symbols, of which the last is the padding.
const SYMBOLS: usize = 32;
/// Beyond this, a column of the query outgrows the second-level cache.
const LONGEST_QUERY: usize = 8192;
/// With fewer lanes in use, scoring pair after pair is as fast.
const LEAST_BUSY_LANES: usize = 8;

pub(in crate::align::scored) struct Database<'a> {
    scheme: &'a Scheme,
    /// Those of the targets, in the order of their numbers.
    symbols: Vec<u8>,
    steps: Vec<[Line; STEP]>,
    /// The last step of each target, with its lane and its number, in the order of the steps.
    ends: Vec<(usize, usize, usize)>,
}

impl<'a> Database<'a> {
    /// Lays out the targets that suit it, if there are any.
    pub(in crate::align::scored) fn new(
        scheme: &'a Scheme,
        targets: &[Letters<'_>],
    ) -> Option<Self> {
        let largest = scheme.gap(1).max(scheme.reward).max(scheme.penalty);
        if scheme.has_two_gaps() || largest > i8::MAX.into() {
            return None;
        }
        let longest = targets.iter().map(|target| target.len()).sum::<usize>() / LEAST_BUSY_LANES;
        let mut taken = Vec::from_iter(targets.iter().enumerate().filter_map(
            |(number, target)| match *target {
                Letters::Bytes(bytes) if (1..=longest).contains(&bytes.len()) => {
                    Some((number, bytes))
                }
                _ => None,
            },
        ));
        taken.sort_unstable_by_key(|&(_, bytes)| Reverse(bytes.len()));

        let mut is_used = [false; 256];
        taken
            .iter()
            .flat_map(|(_, bytes)| *bytes)
            .for_each(|&byte| is_used[usize::from(byte)] = true);
        let used = scheme.symbols.iter().zip(is_used).filter(|&(_, is_used)| is_used);
        let mut symbols = Vec::from_iter(used.map(|(&symbol, _)| symbol));
        symbols.sort_unstable();
        symbols.dedup();
        if !(1..SYMBOLS).contains(&symbols.len()) {
            return None;
        }
        let numbers =
            scheme.symbols.map(|symbol| symbols.partition_point(|&own| own < symbol) as u8);

        let mut lanes = BinaryHeap::from_iter((0..LANES).map(|lane| Reverse((0, lane))));
        let (mut steps, mut ends) = (Vec::new(), Vec::new());
        for (number, bytes) in taken {
            let Reverse((first, lane)) = lanes.pop()?;
            let end = first + bytes.len().div_ceil(STEP);
            steps.resize(steps.len().max(end), [Line::splat(SYMBOLS as u8 - 1); STEP]);
            for (line, &byte) in steps[first..].as_flattened_mut().iter_mut().zip(bytes) {
                line.0[lane] = numbers[usize::from(byte)];
            }
            ends.push((end - 1, lane, number));
            lanes.push(Reverse((end, lane)));
        }
        ends.sort_unstable();
        Some(Self { scheme, symbols, steps, ends })
    }

    /// Gives `take` the number and the score of each target that has a result.
    pub(in crate::align::scored) fn search(
        &self,
        level: Level,
        query: Letters<'_>,
        take: &mut dyn FnMut(usize, i64),
    ) {
        let Letters::Bytes(bytes) = query else { return };
        if bytes.len() > LONGEST_QUERY {
            return;
        }
        let (mut tables, mut places) = (Vec::new(), [None; 256]);
        let query = Vec::from_iter(bytes.iter().map(|&byte| {
            let symbol = self.scheme.symbols[usize::from(byte)];
            *places[usize::from(symbol)].get_or_insert_with(|| {
                let score = |&target: &u8| self.scheme.score(target.into(), symbol.into());
                // Padding scores 0, which cannot raise a lane's best.
                let score = |number: usize| self.symbols.get(number).map_or(0, score) as u8;
                tables.push(std::array::from_fn(score));
                (tables.len() - 1) as u8
            })
        }));
        dispatch!(level, simd => self.search_lanes(simd, &query, &tables, take));
    }

    /// It takes as many lanes at a time as a register has.
    #[inline(always)]
    fn search_lanes<S: Simd>(
        &self,
        simd: S,
        query: &[u8],
        tables: &[[u8; SYMBOLS]],
        take: &mut dyn FnMut(usize, i64),
    ) {
        let lowest = i8::MIN + self.scheme.gap(1).max(self.scheme.penalty) as i8;
        let highest = i8::MAX - self.scheme.reward as i8;
        let (zero, count) = (S::i8s::splat(simd, lowest), S::i8s::LEN);
        let first = S::i8s::splat(simd, self.scheme.gap(1) as i8);
        let further = S::i8s::splat(simd, self.scheme.least_extension() as i8);
        let mut profile = vec![[zero; STEP]; tables.len()];
        // For each letter of the query, its score in the last step and that of a deletion from there.
        let mut columns = vec![[zero; 2]; query.len()];

        for lanes in (0..LANES).step_by(count).map(|first| first..first + count) {
            let mut ends = self.ends.iter().filter(|(_, lane, _)| lanes.contains(lane)).peekable();
            // The limit holds the score of 0 in the lanes that start afresh.
            let (mut best, mut limit) = (zero, zero);
            for (step, lines) in self.steps.iter().enumerate() {
                if ends.peek().is_none() {
                    break;
                }
                for (scores, table) in profile.iter_mut().zip(tables) {
                    let (low, high) = table.split_at(SYMBOLS / 2);
                    let low = S::u8s::block_splat(u8x16::from_slice(simd, low));
                    let high = S::u8s::block_splat(u8x16::from_slice(simd, high));
                    for (score, line) in scores.iter_mut().zip(lines) {
                        let numbers = S::u8s::from_slice(simd, &line.0[lanes.clone()]);
                        let (low, high) = (
                            low.swizzle_dyn_within_blocks(numbers & 15),
                            high.swizzle_dyn_within_blocks(numbers & 15),
                        );
                        *score = numbers.simd_lt(16).select(low, high).bitcast();
                    }
                }
                best = best.min(limit);
                let (mut diagonals, mut insertions) = ([zero; STEP], [zero; STEP]);
                for (column, &letter) in columns.iter_mut().zip(query) {
                    let scores = &profile[usize::from(letter)];
                    let (mut above, mut deletion) = (column[0].min(limit), column[1].min(limit));
                    for row in 0..STEP {
                        let paired = diagonals[row] + scores[row];
                        let score = paired.max(insertions[row]).max(deletion);
                        // This keeps both gaps, and so every score, at 0 or above.
                        let opened = (score - first).max(zero);
                        best = best.max(paired);
                        deletion = (deletion - further).max(opened);
                        insertions[row] = (insertions[row] - further).max(opened);
                        (diagonals[row], above) = (above, score);
                    }
                    *column = [above, deletion];
                }
                let (mut limits, mut bests) = ([i8::MAX; LANES], [0; LANES]);
                best.store_slice(&mut bests[..count]);
                while let Some(&(_, lane, target)) = ends.next_if(|&&(last, ..)| last == step) {
                    limits[lane - lanes.start] = lowest;
                    let held = bests[lane - lanes.start];
                    if held <= highest {
                        take(target, i64::from(held) - i64::from(lowest));
                    }
                }
                limit = S::i8s::from_slice(simd, &limits[..count]);
            }
        }
    }
}
