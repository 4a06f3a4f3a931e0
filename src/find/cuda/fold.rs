//! Applies a [`Folding`] to a text, with the kernel of `fold.cuh`.

use std::ops::Range;

use super::launch::MODULE;
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, PerGpu, Queue, Span, Text};
use crate::find::layout::{FOLD_BYTES, WALK_THREADS};
use crate::find::plan::pattern::Folding;

#[repr(C)]
struct FoldArgs {
    text: Text,
    swaps: u64,
    swap_count: u64,
    folded: u64,
}

pub(in crate::find) struct Folder {
    folding: Folding,
    swaps: PerGpu<Buffer<[u32; 2]>>,
}

impl Folder {
    pub(in crate::find) fn new(folding: Folding) -> Self {
        // The kernel reads the first swap of any table.
        assert!(!folding.swaps.is_empty(), "there is nothing to fold");
        Self { folding, swaps: PerGpu::default() }
    }

    pub(super) fn fold(&self, queue: &mut Queue, text: Span<'_, u8>) -> Result<Folded> {
        let swaps = self.swaps.get(queue, |queue| queue.upload(&self.folding.swaps))?;
        let text = Text::new(text, 0);
        let words = (text.end as usize).div_ceil(FOLD_BYTES as usize);
        let folded = queue.alloc(words * FOLD_BYTES as usize)?;
        let swap_count = swaps.span().len() as u64;
        let args = FoldArgs { text, swaps: swaps.address(), swap_count, folded: folded.address() };
        let grid = Grid::new(words.div_ceil(WALK_THREADS as usize), WALK_THREADS);
        // SAFETY: the kernel guards its reads of the text, and writes a word for each of the text's.
        unsafe { queue.launch(&MODULE, c"fold_case", grid, &args) }?;
        Ok(Folded(folded, text.begin as usize..text.end as usize))
    }
}

/// A copy of a text with its case folded, and where in the buffer that lies.
pub(super) struct Folded(Buffer<u8>, Range<usize>);

impl Folded {
    pub(super) fn span(&self) -> Span<'_, u8> {
        self.0.span().slice(self.1.clone())
    }
}
