//! Runs on the CPU's vector units, in two passes.
//!
//! The first compares each value with the next, and leaves a mark, one bit, for each that ends a
//! run. The second reads the marks alone. It compresses them to indices, or strikes out those that
//! lie too close behind another, so that short runs cost nothing each.

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u16x32, u32x16, u64x8};

use super::types::Rule;
use crate::Element;
use crate::engine::simd::{LANES, PLACES, compress, compresses, low_bits, prefetch, set_bits};

/// Replaces `marks` by a bit for each value.
pub(crate) fn mark_ends<T: Element>(
    level: Level,
    rule: &Rule<T>,
    values: &[T],
    marks: &mut Vec<u64>,
) {
    let (bytes, width) = (bytemuck::cast_slice(values), size_of::<T>());
    marks.resize(values.len().div_ceil(64), 0);
    let test = Test {
        bounds: [rule.rising, rule.falling],
        sign: T::SIGN,
        ignores_case: rule.ignores_case != 0,
        letter: rule.letter(),
    };
    test.mark(level, bytes, width, marks);
    if let Some(last) = marks.last_mut() {
        let place = (values.len() - 1) % 64;
        *last = *last & low_bits(place) | 1 << place;
    }
}

/// A rule without its type, so that the vector code exists once for each width.
#[derive(Clone, Copy)]
struct Test {
    bounds: [[u64; 2]; 2],
    sign: u64,
    ignores_case: bool,
    letter: Option<u8>,
}

impl Test {
    fn mark(self, level: Level, bytes: &[u8], width: usize, marks: &mut [u64]) {
        dispatch!(level, simd => match width {
            1 => self.mark_as(simd, bytes, marks, #[inline(always)] |letters| self.keys(letters)),
            2 => self.mark_as(simd, bytes, marks, #[inline(always)] |values: u16x32<_>| values),
            4 => self.mark_as(simd, bytes, marks, #[inline(always)] |values: u32x16<_>| values),
            _ => self.mark_as(simd, bytes, marks, #[inline(always)] |values: u64x8<_>| values),
        });
    }

    #[inline(always)]
    fn keys<S: Simd>(self, mut letters: u8x64<S>) -> u8x64<S> {
        if self.ignores_case {
            letters = (letters - b'a').simd_lt(26).select(letters - (b'a' - b'A'), letters);
        }
        match self.letter {
            Some(letter) => (letters ^ letter).min(1),
            None => letters,
        }
    }

    #[inline(always)]
    fn mark_as<S: Simd, V>(self, simd: S, bytes: &[u8], marks: &mut [u64], keys: impl Fn(V) -> V)
    where
        V: SimdInt<S, Element: Element, ByteVector = u8x64<S>>,
    {
        let width = LANES / V::LEN;
        let splat = |value| V::splat(simd, narrowed(value));
        let (sign, [[least_rise, most_rise], [least_fall, most_fall]]) =
            (splat(self.sign), self.bounds);
        let (least, most) =
            ([splat(least_rise), splat(least_fall)], [splat(most_rise), splat(most_fall)]);

        // The bytes of 64 values and of the next.
        let (needed, mut padded) = (65 * width, [0; 65 * 8]);
        for (marks, first) in marks.iter_mut().zip((0..).step_by(64 * width)) {
            let row = bytes.get(first..first + needed).unwrap_or_else(|| {
                padded[..bytes.len() - first].copy_from_slice(&bytes[first..]);
                &padded[..needed]
            });
            let mut joined = 0;
            for vector in 0..width {
                let at = vector * LANES;
                prefetch(bytes, first + at);
                let values = keys(u8x64::from_slice(simd, &row[at..][..LANES]).bitcast());
                let next = keys(u8x64::from_slice(simd, &row[at + width..][..LANES]).bitcast());
                let (step, rises) = (next - values, (next ^ sign).simd_ge(values ^ sign));
                let joins = step.simd_ge(rises.select(least[0], least[1]))
                    & step.simd_le(rises.select(most[0], most[1]));
                joined |= joins.to_bitmask() << (vector * V::LEN);
            }
            *marks = !joined;
        }
    }
}

#[inline(always)]
fn narrowed<T: Element>(unsigned: u64) -> T {
    T::from_rank(unsigned)
}

pub(crate) fn count_marks(level: Level, marks: &[u64]) -> usize {
    dispatch!(level, _ => marks.iter().map(|word| word.count_ones() as usize).sum())
}

/// Fills `ends`, which has a place for each mark, with the indices just past them. The first bit
/// stands for the index `first`.
pub(crate) fn list_ends(level: Level, marks: &[u64], first: u64, ends: &mut [u64]) {
    /// The ends that are widened between two branches.
    const STEP: usize = 16;
    /// Without a compressing instruction, fewer marks in a word are listed faster one by one.
    const LEAST_FOR_TABLE: usize = 4;

    dispatch!(level, simd => {
        let (places, mut filled) = (u8x64::from_fn(simd, |lane| lane as u8), 0);
        for (&word, past_first) in marks.iter().zip((first + 1..).step_by(64)) {
            let (room, count) = (&mut ends[filled..], word.count_ones() as usize);
            filled += count;
            if compresses(simd.level()) && count > 0 && room.len() >= 64 {
                let places = compress(simd, places, word).to_array();
                let steps = room.as_chunks_mut::<STEP>().0.iter_mut().zip(places.as_chunks::<STEP>().0);
                for (room, places) in steps.take(count.div_ceil(STEP)) {
                    *room = std::array::from_fn(|lane| past_first + u64::from(places[lane]));
                }
            } else if let (LEAST_FOR_TABLE.., Some(room)) = (count, room.first_chunk_mut::<64>()) {
                let mut len = 0;
                for (byte, past_first) in word.to_le_bytes().into_iter().zip((past_first..).step_by(8)) {
                    let places = u64x8::from_fn(simd, |lane| PLACES[usize::from(byte)][lane].into());
                    (places + past_first).store_slice(&mut room[len..len + 8]);
                    len += byte.count_ones() as usize;
                }
            } else {
                set_bits(word).zip(room).for_each(|(place, end)| *end = past_first + place as u64);
            }
        }
    });
}

/// The index just past the last mark.
pub(crate) fn last_end(marks: &[u64], first: u64) -> Option<u64> {
    let word = marks.iter().rposition(|&word| word != 0)?;
    Some(first + 64 * word as u64 + u64::from(marks[word].ilog2()) + 1)
}

/// The start and the end of each run that has a mark and at least `least` values. The first mark's
/// run began at `start`.
pub(crate) fn long_runs(
    marks: &[u64],
    first: u64,
    mut start: u64,
    least: u64,
) -> impl Iterator<Item = [u64; 2]> {
    let (reach, mut previous) = (least.saturating_sub(1).min(63) as u32, 0);
    let words = marks.iter().zip((first..).step_by(64));
    words.flat_map(move |(&word, first)| {
        let pair = u128::from(word) << 64 | u128::from(std::mem::replace(&mut previous, word));
        let open = start;
        let mut candidates = word;
        if word != 0 {
            start = first + u64::from(word.ilog2()) + 1;
            candidates &= !(shadow(pair, reach) >> 64) as u64;
        }
        set_bits(candidates).filter_map(move |place| {
            let earlier = (word & low_bits(place)).checked_ilog2();
            let start = earlier.map_or(open, |mark| first + u64::from(mark) + 1);
            let end = first + place as u64 + 1;
            (end - start >= least).then_some([start, end])
        })
    })
}

/// The places that lie from 1 to `reach` behind a mark.
#[inline(always)]
fn shadow(marks: u128, reach: u32) -> u128 {
    let Some(doublings) = reach.checked_ilog2() else { return 0 };
    let near = (0..doublings).fold(marks << 1, |near, doubled| near | near << (1 << doubled & 63));
    near | near << ((reach - (1 << doublings)) & 63)
}
