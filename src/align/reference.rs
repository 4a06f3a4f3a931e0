//! The plain dynamic program of Needleman and Wunsch (1970) with unit costs. It is the oracle of
//! the tests, and one of the two classic methods.

use super::{Mode, Operation};
use crate::Result;

/// The best path: its cost, its span in the target, and its operations if they were wanted.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Path {
    pub(crate) distance: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) operations: Vec<Operation>,
}

/// The bytes that [`align`] needs.
pub(super) fn memory(target: usize, query: usize, traces: bool) -> usize {
    let steps = if traces { target.div_ceil(4).saturating_mul(query) } else { 0 };
    steps.saturating_add(target * size_of::<usize>())
}

/// The cost of a cell and the step into it that the tie rule prefers, from its three neighbours.
pub(super) fn cell(
    is_match: bool,
    diagonal: usize,
    left: usize,
    above: usize,
) -> (usize, Operation) {
    let cost = (diagonal + usize::from(!is_match)).min(above + 1).min(left + 1);
    let operation = match () {
        () if is_match => Operation::Match,
        () if cost == diagonal + 1 => Operation::Mismatch,
        () if cost == left + 1 => Operation::Deletion,
        () => Operation::Insertion,
    };
    (cost, operation)
}

/// Fills the whole matrix, and asks `go_on` before each row.
pub(crate) fn align(
    target: &[u32],
    query: &[u32],
    mode: Mode,
    traces: bool,
    go_on: impl Fn() -> Result<()>,
) -> Result<Path> {
    let is_free = mode == Mode::Infix;
    let mut costs: Vec<usize> = (0..=target.len()).map(|j| if is_free { 0 } else { j }).collect();
    let stride = target.len().div_ceil(4);
    let mut steps = vec![0u8; if traces { stride * query.len() } else { 0 }];
    for (i, letter) in query.iter().enumerate() {
        go_on()?;
        let mut left = i + 1;
        let mut diagonal = std::mem::replace(&mut costs[0], left);
        for (j, (other, above)) in target.iter().zip(&mut costs[1..]).enumerate() {
            let (cost, operation) = cell(letter == other, diagonal, left, *above);
            (diagonal, left, *above) = (*above, cost, cost);
            if traces {
                steps[i * stride + j / 4] |= (operation as u8) << (j % 4 * 2);
            }
        }
    }

    let first = if mode == Mode::Global { target.len() } else { 0 };
    let end = (first..costs.len()).min_by_key(|&j| costs[j]).unwrap_or(0);
    let step = |i: usize, j: usize| {
        Operation::ALL[usize::from(steps[i * stride + j / 4] >> (j % 4 * 2) & 3)]
    };
    let (start, operations) =
        if traces { walk(query.len(), end, mode, step) } else { (0, Vec::new()) };
    Ok(Path { distance: costs[end], start, end, operations })
}

/// Walks back from a cell, given the step into the cell of each query and target letter. Returns
/// the start in the target, and the operations from there.
pub(super) fn walk(
    mut i: usize,
    mut j: usize,
    mode: Mode,
    step: impl Fn(usize, usize) -> Operation,
) -> (usize, Vec<Operation>) {
    let mut operations = Vec::new();
    while i > 0 || (j > 0 && mode != Mode::Infix) {
        let operation = match (i, j) {
            (0, _) => Operation::Deletion,
            (_, 0) => Operation::Insertion,
            _ => step(i - 1, j - 1),
        };
        i -= usize::from(operation != Operation::Deletion);
        j -= usize::from(operation != Operation::Insertion);
        operations.push(operation);
    }
    operations.reverse();
    (j, operations)
}
