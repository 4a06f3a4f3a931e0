//! The options that only edit distances have, and those that only scores have.

use super::edit::Algorithm;
use super::metric::Metric;
use super::scored::Scoring;
use crate::option::options;

options! {
    /// The options of edit distances, in memory and in files. The methods of an
    /// [`AlignerBuilder`](super::AlignerBuilder) set these fields.
    ///
    /// ```
    /// use lanework::Engine;
    /// use lanework::align::{Aligner, EditOptions};
    ///
    /// let mut options = EditOptions::default();
    /// options.max_distance = Some(2);
    /// let aligner = Aligner::builder().options(options).build()?;
    /// assert_eq!(aligner.distance(&Engine::auto(), "kitten", "sitting")?, None);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct EditOptions {
        /// Pairs that are further apart are left out.
        pub max_distance: Option<u64>,
        /// The method, which changes no result.
        pub algorithm: Algorithm,
        /// The edits that count.
        pub metric: Metric,
        /// Pairs that are less similar are left out, and the others are ranked by their similarity.
        pub min_similarity: Option<f64>,
        /// Whether text is compared without its case, its accents and its compatible forms.
        pub fold: bool,
    }
}

options! {
    /// The options of scores, in memory and in files. The methods of a
    /// [`ScorerBuilder`](super::ScorerBuilder) set these fields, and give their rules.
    ///
    /// ```
    /// use lanework::Engine;
    /// use lanework::align::{ScoreOptions, Scorer};
    ///
    /// let mut options = ScoreOptions::default();
    /// options.gap_open = vec![3];
    /// let scorer = Scorer::builder().options(options).build()?;
    /// assert_eq!(scorer.score(&Engine::auto(), "GATTACA", "GATACA")?, Some(7));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct ScoreOptions {
        /// The scores of letters and gaps.
        pub scoring: Option<Scoring>,
        /// Overrides its score for two equal letters.
        pub r#match: Option<u32>,
        /// Overrides its penalty for two unequal letters.
        pub mismatch: Option<u32>,
        /// Overrides its penalties for a gap as such.
        pub gap_open: Vec<u32>,
        /// Overrides its penalties for each letter of a gap.
        pub gap_extend: Vec<u32>,
        /// Pairs that score less are left out.
        pub min_score: Option<i64>,
        /// Pairs whose E-value among all the targets is greater are left out.
        pub max_evalue: Option<f64>,
    }
}
