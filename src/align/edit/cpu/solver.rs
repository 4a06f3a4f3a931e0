//! What the CPU's kernels are given for a block.

use crate::align::edit::planes::Planes;
use crate::align::edit::task::{Answers, Task};
use crate::align::{Metric, Mode, Report};
use crate::{Engine, Result};

/// Offers another device a task that would take so many seconds here. `None` declines it.
pub(in crate::align::edit) type Offer<'a> =
    &'a dyn Fn(f64, Task, &mut Answers) -> Option<Result<()>>;

pub(in crate::align::edit) struct Cpu<'a> {
    pub(in crate::align::edit) engine: &'a Engine,
    pub(in crate::align::edit) planes: &'a Planes,
    pub(in crate::align::edit) mode: Mode,
    pub(in crate::align::edit) metric: Metric,
    /// The bytes that tracing may take.
    pub(in crate::align::edit) memory: usize,
    pub(in crate::align::edit) offer: Offer<'a>,
    /// Is told how far a long pair has come.
    pub(in crate::align::edit) report: Report<'a>,
}
