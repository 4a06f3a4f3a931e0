//! What a solver is asked and what it answers, and the bands that bound its work.
//!
//! Every solver sees the same matrix: cell `(row, column)` is the least cost of turning `column`
//! letters of the target into `row` letters of the query. A diagonal is `column - row`.
//!
//! A path pays for each diagonal that it moves, so one that costs little stays in a band of them
//! (Ukkonen 1985). A solver computes a band, where cells can only come out too high. If the
//! result is no more than what leaving the band would cost, every best path lies inside, and both
//! the distance and the tie rule are exact. Otherwise it is an upper bound for the next try.

use std::ops::Range;

use super::planes::Stretch;
use crate::Result;
use crate::align::Mode;
use crate::align::cigar::Edit;
use crate::align::metric::Measure;
use crate::align::pairs::Selection;

/// How much wider than the last a band may be. A band that lost the path gives a bound far above
/// the distance, so a leap to that bound would make the work follow the length instead.
pub(super) const GROWTH: usize = 8;

/// How much a limit or a beam that fell short is raised. The tries that failed then cost a third
/// of the last, which is at most four times too wide.
pub(super) const LIMIT_GROWTH: usize = 4;

/// The longest query of any dense matrix. Beside few targets, a longer one would keep a GPU's thread too long.
pub(in crate::align) const LONGEST_DENSE_QUERY: usize = 1 << 14;

/// The longest sequence of a pair that a kernel selects.
pub(super) const LONGEST_SELECTED: usize = 64;

/// A pair of which neither sequence is empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    /// Its place among the [`Answers`].
    pub(super) id: usize,
    pub(super) target: Stretch,
    pub(super) query: Stretch,
    /// A distance above this needs no answer. It is never below what the lengths alone cost.
    pub(super) limit: usize,
    /// The diagonals to try next.
    pub(super) width: usize,
}

/// The diagonals `first..first + width`, which hold every path that costs `proof` or less.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Band {
    pub(super) first: isize,
    pub(super) width: usize,
    pub(super) proof: usize,
}

/// What the result of a band says about its task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BandOutcome {
    Exact,
    TooFar,
    /// The task now has a tighter limit and a greater width.
    Retry,
}

impl Mode {
    /// What sequences of these lengths cost at least and at most.
    pub(super) fn cost_range(self, target: usize, query: usize) -> (usize, usize) {
        match self {
            Self::Global => (target.abs_diff(query), target.max(query)),
            _ => (query.saturating_sub(target), query),
        }
    }
}

impl Task {
    /// The diagonal of the last cell.
    pub(super) fn excess(&self) -> isize {
        self.target.len as isize - self.query.len as isize
    }

    /// The diagonals that a path may move at no cost of its own, and the cost of each one more.
    fn spread(&self, mode: Mode) -> isize {
        if mode == Mode::Prefix { self.excess().min(0) } else { self.excess() }
    }

    /// The narrowest band that holds every path of this cost.
    pub(super) fn width_for(&self, mode: Mode, cost: usize) -> usize {
        let excess = self.excess().unsigned_abs();
        match mode {
            Mode::Global => excess + (cost - excess) / 2 * 2 + 1,
            _ => (2 * cost + 1).wrapping_add_signed(self.spread(mode)),
        }
    }

    /// A first width. Scattered gaps move a path like a random walk, so a band as wide as the
    /// root of the length tends to hold it, and then tells how wide the proof must be.
    pub(super) fn first_width(&self, mode: Mode) -> usize {
        let least = mode.cost_range(self.target.len, self.query.len).0;
        let wander = (self.query.len as f32).sqrt() as usize;
        self.width_for(mode, self.limit.min(least + wander))
    }

    /// The best use of `width` diagonals, which are at least the task's own. The band holds the
    /// first cell and an end, which is what keeps a GPU's kernels near the task's letters.
    pub(super) fn band(&self, mode: Mode, width: usize) -> Band {
        assert!(width > self.spread(mode).unsigned_abs(), "the band is too narrow for any path");
        let excess = self.excess();
        let (first, proof) = if mode == Mode::Global {
            let slack = (width as isize - 1 - excess.abs()) / 2;
            (excess.min(0) - slack, excess.abs() + 2 * slack + 1)
        } else {
            let proof = (width as isize - 1 - self.spread(mode)) / 2;
            (-proof, proof)
        };
        Band { first, width, proof: proof as usize }
    }

    /// Says what this cost in a band proves, and prepares the next try if one is needed.
    pub(super) fn verify(&mut self, mode: Mode, band: Band, cost: usize) -> BandOutcome {
        if cost <= band.proof.min(self.limit) {
            return BandOutcome::Exact;
        }
        if self.limit <= band.proof {
            return BandOutcome::TooFar;
        }
        self.limit = self.limit.min(cost);
        self.width = self.width_for(mode, self.limit).min(GROWTH * band.width);
        BandOutcome::Retry
    }
}

/// The best path of a pair. Its start and its edits are known only once it has been traced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Answer {
    pub(super) distance: usize,
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) edits: Range<usize>,
}

impl Answer {
    pub(super) fn new(distance: usize, end: usize) -> Self {
        Self { distance, end, ..Self::default() }
    }
}

/// An answer for each pair within its limit.
pub(super) struct Answers {
    pub(super) list: Vec<Option<Answer>>,
    /// The edits of all of them, if they are to be traced.
    pub(super) edits: Option<Vec<Edit>>,
}

/// A device's or an algorithm's way with the sequences of one set of planes.
pub(super) trait Solver {
    fn solve(&mut self, tasks: Vec<Task>, answers: &mut Answers) -> Result<()>;

    /// The query, target and distance of at least the pairs that are kept, in any order, if it has a kernel that
    /// selects. Pairs with a sequence that is too long for that are left out, and all are if the batch overflows.
    fn select(
        &mut self,
        _: Measure,
        _: [&[Stretch]; 2],
        _: &Selection<'_>,
    ) -> Result<Option<Vec<[u32; 3]>>> {
        Ok(None)
    }

    /// Its kernel for many short targets, if it has one that pays for so many.
    fn dense(&mut self, _targets: usize) -> Option<&mut dyn Dense> {
        None
    }
}

/// Whole matrices of every query against every target, with no work for a pair but its rows.
pub(super) trait Dense {
    fn longest_target(&self) -> usize;

    /// Beside so many targets.
    fn longest_query(&self, targets: usize) -> usize;

    /// Gives `row` each query's distances to all the targets, in turn.
    fn rows(
        &mut self,
        targets: &[Stretch],
        queries: &[Stretch],
        row: &mut dyn FnMut(&[u32]),
    ) -> Result<()>;
}
