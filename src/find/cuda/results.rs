//! Hits that kernels append in any order, and the kernels of `results.cuh` that tidy them.

use super::launch::{SETS_MODULE, thread_for};
use super::rows::{Columns, Rows};
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, Queue, Span};
use crate::find::Hit;
use crate::find::layout::SORTED_RUN;

/// How kernels append to a [`HitBuffer`].
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct HitAppender {
    pub(super) items: u64,
    count: u64,
    capacity: u64,
}

#[repr(C)]
struct MergeSortArgs {
    from: u64,
    to: u64,
    len: u64,
    run: u64,
}

#[repr(C)]
struct WriteRowsArgs {
    hits: u64,
    len: u64,
    rows: Rows,
}

#[repr(C)]
struct NonzeroArgs {
    tallies: u64,
    len: u64,
    entries: HitAppender,
}

/// Room for hits in device memory.
pub(super) struct HitBuffer {
    items: Buffer<Hit>,
    /// How many of them are filled, once that is known.
    len: usize,
}

impl HitBuffer {
    pub(super) fn new(queue: &mut Queue, capacity: usize) -> Result<Self> {
        Ok(Self { items: queue.alloc(capacity)?, len: 0 })
    }

    pub(super) fn of(queue: &mut Queue, hits: &[Hit]) -> Result<Self> {
        Ok(Self { items: queue.upload(hits)?, len: hits.len() })
    }

    /// For kernels that count what they append in a zeroed `count`, whether it fits or not.
    pub(super) fn appender(&self, count: Span<'_, u64>) -> HitAppender {
        HitAppender {
            items: self.items.address(),
            count: count.address(),
            capacity: self.items.span().len() as u64,
        }
    }

    pub(super) fn set_len(&mut self, len: usize) {
        assert!(len <= self.items.span().len(), "more hits than the buffer has room for");
        self.len = len;
    }

    pub(super) fn span(&self) -> Span<'_, Hit> {
        self.items.span().slice(0..self.len)
    }

    pub(super) fn sort(&mut self, queue: &mut Queue) -> Result<()> {
        let (len, items) = (self.len as u64, self.items.address());
        let args = MergeSortArgs { from: items, to: items, len, run: 1 };
        let grid = Grid::new(self.len.div_ceil(SORTED_RUN as usize), SORTED_RUN);
        // SAFETY: the kernel reads and writes the first `len` items.
        unsafe { queue.launch(&SETS_MODULE, c"sort_runs", grid, &args) }?;
        if grid.blocks <= 1 {
            return Ok(());
        }
        let mut other = queue.alloc(self.len)?;
        for run in (SORTED_RUN.ilog2()..).map(|bits| 1 << bits).take_while(|&run| run < len) {
            let args = MergeSortArgs { from: self.items.address(), to: other.address(), len, run };
            // SAFETY: both buffers hold `len` items, and are freed behind the kernel.
            unsafe { queue.launch(&SETS_MODULE, c"merge_runs", thread_for(self.len), &args) }?;
            std::mem::swap(&mut self.items, &mut other);
        }
        Ok(())
    }

    pub(super) fn into_columns(self, queue: &mut Queue, strands: &[i8]) -> Result<Columns> {
        let columns = Columns::new(queue, self.len)?;
        let args = WriteRowsArgs {
            hits: self.items.address(),
            len: self.len as u64,
            rows: columns.rows(strands),
        };
        // SAFETY: the buffer and each column hold `len` values, and it is freed behind the kernel.
        unsafe { queue.launch(&SETS_MODULE, c"write_rows", thread_for(self.len), &args) }?;
        Ok(columns)
    }
}

/// The needles that were hit, each with its tally in place of a start.
pub(super) fn nonzero(queue: &mut Queue, tallies: Span<'_, u64>) -> Result<Vec<Hit>> {
    let mut capacity = tallies.len().min(1 << 20);
    loop {
        let (mut entries, count) = (HitBuffer::new(queue, capacity)?, queue.zeroed(1)?);
        let args = NonzeroArgs {
            tallies: tallies.address(),
            len: tallies.len() as u64,
            entries: entries.appender(count.span()),
        };
        // SAFETY: the kernel reads `len` tallies, and stays within the buffer. The download waits.
        unsafe { queue.launch(&SETS_MODULE, c"list_nonzero", thread_for(tallies.len()), &args) }?;
        let len = queue.download(count.span())?[0] as usize;
        if len <= capacity {
            entries.set_len(len);
            return queue.download(entries.span());
        }
        capacity = len;
    }
}
