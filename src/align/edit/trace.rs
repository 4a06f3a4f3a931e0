//! The traceback: a walk from the end of a best path to its start, which finds its edits.
//!
//! Equal letters always lie on a best path, and outside a gap the tie rule prefers them. So the walk
//! slides over them a word at a time without looking at the matrix. It needs that to choose an
//! edit, and to learn whether a gap goes on.

use std::hint::select_unpredictable;

use super::planes::{LOAD_LETTERS, Planes};
use super::task::{Answer, Task};
use crate::align::cigar::Edit;
use crate::align::layout::{MOST_MATCHES, RUN};
use crate::align::{Mode, Operation};

const MOST: usize = MOST_MATCHES as usize;

/// Says whether a best path can enter the cell that a walk is at by an edit, which it can if that
/// neighbour costs one less. `None` if the cell is not at hand.
pub(super) trait Sources: Fn(&Trace, Operation) -> Option<bool> {}

impl<F: Fn(&Trace, Operation) -> Option<bool>> Sources for F {}

/// A walk from the end of a path to its start. It rests on unequal letters, just past an edit, or on
/// a border.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) row: usize,
    pub(super) column: usize,
    /// The edits that it has passed, modulo 2^32. At full width the compiler would pair this with the
    /// column in a vector, which lengthens each step.
    pub(super) cost: u32,
    /// The last edit, if it is not yet known whether that repeats.
    open_run: Option<Operation>,
    /// Where the target and the query start in the planes.
    origins: [usize; 2],
    matches: usize,
    /// The last first.
    edits: Vec<Edit>,
}

impl Trace {
    /// Starts in the last row, at the column `end`.
    #[inline(always)]
    pub(super) fn begin(&mut self, planes: &Planes, task: &Task, end: usize) {
        (self.row, self.column, self.matches) = (task.query.len, end, 0);
        (self.cost, self.open_run) = (0, None);
        self.origins = [task.target.start, task.query.start];
        self.edits.clear();
        self.slide(planes);
    }

    pub(super) fn is_at_border(&self) -> bool {
        self.row == 0 || self.column == 0
    }

    /// Walks on by the tie rule, for as long as the cell that it is at is at hand.
    #[inline(always)]
    pub(super) fn follow(&mut self, planes: &Planes, allows: impl Sources) {
        use Operation::*;

        if let Some(edit) = self.open_run.take() {
            self.go_past(edit, planes, &allows);
        }
        while !self.is_at_border()
            && let (Some(mismatch), Some(deletion)) =
                (allows(self, Mismatch), allows(self, Deletion))
        {
            let gap = select_unpredictable(deletion, Deletion, Insertion);
            let edit = select_unpredictable(mismatch, Mismatch, gap);
            self.take(edit);
            self.go_past(edit, planes, &allows);
        }
    }

    /// Repeats an edit for as long as a best path does, and then slides. The tie rule prefers a
    /// further mismatch too, so no branch has to tell it from a gap.
    #[inline(always)]
    fn go_past(&mut self, edit: Operation, planes: &Planes, allows: &impl Sources) {
        while !self.is_at_border() {
            match allows(self, edit) {
                Some(true) => self.take(edit),
                Some(false) => break,
                None => return self.open_run = Some(edit),
            }
        }
        self.slide(planes);
    }

    #[inline(always)]
    fn take(&mut self, operation: Operation) {
        while self.matches > MOST {
            self.edits.push(MOST_MATCHES << 2);
            self.matches -= MOST;
        }
        let (edit, matches) = (operation as Edit, std::mem::take(&mut self.matches) as Edit);
        // A read against a whole genome has gaps of millions.
        match self
            .edits
            .last_mut()
            .filter(|last| (matches == 0) & (**last & 3 == edit) & (edit != 0))
        {
            None => self.edits.push(matches << 2 | edit),
            Some(last) if *last & RUN != 0 && (*last & !RUN) >> 2 < MOST_MATCHES => *last += 1 << 2,
            Some(_) => self.edits.push(RUN | 1 << 2 | edit),
        }
        self.cost = self.cost.wrapping_add(1);
        self.row -= usize::from(matches!(operation, Operation::Mismatch | Operation::Insertion));
        self.column -= usize::from(matches!(operation, Operation::Mismatch | Operation::Deletion));
    }

    #[inline(always)]
    fn slide(&mut self, planes: &Planes) {
        loop {
            let (target, query) = (self.origins[0] + self.column, self.origins[1] + self.row);
            let differences = planes.bytes().differences(
                planes.count,
                target - LOAD_LETTERS,
                query - LOAD_LETTERS,
            );
            let equal = (differences << (64 - LOAD_LETTERS) | 1 << (63 - LOAD_LETTERS))
                .leading_zeros() as usize;
            let equal = equal.min(self.row).min(self.column);
            (self.row, self.column) = (self.row - equal, self.column - equal);
            self.matches += equal;
            if equal < LOAD_LETTERS {
                return;
            }
        }
    }

    /// Goes from a border to the start, and appends the edits in their order.
    pub(super) fn finish(&mut self, mode: Mode, answer: &mut Answer, edits: &mut Vec<Edit>) {
        (0..self.row).for_each(|_| self.take(Operation::Insertion));
        if mode != Mode::Infix {
            (0..self.column).for_each(|_| self.take(Operation::Deletion));
        }
        self.take(Operation::Match);
        answer.start = self.column;
        answer.edits = edits.len()..edits.len() + self.edits.len();
        edits.extend(self.edits.iter().rev());
    }
}
