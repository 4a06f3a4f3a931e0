//! Gotoh's method (1982) over the whole matrix, and the rule for ties, as plainly as they can be put.

use std::ops::Range;

use crate::align::{Mode, Operation};

#[derive(Debug, PartialEq)]
pub(in crate::align) struct Path {
    pub(in crate::align) score: i64,
    pub(in crate::align) target: Range<usize>,
    pub(in crate::align) query: Range<usize>,
    pub(in crate::align) operations: Vec<Operation>,
}

/// `gaps` has the opening and the extension of each cost, and `score` takes the target's letter first.
pub(in crate::align) fn align(
    [target, query]: [&[u32]; 2],
    mode: Mode,
    gaps: &[[i64; 2]],
    score: impl Fn(u32, u32) -> i64,
) -> Path {
    const NONE: i64 = i64::MIN / 2;

    let (rows, columns, is_local) = (target.len(), query.len(), mode == Mode::Local);
    let skips_query = is_local || mode == Mode::Overlap;
    let skips_target = skips_query || mode == Mode::Infix;
    let gap =
        |len: usize| gaps.iter().map(|[open, extend]| open + extend * len as i64).min().unwrap();
    let is_start =
        |row, column| column == 0 && (row == 0 || skips_target) || row == 0 && skips_query;

    let mut best = vec![vec![NONE; columns + 1]; rows + 1];
    let mut deletions = vec![vec![NONE; gaps.len()]; columns + 1];
    for row in 0..=rows {
        let mut insertions = vec![NONE; gaps.len()];
        for column in 0..=columns {
            let mut cell = if is_local || is_start(row, column) { 0 } else { NONE };
            if row > 0 && column > 0 {
                cell =
                    cell.max(best[row - 1][column - 1] + score(target[row - 1], query[column - 1]));
            }
            cell =
                deletions[column].iter().chain(&insertions).fold(cell, |cell, &gap| cell.max(gap));
            for open_gaps in [&mut deletions[column], &mut insertions] {
                for (so_far, [open, extend]) in open_gaps.iter_mut().zip(gaps) {
                    *so_far = (*so_far).max(cell - open) - extend;
                }
            }
            best[row][column] = cell;
        }
    }

    let is_end = |&(row, column): &(usize, usize)| match mode {
        Mode::Global => (row, column) == (rows, columns),
        Mode::Prefix | Mode::Infix => column == columns,
        Mode::Overlap => row == rows || column == columns,
        Mode::Local => true,
    };
    let cells = (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column)));
    let end = cells.filter(is_end).min_by_key(|&(row, column)| -best[row][column]).unwrap();

    let ((mut row, mut column), mut operations) = (end, Vec::new());
    while !(is_start(row, column) || is_local && best[row][column] == 0) {
        let here = best[row][column];
        let pair = row
            .checked_sub(1)
            .zip(column.checked_sub(1))
            .filter(|&(row, column)| best[row][column] + score(target[row], query[column]) == here);
        if let Some(before) = pair {
            (row, column) = before;
            let is_equal = target[row] == query[column];
            operations.push(if is_equal { Operation::Match } else { Operation::Mismatch });
        } else if let Some(start) =
            (0..row).find(|&start| best[start][column] - gap(row - start) == here)
        {
            operations.extend(vec![Operation::Deletion; row - start]);
            row = start;
        } else {
            let start =
                (0..column).find(|&start| best[row][start] - gap(column - start) == here).unwrap();
            operations.extend(vec![Operation::Insertion; column - start]);
            column = start;
        }
    }
    operations.reverse();
    Path { score: best[end.0][end.1], target: row..end.0, query: column..end.1, operations }
}
