//! Hits as kernels list or count them, and as columns for users.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Column;

/// One hit, as `Hit` in `rows.cuh`. The order of the fields is the order of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hit {
    pub(crate) start: u64,
    pub(crate) len: u32,
    /// See [`Finder::source`](super::Finder::source).
    pub(crate) needle: u32,
    pub(crate) errors: u64,
}

impl Hit {
    pub(crate) fn end(self) -> u64 {
        self.start + u64::from(self.len)
    }
}

/// How often each needle was hit. A hit of the automaton counts only for its longest needle.
#[derive(Default)]
pub(crate) struct Tally {
    /// The low bits, in bytes so that many needles fit a cache.
    low: Vec<u8>,
    rest: HashMap<u32, u64>,
}

impl Tally {
    /// Makes room for [`Self::add_one`].
    pub(super) fn prepare(&mut self, needles: usize) {
        if self.low.len() != needles {
            self.low = vec![0; needles];
        }
    }

    #[inline(always)]
    pub(super) fn add_one(&mut self, needle: u32) {
        let low = &mut self.low[needle as usize];
        *low = low.wrapping_add(1);
        if *low == 0 {
            self.add(needle, 1 << u8::BITS);
        }
    }

    #[cold]
    pub(super) fn add(&mut self, needle: u32, hits: u64) {
        *self.rest.entry(needle).or_default() += hits;
    }

    /// Needles, some of them twice, and their hits.
    pub(super) fn entries(&self) -> impl Iterator<Item = (u32, u64)> {
        let low = (0..).zip(self.low.iter().map(|&hits| u64::from(hits)));
        low.filter(|&(_, hits)| hits > 0)
            .chain(self.rest.iter().map(|(&needle, &hits)| (needle, hits)))
    }
}

/// Where a part's hits go.
pub(super) enum Sink<'a> {
    /// Appended in order.
    List(&'a mut Vec<Hit>),
    Count(&'a mut Tally),
}

/// Hits as columns of equal length, in the memory that held the text.
///
/// ```
/// use lanework::{Engine, find::Finder};
///
/// let hits = Finder::builder().build(["he", "she", "hers"])?.find(&Engine::auto(), "ushers")?;
/// assert_eq!(hits.starts().to_host()?, [1, 2, 2]);
/// assert_eq!(hits.ends().to_host()?, [4, 4, 6]);
/// assert_eq!(hits.patterns().to_host()?, [1, 0, 2]);
/// assert_eq!((hits.errors().to_host()?, hits.strands().to_host()?), (vec![0; 3], vec![0; 3]));
/// assert_eq!((hits.len(), hits.is_empty()), (3, false));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct Hits {
    pub(super) starts: Column<u64>,
    pub(super) ends: Column<u64>,
    pub(super) patterns: Column<u32>,
    pub(super) errors: Column<u32>,
    pub(super) strands: Column<i8>,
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

    /// The place of each hit's pattern in the list that the finder was built from.
    pub fn patterns(&self) -> &Column<u32> {
        &self.patterns
    }

    /// The mismatches or edits of each hit.
    pub fn errors(&self) -> &Column<u32> {
        &self.errors
    }

    /// For DNA, 1 on the forward strand and -1 on the reverse one. Otherwise 0.
    pub fn strands(&self) -> &Column<i8> {
        &self.strands
    }
}

/// The columns of [`Hits`] while they grow in host memory. Fresh memory is most of a dense search's
/// time, so `patterns` and `errors` leave their last zeros out, which may be all that they have.
#[derive(Default)]
pub(super) struct Columns {
    starts: Vec<u64>,
    ends: Vec<u64>,
    patterns: Vec<u32>,
    errors: Vec<u32>,
    strands: Vec<i8>,
}

impl Columns {
    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    /// `source` gives a needle's pattern and strand.
    pub(super) fn extend(&mut self, hits: &[Hit], source: impl Fn(u32) -> (usize, i8)) {
        let rows = self.len();
        if rows + hits.len() > self.starts.capacity() {
            // Growing copies, while room that stays untouched costs nothing.
            let more = hits.len() + (15 * rows).min(rows.max(1 << 24));
            [&mut self.starts, &mut self.ends]
                .into_iter()
                .for_each(|column| column.reserve_exact(more));
        }
        self.starts.extend(hits.iter().map(|hit| hit.start));
        self.ends.extend(hits.iter().map(|hit| hit.end()));
        if hits.iter().fold(0, |any, hit| any | u64::from(hit.needle) | hit.errors) == 0 {
            return self.strands.resize(self.starts.len(), source(0).1);
        }
        self.strands.extend(hits.iter().map(|hit| source(hit.needle).1));
        extend_unless_zero(
            &mut self.patterns,
            rows,
            hits.iter().map(|hit| source(hit.needle).0 as u32),
        );
        extend_unless_zero(&mut self.errors, rows, hits.iter().map(|hit| hit.errors as u32));
    }

    /// Adds some of the rows of `other`.
    pub(super) fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        let before = self.len();
        for (own, other) in
            [(&mut self.patterns, &other.patterns), (&mut self.errors, &other.errors)]
        {
            extend_unless_zero(own, before, other.iter().take(rows.end).skip(rows.start).copied());
        }
        self.starts.extend(&other.starts[rows.clone()]);
        self.ends.extend(&other.ends[rows.clone()]);
        self.strands.extend(&other.strands[rows]);
    }
}

/// Adds values to a column that stands for so many rows.
fn extend_unless_zero(
    column: &mut Vec<u32>,
    rows: usize,
    values: impl Iterator<Item = u32> + Clone,
) {
    if values.clone().any(|value| value != 0) {
        column.resize(rows, 0);
        column.extend(values);
    }
}

impl From<Columns> for Hits {
    fn from(Columns { starts, ends, patterns, errors, strands }: Columns) -> Self {
        let [patterns, errors] = [patterns, errors].map(|mut column| {
            // Untouched zeros take no memory.
            if column.is_empty() {
                column = vec![0; starts.len()];
            }
            column.resize(starts.len(), 0);
            column.into()
        });
        Self { starts: starts.into(), ends: ends.into(), patterns, errors, strands: strands.into() }
    }
}
