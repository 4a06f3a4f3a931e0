//! Tells DNA from protein by the first letters.

use fearless_simd::Level;

use crate::Alphabet;
use crate::alphabet::bases;
use crate::formats::fastx::Parser;
use crate::formats::fastx::parsed::Parsed;
use crate::io::reader::Reader;

/// The lengths of input that are looked at, each only if the one before left the answer open.
pub(super) const LOOKS: [usize; 3] = [64 << 10, 1 << 20, 16 << 20];

/// The letters that decide the alphabet.
const SAMPLE_LETTERS: usize = 10_000;

/// The alphabet of an input's first letters.
pub(crate) fn alphabet(reader: &mut Reader, parser: &Parser, level: Level) -> Alphabet {
    if let Parser::Reads(_) = parser {
        return Alphabet::Dna;
    }
    let (mut parser, mut parsed) = (parser.clone(), Parsed::default());
    let mut sample = Vec::new();
    // A step at a time, since the records of a whole look may take many times its size.
    for from in (0..LOOKS[LOOKS.len() - 1]).step_by(LOOKS[0]) {
        let step = &reader.peek(from + LOOKS[0])[from..];
        parsed.resume(LOOKS[0]);
        // Damage is reported when the job reaches it.
        let damaged = parser.feed(level, step, 0, &mut parsed).is_err();
        sample.extend(first_letters(parsed.letters()));
        if sample.len() >= SAMPLE_LETTERS || step.len() < LOOKS[0] || damaged {
            break;
        }
    }
    alphabet_of(&sample)
}

/// The mean letters of its first records.
pub(crate) fn mean_length(reader: &mut Reader, parser: &Parser, level: Level) -> f64 {
    let (start, mut parsed) = (reader.peek(LOOKS[1]), Parsed::default());
    parsed.clear(0, start.len());
    // Damage is reported when the job reaches it.
    _ = parser.clone().feed(level, start, 0, &mut parsed);
    (parsed.letters.len() as f64 / parsed.records.len().max(1) as f64 - 1.0).max(0.0)
}

/// The alphabet of an input that holds nothing but sequences.
pub(crate) fn alphabet_of_lines(reader: &mut Reader) -> Alphabet {
    alphabet_of(reader.peek(LOOKS[0]))
}

/// In capitals, and without X, which masks both DNA and protein.
fn first_letters(bytes: &[u8]) -> impl Iterator<Item = u8> {
    let letters = bytes.iter().map(u8::to_ascii_uppercase);
    letters.filter(|&letter| letter.is_ascii_alphabetic() && letter != b'X').take(SAMPLE_LETTERS)
}

/// DNA when nine in ten of the letters are A, C, G, T, U or N, or when it is rich in IUPAC codes.
pub(super) fn alphabet_of(bytes: &[u8]) -> Alphabet {
    /// Of peptides this long, one in 500 has only the letters of IUPAC codes and 60% of bases.
    const LEAST_PRIMER: usize = 10;
    /// I is common in peptides, so a primer with inosine must be longer.
    const LEAST_WITH_INOSINE: usize = 17;
    /// A protein this long has some letter that is no IUPAC code, unless it is a repeat.
    const LEAST_CONSENSUS: usize = 50;

    let (mut letters, mut plain, mut coded, mut inosine, mut seen) = (0, 0, 0, 0, 0u8);
    for letter in first_letters(bytes) {
        let bases = bases(letter);
        letters += 1;
        coded += usize::from(bases != 0);
        inosine += usize::from(letter == b'I');
        plain += usize::from(bases.count_ones() == 1 || letter == b'N');
        seen |= if bases.count_ones() == 1 { bases } else { 0 };
    }
    let least_primer = if inosine > 0 { LEAST_WITH_INOSINE } else { LEAST_PRIMER };
    let is_primer =
        coded + inosine == letters && letters >= least_primer && 5 * plain >= 3 * letters;
    let is_consensus = coded == letters && letters >= LEAST_CONSENSUS;
    let is_rich = seen.count_ones() >= 3 && (is_primer || is_consensus);
    if is_rich || 10 * plain >= 9 * letters { Alphabet::Dna } else { Alphabet::Protein }
}
