//! Cuts a record of FASTA, FASTQ or SAM to some of its letters, with their qualities.

use std::ops::Range;

use super::fastx::is_comment;
use super::fault::Fault;
use super::lines::is_space;
use super::sam::flags::{REVERSED, UNMAPPED};

/// The tags that describe each base, and would then be wrong: modifications, kinetics, moves and earlier qualities.
const TAGS_OF_BASES: [&[u8; 2]; 13] =
    [b"MM", b"ML", b"Mm", b"Ml", b"ip", b"pw", b"fi", b"fp", b"ri", b"rp", b"mv", b"OQ", b"BQ"];

fn part<'a>(letters: &'a [u8], kept: &Range<usize>) -> &'a [u8] {
    &letters[kept.start.min(letters.len())..kept.end.min(letters.len())]
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text)
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Its lines are as long as its first was. `keeps_digits` says that those are letters.
pub(super) fn fasta(record: &[u8], kept: &Range<usize>, keeps_digits: bool, out: &mut Vec<u8>) {
    let mut lines = lines(record).filter(|line| !is_comment(line));
    out.extend(lines.next().unwrap_or_default().iter().chain(b"\n"));
    let (mut letters, mut width) = (Vec::new(), 0);
    for line in lines {
        letters.extend(
            line.iter()
                .filter(|&&byte| !is_space(byte) && (keeps_digits || !byte.is_ascii_digit())),
        );
        width = if width == 0 { letters.len() } else { width };
    }
    part(&letters, kept).chunks(width.max(1)).for_each(|line| out.extend(line.iter().chain(b"\n")));
}

/// Appends a record as it stands in the input, if that is four lines with nothing to clean.
pub(super) fn plain_fastq(record: &[u8], kept: &Range<usize>, out: &mut Vec<u8>) -> Option<()> {
    let line_end = |from: usize| {
        let end = from + memchr::memchr2(b'\n', b'\r', &record[from..])?;
        (record[end] == b'\n').then_some(end + 1)
    };
    let first = line_end(0)?;
    let separator = line_end(first)?;
    let (last, len) = (line_end(separator)?, separator - first - 1);
    let is_whole =
        record[separator] == b'+' && record.len() == last + len + 1 && record[last + len] == b'\n';
    let [letters, qualities] = is_whole.then(|| [first, last].map(|at| &record[at..at + len]))?;
    (!has_space(letters) && !has_space(qualities)).then(|| {
        let (title, between) = (&record[..first], &record[separator - 1..last]);
        for own in [title, part(letters, kept), between, part(qualities, kept), b"\n"] {
            out.extend_from_slice(own);
        }
    })
}

fn has_space(line: &[u8]) -> bool {
    let any = |bytes: &[u8]| bytes.iter().fold(false, |any, &byte| any | is_space(byte));
    match line.last_chunk::<16>() {
        Some(last) => line.as_chunks::<16>().0.iter().any(|chunk| any(chunk)) || any(last),
        None => any(line),
    }
}

/// It then has four lines, even if it was wrapped.
pub(super) fn fastq(record: &[u8], kept: &Range<usize>, out: &mut Vec<u8>) {
    let mut lines = lines(record);
    let add_line = |line: &[u8], out: &mut Vec<u8>| {
        out.extend_from_slice(line);
        out.push(b'\n');
    };
    add_line(lines.next().unwrap_or_default(), out);
    for is_letters in [true, false] {
        let (start, mut separator) = (out.len(), None);
        for line in lines.by_ref() {
            if is_letters && line.starts_with(b"+") {
                separator = Some(line);
                break;
            }
            match has_space(line) {
                true => out.extend(line.iter().filter(|&&byte| !is_space(byte))),
                false => out.extend_from_slice(line),
            }
        }
        out.truncate(out.len().min(start.saturating_add(kept.end)));
        out.drain(start..out.len().min(start + kept.start));
        out.push(b'\n');
        separator.into_iter().for_each(|line| add_line(line, out));
    }
}

/// For a line without its end. It checks even a read that is `None` and stays whole, so that no output is half trimmed.
pub(super) fn sam(
    line: &[u8],
    kept: Option<&Range<usize>>,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    const FLAGS: usize = 1;
    const READ: Range<usize> = 9..11;

    for (place, field) in line.split(|&byte| byte == b'\t').enumerate() {
        let flags = || str::from_utf8(field).ok().and_then(|flags| flags.parse::<u16>().ok());
        if place == FLAGS && flags().is_none_or(|flags| flags & (UNMAPPED | REVERSED) != UNMAPPED) {
            return Err("it is aligned; write the reads alone as .fq or .fa".to_owned());
        }
        if let Some(tag) =
            field.first_chunk().filter(|tag| place >= READ.end && TAGS_OF_BASES.contains(tag))
        {
            return Err(format!(
                "its tag {} describes each base; write the reads alone as .fq or .fa",
                tag.escape_ascii()
            ));
        }
        let kept =
            kept.filter(|_| READ.contains(&place) && field != b"*").map(|kept| part(field, kept));
        out.extend(&b"\t"[..place.min(1)]);
        out.extend(kept.map_or(field, |kept| if kept.is_empty() { b"*" } else { kept }));
    }
    Ok(())
}
