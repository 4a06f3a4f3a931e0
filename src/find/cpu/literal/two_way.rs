//! Two-Way string matching (Crochemore and Perrin, 1991) behind a vector filter.
//!
//! The filter compares a few letters of the needle, its probes, at 64 starts at once. It begins
//! with three rare letters, which is enough for most text. Where too many starts pass, as in DNA,
//! it goes on with eight. When the probes are the whole needle, the filter's verdict is final.
//!
//! Two-Way verifies the starts that pass. It cuts the needle at a critical position:
//!
//! ```text
//!     left   | right
//!     a b a a|b a a b a      the right part is compared first, 64 bytes at a time
//! ```
//!
//! A mismatch in the right part moves the start so far that no byte is compared there twice,
//! which makes the search linear. The eight probes are the first letters of the right part, so
//! whatever passes them moves the start by more than eight.
//!
//! One departure from the paper: after the right part of a periodic needle has matched, the text
//! is followed for as long as it keeps the period. That gives all the hits of the stretch at once,
//! and replaces the paper's memory of the matched prefix.
//!
//! Only hits that lie whole in the text are found, so chunks must overlap.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::engine::simd::{LANES, load, low_bits, prefetch};
use crate::find::plan::pattern::Letter;

const FEW_PROBES: usize = 3;
const MANY_PROBES: usize = 8;

/// A start that passes costs a missed branch or two, as much as five more probes on this many bytes.
const BYTES_PER_CANDIDATE: usize = 1024;
/// The starts that may pass the few probes before that rate is held against them.
const FREE_CANDIDATES: usize = 8;

/// Takes the hits of a search, in ascending order.
pub(super) trait Sink {
    /// A hit at `first + i` for each set bit `i` of `starts`.
    fn marked(&mut self, first: usize, starts: u64);
    /// `hits` hits from `first` on, `period` apart.
    fn spaced(&mut self, first: usize, period: usize, hits: usize);
}

/// A letter of the needle, and its offset there.
#[derive(Clone, Copy)]
struct Probe {
    offset: usize,
    letter: Letter,
}

pub(in crate::find) struct TwoWay {
    len: usize,
    /// The needle's letters. They go on for one period and one vector past its end.
    values: Vec<u8>,
    peq: Vec<u8>,
    critical: usize,
    /// The needle's period, when the left part repeats within it.
    period: Option<usize>,
    few: [Probe; FEW_PROBES],
    many: [Probe; MANY_PROBES],
}

impl TwoWay {
    pub(in crate::find) fn new(needle: &[Letter]) -> Self {
        let len = needle.len();
        let (critical, period) =
            maximal_suffix(needle, |a, b| a < b).max(maximal_suffix(needle, |a, b| a > b));
        let period = needle[period..].starts_with(&needle[..critical]).then_some(period);

        let continued = needle[len - period.unwrap_or(len)..].iter().cycle();
        let letters = needle.iter().chain(continued.take(period.unwrap_or(0) + LANES));
        let (values, peq) = letters.map(|letter| (letter.value, letter.mask)).unzip();

        let probe = |offset: usize| Probe { offset, letter: needle[offset] };
        let window = critical.min(len.saturating_sub(MANY_PROBES));
        let many = std::array::from_fn(|index| probe((window + index).min(len - 1)));
        Self { len, values, peq, critical, period, few: rare_offsets(needle).map(probe), many }
    }

    pub(super) fn search<K: Sink>(&self, level: Level, text: &[u8], mut sink: K) -> K {
        if text.len() >= self.len {
            dispatch!(level, simd => {
                let rest = self.filter(simd, text, 0, self.few, &mut sink);
                self.filter(simd, text, rest, self.many, &mut sink);
            });
        }
        sink
    }

    /// Searches from the start `next` on. Returns the start at which it stopped, which lies inside
    /// the text only if more probes would now do better.
    #[inline(always)]
    fn filter<S: Simd, const PROBES: usize>(
        &self,
        simd: S,
        text: &[u8],
        mut next: usize,
        probes: [Probe; PROBES],
        sink: &mut impl Sink,
    ) -> usize {
        let filter = Filter::new(simd, text, text.len() - self.len + 1, probes);
        if self.len <= PROBES {
            while next + LANES <= filter.starts {
                sink.marked(next, filter.whole(next));
                next += LANES;
            }
            sink.marked(next, filter.last(next));
            return filter.starts;
        }

        let mut candidates = 0;
        while next < filter.starts {
            let (first, mut passed) = filter.next_passing(next);
            while passed != 0 {
                let start = first + passed.trailing_zeros() as usize;
                candidates += 1;
                if PROBES < MANY_PROBES
                    && candidates > FREE_CANDIDATES + start / BYTES_PER_CANDIDATE
                {
                    return start;
                }
                next = self.verify(simd, text, start, sink);
                passed &= !low_bits(next - first);
            }
            next = next.max(first + LANES);
        }
        next
    }

    /// Reports the hit at `start` if there is one, and those that follow from it by the period.
    /// Returns the next start that could be a hit.
    #[inline(always)]
    fn verify<S: Simd>(&self, simd: S, text: &[u8], start: usize, sink: &mut impl Sink) -> usize {
        let Self { len, critical, .. } = *self;
        let right = self.agreement(simd, text, start + critical, critical..len);
        if critical + right < len {
            return start + right + 1;
        }
        let is_hit = self.agreement(simd, text, start, 0..critical) == critical;
        let Some(period) = self.period else {
            sink.marked(start, u64::from(is_hit));
            return start + critical.max(len - critical) + 1;
        };

        let run = self.periodic_run(simd, text, start + len, period);
        let later_hits = if run < period { 0 } else { run / period };
        let skipped = usize::from(!is_hit);
        sink.spaced(start + skipped * period, period, later_hits + 1 - skipped);
        // The next start by the period would mismatch where the run ends, in its right part.
        start + len + run - critical + 1
    }

    /// How many of the needle's letters in `part` match the text from `at` on, before one does not.
    #[inline(always)]
    fn agreement<S: Simd>(&self, simd: S, text: &[u8], at: usize, part: Range<usize>) -> usize {
        let mut agreed = 0;
        while agreed < part.len() {
            let differing = self.differing(simd, text, at + agreed, part.start + agreed);
            agreed += differing.trailing_zeros() as usize;
            if differing != 0 {
                break;
            }
        }
        agreed.min(part.len())
    }

    /// For how many bytes from `at` on the text continues the needle's period.
    #[inline(always)]
    fn periodic_run<S: Simd>(&self, simd: S, text: &[u8], at: usize, period: usize) -> usize {
        let (mut run, mut phase) = (0, 0);
        loop {
            let differing = self.differing(simd, text, at + run, self.len + phase);
            if differing != 0 || at + run + LANES >= text.len() {
                return (run + differing.trailing_zeros() as usize).min(text.len() - at);
            }
            run += LANES;
            phase += LANES % period;
            phase -= if phase >= period { period } else { 0 };
        }
    }

    /// A bit for each of the 64 bytes from `at` that differs from its letter from `offset` on.
    #[inline(always)]
    fn differing<S: Simd>(&self, simd: S, text: &[u8], at: usize, offset: usize) -> u64 {
        let values = u8x64::from_slice(simd, &self.values[offset..offset + LANES]);
        let peq = u8x64::from_slice(simd, &self.peq[offset..offset + LANES]);
        (load(simd, text, at) & peq).simd_ne(values).to_bitmask()
    }
}

/// Probes over one text.
struct Filter<'a, S: Simd, const PROBES: usize> {
    simd: S,
    /// The number of starts, which is also the length of each view.
    starts: usize,
    /// For each probe: the text from its offset on, its value and its mask.
    probes: [(&'a [u8], u8x64<S>, u8x64<S>); PROBES],
}

impl<'a, S: Simd, const PROBES: usize> Filter<'a, S, PROBES> {
    #[inline(always)]
    fn new(simd: S, text: &'a [u8], starts: usize, probes: [Probe; PROBES]) -> Self {
        let zero = u8x64::splat(simd, 0);
        let mut views = [(text, zero, zero); PROBES];
        for (view, Probe { offset, letter }) in views.iter_mut().zip(probes) {
            *view = (&text[offset..][..starts], zero | letter.value, zero | letter.mask);
        }
        Self { simd, starts, probes: views }
    }

    /// The first 64 starts from `first` on among which one passes, or else the last ones.
    #[inline(always)]
    fn next_passing(&self, mut first: usize) -> (usize, u64) {
        while first + LANES <= self.starts {
            let passed = self.whole(first);
            if passed != 0 {
                return (first, passed);
            }
            first += LANES;
        }
        (first, self.last(first))
    }

    /// A bit for each of the 64 starts from `first` that passes.
    #[inline(always)]
    fn whole(&self, first: usize) -> u64 {
        prefetch(self.probes[0].0, first);
        let mut differences = u8x64::splat(self.simd, 0);
        for &(view, value, mask) in &self.probes {
            differences |=
                (u8x64::from_slice(self.simd, &view[first..first + LANES]) ^ value) & mask;
        }
        differences.simd_eq(0).to_bitmask()
    }

    /// The same where fewer than 64 starts are left.
    #[inline(always)]
    fn last(&self, first: usize) -> u64 {
        let mut passed = low_bits(self.starts.saturating_sub(first));
        for &(view, value, mask) in &self.probes {
            passed &= (load(self.simd, view, first) & mask).simd_eq(value).to_bitmask();
        }
        passed
    }
}

/// The start and the period of the suffix that is last in the order of `before`.
fn maximal_suffix(needle: &[Letter], before: impl Fn(Letter, Letter) -> bool) -> (usize, usize) {
    let (mut best, mut rival, mut agreed, mut period) = (0, 1, 0, 1);
    while let Some(&letter) = needle.get(rival + agreed) {
        let expected = needle[best + agreed];
        if before(expected, letter) {
            (best, rival, agreed, period) = (rival, rival + 1, 0, 1);
        } else if letter != expected {
            (rival, agreed) = (rival + agreed + 1, 0);
            period = rival - best;
        } else if agreed + 1 == period {
            (rival, agreed) = (rival + period, 0);
        } else {
            agreed += 1;
        }
    }
    (best, period)
}

/// The offsets of rare letters: different letters if there are such, and far apart on a tie,
/// since neighbours tend to occur together.
fn rare_offsets(needle: &[Letter]) -> [usize; FEW_PROBES] {
    let mut chosen = [0; FEW_PROBES];
    for count in 0..FEW_PROBES {
        let cost = |&offset: &usize| {
            let earlier = chosen[..count].iter();
            let distance = earlier.clone().map(|other: &usize| other.abs_diff(offset)).min();
            let repeated = earlier.clone().any(|&other| needle[other] == needle[offset]);
            let near = LANES.saturating_sub(distance.unwrap_or(LANES));
            (distance == Some(0), repeated, needle[offset].commonness(), near)
        };
        chosen[count] = (0..needle.len()).min_by_key(cost).unwrap_or(0);
    }
    chosen
}
