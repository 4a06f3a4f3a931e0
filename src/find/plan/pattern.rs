//! Patterns as they are given, and a lone one in the form that its kernels compare.
//!
//! Each of its positions is a mask and a value, and a text byte matches when
//! `byte & mask == value`. That covers ASCII case, which is one bit, and T against U, which is
//! another. The bytes that match two positions are the same or disjoint, so periods and borders
//! mean what they do in a string.
//!
//! Other case pairs are no matter of bits, and [`Folding`] rewrites them in the text first.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use crate::Alphabet;

/// Byte strings, end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct PatternList {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl PatternList {
    pub(crate) fn push(&mut self, pattern: &[u8]) {
        self.bytes.extend(pattern);
        self.ends.push(self.bytes.len());
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    #[cfg(feature = "files")]
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The bytes of all of them.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &[u8] {
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl<P: AsRef<[u8]>> FromIterator<P> for PatternList {
    fn from_iter<I: IntoIterator<Item = P>>(patterns: I) -> Self {
        let mut list = Self::default();
        patterns.into_iter().for_each(|pattern| list.push(pattern.as_ref()));
        list
    }
}

/// What one position of a pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::find) struct Letter {
    pub(in crate::find) value: u8,
    pub(in crate::find) mask: u8,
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

    pub(in crate::find) fn matches(self, byte: u8) -> bool {
        byte & self.mask == self.value
    }

    /// A guess at how common the letter is in text, from 0 for rare. Filters look for rare ones.
    pub(in crate::find) fn commonness(self) -> usize {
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
pub(in crate::find) fn letters(
    pattern: &[u8],
    alphabet: Alphabet,
    ignore_case: bool,
) -> Vec<Letter> {
    pattern.iter().map(|&byte| Letter::new(byte, alphabet, ignore_case)).collect()
}

/// The characters that simple case folding makes equal to `char`, and that are as long in UTF-8.
pub(in crate::find) fn case_class(char: char) -> Vec<char> {
    let mut class = ClassUnicode::new([ClassUnicodeRange::new(char, char)]);
    class.case_fold_simple();
    let members = class.iter().flat_map(|range| range.start()..=range.end());
    members.filter(|member| member.len_utf8() == char.len_utf8()).collect()
}

/// Rewrites the case variants of the patterns' non-ASCII characters, each to one form of equal
/// length. Offsets in the rewritten text are those of the original.
#[derive(Debug)]
pub(in crate::find) struct Folding {
    /// `[from, to]` as UTF-8 bytes in a little-endian word, ascending.
    pub(in crate::find) swaps: Vec<[u32; 2]>,
}

impl Folding {
    /// The folding that valid UTF-8 patterns need, if any. It is applied to them.
    pub(in crate::find) fn of(patterns: &mut PatternList) -> Option<Self> {
        let text = str::from_utf8(&patterns.bytes).ok()?;
        let chars: std::collections::BTreeSet<char> =
            text.matches(|char: char| !char.is_ascii()).flat_map(str::chars).collect();
        let mut swaps = std::collections::BTreeMap::new();
        for class in chars.into_iter().map(case_class) {
            // Most text is in lower case, and so needs no rewriting.
            let kept = class.iter().copied().find(|char| char.is_lowercase()).unwrap_or(class[0]);
            swaps.extend(class.iter().filter(|&&char| char != kept).map(|&char| (char, kept)));
        }
        let folded: String = text.chars().map(|char| *swaps.get(&char).unwrap_or(&char)).collect();
        patterns.bytes = folded.into_bytes();
        let word = |char: char| {
            let mut bytes = [0; 4];
            char.encode_utf8(&mut bytes);
            u32::from_le_bytes(bytes)
        };
        let mut swaps: Vec<_> =
            swaps.into_iter().map(|(from, to)| [word(from), word(to)]).collect();
        swaps.sort_unstable();
        (!swaps.is_empty()).then_some(Self { swaps })
    }
}
