//! Turns the options of a comparison into an aligner or a scorer.

use std::io::Read;
use std::path::Path;

use super::options::Compare;
use crate::align::{
    Algorithm, Aligner, AlignerBuilder, EditOptions, Metric, Mode, ScoreOptions, Scorer,
    ScorerBuilder, Scoring,
};
use crate::io::source::Source;
use crate::option::{ALGORITHM, FOLD, MAX_DISTANCE, METRIC, MIN_SIMILARITY};
use crate::{Error, Result};

/// A matrix of all 94 letters of ASCII takes a tenth of this.
const MOST_MATRIX_BYTES: u64 = 1 << 20;

impl Scoring {
    /// The scoring of this name, or else the [matrix](Self::from_matrix) in the file at this path. A file
    /// that has such a name is `./NAME`.
    ///
    /// # Errors
    /// When there is neither, or the file holds no matrix.
    ///
    /// ```
    /// use lanework::align::Scoring;
    ///
    /// assert_eq!(Scoring::load("PAM30")?, "pam30".parse()?);
    /// assert!(Scoring::load("PAM31").is_err());
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn load(name: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (name.as_ref(), Vec::new());
        let source = Source::path(path);
        match path.to_string_lossy().parse() {
            Ok(named) => return Ok(named),
            Err(names) if !path.exists() => {
                return Err(Error::invalid(format!("{}: {names}, or a file", source.name())));
            }
            Err(_) => {}
        }
        let read = source.reader()?.decompressed(true).and_then(|reader| {
            reader.decoded(None).take(MOST_MATRIX_BYTES + 1).read_to_end(&mut text)
        });
        read.map_err(|cause| source.failure(format!("byte {}", text.len()), cause))?;
        let scoring = match text.len() as u64 > MOST_MATRIX_BYTES {
            true => Err(Error::invalid("it is too large to be a matrix")),
            false => Self::from_matrix(&String::from_utf8_lossy(&text)),
        };
        scoring.map_err(|cause| Error::invalid(format!("{}: {cause}", source.name())))
    }
}

impl Compare {
    /// Whether its alignments are scored.
    #[doc(hidden)]
    pub fn is_scored(&self) -> bool {
        self.mode.is_some_and(Mode::needs_scores) || self.score_options != ScoreOptions::default()
    }

    /// Its options for an aligner, which has yet to learn the alphabet.
    #[doc(hidden)]
    pub fn aligner(&self) -> Result<AlignerBuilder> {
        if self.score_options != ScoreOptions::default() {
            return Err(Error::invalid("an edit distance takes no scores; `score` does"));
        }
        let builder = Aligner::builder()
            .mode(self.mode.unwrap_or_default())
            .options(self.edit_options.clone());
        Ok(self.strand.into_iter().fold(builder, AlignerBuilder::strands))
    }

    /// Likewise for a scorer.
    #[doc(hidden)]
    pub fn scorer(&self) -> Result<ScorerBuilder> {
        let EditOptions { max_distance, algorithm, metric, min_similarity, fold } =
            self.edit_options;
        let of_edits = [
            (MAX_DISTANCE, max_distance.is_some()),
            (ALGORITHM, algorithm != Algorithm::Auto),
            (METRIC, metric != Metric::Levenshtein),
            (MIN_SIMILARITY, min_similarity.is_some()),
            (FOLD, fold),
        ];
        if let Some((option, _)) = of_edits.into_iter().find(|&(_, is_given)| is_given) {
            return Err(Error::invalid(format!(
                "{option} is for edit distances, and contradicts scores"
            )));
        }
        let builder = Scorer::builder()
            .mode(self.mode.unwrap_or_default())
            .options(self.score_options.clone());
        Ok(self.strand.into_iter().fold(builder, ScorerBuilder::strands))
    }
}
