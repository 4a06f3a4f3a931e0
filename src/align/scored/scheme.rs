//! A scoring as the kernels use it: applied to an alphabet, with its gaps in order.

use std::sync::Arc;

use super::matrix::Matrix;
use super::scoring::{Scoring, Substitution};
use crate::align::coding::Coding;
use crate::{Alphabet, Error, Result};

/// Below any score, and still safe to add penalties to.
pub(super) const NO_SCORE: i64 = i64::MIN / 4;

/// Marks a symbol that a matrix has no score for.
const MISSING: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Gap {
    pub(super) open: i64,
    pub(super) extend: i64,
}

#[derive(Debug)]
pub(in crate::align) struct Scheme {
    pub(in crate::align) alphabet: Alphabet,
    /// The one byte that stands for all those equal to each.
    pub(super) symbols: [u8; 256],
    pub(super) rule: Rule,
    /// The cost of short gaps, and that of long ones, which may be the same.
    pub(super) gaps: [Gap; 2],
    /// The greatest score of a pair of letters, or 0, and the greatest penalty, or 0.
    pub(super) reward: i64,
    pub(super) penalty: i64,
    /// Whether a byte scores the reward beside itself.
    pub(super) is_rewarded: [bool; 256],
}

#[derive(Debug)]
pub(super) enum Rule {
    /// The scores of unequal symbols, and of a pair with a symbol that is not known.
    Uniform { unequal: i32, unknown: i32, is_known: [bool; 256] },
    /// The place in the matrix of each byte, and last that of any other symbol.
    Table { matrix: Arc<Matrix>, places: [u8; 257] },
}

impl Scheme {
    pub(in crate::align) fn new(scoring: &Scoring, coding: Coding) -> Self {
        let is_dna = coding.alphabet == Alphabet::Dna;
        let (rule, reward, penalty) = match scoring.substitution {
            Substitution::Uniform { reward, penalty, unknown } => {
                let unknown = if is_dna { unknown } else { penalty };
                let is_known = |byte| !is_dna || b"ACGTacgt".contains(&(byte as u8));
                let rule = Rule::Uniform {
                    unequal: -(penalty as i32),
                    unknown: -(unknown as i32),
                    is_known: std::array::from_fn(is_known),
                };
                (rule, reward.into(), penalty.max(unknown).into())
            }
            Substitution::Matrix(ref matrix) => {
                let place = |symbol: usize| {
                    let own = u8::try_from(symbol).ok().and_then(|letter| {
                        let is_thymine = is_dna && letter.eq_ignore_ascii_case(&b'T');
                        matrix.place(letter).or_else(|| matrix.place(b'U').filter(|_| is_thymine))
                    });
                    own.or_else(|| matrix.place(b'X')).map_or(MISSING, |place| place as u8)
                };
                let scores = matrix.scores.iter().map(|&score| i64::from(score));
                let places = std::array::from_fn(place);
                let rule = Rule::Table { matrix: Arc::clone(matrix), places };
                (rule, scores.clone().fold(0, i64::max), -scores.fold(0, i64::min))
            }
        };
        let mut gaps = [0, 1].map(|kind| Gap {
            open: scoring.opens[kind].into(),
            extend: scoring.extends[kind].into(),
        });
        gaps.sort_by_key(|gap| (gap.open + gap.extend, gap.extend));
        if gaps[1].extend >= gaps[0].extend {
            gaps[1] = gaps[0];
        }
        let symbols = std::array::from_fn(|byte| coding.symbol(byte as u8));
        let (alphabet, is_rewarded) = (coding.alphabet, [false; 256]);
        let scheme = Self { alphabet, symbols, rule, gaps, reward, penalty, is_rewarded };
        let is_rewarded = std::array::from_fn(|byte| {
            let symbol = symbols[byte].into();
            !scheme.lacks(byte as u8) && i64::from(scheme.score(symbol, symbol)) == reward
        });
        Self { is_rewarded, ..scheme }
    }

    pub(super) fn has_two_gaps(&self) -> bool {
        self.gaps[0] != self.gaps[1]
    }

    /// The least that one more letter adds to a gap.
    #[inline(always)]
    pub(super) fn least_extension(&self) -> i64 {
        self.gaps[1].extend
    }

    /// The penalty for so many letters.
    #[inline(always)]
    pub(super) fn gap(&self, len: usize) -> i64 {
        let [short, long] = self.gaps.map(|gap| gap.open + gap.extend * len as i64);
        if len == 0 { 0 } else { short.min(long) }
    }

    /// The score of two symbols.
    #[inline(always)]
    pub(super) fn score(&self, target: u32, query: u32) -> i32 {
        match &self.rule {
            Rule::Uniform { unequal, unknown, is_known } => {
                let is_known = |symbol: u32| is_known.get(symbol as usize).is_none_or(|&is| is);
                let known = if target == query { self.reward as i32 } else { *unequal };
                if is_known(target) & is_known(query) { known } else { *unknown }
            }
            Rule::Table { matrix, places } => {
                let place = |symbol: u32| usize::from(places[symbol.min(256) as usize]);
                matrix.scores[place(query) * matrix.letters.len() + place(target)]
            }
        }
    }

    /// Whether every byte is a letter with a score, and all those beyond ASCII score alike.
    pub(super) fn takes_any_bytes(&self) -> bool {
        let is_table = matches!(self.rule, Rule::Table { .. });
        self.alphabet != Alphabet::Text
            && (is_table || self.alphabet == Alphabet::Dna)
            && !self.lacks(u8::MAX)
    }

    pub(super) fn lacks(&self, byte: u8) -> bool {
        let symbol = usize::from(self.symbols[usize::from(byte)]);
        matches!(&self.rule, Rule::Table { places, .. } if places[symbol] == MISSING)
    }

    /// Refuses a letter that has no score.
    pub(super) fn check(&self, letters: &[u8]) -> Result<()> {
        // A matrix has no letter beyond ASCII, so it has a score for that only if it has an X.
        let place = self.lacks(u8::MAX).then(|| letters.iter().position(|&byte| self.lacks(byte)));
        let Some(place) = place.flatten() else { return Ok(()) };
        let text = String::from_utf8_lossy(
            &letters[place..letters.len().min(place + char::MAX.len_utf8())],
        );
        let letter = text.chars().next().unwrap_or_default();
        Err(Error::invalid(format!(
            "the matrix has no score for {letter:?}, and no X to stand for it"
        )))
    }
}
