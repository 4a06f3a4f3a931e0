//! Where results go, and in what format.

mod destination;
mod escape;
pub(super) mod plot;
pub(super) mod rows;
mod table;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use destination::{Destination, Sink};
pub(super) use escape::{escape, escape_controls, printable};
use rows::{Encoder, Field};
use table::Table;

use super::Inputs;
use crate::{Error, Result};

/// The form of a job's rows. It parses from `table`, `tsv`, `jsonl` or `bed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns for people, with extras such as bars and context. Its layout may change.
    Table,
    /// Tab-separated values under one header line.
    Tsv,
    /// A JSON object on each line, with the column names as keys.
    Jsonl,
    /// The first six columns of hits, with no header.
    Bed,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "table" => Ok(Self::Table),
            "tsv" => Ok(Self::Tsv),
            "jsonl" => Ok(Self::Jsonl),
            "bed" => Ok(Self::Bed),
            _ => Err(Error::invalid("the format must be table, tsv, jsonl or bed")),
        }
    }
}

/// The destination of one job's results.
///
/// A file appears under its name only when the job has succeeded. Until then, and after a failure
/// or a kill, an earlier file of that name is untouched.
///
/// ```
/// use lanework::files::{Count, Format, Inputs, Output, Source};
///
/// let counts = Count::new().run(&lanework::Engine::auto(), &Inputs::new([Source::bytes("aa")]))?;
/// let mut json = Vec::new();
/// counts.write(Output::writer(&mut json).format(Format::Jsonl))?;
/// assert_eq!(json, b"{\"symbol\":\"a\",\"count\":2}\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[must_use]
pub struct Output<'a> {
    name: String,
    path: Option<PathBuf>,
    /// `None` once finished.
    sink: Option<Box<dyn Sink + 'a>>,
    /// `None` for an extension that names the format of another operation.
    format: Option<Format>,
    header: bool,
    is_terminal: bool,
    table: Option<Table>,
}

impl<'a> Output<'a> {
    /// Standard output: a table on a terminal, coloured unless `NO_COLOR` is set, and else TSV.
    pub fn stdout() -> Self {
        let mut output = Self::writer(io::stdout());
        output.name = "standard output".to_owned();
        if io::stdout().is_terminal() {
            (output.is_terminal, output.format) = (true, Some(Format::Table));
        }
        output
    }

    /// A file. The extensions `.tsv`, `.jsonl` and `.bed` pick the format, which is otherwise TSV,
    /// and a further `.gz`, `.zst`, `.xz` or `.bz2` compresses. A symbolic link is followed, and
    /// a pipe or a device is written directly.
    ///
    /// # Errors
    /// When the file cannot be created.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = printable(path.as_os_str().as_encoded_bytes());
        let opened = Destination::open(path).and_then(|file| {
            let is_terminal = file.is_terminal();
            file.compressed_as(path).map(|(sink, extension)| (sink, extension, is_terminal))
        });
        let (sink, extension, is_terminal) =
            opened.map_err(|cause| Error::Io { name: name.clone(), cause })?;
        let format = match extension.as_str() {
            "jsonl" | "bed" => extension.parse().ok(),
            "maf" | "paf" | "sam" => None,
            _ => Some(Format::Tsv),
        };
        let path = Some(path.to_owned());
        Ok(Self { name, path, sink: Some(sink), format, header: true, is_terminal, table: None })
    }

    /// Any writer, in TSV.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self {
            name: "output".to_owned(),
            path: None,
            sink: Some(Box::new(Destination::Stream(writer))),
            format: Some(Format::Tsv),
            header: true,
            is_terminal: false,
            table: None,
        }
    }

    /// Overrides the format.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Whether a table or TSV starts with the names of its columns. By default it does.
    pub fn header(mut self, header: bool) -> Self {
        self.header = header;
        self
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// The format, which may be BED only if the rows are `intervals`.
    pub(super) fn chosen_format(&self, intervals: bool) -> Result<Format> {
        self.format.filter(|&format| intervals || format != Format::Bed).ok_or_else(|| {
            let formats =
                if intervals { "table, tsv, jsonl or bed" } else { "table, tsv or jsonl" };
            Error::invalid(format!("{}: these results can be written only as {formats}", self.name))
        })
    }

    /// Refuses a format for text that is copied from the input, since that has no rows.
    pub(super) fn check_plain(&self) -> Result<()> {
        if matches!(self.format, Some(Format::Table | Format::Tsv)) {
            return Ok(());
        }
        Err(Error::invalid(format!("{}: lines and records are written as they stand", self.name)))
    }

    /// Refuses to replace one of the files that the results come from.
    pub(super) fn check_apart_from(&self, inputs: &Inputs) -> Result<()> {
        let Some(output) = self.path.as_ref().filter(|path| path.is_file()) else { return Ok(()) };
        if inputs.sources.iter().any(|source| source.is_file_at(output)) {
            return Err(Error::invalid(format!("{} is both an input and the output", self.name)));
        }
        Ok(())
    }

    /// Starts rows with these fields, and gives the encoder for them.
    pub(super) fn begin(&mut self, format: Format, fields: Vec<Field>) -> Result<Encoder> {
        let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let encoder = Encoder::new(format, fields, self.is_terminal && !no_colour);
        self.table = (format == Format::Table).then(|| Table::new(encoder.fields()));
        if self.header {
            self.write(&encoder.header())?;
        }
        Ok(encoder)
    }

    /// Writes whole rows, or any bytes if no rows have been begun.
    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(sink) = &mut self.sink else { return Ok(()) };
        let written = match &mut self.table {
            Some(table) => table.write(bytes, sink),
            None => sink.write_all(bytes),
        };
        written.map_err(|cause| Error::Io { name: self.name.clone(), cause })
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let finished =
            self.flush_table().and_then(|()| self.sink.take().map_or(Ok(()), Sink::finish));
        finished.map_err(|cause| Error::Io { name: self.name.clone(), cause })
    }

    fn flush_table(&mut self) -> io::Result<()> {
        match (self.table.take(), &mut self.sink) {
            (Some(mut table), Some(sink)) => table.flush(sink),
            _ => Ok(()),
        }
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        // The job has failed, and says why. A stream still gets the rows from before that.
        self.flush_table().ok();
    }
}

impl std::fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Output")
            .field("name", &self.name)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}
