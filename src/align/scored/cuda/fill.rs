//! Launches `fill.cuh` and `trace.cuh` on a batch of bands.

use std::ffi::CStr;

use bytemuck::{Pod, Zeroable};

use super::band::{Band, BandedPair, EndCell, WARP, WORD_ROWS};
use super::card::Cuda;
use super::codes::CodeTables;
use crate::Result;
use crate::align::cigar::Edit;
use crate::align::layout::THREADS;
use crate::align::scored::cpu::EdgeCell;
use crate::align::scored::task::End;
use crate::engine::cuda::{Buffer, Grid, Module, module};

static MODULE: Module = module!("align_scored");
/// By whether they seek an end in every column, by the costs of gaps, and by a lane's words.
const KERNELS: [[[&CStr; 4]; 2]; 2] = [
    [
        [c"fill_4_1", c"fill_8_1", c"fill_12_1", c"fill_16_1"],
        [c"fill_4_2", c"fill_8_2", c"fill_12_2", c"fill_16_2"],
    ],
    [
        [c"seek_4_1", c"seek_8_1", c"seek_12_1", c"seek_16_1"],
        [c"seek_4_2", c"seek_8_2", c"seek_12_2", c"seek_16_2"],
    ],
];

/// The warps that a multiprocessor runs at once, and those that it runs without slowing each other.
const WARPS_A_MULTIPROCESSOR: usize = 16;
const SCHEDULERS: usize = 4;
/// A strip starts so many columns after the one above it, at least.
const LAG: usize = 2 * WARP;
/// The most strips of one pair in a launch. Their lags add up, however narrow they are, and their tags must differ.
const MOST_STRIPS: usize = 8 << 10;

#[repr(C)]
struct FillArgs {
    tables: CodeTables,
    pairs: u64,
    drawn: u64,
    count: u32,
    first_strip: u32,
    tickets: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TracedPath {
    pub(super) score: i32,
    pub(super) place: u32,
    pub(super) len: u32,
    pub(super) row: u32,
    pub(super) column: u32,
}

#[repr(C)]
struct PathArgs {
    tables: CodeTables,
    pairs: u64,
    paths: u64,
    scratch: u64,
    edits: u64,
    count: u32,
    lane_rows: u32,
}

/// What is kept of the cells.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kept {
    Nothing,
    Cells,
    /// The edge above every so many strips.
    Checkpoints(usize),
}

impl Kept {
    /// In words of 8 bytes.
    fn len(self, band: &Band<'_>) -> usize {
        match self {
            Self::Nothing => 0,
            Self::Cells => band.cells() / size_of::<u64>(),
            Self::Checkpoints(stride) => (band.strips() - 1) / stride * band.width(),
        }
    }

    /// The device memory that a band takes.
    pub(super) fn bytes(self, band: &Band<'_>) -> usize {
        let runs = if self == Self::Cells { 2 * band.most_runs() } else { 0 };
        (self.len(band) + band.edge_len()) * size_of::<u64>()
            + band.strips() * size_of::<EndCell>()
            + runs * size_of::<Edit>()
            + size_of::<BandedPair>()
    }
}

/// What a fill leaves on the GPU.
pub(super) struct Filled {
    pairs: Buffer<BandedPair>,
    ends: Buffer<EndCell>,
    kept: Buffer<u64>,
}

impl Cuda<'_> {
    /// The bands must all fit the kernels, and agree in a lane's rows and in whether they seek. Only those
    /// that do not seek can keep their cells.
    pub(super) fn fill(&mut self, bands: &[Band<'_>], kept: Kept) -> Result<Filled> {
        let (scheme, first) = (self.tiled.scheme, &bands[0]);
        assert!(
            bands
                .iter()
                .all(|band| (band.lane_rows, band.seeks()) == (first.lane_rows, first.seeks()))
        );
        let sum = |each: &dyn Fn(&Band<'_>) -> usize| bands.iter().map(each).sum::<usize>();
        let edges = self.queue.zeroed::<u64>(sum(&|band| band.edge_len()))?;
        let ends = self.queue.alloc::<EndCell>(sum(&|band| band.strips()))?;
        let room = self.queue.alloc::<u64>(sum(&|band| kept.len(band)))?;
        let mut next = [edges.address(), ends.address(), room.address()];
        let pairs = Vec::from_iter(bands.iter().map(|band| {
            let mut pair = band.on_gpu();
            (pair.edge, pair.ends) = (next[0], next[1]);
            match kept {
                Kept::Nothing => {}
                Kept::Cells => pair.cells = next[2],
                Kept::Checkpoints(stride) => {
                    (pair.checkpoints, pair.stride) = (next[2], stride as u32)
                }
            }
            next[0] += (band.edge_len() * size_of::<u64>()) as u64;
            next[1] += (band.strips() * size_of::<EndCell>()) as u64;
            next[2] += (kept.len(band) * size_of::<u64>()) as u64;
            pair
        }));
        let pairs = self.queue.upload(&pairs)?;

        let kernel = KERNELS[usize::from(first.seeks())][usize::from(scheme.has_two_gaps())]
            [first.lane_rows / WORD_ROWS - 1];
        let strips = bands.iter().map(Band::strips).fold(0, usize::max);
        let gpu = self.queue.gpu();
        // Fewer strips than keep the card busy would make a launch no shorter.
        let least = gpu.multiprocessors()
            * if gpu.has_watchdog() { SCHEDULERS } else { WARPS_A_MULTIPROCESSOR };
        let at_once = self.most_cells() / sum(&|band| band.height() * (band.width() + LAG));
        let at_once = at_once.max(least / bands.len()).clamp(1, MOST_STRIPS);
        let busy = sum(&|band| band.strips().min(at_once).min(band.width().div_ceil(LAG)));
        let warps = busy.min(gpu.multiprocessors() * WARPS_A_MULTIPROCESSOR);
        for first_strip in (0..strips).step_by(at_once) {
            if first_strip > 0 {
                self.queue.finish().and_then(|()| self.tiled.engine.monitor().check())?;
                (self.tiled.report)(first_strip as f64 / strips as f64);
            }
            let drawn = self.queue.zeroed::<u32>(1)?;
            let args = FillArgs {
                tables: self.tables,
                pairs: pairs.address(),
                drawn: drawn.address(),
                count: bands.len() as u32,
                first_strip: first_strip as u32,
                tickets: (at_once.min(strips - first_strip) * bands.len()) as u32,
            };
            let grid = Grid::new((warps * WARP).div_ceil(THREADS as usize), THREADS);
            // SAFETY: each band lies within its letters, and has the room that was summed above.
            unsafe { self.queue.launch(&MODULE, kernel, grid, &args) }?;
        }
        Ok(Filled { pairs, ends, kept: room })
    }

    /// The best end of each band.
    pub(super) fn ends(&mut self, bands: &[Band<'_>], filled: &Filled) -> Result<Vec<End>> {
        let mut cells = self.queue.download(filled.ends.span())?.into_iter().map(End::from);
        let best = |band: &Band<'_>| {
            cells.by_ref().take(band.strips()).reduce(End::better).expect("it has a strip")
        };
        Ok(bands.iter().map(best).collect())
    }

    /// The path of each band that scores its least, from the cells that were kept. Its place counts among
    /// the edits that are appended.
    pub(super) fn paths(
        &mut self,
        bands: &[Band<'_>],
        filled: &Filled,
        edits: &mut Vec<Edit>,
    ) -> Result<Vec<TracedPath>> {
        let (queue, mut runs) = (&mut *self.queue, 0);
        let paths = queue.upload(&Vec::from_iter(bands.iter().map(|band| {
            runs += band.most_runs();
            let score = band.task.least.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
            TracedPath { score, place: runs as u32, ..Zeroable::zeroed() }
        })))?;
        let (scratch, joined) = (queue.alloc::<Edit>(runs)?, queue.alloc::<Edit>(1 + runs)?);
        queue.write(joined.span().slice(0..1), &[0])?;
        let args = PathArgs {
            tables: self.tables,
            pairs: filled.pairs.address(),
            paths: paths.address(),
            scratch: scratch.address(),
            edits: joined.address(),
            count: bands.len() as u32,
            lane_rows: bands[0].lane_rows as u32,
        };
        // SAFETY: a walk reads only cells that were filled, and both lists have room for its most runs.
        unsafe {
            queue.launch(
                &MODULE,
                c"paths",
                Grid::new(bands.len().div_ceil(WARP), WARP as u32),
                &args,
            )
        }?;
        let paths = queue.download(paths.span())?;
        let len: usize = paths.iter().map(|path| path.len as usize).sum();
        queue.append(joined.span().slice(1..1 + len), edits).map(|()| paths)
    }

    /// The edge above one strip of a lone band, of which it is checkpoint `index`, with its first column.
    pub(super) fn checkpoint(
        &mut self,
        band: &Band<'_>,
        filled: &Filled,
        index: usize,
        strip: usize,
    ) -> Result<(usize, Vec<EdgeCell>)> {
        let (columns, start) = (band.inherited(strip), index * band.width());
        let entries =
            self.queue.download(filled.kept.span().slice(start..start + columns.len()))?;
        let cell = |entry: u64| {
            let score = i64::from(entry as i32);
            EdgeCell {
                score,
                deletions: [32, 40].map(|shift| score - i64::from((entry >> shift) as u8)),
            }
        };
        Ok((columns.start, entries.into_iter().map(cell).collect()))
    }
}
