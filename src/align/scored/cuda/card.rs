//! What the launches for a block are given.

use super::codes::{CodeTables, Codes};
use crate::align::scored::cpu::Tiled;
use crate::align::scored::side::Side;
use crate::engine::cuda::{Buffer, Queue};
use crate::{Result, Stage};

pub(in crate::align::scored) struct Cuda<'a> {
    pub(super) queue: &'a mut Queue,
    /// The scheme, and the CPU's share of the work.
    pub(super) tiled: Tiled<'a>,
    pub(super) codes: &'a Codes,
    pub(super) tables: CodeTables,
    /// The addresses of the letters: those of the targets, and those of each strand of the queries.
    pub(super) letters: Vec<u64>,
    _buffers: Vec<Buffer<u8>>,
    /// The bytes of the engine's chunks on a GPU, and those of device memory that one launch may take.
    pub(super) chunk: usize,
    pub(super) memory: usize,
}

impl<'a> Cuda<'a> {
    /// Uploads the letters that are not there yet. `workers` share the card just now.
    pub(in crate::align::scored) fn new(
        queue: &'a mut Queue,
        tiled: Tiled<'a>,
        codes: &'a Codes,
        sides: &'a [Side<'a>],
        chunk: usize,
        workers: usize,
    ) -> Result<Self> {
        /// Leaves most of the card to the other buffers, and to its other users.
        const SHARE: usize = 4;
        /// Binds only under a chunk size that is set low, to cut small pairs as it does huge ones.
        const MOST_CHUNKS: usize = 1024;

        let (buffer, tables) = codes.upload(tiled.scheme, queue)?;
        let mut buffers = vec![buffer];
        let place = |side: &Side<'_>| match side.resident() {
            Some(resident) => Ok(queue.adopt(resident)?.address()),
            None => {
                buffers.push(queue.upload(side.on_host()?)?);
                Ok(buffers[buffers.len() - 1].address())
            }
        };
        let letters = tiled
            .engine
            .monitor()
            .time(Stage::Transfer, || sides.iter().map(place).collect::<Result<_>>())?;
        let memory =
            (queue.gpu().memory() / SHARE / workers).min(chunk.saturating_mul(MOST_CHUNKS));
        Ok(Self { queue, tiled, codes, tables, letters, _buffers: buffers, chunk, memory })
    }

    /// The cells of one launch. They are meant to take under a second, and an eighth of that under a watchdog.
    pub(super) fn most_cells(&self) -> usize {
        let gpu = self.queue.gpu();
        gpu.multiprocessors() * self.chunk.min(8 << 20) * if gpu.has_watchdog() { 64 } else { 512 }
    }
}
