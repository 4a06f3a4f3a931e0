//! Gotoh's recurrence in one tile of a pair's matrix, a column at a time.
//!
//! The rows are striped (Farrar 2007), so that one look-up scores a column under any matrix. With three
//! segments, the vectors hold these rows:
//!
//! ```text
//!              lane 0   1   2   ...
//! segment 0         0   3   6
//! segment 1         1   4   7
//! segment 2         2   5   8
//! ```
//!
//! A first pass down the segments finds the deletions within each lane. A prefix scan carries them
//! across the lanes (Daily and others 2015), and a second pass applies them.
//!
//! A lane holds a score less the tile's base, which is the best score that enters it. Neighbouring cells
//! differ little, so the true scores all fit, and a lane that saturates scores its cell too low.

use fearless_simd::{Level, dispatch, prelude::*};

use super::line::{Lane, Line};
use crate::align::scored::scheme::{NO_SCORE, Scheme};

/// The columns of a tile. Whole tiles are left out of a matrix, so this is how closely a band is followed.
pub(super) const COLUMNS: usize = 64;

/// The last row of a tile.
#[derive(Clone)]
pub(super) struct Edge<T> {
    /// The tile's place in its strip.
    pub(super) tile: usize,
    pub(super) base: i64,
    pub(super) scores: [T; COLUMNS],
    /// Of a deletion that ends in the next row, under each cost.
    pub(super) deletions: [[T; COLUMNS]; 2],
}

impl<T: Lane> Edge<T> {
    pub(super) fn empty(tile: usize) -> Self {
        let lowest = [T::LOWEST; COLUMNS];
        Self { tile, base: NO_SCORE, scores: lowest, deletions: [lowest; 2] }
    }

    pub(super) fn last_score(&self) -> i64 {
        self.base + self.scores[COLUMNS - 1].into()
    }
}

/// The tile that was filled last, and what it hands to the next.
#[derive(Clone)]
pub(super) struct Tile {
    pub(super) base: i64,
    pub(super) segments: usize,
    /// The segments of each column, behind those of the column before the tile.
    pub(super) cells: Vec<Line>,
    /// The last column, and the insertions that end in the next, under each cost.
    pub(super) last: Vec<Line>,
    pub(super) insertions: Vec<[Line; 2]>,
    /// The best score of each lane in the last column, and that of the whole tile.
    pub(super) last_best: Line,
    pub(super) best: i64,
}

/// What a tile is filled from.
pub(super) struct TileEdges<'a> {
    pub(super) scheme: &'a Scheme,
    /// The segments of scores for some symbols, and where those of each column start.
    pub(super) profile: &'a [Line],
    pub(super) columns: &'a [usize],
    /// The score of the cell before the first of the edge above.
    pub(super) corner: i64,
    pub(super) is_local: bool,
}

/// Whether every score in a tile of so many rows is within a lane's reach of two bases.
pub(super) fn fits<T: Lane>(scheme: &Scheme, rows: usize) -> bool {
    let [short, long] = scheme.gaps;
    let spread = 3 * short.open.max(long.open)
        + (rows + COLUMNS + 3) as i64 * (short.extend + scheme.reward);
    2 * spread + scheme.penalty < T::HIGHEST.into()
}

impl Tile {
    pub(super) fn new(segments: usize) -> Self {
        let line = Line::splat(0u8);
        let (last, insertions) = (vec![line; segments], vec![[line; 2]; segments]);
        Self {
            base: NO_SCORE,
            segments,
            cells: Vec::new(),
            last,
            insertions,
            last_best: line,
            best: NO_SCORE,
        }
    }

    /// Leaves the next tile nothing from its left.
    pub(super) fn clear<T: Lane>(&mut self) {
        let lowest = Line::splat(T::LOWEST);
        (self.base, self.last_best) = (NO_SCORE, lowest);
        self.last.fill(lowest);
        self.insertions.fill([lowest; 2]);
    }

    /// Fills the next tile, and turns the edge above it into its own.
    pub(super) fn fill<T: Lane>(
        &mut self,
        level: Level,
        inflow: &TileEdges<'_>,
        edge: &mut Edge<T>,
    ) {
        self.cells.resize((COLUMNS + 1) * self.segments, Line::splat(0u8));
        dispatch!(level, simd => match inflow.scheme.has_two_gaps() {
            false => self.fill_columns::<_, T, 1>(simd, inflow, edge),
            true => self.fill_columns::<_, T, 2>(simd, inflow, edge),
        });
    }

    /// Takes the best score that enters for the base of all that does.
    #[inline(always)]
    fn rebase<S: Simd, T: Lane>(&mut self, simd: S, inflow: &TileEdges<'_>, edge: &mut Edge<T>) {
        let left = self.last_best.load::<S, T::Vector<S>>(simd).reduce_max();
        let above = edge.scores.into_iter().fold(T::LOWEST, T::max);
        let start = if inflow.is_local { 0 } else { NO_SCORE };
        let base =
            (self.base + left.into()).max(edge.base + above.into()).max(inflow.corner).max(start);
        // A shift beyond the lanes' range leaves nothing that matters.
        let shift_of = |old: i64| {
            let most = if old - base < T::LOWEST.into() { T::LOWEST } else { T::HIGHEST };
            (T::clamped(old - base), most)
        };
        let (shift, most) = shift_of(self.base);
        for line in self.last.iter_mut().chain(self.insertions.as_flattened_mut()) {
            line.store(line.load::<S, T::Vector<S>>(simd).saturating_add(shift).min(most));
        }
        let (shift, most) = shift_of(edge.base);
        let [short, long] = &mut edge.deletions;
        for row in [&mut edge.scores, short, long] {
            for lanes in row.chunks_exact_mut(T::COUNT) {
                T::Vector::<S>::from_slice(simd, lanes)
                    .saturating_add(shift)
                    .min(most)
                    .store_slice(lanes);
            }
        }
        (self.base, edge.base) = (base, base);
    }

    #[inline(always)]
    fn fill_columns<S: Simd, T: Lane, const GAPS: usize>(
        &mut self,
        simd: S,
        inflow: &TileEdges<'_>,
        edge: &mut Edge<T>,
    ) {
        self.rebase(simd, inflow, edge);
        let (segments, gaps, last_lane) = (self.segments, inflow.scheme.gaps, T::COUNT - 1);
        let splat = |score: i64| T::Vector::<S>::splat(simd, T::clamped(score));
        let (firsts, furthers) =
            (gaps.map(|gap| splat(gap.open + gap.extend)), gaps.map(|gap| splat(gap.extend)));
        // With these added, a deletion keeps its score from lane to lane.
        let ramps = gaps.map(|gap| {
            T::Vector::<S>::from_fn(simd, |lane| {
                T::clamped(gap.extend * ((lane + 1) * segments) as i64)
            })
        });
        let across = gaps.map(|gap| splat(gap.extend * segments as i64));
        let (lowest, floor) =
            (splat(NO_SCORE), splat(if inflow.is_local { -self.base } else { NO_SCORE }));
        let (mut corner, mut best) = (T::clamped(inflow.corner - self.base), lowest);

        let (mut before, rest) = self.cells.split_at_mut(segments);
        before.copy_from_slice(&self.last);
        let mut bottom: T::Vector<S> = before[segments - 1].load(simd);
        for (index, (column, &start)) in
            rest.chunks_exact_mut(segments).zip(inflow.columns).take(COLUMNS).enumerate()
        {
            let mut diagonal = T::shifted(bottom, corner);
            corner = edge.scores[index];
            let mut deletions = [lowest; GAPS];
            let inputs =
                before.iter().zip(&inflow.profile[start..][..segments]).zip(&self.insertions);
            for (cell, ((left, pair), insertions)) in column.iter_mut().zip(inputs) {
                let mut score =
                    diagonal.saturating_add(pair.load::<S, T::Vector<S>>(simd)).max(floor);
                for insertion in &insertions[..GAPS] {
                    score = score.max(insertion.load::<S, T::Vector<S>>(simd));
                }
                // A deletion never follows another.
                let before_deletion = score;
                for kind in 0..GAPS {
                    score = score.max(deletions[kind]);
                    let longer = deletions[kind].saturating_sub(furthers[kind]);
                    deletions[kind] = longer.max(before_deletion.saturating_sub(firsts[kind]));
                }
                cell.store(score);
                diagonal = left.load(simd);
            }

            for kind in 0..GAPS {
                let leaving = deletions[kind].saturating_add(ramps[kind]);
                let entering = T::prefix_maximum(leaving, edge.deletions[kind][index]);
                edge.deletions[kind][index] =
                    entering.max(leaving).saturating_sub(ramps[kind])[last_lane];
                deletions[kind] = entering.saturating_sub(ramps[kind] - across[kind]);
            }

            for (cell, insertions) in column.iter_mut().zip(&mut self.insertions) {
                bottom = cell.load(simd);
                for kind in 0..GAPS {
                    bottom = bottom.max(deletions[kind]);
                    deletions[kind] = deletions[kind].saturating_sub(furthers[kind]);
                }
                for kind in 0..GAPS {
                    let longer = insertions[kind]
                        .load::<S, T::Vector<S>>(simd)
                        .saturating_sub(furthers[kind]);
                    insertions[kind].store(longer.max(bottom.saturating_sub(firsts[kind])));
                }
                cell.store(bottom);
                best = best.max(bottom);
            }
            edge.scores[index] = bottom[last_lane];
            before = column;
        }

        self.last.copy_from_slice(before);
        let mut last_best = lowest;
        for line in &self.last {
            last_best = last_best.max(line.load::<S, T::Vector<S>>(simd));
        }
        self.last_best.store(last_best);
        self.best = self.base + best.reduce_max().into();
        if GAPS == 1 {
            edge.deletions[1] = edge.deletions[0];
        }
    }
}

/// The score less the base in a row and a column of a tile's cells, both of which count from 0.
#[inline(always)]
pub(super) fn cell<T: Lane>(cells: &[Line], segments: usize, row: usize, column: usize) -> T {
    let (lane, segment) = (row as u32 / segments as u32, row as u32 % segments as u32);
    cells[(column + 1) * segments + segment as usize].lanes()[lane as usize]
}
