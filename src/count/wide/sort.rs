//! Sorts a bucket within the cache, and measures its runs.
//!
//! Two passes of a radix sort order the keys by their leading bits, a few more than it takes to
//! number them. That leaves most keys alone in their place. The few groups that are still out of
//! order go to a comparison sort, which also bounds the worst case.

use fearless_simd::Level;

use super::table::Extent;
use super::types::Counted;
use crate::runs::Rule;
use crate::runs::cpu::{count_marks, list_ends, mark_ends};

/// With so many leading bits more than the keys' number has, one key in 32 shares them.
const SPARE_BITS: u32 = 5;
/// The counters of a digit stay in the first-level cache.
const MOST_DIGIT_BITS: u32 = 12;

/// A thread's buffers.
#[derive(Default)]
pub(crate) struct Sorter {
    keys: Vec<u64>,
    spare: Vec<u64>,
    marks: Vec<u64>,
}

impl Sorter {
    pub(super) fn gather(&mut self, slices: &[&[u64]]) -> &[u64] {
        self.keys.clear();
        slices.iter().for_each(|slice| self.keys.extend_from_slice(slice));
        &self.keys
    }

    /// Replaces `counted` by the keys that were gathered, of which there is at least one.
    pub(super) fn count(&mut self, level: Level, counted: &mut Counted) {
        self.sort(level);
        let (keys, Counted { keys: distinct, counts }) = (&self.keys[..], counted);
        mark_ends(level, &Rule::steps(0..=0), keys, &mut self.marks);
        counts.resize(count_marks(level, &self.marks), 0);
        list_ends(level, &self.marks, 0, counts);

        let mut start = 0;
        distinct.clear();
        distinct.extend(counts.iter_mut().map(move |end| {
            let first = std::mem::replace(&mut start, *end);
            *end -= first;
            keys[first as usize]
        }));
    }

    fn sort(&mut self, level: Level) {
        let (keys, spare) = (&mut self.keys[..], &mut self.spare);
        let extent = Extent::of(level, keys);
        let bits =
            (keys.len().ilog2() + SPARE_BITS).min(extent.bits()).div_ceil(2).min(MOST_DIGIT_BITS);
        let shift = extent.bits().saturating_sub(2 * bits);
        let lead = move |key: u64| ((key - extent.low) >> shift) as usize;
        let (low, high) = (move |key| lead(key) & ((1 << bits) - 1), move |key| lead(key) >> bits);

        let mut sizes = vec![0; 2 << bits];
        let (of_low, of_high) = sizes.split_at_mut(1 << bits);
        for &key in &*keys {
            of_low[low(key)] += 1;
            of_high[high(key)] += 1;
        }
        spare.resize(spare.len().max(keys.len()), 0);
        scatter(keys, spare, of_low, low);
        scatter(&spare[..keys.len()], keys, of_high, high);

        let mut rest = keys;
        while let Some(fall) = rest.windows(2).position(|pair| pair[0] > pair[1]) {
            let shared = lead(rest[fall]);
            let in_group = |key: &&u64| lead(**key) == shared;
            let start = fall - rest[..fall].iter().rev().take_while(in_group).count();
            let end = fall + rest[fall..].iter().take_while(in_group).count();
            rest[start..end].sort_unstable();
            rest = &mut rest[end..];
        }
    }
}

/// Copies the keys in the order of a digit, and otherwise as they are. `sizes` says how many have
/// each digit, and is used up.
#[inline(always)]
pub(super) fn scatter(
    keys: &[u64],
    ordered: &mut [u64],
    sizes: &mut [u32],
    digit: impl Fn(u64) -> usize,
) {
    let (places, mut total) = (sizes, 0);
    places.iter_mut().for_each(|place| total += std::mem::replace(place, total));
    for &key in keys {
        let place = &mut places[digit(key)];
        ordered[*place as usize] = key;
        *place += 1;
    }
}
