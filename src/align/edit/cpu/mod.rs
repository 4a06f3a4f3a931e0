//! The CPU's solver, which gives each pair to the kernel that is cheapest for it.

mod dense;
mod diagonal;
mod lanes;
mod long;
mod metrics;
mod myers;
mod solver;

pub(super) use solver::Cpu;

use fearless_simd::{dispatch, prelude::*};

use super::planes::Stretch;
use super::task::{Answers, Dense, LONGEST_DENSE_QUERY, Solver, Task};
use crate::Result;
use crate::align::{Metric, Mode};
use diagonal::Wavefronts;
use lanes::{BITS, LANES, Lanes};

impl Cpu<'_> {
    /// Solves the pairs that diagonal transition needs no more than so many cells a row for, and
    /// returns the rest.
    fn solve_by_wavefronts(
        &self,
        tasks: Vec<Task>,
        cells_a_row: usize,
        answers: &mut Answers,
    ) -> Vec<Task> {
        if self.mode != Mode::Global || !tasks.iter().any(diagonal::may_suit) {
            return tasks;
        }
        let (mut wavefronts, mut rest) = (Wavefronts::default(), Vec::new());
        for &task in &tasks {
            let cells = (cells_a_row * task.query.len).min(self.memory / 16);
            let level = self.engine.level();
            if !dispatch!(level, _simd => wavefronts.solve(self.planes, &task, cells, answers)) {
                rest.push(task);
            }
        }
        if rest.len() < tasks.len() {
            self.engine.monitor().algorithm("diagonal transition");
        }
        rest
    }

    /// Solves what suits the lanes, round by round as bands widen, and returns the rest.
    #[inline(always)]
    fn solve_in_lanes<S: Simd>(
        &self,
        simd: S,
        mut tasks: Vec<Task>,
        answers: &mut Answers,
    ) -> Result<Vec<Task>> {
        let mut lanes = Lanes::new(simd, self.planes, self.mode);
        let (mut retries, mut rest, count) = (Vec::new(), Vec::new(), tasks.len());
        let words = |task: &Task| task.width.div_ceil(BITS);
        while !tasks.is_empty() {
            rest.extend(tasks.extract_if(.., |task| words(task) > lanes::MOST_WORDS));
            tasks.sort_unstable_by_key(|task| (words(task), task.query.len.div_ceil(BITS)));
            for group in tasks.chunks(LANES) {
                self.engine.monitor().check()?;
                let words = words(&group[group.len() - 1]);
                if self.suits_lanes(group, words, answers.edits.is_some()) {
                    lanes.run(group, words, answers, &mut retries);
                } else {
                    rest.extend(group);
                }
            }
            tasks = std::mem::take(&mut retries);
        }
        if rest.len() < count {
            self.engine.monitor().algorithm("Myers bands, a pair in each lane");
        }
        Ok(rest)
    }

    /// Whether a group is cheaper side by side than one by one. The costs are cycles a row,
    /// measured on Zen 5.
    fn suits_lanes(&self, group: &[Task], words: usize, traces: bool) -> bool {
        const ROW: usize = 14;
        const WORD: usize = 6;
        const STRIP_ROW: usize = 40;
        const STRIP_SET_UP: usize = 4000;

        let rows = group.iter().map(|task| task.query.len).max().unwrap_or(0);
        let alone: usize = group.iter().map(|task| STRIP_SET_UP + STRIP_ROW * task.query.len).sum();
        rows * (ROW + WORD * words) < alone
            && rows <= u32::MAX as usize
            && lanes::memory(rows, words, self.planes.count, traces) <= self.memory
    }
}

impl Solver for Cpu<'_> {
    fn solve(&mut self, mut tasks: Vec<Task>, answers: &mut Answers) -> Result<()> {
        // The cells of wavefronts that cost as much as a row of a band: in a group, traced, and alone.
        const SHARED_ROW: usize = 1;
        const TRACED_ROW: usize = 2;
        const LONE_ROW: usize = 6;

        if self.metric != Metric::Levenshtein {
            return self.solve_by_metric(&tasks, answers);
        }
        let level = self.engine.level();
        if tasks.len() >= LANES / 2 {
            let row = if answers.edits.is_some() { TRACED_ROW } else { SHARED_ROW };
            tasks = self.solve_by_wavefronts(tasks, row, answers);
        }
        let are_few = tasks.len() < LANES / 2;
        if are_few {
            tasks = self.solve_by_wavefronts(tasks, LONE_ROW, answers);
        }
        let mut long = dispatch!(level, simd => self.solve_in_lanes(simd, tasks, answers))?;
        if !are_few {
            long = self.solve_by_wavefronts(long, LONE_ROW, answers);
        }
        if !long.is_empty() {
            self.engine.monitor().algorithm("Myers strips under a bound");
        }
        let mut cells = Vec::new();
        long.iter().try_for_each(|task| self.solve_long(task, answers, &mut cells))
    }

    fn dense(&mut self, targets: usize) -> Option<&mut dyn Dense> {
        (targets >= LANES / 4).then_some(self)
    }
}

impl Dense for Cpu<'_> {
    fn longest_target(&self) -> usize {
        dense::most_letters(self.mode)
    }

    /// It takes a word for each letter.
    fn longest_query(&self, _: usize) -> usize {
        (self.memory / size_of::<u32>()).clamp(LONGEST_DENSE_QUERY, i32::MAX as usize)
    }

    fn rows(
        &mut self,
        targets: &[Stretch],
        queries: &[Stretch],
        row: &mut dyn FnMut(&[u32]),
    ) -> Result<()> {
        self.engine.monitor().algorithm("Myers matrices, a target in each lane");
        let (level, sequences) = (self.engine.level(), [targets, queries]);
        dispatch!(level, simd => dense::rows(simd, self, sequences, row))
    }
}
