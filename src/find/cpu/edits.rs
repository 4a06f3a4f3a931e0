//! The hits of one needle within some edits, by the bit-vector algorithm of Myers (1999).
//!
//! A pass over the text gives the cost of each end. A reverse needle's pass runs from right to
//! left, as the rule for valleys is one of its own strand. For each hit, a second pass goes back
//! from the end that was found, to the furthest place that gives the same cost.

use std::ops::Range;

use crate::find::letters::Letters;
use crate::find::set::{Masks, Needle, Set};

/// How each cost in 64 rows of a column differs from the one above it.
#[derive(Clone, Copy)]
struct Word {
    plus: u64,
    minus: u64,
}

impl Word {
    const RISING: Self = Self { plus: u64::MAX, minus: 0 };

    /// Moves on by one letter. `above` is how the row above these changes, in its lowest bits.
    /// Returns how each of these rows changes.
    #[inline(always)]
    fn step(&mut self, equal: u64, above: Self) -> Self {
        let equal = equal | above.minus;
        // The cells that cost the same as their diagonal neighbour.
        let level = ((equal & self.plus).wrapping_add(self.plus) ^ self.plus) | equal | self.minus;
        let change = Self { plus: self.minus | !(level | self.plus), minus: self.plus & level };
        let (plus, minus) = (change.plus << 1 | above.plus, change.minus << 1 | above.minus);
        *self = Self { plus: minus | !(level | plus), minus: plus & level };
        change
    }

    #[inline(always)]
    fn bit(self, bit: u32) -> Self {
        Self { plus: self.plus >> bit & 1, minus: self.minus >> bit & 1 }
    }
}

/// A column of the matrix. Its first word, often the only one, stays in registers.
struct Column {
    first: Word,
    rest: Vec<Word>,
    /// The bit of the last word that is the needle's last row, and that row's cost.
    last_bit: u32,
    cost: usize,
}

impl Column {
    /// The needle's rows start `unused` bits into the first word.
    #[inline(always)]
    fn new(len: usize, unused: usize) -> Self {
        Self {
            first: Word { plus: u64::MAX << unused, minus: 0 },
            rest: vec![Word::RISING; (len - 1) / 64],
            last_bit: ((unused + len - 1) % 64) as u32,
            cost: len,
        }
    }

    /// `top` is what each letter adds to the first row: 0 where a hit may start anywhere.
    #[inline(always)]
    fn step(&mut self, top: u64, equal: impl Fn(usize) -> u64) {
        let mut change = self.first.step(equal(0), Word { plus: top, minus: 0 });
        for (index, word) in self.rest.iter_mut().enumerate() {
            change = word.step(equal(index + 1), change.bit(63));
        }
        let change = change.bit(self.last_bit);
        self.cost = self.cost + change.plus as usize - change.minus as usize;
    }
}

pub(super) struct Myers<'a> {
    masks: &'a Masks,
    text: Letters<'a>,
    needle: Needle,
    first_word: usize,
    backwards: bool,
    len: usize,
    most: usize,
}

impl<'a> Myers<'a> {
    #[inline(always)]
    pub(super) fn new(set: &Set, masks: &'a Masks, id: u32, text: Letters<'a>) -> Self {
        let needle = set.needles.get(id);
        Self {
            masks,
            text,
            needle,
            first_word: masks.first_words[id as usize] as usize,
            backwards: set.needles.is_reverse(id),
            len: needle.letters as usize,
            most: set.needles.tolerance.errors(),
        }
    }

    #[inline(always)]
    fn advance(&self, column: &mut Column, letter: u32) {
        let symbol = self.masks.symbol(letter);
        column.step(0, |word| self.masks.get(self.first_word + word, symbol));
    }

    /// Whether some stretch of this window is close enough to the needle.
    #[inline(always)]
    pub(super) fn occurs(&self, window: Range<usize>) -> bool {
        let text = Letters { bytes: &self.text.bytes[window], ..self.text };
        let mut at = if self.backwards { text.bytes.len() } else { 0 };
        let (mut column, mut least) = (Column::new(self.len, 0), self.len);
        while let Some(letter) = text.read(&mut at, self.backwards) {
            self.advance(&mut column, letter);
            least = least.min(column.cost);
        }
        least <= self.most
    }

    /// Reports the place and the cost of each hit whose right end lies in `ends`.
    pub(super) fn hits(
        &self,
        ends: Range<usize>,
        all_ends: bool,
        mut report: impl FnMut(Range<usize>, usize),
    ) {
        let Self { text, len, most, backwards, .. } = *self;
        // The places at which the pass may find such a hit.
        let wanted = match backwards {
            true => ends.start.saturating_sub(len + most)..(ends.end + most).saturating_sub(len),
            false => ends.clone(),
        };
        // Three more letters may be the bytes of a character that the cell cuts.
        let entry = if backwards { wanted.end } else { wanted.start }.min(text.bytes.len());
        let mut at = text.toward(entry, 2 * len + most + 4, !backwards);
        let mut column = Column::new(len, 0);
        // The letters for which the cost has been level, if it rose to that level.
        let mut level_for = usize::MAX;
        while if backwards { at >= wanted.start } else { at < wanted.end } {
            let (here, cost) = (at, column.cost);
            let letter = text.read(&mut at, backwards);
            match letter.filter(|&letter| !self.needle.stops_at(letter)) {
                Some(letter) => self.advance(&mut column, letter),
                None => column = Column::new(len, 0),
            }
            let is_valley = cost == 0 || (column.cost > cost && level_for >= len);
            if cost <= most && (all_ends || is_valley) && wanted.contains(&here) {
                let other = self.other_end(here, cost);
                if ends.contains(&here.max(other)) {
                    report(here.min(other)..here.max(other), cost);
                }
            }
            level_for = match column.cost.cmp(&cost) {
                std::cmp::Ordering::Greater => 0,
                std::cmp::Ordering::Equal => level_for.saturating_add(1),
                std::cmp::Ordering::Less => usize::MAX,
            };
            if letter.is_none() {
                break;
            }
        }
    }

    /// The place furthest back from `at` from which the text costs `cost`.
    fn other_end(&self, mut at: usize, cost: usize) -> usize {
        let words = self.len.div_ceil(64);
        let (mut column, mut furthest) = (Column::new(self.len, 64 * words - self.len), at);
        for _ in 0..self.len + cost {
            let letter = self.text.read(&mut at, !self.backwards);
            let Some(letter) = letter.filter(|&letter| !self.needle.stops_at(letter)) else {
                break;
            };
            let (symbol, last) = (self.masks.symbol(letter), self.first_word + words - 1);
            column.step(1, |word| self.masks.get(last - word, symbol).reverse_bits());
            if column.cost == cost {
                furthest = at;
            }
        }
        furthest
    }
}
