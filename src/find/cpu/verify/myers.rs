//! The hits of one needle within some edits, by the bit-vector algorithm of Myers (1999).
//!
//! A pass over the text gives the cost of each end. A reverse needle's pass runs from right to
//! left, as the rule for valleys is one of its own strand. For each hit, a second pass goes back
//! from the end that was found, to the furthest place that gives the same cost.
//!
//! The matrix has a row for each letter of the needle, and a column for each letter of the text.
//! Neighbouring cells differ by at most 1, so a block of 64 rows fits in words with a bit for each
//! row. The names are those of Myers and Hyyrö, here and in the GPU's kernels:
//!
//! | word | has a bit where |
//! |---|---|
//! | `Eq` | the needle's letter matches the text's. It comes from the table [`Peq`] |
//! | `Pv`, `Mv` | a cell is 1 more (plus) or 1 less (minus) than the one above it |
//! | `Ph`, `Mh` | a cell is 1 more or 1 less than the one to its left |
//! | `D0` | a cell equals the one above and to its left |
//!
//! Hyyrö's `D0` stands in for both of Myers's auxiliary words: it is `Xh | Xv`, where `Xv = Eq | Mv`.

use std::ops::Range;

use crate::find::letters::Letters;
use crate::find::plan::{Needle, Needles, Peq, SetPlan};

/// The vertical differences of 64 rows of a column.
#[derive(Clone, Copy)]
struct Block {
    pv: u64,
    mv: u64,
}

/// The horizontal differences of those rows.
#[derive(Clone, Copy)]
struct Horizontal {
    ph: u64,
    mh: u64,
}

impl Block {
    const RISING: Self = Self { pv: u64::MAX, mv: 0 };

    /// Moves on by one column. `h_in` has the difference of the row above these, in its lowest bits.
    #[inline(always)]
    fn step(&mut self, eq: u64, h_in: Horizontal) -> Horizontal {
        let (Self { pv, mv }, eq) = (*self, eq | h_in.mh);
        // D0 = Eq || Mv || Mh of the row above. The addition carries that down each run of Pv.
        let d0 = ((eq & pv).wrapping_add(pv) ^ pv) | eq | mv;
        let h_out = Horizontal { ph: mv | !(d0 | pv), mh: pv & d0 };
        let (ph, mh) = (h_out.ph << 1 | h_in.ph, h_out.mh << 1 | h_in.mh);
        *self = Self { pv: mh | !(d0 | ph), mv: ph & d0 };
        h_out
    }
}

impl Horizontal {
    #[inline(always)]
    fn bit(self, bit: u32) -> Self {
        Self { ph: self.ph >> bit & 1, mh: self.mh >> bit & 1 }
    }
}

/// A column of the matrix. Its first block, often the only one, stays in registers.
struct Column {
    first: Block,
    rest: Vec<Block>,
    /// The bit of the last block that is the needle's last row, and that row's cost.
    last_bit: u32,
    cost: usize,
}

impl Column {
    /// The needle's rows start `unused` bits into the first block.
    #[inline(always)]
    fn new(len: usize, unused: usize) -> Self {
        Self {
            first: Block { pv: u64::MAX << unused, mv: 0 },
            rest: vec![Block::RISING; (len - 1) / 64],
            last_bit: ((unused + len - 1) % 64) as u32,
            cost: len,
        }
    }

    /// `top` is what each letter adds to the first row: 0 where a hit may start anywhere.
    #[inline(always)]
    fn step(&mut self, top: u64, eq: impl Fn(usize) -> u64) {
        let mut h_out = self.first.step(eq(0), Horizontal { ph: top, mh: 0 });
        for (index, block) in self.rest.iter_mut().enumerate() {
            h_out = block.step(eq(index + 1), h_out.bit(63));
        }
        let Horizontal { ph, mh } = h_out.bit(self.last_bit);
        self.cost = self.cost + ph as usize - mh as usize;
    }
}

pub(super) struct Myers<'a> {
    needles: &'a Needles,
    peq: &'a Peq,
    text: Letters<'a>,
    needle: Needle,
    first_word: usize,
    backwards: bool,
    len: usize,
    most: usize,
}

impl<'a> Myers<'a> {
    #[inline(always)]
    pub(super) fn new(plan: &'a SetPlan, peq: &'a Peq, id: u32, text: Letters<'a>) -> Self {
        let needle = plan.needles.get(id);
        Self {
            needles: &plan.needles,
            peq,
            text,
            needle,
            first_word: peq.first_words[id as usize] as usize,
            backwards: plan.needles.is_reverse(id),
            len: needle.letters as usize,
            most: plan.needles.tolerance.errors(),
        }
    }

    #[inline(always)]
    fn advance(&self, column: &mut Column, letter: u32) {
        let symbol = self.peq.symbol(letter);
        column.step(0, |word| self.peq.get(self.first_word + word, symbol));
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
        // Three more letters may be the bytes of a character that the bin cuts.
        let entry = if backwards { wanted.end } else { wanted.start }.min(text.bytes.len());
        let mut at = text.toward(entry, 2 * len + most + 4, !backwards);
        let mut column = Column::new(len, 0);
        // The letters for which the cost has stayed the same, if it rose to that value.
        let mut flat_for = usize::MAX;
        while if backwards { at >= wanted.start } else { at < wanted.end } {
            let (here, cost) = (at, column.cost);
            let letter = text.read(&mut at, backwards);
            match letter.filter(|&letter| !self.needle.stops_at(letter)) {
                Some(letter) => self.advance(&mut column, letter),
                None => column = Column::new(len, 0),
            }
            let is_valley = cost == 0 || (column.cost > cost && flat_for >= len);
            if cost <= most
                && (all_ends || is_valley)
                && wanted.contains(&here)
                && let Some(edge) = self.past_site(here)
            {
                let other = self.other_end(here, cost);
                if ends.contains(&here.max(other)) {
                    report(edge.min(other)..edge.max(other), cost);
                }
            }
            flat_for = match column.cost.cmp(&cost) {
                std::cmp::Ordering::Greater => 0,
                std::cmp::Ordering::Equal => flat_for.saturating_add(1),
                std::cmp::Ordering::Less => usize::MAX,
            };
            if letter.is_none() {
                break;
            }
        }
    }

    /// The place behind the PAM, if the text has that from `at` on. Without a PAM, that is `at`.
    fn past_site(&self, mut at: usize) -> Option<usize> {
        let (needles, len) = (self.needles, self.needles.site_len());
        let mut site = needles.site[usize::from(self.backwards) * len..][..len].iter();
        let is_next = |&own: &u8| {
            self.text
                .read(&mut at, self.backwards)
                .is_some_and(|letter| needles.is_same(letter, own.into()))
        };
        site.all(is_next).then_some(at)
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
            let (symbol, last) = (self.peq.symbol(letter), self.first_word + words - 1);
            column.step(1, |word| self.peq.get(last - word, symbol).reverse_bits());
            if column.cost == cost {
                furthest = at;
            }
        }
        furthest
    }
}
