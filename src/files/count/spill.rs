//! Sorted lists of keys and counts in temporary files, and their merge.
//!
//! A list is a row of blocks. Each has its first and last key and its size, and then for each key
//! the step from the one before and the count, in groups of seven bits. The merge reads the blocks
//! of all lists in the order of their first keys, and hands them out in stretches of ascending
//! ranges, so that threads can unpack and join them side by side.

use std::io::{self, BufReader, Read, Seek, Write};
use std::sync::Arc;

use tempfile::SpooledTempFile;

use crate::count::wide::Counted;
use crate::count::wide::table::Extent;

/// The most lists that are merged at once.
pub(super) const FAN_IN: usize = 32;
/// With these two, a stretch takes a few MiB, the least that a thread has.
const BLOCK_KEYS: usize = 256;
const STRETCH_BLOCKS: usize = 3 * FAN_IN;

/// Appends the blocks for some keys.
pub(super) fn pack(counted: &Counted, out: &mut Vec<u8>) {
    for (keys, counts) in counted.keys.chunks(BLOCK_KEYS).zip(counted.counts.chunks(BLOCK_KEYS)) {
        let (mut packed, mut len, mut last) = ([0; BLOCK_KEYS * 20], 0, keys[0]);
        let mut put = |mut number: u64| {
            while number >= 0x80 {
                (packed[len], len, number) = (number as u8 | 0x80, len + 1, number >> 7);
            }
            (packed[len], len) = (number as u8, len + 1);
        };
        for (&key, &count) in keys.iter().zip(counts) {
            put(key - std::mem::replace(&mut last, key));
            put(count);
        }
        out.extend_from_slice(bytemuck::bytes_of(&[keys[0], last, len as u64]));
        out.extend_from_slice(&packed[..len]);
    }
}

struct Block {
    extent: Extent,
    packed: Vec<u8>,
}

impl Block {
    fn entries(&self) -> impl Iterator<Item = (u64, u64)> {
        let (mut bytes, mut key) = (self.packed.iter(), self.extent.low);
        let mut take = move || {
            let mut number = 0;
            for shift in (0..u64::BITS).step_by(7) {
                let byte = bytes.next()?;
                number |= u64::from(byte & 0x7f) << shift;
                if *byte < 0x80 {
                    break;
                }
            }
            Some(number)
        };
        std::iter::from_fn(move || {
            key += take()?;
            Some((key, take()?))
        })
    }
}

/// One list. Its file has no name, and so is gone however the process ends.
pub(super) struct Spill {
    file: SpooledTempFile,
    len: u64,
    /// How many merges its keys have been through.
    pub(super) generation: u32,
}

impl Spill {
    pub(super) fn new(file: SpooledTempFile, generation: u32) -> Self {
        Self { file, len: 0, generation }
    }

    pub(super) fn append(&mut self, blocks: &[u8]) -> io::Result<()> {
        self.len += blocks.len() as u64;
        self.file.write_all(blocks)
    }
}

/// A list that is being read.
struct Cursor<'a> {
    rest: BufReader<&'a mut SpooledTempFile>,
    left: u64,
    next: Option<Block>,
    /// Those of the stretch at hand.
    blocks: Vec<Arc<Block>>,
}

impl Cursor<'_> {
    fn advance(&mut self) -> io::Result<()> {
        self.blocks.extend(self.next.take().map(Arc::new));
        if self.left > 0 {
            let mut header = [0u64; 3];
            self.rest.read_exact(bytemuck::bytes_of_mut(&mut header))?;
            let [low, high, len] = header;
            let mut packed = vec![0; len as usize];
            self.rest.read_exact(&mut packed)?;
            self.left -= size_of_val(&header) as u64 + len;
            self.next = Some(Block { extent: Extent { low, high }, packed });
        }
        Ok(())
    }
}

/// A range of keys, and the blocks that reach into it, list by list.
pub(super) struct Stretch {
    pub(super) extent: Extent,
    blocks: Vec<Arc<Block>>,
}

impl Stretch {
    pub(super) fn count(&self, entries: &mut Vec<(u64, u64)>, counted: &mut Counted) {
        let range = self.extent.low..=self.extent.high;
        entries.clear();
        for block in &self.blocks {
            entries.extend(block.entries().filter(|(key, _)| range.contains(key)));
        }
        // This sort finds the ascending parts, and merges them.
        entries.sort_by_key(|&(key, _)| key);
        counted.clear();
        for equal in entries.chunk_by(|one, other| one.0 == other.0) {
            counted.keys.push(equal[0].0);
            counted.counts.push(equal.iter().map(|(_, count)| count).sum());
        }
    }
}

/// The stretches of some lists.
pub(super) struct Merge<'a> {
    cursors: Vec<Cursor<'a>>,
    /// The lowest key that no stretch has covered.
    low: u64,
}

impl<'a> Merge<'a> {
    pub(super) fn new(spills: &'a mut [Spill]) -> io::Result<Self> {
        let cursors = spills.iter_mut().map(|Spill { file, len, .. }| {
            file.rewind()?;
            let mut cursor = Cursor {
                rest: BufReader::with_capacity(16 << 10, file),
                left: *len,
                next: None,
                blocks: Vec::new(),
            };
            cursor.advance().map(|()| cursor)
        });
        Ok(Self { cursors: cursors.collect::<io::Result<_>>()?, low: 0 })
    }

    /// The list whose next block starts lowest, and that block's first key.
    fn lowest(&self) -> Option<(u64, usize)> {
        self.cursors
            .iter()
            .zip(0..)
            .filter_map(|(cursor, index)| Some((cursor.next.as_ref()?.extent.low, index)))
            .min()
    }

    fn stretch(&mut self) -> io::Result<Stretch> {
        for _ in 0..STRETCH_BLOCKS {
            let Some((_, index)) = self.lowest() else { break };
            self.cursors[index].advance()?;
        }
        // More blocks were taken than there are lists, so the next ones start higher than any did.
        let high = self.lowest().map_or(u64::MAX, |(key, _)| key - 1);
        let blocks = self.cursors.iter().flat_map(|cursor| cursor.blocks.iter().cloned()).collect();
        self.cursors
            .iter_mut()
            .for_each(|cursor| cursor.blocks.retain(|block| block.extent.high > high));
        let low = std::mem::replace(&mut self.low, high.wrapping_add(1));
        Ok(Stretch { extent: Extent { low, high }, blocks })
    }
}

impl Iterator for Merge<'_> {
    type Item = io::Result<Stretch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.lowest().map(|_| self.stretch())
    }
}
