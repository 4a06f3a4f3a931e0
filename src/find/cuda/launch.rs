//! What the launches of the search's kernels share.

use bytemuck::Pod;

use crate::Result;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, module};
use crate::find::layout::SET_THREADS;

pub(super) static MODULE: Module = module!("find");
pub(super) static SETS_MODULE: Module = module!("find_sets");

/// A grid with a thread for each item.
pub(super) fn thread_for(items: usize) -> Grid {
    Grid::new(items.div_ceil(SET_THREADS as usize), SET_THREADS)
}

/// Uploads tables, and keeps the buffers that their addresses lead to.
pub(super) struct Uploads<'a> {
    pub(super) queue: &'a mut Queue,
    pub(super) buffers: Vec<Buffer<u8>>,
}

impl Uploads<'_> {
    /// Null for no values.
    pub(super) fn address_if_any<T: Pod>(&mut self, values: &[T]) -> Result<u64> {
        if values.is_empty() { Ok(0) } else { self.address(values) }
    }

    pub(super) fn address<T: Pod>(&mut self, values: &[T]) -> Result<u64> {
        self.buffers.push(self.queue.upload(bytemuck::cast_slice(values))?);
        Ok(self.buffers[self.buffers.len() - 1].address())
    }
}
