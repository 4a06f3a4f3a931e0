//! Turns rows into bytes or columns. Any thread can, since no row depends on another.
//!
//! A table's rows come out tab-separated too, and its sink aligns them.

use std::io::Write;

use super::batch::Builder;
use super::cell::{Cell, Field, for_each_cell};
use super::csv;
use super::decimal::{self, Digits};
use crate::formats::date;
use crate::formats::format::Format;
use crate::io::escape::{escape, valid_utf8};

/// A way to set text off in a table, as the parameters of a terminal's SGR command.
#[derive(Clone, Copy)]
pub(crate) struct Style(&'static str);

impl Style {
    pub(crate) const HEADER: Self = Self("1");
    pub(crate) const HIT: Self = Self("1;31");
    pub(crate) const CLUE: Self = Self("1;36");
    pub(crate) const BAR: Self = Self("36");
}

/// Rows that have been encoded, and wait to be written.
#[derive(Default)]
pub(crate) struct Rows {
    /// Formats with a layout of their own write here directly.
    pub(crate) text: Vec<u8>,
    pub(super) columns: Builder,
}

impl Rows {
    /// About the bytes that they hold, which is 0 only for no rows.
    #[inline(always)]
    pub(crate) fn bytes(&self) -> usize {
        self.text.len() + self.columns.bytes
    }
}

pub(crate) struct Encoder {
    pub(crate) format: Format,
    pub(crate) colour: bool,
    pub(super) fields: Vec<Field>,
    /// Whether rows become typed columns, and not text.
    is_typed: bool,
}

impl Encoder {
    pub(crate) fn new(format: Format, fields: Vec<Field>, colour: bool, is_typed: bool) -> Self {
        Self { format, colour: colour && format == Format::Table, fields, is_typed }
    }

    #[inline(always)]
    fn delimiter(&self) -> u8 {
        if self.format == Format::Csv { b',' } else { b'\t' }
    }

    pub(crate) fn header(&self) -> Vec<u8> {
        let mut line = Vec::new();
        if !self.is_typed && matches!(self.format, Format::Table | Format::Tsv | Format::Csv) {
            for field in &self.fields {
                self.styled(&mut line, Style::HEADER, field.name.as_bytes());
                line.push(self.delimiter());
            }
            end_line(&mut line);
        }
        line
    }

    /// Whether the start of a file has these fields, in its header or as the keys of its first object.
    pub(crate) fn wrote(&self, start: &[u8]) -> bool {
        if self.format != Format::Jsonl {
            let header = self.header();
            return !header.is_empty() && start.starts_with(&header);
        }
        let first = serde_json::Deserializer::from_slice(start).into_iter().next();
        let Some(Ok(serde_json::Value::Object(keys))) = first else { return false };
        keys.len() == self.fields.len()
            && self.fields.iter().all(|field| keys.contains_key(field.name))
    }

    /// Appends a row. Cells past the last field are left out.
    #[inline(always)]
    pub(crate) fn row<const N: usize>(&self, rows: &mut Rows, cells: [Cell<'_>; N]) {
        if self.is_typed {
            return rows.columns.push(&self.fields, cells);
        }
        let out = &mut rows.text;
        let is_json = self.format == Format::Jsonl;
        for_each_cell(
            cells,
            self.fields.len(),
            #[inline(always)]
            |column, cell| {
                if is_json {
                    self.json_key(out, column);
                }
                put(out, cell, self.format);
                if !is_json {
                    out.push(self.delimiter());
                }
            },
        );
        if is_json { out.extend_from_slice(b"}\n") } else { end_line(out) }
    }

    /// The cell for a text of nothing but letters, which few formats need to look at.
    #[inline(always)]
    pub(crate) fn plain<'a>(&self, letters: &'a [u8]) -> Cell<'a> {
        if self.format == Format::Jsonl { Cell::Text(letters) } else { Cell::Ready(letters) }
    }

    fn json_key(&self, out: &mut Vec<u8>, column: usize) {
        out.extend([if column == 0 { b'{' } else { b',' }, b'"']);
        out.extend_from_slice(self.fields[column].name.as_bytes());
        out.extend_from_slice(b"\":");
    }

    /// Like [`Self::row`], and faster, for a row with a number in each field.
    #[inline(always)]
    pub(crate) fn numbers<const N: usize>(&self, rows: &mut Rows, numbers: [i128; N]) {
        if self.is_typed || self.format == Format::Jsonl {
            return self.row(rows, numbers.map(Cell::number));
        }
        let out = &mut rows.text;
        let mut all = [Digits::new(0); N];
        for (digits, number) in all.iter_mut().zip(numbers) {
            *digits = Digits::new(number.unsigned_abs() as u64);
        }
        let mut len = out.len();
        out.extend_from_slice([[0; 1 + decimal::ROOM]; N].as_flattened());
        // A slice keeps its length in a register, where a vector's is reloaded after each store.
        let (room, delimiter) = (&mut out[..], self.delimiter());
        for (digits, number) in all.into_iter().zip(numbers) {
            room[len] = b'-';
            len += usize::from(number < 0);
            len += digits.write(&mut room[len..]);
            room[len] = delimiter;
            len += 1;
        }
        room[len - 1] = b'\n';
        out.truncate(len);
    }

    /// Appends a comma and a range, as one value if it starts and ends with that. Dates have a slash between them, as in ISO 8601.
    pub(crate) fn range(&self, out: &mut Vec<u8>, [first, last]: [Cell<'_>; 2]) {
        out.push(b',');
        put(out, first, self.format);
        if last != first {
            out.push(if let Cell::Date(_) = first { b'/' } else { b'-' });
            put(out, last, self.format);
        }
    }

    /// Appends escaped text, in a style if there is colour.
    pub(crate) fn styled(&self, out: &mut Vec<u8>, style: Style, text: &[u8]) {
        let mut escaped = Vec::new();
        escape(&mut escaped, text);
        self.painted(out, style, &escaped);
    }

    /// Likewise for text that is safe as it is.
    pub(crate) fn painted(&self, out: &mut Vec<u8>, style: Style, text: &[u8]) {
        if self.colour {
            out.extend([b"\x1b[", style.0.as_bytes(), b"m", text, b"\x1b[0m"].concat());
        } else {
            out.extend(text);
        }
    }
}

#[inline(always)]
fn put(out: &mut Vec<u8>, cell: Cell<'_>, format: Format) {
    match cell {
        Cell::Integer(number) => decimal::append(out, number),
        Cell::Signed(number) => {
            if number < 0 {
                out.push(b'-');
            }
            decimal::append(out, number.unsigned_abs());
        }
        Cell::Text(text) if format == Format::Jsonl => json_string(out, text),
        Cell::Text(text) if format == Format::Csv => csv::append(out, text),
        Cell::Text(text) => escape(out, text),
        Cell::Date(day) if format == Format::Jsonl => json_string(out, &date::written(day)),
        Cell::Date(day) => out.extend_from_slice(&date::written(day)),
        Cell::Fraction(share) => _ = write!(out, "{share:.4}"),
        Cell::Flag(flag) => put_word(out, if flag { "yes" } else { "no" }, format),
        Cell::Missing if format == Format::Jsonl => out.extend_from_slice(b"null"),
        Cell::Missing => {}
        Cell::Ready(text) => out.extend_from_slice(text),
    }
}

fn put_word(out: &mut Vec<u8>, word: &str, format: Format) {
    if format == Format::Jsonl {
        json_string(out, word.as_bytes())
    } else {
        out.extend(word.as_bytes())
    }
}

/// Turns the delimiter after the last cell into a line feed.
fn end_line(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}

fn json_string(out: &mut Vec<u8>, text: &[u8]) {
    // Writing a string to memory cannot fail.
    _ = match str::from_utf8(text) {
        Ok(text) => serde_json::to_writer(out, text),
        Err(_) => serde_json::to_writer(out, &valid_utf8(text)),
    };
}
