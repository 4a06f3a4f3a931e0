//! Which ends of the sequences are free.

use crate::names::names;

/// How much of the sequences must be aligned. The last two modes need a [`Scorer`](super::Scorer).
///
/// It parses from and prints as `global`, `prefix`, `infix`, `local` or `overlap`.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Mode};
///
/// let distance = |mode| {
///     Aligner::builder().mode(mode).build()?.distance(&Engine::auto(), "a kitten!", "kitten")
/// };
/// assert_eq!(distance(Mode::Global)?, Some(3));
/// assert_eq!(distance(Mode::Prefix)?, Some(2));
/// assert_eq!(distance("infix".parse()?)?, Some(0));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// All of both.
    #[default]
    Global,
    /// All of the query, and some start of the target.
    Prefix,
    /// All of the query, and some stretch of the target.
    Infix,
    /// Some stretch of each.
    Local,
    /// All of both, but a gap at either end of either is free, and is not shown.
    Overlap,
}

names!(
    Mode,
    "mode",
    Global = "global",
    Prefix = "prefix",
    Infix = "infix",
    Local = "local",
    Overlap = "overlap",
);

impl Mode {
    /// Whether it may align nothing, which would always take the fewest edits.
    pub(crate) fn needs_scores(self) -> bool {
        matches!(self, Self::Local | Self::Overlap)
    }
}
