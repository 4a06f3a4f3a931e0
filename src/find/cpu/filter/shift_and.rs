//! Scans DNA for one needle after another, at 384 positions an instruction.
//!
//! This is Shift-And with errors (Wu and Manber, 1992) turned on its side: a bit is a position in
//! the text, and the loop runs over the needle. Each letter that the needles have gets a plane, with
//! a bit where the text matches it. A 64-bit lane answers for its top 48 positions, and the 16 below
//! are there to be shifted in:
//!
//! ```text
//!     lane 0   [ 16 | 48 positions ]
//!     lane 1                  [ 16 | 48 positions ]
//! ```
//!
//! So it looks for a probe of at most 16 letters in each piece. Fewer pieces have more errors each,
//! which costs instructions and saves candidates. Each needle gets the cut that is cheapest.

use fearless_simd::{Level, dispatch, prelude::*, u64x8};

use super::codes::Codes;
use crate::engine::simd::{LANES, is_one_register, load, prefetch, set_bits};
use crate::find::cpu::verify::{Candidate, Verifier};
use crate::find::plan::needles::BASES;
use crate::find::plan::{Needles, SetPlan, Tolerance};

const MARGIN: usize = 16;
const STRIDE: usize = LANES - MARGIN;
/// The vectors that are scanned together, to hide the latency of each letter's step.
const MOST_TOGETHER: usize = 2;
/// The vectors in a block. The planes of fifteen letters then fit the first-level cache.
const VECTORS: usize = 32;
const BLOCK_LANES: usize = 8 * VECTORS;

const MOST_PROBE_ERRORS: usize = 3;
/// What a candidate costs, in vector instructions: for mismatches, and for edits.
const CANDIDATE_COSTS: [f64; 2] = [200.0, 400.0];

type Plane = [u64; BLOCK_LANES];

pub(in crate::find) struct ShiftAnd {
    codes: Codes,
    /// The vector instructions that it costs for each position of random DNA.
    pub(super) cost: f64,
    /// For each plane, the bits of a code that its letter forbids.
    forbidden: Vec<u8>,
    probes: Vec<Probe>,
}

#[derive(Clone, Copy)]
struct Probe {
    needle: u32,
    /// The offset of its last letter in the needle.
    last: u32,
    pieces: u32,
    errors: u8,
    len: u8,
    planes: [u8; MARGIN],
}

impl ShiftAnd {
    pub(super) fn new(SetPlan { needles, scanned, .. }: &SetPlan) -> Self {
        let used = needles.codes_of(needles.bytes_of(scanned));
        let mut forbidden: Vec<u8> = used.into_iter().map(|code| !code as u8).collect();
        forbidden.sort_unstable();
        forbidden.dedup();

        let (mut probes, mut cost) = (Vec::new(), 0.0);
        for &id in scanned {
            let most = needles.tolerance.errors();
            let cuts = (0..=MOST_PROBE_ERRORS.min(most)).map(|errors| {
                let pieces = (most + 1).div_ceil(errors + 1);
                let probes =
                    (0..pieces).map(|piece| Probe::new(needles, &forbidden, id, piece, pieces));
                let (costs, probes): (Vec<f64>, Vec<Probe>) = probes.unzip();
                (costs.into_iter().sum::<f64>(), probes)
            });
            let cheapest = cuts.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            cost += cheapest.0;
            probes.extend(cheapest.1);
        }
        Self { codes: Codes::new(needles), cost, forbidden, probes }
    }

    pub(super) fn search(&self, level: Level, verifier: &mut Verifier<'_, '_>) {
        let text = verifier.text.bytes;
        let has_edits = verifier.plan.peq.is_some();
        let mut planes = vec![[0; BLOCK_LANES]; self.forbidden.len()];
        for first in (0..text.len()).step_by(BLOCK_LANES * STRIDE) {
            let vectors = (text.len() - first).div_ceil(8 * STRIDE).next_multiple_of(MOST_TOGETHER);
            dispatch!(level, simd => self.fill(simd, text, first, vectors, &mut planes));
            for probe in &self.probes {
                if verifier.is_full() {
                    return;
                }
                let mut ends = [0; BLOCK_LANES];
                let mut found = dispatch!(level, simd => match (probe.errors, has_edits) {
                    (0, _) => probe.scan::<_, 1, false>(simd, &planes, vectors, &mut ends),
                    (1, false) => probe.scan::<_, 2, false>(simd, &planes, vectors, &mut ends),
                    (2, false) => probe.scan::<_, 3, false>(simd, &planes, vectors, &mut ends),
                    (_, false) => probe.scan::<_, 4, false>(simd, &planes, vectors, &mut ends),
                    (1, true) => probe.scan::<_, 2, true>(simd, &planes, vectors, &mut ends),
                    (2, true) => probe.scan::<_, 3, true>(simd, &planes, vectors, &mut ends),
                    (_, true) => probe.scan::<_, 4, true>(simd, &planes, vectors, &mut ends),
                });
                for lane in (0..)
                    .step_by(64)
                    .zip(&mut found)
                    .flat_map(|(first, lanes)| set_bits(*lanes).map(move |lane| first + lane))
                {
                    let places = set_bits(ends[lane]).map(|bit| first + lane * STRIDE + bit);
                    for at in places.take_while(|&at| at < text.len()) {
                        let (offset, pieces) = (probe.last as usize, probe.pieces as usize);
                        verifier.verify(Candidate { needle: probe.needle, offset, at, pieces });
                    }
                }
            }
        }
    }

    /// Makes the planes of the block whose first position is `first`.
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        first: usize,
        vectors: usize,
        planes: &mut [Plane],
    ) {
        for lane in 0..8 * vectors.min(VECTORS) {
            let at = first + lane * STRIDE;
            prefetch(text, at);
            let bytes = load(simd, text, at.saturating_sub(MARGIN));
            let codes = self.codes.of(bytes);
            for (plane, &forbidden) in planes.iter_mut().zip(&self.forbidden) {
                plane[lane] = (codes & forbidden).simd_eq(0).to_bitmask();
            }
        }
        if first == 0 {
            planes.iter_mut().for_each(|plane| plane[0] <<= MARGIN);
        }
    }
}

impl Probe {
    /// The stretch of a piece that costs least, and that cost for each position of random DNA.
    fn new(
        needles: &Needles,
        forbidden: &[u8],
        id: u32,
        piece: usize,
        pieces: usize,
    ) -> (f64, Self) {
        let (bytes, piece) = (needles.bytes(id), needles.piece(id, piece, pieces));
        let errors = needles.tolerance.errors() / pieces;
        let has_edits = matches!(needles.tolerance, Tolerance::Edits { .. });
        let bases = |letter: &u8| u64::from((needles.code(*letter) & BASES).count_ones().max(1));
        let longest = piece.len().min(MARGIN - errors);
        let firsts = (piece.start..=piece.end - longest).take(LANES);
        let spellings =
            |first: &usize| bytes[*first..][..longest].iter().map(bases).product::<u64>();
        let first = firsts.min_by_key(spellings).unwrap_or(piece.start);

        // By length: the chance that the stretch's first letters match.
        let mut chances = [1.0; MARGIN + 1];
        for (len, letter) in bytes[first..][..longest].iter().enumerate() {
            chances[len + 1] = chances[len] * bases(letter) as f64 / 4.0;
        }
        let cost = |len: usize| {
            // A letter has three substitutions, and about as many other edits that differ in effect.
            let ways = if has_edits { 6.0 } else { 3.0 };
            let variants: f64 = (0..errors)
                .map(|error| ways * len.saturating_sub(error).max(1) as f64 / (error + 1) as f64)
                .product();
            let instructions = len * (2 + errors * (2 + usize::from(has_edits)));
            instructions as f64 / (8 * STRIDE) as f64
                + (chances[len] * variants).min(1.0) * CANDIDATE_COSTS[usize::from(has_edits)]
        };
        // Real DNA repeats itself far more than random DNA does, which two more letters allow for.
        let cheapest =
            (1..=longest).rev().map(|len| (cost(len), len)).min_by(|a, b| a.0.total_cmp(&b.0));
        let len = cheapest.map_or(longest, |(_, len)| longest.min(len + 2));

        let mut planes = [0; MARGIN];
        for (plane, &letter) in planes.iter_mut().zip(&bytes[first..][..len]) {
            *plane = forbidden.partition_point(|&other| other < !needles.code(letter) as u8) as u8;
        }
        let (last, pieces) = ((first + len - 1) as u32, pieces as u32);
        (cost(len), Self { needle: id, last, pieces, errors: errors as u8, len: len as u8, planes })
    }

    /// Marks in `ends` where the probe ends with fewer errors than `LEVELS`, and returns a bit for
    /// each lane that has such a place.
    #[inline(always)]
    fn scan<S: Simd, const LEVELS: usize, const EDITS: bool>(
        &self,
        simd: S,
        planes: &[Plane],
        vectors: usize,
        ends: &mut Plane,
    ) -> [u64; BLOCK_LANES / 64] {
        let mut found = [0; BLOCK_LANES / 64];
        // A vector of several registers hides the latency alone, and two would not fit them.
        let together = if is_one_register(simd.level()) { MOST_TOGETHER } else { 1 };
        for group in 0..vectors.min(VECTORS) / together {
            // By errors: where the letters so far end, and the same one position on.
            let mut done = [[u64x8::splat(simd, u64::MAX); LEVELS]; MOST_TOGETHER];
            let mut next = done;
            for &plane in &self.planes[..self.len.into()] {
                let own = &planes[usize::from(plane)].as_chunks().0[together * group..][..together];
                for ((done, next), matches) in done.iter_mut().zip(&mut next).zip(own) {
                    let (matches, was_done, was_next) =
                        (u64x8::load_array(simd, *matches), *done, *next);
                    for errors in 0..LEVELS {
                        done[errors] = was_next[errors] & matches;
                        if errors > 0 {
                            // The letter is substituted; or left out; or the text has one more.
                            done[errors] |= was_next[errors - 1];
                            if EDITS {
                                done[errors] |= was_done[errors - 1] | next[errors - 1];
                            }
                        }
                        next[errors] = done[errors] << 1;
                    }
                }
            }
            for (index, done) in done.into_iter().enumerate().take(together) {
                let (lane, places) =
                    (8 * (together * group + index), done[LEVELS - 1] >> MARGIN as u32);
                places.store_slice(&mut ends[lane..lane + 8]);
                found[lane / 64] |= places.simd_ne(0).to_bitmask() << (lane % 64);
            }
        }
        found
    }
}
