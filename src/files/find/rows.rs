//! Hits as rows, and in a table each in its context.

use super::patterns::Loaded;
use crate::find::{Finder, Hit};
use crate::formats::chunk::{Chunk, Piece, count_lines};
use crate::formats::format::Format;
use crate::formats::rows::{Cell, Encoder, Field, Rows, Style};
use crate::io::escape::escape;

/// The columns of a terminal that the text on either side of a hit takes.
const CONTEXT_COLUMNS: usize = 16;
/// The bytes on either side that are enough for that.
pub(super) const CONTEXT: usize = 4 * CONTEXT_COLUMNS;

pub(super) fn fields(format: Format, has_records: bool, several: bool) -> Vec<Field> {
    let is_table = format == Format::Table;
    let optional = [
        (has_records && several && format != Format::Bed).then_some(Field::text("file")),
        (is_table && !has_records).then_some(Field::number("line")),
        is_table.then_some(Field::text("context")),
    ];
    let [start, end, errors] = ["start", "end", "errors"].map(Field::number);
    let bed =
        [Field::text("name"), start, end, Field::text("pattern"), errors, Field::text("strand")];
    bed.into_iter().chain(optional.into_iter().flatten()).collect()
}

/// The letters that a row needs on either side of its hit.
pub(super) fn context_of(encoder: &Encoder) -> usize {
    if encoder.format == Format::Table { CONTEXT } else { 0 }
}

/// What the rows of one input have in common.
pub(super) struct InputRows<'a> {
    pub(super) encoder: &'a Encoder,
    pub(super) finder: &'a Finder,
    pub(super) patterns: &'a Loaded<'a>,
    pub(super) label: &'a [u8],
    pub(super) has_records: bool,
    pub(super) several: bool,
}

impl<'a> InputRows<'a> {
    pub(super) fn writer(
        &'a self,
        chunk: &'a Chunk<'a>,
    ) -> Writer<'a, impl Iterator<Item = Piece<'a>>> {
        Writer {
            input: self,
            chunk,
            pieces: chunk.pieces(),
            record: None,
            line: (0, chunk.lines.start),
        }
    }
}

/// Writes the rows of a chunk's hits, which must come in order.
pub(super) struct Writer<'a, P> {
    input: &'a InputRows<'a>,
    chunk: &'a Chunk<'a>,
    pieces: P,
    /// The record of the last hit, and its name.
    record: Option<(Piece<'a>, &'a [u8])>,
    /// A place in the letters, and its line.
    line: (usize, u64),
}

impl<'a, P: Iterator<Item = Piece<'a>>> Writer<'a, P> {
    pub(super) fn row(&mut self, out: &mut Rows, hit: Hit) {
        let InputRows { encoder, finder, patterns, label, has_records, several } = *self.input;
        let (at, (pattern, strand)) =
            ((hit.start - self.chunk.position) as usize, finder.source(hit.needle));
        if self.record.as_ref().is_none_or(|(piece, _)| at >= piece.letters.end) {
            let named = |piece: Piece<'a>| {
                let name = if has_records { piece.name() } else { label };
                (piece, name)
            };
            self.record = self.pieces.find(|piece| at < piece.letters.end).map(named);
        }
        let (piece, name) = self.record.as_ref().expect("every hit lies in a record");

        let start = piece.offset + (at - piece.letters.start) as u64;
        let (name, pattern) = (Cell::Text(name), Cell::Text(patterns.name(pattern)));
        let [start, end, errors] =
            [start, start + u64::from(hit.len), hit.errors].map(Cell::Integer);
        let strand = Cell::Text(std::array::from_ref(&b"-.+"[(strand + 1) as usize]));
        if encoder.format != Format::Table {
            return encoder
                .row(out, [name, start, end, pattern, errors, strand, Cell::Text(label)]);
        }

        let letters = self.chunk.letters;
        self.line = (at, self.line.1 + count_lines(&letters[self.line.0..at]));
        let context = context(encoder, letters, at..at + hit.len as usize);
        let [next, last] = match (has_records, several) {
            (false, _) => [Cell::Integer(self.line.1), Cell::Ready(&context)],
            (true, true) => [Cell::Text(label), Cell::Ready(&context)],
            (true, false) => [Cell::Ready(&context), Cell::Missing],
        };
        encoder.row(out, [name, start, end, pattern, errors, strand, next, last]);
    }
}

/// The hit, set off, between as much of its line or record as fits.
pub(super) fn context(encoder: &Encoder, letters: &[u8], hit: std::ops::Range<usize>) -> Vec<u8> {
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let before = letters[hit.start.saturating_sub(CONTEXT)..hit.start].rsplit(is_break).next();
    let after = letters[hit.end..letters.len().min(hit.end + CONTEXT)].split(is_break).next();
    let (before, after) = (shown(before.unwrap_or_default()), shown(after.unwrap_or_default()));
    let (before, width) = fitting(before.into_iter().rev());

    let mut cell = vec![b' '; CONTEXT_COLUMNS - width];
    cell.extend(before.into_iter().rev().flatten());
    let (open, close): (&[u8], &[u8]) = if encoder.colour { (b"", b"") } else { (b"[", b"]") };
    encoder.styled(&mut cell, Style::HIT, &[open, &letters[hit], close].concat());
    cell.extend(fitting(after.into_iter()).0.into_iter().flatten());
    cell
}

/// Each character or invalid byte, escaped.
fn shown(text: &[u8]) -> Vec<Vec<u8>> {
    let units = text.utf8_chunks().flat_map(|stretch| {
        let chars = stretch.valid().split_inclusive(|_| true).map(str::as_bytes);
        chars.chain(stretch.invalid().chunks(1))
    });
    let escaped = |unit| {
        let mut shown = Vec::new();
        escape(&mut shown, unit);
        shown
    };
    units.map(escaped).collect()
}

/// The first units that fit beside a hit, and their width.
fn fitting(units: impl Iterator<Item = Vec<u8>>) -> (Vec<Vec<u8>>, usize) {
    let (mut kept, mut width) = (Vec::new(), 0);
    for unit in units {
        let wider = width + console::measure_text_width(&String::from_utf8_lossy(&unit));
        if wider > CONTEXT_COLUMNS {
            break;
        }
        width = wider;
        kept.push(unit);
    }
    (kept, width)
}
