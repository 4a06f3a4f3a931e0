//! Compares listed pairs on the better strand of each query, which on a tie is the forward one.

use super::cost::{Block, Candidate};
use super::select::Criteria;
use crate::Result;
use crate::align::results::Path;

/// A result for each pair within the bound, and the place of its strand in [`Criteria::strands`].
pub(in crate::align) type OnStrands<T> = (Vec<Option<T>>, Vec<u8>);

/// The cost of each target and query, which are given by their numbers.
///
/// The wrong strand is as far as an unrelated sequence, and as slow to measure. So both are tried
/// under a bound that grows until one of them is within it.
pub(in crate::align) fn best_costs(
    block: &mut impl Block,
    criteria: Criteria,
    pairs: &[(usize, usize)],
) -> Result<OnStrands<usize>> {
    let mut strands = vec![0; pairs.len()];
    if criteria.strands.len() == 1 {
        return Ok((block.costs(on_one_strand(pairs, criteria.bound))?, strands));
    }
    let mut best = vec![None; pairs.len()];
    let (mut open, mut round) = (Vec::from_iter(0..pairs.len()), 0);
    while !open.is_empty() {
        let bound = |&pair: &usize| {
            criteria.bound.min(block.trial_bound(pairs[pair].0, pairs[pair].1, round))
        };
        let bounds: Vec<usize> = open.iter().map(bound).collect();
        let costs = block.costs((0..2 * open.len()).map(|index| {
            let (target, query) = pairs[open[index / 2]];
            Candidate { target, query, strand: (index % 2) as u8, bound: Some(bounds[index / 2]) }
        }))?;
        let tried = std::mem::take(&mut open).into_iter().zip(bounds);
        for ((pair, bound), costs) in tried.zip(costs.chunks(2)) {
            match costs.iter().zip(0..).filter_map(|(&cost, strand)| Some((cost?, strand))).min() {
                Some((cost, strand)) => (best[pair], strands[pair]) = (Some(cost), strand),
                None if bound < criteria.bound => open.push(pair),
                None => {}
            }
        }
        round += 1;
    }
    Ok((best, strands))
}

/// Like [`best_costs`], with tracebacks. Only the strand that is kept is traced.
pub(super) fn best_paths(
    block: &mut impl Block,
    criteria: Criteria,
    pairs: &[(usize, usize)],
) -> Result<OnStrands<(usize, Path)>> {
    if criteria.strands.len() == 1 {
        return Ok((block.paths(on_one_strand(pairs, criteria.bound))?, vec![0; pairs.len()]));
    }
    let (costs, strands) = best_costs(block, criteria, pairs)?;
    let kept = pairs.iter().zip(&strands).zip(&costs);
    let kept = kept.map(|((&(target, query), &strand), &bound)| Candidate {
        target,
        query,
        strand,
        bound,
    });
    Ok((block.paths(kept)?, strands))
}

fn on_one_strand(
    pairs: &[(usize, usize)],
    bound: usize,
) -> impl ExactSizeIterator<Item = Candidate> + Clone {
    pairs.iter().map(move |&(target, query)| Candidate {
        target,
        query,
        strand: 0,
        bound: Some(bound),
    })
}
