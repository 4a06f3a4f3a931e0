//! Hits that kernels append in any order, and the kernels of `results.cuh` that tidy them.

use super::{Columns, Rows, SETS_MODULE};
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, Queue, Span};
use crate::find::Hit;
use crate::find::layout::{SET_THREADS, SORTED_RUN};

/// As `Pile` in `rows.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct PileJob {
    pub(super) items: u64,
    count: u64,
    capacity: u64,
}

#[repr(C)]
struct Sort {
    from: u64,
    to: u64,
    len: u64,
    run: u64,
}

#[repr(C)]
struct WriteRows {
    hits: u64,
    len: u64,
    rows: Rows,
}

#[repr(C)]
struct Nonzero {
    tallies: u64,
    len: u64,
    entries: PileJob,
}

pub(super) struct Pile {
    items: Buffer<Hit>,
    /// How many of them are filled, once that is known.
    pub(super) len: usize,
}

impl Pile {
    pub(super) fn new(queue: &mut Queue, capacity: usize) -> Result<Self> {
        Ok(Self { items: queue.alloc(capacity)?, len: 0 })
    }

    pub(super) fn of(queue: &mut Queue, hits: &[Hit]) -> Result<Self> {
        Ok(Self { items: queue.upload(hits)?, len: hits.len() })
    }

    /// For kernels that count what they append in a zeroed `count`, whether it fits or not.
    pub(super) fn job(&self, count: Span<'_, u64>) -> PileJob {
        PileJob {
            items: self.items.address(),
            count: count.address(),
            capacity: self.items.span().len() as u64,
        }
    }

    pub(super) fn span(&self) -> Span<'_, Hit> {
        self.items.span().slice(0..self.len)
    }

    pub(super) fn sort(&mut self, queue: &mut Queue) -> Result<()> {
        let (len, items) = (self.len as u64, self.items.address());
        let job = Sort { from: items, to: items, len, run: 1 };
        let grid = Grid::new(self.len.div_ceil(SORTED_RUN as usize), SORTED_RUN);
        // SAFETY: the kernel reads and writes the first `len` items.
        unsafe { queue.launch(&SETS_MODULE, c"sort_runs", grid, &job) }?;
        if grid.blocks <= 1 {
            return Ok(());
        }
        let mut other = queue.alloc(self.len)?;
        for run in (SORTED_RUN.ilog2()..).map(|bits| 1 << bits).take_while(|&run| run < len) {
            let job = Sort { from: self.items.address(), to: other.address(), len, run };
            // SAFETY: both buffers hold `len` items, and are freed behind the kernel.
            unsafe { queue.launch(&SETS_MODULE, c"merge_runs", thread_for(self.len), &job) }?;
            std::mem::swap(&mut self.items, &mut other);
        }
        Ok(())
    }

    pub(super) fn into_columns(self, queue: &mut Queue, strands: &[i8]) -> Result<Columns> {
        let columns = Columns::new(queue, self.len)?;
        let job = WriteRows {
            hits: self.items.address(),
            len: self.len as u64,
            rows: columns.rows(strands),
        };
        // SAFETY: the pile and each column hold `len` values, and the pile is freed behind the kernel.
        unsafe { queue.launch(&SETS_MODULE, c"write_rows", thread_for(self.len), &job) }?;
        Ok(columns)
    }
}

/// The needles that were hit, each with its tally in place of a start.
pub(super) fn nonzero(queue: &mut Queue, tallies: Span<'_, u64>) -> Result<Vec<Hit>> {
    let mut capacity = tallies.len().min(1 << 20);
    loop {
        let (mut pile, count) = (Pile::new(queue, capacity)?, queue.zeroed(1)?);
        let job = Nonzero {
            tallies: tallies.address(),
            len: tallies.len() as u64,
            entries: pile.job(count.span()),
        };
        // SAFETY: the kernel reads `len` tallies, and stays within the pile. The download waits for it.
        unsafe { queue.launch(&SETS_MODULE, c"list_nonzero", thread_for(tallies.len()), &job) }?;
        pile.len = queue.download(count.span())?[0] as usize;
        if pile.len <= capacity {
            return queue.download(pile.span());
        }
        capacity = pile.len;
    }
}

/// A grid with a thread for each item.
pub(super) fn thread_for(items: usize) -> Grid {
    Grid::new(items.div_ceil(SET_THREADS as usize), SET_THREADS)
}
