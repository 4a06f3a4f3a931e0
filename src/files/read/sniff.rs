//! Tells the kind of an input, and the alphabet of its sequences, from how it starts.

use std::path::Path;

use fearless_simd::Level;

use super::Reader;
use crate::Alphabet;
use crate::files::Kind;
use crate::files::parse::{Parsed, Parser, is_space};

/// The lengths of input that are looked at, each only if the one before left the answer open.
const LOOKS: [usize; 3] = [64 << 10, 1 << 20, 16 << 20];

/// The letters that decide the alphabet.
const SAMPLE_LETTERS: usize = 10_000;

/// FASTA or FASTQ, if the input opens with a header and then a line that could be a sequence.
pub(in crate::files) fn by_content(reader: &mut Reader) -> Option<Kind> {
    behind_comments(reader, b";")
}

/// Whether it is DNA in FASTA behind comments of the kinds that also start many a text.
pub(in crate::files) fn is_commented_dna(reader: &mut Reader) -> bool {
    matches!(reader.peek(LOOKS[0]).trim_ascii_start(), [b'#' | b'!' | b';', ..])
        && alphabet_of_lines(reader) == Alphabet::Dna
        && behind_comments(reader, b";#!") == Some(Kind::Fasta)
}

/// What it is and what to do, if it wraps sequences or texts in a way that would hide some hits.
pub(in crate::files) fn container(reader: &mut Reader) -> Option<&'static str> {
    const TAR_MARK: usize = 257;

    let start = reader.peek(TAR_MARK + 8);
    match (start, start.get(TAR_MARK..).unwrap_or_default()) {
        ([b'P', b'K', 3, 4, ..], _) => Some("a zip archive; unpack it, or use --as raw"),
        ([b'B', b'A', b'M', 1, ..] | [b'C', b'R', b'A', b'M', 1..=4, ..], _) => {
            Some("BAM or CRAM; pipe it in through `samtools fastq`")
        }
        (_, b"ustar\x0000" | b"ustar  \0") => Some("a tar archive; unpack it first"),
        _ => None,
    }
}

fn behind_comments(reader: &mut Reader, marks: &[u8]) -> Option<Kind> {
    for look in LOOKS {
        let start = reader.peek(look);
        let lines = start.split(|&byte| byte == b'\n' || byte == b'\r');
        let mut lines = lines.filter(|line| !line.iter().all(|&byte| is_space(byte)));
        let (kind, first_sequence) = match lines.find(|line| !marks.contains(&line[0])) {
            Some([b'>', ..]) => (Kind::Fasta, lines.find(|line| !b">;#!".contains(&line[0]))),
            // The `+` line follows the header directly when the first read is empty.
            Some([b'@', title @ ..]) => {
                let is_plus = |line: &[u8]| {
                    let again = line.strip_prefix(b"+").map(<[u8]>::trim_ascii);
                    again.is_some_and(|again| again.is_empty() || again == title.trim_ascii())
                };
                (Kind::Fastq, lines.next().map(|line| if is_plus(line) { &[] } else { line }))
            }
            Some(_) => return None,
            None => (Kind::Text, None),
        };
        if let Some(line) = first_sequence {
            let fits =
                |byte: &u8| byte.is_ascii_alphabetic() || b"-*.".contains(byte) || is_space(*byte);
            return line.iter().all(fits).then_some(kind);
        }
    }
    None
}

pub(in crate::files) fn by_extension(path: &Path) -> Option<Kind> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let is_archive = |suffix: &&str| ["gz", "bgz", "bgzf", "zst", "xz", "bz2"].contains(suffix);
    match name.split_once('.')?.1.rsplit('.').find(|suffix| !is_archive(suffix))? {
        "fa" | "fasta" | "fas" | "fna" | "ffn" | "faa" | "frn" | "fsa" | "mfa" => Some(Kind::Fasta),
        "fq" | "fastq" => Some(Kind::Fastq),
        _ => None,
    }
}

/// DNA when nine in ten of the first letters are A, C, G, T, U or N.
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

fn first_letters(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().copied().filter(u8::is_ascii_alphabetic).take(SAMPLE_LETTERS)
}

fn alphabet_of(bytes: &[u8]) -> Alphabet {
    let bases =
        first_letters(bytes).filter(|letter| b"ACGTUN".contains(&letter.to_ascii_uppercase()));
    if 10 * bases.count() >= 9 * first_letters(bytes).count() {
        Alphabet::Dna
    } else {
        Alphabet::Protein
    }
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
