//! How a pair's matrix is cut into strips, as in `band.cuh`, and the room that it takes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::align::layout::{self, FREE_BOTH, FREE_QUERY, FREE_TARGET};
use crate::align::scored::scheme::Scheme;
use crate::align::scored::task::{End, FreeEnds, Task};

pub(super) const WARP: usize = 32;
/// A lane's rows come in words of four.
pub(super) const WORD_ROWS: usize = 4;
pub(super) const MOST_LANE_ROWS: usize = layout::MOST_LANE_ROWS as usize;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EndCell {
    score: i32,
    row: u32,
    column: u32,
}

impl From<EndCell> for End {
    fn from(EndCell { score, row, column }: EndCell) -> Self {
        Self { score: score.into(), row: row as usize, column: column as usize }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BandedPair {
    target: u64,
    query: u64,
    pub(super) edge: u64,
    pub(super) cells: u64,
    pub(super) checkpoints: u64,
    pub(super) ends: u64,
    rows: i32,
    columns: i32,
    low: i32,
    high: i32,
    width: u32,
    pub(super) stride: u32,
    start: u32,
    end: u32,
}

/// A task, or a part of one, with the diagonals to fill. Those include the two corners, and neither
/// sequence is empty.
pub(super) struct Band<'a> {
    pub(super) number: usize,
    pub(super) task: Task<'a>,
    /// The addresses of its letters, and the row and column of the whole matrix at which it starts.
    pub(super) letters: [u64; 2],
    pub(super) origin: [usize; 2],
    pub(super) diagonals: Range<isize>,
    pub(super) lane_rows: usize,
}

impl Band<'_> {
    /// The fewest rows for a lane that need no more strips than `most` do.
    pub(super) fn lane_rows(rows: usize, most: usize) -> usize {
        rows.div_ceil(rows.div_ceil(WARP * most) * WARP).next_multiple_of(WORD_ROWS)
    }

    pub(super) fn height(&self) -> usize {
        WARP * self.lane_rows
    }

    pub(super) fn strips(&self) -> usize {
        self.task.target.len().div_ceil(self.height())
    }

    /// The most columns of a strip.
    pub(super) fn width(&self) -> usize {
        self.task.query.len().min(self.height() + self.diagonals.len())
    }

    /// The columns that a strip takes from the edge above it, counted from 0.
    pub(super) fn inherited(&self, strip: usize) -> Range<usize> {
        let top = strip * self.height();
        let [left, right] = [self.diagonals.start, self.diagonals.end]
            .map(|diagonal| top.saturating_add_signed(diagonal - 1));
        left..right.min(self.task.query.len())
    }

    pub(super) fn edge_len(&self) -> usize {
        if self.strips() > 1 { self.task.query.len() } else { 0 }
    }

    /// Those that it fills, with the steps in which the lanes start and stop.
    pub(super) fn cells(&self) -> usize {
        self.strips() * self.height() * (self.width() + WARP - 1)
    }

    /// The most runs of a path. No two gaps in one sequence are adjacent.
    pub(super) fn most_runs(&self) -> usize {
        2 * self.task.target.len().min(self.task.query.len()) + 1
    }

    /// Whether an alignment may end in any column.
    pub(super) fn seeks(&self) -> bool {
        self.task.end.frees_query()
    }

    /// Whether its places and scores fit the kernels' 32 bits, also when a score is ranked by its row.
    pub(super) fn fits(&self, scheme: &Scheme) -> bool {
        const MOST: usize = 1 << 29;

        let (rows, columns) = (self.task.target.len() + self.height(), self.task.query.len());
        let step = scheme.reward.max(scheme.gap(1)) as usize;
        let letters = match self.task.end {
            FreeEnds::Either | FreeEnds::Anywhere => MOST_LANE_ROWS * rows.min(columns),
            FreeEnds::Target if self.task.start.frees_target() => columns,
            _ => rows + columns,
        };
        (rows + columns).max(letters * step) < MOST
    }

    /// With no room yet.
    pub(super) fn on_gpu(&self) -> BandedPair {
        let bits = |ends: FreeEnds| {
            (FREE_TARGET * u32::from(ends.frees_target()))
                | (FREE_QUERY * u32::from(ends.frees_query()))
                | (FREE_BOTH * u32::from(ends == FreeEnds::Anywhere))
        };
        let (rows, columns) = (self.task.target.len() as isize, self.task.query.len() as isize);
        assert!(self.diagonals.contains(&0) && self.diagonals.contains(&(columns - rows)));
        BandedPair {
            target: self.letters[0] + self.origin[0] as u64,
            query: self.letters[1] + self.origin[1] as u64,
            rows: rows as i32,
            columns: columns as i32,
            low: self.diagonals.start.max(-rows) as i32,
            high: self.diagonals.end.min(columns + 1) as i32,
            width: self.width() as u32,
            start: bits(self.task.start),
            end: bits(self.task.end),
            ..Zeroable::zeroed()
        }
    }
}
