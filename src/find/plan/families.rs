//! Splits a set in which many patterns share a flank, but not all.
//!
//! One adapter of another kit would leave a whole panel without its [anchor](super::flanks). So the CPU
//! searches for each *family* that has one by itself, and then for the patterns that are left.

use std::collections::HashMap;

use super::flanks::{LEAST_PATTERNS, least_anchor};
use super::pattern::PatternList;
use super::{MemoryBudget, Needles, Rules, SetPlan};
use crate::Result;

/// More patterns are not planned twice.
const MOST_PATTERNS: usize = 1 << 16;
/// Each family costs a pass over the text.
const MOST_FAMILIES: usize = 4;

/// Some patterns of a set, with a plan of their own.
pub(in crate::find) struct Family {
    patterns: Vec<u32>,
    pub(in crate::find) plan: SetPlan,
}

impl Family {
    /// All the patterns in families, unless no split gives an anchor.
    pub(super) fn all(
        patterns: &PatternList,
        rules: Rules<'_>,
        budget: &mut MemoryBudget,
    ) -> Result<Vec<Self>> {
        let (least, mut families) = (least_anchor(rules.tolerance.errors()), Vec::new());
        let Some(least) = least.filter(|_| patterns.len() <= MOST_PATTERNS) else {
            return Ok(families);
        };
        let mut family = |own: Vec<u32>| {
            let list = own.iter().map(|&index| patterns.get(index as usize)).collect();
            SetPlan::new(Needles::new(&list, rules), budget)
                .map(|plan| Self { patterns: own, plan })
        };
        let mut rest = Vec::from_iter(0..patterns.len() as u32);
        while families.len() < MOST_FAMILIES {
            let largest = sharing_most(patterns, &rest, least);
            if largest.len() < LEAST_PATTERNS.max(rest.len() / 4) || largest.len() == patterns.len()
            {
                break;
            }
            let next = family(largest)?;
            if next.plan.anchor.is_none() {
                break;
            }
            rest.retain(|index| next.patterns.binary_search(index).is_err());
            families.push(next);
        }
        if !families.is_empty() && !rest.is_empty() {
            families.push(family(rest)?);
        }
        Ok(families)
    }

    /// The number that one of its needles has in the whole set.
    pub(in crate::find) fn needle(&self, own: u32) -> u32 {
        let strands = self.plan.needles.strands.len() as u32;
        self.patterns[(own / strands) as usize] * strands + own % strands
    }
}

/// The most of some patterns that start with the same so many bytes, or end with them.
fn sharing_most(patterns: &PatternList, some: &[u32], len: usize) -> Vec<u32> {
    let mut sharers = HashMap::<_, Vec<u32>>::new();
    for &index in some {
        let pattern = patterns.get(index as usize);
        let Some(last) = pattern.len().checked_sub(len) else { continue };
        for flank in [(true, &pattern[..len]), (false, &pattern[last..])] {
            sharers.entry(flank).or_default().push(index);
        }
    }
    let most = sharers.into_iter().max_by_key(|(flank, own)| (own.len(), *flank));
    most.map(|(_, own)| own).unwrap_or_default()
}
