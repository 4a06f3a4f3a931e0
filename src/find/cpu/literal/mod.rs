//! Searches for one literal pattern on each strand, and merges their hits.

mod two_way;

use fearless_simd::Level;

pub(in crate::find) use two_way::TwoWay;

use crate::engine::simd::set_bits;
use crate::find::Hit;
use crate::find::parts::Part;
use crate::find::plan::LiteralPlan;
use two_way::Sink;

pub(super) fn count(level: Level, plan: &LiteralPlan, needles: &[TwoWay], text: &[u8]) -> u64 {
    let count = |needle: &TwoWay| needle.search(level, text, Counter(0)).0;
    match needles {
        [needle, _] if plan.is_palindrome() => 2 * count(needle),
        needles => needles.iter().map(count).sum(),
    }
}

/// Appends the hits and returns their number, unless they are too many.
pub(super) fn list(
    level: Level,
    plan: &LiteralPlan,
    needles: &[TwoWay],
    text: &[u8],
    part: &Part,
    hits: &mut Vec<Hit>,
) -> Option<usize> {
    let list = |needle: &TwoWay| {
        needle
            .search(
                level,
                text,
                Lister { base: part.base, starts: Vec::with_capacity(text.len() / 64) },
            )
            .starts
    };
    let first = &list(&needles[0]);
    let second = match needles.get(1) {
        Some(_) if plan.is_palindrome() => first,
        other => &other.map(list).unwrap_or_default(),
    };
    let count = Some(first.len() + second.len()).filter(|&count| count <= part.most)?;

    if second.is_empty() {
        hits.extend(first.iter().map(|&start| plan.hit(start, false)));
        return Some(count);
    }
    let mut taken = [0, 0];
    hits.extend((0..count).map(|_| {
        let next = |starts: &[u64], index| starts.get(index).copied().unwrap_or(u64::MAX);
        let starts = [next(first, taken[0]), next(second, taken[1])];
        let is_second = starts[1] < starts[0];
        taken = [taken[0] + usize::from(!is_second), taken[1] + usize::from(is_second)];
        plan.hit(starts[0].min(starts[1]), is_second)
    }));
    Some(count)
}

struct Counter(u64);

impl Sink for Counter {
    #[inline(always)]
    fn marked(&mut self, _: usize, starts: u64) {
        self.0 += u64::from(starts.count_ones());
    }

    #[inline(always)]
    fn spaced(&mut self, _: usize, _: usize, hits: usize) {
        self.0 += hits as u64;
    }
}

struct Lister {
    base: u64,
    starts: Vec<u64>,
}

impl Sink for Lister {
    #[inline(always)]
    fn marked(&mut self, first: usize, starts: u64) {
        if starts != 0 {
            let first = self.base + first as u64;
            self.starts.extend(set_bits(starts).map(|lane| first + lane as u64));
        }
    }

    #[inline(always)]
    fn spaced(&mut self, first: usize, period: usize, hits: usize) {
        let base = self.base;
        self.starts.extend((0..hits).map(|hit| base + (first + hit * period) as u64));
    }
}
