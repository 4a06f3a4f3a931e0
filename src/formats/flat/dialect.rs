//! What the lines of each format say.

use crate::formats::kind::Kind;
use crate::formats::lines::is_space;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Genbank,
    Embl,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Line {
    /// A record's first, with its name and its length.
    First,
    Description,
    Version,
    /// One that starts the table of features or is in it.
    Features,
    /// The one before the letters.
    Sequence,
    End,
    Other,
}

pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(|&byte| is_space(byte) || byte == b';').filter(|word| !word.is_empty())
}

fn is_number(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_digit)
}

impl Dialect {
    pub(crate) fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Genbank => Some(Self::Genbank),
            Kind::Embl => Some(Self::Embl),
            _ => None,
        }
    }

    pub(crate) fn first_keyword(self) -> &'static str {
        match self {
            Self::Genbank => "LOCUS",
            Self::Embl => "ID",
        }
    }

    pub(crate) fn line(self, line: &[u8]) -> Line {
        match (self, line.split(|&byte| is_space(byte)).next().unwrap_or_default()) {
            (Self::Genbank, b"LOCUS") | (Self::Embl, b"ID") => Line::First,
            (Self::Genbank, b"DEFINITION") | (Self::Embl, b"DE") => Line::Description,
            (Self::Genbank, b"VERSION") | (Self::Embl, b"SV") => Line::Version,
            (Self::Genbank, b"FEATURES") | (Self::Embl, b"FH" | b"FT") => Line::Features,
            (Self::Genbank, b"ORIGIN") | (Self::Embl, b"SQ") => Line::Sequence,
            (_, b"//") => Line::End,
            _ => Line::Other,
        }
    }

    /// Whether a line from the middle of a file is likely one of the table of features.
    pub(super) fn is_feature(self, line: &[u8]) -> bool {
        const QUALIFIER_INDENT: [u8; 21] = [b' '; 21];

        line.starts_with(if self == Self::Genbank { &QUALIFIER_INDENT } else { b"FT   " })
    }

    /// Likewise for the letters.
    pub(super) fn is_sequence(self, line: &[u8]) -> bool {
        let mut words = words(line);
        match self {
            Self::Genbank => {
                words.next().is_some_and(is_number) && words.flatten().all(u8::is_ascii_alphabetic)
            }
            Self::Embl => line.starts_with(b"     "),
        }
    }

    /// The name on a record's first line. EMBL has had the version there since 2006.
    pub(super) fn name(self, first: &[u8]) -> Vec<u8> {
        match Vec::from_iter(words(first).skip(1).take(3))[..] {
            [name, b"SV", version] if self == Self::Embl && is_number(version) => {
                [name, b".", version].concat()
            }
            [name, ..] => name.to_vec(),
            [] => Vec::new(),
        }
    }

    /// The description of a whole record, on one line.
    pub(crate) fn description(self, record: &[u8]) -> Vec<u8> {
        let is_own = |line: &&[u8]| self.line(line) == Line::Description;
        let lines = record.split(|byte| b"\n\r".contains(byte)).filter(|line| !line.is_empty());
        let lines = lines.take_while(|line| self.line(line) != Line::Sequence);
        let own = lines
            .skip_while(|line| !is_own(line))
            .take_while(|line| is_own(line) || is_space(line[0]));
        let words = own.flat_map(|line| line.split(|&byte| is_space(byte)).skip(1));
        Vec::from_iter(words.filter(|word| !word.is_empty())).join(&b' ')
    }
}

/// The length that a record's first line gives, in bases or amino acids.
pub(crate) fn declared_length(first: &[u8]) -> Option<u64> {
    let is_unit = |word: &[u8]| {
        let word = word.strip_suffix(b".").unwrap_or(word);
        word.eq_ignore_ascii_case(b"bp") || word.eq_ignore_ascii_case(b"aa")
    };
    let pairs = words(first).zip(words(first).skip(1));
    let (digits, _) = pairs.filter(|&(word, next)| is_number(word) && is_unit(next)).last()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// The accession on a line of the version, if it has one. Editors of plasmids leave it blank.
pub(super) fn versioned_accession(line: &[u8]) -> Option<&[u8]> {
    let word = words(line).nth(1)?;
    let dot = word.iter().rposition(|&byte| byte == b'.')?;
    (dot > 0 && is_number(&word[dot + 1..])).then_some(word)
}
