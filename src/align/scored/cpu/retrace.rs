//! Traces a long pair back from its checkpoints, in bounded memory.
//!
//! The strips below a checkpoint are filled again, from the last checkpoint to the first. The cell that
//! the traceback has come to is then known, with its score, so few of their tiles are live. Where there
//! are several strips, they get checkpoints of their own, in half as much memory.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::line::{Lane, Line};
use super::strip::{Plan, Strip};
use super::sweep::{Checkpoints, Sweep};
use super::tile::{COLUMNS, Edge, Tile, cell};
use crate::Result;
use crate::align::scored::scheme::NO_SCORE;
use crate::align::scored::task::{FreeEnds, Task};
use crate::align::scored::traceback::{Cells, Traceback};

/// The most tiles of a strip that are kept. More are live only beside a very long insertion.
const MOST_TILES: usize = 256;
const LEAST_TILES: usize = 4;

pub(super) struct Retrace<'a, T> {
    sweep: &'a Sweep<'a>,
    plan: Plan<'a>,
    traceback: &'a mut Traceback,
    room: Strip<T>,
    spares: Vec<Vec<Line>>,
}

impl<'a, T: Lane> Retrace<'a, T> {
    pub(super) fn new(sweep: &'a Sweep<'a>, plan: Plan<'a>, traceback: &'a mut Traceback) -> Self {
        Self { sweep, plan, traceback, room: Strip::new(&plan), spares: Vec::new() }
    }

    /// Goes on up to the strip `first`, which has the edges `top` above it, through later checkpoints.
    pub(super) fn through(
        &mut self,
        first: usize,
        top: &[Edge<T>],
        checkpoints: Checkpoints<T>,
        bytes: usize,
    ) -> Result<()> {
        let mut rows = checkpoints.rows;
        rows.sort_unstable_by_key(|&(strip, _)| strip);
        rows.into_iter().rev().try_for_each(|(strip, edges)| self.up_to(strip, &edges, bytes))?;
        self.up_to(first, top, bytes)
    }

    /// Likewise without checkpoints.
    pub(super) fn up_to(&mut self, first: usize, top: &[Edge<T>], bytes: usize) -> Result<()> {
        let Plan { scheme, task, height, .. } = self.plan;
        if self.traceback.is_done || self.traceback.row <= first * height {
            return Ok(());
        }
        let goal = self.traceback.goal(scheme);
        let (target, query) = (task.target.slice(0..goal.row), task.query.slice(0..goal.column));
        let plan = Plan {
            task: Task { target, query, end: FreeEnds::Neither, least: goal.score, ..task },
            ..self.plan
        };
        let last = plan.strips() - 1;
        if last > first {
            let mut checkpoints = Checkpoints::new(first..last + 1, bytes / 2, 0);
            self.sweep.run(&plan, first..last, top, Some(&mut checkpoints))?;
            return self.through(first, top, checkpoints, bytes / 2);
        }
        self.sweep.engine.monitor().check()?;
        let Self { room, spares, traceback, .. } = self;
        let most_tiles =
            (bytes / (COLUMNS * height * size_of::<T>())).clamp(LEAST_TILES, MOST_TILES);
        let (tiles, held) = (VecDeque::new(), RangeInclusive::new(1, 0));
        let mut cells = StripCells {
            plan: &plan,
            strip: first,
            top,
            room,
            spares,
            tiles,
            held,
            most_tiles,
            saved: Vec::new(),
        };
        cells.refill(plan.tiles() - 1);
        traceback.advance(scheme, &task, &mut cells);
        cells.spares.extend(cells.tiles.into_iter().map(|tile| tile.cells));
        Ok(())
    }
}

struct KeptTile {
    place: usize,
    base: i64,
    cells: Vec<Line>,
}

/// The cells of one strip.
struct StripCells<'a, T> {
    plan: &'a Plan<'a>,
    strip: usize,
    top: &'a [Edge<T>],
    room: &'a mut Strip<T>,
    spares: &'a mut Vec<Vec<Line>>,
    /// All the live ones among the places `held`.
    tiles: VecDeque<KeptTile>,
    held: RangeInclusive<usize>,
    most_tiles: usize,
    /// What every so many tiles hand on, with their places, so that none is filled more than a few times.
    saved: Vec<(usize, Tile)>,
}

impl<T: Lane> StripCells<'_, T> {
    /// Fills the strip up to this tile, and keeps as many tiles before it as it may.
    fn refill(&mut self, last: usize) {
        let Self { plan, strip, top, room, spares, tiles, most_tiles, saved, .. } = self;
        spares.extend(tiles.drain(..).map(|tile| tile.cells));
        saved.truncate(saved.partition_point(|(place, _)| place + *most_tiles <= last));
        let resumed = saved.last().cloned();
        let mut first = resumed.as_ref().map_or(0, |(place, _)| place + 1);
        let edges = top[top.partition_point(|edge| edge.tile + 1 < first)..].iter();
        let live = edges
            .take_while(|edge| edge.tile <= last)
            .filter(|edge| plan.has_live_cell(edge, *strip * plan.height));
        let (above, mut next_saved): (&mut dyn Iterator<Item = Edge<T>>, _) =
            (&mut live.cloned(), None);
        room.fill(plan, *strip, last + 1, resumed.as_ref(), above.peekable(), &mut |tile, edge| {
            if let Some(oldest) = (tiles.len() == *most_tiles).then(|| tiles.pop_front()).flatten()
            {
                first = oldest.place + 1;
                spares.push(oldest.cells);
            }
            let cells = std::mem::take(&mut tile.cells);
            if edge.tile >= *next_saved.get_or_insert(edge.tile + *most_tiles) {
                saved.push((edge.tile, tile.clone()));
                next_saved = None;
            }
            tile.cells = spares.pop().unwrap_or_default();
            tiles.push_back(KeptTile { place: edge.tile, base: tile.base, cells });
        });
        self.held = first..=last;
    }

    fn edge(&self, column: usize) -> Option<(&Edge<T>, usize)> {
        let place =
            self.top.binary_search_by_key(&((column - 1) / COLUMNS), |edge| edge.tile).ok()?;
        Some((&self.top[place], (column - 1) % COLUMNS))
    }
}

impl<T: Lane> Cells for StripCells<'_, T> {
    fn top(&self) -> usize {
        self.strip * self.plan.height
    }

    #[inline(always)]
    fn score(&mut self, row: usize, column: usize) -> i64 {
        let Some(row) = row.checked_sub(self.top() + 1) else {
            return self
                .edge(column)
                .map_or(NO_SCORE, |(edge, at)| edge.base + edge.scores[at].into());
        };
        let place = (column - 1) / COLUMNS;
        if !self.held.contains(&place) {
            self.refill((place + 1).min(self.plan.tiles() - 1));
        }
        // The live tiles are mostly adjacent.
        let adjacent =
            self.tiles.front().and_then(|first| self.tiles.get(place.checked_sub(first.place)?));
        let tile = adjacent
            .filter(|tile| tile.place == place)
            .or_else(|| self.tiles.iter().find(|tile| tile.place == place));
        tile.map_or(NO_SCORE, |tile| {
            tile.base
                + cell::<T>(&tile.cells, self.room.tile.segments, row, (column - 1) % COLUMNS)
                    .into()
        })
    }

    fn deletions(&mut self, column: usize) -> [i64; 2] {
        let edge = self.edge(column).filter(|_| self.strip > 0);
        edge.map_or([NO_SCORE; 2], |(edge, at)| {
            [0, 1].map(|kind| edge.base + edge.deletions[kind][at].into())
        })
    }
}
