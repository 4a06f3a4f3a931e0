//! Long pairs that are nearly identical, by diagonal transition (Ukkonen 1985, Myers 1986).
//!
//! Costs never fall along a diagonal, so for each cost it is enough to know the last row that each
//! diagonal reaches with it. That row follows from its neighbours' by an edit and then a slide over
//! equal letters, which makes the work the square of the distance, whatever the length.
//!
//! The rows are found in *layers* of equal cost plus gaps still to come (Berghel and Roach 1996).
//! That halves the work, and makes the difference in length almost free. Within a layer the cost
//! rises towards the last cell's diagonal, so each layer is filled from both sides inwards.

use crate::align::edit::planes::{LOAD_LETTERS, PlaneBytes, Planes};
use crate::align::edit::task::{Answer, Answers, Task};
use crate::align::edit::trace::Trace;
use crate::align::{Mode, Operation};

/// In a shorter pair, finding out that the distance is too great costs a share of the band.
const FEWEST_ROWS: usize = 2048;
/// From this layer on, the rows that have been reached are taken to tell the distance.
const TELLING_LAYER: usize = 16;
/// Edits come in clusters, so a forecast of the cells may be wrong by this factor.
const FORECAST_ERROR: usize = 4;

/// A row that no edit makes valid, for the diagonals on either side of a layer.
const NOWHERE: i32 = i32::MIN;
const PADDING: usize = 2;
/// The layers before the first, which hold nothing but the way into the first cell.
const BLANK_LAYERS: usize = 2;

/// The layers of one pair, reused from pair to pair.
#[derive(Default)]
pub(super) struct Wavefronts {
    rows: Vec<i32>,
    /// Where each layer has the last cell's diagonal.
    middles: Vec<usize>,
    trace: Trace,
}

pub(super) fn may_suit(task: &Task) -> bool {
    task.query.len >= FEWEST_ROWS && task.query.len + task.target.len <= i32::MAX as usize
}

impl Wavefronts {
    /// Solves a global task if that is likely to take no more than so many cells of four bytes,
    /// and says whether it did.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        planes: &Planes,
        task: &Task,
        cells: usize,
        answers: &mut Answers,
    ) -> bool {
        let (rows, least) = (task.query.len, task.excess().unsigned_abs());
        let cells_for = |layers: usize| layers.saturating_mul(least + layers / 2);
        if !may_suit(task) || cells_for(BLANK_LAYERS) > cells {
            return false;
        }
        self.rows.clear();
        self.middles.clear();
        (0..BLANK_LAYERS).for_each(|_| _ = self.add_layer(task, 0));
        self.rows[self.middles[BLANK_LAYERS - 1].wrapping_add_signed(-task.excess())] = -1;

        for layer in 0..=task.limit - least {
            let reached = match planes.count {
                2 => self.advance(planes.bytes(), 2, task, layer),
                count => self.advance(planes.bytes(), count, task, layer),
            };
            if reached == rows {
                self.answer(planes, task, least + layer, answers);
                break;
            }
            let forecast = if layer < TELLING_LAYER { 0 } else { layer * rows / (reached + 1) };
            // The shorter length keeps every diagonal of a layer inside the matrix.
            if cells_for(layer) > cells
                || cells_for(forecast) > FORECAST_ERROR * cells
                || layer == rows.min(task.target.len)
            {
                return false;
            }
        }
        true
    }

    /// Makes room for a layer, and tells how many diagonals it has below and above the middle.
    #[inline(always)]
    fn add_layer(&mut self, task: &Task, layer: usize) -> [usize; 2] {
        let below = layer / 2 + task.excess().max(0) as usize;
        let above = layer / 2 + (-task.excess()).max(0) as usize;
        let middle = self.rows.len() + PADDING + below;
        self.rows.resize(middle + 1 + above + PADDING, NOWHERE);
        self.middles.push(middle);
        [below, above]
    }

    /// Adds a layer, and returns the row that it reaches on the last cell's diagonal.
    #[inline(always)]
    fn advance(
        &mut self,
        letters: PlaneBytes<'_>,
        planes: usize,
        task: &Task,
        layer: usize,
    ) -> usize {
        let [below, above] = self.add_layer(task, layer);
        let [.., older, old, new] = self.middles[..] else { unreachable!("two layers are blank") };
        let (rows, query) = (task.query.len, task.query.start);
        let target = task.target.start.wrapping_add_signed(task.excess());
        let slide = move |away: isize, row: i32, last: usize| {
            slide(letters, planes, [target.wrapping_add_signed(away), query], row as usize, last)
        };

        let (before, layer) = self.rows.split_at_mut(new - below);
        let (lower, rest) = layer.split_at_mut(below);
        let (middle, upper) = rest[..=above].split_at_mut(1);

        // By a mismatch, a gap away from the middle, or a gap towards it from the last cell.
        let mut from_below = NOWHERE;
        let sources = before[old - below..].iter().zip(&before[older + 1 - below..]);
        for ((place, (&same, &inner)), away) in
            lower.iter_mut().zip(sources).zip(-(below as isize)..)
        {
            *place = slide(away, seldom_max(same.max(inner) + 1, from_below), rows);
            from_below = *place;
        }
        let mut from_above = NOWHERE;
        let sources = before[old + 1..][..above].iter().zip(&before[older..][..above]);
        for (index, (place, (&same, &inner))) in upper.iter_mut().zip(sources).enumerate().rev() {
            *place = slide(
                index as isize + 1,
                seldom_max(inner.max(same + 1), from_above + 1),
                rows - index - 1,
            );
            from_above = *place;
        }
        middle[0] = slide(0, (before[old].max(from_above) + 1).max(from_below), rows);
        middle[0] as usize
    }

    #[inline(always)]
    fn answer(&mut self, planes: &Planes, task: &Task, distance: usize, answers: &mut Answers) {
        let mut answer = Answer::new(distance, task.target.len);
        if let Some(edits) = &mut answers.edits {
            self.trace.begin(planes, task, answer.end);
            self.trace.follow(
                planes,
                #[inline(always)]
                |trace: &Trace, edit| {
                    let row = trace.row - usize::from(edit != Operation::Deletion);
                    let column = trace.column - usize::from(edit != Operation::Insertion);
                    let away = column as isize - row as isize - task.excess();
                    // That of this diagonal for one less than what is left of the distance.
                    let layer =
                        BLANK_LAYERS + (distance - trace.cost as usize) + away.unsigned_abs()
                            - (task.excess().unsigned_abs() + 1);
                    Some(self.rows[self.middles[layer].wrapping_add_signed(away)] >= row as i32)
                },
            );
            self.trace.finish(Mode::Global, &mut answer, edits);
        }
        answers.list[task.id] = Some(answer);
    }
}

/// Moves down a diagonal over equal letters, up to its `last` row. `origins` are the places of the
/// target's and the query's letter in row 0, where the diagonal may lie left of the planes.
#[inline(always)]
fn slide(
    letters: PlaneBytes<'_>,
    planes: usize,
    origins: [usize; 2],
    mut row: usize,
    last: usize,
) -> i32 {
    loop {
        let equal = letters
            .differences(planes, origins[0].wrapping_add(row), origins[1] + row)
            .trailing_zeros() as usize;
        if equal < LOAD_LETTERS {
            return (row + equal).min(last) as i32;
        }
        row += LOAD_LETTERS;
        if row >= last {
            return last as i32;
        }
    }
}

/// The greater of the two, by a branch. As outer diagonals mostly lag, the processor then starts on
/// a cell without waiting for its neighbour's slide.
#[inline(always)]
fn seldom_max(usual: i32, rare: i32) -> i32 {
    #[cold]
    fn seldom() {}

    if rare > usual {
        seldom();
        return rare;
    }
    usual
}
