//! The guesses of one puzzle, and what to try when one fails.
//!
//! A guess gives a cell its lowest candidate, and stacks the board with the others. The cell is one
//! with two candidates, which suits every puzzle that is meant to be solved. But a sparse grid may
//! hide a small contradiction among its other cells, and meet it again under billions of guesses
//! that have nothing to do with it. So a search that has lost its patience weighs each cell by the
//! conflicts in it, and guesses at the heaviest (Boussemart and others, 2004).
//!
//! The smallest solution is the first that guesses at the first open cell find. Should those lose
//! their patience too, a free search first probes each board for any solution at all.

use std::cmp::Reverse;

use super::board::{Board, Cell, Cells};
use crate::engine::simd::set_bits;
use crate::sudoku::layout::{PATIENCE, WIDEST_CONFLICT};
use crate::sudoku::types::Question;

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Count,
    Smallest,
    /// Whether the board at this depth of the stack has a solution.
    Probe(usize),
}

pub(super) struct Search {
    pub(super) index: usize,
    pub(super) found: u64,
    /// Until one is found, the puzzle.
    pub(super) solution: Board,
    question: Question,
    puzzle: Board,
    goal: Goal,
    stack: Vec<Board>,
    /// The dead ends since the last solution that was counted, up to [`PATIENCE`].
    misses: u32,
    weights: [[u32; 32]; 3],
}

impl Search {
    pub(super) fn new(question: Question, index: usize, puzzle: Board) -> Self {
        let (goal, stack, weights) = (Goal::Count, Vec::new(), [[0; 32]; 3]);
        Self {
            index,
            found: 0,
            solution: puzzle,
            question,
            puzzle,
            goal,
            stack,
            misses: 0,
            weights,
        }
    }

    /// Begins another puzzle in the same memory.
    pub(super) fn restart(&mut self, index: usize, puzzle: Board) {
        (self.index, self.found, self.puzzle, self.goal, self.misses) =
            (index, 0, puzzle, Goal::Count, 0);
        self.stack.clear();
    }

    /// The next board, unless the search has ended.
    #[inline(always)]
    pub(super) fn after_dead_end(&mut self, conflicts: Cells) -> Option<Board> {
        if self.misses + 1 < PATIENCE {
            self.misses += 1;
        } else {
            self.weigh(conflicts);
        }
        self.stack.pop()
    }

    /// Likewise, after sweeps have done all that they can for a board.
    #[inline(always)]
    pub(super) fn after_stall(
        &mut self,
        mut board: Board,
        open: Cells,
        pairs: Cells,
    ) -> Option<Board> {
        let cell = match (open == [0; 3], self.goal) {
            (true, Goal::Count) => return self.count(board),
            (true, Goal::Smallest) => {
                self.solution = board;
                return None;
            }
            (true, Goal::Probe(depth)) => {
                (board, self.goal) = (self.stack[depth], Goal::Smallest);
                self.stack.truncate(depth);
                Cell::first(board.open())
            }
            (false, _) if self.misses == PATIENCE => self.heaviest(&board, open),
            (false, Goal::Smallest) => Cell::first(open),
            (false, _) => likeliest(open, pairs),
        };
        self.stack.push(board.split(cell));
        Some(board)
    }

    fn count(&mut self, solution: Board) -> Option<Board> {
        (self.solution, self.found, self.misses) = (solution, self.found + 1, 0);
        if self.found < self.question.limit() {
            return self.stack.pop();
        }
        self.stack.clear();
        self.goal = Goal::Smallest;
        (self.question == Question::Verdict).then_some(self.puzzle)
    }

    /// Notes a dead end of a search without patience, which may be the end of a probe.
    #[cold]
    fn weigh(&mut self, conflicts: Cells) {
        if std::mem::replace(&mut self.misses, PATIENCE) < PATIENCE {
            self.weights = [[1; 32]; 3];
        }
        for (weights, cells) in self.weights.iter_mut().zip(conflicts) {
            if cells.count_ones() <= WIDEST_CONFLICT {
                set_bits(cells.into())
                    .for_each(|bit| weights[bit] = weights[bit].saturating_add(1));
            }
        }
        if matches!(self.goal, Goal::Probe(depth) if depth + 1 == self.stack.len()) {
            self.stack.pop();
            self.goal = Goal::Smallest;
        }
    }

    /// The cell with the most weight for each candidate. On the way to the smallest solution, a
    /// free choice starts a probe.
    #[cold]
    fn heaviest(&mut self, board: &Board, open: Cells) -> Cell {
        if self.goal == Goal::Smallest {
            self.goal = Goal::Probe(self.stack.len());
            self.stack.push(*board);
        }
        let cells = (0..3).flat_map(|band| {
            set_bits(open[band].into()).map(move |bit| Cell { band, bit: bit as u32 })
        });
        // 2520 is a multiple of every number of candidates.
        let share = |&cell: &Cell| {
            u64::from(self.weights[cell.band][cell.bit as usize])
                * u64::from(2520 / board.candidates(cell))
        };
        cells.min_by_key(|cell| Reverse(share(cell))).expect("the board has an open cell")
    }
}

/// A cell with two candidates if there is one, in the band with the most open cells. Of eight
/// rules, none saved enough guesses to pay for its cost over this one.
#[inline(always)]
fn likeliest(open: Cells, pairs: Cells) -> Cell {
    let cells = if pairs == [0; 3] { open } else { pairs };
    let worth = |band: usize| u32::from(cells[band] != 0) * open[band].count_ones();
    let key = |band: usize| 4 * worth(band) + (3 - band as u32);
    let band = 3 - (key(0).max(key(1)).max(key(2)) % 4) as usize;
    Cell { band, bit: cells[band].trailing_zeros() }
}
