//! Turns the options of a comparison into an aligner or a scorer.

use std::io::Read;
use std::path::Path;

use super::options::Compare;
use crate::align::{Algorithm, Aligner, AlignerBuilder, Mode, Scorer, ScorerBuilder, Scoring};
use crate::io::source::Source;
use crate::option::{ALGORITHM, MAX_DISTANCE};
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
    pub(super) fn is_scored(&self) -> bool {
        self.mode.is_some_and(Mode::needs_scores) || self.has_scoring_option()
    }

    fn has_scoring_option(&self) -> bool {
        self.scoring.is_some()
            || self.r#match.or(self.mismatch).is_some()
            || !(self.gap_open.is_empty() && self.gap_extend.is_empty())
            || self.min_score.is_some()
            || self.max_evalue.is_some()
    }

    /// Its options for an aligner, which has yet to learn the alphabet.
    pub(super) fn aligner(&self) -> Result<AlignerBuilder> {
        if self.has_scoring_option() {
            return Err(Error::invalid("an edit distance takes no scores; `score` does"));
        }
        let options =
            Aligner::builder().mode(self.mode.unwrap_or_default()).algorithm(self.algorithm);
        let options = self.strand.into_iter().fold(options, AlignerBuilder::strands);
        Ok(self.max_distance.into_iter().fold(options, AlignerBuilder::max_distance))
    }

    /// Likewise for a scorer.
    #[doc(hidden)]
    pub fn scorer(&self) -> Result<ScorerBuilder> {
        let of_edits = [
            (MAX_DISTANCE, self.max_distance.is_some()),
            (ALGORITHM, self.algorithm != Algorithm::Auto),
        ];
        if let Some((option, _)) = of_edits.into_iter().find(|&(_, is_given)| is_given) {
            return Err(Error::invalid(format!(
                "{option} is for edit distances, and contradicts scores"
            )));
        }
        let mut options = Scorer::builder().mode(self.mode.unwrap_or_default());
        options = options.gap_open(&*self.gap_open).gap_extend(&*self.gap_extend);
        options = self.strand.into_iter().fold(options, ScorerBuilder::strands);
        options = self.scoring.clone().into_iter().fold(options, ScorerBuilder::scoring);
        options = self.r#match.into_iter().fold(options, ScorerBuilder::match_score);
        options = self.mismatch.into_iter().fold(options, ScorerBuilder::mismatch);
        options = self.min_score.into_iter().fold(options, ScorerBuilder::min_score);
        Ok(self.max_evalue.into_iter().fold(options, ScorerBuilder::max_evalue))
    }
}
