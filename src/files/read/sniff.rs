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

    fn of(line: &[u8]) -> Self {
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
pub(in crate::files) fn is_sequence(line: &[u8]) -> bool {
    matches!(Line::of(line), Line::Sequence | Line::Bases)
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

/// Quotations, prompts and operators have a space or a sign where a name starts.
pub(in crate::files) fn is_name(title: &[u8]) -> bool {
    title
        .first()
        .is_some_and(|&first| first.is_ascii_alphanumeric() || first == b'_' || first > 127)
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
    let records = lines.skip_while(is_preamble);
    let is_named = records.clone().next().is_some_and(|header| is_name(&header[1..]));
    let mut body = records.filter(|line| !is_header_or_comment(line)).map(Line::of);
    let is_sequence = |line| matches!(line, Line::Sequence | Line::Bases | Line::ShortSequence);
    if titles > MOST_TITLES
        || !body.clone().any(is_sequence)
        || body.clone().any(|line| line == Line::Prose)
    {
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
pub(in crate::files) fn has_digit_letters(reader: &mut Reader) -> bool {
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
    const PROSE: &[&str] =
        &["md", "markdown", "rst", "eml", "mbox", "log", "bat", "cmd", "sql", "csv", "tsv"];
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
