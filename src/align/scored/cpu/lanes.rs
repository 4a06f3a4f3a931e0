//! Gotoh's recurrence with a pair in each 16-bit lane, for match and mismatch scores.
//!
//! The pairs of a batch share one band of diagonals, which is filled a row at a time. Shorter sequences
//! are padded with letters that match nothing.
//!
//! For tracebacks, the cells of one block of rows are kept at a time. Earlier blocks are filled again from
//! their first rows, from the last block to the first.
//!
//! A lane holds a cell's score less the reward for each of its columns. No step raises that, so a lane
//! that has saturated stays at its lowest value, and any other result is exact.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{dispatch, i16x32, prelude::*};

use super::line::{Lane, Line};
use crate::align::scored::scheme::{NO_SCORE, Rule, Scheme};
use crate::align::scored::task::{End, FreeEnds, Letters, Task};
use crate::align::scored::traceback::{Cells, Traceback};
use crate::{Engine, Result};

pub(super) const PAIRS: usize = i16::COUNT;
/// The most rows of a block. Their numbers must fit a lane.
const MOST_ROWS: usize = 1024;

/// A batch's matrices, and the room for the next batch.
pub(super) struct Lanes<'a> {
    scheme: &'a Scheme,
    codes: Codes,
    /// For each column, from 0.
    columns: Vec<Column>,
    /// Under each cost, the score of a deletion that ends in the next row of each column.
    deletions: [Vec<Line>; 2],
    band: Range<isize>,
    /// The rows of a block, and the row above the one in hand.
    height: usize,
    top: usize,
    /// The letters and the cells of its rows.
    rows: Vec<Line>,
    cells: Vec<Line>,
    /// For each block so far, the score and the deletions of the columns in the row above it.
    checkpoints: Vec<[Line; 3]>,
}

/// A column's letters, and its scores in the last row.
#[derive(Clone, Copy)]
struct Column {
    letters: Line,
    score: Line,
}

/// Letters as numbers that also tell what two unequal ones lose: the least of theirs and `unequal`,
/// with the bits of `flip` inverted. So a column needs no more room, and a read's stay in the cache.
struct Codes {
    of_bytes: [i16; 256],
    /// Below those of all known letters.
    unequal: i16,
    /// For a letter that matches nothing. It is at most `unequal`.
    unknown: i16,
    flip: i16,
}

impl Codes {
    /// `None` for a matrix, or for losses that leave no room for the letters.
    fn new(scheme: &Scheme) -> Option<Self> {
        let Rule::Uniform { unequal, unknown, is_known } = &scheme.rule else { return None };
        let flip = -i16::from(unknown < unequal);
        let code = |score: &i32| {
            let loss = i16::try_from(scheme.reward - i64::from(*score)).ok()?;
            loss.checked_add(256).map(|_| loss ^ flip)
        };
        let (unequal, unknown) = (code(unequal)?, code(unknown)?);
        let of_bytes = scheme.symbols.map(|symbol| match is_known[usize::from(symbol)] {
            true => unequal + 1 + i16::from(symbol),
            false => unknown,
        });
        Some(Self { of_bytes, unequal, unknown, flip })
    }
}

impl<'a> Lanes<'a> {
    /// `None` for a matrix, or for scores that lanes cannot hold.
    pub(super) fn new(scheme: &'a Scheme) -> Option<Self> {
        let loss = |penalty: i64| i16::try_from(scheme.reward + penalty).ok();
        scheme.gaps.iter().try_for_each(|gap| loss(gap.open + gap.extend).map(drop))?;
        let (codes, (columns, deletions, band, height, top, rows, cells, checkpoints)) =
            (Codes::new(scheme)?, Default::default());
        Some(Self {
            scheme,
            codes,
            columns,
            deletions,
            band,
            height,
            top,
            rows,
            cells,
            checkpoints,
        })
    }

    pub(super) fn takes(&self, task: &Task<'_>) -> bool {
        let most_reward = self.scheme.reward * task.query.len() as i64;
        matches!((task.target, task.query), (Letters::Bytes([_, ..]), Letters::Bytes([_, ..])))
            && (most_reward < i16::MAX.into()
                || !(task.start.frees_query() || task.end.frees_query()))
    }

    /// The best end of each task within the band, unless its lane has saturated. The tasks must all end
    /// alike, and be all local or none. Only those that end in their corner may have a narrow band.
    /// With `kept_cells`, which is the most for a block, it is then ready to [trace](Self::trace) them.
    pub(super) fn fill(
        &mut self,
        engine: &Engine,
        tasks: &[Task<'_>],
        band: Range<isize>,
        kept_cells: Option<usize>,
    ) -> Result<[Option<End>; PAIRS]> {
        self.band = band;
        self.checkpoints.clear();
        self.lay_out_queries(tasks);
        self.height =
            kept_cells.map_or(MOST_ROWS, |cells| (cells / self.width()).clamp(1, MOST_ROWS));
        let mut ends = [End { score: NO_SCORE, row: 0, column: 0 }; PAIRS];
        for (end, task) in
            ends.iter_mut().zip(tasks).filter(|(_, task)| task.end != FreeEnds::Neither)
        {
            *end = task.trivial_end(self.scheme);
        }
        let (rows, mut saturated) = (rows_of(tasks), 0);
        for top in (0..rows).step_by(self.height) {
            engine.monitor().check()?;
            self.top = top;
            if kept_cells.is_some() {
                let (saved, end) = (self.columns_of(top), self.checkpoints.len() + self.width());
                let (columns, [short, long]) = (&self.columns, &self.deletions);
                self.checkpoints.extend(saved.map(|at| [columns[at].score, short[at], long[at]]));
                self.checkpoints.resize(end, Zeroable::zeroed());
            }
            let keeps_cells = kept_cells.is_some() && top + self.height >= rows;
            self.fill_block(
                engine,
                LaneState { tasks, ends: &mut ends, saturated: &mut saturated, keeps_cells },
            );
        }
        // A cell that has saturated may yet be better than any end that is as low.
        let is_exact = |lane: usize, end: &End| {
            let lowest = i64::from(i16::MIN) + self.scheme.reward * end.column as i64;
            saturated >> lane & 1 == 0 || end.score > lowest
        };
        Ok(std::array::from_fn(|lane| Some(ends[lane]).filter(|end| is_exact(lane, end))))
    }

    /// Takes each traceback that is not done to its start.
    pub(super) fn trace(
        &mut self,
        engine: &Engine,
        tasks: &[Task<'_>],
        tracebacks: &mut [Traceback],
    ) {
        loop {
            let open =
                tasks.iter().zip(&mut *tracebacks).enumerate().filter(|(_, (_, one))| !one.is_done);
            for (lane, (task, traceback)) in open {
                traceback.advance(
                    self.scheme,
                    task,
                    &mut LaneCells { lanes: self, lane, width: self.width() },
                );
            }
            let rows = tracebacks.iter().filter(|one| !one.is_done).map(|one| one.row);
            let Some(last_row) = rows.max() else { return };
            self.top = (last_row - 1) / self.height * self.height;
            self.restore(tasks);
            let (ends, saturated) =
                (&mut [End { score: NO_SCORE, row: 0, column: 0 }; PAIRS], &mut 0);
            self.fill_block(engine, LaneState { tasks, ends, saturated, keeps_cells: true });
        }
    }

    /// Puts the columns back as they were above the block.
    fn restore(&mut self, tasks: &[Task<'_>]) {
        let (saved, lowest) = (self.columns_of(self.top), Line::splat(i16::MIN));
        let checkpoint = &self.checkpoints[self.top / self.height * self.width()..][..saved.len()];
        let columns = saved.start..self.columns_of(self.top + self.height).end;
        let scores = checkpoint.iter().copied().chain(std::iter::repeat([lowest; 3]));
        for (at, scores) in columns.zip(scores) {
            [self.columns[at].score, self.deletions[0][at], self.deletions[1][at]] = scores;
        }
        for (score, task) in self.columns[0].score.lanes_mut().iter_mut().zip(tasks) {
            *score = i16::clamped(task.start.border(self.scheme, self.top, 0));
        }
    }

    fn fill_block(&mut self, engine: &Engine, batch: LaneState<'_, '_>) {
        self.cells.clear();
        self.rows.clear();
        let height = self.height.min(rows_of(batch.tasks) - self.top);
        self.rows.resize(height, Line::splat(self.codes.unknown));
        for (lane, task) in batch.tasks.iter().enumerate() {
            let letters = bytes(task.target).get(self.top..).unwrap_or_default();
            for (row, &letter) in self.rows.iter_mut().zip(letters) {
                row.lanes_mut()[lane % PAIRS] = self.codes.of_bytes[usize::from(letter)];
            }
        }
        let is_local = batch.tasks[0].start == FreeEnds::Anywhere;
        dispatch!(engine.level(), simd => match (is_local, self.scheme.has_two_gaps()) {
            (false, false) => self.fill_rows::<_, false, 1>(simd, batch),
            (false, true) => self.fill_rows::<_, false, 2>(simd, batch),
            (true, false) => self.fill_rows::<_, true, 1>(simd, batch),
            (true, true) => self.fill_rows::<_, true, 2>(simd, batch),
        });
    }

    /// Also fills in row 0.
    fn lay_out_queries(&mut self, tasks: &[Task<'_>]) {
        let scheme = self.scheme;
        let len = tasks.iter().map(|task| task.query.len()).fold(0, usize::max);
        let lowest = Line::splat(i16::MIN);
        self.columns.clear();
        self.columns
            .resize(len + 1, Column { letters: Line::splat(self.codes.unknown), score: lowest });
        for deletions in &mut self.deletions {
            deletions.clear();
            deletions.resize(len + 1, lowest);
        }
        let mut is_free = [false; PAIRS];
        for (lane, task) in tasks.iter().enumerate() {
            is_free[lane] = task.start.frees_query();
            for (column, &letter) in self.columns[1..].iter_mut().zip(bytes(task.query)) {
                column.letters.lanes_mut()[lane % PAIRS] = self.codes.of_bytes[usize::from(letter)];
            }
        }
        for (index, column) in self.columns.iter_mut().enumerate().take(self.band.end as usize) {
            let rewards = scheme.reward * index as i64;
            let [free, paid] = [0, scheme.gap(index)].map(|gap| i16::clamped(-gap - rewards));
            for (score, is_free) in column.score.lanes_mut().iter_mut().zip(is_free) {
                *score = if is_free { free } else { paid };
            }
            for (deletions, gap) in self.deletions.iter_mut().zip(scheme.gaps) {
                let scores =
                    deletions[index].lanes_mut().iter_mut().zip(column.score.lanes::<i16>());
                scores.for_each(|(to, from)| {
                    *to = from.saturating_sub((gap.open + gap.extend) as i16)
                });
            }
        }
    }

    /// The columns of a row that are in the band, but for column 0.
    #[inline(always)]
    fn columns_of(&self, row: usize) -> Range<usize> {
        let within = |diagonal| row.saturating_add_signed(diagonal).clamp(1, self.columns.len());
        within(self.band.start)..within(self.band.end)
    }

    fn width(&self) -> usize {
        self.band.len().min(self.columns.len() - 1)
    }

    #[inline(always)]
    fn fill_rows<S: Simd, const IS_LOCAL: bool, const GAPS: usize>(
        &mut self,
        simd: S,
        mut batch: LaneState<'_, '_>,
    ) {
        let (scheme, splat) = (self.scheme, |value: i64| i16x32::splat(simd, i16::clamped(value)));
        let (reward, lowest, zero) = (splat(scheme.reward), splat(NO_SCORE), splat(0));
        // For a deletion and for an insertion, the loss by its first letter and by each further one.
        let losses = [0, scheme.reward].map(|lost| {
            scheme.gaps.map(|gap| [splat(gap.open + gap.extend + lost), splat(gap.extend + lost)])
        });
        let Codes { unequal, unknown, flip, .. } = self.codes;
        let (unequal, flip) = (splat(unequal.into()), splat(flip.into()));
        let of_tasks = |value: &dyn Fn(&Task<'_>) -> usize| {
            i16x32::from_fn(simd, |lane| {
                batch.tasks.get(lane).map_or(0, |task| i16::clamped(value(task) as i64))
            })
        };
        let is_free = of_tasks(&|task| task.start.frees_target().into()).simd_ne(0);
        let rows_left = of_tasks(&|task| task.target.len().saturating_sub(self.top));
        let free_ends = batch.tasks[0].end;
        let (mut best, mut best_row, mut best_floor) = (zero, zero, zero);

        for index in 0..self.rows.len() {
            let row = self.top + index + 1;
            let letters: i16x32<S> = self.rows[index].load(simd);
            let most_loss = letters.min(unequal);
            // Two unknown letters must differ.
            let letters = letters.simd_eq(unknown).select(letters - 1, letters);
            let columns = self.columns_of(row);
            let mut diagonal: i16x32<S> = self.columns[columns.start - 1].score.load(simd);
            let border = is_free.select(zero, splat(-scheme.gap(row)));
            self.columns[0].score.store(border);
            let left = if columns.start == 1 { border } else { lowest };
            let mut insertions =
                [left.saturating_sub(losses[1][0][0]), left.saturating_sub(losses[1][1][0])];
            // What a lane holds for a score of 0.
            let mut floor = splat(-scheme.reward * (columns.start - 1) as i64);
            let best_before = best;

            let [short, long] = &mut self.deletions;
            let deletions = short[columns.clone()].iter_mut().zip(&mut long[columns.clone()]);
            for (column, deletions) in self.columns[columns.clone()].iter_mut().zip(deletions) {
                let (own, mut deletions): (i16x32<S>, [_; 2]) =
                    (column.letters.load(simd), deletions.into());
                let loss = letters.simd_eq(own).select(zero, own.min(most_loss) ^ flip);
                let mut score = diagonal.saturating_sub(loss);
                diagonal = column.score.load(simd);
                if IS_LOCAL {
                    floor -= reward;
                    score = score.max(floor);
                    // The best alignment ends in a pair of letters.
                    best_floor = (score - floor).simd_gt(best).select(floor, best_floor);
                    best = best.max(score - floor);
                }
                for deletion in &deletions[..GAPS] {
                    score = score.max(deletion.load::<S, i16x32<S>>(simd));
                }
                // An insertion never follows another, so the next cell need not wait for this one.
                let before_insertion = score;
                for kind in 0..GAPS {
                    let [first, further] = losses[1][kind];
                    score = score.max(insertions[kind]);
                    insertions[kind] = insertions[kind]
                        .saturating_sub(further)
                        .max(before_insertion.saturating_sub(first));
                }
                for (deletion, [first, further]) in deletions[..GAPS].iter_mut().zip(losses[0]) {
                    let longer = deletion.load::<S, i16x32<S>>(simd).saturating_sub(further);
                    deletion.store(longer.max(score.saturating_sub(first)));
                }
                column.score.store(score);
            }

            if batch.keeps_cells {
                self.cells.extend(self.columns[columns].iter().map(|column| column.score));
                self.cells.resize((index + 1) * self.width(), Line::zeroed());
            }
            best_row = best.simd_gt(best_before).select(splat(index as i64), best_row);
            let last_rows = rows_left.simd_eq(index as i16 + 1);
            match free_ends {
                FreeEnds::Anywhere => {}
                FreeEnds::Neither if last_rows.all_false() => {}
                FreeEnds::Neither => self.offer_ends(&mut batch, row, last_rows.to_bitmask()),
                _ => self.offer_ends(&mut batch, row, rows_left.simd_gt(index as i16).to_bitmask()),
            }
        }
        for (lane, end) in batch.ends.iter_mut().enumerate() {
            if free_ends == FreeEnds::Anywhere && best[lane] > 0 {
                let row = self.top + best_row[lane] as usize + 1;
                let column = (-i64::from(best_floor[lane]) / scheme.reward) as usize;
                *end = end.better(End { score: best[lane].into(), row, column });
            }
        }
    }

    /// Compares the ends that these lanes have in the last row with their best so far.
    fn offer_ends(&self, batch: &mut LaneState<'_, '_>, row: usize, lanes: u64) {
        for lane in crate::engine::simd::set_bits(lanes) {
            let Task { target, query, end, .. } = batch.tasks[lane];
            let first =
                if end == FreeEnds::Either && row == target.len() { 1 } else { query.len() };
            for column in first..=query.len() {
                match self.columns[column].score.lanes::<i16>()[lane] {
                    i16::MIN => *batch.saturated |= 1 << lane,
                    held => {
                        let score = i64::from(held) + self.scheme.reward * column as i64;
                        batch.ends[lane] = batch.ends[lane].better(End { score, row, column });
                    }
                }
            }
        }
    }
}

/// The tasks in the lanes, and what has been found in the blocks so far.
struct LaneState<'a, 't> {
    tasks: &'a [Task<'t>],
    ends: &'a mut [End; PAIRS],
    /// A bit for each lane in which a possible end has saturated.
    saturated: &'a mut u64,
    keeps_cells: bool,
}

struct LaneCells<'a> {
    lanes: &'a Lanes<'a>,
    lane: usize,
    width: usize,
}

impl LaneCells<'_> {
    /// The score in a row and a column. `line` takes the column's place in the band.
    #[inline(always)]
    fn read(&self, row: usize, column: usize, line: impl FnOnce(usize) -> i16) -> i64 {
        let columns = self.lanes.columns_of(row);
        match columns.contains(&column) {
            true => {
                i64::from(line(column - columns.start)) + self.lanes.scheme.reward * column as i64
            }
            false => NO_SCORE,
        }
    }

    fn above(&self, column: usize, part: usize) -> i64 {
        let Lanes { top, height, ref checkpoints, .. } = *self.lanes;
        self.read(top, column, |at| {
            checkpoints[top / height * self.width + at][part].lanes()[self.lane]
        })
    }
}

impl Cells for LaneCells<'_> {
    fn top(&self) -> usize {
        self.lanes.top
    }

    #[inline(always)]
    fn score(&mut self, row: usize, column: usize) -> i64 {
        let Some(index) = row.checked_sub(self.lanes.top + 1) else { return self.above(column, 0) };
        self.read(row, column, |at| {
            self.lanes.cells[index * self.width + at].lanes()[self.lane % PAIRS]
        })
    }

    fn deletions(&mut self, column: usize) -> [i64; 2] {
        let kinds = if self.lanes.scheme.has_two_gaps() { [1, 2] } else { [1, 1] };
        if self.lanes.top == 0 { [NO_SCORE; 2] } else { kinds.map(|part| self.above(column, part)) }
    }
}

fn rows_of(tasks: &[Task<'_>]) -> usize {
    tasks.iter().map(|task| task.target.len()).fold(0, usize::max)
}

fn bytes(letters: Letters<'_>) -> &[u8] {
    match letters {
        Letters::Bytes(bytes) => bytes,
        Letters::Chars(_) => unreachable!("lanes take only bytes"),
    }
}
