//! What the solvers of both devices take and give.

use std::fmt;

use super::grid::CELLS;
use super::layout;
use crate::{Error, Result};

/// The verdict on a puzzle. It prints as its name in lower case, and a column holds it `as u8`.
///
/// ```
/// use lanework::sudoku::Status;
///
/// assert_eq!((Status::Unique as u8, Status::Unique.to_string()), (1, "unique".to_owned()));
/// assert_eq!((Status::try_from(1)?, Status::try_from(9).is_err()), (Status::Unique, true));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum Status {
    /// No solution, though no two clues conflict.
    None = layout::NONE as u8,
    /// Exactly one solution.
    Unique = layout::UNIQUE as u8,
    /// Several, of which the smallest as a number of 81 digits is given.
    Multiple = layout::MULTIPLE as u8,
    /// Two clues conflict.
    Invalid = layout::INVALID as u8,
    /// At least one solution, under [`Solver::first`](super::Solver::first).
    Solved = layout::SOLVED as u8,
}

impl Status {
    pub(crate) fn from_code(code: u8) -> Self {
        [Self::None, Self::Unique, Self::Multiple, Self::Invalid, Self::Solved][usize::from(code)]
    }

    pub(crate) fn has_solution(self) -> bool {
        !matches!(self, Self::None | Self::Invalid)
    }

    pub(crate) fn name(self) -> &'static str {
        ["none", "unique", "multiple", "invalid", "solved"][self as usize]
    }
}

impl TryFrom<u8> for Status {
    type Error = Error;

    fn try_from(code: u8) -> Result<Self> {
        let is_known = code <= Self::Solved as u8;
        is_known
            .then(|| Self::from_code(code))
            .ok_or_else(|| Error::invalid(format!("no status has the code {code}")))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What is asked about each puzzle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Question {
    Verdict,
    First,
    Count(u64),
}

impl Question {
    pub(crate) fn checked(self) -> Result<Self> {
        (self.limit() > 0)
            .then_some(self)
            .ok_or_else(|| Error::invalid("the limit must be at least 1"))
    }

    /// The solutions after which a search stops.
    pub(crate) fn limit(self) -> u64 {
        match self {
            Self::Verdict => 2,
            Self::First => 1,
            Self::Count(limit) => limit,
        }
    }

    /// The lengths of the cells, the statuses and the counts that answer it for so many puzzles.
    pub(crate) fn lengths(self, puzzles: usize) -> [usize; 3] {
        if let Self::Count(_) = self { [0, 0, puzzles] } else { [CELLS * puzzles, puzzles, 0] }
    }
}

/// The columns of some puzzles' answers. Those that the question does not ask for are empty.
pub(crate) struct Answers<'a> {
    pub(crate) cells: &'a mut [u8],
    pub(crate) statuses: &'a mut [u8],
    pub(crate) counts: &'a mut [u64],
}
