//! A reader's blocks for one consumer, while idle threads fetch and prepare those behind them.

use std::io;

use super::block::Block;
use super::reader::Reader;
use crate::engine::Schedule;
use crate::engine::cuda::Queue;
use crate::engine::map::Prefetch;
use crate::{Device, Engine, Stage};

/// One more block is claimed ahead after so many have been read, so a small input wakes no thread.
const BLOCKS_A_STEP: usize = 2;
/// Enough to outlast the other work that waits for the threads.
const BLOCKS_A_THREAD: usize = 2;
/// A GPU takes as long for one block as for so many.
const GPU_BLOCKS: usize = 32;

/// `T` is a block with whatever is made of it.
pub(crate) struct ReadAhead<T> {
    engine: Engine,
    claimed: Prefetch<T>,
    block_size: usize,
    /// The most bytes of the blocks ahead, and the blocks that have been read.
    most_bytes: usize,
    read: usize,
}

impl<T: AsMut<Block> + Default + Send + 'static> ReadAhead<T> {
    pub(crate) fn new(
        engine: &Engine,
        block_size: usize,
        most_bytes: usize,
        prepare: impl Fn(&mut T) + Send + Sync + 'static,
    ) -> Self {
        let own = engine.clone();
        let claimed = Prefetch::new(Stage::Reading, move |item: &mut T| {
            fetch(&own, item.as_mut());
            prepare(item);
        });
        Self { engine: engine.clone(), claimed, block_size, most_bytes, read: 0 }
    }

    /// Forgets the blocks of a reader that is given up.
    pub(crate) fn clear(&mut self) {
        self.claimed.clear();
    }

    /// The next block. `spare` gives the room for each that it claims.
    pub(crate) fn next(&mut self, reader: &mut Reader, mut spare: impl FnMut() -> T) -> T {
        let engine = &self.engine;
        let is_for_gpu = matches!(engine.device(), Device::Cuda(_)) && reader.is_bgzf();
        let blocks =
            if is_for_gpu { (self.most_bytes / self.block_size).clamp(1, GPU_BLOCKS) } else { 1 };
        let size = blocks * self.block_size;
        let others = BLOCKS_A_THREAD * (engine.threads() - 1);
        let wanted = 1 + (self.most_bytes / size).min(others).min(self.read / BLOCKS_A_STEP);
        while self.claimed.len() == 0 || self.claimed.len() < wanted && reader.defers_work() {
            let mut item = spare();
            reader.claim(size, item.as_mut());
            self.claimed.push(item, (self.claimed.len() > 0).then_some(engine));
        }
        self.read += 1;
        self.claimed.pop().expect("a block has been claimed")
    }
}

/// A GPU inflates only if it has been asked for, since these jobs spend little of their time on that.
fn fetch(engine: &Engine, block: &mut Block) {
    if matches!(engine.device(), Device::Cuda(_)) && block.deflated_bytes() > 0 {
        let stored = block.deflated_bytes() as u64;
        let inflate = |queue: Option<&mut Queue>| {
            let queue = queue.expect("a GPU has queues");
            let Some(bytes) = block.inflated_on(queue)? else { return Ok(()) };
            block.download(queue, bytes.span().slice(0..block.len))
        };
        let outcome =
            Schedule::new(engine, 1).and_then(|gpu| gpu.on_gpu(stored, inflate).transpose());
        if let Err(error) = outcome {
            block.forget();
            (block.len, block.is_last, block.failure) = (0, true, Some(io::Error::other(error)));
        }
    }
    block.fetch();
}
