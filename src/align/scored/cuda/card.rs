//! What the launches for a block are given.

use std::sync::OnceLock;

use super::codes::{CodeTables, Codes};
use crate::align::scored::cpu::Tiled;
use crate::align::scored::side::Side;
use crate::align::scored::task::{FreeEnds, Task};
use crate::engine::Schedule;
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

/// A block that a GPU may be given, whole or a pair at a time.
#[derive(Clone, Copy)]
pub(in crate::align::scored) struct GpuOffload<'a> {
    pub(in crate::align::scored) schedule: &'a Schedule<'a>,
    pub(in crate::align::scored) tiled: Tiled<'a>,
    pub(in crate::align::scored) codes: &'a OnceLock<Codes>,
    /// The targets, and each strand of the queries.
    pub(in crate::align::scored) sides: &'a [Side<'a>],
    /// Those that share the card just now.
    pub(in crate::align::scored) workers: usize,
}

impl<'a> GpuOffload<'a> {
    /// What keeps the block on the CPU, if anything does.
    pub(in crate::align::scored) fn obstacle(&self) -> Option<&'static str> {
        if !Codes::suit(self.tiled.scheme) {
            return Some("scores this large");
        }
        self.sides.iter().any(|side| side.is_wide).then_some("letters beyond ASCII")
    }

    /// The seconds that a GPU would save on a task, of which the CPU is about to fill so many columns in each row.
    pub(in crate::align::scored) fn saving(&self, task: &Task<'_>, width: usize) -> f64 {
        /// Cells a second of a long pair, on a Xeon's thread and on an H100. Tracebacks are included, and on the CPU
        /// the wider sweeps that may follow.
        const THREAD_RATE: f64 = 2.5e9;
        const GPU_RATE: f64 = 4e11;

        // A GPU leaves out only what lies beside the band of a global pair.
        let on_gpu = match task.end {
            FreeEnds::Neither => {
                task.query.len().min(2 * (width + task.likely_reach(self.tiled.scheme)))
            }
            _ => task.query.len(),
        };
        let on_cpu = width as f64 / THREAD_RATE / self.tiled.busy_threads(width) as f64;
        task.target.len() as f64 * (on_cpu - (on_gpu * self.workers) as f64 / GPU_RATE)
    }

    /// Uploads the letters that are not there yet.
    pub(in crate::align::scored) fn start(self, queue: &'a mut Queue) -> Result<Cuda<'a>> {
        /// What the card's pool keeps for reuse. More would be mapped anew for each launch.
        const SHARE: usize = 8;
        /// Binds only under a chunk size that is set low, to cut small pairs as it does huge ones.
        const MOST_CHUNKS: usize = 1024;

        let Self { tiled, sides, workers, .. } = self;
        let chunk = self.schedule.chunk_size_on(true);
        let codes = self.codes.get_or_init(|| Codes::new(tiled.scheme));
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
        Ok(Cuda { queue, tiled, codes, tables, letters, _buffers: buffers, chunk, memory })
    }
}

impl Cuda<'_> {
    /// The cells of one launch. They are meant to take under a second, and an eighth of that under a watchdog.
    pub(super) fn most_cells(&self) -> usize {
        let gpu = self.queue.gpu();
        gpu.multiprocessors() * self.chunk.min(8 << 20) * if gpu.has_watchdog() { 64 } else { 512 }
    }
}
