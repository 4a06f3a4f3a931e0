//! What the launches for a block are given.

use super::planes::Planes;
use crate::Monitor;
use crate::align::{Mode, Report};
use crate::engine::cuda::Queue;

pub(in crate::align::edit) struct Cuda<'a> {
    pub(in crate::align::edit) monitor: &'a Monitor,
    pub(in crate::align::edit) queue: &'a mut Queue,
    pub(in crate::align::edit) planes: &'a Planes,
    pub(in crate::align::edit) mode: Mode,
    /// The bytes of device memory that one launch's strips may take.
    pub(in crate::align::edit) memory: usize,
    /// The solvers that share the card just now.
    pub(in crate::align::edit) workers: usize,
    /// Is told how far a pair of several launches has come.
    pub(in crate::align::edit) report: Report<'a>,
}
