//! The GPU's solver. It launches the kernels of `kernel.cu`, whose parameters the structures in
//! this folder mirror.

mod bands;
mod dense;
mod kernels;
mod planes;
mod solver;
mod strips;
mod whole;
mod windows;

pub(super) use dense::matrix;
pub(super) use planes::{Planes, encode, upload};
pub(super) use solver::Cuda;

use super::task::{Answers, Dense, Solver, Task};
use crate::Result;

impl Solver for Cuda<'_> {
    fn solve(&mut self, mut tasks: Vec<Task>, answers: &mut Answers) -> Result<()> {
        let flat: Vec<Task> = tasks.extract_if(.., |task| windows::suit(self.mode, task)).collect();
        self.solve_whole(tasks, answers)?;
        self.solve_in_windows(&flat, answers)
    }

    fn dense(&mut self, targets: usize) -> Option<&mut dyn Dense> {
        (targets >= dense::FEWEST_TARGETS).then_some(self)
    }
}
