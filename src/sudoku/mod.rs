//! Solves Sudoku puzzles, proves their solutions unique, and counts them.
//!
//! Puzzles lie end to end as 81 bytes each, row by row: 1 to 9 for a clue, and 0 for a blank.
//! Results come in the same order. The search is complete, so every verdict is proven, and none
//! comes from a budget that ran out.

mod cpu;
mod cuda;
pub(crate) mod grid;
pub(crate) mod host;
mod layout;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;
mod types;

pub use grid::Grid;
#[cfg(feature = "files")]
pub(crate) use types::Answers;
pub(crate) use types::Question;
pub use types::Status;

use crate::engine::Place;
use crate::{Column, Engine, Error, Input, Result};
use grid::CELLS;

pub(crate) const ALGORITHM: &str = "singles and locked candidates on bands, with backtracking";

/// Solves puzzles. By default it also proves whether each solution is the only one.
///
/// ```
/// use lanework::Engine;
/// use lanework::sudoku::{Grid, Solver, Status};
///
/// let puzzle: Grid = "060000972 050002003 070390500 200005408 000000000
///                     301800006 004023080 700900020 925000040".parse()?;
/// let solutions = Solver::new().solve(&Engine::auto(), puzzle.cells())?;
/// let (status, solution) = solutions.to_host()?.remove(0);
/// assert_eq!(status, Status::Unique);
/// assert!(solution.unwrap().to_string().starts_with("163458972"));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Solver {
    first: bool,
}

impl Solver {
    /// The default solver.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to stop at the first solution, which halves the time for hard puzzles. This is the
    /// one option under which engines may differ: a puzzle with several solutions may get any of
    /// them.
    ///
    /// ```
    /// # use lanework::{Engine, sudoku::{Solver, Status}};
    /// let solutions = Solver::new().first(true).solve(&Engine::auto(), &[0; 81])?;
    /// assert_eq!(solutions.to_host()?[0].0, Status::Solved);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn first(mut self, first: bool) -> Self {
        self.first = first;
        self
    }

    /// A verdict and a solution for each puzzle.
    ///
    /// A puzzle takes from one to some hundred microseconds on a thread, and a sparse grid without
    /// a solution some milliseconds. An H100 works in up to 1 GB beside the puzzles and results, or
    /// for puzzles in host memory in 0.2 GB for each thread.
    ///
    /// # Errors
    /// When the input is not whole puzzles of values up to 9, the GPU fails, the input is on
    /// another device than the engine, or the job is cancelled.
    pub fn solve<'a>(&self, engine: &Engine, puzzles: impl Into<Input<'a>>) -> Result<Solutions> {
        let (cells, statuses, _) = answer(engine, self.question(), puzzles.into())?;
        Ok(Solutions { cells, statuses })
    }

    /// The number of each puzzle's solutions, or `limit` if it has that many or more. They are
    /// found one by one, at some millions a second on a thread. [`Self::first`] has no bearing on
    /// this.
    ///
    /// # Errors
    /// When `limit` is 0, and as [`Self::solve`].
    ///
    /// ```
    /// use lanework::{Engine, sudoku::Solver};
    ///
    /// assert_eq!(Solver::new().count(&Engine::auto(), &[0; 81], 1000)?.to_host()?, [1000]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn count<'a>(
        &self,
        engine: &Engine,
        puzzles: impl Into<Input<'a>>,
        limit: u64,
    ) -> Result<Column<u64>> {
        answer(engine, Question::Count(limit).checked()?, puzzles.into())
            .map(|(_, _, counts)| counts)
    }

    pub(crate) fn question(&self) -> Question {
        if self.first { Question::First } else { Question::Verdict }
    }
}

/// The verdicts and the solutions of some puzzles, in the same memory as those: host or GPU.
///
/// ```
/// use lanework::{Engine, sudoku::{Solver, Status}};
///
/// let solutions = Solver::new().solve(&Engine::auto(), &[0; 81])?;
/// assert_eq!(solutions.cells().to_host()?[..12], [1, 2, 3, 4, 5, 6, 7, 8, 9, 4, 5, 6]);
/// assert_eq!(solutions.statuses().to_host()?, [Status::Multiple as u8]);
/// assert_eq!((solutions.len(), solutions.is_empty()), (1, false));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct Solutions {
    cells: Column<u8>,
    statuses: Column<u8>,
}

impl Solutions {
    /// The number of puzzles.
    pub fn len(&self) -> usize {
        self.statuses.len()
    }

    /// Whether there were no puzzles.
    pub fn is_empty(&self) -> bool {
        self.statuses.is_empty()
    }

    /// The 81 cells of each solution, or zeros for a puzzle without one.
    pub fn cells(&self) -> &Column<u8> {
        &self.cells
    }

    /// Each puzzle's [`Status`] `as u8`.
    pub fn statuses(&self) -> &Column<u8> {
        &self.statuses
    }

    /// Each puzzle's status and solution, in host memory.
    ///
    /// # Errors
    /// When the copy from a GPU fails.
    pub fn to_host(&self) -> Result<Vec<(Status, Option<Grid>)>> {
        let (cells, statuses) = (self.cells.to_host()?, self.statuses.to_host()?);
        let rows = statuses.into_iter().map(Status::from_code).zip(cells.as_chunks().0);
        Ok(rows
            .map(|(status, cells)| (status, status.has_solution().then_some(Grid(*cells))))
            .collect())
    }
}

fn answer(
    engine: &Engine,
    question: Question,
    puzzles: Input<'_>,
) -> Result<(Column<u8>, Column<u8>, Column<u64>)> {
    if !puzzles.len().is_multiple_of(CELLS) {
        return Err(Error::invalid(format!("{} cells are not whole puzzles of 81", puzzles.len())));
    }
    engine.monitor().algorithm(ALGORITHM);
    Ok(match puzzles.0 {
        Place::Host(cells) => {
            let (cells, statuses, counts) = host::answer(engine, question, cells)?;
            (cells.into(), statuses.into(), counts.into())
        }
        Place::Device(cells) => {
            let (cells, statuses, counts) = engine.on_resident(cells, |queue| {
                cuda::answer(queue, engine.monitor(), question, cells.span, 1)
            })?;
            (Column::resident(cells), Column::resident(statuses), Column::resident(counts))
        }
    })
}
