//! Stretches that two long sequences share letter for letter, which need no matrix.

use std::cmp::Reverse;

use crate::align::edit::planes::{Planes, Stretch};
use crate::align::edit::task::Task;
use crate::engine::simd::low_bits;

/// A shorter query's matrix is narrow enough.
const SHORTEST_QUERY: usize = 512;
/// The letters of a word.
const WORD: usize = 64;
/// Among repeats it gives up once it has compared each letter of the target so often.
const PATIENCE: usize = 4;

/// Without the whole words that both sequences start with, and those that they end with. Neither is left empty.
pub(super) fn trimmed(planes: &Planes, &Task { target, query, .. }: &Task) -> [Stretch; 2] {
    let is_equal = |column, row| {
        (0..planes.count).all(|plane| {
            planes.bits(plane, target.start + column) == planes.bits(plane, query.start + row)
        })
    };
    let words = (target.len.min(query.len) - 1) / WORD;
    let first = (0..words).take_while(|word| is_equal(word * WORD, word * WORD)).count();
    let last = (1..=words - first)
        .take_while(|word| is_equal(target.len - word * WORD, query.len - word * WORD))
        .count();
    [target, query].map(|Stretch { start, len }| Stretch {
        start: start + first * WORD,
        len: len - (first + last) * WORD,
    })
}

/// Where the query first occurs in the target. `None` proves nothing.
///
/// Any occurrence covers one of the target's words that lie a stride apart, with one of the query's first so many
/// words. So only those of the target are read (Sutinen and Tarhio 1995).
pub(super) fn first_occurrence(
    planes: &Planes,
    &Task { target, query, .. }: &Task,
) -> Option<usize> {
    let last = target.len.checked_sub(query.len).filter(|_| query.len >= SHORTEST_QUERY)?;
    let word = |at| {
        (0..planes.count).fold(0, |word: u64, plane| word.rotate_left(23) ^ planes.bits(plane, at))
    };
    let stride = (query.len - WORD).min(1 + last.isqrt());
    let mut words =
        Vec::from_iter((0..stride).map(|offset| (word(query.start + offset), Reverse(offset))));
    words.sort_unstable();

    let mut left = PATIENCE * target.len / WORD;
    for column in (stride - 1..last + stride).step_by(stride) {
        let own = word(target.start + column);
        let equal = words[words.partition_point(|&(other, _)| other < own)..]
            .iter()
            .take_while(|&&(other, _)| other == own);
        for start in
            equal.map(|&(_, Reverse(offset))| column - offset).filter(|&start| start <= last)
        {
            let differs = |&at: &usize| {
                let bits = |plane| {
                    planes.bits(plane, target.start + start + at)
                        ^ planes.bits(plane, query.start + at)
                };
                (0..planes.count).any(|plane| bits(plane) & low_bits(query.len - at) != 0)
            };
            let Some(at) = (0..query.len).step_by(WORD).find(differs) else { return Some(start) };
            left = left.checked_sub(1 + at / WORD)?;
        }
    }
    None
}
