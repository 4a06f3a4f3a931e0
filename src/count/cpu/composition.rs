//! Base composition: one comparison and one population count for each base and vector.
//!
//! A sequence's last vector runs on into the next sequence, and is masked.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::count::types::{CLASSES, Composition};
use crate::engine::simd::{LANES, equal, load, low_bits, prefetch};

/// Appends a row of counts for each sequence.
pub(in crate::count) fn composition(
    level: Level,
    letters: &[u8],
    composition: &Composition<'_>,
    rows: &mut Vec<u64>,
) {
    dispatch!(level, simd => for ends in composition.offsets.windows(2) {
        rows.extend(row(simd, letters, ends[0] as usize..ends[1] as usize, composition.mask()));
    });
}

#[inline(always)]
fn row<S: Simd>(
    simd: S,
    letters: &[u8],
    sequence: std::ops::Range<usize>,
    mask: u8,
) -> [u64; CLASSES] {
    // T and U differ in their lowest bit alone.
    let bases = [(mask, b'A'), (mask, b'C'), (mask, b'G'), (mask & !1, b'T'), (mask, b'N')];
    let mut row = [0; CLASSES];
    for at in sequence.clone().step_by(LANES) {
        prefetch(letters, at);
        let (vector, inside) = (load(simd, letters, at), low_bits(sequence.end - at));
        for (count, (mask, base)) in row.iter_mut().zip(bases) {
            *count += u64::from((equal(vector, mask, base) & inside).count_ones());
        }
    }
    row[CLASSES - 1] = sequence.len() as u64 - row.iter().sum::<u64>();
    row
}
