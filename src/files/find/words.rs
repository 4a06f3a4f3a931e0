//! Whole words, as ripgrep's `-w` has them: a hit counts unless a word character touches it.

use std::ops::Range;

/// The bytes on either side of a hit that decide it.
pub(super) const REACH: usize = char::MAX.len_utf8();

/// Without `is_unicode`, each byte is a letter.
pub(super) fn is_whole(text: &[u8], hit: Range<usize>, is_unicode: bool) -> bool {
    let (before, after) = (&text[hit.start.saturating_sub(REACH)..hit.start], &text[hit.end..]);
    let last = || {
        let last = before.utf8_chunks().last().filter(|last| last.invalid().is_empty())?;
        last.valid().chars().next_back()
    };
    let next = || after[..after.len().min(REACH)].utf8_chunks().next()?.valid().chars().next();
    let is_word = |byte: Option<&u8>, char: &dyn Fn() -> Option<char>| match byte {
        Some(&byte) if byte.is_ascii() => regex_syntax::is_word_byte(byte),
        _ => is_unicode && char().is_some_and(regex_syntax::is_word_character),
    };
    !is_word(before.last(), &last) && !is_word(after.first(), &next)
}
