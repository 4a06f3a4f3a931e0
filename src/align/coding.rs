//! What the letters of a sequence are, and which of them are equal.

use fearless_simd::{prelude::*, u8x64};

use crate::{Alphabet, Error, Result, Strands};

/// Bytes that are not UTF-8 get the symbols from here on, past every scalar value.
const FIRST_INVALID: u32 = 0x11_0000;

/// Which bytes are the same letter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coding {
    pub(super) alphabet: Alphabet,
    pub(super) ignore_case: bool,
}

impl Coding {
    pub(super) const PLAIN: Self = Self { alphabet: Alphabet::Text, ignore_case: false };

    /// `measure` is what it is for, in words.
    pub(super) fn new(
        alphabet: Alphabet,
        ignore_case: bool,
        strands: Strands,
        measure: &str,
    ) -> Result<Self> {
        if strands != Strands::Forward && alphabet != Alphabet::Dna {
            return Err(Error::invalid("only DNA has a reverse strand"));
        }
        if ignore_case && alphabet == Alphabet::Text {
            return Err(Error::invalid(format!("case always matters in the {measure} of text")));
        }
        Ok(Self { alphabet, ignore_case })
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

/// The symbols of a text.
pub(super) fn decode(text: &[u8]) -> impl Iterator<Item = u32> {
    text.utf8_chunks().flat_map(|piece| {
        let invalid = piece.invalid().iter().map(|&byte| FIRST_INVALID + u32::from(byte));
        piece.valid().chars().map(u32::from).chain(invalid)
    })
}
