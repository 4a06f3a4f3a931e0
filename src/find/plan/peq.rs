//! Myers's table `Peq`: which letters of each needle a letter of text matches.
//!
//! Letters of text are numbered as symbols, and each 64 letters of a needle have a mask for each.
//! Where the needles have many different letters, a symbol is cut into hexadecimal digits, with a
//! mask for each value of each digit, and a letter's mask is what those of its digits share.
//!
//! A reverse needle is verified from right to left, so its masks run that way.

use std::collections::BTreeSet;

use super::{MemoryBudget, Needles};
use crate::Result;
use crate::find::letters::Letters;

/// Up to this many symbols are one digit.
const MOST_RADIX: usize = 40;

pub(in crate::find) struct Peq {
    /// The symbol of each letter that is one byte.
    pub(in crate::find) classes: [u8; 256],
    /// The needles' longer letters, ascending. Their symbols count on from `first_wide`.
    pub(in crate::find) wide: Vec<u32>,
    pub(in crate::find) first_wide: usize,
    pub(in crate::find) digits: usize,
    /// The masks of one word of a needle.
    pub(in crate::find) width: usize,
    /// The number of each needle's first word.
    pub(in crate::find) first_words: Vec<u32>,
    pub(in crate::find) masks: Vec<u64>,
}

impl Peq {
    pub(super) fn new(needles: &Needles, budget: &mut MemoryBudget) -> Result<Self> {
        let letters = |id| Letters::new(needles.bytes(id), needles.is_wide());
        let all = || needles.ids().flat_map(|id| letters(id).all());
        let wide: BTreeSet<u32> = all().filter(|&letter| letter > 0xff).collect();
        // Any letter may match a code. Elsewhere only the needles' own letters match.
        let (classes, first_wide) = needles.classes(&match needles.has_codes {
            true => needles.codes_of(0..=255),
            false => needles.codes_of(all().filter_map(|letter| letter.try_into().ok())),
        });
        let (digits, width) = match first_wide + wide.len() {
            // A code matches a set of symbols, which their digits cannot describe.
            symbols if symbols <= MOST_RADIX || needles.has_codes => (1, symbols),
            symbols => {
                let digits = (symbols - 1).ilog(16) as usize + 1;
                (digits, 16 * digits)
            }
        };
        let words: usize =
            needles.list.iter().map(|needle| needle.letters.div_ceil(64) as usize).sum();
        budget.spend(words * (width + 1) * size_of::<u64>())?;
        let wide = wide.into_iter().collect();
        let (first_words, masks) =
            (Vec::with_capacity(needles.list.len()), Vec::with_capacity(words * width));
        let mut peq = Self { classes, wide, first_wide, digits, width, first_words, masks };

        // The symbols that match each byte.
        let matching: [Vec<usize>; 256] = std::array::from_fn(|own| {
            let bytes = (0..=255).filter(|&byte| needles.matches(byte, own as u8));
            let symbols: BTreeSet<_> = bytes.map(|byte| peq.symbol(byte.into())).collect();
            symbols.into_iter().collect()
        });
        for id in needles.ids() {
            let (first, len) = (peq.masks.len(), needles.get(id).letters as usize);
            peq.first_words.push((first / width) as u32);
            peq.masks.resize(first + len.div_ceil(64) * width, 0);
            for (place, letter) in letters(id).all().enumerate() {
                let place = if needles.is_reverse(id) { len - 1 - place } else { place };
                let own = [peq.symbol(letter)];
                for &symbol in matching.get(letter as usize).map_or(&own[..], Vec::as_slice) {
                    for digit in 0..digits {
                        let index = first + place / 64 * width + peq.index(symbol, digit);
                        peq.masks[index] |= 1 << (place % 64);
                    }
                }
            }
        }
        Ok(peq)
    }

    #[inline(always)]
    pub(in crate::find) fn symbol(&self, letter: u32) -> usize {
        match self.classes.get(letter as usize) {
            Some(&class) => class.into(),
            // No UTF-8 needle holds the byte 0xff.
            None => (self.wide.binary_search(&letter))
                .map_or(self.classes[0xff].into(), |index| self.first_wide + index),
        }
    }

    #[inline(always)]
    fn index(&self, symbol: usize, digit: usize) -> usize {
        if self.digits == 1 { symbol } else { 16 * digit + (symbol >> (4 * digit) & 15) }
    }

    /// `Eq`: the letters of a word, counted among all the needles', that a symbol matches.
    #[inline(always)]
    pub(in crate::find) fn get(&self, word: usize, symbol: usize) -> u64 {
        let mask = |digit| self.masks[word * self.width + self.index(symbol, digit)];
        (1..self.digits).fold(mask(0), |shared, digit| shared & mask(digit))
    }
}
