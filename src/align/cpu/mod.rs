//! The CPU's solver, which gives each pair to the kernel that is cheapest for it.

mod dense;
mod diagonal;
mod lanes;
mod long;
mod myers;

use fearless_simd::{dispatch, prelude::*};

use super::planes::{Planes, Stretch};
use super::task::{Answers, Dense, Solver, Task};
use super::{Mode, Report};
use crate::{Engine, Result};
use diagonal::Fronts;
use lanes::{BITS, LANES, Lanes};

/// Offers another device a task that would take so many seconds here. `None` declines it.
pub(super) type Offer<'a> = &'a dyn Fn(f64, Task, &mut Answers) -> Option<Result<()>>;

pub(super) struct Cpu<'a> {
    pub(super) engine: &'a Engine,
    pub(super) planes: &'a Planes,
    pub(super) mode: Mode,
    /// The bytes that tracing may take.
    pub(super) memory: usize,
    pub(super) offer: Offer<'a>,
    /// Is told how far a long pair has come.
    pub(super) report: Report<'a>,
}

impl Cpu<'_> {
    /// Takes out the pairs that diagonal transition settles in less time than a band would.
    #[inline(always)]
    fn solve_by_fronts(&self, tasks: &mut Vec<Task>, answers: &mut Answers) {
        // The cells of fronts that cost as much as four rows of a band, which lanes share if they can.
        let cells_for_four = match answers.edits {
            _ if tasks.len() < LANES / 2 => 24,
            Some(_) => 8,
            None => 2,
        };
        let (mut fronts, count) = (Fronts::default(), tasks.len());
        for task in std::mem::replace(tasks, Vec::with_capacity(count)) {
            let cells = (cells_for_four * task.query.len / 4).min(self.memory / 16);
            tasks.extend(fronts.solve(self.planes, task, cells, answers));
        }
        if tasks.len() < count {
            self.engine.monitor().algorithm("diagonal transition");
        }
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
        let (mut retries, mut rest) = (Vec::new(), Vec::new());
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
        if self.mode == Mode::Global && tasks.iter().any(diagonal::may_suit) {
            dispatch!(self.engine.level(), _simd => self.solve_by_fronts(&mut tasks, answers));
        }
        let (level, count) = (self.engine.level(), tasks.len());
        let long = dispatch!(level, simd => self.solve_in_lanes(simd, tasks, answers))?;
        if long.len() < count {
            self.engine.monitor().algorithm("Myers bands, a pair in each lane");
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
        dense::MOST_LETTERS
    }

    fn rows(
        &mut self,
        targets: &[Stretch],
        queries: &[Stretch],
        row: &mut dyn FnMut(&[u32]),
    ) -> Result<()> {
        self.engine.monitor().algorithm("Myers matrices, a target in each lane");
        let sequences = [targets, queries];
        dispatch!(self.engine.level(), simd => dense::rows(simd, self.planes, self.mode, sequences, row));
        Ok(())
    }
}
