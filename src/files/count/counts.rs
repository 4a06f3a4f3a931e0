//! The result of a count, and its forms as rows, bars and a chart.

use std::fmt;

use crate::count::wide::spell;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::formats::format::Format;
use crate::formats::plot::{Bar, bar_chart};
use crate::formats::rows::{Cell, Encoder, Field, Rows, Style, Type};
use crate::io::escape::{escape, printable};
use crate::option::TOP;
use crate::{Error, Result};

/// The columns of a terminal that the longest bar fills.
const BAR_COLUMNS: f64 = 40.0;
/// A chart of more would be metres long.
const MOST_BARS: usize = 1000;
/// A longer string is cut short in a chart.
const LABEL_COLUMNS: usize = 60;

/// One thing that is counted. Symbols ascend in the order of their variants, then of their values.
/// They print as in TSV.
///
/// ```
/// use lanework::files::Symbol;
///
/// assert_eq!(format!("{} {}", Symbol::Char('\t'), Symbol::Invalid(0xff)), r"\t \xff");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Symbol {
    /// A character of a text, or a letter of a sequence.
    Char(char),
    /// A byte of a text that is not valid UTF-8.
    Invalid(u8),
    /// A byte value.
    Byte(u8),
    /// A whole number.
    Integer(i128),
    /// A k-mer, whose [`letters`](crate::count::Kmers::letters) follow from its code.
    #[non_exhaustive]
    Kmer {
        /// As in [`Kmers`](crate::count::Kmers).
        code: u64,
        /// Its length.
        k: u32,
    },
}

impl Symbol {
    #[inline(always)]
    fn plain_cell(self, room: &mut [u8; 32]) -> Cell<'_> {
        match self {
            Self::Char(char) => Cell::Text(char.encode_utf8(room).as_bytes()),
            Self::Invalid(byte) => {
                room[0] = byte;
                Cell::Text(&room[..1])
            }
            Self::Byte(byte) => Cell::Integer(byte.into()),
            Self::Integer(number) => Cell::number(number),
            Self::Kmer { code, k } => Cell::Text(spell(code, k, room)),
        }
    }
}

/// What a row counts: a [`Symbol`], or the bytes of a string.
pub(super) trait Shown {
    fn cell<'a>(&'a self, encoder: &Encoder, room: &'a mut [u8; 32]) -> Cell<'a>;

    /// What stands for it in a chart, where it must be seen.
    fn label(&self) -> String;
}

impl Shown for Symbol {
    #[inline(always)]
    fn cell<'a>(&'a self, encoder: &Encoder, room: &'a mut [u8; 32]) -> Cell<'a> {
        match (self, self.plain_cell(room)) {
            (Self::Kmer { .. }, Cell::Text(bases)) => encoder.plain(bases),
            (_, cell) => cell,
        }
    }

    fn label(&self) -> String {
        match (*self, self.to_string()) {
            (Self::Char(' '), _) => "space".to_owned(),
            (Self::Char(char), text) if console::measure_text_width(&text) == 0 => {
                format!("U+{:04X}", u32::from(char))
            }
            (_, text) => text,
        }
    }
}

impl<T: AsRef<[u8]> + ?Sized> Shown for T {
    #[inline(always)]
    fn cell<'a>(&'a self, _: &Encoder, _: &'a mut [u8; 32]) -> Cell<'a> {
        Cell::Text(self.as_ref())
    }

    fn label(&self) -> String {
        console::truncate_str(&printable(self.as_ref()), LABEL_COLUMNS, "…").into_owned()
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, self.plain_cell(&mut [0; 32])) {
            (Self::Byte(byte), _) => byte.fmt(f),
            (Self::Integer(number), _) => number.fmt(f),
            (_, Cell::Text(text)) => {
                let mut escaped = Vec::new();
                escape(&mut escaped, text);
                String::from_utf8_lossy(&escaped).fmt(f)
            }
            _ => unreachable!("any other symbol is a text"),
        }
    }
}

/// What has been counted.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unit {
    Characters,
    Bytes,
    Bases,
    Integers,
    Kmers(u32),
    Lines,
    Words,
    Values,
}

/// Encodes the rows of a count.
pub(super) struct CountRows {
    encoder: Encoder,
    total: u64,
    largest: u64,
}

impl CountRows {
    /// Only a table needs the sum and the largest of the counts.
    pub(super) fn begin(
        output: &mut Output<'_>,
        unit: Unit,
        total: u64,
        largest: u64,
    ) -> Result<Self> {
        let format = output.chosen_format(Format::ROWS)?;
        let symbol =
            if matches!(unit, Unit::Bytes | Unit::Integers) { Type::Value } else { Type::Text };
        let mut fields = vec![Field::new("symbol", symbol), Field::number("count")];
        if format == Format::Table {
            fields.extend([Field::number("share"), Field::text("")]);
        }
        Ok(Self { encoder: output.begin(format, fields)?, total, largest })
    }

    /// Adds a row to those that are `encoded`, and writes them once they are many.
    #[inline(always)]
    pub(super) fn add(
        &self,
        output: &mut Output<'_>,
        encoded: &mut Rows,
        symbol: &(impl Shown + ?Sized),
        count: u64,
    ) -> Result<()> {
        self.row(encoded, symbol, count);
        if encoded.bytes() < 64 << 10 { Ok(()) } else { output.write_rows(encoded) }
    }

    #[inline(always)]
    pub(super) fn row(&self, out: &mut Rows, symbol: &(impl Shown + ?Sized), count: u64) {
        let mut room = [0; 32];
        let symbol = symbol.cell(&self.encoder, &mut room);
        if self.encoder.format != Format::Table {
            return self.encoder.row(out, [symbol, Cell::Integer(count)]);
        }
        let (share, bar) =
            (share(count, self.total), draw_bar(&self.encoder, count as f64 / self.largest as f64));
        let [share, bar] = [share.as_bytes(), &bar].map(Cell::Ready);
        self.encoder.row(out, [symbol, Cell::Integer(count), share, bar]);
    }
}

/// What a [`Count`](super::Count) found: symbols, or the bytes of [strings](super::Count::strings).
///
/// ```
/// use lanework::files::{Count, Inputs, Output, Source, Symbol};
///
/// let (engine, inputs) = (lanework::Engine::auto(), Inputs::new([Source::bytes("aab")]));
/// let counts = Count::new().min_count(2).counts(&engine, &inputs)?;
/// assert_eq!((counts.rows(), counts.total()), (&[(Symbol::Char('a'), 2)][..], 3));
/// counts.write(Output::stdout())?;
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Counts<S = Symbol> {
    pub(super) unit: Unit,
    pub(super) rows: Vec<(S, u64)>,
    pub(super) total: u64,
    pub(super) inputs: Inputs,
}

#[allow(private_bounds)]
impl<S: Shown> Counts<S> {
    /// The symbols that occur, each with its count.
    pub fn rows(&self) -> &[(S, u64)] {
        &self.rows
    }

    /// The sum of all counts, those of the rows that were left out included.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// Writes the columns `symbol` and `count`. A table also has shares and bars.
    ///
    /// # Errors
    /// When the output fails, is one of the inputs, or its format cannot hold counts.
    pub fn write(&self, mut output: Output<'_>) -> Result<()> {
        self.write_rows(&mut output).and_then(|()| output.finish())
    }

    /// Does both [`Self::write`] and [`Self::plot`], and replaces neither file unless both succeed.
    ///
    /// # Errors
    /// As those, and when both outputs are one file.
    ///
    /// ```
    /// # use lanework::files::{Count, Inputs, Output, Source};
    /// let (engine, inputs) = (lanework::Engine::auto(), Inputs::new([Source::bytes("AAAC")]));
    /// let (mut rows, mut svg) = (Vec::new(), Vec::new());
    /// let found = Count::new().counts(&engine, &inputs)?;
    /// found.write_and_plot(Output::writer(&mut rows), Output::writer(&mut svg))?;
    /// assert!(rows.ends_with(b"\t1\n") && svg.ends_with(b"</svg>\n"));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn write_and_plot(&self, rows: Output<'_>, chart: Output<'_>) -> Result<()> {
        rows.beside_chart(|rows| self.write_rows(rows), chart, |chart| self.draw(chart))
    }

    fn write_rows(&self, output: &mut Output<'_>) -> Result<()> {
        output.prepare(&self.inputs)?;
        let largest = self.rows.iter().map(|&(_, count)| count).max().unwrap_or(1);
        let (encoder, mut encoded) =
            (CountRows::begin(output, self.unit, self.total, largest)?, Rows::default());
        self.rows
            .iter()
            .try_for_each(|(symbol, count)| encoder.add(output, &mut encoded, symbol, *count))?;
        output.write_rows(&mut encoded)
    }

    /// Draws a bar for each row, in SVG.
    ///
    /// # Errors
    /// When the output fails, is one of the inputs or is named as another format, or there are over
    /// 1,000 integers, k-mers or strings.
    ///
    /// ```
    /// use lanework::files::{Count, Inputs, Output, Source};
    ///
    /// let counts = Count::new().counts(&lanework::Engine::auto(), &Inputs::new([Source::bytes("a<")]))?;
    /// let mut svg = Vec::new();
    /// counts.plot(Output::writer(&mut svg))?;
    /// assert!(String::from_utf8_lossy(&svg).contains(">&lt;</text>"));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn plot(&self, mut output: Output<'_>) -> Result<()> {
        self.draw(&mut output).and_then(|()| output.finish())
    }

    fn draw(&self, output: &mut Output<'_>) -> Result<()> {
        output.prepare(&self.inputs).and(output.check_name("svg"))?;
        if !matches!(self.unit, Unit::Characters | Unit::Bytes | Unit::Bases)
            && self.rows.len() > MOST_BARS
        {
            let rows = self.rows.len();
            return Err(Error::invalid(format!(
                "{rows} rows are too many to draw; keep up to {MOST_BARS} with {TOP}"
            )));
        }
        let unit = match self.unit {
            Unit::Kmers(k) => format!("{k}-mers"),
            unit => format!("{unit:?}"),
        };
        let bar = |&(ref symbol, value): &(S, u64)| Bar {
            label: symbol.label(),
            value,
            caption: format!("{value} ({})", share(value, self.total)),
        };
        let bars: Vec<Bar> = self.rows.iter().map(bar).collect();
        output.write(bar_chart(&format!("{unit}: {} in all", self.total), &bars).as_bytes())
    }
}

fn share(count: u64, total: u64) -> String {
    format!("{:.2}%", 100.0 * count as f64 / total as f64)
}

/// A bar of this share of the full length, to an eighth of a column, and never invisible.
pub(super) fn draw_bar(encoder: &Encoder, share: f64) -> Vec<u8> {
    let eighths = ((share * BAR_COLUMNS * 8.0).round() as usize).max(1);
    let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    let mut drawn = Vec::new();
    encoder.painted(&mut drawn, Style::BAR, bar.as_bytes());
    drawn
}
