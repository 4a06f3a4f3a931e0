//! Finds the lines or the words of a text, with vectors.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use regex_syntax::hir::{Class, HirKind};

use crate::count::layout::CHARS;
use crate::engine::simd::{LANES, equal, list_bits, load, prefetch, set_bits, within};

/// The strings that are handed on at a time. Their bounds stay in the first-level cache.
const BATCH: usize = 512;
const MOST_CHAR_BYTES: usize = char::MAX.len_utf8();

/// A bit for each character that `\w` matches.
pub(super) static WORD_CHARS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let words = regex_syntax::parse(r"\w").expect("it is a class");
    let HirKind::Class(Class::Unicode(words)) = words.kind() else { unreachable!("it is a class") };
    let mut bits = vec![0; (CHARS / u32::BITS) as usize];
    for char in words.iter().flat_map(|range| range.start() as usize..=range.end() as usize) {
        bits[char / 32] |= 1 << (char % 32);
    }
    bits
});

/// The strings that a text is cut into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Split {
    /// A line ends in LF or CRLF, which is no part of it, or with the text. Empty lines count.
    Lines,
    /// A word is a longest stretch of Unicode's word characters: letters, marks, digits and connectors such as `_`.
    /// A byte that is not valid UTF-8 is none.
    Words,
}

fn is_word(char: char) -> bool {
    WORD_CHARS[char as usize / 32] >> (char as usize % 32) & 1 == 1
}

/// The valid character that starts at `at`, if any.
#[inline(always)]
fn char_at(text: &[u8], at: usize) -> Option<char> {
    match text[at..] {
        [lead @ 0xc2..0xe0, next @ 0x80..0xc0, ..] => {
            char::from_u32(u32::from(lead & 0x1f) << 6 | u32::from(next & 0x3f))
        }
        _ => text[at..text.len().min(at + MOST_CHAR_BYTES)]
            .utf8_chunks()
            .next()?
            .valid()
            .chars()
            .next(),
    }
}

impl Split {
    /// Whether a text that starts so may be cut here, whatever follows.
    pub(crate) fn may_cut(self, start: &[u8]) -> bool {
        let is_last = |len: &usize| {
            char_at(start, start.len() - len)
                .is_some_and(|char| char.len_utf8() == *len && !is_word(char))
        };
        match self {
            Self::Lines => start.ends_with(b"\n"),
            Self::Words => (1..=MOST_CHAR_BYTES.min(start.len())).any(|len| is_last(&len)),
        }
    }

    /// Hands `take` the start and the end of each string, some at a time.
    #[inline(always)]
    pub(super) fn for_batches<S: Simd>(
        self,
        simd: S,
        text: &[u8],
        mut take: impl FnMut(&[[usize; 2]]),
    ) {
        let (mut bounds, mut len) = ([0; 2 * (BATCH + LANES)], 0);
        // For lines, the start of the next. For words, their bytes in the next vector and the last of this one.
        let (mut start, mut ahead, mut last) = (0, 0, 0);
        for at in (0..=text.len()).step_by(LANES) {
            prefetch(text, at);
            let bytes = load(simd, text, at);
            if self == Self::Lines {
                for end in set_bits(equal(bytes, !0, b'\n')).map(|place| at + place) {
                    let has_return = text[end.saturating_sub(1)] == b'\r';
                    bounds[len..len + 2].copy_from_slice(&[start, end - usize::from(has_return)]);
                    (start, len) = (end + 1, len + 2);
                }
            } else {
                let mut words = within(bytes & !0x20, b'A', b'Z')
                    | within(bytes, b'0', b'9')
                    | equal(bytes, !0, b'_');
                words |= std::mem::take(&mut ahead);
                if let leads @ 1.. = equal(bytes, 0xc0, 0xc0) {
                    let wide = wide_words(text, at, leads);
                    (words, ahead) = (words | wide as u64, (wide >> LANES) as u64);
                }
                len += list_bits(words ^ (words << 1 | last), at, &mut bounds[len..]);
                last = words >> (LANES - 1);
            }
            if len >= 2 * BATCH {
                take(bounds[..len].as_chunks().0);
                (bounds[0], len) = (bounds[len - 1], len % 2);
            }
        }
        if self == Self::Lines && start < text.len() {
            bounds[len..len + 2].copy_from_slice(&[start, text.len()]);
            len += 2;
        }
        take(bounds[..len].as_chunks().0);
    }
}

/// A bit for each byte from `at` on that is of a word character with one of these first bytes.
fn wide_words(text: &[u8], at: usize, leads: u64) -> u128 {
    let bytes =
        |place| char_at(text, at + place).filter(|&char| is_word(char)).map_or(0, char::len_utf8);
    set_bits(leads).fold(0, |bits, place| bits | ((1 << bytes(place)) - 1) << place)
}
