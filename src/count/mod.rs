//! Counts of bytes, Unicode characters, sequence letters, integers, k-mers and strings.
//!
//! Every count is exact up to 2^64, and empty input gives zeros or no rows. Symbols that fit a
//! table take one pass over the input. Wider ones are sorted, and their runs measured. Strings are hashed.

mod cpu;
pub(crate) mod cuda;
mod host;
mod layout;
#[cfg(test)]
pub(crate) mod reference;
pub(crate) mod strings;
#[cfg(test)]
mod tests;
mod types;
pub(crate) mod wide;

use crate::engine::Place;
use crate::{Column, Engine, Input, Result};

pub use strings::{Split, StringCounts, Strings};
pub use wide::{Kmers, ValueCounts, Values};

#[cfg(feature = "files")]
pub(crate) use cpu::{ByteCounter, CharTally, char_boundary};
pub(crate) use host::{Bytes, Chars};
pub(crate) use types::Composition;
#[cfg(feature = "files")]
pub(crate) use types::{ByteTally, CLASSES, add};

/// How often each byte value occurs: 256 counts, indexed by the byte.
///
/// # Errors
/// When the GPU fails, the input is on another device than the engine, or the job is cancelled.
///
/// ```
/// let counts = lanework::count::bytes(&lanework::Engine::auto(), b"aabbcd")?.to_host()?;
/// assert_eq!(counts[97..=100], [2, 2, 1, 1]);
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn bytes<'a>(engine: &Engine, input: impl Into<Input<'a>>) -> Result<Column<u64>> {
    histogram(engine, input.into(), false)
}

/// How often each letter of a sequence occurs: 256 counts, indexed by the byte.
///
/// Lower-case ASCII letters count as their capitals, and ASCII white space does not count.
///
/// # Errors
/// As [`bytes`].
///
/// ```
/// let counts = lanework::count::bases(&lanework::Engine::auto(), "GAta\nca")?.to_host()?;
/// assert_eq!((counts[usize::from(b'A')], counts.iter().sum::<u64>()), (3, 6));
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn bases<'a>(engine: &Engine, input: impl Into<Input<'a>>) -> Result<Column<u64>> {
    histogram(engine, input.into(), true)
}

fn histogram(engine: &Engine, input: Input<'_>, as_bases: bool) -> Result<Column<u64>> {
    engine.monitor().algorithm(Bytes::ALGORITHM);
    match input.0 {
        Place::Device(bytes) => engine
            .on_resident(bytes, |queue| cuda::bytes(queue, bytes.span, as_bases))
            .map(Column::resident),
        Place::Host(bytes) => {
            let tally = host::bytes(engine, bytes)?;
            let tally = if as_bases { tally.without_space().in_capitals() } else { tally };
            Ok(tally.0.to_vec().into())
        }
    }
}

/// The result of [`chars`].
///
/// ```
/// let found = lanework::count::chars(&lanework::Engine::auto(), b"aab\xff")?;
/// assert_eq!((found.chars().to_host()?, found.counts().to_host()?), (vec![97, 98], vec![2, 1]));
/// assert_eq!(found.invalid().to_host()?[0xff], 1);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct CharCounts {
    chars: Column<u32>,
    counts: Column<u64>,
    invalid: Column<u64>,
}

impl CharCounts {
    /// The Unicode scalar values that occur, ascending.
    pub fn chars(&self) -> &Column<u32> {
        &self.chars
    }

    /// How often each of them occurs.
    pub fn counts(&self) -> &Column<u64> {
        &self.counts
    }

    /// The bytes that are part of no valid character: 256 counts, indexed by the byte.
    pub fn invalid(&self) -> &Column<u64> {
        &self.invalid
    }
}

/// How often each Unicode scalar value occurs in UTF-8 text.
///
/// The text need not be valid. Overlong forms, surrogates and cut-off characters count byte by
/// byte in [`CharCounts::invalid`].
///
/// # Errors
/// As [`bytes`].
///
/// ```
/// let found = lanework::count::chars(&lanework::Engine::auto(), b"\xc3\xa9t\xc3\xa9\xff")?;
/// assert_eq!(found.chars().to_host()?, [u32::from('t'), u32::from('é')]);
/// assert_eq!(found.counts().to_host()?, [1, 2]);
/// assert_eq!(found.invalid().to_host()?[0xff], 1);
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn chars<'a>(engine: &Engine, input: impl Into<Input<'a>>) -> Result<CharCounts> {
    engine.monitor().algorithm(Chars::ALGORITHM);
    match input.into().0 {
        Place::Device(text) => {
            let found = engine.on_resident(text, |queue| cuda::chars(queue, text.span))?;
            Ok(CharCounts {
                chars: Column::resident(found.chars),
                counts: Column::resident(found.counts),
                invalid: Column::resident(found.invalid),
            })
        }
        Place::Host(text) => {
            let (chars, invalid) = host::chars(engine, text)?.finish();
            let (chars, counts): (Vec<u32>, Vec<u64>) =
                chars.into_iter().map(|(char, count)| (u32::from(char), count)).unzip();
            Ok(CharCounts {
                chars: chars.into(),
                counts: counts.into(),
                invalid: invalid.0.to_vec().into(),
            })
        }
    }
}

/// The base composition of many sequences that lie end to end in `letters`.
///
/// Sequence `i` is `letters[offsets[i]..offsets[i + 1]]`, as in an Arrow array. The result has
/// six counts for each: A, C, G, T, N and all other bytes. Case is ignored, and U counts as T.
///
/// # Errors
/// When `offsets` decreases or points past the end of `letters`, and as [`bytes`].
///
/// ```
/// let counts = lanework::count::composition(&lanework::Engine::auto(), "ACGUnn-a", &[0, 4, 8])?;
/// assert_eq!(counts.to_host()?, [1, 1, 1, 1, 0, 0, 1, 0, 0, 0, 2, 1]);
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn composition<'a>(
    engine: &Engine,
    letters: impl Into<Input<'a>>,
    offsets: &[u64],
) -> Result<Column<u64>> {
    let letters = letters.into();
    types::check_offsets(offsets, letters.len())?;
    engine.monitor().algorithm(Composition::ALGORITHM);
    match letters.0 {
        Place::Device(letters) => {
            let whole = Composition { offsets, case_sensitive: false };
            engine
                .on_resident(letters, |queue| cuda::composition(queue, letters.span, &whole))
                .map(Column::resident)
        }
        Place::Host(letters) => host::composition(engine, letters, offsets).map(Column::from),
    }
}
