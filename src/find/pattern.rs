//! A pattern in the form that kernels compare, whatever its alphabet.
//!
//! Each position is a mask and a value, and a text byte matches when `byte & mask == value`. That
//! covers ASCII case, which is one bit, and T against U, which is another. The bytes that match
//! two positions are the same or disjoint, so periods and borders mean what they do in a string.
//! Other case pairs are no matter of bits, and [`Folding`] rewrites them in the text first.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use crate::{Alphabet, Error, Result};

/// What one position of a pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Letter {
    pub(super) value: u8,
    pub(super) mask: u8,
}

impl Letter {
    fn new(byte: u8, alphabet: Alphabet, ignore_case: bool) -> Self {
        let mut mask = 0xff;
        if ignore_case && byte.is_ascii_alphabetic() {
            mask &= !0x20;
        }
        if alphabet == Alphabet::Dna && b"TUtu".contains(&byte) {
            mask &= !0x01;
        }
        Self { value: byte & mask, mask }
    }

    pub(super) fn matches(self, byte: u8) -> bool {
        byte & self.mask == self.value
    }

    /// A guess at how common the letter is in text, from 0 for rare. Filters look for rare ones.
    pub(super) fn commonness(self) -> usize {
        const RARE_TO_COMMON: &[u8] = b"zqjxkvb,.\nywgpfmucdlhrsnioate ";
        let byte = self.value | !self.mask & 0x20;
        match RARE_TO_COMMON.iter().position(|&known| known == byte) {
            Some(rank) => rank + 1,
            // A script's characters share a few lead bytes.
            None if byte >= 0xc2 => RARE_TO_COMMON.len(),
            None => 0,
        }
    }
}

/// Compiles the bytes of a pattern.
pub(super) fn letters(pattern: &[u8], alphabet: Alphabet, ignore_case: bool) -> Vec<Letter> {
    pattern.iter().map(|&byte| Letter::new(byte, alphabet, ignore_case)).collect()
}

/// Refuses a pattern that no search in this alphabet can take.
pub(crate) fn check(pattern: &[u8], alphabet: Alphabet) -> Result<()> {
    if pattern.is_empty() {
        return Err(Error::invalid("the pattern is empty"));
    }
    if pattern.len() >= u32::MAX as usize {
        return Err(Error::invalid("the pattern is longer than the limit of 4 GiB"));
    }
    let objection = |byte: u8| match (alphabet, byte.to_ascii_uppercase()) {
        (Alphabet::Text | Alphabet::Bytes, _)
        | (Alphabet::Dna, b'A' | b'C' | b'G' | b'T' | b'U' | b'-' | b'*') => None,
        (Alphabet::Dna, code) if b"RYSWKMBDHVN".contains(&code) => {
            Some("is an ambiguity code, and a DNA pattern can hold only A, C, G, T and U")
        }
        (Alphabet::Dna, _) => Some("is not a DNA base"),
        (Alphabet::Protein, _) => (!byte.is_ascii_graphic()).then_some("is not a sequence letter"),
    };
    match pattern.iter().enumerate().find_map(|(at, &byte)| Some((at, byte, objection(byte)?))) {
        None => Ok(()),
        Some((at, byte, objection)) => {
            let (letter, place) = (byte.escape_ascii(), at + 1);
            Err(Error::invalid(format!("'{letter}', letter {place} of the pattern, {objection}")))
        }
    }
}

/// The characters that simple case folding makes equal to `char`, and that are as long in UTF-8.
pub(super) fn case_class(char: char) -> Vec<char> {
    let mut class = ClassUnicode::new([ClassUnicodeRange::new(char, char)]);
    class.case_fold_simple();
    let members = class.iter().flat_map(|range| range.start()..=range.end());
    members.filter(|member| member.len_utf8() == char.len_utf8()).collect()
}

/// Rewrites the case variants of a pattern's non-ASCII characters, each to one form of equal
/// length. Offsets in the rewritten text are those of the original.
#[derive(Debug)]
pub(super) struct Folding {
    /// `[from, to]` as UTF-8 bytes in a little-endian word, ascending.
    pub(super) swaps: Vec<[u32; 2]>,
}

impl Folding {
    /// The folding that `pattern` needs, if any, and the pattern under it.
    pub(super) fn of(pattern: &[u8]) -> Option<(Self, Vec<u8>)> {
        let pattern = str::from_utf8(pattern).ok()?;
        let chars: std::collections::BTreeSet<char> = pattern.chars().collect();
        let mut swaps = std::collections::BTreeMap::new();
        for class in chars.into_iter().filter(|char| !char.is_ascii()).map(case_class) {
            // Most text is in lower case, and so needs no rewriting.
            let kept = class.iter().copied().find(|char| char.is_lowercase()).unwrap_or(class[0]);
            swaps.extend(class.iter().filter(|&&char| char != kept).map(|&char| (char, kept)));
        }
        let folded: String =
            pattern.chars().map(|char| *swaps.get(&char).unwrap_or(&char)).collect();
        let word = |char: char| {
            let mut bytes = [0; 4];
            char.encode_utf8(&mut bytes);
            u32::from_le_bytes(bytes)
        };
        let mut swaps: Vec<_> =
            swaps.into_iter().map(|(from, to)| [word(from), word(to)]).collect();
        swaps.sort_unstable();
        (!swaps.is_empty()).then(|| (Self { swaps }, folded.into_bytes()))
    }
}
