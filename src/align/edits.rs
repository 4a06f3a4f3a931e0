//! An alignment as its edits, and the walk back through a matrix that finds them.
//!
//! Equal letters always lie on a best path, and the tie rule prefers the diagonal. So the walk
//! slides over them a word at a time without looking at the matrix, which it needs once an edit.

use std::ops::Range;

use super::layout::MOST_MATCHES;
use super::planes::{GLANCE, Planes};
use super::task::{Answer, Task};
use super::{Mode, Operation};

/// An edit in the low two bits, as an [`Operation`]'s number, and above them the count of the
/// matches that follow it. `Operation::Match` there is no edit, and only carries matches. With
/// [`RUN`] set, the count is instead that of the edit itself.
pub(super) type Edit = u32;

const RUN: Edit = 1 << 31;
const MOST: usize = MOST_MATCHES as usize;

/// Appends a path, given as runs, and tells where it lies.
pub(super) fn pack(
    path: impl IntoIterator<Item = (Operation, usize)>,
    edits: &mut Vec<Edit>,
) -> Range<usize> {
    let start = edits.len();
    for (operation, len) in path {
        let counts = (0..len).step_by(MOST).map(|done| MOST.min(len - done) as Edit);
        edits.extend(counts.map(|count| RUN | count << 2 | operation as Edit));
    }
    start..edits.len()
}

/// The operations of these edits with their lengths. Neighbours may be alike, and lengths 0.
pub(super) fn unpack(edits: &[Edit]) -> impl Iterator<Item = (Operation, u64)> + '_ {
    use Operation::Match;
    edits.iter().flat_map(|&edit| {
        let (operation, count) = (Operation::ALL[edit as usize & 3], u64::from((edit & !RUN) >> 2));
        let (own, matches) =
            if edit & RUN != 0 { (count, 0) } else { ((operation != Match).into(), count) };
        [(operation, own), (Match, matches)]
    })
}

/// The tie rule at a cell whose letters differ, from two bits that Myers' step yields: whether
/// the cell equals its diagonal neighbour, and whether it is one above its left one.
#[inline(always)]
pub(super) fn choose(is_level: bool, is_above_left: bool) -> Operation {
    let gap = if is_above_left { Operation::Deletion } else { Operation::Insertion };
    if is_level { gap } else { Operation::Mismatch }
}

/// A walk from the end of a path to its start. It rests on unequal letters, or on a border.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) row: usize,
    pub(super) column: usize,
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
        self.origins = [task.target.start, task.query.start];
        self.edits.clear();
        self.slide(planes);
    }

    pub(super) fn is_at_border(&self) -> bool {
        self.row == 0 || self.column == 0
    }

    /// Walks on for as long as `edit` knows what to do at a row and a column.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        planes: &Planes,
        mut edit: impl FnMut(usize, usize) -> Option<Operation>,
    ) {
        while !self.is_at_border()
            && let Some(operation) = edit(self.row, self.column)
        {
            self.take(operation);
            self.slide(planes);
        }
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
        self.row -= usize::from(matches!(operation, Operation::Mismatch | Operation::Insertion));
        self.column -= usize::from(matches!(operation, Operation::Mismatch | Operation::Deletion));
    }

    #[inline(always)]
    fn slide(&mut self, planes: &Planes) {
        loop {
            let (target, query) = (self.origins[0] + self.column, self.origins[1] + self.row);
            let differences =
                planes.glances().differences(planes.count, target - GLANCE, query - GLANCE);
            let equal =
                (differences << (64 - GLANCE) | 1 << (63 - GLANCE)).leading_zeros() as usize;
            let equal = equal.min(self.row).min(self.column);
            (self.row, self.column) = (self.row - equal, self.column - equal);
            self.matches += equal;
            if equal < GLANCE {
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
