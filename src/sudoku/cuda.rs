//! Launches the kernels of `kernel.cu`, whose parameter the structure here mirrors.

use super::grid::{CELLS, out_of_range};
use super::layout::*;
use super::types::Question;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, module};
use crate::{Monitor, Result};

static MODULE: Module = module!("sudoku");

/// The puzzles of one launch, which bounds the memory for their boards. That is 30 for each thread
/// of an H100, so the GPU is part idle only briefly at the end.
pub(super) const SLICE: usize = 1 << 21;
/// Launches of several threads overlap, so each fills only a part of the GPU, but at least this
/// one. With 16 threads on an H100, 4 and fewer run alike, 8 loses a tenth, and fewer take more
/// memory.
const MOST_PARTS: usize = 4;
/// The sweeps of one launch, which take some 50 ms. Between launches a count can be cancelled, and
/// a display's watchdog starts anew.
const LAUNCH_SWEEPS: u32 = 1 << 14;
const WARP: usize = 32;

type Line = [u32; LINE_WORDS as usize];
type Planes = [[u32; 4]; 3];

#[repr(C)]
struct SudokuArgs {
    puzzles: u64,
    cells: u64,
    statuses: u64,
    counts: u64,
    boards: u64,
    solutions: u64,
    scratch: u64,
    progress: u64,
    has_bad_cell: u64,
    limit: u64,
    len: u32,
    takers: u32,
    sweeps: u32,
    resumes: u32,
}

/// The cells, the statuses and the counts, where so many threads are using the GPU at once.
pub(super) fn answer(
    queue: &mut Queue,
    monitor: &Monitor,
    question: Question,
    puzzles: Span<'_, u8>,
    sharers: usize,
) -> Result<(Buffer<u8>, Buffer<u8>, Buffer<u64>)> {
    let total = puzzles.len() / CELLS;
    let [cells, statuses, _] = question.lengths(total);
    let (solves, slice) = (statuses > 0, total.min(SLICE));
    let (cells, statuses) = (queue.alloc::<u8>(cells)?, queue.alloc::<u8>(statuses)?);
    let (counts, has_bad_cell) = (queue.zeroed::<u64>(total)?, queue.zeroed::<u32>(1)?);

    // A few puzzles get a warp each.
    let (threads, full) = (THREADS as usize, queue.gpu().multiprocessors() * BLOCKS as usize);
    let blocks = full.div_ceil(sharers.min(MOST_PARTS)).min((slice * WARP).div_ceil(threads));
    let boards = queue.alloc::<Line>(slice)?;
    let solutions = queue.alloc::<Planes>(if solves { slice } else { 0 })?;
    let scratch = queue.alloc::<Line>(blocks * threads * (OWN_LINES + STACK) as usize)?;
    for start in (0..total).step_by(SLICE) {
        let (len, progress) = (SLICE.min(total - start), queue.zeroed::<u32>(2)?);
        let mut args = SudokuArgs {
            puzzles: puzzles.slice(start * CELLS..puzzles.len()).address(),
            cells: if solves { cells.address() + (start * CELLS) as u64 } else { 0 },
            statuses: if solves { statuses.address() + start as u64 } else { 0 },
            counts: counts.span().slice(start..total).address(),
            boards: boards.address(),
            solutions: solutions.address(),
            scratch: scratch.address(),
            progress: progress.address(),
            has_bad_cell: has_bad_cell.address(),
            limit: question.limit(),
            len: len as u32,
            takers: (len * WARP).div_ceil(blocks * threads) as u32,
            sweeps: LAUNCH_SWEEPS,
            resumes: 0,
        };
        let grid = |items: usize| Grid::new(items.div_ceil(threads), THREADS);
        // SAFETY: each column that is not null has room for the slice's puzzles.
        unsafe { queue.launch(&MODULE, c"pack", grid(len), &args) }?;
        loop {
            // SAFETY: as above, and the scratch holds the deepest stack of every thread.
            unsafe { queue.launch(&MODULE, c"search", Grid::new(blocks, THREADS), &args) }?;
            let [next_puzzle, 1] = queue.download(progress.span())?[..] else { break };
            monitor.check()?;
            queue.write(progress.span(), &[next_puzzle.min(args.len), 0])?;
            args.resumes = 1;
        }
        // SAFETY: as for `pack`. Where the cells are null, `unpack` has no threads.
        unsafe {
            queue.launch(&MODULE, c"conclude", grid(len), &args)?;
            queue.launch(&MODULE, c"unpack", grid(question.lengths(len)[0]), &args)?;
        }
    }
    if queue.download(has_bad_cell.span())? != [0] {
        return Err(out_of_range());
    }
    Ok((cells, statuses, counts))
}
