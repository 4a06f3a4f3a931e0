//! Finds every occurrence of any number of patterns in text, DNA or protein: exactly, with
//! mismatches, or with edits.
//!
//! Overlapping hits are all reported, ordered by start, then end, then pattern, the forward strand
//! first. Offsets count bytes, are 0-based and half-open, and refer to the text as given, for hits
//! on the reverse strand too. Errors in [`Alphabet::Text`](crate::Alphabet::Text) count characters.
//! No hit holds a line feed unless its pattern does, nor a carriage return unless its pattern holds
//! either, so line feeds can keep records apart.
//!
//! An exact search for one pattern takes time linear in the text and the pattern, whatever they
//! hold, on every device. Many patterns cost no more for being nested or sharing a long prefix,
//! besides the time to list their hits.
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

// A search has three steps. `plan` turns patterns into tables. Then, on each device, `filter` turns
// text into candidates and `verify` turns those into hits. See docs/search.md.
mod builder;
mod cpu;
mod cuda;
mod finder;
mod hits;
mod host;
mod layout;
mod letters;
mod options;
mod parts;
mod plan;
#[cfg(test)]
pub(crate) mod reference;
#[cfg(test)]
mod tests;

pub use builder::FinderBuilder;
pub use finder::Finder;
pub use hits::Hits;
pub use options::MatchOptions;

use crate::engine::Place;
use crate::engine::cuda::{Buffer, Queue, Span};
use crate::{Column, Engine, Input, Result};
pub(crate) use hits::{Hit, Tally};
use parts::COUNT_CANDIDATES;
pub(crate) use parts::{Parts, Reach};
#[cfg(feature = "files")]
pub(crate) use plan::pattern::PatternList;

/// The most starts that [`Finder::stream`] searches at a time.
const STREAM_WINDOW: usize = 16 << 20;
/// The most hits in one of its batches, which then takes 400 MiB, unless they have one start.
const STREAM_HITS: usize = 16 << 20;

impl Finder {
    /// Starts from a case-sensitive search in text.
    pub fn builder() -> FinderBuilder {
        FinderBuilder::default()
    }

    /// All the hits in `text`. They take 25 bytes each, and three times that while they are being
    /// found, so see [`Self::stream`] if they may be very many.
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
        let text = text.into();
        self.next_hits(engine, text, &mut Parts::new(0..text.len(), 0, text.len(), usize::MAX))
    }

    /// The number of hits in `text` for each pattern, without listing them.
    ///
    /// # Errors
    /// As [`Self::find`].
    ///
    /// ```
    /// # use lanework::{Engine, find::Finder};
    /// let finder = Finder::builder().build(["ana", "nab", "a"])?;
    /// assert_eq!(finder.count(&Engine::auto(), "banana")?.to_host()?, [2, 0, 3]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn count<'a>(&self, engine: &Engine, text: impl Into<Input<'a>>) -> Result<Column<u64>> {
        engine.monitor().algorithm(&self.algorithm);
        match text.into().0 {
            Place::Device(text) => engine
                .on_resident(text, |queue| self.count_on_gpu(queue, text.span))
                .map(Column::resident),
            Place::Host(text) => self.count_on_host(engine, text).map(Column::from),
        }
    }

    pub(crate) fn count_on_gpu(
        &self,
        queue: &mut Queue,
        text: Span<'_, u8>,
    ) -> Result<Buffer<u64>> {
        cuda::count(
            queue,
            self,
            text,
            Parts::new(0..text.len(), 0, text.len(), 8 * COUNT_CANDIDATES),
        )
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
        let text = text.into();
        let parts = Parts::new(0..text.len(), 0, text.len(), STREAM_HITS);
        HitStream {
            finder: self,
            engine,
            text,
            parts: Some(parts.at_most(STREAM_WINDOW.max(self.reach.sum()))),
        }
    }

    /// The hits of the next of these parts, on as many threads as it is worth.
    fn next_hits(&self, engine: &Engine, text: Input<'_>, parts: &mut Parts) -> Result<Hits> {
        engine.monitor().algorithm(&self.algorithm);
        parts.next(self.reach, |place, part| match text.slice(place).0 {
            Place::Device(text) => {
                engine.on_resident(text, |queue| cuda::list(queue, self, text.span, &part))
            }
            Place::Host(text) => self.list_on_host(engine, text, &part),
        })
    }
}

/// The iterator of [`Finder::stream`].
///
/// ```
/// # use lanework::{Engine, find::Finder};
/// let (engine, finder) = (Engine::auto(), Finder::builder().build(["an"])?);
/// let first = finder.stream(&engine, "banana").next().expect("a batch")?;
/// assert_eq!(first.starts().to_host()?, [1, 3]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct HitStream<'a> {
    finder: &'a Finder,
    engine: &'a Engine,
    text: Input<'a>,
    /// `None` after an error.
    parts: Option<Parts>,
}

impl Iterator for HitStream<'_> {
    type Item = Result<Hits>;

    fn next(&mut self) -> Option<Result<Hits>> {
        loop {
            let parts = self.parts.as_mut().filter(|parts| !parts.is_done())?;
            match self.finder.next_hits(self.engine, self.text, parts) {
                Ok(hits) if hits.is_empty() => {}
                batch => return Some(batch.inspect_err(|_| self.parts = None)),
            }
        }
    }
}
