//! A stream with its pinned memory.
//!
//! Copies from ordinary memory are slow and pinning memory is slower, so each stream keeps two
//! small pinned slots. The host fills one while the GPU empties the other.

use super::driver::{self, DriverError, output};
use crate::Result;

/// Long enough for a copy to run at the link's speed; pinning it takes about a millisecond.
pub(super) const SLOT_BYTES: usize = 1 << 20;

/// Pinned host memory, and the event that marks the end of its last copy.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(super) memory: *mut u8,
    pub(super) copied: driver::Event,
}

/// What a queue borrows from its GPU. Never destroyed, only reused.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub(super) handle: driver::Stream,
    pub(super) slots: [Slot; 2],
    pub(super) followed: driver::Event,
}

impl Stream {
    pub(super) fn new() -> Result<Self, DriverError> {
        // SAFETY: these only make objects. Flags of 0 keep the memory cached for reading.
        let (event, memory, handle) = unsafe {
            (
                || output(|event| driver::cuEventCreate(event, driver::EVENT_DISABLE_TIMING)),
                output(|memory| driver::cuMemHostAlloc(memory, 2 * SLOT_BYTES, 0))?,
                output(|stream| driver::cuStreamCreate(stream, driver::STREAM_NON_BLOCKING))?,
            )
        };
        Ok(Self {
            handle,
            slots: [
                Slot { memory, copied: event()? },
                Slot { memory: memory.wrapping_add(SLOT_BYTES), copied: event()? },
            ],
            followed: event()?,
        })
    }
}
