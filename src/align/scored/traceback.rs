//! Walks from an alignment's end back to its start, by the scores of the cells alone.
//!
//! At each cell it takes a pair of letters if that gives the cell's score, or else the longest deletion
//! that does, or else the longest insertion. A kernel may leave cells out or score them too low, as long
//! as those of this path are exact: a step that adds up is then a step of a best alignment.
//!
//! A cell scores at most the reward more than the one before it on its diagonal. So two letters that earn
//! the reward are paired without a look at the cells. Each cell within a gap scores at least an extension
//! more than the next, so the search for a gap's start is given up at the first that does not.

use super::scheme::{NO_SCORE, Scheme};
use super::task::{End, FreeEnds, Letters, Task};
use crate::align::Operation;

/// Some rows of a matrix, from `top` on.
pub(super) trait Cells {
    fn top(&self) -> usize {
        0
    }

    /// For a cell that is in neither row 0 nor column 0.
    fn score(&mut self, row: usize, column: usize) -> i64;

    /// Under each cost of gaps, the best score of a deletion that ends in the row below the top.
    fn deletions(&mut self, _column: usize) -> [i64; 2] {
        [NO_SCORE; 2]
    }
}

#[derive(Default)]
pub(super) struct Traceback {
    /// The cell that it has come to.
    pub(super) row: usize,
    pub(super) column: usize,
    score: i64,
    /// The row in which a deletion ends that has yet to start. `score` is that of its end.
    deletion_end: Option<usize>,
    pub(super) is_done: bool,
    /// From the last to the first.
    pub(super) runs: Vec<(Operation, usize)>,
}

impl Traceback {
    pub(super) fn restart(&mut self, End { score, row, column }: End) {
        self.runs.clear();
        (self.score, self.row, self.column) = (score, row, column);
        (self.deletion_end, self.is_done) = (None, false);
    }

    /// The cell from which it goes on, with the least that this may score.
    pub(super) fn goal(&self, scheme: &Scheme) -> End {
        let deleted = self.deletion_end.map_or(0, |end| end - self.row) as i64;
        let score = self.score + scheme.least_extension() * deleted;
        End { score, row: self.row, column: self.column }
    }

    /// Goes on to the start, or until it needs a cell above these.
    #[inline]
    pub(super) fn advance(&mut self, scheme: &Scheme, task: &Task<'_>, cells: &mut impl Cells) {
        let top = cells.top();
        while self.deletion_end.is_some() || !self.finish(task.start) {
            if self.deletion_end.is_none() && self.pair_rewarded(scheme, task) {
                continue;
            }
            if self.row <= top {
                return;
            }
            if self.deletion_end.is_some() || !self.pair_letters(scheme, task, cells) {
                self.take_gap(scheme, task, cells);
            }
        }
    }

    /// Says whether it is at the start, or in a border from which that is one gap away.
    #[inline(always)]
    pub(super) fn finish(&mut self, start: FreeEnds) -> bool {
        if self.column == 0 && !start.frees_target() {
            let deleted = std::mem::take(&mut self.row);
            self.push(Operation::Deletion, deleted);
        } else if self.row == 0 && !start.frees_query() {
            let inserted = std::mem::take(&mut self.column);
            self.push(Operation::Insertion, inserted);
        }
        self.is_done =
            self.row == 0 || self.column == 0 || start == FreeEnds::Anywhere && self.score == 0;
        self.is_done
    }

    /// Pairs the equal letters before it that earn the reward, and says whether there were any.
    #[inline(always)]
    fn pair_rewarded(&mut self, scheme: &Scheme, task: &Task<'_>) -> bool {
        let (Letters::Bytes(target), Letters::Bytes(query)) = (task.target, task.query) else {
            return false;
        };
        let pairs = target[..self.row].iter().rev().zip(query[..self.column].iter().rev());
        let mut len = pairs
            .take_while(|&(own, other)| own == other && scheme.is_rewarded[usize::from(*own)])
            .count();
        if task.start == FreeEnds::Anywhere && scheme.reward * len as i64 > self.score {
            len = (self.score / scheme.reward) as usize;
        }
        if len > 0 {
            (self.row, self.column) = (self.row - len, self.column - len);
            self.score -= scheme.reward * len as i64;
            self.push(Operation::Match, len);
        }
        len > 0
    }

    #[inline(always)]
    fn pair_letters(&mut self, scheme: &Scheme, task: &Task<'_>, cells: &mut impl Cells) -> bool {
        let (row, column) = (self.row - 1, self.column - 1);
        let (target, query) = (task.target.symbol(scheme, row), task.query.symbol(scheme, column));
        let before = self.score - i64::from(scheme.score(target, query));
        let adds_up = score_at(scheme, task, cells, row, column) == before;
        if adds_up {
            (self.row, self.column, self.score) = (row, column, before);
            self.push(if target == query { Operation::Match } else { Operation::Mismatch }, 1);
        }
        adds_up
    }

    fn take_gap(&mut self, scheme: &Scheme, task: &Task<'_>, cells: &mut impl Cells) {
        let Self { row, column, score, .. } = *self;
        let (top, end) = (cells.top(), self.deletion_end.take().unwrap_or(row));
        let below_top = (end - top - 1) as i64;
        let mut from_above = cells.deletions(column).into_iter().zip(scheme.gaps);
        if from_above.any(|(entering, gap)| entering - gap.extend * below_top == score) {
            (self.row, self.deletion_end) = (top, Some(end));
            return;
        }
        let longest = |lengths, cell: &mut dyn FnMut(usize) -> i64| {
            let mut longest = None;
            for len in lengths {
                let start = cell(len);
                if start < score + scheme.least_extension() * len as i64 {
                    break;
                }
                longest = if start == score + scheme.gap(len) { Some(len) } else { longest };
            }
            longest
        };
        let above = &mut |len| score_at(scheme, task, cells, end - len, column);
        let (operation, len) = match longest((end - row).max(1)..=end - top, above) {
            Some(len) => (Operation::Deletion, len),
            None => {
                let left = &mut |len| score_at(scheme, task, cells, row, column - len);
                (Operation::Insertion, longest(1..=column, left).expect("some step leads here"))
            }
        };
        if operation == Operation::Deletion {
            self.row = end - len
        } else {
            self.column -= len
        }
        self.score += scheme.gap(len);
        self.push(operation, len);
    }

    #[inline(always)]
    fn push(&mut self, operation: Operation, len: usize) {
        match self.runs.last_mut() {
            Some((last, run)) if *last == operation => *run += len,
            _ => self.runs.push((operation, len)),
        }
    }
}

#[inline(always)]
fn score_at(
    scheme: &Scheme,
    task: &Task<'_>,
    cells: &mut impl Cells,
    row: usize,
    column: usize,
) -> i64 {
    if row == 0 || column == 0 {
        task.start.border(scheme, row, column)
    } else {
        cells.score(row, column)
    }
}
