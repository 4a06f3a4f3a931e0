//! Many short targets against each query: whole matrices, a target in each vector lane.
//!
//! The targets are transposed into the lanes once, and each query's letters are spread into masks
//! once, so a pair costs nothing but its rows.

use fearless_simd::{prelude::*, u32x16};

use super::lanes::{BITS, LANES, Transposed};
use super::myers::{Deltas, step};
use crate::align::Mode;
use crate::align::edit::planes::{Planes, Stretch};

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
    mode: Mode,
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
    let mut words = [Deltas { plus: zero, minus: zero }; MOST_LETTERS / BITS];
    for query in queries {
        masks.clear();
        for at in query.start..query.start + query.len {
            masks.extend((0..planes.count).map(|p| (planes.bits(p, at) as u32 & 1).wrapping_neg()));
        }
        for (group, distances) in groups.iter().zip(distances.chunks_exact_mut(LANES)) {
            // Constants let the compiler drop the loop over planes, or keep a row in registers.
            // They are those of DNA, of protein or letters in one case, and of any ASCII.
            match (planes.count, group.words) {
                (2, 1) => group.distances(mode, &masks, 2, &mut [words[0]]),
                (5, 1) => group.distances(mode, &masks, 5, &mut [words[0]]),
                (7, 1) => group.distances(mode, &masks, 7, &mut [words[0]]),
                (count, 1) => group.distances(mode, &masks, count, &mut [words[0]]),
                (2, used) => group.distances(mode, &masks, 2, &mut words[..used]),
                (count, used) => group.distances(mode, &masks, count, &mut words[..used]),
            }
            .store_slice(distances);
        }
        row(&distances[..targets.len()]);
    }
}

impl<S: Simd> Group<S> {
    /// `masks` holds all ones or all zeros for each plane of each letter of the query.
    #[inline(always)]
    fn distances(
        &self,
        mode: Mode,
        masks: &[u32],
        planes: usize,
        row: &mut [Deltas<u32x16<S>>],
    ) -> u32x16<S> {
        let zero = u32x16::splat(self.lengths.simd, 0);
        row.fill(Deltas { plus: if mode == Mode::Infix { zero } else { !zero }, minus: zero });
        let mut cost = zero;
        for letter in masks.chunks_exact(planes) {
            let mut down = Deltas { plus: !zero, minus: zero };
            for (index, word) in row.iter_mut().enumerate() {
                let mut differs = zero;
                for (&bits, &mask) in self.letters[index * planes..][..planes].iter().zip(letter) {
                    differs |= bits ^ mask;
                }
                down = step(word, differs, down).1;
            }
            cost += 1;
        }

        let (mut least, mut left) = (cost, self.lengths);
        for word in row {
            let inside = left.simd_ge(BITS as u32).select(!zero, !(!zero << left));
            let (plus, minus) = (word.plus & inside, word.minus & inside);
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
