//! What the bytes of a sequence mean, for the operations that compare letters.

use crate::names::names;

/// What the letters of a sequence are, and which of them are equal.
///
/// It parses from and prints as `text`, `bytes`, `dna` or `protein`.
///
/// ```
/// use lanework::{Alphabet, Engine, align::Aligner};
///
/// let distance = |alphabet| {
///     Aligner::builder().alphabet(alphabet).build()?.distance(&Engine::auto(), "café", "cafe")
/// };
/// assert_eq!(distance(Alphabet::Text)?, Some(1));
/// assert_eq!(distance(Alphabet::Bytes)?, Some(2));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alphabet {
    /// UTF-8. A letter is a Unicode scalar value, or a byte that is part of none. Case matters by
    /// default.
    #[default]
    Text,
    /// Each byte is a letter. Case matters by default.
    Bytes,
    /// DNA or RNA, which has two strands. U equals T, and case is ignored by default.
    Dna,
    /// Sequences in which every character stands for itself. Case is ignored by default.
    Protein,
}

names!(Alphabet, "alphabet", Text = "text", Bytes = "bytes", Dna = "dna", Protein = "protein");

impl Alphabet {
    pub(crate) fn ignores_case(self) -> bool {
        matches!(self, Self::Dna | Self::Protein)
    }
}

/// The strands of DNA to look at. It parses from and prints as `both`, `+` or `-`.
///
/// ```
/// use lanework::{Alphabet, Engine, Strands, find::Finder};
///
/// let options = Finder::builder().alphabet(Alphabet::Dna).strands(Strands::Reverse);
/// let finder = options.build(["AAC"])?;
/// assert_eq!(finder.find(&Engine::auto(), "AACguu")?.starts().to_host()?, [3]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strands {
    /// Both.
    Both,
    /// The sequence as it is written.
    Forward,
    /// Its reverse complement.
    Reverse,
}

names!(Strands, "strand", Both = "both", Forward = "+", Reverse = "-");

/// The letter opposite each byte, IUPAC codes included. Case is kept, and other bytes are their
/// own complement.
pub(crate) static COMPLEMENTS: [u8; 256] = {
    let (bases, opposites) = (b"ACGTURYKMBVDH", b"TGCAAYRMKVBHD");
    let mut table = [0; 256];
    let mut index = 0;
    while index < table.len() {
        table[index] = index as u8;
        index += 1;
    }
    index = 0;
    while index < bases.len() {
        table[bases[index] as usize] = opposites[index];
        table[bases[index].to_ascii_lowercase() as usize] = opposites[index].to_ascii_lowercase();
        index += 1;
    }
    table
};

/// The bases that an IUPAC code stands for, as the bits of A, C, G and T. X and `?` are unknown
/// bases like N, and other bytes have none.
pub(crate) fn bases(letter: u8) -> u8 {
    let letter = match letter.to_ascii_uppercase() {
        b'U' => b'T',
        b'X' | b'?' => b'N',
        other => other,
    };
    (1..)
        .zip(b"ACMGRSVTWYHKDBN")
        .find_map(|(bases, &code)| (code == letter).then_some(bases))
        .unwrap_or(0)
}

pub(crate) fn reverse_complement(letters: &[u8]) -> Vec<u8> {
    letters.iter().rev().map(|&letter| COMPLEMENTS[usize::from(letter)]).collect()
}

/// Whether it marks a gap in an aligned sequence.
#[cfg(feature = "files")]
#[inline]
pub(crate) fn is_gap(byte: u8) -> bool {
    matches!(byte, b'-' | b'.')
}

/// The shortest start of a sequence that has so many letters beside its gap marks, or else all of it.
#[cfg(feature = "files")]
pub(crate) fn first_letters(sequence: &[u8], count: usize) -> &[u8] {
    &sequence[..columns(sequence.iter(), count)]
}

/// Likewise its shortest end.
#[cfg(feature = "files")]
pub(crate) fn last_letters(sequence: &[u8], count: usize) -> &[u8] {
    &sequence[sequence.len() - columns(sequence.iter().rev(), count)..]
}

#[cfg(feature = "files")]
fn columns<'a>(sequence: impl Iterator<Item = &'a u8>, mut letters: usize) -> usize {
    let is_needed = |byte: &&u8| {
        let is_needed = letters > 0;
        letters -= usize::from(is_needed && !is_gap(**byte));
        is_needed
    };
    sequence.take_while(is_needed).count()
}
