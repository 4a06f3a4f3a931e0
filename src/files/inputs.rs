//! What a job reads: the sources, and the options for reading them.

use std::fs::{self, File};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use same_file::Handle;

use super::read::Reader;
use super::write::printable;
use super::{Dtype, Shard};
use crate::names::names;
use crate::{Alphabet, Error, Result};

/// One input of a job.
///
/// ```
/// use lanework::files::{Inputs, Source};
///
/// let inputs = Inputs::new([Source::path("a.fa.gz"), Source::stdin(), Source::bytes(">b\nAC")]);
/// ```
#[derive(Clone, Debug)]
pub struct Source(Location);

#[derive(Clone, Debug)]
enum Location {
    Path(PathBuf),
    Stdin,
    Bytes(Arc<[u8]>),
}

impl Source {
    /// A file, a named pipe or a device.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Location::Path(path.into()))
    }

    /// Standard input, which is called `-` in results.
    pub fn stdin() -> Self {
        Self(Location::Stdin)
    }

    /// The contents of a file, given directly. It is called `-` in results.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Location::Bytes(bytes.into().into()))
    }

    pub(super) fn as_path(&self) -> Option<&Path> {
        match &self.0 {
            Location::Path(path) => Some(path),
            _ => None,
        }
    }

    /// Whether it reads this regular file.
    pub(super) fn reads(&self, file: &Handle) -> bool {
        let own = match &self.0 {
            Location::Path(own) if own.is_file() => Handle::from_path(own),
            Location::Stdin => Handle::stdin(),
            _ => return false,
        };
        own.is_ok_and(|own| own == *file)
    }

    /// Its name in results.
    pub(super) fn label(&self) -> &[u8] {
        self.as_path().map_or(b"-", |path| path.as_os_str().as_encoded_bytes())
    }

    /// Its name in messages.
    pub(super) fn name(&self) -> String {
        match &self.0 {
            Location::Path(_) => printable(self.label()),
            Location::Stdin => "standard input".to_owned(),
            Location::Bytes(_) => "inline text".to_owned(),
        }
    }

    /// Its size as stored. A stream has none, and can be opened only once.
    pub(super) fn size(&self) -> Result<Option<u64>> {
        let size = |path| match fs::metadata(path)? {
            about if about.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            about => Ok(about.is_file().then_some(about.len())),
        };
        match &self.0 {
            Location::Path(path) => {
                size(path).map_err(|cause| Error::Io { name: self.name(), cause })
            }
            Location::Stdin => Ok(None),
            Location::Bytes(bytes) => Ok(Some(bytes.len() as u64)),
        }
    }

    pub(super) fn reader(&self) -> Result<Reader> {
        match &self.0 {
            Location::Path(path) => File::open(path)
                .and_then(Reader::file)
                .map_err(|cause| Error::Io { name: self.name(), cause }),
            Location::Stdin => Ok(Reader::stream(io::stdin())),
            Location::Bytes(bytes) => Ok(Reader::stream(Cursor::new(Arc::clone(bytes)))),
        }
    }
}

/// What an input holds. It parses from and prints as `fasta`, `fastq`, `text` or `raw`.
///
/// ```
/// use lanework::files::{Count, Inputs, Kind, Source};
///
/// let (engine, inputs) = (lanework::Engine::auto(), Inputs::new([Source::bytes(">a\nAC\n")]));
/// assert_eq!(Count::new().counts(&engine, &inputs)?.total(), 2);
/// assert_eq!(Count::new().counts(&engine, &inputs.kind(Kind::Text))?.total(), 6);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Sequences under `>` lines.
    Fasta,
    /// Sequences with qualities, wrapped or not.
    Fastq,
    /// UTF-8, or another encoding that is converted to it.
    Text,
    /// Bytes that are neither decompressed nor decoded.
    Raw,
}

names!(Kind, "kind", Fasta = "fasta", Fastq = "fastq", Text = "text", Raw = "raw");

impl Kind {
    /// The kind that an extension in lower case stands for.
    pub(super) fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "fa" | "fasta" | "fas" | "fna" | "ffn" | "faa" | "frn" | "fsa" | "mfa" => {
                Some(Self::Fasta)
            }
            "fq" | "fastq" => Some(Self::Fastq),
            _ => None,
        }
    }

    pub(super) fn has_records(self) -> bool {
        matches!(self, Self::Fasta | Self::Fastq)
    }

    /// As a sentence spells it.
    pub(super) fn in_words(self) -> String {
        if self.has_records() { self.to_string().to_uppercase() } else { self.to_string() }
    }
}

/// The sources of a job, and how to read them.
///
/// gzip, BGZF, zstd, xz and bzip2 are recognised by content, and so are the [`Kind`] and the
/// alphabet of sequences. All sources must be of one kind, empty ones aside, though a comparison
/// may mix FASTA with FASTQ. A binary file, and one whose kind is in doubt, is refused unless its
/// [kind](Self::kind) is given.
///
/// ```
/// use lanework::files::{Count, Inputs, Kind, Source, Symbol};
///
/// let inputs = Inputs::new([Source::bytes(*b"\xe9")]).kind(Kind::Text).encoding("latin1")?;
/// let counts = Count::new().counts(&lanework::Engine::auto(), &inputs)?;
/// assert_eq!(counts.rows(), [(Symbol::Char('é'), 1)]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Inputs {
    pub(super) sources: Vec<Source>,
    pub(super) kind: Option<Kind>,
    pub(super) checks_eof: bool,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) alphabet: Option<Alphabet>,
    pub(super) case_sensitive: bool,
    pub(super) column: Option<String>,
    pub(super) dtype: Option<Dtype>,
    pub(super) shard: Option<Shard>,
}

impl Inputs {
    /// Sources that are read in this order.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        let sources = sources.into_iter().collect();
        Self {
            sources,
            kind: None,
            checks_eof: true,
            encoding: None,
            alphabet: None,
            case_sensitive: false,
            column: None,
            dtype: None,
            shard: None,
        }
    }

    /// Reads every source as this kind. As FASTA, whatever precedes the first record is skipped.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// With `false`, BGZF need not end in its end-of-file block, so a file that was cut between two
    /// blocks passes. By default only FASTQ as Illumina's software writes it may lack that block.
    ///
    /// ```
    /// # use lanework::files::{Count, Inputs, Source};
    /// let block = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1c\0\x4b\x04\0\x43\xbe\xb7\xe8\x01\0\0\0";
    /// let (engine, inputs) = (lanework::Engine::auto(), Inputs::new([Source::bytes(*block)]));
    /// assert!(Count::new().counts(&engine, &inputs).is_err());
    /// assert_eq!(Count::new().counts(&engine, &inputs.eof_check(false))?.total(), 1);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn eof_check(mut self, checks: bool) -> Self {
        self.checks_eof = checks;
        self
    }

    /// The encoding of sources that have no byte-order mark. The default is UTF-8. It does not apply
    /// to files of patterns.
    ///
    /// # Errors
    /// When `label` is not one of the WHATWG Encoding Standard, such as `latin1` or `shift_jis`.
    pub fn encoding(mut self, label: &str) -> Result<Self> {
        let unknown =
            || Error::invalid(format!("unknown encoding '{}'", printable(label.as_bytes())));
        self.encoding =
            Some(Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)?);
        Ok(self)
    }

    /// Takes every source to be in this alphabet.
    ///
    /// ```
    /// # use lanework::files::{Find, Inputs, Output, Source};
    /// # use lanework::{Alphabet, Engine};
    /// let inputs = Inputs::new([Source::bytes("AAC gtt GTT")]).alphabet(Alphabet::Dna);
    /// let hits = |inputs| Find::new("AAC").run(&Engine::auto(), &inputs, Output::stdout());
    /// assert_eq!((hits(inputs.clone())?, hits(inputs.case_sensitive(true))?), (3, 2));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn alphabet(mut self, alphabet: Alphabet) -> Self {
        self.alphabet = Some(alphabet);
        self
    }

    /// Whether the case of sequence letters matters. By default it does not.
    pub fn case_sensitive(mut self, sensitive: bool) -> Self {
        self.case_sensitive = sensitive;
        self
    }

    /// The column of a table that holds the integers, by its name or its number from 1. Like
    /// [`Self::dtype`], it bears only on the jobs that read integers: `Count` and `Runs`.
    ///
    /// ```
    /// # use lanework::files::{By, Count, Inputs, Source, Symbol};
    /// let ages = Inputs::new([Source::bytes("id;age\n1;40\n2;40\n")]).column("age");
    /// let counts = Count::new().by(By::Int).counts(&lanework::Engine::auto(), &ages)?;
    /// assert_eq!(counts.rows(), [(Symbol::Integer(40), 2)]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn column(mut self, column: impl Into<String>) -> Self {
        self.column = Some(column.into());
        self
    }

    /// Reads integers from raw arrays of this type, as in [`Dtype`]'s example. A `.npy` file needs
    /// none.
    pub fn dtype(mut self, dtype: Dtype) -> Self {
        self.dtype = Some(dtype);
        self
    }

    /// Reads only this part of the sources, as in [`Shard`]'s example. A job refuses the options
    /// under which the results of its shards could not be merged.
    pub fn shard(mut self, shard: Shard) -> Self {
        self.shard = Some(shard);
        self
    }

    /// Refuses a shard, if `what` applies.
    pub(super) fn refuse_shard(&self, applies: bool, what: &str) -> Result<()> {
        if applies && self.shard.is_some() {
            return Err(Error::invalid(format!("{what} cannot be split into shards")));
        }
        Ok(())
    }

    /// Refuses to read standard input twice, among these sources and the `others`.
    pub(super) fn check_stdin(&self, others: &[Source]) -> Result<()> {
        let is_stdin = |source: &&Source| matches!(source.0, Location::Stdin);
        match self.sources.iter().chain(others).filter(is_stdin).count() {
            0 | 1 => Ok(()),
            _ => Err(Error::invalid("standard input can be read only once")),
        }
    }
}
