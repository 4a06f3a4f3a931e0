//! Long pairs that are nearly identical, by diagonal transition (Ukkonen 1985, Myers 1986).
//!
//! Costs never fall along a diagonal, so for each cost it is enough to know the last row that each
//! diagonal reaches with it. That *front* follows from the one before by an edit and then a slide
//! over equal letters, which makes the work the square of the distance, whatever the length.

use crate::align::edits::Trace;
use crate::align::planes::{GLANCE, Glances, Planes};
use crate::align::task::{Answer, Answers, Task};
use crate::align::{Mode, Operation};

/// In a shorter pair, finding out that the distance is too great costs a share of the band.
const FEWEST_ROWS: usize = 2048;
/// From this cost on, the rows that have been reached are taken to tell the distance.
const TELLING_COST: usize = 12;

/// A row that no edit makes valid, for the diagonals on either side of a front.
const NOWHERE: i32 = -2;
const PADDING: usize = 2;

/// The fronts of one pair, one after another, reused from pair to pair.
#[derive(Default)]
pub(super) struct Fronts {
    rows: Vec<i32>,
    trace: Trace,
}

pub(super) fn may_suit(task: &Task) -> bool {
    task.query.len >= FEWEST_ROWS && task.query.len + task.target.len <= i32::MAX as usize
}

/// Where the row of a diagonal lies in the front of a cost, which has `2 * cost + 1` of them.
fn place(cost: usize, diagonal: isize) -> usize {
    (cost * cost + cost + PADDING * (cost + 1)).wrapping_add_signed(diagonal)
}

impl Fronts {
    /// Settles a global task if that is likely to take no more than so many cells of four bytes.
    /// Otherwise it returns the task, with a better guess at its band.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        planes: &Planes,
        task: Task,
        cells: usize,
        answers: &mut Answers,
    ) -> Option<Task> {
        let (rows, excess) = (task.query.len, task.excess());
        if !may_suit(&task) {
            return Some(task);
        }
        // The shorter length keeps every diagonal of a front inside the matrix.
        let (least, budget) = (excess.unsigned_abs(), cells.isqrt().min(rows).min(task.target.len));
        self.rows.clear();
        self.rows.extend([NOWHERE; PADDING]);
        for cost in 0..=task.limit {
            let furthest = self.advance(planes, &task, cost);
            if cost >= least && self.rows[place(cost, excess)] == rows as i32 {
                self.answer(planes, &task, cost, answers);
                break;
            }
            // Edits come in clusters, so this is often wrong by a factor of two.
            let forecast = least.max(cost * rows / (furthest + 1));
            if cost == budget || (cost >= TELLING_COST && forecast > 2 * budget) {
                let guess = (least + cost + forecast).min(task.limit);
                let width = task.width_for(Mode::Global, guess);
                return Some(Task {
                    width: if width <= 4 * task.width { width.max(task.width) } else { task.width },
                    ..task
                });
            }
        }
        None
    }

    /// Adds the front of a cost, and returns its furthest row.
    #[inline(always)]
    fn advance(&mut self, planes: &Planes, task: &Task, cost: usize) -> usize {
        let (start, width) = (self.rows.len(), 2 * cost + 1);
        self.rows.resize(start + width + PADDING, NOWHERE);
        let (before, front) = self.rows.split_at_mut(start);
        let front = &mut front[..width];
        front[0] = 0;
        if cost > 0 {
            // By a deletion from the diagonal before, a mismatch on it, or an insertion from the next.
            let before = before[start - width - PADDING..].windows(3);
            front
                .iter_mut()
                .zip(before)
                .for_each(|(row, from)| *row = from[0].max(from[1].max(from[2]) + 1));
        }
        match planes.count {
            2 => slide(planes.glances(), 2, task, front),
            count => slide(planes.glances(), count, task, front),
        }
        let (rows, columns) = (task.query.len as i32, (task.target.len + cost) as i32);
        let mut furthest = 0;
        for (index, row) in front.iter_mut().enumerate() {
            *row = (*row).min(rows).min(columns - index as i32);
            furthest = furthest.max(*row);
        }
        furthest as usize
    }

    #[inline(always)]
    fn answer(&mut self, planes: &Planes, task: &Task, distance: usize, answers: &mut Answers) {
        let mut answer = Answer::new(distance, task.target.len);
        if let Some(edits) = &mut answers.edits {
            let mut cost = distance;
            self.trace.begin(planes, task, answer.end);
            self.trace.follow(planes, |row, column| {
                cost -= 1;
                let diagonal = column as isize - row as isize;
                let reaches = |diagonal, row: usize| self.rows[place(cost, diagonal)] >= row as i32;
                Some(match () {
                    () if reaches(diagonal, row - 1) => Operation::Mismatch,
                    () if reaches(diagonal - 1, row) => Operation::Deletion,
                    () => Operation::Insertion,
                })
            });
            self.trace.finish(Mode::Global, &mut answer, edits);
        }
        answers.list[task.id] = Some(answer);
    }
}

/// Moves each row of a front over equal letters, perhaps past the matrix's end.
#[inline(always)]
fn slide(letters: Glances<'_>, planes: usize, task: &Task, front: &mut [i32]) {
    let Task { target, query, .. } = *task;
    for (origin, place) in (target.start - front.len() / 2..).zip(front) {
        let mut row = *place as usize;
        loop {
            let differences = letters.differences(planes, origin + row, query.start + row);
            let equal = differences.trailing_zeros() as usize;
            if equal < GLANCE {
                *place = (row + equal) as i32;
                break;
            }
            row += GLANCE;
            if row >= query.len {
                *place = query.len as i32;
                break;
            }
        }
    }
}
