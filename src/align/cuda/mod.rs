//! The GPU's solver. It launches the kernels of `kernel.cu`, whose parameters the structures in
//! this folder mirror.

mod bands;
mod dense;
mod planes;
mod strips;
mod windows;

pub(super) use dense::matrix;
pub(super) use planes::{Planes, encode, upload};

use super::layout::{GLOBAL, INFIX};
use super::task::{Answers, Dense, Solver, Task};
use super::{Mode, Report};
use crate::engine::cuda::{Module, Queue, module};
use crate::{Monitor, Result};

static MODULE: Module = module!("align");

const WARP: usize = 32;
/// The bits of a word, and so the rows of a tile.
const BITS: usize = 32;

const _: () = assert!(Mode::Global as u32 == GLOBAL && Mode::Infix as u32 == INFIX);

pub(super) struct Cuda<'a> {
    pub(super) monitor: &'a Monitor,
    pub(super) queue: &'a mut Queue,
    pub(super) planes: &'a Planes,
    pub(super) mode: Mode,
    /// The bytes of device memory that one launch's strips may take.
    pub(super) memory: usize,
    /// The solvers that share the card just now.
    pub(super) workers: usize,
    /// Is told how far a pair of several launches has come.
    pub(super) report: Report<'a>,
}

impl Cuda<'_> {
    /// Bands only widen, so a pair goes from threads to strips and never back.
    fn solve_whole(&mut self, mut tasks: Vec<Task>, answers: &mut Answers) -> Result<()> {
        let mut wide = Vec::new();
        loop {
            wide.extend(tasks.extract_if(.., |task| !bands::fits(task)));
            if tasks.is_empty() {
                break;
            }
            self.monitor.algorithm("Myers bands, a pair in each thread");
            tasks = self.bands(tasks, answers)?;
        }
        while !wide.is_empty() {
            self.monitor.algorithm("Myers strips, one in each warp");
            wide = self.strips(wide, answers)?;
        }
        Ok(())
    }
}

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
