//! Cuts the blocks of a text between its lines or words, so that threads can take the whole ones side by side.

use super::chunk::{Chunk, Next};
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Error, Result};

/// A block in three parts.
pub(crate) struct Parts<'a> {
    /// It goes on with what the blocks before left open.
    head: &'a [u8],
    /// `None` if the head does not end in this block.
    pub(crate) middle: Option<&'a [u8]>,
    tail: &'a [u8],
}

impl<'a> Parts<'a> {
    /// `may_cut` is asked about offsets into the block, from 1 to its length.
    pub(crate) fn new(chunk: &Chunk<'a>, may_cut: impl Fn(usize) -> bool) -> Self {
        let (block, is_last) = (chunk.block, chunk.next == Next::End);
        let Some(first) =
            (1..=block.len()).find(|&at| may_cut(at)).or(is_last.then_some(block.len()))
        else {
            return Self { head: block, middle: None, tail: &[] };
        };
        let last = (first..=block.len()).rfind(|&at| is_last || may_cut(at)).unwrap_or(first);
        Self { head: &block[..first], middle: Some(&block[first..last]), tail: &block[last..] }
    }
}

/// What the blocks so far have left open.
pub(crate) struct Carry<'a> {
    open: Vec<u8>,
    source: &'a Source,
    /// What it is called, and the most bytes that it may have.
    unit: &'static str,
    most_bytes: usize,
}

impl<'a> Carry<'a> {
    pub(crate) fn new(source: &'a Source, unit: &'static str, most_bytes: usize) -> Self {
        Self { open: Vec::new(), source, unit, most_bytes }
    }

    /// Takes the ends of the next block, and gives what its head completes.
    pub(crate) fn pass(&mut self, parts: &Parts<'_>) -> Result<Vec<u8>> {
        self.check(self.open.len() + parts.head.len())?;
        self.open.extend_from_slice(parts.head);
        Ok(parts
            .middle
            .map_or(Vec::new(), |_| std::mem::replace(&mut self.open, parts.tail.to_vec())))
    }

    /// Refuses a unit of so many bytes, if they are too many.
    pub(crate) fn check(&self, bytes: usize) -> Result<()> {
        if bytes <= self.most_bytes {
            return Ok(());
        }
        let (name, unit, most) = (self.source.name(), self.unit, self.most_bytes >> 10);
        let reason = format!(
            "{name}: a {unit} must be held whole, and one exceeds {most} KiB; raise {MEMORY}"
        );
        Err(Error::Memory { reason })
    }
}
