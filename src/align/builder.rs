//! The options of a comparison.

use super::Aligner;
use super::planes::Coding;
use crate::names::names;
use crate::{Alphabet, Error, Result, Strands};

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

/// The method that fills the matrix. All give the same results.
///
/// It parses from and prints as `auto`, `needleman-wunsch` or `masek-paterson`.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Algorithm};
///
/// let aligner = Aligner::builder().algorithm(Algorithm::MasekPaterson).build()?;
/// assert_eq!(aligner.distance(&Engine::auto(), "kitten", "sitting")?, Some(3));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// The fastest, on any device.
    #[default]
    Auto,
    /// The plain dynamic program, on the CPU and in global mode. An alignment takes two bits for
    /// each cell of the matrix, and is refused when that exceeds the engine's memory.
    NeedlemanWunsch,
    /// Table look-ups for blocks of cells, also known as the Four Russians' method, on the CPU and
    /// in global mode. An alignment takes two bytes for nine cells, or is refused likewise.
    MasekPaterson,
}

names!(Mode, "mode", Global = "global", Prefix = "prefix", Infix = "infix");
names!(
    Algorithm,
    "algorithm",
    Auto = "auto",
    NeedlemanWunsch = "needleman-wunsch",
    MasekPaterson = "masek-paterson",
);

/// The options of an [`Aligner`].
///
/// ```
/// use lanework::align::{Aligner, Mode};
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
    max_distance: Option<u64>,
    strands: Option<Strands>,
    algorithm: Algorithm,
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
        self.max_distance = Some(distance);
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
        self.algorithm = algorithm;
        self
    }

    /// Checks the options against each other.
    ///
    /// # Errors
    /// For the reverse strand of anything but DNA, for text that is to ignore case, and for a
    /// classic algorithm in another mode than global.
    pub fn build(&self) -> Result<Aligner> {
        let Self { alphabet, mode, algorithm, .. } = *self;
        let ignore_case = self.ignore_case.unwrap_or(alphabet.ignores_case());
        let strands = self.strands.unwrap_or(Strands::Forward);
        if strands != Strands::Forward && alphabet != Alphabet::Dna {
            return Err(Error::invalid("only DNA has a reverse strand"));
        }
        if ignore_case && alphabet == Alphabet::Text {
            return Err(Error::invalid("case always matters in the edit distance of text"));
        }
        if algorithm != Algorithm::Auto && mode != Mode::Global {
            return Err(Error::invalid(format!(
                "{algorithm} has only the global mode, not {mode}"
            )));
        }
        let limit = self.max_distance.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
        Ok(Aligner { coding: Coding { alphabet, ignore_case }, mode, limit, strands, algorithm })
    }
}
