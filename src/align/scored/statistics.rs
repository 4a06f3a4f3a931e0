//! How unlikely the score of a local alignment is by chance, as BLAST+ reckons it.
//!
//! The theory is that of Karlin and Altschul (1990). An alignment cannot start near the end of a
//! sequence, for which BLAST+ corrects as Park and others (2012) do under a matrix, and as Altschul and
//! Gish (1996) do in DNA.

use std::f64::consts::{LN_2, SQRT_2, TAU};

use libm::{erfc, exp, log};

use super::scheme::{Gap, Rule, Scheme};
use crate::option::ALPHABET_DNA;
use crate::{Alphabet, Error, Result};

const PARAMETERS: &str = include_str!("data/parameters.txt");
const NO_GAPS: Gap = Gap { open: 0, extend: 0 };

/// The size of all the targets that are searched. [`Statistics`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SearchSpace {
    /// Their number.
    pub targets: u64,
    /// The sum of their lengths.
    pub letters: u64,
}

/// Turns the scores of local alignments into bit scores and E-values.
///
/// ```
/// use lanework::Alphabet;
/// use lanework::align::{Mode, Scorer, SearchSpace};
///
/// let scorer = Scorer::builder().alphabet(Alphabet::Protein).mode(Mode::Local).build()?;
/// let statistics = scorer.statistics()?;
/// assert_eq!(format!("{:.1}", statistics.bits(100)), "43.1");
/// let space = SearchSpace { targets: 20_000, letters: 9_000_000 };
/// assert!(statistics.evalue(100, 300, 250, space) < 0.001);
/// assert!(statistics.evalue(40, 300, 250, space) > 100.0);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    lambda: f64,
    k: f64,
    correction: Correction,
}

#[derive(Clone, Copy, Debug)]
enum Correction {
    /// The mean and the variance of an alignment's length, and the covariance of its two lengths. Each
    /// is linear in the score, and has its slope and then its intercept.
    Normal { mean: [f64; 2], variance: [f64; 2], covariance: [f64; 2] },
    /// One length is taken off every sequence. The parameters hold for multiples of `step`.
    Length { alpha: f64, beta: f64, step: i64 },
}

impl Statistics {
    pub(in crate::align) fn of(scheme: &Scheme) -> Result<Self> {
        let known = match &scheme.rule {
            _ if scheme.has_two_gaps() => None,
            Rule::Table { matrix, .. } => {
                matrix.name().and_then(|name| Self::of_matrix(name, scheme.gaps[0]))
            }
            Rule::Uniform { unequal, .. } => (scheme.alphabet == Alphabet::Dna)
                .then(|| Self::of_bases(scheme.reward, (-unequal).into(), scheme.gaps[0]))
                .flatten(),
        };
        let advice = match scheme.rule {
            Rule::Uniform { .. } if scheme.alphabet != Alphabet::Dna => {
                &format!("match and mismatch scores have them only in DNA (see {ALPHABET_DNA})")
            }
            _ => {
                "those that BLAST offers have them, such as blosum62 or blastn with their own gaps"
            }
        };
        known.ok_or_else(|| {
            Error::invalid(format!(
                "this scoring has no published statistics for E-values; {advice}"
            ))
        })
    }

    fn of_matrix(name: &str, gap: Gap) -> Option<Self> {
        let [lambda, k, a, alpha, sigma] = parameters(name, gap)?;
        let [.., ungapped_a, ungapped_alpha, _] = parameters::<5>(name, NO_GAPS)?;
        let line =
            |slope, ungapped| [slope, 2.0 * (gap.open + gap.extend) as f64 * (ungapped - slope)];
        let correction = Correction::Normal {
            mean: line(a, ungapped_a),
            variance: line(alpha, ungapped_alpha),
            covariance: line(sigma, ungapped_alpha),
        };
        Some(Self { lambda, k, correction })
    }

    /// A multiple of a published scoring has the same statistics, in other units.
    fn of_bases(reward: i64, penalty: i64, Gap { open, extend }: Gap) -> Option<Self> {
        let unit = (1..=reward).rev().find(|unit| reward % unit == 0 && penalty % unit == 0)?;
        let (name, gap) = (
            format!("{}/{}", reward / unit, penalty / unit),
            Gap { open: open / unit, extend: extend / unit },
        );
        let gapped = parameters(&name, gap).filter(|_| open % unit == 0 && extend % unit == 0);
        let [lambda, k, alpha, beta] = gapped.or_else(|| {
            let [ungapped @ .., open, extend] = parameters::<6>(&name, NO_GAPS)?;
            (gap.open as f64 >= open && gap.extend as f64 >= extend).then_some(ungapped)
        })?;
        let step = if reward / unit == 2 || name == "3/4" { 2 } else { 1 };
        let correction = Correction::Length { alpha: alpha / unit as f64, beta, step };
        Some(Self { lambda: lambda / unit as f64, k, correction })
    }

    /// The score in bits, which can be compared between scorings.
    pub fn bits(&self, score: i64) -> f64 {
        (self.lambda * score as f64 - log(self.k)) / LN_2
    }

    /// How many alignments of this score or more a query would have by chance in all the targets.
    /// `target` and `query` are the lengths of the pair.
    pub fn evalue(&self, score: i64, target: u64, query: u64, space: SearchSpace) -> f64 {
        let (target, query) = (target.max(1) as f64, query.max(1) as f64);
        let (area, score) = match self.correction {
            Correction::Normal { mean, variance, covariance } => {
                let at = |[slope, intercept]: [f64; 2]| slope * score as f64 + intercept;
                let spread = |line: [f64; 2]| at(line).max(2.0 * line[0] / self.lambda);
                let deviation = spread(variance).sqrt();
                // What is left of a sequence beside the alignment on average, and the chance that any is.
                let [(rows, has_rows), (columns, has_columns)] = [target, query].map(|len| {
                    let deviations = (len - at(mean)) / deviation;
                    let chance = erfc(-deviations / SQRT_2) / 2.0;
                    let density = exp(-deviations * deviations / 2.0) / TAU.sqrt();
                    (deviation * (deviations * chance + density), chance)
                });
                let area = rows * columns + spread(covariance) * has_rows * has_columns;
                (area * space.letters as f64 / target, score)
            }
            Correction::Length { alpha, beta, step } => {
                let (letters, targets) = (space.letters as f64, space.targets as f64);
                let area = |cut: f64| (query - cut) * (letters - targets * cut).max(1.0);
                let is_too_short = |cut: f64| {
                    self.k * area(cut) > query.max(letters)
                        && cut <= alpha / self.lambda * log(self.k * area(cut)) + beta
                };
                let cut = (1..).map(f64::from).take_while(|&cut| is_too_short(cut)).last();
                (area(cut.unwrap_or(0.0)), score - score.rem_euclid(step))
            }
        };
        self.k * area * exp(-self.lambda * score as f64)
    }
}

fn parameters<const N: usize>(name: &str, Gap { open, extend }: Gap) -> Option<[f64; N]> {
    let key = format!("{name} {open} {extend} ");
    let numbers = PARAMETERS.lines().find_map(|line| line.strip_prefix(&key))?;
    Vec::from_iter(numbers.split(' ').flat_map(str::parse)).try_into().ok()
}
