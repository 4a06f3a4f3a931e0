//! The column between two strips, which one thread may read while another still writes it.

use std::sync::mpsc::{Receiver, Sender};

use crate::align::edit::cpu::myers::Deltas;

/// The rows of one piece of an edge.
pub(super) const ROWS: usize = 64;

/// The pieces that are sent together. They take some 5 µs to compute, and a message a fiftieth.
const MESSAGE: usize = 16;

/// Some rows of a column. Below them, each cell costs one more than the cell above.
#[derive(Clone, Debug)]
pub(super) struct Edge {
    /// A multiple of [`ROWS`], and the cost of the cell in that row.
    pub(super) top: usize,
    pub(super) cost: isize,
    /// The deltas down from there, the first of each piece in its top bit.
    pub(super) pieces: Vec<Deltas<u64>>,
}

impl Edge {
    pub(super) fn first_column() -> Self {
        Self { top: 0, cost: 0, pieces: vec![Deltas::RISING] }
    }

    pub(super) fn piece(&self, index: usize) -> Deltas<u64> {
        self.pieces.get(index).copied().unwrap_or(Deltas::RISING)
    }

    /// The row and the cost at the top of each piece.
    pub(super) fn corners(&self) -> impl Iterator<Item = (usize, isize)> + '_ {
        self.pieces.iter().scan((self.top, self.cost), |corner, piece| {
            let next = (corner.0 + ROWS, corner.1 + piece.sum(u64::MAX));
            Some(std::mem::replace(corner, next))
        })
    }
}

/// The reading end of an edge.
pub(super) struct EdgeReader {
    pub(super) edge: Edge,
    rest: Receiver<Edge>,
}

impl EdgeReader {
    /// Waits for the first pieces. There are none when no path is left.
    pub(super) fn open(rest: Receiver<Edge>) -> Option<Self> {
        Some(Self { edge: rest.recv().ok()?, rest })
    }

    /// Waits until it is known whether the edge has this piece.
    pub(super) fn has(&mut self, index: usize) -> bool {
        while index >= self.edge.pieces.len() {
            let Ok(more) = self.rest.recv() else { return false };
            self.edge.pieces.extend(more.pieces);
        }
        true
    }
}

/// The writing end. It passes on the pieces from the first that is needed to the last.
pub(super) struct EdgeWriter {
    unsent: Edge,
    /// How many of the unsent pieces lie at or above a needed one.
    needed: usize,
    has_begun: bool,
    sender: Sender<Edge>,
}

impl EdgeWriter {
    pub(super) fn new(sender: Sender<Edge>) -> Self {
        let unsent = Edge { top: 0, cost: 0, pieces: Vec::new() };
        Self { unsent, needed: 0, has_begun: false, sender }
    }

    /// Takes the next piece, whose top is at `row` and costs `cost`.
    pub(super) fn push(&mut self, row: usize, cost: isize, piece: Deltas<u64>, is_needed: bool) {
        if is_needed && !self.has_begun {
            (self.unsent.top, self.unsent.cost, self.has_begun) = (row, cost, true);
        }
        if self.has_begun {
            self.unsent.pieces.push(piece);
        }
        if is_needed {
            self.needed = self.unsent.pieces.len();
        }
        if self.needed >= MESSAGE {
            self.send();
        }
    }

    fn send(&mut self) {
        let pieces = self.unsent.pieces.drain(..std::mem::take(&mut self.needed)).collect();
        // The last strip has no reader.
        self.sender.send(Edge { pieces, ..self.unsent }).ok();
    }
}

impl Drop for EdgeWriter {
    fn drop(&mut self) {
        if self.needed > 0 {
            self.send();
        }
    }
}
