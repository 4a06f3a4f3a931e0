//! Scores, and the alignments that have the highest.

use super::coding::decode;
use super::pairs::{Batches, Criteria, gathered, joined, matrix, stream};
use super::results::cost_of;
use super::scored::{Cutoff, Scored};
use super::{Alignment, Found, Meter, Mode, Pairs, Scores, SearchSpace, Sequences, Statistics};
use crate::engine::Schedule;
use crate::option::{MAX_EVALUE, MODE_LOCAL};
use crate::{Alphabet, Column, Engine, Error, Input, Result};

/// Aligns sequences under a [`Scoring`](super::Scoring), exactly: by the method of Needleman, Wunsch and
/// Gotoh, or in local mode by that of Smith and Waterman.
///
/// Of equally good alignments, the one given has the smallest end in the target, and then in the query.
/// Traced back from there, it prefers a pair of letters, then the longest deletion, then the longest
/// insertion, which puts gaps on the left. A local alignment has no start or end that adds nothing. A
/// pair with no positive local or overlap score has the score 0, and no alignment.
///
/// The time for a pair is at most about the product of its lengths, and far less for similar sequences.
/// Scores never overflow, and tracing stays within the engine's memory. Every operation fails when it is
/// cancelled, when its [`Pairs`] do not pair off, when a letter has no score, and when a query exceeds
/// a 64th of that memory.
///
/// ```
/// use lanework::align::{Mode, Pairs, Scorer, Sequences};
/// use lanework::{Alphabet, Engine};
///
/// let engine = Engine::auto();
/// let scorer = Scorer::builder().alphabet(Alphabet::Protein).mode(Mode::Local).build()?;
/// assert_eq!(scorer.score(&engine, "HEAGAWGHEE", "PAWHEAE")?, Some(17));
/// let alignment = scorer.alignment(&engine, "HEAGAWGHEE", "PAWHEAE")?.expect("it is above 0");
/// assert_eq!((alignment.score(), alignment.cigar(), alignment.identity()), (Some(17), "3M".into(), 1.0));
/// assert_eq!((alignment.start(), alignment.query_start()), (0, 3));
///
/// let (targets, query) = (Sequences::from_iter(["PPPP", "CWCW", "WWCC"]), Sequences::one("WCW"));
/// let best = scorer.scores(&engine, Pairs::all(&targets, &query).top(2))?;
/// assert_eq!((best.targets().to_host()?, best.scores().to_host()?), (vec![1, 2], vec![31, 20]));
/// assert_eq!(scorer.matrix(&engine, &targets, &query)?.to_host()?, [0, 31, 20]);
/// assert_eq!(scorer.alignments(&engine, Pairs::all(&targets, &query))?.len(), 2);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scorer {
    pub(super) cost: Scored,
    pub(super) criteria: Criteria,
    pub(super) max_evalue: Option<f64>,
    pub(super) space: Option<SearchSpace>,
}

impl Scorer {
    /// The score of one pair, or `None` if it is left out. Many pairs are faster in one call of
    /// [`Self::scores`].
    pub fn score<'a>(
        &self,
        engine: &Engine,
        target: impl Into<Input<'a>>,
        query: impl Into<Input<'a>>,
    ) -> Result<Option<i64>> {
        let (target, query) = (Sequences::one(target), Sequences::one(query));
        let parts = gathered(self.found(engine, Pairs::zip(&target, &query))?)?;
        Ok(parts.iter().flatten().find_map(Found::score))
    }

    /// The alignment of one pair, or `None` if it is left out.
    pub fn alignment<'a>(
        &self,
        engine: &Engine,
        target: impl Into<Input<'a>>,
        query: impl Into<Input<'a>>,
    ) -> Result<Option<Alignment>> {
        let (target, query) = (Sequences::one(target), Sequences::one(query));
        Ok(self.alignments(engine, Pairs::zip(&target, &query))?.pop())
    }

    /// The scores of the pairs. They are left on a GPU if the letters of either side are there.
    pub fn scores(&self, engine: &Engine, pairs: Pairs<'_>) -> Result<Scores> {
        Scores::new(self.found(engine, pairs)?, pairs.listed(), pairs.resident())
    }

    /// The alignments of the pairs, in host memory. Of many targets, only those that are kept are traced.
    pub fn alignments(&self, engine: &Engine, pairs: Pairs<'_>) -> Result<Vec<Alignment>> {
        joined(engine, gathered(self.traced(engine, pairs)?)?)
    }

    /// [`Self::scores`] in batches of bounded size, each computed when it is asked for. A batch may be
    /// empty, and none follows an error.
    ///
    /// ```
    /// # use lanework::Engine;
    /// # use lanework::align::{Pairs, Scorer, Sequences};
    /// let (engine, scorer) = (Engine::auto(), Scorer::builder().build()?);
    /// let words = Sequences::from_iter(["law", "flaw"]);
    /// for batch in scorer.stream_scores(&engine, Pairs::among(&words))? {
    ///     assert_eq!(batch?.scores().to_host()?, [-1]);
    /// }
    /// for batch in scorer.stream_alignments(&engine, Pairs::among(&words))? {
    ///     assert_eq!(batch?[0].cigar(), "1I3M");
    /// }
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn stream_scores<'a>(
        &'a self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Scores>> + Send + 'a> {
        Ok(self.found(engine, pairs)?.map(move |parts| Scores::new([parts], 0, pairs.resident())))
    }

    /// [`Self::alignments`] in batches, like those of [`Self::stream_scores`].
    pub fn stream_alignments<'a>(
        &'a self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Vec<Alignment>>> + Send + 'a> {
        Ok(self.traced(engine, pairs)?.map(|parts| joined(engine, parts?)))
    }

    /// The score of every query with every target, a query's in a row. One that is below the least
    /// allowed is given as that less one. The matrix is left on a GPU if the letters of either side are
    /// there. It has no place for a limit on E-values, which is an error.
    pub fn matrix(
        &self,
        engine: &Engine,
        targets: &Sequences<'_>,
        queries: &Sequences<'_>,
    ) -> Result<Column<i64>> {
        if self.max_evalue.is_some() {
            return Err(Error::invalid(format!(
                "a matrix has every pair, so it takes no {MAX_EVALUE}"
            )));
        }
        let (pairs, schedule) =
            (Pairs::all(targets, queries), Schedule::new(engine, engine.threads())?);
        let (bytes, meter) = (pairs.bytes(), Meter::new(&schedule, Some(pairs.bytes())));
        let report = |share| meter.reach(&schedule, 0..bytes, share);
        matrix(&self.cost, self.criteria, &schedule, &pairs, &report)
    }

    /// What its scores mean. [`Statistics`] has an example.
    ///
    /// # Errors
    /// Unless the mode is local, and the scoring is one that BLAST offers.
    pub fn statistics(&self) -> Result<Statistics> {
        if self.cost.mode != Mode::Local {
            return Err(Error::invalid(format!(
                "only local alignments have E-values; give {MODE_LOCAL}"
            )));
        }
        Statistics::of(&self.cost.scheme)
    }

    /// Whether any pair may be on the reverse strand.
    #[doc(hidden)]
    pub fn tries_reverse(&self) -> bool {
        self.criteria.strands.contains(&-1)
    }

    /// The size of a search of these targets alone.
    pub(crate) fn space_of(&self, targets: &Sequences<'_>) -> Result<SearchSpace> {
        let all = targets.part(0..targets.len());
        let letters = match self.cost.scheme.alphabet {
            Alphabet::Text => {
                let letters = all.on_host()?;
                all.ranges().map(|own| decode(&letters[own]).count()).sum()
            }
            _ => all.letters.len(),
        };
        Ok(SearchSpace { targets: targets.len() as u64, letters: letters as u64 })
    }

    fn found<'a>(
        &self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Vec<Vec<Found>>>> + Send + use<'a>> {
        Ok(stream(
            self.batches(pairs, false)?,
            Schedule::new(engine, engine.threads())?,
            pairs.bytes(),
            Batches::costs,
        ))
    }

    fn traced<'a>(
        &self,
        engine: &'a Engine,
        pairs: Pairs<'a>,
    ) -> Result<impl Iterator<Item = Result<Vec<Vec<Alignment>>>> + Send + use<'a>> {
        let (batches, schedule) =
            (self.batches(pairs, true)?, Schedule::new(engine, engine.threads())?);
        Ok(stream(batches, schedule, pairs.bytes(), Batches::alignments))
    }

    pub(super) fn batches<'a>(
        &self,
        pairs: Pairs<'a>,
        traces: bool,
    ) -> Result<Batches<'a, Scored>> {
        let cutoff = self.max_evalue.map(|evalue| {
            let space = self.space.map_or_else(|| self.space_of(pairs.targets), Ok)?;
            self.statistics().map(|statistics| Cutoff { statistics, space, evalue })
        });
        let least = if traces && self.cost.mode.needs_scores() { cost_of(1) } else { usize::MAX };
        let criteria = Criteria { bound: self.criteria.bound.min(least), ..self.criteria };
        Batches::with_cost(
            Scored { cutoff: cutoff.transpose()?, ..self.cost.clone() },
            criteria,
            pairs,
        )
    }
}
