//! Puts the lines of one input together into puzzles.
//!
//! A grid that lacks a row would take one from the next, and shift all that follow. So rows are
//! held back until something shows that they are whole grids: a title, the input's end, or a gap
//! behind nine rows that had none between them.

use std::collections::VecDeque;

use super::line::{self, Line};
use crate::sudoku::grid::CELLS;

/// Beyond these 20 MB, rows are taken to be whole grids until the input shows otherwise.
const MOST_HELD_ROWS: usize = 9 << 18;
/// Gaps, as a bit for each row of a grid that has one above it.
const BETWEEN_BANDS: u16 = 1 << 3 | 1 << 6;
const BETWEEN_ALL_ROWS: u16 = 0b1_1111_1110;

const PUZZLE_HEADINGS: [&str; 3] = ["puzzle", "quiz", "question"];
const SOLUTION_HEADINGS: [&str; 2] = ["solution", "answer"];

pub(super) type Puzzles = VecDeque<[u8; CELLS]>;
/// A line's number, and what is wrong there.
pub(super) type Fault = (u64, String);

#[derive(Default)]
pub(super) struct Layout {
    /// The lines so far.
    pub(super) lines: u64,
    rows: Rows,
    has_content: bool,
    has_puzzle: bool,
    first_title: Option<u64>,
    /// What the header or the first puzzle says of a table.
    delimiters: usize,
    has_solutions: bool,
}

impl Layout {
    #[inline]
    pub(super) fn read(&mut self, text: &[u8], puzzles: &mut Puzzles) -> Result<(), Fault> {
        self.lines += 1;
        let line = line::classify(text).or_else(|cause| {
            if self.is_numeric_title(text) { Ok(Line::Title) } else { Err((self.lines, cause)) }
        })?;
        match line {
            Line::Gap => {
                self.rows.add_gap(puzzles);
                return Ok(());
            }
            Line::Title => {
                self.rows.end(puzzles)?;
                self.note_title(text)?;
            }
            Line::Row(row) => {
                self.rows.add(row, self.lines, puzzles)?;
                self.has_puzzle = true;
            }
            Line::LateSolution(_) if self.has_solutions => {
                return Err((self.lines, "this row has a solution, but no puzzle".to_owned()));
            }
            Line::Puzzle(cells) | Line::LateSolution(cells) => {
                self.rows.end(puzzles)?;
                if !std::mem::replace(&mut self.has_puzzle, true) {
                    (self.delimiters, self.has_solutions) =
                        (delimiters(text), self.has_solutions || line::grids(text) > 1);
                }
                puzzles.push_back(cells);
            }
        }
        self.has_content = true;
        Ok(())
    }

    pub(super) fn end(&mut self, puzzles: &mut Puzzles) -> Result<(), Fault> {
        match self.first_title.filter(|_| !self.has_puzzle) {
            Some(line) => Err((line, "there is no puzzle from here to the end".to_owned())),
            None => self.rows.end(puzzles),
        }
    }

    /// Some collections open with their number of puzzles.
    fn is_numeric_title(&self, text: &[u8]) -> bool {
        let text = String::from_utf8_lossy(text.trim_ascii());
        let is_count = text.len() < 8 && !text.starts_with('0') && text.parse::<u32>().is_ok();
        is_count && !self.has_content || line::numbers_columns(&text)
    }

    /// Among a table's rows, what looks like a title is a row without its puzzle.
    fn note_title(&mut self, text: &[u8]) -> Result<(), Fault> {
        let title = String::from_utf8_lossy(text).to_lowercase();
        let names = |headings: &[&str]| {
            let mut fields = title
                .split([',', ';', '\t'])
                .map(|field| field.trim_matches([' ', '"', '\u{feff}']));
            fields.any(|field| {
                !field.contains(' ') && headings.iter().any(|&heading| field.starts_with(heading))
            })
        };
        if names(&PUZZLE_HEADINGS) {
            (self.delimiters, self.has_solutions) = (delimiters(text), names(&SOLUTION_HEADINGS));
        } else if self.delimiters > 0 && delimiters(text) == self.delimiters {
            return Err((self.lines, "this row of the table has no puzzle".to_owned()));
        } else {
            self.first_title.get_or_insert(self.lines);
        }
        Ok(())
    }
}

fn delimiters(text: &[u8]) -> usize {
    text.iter().filter(|byte| b",;\t".contains(byte)).count()
}

/// The rows that are held back.
#[derive(Default)]
struct Rows {
    cells: Vec<[u8; 9]>,
    /// Those of the last grid, where bit 0 is a gap behind it.
    gaps: u16,
    /// The line of the first row, of the last one, and of the last that began a grid after a gap.
    first: u64,
    last: u64,
    last_start: u64,
}

impl Rows {
    fn add(&mut self, row: [u8; 9], line: u64, puzzles: &mut Puzzles) -> Result<(), Fault> {
        if self.cells.len().is_multiple_of(9) {
            if !self.is_regular() {
                return Err(self.fault());
            }
            if self.cells.len() == MOST_HELD_ROWS {
                self.release(puzzles);
            }
            if self.cells.is_empty() {
                self.first = line;
            }
            if self.cells.is_empty() || self.gaps & 1 == 1 {
                self.last_start = line;
            }
            self.gaps = 0;
        }
        self.cells.push(row);
        self.last = line;
        Ok(())
    }

    fn add_gap(&mut self, puzzles: &mut Puzzles) {
        self.gaps |= 1 << (self.cells.len() % 9);
        if self.gaps == 1 {
            self.release(puzzles);
        }
    }

    /// A grid that stands alone may have its gaps anywhere.
    #[inline]
    fn end(&mut self, puzzles: &mut Puzzles) -> Result<(), Fault> {
        match self.cells.len() {
            0 => {}
            rows if rows == 9 || rows % 9 == 0 && self.is_regular() => self.release(puzzles),
            _ => return Err(self.fault()),
        }
        Ok(())
    }

    fn is_regular(&self) -> bool {
        [0, BETWEEN_BANDS, BETWEEN_ALL_ROWS].contains(&(self.gaps & !1))
    }

    fn release(&mut self, puzzles: &mut Puzzles) {
        puzzles.extend(self.cells.as_flattened().as_chunks::<CELLS>().0);
        self.cells.clear();
        self.gaps = 0;
    }

    fn fault(&self) -> Fault {
        // A missing band, or a missing row where all stand apart, shows only at the end.
        let shows_late = !self.cells.len().is_multiple_of(9)
            && (self.cells.len().is_multiple_of(3) || self.gaps & 0b110 == 0b110);
        let start = if shows_late { self.first } else { self.last_start };
        (start, format!("the rows from here to line {} are not whole grids of 9 rows", self.last))
    }
}
