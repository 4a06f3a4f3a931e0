//! The plain dynamic program of Needleman and Wunsch (1970) with unit costs. It is the oracle of
//! the tests, and one of the two classic methods.

use crate::Result;
use crate::align::{Mode, Operation};

/// The best path: its cost, its span in the target, and its operations if they were wanted.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::align) struct Path {
    pub(in crate::align) distance: usize,
    pub(in crate::align) start: usize,
    pub(in crate::align) end: usize,
    pub(in crate::align) operations: Vec<Operation>,
}

/// The cells whose deltas share a word, at two bits each.
const WORD_CELLS: usize = 32;

/// The bytes that [`align`] needs.
pub(super) fn memory(target: usize, query: usize, traces: bool) -> usize {
    let words = if traces { target.div_ceil(WORD_CELLS).saturating_mul(query + 1) } else { 0 };
    words.saturating_add(target).saturating_mul(size_of::<u64>())
}

/// The cost of a cell, from those of its three neighbours.
pub(super) fn cell(is_match: bool, diagonal: usize, left: usize, above: usize) -> usize {
    (diagonal + usize::from(!is_match)).min(above + 1).min(left + 1)
}

/// Fills the whole matrix, and asks `go_on` before each row.
pub(in crate::align) fn align(
    target: &[u32],
    query: &[u32],
    mode: Mode,
    traces: bool,
    go_on: impl Fn() -> Result<()>,
) -> Result<Path> {
    let is_free = mode == Mode::Infix;
    let mut costs: Vec<usize> = (0..=target.len()).map(|j| if is_free { 0 } else { j }).collect();
    let stride = target.len().div_ceil(WORD_CELLS);
    let mut deltas = Vec::with_capacity(if traces { stride * (query.len() + 1) } else { 0 });
    let mut keep = |costs: &[usize]| deltas.extend(packed(costs).take_while(|_| traces));
    keep(&costs);
    for (i, letter) in query.iter().enumerate() {
        go_on()?;
        let mut left = i + 1;
        let mut diagonal = std::mem::replace(&mut costs[0], left);
        for (other, above) in target.iter().zip(&mut costs[1..]) {
            let cost = cell(letter == other, diagonal, left, *above);
            (diagonal, left, *above) = (*above, cost, cost);
        }
        keep(&costs);
    }

    let first = if mode == Mode::Global { target.len() } else { 0 };
    let end = (first..costs.len()).min_by_key(|&j| costs[j]).unwrap_or(0);
    let cost = |i: usize, j: usize| i + set_bits(&deltas[i * stride..], 2 * j) - j;
    let square = |i, j| [i - 1, i].map(|i| [cost(i, j - 1), cost(i, j)]);
    let (start, operations) =
        if traces { walk(&target[..end], query, mode, square) } else { (0, Vec::new()) };
    Ok(Path { distance: costs[end], start, end, operations })
}

/// A row as each cell's delta to its left neighbour: no bit set for -1, one for 0 and two for +1.
fn packed(costs: &[usize]) -> impl Iterator<Item = u64> {
    costs.chunks(WORD_CELLS).zip(costs[1..].chunks(WORD_CELLS)).map(|(lefts, cells)| {
        let bits = |(left, cost): (&usize, &usize)| (1 << (cost + 1 - left)) - 1;
        lefts.iter().zip(cells).map(bits).rfold(0, |word, bits: u64| word << 2 | bits)
    })
}

/// How many of the first `len` bits are set.
fn set_bits(words: &[u64], len: usize) -> usize {
    let part = words.get(len / 64).map_or(0, |word| word & ((1 << (len % 64)) - 1));
    words[..len / 64].iter().chain([&part]).map(|word| word.count_ones() as usize).sum()
}

/// Walks back from the ends of both sequences by the tie rule. `square` gives the costs of the two
/// by two cells that end at a row and a column, give or take a common amount. Returns the start in
/// the target, and the operations from there.
pub(super) fn walk(
    target: &[u32],
    query: &[u32],
    mode: Mode,
    square: impl Fn(usize, usize) -> [[usize; 2]; 2],
) -> (usize, Vec<Operation>) {
    use Operation::*;

    let (mut i, mut j, mut operations) = (query.len(), target.len(), Vec::new());
    while i > 0 || (j > 0 && mode != Mode::Infix) {
        let is_best = |operation: &Operation| {
            let costs = || square(i, j);
            match operation {
                Match => target[j - 1] == query[i - 1],
                Mismatch => matches!(costs(), [[diagonal, _], [_, cost]] if cost == diagonal + 1),
                Deletion => matches!(costs(), [_, [left, cost]] if cost == left + 1),
                Insertion => matches!(costs(), [[_, above], [_, cost]] if cost == above + 1),
            }
        };
        let gap = operations.last().copied().filter(|last| matches!(last, Deletion | Insertion));
        let operation = match (i, j) {
            (0, _) => Deletion,
            (_, 0) => Insertion,
            _ => gap.into_iter().chain(Operation::ALL).find(is_best).expect("a cell has a source"),
        };
        i -= usize::from(operation != Deletion);
        j -= usize::from(operation != Insertion);
        operations.push(operation);
    }
    operations.reverse();
    (j, operations)
}
