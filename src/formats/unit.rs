//! What must not be cut in two, and how to tell from the middle of a file where the next one starts.
//!
//! Each function is given the input from some byte on, and says how far after that byte the start is.

use std::io::{self, BufRead, Read};

use fearless_simd::Level;
use memchr::{memchr, memchr_iter, memchr2_iter};

use super::fastx::Parser;
use super::flat::dialect::Dialect;

/// A line starts a row of a table if no line within so many bytes after it leaves a quote open.
const QUOTE_LOOK: u64 = 64 << 10;
/// The lines that must be plain FASTQ, and the most bytes that they may take.
const FASTQ_LOOK: (usize, u64) = (40, 64 << 20);

#[derive(Clone)]
pub(crate) enum Unit {
    /// Of an array.
    Value {
        width: u64,
    },
    /// A stretch of one byte.
    Run,
    Line,
    /// Of a table, where a quoted cell may hold line feeds.
    Row,
    /// Of the format that this parser is at the start of.
    Record(Parser),
}

impl Unit {
    pub(crate) const BYTE: Self = Self::Value { width: 1 };

    /// For single bytes, and for the units that are no arrays' or reads. It may give up past `most`.
    pub(super) fn next_start(&self, input: impl BufRead, most: u64) -> io::Result<Option<u64>> {
        match self {
            Self::Value { .. } => skip(input, 1),
            Self::Run => scan(input, most, |before, bytes| bytes.iter().position(|&b| b != before)),
            Self::Line => scan(input, most, |before, bytes| match before {
                b'\n' => Some(0),
                _ => memchr(b'\n', &bytes[..bytes.len() - 1]).map(|feed| feed + 1),
            }),
            Self::Row => next_row(input, most),
            Self::Record(Parser::Flat(flat)) => next_flat_record(flat.dialect, input, most),
            Self::Record(_) => scan(input, most, |before, bytes| {
                let previous = |at: usize| at.checked_sub(1).map_or(before, |at| bytes[at]);
                memchr_iter(b'>', bytes).find(|&at| matches!(previous(at), b'\n' | b'\r'))
            }),
        }
    }

    /// Whether the start of a file is only text that may precede its first FASTA header.
    pub(super) fn is_preamble(&self, mut start: impl BufRead) -> io::Result<bool> {
        Ok(matches!(self, Self::Record(parser) if parser.skips_preamble())
            && !start.fill_buf()?.starts_with(b">")
            && self.next_start(start, u64::MAX)?.is_none())
    }
}

/// `bytes`, if anything follows that many.
pub(super) fn skip(input: impl Read, bytes: u64) -> io::Result<Option<u64>> {
    Ok((io::copy(&mut input.take(bytes + 1), &mut io::sink())? > bytes).then_some(bytes))
}

/// Hands `find` one stretch after another, each with the byte before it.
fn scan(
    mut input: impl BufRead,
    most: u64,
    find: impl Fn(u8, &[u8]) -> Option<usize>,
) -> io::Result<Option<u64>> {
    let Some(mut before) = input.by_ref().bytes().next().transpose()? else { return Ok(None) };
    let mut passed = 1;
    while passed <= most
        && let bytes @ &[.., last] = input.fill_buf()?
    {
        if let Some(at) = find(before, bytes) {
            return Ok(Some(passed + at as u64));
        }
        let len = bytes.len();
        input.consume(len);
        (before, passed) = (last, passed + len as u64);
    }
    Ok(None)
}

/// A line that starts with the first keyword. Only its start is held, since it may be a whole sequence.
fn next_flat_record(dialect: Dialect, input: impl BufRead, most: u64) -> io::Result<Option<u64>> {
    let keyword = dialect.first_keyword().as_bytes();
    // How much of the keyword the line starts with, unless it starts otherwise.
    let mut matched = None;
    for (at, byte) in (0..most.saturating_add(keyword.len() as u64 + 1)).zip(input.bytes()) {
        matched = match (matched, byte?) {
            (Some(len), b' ') if len == keyword.len() => return Ok(Some(at - len as u64)),
            (_, b'\n' | b'\r') => Some(0),
            (Some(len), byte) if keyword.get(len) == Some(&byte) => Some(len + 1),
            _ => None,
        };
    }
    Ok(None)
}

fn next_row(mut input: impl BufRead, most: u64) -> io::Result<Option<u64>> {
    let (mut start, mut passed, mut is_open) = (None, 0, false);
    while start.unwrap_or(passed) <= most
        && let bytes @ [_, ..] = input.fill_buf()?
    {
        for at in memchr2_iter(b'"', b'\n', bytes) {
            let next = passed + at as u64 + 1;
            match start {
                _ if bytes[at] == b'"' => is_open = !is_open,
                Some(start) if !is_open && next - start > QUOTE_LOOK => return Ok(Some(start)),
                Some(_) if !is_open => {}
                _ => (start, is_open) = (Some(next), false),
            }
        }
        let len = bytes.len();
        input.consume(len);
        passed += len as u64;
    }
    Ok(start.filter(|_| !is_open))
}

/// `None` unless some records of four lines each follow. A line of qualities may look like a header,
/// but among those, never like one that a record follows.
pub(super) fn plain_fastq(level: Level, input: impl BufRead) -> io::Result<Option<u64>> {
    let (mut input, mut lines) = (input.take(FASTQ_LOOK.1), Vec::new());
    for _ in 0..FASTQ_LOOK.0 {
        if input.read_until(b'\n', &mut lines)? == 0 {
            return Ok(None);
        }
    }
    Ok(Parser::plain_fastq_start(level, &lines).map(|start| start as u64))
}
