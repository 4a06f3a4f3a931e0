//! The scores of letters and gaps, as users name them.

use std::str::FromStr;
use std::sync::Arc;

use super::matrix::{Matrix, NAMED};
use crate::names::one_of;
use crate::{Alphabet, Error, Result};

/// What each pair of letters scores, and what a gap costs.
///
/// A gap of n letters costs its opening plus n times its extension. A scoring may have two such
/// costs, of which each gap pays the lower. It parses from these names, in any case:
///
/// | name | letters | gaps |
/// |---|---|---|
/// | `blastn` | 2 for a match, -3 for a mismatch, and in DNA -2 beside any letter but a base | 5 and 2 |
/// | `minimap2` | 2, -4 and -1 | 4 and 2, or 24 and 1 |
/// | `blosum45`, `blosum50`, `blosum62`, `blosum80`, `blosum90`, `pam30`, `pam70`, `pam250` | NCBI's matrix | those of BLAST |
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Scorer, Scoring};
///
/// let score = |scoring| Scorer::builder().scoring(scoring).build()?.score(&Engine::auto(), "WAW", "WW");
/// assert_eq!(score("blosum62".parse()?)?, Some(11 - 12 + 11));
/// assert_eq!(score(Scoring::from_matrix("  A W\nA 1 0\nW 0 20\n")?)?, Some(20 - 12 + 20));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scoring {
    pub(in crate::align) substitution: Substitution,
    /// A lone cost stands here twice.
    pub(in crate::align) opens: [u32; 2],
    pub(in crate::align) extends: [u32; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::align) enum Substitution {
    /// `unknown` is the penalty for a pair in DNA that is not of two bases.
    Uniform {
        reward: u32,
        penalty: u32,
        unknown: u32,
    },
    Matrix(Arc<Matrix>),
}

impl Scoring {
    /// A matrix in NCBI's text format, with gaps 11 and 1. Its rows are for the letters of the query.
    /// A letter that it lacks in both cases scores as its X.
    ///
    /// # Errors
    /// When the text is no such matrix, or a score is beyond 100,000 either way.
    pub fn from_matrix(text: &str) -> Result<Self> {
        Ok(Self::with_matrix(Matrix::parse(text).map_err(Error::invalid)?.into(), [11, 1]))
    }

    fn with_matrix(matrix: Arc<Matrix>, [open, extend]: [u32; 2]) -> Self {
        Self { substitution: Substitution::Matrix(matrix), opens: [open; 2], extends: [extend; 2] }
    }

    pub(in crate::align) fn usual(alphabet: Alphabet) -> Self {
        let name = if alphabet == Alphabet::Protein { "blosum62" } else { "blastn" };
        name.parse().expect("it is one of the names")
    }
}

impl FromStr for Scoring {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let uniform = |penalty, unknown, opens, extends| {
            let substitution = Substitution::Uniform { reward: 2, penalty, unknown };
            Ok(Self { substitution, opens, extends })
        };
        match &*name.to_ascii_lowercase() {
            "blastn" => uniform(3, 2, [5, 5], [2, 2]),
            "minimap2" => uniform(4, 1, [4, 24], [2, 1]),
            name => match NAMED.iter().find(|(own, ..)| *own == name) {
                Some((_, matrix, gaps)) => Ok(Self::with_matrix(Arc::clone(matrix), *gaps)),
                None => {
                    let matrices = NAMED.iter().map(|&(name, ..)| name);
                    let names = one_of(["blastn", "minimap2"].into_iter().chain(matrices));
                    Err(Error::invalid(format!("the scoring must be {names}")))
                }
            },
        }
    }
}
