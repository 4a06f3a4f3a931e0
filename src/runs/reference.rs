//! The obvious scalar runs, which the fast ones are tested against.

use std::ops::{Range, RangeInclusive};

pub(crate) fn steps(
    values: &[i128],
    steps: &RangeInclusive<i128>,
    least: u64,
) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for end in 1..=values.len() {
        if end == values.len() || !steps.contains(&(values[end] - values[end - 1])) {
            runs.push(start..end);
            start = end;
        }
    }
    runs.retain(|run| run.len() as u64 >= least);
    runs
}

pub(crate) fn letters(
    sequence: &[u8],
    only: Option<u8>,
    case_sensitive: bool,
    least: u64,
) -> Vec<Range<usize>> {
    let symbol = |letter: u8| if case_sensitive { letter } else { letter.to_ascii_uppercase() };
    let symbols: Vec<i128> = sequence.iter().map(|&letter| symbol(letter).into()).collect();
    let mut runs = steps(&symbols, &(0..=0), least);
    runs.retain(|run| only.is_none_or(|letter| symbol(letter) == symbol(sequence[run.start])));
    runs
}

/// The missing values, or the index of the first that falls.
pub(crate) fn gaps(values: &[i128]) -> Result<Vec<Range<i128>>, usize> {
    let mut gaps = Vec::new();
    for index in 1..values.len() {
        match values[index] - values[index - 1] {
            ..0 => return Err(index),
            0 | 1 => {}
            _ => gaps.push(values[index - 1] + 1..values[index]),
        }
    }
    Ok(gaps)
}
