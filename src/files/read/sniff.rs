//! Tells the kind of an input, and the alphabet of its sequences, from how it starts.

use std::path::Path;

use fearless_simd::Level;

use super::Reader;
use crate::Alphabet;
use crate::alphabet::bases;
use crate::files::Kind;
use crate::files::parse::{Parsed, Parser, is_space};

/// The lengths of input that are looked at, each only if the one before left the answer open.
const LOOKS: [usize; 3] = [64 << 10, 1 << 20, 16 << 20];

/// The letters that decide the alphabet.
const SAMPLE_LETTERS: usize = 10_000;

/// What the start of an input looks like.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::files) enum Guess {
    Text,
    Fasta,
    Fastq,
    /// Under headers as FASTA has them, words that may be short peptides.
    LikelyFasta,
    /// As likely FASTA as a text with quotations.
    Ambiguous,
}

/// What a line under a header looks like.
#[derive(Clone, Copy, PartialEq)]
enum Line {
    /// Too many letters for a word.
    Sequence,
    /// A few bases, or one word in capitals.
    ShortSequence,
    /// Any other word, or several in capitals.
    Word,
    /// Only gaps, numbers or control characters.
    Nothing,
    Prose,
}

impl Line {
    fn of(line: &[u8]) -> Self {
        /// No word is as long.
        const LEAST_SEQUENCE: usize = 25;
        /// The letters of a block, where spaces part a line.
        const BLOCK: usize = 10;

        // Where files were joined without a line end, the next header follows the letters.
        let joint = line.windows(2).position(|pair| !is_space(pair[0]) && b">@".contains(&pair[1]));
        let words = Vec::from_iter(words(&line[..joint.map_or(line.len(), |at| at + 1)]));
        let text = words.concat();
        let count =
            |is_counted: fn(&u8) -> bool| text.iter().filter(|byte| is_counted(byte)).count();
        let letters = count(u8::is_ascii_alphabetic);
        let others =
            text.len() - letters - count(|byte| b"-*.?~".contains(byte) || byte.is_ascii_control());
        let is_in_blocks = words.iter().rev().skip(1).all(|word| word.len() % BLOCK == 0);
        let is_in_capitals = count(u8::is_ascii_lowercase) == 0;
        let is_dna = alphabet_of(&text) == Alphabet::Dna;
        match () {
            () if 10 * others > letters || line[0] == b'<' => Self::Prose,
            () if letters == 0 => Self::Nothing,
            () if is_dna || (is_in_blocks && is_in_capitals) => {
                if letters < LEAST_SEQUENCE {
                    Self::ShortSequence
                } else {
                    Self::Sequence
                }
            }
            () if others > 0 || !(is_in_blocks || is_in_capitals) => Self::Prose,
            () if is_in_blocks && letters >= LEAST_SEQUENCE => Self::Sequence,
            () => Self::Word,
        }
    }
}

/// The lines that are not blank.
pub(in crate::files) fn lines(start: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let lines = start.split(|&byte| byte == b'\n' || byte == b'\r');
    lines.filter(|line| !line.iter().all(|&byte| is_space(byte)))
}

/// The words of a sequence line, without the numbers that give its positions.
pub(in crate::files) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| is_space(byte)).filter(|word| !word.iter().all(u8::is_ascii_digit))
}

fn is_header_or_comment(line: &&[u8]) -> bool {
    b">;#!".contains(&line[0])
}

pub(in crate::files) fn by_content(reader: &mut Reader) -> Guess {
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
    // Quotations, prompts and operators have a space or a sign where a name starts.
    let is_named =
        title.first().is_none_or(|first| first.is_ascii_alphanumeric() || !first.is_ascii());
    let (mut guess, mut has_gaps) = (None, false);
    for line in lines.filter(|line| !is_header_or_comment(line)) {
        match (Line::of(line), is_named) {
            (Line::Prose, _) => return Some(Guess::Text),
            (Line::Sequence, _) | (Line::ShortSequence, true) => return Some(Guess::Fasta),
            (Line::ShortSequence, false) => guess = guess.or(Some(Guess::LikelyFasta)),
            (Line::Word, true) => guess = Some(Guess::LikelyFasta),
            (Line::Word, false) => guess = Some(Guess::Ambiguous),
            (Line::Nothing, _) => has_gaps |= words(line).next().is_some(),
        }
    }
    guess.or((has_gaps && is_named).then_some(Guess::LikelyFasta))
}

/// A record has its `+` line. Without one, only bases show that it is damaged and no text.
fn fastq<'a>(title: &[u8], lines: impl Iterator<Item = &'a [u8]>) -> Option<Guess> {
    let is_plus = |line: &[u8]| {
        let again = line.strip_prefix(b"+").map(<[u8]>::trim_ascii);
        again.is_some_and(|again| again.is_empty() || again == title.trim_ascii())
    };
    let mut lines = lines.peekable();
    let first = *lines.peek()?;
    let is_damaged = match Line::of(first) {
        Line::ShortSequence => alphabet_of(first) == Alphabet::Dna,
        line => line == Line::Sequence,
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
    let mut body =
        lines.skip_while(is_preamble).filter(|line| !is_header_or_comment(line)).map(Line::of);
    let is_sequence = |line| matches!(line, Line::Sequence | Line::ShortSequence);
    if titles > MOST_TITLES
        || !body.clone().any(is_sequence)
        || body.clone().any(|line| line == Line::Prose)
    {
        return Guess::Text;
    }
    match (titles, body.any(|line| line == Line::Sequence)) {
        (0, true) => Guess::Fasta,
        (0, false) => Guess::LikelyFasta,
        _ => Guess::Ambiguous,
    }
}

/// Whether the digits of a FASTA file are letters, as in colour space or a matrix of traits. They
/// otherwise stand apart from the letters, and number the lines.
pub(in crate::files) fn has_digit_letters(reader: &mut Reader) -> bool {
    let body = lines(reader.peek(LOOKS[0]))
        .skip_while(|line| line[0] != b'>')
        .filter(|line| !is_header_or_comment(line));
    let has = |is_sought: fn(&u8) -> bool| body.clone().flatten().any(is_sought);
    has(u8::is_ascii_digit)
        && (!has(u8::is_ascii_alphabetic) || body.flat_map(words).flatten().any(u8::is_ascii_digit))
}

/// The extension under that of any compression, in lower case.
fn extension(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let is_archive = |suffix: &&str| ["gz", "bgz", "bgzf", "zst", "xz", "bz2"].contains(suffix);
    name.split_once('.')?.1.rsplit('.').find(|suffix| !is_archive(suffix)).map(str::to_owned)
}

pub(in crate::files) fn by_extension(path: &Path) -> Option<Kind> {
    Kind::of_extension(&extension(path)?)
}

/// Whether its name is that of a text whose lines often start with `>` or `@`.
pub(in crate::files) fn is_prose(path: &Path) -> bool {
    const PROSE: [&str; 8] = ["md", "markdown", "rst", "eml", "mbox", "log", "bat", "cmd"];
    extension(path).is_some_and(|extension| PROSE.contains(&&*extension))
}

/// The alphabet of an input's first letters.
pub(in crate::files) fn alphabet(reader: &mut Reader, parser: &Parser, level: Level) -> Alphabet {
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

/// Likewise for an input that holds nothing but sequences.
pub(in crate::files) fn alphabet_of_lines(reader: &mut Reader) -> Alphabet {
    alphabet_of(reader.peek(LOOKS[0]))
}

/// In capitals, and without X, which masks both DNA and protein.
fn first_letters(bytes: &[u8]) -> impl Iterator<Item = u8> {
    let letters = bytes.iter().map(u8::to_ascii_uppercase);
    letters.filter(|&letter| letter.is_ascii_alphabetic() && letter != b'X').take(SAMPLE_LETTERS)
}

/// DNA when nine in ten of the letters are A, C, G, T, U or N, or when it is rich in IUPAC codes.
fn alphabet_of(bytes: &[u8]) -> Alphabet {
    /// One peptide of this length in a hundred has only the letters of IUPAC codes, and one of those
    /// in five has enough bases. From the second length on, only a repeat lacks the others.
    const LEAST_PRIMER: usize = 10;
    const LEAST_CONSENSUS: usize = 50;

    let (mut letters, mut plain, mut coded, mut seen) = (0, 0, 0, 0u8);
    for letter in first_letters(bytes) {
        let bases = bases(letter);
        letters += 1;
        coded += usize::from(bases != 0);
        plain += usize::from(bases.count_ones() == 1 || letter == b'N');
        seen |= if bases.count_ones() == 1 { bases } else { 0 };
    }
    let is_rich = coded == letters
        && seen.count_ones() >= 3
        && (letters >= LEAST_CONSENSUS || letters >= LEAST_PRIMER && 5 * plain >= 3 * letters);
    if is_rich || 10 * plain >= 9 * letters { Alphabet::Dna } else { Alphabet::Protein }
}

/// Whether the first two lines start with `>` and `<`, as in the `.seq` format.
pub(in crate::files) fn is_pairs(reader: &mut Reader) -> bool {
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
