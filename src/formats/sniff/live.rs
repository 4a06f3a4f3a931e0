//! Whether the little that a slow pipe has given is enough to tell what it holds.

use super::keywords::is_header;
use super::line::{Line, is_header_or_comment, lines};
use crate::formats::fastx::is_comment;
use crate::io::archive::Compression;

/// Whether it would hold the mark of any archive or encoding, none of which has a line feed.
pub(crate) fn shows_any_mark(start: &[u8]) -> bool {
    start.len() >= Compression::MARK_BYTES || start.contains(&b'\n')
}

/// Whole lines that, but for comments, start as no format of sequences does.
pub(crate) fn is_text(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    let mut lines = lines(text)
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .skip_while(|line| is_comment(line));
    let is_prose = |line: &[u8]| line.contains(&b' ') && Line::of(line) == Line::Prose;
    let is_text = match lines.next() {
        Some([b'>', ..]) => lines.find(|line| !is_header_or_comment(line)).is_some_and(is_prose),
        Some(first @ [b'@', ..]) => !is_header(first) && lines.next().is_some_and(is_prose),
        Some(first) => !first.starts_with(b"LOCUS ") && !first.starts_with(b"ID   "),
        None => false,
    };
    is_text && start.ends_with(b"\n")
}
