//! The options of a search, and their compilation into a [`Finder`].

use super::pattern::{self, Folding};
use super::{Finder, Needle, cpu, cuda};
use crate::alphabet::reverse_complement;
use crate::{Alphabet, Error, Result, Strands};

/// The options of a [`Finder`].
///
/// ```
/// use lanework::{Engine, find::Finder};
///
/// let finder = Finder::builder().ignore_case(true).build(["été"])?;
/// assert_eq!(finder.find(&Engine::auto(), "cet ÉTÉ")?.starts().to_host()?, [4]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FinderBuilder {
    pub(super) alphabet: Alphabet,
    pub(super) ignore_case: Option<bool>,
    pub(super) strands: Strands,
}

impl Default for FinderBuilder {
    fn default() -> Self {
        Self { alphabet: Alphabet::Text, ignore_case: None, strands: Strands::Both }
    }
}

impl FinderBuilder {
    /// The alphabet. The default is [`Alphabet::Text`]. A DNA pattern may hold A, C, G, T, U, `-`
    /// and `*`, and a protein any printable ASCII character.
    pub fn alphabet(mut self, alphabet: Alphabet) -> Self {
        self.alphabet = alphabet;
        self
    }

    /// Overrides the alphabet's rule for case.
    ///
    /// Ignoring case is Unicode's simple case folding between characters of equal UTF-8 length:
    /// `é` finds `É`, but `k` does not find the Kelvin sign. A pattern that is not valid UTF-8,
    /// or is of [`Alphabet::Bytes`], ignores the case of ASCII letters alone.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.ignore_case = Some(ignore);
        self
    }

    /// The strands to search. The default is both, so that a pattern that is its own reverse
    /// complement hits each place twice. Other alphabets than DNA have only the forward one.
    pub fn strands(mut self, strands: Strands) -> Self {
        self.strands = strands;
        self
    }

    /// Compiles a list of exactly one pattern, in time and memory linear in its length.
    ///
    /// # Errors
    /// When there is not exactly one pattern; when it is empty, reaches 4 GiB or holds a letter
    /// that its alphabet lacks; and for the reverse strand of anything but DNA.
    pub fn build<P: AsRef<[u8]>>(&self, patterns: impl IntoIterator<Item = P>) -> Result<Finder> {
        let mut patterns = patterns.into_iter();
        let (Some(pattern), None) = (patterns.next(), patterns.next()) else {
            return Err(Error::invalid("a search takes exactly one pattern"));
        };
        let pattern = pattern.as_ref();
        pattern::check(pattern, self.alphabet)?;

        let ignore_case = self.ignore_case.unwrap_or(self.alphabet.ignores_case());
        let folds = ignore_case && self.alphabet == Alphabet::Text;
        let (folding, folded) = folds.then(|| Folding::of(pattern)).flatten().unzip();
        let pattern = folded.as_deref().unwrap_or(pattern);
        let strands: &[i8] = match (self.alphabet, self.strands) {
            (Alphabet::Dna, Strands::Both) => &[1, -1],
            (Alphabet::Dna, Strands::Forward) => &[1],
            (Alphabet::Dna, Strands::Reverse) => &[-1],
            (_, Strands::Reverse) => return Err(Error::invalid("only DNA has a reverse strand")),
            _ => &[0],
        };
        let needle = |&strand: &i8| {
            let bytes = if strand < 0 { &reverse_complement(pattern) } else { pattern };
            Needle { letters: pattern::letters(bytes, self.alphabet, ignore_case), strand }
        };
        let needles: Vec<Needle> = strands.iter().map(needle).collect();
        let cpu = cpu::Searcher::new(&needles, folding.as_ref());
        Ok(Finder { needles, folding, cpu, cuda: cuda::Tables::default() })
    }
}
