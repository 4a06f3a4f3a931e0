//! A job's destination and format, which must agree with each other and with its inputs.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use super::inputs::Inputs;
use crate::formats::format::{Format, promised};
use crate::formats::kind::Kind;
use crate::formats::pipeline::RowWriter;
use crate::formats::rows::batch::Batch;
use crate::formats::rows::{Encoder, Field, Receiver, RowSink, Rows};
use crate::io::destination::Destination;
use crate::io::name::promises;
use crate::io::replace::Staged;
use crate::io::shard::Shard;
use crate::option::RECORDS;
use crate::{Error, Result};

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
    pub(super) to: Destination<'a>,
    /// The format that its name stands for, in lower case.
    promised: Option<String>,
    /// `None` for the job's usual one.
    format: Option<Format>,
    header: Option<bool>,
    /// That of typed columns, until the rows begin.
    receiver: Option<Receiver<'a>>,
    rows: RowSink<'a>,
}

impl<'a> Output<'a> {
    /// Standard output: a table on a terminal, coloured unless `NO_COLOR` is set, and else the
    /// job's usual format.
    pub fn stdout() -> Self {
        let to = Destination::stdout();
        let format = to.is_terminal.then_some(Format::Table);
        Self::new(to, None, format)
    }

    /// A file. The extensions `.tsv`, `.csv`, `.jsonl`, `.bed`, `.paf`, `.maf`, `.sam`, `.bam` and `.m8` pick the
    /// format, and a further `.gz`, `.bgz`, `.zst`, `.xz` or `.bz2` compresses. The first two are BGZF, which
    /// any reader of gzip takes. A symbolic link is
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
        let (compression, extension) = promises(path.as_ref());
        let promised = promised(&extension);
        // Most jobs that write FASTA copy records, and take no format.
        let format = promised
            .as_ref()
            .and_then(|name| name.parse().ok())
            .filter(|&own| own != Format::Fasta);
        Ok(Self::new(Destination::file(path.as_ref(), compression)?, promised, format))
    }

    /// Any writer, in the job's usual format.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self::new(Destination::writer(writer), None, None)
    }

    /// Typed columns in place of text: `receiver` gets the rows in their order, up to about 32 MB at a
    /// time. There is at least one [`Batch`], though it may have no rows. An error from `receiver`
    /// ends the job. Results that are no rows, such as lines and images, are refused.
    ///
    /// ```
    /// use lanework::files::{Find, Inputs, Output, Source, Values};
    ///
    /// let (text, mut batches) = (Inputs::new([Source::bytes("banana")]), Vec::new());
    /// let output = Output::batches(|batch| Ok(batches.push(batch)));
    /// Find::new("an").run(&lanework::Engine::auto(), &text, output)?;
    /// let starts = &batches[0].columns[1];
    /// assert_eq!((starts.name, &starts.values), ("start", &Values::Signed(vec![1, 3])));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn batches(receiver: impl FnMut(Batch) -> io::Result<()> + Send + 'a) -> Self {
        let mut output = Self::writer(io::sink()).format(Format::Tsv);
        output.receiver = Some(Box::new(receiver));
        output
    }

    fn new(to: Destination<'a>, promised: Option<String>, format: Option<Format>) -> Self {
        Self { to, promised, format, header: None, receiver: None, rows: RowSink::default() }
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
            .and_then(|()| self.to.protect(&inputs.unread, &inputs.siblings))
    }

    pub(super) fn omit_header(&mut self) {
        self.header = Some(false);
    }

    /// Whether its name stands for this format.
    pub(super) fn promises(&self, format: impl fmt::Display) -> bool {
        self.promised == Some(format.to_string())
    }

    /// Refuses a name that stands for another format than is written.
    pub(super) fn check_name(&self, written: impl fmt::Display) -> Result<()> {
        let written = written.to_string();
        if self.receiver.is_some() && written != Format::Tsv.to_string() {
            return Err(Error::invalid(format!("batches hold columns, not {written}")));
        }
        let is_tsv = ["bed", "paf", "blast", "line"].contains(&&*written);
        let Some(promised) = self.promised.as_deref() else { return Ok(()) };
        if promised == written || (promised == "tsv" && is_tsv) {
            return Ok(());
        }
        let advice = match promised {
            "fasta" | "fastq" if written.parse::<Kind>().is_err() => {
                &format!("`find {RECORDS}` writes records")
            }
            "json" => "JSON lines go into .jsonl",
            "cram" => "samtools converts .bam",
            _ => "choose another name",
        };
        Err(Error::invalid(format!(
            "{}: the name promises {promised}, but the output would be {written}; {advice}",
            self.to.name
        )))
    }

    /// The format, which must be one of `possible`. The first of them is the usual one.
    pub(super) fn chosen_format(&self, possible: &[Format]) -> Result<Format> {
        let named = possible.iter().copied().find(|&format| self.promises(format));
        let format = self.format.or(named).unwrap_or(possible[0]);
        if !possible.contains(&format) {
            let (name, formats) = (&self.to.name, Format::list(possible));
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
            self.to.name
        )))
    }

    /// Refuses to replace, or add to, one of the files that the results come from.
    pub(super) fn check_apart_from(&self, inputs: &Inputs) -> Result<()> {
        self.to
            .check_apart_from(&inputs.sources)
            .and(self.to.check_apart_from(inputs.list().as_slice()))
    }

    /// Starts rows with these fields, and gives the encoder for them.
    pub(super) fn begin(&mut self, format: Format, fields: Vec<Field>) -> Result<Encoder> {
        let encoder = Encoder::new(format, fields, self.has_colour(), self.receiver.is_some());
        self.rows = RowSink::new(&encoder, self.receiver.take());
        self.to.replace_rows(|start| encoder.wrote(start));
        self.write_header(encoder.header()).map(|()| encoder)
    }

    /// Starts results that have a layout of their own.
    pub(super) fn begin_blocks(&mut self, format: Format, header: &[u8]) -> Result<Encoder> {
        self.write_header(header.to_vec())?;
        Ok(Encoder::new(format, Vec::new(), self.has_colour(), false))
    }

    fn has_colour(&self) -> bool {
        self.to.is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    fn write_header(&mut self, header: Vec<u8>) -> Result<()> {
        let mut rows = Rows::default();
        rows.text = header;
        if self.header != Some(false) { self.write_rows(&mut rows) } else { Ok(()) }
    }

    /// Leaves `rows` empty, with their room.
    pub(super) fn write_rows(&mut self, rows: &mut Rows) -> Result<()> {
        self.to.write_with(|out| self.rows.write(rows, out))
    }

    /// Writes results that are no rows.
    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.to.write_with(|out| out.write_all(bytes))
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let staged = self.stage()?;
        self.to.publish(staged)
    }

    /// Writes rows here and draws them into `chart`, and finishes both.
    pub(super) fn beside_chart(
        mut self,
        write: impl FnOnce(&mut Output<'_>) -> Result<()>,
        mut chart: Output<'_>,
        draw: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<()> {
        self.to.check_distinct(&chart.to, "the rows and the chart")?;
        draw(&mut chart)?;
        let written = write(&mut self);
        self.finish_with(written, chart)
    }

    /// Finishes two outputs, so that neither file appears unless both are whole. `written` says how
    /// writing this one went. If its reader has only closed the pipe, the other is still wanted.
    pub(super) fn finish_with(mut self, written: Result<()>, mut other: Output<'_>) -> Result<()> {
        let own = written.and_then(|()| self.stage());
        let is_closed = matches!(&own, Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::BrokenPipe);
        if own.is_ok() || is_closed {
            let staged = other.stage()?;
            other.to.publish(staged)?;
        }
        self.to.publish(own?)
    }

    fn stage(&mut self) -> Result<Option<Staged>> {
        self.end_rows().and_then(|()| self.to.stage())
    }

    fn end_rows(&mut self) -> Result<()> {
        self.to.write_with(|out| std::mem::take(&mut self.rows).finish(out))
    }
}

impl RowWriter for Output<'_> {
    fn write(&mut self, rows: &mut Rows) -> Result<()> {
        self.write_rows(rows)
    }

    fn flush(&mut self) -> Result<()> {
        self.to.write_with(|out| self.rows.flush(out)).and_then(|()| self.to.flush())
    }

    fn compresses(&self) -> bool {
        self.to.compression.is_some()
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
            .field("name", &self.to.name)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}
