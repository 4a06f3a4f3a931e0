//! The options of a comparison.

use std::fmt::Display;

use super::coding::Coding;
use super::edit::EditDistance;
use super::metric::{Measure, Metric, SIMILAR_LETTERS};
use super::pairs::Criteria;
use super::{Algorithm, Aligner, EditOptions, Mode};
use crate::option::{FOLD, MIN_SIMILARITY};
use crate::{Alphabet, Error, Result, Strands};

impl Default for Aligner {
    fn default() -> Self {
        Self::builder().build().expect("the default options agree")
    }
}

impl Aligner {
    /// Starts from the default options.
    pub fn builder() -> AlignerBuilder {
        AlignerBuilder::default()
    }
}

/// The options of an [`Aligner`].
///
/// ```
/// use lanework::align::{Aligner, EditOptions, Mode};
/// use lanework::{Alphabet, Engine, Strands};
///
/// let options = Aligner::builder().alphabet(Alphabet::Dna).mode(Mode::Infix);
/// let aligner = options.strands(Strands::Both).max_distance(1).build()?;
/// let alignment = aligner.alignment(&Engine::auto(), "TTAACCGTT", "cgguu")?.expect("within 1");
/// assert_eq!((alignment.start(), alignment.end(), alignment.strand()), (2, 7, -1));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AlignerBuilder {
    alphabet: Alphabet,
    ignore_case: Option<bool>,
    mode: Mode,
    strands: Option<Strands>,
    edits: EditOptions,
}

impl AlignerBuilder {
    /// The alphabet. The default is [`Alphabet::Text`]. Letters match only when they are equal, so
    /// in DNA, N matches N and nothing else.
    pub fn alphabet(mut self, alphabet: Alphabet) -> Self {
        self.alphabet = alphabet;
        self
    }

    /// Overrides the alphabet's rule for the case of ASCII letters. Text is then compared under Unicode's
    /// case folding, and has no alignments.
    ///
    /// ```
    /// # use lanework::{Alphabet, Engine, align::Aligner};
    /// let aligner = Aligner::builder().alphabet(Alphabet::Dna).ignore_case(false).build()?;
    /// assert_eq!(aligner.distance(&Engine::auto(), "ACGT", "ACgt")?, Some(2));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.ignore_case = Some(ignore);
        self
    }

    /// The mode. The default is [`Mode::Global`].
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Leaves out the pairs that are further apart, which is faster than measuring them.
    pub fn max_distance(mut self, distance: u64) -> Self {
        self.edits.max_distance = Some(distance);
        self
    }

    /// The strands of a DNA query to try. The default is the forward one. Of both, the nearer is
    /// kept, and the forward one on a tie.
    pub fn strands(mut self, strands: Strands) -> Self {
        self.strands = Some(strands);
        self
    }

    /// The method. The default is [`Algorithm::Auto`], and [`Algorithm`] has an example.
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.edits.algorithm = algorithm;
        self
    }

    /// Sets all the options that only edit distances have.
    pub fn options(mut self, options: EditOptions) -> Self {
        self.edits = options;
        self
    }

    /// The metric. The default is [`Metric::Levenshtein`], and [`Metric`] has an example.
    pub fn metric(mut self, metric: Metric) -> Self {
        self.edits.metric = metric;
        self
    }

    /// Leaves out the pairs whose similarity is less, and ranks the others by it. That is 1 less the
    /// distance over the longer length, or under [`Metric::Indel`] over both lengths.
    ///
    /// ```
    /// # use lanework::{Engine, align::{Aligner, Pairs, Sequences}};
    /// let names = Sequences::from_iter(["Meyer", "Meier", "Maier"]);
    /// let aligner = Aligner::builder().min_similarity(0.8).build()?;
    /// let pairs = aligner.distances(&Engine::auto(), Pairs::among(&names))?;
    /// assert_eq!(pairs.similarities(), [0.8, 0.8]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn min_similarity(mut self, similarity: f64) -> Self {
        self.edits.min_similarity = Some(similarity);
        self
    }

    /// Compares text without its case, its accents, and the differences of Unicode's composed and compatible forms.
    ///
    /// ```
    /// # use lanework::{Engine, align::Aligner};
    /// let aligner = Aligner::builder().fold(true).build()?;
    /// assert_eq!(aligner.distance(&Engine::auto(), "CAFÉ Straße", "cafe strasse")?, Some(0));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn fold(mut self, fold: bool) -> Self {
        self.edits.fold = fold;
        self
    }

    /// Checks the options against each other.
    ///
    /// # Errors
    /// For the reverse strand of anything but DNA, for folding anything but text, for a mode that only a
    /// [`Scorer`](super::Scorer) has, and for a similarity outside 0 to 1. A classic algorithm, a
    /// similarity and another metric than Levenshtein's each need the global mode, and the first excludes the last.
    pub fn build(&self) -> Result<Aligner> {
        let Self { alphabet, mode, .. } = *self;
        let EditOptions { max_distance, algorithm, metric, min_similarity, fold } = self.edits;
        let ignore_case = fold || self.ignore_case.unwrap_or(alphabet.ignores_case());
        let strands = self.strands.unwrap_or(Strands::Forward);
        let coding = Coding { fold, ..Coding::new(alphabet, ignore_case, strands)? };

        let (is_classic, is_other) = (algorithm != Algorithm::Auto, metric != Metric::Levenshtein);
        let only_global =
            |what: &dyn Display| format!("{what} has only the global mode, not {mode}");
        let refusal = match mode {
            _ if mode.needs_scores() => {
                Some(format!("the {mode} mode needs scores, not edit distances"))
            }
            _ if fold && alphabet != Alphabet::Text => {
                Some(format!("{FOLD} is for text, not for {alphabet}"))
            }
            _ if min_similarity.is_some_and(|least| !(0.0..=1.0).contains(&least)) => {
                Some(format!("{MIN_SIMILARITY} must be from 0 to 1"))
            }
            _ if is_classic && is_other => {
                Some(format!("{algorithm} has only Levenshtein's metric, not {metric}"))
            }
            Mode::Global => None,
            _ if is_classic => Some(only_global(&algorithm)),
            _ if is_other => Some(only_global(&metric)),
            _ => min_similarity.map(|_| only_global(&MIN_SIMILARITY)),
        };
        refusal.map_or(Ok(()), |reason| Err(Error::invalid(reason)))?;

        let most = if min_similarity.is_some() { SIMILAR_LETTERS } else { usize::MAX };
        let bound = max_distance.map_or(most, |bound| bound.min(most as u64) as usize);
        let measure = Measure { metric, similarity: min_similarity };
        let cost = EditDistance { coding, mode, algorithm, measure };
        Ok(Aligner { cost, criteria: Criteria::new(bound, alphabet, strands) })
    }
}
