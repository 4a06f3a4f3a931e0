//! Plain backtracking, cell by cell.

use super::grid::CELLS;

fn fits(cells: &[u8; CELLS], at: usize, digit: u8) -> bool {
    let (row, column) = (at / 9, at % 9);
    let in_box = |index: usize| (row / 3 * 3 + index / 3) * 9 + column / 3 * 3 + index % 3;
    let mut peers = (0..9).flat_map(|index| [row * 9 + index, index * 9 + column, in_box(index)]);
    peers.all(|peer| peer == at || cells[peer] != digit)
}

pub(super) fn is_valid(cells: &[u8; CELLS]) -> bool {
    (0..CELLS).all(|at| cells[at] == 0 || fits(cells, at, cells[at]))
}

/// The smallest solutions in ascending order, up to `limit` of them.
pub(super) fn solutions(puzzle: &[u8; CELLS], limit: usize) -> Vec<[u8; CELLS]> {
    fn extend(cells: &mut [u8; CELLS], limit: usize, found: &mut Vec<[u8; CELLS]>) {
        let Some(at) = cells.iter().position(|&cell| cell == 0) else { return found.push(*cells) };
        for digit in 1..=9 {
            if found.len() < limit && fits(cells, at, digit) {
                cells[at] = digit;
                extend(cells, limit, found);
                cells[at] = 0;
            }
        }
    }

    let mut found = Vec::new();
    if is_valid(puzzle) {
        extend(&mut puzzle.clone(), limit, &mut found);
    }
    found
}
