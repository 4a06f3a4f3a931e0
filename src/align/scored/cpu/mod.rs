//! Gives each pair to the kernel that is fastest for it on the CPU.
//!
//! Pairs of about one size go through [`lanes`] together. A first pass there finds each end, or in
//! global mode a good score within a narrow band. That shows the band which holds every best alignment,
//! and a second pass fills it. Whatever is left goes one pair after another: through [`wavefront`] if its
//! sequences are nearly equal, and else through [`tiled`].

mod database;
mod lanes;
mod line;
mod retrace;
mod strip;
mod sweep;
mod tile;
mod tiled;
mod wavefront;

use std::ops::Range;

pub(super) use database::Database;
pub(super) use tiled::{EdgeCell, Tiled};

use super::task::{End, FreeEnds, Known, Solved, Task};
use super::traceback::Traceback;
use crate::Result;
use crate::align::cigar::{Edit, pack};
use lanes::{Lanes, PAIRS};
use line::Line;
use wavefront::Wavefronts;

/// Of a longer query, strips leave out more cells than lanes gain.
const LONGEST_QUERY: usize = 2048;
/// Fewer pairs are faster one by one.
const LEAST_PAIRS: usize = 6;
/// The cells that a batch keeps for its tracebacks at a time, in chunks. More would leave the cache.
const KEPT_CHUNKS: usize = 2;
/// A batch is traced only if those hold so many rows, since each block of rows leaves a checkpoint.
const LEAST_KEPT_ROWS: usize = 12;

/// Offers a GPU the task of this number, whose next sweep has so many columns in a row. `None` declines it.
type Offer<'a> = &'a dyn Fn(usize, usize, Option<&mut Vec<Edit>>) -> Option<Result<Option<Solved>>>;

/// A task, or a part of one, with the diagonals to fill.
struct Banded<'a> {
    number: usize,
    task: Task<'a>,
    band: Range<isize>,
    /// The row and column of the whole matrix at which it starts.
    origin: [usize; 2],
}

/// The tasks of one call, and how far each has come.
pub(super) struct TaskQueue<'a> {
    tiled: Tiled<'a>,
    tasks: &'a [Task<'a>],
    /// `None` once there is a result, or there can be none.
    open: Vec<Option<Known>>,
    solved: Vec<Option<Solved>>,
    /// One for each lane.
    tracebacks: [Traceback; PAIRS],
    /// For the paths, if they are wanted.
    edits: Option<&'a mut Vec<Edit>>,
}

impl<'a> TaskQueue<'a> {
    pub(super) fn solve(
        tiled: Tiled<'a>,
        tasks: &'a [Task<'a>],
        known: impl Iterator<Item = Known>,
        edits: Option<&'a mut Vec<Edit>>,
        offer: Offer<'_>,
    ) -> Result<Vec<Option<Solved>>> {
        let open = Vec::from_iter(known.map(Some));
        let solved = Vec::from_iter(tasks.iter().map(|_| None));
        let mut solver = Self { tiled, tasks, open, solved, tracebacks: Default::default(), edits };
        if let Some(mut lanes) = Lanes::new(tiled.scheme).filter(|_| tasks.len() >= LEAST_PAIRS) {
            tiled.engine.monitor().algorithm("Gotoh, a pair in each lane");
            solver.find_ends(&mut lanes)?;
            solver.fill_bands(&mut lanes)?;
        }
        let mut wavefronts = Wavefronts::new(tiled.scheme);
        (0..tasks.len())
            .try_for_each(|number| solver.solve_alone(number, wavefronts.as_mut(), offer))?;
        Ok(solver.solved)
    }

    fn solve_alone(
        &mut self,
        number: usize,
        wavefronts: Option<&mut Wavefronts<'_>>,
        offer: Offer<'_>,
    ) -> Result<()> {
        let (Tiled { engine, scheme, memory, .. }, task) = (self.tiled, &self.tasks[number]);
        let Some(known) = self.open[number] else { return Ok(()) };
        let traceback = self.edits.is_some().then_some(&mut self.tracebacks[0]);
        let end = if let Some(wavefronts) = wavefronts
            && let Some(end) = wavefronts.solve(engine, task, memory)?
        {
            engine.monitor().algorithm("wavefronts");
            if let Some(traceback) = traceback {
                traceback.restart(end);
                traceback.advance(scheme, task, wavefronts);
            }
            Some(end)
        } else {
            engine.monitor().algorithm("Gotoh in striped tiles");
            let mut taken = None;
            let end = self.tiled.solve(task, known, traceback, &mut |width| {
                taken = offer(number, width, self.edits.as_deref_mut());
                taken.is_some()
            })?;
            self.solved[number] = taken.transpose()?.flatten();
            end
        };
        end.inspect(|&end| self.finish(number, 0, end, [0, 0]));
        Ok(())
    }

    fn find_ends(&mut self, lanes: &mut Lanes<'_>) -> Result<()> {
        let (scheme, tasks) = (self.tiled.scheme, self.tasks);
        let banded =
            tasks.iter().enumerate().filter_map(|(number, task)| {
                let is_new = matches!(self.open[number], Some(Known::Nothing));
                let band = match task.end {
                    FreeEnds::Neither => task.band(task.likely_reach(scheme)),
                    _ => task.all_diagonals(),
                };
                (is_new && lanes.takes(task) && task.query.len() <= LONGEST_QUERY)
                    .then_some(Banded { number, task: *task, band, origin: [0, 0] })
            });
        self.in_batches(
            lanes,
            banded.collect(),
            false,
            |solver, _, Banded { number, task, .. }, end| {
                let known = task.known_from(scheme, end);
                solver.open[*number] = Some(known);
                if let Known::End(end) = known
                    && (end.score < task.least || solver.edits.is_none())
                {
                    solver.finish(*number, 0, end, [0, 0]);
                }
            },
        )
    }

    fn fill_bands(&mut self, lanes: &mut Lanes<'_>) -> Result<()> {
        let (scheme, traces) = (self.tiled.scheme, self.edits.is_some());
        let banded = self.tasks.iter().enumerate().filter_map(|(number, task)| {
            let (task, origin, band) = task.enclosed(scheme, self.open[number]?)?;
            lanes.takes(&task).then_some(Banded { number, task, band, origin })
        });
        self.in_batches(lanes, banded.collect(), traces, |solver, lane, banded, end| {
            let Banded { number, origin: [row, column], .. } = *banded;
            solver.finish(
                number,
                lane,
                End { row: row + end.row, column: column + end.column, ..end },
                [row, column],
            );
        })
    }

    /// Gives `take` the end of each task that finds enough others of its shape, with its lane.
    fn in_batches(
        &mut self,
        lanes: &mut Lanes<'_>,
        mut banded: Vec<Banded<'a>>,
        traces: bool,
        mut take: impl FnMut(&mut Self, usize, &Banded<'a>, End),
    ) -> Result<()> {
        let kept = self.tiled.memory.min(self.tiled.chunk.saturating_mul(KEPT_CHUNKS));
        let kept_cells = traces.then_some(kept / size_of::<Line>());
        // Sizes that agree in their first three bits.
        let class = |size: usize| size & usize::MAX << ((size | 4).ilog2() - 2);
        banded.sort_by_cached_key(|Banded { task, band, .. }| {
            let width = band.len().min(task.query.len());
            (class(task.target.len()), width.ilog2(), band.start + band.end, width)
        });
        let (mut rest, mut tasks) = (&banded[..], Vec::with_capacity(PAIRS));
        while let Some(first) = rest.first() {
            let (mut shape, mut own_cells) = (Shape::of(first), 0);
            tasks.clear();
            for next in rest.iter().take(PAIRS) {
                let joint = shape.with(Shape::of(next));
                own_cells += Shape::of(next).cells();
                if kept_cells.is_some_and(|cells| !joint.can_be_traced(cells, self.tiled.memory))
                    || joint.cells() * (tasks.len() + 1) > 3 * own_cells
                {
                    break;
                }
                shape = joint;
                tasks.push(next.task);
            }
            let batch = rest.split_off(..tasks.len().max(1)).unwrap_or_default();
            if batch.len() < LEAST_PAIRS {
                continue;
            }
            let ends = lanes.fill(self.tiled.engine, &tasks, shape.low..shape.high, kept_cells)?;
            if traces {
                for ((traceback, task), end) in self.tracebacks.iter_mut().zip(&tasks).zip(ends) {
                    traceback.is_done = true;
                    end.filter(|end| end.score >= task.least)
                        .inspect(|&end| traceback.restart(end));
                }
                lanes.trace(self.tiled.engine, &tasks, &mut self.tracebacks[..tasks.len()]);
            }
            for (lane, (banded, end)) in batch.iter().zip(ends).enumerate() {
                end.inspect(|&end| take(self, lane, banded, end));
            }
        }
        Ok(())
    }

    /// Closes a task. Any traceback of this lane has just come to its start, in a part of the matrix at `origin`.
    fn finish(&mut self, number: usize, lane: usize, end: End, origin: [usize; 2]) {
        self.open[number] = None;
        if end.score >= self.tasks[number].least {
            let Traceback { row, column, runs, .. } = &self.tracebacks[lane];
            let edits =
                self.edits.as_mut().map_or(0..0, |edits| pack(runs.iter().rev().copied(), edits));
            self.solved[number] =
                Some(Solved { end, start: [origin[0] + row, origin[1] + column], edits });
        }
    }
}

/// What a batch must fill: its rows, its columns, and its diagonals.
#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    columns: usize,
    low: isize,
    high: isize,
}

impl Shape {
    fn of(Banded { task, band, .. }: &Banded<'_>) -> Self {
        Self { rows: task.target.len(), columns: task.query.len(), low: band.start, high: band.end }
    }

    fn with(self, other: Self) -> Self {
        Self {
            rows: self.rows.max(other.rows),
            columns: self.columns.max(other.columns),
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    fn width(self) -> usize {
        self.columns.min(self.high.abs_diff(self.low))
    }

    fn cells(self) -> usize {
        self.rows * self.width()
    }

    /// Whether so many cells hold enough rows, and the memory all their checkpoints.
    fn can_be_traced(self, kept_cells: usize, memory: usize) -> bool {
        let height = kept_cells / self.width();
        height >= LEAST_KEPT_ROWS.min(self.rows)
            && 3 * size_of::<Line>() * self.cells() / height <= memory / 2
    }
}
