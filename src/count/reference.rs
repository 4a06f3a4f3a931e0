//! The obvious scalar counts, which the fast ones are tested against.

use std::collections::BTreeMap;

use crate::alphabet::reverse_complement;

pub(crate) fn bytes(input: &[u8]) -> Vec<u64> {
    let mut counts = vec![0; 256];
    for &byte in input {
        counts[usize::from(byte)] += 1;
    }
    counts
}

pub(crate) fn bases(input: &[u8]) -> Vec<u64> {
    let is_space = |byte: &u8| byte.is_ascii() && char::from(*byte).is_whitespace();
    let letters: Vec<u8> = input.iter().copied().filter(|byte| !is_space(byte)).collect();
    bytes(&letters.to_ascii_uppercase())
}

/// The counts of the characters, and of the bytes that are part of none.
pub(crate) fn chars(input: &[u8]) -> (BTreeMap<char, u64>, Vec<u64>) {
    let mut counts = BTreeMap::new();
    let mut invalid = Vec::new();
    for stretch in input.utf8_chunks() {
        for char in stretch.valid().chars() {
            *counts.entry(char).or_default() += 1;
        }
        invalid.extend(stretch.invalid());
    }
    (counts, bytes(&invalid))
}

pub(crate) fn composition(sequence: &[u8]) -> [u64; 6] {
    let mut row = [0; 6];
    for letter in sequence {
        let class = match letter.to_ascii_uppercase() {
            b'A' => 0,
            b'C' => 1,
            b'G' => 2,
            b'T' | b'U' => 3,
            b'N' => 4,
            _ => 5,
        };
        row[class] += 1;
    }
    row
}

/// The values that occur at least `least` times.
pub(crate) fn values<T: Ord>(values: impl IntoIterator<Item = T>, least: u64) -> Vec<(T, u64)> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts.into_iter().filter(|&(_, count)| count >= least).collect()
}

/// Each k-mer of a sequence, as it is counted.
pub(crate) fn kmers(
    sequence: &[u8],
    k: u32,
    forward_only: bool,
    case_sensitive: bool,
) -> Vec<String> {
    let letters = if case_sensitive { sequence.to_vec() } else { sequence.to_ascii_uppercase() };
    let letters: Vec<u8> =
        letters.into_iter().map(|letter| if letter == b'U' { b'T' } else { letter }).collect();
    let windows = letters
        .windows(k as usize)
        .filter(|window| window.iter().all(|letter| b"ACGT".contains(letter)));
    let counted = |window: &[u8]| match forward_only {
        true => window.to_vec(),
        false => reverse_complement(window).min(window.to_vec()),
    };
    windows.map(|window| String::from_utf8(counted(window)).unwrap()).collect()
}

pub(crate) fn lines(text: &[u8]) -> Vec<&[u8]> {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    lines
        .map(|line| line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line))
        .collect()
}

pub(crate) fn words(text: &[u8]) -> Vec<&[u8]> {
    let words = text
        .utf8_chunks()
        .flat_map(|stretch| stretch.valid().split(|char| !regex_syntax::is_word_character(char)));
    words.filter(|word| !word.is_empty()).map(str::as_bytes).collect()
}

pub(crate) fn lower_case(text: &[u8]) -> Vec<u8> {
    text.utf8_chunks()
        .flat_map(|stretch| [stretch.valid().to_lowercase().as_bytes(), stretch.invalid()].concat())
        .collect()
}
