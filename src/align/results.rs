//! What comparisons give: distances or scores in columns, and alignments one by one.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::cigar::{Edit, Operation, unpack};
use super::metric::similarity;
use crate::engine::cuda::Resident;
use crate::engine::memory::in_huge_pages;
use crate::{Column, Element, Result};

/// The cost of a score of 0. That of a pair's edits is their number, and so far below that of any score.
const COST_OF_ZERO: i64 = 1 << 62;
/// Beyond the score of any sequences that fit in memory.
const MOST_SCORE: i64 = 1 << 60;

pub(super) fn cost_of(score: i64) -> usize {
    (COST_OF_ZERO - score.clamp(-MOST_SCORE, MOST_SCORE)) as usize
}

pub(super) fn score_of(cost: usize) -> i64 {
    COST_OF_ZERO - cost.min(cost_of(-MOST_SCORE)) as i64
}

/// A pair that is within the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub(crate) target: usize,
    pub(crate) query: usize,
    /// What the pair costs. The lower, the better.
    pub(crate) cost: usize,
    pub(crate) strand: i8,
    pub(crate) is_primary: bool,
    /// What its similarity divides the distance by, or 0 if it has none.
    pub(crate) scale: u32,
}

impl Found {
    pub(crate) fn similarity(&self) -> Option<f64> {
        (self.scale > 0).then(|| similarity(self.cost, self.scale))
    }

    /// The lower, the better.
    #[inline]
    pub(super) fn rank(&self) -> u64 {
        self.similarity().map_or(self.cost as u64, |share| !share.to_bits())
    }

    /// Unless the pair was compared by its edits.
    pub(crate) fn score(&self) -> Option<i64> {
        (self.cost >= cost_of(MOST_SCORE)).then(|| score_of(self.cost))
    }
}

/// Some pairs, with one number for each.
#[derive(Debug)]
struct Columns<T: Element> {
    targets: Column<u64>,
    queries: Column<u64>,
    numbers: Column<T>,
    strands: Column<i8>,
}

/// Results in parts that follow one another.
type Batch = Result<Vec<Vec<Found>>>;

impl<T: Element> Columns<T> {
    /// Fills them as the batches come, and gives any similarities too. They start with `room` for so
    /// many pairs, and end up on the GPU of `home`, if there is one.
    fn new(
        batches: impl IntoIterator<Item = Batch>,
        room: usize,
        home: Option<Resident<'_, u8>>,
        number: impl Fn(usize) -> T,
    ) -> Result<(Self, Vec<f64>)> {
        fn empty<T>(room: usize) -> Vec<T> {
            in_huge_pages(Vec::with_capacity(room))
        }

        fn column<T: Element>(
            mut values: Vec<T>,
            home: Option<Resident<'_, u8>>,
        ) -> Result<Column<T>> {
            let Some(home) = home else {
                values.shrink_to_fit();
                return Ok(values.into());
            };
            let mut queue = home.gpu.queue()?;
            let buffer = queue.upload(&values)?;
            queue.finish().map(|()| Column::resident(buffer))
        }

        let (mut targets, mut queries) = (empty(room), empty(room));
        let (mut numbers, mut strands, mut similarities) = (empty(room), empty(room), Vec::new());
        for batch in batches {
            for part in batch? {
                targets.extend(part.iter().map(|found| found.target as u64));
                queries.extend(part.iter().map(|found| found.query as u64));
                numbers.extend(part.iter().map(|found| number(found.cost)));
                strands.extend(part.iter().map(|found| found.strand));
                similarities.extend(part.iter().map_while(Found::similarity));
            }
        }
        let columns = Self {
            targets: column(targets, home)?,
            queries: column(queries, home)?,
            numbers: column(numbers, home)?,
            strands: column(strands, home)?,
        };
        Ok((columns, similarities))
    }
}

/// What [`Distances`] and [`Scores`] have in common.
macro_rules! pair_columns {
    () => {
        /// The number of pairs.
        pub fn len(&self) -> usize {
            self.0.numbers.len()
        }

        /// Whether there are none.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Each pair's target, by its number from 0.
        pub fn targets(&self) -> &Column<u64> {
            &self.0.targets
        }

        /// Each pair's query, by its number from 0.
        pub fn queries(&self) -> &Column<u64> {
            &self.0.queries
        }

        /// The strand of each pair's query: 1 or -1 for DNA, and otherwise 0.
        pub fn strands(&self) -> &Column<i8> {
            &self.0.strands
        }
    };
}

/// The pairs within the limit, as columns of equal length.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Pairs, Sequences};
///
/// let (target, queries) = (Sequences::one("kitten"), Sequences::from_iter(["dog", "mitten"]));
/// let aligner = Aligner::builder().max_distance(2).build()?;
/// let near = aligner.distances(&Engine::auto(), Pairs::zip(&target, &queries))?;
/// assert_eq!((near.queries().to_host()?, near.distances().to_host()?), (vec![1], vec![1]));
/// assert_eq!((near.targets().to_host()?, near.strands().to_host()?), (vec![0], vec![0]));
/// assert_eq!((near.len(), near.is_empty()), (1, false));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct Distances(Columns<u64>, Vec<f64>);

impl Distances {
    pub(super) fn new(
        batches: impl IntoIterator<Item = Batch>,
        room: usize,
        home: Option<Resident<'_, u8>>,
    ) -> Result<Self> {
        let (columns, similarities) = Columns::new(batches, room, home, |cost| cost as u64)?;
        Ok(Self(columns, similarities))
    }

    /// Each pair's similarity, in host memory. There are none without a
    /// [least one](super::AlignerBuilder::min_similarity), where the example is.
    pub fn similarities(&self) -> &[f64] {
        &self.1
    }

    pair_columns!();

    /// Each pair's distance.
    pub fn distances(&self) -> &Column<u64> {
        &self.0.numbers
    }
}

/// The pairs that score enough, as columns of equal length. [`Scorer`](super::Scorer) has an example.
#[derive(Debug)]
pub struct Scores(Columns<i64>);

impl Scores {
    pub(super) fn new(
        batches: impl IntoIterator<Item = Batch>,
        room: usize,
        home: Option<Resident<'_, u8>>,
    ) -> Result<Self> {
        Ok(Self(Columns::new(batches, room, home, score_of)?.0))
    }

    pair_columns!();

    /// Each pair's score.
    pub fn scores(&self) -> &Column<i64> {
        &self.0.numbers
    }
}

/// The edits that turn a stretch of a target into a stretch of a query, or into its reverse complement.
///
/// Positions and lengths count letters, so in text they are no byte offsets. Up to some thousands
/// of alignments from one call share one allocation, which lives as long as any of them.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Operation};
///
/// let alignment = Aligner::default().alignment(&Engine::auto(), "kitten", "sitting")?.unwrap();
/// assert_eq!(alignment.distance(), 3);
/// assert_eq!(alignment.cigar(), "6M1I");
/// assert_eq!(alignment.extended_cigar(), "1X3=1X1=1I");
/// assert_eq!(alignment.operations().nth(1), Some((Operation::Match, 3)));
/// assert_eq!((alignment.start(), alignment.end(), alignment.strand()), (0, 6, 0));
/// assert_eq!((alignment.target(), alignment.query(), alignment.is_primary()), (0, 0, true));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone)]
pub struct Alignment {
    pub(crate) found: Found,
    pub(super) path: Path,
}

/// What a traceback finds: the span of each sequence that is aligned, and the edits between them.
#[derive(Clone)]
pub(crate) struct Path {
    pub(super) target: Range<usize>,
    /// Along the strand that is aligned, with the letters that follow it there.
    pub(super) query: Range<usize>,
    pub(super) query_tail: usize,
    /// Those of a whole block of pairs, and this one's place among them.
    pub(super) edits: Arc<Vec<Edit>>,
    pub(super) own: Range<usize>,
}

impl Path {
    fn steps(&self) -> impl Iterator<Item = (Operation, u64)> + '_ {
        unpack(&self.edits[self.own.clone()])
    }
}

impl Alignment {
    /// The target's number, from 0.
    pub fn target(&self) -> u64 {
        self.found.target as u64
    }

    /// The query's number, from 0.
    pub fn query(&self) -> u64 {
        self.found.query as u64
    }

    /// The number of edits.
    pub fn distance(&self) -> u64 {
        self.found.score().map_or(self.found.cost as u64, |_| self.columns() - self.matches())
    }

    /// The score, if a [`Scorer`](super::Scorer) has made it.
    pub fn score(&self) -> Option<i64> {
        self.found.score()
    }

    /// The fraction of its columns that have two equal letters, or 1 if it has no columns.
    pub fn identity(&self) -> f64 {
        if self.columns() == 0 { 1.0 } else { self.matches() as f64 / self.columns() as f64 }
    }

    /// The query's strand: 1 or -1 for DNA, and otherwise 0.
    pub fn strand(&self) -> i8 {
        self.found.strand
    }

    /// Whether the target is the query's best, or the first of those that are.
    pub fn is_primary(&self) -> bool {
        self.found.is_primary
    }

    /// The first letter of the target that is aligned, from 0.
    pub fn start(&self) -> u64 {
        self.path.target.start as u64
    }

    /// The letter of the target after the last that is aligned.
    pub fn end(&self) -> u64 {
        self.path.target.end as u64
    }

    /// The first letter of the query that is aligned, from 0. It counts in the query as that was
    /// given, whatever the strand. It is 0 unless the [`Mode`](super::Mode) is local or overlap.
    ///
    /// ```
    /// use lanework::Engine;
    /// use lanework::align::{Aligner, Mode};
    ///
    /// let aligner = Aligner::builder().mode(Mode::Infix).build()?;
    /// let alignment = aligner.alignment(&Engine::auto(), "a naive idea", "naïve")?.unwrap();
    /// assert_eq!(alignment.start()..alignment.end(), 2..7);
    /// assert_eq!(alignment.query_start()..alignment.query_end(), 0..5);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn query_start(&self) -> u64 {
        self.clips()[usize::from(self.strand() < 0)]
    }

    /// The letter of the query after the last that is aligned. [`Self::query_start`] has an example.
    pub fn query_end(&self) -> u64 {
        self.query_start() + self.path.query.len() as u64
    }

    /// The letters of the query before and after it, along the strand that is aligned.
    pub(crate) fn clips(&self) -> [u64; 2] {
        [self.path.query.start as u64, self.path.query_tail as u64]
    }

    pub(crate) fn columns(&self) -> u64 {
        self.path.steps().map(|(_, len)| len).sum()
    }

    /// Each run of one operation, with its length.
    pub fn operations(&self) -> impl Iterator<Item = (Operation, u64)> + '_ {
        runs(self.path.steps())
    }

    /// The CIGAR in M, I and D. It is empty when nothing is aligned.
    pub fn cigar(&self) -> String {
        self.letters(false).map(|(letter, len)| format!("{len}{}", char::from(letter))).collect()
    }

    /// The CIGAR with `=` and X in place of M.
    pub fn extended_cigar(&self) -> String {
        self.letters(true).map(|(letter, len)| format!("{len}{}", char::from(letter))).collect()
    }

    /// The number of equal letters that are aligned.
    pub(crate) fn matches(&self) -> u64 {
        let steps = self.path.steps();
        steps.map(|(operation, len)| if operation == Operation::Match { len } else { 0 }).sum()
    }

    /// The runs of a CIGAR.
    pub(crate) fn letters(&self, is_extended: bool) -> impl Iterator<Item = (u8, u64)> + '_ {
        let letters = if is_extended { b"=XDI" } else { b"MMDI" };
        let steps = self.path.steps();
        runs(steps.map(|(operation, len)| (letters[operation as usize], len)))
    }
}

/// Joins neighbours that are alike, and drops what is empty.
fn runs<T: Copy + Eq>(steps: impl Iterator<Item = (T, u64)>) -> impl Iterator<Item = (T, u64)> {
    let mut steps = steps.filter(|&(_, len)| len > 0).peekable();
    std::iter::from_fn(move || {
        let (kind, mut len) = steps.next()?;
        while let Some((_, more)) = steps.next_if(|&(next, _)| next == kind) {
            len += more;
        }
        Some((kind, len))
    })
}

impl PartialEq for Alignment {
    fn eq(&self, other: &Self) -> bool {
        self.found == other.found
            && (&self.path.target, &self.path.query) == (&other.path.target, &other.path.query)
            && self.operations().eq(other.operations())
    }
}

impl Eq for Alignment {}

impl fmt::Debug for Alignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Alignment")
            .field("target", &self.target())
            .field("query", &self.query())
            .field("distance", &self.distance())
            .field("score", &self.score())
            .field("strand", &self.strand())
            .field("is_primary", &self.is_primary())
            .field("span", &self.path.target)
            .field("query_span", &(self.query_start()..self.query_end()))
            .field("cigar", &self.extended_cigar())
            .finish()
    }
}
