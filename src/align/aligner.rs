//! Edit distances, and the alignments that have the fewest edits.

use super::edit::EditDistance;
use super::join::Join;
use super::pairs::{Batches, Criteria, Shape, gathered, joined, matrix, stream};
use super::words::{self, Words};
use super::{Alignment, Distances, Found, Meter, Metric, Pairs, Sequences};
use crate::engine::Schedule;
use crate::option::{FOLD, IGNORE_CASE, METRIC, MIN_SIMILARITY};
use crate::{Column, Engine, Error, Input, Result};

/// A set of options, for any number of sequences, engines and threads. The default compares text
/// globally.
///
/// Every operation fails when it is cancelled, when a GPU that was asked for fails, when its
/// [`Pairs`] do not pair off, and when a classic [`Algorithm`](super::Algorithm) lacks memory. Where a query has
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
    pub(super) cost: EditDistance,
    pub(super) criteria: Criteria,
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
        if let Some(distance) =
            words::lone_distance(self.cost, self.criteria, engine, [target, query])
        {
            engine.monitor().check()?;
            return Ok((distance <= self.criteria.bound).then_some(distance as u64));
        }
        let (target, query) = (Sequences::one(target), Sequences::one(query));
        let parts = gathered(self.found(engine, Pairs::zip(&target, &query))?)?;
        Ok(parts.iter().flatten().next().map(|found| found.cost as u64))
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
        Distances::new(self.found(engine, pairs)?, pairs.listed(), pairs.resident())
    }

    /// The alignments of the pairs, in host memory. Each takes up to four bytes an edit.
    pub fn alignments(&self, engine: &Engine, pairs: Pairs<'_>) -> Result<Vec<Alignment>> {
        joined(engine, gathered(self.traced(engine, pairs)?)?)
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
            .found(engine, pairs)?
            .map(move |parts| Distances::new([parts], 0, pairs.resident())))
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
        Ok(self.traced(engine, pairs)?.map(|parts| joined(engine, parts?)))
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
        if self.cost.measure.similarity.is_some() {
            return Err(Error::invalid(format!(
                "a matrix has every pair, so it takes no {MIN_SIMILARITY}"
            )));
        }
        let pairs = Pairs::all(targets, queries);
        let (schedule, bytes) = (self.schedule(engine)?, pairs.bytes());
        let meter = Meter::new(&schedule, Some(bytes));
        let report = |share| meter.reach(&schedule, 0..bytes, share);
        matrix(&self.cost, self.criteria, &schedule, &pairs, &report)
    }

    fn found<'a>(
        &self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Vec<Vec<Found>>>> + Send + use<'a>> {
        let (batches, schedule) = (self.batches(pairs)?, self.schedule(engine)?);
        Ok(stream(batches, schedule, pairs.bytes(), Batches::costs))
    }

    fn traced<'a>(
        &self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Vec<Vec<Alignment>>>> + Send + use<'a>> {
        self.check_traces()?;
        let (batches, schedule) = (self.batches(pairs)?, self.schedule(engine)?);
        Ok(stream(batches, schedule, pairs.bytes(), Batches::alignments))
    }

    pub(super) fn batches<'a>(&self, pairs: Pairs<'a>) -> Result<Batches<'a, EditDistance>> {
        let Self { cost, criteria } = *self;
        let batches = Batches::with_cost(cost, criteria, pairs)?;
        Ok(match pairs.shape {
            Shape::Zip => batches.with_shortcut(Words { cost, criteria, pairs }),
            Shape::All | Shape::Among => {
                batches.with_shortcut(Join::new(cost, criteria, pairs, None))
            }
        })
    }

    pub(super) fn schedule<'a>(&self, engine: &'a Engine) -> Result<Schedule<'a>> {
        self.cost.algorithm.schedule(engine, self.cost.measure.metric)
    }

    /// Refuses the options that only distances have.
    pub(crate) fn check_traces(&self) -> Result<()> {
        let EditDistance { coding, measure, .. } = self.cost;
        let given = [
            (METRIC, measure.metric != Metric::Levenshtein),
            (MIN_SIMILARITY, measure.similarity.is_some()),
            (FOLD, coding.fold),
            (IGNORE_CASE, coding.folds_text()),
        ];
        match given.into_iter().find(|&(_, is_given)| is_given) {
            Some((option, _)) => {
                Err(Error::invalid(format!("{option} is for distances, and not for alignments")))
            }
            None => Ok(()),
        }
    }
}
