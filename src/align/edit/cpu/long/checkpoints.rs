//! What a pass keeps for the walk back, within a cap on memory.
//!
//! While it fits, that is each strip's left edge and a few of its rows. Then it is the left edge
//! of every second strip, every fourth, and so on. The walk recomputes the strips between two
//! kept edges into checkpoints of their own, which may have to do the same.

use std::collections::BTreeMap;
use std::ops::Range;

use super::edge::Edge;

/// Enough to recompute any part of a strip.
pub(super) struct Record {
    pub(super) left: Edge,
    /// The antidiagonal before every so many rounds.
    pub(super) checkpoints: Vec<u64>,
    pub(super) rounds: usize,
}

impl Record {
    fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.left.pieces[..]) + size_of_val(&self.checkpoints[..])
    }
}

pub(super) struct Checkpoints {
    strips: Range<usize>,
    records: BTreeMap<usize, Record>,
    /// Once it is not whole, one strip in so many is kept, without its checkpoints.
    stride: Option<usize>,
    bytes: usize,
    memory: usize,
}

impl Checkpoints {
    pub(super) fn new(strips: Range<usize>, memory: usize) -> Self {
        Self { strips, records: BTreeMap::new(), stride: None, bytes: 0, memory }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.stride.is_none()
    }

    pub(super) fn spare_memory(&self) -> usize {
        self.memory.saturating_sub(self.bytes)
    }

    pub(super) fn add(&mut self, index: usize, record: Record) {
        self.keep(index, record);
        // Half is left to the finer archives. Two edges always stay, so that those get shorter.
        while self.bytes > if self.is_whole() { self.memory } else { self.memory / 2 } {
            let stride = self.stride.map_or(1, |stride| 2 * stride);
            if stride >= self.strips.len() {
                break;
            }
            (self.stride, self.bytes) = (Some(stride), 0);
            for (index, record) in std::mem::take(&mut self.records) {
                self.keep(index, record);
            }
        }
    }

    fn keep(&mut self, index: usize, mut record: Record) {
        if !self.is_whole() {
            record.checkpoints = Vec::new();
        }
        if (index - self.strips.start).is_multiple_of(self.stride.unwrap_or(1)) {
            record.left.pieces.shrink_to_fit();
            record.checkpoints.shrink_to_fit();
            self.bytes += record.bytes();
            self.records.insert(index, record);
        }
    }

    /// Takes out the last strip that was kept.
    pub(super) fn pop(&mut self) -> Option<(usize, Record)> {
        self.records.pop_last().inspect(|(_, record)| self.bytes -= record.bytes())
    }
}
