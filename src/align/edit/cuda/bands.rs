//! Launches `bands.cuh`: narrow bands, a pair in each thread.

use std::ffi::CStr;

use bytemuck::{Pod, Zeroable};

use super::kernels::{BITS, MODULE, WARP};
use super::planes::PlanesView;
use super::solver::Cuda;
use crate::Result;
use crate::align::edit::task::{Answer, Answers, BandOutcome, Task};
use crate::align::layout::{THREADS, TRACED_SLOTS};
use crate::engine::cuda::{Buffer, Grid};

/// The kernel for each power of two of words.
const KERNELS: [&CStr; 4] = [c"bands_1", c"bands_2", c"bands_4", c"bands_8"];
/// One thread takes some milliseconds for so many rows, and keeps its whole launch waiting.
const MOST_ROWS: usize = 1 << 16;
/// The most pairs in a launch, whose edits must be counted in 32 bits.
const MOST_TASKS: usize = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BandTask {
    target: u64,
    query: u64,
    columns: u32,
    rows: u32,
    first_diagonal: i32,
    limit: u32,
    scratch: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BandResult {
    cost: u32,
    start: u32,
    end: u32,
    first_edit: u32,
}

#[repr(C)]
struct BandArgs {
    planes: PlanesView,
    tasks: u64,
    results: u64,
    scratch: u64,
    edits: u64,
    edit_count: u64,
    count: u32,
    mode: u32,
}

fn words(task: &Task) -> usize {
    task.width.div_ceil(BITS).next_power_of_two()
}

pub(super) fn fits(task: &Task) -> bool {
    words(task) < 1 << KERNELS.len() && task.query.len <= MOST_ROWS
}

impl Cuda<'_> {
    /// Tries each task once, and returns those that need a wider band.
    pub(super) fn bands(
        &mut self,
        mut tasks: Vec<Task>,
        answers: &mut Answers,
    ) -> Result<Vec<Task>> {
        // A warp is as slow as its longest pair, and the longest warps should start first.
        tasks.sort_unstable_by_key(|task| (words(task), usize::MAX - task.query.len / BITS));
        let mut retries = Vec::new();
        let alike = tasks.chunk_by(|a, b| words(a) == words(b));
        for tasks in alike.flat_map(|tasks| tasks.chunks(MOST_TASKS)) {
            self.monitor.check()?;
            let width = words(&tasks[0]) * BITS;
            let first_edit = answers.edits.as_ref().map_or(0, Vec::len);
            for (&(mut task), result) in tasks.iter().zip(self.launch_bands(tasks, width, answers)?)
            {
                let [distance, start, end, edit] =
                    [result.cost, result.start, result.end, result.first_edit].map(|n| n as usize);
                let edits = first_edit + edit..first_edit + edit + distance + 1;
                match task.verify(self.mode, task.band(self.mode, width), distance) {
                    BandOutcome::Exact => {
                        answers.list[task.id] = Some(Answer { distance, start, end, edits })
                    }
                    BandOutcome::TooFar => {}
                    BandOutcome::Retry => retries.push(task),
                }
            }
        }
        Ok(retries)
    }

    /// Also appends the edits of the pairs that are solved, if they are wanted.
    fn launch_bands(
        &mut self,
        tasks: &[Task],
        width: usize,
        answers: &mut Answers,
    ) -> Result<Vec<BandResult>> {
        assert!(tasks.len() <= MOST_TASKS && width == BITS << (width / BITS).ilog2());
        let (mut list, mut scratch, mut most_edits) = (Vec::with_capacity(tasks.len()), 0, 0);
        for warp in tasks.chunks(WARP) {
            let mut rows = 0;
            for task in warp {
                assert!(self.planes.holds_task(task) && task.query.len <= MOST_ROWS);
                rows = task.query.len.max(rows);
                let band = task.band(self.mode, width);
                let limit = band.proof.min(task.limit);
                most_edits += limit + 1;
                list.push(BandTask {
                    target: task.target.start as u64,
                    query: task.query.start as u64,
                    columns: task.target.len as u32,
                    rows: task.query.len as u32,
                    first_diagonal: band.first as i32,
                    limit: limit as u32,
                    scratch: scratch as u64,
                });
            }
            scratch += (TRACED_SLOTS as usize + rows / BITS + 1) * width / BITS * WARP;
        }

        let queue = &mut *self.queue;
        let (list, results) = (queue.upload(&list)?, queue.alloc::<BandResult>(tasks.len())?);
        let mut for_paths = || -> Result<(Buffer<u64>, Buffer<u32>, Buffer<u32>)> {
            Ok((queue.alloc(scratch)?, queue.alloc(most_edits)?, queue.zeroed(1)?))
        };
        let paths = answers.edits.is_some().then(&mut for_paths).transpose()?;
        let [scratch, edits, edit_count] =
            paths.as_ref().map_or([0; 3], |(scratch, edits, count)| {
                [scratch.address(), edits.address(), count.address()]
            });
        let args = BandArgs {
            planes: self.planes.view(),
            tasks: list.address(),
            results: results.address(),
            scratch,
            edits,
            edit_count,
            count: tasks.len() as u32,
            mode: self.mode as u32,
        };
        let kernel = KERNELS[(width / BITS).ilog2() as usize];
        let grid = Grid::new(tasks.len().div_ceil(THREADS as usize), THREADS);
        // SAFETY: the planes hold each pair, which its band overhangs by less than their margin.
        // Each warp has scratch for its longest pair, and each pair room for the edits that its
        // limit allows.
        unsafe { queue.launch(&MODULE, kernel, grid, &args) }?;

        if let (Some((_, edits, count)), Some(all)) = (&paths, &mut answers.edits) {
            let count = queue.download(count.span())?[0] as usize;
            queue.append(edits.span().slice(0..count), all)?;
        }
        queue.download(results.span())
    }
}
