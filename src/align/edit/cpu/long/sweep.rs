//! One pass over the matrix, strip after strip, and the walk back through it.
//!
//! Threads take the strips in order, and each follows the strip before it down the rows. A strip
//! begins at the first row of its left edge, and ends where no path is left in it.

use std::ops::Range;
use std::sync::{Mutex, mpsc};

use fearless_simd::{dispatch, prelude::*};

use super::anchors::Anchors;
use super::bound::Bound;
use super::checkpoints::{Checkpoints, Record};
use super::edge::EdgeWriter;
use super::edge::{Edge, EdgeReader, ROWS};
use super::strip::{self, Strip};
use crate::align::edit::cpu::myers::End;
use crate::align::edit::planes::Planes;
use crate::align::edit::task::Task;
use crate::align::edit::trace::Trace;
use crate::align::{Mode, Operation, Report};
use crate::engine::lock;
use crate::engine::simd::low_bits;
use crate::{Engine, Result};

/// The rows of the matrix that a pass computes.
#[derive(Clone, Copy)]
pub(super) enum Region<'a> {
    /// Those within so many of the most promising one. That finds some global path, often a best.
    Beam(usize),
    /// Those between the anchors and so many around them, to the same end.
    Guide(&'a Anchors, usize),
    /// Those that a best path may touch.
    Bound(&'a Bound),
}

#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub(super) engine: &'a Engine,
    pub(super) planes: &'a Planes,
    pub(super) task: &'a Task,
    pub(super) mode: Mode,
    pub(super) region: Region<'a>,
    pub(super) report: Report<'a>,
}

impl Sweep<'_> {
    fn columns(&self) -> usize {
        strip::columns(self.engine.level())
    }

    /// The threads that a bound keeps busy. Each trails the last by about two strips' width.
    pub(super) fn threads(engine: &Engine, bound: &Bound) -> usize {
        (bound.width / (2 * strip::columns(engine.level()))).clamp(1, engine.threads())
    }

    /// The best end that is found, and what tracing it needs if `memory` is given for that.
    pub(super) fn run(&self, memory: Option<usize>) -> Result<(Option<End>, Option<Checkpoints>)> {
        let strips = 0..self.task.target.len.div_ceil(self.columns());
        let checkpoints = memory.map(|memory| Checkpoints::new(strips.clone(), memory));
        let (mut ends, checkpoints) = self.strips(strips, Edge::first_column(), checkpoints)?;
        if self.mode != Mode::Global {
            ends.push(End { cost: self.task.query.len as isize, column: 0 });
        }
        Ok((ends.into_iter().min_by_key(|end| (end.cost, end.column)), checkpoints))
    }

    fn strips(
        &self,
        strips: Range<usize>,
        left: Edge,
        checkpoints: Option<Checkpoints>,
    ) -> Result<(Vec<End>, Option<Checkpoints>)> {
        let (sender, receiver) = mpsc::channel();
        sender.send(left).expect("the receiver is at hand");
        drop(sender);
        let (queue, checkpoints) = (Mutex::new((strips, receiver)), checkpoints.map(Mutex::new));

        let take_strips = |_| {
            let mut end = End { cost: isize::MAX, column: 0 };
            loop {
                self.engine.monitor().check()?;
                let (sender, receiver) = mpsc::channel();
                let (index, receiver) = {
                    let (strips, next) = &mut *lock(&queue);
                    (strips.next(), std::mem::replace(next, receiver))
                };
                let Some((index, left)) =
                    index.and_then(|i| Some((i, EdgeReader::open(receiver)?)))
                else {
                    return Ok(Some(end).filter(|end| end.cost < isize::MAX));
                };
                let saves =
                    checkpoints.as_ref().is_some_and(|checkpoints| lock(checkpoints).is_whole());
                let (level, right) = (self.engine.level(), EdgeWriter::new(sender));
                let record =
                    dispatch!(level, simd => self.strip(simd, index, left, right, saves, &mut end));
                if let Some(checkpoints) = &checkpoints {
                    lock(checkpoints).add(index, record);
                }
                if index % 64 == 63 {
                    (self.report)((index * self.columns()) as f64 / self.task.target.len as f64);
                }
            }
        };
        let threads = match self.region {
            Region::Beam(_) | Region::Guide(..) => 1,
            Region::Bound(bound) => Self::threads(self.engine, bound),
        };
        let ends: Result<Vec<_>> =
            self.engine.on_threads(threads, take_strips).into_iter().collect();
        let checkpoints = checkpoints.and_then(|checkpoints| checkpoints.into_inner().ok());
        Ok((ends?.into_iter().flatten().collect(), checkpoints))
    }

    #[inline(always)]
    fn open<S: Simd>(&self, simd: S, index: usize, left: &Edge) -> (Strip<'_, S>, usize, u64) {
        let column = index * Strip::<S>::LANES * 64;
        let slope = u64::from(self.mode != Mode::Infix || left.top > 0);
        (Strip::new(simd, self.planes, self.task, (left.top, column), slope), column, slope)
    }

    /// Computes one strip, and lowers `end` if the strip holds a better one.
    #[inline(always)]
    fn strip<S: Simd>(
        &self,
        simd: S,
        index: usize,
        mut left: EdgeReader,
        mut right: EdgeWriter,
        saves: bool,
        end: &mut End,
    ) -> Record {
        let lanes = Strip::<S>::LANES;
        let (mut strip, first, slope) = self.open(simd, index, &left.edge);
        let last = first + 64 * lanes;
        // The cell of the right edge that lane 0 has reached.
        let (mut row, mut cost) =
            (left.edge.top, left.edge.cost + 64 * (slope * lanes as u64) as isize);
        let mut beam = Edge { top: row, cost, pieces: Vec::new() };
        let guide = match self.region {
            Region::Guide(anchors, radius) => anchors.rows_at(last, radius),
            _ => (0, 0),
        };
        let (mut checkpoints, mut rounds) = (Vec::new(), 0);
        while !strip.is_done(rounds) {
            if saves && rounds % Strip::<S>::CHECKPOINT_ROUNDS == 0 {
                strip.save(&mut checkpoints);
            }
            let paths_enter = left.has(rounds);
            let piece = strip.round::<false>(rounds, &left.edge, &mut []);
            rounds += 1;
            if rounds == 1 {
                continue;
            }
            match self.region {
                Region::Beam(_) => beam.pieces.push(piece),
                Region::Guide(..) => right.push(row, cost, piece, row + ROWS >= guide.0),
                Region::Bound(bound) => {
                    let least = cost - piece.minus.count_ones() as isize;
                    right.push(
                        row,
                        cost,
                        piece,
                        bound.allows(row..=row + ROWS, last..=last, least),
                    );
                }
            }
            (row, cost) = (row + ROWS, cost + piece.sum(u64::MAX));
            let goes_on = paths_enter
                || row + lanes >= self.task.query.len
                || match self.region {
                    Region::Beam(_) => {
                        last >= self.task.target.len || rounds <= left.edge.pieces.len() + lanes
                    }
                    Region::Guide(..) => row < guide.1,
                    Region::Bound(bound) => holds_path(&strip, bound, (row, last), cost),
                };
            if !goes_on {
                break;
            }
        }
        if let Region::Beam(radius) = self.region {
            self.narrow(&beam, last, radius, &mut right);
        }
        drop(right);
        if strip.is_done(rounds) {
            self.read_last_row(&strip, first, cost, end);
        }
        Record { left: left.edge, checkpoints, rounds }
    }

    /// Passes on the part of an edge around its most promising row. Gaps to come count half: in
    /// full, every row between the path and the last cell's diagonal would tie.
    fn narrow(&self, edge: &Edge, column: usize, radius: usize, right: &mut EdgeWriter) {
        let gaps = |row: usize| (column as isize - row as isize - self.task.excess()).abs();
        let best = edge.corners().min_by_key(|&(row, cost)| 2 * cost + gaps(row));
        for ((row, cost), &piece) in edge.corners().zip(&edge.pieces) {
            right.push(row, cost, piece, best.is_some_and(|best| best.0.abs_diff(row) <= radius));
        }
    }

    /// `cost` is that of the row's last cell in the strip.
    #[inline(always)]
    fn read_last_row<S: Simd>(
        &self,
        strip: &Strip<'_, S>,
        first: usize,
        cost: isize,
        end: &mut End,
    ) {
        let (lanes, len) = (0..Strip::<S>::LANES, self.task.target.len);
        let mut cost =
            cost - lanes.clone().map(|lane| strip.lane(lane).0.sum(u64::MAX)).sum::<isize>();
        for (column, lane) in (first..len).step_by(64).zip(lanes.rev()) {
            let (row, count) = (strip.lane(lane).0, (len - column).min(64));
            if self.mode != Mode::Global {
                end.scan(cost, column as isize, row, count);
            }
            cost += row.sum(low_bits(count));
            if self.mode == Mode::Global && column + count == len {
                *end = End { cost, column: len as isize };
            }
        }
    }

    /// Walks back to the first column of its strips, recomputing those that it lacks.
    pub(super) fn trace(
        &self,
        mut checkpoints: Checkpoints,
        trace: &mut Trace,
        cells: &mut Vec<u64>,
    ) -> Result<()> {
        while let Some((index, record)) = checkpoints.pop() {
            let strips = index..trace.column.div_ceil(self.columns());
            if trace.is_at_border() || strips.is_empty() {
                continue;
            }
            if checkpoints.is_whole() {
                self.engine.monitor().check()?;
                let level = self.engine.level();
                dispatch!(level, simd => self.trace_strip(simd, index, &record, trace, cells));
            } else {
                let finer = Checkpoints::new(strips.clone(), checkpoints.spare_memory());
                if let (_, Some(finer)) = self.strips(strips, record.left, Some(finer))? {
                    self.trace(finer, trace, cells)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn trace_strip<S: Simd>(
        &self,
        simd: S,
        index: usize,
        record: &Record,
        trace: &mut Trace,
        cells: &mut Vec<u64>,
    ) {
        let (lanes, step_words) = (Strip::<S>::LANES, Strip::<S>::STEP_WORDS);
        let (mut strip, first, _) = self.open(simd, index, &record.left);
        let top = record.left.top;
        // The step and the lane that compute a cell, unless it lies left of the strip or above.
        let place = |row: usize, column: usize| {
            let lane = lanes - 1 - (column - 1).checked_sub(first)? / 64;
            Some(((row - 1).checked_sub(top)? + ROWS - lane, lane))
        };
        loop {
            // Along the top are deletions. Only an inexact path comes from below the strip's end.
            trace.follow(self.planes, |&Trace { row, column, .. }: &Trace, edit| {
                match place(row, column) {
                    None => (column > first).then_some(edit == Operation::Deletion),
                    Some((time, _)) => {
                        (time >= record.rounds * ROWS).then_some(edit == Operation::Insertion)
                    }
                }
            });
            let Some((time, _)) = place(trace.row.max(1), trace.column.max(1)) else { return };
            if trace.is_at_border() {
                return;
            }
            let checkpoint = time / ROWS / Strip::<S>::CHECKPOINT_ROUNDS;
            let rounds = checkpoint * Strip::<S>::CHECKPOINT_ROUNDS..time / ROWS + 1;
            // Room to start on a cache line, so that no store straddles two.
            cells.resize(cells.len().max(rounds.len() * ROWS * step_words + 8), 0);
            let skipped = cells.as_ptr().align_offset(64).min(8);
            let cells = &mut cells[skipped..];
            strip.restore(&record.checkpoints[checkpoint * Strip::<S>::SAVED_WORDS..]);
            for (round, cells) in rounds.clone().zip(cells.chunks_mut(ROWS * step_words)) {
                strip.round::<true>(round, &record.left, cells);
            }
            trace.follow(
                self.planes,
                #[inline(always)]
                |&Trace { row, column, .. }: &Trace, edit: Operation| {
                    let (time, lane) = place(row, column)?;
                    let step = time.checked_sub(rounds.start * ROWS)? * step_words;
                    Some(
                        cells[step + (edit as usize - 1) * lanes + lane] >> ((column - 1) % 64) & 1
                            == 1,
                    )
                },
            );
        }
    }
}

/// Whether a best path may cross the antidiagonal, whose corner on the right edge is given.
#[inline(always)]
fn holds_path<S: Simd>(
    strip: &Strip<'_, S>,
    bound: &Bound,
    (row, column): (usize, usize),
    mut cost: isize,
) -> bool {
    for lane in 0..Strip::<S>::LANES {
        let (deltas, down) = strip.lane(lane);
        cost += if lane > 0 { down } else { 0 } - deltas.sum(u64::MAX);
        let (row, last) = (row + lane, column - 64 * lane);
        if bound.allows(row..=row, last - 64..=last, cost - deltas.minus.count_ones() as isize) {
            return true;
        }
    }
    false
}
