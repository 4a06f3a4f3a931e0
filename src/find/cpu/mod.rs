//! The search on the CPU: folds case where that is needed, searches each strand, and merges them.

mod fold;
mod two_way;

use std::borrow::Cow;

use fearless_simd::Level;

use super::pattern::Folding;
use super::{Finder, Found, Needle};
use crate::engine::simd::set_bits;
use fold::Folder;
use two_way::{Sink, TwoWay};

/// What a [`Finder`] compiles for the CPU.
pub(super) struct Searcher {
    needles: Vec<TwoWay>,
    folder: Option<Folder>,
}

impl Searcher {
    pub(super) fn new(needles: &[Needle], folding: Option<&Folding>) -> Self {
        let needles = needles.iter().map(|needle| TwoWay::new(&needle.letters)).collect();
        Self { needles, folder: folding.map(Folder::new) }
    }
}

fn folded<'a>(level: Level, finder: &Finder, text: &'a [u8]) -> Cow<'a, [u8]> {
    finder.cpu.folder.as_ref().map_or(Cow::Borrowed(text), |folder| folder.fold(level, text))
}

pub(super) fn count(level: Level, finder: &Finder, text: &[u8]) -> u64 {
    let text = folded(level, finder, text);
    let count = |needle: &TwoWay| needle.search(level, &text, Counter(0)).0;
    match &finder.cpu.needles[..] {
        [needle, _] if finder.is_palindrome() => 2 * count(needle),
        needles => needles.iter().map(count).sum(),
    }
}

/// Appends the hits in a text that begins at offset `base`.
pub(super) fn list(level: Level, finder: &Finder, text: &[u8], base: u64, found: &mut Found) {
    let text = folded(level, finder, text);
    let list =
        |needle: &TwoWay, starts| needle.search(level, &text, Lister { base, starts }).starts;
    let [forward, reverse] = &finder.cpu.needles[..] else {
        found.starts = list(&finder.cpu.needles[0], std::mem::take(&mut found.starts));
        found.strands.resize(found.starts.len(), finder.needles[0].strand);
        return;
    };
    let forward = list(forward, Vec::new());
    let reverse = if finder.is_palindrome() { &forward } else { &list(reverse, Vec::new()) };

    let (mut f, mut r) = (0, 0);
    for _ in 0..forward.len() + reverse.len() {
        let next = |starts: &[u64], index| starts.get(index).copied().unwrap_or(u64::MAX);
        let (on_forward, on_reverse) = (next(&forward, f), next(reverse, r));
        let is_forward = on_forward <= on_reverse;
        found.starts.push(on_forward.min(on_reverse));
        found.strands.push(if is_forward { 1 } else { -1 });
        f += usize::from(is_forward);
        r += usize::from(!is_forward);
    }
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
