//! Where results go, and in what format.

mod bgzf;
mod csv;
mod decimal;
mod destination;
pub(crate) mod escape;
pub(crate) mod name;
pub(crate) mod plot;
mod replace;
pub(crate) mod rows;
mod table;

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

pub(super) use escape::{escape, escape_controls, printable};
pub(super) use name::resolved;

use super::inputs::{Inputs, Kind};
use super::shard::Shard;
use crate::names::{names, one_of};
use crate::{Error, Result};
use destination::{Destination, Sink};
use replace::Staged;
use rows::{Encoder, Field};
use table::Table;

/// The form of a job's results. It parses from and prints as its name in lower case.
///
/// ```
/// use lanework::files::Format;
///
/// assert_eq!(("sam".parse::<Format>()?, Format::Jsonl.to_string()), (Format::Sam, "jsonl".into()));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns for people, with extras such as bars and context. Its layout may change.
    Table,
    /// Tab-separated values under one header line.
    Tsv,
    /// A JSON object on each line, with the column names as keys.
    Jsonl,
    /// The first six columns of hits, or the runs of letters, with no header.
    Bed,
    /// Alignments as minimap2 writes them, with a CIGAR.
    Paf,
    /// Alignments with their letters, in UCSC's Multiple Alignment Format.
    Maf,
    /// Alignments of DNA, for samtools.
    Sam,
    /// Runs of integers on one line, as `10-12,15-16,19`.
    Ranges,
    /// The first column alone of Sudoku's results, with no header.
    Line,
    /// Comma-separated values under one header line, quoted as in RFC 4180. Text that a spreadsheet
    /// would run as a formula gets a leading apostrophe.
    Csv,
}

names!(
    Format,
    "format",
    Table = "table",
    Tsv = "tsv",
    Csv = "csv",
    Jsonl = "jsonl",
    Bed = "bed",
    Paf = "paf",
    Maf = "maf",
    Sam = "sam",
    Ranges = "ranges",
    Line = "line",
);

impl Format {
    /// Those that hold any rows, the usual one first.
    pub(super) const ROWS: &[Self] = &[Self::Tsv, Self::Csv, Self::Table, Self::Jsonl];

    fn list(formats: &[Self]) -> String {
        one_of(Self::ALL.iter().filter(|one| formats.contains(one)))
    }
}

/// The destination of one job's results.
///
/// A file appears under its name only when the job has succeeded. Until then, and after a failure
/// or a kill, an earlier file of that name is untouched. A job refuses an output that is one of its
/// inputs, and one whose name promises another format than it would get.
///
/// ```
/// use lanework::files::{Count, Format, Inputs, Output, Source};
///
/// let counts = Count::new().counts(&lanework::Engine::auto(), &Inputs::new([Source::bytes("aa")]))?;
/// let mut json = Vec::new();
/// counts.write(Output::writer(&mut json).format(Format::Jsonl))?;
/// assert_eq!(json, b"{\"symbol\":\"a\",\"count\":2}\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[must_use]
pub struct Output<'a> {
    name: String,
    path: Option<PathBuf>,
    /// The format that its name stands for, in lower case.
    promised: Option<String>,
    /// The regular file that it replaces or adds to.
    earlier: Option<Handle>,
    /// `None` once finished.
    sink: Option<Box<dyn Sink + 'a>>,
    /// `None` for the job's usual one.
    format: Option<Format>,
    header: Option<bool>,
    is_terminal: bool,
    layout: Layout,
}

/// What rows need between their encoder and the sink.
enum Layout {
    Plain,
    Table(Table),
    /// Whether there has been one. Each comes behind a comma.
    Ranges(bool),
}

impl<'a> Output<'a> {
    /// Standard output: a table on a terminal, coloured unless `NO_COLOR` is set, and else the
    /// job's usual format.
    pub fn stdout() -> Self {
        let mut output = Self::writer(io::stdout());
        output.name = "standard output".to_owned();
        let is_file = |out: &Handle| out.as_file().metadata().is_ok_and(|about| about.is_file());
        output.earlier = Handle::stdout().ok().filter(is_file);
        if io::stdout().is_terminal() {
            (output.is_terminal, output.format) = (true, Some(Format::Table));
        }
        output
    }

    /// A file. The extensions `.tsv`, `.csv`, `.jsonl`, `.bed`, `.paf`, `.maf` and `.sam` pick the
    /// format, and a further `.gz`, `.bgz`, `.zst`, `.xz` or `.bz2` compresses. A symbolic link is
    /// followed, and a pipe or a device is written directly. A file that is replaced keeps its
    /// owner, mode and ACL, as far as the system allows.
    ///
    /// # Errors
    /// When the file cannot be created, or is read-only.
    ///
    /// ```
    /// # use lanework::files::{Find, Inputs, Output, Source};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("hits.tsv");
    /// let (engine, text) = (lanework::Engine::auto(), Inputs::new([Source::bytes("cat")]));
    /// Find::new("a").run(&engine, &text, Output::file(&path)?.header(false))?;
    /// assert_eq!(std::fs::read_to_string(&path).unwrap(), "-\t1\t2\ta\t0\t.\n");
    /// Find::new("a").run(&engine, &text, Output::stdout())?;
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = printable(path.as_os_str().as_encoded_bytes());
        let (compression, promised) = name::promises(path);
        let opened = Destination::open(path)
            .and_then(|file| Ok((file.is_terminal(), file.compressed(compression)?)));
        let (is_terminal, sink) =
            opened.map_err(|cause| Error::Io { name: name.clone(), cause })?;
        let format = promised.as_ref().and_then(|name| name.parse().ok());
        let earlier = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let path = Some(path.to_owned());
        Ok(Self {
            name,
            path,
            promised,
            earlier,
            sink: Some(sink),
            format,
            header: None,
            is_terminal,
            layout: Layout::Plain,
        })
    }

    /// Any writer, in the job's usual format.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self {
            name: "output".to_owned(),
            path: None,
            promised: None,
            earlier: None,
            sink: Some(Box::new(Destination::Stream(writer))),
            format: None,
            header: None,
            is_terminal: false,
            layout: Layout::Plain,
        }
    }

    /// Sets the format, which must agree with any that a file's name promises.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Whether the output starts with its header, if its format has one. By default it does,
    /// except for the later [`Shard`]s of a job.
    pub fn header(mut self, header: bool) -> Self {
        self.header = Some(header);
        self
    }

    /// Checks it against a job's inputs, and leaves the header to their first shard.
    pub(super) fn prepare(&mut self, inputs: &Inputs) -> Result<()> {
        self.header.get_or_insert(inputs.shard.is_none_or(Shard::is_first));
        self.check_apart_from(inputs)
    }

    /// Its name in messages.
    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether its name stands for this format.
    pub(super) fn promises(&self, format: impl fmt::Display) -> bool {
        self.promised == Some(format.to_string())
    }

    /// Refuses a name that stands for another format than is written.
    pub(super) fn check_name(&self, written: impl fmt::Display) -> Result<()> {
        let written = written.to_string();
        let is_tsv = ["bed", "paf", "line"].contains(&&*written);
        let Some(promised) = self.promised.as_deref() else { return Ok(()) };
        if promised == written || (promised == "tsv" && is_tsv) {
            return Ok(());
        }
        let advice = match promised {
            "fasta" | "fastq" if written.parse::<Kind>().is_err() => {
                "`find --records` writes records"
            }
            "json" => "JSON lines go into .jsonl",
            "bam" | "cram" => "samtools converts .sam",
            _ => "choose another name",
        };
        Err(Error::invalid(format!(
            "{}: the name promises {promised}, but the output would be {written}; {advice}",
            self.name
        )))
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// The format, which must be one of `possible`. The first of them is the usual one.
    pub(super) fn chosen_format(&self, possible: &[Format]) -> Result<Format> {
        let format = self.format.unwrap_or(possible[0]);
        if !possible.contains(&format) {
            let (name, formats) = (&self.name, Format::list(possible));
            return Err(Error::invalid(format!(
                "{name}: these results can be written only as {formats}"
            )));
        }
        self.check_name(format).map(|()| format)
    }

    /// Refuses a format for text that is copied from the input, since that has no rows.
    pub(super) fn check_plain(&self, written: Kind) -> Result<()> {
        if matches!(self.format, None | Some(Format::Table | Format::Tsv)) {
            return self.check_name(written);
        }
        Err(Error::invalid(format!(
            "{}: lines and records are written as they stand, in no format of rows; name the file \
             .txt, .fa or .fq",
            self.name
        )))
    }

    /// Refuses to replace, or add to, one of the files that the results come from.
    pub(super) fn check_apart_from(&self, inputs: &Inputs) -> Result<()> {
        let Some(earlier) = &self.earlier else { return Ok(()) };
        match inputs.sources.iter().find(|source| source.reads(earlier)) {
            Some(source) => {
                let name = if self.path.is_some() { self.name.clone() } else { source.name() };
                Err(Error::invalid(format!("{name} is both an input and the output")))
            }
            None => Ok(()),
        }
    }

    /// Starts rows with these fields, and gives the encoder for them.
    pub(super) fn begin(&mut self, format: Format, fields: Vec<Field>) -> Result<Encoder> {
        let encoder = Encoder::new(format, fields, self.has_colour());
        self.layout = match format {
            Format::Table => Layout::Table(Table::new(encoder.fields())),
            Format::Ranges => Layout::Ranges(false),
            _ => Layout::Plain,
        };
        self.write_header(&encoder.header()).map(|()| encoder)
    }

    /// Starts results that have a layout of their own.
    pub(super) fn begin_blocks(&mut self, format: Format, header: &[u8]) -> Result<Encoder> {
        self.write_header(header).map(|()| Encoder::new(format, Vec::new(), self.has_colour()))
    }

    fn has_colour(&self) -> bool {
        self.is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    fn write_header(&mut self, header: &[u8]) -> Result<()> {
        if self.header != Some(false) { self.write(header) } else { Ok(()) }
    }

    /// Writes whole rows, or any bytes if no rows have been begun.
    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(sink) = &mut self.sink else { return Ok(()) };
        let written = match (&mut self.layout, bytes) {
            (Layout::Table(table), _) => table.write(bytes, sink),
            (Layout::Ranges(has_begun @ false), [b',', rest @ ..]) => {
                *has_begun = true;
                sink.write_all(rest)
            }
            _ => sink.write_all(bytes),
        };
        written.map_err(|cause| Error::Io { name: self.name.clone(), cause })
    }

    /// Hands the sink to an encoder that makes no rows.
    pub(super) fn write_with(
        &mut self,
        encode: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let Some(sink) = &mut self.sink else { return Ok(()) };
        encode(sink).map_err(|cause| Error::Io { name: self.name.clone(), cause })
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let staged = self.stage()?;
        self.publish(staged)
    }

    /// Finishes two outputs, so that neither file appears unless both are whole. `written` says how
    /// writing this one went. If its reader has only closed the pipe, the other is still wanted.
    pub(super) fn finish_with(mut self, written: Result<()>, mut other: Output<'_>) -> Result<()> {
        let own = written.and_then(|()| self.stage());
        let is_closed = matches!(&own, Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::BrokenPipe);
        if own.is_ok() || is_closed {
            let staged = other.stage()?;
            other.publish(staged)?;
        }
        self.publish(own?)
    }

    /// Refuses two outputs that are one file.
    pub(super) fn check_distinct(&self, other: &Output<'_>, what: &str) -> Result<()> {
        let is_same_name =
            self.path.is_some() && self.path().map(resolved) == other.path().map(resolved);
        if is_same_name || (self.earlier.is_some() && self.earlier == other.earlier) {
            return Err(Error::invalid(format!("{} is both {what}", self.name)));
        }
        Ok(())
    }

    fn stage(&mut self) -> Result<Option<Staged>> {
        let staged = self.end_rows().and_then(|()| self.sink.take().map_or(Ok(None), Sink::finish));
        staged.map_err(|cause| Error::Io { name: self.name.clone(), cause })
    }

    fn publish(&self, staged: Option<Staged>) -> Result<()> {
        let published = staged.map_or(Ok(()), Staged::publish);
        published.map_err(|cause| Error::Io { name: self.name.clone(), cause })
    }

    fn end_rows(&mut self) -> io::Result<()> {
        match (std::mem::replace(&mut self.layout, Layout::Plain), &mut self.sink) {
            (Layout::Table(mut table), Some(sink)) => table.flush(sink),
            (Layout::Ranges(true), Some(sink)) => sink.write_all(b"\n"),
            _ => Ok(()),
        }
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        // The job has failed, and says why. A stream still gets the rows from before that.
        self.end_rows().ok();
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output")
            .field("name", &self.name)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}
