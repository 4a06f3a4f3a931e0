//! Sequences as suppliers write them, such as `5'-GTG YCA-3'`.

use crate::alphabet::bases;

/// Its letters, without the marks of its ends and the spaces between its groups. Between such marks and in a
/// primer, hyphens part groups too, and `*` is a modified bond.
pub(crate) fn letters(written: &[u8], is_primer: bool) -> Vec<u8> {
    let Ok(text) = str::from_utf8(written.trim_ascii()) else { return written.to_vec() };
    let is_prime =
        |char| matches!(char, '\'' | '`' | '\u{b4}' | '\u{2018}' | '\u{2019}' | '\u{2032}');
    let after_mark = text.strip_prefix('5').and_then(|rest| rest.strip_prefix(is_prime));
    let rest = after_mark.unwrap_or(text);
    let letters =
        rest.strip_suffix(is_prime).and_then(|rest| rest.strip_suffix('3')).unwrap_or(rest);
    if is_primer || letters.len() < text.len() {
        let is_joint = |char: char| {
            char.is_whitespace() || matches!(char, '*' | '-' | '\u{2010}'..='\u{2015}' | '\u{2212}')
        };
        return letters.replace(is_joint, "").into();
    }
    // In `tag ACGT`, the first word is rather a name.
    let has_both_cases = text.contains(char::is_lowercase) && text.contains(char::is_uppercase);
    if has_both_cases { text.into() } else { text.replace(char::is_whitespace, "").into() }
}

/// Whether it holds IUPAC codes or inosine, and nothing else.
pub(super) fn is_dna(written: &[u8]) -> bool {
    let letters = letters(written, true);
    !letters.is_empty()
        && letters.iter().all(|&letter| bases(letter) != 0 || b"Ii".contains(&letter))
}
