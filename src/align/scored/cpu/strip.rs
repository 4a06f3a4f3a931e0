//! Fills one strip of rows from left to right, in those tiles that a good alignment may cross.
//!
//! A cell is *live* if its score, with the most that the rest could add, reaches the task's least. A
//! tile is filled only if a live cell leads into it, and its edge is handed down only if it has one.
//! Every cell of a good enough alignment is live, so its score is exact.

use std::iter::Peekable;
use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Level;

use super::line::{Lane, Line};
use super::tile::{COLUMNS, Edge, Tile, TileEdges, cell};
use crate::align::scored::scheme::{NO_SCORE, Scheme};
use crate::align::scored::task::{End, FreeEnds, Task};

/// The cells of an edge that are judged together, by the best of them.
const GROUP: usize = 16;
/// The symbols that have a profile at a time, besides those of one tile.
const PROFILES: usize = 256;

/// A task, with its matrix cut into strips.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub(super) level: Level,
    pub(super) scheme: &'a Scheme,
    pub(super) task: Task<'a>,
    /// The rows of a strip.
    pub(super) height: usize,
}

impl Plan<'_> {
    pub(super) fn strips(&self) -> usize {
        self.task.target.len().div_ceil(self.height)
    }

    pub(super) fn tiles(&self) -> usize {
        self.task.query.len().div_ceil(COLUMNS)
    }

    /// Whether a cell with this score is live, or one up to `steps` rows and columns on could be.
    #[inline(always)]
    fn is_live(&self, score: i64, row: usize, column: usize, steps: usize) -> bool {
        let Task { target, query, end, least, .. } = self.task;
        let rest = target.len().checked_sub(row).zip(query.len().checked_sub(column));
        rest.is_some_and(|(rows, columns)| {
            let saved = self.scheme.least_extension() * steps as i64;
            score + end.most_gain(self.scheme, rows, columns) + saved >= least
        })
    }

    pub(super) fn has_live_cell<T: Lane>(&self, edge: &Edge<T>, row: usize) -> bool {
        edge.scores.as_chunks::<GROUP>().0.iter().enumerate().any(|(group, scores)| {
            let best = edge.base + scores.iter().copied().fold(T::LOWEST, T::max).into();
            self.is_live(best, row, edge.tile * COLUMNS + group * GROUP + 1, GROUP)
        })
    }

    /// The live edges of row 0.
    pub(super) fn first_edges<T: Lane>(&self) -> Vec<Edge<T>> {
        let (scheme, start) = (self.scheme, self.task.start);
        let border = |column| start.border(scheme, 0, column);
        let is_live = |&tile: &usize| {
            self.is_live(border(tile * COLUMNS + 1), 0, tile * COLUMNS + 1, COLUMNS)
        };
        let tiles = (0..self.tiles()).take_while(|tile| start.frees_query() || is_live(tile));
        Vec::from_iter(tiles.filter(is_live).map(|tile| {
            let base = border(tile * COLUMNS + 1);
            let less = |penalty| {
                std::array::from_fn(|at| {
                    T::clamped(border(tile * COLUMNS + 1 + at) - base - penalty)
                })
            };
            Edge {
                tile,
                base,
                scores: less(0),
                deletions: scheme.gaps.map(|gap| less(gap.open + gap.extend)),
            }
        }))
    }
}

/// A thread's room for one strip after another.
pub(super) struct Strip<T> {
    pub(super) tile: Tile,
    /// The best end in those that it has filled.
    pub(super) end: End,
    /// The rows that it has letters for, and the symbol of each in the order of the vectors.
    rows: Range<usize>,
    symbols: Vec<Option<u32>>,
    profile: Vec<Line>,
    /// By its low bits, a symbol of the query with the start of its profile.
    starts: [Option<(u32, u32)>; PROFILES],
    lane: PhantomData<T>,
}

impl<T: Lane> Strip<T> {
    pub(super) fn new(plan: &Plan<'_>) -> Self {
        let (tile, end) =
            (Tile::new(plan.height / T::COUNT), End { score: NO_SCORE, row: 0, column: 0 });
        let (rows, symbols, profile, lane) = Default::default();
        Self { tile, end, rows, symbols, profile, starts: [None; PROFILES], lane }
    }

    /// Fills the live tiles of a strip before `tiles`, and gives `take` each with its edge, live or not.
    /// It goes on after `resumed`, which is an earlier tile with its place. `above` then starts at that place.
    pub(super) fn fill(
        &mut self,
        plan: &Plan<'_>,
        strip: usize,
        tiles: usize,
        resumed: Option<&(usize, Tile)>,
        mut above: Peekable<&mut dyn Iterator<Item = Edge<T>>>,
        take: &mut dyn FnMut(&mut Tile, Edge<T>),
    ) {
        let Plan { level, scheme, task, height } = *plan;
        let (top, is_local) = (strip * height, task.start == FreeEnds::Anywhere);
        let mut corner = task.start.border(scheme, top, 0);
        let mut is_entered = plan.is_live(corner, top, 0, height);
        self.tile.clear::<T>();
        let mut tile = 0;
        if let Some((place, saved)) = resumed {
            let edge = above.next_if(|edge| edge.tile == *place);
            corner = edge.map_or(NO_SCORE, |edge| edge.last_score());
            (self.tile, tile, is_entered) = (saved.clone(), place + 1, true);
        } else if is_entered {
            self.enter_from_border(plan, top, corner);
        }
        while tile < tiles {
            let first = tile * COLUMNS;
            let edge = above.next_if(|edge| edge.tile == tile);
            let may_start = is_local && plan.is_live(0, top, first, height + COLUMNS);
            if !(is_entered || edge.is_some() || may_start) {
                let most = FreeEnds::Anywhere.most_gain(
                    scheme,
                    task.target.len() - top,
                    task.query.len() - first,
                );
                let next = above.peek().map_or(tiles, |edge| edge.tile);
                (tile, corner) =
                    (if is_local && most >= task.least { tile + 1 } else { next }, NO_SCORE);
                self.tile.clear::<T>();
                continue;
            }
            let mut edge = edge.unwrap_or_else(|| Edge::empty(tile));
            let next_corner = edge.last_score();
            let columns = first..task.query.len().min(first + COLUMNS);
            let starts = self.profiles(plan, top, columns.clone());
            let inflow = TileEdges {
                scheme,
                profile: &self.profile,
                columns: &starts[..columns.len()],
                corner,
                is_local,
            };
            self.tile.fill(level, &inflow, &mut edge);
            edge.scores[columns.len()..].fill(T::LOWEST);
            self.offer_ends(plan, columns);

            let (segments, base, last) = (self.tile.segments, self.tile.base, first + COLUMNS);
            let mut lanes = self.tile.last_best.lanes::<T>().iter().enumerate().rev();
            is_entered = plan.is_live(next_corner, top, last, 0)
                || lanes.any(|(lane, &best)| {
                    plan.is_live(base + best.into(), top + lane * segments + 1, last, segments)
                });
            take(&mut self.tile, edge);
            (tile, corner) = (tile + 1, next_corner);
        }
    }

    /// Makes column 0 the last column, given its score in the row above the strip.
    fn enter_from_border(&mut self, plan: &Plan<'_>, top: usize, base: i64) {
        let tile = &mut self.tile;
        (tile.base, tile.last_best) = (base, Line::splat(T::default()));
        for segment in 0..tile.segments {
            for lane in 0..T::COUNT {
                let row = top + lane * tile.segments + segment + 1;
                let score = plan.task.start.border(plan.scheme, row, 0) - base;
                tile.last[segment].lanes_mut()[lane] = T::clamped(score);
                for (insertion, gap) in tile.insertions[segment].iter_mut().zip(plan.scheme.gaps) {
                    insertion.lanes_mut()[lane] = T::clamped(score - gap.open - gap.extend);
                }
            }
        }
    }

    /// Where the profile of each of these columns starts. Those that the strip lacks are made.
    fn profiles(&mut self, plan: &Plan<'_>, top: usize, columns: Range<usize>) -> [usize; COLUMNS] {
        let Plan { scheme, task, height, .. } = *plan;
        let (segments, rows) = (self.tile.segments, top..task.target.len().min(top + height));
        if self.rows != rows || self.profile.len() > PROFILES * segments {
            self.symbols.clear();
            for segment in 0..segments {
                let own = (0..T::COUNT).map(|lane| top + lane * segments + segment);
                self.symbols.extend(
                    own.map(|row| (row < rows.end).then(|| task.target.symbol(scheme, row))),
                );
            }
            (self.rows, self.starts) = (rows, [None; PROFILES]);
            self.profile.clear();
        }
        let mut starts = [0; COLUMNS];
        for (start, column) in starts.iter_mut().zip(columns) {
            let symbol = task.query.symbol(scheme, column);
            let known = &mut self.starts[symbol as usize % PROFILES];
            *start = match *known {
                Some((own, start)) if own == symbol => start as usize,
                _ => {
                    let start = self.profile.len();
                    self.profile.resize(start + segments, Line::splat(T::LOWEST));
                    let scores = bytemuck::cast_slice_mut::<_, T>(&mut self.profile[start..]);
                    for (score, target) in scores.iter_mut().zip(&self.symbols) {
                        target.inspect(|&target| {
                            *score = T::clamped(scheme.score(target, symbol).into())
                        });
                    }
                    *known = Some((symbol, start as u32));
                    start
                }
            };
        }
        starts
    }

    /// Compares the ends in the tile that has just been filled with the best so far.
    fn offer_ends(&mut self, plan: &Plan<'_>, columns: Range<usize>) {
        let Self { tile, rows, end, .. } = self;
        let Task { target, query, end: free_ends, least, .. } = plan.task;
        let mut offer = |row: usize, column: usize| {
            let held =
                cell::<T>(&tile.cells, tile.segments, row - rows.start, column - columns.start);
            *end = end.better(End {
                score: tile.base + held.into(),
                row: row + 1,
                column: column + 1,
            });
        };
        let (has_last_row, has_last_column) =
            (rows.end == target.len(), columns.end == query.len());
        if has_last_column && (has_last_row || free_ends.frees_target()) {
            let first = if free_ends.frees_target() { rows.start } else { rows.end - 1 };
            (first..rows.end).for_each(|row| offer(row, columns.end - 1));
        }
        if has_last_row && free_ends.frees_query() {
            columns.clone().for_each(|column| offer(rows.end - 1, column));
        }
        if free_ends != FreeEnds::Anywhere || tile.best < end.score.max(least) {
            return;
        }
        let (best, segments) = (T::clamped(tile.best - tile.base), tile.segments);
        for (index, line) in tile.cells[segments..][..columns.len() * segments].iter().enumerate() {
            if line.lanes::<T>().iter().fold(false, |has_best, &held| has_best | (held == best)) {
                let lane = line.lanes().iter().take_while(|&&held: &&T| held != best).count();
                let row = rows.start + lane * segments + index % segments + 1;
                let own =
                    End { score: tile.best, row, column: columns.start + index / segments + 1 };
                *end = if row <= rows.end { end.better(own) } else { *end };
            }
        }
    }
}
