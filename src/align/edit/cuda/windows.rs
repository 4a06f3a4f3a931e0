//! A query that may lie anywhere in a far longer target.
//!
//! Strips wait for their left neighbours, so a flat matrix would keep only a few warps busy. But a
//! path within the limit spans no more columns than the query's length and that limit together.
//! Windows that overlap by so many are independent pairs, and the best of their ends is the end.
//! The path is then traced in the columns just before it.

use super::solver::Cuda;
use crate::Result;
use crate::align::Mode;
use crate::align::edit::planes::Stretch;
use crate::align::edit::task::{Answer, Answers, Task};
use crate::align::layout::STRIP_COLUMNS;

/// A window is so many times its overlap, which is computed twice.
const SPANS_A_WINDOW: usize = 8;

fn span(task: &Task) -> usize {
    task.query.len + task.limit
}

fn window(task: &Task) -> usize {
    (SPANS_A_WINDOW * span(task)).next_multiple_of(STRIP_COLUMNS as usize)
}

pub(super) fn suit(mode: Mode, task: &Task) -> bool {
    mode == Mode::Infix && task.target.len > 2 * window(task)
}

/// The task in `len` columns from `start` on, with a band that solves it at once.
fn part(task: &Task, start: usize, len: usize) -> Task {
    let task = Task { target: Stretch { start: task.target.start + start, len }, ..*task };
    Task { width: task.width_for(Mode::Infix, task.limit), ..task }
}

impl Cuda<'_> {
    pub(super) fn solve_in_windows(&mut self, tasks: &[Task], answers: &mut Answers) -> Result<()> {
        let (mut windows, mut origins) = (Vec::new(), Vec::new());
        for task in tasks {
            let (len, window) = (task.target.len, window(task));
            for start in (0..len - span(task)).step_by(window - span(task)) {
                windows
                    .push(Task { id: windows.len(), ..part(task, start, window.min(len - start)) });
                origins.push((task.id, start));
            }
        }
        let mut ends = Answers { list: vec![None; windows.len()], edits: None };
        self.solve_whole(windows, &mut ends)?;
        for (found, (id, start)) in ends.list.into_iter().zip(origins) {
            let Some(found) = found.map(|found| (found.distance, start + found.end)) else {
                continue;
            };
            if answers.list[id].as_ref().is_none_or(|best| found < (best.distance, best.end)) {
                answers.list[id] = Some(Answer::new(found.0, found.1));
            }
        }
        if answers.edits.is_some() { self.trace_from_ends(tasks, answers) } else { Ok(()) }
    }

    fn trace_from_ends(&mut self, tasks: &[Task], answers: &mut Answers) -> Result<()> {
        let (mut paths, mut origins) = (Vec::new(), Vec::new());
        for task in tasks {
            let Some(Answer { distance, end, .. }) = answers.list[task.id] else { continue };
            let task = Task { limit: distance, ..*task };
            let start = end.saturating_sub(span(&task));
            paths.push(part(&task, start, (end - start).max(1)));
            origins.push((task.id, start));
        }
        self.solve_whole(paths, answers)?;
        for (id, start) in origins {
            let answer = answers.list[id].as_mut().expect("the path lies in its window");
            (answer.start, answer.end) = (start + answer.start, start + answer.end);
        }
        Ok(())
    }
}
