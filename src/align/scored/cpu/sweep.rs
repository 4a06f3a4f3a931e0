//! Fills the strips of a matrix from top to bottom, on several threads, and keeps some of their edges.
//!
//! Each thread claims the next strip, and follows a few tiles behind the thread that has the one above.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::channel;

use super::line::Lane;
use super::strip::{Plan, Strip};
use super::tile::{COLUMNS, Edge};
use crate::align::Report;
use crate::align::scored::task::End;
use crate::engine::lock;
use crate::{Engine, Result};

/// The edges that are handed down at a time. Waking a thread takes as long as a few tiles do.
pub(super) const EDGES_AT_ONCE: usize = 64;

/// The live edges above evenly spaced strips, from which a traceback can fill those strips again.
pub(super) struct Checkpoints<T> {
    /// Each strip with the edges above it, in any order.
    pub(super) rows: Vec<(usize, Vec<Edge<T>>)>,
    /// Those that a traceback may come to.
    strips: Range<usize>,
    stride: usize,
    edges: usize,
    most_edges: usize,
}

impl<T> Checkpoints<T> {
    /// It expects rows of so many columns.
    pub(super) fn new(strips: Range<usize>, bytes: usize, width: usize) -> Self {
        let most_edges = bytes / size_of::<Edge<T>>();
        let mut stride = 1;
        while strips.len() / stride * (width / COLUMNS) > most_edges && 2 * stride < strips.len() {
            stride *= 2;
        }
        Self { rows: Vec::new(), strips, stride, edges: 0, most_edges }
    }

    fn wants(&self, strip: usize) -> bool {
        strip < self.strips.end && (strip - self.strips.start).is_multiple_of(self.stride)
    }

    /// When they outgrow their memory, every other one is dropped, as long as one remains.
    fn add(&mut self, strip: usize, edges: Vec<Edge<T>>) {
        if self.wants(strip) {
            self.edges += edges.len() + 1;
            self.rows.push((strip, edges));
        }
        while self.edges > self.most_edges && 2 * self.stride < self.strips.len() {
            self.stride *= 2;
            let mut rows = std::mem::take(&mut self.rows);
            rows.retain(|&(strip, _)| self.wants(strip));
            (self.edges, self.rows) = (rows.iter().map(|(_, edges)| edges.len() + 1).sum(), rows);
        }
    }
}

/// What a sweep has found.
pub(super) struct Swept {
    /// The best end that it has met. If that is below the task's least, it may be scored too low.
    pub(super) end: End,
    /// The last row that has a live cell, to within a strip.
    pub(super) last_live_row: usize,
}

pub(super) struct Sweep<'a> {
    pub(super) engine: &'a Engine,
    pub(super) threads: usize,
    pub(super) report: Report<'a>,
}

impl Sweep<'_> {
    /// `top` has the edges above the first of the strips.
    pub(super) fn run<T: Lane>(
        &self,
        plan: &Plan<'_>,
        strips: Range<usize>,
        top: &[Edge<T>],
        checkpoints: Option<&mut Checkpoints<T>>,
    ) -> Result<Swept> {
        let (sender, first) = channel();
        let is_live = |edge: &&Edge<T>| plan.has_live_cell(edge, strips.start * plan.height);
        _ = sender.send(Vec::from_iter(top.iter().filter(is_live).cloned()));
        drop(sender);
        let shared = Mutex::new((strips.clone(), first, checkpoints));
        let claim = || {
            let (strips, last, checkpoints) = &mut *lock(&shared);
            let (strip, (below, next)) = (strips.next()?, channel());
            let is_kept = checkpoints.as_ref().is_some_and(|all| all.wants(strip + 1));
            Some((strip, std::mem::replace(last, next), below, is_kept))
        };
        let take_strips = |_| {
            let (mut room, mut last_live_row) = (Strip::new(plan), 0);
            while let Some((strip, above, below, is_kept)) = claim() {
                self.engine.monitor().check()?;
                let (bottom, mut held, mut kept) =
                    ((strip + 1) * plan.height, Vec::new(), Vec::new());
                let above: &mut dyn Iterator<Item = Edge<T>> = &mut above.into_iter().flatten();
                room.fill(plan, strip, plan.tiles(), None, above.peekable(), &mut |_, edge| {
                    if plan.has_live_cell(&edge, bottom) {
                        kept.extend(is_kept.then(|| edge.clone()));
                        held.push(edge);
                        last_live_row = bottom;
                    }
                    if held.len() == EDGES_AT_ONCE {
                        _ = below
                            .send(std::mem::replace(&mut held, Vec::with_capacity(EDGES_AT_ONCE)));
                    }
                });
                _ = below.send(held);
                drop(below);
                kept.shrink_to_fit();
                lock(&shared)
                    .2
                    .iter_mut()
                    .filter(|_| is_kept)
                    .for_each(|all| all.add(strip + 1, std::mem::take(&mut kept)));
                (self.report)((strip - strips.start) as f64 / strips.len() as f64);
            }
            Ok(Swept { end: room.end, last_live_row })
        };
        let swept = self.engine.on_threads(self.threads.min(strips.len()).max(1), take_strips);
        let merge = |all: Result<Swept>, own: Result<Swept>| {
            let (all, own) = (all?, own?);
            Ok(Swept {
                end: all.end.better(own.end),
                last_live_row: all.last_live_row.max(own.last_live_row),
            })
        };
        swept.into_iter().reduce(merge).expect("there is a thread")
    }
}
