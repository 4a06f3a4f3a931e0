//! Hits as rows, and in a table each in its context.

use std::borrow::Cow;

use super::options::Find;
use super::patterns::Loaded;
use super::sites::{Site, Sites};
use super::snippet::{SIDE_BYTES, snippet};
use crate::Result;
use crate::alphabet::{is_gap, reverse_complement};
use crate::files::output::Output;
use crate::find::{Finder, Hit};
use crate::formats::chunk::{Chunk, Piece, count_lines};
use crate::formats::format::Format;
use crate::formats::rows::{Cell, Encoder, Field, Rows};
use crate::io::escape::escape;

/// The columns that may follow the first six, in their order.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    Length,
    File,
    Line,
    Context,
    Matched,
}

/// The columns of a job's rows.
pub(super) struct RowLayout {
    format: Format,
    has_records: bool,
    has_products: bool,
    extras: Vec<Extra>,
}

impl RowLayout {
    pub(super) fn new(job: &Find, format: Format, has_records: bool, several: bool) -> Self {
        let (has_products, is_table, is_bed) =
            (job.max_length.is_some(), format == Format::Table, format == Format::Bed);
        let extras = [
            (Extra::Length, has_products && !is_bed),
            (Extra::File, has_records && several && !is_bed),
            (Extra::Line, is_table && !has_records),
            (Extra::Context, is_table && !has_products),
            (Extra::Matched, job.show),
        ];
        let extras = extras.into_iter().filter_map(|(extra, is_there)| is_there.then_some(extra));
        Self { format, has_records, has_products, extras: extras.collect() }
    }

    /// Writes the header.
    pub(super) fn begin(&self, output: &mut Output<'_>) -> Result<Encoder> {
        if self.format == Format::Fasta {
            return output.begin_blocks(self.format, &[]);
        }
        let [start, end, errors] = ["start", "end", "errors"].map(Field::number);
        let pattern = Field::text(if self.has_products { "pair" } else { "pattern" });
        let extras = self.extras.iter().map(|extra| match extra {
            Extra::Length => Field::number("length"),
            Extra::File => Field::text("file"),
            Extra::Line => Field::number("line"),
            Extra::Context => Field::text("context"),
            Extra::Matched => Field::text("matched"),
        });
        let bed = [Field::text("name"), start, end, pattern, errors, Field::text("strand")];
        output.begin(self.format, bed.into_iter().chain(extras).collect())
    }

    /// The letters that a row needs on either side of its hit, if it needs the hit's own.
    pub(super) fn context(&self) -> Option<usize> {
        let needs_letters = self.has_products || self.extras.contains(&Extra::Matched);
        if self.extras.contains(&Extra::Context) {
            Some(SIDE_BYTES)
        } else {
            needs_letters.then_some(0)
        }
    }
}

/// What the rows of one input have in common.
pub(super) struct InputRows<'a> {
    pub(super) layout: &'a RowLayout,
    pub(super) encoder: &'a Encoder,
    pub(super) finder: &'a Finder,
    pub(super) patterns: &'a Loaded<'a>,
    pub(super) label: &'a [u8],
}

/// Where a hit lies among some letters, if its row needs those, and on which line.
struct Place<'a> {
    letters: &'a [u8],
    at: usize,
    line: u64,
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

    /// The row for a hit of a record that ends with this piece.
    pub(super) fn site(&self, out: &mut Rows, piece: &Piece<'_>, sites: &Sites, site: &Site) {
        let place = Place { letters: &sites.letters[site.letters.clone()], at: site.lead, line: 0 };
        self.row(out, piece.name(), site.hit, place);
    }

    /// The hit's start counts from its record's.
    #[inline(always)]
    fn row(&self, out: &mut Rows, name: &[u8], hit: Hit, place: Place<'_>) {
        let (pattern, strand) = self.finder.source(hit.needle);
        let [start, end, errors] = [hit.start, hit.end(), hit.errors].map(Cell::Integer);
        let sign = Cell::Text(std::array::from_ref(&b"-.+"[(strand + 1) as usize]));
        let (name_cell, pattern) = (Cell::Text(name), Cell::Text(self.patterns.name(pattern)));
        match self.layout.extras[..] {
            [] | [Extra::File] => {
                self.encoder.row(
                    out,
                    [name_cell, start, end, pattern, errors, sign, Cell::Text(self.label)],
                );
            }
            _ if self.layout.format == Format::Fasta => self.record(out, name, hit, place),
            _ => self.longer_row(out, [name_cell, start, end, pattern, errors, sign], hit, place),
        }
    }

    /// The hit's letters, as its own strand reads.
    fn matched<'b>(&self, hit: Hit, Place { letters, at, .. }: &Place<'b>) -> Cow<'b, [u8]> {
        let own = &letters[*at..][..hit.len as usize];
        if self.finder.source(hit.needle).1 < 0 {
            reverse_complement(own).into()
        } else {
            own.into()
        }
    }

    fn longer_row(
        &self,
        out: &mut Rows,
        [a, b, c, d, e, f]: [Cell<'_>; 6],
        hit: Hit,
        place: Place<'_>,
    ) {
        let (has, own) =
            (|extra| self.layout.extras.contains(&extra), place.at..place.at + hit.len as usize);
        let context = if has(Extra::Context) {
            snippet(self.encoder, place.letters, own.clone())
        } else {
            Vec::new()
        };
        let matched = if has(Extra::Matched) { self.matched(hit, &place) } else { Cow::default() };
        let mut extras = self.layout.extras.iter().map(|extra| match extra {
            Extra::Length => Cell::Integer(
                place.letters[own.clone()].iter().filter(|&&one| !is_gap(one)).count() as u64,
            ),
            Extra::File => Cell::Text(self.label),
            Extra::Line => Cell::Integer(place.line),
            Extra::Context => Cell::Ready(&context),
            Extra::Matched => Cell::Text(&matched),
        });
        let mut next = || extras.next().unwrap_or(Cell::Missing);
        self.encoder.row(out, [a, b, c, d, e, f, next(), next(), next()]);
    }

    /// A product as FASTA, named as `bedtools getfasta -s` would.
    fn record(&self, out: &mut Rows, name: &[u8], hit: Hit, place: Place<'_>) {
        let ((pattern, strand), out) = (self.finder.source(hit.needle), &mut out.text);
        out.push(b'>');
        escape(out, name);
        out.extend(
            format!(":{}-{}({}) ", hit.start, hit.end(), if strand < 0 { '-' } else { '+' })
                .bytes(),
        );
        escape(out, self.patterns.name(pattern));
        out.extend(format!(" errors={}\n", hit.errors).bytes());
        out.extend(
            self.matched(hit, &place).iter().filter(|&&letter| !is_gap(letter)).chain(b"\n"),
        );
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
        let (InputRows { layout, label, .. }, letters) = (self.input, self.chunk.letters);
        let at = (hit.start - self.chunk.position) as usize;
        if self.record.as_ref().is_none_or(|(piece, _)| at >= piece.letters.end) {
            let named = |piece: Piece<'a>| {
                let name = if layout.has_records { piece.name() } else { label };
                (piece, name)
            };
            self.record = self.pieces.find(|piece| at < piece.letters.end).map(named);
        }
        let (piece, name) = self.record.as_ref().expect("every hit lies in a record");
        if layout.format == Format::Table {
            self.line = (at, self.line.1 + count_lines(&letters[self.line.0..at]));
        }
        let start = piece.offset + (at - piece.letters.start) as u64;
        self.input.row(out, name, Hit { start, ..hit }, Place { letters, at, line: self.line.1 });
    }
}
