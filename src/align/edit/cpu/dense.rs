//! Many short targets against each query: whole matrices, a target in each vector lane.
//!
//! The targets are transposed into the lanes once, and each query's letters are spread into masks
//! once, so a pair costs nothing but its rows.

use fearless_simd::{prelude::*, u32x16};

use super::lanes::{BITS, LANES, Transposed};
use super::metrics::{Carry, Word, advance};
use crate::align::edit::planes::{Planes, Stretch};
use crate::align::{Metric, Mode};

/// The longest target. Above it a band saves more than it costs to set one up for each pair.
pub(super) const MOST_LETTERS: usize = 256;

/// The targets of one vector.
struct Group<S: Simd> {
    lengths: u32x16<S>,
    /// By word and then by plane, as a row reads them.
    letters: Vec<u32x16<S>>,
    words: usize,
}

#[inline(always)]
pub(super) fn rows<S: Simd>(
    simd: S,
    planes: &Planes,
    (mode, metric): (Mode, Metric),
    [targets, queries]: [&[Stretch]; 2],
    row: &mut dyn FnMut(&[u32]),
) {
    let zero = u32x16::splat(simd, 0);
    let (mut groups, mut transposed) = (Vec::new(), Transposed::new());
    for targets in targets.chunks(LANES) {
        let words = targets.iter().map(|target| target.len.div_ceil(BITS)).fold(1, usize::max);
        let mut lengths = zero;
        transposed.resize(simd, planes, words);
        for (lane, target) in targets.iter().enumerate() {
            lengths[lane] = target.len as u32;
            transposed.set_lane(planes, lane, target.start, words);
        }
        let letters = (0..words * planes.count)
            .map(|at| transposed.plane(at % planes.count, at / planes.count)[0]);
        groups.push(Group { lengths, letters: letters.collect(), words });
    }

    let (mut masks, mut distances) = (Vec::new(), vec![0; groups.len() * LANES]);
    let mut words = [Word::new(zero, zero); MOST_LETTERS / BITS];
    for query in queries {
        masks.clear();
        for at in query.start..query.start + query.len {
            masks.extend((0..planes.count).map(|p| (planes.bits(p, at) as u32 & 1).wrapping_neg()));
        }
        for (group, distances) in groups.iter().zip(distances.chunks_exact_mut(LANES)) {
            // Constants let the compiler drop the loop over planes, or keep a row in registers.
            // They are those of DNA, of protein or letters in one case, and of any ASCII.
            let (usual, other) = ((mode, Metric::Levenshtein), (Mode::Global, metric));
            match (planes.count, group.words) {
                _ if metric == Metric::Hamming => group.hamming(planes, *query),
                (count, 1) if metric != Metric::Levenshtein => {
                    group.distances(other, &masks, count, &mut [words[0]])
                }
                (count, used) if metric != Metric::Levenshtein => {
                    group.distances(other, &masks, count, &mut words[..used])
                }
                (2, 1) => group.distances(usual, &masks, 2, &mut [words[0]]),
                (5, 1) => group.distances(usual, &masks, 5, &mut [words[0]]),
                (7, 1) => group.distances(usual, &masks, 7, &mut [words[0]]),
                (count, 1) => group.distances(usual, &masks, count, &mut [words[0]]),
                (2, used) => group.distances(usual, &masks, 2, &mut words[..used]),
                (count, used) => group.distances(usual, &masks, count, &mut words[..used]),
            }
            .store_slice(distances);
        }
        row(&distances[..targets.len()]);
    }
}

#[inline(always)]
fn first_bits<S: Simd>(count: u32x16<S>) -> u32x16<S> {
    let ones = u32x16::splat(count.simd, u32::MAX);
    count.simd_ge(BITS as u32).select(ones, !(ones << count))
}

impl<S: Simd> Group<S> {
    #[inline(always)]
    fn hamming(&self, planes: &Planes, query: Stretch) -> u32x16<S> {
        let len = u32x16::splat(self.lengths.simd, query.len as u32);
        let (zero, mut left) = (u32x16::splat(len.simd, 0), self.lengths.min(len));
        let mut cost = self.lengths.max(len) - left;
        for (at, letters) in
            (0..query.len).step_by(BITS).zip(self.letters.chunks_exact(planes.count))
        {
            let mut differs = zero;
            for (plane, &bits) in letters.iter().enumerate() {
                differs |= bits ^ planes.bits(plane, query.start + at) as u32;
            }
            cost += (differs & first_bits(left)).count_ones();
            left = left.saturating_sub(BITS as u32);
        }
        cost
    }

    /// `masks` holds all ones or all zeros for each plane of each letter of the query.
    #[inline(always)]
    fn distances(
        &self,
        (mode, metric): (Mode, Metric),
        masks: &[u32],
        planes: usize,
        row: &mut [Word<u32x16<S>>],
    ) -> u32x16<S> {
        let zero = u32x16::splat(self.lengths.simd, 0);
        row.fill(Word::new(if mode == Mode::Infix { zero } else { !zero }, zero));
        let mut cost = zero;
        for letter in masks.chunks_exact(planes) {
            let mut carry = Carry::new(!zero, zero);
            for (index, word) in row.iter_mut().enumerate() {
                let mut differs = zero;
                for (&bits, &mask) in self.letters[index * planes..][..planes].iter().zip(letter) {
                    differs |= bits ^ mask;
                }
                advance(metric, word, differs, &mut carry);
            }
            cost += 1;
        }

        let (mut least, mut left) = (cost, self.lengths);
        for word in row {
            let inside = first_bits(left);
            let (plus, minus) = (word.row.plus & inside, word.row.minus & inside);
            if mode == Mode::Global {
                cost += plus.count_ones() - minus.count_ones();
            } else {
                for bit in 0..left.reduce_max().min(BITS as u32) {
                    cost += ((plus >> bit) & 1) - ((minus >> bit) & 1);
                    least = least.min(cost);
                }
            }
            left = left.saturating_sub(BITS as u32);
        }
        if mode == Mode::Global { cost } else { least }
    }
}
