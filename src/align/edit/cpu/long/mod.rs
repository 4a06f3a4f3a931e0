//! One long pair, on as many threads as its band is wide enough for.
//!
//! The exact pass computes only the cells that a [`Bound`] allows, so the work is in finding a
//! tight one. For a global distance, a cheap pass finds a good path, whose cost is the limit and
//! whose seeds give the ceilings. It follows anchors, or where those are few, is a beam. With free
//! ends no row is more promising than the first, so the limit is raised until a pass succeeds.

mod anchors;
mod bound;
mod checkpoints;
mod edge;
mod exact;
mod strip;
mod sweep;

use fearless_simd::dispatch;

use super::solver::Cpu;
use crate::Result;
use crate::align::cigar::pack;
use crate::align::edit::task::{Answer, Answers, LIMIT_GROWTH, Task};
use crate::align::edit::trace::Trace;
use crate::align::{Mode, Operation};
use anchors::Anchors;
use bound::Bound;
use sweep::{Region, Sweep};

/// The first beam's radius and the first limit. Less would save little of a strip's own width.
const FIRST_REACH: usize = 256;
/// A wide search for a path may cost this share of the pass that it could make narrower.
const SEARCH_SHARE: usize = 8;
/// In a shorter pair a wide beam costs little more than finding anchors.
const FEWEST_COLUMNS_FOR_ANCHORS: usize = 16 << 10;
/// Cells a second on each of a Xeon's 16 threads, for deciding whether to ask for a GPU.
const CELL_RATE: f64 = 1.3e11;

impl Cpu<'_> {
    /// `cells` is room for tracing, which is kept from pair to pair.
    pub(super) fn solve_long(
        &self,
        task: &Task,
        answers: &mut Answers,
        cells: &mut Vec<u64>,
    ) -> Result<()> {
        if self.mode == Mode::Global {
            // The tie rule may move a gap into equal ends, but no distance depends on them.
            let whole = [task.target, task.query];
            let [target, query] =
                if answers.edits.is_none() { exact::trimmed(self.planes, task) } else { whole };
            let task =
                &Task { target, query, limit: task.limit.min(target.len.max(query.len)), ..*task };
            let Some(bound) = self.tighten(task, answers)? else { return Ok(()) };
            return self.solve_within(task, &bound, answers, cells);
        }
        if self.mode == Mode::Infix
            && let Some(start) = exact::first_occurrence(self.planes, task)
        {
            let edits = answers
                .edits
                .as_mut()
                .map(|edits| pack([(Operation::Match, task.query.len)], edits));
            let (edits, end) = (edits.unwrap_or_default(), start + task.query.len);
            answers.list[task.id] = Some(Answer { start, edits, ..Answer::new(0, end) });
            return Ok(());
        }
        let mut limit = self.mode.cost_range(task.target.len, task.query.len).0 + FIRST_REACH;
        loop {
            let bound = Bound::new(task, self.mode, limit.min(task.limit));
            self.solve_within(task, &bound, answers, cells)?;
            if answers.list[task.id].is_some() || limit >= task.limit {
                return Ok(());
            }
            limit *= LIMIT_GROWTH;
        }
    }

    fn sweep<'a>(&'a self, task: &'a Task, region: Region<'a>) -> Sweep<'a> {
        let report = if let Region::Bound(_) = region { self.report } else { &|_| {} };
        Sweep { engine: self.engine, planes: self.planes, task, mode: self.mode, region, report }
    }

    /// Looks for good paths for as long as that costs little beside the exact pass. `None` when
    /// a GPU has solved the task instead.
    fn tighten(&self, task: &Task, answers: &mut Answers) -> Result<Option<Bound>> {
        let mut bound = Bound::new(task, self.mode, task.limit);
        let columns = strip::columns(self.engine.level());
        let least = Bound::new(task, self.mode, task.excess().unsigned_abs()).width;
        let is_cheap = |width: usize, share: usize, bound: &Bound| {
            let saving = if bound.wants_path(task, self.memory) {
                bound.width
            } else {
                bound.width.saturating_sub(least)
            };
            (2 * FIRST_REACH + width + columns) * share < saving
        };
        if !is_cheap(0, 2, &bound) {
            return Ok(Some(bound));
        }
        let share = |bound: &Bound| SEARCH_SHARE * Sweep::threads(self.engine, bound);
        let mut unanchored = 0;
        if task.target.len >= FEWEST_COLUMNS_FOR_ANCHORS && anchors::memory(task) <= self.memory {
            let anchors = dispatch!(self.engine.level(), _simd => Anchors::new(self.planes, task));
            unanchored = anchors.width();
            if unanchored < columns || is_cheap(unanchored, share(&bound), &bound) {
                self.follow(task, Region::Guide(&anchors, FIRST_REACH), &mut bound)?;
                // The anchors of a rotated copy lead through two gaps that may cost more than no likeness at all.
                if is_cheap(2 * FIRST_REACH, share(&bound), &bound)
                    && 2 * bound.limit > task.query.len
                {
                    self.follow(task, Region::Beam(FIRST_REACH), &mut bound)?;
                }
                return Ok(Some(bound));
            }
        }
        let mut radius = FIRST_REACH;
        loop {
            self.follow(task, Region::Beam(radius), &mut bound)?;
            radius *= LIMIT_GROWTH;
            if !is_cheap(2 * radius, share(&bound), &bound) {
                return Ok(Some(bound));
            }
            // Where neither anchors nor a beam have found a good path, a wider beam seldom does.
            if let Some(result) = self.offer(task, &bound, unanchored.min(bound.width), answers) {
                return result.map(|()| None);
            }
        }
    }

    /// Finds a path, and makes it the bound unless that has a better one.
    fn follow(&self, task: &Task, region: Region<'_>, bound: &mut Bound) -> Result<()> {
        let sweep = self.sweep(task, region);
        let (Some(end), Some(checkpoints)) = sweep.run(Some(self.memory))? else { return Ok(()) };
        if end.cost as usize > bound.limit {
            return Ok(());
        }
        *bound = Bound::new(task, self.mode, end.cost as usize);
        if bound.wants_path(task, self.memory) {
            let (mut trace, mut path) = (Trace::default(), Vec::new());
            trace.begin(self.planes, task, task.target.len);
            sweep.trace(checkpoints, &mut trace, &mut Vec::new())?;
            trace.finish(self.mode, &mut Answer::default(), &mut path);
            dispatch!(self.engine.level(), _simd => bound.lower_ceilings(self.planes, task, &path));
        }
        Ok(())
    }

    /// Offers a GPU the exact pass, which is expected to take so many rows of each column.
    fn offer(
        &self,
        task: &Task,
        bound: &Bound,
        rows: usize,
        answers: &mut Answers,
    ) -> Option<Result<()>> {
        let area = task.target.len as f64 * rows as f64;
        let seconds = area / CELL_RATE / Sweep::threads(self.engine, bound) as f64;
        let (limit, width) = (bound.limit, task.width_for(self.mode, bound.limit));
        (self.offer)(seconds, Task { limit, width, ..*task }, answers)
    }

    fn solve_within(
        &self,
        task: &Task,
        bound: &Bound,
        answers: &mut Answers,
        cells: &mut Vec<u64>,
    ) -> Result<()> {
        if let Some(result) = self.offer(task, bound, bound.width, answers) {
            return result;
        }

        let sweep = self.sweep(task, Region::Bound(bound));
        let (end, checkpoints) = sweep.run(answers.edits.is_some().then_some(self.memory))?;
        if let Some(end) = end.filter(|end| end.cost as usize <= bound.limit) {
            let mut answer = Answer::new(end.cost as usize, end.column as usize);
            if let (Some(checkpoints), Some(edits)) = (checkpoints, &mut answers.edits) {
                let mut trace = Trace::default();
                trace.begin(self.planes, task, answer.end);
                sweep.trace(checkpoints, &mut trace, cells)?;
                trace.finish(self.mode, &mut answer, edits);
            }
            answers.list[task.id] = Some(answer);
        }
        Ok(())
    }
}
