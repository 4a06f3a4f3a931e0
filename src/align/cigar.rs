//! The operations of an alignment, and the packed form in which kernels write them.

use std::ops::Range;

use super::layout::{MOST_MATCHES, RUN};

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

/// An edit in the low two bits, as an [`Operation`]'s number, and above them the count of the
/// matches that follow it. `Operation::Match` there is no edit, and only carries matches. With
/// [`RUN`] set, the count is instead that of the edit itself.
pub(super) type Edit = u32;

const MOST: usize = MOST_MATCHES as usize;

/// Appends a path, given as runs, and tells where it lies.
pub(super) fn pack(
    path: impl IntoIterator<Item = (Operation, usize)>,
    edits: &mut Vec<Edit>,
) -> Range<usize> {
    let start = edits.len();
    for (operation, len) in path {
        let counts = (0..len).step_by(MOST).map(|done| MOST.min(len - done) as Edit);
        edits.extend(counts.map(|count| RUN | count << 2 | operation as Edit));
    }
    start..edits.len()
}

/// The operations of these edits with their lengths. Neighbours may be alike, and lengths 0.
pub(super) fn unpack(edits: &[Edit]) -> impl Iterator<Item = (Operation, u64)> + '_ {
    use Operation::Match;
    edits.iter().flat_map(|&edit| {
        let (operation, count) = (Operation::ALL[edit as usize & 3], u64::from((edit & !RUN) >> 2));
        let (own, matches) =
            if edit & RUN != 0 { (count, 0) } else { ((operation != Match).into(), count) };
        [(operation, own), (Match, matches)]
    })
}
