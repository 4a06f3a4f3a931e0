//! Which ends of the target are free.

use crate::names::names;

/// How much of the target must be aligned. All of the query always is.
///
/// It parses from and prints as `global`, `prefix` or `infix`.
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
    /// All of it.
    #[default]
    Global,
    /// Some start of it: its tail is free.
    Prefix,
    /// Some stretch of it: both of its ends are free.
    Infix,
}

names!(Mode, "mode", Global = "global", Prefix = "prefix", Infix = "infix");
