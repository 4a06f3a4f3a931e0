//! The rows that a count holds: all of them, or the most frequent.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::option::{MEMORY, TOP};
use crate::{Error, Result};

pub(super) struct Selection<S> {
    top: Option<usize>,
    all: Vec<(S, u64)>,
    /// Each with the bytes that it takes.
    best: BinaryHeap<(Reverse<u64>, S, usize)>,
    /// The bytes that are left.
    room: usize,
}

impl<S: Ord> Selection<S> {
    pub(super) fn new(top: Option<usize>, memory: usize) -> Self {
        Self { top, all: Vec::new(), best: BinaryHeap::new(), room: memory }
    }

    /// Takes symbols in ascending order, or in that of the result. Each has so many bytes outside itself.
    #[inline]
    pub(super) fn push(
        &mut self,
        count: u64,
        bytes: usize,
        symbol: impl FnOnce() -> S,
    ) -> Result<()> {
        if self.top == Some(self.best.len()) {
            if self.best.peek().is_none_or(|(Reverse(least), ..)| count <= *least) {
                return Ok(());
            }
            self.room += self.best.pop().map_or(0, |(.., bytes)| bytes);
        }
        let (held, bytes) = (self.all.len() + self.best.len(), bytes + size_of::<(S, u64)>());
        self.room = self.room.checked_sub(bytes).ok_or_else(|| Error::Memory {
            reason: format!(
                "over {held} rows must be held; keep fewer with {TOP}, or raise {MEMORY}"
            ),
        })?;
        match self.top {
            Some(_) => self.best.push((Reverse(count), symbol(), bytes)),
            None => self.all.push((symbol(), count)),
        }
        Ok(())
    }

    pub(super) fn into_rows(mut self) -> Vec<(S, u64)> {
        self.all.extend(
            self.best
                .into_sorted_vec()
                .into_iter()
                .map(|(Reverse(count), symbol, _)| (symbol, count)),
        );
        self.all
    }
}
