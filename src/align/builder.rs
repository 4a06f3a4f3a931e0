//! The options of a comparison.

use super::coding::Coding;
use super::edit::EditDistance;
use super::pairs::Criteria;
use super::{Algorithm, Aligner, EditOptions, Mode};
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

    /// Overrides the alphabet's rule for the case of ASCII letters. In text, case always matters.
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

    /// Checks the options against each other.
    ///
    /// # Errors
    /// For the reverse strand of anything but DNA, for text that is to ignore case, for a mode that
    /// only a [`Scorer`](super::Scorer) has, and for a classic algorithm in another mode than global.
    pub fn build(&self) -> Result<Aligner> {
        let Self { alphabet, mode, edits: EditOptions { max_distance, algorithm }, .. } = *self;
        let ignore_case = self.ignore_case.unwrap_or(alphabet.ignores_case());
        let strands = self.strands.unwrap_or(Strands::Forward);
        let coding = Coding::new(alphabet, ignore_case, strands, "edit distance")?;
        if mode.needs_scores() {
            return Err(Error::invalid(format!(
                "the {mode} mode needs scores, not edit distances"
            )));
        }
        if algorithm != Algorithm::Auto && mode != Mode::Global {
            return Err(Error::invalid(format!(
                "{algorithm} has only the global mode, not {mode}"
            )));
        }
        let bound = max_distance.and_then(|bound| bound.try_into().ok()).unwrap_or(usize::MAX);
        let cost = EditDistance { coding, mode, algorithm };
        Ok(Aligner { cost, criteria: Criteria::new(bound, alphabet, strands) })
    }
}
