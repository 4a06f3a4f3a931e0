//! The options of a scored comparison.

use super::coding::Coding;
use super::pairs::Criteria;
use super::results::cost_of;
use super::scored::{MOST_SCORE, Scheme, Scored, Substitution};
use super::{Mode, ScoreOptions, Scorer, Scoring, SearchSpace};
use crate::option::{GAP_EXTEND, GAP_OPEN, MATCH, MAX_EVALUE, MISMATCH, SCORING_BLASTN};
use crate::{Alphabet, Error, Result, Strands};

impl Scorer {
    /// Starts from the default options, which align text globally under `blastn`.
    pub fn builder() -> ScorerBuilder {
        ScorerBuilder::default()
    }
}

/// The options of a [`Scorer`]. Scores and penalties are at most 100,000.
///
/// ```
/// use lanework::align::{Mode, Scorer};
/// use lanework::{Alphabet, Engine, Strands};
///
/// let options = Scorer::builder().alphabet(Alphabet::Dna).ignore_case(true).mode(Mode::Overlap);
/// let options = options.match_score(1).mismatch(2).gap_open([4, 20]).gap_extend([2, 1]);
/// let scorer = options.strands(Strands::Forward).min_score(5).build()?;
/// assert_eq!(scorer.score(&Engine::auto(), "TTTTGATTACA", "gattacaCCCC")?, Some(7));
/// assert_eq!(scorer.score(&Engine::auto(), "TTTTGATT", "gattCCCC")?, None);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ScorerBuilder {
    alphabet: Alphabet,
    ignore_case: Option<bool>,
    mode: Mode,
    strands: Option<Strands>,
    scores: ScoreOptions,
    space: Option<SearchSpace>,
}

impl ScorerBuilder {
    /// The alphabet. The default is [`Alphabet::Text`].
    pub fn alphabet(mut self, alphabet: Alphabet) -> Self {
        self.alphabet = alphabet;
        self
    }

    /// Overrides the alphabet's rule for the case of ASCII letters. In text, case always matters.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.ignore_case = Some(ignore);
        self
    }

    /// The mode. The default is [`Mode::Global`].
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// The strands of a DNA query to try. The default is both in local and overlap mode, and else the
    /// forward one. Of both, the better is kept, and the forward one on a tie.
    pub fn strands(mut self, strands: Strands) -> Self {
        self.strands = Some(strands);
        self
    }

    /// The scoring. The default is `blosum62` for protein, and else `blastn`.
    pub fn scoring(mut self, scoring: Scoring) -> Self {
        self.scores.scoring = Some(scoring);
        self
    }

    /// Overrides the scoring's score for two equal letters.
    pub fn match_score(mut self, score: u32) -> Self {
        self.scores.r#match = Some(score);
        self
    }

    /// Overrides its penalty for two unequal letters.
    pub fn mismatch(mut self, penalty: u32) -> Self {
        self.scores.mismatch = Some(penalty);
        self
    }

    /// Overrides its penalty for a gap as such. Two values are for two costs of gaps, and one is for both.
    pub fn gap_open(mut self, penalties: impl Into<Vec<u32>>) -> Self {
        self.scores.gap_open = penalties.into();
        self
    }

    /// Likewise overrides its penalty for each letter of a gap, the first one too.
    pub fn gap_extend(mut self, penalties: impl Into<Vec<u32>>) -> Self {
        self.scores.gap_extend = penalties.into();
        self
    }

    /// Leaves out the pairs that score less, which for long ones is faster than scoring them.
    pub fn min_score(mut self, score: i64) -> Self {
        self.scores.min_score = Some(score);
        self
    }

    /// Leaves out the pairs whose E-value is greater, before any [top](super::Pairs::top) are chosen.
    ///
    /// ```
    /// # use lanework::align::{Mode, Scorer, SearchSpace};
    /// # use lanework::{Alphabet, Engine};
    /// let options = Scorer::builder().alphabet(Alphabet::Protein).mode(Mode::Local).max_evalue(0.001);
    /// let score = |options: &lanework::align::ScorerBuilder| {
    ///     options.build()?.score(&Engine::auto(), "MKWVTFISLL", "WVTFIS")
    /// };
    /// assert_eq!(score(&options)?, Some(34));
    /// assert_eq!(score(&options.search_space(SearchSpace { targets: 10_000, letters: 100_000 }))?, None);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn max_evalue(mut self, evalue: f64) -> Self {
        self.scores.max_evalue = Some(evalue);
        self
    }

    /// Sets all the options that only scores have.
    pub fn options(mut self, options: ScoreOptions) -> Self {
        self.scores = options;
        self
    }

    /// The size of the search that E-values are for. The default is that of the targets of each call.
    pub fn search_space(mut self, space: SearchSpace) -> Self {
        self.space = Some(space);
        self
    }

    /// Checks the options against each other.
    ///
    /// # Errors
    /// For the reverse strand of anything but DNA, text that is to ignore case, a match or mismatch score
    /// beside a matrix, a gap extension of 0, a number out of its range, and an E-value without
    /// [statistics](Scorer::statistics).
    pub fn build(&self) -> Result<Scorer> {
        let Self { alphabet, mode, scores: ScoreOptions { max_evalue, .. }, space, .. } = *self;
        let tries_both = alphabet == Alphabet::Dna && mode.needs_scores();
        let strands =
            self.strands.unwrap_or(if tries_both { Strands::Both } else { Strands::Forward });
        let ignore_case = self.ignore_case.unwrap_or(alphabet.ignores_case());
        let coding = Coding::new(alphabet, ignore_case, strands)?;
        if coding.folds_text() {
            return Err(Error::invalid("case always matters in the score of text"));
        }
        let scheme = Scheme::new(&self.scores.overridden(alphabet)?, coding).into();
        let criteria =
            Criteria::new(self.scores.min_score.map_or(usize::MAX, cost_of), alphabet, strands);
        let scorer = Scorer {
            cost: Scored { scheme, mode, cutoff: None, codes: Default::default() },
            criteria,
            max_evalue,
            space,
        };
        match max_evalue {
            None => Ok(scorer),
            Some(0.0..) => scorer.statistics().and(Ok(scorer)),
            Some(_) => Err(Error::invalid(format!("{MAX_EVALUE} must be 0 or more"))),
        }
    }
}

impl ScoreOptions {
    fn overridden(&self, alphabet: Alphabet) -> Result<Scoring> {
        let given = [(MATCH, self.r#match.as_slice()), (MISMATCH, self.mismatch.as_slice())];
        for (option, values) in
            given.into_iter().chain([(GAP_OPEN, &*self.gap_open), (GAP_EXTEND, &*self.gap_extend)])
        {
            if values.iter().any(|&value| value > MOST_SCORE) {
                return Err(Error::invalid(format!("{option} must be at most {MOST_SCORE}")));
            }
            if values.len() > 2 {
                return Err(Error::invalid(format!("{option} takes one penalty or two")));
            }
        }
        if self.gap_extend.contains(&0) {
            return Err(Error::invalid(format!("{GAP_EXTEND} must be at least 1")));
        }
        let mut scoring = self.scoring.clone().unwrap_or_else(|| Scoring::usual(alphabet));
        for (own, given) in
            [(&mut scoring.opens, &self.gap_open), (&mut scoring.extends, &self.gap_extend)]
        {
            own.iter_mut().zip(given.iter().cycle()).for_each(|(own, &given)| *own = given);
        }
        if let Substitution::Uniform { reward, penalty, .. } = &mut scoring.substitution {
            (*reward, *penalty) =
                (self.r#match.unwrap_or(*reward), self.mismatch.unwrap_or(*penalty));
        } else if let Some((option, _)) = given.iter().find(|(_, values)| !values.is_empty()) {
            return Err(Error::invalid(format!(
                "{option} contradicts a matrix, which is also the default for protein; with \
                 {SCORING_BLASTN}, letters only match or mismatch"
            )));
        }
        Ok(scoring)
    }
}
