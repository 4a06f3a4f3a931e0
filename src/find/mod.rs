//! Finds every occurrence of a literal pattern in text, DNA or protein.
//!
//! Overlapping hits are all reported, ordered by start, the forward strand first. Offsets count
//! bytes, are 0-based and half-open, and refer to the text as given, for hits on the reverse strand
//! too. The time is linear in the text and the pattern, whatever they hold, on every device.
//!
//! ```
//! use lanework::{Engine, find::Finder};
//!
//! let finder = Finder::builder().build(["AA"])?;
//! let hits = finder.find(&Engine::auto(), "AAAA")?;
//! assert_eq!(hits.starts().to_host()?, [0, 1, 2]);
//! assert_eq!(hits.ends().to_host()?, [2, 3, 4]);
//! # Ok::<(), lanework::Error>(())
//! ```

mod builder;
mod cpu;
mod cuda;
mod layout;
mod pattern;
#[cfg(test)]
pub(crate) mod reference;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

use fearless_simd::Level;

pub use builder::FinderBuilder;

use crate::engine::cuda::{Queue, Span};
use crate::engine::{Kernel, Place, Schedule};
use crate::{Column, Engine, Input, Result};
#[cfg(feature = "files")]
pub(crate) use pattern::check as check_pattern;
use pattern::{Folding, Letter};

/// The start positions that [`Finder::stream`] searches at a time. With a hit at each on both
/// strands, a batch takes 544 MiB.
const STREAM_WINDOW: usize = 16 << 20;

/// A compiled pattern, for any number of texts, engines and threads.
pub struct Finder {
    /// One for each strand that is searched, the forward one first. All are equally long.
    needles: Vec<Needle>,
    folding: Option<Folding>,
    cpu: cpu::Searcher,
    cuda: cuda::Tables,
}

/// The pattern as it reads on the forward strand when it lies on `strand`.
struct Needle {
    letters: Vec<Letter>,
    strand: i8,
}

/// Hits as columns of equal length, in the memory that held the text.
#[derive(Debug)]
pub struct Hits {
    starts: Column<u64>,
    ends: Column<u64>,
    strands: Column<i8>,
}

impl Hits {
    /// The number of hits.
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Whether there is no hit.
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// The offset of each hit's first byte.
    pub fn starts(&self) -> &Column<u64> {
        &self.starts
    }

    /// The offset just past each hit's last byte.
    pub fn ends(&self) -> &Column<u64> {
        &self.ends
    }

    /// For DNA, 1 on the forward strand and -1 on the reverse one. Otherwise 0.
    pub fn strands(&self) -> &Column<i8> {
        &self.strands
    }
}

impl Finder {
    /// Starts from a case-sensitive search in text.
    pub fn builder() -> FinderBuilder {
        FinderBuilder::default()
    }

    /// All the hits in `text`. They take 17 bytes each, so see [`Self::stream`] if they may be
    /// very many. A GPU also needs a bit for each byte and strand while it searches.
    ///
    /// # Errors
    /// When the GPU fails or is short of memory, the text is on another device than the engine,
    /// or the job is cancelled.
    ///
    /// ```
    /// # use lanework::{Engine, find::Finder};
    /// let finder = Finder::builder().ignore_case(true).build(["été"])?;
    /// assert_eq!(finder.find(&Engine::auto(), "L'ÉTÉ")?.starts().to_host()?, [2]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn find<'a>(&self, engine: &Engine, text: impl Into<Input<'a>>) -> Result<Hits> {
        self.find_from(engine, text.into(), 0)
    }

    /// The number of hits in `text` for each pattern, without listing them.
    ///
    /// # Errors
    /// As [`Self::find`].
    ///
    /// ```
    /// # use lanework::{Engine, find::Finder};
    /// let finder = Finder::builder().build(["ana"])?;
    /// assert_eq!(finder.count(&Engine::auto(), "banana")?.to_host()?, [2]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn count<'a>(&self, engine: &Engine, text: impl Into<Input<'a>>) -> Result<Column<u64>> {
        engine.monitor().algorithm(CountHits::ALGORITHM);
        match text.into().0 {
            Place::Device(text) => engine
                .on_resident(text, |queue| {
                    let hits = cuda::count(queue, self, text.span)?;
                    queue.upload(&[hits])
                })
                .map(Column::resident),
            Place::Host(text) => {
                let sums =
                    engine.for_chunks(text.len(), self.overlap(), |schedule, chunk, sum| {
                        schedule.run(&CountHits(self), &text[self.reach(chunk, text.len())], sum)
                    })?;
                Ok(vec![sums.into_iter().sum::<u64>()].into())
            }
        }
    }

    /// The hits of [`Self::find`] in batches of bounded size, each searched when it is asked for.
    /// No batch is empty, and none follows an error.
    ///
    /// ```
    /// # use lanework::{Engine, find::Finder};
    /// let (engine, finder) = (Engine::auto(), Finder::builder().build(["a"])?);
    /// let mut total = 0;
    /// for batch in finder.stream(&engine, "banana") {
    ///     total += batch?.len();
    /// }
    /// assert_eq!(total, 3);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn stream<'a>(&'a self, engine: &'a Engine, text: impl Into<Input<'a>>) -> HitStream<'a> {
        let window = STREAM_WINDOW.max(self.overlap());
        HitStream { finder: self, engine, text: text.into(), window, next: 0 }
    }

    /// The length of every hit.
    pub(crate) fn len(&self) -> usize {
        self.needles[0].letters.len()
    }

    /// The bytes that neighbouring chunks must share for each hit to lie whole in exactly one.
    pub(crate) fn overlap(&self) -> usize {
        self.len() - 1
    }

    /// Whether both strands are searched for the same letters, so that every hit is two.
    pub(crate) fn is_palindrome(&self) -> bool {
        matches!(&self.needles[..], [forward, reverse] if forward.letters == reverse.letters)
    }

    /// The part of a text that holds the hits that start in `starts`.
    fn reach(&self, starts: Range<usize>, text_len: usize) -> Range<usize> {
        starts.start..text_len.min(starts.end + self.overlap())
    }

    /// Searches a text that begins at offset `base`.
    fn find_from(&self, engine: &Engine, text: Input<'_>, base: u64) -> Result<Hits> {
        engine.monitor().algorithm(ListHits::ALGORITHM);
        let text = match text.0 {
            Place::Host(text) => text,
            Place::Device(text) => {
                let hits =
                    engine.on_resident(text, |queue| cuda::list(queue, self, text.span, base))?;
                return Ok(Hits {
                    starts: Column::resident(hits.starts),
                    ends: Column::resident(hits.ends),
                    strands: Column::resident(hits.strands),
                });
            }
        };

        let search = |schedule: &Schedule<'_>, chunk: Range<usize>, part: &mut Part| {
            let (before, base) = (part.found.starts.len(), base + chunk.start as u64);
            let chunk = &text[self.reach(chunk, text.len())];
            schedule.run(&ListHits { finder: self, base }, chunk, &mut part.found)?;
            part.chunks.push((base, before..part.found.starts.len()));
            Ok(())
        };
        let found = Part::merge(engine.for_chunks(text.len(), self.overlap(), search)?);
        let ends: Vec<u64> = found.starts.iter().map(|start| start + self.len() as u64).collect();
        Ok(Hits { starts: found.starts.into(), ends: ends.into(), strands: found.strands.into() })
    }
}

impl fmt::Debug for Finder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finder").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// The iterator of [`Finder::stream`].
#[derive(Debug)]
pub struct HitStream<'a> {
    finder: &'a Finder,
    engine: &'a Engine,
    text: Input<'a>,
    window: usize,
    next: usize,
}

impl Iterator for HitStream<'_> {
    type Item = Result<Hits>;

    fn next(&mut self) -> Option<Result<Hits>> {
        while self.next < self.text.len() {
            let start = self.next;
            self.next += self.window;
            let text = self.text.slice(self.finder.reach(start..self.next, self.text.len()));
            match self.finder.find_from(self.engine, text, start as u64) {
                Ok(hits) if hits.is_empty() => {}
                batch => return Some(batch.inspect_err(|_| self.next = usize::MAX)),
            }
        }
        None
    }
}

/// Hits in host memory.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) starts: Vec<u64>,
    pub(crate) strands: Vec<i8>,
}

/// One thread's hits, and for each of its chunks the offset and the rows.
#[derive(Default)]
struct Part {
    found: Found,
    chunks: Vec<(u64, Range<usize>)>,
}

impl Part {
    fn merge(mut parts: Vec<Self>) -> Found {
        if parts.len() == 1 {
            return parts.remove(0).found;
        }
        let mut chunks: Vec<_> = (parts.iter())
            .flat_map(|part| part.chunks.iter().map(|(base, rows)| (base, &part.found, rows)))
            .collect();
        chunks.sort_unstable_by_key(|&(base, ..)| base);
        let mut all = Found::default();
        for (_, found, rows) in chunks {
            all.starts.extend(&found.starts[rows.clone()]);
            all.strands.extend(&found.strands[rows.clone()]);
        }
        all
    }
}

const ALGORITHM: &str = "vector filter; Two-Way on the CPU, Knuth-Morris-Pratt on a GPU";

/// Adds the number of hits in a chunk to a sum.
pub(crate) struct CountHits<'a>(pub(crate) &'a Finder);

impl Kernel for CountHits<'_> {
    const ALGORITHM: &'static str = ALGORITHM;
    type Output = u64;

    fn on_cpu(&self, level: Level, chunk: &[u8], sum: &mut u64) {
        *sum += cpu::count(level, self.0, chunk);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, sum: &mut u64) -> Result<()> {
        *sum += cuda::count(queue, self.0, chunk)?;
        Ok(())
    }
}

/// Appends the hits in a chunk that begins at offset `base`.
pub(crate) struct ListHits<'a> {
    pub(crate) finder: &'a Finder,
    pub(crate) base: u64,
}

impl Kernel for ListHits<'_> {
    const ALGORITHM: &'static str = ALGORITHM;
    type Output = Found;

    fn on_cpu(&self, level: Level, chunk: &[u8], found: &mut Found) {
        cpu::list(level, self.finder, chunk, self.base, found);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, found: &mut Found) -> Result<()> {
        let hits = cuda::list(queue, self.finder, chunk, self.base)?;
        let starts = queue.download(hits.starts.span())?;
        found.strands.extend(queue.download(hits.strands.span())?);
        found.starts.extend(starts);
        Ok(())
    }
}
