//! The Four Russians method of Masek and Paterson (1980): the matrix in blocks, each one look-up.
//!
//! A block's bottom and right deltas follow from its top and left deltas and its letters. Here the
//! table is indexed by which of the block's cells hold equal letters, not by the letters
//! themselves, so that one table of 3 by 3 blocks serves every alphabet.

use std::sync::LazyLock;

use super::reference::{Path, cell, walk};
use crate::Result;
use crate::align::Mode;

const SIDE: usize = 3;
/// The deltas along one side, as digits in base 3: 0 for -1 up to 2 for +1, the first lowest.
const SIDES: usize = 3usize.pow(SIDE as u32);
const RISING: u8 = SIDES as u8 - 1;

/// The bottom and the right side, by the block's matches, its top and its left side.
static TABLE: LazyLock<Vec<[u8; 2]>> = LazyLock::new(|| {
    let side = |cost: &dyn Fn(usize) -> usize| {
        (0..SIDE).rfold(0, |side, at| 3 * side + (cost(at + 1) + 1 - cost(at)) as u8)
    };
    let entry = |index: usize| {
        let sides = [index / SIDES % SIDES, index % SIDES].map(|side| side as u8);
        let block = fill(index / (SIDES * SIDES), sides);
        [side(&|j| block[SIDE][j]), side(&|i| block[i][SIDE])]
    };
    (0..(SIDES * SIDES) << (SIDE * SIDE)).map(entry).collect()
});

/// The bytes that [`align`] needs.
pub(super) fn memory(target: usize, query: usize, traces: bool) -> usize {
    let blocks =
        if traces { target.div_ceil(SIDE).saturating_mul(query.div_ceil(SIDE)) } else { 0 };
    blocks.saturating_add((SIDES * SIDES) << (SIDE * SIDE)).saturating_mul(2).saturating_add(target)
}

/// The costs of a block's cells. Its corner is given the cost `SIDE`.
fn fill(matches: usize, [top, left]: [u8; 2]) -> [[usize; SIDE + 1]; SIDE + 1] {
    let mut block = [[SIDE; SIDE + 1]; SIDE + 1];
    for at in 0..SIDE {
        block[0][at + 1] = block[0][at] + digit(top, at) - 1;
        block[at + 1][0] = block[at][0] + digit(left, at) - 1;
    }
    for i in 0..SIDE {
        for j in 0..SIDE {
            let is_match = matches >> (i * SIDE + j) & 1 == 1;
            block[i + 1][j + 1] = cell(is_match, block[i][j], block[i + 1][j], block[i][j + 1]);
        }
    }
    block
}

fn digit(side: u8, at: usize) -> usize {
    usize::from(side) / 3usize.pow(at as u32) % 3
}

fn matches(target: &[u32; SIDE], query: &[u32; SIDE]) -> usize {
    (0..SIDE * SIDE).map(|at| usize::from(query[at / SIDE] == target[at % SIDE]) << at).sum()
}

/// Letters past the end reach no cell before it, so any will do.
fn blocks(letters: &[u32]) -> Vec<[u32; SIDE]> {
    letters.chunks(SIDE).map(|block| std::array::from_fn(|at| block[at % block.len()])).collect()
}

/// Aligns sequences that are not empty globally, and asks `go_on` before each row of blocks.
pub(super) fn align(
    target: &[u32],
    query: &[u32],
    traces: bool,
    go_on: impl Fn() -> Result<()>,
) -> Result<Path> {
    let (table, columns, rows) = (&*TABLE, blocks(target), blocks(query));
    // The top and the left side of each block, or of those in the current row alone.
    let mut inputs = vec![[0; 2]; columns.len() * if traces { rows.len() } else { 1 }];
    let mut tops = vec![RISING; columns.len()];
    for (index, row) in rows.iter().enumerate() {
        go_on()?;
        let inputs = &mut inputs[if traces { index * columns.len() } else { 0 }..];
        let mut left = RISING;
        for ((column, top), input) in columns.iter().zip(&mut tops).zip(inputs) {
            *input = [*top, left];
            let sides = usize::from(*top) * SIDES + usize::from(left);
            [*top, left] = table[matches(column, row) * SIDES * SIDES + sides];
        }
    }

    let square = |row: usize, column: usize| {
        let (i, j) = (row - 1, column - 1);
        let input = inputs[if traces { i / SIDE * columns.len() } else { 0 } + j / SIDE];
        let block = fill(matches(&columns[j / SIDE], &rows[i / SIDE]), input);
        [0, 1].map(|down| [0, 1].map(|right| block[i % SIDE + down][j % SIDE + right]))
    };
    // Down the first column, along the tops of the last row of blocks, and into the last block.
    let passed = &inputs[inputs.len() - columns.len()..][..columns.len() - 1];
    let digits: usize =
        passed.iter().flat_map(|&[top, _]| (0..SIDE).map(move |at| digit(top, at))).sum();
    let last = square(query.len(), target.len())[1][1];
    let distance = (rows.len() - 1) * SIDE + digits + last - columns.len() * SIDE;
    let (start, operations) =
        if traces { walk(target, query, Mode::Global, square) } else { (0, Vec::new()) };
    Ok(Path { distance, start, end: target.len(), operations })
}
