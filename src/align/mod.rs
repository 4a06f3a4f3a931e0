//! Exact edit distances, scores and alignments of text, DNA and protein.
//!
//! An [`Aligner`] counts edits, and a [`Scorer`] adds up the scores of letters and gaps. An aligner also
//! finds [clusters](Aligner::clusters), and the near targets in an [`Index`].
//!
//! The distance is the least number of letters to substitute, delete from the target or insert
//! into it to get the query. Of equally good alignments, the one given has the smallest end in the
//! target and, traced back from there, prefers a pair of letters, then a deletion, then an
//! insertion. Once it is in a gap, it stays in that gap for as long as a best path does. That puts
//! gaps on the left and keeps them whole, on every device.
//!
//! The time for a pair is about its length times its distance, and less for long and similar
//! sequences. Tracing stays within the engine's memory by recomputing what does not fit. The
//! results, at up to four bytes an edit, come on top of that.
//!
//! ```
//! use lanework::Engine;
//! use lanework::align::{Aligner, Pairs, Sequences};
//!
//! let (engine, aligner) = (Engine::auto(), Aligner::default());
//! assert_eq!(aligner.distance(&engine, "kitten", "sitting")?, Some(3));
//!
//! let targets: Sequences = ["flaw", "naïve"].into_iter().collect();
//! let queries: Sequences = ["lawn", "naive"].into_iter().collect();
//! let alignments = aligner.alignments(&engine, Pairs::zip(&targets, &queries))?;
//! assert_eq!(alignments[0].cigar(), "1D3M1I");
//! assert_eq!(alignments[1].extended_cigar(), "2=1X2=");
//! # Ok::<(), lanework::Error>(())
//! ```

mod aligner;
mod builder;
mod cigar;
mod cluster;
mod coding;
#[cfg(feature = "files")]
mod comparer;
mod edit;
mod index;
mod join;
mod layout;
mod meter;
mod metric;
mod mode;
mod options;
mod pairs;
mod results;
mod scored;
mod scorer;
mod scorer_builder;
mod sequences;
mod strings;
#[cfg(test)]
mod tests;
mod words;

pub use aligner::Aligner;
pub use builder::AlignerBuilder;
pub use cigar::Operation;
pub use cluster::{Clusters, Method};
#[cfg(feature = "files")]
pub(crate) use comparer::{Batches, Comparer};
pub use edit::Algorithm;
pub use index::Index;
pub(crate) use meter::{Meter, Report};
pub use metric::Metric;
pub use mode::Mode;
pub use options::{EditOptions, ScoreOptions};
pub use pairs::Pairs;
pub(crate) use results::Found;
pub use results::{Alignment, Distances, Scores};
pub use scored::{Scoring, SearchSpace, Statistics};
pub use scorer::Scorer;
pub use scorer_builder::ScorerBuilder;
pub use sequences::Sequences;
#[cfg(test)]
pub(crate) use tests::replay;
