//! The result of a count, and its forms as rows, bars and a chart.

use std::cmp::Reverse;

use super::By;
use crate::Result;
use crate::files::write::escape;
use crate::files::write::plot::{Bar, bar_chart};
use crate::files::write::rows::{Cell, Field, Style};
use crate::files::{Format, Inputs, Output};

/// The columns of a terminal that the longest bar fills.
const BAR_COLUMNS: f64 = 40.0;

/// One thing that is counted. Symbols ascend in the order of their variants, then of their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Symbol {
    /// A character of a text, or a letter of a sequence.
    Char(char),
    /// A byte of a text that is not valid UTF-8.
    Invalid(u8),
    /// A byte value.
    Byte(u8),
}

impl Symbol {
    fn cell(self, room: &mut [u8; 4]) -> Cell<'_> {
        match self {
            Self::Char(char) => Cell::Text(char.encode_utf8(room).as_bytes()),
            Self::Invalid(byte) => {
                room[0] = byte;
                Cell::Text(&room[..1])
            }
            Self::Byte(byte) => Cell::Integer(byte.into()),
        }
    }

    fn label(self) -> String {
        let mut label = Vec::new();
        match self.cell(&mut [0; 4]) {
            Cell::Text(b" ") => return "space".to_owned(),
            Cell::Text(text) | Cell::Ready(text) => escape(&mut label, text),
            Cell::Integer(number) => return number.to_string(),
        }
        match (self, String::from_utf8_lossy(&label)) {
            (Self::Char(char), label) if console::measure_text_width(&label) == 0 => {
                format!("U+{:04X}", u32::from(char))
            }
            (_, label) => label.into_owned(),
        }
    }
}

/// What a [`Count`](super::Count) found.
#[derive(Clone, Debug)]
pub struct Counts {
    by: By,
    rows: Vec<(Symbol, u64)>,
    total: u64,
    inputs: Inputs,
}

impl Counts {
    pub(super) fn new(
        by: By,
        mut rows: Vec<(Symbol, u64)>,
        top: Option<usize>,
        inputs: Inputs,
    ) -> Self {
        let total = rows.iter().map(|(_, count)| count).sum();
        if let Some(top) = top {
            rows.sort_by_key(|&(symbol, count)| (Reverse(count), symbol));
            rows.truncate(top);
        }
        Self { by, rows, total, inputs }
    }

    /// The symbols that occur, each with its count.
    pub fn rows(&self) -> &[(Symbol, u64)] {
        &self.rows
    }

    /// The sum of all counts, those that [`Count::top`](super::Count::top) left out included.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// Writes the columns `symbol` and `count`. A table also has shares and bars.
    ///
    /// # Errors
    /// When the output fails, is one of the inputs, or is to be BED.
    pub fn write(&self, mut output: Output<'_>) -> Result<()> {
        output.check_apart_from(&self.inputs)?;
        let format = output.chosen_format(Format::ROWS)?;
        let symbol = if self.by == By::Byte { Field::number } else { Field::text };
        let mut fields = vec![symbol("symbol"), Field::number("count")];
        if format == Format::Table {
            fields.extend([Field::number("share"), Field::text("")]);
        }
        let encoder = output.begin(format, fields)?;

        let largest = self.rows.iter().map(|&(_, count)| count).max().unwrap_or(1);
        let mut rows = Vec::new();
        for &(symbol, count) in &self.rows {
            let (share, mut drawn) = (self.share(count), Vec::new());
            encoder.styled(&mut drawn, Style::BAR, bar(count as f64 / largest as f64).as_bytes());
            let extras = [Cell::Ready(share.as_bytes()), Cell::Ready(&drawn)];
            encoder.row(
                &mut rows,
                [symbol.cell(&mut [0; 4]), Cell::Integer(count)].into_iter().chain(extras),
            );
        }
        output.write(&rows)?;
        output.finish()
    }

    /// Draws a bar for each row, in SVG whatever the output's format.
    ///
    /// # Errors
    /// When the output fails or is one of the inputs.
    ///
    /// ```
    /// use lanework::files::{Count, Inputs, Output, Source};
    ///
    /// let counts = Count::new().run(&lanework::Engine::auto(), &Inputs::new([Source::bytes("a<")]))?;
    /// let mut svg = Vec::new();
    /// counts.plot(Output::writer(&mut svg))?;
    /// assert!(String::from_utf8_lossy(&svg).contains(">&lt;</text>"));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn plot(&self, mut output: Output<'_>) -> Result<()> {
        output.check_apart_from(&self.inputs)?;
        let unit = match self.by {
            By::Char => "Characters",
            By::Byte => "Bytes",
            By::Base => "Bases",
        };
        let bar = |&(symbol, value): &(Symbol, u64)| Bar {
            label: symbol.label(),
            value,
            caption: format!("{value} ({})", self.share(value)),
        };
        let bars: Vec<Bar> = self.rows.iter().map(bar).collect();
        output.write(bar_chart(&format!("{unit}: {} in all", self.total), &bars).as_bytes())?;
        output.finish()
    }

    fn share(&self, count: u64) -> String {
        format!("{:.2}%", 100.0 * count as f64 / self.total as f64)
    }
}

/// A bar of this share of the full length, to an eighth of a column, and never invisible.
fn bar(share: f64) -> String {
    let eighths = ((share * BAR_COLUMNS * 8.0).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
