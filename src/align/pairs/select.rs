//! Which pairs are kept: those within a bound, and among them each query's top N.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::pairing::Pairs;
use super::room::Room;
use crate::align::Found;
use crate::{Alphabet, Element, Strands};

/// In a [`Row`], a pair that is above the bound or was not asked for.
pub(in crate::align) const FAR: u32 = u32::MAX;

/// What every pair is held to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Criteria {
    /// The greatest cost that is kept.
    pub(in crate::align) bound: usize,
    /// The strands of a query that are tried, as results name them, the forward one first.
    pub(in crate::align) strands: &'static [i8],
}

impl Criteria {
    pub(in crate::align) fn new(bound: usize, alphabet: Alphabet, strands: Strands) -> Self {
        let strands: &[i8] = match strands {
            _ if alphabet != Alphabet::Dna => &[0],
            Strands::Forward => &[1],
            Strands::Reverse => &[-1],
            Strands::Both => &[1, -1],
        };
        Self { bound, strands }
    }
}

/// One query's cost with each target of a block, and the place of each pair's better strand.
pub(in crate::align) struct Row<'a, T = u32> {
    pub(in crate::align) query: usize,
    /// The highest value of their type stands for a pair that is left out.
    pub(in crate::align) costs: &'a [T],
    pub(in crate::align) strands: &'a [u8],
}

/// What to keep of one block, in which each query has several targets.
pub(crate) struct Selection<'a> {
    pub(in crate::align) criteria: Criteria,
    pub(super) pairs: &'a Pairs<'a>,
    /// The block's sequences, by their numbers among all.
    pub(super) targets: Range<usize>,
    pub(super) queries: Range<usize>,
    pub(super) room: &'a Room,
}

impl Selection<'_> {
    /// The targets that a query goes with. Both are numbered within the block.
    pub(in crate::align) fn partners(&self, query: usize) -> [Range<usize>; 2] {
        let partners = self.pairs.partners(self.queries.start + query, &self.targets);
        partners.map(|some| some.start - self.targets.start..some.end - self.targets.start)
    }

    pub(in crate::align) fn top(&self) -> Option<usize> {
        self.pairs.top
    }

    /// Whether the batch could hold so many more survivors. If not, it has overflowed and will be redone.
    pub(in crate::align) fn would_fit(&self, more: usize) -> bool {
        self.room.would_fit(more)
    }

    /// Appends the best of one query's pairs, which are numbered within the block and are all within the
    /// limits. It returns what [`Self::scan`] does.
    pub(in crate::align) fn keep(&self, pairs: &mut [Found], survivors: &mut Vec<Found>) -> bool {
        let count = self.top().map_or(pairs.len(), |top| top.min(pairs.len()));
        if count < pairs.len() {
            pairs.select_nth_unstable_by_key(count, |pair| (pair.rank(), pair.target));
        }
        pairs[..count].sort_unstable_by_key(|pair| pair.target);
        survivors.extend(pairs[..count].iter().map(|pair| Found {
            target: self.targets.start + pair.target,
            query: self.queries.start + pair.query,
            ..*pair
        }));
        count == 0 || self.room.take(count)
    }

    /// Appends the survivors of a row, for a method that does not select in its kernel. Once this
    /// returns `false` the batch has overflowed and will be redone, so further rows are of no use.
    pub(in crate::align) fn scan<T: Element>(
        &self,
        row: Row<'_, T>,
        survivors: &mut Vec<Found>,
    ) -> bool {
        let (before, far) = (survivors.len(), T::from_rank(u64::MAX).rank());
        let cutoff = T::from_rank((self.criteria.bound as u64).saturating_add(1).min(far));
        select(row.costs, self.partners(row.query), cutoff, self.pairs.top, |target| {
            survivors.push(Found {
                target: self.targets.start + target,
                query: self.queries.start + row.query,
                cost: row.costs[target].rank() as usize,
                strand: self.criteria.strands[usize::from(row.strands[target])],
                is_primary: false,
                scale: 0,
            });
        });
        survivors.len() == before || self.room.take(survivors.len() - before)
    }
}

/// Gives `keep` the places among `partners` whose cost is below `cutoff` and among the `top`.
fn select<T: Element>(
    costs: &[T],
    partners: [Range<usize>; 2],
    mut cutoff: T,
    top: Option<usize>,
    mut keep: impl FnMut(usize),
) {
    // Few costs pass, so most stretches of this length are dismissed by a vector comparison.
    const STRETCH: usize = 32;

    let mut nearest = BinaryHeap::new();
    for some in partners {
        for (start, stretch) in some.clone().step_by(STRETCH).zip(costs[some].chunks(STRETCH)) {
            if !stretch.iter().fold(false, |passes, &cost| passes | (cost < cutoff)) {
                continue;
            }
            for (target, &cost) in (start..).zip(stretch) {
                match top {
                    _ if cost >= cutoff => {}
                    None => keep(target),
                    Some(top) => {
                        nearest.push((cost, target));
                        if nearest.len() > top {
                            nearest.pop();
                        }
                        cutoff = nearest
                            .peek()
                            .filter(|_| nearest.len() == top)
                            .map_or(cutoff, |worst| worst.0);
                    }
                }
            }
        }
    }
    nearest.into_iter().for_each(|(_, target)| keep(target));
}

/// Joins the survivors of the blocks of some queries, and marks each query's nearest target.
pub(in crate::align) fn merge(blocks: &[Vec<Found>], top: Option<usize>) -> Vec<Found> {
    let mut found = blocks.concat();
    if let Some(top) = top {
        found.sort_unstable_by_key(|pair| (pair.query, pair.rank(), pair.target));
        let of_each_query = found.chunk_by(|a, b| a.query == b.query);
        found = of_each_query.flat_map(|pairs| pairs.iter().take(top)).copied().collect();
    } else {
        found.sort_by_key(|pair| pair.query);
    }
    for pairs in found.chunk_by_mut(|a, b| a.query == b.query) {
        pairs.iter_mut().min_by_key(|pair| pair.rank()).expect("no chunk is empty").is_primary =
            true;
    }
    found
}
