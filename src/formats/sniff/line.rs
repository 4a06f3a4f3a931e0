//! What a line at the start of an input looks like.

use super::alphabet::alphabet_of;
use crate::Alphabet;
use crate::formats::lines::is_space;

/// What a line under a header looks like.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Line {
    /// Too many letters for a word.
    Sequence,
    /// Fewer, but more bases than any word has.
    Bases,
    /// A few bases, or a long word in capitals.
    ShortSequence,
    /// Any other word, or several in capitals or in blocks of one length.
    Word,
    /// Only gaps, numbers or control characters.
    Nothing,
    Prose,
}

impl Line {
    /// No word has so many letters, and none that is spelled in bases so many as the second.
    const LEAST_SEQUENCE: usize = 25;
    const LEAST_BASES: usize = 6;

    pub(super) fn of(line: &[u8]) -> Self {
        // Where files were joined without a line end, the next header follows the letters.
        let joint = line.windows(2).position(|pair| !is_space(pair[0]) && b">@".contains(&pair[1]));
        let words = Vec::from_iter(words(&line[..joint.map_or(line.len(), |at| at + 1)]));
        let text = words.concat();
        let count =
            |is_counted: fn(&u8) -> bool| text.iter().filter(|byte| is_counted(byte)).count();
        let letters = count(u8::is_ascii_alphabetic);
        let gaps = count(|byte| b"-*.?~:".contains(byte) || byte.is_ascii_control());
        let signs = text.len() - letters - gaps;
        let is_dna = alphabet_of(&text) == Alphabet::Dna;
        let is_in_capitals = count(u8::is_ascii_lowercase) == 0;
        // Bases are known among many signs, as in AC[A/G]TG. Other letters only among a stray one.
        let most_signs =
            if is_dna && letters >= Self::LEAST_BASES { letters / 2 } else { letters / 10 };

        if signs > most_signs || line[0] == b'<' {
            Self::Prose
        } else if letters == 0 {
            Self::Nothing
        } else if is_dna {
            match letters {
                Self::LEAST_SEQUENCE.. => Self::Sequence,
                Self::LEAST_BASES.. => Self::Bases,
                _ => Self::ShortSequence,
            }
        } else if is_in_blocks(&words) && (is_in_capitals || signs == 0) {
            match letters {
                Self::LEAST_SEQUENCE.. => Self::Sequence,
                Self::LEAST_BASES.. if is_in_capitals => Self::ShortSequence,
                _ => Self::Word,
            }
        } else if is_in_capitals && signs == 0 {
            Self::Word
        } else {
            Self::Prose
        }
    }
}

/// Whether spaces part the letters evenly, if at all: by tens, or often enough to be no chance.
fn is_in_blocks(words: &[&[u8]]) -> bool {
    let Some((last, blocks)) = words.split_last() else { return true };
    let is_even = |first: &&[u8]| {
        last.len() <= first.len() && blocks.iter().all(|block| block.len() == first.len())
    };
    blocks.iter().all(|block| block.len() % 10 == 0) || blocks.get(2).is_some_and(is_even)
}

/// Whether a line is surely part of a sequence, and so its spaces and numbers are not.
pub(crate) fn is_sequence(line: &[u8]) -> bool {
    matches!(Line::of(line), Line::Sequence | Line::Bases)
}

/// The lines that are not blank.
pub(crate) fn lines(start: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let ends = memchr::memchr2_iter(b'\n', b'\r', start).chain([start.len()]);
    let lines = ends.scan(0, |from, end| Some(&start[std::mem::replace(from, end + 1)..end]));
    lines.filter(|line| !line.iter().all(|&byte| is_space(byte)))
}

/// The words of a sequence line, without the numbers that give its positions.
pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| is_space(byte)).filter(|word| !word.iter().all(u8::is_ascii_digit))
}

pub(super) fn is_header_or_comment(line: &&[u8]) -> bool {
    b">;#!".contains(&line[0])
}

/// Quotations, prompts and operators have a space or a sign where a name starts.
pub(crate) fn is_name(title: &[u8]) -> bool {
    title
        .first()
        .is_some_and(|&first| first.is_ascii_alphanumeric() || first == b'_' || first > 127)
}
