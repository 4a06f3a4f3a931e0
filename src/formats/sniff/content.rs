//! Tells FASTA, FASTQ and text apart by their first lines.

use super::alphabet::{LOOKS, alphabet_of};
use super::line::{Line, is_header_or_comment, is_name, lines, words};
use crate::Alphabet;
use crate::io::reader::Reader;

/// What the start of an input looks like.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guess {
    Text,
    Fasta,
    Fastq,
    /// Under headers as FASTA has them, words that may be short peptides.
    LikelyFasta,
    /// As likely FASTA as a text with quotations.
    Ambiguous,
}

pub(crate) fn by_content(reader: &mut Reader) -> Guess {
    let look = |len| {
        let mut lines = lines(reader.peek(len)).skip_while(|line| line[0] == b';').peekable();
        match *lines.peek()? {
            [b'>', title @ ..] => fasta(title, lines),
            [b'@', title @ ..] => fastq(title, lines.skip(1)),
            _ => Some(fasta_behind_preamble(lines)),
        }
    };
    LOOKS.into_iter().find_map(look).unwrap_or(Guess::Text)
}

/// `None` if nothing but headers has come yet.
fn fasta<'a>(title: &[u8], lines: impl Iterator<Item = &'a [u8]>) -> Option<Guess> {
    let is_named = title.is_empty() || is_name(title);
    let is_sentence = !is_named && words(title).count() > 1;
    let (mut guess, mut has_gaps, mut has_sequence) = (None, false, false);
    for line in lines.filter(|line| !is_header_or_comment(line)) {
        match (Line::of(line), is_named) {
            (Line::Prose, true) if has_sequence && line[0] == b'@' => return Some(Guess::Fasta),
            (Line::Prose, true) if has_sequence => return Some(Guess::Ambiguous),
            (Line::Prose, _) => return Some(Guess::Text),
            (Line::Sequence, _) | (Line::Bases, true) => return Some(Guess::Fasta),
            (Line::ShortSequence, false) if is_sentence => guess = Some(Guess::Ambiguous),
            (Line::Bases | Line::ShortSequence, _) => {
                (guess, has_sequence) = (guess.or(Some(Guess::LikelyFasta)), true);
            }
            (Line::Word, true) => guess = Some(Guess::LikelyFasta),
            (Line::Word, false) => {
                guess = guess.filter(|_| has_sequence).or(Some(Guess::Ambiguous))
            }
            (Line::Nothing, _) => has_gaps |= words(line).next().is_some(),
        }
    }
    guess.or((has_gaps && is_named).then_some(Guess::LikelyFasta))
}

/// A record has its `+` line. Without one, only bases or qualities show that it is damaged and no text.
fn fastq<'a>(title: &[u8], lines: impl Iterator<Item = &'a [u8]> + Clone) -> Option<Guess> {
    let is_plus = |line: &[u8]| {
        let again = line.strip_prefix(b"+").map(<[u8]>::trim_ascii);
        again.is_some_and(|again| again.is_empty() || again == title.trim_ascii())
    };
    let mut lines = lines.peekable();
    let first = *lines.peek()?;
    let has_qualities = matches!(Vec::from_iter(lines.clone().take(3))[..],
        [letters, [b'+', ..], qualities] if letters.len() == qualities.len());
    let is_damaged = match Line::of(first) {
        Line::Sequence | Line::Bases => true,
        Line::ShortSequence if !first.iter().any(u8::is_ascii_lowercase) => {
            has_qualities || alphabet_of(first) == Alphabet::Dna
        }
        Line::ShortSequence | Line::Word => has_qualities,
        Line::Nothing | Line::Prose => false,
    };
    let is_one_word = |line: &&[u8]| line.trim_ascii_end().iter().all(u8::is_ascii_graphic);
    let is_sound = lines
        .take_while(|line| line[0] != b'@' && (is_one_word(line) || is_plus(line)))
        .any(is_plus);
    Some(if is_sound || is_damaged { Guess::Fastq } else { Guess::Text })
}

/// Comments and titles start many a text, so behind them there must be nothing but sequences.
fn fasta_behind_preamble<'a>(lines: impl Iterator<Item = &'a [u8]> + Clone) -> Guess {
    const MOST_TITLES: usize = 10;

    let is_preamble = |line: &&[u8]| line[0] != b'>';
    let titles = lines.clone().take_while(is_preamble).filter(|line| !is_header_or_comment(line));
    let titles = titles.take(MOST_TITLES + 1).count();
    if titles > MOST_TITLES {
        return Guess::Text;
    }
    let records = lines.skip_while(is_preamble);
    let is_named = records.clone().next().is_some_and(|header| is_name(&header[1..]));
    let mut body = records.filter(|line| !is_header_or_comment(line)).map(Line::of);
    let is_sequence = |line| matches!(line, Line::Sequence | Line::Bases | Line::ShortSequence);
    if !body.clone().any(is_sequence) || body.clone().any(|line| line == Line::Prose) {
        return Guess::Text;
    }
    match (titles, body.any(|line| line == Line::Sequence)) {
        (0, true) => Guess::Fasta,
        (0, false) if is_named => Guess::LikelyFasta,
        _ => Guess::Ambiguous,
    }
}

/// Whether the digits of a FASTA file are letters, as in colour space or a matrix of traits. They
/// otherwise number its lines, and so stand at the ends of those.
pub(crate) fn has_digit_letters(reader: &mut Reader) -> bool {
    let body = lines(reader.peek(LOOKS[0]))
        .skip_while(|line| line[0] != b'>')
        .filter(|line| !is_header_or_comment(line))
        .map(<[u8]>::trim_ascii);
    let count =
        |is_sought: fn(&u8) -> bool| body.clone().flatten().filter(|b| is_sought(b)).count();
    let (digits, letters) = (count(u8::is_ascii_digit), count(u8::is_ascii_alphabetic));
    let is_numbered =
        |line: &[u8]| line.first().into_iter().chain(line.last()).any(u8::is_ascii_digit);
    let is_apart = |line: &[u8]| !words(line).flatten().any(u8::is_ascii_digit);
    digits > letters || !(body.clone().any(is_numbered) || body.clone().all(is_apart))
}

/// Whether the first two lines start with `>` and `<`, as in the `.seq` format.
pub(crate) fn is_pairs(reader: &mut Reader) -> bool {
    let mut look = LOOKS[0];
    while let start @ [b'>', ..] = reader.peek(look).trim_ascii_start() {
        let rest = memchr::memchr2(b'\n', b'\r', start).map(|end| start[end..].trim_ascii_start());
        if let Some([first, ..]) = rest {
            return *first == b'<';
        }
        if reader.peek(look).len() < look {
            break;
        }
        look *= 2;
    }
    false
}
