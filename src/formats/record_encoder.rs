//! Takes a record as it stands in an input to the format of an output, on any thread.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use memchr::memchr;

use super::chunk::name;
use super::fastx::Parser;
use super::fastx::parsed::Parsed;
use super::fault::Fault;
use super::flat::dialect::Dialect;
use super::flat::parser::Flat;
use super::input::OpenInput;
use super::kind::Kind;
use super::sam::header::Header;
use super::sam::record::{Form, Read, check_text};
use super::sam::to_bam::BamEncoder;
use super::sam::to_sam;
use super::sam::unaligned::{self, Mate};
use super::trim;
use crate::io::escape::abridged;
use crate::{Error, Result};

/// The letters on a line of FASTA that is made from a flat file, as NCBI has them.
const LINE_LETTERS: usize = 70;
/// It is parsed in such steps, since a chromosome may have taken all the room for records.
const STEP_BYTES: usize = 64 << 10;

/// Takes the parts of an output in order.
pub(crate) type Write<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Converts the records of one input.
pub(crate) struct RecordEncoder {
    source: String,
    from: Kind,
    to: Kind,
    header: Arc<Header>,
    bam: BamEncoder,
    /// Whether digits in FASTA are letters.
    keeps_digits: bool,
}

impl RecordEncoder {
    /// Whether records of one kind can be written as another.
    pub(crate) fn converts(from: Kind, to: Kind) -> bool {
        let holds_reads = |kind| matches!(kind, Kind::Fastq | Kind::Sam | Kind::Bam);
        from == to || to == Kind::Fasta || holds_reads(from) && holds_reads(to)
    }

    /// For a kind into which the input [converts](Self::converts).
    pub(crate) fn new(input: &OpenInput<'_>, to: Kind) -> Self {
        let header = input.parser.as_ref().and_then(Parser::header).cloned().unwrap_or_default();
        let is_packed = (input.kind, to) == (Kind::Sam, Kind::Bam);
        let bam = if is_packed { BamEncoder::new(&header) } else { BamEncoder::default() };
        let keeps_digits = match &input.parser {
            Some(Parser::Fasta(parser)) => parser.keeps_digits,
            _ => true,
        };
        Self { source: input.source.name(), from: input.kind, to, header, bam, keeps_digits }
    }

    /// The form of the input, if secondary and supplementary records must be kept.
    pub(crate) fn keeps_secondary(&self) -> Option<Form> {
        Form::of(self.from).filter(|_| Form::of(self.to).is_some())
    }

    /// Appends a record, which is all the [`source`](super::chunk::Piece::source) of its pieces.
    ///
    /// In SAM and BAM, secondary and supplementary records come with it. They
    /// are written too, unless the output has only reads. `mate` says what a read of FASTQ is in its pair.
    pub(crate) fn encode(
        &self,
        record: &[u8],
        mate: Option<Mate<'_>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if let Some(form) = Form::of(self.from) {
            let mut records = form.split(record);
            if self.keeps_secondary().is_some() {
                return records.try_for_each(|one| self.encode_one(form, one, out));
            }
            let is_read =
                |one: &&[u8]| form.identify(one).is_ok_and(|(_, flags)| flags.is_primary());
            return records.find(is_read).map_or(Ok(()), |one| self.encode_one(form, one, out));
        }
        let Some(form) = Form::of(self.to) else {
            return self.write_text(record, &mut |part| {
                out.extend_from_slice(part);
                Ok(())
            });
        };
        let start = out.len();
        let converted = unaligned::convert(record, mate, out).and_then(|()| match form {
            Form::Sam => {
                out.push(b'\n');
                Ok(())
            }
            Form::Bam => self.bam.convert(&out.split_off(start), out),
        });
        converted.map_err(|cause| self.refusal(name(record.get(1..).unwrap_or_default()), &cause))
    }

    /// As [`Self::encode`], but a record of text, which may be a chromosome, is not copied. Any other
    /// passes through `room`.
    pub(crate) fn write(&self, record: &[u8], room: &mut Vec<u8>, write: Write<'_>) -> Result<()> {
        if Form::of(self.from).or(Form::of(self.to)).is_none() {
            return self.write_text(record, write);
        }
        room.clear();
        self.encode(record, None, room).and_then(|()| write(room))
    }

    /// As [`Self::encode`], with only the `kept` letters. Without those it stays whole, if it could have been cut.
    pub(crate) fn encode_trimmed(
        &self,
        record: &[u8],
        mate: Option<Mate<'_>>,
        kept: Option<Range<usize>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        thread_local!(static WHOLE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

        let (form, is_fastq) = (Form::of(self.to), [self.from, self.to] == [Kind::Fastq; 2]);
        match &kept {
            None if form.is_none() => return self.encode(record, mate, out),
            Some(kept) if is_fastq && trim::plain_fastq(record, kept, out).is_some() => {
                return Ok(());
            }
            _ => {}
        }
        WHOLE.with_borrow_mut(|whole| {
            whole.clear();
            self.encode(record, mate, whole)?;
            match (form, kept) {
                (Some(form), kept) => form
                    .split(whole)
                    .try_for_each(|one| self.trim_one(form, one, kept.as_ref(), out))?,
                (None, Some(kept)) if self.to == Kind::Fastq => trim::fastq(whole, &kept, out),
                (None, kept) => {
                    trim::fasta(whole, &kept.unwrap_or_default(), self.keeps_digits, out)
                }
            }
            Ok(())
        })
    }

    fn trim_one(
        &self,
        form: Form,
        record: &[u8],
        kept: Option<&Range<usize>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (mut line, mut cut) = (Vec::new(), Vec::new());
        let trimmed = match form {
            Form::Sam => trim::sam(record, kept, out).map(|()| out.push(b'\n')),
            Form::Bam => to_sam::convert(&self.header, record, &mut line)
                .and_then(|()| trim::sam(line.strip_suffix(b"\n").unwrap_or(&line), kept, &mut cut))
                .and_then(|()| self.bam.convert(&cut, out)),
        };
        trimmed.map_err(|cause| {
            let name = abridged(form.identify(record).map_or(&[][..], |(name, _)| name));
            self.error(&format!("the read '{name}' cannot be trimmed: {cause}"))
        })
    }

    /// Appends one record of those that [`Form::split`] gives.
    pub(crate) fn encode_one(&self, form: Form, record: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let converted = match (form, self.to) {
            (Form::Sam, Kind::Sam) | (Form::Bam, Kind::Bam) => {
                out.extend_from_slice(record);
                out.extend_from_slice(form.record_end());
                Ok(())
            }
            (Form::Sam, Kind::Bam) => self.bam.convert(record, out),
            (Form::Bam, Kind::Sam) => to_sam::convert(&self.header, record, out),
            _ => Read::of(form, record).and_then(|read| self.encode_read(&read, out)),
        };
        let name = || form.identify(record).map_or(&[][..], |(name, _)| name);
        converted.map_err(|cause| self.refusal(name(), &cause))
    }

    fn encode_read(&self, read: &Read<'_>, out: &mut Vec<u8>) -> Result<(), Fault> {
        let is_fastq = self.to == Kind::Fastq;
        check_text("its name", read.name)?;
        if is_fastq && !read.has_qualities() {
            return Err("it has no qualities; name the output .fa".to_owned());
        }
        for part in [if is_fastq { b"@" } else { b">" }, read.name, read.flags.suffix(), b"\n"] {
            out.extend_from_slice(part);
        }
        read.append_letters(out);
        if is_fastq {
            out.extend(b"\n+\n");
            read.append_qualities(out)?;
        }
        out.push(b'\n');
        Ok(())
    }

    fn write_text(&self, record: &[u8], write: Write<'_>) -> Result<()> {
        match Dialect::of(self.from) {
            _ if self.from == self.to => write_with_line_feeds(record, write),
            Some(dialect) => self.write_flat_as_fasta(dialect, record, write),
            None => write_fastq_as_fasta(record, write),
        }
    }

    fn write_flat_as_fasta(&self, dialect: Dialect, record: &[u8], write: Write<'_>) -> Result<()> {
        let (mut parser, mut parsed) = (Flat::new(dialect), Parsed::default());
        let (mut letters, mut has_title) = (Vec::new(), false);
        let mut write_line = |line: &[u8]| write(line).and_then(|()| write(b"\n"));
        let mut steps = record.chunks(STEP_BYTES).peekable();
        while let Some(step) = steps.next() {
            parsed.resume(step.len());
            parser.feed(step, 0, &mut parsed).map_err(|cause| self.error(&cause))?;
            letters.extend(parsed.letters().trim_ascii_start());
            let is_last = steps.peek().is_none();
            if !has_title && (is_last || !letters.is_empty()) {
                let title = [b">", parsed.title(), b" ", &dialect.description(record)].concat();
                has_title = write_line(title.trim_ascii_end()).map(|()| true)?;
            }
            let whole = letters.len() - if is_last { 0 } else { letters.len() % LINE_LETTERS };
            letters.drain(..whole).as_slice().chunks(LINE_LETTERS).try_for_each(&mut write_line)?;
        }
        Ok(())
    }

    pub(crate) fn error(&self, cause: &str) -> Error {
        Error::invalid(format!("{}: {cause}", self.source))
    }

    fn refusal(&self, name: &[u8], cause: &str) -> Error {
        let (format, name) = (self.to.in_words(), abridged(name));
        self.error(&format!("{format} cannot hold the record '{name}': {cause}"))
    }
}

/// Writes the title and the letters.
fn write_fastq_as_fasta(record: &[u8], write: Write<'_>) -> Result<()> {
    let mut lines = record.get(1..).unwrap_or_default().split(|byte| b"\n\r".contains(byte));
    let header = [b">", lines.next().unwrap_or_default(), b"\n"];
    let letters = lines.take_while(|line| !line.starts_with(b"+")).map(<[u8]>::trim_ascii);
    header.into_iter().chain(letters).chain([&b"\n"[..]]).try_for_each(write)
}

fn write_with_line_feeds(mut record: &[u8], write: Write<'_>) -> Result<()> {
    while !record.is_empty() {
        let (lines, rest) = record.split_at(memchr(b'\r', record).unwrap_or(record.len()));
        write(lines)?;
        if !rest.is_empty() || !lines.ends_with(b"\n") {
            write(b"\n")?;
        }
        record = rest.strip_prefix(b"\r\n").or(rest.strip_prefix(b"\r")).unwrap_or(rest);
    }
    Ok(())
}
