//! The obvious scalar search, which the fast ones are tested against.

use super::FinderBuilder;
use super::pattern::case_class;
use crate::{Alphabet, Strands};

/// The start and the strand of each hit, in order.
pub(crate) fn find(options: &FinderBuilder, pattern: &[u8], text: &[u8]) -> Vec<(u64, i8)> {
    let ignore_case = options.ignore_case.unwrap_or(options.alphabet.ignores_case());
    let mut hits = Vec::new();
    for (start, stretch) in (0..).zip(text.windows(pattern.len())) {
        if options.alphabet != Alphabet::Dna {
            if same_text(pattern, stretch, ignore_case) {
                hits.push((start, 0));
            }
            continue;
        }
        let same = |(&a, b): (&u8, u8)| base(a, ignore_case) == base(b, ignore_case);
        let (forward, reverse) = (stretch.iter().copied(), stretch.iter().rev().map(complement));
        if options.strands != Strands::Reverse && pattern.iter().zip(forward).all(same) {
            hits.push((start, 1));
        }
        if options.strands != Strands::Forward && pattern.iter().zip(reverse).all(same) {
            hits.push((start, -1));
        }
    }
    hits
}

fn same_text(pattern: &[u8], stretch: &[u8], ignore_case: bool) -> bool {
    if !ignore_case {
        return pattern == stretch;
    }
    match (str::from_utf8(pattern), str::from_utf8(stretch)) {
        (Ok(pattern), Ok(stretch)) => {
            pattern.chars().zip(stretch.chars()).all(|(a, b)| a == b || case_class(a).contains(&b))
        }
        _ => pattern.eq_ignore_ascii_case(stretch),
    }
}

fn base(letter: u8, ignore_case: bool) -> u8 {
    match if ignore_case { letter.to_ascii_uppercase() } else { letter } {
        b'U' => b'T',
        b'u' => b't',
        other => other,
    }
}

fn complement(letter: &u8) -> u8 {
    let capital = match letter.to_ascii_uppercase() {
        b'A' => b'T',
        b'C' => b'G',
        b'G' => b'C',
        b'T' | b'U' => b'A',
        other => other,
    };
    if letter.is_ascii_lowercase() { capital.to_ascii_lowercase() } else { capital }
}
