//! The k-mer spectrum, and its forms as rows and a chart.

use super::counts::draw_bar;
use crate::Result;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::formats::format::Format;
use crate::formats::plot::log_chart;
use crate::formats::rows::{Cell, Field, Rows};

/// How many different k-mers occur how often. [`Count::spectrum`](super::Count::spectrum) makes it.
///
/// ```
/// use lanework::files::{Count, Inputs, Output, Source};
///
/// let inputs = Inputs::new([Source::bytes(">one\nAAAAAC\n")]);
/// let spectrum = Count::new().kmers(3).spectrum(&lanework::Engine::auto(), &inputs)?;
/// let (mut rows, mut svg) = (Vec::new(), Vec::new());
/// spectrum.write(Output::writer(&mut rows))?;
/// spectrum.plot(Output::writer(&mut svg))?;
/// assert_eq!((spectrum.rows().len(), &*rows), (2, &b"count\tkmers\n1\t1\n3\t1\n"[..]));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spectrum {
    pub(super) k: u32,
    pub(super) rows: Vec<(u64, u64)>,
    pub(super) inputs: Inputs,
}

impl Spectrum {
    /// Each count that some k-mers have, ascending, and the number of those.
    pub fn rows(&self) -> &[(u64, u64)] {
        &self.rows
    }

    /// Writes the columns `count` and `kmers`. A table also has bars, on a logarithmic scale.
    ///
    /// # Errors
    /// As [`Counts::write`](super::Counts::write).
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
    /// let found = Count::new().kmers(2).spectrum(&engine, &inputs)?;
    /// found.write_and_plot(Output::writer(&mut rows), Output::writer(&mut svg))?;
    /// assert!(rows.ends_with(b"\t1\n") && svg.ends_with(b"</svg>\n"));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn write_and_plot(&self, rows: Output<'_>, chart: Output<'_>) -> Result<()> {
        rows.beside_chart(|rows| self.write_rows(rows), chart, |chart| self.draw(chart))
    }

    fn write_rows(&self, output: &mut Output<'_>) -> Result<()> {
        output.prepare(&self.inputs)?;
        let format = output.chosen_format(Format::ROWS)?;
        let mut fields = vec![Field::number("count"), Field::number("kmers")];
        fields.extend((format == Format::Table).then_some(Field::text("log scale")));
        let encoder = output.begin(format, fields)?;

        let length = |kmers: u64| (kmers as f64).ln_1p();
        let longest = self.rows.iter().map(|&(_, kmers)| length(kmers)).fold(0.0, f64::max);
        let mut rows = Rows::default();
        for &(count, kmers) in &self.rows {
            let bar = draw_bar(&encoder, length(kmers) / longest);
            encoder.row(&mut rows, [Cell::Integer(count), Cell::Integer(kmers), Cell::Ready(&bar)]);
        }
        output.write_rows(&mut rows)
    }

    /// Draws a point for each row on logarithmic axes, in SVG.
    ///
    /// # Errors
    /// When the output fails, is one of the inputs or is named as another format.
    pub fn plot(&self, mut output: Output<'_>) -> Result<()> {
        self.draw(&mut output).and_then(|()| output.finish())
    }

    fn draw(&self, output: &mut Output<'_>) -> Result<()> {
        output.prepare(&self.inputs).and(output.check_name("svg"))?;
        let (k, different) = (self.k, self.rows.iter().map(|(_, kmers)| kmers).sum::<u64>());
        let title = format!("Spectrum of {different} different {k}-mers");
        output.write(log_chart(&title, ["count", &format!("{k}-mers")], &self.rows).as_bytes())
    }
}
