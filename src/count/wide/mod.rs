//! Counts of keys that may be too wide for a table: integers and k-mers.
//!
//! On the host, a key is a `u64`: a k-mer's code, or an integer's rank in its type.

pub(crate) mod buckets;
mod cuda;
mod host;
mod kmers;
pub(crate) mod sort;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod types;

use fearless_simd::Level;

use crate::engine::Place;
use crate::engine::cuda::Buffer;
use crate::{Column, Element, Engine, Error, Input, Result};
use table::Extent;
use types::KmerRule;

pub(crate) use types::PIECE;
#[cfg(feature = "files")]
pub(crate) use types::{Counted, MOST_BUCKET};

const GPU_ALGORITHM: &str = "a table for a small range, else radix sort and run lengths";

/// The result of counting [`Values`] or [`Kmers`], in the memory that held the input.
///
/// ```
/// let found = lanework::count::Values::new().count(&lanework::Engine::auto(), &[5, -1, 5])?;
/// assert_eq!((found.values().to_host()?, found.counts().to_host()?), (vec![-1, 5], vec![1, 2]));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct ValueCounts<T: Element> {
    values: Column<T>,
    counts: Column<u64>,
}

impl<T: Element> ValueCounts<T> {
    fn on_host((values, counts): (Vec<T>, Vec<u64>)) -> Self {
        Self { values: values.into(), counts: counts.into() }
    }

    fn resident((values, counts): (Buffer<T>, Buffer<u64>)) -> Self {
        Self { values: Column::resident(values), counts: Column::resident(counts) }
    }

    /// The values that occur, ascending.
    pub fn values(&self) -> &Column<T> {
        &self.values
    }

    /// How often each of them occurs.
    pub fn counts(&self) -> &Column<u64> {
        &self.counts
    }
}

/// Counts how often each integer occurs.
///
/// ```
/// use lanework::{Engine, count::Values};
///
/// let (engine, values) = (Engine::auto(), [1i64 << 60, -7, 1 << 60]);
/// let found = Values::new().count(&engine, &values)?;
/// assert_eq!((found.values().to_host()?, found.counts().to_host()?), (vec![-7, 1 << 60], vec![1, 2]));
/// assert_eq!(Values::new().min_count(2).count(&engine, &values)?.values().len(), 1);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Values {
    min_count: u64,
}

impl Values {
    /// Keeps every value.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out the values that occur less often.
    pub fn min_count(mut self, count: u64) -> Self {
        self.min_count = count;
        self
    }

    /// Counts a small range in a table. A wider one takes a sort, and with it twice the input's
    /// memory on a GPU, or 8 bytes a value and a second copy of the result on the host.
    ///
    /// # Errors
    /// As [`bytes`](super::bytes).
    pub fn count<'a, T: Element>(
        &self,
        engine: &Engine,
        values: impl Into<Input<'a, T>>,
    ) -> Result<ValueCounts<T>> {
        let values = match values.into().0 {
            Place::Host(values) => values,
            Place::Device(values) => {
                engine.monitor().algorithm(GPU_ALGORITHM);
                let count = |queue: &mut _| cuda::values(queue, values.span, self.min_count);
                return engine.on_resident(values, count).map(ValueCounts::resident);
            }
        };
        let ranks = |values: &'a [T]| values.iter().map(|value| value.rank());
        let extents = engine.share_out(
            engine.threads(),
            values.chunks(PIECE),
            |piece, extent: &mut Extent| {
                let with = |extent: Extent, rank| extent.with(Extent { low: rank, high: rank });
                *extent =
                    fearless_simd::dispatch!(engine.level(), _ => ranks(piece).fold(*extent, with));
                Ok(())
            },
        )?;
        let (extent, width) =
            (extents.into_iter().fold(Extent::default(), Extent::with), size_of::<T>());
        host::count(engine, (size_of_val(values), width), extent, self.min_count, |bytes, keys| {
            keys.extend(ranks(&values[bytes.start / width..bytes.end / width]));
        })
        .map(ValueCounts::on_host)
    }
}

/// Counts the k-mers of DNA.
///
/// A k-mer's code has two bits for each letter, with A, C, G and T as 0 to 3 and the first letter
/// highest, so codes ascend as their k-mers do. By default a k-mer and its reverse complement count
/// as the smaller of the two, and case is ignored. U counts as T, and a window with any other byte
/// is skipped. So sequences that are joined by such a byte count as they would apart.
///
/// ```
/// use lanework::{Engine, count::Kmers};
///
/// let kmers = Kmers::new(3)?;
/// let found = kmers.count(&Engine::auto(), "GATTnaat")?;
/// let letters: Vec<String> = found.values().to_host()?.into_iter().map(|code| kmers.letters(code)).collect();
/// assert_eq!(letters, ["AAT", "ATC"]);
/// assert_eq!(found.counts().to_host()?, [2, 1]);
/// let written = Kmers::new(2)?.forward_only(true).ignore_case(false).min_count(2);
/// assert_eq!(written.count(&Engine::auto(), "TTTAAaaa")?.counts().to_host()?, [2]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Kmers {
    pub(crate) k: u32,
    forward_only: bool,
    case_sensitive: bool,
    min_count: u64,
}

impl Kmers {
    /// The k-mers of this many letters.
    ///
    /// # Errors
    /// Unless `k` is from 1 to 32.
    pub fn new(k: u32) -> Result<Self> {
        if !(1..=32).contains(&k) {
            return Err(Error::invalid(format!("a k-mer has from 1 to 32 letters, not {k}")));
        }
        Ok(Self { k, forward_only: false, case_sensitive: false, min_count: 1 })
    }

    /// Whether to count each k-mer as it is written, apart from its reverse complement.
    pub fn forward_only(mut self, forward_only: bool) -> Self {
        self.forward_only = forward_only;
        self
    }

    /// Whether lower-case letters count, as they do by default. If not, the windows that have one
    /// are skipped, which leaves out masked repeats.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.case_sensitive = !ignore;
        self
    }

    /// Leaves out the k-mers that occur less often.
    pub fn min_count(mut self, count: u64) -> Self {
        self.min_count = count;
        self
    }

    /// Counts the codes as [`Values::count`] does, after listing them in 8 bytes a letter.
    ///
    /// # Errors
    /// As [`bytes`](super::bytes).
    pub fn count<'a>(
        &self,
        engine: &Engine,
        sequence: impl Into<Input<'a>>,
    ) -> Result<ValueCounts<u64>> {
        match sequence.into().0 {
            Place::Device(letters) => {
                engine.monitor().algorithm(GPU_ALGORITHM);
                let count =
                    |queue: &mut _| cuda::kmers(queue, self.rule(), letters.span, self.min_count);
                engine.on_resident(letters, count).map(ValueCounts::resident)
            }
            Place::Host(letters) => {
                let extent = Extent { low: 0, high: u64::MAX >> (64 - 2 * self.k) };
                host::count(engine, (letters.len(), 1), extent, self.min_count, |starts, codes| {
                    let end = letters.len().min(starts.end + self.k as usize - 1);
                    self.append_codes(engine.level(), &letters[starts.start..end], codes);
                })
                .map(ValueCounts::on_host)
            }
        }
    }

    /// The k-mer that a code stands for.
    pub fn letters(&self, code: u64) -> String {
        String::from_utf8_lossy(spell(code, self.k, &mut [0; 32])).into_owned()
    }

    /// Appends the code of each k-mer that lies within `letters`.
    pub(crate) fn append_codes(&self, level: Level, letters: &[u8], codes: &mut Vec<u64>) {
        self.rule().append_codes(level, letters, codes);
    }

    fn rule(&self) -> KmerRule {
        let mask = if self.case_sensitive { 0xff } else { !0x20 };
        KmerRule { k: self.k, mask, forward_only: self.forward_only }
    }
}

/// The letters of a k-mer's code.
#[inline]
pub(crate) fn spell(code: u64, k: u32, room: &mut [u8; 32]) -> &[u8] {
    static FOURS: [[u8; 4]; 256] = {
        let (mut fours, mut index) = ([[0; 4]; 256], 0);
        while index < 4 * 256 {
            fours[index / 4][index % 4] = b"ACGT"[(index / 4) >> (6 - 2 * (index % 4)) & 3];
            index += 1;
        }
        fours
    };
    *room = bytemuck::cast(code.to_be_bytes().map(|byte| FOURS[usize::from(byte)]));
    &room[32 - k as usize..]
}
