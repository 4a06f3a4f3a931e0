//! What comparisons give: distances in columns, and alignments one by one.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::edits::{Edit, unpack};
use super::task::Answer;
use crate::engine::cuda::Queue;
use crate::{Column, Element, Result};

/// A pair that is within the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub(crate) target: usize,
    pub(crate) query: usize,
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

/// One column of an alignment.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Operation::*};
///
/// let alignment = Aligner::default().alignment(&Engine::auto(), "flaw", "lawn")?.unwrap();
/// assert!(alignment.operations().eq([(Deletion, 1), (Match, 3), (Insertion, 1)]));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Two equal letters, `=` in a CIGAR.
    Match,
    /// Two different letters, `X`.
    Mismatch,
    /// A letter of the target alone, `D`.
    Deletion,
    /// A letter of the query alone, `I`.
    Insertion,
}

impl Operation {
    /// In the order of their numbers.
    pub(super) const ALL: [Self; 4] =
        [Self::Match, Self::Mismatch, Self::Deletion, Self::Insertion];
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
    span: Range<usize>,
    /// Those of a whole block of pairs, and this one's place among them.
    edits: Arc<Vec<Edit>>,
    own: Range<usize>,
}

impl Alignment {
    pub(super) fn new(found: Found, answer: Answer, edits: &Arc<Vec<Edit>>) -> Self {
        Self { found, span: answer.start..answer.end, edits: Arc::clone(edits), own: answer.edits }
    }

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
        self.span.start as u64
    }

    /// The letter of the target after the last that is aligned.
    pub fn end(&self) -> u64 {
        self.span.end as u64
    }

    /// Each run of one operation, with its length.
    pub fn operations(&self) -> impl Iterator<Item = (Operation, u64)> + '_ {
        runs(unpack(&self.edits[self.own.clone()]))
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
        let steps = unpack(&self.edits[self.own.clone()]);
        steps.map(|(operation, len)| if operation == Operation::Match { len } else { 0 }).sum()
    }

    /// The runs of a CIGAR.
    pub(crate) fn letters(&self, is_extended: bool) -> impl Iterator<Item = (u8, u64)> + '_ {
        let letters = if is_extended { b"=XDI" } else { b"MMDI" };
        let steps = unpack(&self.edits[self.own.clone()]);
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
        (self.found, &self.span) == (other.found, &other.span)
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
            .field("span", &self.span)
            .field("cigar", &self.extended_cigar())
            .finish()
    }
}
