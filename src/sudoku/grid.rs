//! One puzzle or solution, and its text.

use std::{fmt, str};

use crate::{Error, Result};

/// The cells of a grid.
pub(crate) const CELLS: usize = 81;

/// The value of a cell that is written as this byte, or more than 9 if none is.
#[inline(always)]
pub(crate) fn cell_value(byte: u8) -> u8 {
    let is_blank = (byte == b'.') | (byte == b'_') | (byte == b'*') | (byte | 0x20 == b'x');
    if is_blank { 0 } else { byte.wrapping_sub(b'0') }
}

/// Likewise for a character, with the reason if it is no cell.
pub(crate) fn parse_cell(char: char) -> Result<u8, String> {
    let value = u8::try_from(char).map(cell_value).ok().filter(|&value| value <= 9);
    value.ok_or_else(|| format!("{char:?} is neither a digit nor a blank (0 . _ * x)"))
}

pub(super) fn check_range(cells: &[u8]) -> Result<()> {
    let most = cells.iter().fold(0, |most, &cell| cell.max(most));
    (most <= 9).then_some(()).ok_or_else(out_of_range)
}

pub(super) fn out_of_range() -> Error {
    Error::invalid("a cell's value must be from 0 to 9, and not the character for it")
}

/// A grid of 9 by 9 cells.
///
/// It parses from 81 digits, row by row, where a blank is `0`, `.`, `_`, `*` or `x` and white space
/// is ignored. It prints as 81 digits, with `0` for a blank.
///
/// ```
/// let grid: lanework::sudoku::Grid = format!("5...5{}", ".".repeat(76)).parse()?;
/// assert_eq!((grid.cells()[4], grid.conflict()), (5, Some([0, 4])));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grid(pub(crate) [u8; CELLS]);

impl Grid {
    /// The cells, row by row, from 1 to 9, or 0 for a blank.
    pub fn cells(&self) -> &[u8] {
        &self.0
    }

    /// Two cells of one row, column or box that hold the same digit, as ascending indices of
    /// [`Self::cells`]. Of several such pairs, it is the one that ends first.
    pub fn conflict(&self) -> Option<[usize; 2]> {
        let units = |cell: usize| [cell / 9, 9 + cell % 9, 18 + cell / 27 * 3 + cell % 9 / 3];
        let mut holders = [[None; 27]; 9];
        (0..CELLS).filter(|&cell| self.0[cell] > 0).find_map(|cell| {
            let holders = &mut holders[usize::from(self.0[cell] - 1)];
            let earlier = units(cell).map(|unit| holders[unit].replace(cell as u8));
            Some([earlier.into_iter().flatten().min()?.into(), cell])
        })
    }
}

impl TryFrom<&[u8]> for Grid {
    type Error = Error;

    /// Takes 81 values from 0 to 9.
    fn try_from(cells: &[u8]) -> Result<Self> {
        let wrong_size = |_| Error::invalid(format!("a puzzle has 81 cells, not {}", cells.len()));
        check_range(cells).and_then(|()| cells.try_into().map(Self).map_err(wrong_size))
    }
}

impl str::FromStr for Grid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let chars = text.chars().filter(|char| !char.is_whitespace());
        let cells: Vec<u8> =
            chars.map(parse_cell).collect::<Result<_, _>>().map_err(Error::invalid)?;
        Self::try_from(&cells[..])
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_iter(self.0.map(|value| char::from(b'0' + value))))
    }
}
