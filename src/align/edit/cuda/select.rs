//! Launches `select.cuh`: the pairs of short sequences that are kept.

use bytemuck::{Pod, Zeroable};

use super::planes::PlanesView;
use super::solver::Cuda;
use crate::Result;
use crate::align::edit::planes::Stretch;
use crate::align::edit::task::LONGEST_SELECTED;
use crate::align::layout::{RANK_SCALE, SELECT_PLANES, SELECT_THREADS, SELECT_TILE, SELECT_TOP};
use crate::align::metric::Measure;
use crate::align::pairs::Selection;
use crate::engine::cuda::{Grid, Module, module};

static MODULE: Module = module!("align_select");

/// The shared memory for a tile's words. With the queries' letters, several blocks fit a multiprocessor.
const TILE_BYTES: usize = 16 << 10;
/// A slice has so many targets, unless the card would then have too few blocks. Each gives a top N of its own.
const SLICE: usize = 16 << 10;
/// The pairs that a first launch has room for. One that keeps more is repeated.
const FIRST_ROOM: usize = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SelectQuery {
    start: u64,
    len: u32,
    number: u32,
    skip_from: u32,
    skip_to: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SelectedPair {
    query: u32,
    target: u32,
    distance: u32,
}

#[repr(C)]
struct SelectArgs {
    planes: PlanesView,
    targets: u64,
    queries: u64,
    pairs: u64,
    count: u64,
    room: u64,
    target_count: u32,
    query_count: u32,
    slice: u32,
    tile: u32,
    top: u32,
    bound: u32,
    cutoff: u32,
    by_similarity: u32,
}

/// One more than the worst rank of a pair that is similar enough.
fn cutoff(measure: Measure) -> u32 {
    let rank = |len| measure.most_edits(len, len) * RANK_SCALE as usize / len;
    let worst = measure.similarity.and((1..=LONGEST_SELECTED).map(rank).max());
    1 + worst.unwrap_or(LONGEST_SELECTED) as u32
}

impl Cuda<'_> {
    pub(super) fn select_short(
        &mut self,
        measure: Measure,
        [targets, queries]: [&[Stretch]; 2],
        selection: &Selection<'_>,
    ) -> Result<Option<Vec<[u32; 3]>>> {
        let top = selection.top().unwrap_or(0);
        if self.planes.count > SELECT_PLANES as usize
            || top > SELECT_TOP as usize
            || targets.len() >= 1 << 24
        {
            return Ok(None);
        }
        assert!(targets.iter().chain(queries).all(|&sequence| self.planes.holds(sequence)));
        self.monitor.algorithm("Myers matrices, chosen in the kernel");
        let short = queries.iter().enumerate().filter(|(_, query)| query.len <= LONGEST_SELECTED);
        let mut queries = Vec::from_iter(short.map(|(number, query)| {
            let [before, after] = selection.partners(number);
            let [len, number, skip_from, skip_to] =
                [query.len, number, before.end, after.start].map(|count| count as u32);
            SelectQuery { start: query.start as u64, len, number, skip_from, skip_to }
        }));
        queries.sort_by_key(|query| std::cmp::Reverse(query.len));

        let is_wide = targets.iter().any(|target| (33..=LONGEST_SELECTED).contains(&target.len));
        let (kernel, word) = if is_wide { (c"select_64", 8) } else { (c"select_32", 4) };
        let tile = (TILE_BYTES / (word << self.planes.count)).min(SELECT_TILE as usize);
        let (threads, queue) = (SELECT_THREADS as usize, &mut *self.queue);
        let (rows, wanted) =
            (queries.len().div_ceil(threads), 8 * queue.gpu().multiprocessors() / self.workers);
        let slice = (targets.len() * rows / wanted.max(1)).clamp(1, SLICE).next_multiple_of(tile);
        let longest = queries.first().map_or(0, |query| query.len as usize);
        let grid = Grid {
            shared_bytes: tile * (word << self.planes.count) + longest * threads,
            ..Grid::new(rows * targets.len().div_ceil(slice), SELECT_THREADS)
        };

        let lists = (queue.upload(targets)?, queue.upload(&queries)?);
        let mut room = if top > 0 { grid.blocks * threads * top } else { FIRST_ROOM };
        loop {
            let (pairs, count) = (queue.alloc::<SelectedPair>(room)?, queue.zeroed::<u64>(1)?);
            let args = SelectArgs {
                planes: self.planes.view(),
                targets: lists.0.address(),
                queries: lists.1.address(),
                pairs: pairs.address(),
                count: count.address(),
                room: room as u64,
                target_count: targets.len() as u32,
                query_count: queries.len() as u32,
                slice: slice as u32,
                tile: tile as u32,
                top: top as u32,
                bound: selection.criteria.bound.min(LONGEST_SELECTED) as u32,
                cutoff: cutoff(measure),
                by_similarity: measure.similarity.is_some().into(),
            };
            // SAFETY: the planes hold every sequence with a margin, the shared memory has room for a tile
            // and the longest query, and the kernel writes no more pairs than it has room for.
            unsafe { queue.launch(&MODULE, kernel, grid, &args) }?;
            let count = queue.download(count.span())?[0] as usize;
            if count <= room {
                return Ok(Some(bytemuck::cast_vec(queue.download(pairs.span().slice(0..count))?)));
            }
            if !selection.would_fit(count) {
                return Ok(Some(Vec::new()));
            }
            room = count;
        }
    }
}
