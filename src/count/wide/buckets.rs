//! Cuts a batch of keys into buckets of ascending ranges, each of which one thread counts alone.
//!
//! A batch is many pieces. Each piece is ordered by its keys' leading bits where it lies, and a
//! bucket is then a slice of each. So the batch is never held twice. A bucket that comes out too
//! large is cut again, which ends at the latest when all its keys are equal.

use super::cuda;
use super::sort::{Sorter, scatter};
use super::table::Extent;
use super::types::Counted;
use crate::Result;
use crate::engine::memory::zeroed;
use crate::engine::{Schedule, Stage};

/// With more places to write to at once, a cut misses the first-level cache at each key.
const MOST_CUT_BITS: u32 = 10;
/// A thread should get at least so many buckets, for all to finish together.
const BUCKETS_A_THREAD: usize = 16;

pub(crate) struct Bucket<'a> {
    slices: Vec<&'a [u64]>,
    /// It holds the keys, and may be wider.
    pub(crate) extent: Extent,
}

impl Bucket<'_> {
    pub(crate) const ALGORITHM: &'static str = "radix sort, then run lengths";

    fn len(&self) -> usize {
        self.slices.iter().map(|slice| slice.len()).sum()
    }

    /// Replaces `counted` by this bucket's keys, sorted on the device that is best just now.
    pub(crate) fn count(
        &self,
        schedule: &Schedule<'_>,
        sorter: &mut Sorter,
        counted: &mut Counted,
    ) -> Result<()> {
        if self.extent.spread() == 0 {
            *counted = Counted { keys: vec![self.extent.low], counts: vec![self.len() as u64] };
            return Ok(());
        }
        let engine = schedule.engine();
        // A key goes to a GPU, and may come back with a count.
        schedule.either(3 * (self.len() * size_of::<u64>()) as u64, |queue| {
            let keys = sorter.gather(&self.slices);
            let Some(queue) = queue else {
                sorter.count(engine.level(), counted);
                return Ok(());
            };
            let keys = engine.monitor().time(Stage::Transfer, || queue.upload(keys))?;
            let (keys, counts) =
                engine.monitor().time(Stage::Kernel, || cuda::values(queue, keys.span(), 1))?;
            counted.clear();
            engine.monitor().time(Stage::Transfer, || {
                queue.append(keys.span(), &mut counted.keys)?;
                queue.append(counts.span(), &mut counted.counts)
            })
        })
    }
}

/// Cuts pieces whose keys lie within `extent`. No bucket of different keys has more than `most`.
pub(crate) fn cut<'a>(
    schedule: &Schedule<'_>,
    pieces: &'a mut [Vec<u64>],
    extent: Extent,
    most: usize,
) -> Result<Vec<Bucket<'a>>> {
    let len: usize = pieces.iter().map(Vec::len).sum();
    let usual = (schedule.chunk_size(0) / size_of::<u64>()).min(most / 4).max(1);
    let largest = (len / schedule.threads() / BUCKETS_A_THREAD).max(4 * usual).min(most);
    let mut cutter = Cutter { schedule, usual, largest, buckets: Vec::new() };
    cutter.cut(pieces.iter_mut().map(Vec::as_mut_slice).collect(), extent)?;
    Ok(cutter.buckets)
}

struct Cutter<'s, 'a> {
    schedule: &'s Schedule<'s>,
    usual: usize,
    largest: usize,
    buckets: Vec<Bucket<'a>>,
}

impl<'a> Cutter<'_, 'a> {
    fn cut(&mut self, mut slices: Vec<&'a mut [u64]>, extent: Extent) -> Result<()> {
        let len = keys_in(&slices);
        if len <= self.largest || extent.spread() == 0 {
            let slices = slices.into_iter().map(|slice| &*slice).collect();
            self.buckets.extend((len > 0).then_some(Bucket { slices, extent }));
            return Ok(());
        }
        let bits = (len / self.usual).ilog2().clamp(1, MOST_CUT_BITS);
        let shift = extent.bits().saturating_sub(bits);
        let digit = move |key: u64| ((key - extent.low) >> shift) as usize;

        let (engine, digits) = (self.schedule.engine(), digit(extent.high) + 1);
        let mut sizes = vec![vec![0u32; digits]; slices.len()];
        let shares = slices.iter_mut().zip(&mut sizes);
        engine.share_out(
            self.schedule.threads(),
            shares,
            |(slice, sizes), spare: &mut Vec<u64>| {
                if spare.len() < slice.len() {
                    *spare = zeroed(slice.len());
                }
                engine.monitor().time(Stage::Kernel, || {
                    slice.iter().for_each(|&key| sizes[digit(key)] += 1);
                    scatter(slice, spare, &mut sizes.clone(), digit);
                    slice.copy_from_slice(&spare[..slice.len()]);
                });
                engine.monitor().check()
            },
        )?;

        for digit in 0..digits {
            let parts = slices.iter_mut().zip(&sizes).filter(|(_, sizes)| sizes[digit] > 0);
            let parts: Vec<_> = parts
                .filter_map(|(rest, sizes)| rest.split_off_mut(..sizes[digit] as usize))
                .collect();
            let low = extent.low + ((digit as u64) << shift);
            let mut extent = Extent { low, high: low.saturating_add((1 << shift) - 1) };
            if keys_in(&parts) > self.largest {
                let extents = engine.share_out(
                    self.schedule.threads(),
                    parts.iter(),
                    |part, extent: &mut Extent| {
                        *extent = extent.with(Extent::of(engine.level(), part));
                        Ok(())
                    },
                )?;
                extent = extents.into_iter().fold(Extent::default(), Extent::with);
            }
            self.cut(parts, extent)?;
        }
        Ok(())
    }
}

fn keys_in(slices: &[&mut [u64]]) -> usize {
    slices.iter().map(|slice| slice.len()).sum()
}
