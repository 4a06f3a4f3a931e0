//! How often patterns would hit a read of random letters.

use super::options::Find;
use super::patterns::Loaded;
use crate::alphabet::bases;
use crate::option::WITHIN;
use crate::{Alphabet, Error, Result, Strands};

/// The share of the reads that may get a hit by chance.
const MOST_SHARE: f64 = 0.01;
const RESIDUES: f64 = 20.0;

/// Refuses to split reads of about so many letters by patterns that they would too often hold somewhere.
pub(super) fn check(
    job: &Find,
    patterns: &Loaded<'_>,
    alphabet: Alphabet,
    read_len: f64,
) -> Result<()> {
    let (rules, is_dna) = (&job.matching, alphabet == Alphabet::Dna);
    let of_letter = |&letter: &u8| match is_dna {
        true => f64::from(bases(letter).count_ones().max(1)) / 4.0,
        false => 1.0 / RESIDUES,
    };
    let errors = rules.max_edits.or(rules.mismatches).unwrap_or(0) as usize;
    let of_site = |letters: &[u8]| {
        // For each number of errors, the chance of the letters so far.
        let mut chances = vec![0.0; errors.min(letters.len()) + 1];
        chances[0] = 1.0;
        for equal in letters.iter().map(of_letter) {
            // A letter may be substituted. With edits, it may also be missing, or follow one too many.
            let wrong = (1.0 - equal) * if rules.max_edits.is_some() { 2.0 + equal } else { 1.0 };
            (1..chances.len())
                .rev()
                .for_each(|at| chances[at] = chances[at] * equal + chances[at - 1] * wrong);
            chances[0] *= equal;
        }
        chances.iter().sum::<f64>() * (read_len - letters.len() as f64 + 1.0).max(0.0)
    };
    let of_pattern = |letters: &[u8]| match job.kmers {
        Some(len) => letters.len() as f64 * of_site(&vec![b'A'; len as usize]),
        None => of_site(letters),
    };
    let pam: f64 = rules.pam.iter().chain(&rules.pam_before).map(of_letter).product();
    let searches = (1 + u8::from(rules.strand == Some(Strands::Both))) * (1 + u8::from(job.paired));
    let expected = patterns.letters.iter().map(of_pattern).sum::<f64>() * pam * f64::from(searches);
    let share = -(-expected).exp_m1();
    if share <= MOST_SHARE {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "by chance alone, {:.0}% of reads of {read_len:.0} letters would have a hit somewhere; say where the \
         patterns lie with {WITHIN}, such as :12 for the first 12 letters, or : for anywhere",
        100.0 * share
    )))
}
