//! The results of a library call, a batch at a time or all at once.

use super::batches::Batches;
use crate::align::{Meter, Report};
use crate::engine::Schedule;
use crate::engine::memory::in_huge_pages;
use crate::{Engine, Result};

/// One of the two ways to take a batch.
type Next<'a, C, R> =
    fn(&mut Batches<'a, C>, &Schedule<'_>, Report<'_>) -> Result<Option<Vec<Vec<R>>>>;

/// Each batch in parts that follow one another. None follows an error. `bytes` are those of the pairs.
pub(in crate::align) fn stream<'a, C: Send, R>(
    batches: Batches<'a, C>,
    schedule: Schedule<'a>,
    bytes: u64,
    next: Next<'a, C, R>,
) -> impl Iterator<Item = Result<Vec<Vec<R>>>> + Send + use<'a, C, R> {
    let (meter, mut batches) = (Meter::new(&schedule, Some(bytes)), Some(batches));
    std::iter::from_fn(move || {
        let report = |share| meter.reach(&schedule, 0..bytes, share);
        let batch = next(batches.as_mut()?, &schedule, &report);
        match batch {
            Ok(Some(_)) => {}
            Ok(None) => report(1.0),
            Err(_) => batches = None,
        }
        batch.transpose()
    })
}

/// The parts of all the batches.
pub(in crate::align) fn gathered<T>(
    batches: impl Iterator<Item = Result<Vec<Vec<T>>>>,
) -> Result<Vec<Vec<T>>> {
    Ok(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Moves the parts into one vector. A million alignments take one thread 30 ms, mostly in page faults.
pub(in crate::align) fn joined<T: Send>(engine: &Engine, parts: Vec<Vec<T>>) -> Result<Vec<T>> {
    const BYTES_A_THREAD: usize = 2 << 20;

    let len = parts.iter().map(Vec::len).sum();
    let mut all = in_huge_pages(Vec::with_capacity(len));
    let mut room = all.spare_capacity_mut();
    let moves = parts
        .into_iter()
        .map(|part| (room.split_off_mut(..part.len()).expect("it has room for all"), part));
    let threads = engine.threads().min(1 + len * size_of::<T>() / BYTES_A_THREAD);
    engine.share_out(threads, moves, |(room, part), (): &mut ()| {
        room.iter_mut().zip(part).for_each(|(place, item)| _ = place.write(item));
        Ok(())
    })?;
    // SAFETY: the parts have filled that many places, one after another.
    unsafe { all.set_len(len) };
    Ok(all)
}
