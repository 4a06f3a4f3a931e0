//! The k-mer spectrum, and its forms as rows and a chart.

use super::counts::draw_bar;
use crate::Result;
use crate::files::write::plot::log_chart;
use crate::files::write::rows::{Cell, Field};
use crate::files::{Format, Inputs, Output};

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
        output.check_apart_from(&self.inputs)?;
        let format = output.chosen_format(Format::ROWS)?;
        let mut fields = vec![Field::number("count"), Field::number("kmers")];
        fields.extend((format == Format::Table).then_some(Field::text("log scale")));
        let encoder = output.begin(format, fields)?;

        let length = |kmers: u64| (kmers as f64).ln_1p();
        let longest = self.rows.iter().map(|&(_, kmers)| length(kmers)).fold(0.0, f64::max);
        let mut rows = Vec::new();
        for &(count, kmers) in &self.rows {
            let bar = draw_bar(&encoder, length(kmers) / longest);
            encoder.row(&mut rows, [Cell::Integer(count), Cell::Integer(kmers), Cell::Ready(&bar)]);
        }
        output.write(&rows)?;
        output.finish()
    }

    /// Draws a point for each row on logarithmic axes, in SVG whatever the output's format.
    ///
    /// # Errors
    /// When the output fails or is one of the inputs.
    pub fn plot(&self, mut output: Output<'_>) -> Result<()> {
        output.check_apart_from(&self.inputs)?;
        let (k, different) = (self.k, self.rows.iter().map(|(_, kmers)| kmers).sum::<u64>());
        let title = format!("Spectrum of {different} different {k}-mers");
        output.write(log_chart(&title, ["count", &format!("{k}-mers")], &self.rows).as_bytes())?;
        output.finish()
    }
}
