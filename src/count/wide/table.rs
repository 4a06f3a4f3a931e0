//! A count for each key of a small range.

use fearless_simd::{Level, dispatch};

use super::cuda;
use super::types::Counted;
use crate::Result;
use crate::engine::Kernel;
use crate::engine::cuda::{Queue, Span};

/// Counters that outgrow this miss the caches so often that sorting is as fast.
pub(crate) const MOST_TABLE: usize = 1 << 20;

/// The lowest and the highest of some keys.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) low: u64,
    pub(crate) high: u64,
}

impl Default for Extent {
    /// That of no keys.
    fn default() -> Self {
        Self { low: u64::MAX, high: 0 }
    }
}

impl Extent {
    pub(crate) fn of(level: Level, keys: &[u64]) -> Self {
        dispatch!(level, _ => keys.iter().fold(Self::default(), |extent, &key| extent.with(Self { low: key, high: key })))
    }

    #[inline(always)]
    pub(crate) fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub(crate) fn spread(self) -> u64 {
        self.high.saturating_sub(self.low)
    }

    /// The bits of a key's distance from the lowest.
    pub(super) fn bits(self) -> u32 {
        u64::BITS - self.spread().leading_zeros()
    }
}

#[derive(Default)]
pub(crate) struct Table {
    extent: Extent,
    counts: Vec<u64>,
}

impl Table {
    /// Grows to take keys of this extent, unless it would then have more than `most` counts.
    pub(crate) fn cover(&mut self, extent: Extent, most: usize) -> bool {
        let wider = self.extent.with(extent);
        let fits = wider.spread() < most as u64;
        if fits && wider.low <= wider.high && self.counts.len() as u64 <= wider.spread() {
            let old = std::mem::replace(&mut self.counts, vec![0; wider.spread() as usize + 1]);
            if !old.is_empty() {
                self.counts[(self.extent.low - wider.low) as usize..][..old.len()]
                    .copy_from_slice(&old);
            }
            self.extent = wider;
        }
        fits
    }

    #[cfg(feature = "files")]
    pub(crate) fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.cover(other.extent, usize::MAX);
        other
            .entries()
            .for_each(|(key, count)| self.counts[(key - self.extent.low) as usize] += count);
    }

    /// The keys that have been counted, ascending.
    fn entries(&self) -> impl Iterator<Item = (u64, u64)> {
        (self.extent.low..=u64::MAX)
            .zip(self.counts.iter().copied())
            .filter(|&(_, count)| count > 0)
    }

    pub(crate) fn counted(&self) -> Counted {
        let (keys, counts) = self.entries().unzip();
        Counted { keys, counts }
    }
}

/// Adds a chunk of keys to a table that covers them.
pub(crate) struct Tabulate;

impl Tabulate {
    pub(crate) const ALGORITHM: &'static str = "a table of counts";
}

impl Kernel for Tabulate {
    type Output = Table;

    fn on_cpu(&self, _: Level, chunk: &[u8], Table { extent, counts }: &mut Table) {
        let (low, counts) = (extent.low, &mut counts[..]);
        for key in bytemuck::cast_slice::<u8, u64>(chunk) {
            counts[(key - low) as usize] += 1;
        }
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, table: &mut Table) -> Result<()> {
        let (keys, counts) = cuda::values(queue, chunk.cast::<u64>(), 1)?;
        for (key, count) in
            queue.download(keys.span())?.into_iter().zip(queue.download(counts.span())?)
        {
            table.counts[(key - table.extent.low) as usize] += count;
        }
        Ok(())
    }
}
