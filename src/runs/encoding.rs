//! Run-length encoding, and its inverse.

use super::cuda::{self, MarkedRuns};
use super::host;
use super::types::{ALGORITHM, Rule};
use crate::engine::Place;
use crate::engine::memory::in_huge_pages;
use crate::{Column, Element, Engine, Error, Input, Result};

/// The result of [`encode`].
///
/// ```
/// let encoded = lanework::runs::encode(&lanework::Engine::auto(), "aaab")?;
/// assert_eq!(encoded.values().to_host()?, b"ab");
/// assert_eq!(encoded.lengths().to_host()?, [3, 1]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct Encoded<T: Element> {
    values: Column<T>,
    lengths: Column<u64>,
}

impl<T: Element> Encoded<T> {
    /// The value of each run.
    pub fn values(&self) -> &Column<T> {
        &self.values
    }

    /// The length of each run.
    pub fn lengths(&self) -> &Column<u64> {
        &self.lengths
    }
}

/// Each run of equal values, as the value and its length.
///
/// # Errors
/// When the GPU fails, the input is on another device than the engine, or the job is cancelled.
///
/// ```
/// let encoded = lanework::runs::encode(&lanework::Engine::auto(), &[7, 7, 7, -1, 7])?;
/// assert_eq!(encoded.values().to_host()?, [7, -1, 7]);
/// assert_eq!(encoded.lengths().to_host()?, [3, 1, 1]);
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn encode<'a, T: Element>(
    engine: &Engine,
    values: impl Into<Input<'a, T>>,
) -> Result<Encoded<T>> {
    engine.monitor().algorithm(ALGORITHM);
    let rule = Rule::steps(0..=0);
    match values.into().0 {
        Place::Device(values) => engine.on_resident(values, |queue| {
            let (values, lengths) =
                MarkedRuns::new(queue, &rule, values.span, 1)?.values_and_lengths(queue)?;
            Ok(Encoded { values: Column::resident(values), lengths: Column::resident(lengths) })
        }),
        Place::Host(values) => {
            let bounds = host::bounds(engine, &rule, values)?;
            Ok(Encoded {
                values: host::column(engine, &bounds, |start, _| values[start])?.into(),
                lengths: host::column(engine, &bounds, |start, end| (end - start) as u64)?.into(),
            })
        }
    }
}

/// Each value as often as its length says, which may be never. Columns in host memory are decoded
/// by the CPU on any engine, since writing the result is all the work.
///
/// # Errors
/// When the two columns differ in length or place, the result does not fit in memory, and as
/// [`encode`].
///
/// ```
/// use lanework::{Engine, runs};
///
/// let engine = Engine::auto();
/// let encoded = runs::encode(&engine, b"aaabcc")?;
/// assert_eq!(runs::decode(&engine, encoded.values(), encoded.lengths())?.to_host()?, b"aaabcc");
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn decode<'a, 'b, T: Element>(
    engine: &Engine,
    values: impl Into<Input<'a, T>>,
    lengths: impl Into<Input<'b, u64>>,
) -> Result<Column<T>> {
    let (values, lengths) = (values.into(), lengths.into());
    if values.len() != lengths.len() {
        let (values, lengths) = (values.len(), lengths.len());
        return Err(Error::invalid(format!("there are {values} values, but {lengths} lengths")));
    }
    match (values.0, lengths.0) {
        (Place::Device(values), Place::Device(lengths)) => engine.on_resident(values, |queue| {
            let lengths = queue.adopt(lengths)?;
            cuda::decode(queue, values.span, lengths).map(Column::resident)
        }),
        (Place::Host(values), Place::Host(lengths)) => {
            engine.monitor().check()?;
            let (len, mut decoded) =
                (lengths.iter().map(|&len| u128::from(len)).sum::<u128>(), Vec::new());
            if decoded.try_reserve_exact(len.try_into().unwrap_or(usize::MAX)).is_err() {
                return Err(Error::Memory {
                    reason: format!("{len} decoded values do not fit in memory"),
                });
            }
            let mut decoded = in_huge_pages(decoded);
            for (&value, &len) in values.iter().zip(lengths) {
                decoded.resize(decoded.len() + len as usize, value);
            }
            Ok(decoded.into())
        }
        _ => Err(Error::invalid(
            "the values and their lengths must both be on the host, or both on a GPU",
        )),
    }
}
