//! Scores and traces one pair of any length, under any scoring.
//!
//! The higher the least score that a sweep looks for, the fewer tiles it fills. So it first allows a
//! small loss against the best score that the lengths permit, and then more, until an alignment is within
//! it (Ukkonen 1985). That one is the best.

use super::line::Lane;
use super::retrace::Retrace;
use super::strip::Plan;
use super::sweep::{Checkpoints, EDGES_AT_ONCE, Sweep, Swept};
use super::tile::{COLUMNS, Edge, fits};
use crate::align::Report;
use crate::align::scored::scheme::Scheme;
use crate::align::scored::task::{End, FreeEnds, Known, Task};
use crate::align::scored::traceback::Traceback;
use crate::{Engine, Result};

/// The first loss allows for about so many gaps of one letter.
const FIRST_GAPS: i64 = 24;
/// A failed sweep shows how fast the loss grows. It is trusted for a step of up to so many times, or
/// only twice where a sweep takes seconds, since the differences of genomes come in bursts.
const MOST_GROWTH: f64 = 8.0;
const COSTLY_CELLS: f64 = 4e9;
/// What is added to that estimate, so that the next sweep seldom fails near its end.
const HEADROOM: f64 = 1.15;

/// A cell in the row above a strip, with the score under each cost of a deletion that ends below it.
pub(in crate::align::scored) struct EdgeCell {
    pub(in crate::align::scored) score: i64,
    pub(in crate::align::scored) deletions: [i64; 2],
}

/// Strips from the last up, each with some cells above it and the column before those.
type Rows<'a> = &'a mut dyn Iterator<Item = Result<(usize, usize, Vec<EdgeCell>)>>;

#[derive(Clone, Copy)]
pub(in crate::align::scored) struct Tiled<'a> {
    pub(in crate::align::scored) engine: &'a Engine,
    pub(in crate::align::scored) scheme: &'a Scheme,
    pub(in crate::align::scored) threads: usize,
    pub(in crate::align::scored) memory: usize,
    /// The bytes of the engine's chunks, by which all sizes here are scaled.
    pub(in crate::align::scored) chunk: usize,
    pub(in crate::align::scored) report: Report<'a>,
}

impl Tiled<'_> {
    /// The best end, if that scores the task's least. Any traceback is taken from there to its start.
    /// It gives nothing if the task `is_taken` from it before a sweep, which has so many columns in a row.
    pub(super) fn solve(
        &self,
        task: &Task<'_>,
        known: Known,
        mut traceback: Option<&mut Traceback>,
        is_taken: &mut dyn FnMut(usize) -> bool,
    ) -> Result<Option<End>> {
        let (scheme, trivial) = (self.scheme, task.trivial_end(self.scheme));
        let (rows, columns) = (task.target.len(), task.query.len());
        let most = task.end.most_gain(scheme, rows, columns);
        let mut floor = task.least.max(trivial.score + i64::from(task.end.frees_query()));
        let mut loss = match known {
            Known::AtLeast(score) | Known::End(End { score, .. }) => {
                floor = floor.max(score);
                most - floor
            }
            Known::Nothing if rows.saturating_mul(columns) <= self.chunk => most - floor,
            Known::Nothing => FIRST_GAPS * (scheme.gap(1) + scheme.reward),
        };
        let known = if let Known::End(end) = known { Some(end) } else { None };
        while rows > 0 && columns > 0 && floor <= most {
            // Beyond a third of the range, the live tiles are most of the matrix.
            let least = if 3 * loss > most - floor { floor } else { most - loss };
            let (task, width) = (Task { least, ..*task }, self.width(task, most - least));
            if is_taken(width) {
                return Ok(None);
            }
            let swept = self.sweep(&task, width, known, traceback.as_deref_mut())?;
            if swept.end.score >= least {
                return Ok(Some(swept.end));
            }
            if least == floor {
                break;
            }
            floor = floor.max(swept.end.score);
            let growth = match task.start {
                FreeEnds::Neither => HEADROOM * rows as f64 / swept.last_live_row.max(1) as f64,
                _ => MOST_GROWTH / 2.0,
            };
            let is_costly = rows as f64 * width as f64 > COSTLY_CELLS;
            loss = (loss as f64
                * growth.clamp(HEADROOM * HEADROOM, if is_costly { 2.0 } else { MOST_GROWTH }))
                as i64;
        }
        if trivial.score < task.least {
            return Ok(None);
        }
        if let Some(traceback) = traceback {
            traceback.restart(trivial);
            traceback.finish(task.start);
        }
        Ok(Some(trivial))
    }

    /// Traces from the corner of a task, through rows that another kernel has kept above strips of this height.
    pub(in crate::align::scored) fn trace(
        &self,
        task: &Task<'_>,
        end: End,
        height: usize,
        rows: Rows<'_>,
        traceback: &mut Traceback,
    ) -> Result<()> {
        let plan = Plan {
            level: self.engine.level(),
            scheme: self.scheme,
            task: Task { least: end.score, ..*task },
            height,
        };
        traceback.restart(end);
        traceback.finish(task.start);
        match fits::<i16>(self.scheme, height) {
            true => self.trace_in::<i16>(plan, rows, traceback),
            false => self.trace_in::<i32>(plan, rows, traceback),
        }
    }

    fn trace_in<T: Lane>(
        &self,
        plan: Plan<'_>,
        rows: Rows<'_>,
        traceback: &mut Traceback,
    ) -> Result<()> {
        let sweep = Sweep { engine: self.engine, threads: self.threads, report: &|_| {} };
        let mut retrace = Retrace::<T>::new(&sweep, plan, traceback);
        for row in rows {
            let (strip, first, cells) = row?;
            let edge = |tile: usize| {
                let cell = |at: usize| cells.get((tile * COLUMNS + at).wrapping_sub(first));
                let base =
                    (0..COLUMNS).filter_map(cell).map(|cell| cell.score).fold(i64::MIN, i64::max);
                let lanes = |score: &dyn Fn(&EdgeCell) -> i64| {
                    std::array::from_fn(|at| {
                        cell(at).map_or(T::LOWEST, |cell| T::clamped(score(cell) - base))
                    })
                };
                let deletions = [0, 1].map(|kind| lanes(&|cell| cell.deletions[kind]));
                Edge { tile, base, scores: lanes(&|cell| cell.score), deletions }
            };
            let edges = (first / COLUMNS..(first + cells.len()).div_ceil(COLUMNS)).map(edge);
            retrace.up_to(strip, &Vec::from_iter(edges), self.memory / 2)?;
        }
        retrace.up_to(0, &plan.first_edges(), self.memory / 2)
    }

    /// The threads that a sweep of so many columns in a row keeps busy. Each starts some way behind the last.
    pub(in crate::align::scored) fn busy_threads(&self, width: usize) -> usize {
        self.threads.min(1 + width / (EDGES_AT_ONCE * COLUMNS))
    }

    /// About the most columns of a row that are live under this loss.
    fn width(&self, task: &Task<'_>, loss: i64) -> usize {
        let each = self.scheme.least_extension() + self.scheme.reward / 2;
        task.query.len().min((loss / each) as usize)
    }

    fn sweep(
        &self,
        task: &Task<'_>,
        width: usize,
        known: Option<End>,
        traceback: Option<&mut Traceback>,
    ) -> Result<Swept> {
        // A band crosses a strip in its own width and the strip's height, but a low strip is all overhead.
        let height = (8 * width.isqrt())
            .clamp(128, 512)
            .min(task.target.len())
            .min(self.chunk.div_ceil(512));
        let height = height.next_multiple_of(i16::COUNT);
        let plan = Plan { level: self.engine.level(), scheme: self.scheme, task: *task, height };
        let is_large = task.target.len().saturating_mul(width) / 512 > self.chunk;
        let (threads, report): (_, Report<'_>) =
            if is_large { (self.threads, self.report) } else { (1, &|_| {}) };
        let sweep = Sweep { engine: self.engine, threads, report };
        match fits::<i16>(self.scheme, height) {
            true => self.sweep_in::<i16>(&sweep, plan, width, known, traceback),
            false => self.sweep_in::<i32>(&sweep, plan, width, known, traceback),
        }
    }

    fn sweep_in<T: Lane>(
        &self,
        sweep: &Sweep<'_>,
        plan: Plan<'_>,
        width: usize,
        known: Option<End>,
        traceback: Option<&mut Traceback>,
    ) -> Result<Swept> {
        let (top, strips) = (plan.first_edges::<T>(), 0..plan.strips());
        let mut checkpoints = Checkpoints::new(strips.clone(), self.memory / 2, width);
        let mut swept = match known {
            Some(end) => Swept { end, last_live_row: end.row },
            None => {
                sweep.run(&plan, strips, &top, traceback.is_some().then_some(&mut checkpoints))?
            }
        };
        if plan.task.end != FreeEnds::Neither {
            swept.end = swept.end.better(plan.task.trivial_end(self.scheme));
        }
        if let Some(traceback) = traceback.filter(|_| swept.end.score >= plan.task.least) {
            traceback.restart(swept.end);
            traceback.finish(plan.task.start);
            let sweep = Sweep { report: &|_| {}, ..*sweep };
            Retrace::new(&sweep, plan, traceback).through(0, &top, checkpoints, self.memory / 2)?;
        }
        Ok(swept)
    }
}
