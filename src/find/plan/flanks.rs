//! A long start or end that all the patterns share, such as the adapter before each barcode.
//!
//! A piece that lay within it would propose every pattern at each of its sites. So pieces are cut
//! from the cores between the flanks, and the outer ones take the flanks on. That may leave short
//! pieces, which hit everywhere: bearable on a GPU. The CPU looks for no pieces, but for the
//! anchor, the inner end of the longer flank, and goes on from there.

use super::pattern::PatternList;
use crate::find::letters::char_starts;

/// With fewer patterns, verifying them all at each site costs less than another search.
pub(super) const LEAST_PATTERNS: usize = 32;
/// The letters past the anchor that the CPU tells needles apart by, and the most errors with
/// which the text beside a site then fits a word.
pub(in crate::find) const DEPTH: usize = 16;
pub(in crate::find) const MOST_ERRORS: usize = 8;

/// The letters of a flank that is rare with so many errors, if a search with them has anchors.
pub(super) fn least_anchor(errors: usize) -> Option<usize> {
    (1..=MOST_ERRORS).contains(&errors).then_some(8 + 3 * errors)
}

#[derive(Default)]
pub(in crate::find) struct Flanks {
    /// The letters before each pattern's core, and after it.
    pub(in crate::find) letters: [usize; 2],
    pub(super) anchor: Vec<u8>,
}

impl Flanks {
    /// Whether the anchor is in the flank before the core.
    pub(in crate::find) fn is_anchor_first(&self) -> bool {
        self.letters[0] >= self.letters[1]
    }

    /// The letters of the anchor's flank.
    pub(in crate::find) fn longer(&self) -> usize {
        self.letters[0].max(self.letters[1])
    }

    /// None unless one is long enough to be rare with so many errors.
    pub(super) fn of(patterns: &PatternList, errors: usize, is_wide: bool) -> Self {
        let Some(least) = least_anchor(errors).filter(|_| patterns.len() >= LEAST_PATTERNS) else {
            return Self::default();
        };
        let first = patterns.get(0);
        let (mut front, mut back, mut shortest) = (first.len(), first.len(), usize::MAX);
        for pattern in patterns.iter() {
            front = first.iter().zip(pattern).take(front).take_while(|(a, b)| a == b).count();
            back = first
                .iter()
                .rev()
                .zip(pattern.iter().rev())
                .take(back)
                .take_while(|(a, b)| a == b)
                .count();
            shortest =
                shortest.min(if is_wide { char_starts(pattern).count() } else { pattern.len() });
        }

        // Whole letters, which leave each core one for each piece.
        let mut places: Vec<usize> =
            if is_wide { char_starts(first).collect() } else { (0..first.len()).collect() };
        places.push(first.len());
        let (room, last) = (shortest - errors - 1, places.len() - 1);
        let before = (places.partition_point(|&at| at <= front) - 1).min(room);
        let after =
            (last - places.partition_point(|&at| at < first.len() - back)).min(room - before);

        let anchor = match before.max(after).min(2 * least) {
            len if len < least => return Self::default(),
            len if before >= after => &first[places[before - len]..places[before]],
            len => &first[places[last - after]..places[last - after + len]],
        };
        Self { letters: [before, after], anchor: anchor.to_vec() }
    }
}
