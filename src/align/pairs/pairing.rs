//! Which targets go with which queries.

use std::ops::Range;

use crate::Input;
use crate::align::Sequences;
use crate::align::sequences::Packed;
use crate::engine::Place;
use crate::engine::cuda::Resident;

/// Which targets are compared with which queries. Results are ordered by query and then by target.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Pairs, Sequences};
///
/// let names: Sequences = ["Meyer", "Smith", "Meier", "Smyth"].into_iter().collect();
/// let nearest = Aligner::default().distances(&Engine::auto(), Pairs::among(&names).top(1))?;
/// assert_eq!(nearest.targets().to_host()?, [2, 3, 0, 1]);
/// let others = Sequences::from_iter(["Maier", "Smit", "Mayer", "Smythe"]);
/// let count = |pairs| Aligner::default().distances(&Engine::auto(), pairs).map(|all| all.len());
/// assert_eq!((count(Pairs::zip(&names, &others))?, count(Pairs::all(&names, &others))?), (4, 16));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pairs<'a> {
    pub(in crate::align) targets: &'a Sequences<'a>,
    pub(in crate::align) queries: &'a Sequences<'a>,
    pub(in crate::align) shape: Shape,
    pub(in crate::align) top: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::align) enum Shape {
    /// Each query has one target: its like, or the only one.
    Zip,
    All,
    Among,
}

impl<'a> Pairs<'a> {
    /// Each query with the target of the same number. A side that has one sequence goes with every
    /// sequence of the other. Other unequal counts are an error of the operation.
    pub fn zip(targets: &'a Sequences<'a>, queries: &'a Sequences<'a>) -> Self {
        let shape = if queries.len() == 1 && targets.len() != 1 { Shape::All } else { Shape::Zip };
        Self { targets, queries, shape, top: None }
    }

    /// Each query with every target.
    pub fn all(targets: &'a Sequences<'a>, queries: &'a Sequences<'a>) -> Self {
        let shape = if targets.len() == 1 { Shape::Zip } else { Shape::All };
        Self { targets, queries, shape, top: None }
    }

    /// Each sequence, as the query, with every earlier one; under [`Self::top`] with every other.
    pub fn among(sequences: &'a Sequences<'a>) -> Self {
        Self { targets: sequences, queries: sequences, shape: Shape::Among, top: None }
    }

    /// Keeps only each query's `count` nearest or highest-scoring targets, the best first and ties by target.
    pub fn top(self, count: usize) -> Self {
        Self { top: Some(count), ..self }
    }

    /// The number of pairs where each query has one target, and else 0.
    pub(in crate::align) fn listed(&self) -> usize {
        if self.shape == Shape::Zip { self.queries.len() } else { 0 }
    }

    /// The lengths in bytes of the longest target and the longest query.
    pub(in crate::align) fn longest(&self) -> [usize; 2] {
        [self.targets.longest(), self.queries.longest()]
    }

    /// The letters of the first side that is on a GPU.
    pub(in crate::align) fn resident(&self) -> Option<Resident<'a, u8>> {
        resident([self.targets.letters(), self.queries.letters()])
    }

    pub(super) fn sides(
        &self,
        targets: Range<usize>,
        queries: Range<usize>,
        strands: &'static [i8],
    ) -> Sides<'a> {
        Sides { targets: self.targets.part(targets), queries: self.queries.part(queries), strands }
    }

    pub(in crate::align) fn bytes(&self) -> u64 {
        [self.targets, self.queries].iter().map(|side| side.bytes(0..side.len()) as u64).sum()
    }

    /// The stretches of `targets` that a query goes with, unless the shape is `Zip`.
    pub(super) fn partners(&self, query: usize, targets: &Range<usize>) -> [Range<usize>; 2] {
        let within = |target: usize| target.clamp(targets.start, targets.end);
        match (self.shape, self.top) {
            (Shape::Among, Some(_)) => {
                [targets.start..within(query), within(query + 1)..targets.end]
            }
            (Shape::Among, None) => [targets.start..within(query), targets.end..targets.end],
            _ => [targets.clone(), targets.end..targets.end],
        }
    }
}

/// Some of the targets and some of the queries, which are compared as one block.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    pub(in crate::align) targets: Packed<'a, Input<'a>>,
    pub(in crate::align) queries: Packed<'a, Input<'a>>,
    /// The strands of the queries that are tried, where -1 is the reverse complement.
    pub(in crate::align) strands: &'static [i8],
}

impl<'a> Sides<'a> {
    pub(in crate::align) fn bytes(&self) -> usize {
        self.targets.letters.len() + self.queries.letters.len()
    }

    /// The letters of the first side that is on a GPU.
    pub(in crate::align) fn resident(&self) -> Option<Resident<'a, u8>> {
        resident([self.targets.letters, self.queries.letters])
    }
}

fn resident<'a>(inputs: [Input<'a>; 2]) -> Option<Resident<'a, u8>> {
    inputs.into_iter().find_map(|input| match input.0 {
        Place::Host(_) => None,
        Place::Device(resident) => Some(resident),
    })
}
