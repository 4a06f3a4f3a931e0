//! What `pairs` asks of a way to compare two sequences.
//!
//! A *cost* is a number by which pairs are ranked, the lowest first, and a *bound* is the greatest
//! cost that is of interest. Nothing here adds costs or relates them to lengths, so a score can
//! serve as one once it is subtracted from a constant. Each call takes a whole block of pairs,
//! which leaves an implementation free to choose its device and its kernels.

use super::pairing::{Pairs, Sides};
use super::select::{Criteria, Selection};
use super::workers::Workers;
use crate::align::results::{Found, Path};
use crate::engine::cuda::Buffer;
use crate::{Element, Engine, Result};

/// A way to compare two sequences.
pub(crate) trait Cost: Sync {
    /// What a matrix of all pairs holds for each.
    type Cell: Element;
    type Block<'a>: Block<Cell = Self::Cell>;
    /// The letters of queries that a GPU's block of all pairs should have, even if it then has fewer targets.
    const GPU_QUERY_BYTES: usize = 1;
    /// The most listed pairs in a GPU's block.
    const GPU_PAIRS: usize = usize::MAX;

    /// The seconds that one thread needs for each cell of these pairs, as far as that is known and a GPU could help.
    fn cell_time(&self, _: &Pairs<'_>) -> f64 {
        0.0
    }

    /// Refuses sequences that are too long for it, in listed pairs or where they are `crossed`.
    fn check(&self, pairs: &Pairs<'_>, crossed: bool) -> Result<()>;

    /// Whether a GPU would choose among these pairs in its kernel, and so wants far more in a block.
    fn selects_on_gpu(&self, _: &Pairs<'_>) -> bool {
        false
    }

    /// How many blocks of these pairs may run at once.
    fn most_workers(&self, engine: &Engine, pairs: &Pairs<'_>, traces: bool) -> usize;

    /// Rising bounds under which to look first for the top targets, given the longest query's bytes.
    fn trial_bounds(&self, longest_query: usize) -> impl Iterator<Item = usize>;

    /// Prepares the sequences on some device, and gives `work` their block. That is run twice if a
    /// GPU fails. `outputs` is the bytes of results that a GPU would send back.
    fn with_block<T>(
        &self,
        workers: &Workers<'_>,
        sides: Sides<'_>,
        outputs: usize,
        work: impl FnMut(&mut Self::Block<'_>) -> Result<T>,
    ) -> Result<T>;

    /// The whole matrix, if the letters are on a GPU and one kernel can make all of it there.
    fn resident_matrix(
        &self,
        engine: &Engine,
        sides: Sides<'_>,
        bound: usize,
    ) -> Result<Option<Buffer<Self::Cell>>>;
}

/// Some targets and some queries that are ready to be compared. Both are numbered from 0.
pub(crate) trait Block {
    type Cell;

    /// The cost of each candidate that is within its bound.
    fn costs(
        &mut self,
        candidates: impl ExactSizeIterator<Item = Candidate>,
    ) -> Result<Vec<Option<usize>>>;

    /// The cost and the traceback of each candidate that is within its bound.
    fn paths(
        &mut self,
        candidates: impl ExactSizeIterator<Item = Candidate> + Clone,
    ) -> Result<Vec<Option<(usize, Path)>>>;

    /// What a similarity divides a pair's cost by, or 0 if pairs have none.
    fn scale(&self, _target: usize, _query: usize) -> u32 {
        0
    }

    /// A bound under which the wrong strand of a pair is cheap to rule out. It must pass the pair's
    /// cost in some round. `usize::MAX` suits a method that gains nothing from a bound.
    fn trial_bound(&self, target: usize, query: usize, round: u32) -> usize;

    /// Compares each query with its partners, and returns the pairs that the selection keeps. Those
    /// of one query are together, and without a top N in the order of their targets.
    fn survivors(&mut self, selection: &Selection<'_>) -> Result<Vec<Found>>;

    /// Compares each query with every target, and fills that query's row.
    fn fill(&mut self, criteria: Criteria, rows: &mut [&mut [Self::Cell]]) -> Result<()>;
}

/// A pair of a [`Block`] that is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(in crate::align) target: usize,
    pub(in crate::align) query: usize,
    /// A place in [`Sides::strands`].
    pub(in crate::align) strand: u8,
    /// `None` holds the place of a pair that has been ruled out.
    pub(in crate::align) bound: Option<usize>,
}
