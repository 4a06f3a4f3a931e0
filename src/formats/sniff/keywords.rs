//! Tells SAM, GenBank and EMBL by their first lines, which other text fails within a few bytes.

use super::alphabet::LOOKS;
use super::line::lines;
use crate::formats::flat::dialect::{Dialect, Line, declared_length, words};
use crate::formats::kind::Kind;
use crate::formats::sam::line::{self, Fields};
use crate::io::reader::Reader;

/// The title of a file of a GenBank release ends so.
const RELEASE_TITLE: &[u8] = b"Genetic Sequence Data Bank";

/// `is_prose` says that the input's name is that of a text or a table, which a row alone does not
/// overrule.
pub(crate) fn by_keywords(reader: &mut Reader, is_prose: impl Fn() -> bool) -> Option<Kind> {
    let start = reader.peek(LOOKS[0]).trim_ascii_start();
    let first = &start[..line::end(start).unwrap_or(start.len())];
    let second = || lines(&start[first.len()..]).next();
    let second_is = |keywords: &[&[u8]]| {
        second().and_then(|line| words(line).next()).is_some_and(|word| keywords.contains(&word))
    };
    let is_measured = || declared_length(first).is_some();
    match first {
        [b'@', ..] => (is_header(first) && second().is_none_or(is_sam)).then_some(Kind::Sam),
        _ if first.starts_with(b"LOCUS ") => {
            let keywords: [&[u8]; 4] = [b"DEFINITION", b"ACCESSION", b"FEATURES", b"ORIGIN"];
            (is_measured() && !is_prose() || second_is(&keywords)).then_some(Kind::Genbank)
        }
        _ if first.starts_with(b"ID   ") && first.contains(&b';') => {
            (is_measured() && !is_prose() || second_is(&[b"XX", b"AC"])).then_some(Kind::Embl)
        }
        _ if first.starts_with(b"GB") && first.trim_ascii_end().ends_with(RELEASE_TITLE) => {
            Some(Kind::Genbank)
        }
        _ if is_record(first) && !is_prose() => starts_with_record(reader).then_some(Kind::Sam),
        _ => None,
    }
}

pub(super) fn is_header(line: &[u8]) -> bool {
    match line.split_at_checked(4) {
        Some((b"@HD\t" | b"@SQ\t" | b"@RG\t" | b"@PG\t", [_, _, b':', ..])) => true,
        _ => line.starts_with(b"@CO\t"),
    }
}

/// Whether a line starts with a name and flags.
fn is_record(line: &[u8]) -> bool {
    matches!(line::start(line), Ok(Some(_)))
}

/// Whether a line may follow one of a header. In FASTQ, bases would.
fn is_sam(line: &[u8]) -> bool {
    line[0] == b'@' || line.trim_ascii().iter().any(|byte| b"\t 0123456789".contains(byte))
}

fn starts_with_record(reader: &mut Reader) -> bool {
    let look = |len| {
        let start = reader.peek(len);
        let is_all = start.len() < len;
        let start = start.trim_ascii_start();
        let first = &start[..line::end(start).or(is_all.then_some(start.len()))?];
        Some(Fields::of(first).is_ok_and(|fields| fields.is_unmistakable()))
    };
    LOOKS.into_iter().find_map(look).unwrap_or(false)
}

/// The bytes before the first record of a flat file, such as the title of a release. There are none
/// unless that record starts early.
pub(crate) fn flat_preamble(reader: &mut Reader, dialect: Dialect) -> usize {
    let start = reader.peek(LOOKS[0]);
    let lines = start.split_inclusive(|byte| b"\n\r".contains(byte));
    let before = lines.take_while(|line| dialect.line(line.trim_ascii_start()) != Line::First);
    Some(before.map(<[u8]>::len).sum()).filter(|&len| len < start.len()).unwrap_or(0)
}
