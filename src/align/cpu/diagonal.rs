//! Long pairs that are nearly identical, by diagonal transition (Ukkonen 1985, Myers 1986).
//!
//! Costs never fall along a diagonal, so for each cost it is enough to know the last row that each
//! diagonal reaches with it. That *front* follows from the one before by an edit and then a slide
//! over equal letters, which makes the work the square of the distance, whatever the length.

use crate::align::edits::Trace;
use crate::align::planes::Planes;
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

/// Where the row of a diagonal lies in the front of a cost, which has `2 * cost + 1` of them.
fn place(cost: usize, diagonal: isize) -> usize {
    (cost * cost + cost + PADDING * (cost + 1)).wrapping_add_signed(diagonal)
}

impl Fronts {
    /// Settles a global task if that is likely to take no more than so many cells of four bytes,
    /// and says whether it did.
    pub(super) fn solve(&mut self, planes: &Planes, task: &Task, cells: usize, answers: &mut Answers) -> bool {
        let (rows, excess) = (task.query.len, task.excess());
        if rows < FEWEST_ROWS || rows + task.target.len > i32::MAX as usize {
            return false;
        }
        // Half of the rows keeps every diagonal of a front inside the matrix.
        let budget = cells.isqrt().min(rows / 2);
        if excess.unsigned_abs() > budget {
            return false;
        }
        self.rows.clear();
        self.rows.extend([NOWHERE; PADDING]);
        for cost in 0..=task.limit.min(budget) {
            let furthest = match planes.count {
                2 => self.advance(planes, 2, task, cost),
                count => self.advance(planes, count, task, cost),
            };
            if cost >= excess.unsigned_abs() && self.rows[place(cost, excess)] == rows as i32 {
                self.answer(planes, task, cost, answers);
                return true;
            }
            // Edits come in clusters, so twice the budget's pace is still given a chance.
            if cost >= TELLING_COST && cost * rows > 2 * budget * furthest {
                return false;
            }
        }
        task.limit <= budget
    }

    /// Adds the front of a cost, and returns its furthest row.
    #[inline(always)]
    fn advance(&mut self, planes: &Planes, count: usize, task: &Task, cost: usize) -> usize {
        let (first, width) = (-(cost as isize), 2 * cost + 1);
        let start = self.rows.len();
        self.rows.resize(start + width + PADDING, NOWHERE);
        let (before, front) = self.rows.split_at_mut(start);
        let front = &mut front[..width];
        front[0] = 0;
        if cost > 0 {
            // From the diagonal before by a deletion, the same by a mismatch, the next by an insertion.
            let before = before[start - width - PADDING..].windows(3);
            front.iter_mut().zip(before).for_each(|(row, from)| *row = from[0].max(from[1].max(from[2]) + 1));
        }

        let (rows, columns) = (task.query.len as isize, task.target.len as isize);
        let mut furthest = 0;
        for (diagonal, place) in (first..).zip(front) {
            let last = rows.min(columns - diagonal);
            let mut row = *place as isize;
            while row < last {
                let query = task.query.start + row as usize;
                let target = task.target.start.wrapping_add_signed(row + diagonal);
                let equal = planes.equal_from(count, target, query);
                row += equal as isize;
                if equal < Planes::GLANCE {
                    break;
                }
            }
            *place = row.min(last) as i32;
            furthest = furthest.max(*place);
        }
        furthest as usize
    }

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
