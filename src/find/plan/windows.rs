//! Picks the seeds of a DNA needle whose even pieces would be too short, or would hit too often.
//!
//! A *window* is a stretch of the needle that may have one error or none. If the windows are disjoint, and
//! their number and their errors add up to more than k, every hit has one within its errors. So a 20-mer
//! within two edits needs no three pieces of 7 letters:
//!
//! ```text
//!     | G A C G C A T A A A G A | T G A G A C G C |
//!       one edit: 100 seeds       exact: one seed
//! ```
//!
//! Of all such choices, a dynamic program takes the one that should propose the least. It thereby avoids N, and
//! *common* letters: repeats such as poly-T, and flanks that many needles share.

use super::needles::{Needles, Tolerance};
use super::seeds::{GRAM, LENGTHS, MOST_VARIANTS, bucket, two_bits};

/// Beyond these, even pieces do well enough.
const MOST_LETTERS: usize = 256;
const MOST_ERRORS: usize = 8;
/// A longer window is rare enough without an error's many seeds.
const MOST_INEXACT_LETTERS: usize = 12;
/// The share of a text's positions at which any common letters are taken to stand.
const COMMON_CHANCE: f64 = 1.0 / 64.0;
/// A scan costs as much as verifying at this share of the positions, or of those that have its PAM.
const MOST_CHANCE: f64 = 1.0 / 500.0;
/// Letters are common in a repeat of so many with a period of up to 3, or in a word that so many needles share.
const LEAST_REPEAT: usize = 10;
const WORD: usize = 12;
const LEAST_SHARERS: u16 = 16;
/// In more bytes of needles, shared words are not looked for.
const MOST_SHARING_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) offset: usize,
    pub(super) len: usize,
    pub(super) has_error: bool,
}

pub(super) struct WindowPlanner<'a> {
    needles: &'a Needles,
    /// For each letter, a bit for each value that [`two_bits`] gives the bytes that match it.
    variants: [u8; 256],
    /// Roughly how many needles have each word.
    sharers: Vec<u16>,
    /// The most seeds of one window.
    most_seeds: usize,
}

fn words(letters: &[u8]) -> impl Iterator<Item = u64> {
    let roll = |word: &mut u64, &letter: &u8| {
        *word = *word >> 2 | u64::from(two_bits(letter)) << (2 * WORD - 2);
        Some(*word)
    };
    letters.iter().scan(0, roll).skip(WORD - 1)
}

impl<'a> WindowPlanner<'a> {
    /// For about so many seeds in all.
    pub(super) fn new(needles: &'a Needles, variants: [u8; 256], seeds: usize) -> Self {
        let mut sharers = Vec::new();
        if needles.bytes.len() <= MOST_SHARING_BYTES {
            let slots = (4 * needles.bytes.len()).next_power_of_two();
            sharers.resize(slots, 0_u16);
            for word in needles.ids().flat_map(|id| words(needles.bytes(id))) {
                sharers[bucket(word, slots)] = sharers[bucket(word, slots)].saturating_add(1);
            }
        }
        let windows = needles.list.len() * (needles.tolerance.errors() + 1).div_ceil(2);
        Self { needles, variants, sharers, most_seeds: (seeds / windows).max(1) }
    }

    /// Which letters of a needle are common, or nothing if it is too long to plan for.
    pub(super) fn common(&self, id: u32) -> Vec<bool> {
        let bytes = Some(self.needles.bytes(id)).filter(|bytes| bytes.len() <= MOST_LETTERS);
        let bytes = bytes.unwrap_or_default();
        let mut common = vec![false; bytes.len()];
        for period in 1..=3 {
            let mut run = period;
            for end in period..bytes.len() {
                run = if bytes[end] == bytes[end - period] { run + 1 } else { period };
                if run >= LEAST_REPEAT {
                    common[end + 1 - LEAST_REPEAT..=end].fill(true);
                }
            }
        }
        let sharers = || {
            let known = words(bytes).take_while(|_| !self.sharers.is_empty());
            known.map(|word| self.sharers[bucket(word, self.sharers.len())])
        };
        // A word that reaches one letter past a flank is shared by a quarter of its needles.
        let least = sharers().max().map_or(0, |most| most / 2).max(LEAST_SHARERS);
        for (start, _) in sharers().enumerate().filter(|&(_, count)| count >= least) {
            common[start..start + WORD].fill(true);
        }
        common
    }

    /// The best windows from left to right, unless a scan would be faster.
    pub(super) fn plan(&self, id: u32, common: &[bool]) -> Option<Vec<Window>> {
        let (letters, errors) = (self.needles.piece(id, 0, 1), self.needles.tolerance.errors());
        if common.is_empty() || errors > MOST_ERRORS {
            return None;
        }
        // For the letters up to each place, and each sum of windows and errors: the chance and the last window.
        let mut best = vec![[(f64::INFINITY, None::<Window>); MOST_ERRORS + 2]; letters.end + 1];
        best[letters.start][0].0 = 0.0;
        for end in letters.start + 1..=letters.end {
            best[end] = best[end - 1];
            for (len, has_error) in LENGTHS.into_iter().flat_map(|len| [(len, false), (len, true)])
            {
                let weight = 1 + usize::from(has_error);
                let offset = end.checked_sub(len).filter(|&offset| offset >= letters.start);
                let Some(offset) = offset.filter(|_| weight <= errors + 1) else { continue };
                let window = Window { offset, len, has_error };
                let Some(chance) = self.chance(id, common, window) else { continue };
                for sum in weight..=errors + 1 {
                    let total = best[offset][sum - weight].0 + chance;
                    if total < best[end][sum].0 {
                        best[end][sum] = (total, Some(window));
                    }
                }
            }
        }
        let bytes = self.needles.bytes(id);
        let pam = bytes[..letters.start].iter().chain(&bytes[letters.end..]);
        let sites: f64 = pam.map(|&letter| self.choices(letter) / 4.0).product();
        let (mut end, mut sum, mut windows) = (letters.end, errors + 1, Vec::new());
        while let Some(window) = best[end][sum].1 {
            (end, sum) = (window.offset, sum - 1 - usize::from(window.has_error));
            windows.insert(0, window);
        }
        (best[letters.end][errors + 1].0 <= MOST_CHANCE * sites).then_some(windows)
    }

    fn choices(&self, letter: u8) -> f64 {
        self.variants[usize::from(letter)].count_ones().into()
    }

    fn has_edits(&self) -> bool {
        matches!(self.needles.tolerance, Tolerance::Edits { .. })
    }

    /// The share of the positions that a window would propose, if it can have seeds.
    fn chance(&self, id: u32, common: &[bool], window: Window) -> Option<f64> {
        let (bytes, Window { offset, len, has_error }) = (self.needles.bytes(id), window);
        let has_margin = !self.has_edits() || self.margins(id, window) != [false; 2];
        if has_error && !(len <= MOST_INEXACT_LETTERS && has_margin) {
            return None;
        }
        let of_stretch = |start: usize, len: usize| {
            let mut chances = [1.0; 2];
            for at in start..start + len {
                chances[usize::from(common[at])] *= self.choices(bytes[at]) / 4.0;
            }
            chances[0] * chances[1].max(COMMON_CHANCE)
        };
        let spellings: f64 = bytes[offset..][..len].iter().map(|&one| self.choices(one)).product();
        let neighbours =
            (1 + usize::from(has_error) * len * if self.has_edits() { 9 } else { 3 }) as f64;
        // A gram that passes the filter costs a look at a bucket.
        let grams = len.checked_sub(GRAM).map_or(0.0, |last| {
            (of_stretch(offset, GRAM) + of_stretch(offset + last, GRAM)) / GRAM as f64
        });
        (spellings <= MOST_VARIANTS as f64 && spellings * neighbours <= self.most_seeds as f64)
            .then(|| neighbours * of_stretch(offset, len) + grams)
    }

    /// Whether a hit with an edit in a window surely has a letter before that, and after it.
    fn margins(&self, id: u32, Window { offset, len, .. }: Window) -> [bool; 2] {
        let sides = [offset, self.needles.bytes(id).len() - offset - len];
        sides.map(|letters| letters >= self.needles.tolerance.errors())
    }

    /// The different seeds of a window with an error.
    pub(super) fn neighbours(&self, id: u32, window: Window) -> Vec<u64> {
        const ANY: u8 = 0xf;

        let own = self.needles.bytes(id)[window.offset..][..window.len].iter();
        let own = Vec::from_iter(own.map(|&letter| self.variants[usize::from(letter)]));
        let mut seeds = Vec::new();
        let mut spell = |parts: [&[u8]; 3]| {
            let first = seeds.len();
            seeds.push(0);
            for (place, &values) in parts.into_iter().flatten().take(window.len).enumerate() {
                let known = first..seeds.len();
                for value in
                    (values.trailing_zeros() + 1..4).filter(|value| values >> value & 1 != 0)
                {
                    known
                        .clone()
                        .for_each(|at| seeds.push(seeds[at] | u64::from(value) << (2 * place)));
                }
                seeds[known]
                    .iter_mut()
                    .for_each(|seed| *seed |= u64::from(values.trailing_zeros()) << (2 * place));
            }
        };
        for at in 0..own.len() {
            let (before, after) = (&own[..at], &own[at + 1..]);
            spell([before, &[ANY], after]);
            if self.has_edits() {
                if at > 0 {
                    spell([before, &[ANY], &own[at..]]);
                }
                // After a deletion, the seed takes in a letter beside the window.
                let [_, has_next] = self.margins(id, window);
                spell(if has_next { [before, after, &[ANY]] } else { [&[ANY], before, after] });
            }
        }
        seeds.sort_unstable();
        seeds.dedup();
        seeds
    }
}
