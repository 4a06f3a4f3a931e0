//! What the letters of a sequence are, and which of them are equal.

use fearless_simd::{prelude::*, u8x64};

use std::borrow::Cow;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use crate::{Alphabet, Error, Result, Strands};

/// Bytes that are not UTF-8 get the symbols from here on, past every scalar value.
const FIRST_INVALID: u32 = 0x11_0000;

/// Which bytes are the same letter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coding {
    pub(super) alphabet: Alphabet,
    pub(super) ignore_case: bool,
    /// Whether text that ignores case ignores accents and compatible forms too.
    pub(super) fold: bool,
}

impl Coding {
    pub(super) const PLAIN: Self =
        Self { alphabet: Alphabet::Text, ignore_case: false, fold: false };

    pub(super) fn new(alphabet: Alphabet, ignore_case: bool, strands: Strands) -> Result<Self> {
        if strands != Strands::Forward && alphabet != Alphabet::Dna {
            return Err(Error::invalid("only DNA has a reverse strand"));
        }
        Ok(Self { alphabet, ignore_case, fold: false })
    }

    /// Whether letters beyond ASCII must be [folded](Self::fold) before they are compared.
    pub(super) fn folds_text(self) -> bool {
        self.alphabet == Alphabet::Text && self.ignore_case
    }

    /// The coding for letters that have been through this one.
    pub(super) fn plain(self) -> Self {
        Self { ignore_case: false, fold: false, ..self }
    }

    /// A text under Unicode's case folding, or else its compatibility caseless match (D146) without accents.
    pub(super) fn fold(self, text: &[u8]) -> Cow<'_, [u8]> {
        if text.is_ascii() {
            return text.into();
        }
        let mut folded = Vec::with_capacity(text.len());
        for piece in text.utf8_chunks() {
            let letters = piece.valid().chars();
            let letters: String = match self.fold {
                true => {
                    let apart = letters.nfd().default_case_fold().nfkd().default_case_fold().nfkd();
                    apart.filter(|&letter| !is_accent(letter)).nfc().collect()
                }
                false => letters.default_case_fold().collect(),
            };
            folded.extend(letters.as_bytes().iter().chain(piece.invalid()));
        }
        folded.into()
    }

    /// The one byte that stands for all those equal to `byte`.
    pub(super) fn symbol(self, byte: u8) -> u8 {
        match if self.ignore_case { byte.to_ascii_uppercase() } else { byte } {
            byte @ (b'U' | b'u') if self.alphabet == Alphabet::Dna => byte - 1,
            byte => byte,
        }
    }

    /// [`Self::symbol`] of each byte.
    #[inline(always)]
    pub(super) fn symbols<S: Simd>(self, mut bytes: u8x64<S>) -> u8x64<S> {
        if self.ignore_case {
            bytes = (bytes - b'a').simd_lt(26).select(bytes - 0x20, bytes);
        }
        if self.alphabet == Alphabet::Dna {
            bytes = (bytes & !0x20).simd_eq(b'U').select(bytes - 1, bytes);
        }
        bytes
    }
}

/// The blocks of combining diacritical marks. The marks of single scripts are often vowels, and stay.
fn is_accent(letter: char) -> bool {
    matches!(u32::from(letter), 0x300..0x370 | 0x1ab0..0x1b00 | 0x1dc0..0x1e00 | 0xfe20..0xfe30)
}

/// The symbols of a text.
pub(super) fn decode(text: &[u8]) -> impl Iterator<Item = u32> {
    text.utf8_chunks().flat_map(|piece| {
        let invalid = piece.invalid().iter().map(|&byte| FIRST_INVALID + u32::from(byte));
        piece.valid().chars().map(u32::from).chain(invalid)
    })
}
