//! Finds the patterns of a set that share a flank, where not all of them do.
//!
//! One adapter of another kit would leave a whole panel without its [anchor](super::flanks). So the CPU
//! searches for each *family* that has one by itself, and then for the patterns that are left.

use std::collections::HashMap;

use super::flanks::{LEAST_PATTERNS, least_anchor};
use super::pattern::PatternList;

/// More patterns are not planned twice.
const MOST_PATTERNS: usize = 1 << 16;
/// Each family costs a pass over the text.
pub(super) const MOST_FAMILIES: usize = 4;

/// The largest family among the `rest` of the patterns, if it is worth a pass and is not all of them.
pub(super) fn largest(patterns: &PatternList, rest: &[u32], errors: usize) -> Option<Vec<u32>> {
    let least = least_anchor(errors).filter(|_| patterns.len() <= MOST_PATTERNS)?;
    let sizes = LEAST_PATTERNS.max(rest.len() / 4)..patterns.len();
    Some(sharing_most(patterns, rest, least)).filter(|family| sizes.contains(&family.len()))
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
