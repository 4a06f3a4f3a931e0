//! Scores and traces pairs on a GPU.
//!
//! A first pass finds each end, or for a long global pair a good score within a narrow band. That shows the
//! band which holds every best alignment. A second pass fills it and keeps a byte of each cell, along
//! which the path is traced. Where those would not fit, it keeps some rows, and the CPU traces between them.

mod band;
mod card;
mod codes;
mod fill;
mod search;
#[cfg(test)]
mod tests;

pub(super) use card::{Cuda, GpuOffload};
pub(in crate::align) use codes::Codes;
pub(super) use search::LONGEST_SEARCHED;

use std::ops::Range;

use super::cpu::TaskQueue;
use super::task::{End, FreeEnds, Known, Solved, Task};
use super::traceback::Traceback;
use crate::Result;
use crate::align::cigar::{Edit, pack};
use band::{Band, MOST_LANE_ROWS, WORD_ROWS};
use fill::Kept;

/// Under a watchdog, the most columns of a strip. At an estimated half a microsecond each, they fit one launch.
const WATCHED_WIDTH: usize = 1 << 20;
/// The checkpoints of one pair take up to so many chunks, or 512 MiB.
const CHECKPOINT_CHUNKS: usize = 64;

/// The tasks of one call, and how far each has come.
struct Progress<'a> {
    tasks: &'a [Task<'a>],
    /// The addresses of each one's letters.
    letters: Vec<[u64; 2]>,
    /// `None` once there is a result, or there can be none.
    open: Vec<Option<Known>>,
    solved: Vec<Option<Solved>>,
}

impl Progress<'_> {
    fn finish(&mut self, number: usize, end: End, start: [usize; 2], edits: Range<usize>) {
        self.open[number] = None;
        self.solved[number] =
            (end.score >= self.tasks[number].least).then_some(Solved { end, start, edits });
    }
}

impl Cuda<'_> {
    /// `starts` gives each task's strand, and where its letters start among the targets and among the queries.
    pub(super) fn solve(
        &mut self,
        tasks: &[Task<'_>],
        starts: impl Iterator<Item = (usize, [usize; 2])>,
        known: impl Iterator<Item = Known>,
        mut edits: Option<&mut Vec<Edit>>,
    ) -> Result<Vec<Option<Solved>>> {
        let address = |(strand, [target, query]): (usize, [usize; 2])| {
            [self.letters[0] + target as u64, self.letters[1 + strand] + query as u64]
        };
        let open = known.map(Some).collect();
        let solved = tasks.iter().map(|_| None).collect();
        let mut progress = Progress { tasks, letters: starts.map(address).collect(), open, solved };
        self.tiled.engine.monitor().algorithm("Gotoh, a strip in each warp");
        self.find_ends(&mut progress, edits.is_some())?;
        self.fill_bands(&mut progress, edits.as_deref_mut())?;

        // What is left pairs no letters, or is beyond the kernels.
        let left = Vec::from_iter(
            (0..tasks.len()).filter_map(|number| Some((number, progress.open[number]?))),
        );
        let rest = Vec::from_iter(left.iter().map(|&(number, _)| tasks[number]));
        let known = left.iter().map(|&(_, known)| known);
        let solved = TaskQueue::solve(self.tiled, &rest, known, edits, &|_, _, _| None)?;
        left.into_iter()
            .zip(solved)
            .for_each(|((number, _), solved)| progress.solved[number] = solved);
        Ok(progress.solved)
    }

    /// `None` if the kernels have nothing to do for it, or cannot take it.
    fn band<'a>(
        &self,
        progress: &Progress<'_>,
        number: usize,
        (task, origin, diagonals): (Task<'a>, [usize; 2], Range<isize>),
    ) -> Option<Band<'a>> {
        let (scheme, rows, columns) = (self.tiled.scheme, task.target.len(), task.query.len());
        if rows == 0 || columns == 0 || task.end.most_gain(scheme, rows, columns) < task.least {
            return None;
        }
        // A chunk size that is set low cuts small pairs into strips.
        let lane_rows =
            Band::lane_rows(rows, (self.chunk / 256 * WORD_ROWS).clamp(WORD_ROWS, MOST_LANE_ROWS));
        let band =
            Band { number, task, letters: progress.letters[number], origin, diagonals, lane_rows };
        let suits = band.fits(scheme)
            && (band.width() <= WATCHED_WIDTH || !self.queue.gpu().has_watchdog());
        if !suits {
            self.tiled
                .engine
                .monitor()
                .note("pairs that are too long for the GPU's kernels are scored on the CPU");
        }
        suits.then_some(band)
    }

    fn find_ends(&mut self, progress: &mut Progress<'_>, traces: bool) -> Result<()> {
        let scheme = self.tiled.scheme;
        let bands = progress.tasks.iter().enumerate().filter_map(|(number, task)| {
            let Some(Known::Nothing) = progress.open[number] else { return None };
            if task.end != FreeEnds::Neither {
                let task = task.shortened(scheme);
                return self.band(progress, number, (task, [0, 0], task.all_diagonals()));
            }
            let wide = task.band(task.reach(scheme, task.least)).len().min(task.query.len());
            self.band(progress, number, (*task, [0, 0], task.band(task.likely_reach(scheme))))
                .filter(|narrow| 3 * narrow.width() < wide)
        });
        self.in_batches(bands.collect(), Kept::Nothing, |cuda, bands| {
            let filled = cuda.fill(bands, Kept::Nothing)?;
            for (Band { number, task, .. }, end) in bands.iter().zip(cuda.ends(bands, &filled)?) {
                let known = task.known_from(scheme, end);
                progress.open[*number] = Some(known);
                if let Known::End(end) = known
                    && (end.score < task.least || !traces)
                {
                    progress.finish(*number, end, [0, 0], 0..0);
                }
            }
            Ok(())
        })
    }

    fn fill_bands(
        &mut self,
        progress: &mut Progress<'_>,
        mut edits: Option<&mut Vec<Edit>>,
    ) -> Result<()> {
        let scheme = self.tiled.scheme;
        let bands = progress.tasks.iter().enumerate().filter_map(|(number, task)| {
            let known = match progress.open[number]? {
                Known::Nothing if task.end == FreeEnds::Neither => Known::AtLeast(task.least),
                known => known,
            };
            self.band(progress, number, task.enclosed(scheme, known)?)
        });
        let kept = if edits.is_some() { Kept::Cells } else { Kept::Nothing };
        self.in_batches(bands.collect(), kept, |cuda, bands| {
            let mut finish = |band: &Band<'_>, score, [row, column]: [usize; 2], edits| {
                let (Band { number, task, .. }, [top, left]) = (band, band.origin);
                let end =
                    End { score, row: top + task.target.len(), column: left + task.query.len() };
                progress.finish(*number, end, [top + row, left + column], edits);
            };
            match (edits.as_deref_mut(), bands) {
                (None, _) => {
                    let filled = cuda.fill(bands, kept)?;
                    bands
                        .iter()
                        .zip(cuda.ends(bands, &filled)?)
                        .for_each(|(band, end)| finish(band, end.score, [0, 0], 0..0));
                }
                (Some(edits), [band]) if kept.bytes(band) > cuda.memory => {
                    let (score, Traceback { row, column, runs, .. }) =
                        cuda.trace_from_checkpoints(band)?;
                    finish(band, score, [row, column], pack(runs.into_iter().rev(), edits));
                }
                (Some(edits), _) => {
                    let (filled, before) = (cuda.fill(bands, kept)?, edits.len());
                    for (band, path) in bands.iter().zip(cuda.paths(bands, &filled, edits)?) {
                        let start = before + path.place as usize;
                        finish(
                            band,
                            path.score.into(),
                            [path.row as usize, path.column as usize],
                            start..start + path.len as usize,
                        );
                    }
                }
            }
            Ok(())
        })
    }

    /// The score of the corner, and the path from there if it scores the band's least.
    fn trace_from_checkpoints(&mut self, band: &Band<'_>) -> Result<(i64, Traceback)> {
        let (tiled, bands) = (self.tiled, std::slice::from_ref(band));
        let room =
            self.memory.min(tiled.memory / 2).min(self.chunk.saturating_mul(CHECKPOINT_CHUNKS));
        let stride = Kept::Checkpoints(1).bytes(band).div_ceil(room.max(1)).min(band.strips());
        let filled = self.fill(bands, Kept::Checkpoints(stride))?;
        let (end, mut traceback) = (self.ends(bands, &filled)?[0], Traceback::default());
        if end.score >= band.task.least {
            tiled.engine.monitor().algorithm("a traceback on the CPU, from the GPU's checkpoints");
            let mut rows = (1..band.strips().div_ceil(stride)).rev().map(|index| {
                let (first, cells) = self.checkpoint(band, &filled, index - 1, index * stride)?;
                Ok((index * stride, first, cells))
            });
            tiled.trace(&band.task, end, band.height(), &mut rows, &mut traceback)?;
        }
        Ok((end.score, traceback))
    }

    /// Gives `take` bands that one kernel fills, with about as many strips, and that fit the memory together.
    fn in_batches<'a>(
        &mut self,
        mut bands: Vec<Band<'a>>,
        kept: Kept,
        mut take: impl FnMut(&mut Self, &[Band<'a>]) -> Result<()>,
    ) -> Result<()> {
        let class = |band: &Band<'_>| (band.lane_rows, band.strips().ilog2());
        if !bands.is_sorted_by_key(class) {
            bands.sort_by_cached_key(class);
        }
        for mut rest in bands.chunk_by(|one, other| class(one) == class(other)) {
            while !rest.is_empty() {
                let (mut bytes, mut cells) = (0, 0);
                let fits = |band: &&Band<'_>| {
                    (bytes, cells) =
                        (bytes + kept.bytes(band), cells + band.height() * band.width());
                    bytes <= self.memory && cells <= self.most_cells()
                };
                let count = rest.iter().take_while(fits).count().max(1);
                self.tiled.engine.monitor().check()?;
                take(self, rest.split_off(..count).unwrap_or_default())?;
            }
        }
        Ok(())
    }
}
