//! An alignment as its edits, and the walk back through a matrix that finds them.
//!
//! Equal letters always lie on a best path, and outside a gap the tie rule prefers them. So the walk
//! slides over them a word at a time without looking at the matrix. It needs that to choose an
//! edit, and to learn whether a gap goes on.

use std::ops::Range;

use super::layout::{MOST_MATCHES, RUN};
use super::planes::{GLANCE, Planes};
use super::task::{Answer, Task};
use super::{Mode, Operation};

/// An edit in the low two bits, as an [`Operation`]'s number, and above them the count of the
/// matches that follow it. `Operation::Match` there is no edit, and only carries matches. With
/// [`RUN`] set, the count is instead that of the edit itself.
pub(super) type Edit = u32;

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

/// The edits by which a best path can enter a cell: those from a neighbour that costs one less.
#[derive(Clone, Copy)]
pub(super) struct Sources {
    pub(super) mismatch: bool,
    pub(super) deletion: bool,
    pub(super) insertion: bool,
}

impl Sources {
    /// The tie rule at a cell whose letters differ, outside a gap.
    #[inline(always)]
    fn preferred(self) -> Operation {
        let gap = if self.deletion { Operation::Deletion } else { Operation::Insertion };
        if self.mismatch { Operation::Mismatch } else { gap }
    }

    #[inline(always)]
    fn extend(self, gap: Operation) -> bool {
        (self.deletion & (gap == Operation::Deletion))
            | (self.insertion & (gap == Operation::Insertion))
    }
}

/// A walk from the end of a path to its start. It rests on unequal letters, in a gap, or on a border.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) row: usize,
    pub(super) column: usize,
    /// The edits that it has passed.
    pub(super) cost: usize,
    /// The gap that it rests in.
    gap: Option<Operation>,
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
        (self.cost, self.gap) = (0, None);
        self.origins = [task.target.start, task.query.start];
        self.edits.clear();
        self.slide(planes);
    }

    pub(super) fn is_at_border(&self) -> bool {
        self.row == 0 || self.column == 0
    }

    /// Walks on for as long as `sources` knows the cell that the walk is at.
    #[inline(always)]
    pub(super) fn follow(&mut self, planes: &Planes, sources: impl Fn(&Self) -> Option<Sources>) {
        if let Some(gap) = self.gap.take() {
            self.go_past(gap, planes, &sources);
        }
        while !self.is_at_border()
            && let Some(edit) = sources(self).map(Sources::preferred)
        {
            self.take(edit);
            self.go_past(edit, planes, &sources);
        }
    }

    /// Takes the rest of the gap that an edit belongs to, if any, and then the equal letters.
    #[inline(always)]
    fn go_past(
        &mut self,
        edit: Operation,
        planes: &Planes,
        sources: &impl Fn(&Self) -> Option<Sources>,
    ) {
        // A mismatch gets the look too, which costs less than a branch that cannot be predicted.
        while !self.is_at_border() {
            match sources(self) {
                Some(sources) if sources.extend(edit) => self.take(edit),
                None if edit != Operation::Mismatch => return self.gap = Some(edit),
                _ => break,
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
        self.cost += 1;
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
