//! Launches `dense.cuh`: whole matrices of many targets against each query.

use std::ffi::CStr;

use super::kernels::{BITS, MODULE, WARP};
use super::planes::{Planes, PlanesView, encode};
use super::solver::Cuda;
use crate::align::Mode;
use crate::align::coding::Coding;
use crate::align::edit::planes::Stretch;
use crate::align::edit::task::{Dense, LONGEST_DENSE_QUERY};
use crate::align::layout::{DENSE_SPARE_WORDS, THREADS};
use crate::align::pairs::Sides;
use crate::engine::cuda::{Buffer, Grid, Queue};
use crate::{Monitor, Result};

/// The words that each kernel holds. Five and ten fit reads of 150 and 300 bases.
const KERNELS: [(usize, &CStr); 9] = [
    (1, c"dense_1"),
    (2, c"dense_2"),
    (4, c"dense_4"),
    (5, c"dense_5"),
    (8, c"dense_8"),
    (10, c"dense_10"),
    (16, c"dense_16"),
    (24, c"dense_24"),
    (32, c"dense_32"),
];

/// Fewer would leave most of each warp idle.
pub(super) const FEWEST_TARGETS: usize = WARP / 4;

const ALGORITHM: &str = "Myers matrices, a target in each thread";

#[repr(C)]
struct DenseArgs {
    planes: PlanesView,
    targets: u64,
    queries: u64,
    distances: u64,
    target_count: u64,
    query_count: u64,
    first_warp: u64,
    queries_a_warp: u32,
    mode: u32,
    most: u32,
}

fn longest_target(planes: &Planes) -> usize {
    let fits = |words: &usize| words * (planes.count - 2) <= DENSE_SPARE_WORDS as usize;
    KERNELS.iter().map(|&(words, _)| words).rfind(fits).unwrap_or(0) * BITS
}

fn longest(sequences: &[Stretch]) -> usize {
    sequences.iter().map(|sequence| sequence.len).max().unwrap_or(0)
}

fn launch(
    queue: &mut Queue,
    planes: &Planes,
    mode: Mode,
    [targets, queries]: [&[Stretch]; 2],
    most: u32,
) -> Result<Buffer<u32>> {
    // Many more warps than run at once keep the last wave short. More queries for each would
    // only save it loading its targets, which 16 repay.
    const WARPS_A_MULTIPROCESSOR: usize = 512;
    const MOST_QUERIES_A_WARP: usize = 16;
    // Under a watchdog, the steps of one word of two planes that a multiprocessor's warps take in a
    // launch. They last about 0.3 s.
    const WATCHED_STEPS: usize = 1 << 26;
    const BLOCK_WARPS: usize = THREADS as usize / WARP;

    assert!(targets.iter().chain(queries).all(|&sequence| planes.holds(sequence)));
    assert!(longest(targets) <= longest_target(planes));
    let (words, kernel) =
        KERNELS[KERNELS.partition_point(|&(words, _)| words * BITS < longest(targets))];
    let warps_a_row = targets.len().div_ceil(WARP);
    let full = queue.gpu().multiprocessors() * WARPS_A_MULTIPROCESSOR;
    let queries_a_warp = (warps_a_row * queries.len() / full).clamp(1, MOST_QUERIES_A_WARP);
    let warps = warps_a_row * queries.len().div_ceil(queries_a_warp);

    let distances = queue.alloc(targets.len().saturating_mul(queries.len()))?;
    let lists = [queue.upload(targets)?, queue.upload(queries)?];
    let mut args = DenseArgs {
        planes: planes.view(),
        targets: lists[0].address(),
        queries: lists[1].address(),
        distances: distances.address(),
        target_count: targets.len() as u64,
        query_count: queries.len() as u64,
        first_warp: 0,
        queries_a_warp: queries_a_warp as u32,
        mode: mode as u32,
        most,
    };
    let (gpu, blocks) = (queue.gpu(), warps.div_ceil(BLOCK_WARPS));
    let block_steps = BLOCK_WARPS * queries_a_warp * longest(queries) * words * planes.count / 2;
    let at_once = match gpu.has_watchdog() {
        true => gpu.multiprocessors() * WATCHED_STEPS.div_ceil(block_steps.max(1)),
        false => usize::MAX,
    };
    for first in (0..blocks).step_by(at_once) {
        args.first_warp = (first * BLOCK_WARPS) as u64;
        let grid = Grid::new(at_once.min(blocks - first), THREADS);
        // SAFETY: the planes hold every sequence, and the kernel has room for the longest target.
        // It reads past a sequence by less than the margin, and writes one distance for each pair.
        unsafe { queue.launch(&MODULE, kernel, grid, &args) }?;
    }
    Ok(distances)
}

impl Dense for Cuda<'_> {
    fn longest_target(&self) -> usize {
        longest_target(self.planes)
    }

    fn longest_query(&self, targets: usize) -> usize {
        /// With fewer, a warp for each pair would be done before a thread for each.
        const MANY_TARGETS: usize = 2048;

        if targets < MANY_TARGETS || self.queue.gpu().has_watchdog() {
            LONGEST_DENSE_QUERY
        } else {
            i32::MAX as usize
        }
    }

    fn rows(
        &mut self,
        targets: &[Stretch],
        queries: &[Stretch],
        row: &mut dyn FnMut(&[u32]),
    ) -> Result<()> {
        /// The distances fetched at a time, which stay in the second-level cache.
        const PIECE: usize = 128 << 10;
        /// Those of one launch. A block that was meant to select has more.
        const LAUNCH: usize = 16 << 20;

        self.monitor.algorithm(ALGORITHM);
        let (step, mut piece) = (PIECE.next_multiple_of(targets.len()), Vec::new());
        for queries in queries.chunks(LAUNCH.div_ceil(targets.len())) {
            let distances =
                launch(self.queue, self.planes, self.mode, [targets, queries], u32::MAX)?;
            let all = distances.span();
            for start in (0..all.len()).step_by(step) {
                piece.clear();
                self.queue.append(all.slice(start..all.len().min(start + step)), &mut piece)?;
                piece.chunks(targets.len()).for_each(&mut *row);
            }
        }
        Ok(())
    }
}

/// The whole matrix, left on the GPU, if the kernel suits all of it.
pub(in crate::align::edit) fn matrix(
    monitor: &Monitor,
    queue: &mut Queue,
    coding: Coding,
    mode: Mode,
    sides: Sides<'_>,
    most: u32,
) -> Result<Option<Buffer<u32>>> {
    let Some((planes, stretches)) = encode(queue, coding, sides)? else { return Ok(None) };
    let [targets, queries] = &stretches[..] else { return Ok(None) };
    if targets.len() < FEWEST_TARGETS
        || longest(targets) > longest_target(&planes)
        || longest(queries) > LONGEST_DENSE_QUERY
    {
        return Ok(None);
    }
    monitor.algorithm(ALGORITHM);
    launch(queue, &planes, mode, [targets, queries], most).map(Some)
}
