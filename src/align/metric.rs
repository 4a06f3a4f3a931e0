//! Which edits count, and how a distance becomes a similarity.

use crate::names::names;

/// The edits that a distance counts, as in rapidfuzz. Any but the first has only the global mode, and
/// no alignments.
///
/// It parses from and prints as `levenshtein`, `osa`, `hamming` or `indel`.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Metric};
///
/// let distance = |metric| Aligner::builder().metric(metric).build()?.distance(&Engine::auto(), "form", "froms");
/// assert_eq!(distance(Metric::Levenshtein)?, Some(3));
/// assert_eq!(distance("osa".parse()?)?, Some(2));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Substitutions, insertions and deletions.
    #[default]
    Levenshtein,
    /// Optimal string alignment: those, and swaps of two neighbours that no other edit touches.
    Osa,
    /// Substitutions, and the letters that one sequence has beyond the end of the other.
    Hamming,
    /// Insertions and deletions.
    Indel,
}

names!(
    Metric,
    "metric",
    Levenshtein = "levenshtein",
    Osa = "osa",
    Hamming = "hamming",
    Indel = "indel"
);

/// The greatest distance under a similarity, whose sequences must have fewer letters than this together.
pub(super) const SIMILAR_LETTERS: usize = u32::MAX as usize - 1;

/// A metric, and the least similarity of a pair that is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Measure {
    pub(super) metric: Metric,
    pub(super) similarity: Option<f64>,
}

/// A quotient of integers is the float nearest to its true value, and so is a threshold that is read
/// from digits. So the two are equal if their true values are, which `1 - distance / scale` would spoil.
pub(super) fn similarity(distance: usize, scale: u32) -> f64 {
    (scale as usize - distance) as f64 / f64::from(scale)
}

impl Measure {
    /// The distance of sequences of these lengths that share no letter.
    #[inline]
    pub(super) fn greatest(self, target: usize, query: usize) -> usize {
        if self.metric == Metric::Indel { target + query } else { target.max(query) }
    }

    /// What a similarity divides their distance by, or 0 if none is wanted.
    #[inline]
    pub(super) fn scale(self, target: usize, query: usize) -> u32 {
        self.similarity.map_or(0, |_| self.greatest(target, query).max(1) as u32)
    }

    /// The greatest distance at which they are kept.
    #[inline]
    pub(super) fn most_edits(self, target: usize, query: usize) -> usize {
        let greatest = self.greatest(target, query);
        let Some(least) = self.similarity else { return greatest };
        let mut edits = greatest.min(((1.0 - least) * greatest as f64) as usize + 1);
        while similarity(edits, self.scale(target, query)) < least {
            edits -= 1;
        }
        edits
    }
}
