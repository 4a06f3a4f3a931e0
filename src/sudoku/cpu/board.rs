//! The candidates of one puzzle.

use fearless_simd::{prelude::*, u8x64};

use crate::sudoku::grid::CELLS;
use crate::sudoku::layout::{BAND, PITCH, ROWS};

/// Some cells of each band.
pub(super) type Cells = [u32; 3];

/// One cell, as its band and its bit there.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub(super) band: usize,
    pub(super) bit: u32,
}

impl Cell {
    /// The first of some cells, of which there must be one.
    pub(super) fn first(cells: Cells) -> Self {
        let band = usize::from(cells[0] == 0) + usize::from(cells[0] | cells[1] == 0);
        Self { band, bit: cells[band].trailing_zeros() }
    }
}

/// For each digit, its three bands and a zero that fills the vector.
#[derive(Clone, Copy)]
pub(super) struct Board(pub(super) [[u32; 4]; 9]);

impl Board {
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, puzzle: &[u8; CELLS]) -> Self {
        let head = u8x64::from_slice(simd, &puzzle[..64]);
        let tail = u8x64::from_slice(simd, &puzzle[CELLS - 64..]);
        let mut holders = [[0; 4]; 10];
        for (value, bands) in (0..).zip(&mut holders) {
            let (head, tail) = (head.simd_eq(value).to_bitmask(), tail.simd_eq(value).to_bitmask());
            for (band, cells) in bands.iter_mut().zip([head, head >> 27, tail >> (64 - 27)]) {
                let row = |row: u32| ((cells >> (9 * row)) as u32 & 511) << (PITCH * row);
                *band = row(0) | row(1) | row(2);
            }
        }
        // A blank may hold any digit that is not a clue in its row.
        let [blanks, mut clues @ ..] = holders;
        for bands in &mut clues {
            for (clues, blanks) in bands.iter_mut().zip(blanks) {
                let carries = (*clues + BAND) & (512 * ROWS);
                *clues |= blanks & !(carries - (carries >> 9));
            }
        }
        Self(clues)
    }

    #[inline(always)]
    pub(super) fn of_lane<S: Simd, V: SimdBase<S, Element = u32>>(
        words: &[[V; 3]; 9],
        lane: usize,
    ) -> Self {
        let mut board = Self([[0; 4]; 9]);
        for (own, bands) in board.0.iter_mut().zip(words) {
            *own = [bands[0][lane], bands[1][lane], bands[2][lane], 0];
        }
        board
    }

    #[inline(always)]
    pub(super) fn put_in_lane<S: Simd, V: SimdBase<S, Element = u32>>(
        &self,
        words: &mut [[V; 3]; 9],
        lane: usize,
    ) {
        for (own, bands) in self.0.iter().zip(words) {
            for band in 0..3 {
                bands[band][lane] = own[band];
            }
        }
    }

    /// The digits of a solved board.
    pub(super) fn cells(&self) -> [u8; CELLS] {
        let mut cells = [0; CELLS];
        for (digit, bands) in (1..).zip(&self.0) {
            for (row, cells) in cells.as_chunks_mut::<9>().0.iter_mut().enumerate() {
                cells[(bands[row / 3] >> (PITCH * (row as u32 % 3))).trailing_zeros() as usize] =
                    digit;
            }
        }
        cells
    }

    /// The cells with several candidates.
    pub(super) fn open(&self) -> Cells {
        [0, 1, 2].map(|band| {
            let add =
                |(once, twice), bands: &[u32; 4]| (once | bands[band], twice | once & bands[band]);
            self.0.iter().fold((0, 0), add).1
        })
    }

    pub(super) fn candidates(&self, Cell { band, bit }: Cell) -> u32 {
        self.0.iter().map(|bands| bands[band] >> bit & 1).sum()
    }

    /// Leaves a cell its lowest candidate, and gives the board in which it has the others.
    #[inline(always)]
    pub(super) fn split(&mut self, Cell { band, bit }: Cell) -> Self {
        let cell: [u32; 4] = std::array::from_fn(|own| u32::from(own == band) << bit);
        let (mut others, mut taken) = (*self, [0; 4]);
        for (own, others) in self.0.iter_mut().zip(&mut others.0) {
            for band in 0..4 {
                others[band] &= taken[band] | !cell[band];
                own[band] &= !taken[band];
                taken[band] |= own[band] & cell[band];
            }
        }
        others
    }
}
