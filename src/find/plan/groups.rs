//! DNA needles whose Hamming distance from the text is taken 32 letters at once.
//!
//! The text is four words, one for each base, with a bit where a letter may stand for it. A needle
//! is four words with a bit where it forbids that base, so their overlap is its mismatches. A group
//! holds the needles of one strand, lined up at the PAM, and the words of the PAM alone. Only the
//! sites that have the PAM meet the needles:
//!
//! ```text
//!     forward   ......GACGCATAAAGATGAGACGCNGG]        reverse   [CCNGCGTCTCATCTTTATGCGTC......
//! ```
//!
//! Case, `-`, `*` and any letters past 32 are left to the verifier.

use super::Needles;
use super::needles::BASES;

pub(in crate::find) const WINDOW: usize = 32;

pub(in crate::find) struct PatternGroup {
    pub(in crate::find) is_reverse: bool,
    pub(in crate::find) pam: [u32; 4],
    pub(in crate::find) needles: Vec<u32>,
    pub(in crate::find) forbidden: Vec<[u32; 4]>,
}

impl PatternGroup {
    /// A group for each strand on which some of these needles lie.
    pub(in crate::find) fn all(needles: &Needles, ids: &[u32]) -> Vec<Self> {
        let group = |is_reverse| {
            let own: Vec<u32> =
                ids.iter().copied().filter(|&id| needles.is_reverse(id) == is_reverse).collect();
            let window = |id, len: usize| {
                let bytes = needles.bytes(id);
                let len = len.min(bytes.len()).min(WINDOW);
                match is_reverse {
                    true => forbidden(needles, &bytes[..len], 0),
                    false => forbidden(needles, &bytes[bytes.len() - len..], WINDOW - len),
                }
            };
            let pam = window(*own.first()?, needles.pam);
            let forbidden = own.iter().map(|&id| window(id, WINDOW)).collect();
            Some(Self { is_reverse, pam, needles: own, forbidden })
        };
        [false, true].into_iter().filter_map(group).collect()
    }
}

/// For each base, the places from `first` on at which these letters forbid it.
fn forbidden(needles: &Needles, letters: &[u8], first: usize) -> [u32; 4] {
    std::array::from_fn(|base| {
        let codes = (first..).zip(letters.iter().map(|&letter| needles.code(letter) & BASES));
        let forbidding = codes.filter(|(_, bases)| *bases != 0 && bases >> base & 1 == 0);
        forbidding.fold(0, |places, (place, _)| places | 1 << place)
    })
}
