//! One long pair, on as many threads as its band is wide enough for.
//!
//! The exact pass computes only the cells that a [`Bound`] allows, so the work is in finding a
//! tight one. For a global distance, cheap beams find a good path, whose cost is the limit and
//! whose seeds give the ceilings. With free ends no row is more promising than the first, so the
//! limit is raised until a pass succeeds.

mod archive;
mod bound;
mod edge;
mod strip;
mod sweep;

use super::Cpu;
use crate::Result;
use crate::align::Mode;
use crate::align::edits::Trace;
use crate::align::task::{Answer, Answers, Task};
use bound::Bound;
use sweep::{Focus, Sweep};

/// The first beam's radius and the first limit. Less would save little of a strip's own width.
const FIRST_REACH: usize = 256;
const GROWTH: usize = 4;
/// A second or later beam may cost this share of the pass that it could make narrower.
const BEAM_SHARE: usize = 8;
/// Cells a second on one thread, for deciding whether to ask for a GPU.
const CELL_RATE: f64 = 2e11;

impl Cpu<'_> {
    pub(super) fn solve_long(&mut self, task: &Task, answers: &mut Answers) -> Result<()> {
        if self.mode == Mode::Global {
            let bound = self.tighten(task)?;
            return self.solve_within(task, &bound, answers);
        }
        let mut limit = self.mode.cost_range(task.target.len, task.query.len).0 + FIRST_REACH;
        loop {
            let bound = Bound::new(task, self.mode, limit.min(task.limit));
            self.solve_within(task, &bound, answers)?;
            if answers.list[task.id].is_some() || limit >= task.limit {
                return Ok(());
            }
            limit *= GROWTH;
        }
    }

    fn sweep<'a>(&'a self, task: &'a Task, focus: Focus<'a>) -> Sweep<'a> {
        Sweep { engine: self.engine, planes: self.planes, task, mode: self.mode, focus }
    }

    /// Widens a beam for as long as that costs little beside the exact pass.
    fn tighten(&mut self, task: &Task) -> Result<Bound> {
        let mut bound = Bound::new(task, self.mode, task.limit);
        let least = Bound::new(task, self.mode, task.excess().unsigned_abs()).width;
        let (mut radius, mut share, mut best) = (FIRST_REACH, 2, task.limit + 1);
        let columns = strip::columns(self.engine.level());
        while (2 * radius + columns) * share < bound.width.saturating_sub(least) {
            let sweep = self.sweep(task, Focus::Beam(radius));
            if let (Some(end), Some(archive)) = sweep.run(Some(self.memory))?
                && (end.cost as usize) < best
            {
                best = end.cost as usize;
                bound = Bound::new(task, self.mode, best);
                if bound.wants_path(task, self.memory) {
                    let (mut trace, mut path) = (Trace::default(), Vec::new());
                    trace.begin(self.planes, task, task.target.len);
                    sweep.trace(archive, &mut trace, &mut Vec::new())?;
                    trace.finish(self.mode, &mut Answer::default(), &mut path);
                    bound.lower_ceilings(self.planes, task, &path);
                }
            }
            if std::env::var_os("DBG").is_some() { eprintln!("radius {radius} best {best} width {} {:?}", bound.width, std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH).unwrap().as_millis()%100000); }
            radius *= GROWTH;
            share = BEAM_SHARE * Sweep::threads(self.engine, &bound);
        }
        Ok(bound)
    }

    fn solve_within(&mut self, task: &Task, bound: &Bound, answers: &mut Answers) -> Result<()> {
        let cells = task.target.len as f64 * bound.width as f64;
        let seconds = cells / CELL_RATE / Sweep::threads(self.engine, bound) as f64;
        let limit = bound.limit;
        let bounded = Task { limit, width: task.width_for(self.mode, limit), ..*task };
        if let Some(result) = (self.offer)(seconds, bounded, answers) {
            return result;
        }

        let mut cells = std::mem::take(&mut self.cells);
        let sweep = self.sweep(task, Focus::Bound(bound));
        let (end, archive) = sweep.run(answers.edits.is_some().then_some(self.memory))?;
        if let Some(end) = end.filter(|end| end.cost as usize <= limit) {
            let mut answer = Answer::new(end.cost as usize, end.column as usize);
            if let (Some(archive), Some(edits)) = (archive, &mut answers.edits) {
                let mut trace = Trace::default();
                trace.begin(self.planes, task, answer.end);
                sweep.trace(archive, &mut trace, &mut cells)?;
                trace.finish(self.mode, &mut answer, edits);
            }
            answers.list[task.id] = Some(answer);
        }
        self.cells = cells;
        Ok(())
    }
}
