//! Chooses the [seeds](super::seeds) of each DNA needle: from its even pieces, or else from its [windows](super::windows).

use std::ops::Range;

use super::needles::{BASES, Needles, Tolerance};
use super::seeds::{
    GRAM, LENGTHS, MOST_GRAMS, MOST_VARIANTS, Seed, Seeds, WHOLE, bucket, is_periodic, two_bits,
};
use super::windows::{Window, WindowPlanner};

/// Shorter stretches are taken, if they have fewer codes, to keep all the seeds to about this.
const THRIFTY_SEEDS: usize = 1 << 20;
/// So many equal seeds make each of their sites slow, and an automaton does better.
const HIGH_FREQUENCY: u8 = 16;
/// The most seeds that windows may have in all, and the most memory that a seed takes.
const MOST_WINDOW_SEEDS: usize = 16 << 20;
const SEED_BYTES: usize = 3 * size_of::<Seed>() + 2 * GRAM * size_of::<u32>();

/// Gathers the seeds of needle after needle.
pub(super) struct SeedsBuilder<'a> {
    needles: &'a Needles,
    /// For each letter, a bit for each value that [`two_bits`] gives the bytes that match it.
    variants: [u8; 256],
    /// Roughly how often each seed has been taken.
    frequencies: Vec<u8>,
    groups: [Vec<Seed>; LENGTHS.len()],
    planner: WindowPlanner<'a>,
    /// The [cuts](Needles::cuts), once a needle needs its own.
    cuts: Vec<u32>,
}

/// A stretch of a needle, as how often its seed has been taken, its group and its offset.
type Choice = (u8, usize, usize);

impl<'a> SeedsBuilder<'a> {
    pub(super) fn new(needles: &'a Needles, memory: usize) -> Self {
        let variants = std::array::from_fn(|letter| {
            let matching = (0..=255).filter(|&byte| needles.matches(byte, letter as u8));
            matching.fold(0, |variants, byte| variants | 1 << two_bits(byte))
        });
        let pieces = needles.list.len() * (needles.tolerance.errors() + 1);
        let frequencies = vec![0; (4 * pieces).clamp(4096, 1 << 30).next_power_of_two()];
        let planner =
            WindowPlanner::new(needles, variants, MOST_WINDOW_SEEDS.min(memory / 2 / SEED_BYTES));
        Self {
            needles,
            variants,
            frequencies,
            groups: Default::default(),
            planner,
            cuts: Vec::new(),
        }
    }

    /// Takes seeds that every hit of a needle has one of, or else returns `false`.
    pub(super) fn add(&mut self, id: u32, may_be_frequent: bool) -> bool {
        let Needles { tolerance, list, .. } = self.needles;
        // A seed that is the whole needle needs no verifier.
        let is_whole =
            *tolerance == Tolerance::EXACT && LENGTHS.contains(&(list[id as usize].bytes as usize));
        if is_whole && self.add_pieces(id, may_be_frequent) {
            return true;
        }
        let common = self.planner.common(id);
        match common.contains(&true) {
            true => self.add_windows(id, &common) || self.add_pieces(id, may_be_frequent),
            false => self.add_pieces(id, may_be_frequent) || self.add_windows(id, &common),
        }
    }

    fn add_windows(&mut self, id: u32, common: &[bool]) -> bool {
        let Some(windows) = self.planner.plan(id, common) else { return false };
        for &window @ Window { offset, len, has_error } in &windows {
            let group = LENGTHS.partition_point(|&longer| longer > len);
            if has_error {
                let seed = |letters| Seed { letters, needle: id, offset: offset as u32 };
                self.groups[group]
                    .extend(self.planner.neighbours(id, window).into_iter().map(seed));
            } else {
                self.take(id, group, offset);
            }
        }
        if let Tolerance::Mismatches(1..) = self.needles.tolerance {
            self.cut_at(id, &windows);
        }
        true
    }

    /// Gives a needle a piece for each window, by which the verifier reports a hit only once.
    fn cut_at(&mut self, id: u32, windows: &[Window]) {
        let (needles, pieces) = (self.needles, self.needles.tolerance.errors() + 1);
        let within = |id: u32, letter: usize| (letter - needles.piece(id, 0, 1).start) as u32;
        if self.cuts.is_empty() {
            let even = |id| {
                (0..pieces).map(move |piece| within(id, needles.piece(id, piece, pieces).start))
            };
            self.cuts = needles.ids().flat_map(even).collect();
        }
        let ends =
            windows.iter().skip(1).map(|next| next.offset).chain([needles.piece(id, 0, 1).end]);
        let ends = ends
            .zip(windows)
            .flat_map(|(end, own)| std::iter::repeat_n(end, 1 + usize::from(own.has_error)));
        let cuts = &mut self.cuts[id as usize * pieces..][1..pieces];
        cuts.iter_mut().zip(ends).for_each(|(cut, end)| *cut = within(id, end));
    }

    fn add_pieces(&mut self, id: u32, may_be_frequent: bool) -> bool {
        let pieces = self.needles.tolerance.errors() + 1;
        let fair_share =
            (THRIFTY_SEEDS / (self.needles.list.len() * pieces)).clamp(1, MOST_VARIANTS);
        let choices = (0..pieces).map(|piece| {
            let piece = self.needles.piece(id, piece, pieces);
            let mut limits = [fair_share, 4 * fair_share, MOST_VARIANTS].into_iter();
            let choice =
                limits.find_map(|most| self.choose(id, piece.clone(), most.min(MOST_VARIANTS)));
            choice.filter(|&(frequency, ..)| may_be_frequent || frequency < HIGH_FREQUENCY)
        });
        let Some(choices) = choices.collect::<Option<Vec<_>>>() else { return false };
        choices.into_iter().for_each(|(_, group, offset)| self.take(id, group, offset));
        true
    }

    /// The most memory that the seeds so far will take.
    pub(super) fn bytes(&self) -> usize {
        let seeds: usize = self.groups.iter().map(Vec::len).sum();
        let grams = (GRAM * seeds).min(MOST_GRAMS.max(seeds));
        self.frequencies.len() + seeds * 3 * size_of::<Seed>() + grams * 2 * size_of::<u32>()
    }

    /// Of the first, middle and last stretch of the greatest length that will do, the rarest.
    /// One that repeats itself hits wherever the text does, which is as bad as a frequent seed.
    fn choose(&self, id: u32, piece: Range<usize>, most_variants: usize) -> Option<Choice> {
        let bytes = self.needles.bytes(id);
        LENGTHS.into_iter().enumerate().find_map(|(group, len)| {
            let last = piece.len().checked_sub(len)?;
            let mut best: Option<Choice> = None;
            for offset in [0, last, last / 2].map(|offset| piece.start + offset) {
                let (first, count) = self.first_variant(&bytes[offset..][..len]);
                let is_risky = len < bytes.len() && is_periodic(first, len);
                let frequency = self.frequencies[bucket(first, self.frequencies.len())];
                let frequency = if is_risky { frequency.max(HIGH_FREQUENCY) } else { frequency };
                if count <= most_variants && best.is_none_or(|(least, ..)| frequency < least) {
                    best = Some((frequency, group, offset));
                }
                if last == 0 || matches!(best, Some((0, ..))) {
                    break;
                }
            }
            best
        })
    }

    /// One of the seeds that a stretch stands for, and their number.
    fn first_variant(&self, stretch: &[u8]) -> (u64, usize) {
        stretch.iter().rfold((0, 1), |(letters, count), &letter| {
            let variants = self.variants[usize::from(letter)];
            let count = if variants.is_power_of_two() {
                count
            } else {
                count * variants.count_ones() as usize
            };
            (letters << 2 | u64::from(variants.trailing_zeros()), count)
        })
    }

    fn take(&mut self, id: u32, group: usize, offset: usize) {
        let (needles, len) = (self.needles, LENGTHS[group]);
        let stretch = &needles.bytes(id)[offset..][..len];
        let (first, count) = self.first_variant(stretch);
        let index = bucket(first, self.frequencies.len());
        self.frequencies[index] = self.frequencies[index].saturating_add(1);

        let is_whole = needles.tolerance == Tolerance::EXACT
            && needles.bytes(id).len() == len
            && count == 1
            && stretch.iter().all(|&letter| needles.code(letter) & !BASES == 0);
        let letters = if is_whole { first | WHOLE } else { first };
        let seeds = &mut self.groups[group];
        let from = seeds.len();
        seeds.push(Seed { letters, needle: id, offset: offset as u32 });
        for (place, &letter) in stretch.iter().enumerate().take_while(|_| count > 1) {
            let (variants, until) = (self.variants[usize::from(letter)], seeds.len());
            let lowest = variants.trailing_zeros();
            for other in (lowest + 1..4).filter(|value| variants >> value & 1 != 0) {
                let copies = seeds.len();
                seeds.extend_from_within(from..until);
                let change = u64::from(other ^ lowest) << (2 * place);
                seeds[copies..].iter_mut().for_each(|seed| seed.letters ^= change);
            }
        }
    }

    /// The seeds, and the needles' cuts.
    pub(super) fn finish(self) -> (Vec<Seeds>, Vec<u32>) {
        let used = LENGTHS.into_iter().zip(self.groups).filter(|(_, seeds)| !seeds.is_empty());
        (used.map(|(len, seeds)| Seeds::new(len, seeds)).collect(), self.cuts)
    }
}
