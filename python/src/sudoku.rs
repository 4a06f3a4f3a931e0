//! Sudoku puzzles.

use std::sync::Arc;

use lanework::sudoku::{Grid, Solutions, Solver};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::array::Array;
use crate::column::Column;
use crate::error::{Result, invalid};
use crate::options::Options;
use crate::runner::{Runner, UNKNOWN};

/// The cells of the puzzles. `None` becomes a grid that conflicts, and so takes no time.
#[pyfunction]
pub(crate) fn parse_puzzles(puzzles: Vec<Option<PyBackedStr>>) -> Result<Column> {
    let mut cells = Vec::<u8>::new();
    for (index, puzzle) in puzzles.iter().enumerate() {
        let grid = puzzle.as_deref().map(str::parse::<Grid>).transpose();
        let grid =
            grid.map_err(|error| invalid(format!("the puzzle at index {index}: {error}")))?;
        cells.extend(grid.as_ref().map_or(&[1; 81][..], Grid::cells));
    }
    Ok(lanework::Column::from(cells).into())
}

/// The solutions' cells, and the statuses.
#[pyfunction]
pub(crate) fn solve_puzzles(cells: &Array, options: Options<'_>) -> Result<[Column; 2]> {
    /// A hard puzzle takes as long as so many passes over its cells.
    const PASSES: f64 = 10_000.0;

    let solver = Solver::new().first(options.flag("first")?);
    let (runner, input) = (Runner::new(options, cells.gpu)?, cells.input()?);
    let found = runner.run(PASSES * cells.scan_time(), |engine| solver.solve(engine, input))?;
    let found = Arc::new(found);
    Ok([Column::of(&found, Solutions::cells), Column::of(&found, Solutions::statuses)])
}

#[pyfunction]
pub(crate) fn count_solutions(cells: &Array, options: Options<'_>) -> Result<Column> {
    let limit = options.take("limit")?.unwrap_or(0);
    let (runner, input) = (Runner::new(options, cells.gpu)?, cells.input()?);
    let counts = runner.run(UNKNOWN, |engine| Solver::new().count(engine, input, limit))?;
    Ok(Column::from(counts).signed())
}
