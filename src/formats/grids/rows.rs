//! Puts rows together into grids.
//!
//! A grid that lacks a row would take one from the next, and shift all that follow. So rows are
//! held back until something shows that they are whole grids: a title, the input's end, or a gap
//! behind nine rows that had none between them.

use std::collections::VecDeque;

use crate::sudoku::grid::CELLS;

pub(crate) type Puzzles = VecDeque<[u8; CELLS]>;

/// A line's number, and what is wrong there.
pub(crate) type LineFault = (u64, String);

/// Gaps, as a bit for each row of a grid that has one above it.
const BETWEEN_BANDS: u16 = 1 << 3 | 1 << 6;
const BETWEEN_ALL_ROWS: u16 = 0b1_1111_1110;

/// The rows that are held back.
#[derive(Default)]
pub(super) struct Rows {
    cells: Vec<[u8; 9]>,
    /// Those of the last grid, where bit 0 is a gap behind it.
    gaps: u16,
    /// The line of the first row, of the last one, and of the last that began a grid after a gap.
    first: u64,
    last: u64,
    last_start: u64,
}

impl Rows {
    pub(super) fn add(&mut self, row: [u8; 9], line: u64) -> Result<(), LineFault> {
        if self.cells.len().is_multiple_of(9) {
            if !self.is_regular() {
                return Err(self.fault());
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

    pub(super) fn add_gap(&mut self, puzzles: &mut Puzzles) {
        self.gaps |= 1 << (self.cells.len() % 9);
        if self.gaps == 1 {
            self.release(puzzles);
        }
    }

    /// A grid that stands alone may have its gaps anywhere.
    #[inline]
    pub(super) fn end(&mut self, puzzles: &mut Puzzles) -> Result<(), LineFault> {
        match self.cells.len() {
            0 => {}
            rows if rows == 9 || rows % 9 == 0 && self.is_regular() => self.release(puzzles),
            _ => return Err(self.fault()),
        }
        Ok(())
    }

    pub(super) fn bytes(&self) -> usize {
        self.cells.as_flattened().len()
    }

    fn is_regular(&self) -> bool {
        [0, BETWEEN_BANDS, BETWEEN_ALL_ROWS].contains(&(self.gaps & !1))
    }

    fn release(&mut self, puzzles: &mut Puzzles) {
        puzzles.extend(self.cells.as_flattened().as_chunks::<CELLS>().0);
        self.cells.clear();
        self.gaps = 0;
    }

    fn fault(&self) -> LineFault {
        // A missing band, or a missing row where all stand apart, shows only at the end.
        let shows_late = !self.cells.len().is_multiple_of(9)
            && (self.cells.len().is_multiple_of(3) || self.gaps & 0b110 == 0b110);
        let start = if shows_late { self.first } else { self.last_start };
        (start, format!("the rows from here to line {} are not whole grids of 9 rows", self.last))
    }
}
