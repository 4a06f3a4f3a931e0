//! What counts as a hit.

use crate::Strands;
use crate::option::options;

options! {
    /// What counts as a hit, in memory and in files. The methods of a
    /// [`FinderBuilder`](super::FinderBuilder) set these fields, and give their rules.
    ///
    /// ```
    /// use lanework::Engine;
    /// use lanework::find::{Finder, MatchOptions};
    ///
    /// let mut options = MatchOptions::default();
    /// options.mismatches = Some(1);
    /// let finder = Finder::builder().matching(options).build(["cat"])?;
    /// assert_eq!(finder.find(&Engine::auto(), "a cut")?.starts().to_host()?, [2]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default)]
    pub struct MatchOptions {
        /// The strands of DNA to search.
        pub strand: Option<Strands>,
        /// The substitutions that a hit may have.
        pub mismatches: Option<u32>,
        /// The IUPAC codes that must follow each pattern.
        pub pam: Vec<u8>,
        /// The IUPAC codes that must precede each pattern.
        pub pam_before: Vec<u8>,
        /// Whether X, B, Z and J in protein patterns are codes.
        pub degenerate: bool,
        /// The substitutions, insertions and deletions that a hit may have.
        pub max_edits: Option<u32>,
        /// Whether every end within the edits is a hit.
        pub all_ends: bool,
    }
}
