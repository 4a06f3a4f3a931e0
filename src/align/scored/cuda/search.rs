//! Launches `search.cuh`: the local scores of all the queries against all the targets.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::CStr;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::band::WARP;
use super::card::Cuda;
use super::codes::{CodeTables, Codes};
use crate::Result;
use crate::align::layout::{
    BYTE_VALUES, NO_QUERY, QUERY_START, SEARCH_LIMIT, SEARCH_THREADS, SEARCH_ZERO,
};
use crate::align::scored::side::Side;
use crate::engine::cuda::{Grid, Module, module};

/// Each with the compute capability that it needs.
pub(super) static MODULES: [((u32, u32), Module); 3] = [
    ((7, 5), module!("align_search_75")),
    ((8, 0), module!("align_search_80")),
    ((9, 0), module!("align_search_90")),
];
/// The rows that a lane holds in each kernel.
const KERNELS: [(usize, &CStr); 3] = [(8, c"search_8"), (16, c"search_16"), (32, c"search_32")];

const WARPS: usize = SEARCH_THREADS as usize / WARP;
/// One block takes a whole target past a whole query, so this bounds its time.
pub(in crate::align::scored) const LONGEST_SEARCHED: usize = 16 << 10;
/// A block's targets have about so many letters for each warp, which repays building a profile.
const LETTERS_A_WARP: usize = 512;
/// A block has about so many tiles. With fewer, more of their lanes would be left empty.
const TILES_A_BLOCK: usize = 16;
/// What a step costs beside its rows, in rows.
const STEP_ROWS: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SearchTarget {
    start: u64,
    len: u32,
    edge: u32,
    number: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SearchBlock {
    edges: u64,
    first_target: u32,
    targets: u32,
    first_tile: u32,
    tiles: u32,
}

#[repr(C)]
struct SearchArgs {
    tables: CodeTables,
    letters: u64,
    targets: u64,
    blocks: u64,
    rows: u64,
    owners: u64,
    edges: u64,
    scores: u64,
    width: u32,
    one: u32,
}

/// A row of scores for each query on each strand, as the kernel leaves them.
pub(in crate::align::scored) struct Searched {
    scores: Vec<u32>,
    width: usize,
}

impl Searched {
    /// The targets that have a score, with it. `row` counts through the queries of one strand after another.
    pub(in crate::align::scored) fn row(&self, row: usize) -> impl Iterator<Item = (usize, i64)> {
        let scores = self.scores[row * self.width..][..self.width].iter().enumerate();
        let sure = scores.filter(|(_, score)| (SEARCH_ZERO..SEARCH_LIMIT).contains(score));
        sure.map(|(target, score)| (target, (score - SEARCH_ZERO).into()))
    }
}

/// Queries that are laid out along the lanes.
#[derive(Default)]
struct Tiles {
    rows: Vec<u8>,
    owners: Vec<[u32; 2]>,
    /// The tiles that a block takes in turn. No query goes on from one group to the next.
    groups: Vec<Range<usize>>,
}

impl Tiles {
    /// Each half of a group takes the longest query that still fits, until none does.
    fn new(codes: &Codes, queries: &[(u32, &[u8])], lane_rows: usize) -> Self {
        let lanes_of = |index: usize| (queries[index].1.len().div_ceil(lane_rows), index);
        let mut left = BTreeSet::from_iter((0..queries.len()).map(lanes_of));
        let total: usize = left.iter().map(|(lanes, _)| lanes).sum();
        let halves = 2 * total.div_ceil(2 * WARP * TILES_A_BLOCK);
        let mut tiles = Self::default();
        while let Some(&(longest, _)) = left.last() {
            let first = tiles.owners.len();
            let end = first + total.div_ceil(halves).max(longest).next_multiple_of(WARP);
            for half in 0..2 {
                let mut lane = first;
                while let Some(&(lanes, index)) =
                    left.range(..=(end - lane, usize::MAX)).next_back()
                {
                    left.remove(&(lanes, index));
                    tiles.place(codes, queries[index], [lane, half], lane_rows);
                    lane += lanes;
                }
            }
            tiles.groups.push(first / WARP..tiles.owners.len() / WARP);
        }
        tiles
    }

    fn place(
        &mut self,
        codes: &Codes,
        (number, letters): (u32, &[u8]),
        [first, half]: [usize; 2],
        lane_rows: usize,
    ) {
        let end = (first + letters.len().div_ceil(lane_rows))
            .next_multiple_of(WARP)
            .max(self.owners.len());
        self.owners.resize(end, [NO_QUERY; 2]);
        self.rows.resize(end * 2 * lane_rows, codes.padding());
        for (lane, letters) in (first..).zip(letters.chunks(lane_rows)) {
            self.owners[lane][half] = if lane == first { number | QUERY_START } else { number };
            let rows = self.rows[(2 * lane + half) * lane_rows..].iter_mut();
            rows.zip(letters).for_each(|(row, &letter)| *row = codes.of(letter));
        }
    }
}

/// The targets from the longest down, and which of them share a block, with their letters.
fn target_groups(side: &Side<'_>) -> (Vec<SearchTarget>, Vec<(Range<usize>, usize)>) {
    let taken =
        (0..).zip(&side.ranges).filter(|(_, own)| (1..=LONGEST_SEARCHED).contains(&own.len()));
    let mut targets = Vec::from_iter(taken.map(|(number, own)| SearchTarget {
        start: own.start as u64,
        len: own.len() as u32,
        edge: 0,
        number,
    }));
    targets.sort_unstable_by_key(|target| Reverse(target.len));
    let (mut groups, mut first) = (Vec::new(), 0);
    while let Some(longest) = targets.get(first).map(|target| target.len as usize) {
        let end = targets.len().min(first + WARPS * LETTERS_A_WARP.div_ceil(longest + WARP));
        let mut letters = 0;
        for target in &mut targets[first..end] {
            (target.edge, letters) = (letters, letters + target.len);
        }
        groups.push((std::mem::replace(&mut first, end)..end, letters as usize));
    }
    (targets, groups)
}

impl Cuda<'_> {
    /// Scores the pairs that suit the kernel, unless the scheme does not or the targets are too few.
    pub(in crate::align::scored) fn search(
        &mut self,
        targets: &Side<'_>,
        strands: &[Side<'_>],
    ) -> Result<Option<Searched>> {
        let capability = self.queue.gpu().capability();
        let newest = MODULES.iter().rfind(|(least, _)| *least <= capability).unwrap_or(&MODULES[0]);
        self.search_with(&newest.1, targets, strands)
    }

    pub(super) fn search_with(
        &mut self,
        module: &Module,
        side: &Side<'_>,
        strands: &[Side<'_>],
    ) -> Result<Option<Searched>> {
        let mut queries = Vec::new();
        for strand in strands {
            let letters = strand.on_host()?;
            queries.extend(strand.ranges.iter().map(|own| &letters[own.clone()]));
        }
        let cells = queries.len() * side.count();
        let queries = Vec::from_iter(
            (0..).zip(queries).filter(|(_, own)| (1..=LONGEST_SEARCHED).contains(&own.len())),
        );
        let (targets, target_groups) = target_groups(side);
        if self.tiled.scheme.has_two_gaps() || targets.len() < WARPS || queries.is_empty() {
            return Ok(None);
        }
        let shared_bytes = |lane_rows| {
            BYTE_VALUES as usize + self.codes.count * WARP * lane_rows * size_of::<u32>()
        };
        let kernels = KERNELS.iter().filter(|&&(lane_rows, _)| {
            shared_bytes(lane_rows) <= self.queue.gpu().most_shared_bytes()
        });
        let layouts = kernels.map(|&(lane_rows, kernel)| {
            (Tiles::new(self.codes, &queries, lane_rows), lane_rows, kernel)
        });
        let cheapest = layouts
            .min_by_key(|(tiles, lane_rows, _)| tiles.owners.len() * (lane_rows + STEP_ROWS));
        let Some((tiles, lane_rows, kernel)) = cheapest else { return Ok(None) };
        let shared_bytes = shared_bytes(lane_rows);

        let monitor = self.tiled.engine.monitor();
        monitor.algorithm("Smith-Waterman, two queries in each lane");
        let (most_cells, queue) = (self.most_cells(), &mut *self.queue);
        let (scores, list) = (queue.zeroed::<u32>(cells)?, queue.upload(&targets)?);
        let (rows, owners) = (queue.upload(&tiles.rows)?, queue.upload(&tiles.owners)?);
        let mut all = target_groups
            .iter()
            .flat_map(|targets| tiles.groups.iter().map(move |tiles| (targets, tiles)))
            .peekable();
        while all.peek().is_some() {
            let (mut blocks, mut letters, mut cells) = (Vec::new(), 0, 0);
            while let Some(((targets, own), tiles)) =
                all.next_if(|_| cells < most_cells && letters * size_of::<u64>() < self.memory)
            {
                let [first_target, targets, first_tile, tiles] =
                    [targets.start, targets.len(), tiles.start, tiles.len()]
                        .map(|count| count as u32);
                blocks.push(SearchBlock {
                    edges: letters as u64,
                    first_target,
                    targets,
                    first_tile,
                    tiles,
                });
                (letters, cells) =
                    (letters + own, cells + own * tiles as usize * 2 * WARP * lane_rows);
            }
            let (edges, grid) = (
                queue.alloc::<u64>(letters)?,
                Grid { shared_bytes, ..Grid::new(blocks.len(), SEARCH_THREADS) },
            );
            let blocks = queue.upload(&blocks)?;
            let args = SearchArgs {
                tables: self.tables,
                letters: self.letters[0],
                targets: list.address(),
                blocks: blocks.address(),
                rows: rows.address(),
                owners: owners.address(),
                edges: edges.address(),
                scores: scores.address(),
                width: side.count() as u32,
                one: 1,
            };
            // SAFETY: the targets lie in the side's letters, each block has an edge for each of its
            // letters, and the scores have a cell for each owner and target.
            unsafe { queue.launch(module, kernel, grid, &args) }?;
            queue.finish().and_then(|()| monitor.check())?;
        }
        Ok(Some(Searched { scores: queue.download(scores.span())?, width: side.count() }))
    }
}
