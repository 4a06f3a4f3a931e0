//! The obvious scalar counts, which the fast ones are tested against.

use std::collections::BTreeMap;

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
