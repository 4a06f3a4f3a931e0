//! A puzzle for people: its verdict, and its grid beside the solution's.
//!
//! ```text
//! Puzzle 1: unique
//! ┌───────┬───────┬───────┐   ┌───────┬───────┬───────┐
//! │ . 6 . │ . . . │ 9 7 2 │   │ 1 6 3 │ 4 5 8 │ 9 7 2 │
//! ```

use std::io::Write;

use crate::formats::rows::{Encoder, Style};
use crate::sudoku::grid::CELLS;
use crate::sudoku::{Grid, Status};

/// About what one takes, with the colours of its clues.
pub(crate) const BYTES: usize = 2500;

const RULES: [&str; 4] = [
    "┌───────┬───────┬───────┐",
    "├───────┼───────┼───────┤",
    "├───────┼───────┼───────┤",
    "└───────┴───────┴───────┘",
];
const BETWEEN_GRIDS: &str = "   ";

pub(crate) fn grids(
    encoder: &Encoder,
    out: &mut Vec<u8>,
    number: u64,
    [puzzle, solution]: [&[u8; CELLS]; 2],
    status: Status,
) {
    let conflict = Grid(*puzzle).conflict();
    encoder.painted(out, Style::HEADER, format!("Puzzle {number}: {status}").as_bytes());
    let place = |cell: usize| format!("row {} column {}", cell / 9 + 1, cell % 9 + 1);
    _ = match (conflict, status) {
        (Some([first, second]), _) => {
            writeln!(
                out,
                ", as {} is at both {} and {}",
                puzzle[first],
                place(first),
                place(second)
            )
        }
        (_, Status::None) => writeln!(out, ", as no solution fits these clues"),
        (_, Status::Multiple) => writeln!(out, ", and this is the smallest solution"),
        _ => writeln!(out),
    };

    let grids = &[puzzle, solution][..1 + usize::from(status.has_solution())];
    let write_row = |out: &mut Vec<u8>, cells: &[u8; CELLS], row: usize| {
        for cell in 9 * row..9 * row + 9 {
            out.extend(if cell % 3 == 0 { "│ " } else { "" }.as_bytes());
            let digit = [if cells[cell] == 0 { b'.' } else { b'0' + cells[cell] }];
            match puzzle[cell] {
                0 => out.extend(digit),
                _ if conflict.is_some_and(|cells| cells.contains(&cell)) => {
                    encoder.painted(out, Style::HIT, &digit)
                }
                _ => encoder.painted(out, Style::CLUE, &digit),
            }
            out.push(b' ');
        }
        out.extend("│".as_bytes());
    };
    for (band, rule) in RULES.into_iter().enumerate() {
        _ = writeln!(out, "{}", [rule; 2][..grids.len()].join(BETWEEN_GRIDS));
        for row in (0..9).filter(|row| row / 3 == band) {
            for (side, cells) in grids.iter().enumerate() {
                out.extend(BETWEEN_GRIDS.repeat(side).as_bytes());
                write_row(out, cells, row);
            }
            out.push(b'\n');
        }
    }
    out.push(b'\n');
}
