//! Pairs that are not cut into windows, in bands that widen until they hold a best path.

use super::bands;
use super::solver::Cuda;
use crate::Result;
use crate::align::edit::task::{Answers, Task};

impl Cuda<'_> {
    /// Bands only widen, so a pair goes from threads to strips and never back.
    pub(super) fn solve_whole(
        &mut self,
        mut tasks: Vec<Task>,
        answers: &mut Answers,
    ) -> Result<()> {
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
