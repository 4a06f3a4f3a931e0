//! Exact edit distances and alignments of text, DNA and protein.
//!
//! The distance is the least number of letters to substitute, delete from the target or insert
//! into it to get the query. Of equally good alignments, the one given has the smallest end in the
//! target and, traced back from there, prefers a pair of letters, then a deletion, then an
//! insertion. Once it is in a gap, it stays in that gap for as long as a best path does. That puts
//! gaps on the left and keeps them whole, on every device.
//!
//! The time for a pair is about its length times its distance, and less for long and similar
//! sequences. Tracing stays within the engine's memory by recomputing what does not fit. The
//! results, at up to four bytes an edit, come on top of that.
//!
//! ```
//! use lanework::Engine;
//! use lanework::align::{Aligner, Pairs, Sequences};
//!
//! let (engine, aligner) = (Engine::auto(), Aligner::default());
//! assert_eq!(aligner.distance(&engine, "kitten", "sitting")?, Some(3));
//!
//! let targets: Sequences = ["flaw", "naïve"].into_iter().collect();
//! let queries: Sequences = ["lawn", "naive"].into_iter().collect();
//! let alignments = aligner.alignments(&engine, Pairs::zip(&targets, &queries))?;
//! assert_eq!(alignments[0].cigar(), "1D3M1I");
//! assert_eq!(alignments[1].extended_cigar(), "2=1X2=");
//! # Ok::<(), lanework::Error>(())
//! ```

mod builder;
mod cigar;
mod edit;
mod layout;
mod meter;
mod mode;
mod pairs;
mod results;
mod sequences;
#[cfg(test)]
mod tests;

pub use builder::AlignerBuilder;
pub use cigar::Operation;
pub use edit::Algorithm;
pub use mode::Mode;
pub use pairs::Pairs;
pub use results::{Alignment, Distances};
pub use sequences::Sequences;

use crate::engine::Schedule;
use crate::{Column, Engine, Input, Result};
use edit::EditDistance;
pub(crate) use meter::{Meter, Report};
use pairs::Criteria;
pub(crate) use results::Found;
#[cfg(test)]
pub(crate) use tests::replay;

/// A set of options, for any number of sequences, engines and threads. The default compares text
/// globally.
///
/// Every operation fails when it is cancelled, when a GPU that was asked for fails, when its
/// [`Pairs`] do not pair off, and when a classic [`Algorithm`] lacks memory. Where a query has
/// several targets, each sequence must be below 4 GiB.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Pairs, Sequences};
///
/// let (engine, aligner) = (Engine::auto(), Aligner::default());
/// assert_eq!(aligner.distance(&engine, "flaw", "lawn")?, Some(2));
/// assert_eq!(aligner.alignment(&engine, "flaw", "lawn")?.unwrap().cigar(), "1D3M1I");
///
/// let (targets, queries) = (Sequences::one("flaw"), Sequences::from_iter(["law", "flaws"]));
/// let pairs = Pairs::zip(&targets, &queries);
/// assert_eq!(aligner.distances(&engine, pairs)?.distances().to_host()?, [1, 1]);
/// assert_eq!(aligner.alignments(&engine, pairs)?[1].cigar(), "4M1I");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Aligner {
    cost: EditDistance,
    criteria: Criteria,
}

impl Aligner {
    /// The distance of one pair, or `None` if it is above the greatest allowed. Many pairs are
    /// faster in one call of [`Self::distances`], and far faster unless one side of each has at most
    /// 64 letters.
    pub fn distance<'a>(
        &self,
        engine: &Engine,
        target: impl Into<Input<'a>>,
        query: impl Into<Input<'a>>,
    ) -> Result<Option<u64>> {
        let (target, query) = (target.into(), query.into());
        if matches!(self.criteria.strands, [0 | 1])
            && let Some(distance) = self.cost.of_short_pair(engine, [target, query])
        {
            engine.monitor().check()?;
            return Ok((distance <= self.criteria.bound).then_some(distance as u64));
        }
        let (target, query) = (Sequences::one(target), Sequences::one(query));
        let parts = self.all_parts(engine, Pairs::zip(&target, &query), Batches::distances)?;
        Ok(parts.iter().flatten().next().map(|found| found.distance as u64))
    }

    /// The alignment of one pair, or `None` if its distance is above the greatest allowed.
    pub fn alignment<'a>(
        &self,
        engine: &Engine,
        target: impl Into<Input<'a>>,
        query: impl Into<Input<'a>>,
    ) -> Result<Option<Alignment>> {
        let (target, query) = (Sequences::one(target), Sequences::one(query));
        Ok(self.alignments(engine, Pairs::zip(&target, &query))?.pop())
    }

    /// The distances of the pairs. They are left on a GPU if the letters of either side are there.
    pub fn distances(&self, engine: &Engine, pairs: Pairs<'_>) -> Result<Distances> {
        columns(&pairs, &self.all_parts(engine, pairs, Batches::distances)?)
    }

    /// The alignments of the pairs, in host memory. Each takes up to four bytes an edit.
    pub fn alignments(&self, engine: &Engine, pairs: Pairs<'_>) -> Result<Vec<Alignment>> {
        self.all_parts(engine, pairs, Batches::alignments).map(join)
    }

    /// [`Self::distances`] in batches of bounded size, each computed when it is asked for. A batch
    /// may be empty, and none follows an error.
    ///
    /// ```
    /// use lanework::Engine;
    /// use lanework::align::{Aligner, Pairs, Sequences};
    ///
    /// let numbers: Sequences = (0..1000).map(|number| format!("{number:03}")).collect();
    /// let (engine, aligner) = (Engine::auto(), Aligner::builder().max_distance(1).build()?);
    /// let mut near = 0;
    /// for batch in aligner.stream_distances(&engine, Pairs::among(&numbers))? {
    ///     near += batch?.len();
    /// }
    /// assert_eq!(near, 1000 * 27 / 2);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn stream_distances<'a>(
        &'a self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Distances>> + Send + 'a> {
        Ok(self
            .stream(engine, pairs, Batches::distances)?
            .map(move |parts| columns(&pairs, &parts?)))
    }

    /// [`Self::alignments`] in batches, like those of [`Self::stream_distances`].
    ///
    /// ```
    /// # use lanework::Engine;
    /// # use lanework::align::{Aligner, Pairs, Sequences};
    /// let (engine, aligner) = (Engine::auto(), Aligner::default());
    /// let words = Sequences::from_iter(["law", "flaw"]);
    /// for batch in aligner.stream_alignments(&engine, Pairs::among(&words))? {
    ///     assert_eq!(batch?[0].cigar(), "1I3M");
    /// }
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn stream_alignments<'a>(
        &'a self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Vec<Alignment>>> + Send + 'a> {
        Ok(self.stream(engine, pairs, Batches::alignments)?.map(|parts| parts.map(join)))
    }

    /// The distance of every query to every target, a query's in a row: the transpose of Python's
    /// `cdist`. One that is above the greatest allowed is given as that plus one. The matrix is
    /// left on a GPU if the letters of either side are there.
    ///
    /// ```
    /// use lanework::Engine;
    /// use lanework::align::{Aligner, Sequences};
    ///
    /// let targets = Sequences::from_iter(["a", "ab", "abc"]);
    /// let queries = Sequences::from_iter(["", "b"]);
    /// let matrix = Aligner::default().matrix(&Engine::auto(), &targets, &queries)?;
    /// assert_eq!(matrix.to_host()?, [1, 2, 3, 1, 1, 2]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn matrix(
        &self,
        engine: &Engine,
        targets: &Sequences<'_>,
        queries: &Sequences<'_>,
    ) -> Result<Column<u32>> {
        let pairs = Pairs::all(targets, queries);
        let (schedule, bytes) = (self.cost.algorithm.schedule(engine)?, pairs.bytes());
        let meter = Meter::new(&schedule, Some(bytes));
        let report = |share| meter.reach(&schedule, 0..bytes, share);
        pairs::matrix(&self.cost, self.criteria, &schedule, &pairs, &report)
    }

    fn all_parts<'a, R>(
        &'a self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
        next: Next<'a, R>,
    ) -> Result<Vec<Vec<R>>> {
        self.stream(engine, pairs, next)?.collect::<Result<_>>().map(join)
    }

    fn stream<'a, R>(
        &'a self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
        next: Next<'a, R>,
    ) -> Result<impl Iterator<Item = Result<Vec<Vec<R>>>> + Send + use<'a, R>> {
        let mut batches = Some(Batches::new(self, pairs)?);
        let (schedule, bytes) = (self.cost.algorithm.schedule(engine)?, pairs.bytes());
        let meter = Meter::new(&schedule, Some(bytes));
        Ok(std::iter::from_fn(move || {
            let report = |share| meter.reach(&schedule, 0..bytes, share);
            let batch = next(batches.as_mut()?, &schedule, &report);
            match batch {
                Ok(Some(_)) => {}
                Ok(None) => report(1.0),
                Err(_) => batches = None,
            }
            batch.transpose()
        }))
    }
}

/// How far an [`Aligner`] has come with a set of pairs.
pub(crate) type Batches<'a> = pairs::Batches<'a, EditDistance>;

impl<'a> Batches<'a> {
    pub(crate) fn new(aligner: &'a Aligner, pairs: Pairs<'a>) -> Result<Self> {
        Self::with_cost(&aligner.cost, aligner.criteria, pairs)
    }
}

/// One of the two ways to take a batch.
type Next<'a, R> = fn(&mut Batches<'a>, &Schedule<'_>, Report<'_>) -> Result<Option<Vec<Vec<R>>>>;

fn join<T>(parts: Vec<Vec<T>>) -> Vec<T> {
    let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    parts.into_iter().for_each(|part| all.extend(part));
    all
}

fn columns(pairs: &Pairs<'_>, parts: &[Vec<Found>]) -> Result<Distances> {
    let mut queue = pairs.resident().map(|resident| resident.gpu.queue()).transpose()?;
    Distances::new(parts, queue.as_mut())
}
