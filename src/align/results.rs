//! What comparisons give: distances in columns, and alignments one by one.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::cigar::{Edit, Operation, unpack};
use crate::engine::cuda::Queue;
use crate::{Column, Element, Result};

/// A pair that is within the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub(crate) target: usize,
    pub(crate) query: usize,
    /// What the pair costs. The lower, the better.
    pub(crate) distance: usize,
    pub(crate) strand: i8,
    pub(crate) is_primary: bool,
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
pub struct Distances {
    targets: Column<u64>,
    queries: Column<u64>,
    distances: Column<u64>,
    strands: Column<i8>,
}

impl Distances {
    /// The columns are on the queue's GPU, if there is one.
    pub(super) fn new(parts: &[Vec<Found>], mut queue: Option<&mut Queue>) -> Result<Self> {
        fn column<T: Element>(
            parts: &[Vec<Found>],
            queue: &mut Option<&mut Queue>,
            field: impl Fn(&Found) -> T,
        ) -> Result<Column<T>> {
            let mut values = Vec::with_capacity(parts.iter().map(Vec::len).sum());
            parts.iter().for_each(|part| values.extend(part.iter().map(&field)));
            let Some(queue) = queue else { return Ok(values.into()) };
            let buffer = queue.upload(&values)?;
            queue.finish().map(|()| Column::resident(buffer))
        }

        Ok(Self {
            targets: column(parts, &mut queue, |found| found.target as u64)?,
            queries: column(parts, &mut queue, |found| found.query as u64)?,
            distances: column(parts, &mut queue, |found| found.distance as u64)?,
            strands: column(parts, &mut queue, |found| found.strand)?,
        })
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.distances.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each pair's target, by its number from 0.
    pub fn targets(&self) -> &Column<u64> {
        &self.targets
    }

    /// Each pair's query, by its number from 0.
    pub fn queries(&self) -> &Column<u64> {
        &self.queries
    }

    /// Each pair's distance.
    pub fn distances(&self) -> &Column<u64> {
        &self.distances
    }

    /// The strand of each pair's query: 1 or -1 for DNA, and otherwise 0.
    pub fn strands(&self) -> &Column<i8> {
        &self.strands
    }
}

/// The edits that turn a stretch of a target into a query, or into its reverse complement.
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
    pub(super) query: Range<usize>,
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
        self.found.distance as u64
    }

    /// The query's strand: 1 or -1 for DNA, and otherwise 0.
    pub fn strand(&self) -> i8 {
        self.found.strand
    }

    /// Whether the target is the query's nearest, or the first of those that are.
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
    /// given, whatever the strand. Every [`Mode`](super::Mode) aligns the whole query, so it is 0.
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
        self.path.query.start as u64
    }

    /// The letter of the query after the last that is aligned, which in every mode is the query's
    /// length. [`Self::query_start`] has an example.
    pub fn query_end(&self) -> u64 {
        self.path.query.end as u64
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
    #[cfg(feature = "files")]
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
            .field("strand", &self.strand())
            .field("is_primary", &self.is_primary())
            .field("span", &self.path.target)
            .field("query_span", &self.path.query)
            .field("cigar", &self.extended_cigar())
            .finish()
    }
}
