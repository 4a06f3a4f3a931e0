//! The flags that several commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::engine::EngineFlags;
use crate::Alphabet;
use crate::files::{Dtype, Format, Inputs, Kind, Output, Source};

/// The flags of the commands that read integers.
#[derive(Args)]
pub(super) struct Integers {
    /// The column of a table that holds the values, by its name or its number from 1
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    column: Option<String>,

    /// Read a raw array of little-endian integers
    #[arg(long, value_name = "TYPE", conflicts_with = "column", value_parser = one_of::<Dtype>(["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]), help_heading = "Input")]
    dtype: Option<Dtype>,
}

impl Integers {
    pub(super) fn are_given(&self) -> bool {
        self.column.is_some() || self.dtype.is_some()
    }

    pub(super) fn apply(&self, inputs: Inputs) -> Inputs {
        Inputs { column: self.column.clone(), dtype: self.dtype, ..inputs }
    }
}

/// The flags of every command that reads text and writes rows.
#[derive(Args)]
pub(super) struct Common {
    /// Take this text as an input, in place of files
    #[arg(
        short = 's',
        long = "string",
        value_name = "TEXT",
        conflicts_with = "files",
        allow_hyphen_values = true,
        help_heading = "Input"
    )]
    pub(super) strings: Vec<OsString>,

    /// Also read the files that this one names, one on each line; - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "strings", help_heading = "Input")]
    files_from: Option<PathBuf>,

    /// Of a folder, read only the files that match, or with ! those that do not; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    glob: Vec<String>,

    /// Of a folder, also read the files and folders whose names start with a dot
    #[arg(long, help_heading = "Input")]
    hidden: bool,

    /// The kind of input [default: by its content]
    #[arg(long = "as", value_name = "KIND", value_parser = one_of::<Kind>(["fasta", "fastq", "sam", "bam", "genbank", "embl", "text", "raw"]), help_heading = "Input")]
    kind: Option<Kind>,

    /// The encoding of input that has no byte-order mark, such as latin1 [default: utf-8]
    #[arg(long, value_name = "LABEL", help_heading = "Input")]
    encoding: Option<String>,

    /// Take BGZF that lacks its end-of-file block to be whole
    #[arg(long, help_heading = "Input")]
    no_eof_check: bool,

    /// The alphabet of sequences [default: by their first letters]
    #[arg(long, value_parser = one_of::<Alphabet>(["dna", "protein"]), help_heading = "Input")]
    alphabet: Option<Alphabet>,

    /// Tell upper from lower case in sequences
    #[arg(long, help_heading = "Input")]
    case_sensitive: bool,

    /// Name each record by its whole header, and not by its first word
    #[arg(long, help_heading = "Input")]
    full_name: bool,

    /// Write to a file, whole or not at all; its extension picks the format and compression
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Replace the output even if it looks like the first input of a glob, as in -o *.log
    #[arg(long, help_heading = "Output")]
    pub(super) force: bool,

    /// The output format; bed is for find, amplicons and runs, fasta for amplicons, ranges for runs, line for
    /// sudoku, and paf, maf, sam and blast for align [default: table on a terminal, else tsv, or paf for align]
    #[arg(long, value_parser = one_of::<Format>(["table", "tsv", "csv", "jsonl", "bed", "paf", "maf", "sam", "blast", "fasta", "ranges", "line"]), help_heading = "Output")]
    format: Option<Format>,

    /// Leave out the header
    #[arg(long, help_heading = "Output")]
    no_header: bool,

    #[command(flatten)]
    pub(super) engine: EngineFlags,
}

impl Common {
    pub(super) fn inputs(&self, files: &[PathBuf]) -> Result<Inputs> {
        self.inputs_with(files, |text| Source::bytes(text))
    }

    pub(super) fn has_other_input(&self) -> bool {
        !self.strings.is_empty() || self.files_from.is_some()
    }

    /// For commands that take lines, to which an empty `-s` is one empty line.
    pub(super) fn lines(&self, files: &[PathBuf]) -> Result<Inputs> {
        self.inputs_with(files, |text| Source::bytes(if text.is_empty() { b"\n" } else { text }))
    }

    fn inputs_with(&self, files: &[PathBuf], inline: fn(&[u8]) -> Source) -> Result<Inputs> {
        let strings = self.strings.iter().map(|text| inline(text.as_encoded_bytes()));
        let mut sources: Vec<Source> =
            files.iter().map(Source::path_or_stdin).chain(strings).collect();
        if sources.is_empty() && self.files_from.is_none() {
            sources.push(Source::stdin());
        }

        let Self { kind, alphabet, case_sensitive, full_name, no_eof_check, hidden, .. } = *self;
        let (glob, files_from) = (self.glob.clone(), self.files_from.clone());
        let inputs = Inputs {
            kind,
            alphabet,
            case_sensitive,
            full_name,
            no_eof_check,
            hidden,
            glob,
            files_from,
            ..Inputs::new(sources)
        };
        Ok(self.encoding.as_deref().into_iter().try_fold(inputs, Inputs::encoding)?)
    }

    pub(super) fn output(&self) -> Result<Output<'static>> {
        self.output_to(self.output.as_ref())
    }

    pub(super) fn output_to(&self, path: Option<&PathBuf>) -> Result<Output<'static>> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let mut output = path.map_or_else(|| Ok(Output::stdout()), Output::file)?;
        if let Some(format) = self.format {
            output = output.format(format);
        }
        Ok(if self.no_header { output.header(false) } else { output })
    }

    pub(super) fn output_file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| path.as_os_str() != "-")
    }
}

/// Parses one of these names, which help and completion then list.
pub(super) fn one_of<T>(names: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = crate::Error> + Clone + Send + Sync + 'static,
{
    names.into().try_map(|name| name.parse())
}
