//! The GPU's solver. It launches the kernels of `kernel.cu`, whose parameters the structures in
//! this folder mirror.

mod bands;
mod dense;
mod kernels;
mod planes;
mod select;
mod solver;
mod strips;
mod whole;
mod windows;

pub(super) use dense::matrix;
pub(super) use planes::{Planes, encode, upload};
pub(super) use solver::Cuda;

use super::planes::Stretch;
use super::task::{Answers, Dense, Solver, Task};
use crate::Result;
use crate::align::metric::Measure;
use crate::align::pairs::Selection;

impl Solver for Cuda<'_> {
    fn solve(&mut self, mut tasks: Vec<Task>, answers: &mut Answers) -> Result<()> {
        let flat: Vec<Task> = tasks.extract_if(.., |task| windows::suit(self.mode, task)).collect();
        self.solve_whole(tasks, answers)?;
        self.solve_in_windows(&flat, answers)
    }

    fn select(
        &mut self,
        measure: Measure,
        sides: [&[Stretch]; 2],
        selection: &Selection<'_>,
    ) -> Result<Option<Vec<[u32; 3]>>> {
        self.select_short(measure, sides, selection)
    }

    fn dense(&mut self, targets: usize) -> Option<&mut dyn Dense> {
        (targets >= dense::FEWEST_TARGETS).then_some(self)
    }
}
