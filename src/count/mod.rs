//! Counts of bytes, Unicode characters, sequence letters, integers and k-mers.
//!
//! Every count is exact up to 2^64, and empty input gives zeros or no rows. Symbols that fit a
//! table take one pass over the input. Wider ones are sorted, and their runs measured.

mod cpu;
pub(crate) mod cuda;
mod layout;
#[cfg(test)]
pub(crate) mod reference;
#[cfg(test)]
mod tests;
pub(crate) mod wide;

use fearless_simd::Level;

use crate::engine::cuda::{Queue, Span};
use crate::engine::{Kernel, Place};
use crate::{Column, Engine, Error, Input, Result};

pub use wide::{Kmers, ValueCounts, Values};

pub(crate) use cpu::{CharTally, char_boundary};

/// The counts in a row of [`composition`]: A, C, G, T, N and all else.
pub(crate) const CLASSES: usize = layout::CLASSES as usize;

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
            let parts = engine.for_chunks(bytes.len(), 0, |schedule, chunk, tally| {
                schedule.run(&Bytes, &bytes[chunk], tally)
            })?;
            let tally = ByteTally::sum(parts);
            let tally = if as_bases { tally.without_space().in_capitals() } else { tally };
            Ok(tally.0.to_vec().into())
        }
    }
}

/// The result of [`chars`].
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
            let cut = |at: usize| if at == text.len() { at } else { char_boundary(&text[..at]) };
            let parts = engine.for_chunks(text.len(), 0, |schedule, chunk, tally| {
                schedule.run(&Chars, &text[cut(chunk.start)..cut(chunk.end)], tally)
            })?;
            let (chars, invalid) = CharTally::sum(parts).finish();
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
    if !offsets.is_sorted() || offsets.last().is_some_and(|&end| end > letters.len() as u64) {
        return Err(Error::invalid("offsets must ascend and lie within the letters"));
    }
    engine.monitor().algorithm(Composition::ALGORITHM);
    let letters = match letters.0 {
        Place::Host(letters) => letters,
        Place::Device(letters) => {
            let whole = Composition { offsets, case_sensitive: false };
            let count = |queue: &mut Queue| cuda::composition(queue, letters.span, &whole);
            return engine.on_resident(letters, count).map(Column::resident);
        }
    };

    let count_chunk = |schedule: &crate::engine::Schedule<'_>,
                       chunk: std::ops::Range<usize>,
                       found: &mut Vec<(usize, Vec<u64>)>| {
        let (start, end) = (chunk.start as u64, chunk.end as u64);
        let first = offsets.partition_point(|&offset| offset <= start).saturating_sub(1);
        let touched = offsets.partition_point(|&offset| offset < end) + 1;
        let within = offsets.iter().take(touched).skip(first);
        let clipped: Vec<u64> = within.map(|offset| offset.clamp(&start, &end) - start).collect();
        let mut rows = Vec::new();
        let kernel = Composition { offsets: &clipped, case_sensitive: false };
        schedule.run(&kernel, &letters[chunk], &mut rows)?;
        found.push((first, rows));
        Ok(())
    };
    let mut counts = vec![0; offsets.len().saturating_sub(1) * CLASSES];
    for (first, rows) in engine.for_chunks(letters.len(), 0, count_chunk)?.into_iter().flatten() {
        add(&mut counts[first * CLASSES..], &rows);
    }
    Ok(counts.into())
}

/// Adds `counts` to the sums at the same places.
pub(crate) fn add(sums: &mut [u64], counts: &[u64]) {
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

/// A count for each byte value.
pub(crate) struct ByteTally(pub(crate) [u64; 256]);

impl Default for ByteTally {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl ByteTally {
    pub(crate) fn sum(parts: Vec<Self>) -> Self {
        let mut total = Self::default();
        parts.iter().for_each(|part| add(&mut total.0, &part.0));
        total
    }

    pub(crate) fn without_space(mut self) -> Self {
        b" \t\n\x0b\x0c\r".iter().for_each(|&space| self.0[usize::from(space)] = 0);
        self
    }

    pub(crate) fn in_capitals(mut self) -> Self {
        for small in b'a'..=b'z' {
            let count = std::mem::take(&mut self.0[usize::from(small)]);
            self.0[usize::from(small.to_ascii_uppercase())] += count;
        }
        self
    }
}

/// Adds a chunk's bytes to a tally.
pub(crate) struct Bytes;

impl Bytes {
    pub(crate) const ALGORITHM: &'static str = "byte histogram";
}

impl Kernel for Bytes {
    type Output = ByteTally;

    fn on_cpu(&self, level: Level, chunk: &[u8], tally: &mut ByteTally) {
        cpu::count_bytes(level, chunk, &mut tally.0);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, tally: &mut ByteTally) -> Result<()> {
        let counts = cuda::bytes(queue, chunk, false)?;
        add(&mut tally.0, &queue.download(counts.span())?);
        Ok(())
    }
}

/// Adds the characters of a chunk, cut at a [`char_boundary`], to a tally.
pub(crate) struct Chars;

impl Chars {
    pub(crate) const ALGORITHM: &'static str = "UTF-8 decoding into a table";
}

impl Kernel for Chars {
    type Output = CharTally;

    fn on_cpu(&self, level: Level, chunk: &[u8], tally: &mut CharTally) {
        tally.add_text(level, chunk);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, tally: &mut CharTally) -> Result<()> {
        let found = cuda::chars(queue, chunk)?;
        let chars = queue.download(found.chars.span())?;
        let counts = queue.download(found.counts.span())?;
        tally.add_counts(&chars, &counts, &queue.download(found.invalid.span())?);
        Ok(())
    }
}

/// Gives a row of [`CLASSES`] counts for each stretch of a chunk between two offsets.
pub(crate) struct Composition<'a> {
    pub(crate) offsets: &'a [u64],
    /// Whether lower-case letters count as "all else".
    pub(crate) case_sensitive: bool,
}

impl Composition<'_> {
    /// The bits of a letter that are compared.
    fn mask(&self) -> u8 {
        if self.case_sensitive { 0xff } else { !0x20 }
    }
}

impl Composition<'_> {
    pub(crate) const ALGORITHM: &'static str = "comparison with each base";
}

impl Kernel for Composition<'_> {
    type Output = Vec<u64>;

    fn on_cpu(&self, level: Level, chunk: &[u8], rows: &mut Vec<u64>) {
        rows.clear();
        cpu::composition(level, chunk, self, rows);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, rows: &mut Vec<u64>) -> Result<()> {
        let counts = cuda::composition(queue, chunk, self)?;
        *rows = queue.download(counts.span())?;
        Ok(())
    }
}
