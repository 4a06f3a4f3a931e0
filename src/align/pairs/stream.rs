//! The results of a library call, a batch at a time or all at once.

use super::batches::Batches;
use crate::Result;
use crate::align::{Meter, Report};
use crate::engine::Schedule;
use crate::engine::memory::in_huge_pages;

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
    batches: impl Iterator<Item = Result<Vec<T>>>,
) -> Result<Vec<T>> {
    batches.collect::<Result<_>>().map(joined)
}

pub(in crate::align) fn joined<T>(parts: Vec<Vec<T>>) -> Vec<T> {
    let mut all = in_huge_pages(Vec::with_capacity(parts.iter().map(Vec::len).sum()));
    parts.into_iter().for_each(|part| all.extend(part));
    all
}
