//! Lets idle threads fetch and parse the blocks that a reader of sequences will need next.
//!
//! The reader does that itself for a block that no thread has come to. So it is helped just when it
//! holds the others up, and it never waits for a thread that is busy comparing.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use fearless_simd::Level;

use crate::engine::lock;
use crate::files::parse::Parser;
use crate::files::parse::chunk::{Needs, Scratch};
use crate::files::read::{Packing, Reader};
use crate::{Engine, Stage};

/// With this many, the reader of a plain file is bound by its own copying.
const MOST_BLOCKS: usize = 8;
/// One more block is claimed ahead after so many have been read, so a small input wakes no thread.
const BLOCKS_A_STEP: usize = 4;

pub(super) struct Ahead {
    /// The blocks that have been claimed, in their order.
    slots: VecDeque<Arc<Mutex<Slot>>>,
    parser: Option<Parser>,
    block_size: usize,
    most_blocks: usize,
    blocks_read: usize,
}

#[derive(Default)]
struct Slot {
    scratch: Scratch,
    is_prepared: bool,
}

impl Slot {
    fn claim(&mut self, reader: &mut Reader, size: usize) {
        reader.claim(size, &mut self.scratch.block);
        self.is_prepared = false;
    }

    fn prepare(&mut self, level: Level, parser: Option<&Parser>) {
        if !std::mem::replace(&mut self.is_prepared, true) {
            prepare(level, parser, &mut self.scratch);
        }
    }
}

fn prepare(level: Level, parser: Option<&Parser>, scratch: &mut Scratch) {
    scratch.block.fetch();
    scratch.prepare(level, parser, Needs::default());
}

impl Ahead {
    /// Holds blocks of up to `most_bytes` in all.
    pub(super) fn new(parser: Option<Parser>, block_size: usize, most_bytes: usize) -> Self {
        let most_blocks = MOST_BLOCKS.min(most_bytes / block_size);
        Self { slots: VecDeque::new(), parser, block_size, most_blocks, blocks_read: 0 }
    }

    /// Forgets the blocks of a reader that has been replaced.
    pub(super) fn clear(&mut self) {
        self.slots.clear();
    }

    /// Makes `scratch` the reader's next block, ready to be joined.
    pub(super) fn next(&mut self, engine: &Engine, reader: &mut Reader, scratch: &mut Scratch) {
        let (level, mut spare) = (engine.level(), self.slots.pop_front());
        if let Some(slot) = &spare {
            let mut slot = lock(slot);
            slot.prepare(level, self.parser.as_ref());
            std::mem::swap(&mut slot.scratch, scratch);
        } else {
            reader.claim(self.block_size, &mut scratch.block);
            prepare(level, self.parser.as_ref(), scratch);
        }

        self.blocks_read += 1;
        while self.slots.len() < self.most_blocks.min(self.blocks_read / BLOCKS_A_STEP)
            && leaves_work(reader)
            && let Some(pool) = engine.pool()
        {
            let slot = spare.take().unwrap_or_default();
            lock(&slot).claim(reader, self.block_size);
            let (offered, parser) = (Arc::downgrade(&slot), self.parser.clone());
            let monitor = engine.monitor().clone();
            // A thread that comes late finds a later block in the slot, or no slot.
            pool.spawn(move || {
                if let Some(slot) = offered.upgrade() {
                    monitor.time(Stage::Reading, || lock(&slot).prepare(level, parser.as_ref()));
                }
            });
            self.slots.push_back(slot);
        }
    }
}

/// Whether there is a block whose claim leaves the reading or the inflating to its fetch.
fn leaves_work(reader: &Reader) -> bool {
    reader
        .remaining()
        .map_or(matches!(reader.start().packing, Packing::Bgzf { .. }), |left| left > 0)
}
