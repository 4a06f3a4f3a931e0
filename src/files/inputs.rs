//! What a job reads: the sources, the options for reading them, and opening each in turn.

use std::fs::{self, File};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use same_file::Handle;

use super::parse::Parser;
use super::read::{Packing, Reader, sniff};
use super::shard::{Origin, Part};
use super::write::printable;
use super::{Dtype, Shard};
use crate::names::names;
use crate::{Alphabet, Engine, Error, Result};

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

    /// Whether it reads the regular file at `path`.
    pub(super) fn is_file_at(&self, path: &Path) -> bool {
        let own = match &self.0 {
            Location::Path(own) if own.is_file() => Handle::from_path(own),
            Location::Stdin => Handle::stdin(),
            _ => return false,
        };
        own.is_ok_and(|own| Handle::from_path(path).is_ok_and(|other| other == own))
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
/// may mix FASTA with FASTQ.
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
    encoding: Option<&'static Encoding>,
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

    /// The encoding of sources that have no byte-order mark. The default is UTF-8.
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

    /// Other sources in the same encoding.
    pub(super) fn alike(&self, sources: impl IntoIterator<Item = Source>) -> Self {
        Self { encoding: self.encoding, ..Self::new(sources) }
    }

    /// Refuses to read standard input twice, among these sources and the `others`.
    pub(super) fn check_stdin(&self, others: &[Source]) -> Result<()> {
        let is_stdin = |source: &&Source| matches!(source.0, Location::Stdin);
        match self.sources.iter().chain(others).filter(is_stdin).count() {
            0 | 1 => Ok(()),
            _ => Err(Error::invalid("standard input can be read only once")),
        }
    }

    /// Looks at the sources before any is read through, so that most mistakes are found before
    /// there is any output.
    pub(super) fn survey<'a>(&'a self, engine: &'a Engine, reading: Reading) -> Result<Survey<'a>> {
        self.check_stdin(&[])?;
        let sizes: Vec<Option<u64>> =
            self.sources.iter().map(Source::size).collect::<Result<_>>()?;
        let (total, mut start) = (sizes.iter().flatten().sum(), 0);
        let size = self.shard.map_or(total, |shard| shard.size(total));
        let size = sizes.iter().all(Option::is_some).then_some(size);
        let mut survey =
            Survey { inputs: self, engine, reading, size, first: None, opened: Vec::new() };
        for (source, size) in self.sources.iter().zip(sizes) {
            let part = self.shard.map_or(Part::WHOLE, |shard| shard.part(start, size, total));
            // Opening a pipe may wait for the one before it to be read, and other shards check theirs.
            let needed = survey.first.is_none();
            let input = (needed || size.is_some() && !part.is_empty())
                .then(|| survey.open(source))
                .transpose()?;
            let keep = size.is_none() || self.sources.len() == 1;
            let is_split = |input: &OpenInput<'_>| input.reader.start().packing != Packing::Other;
            if !part.is_whole() && !part.is_empty() && !input.as_ref().is_some_and(is_split) {
                survey.size = None;
            }
            start += size.unwrap_or(0);
            survey.opened.push((input.filter(|_| keep), part));
        }
        Ok(survey)
    }
}

/// How far a job wants its input interpreted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Decompressed.
    Bytes,
    /// Also decoded.
    Text,
    /// Also parsed, if it holds records.
    Content,
    /// Likewise, where FASTA and FASTQ are one kind, as a reference and its reads must be.
    Sequences,
}

/// A source that is ready to be read from its start.
pub(super) struct OpenInput<'a> {
    pub(super) source: &'a Source,
    pub(super) reader: Reader,
    /// For FASTA and FASTQ.
    pub(super) parser: Option<Parser>,
    pub(super) alphabet: Alphabet,
    pub(super) is_empty: bool,
    /// The job's part of it, until it has been [`narrowed`](Self::narrowed) to that.
    pub(super) part: Part,
    pub(super) origin: Origin,
}

impl OpenInput<'_> {
    /// Reports damage that peeking has met.
    pub(super) fn early_failure(&mut self) -> Result<()> {
        early_failure(self.source, &mut self.reader)
    }
}

fn early_failure(source: &Source, reader: &mut Reader) -> Result<()> {
    reader.early_failure(|at, cause| super::read::failure(source, format!("byte {at}"), cause))
}

/// The sources of a job, checked as far as is possible without using them up.
pub(super) struct Survey<'a> {
    inputs: &'a Inputs,
    engine: &'a Engine,
    reading: Reading,
    /// The bytes that the job takes of the sources as stored, if that is known.
    pub(super) size: Option<u64>,
    /// The first source that is not empty.
    pub(super) first: Option<(&'a Source, Kind, Alphabet)>,
    /// For each source, its input if that has been kept open, and the job's part of it.
    opened: Vec<(Option<OpenInput<'a>>, Part)>,
}

impl<'a> Survey<'a> {
    /// The kind of all the sources, unless they are empty and nothing says.
    pub(super) fn kind(&self) -> Option<Kind> {
        let first = self.first.map(|(_, kind, _)| kind).or(self.inputs.kind);
        first.or_else(|| self.inputs.sources.iter().find_map(|s| sniff::by_extension(s.as_path()?)))
    }

    /// Refuses sources that have records when the job needs none, or the other way round.
    pub(super) fn require_records(&self, wanted: bool, advice: &str) -> Result<()> {
        match self.first {
            Some((source, kind, _)) if kind.has_records() != wanted => {
                Err(Error::invalid(format!("{} is {}; {advice}", source.name(), kind.in_words())))
            }
            _ => Ok(()),
        }
    }

    /// Opens each source when it is asked for. Those that are empty, or none of a shard's, are left out.
    pub(super) fn into_inputs(self) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        let inputs = self.open_where(|part| !part.is_empty());
        inputs.filter(|input| !input.as_ref().is_ok_and(|input| input.is_empty))
    }

    pub(super) fn into_all_inputs(self) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        self.open_where(|_| true)
    }

    fn open_where(
        mut self,
        is_wanted: fn(&Part) -> bool,
    ) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        let sources = self.inputs.sources.iter().zip(std::mem::take(&mut self.opened));
        sources.filter(move |(_, (_, part))| is_wanted(part)).map(move |(source, (kept, part))| {
            Ok(OpenInput { part, ..kept.map_or_else(|| self.open(source), Ok)? })
        })
    }

    fn open(&mut self, source: &'a Source) -> Result<OpenInput<'a>> {
        let Inputs { kind: given, encoding, alphabet, .. } = *self.inputs;
        let mut reader = source.reader()?;
        if given != Some(Kind::Raw) {
            reader =
                reader.decompressed().map_err(|cause| Error::Io { name: source.name(), cause })?;
            if self.reading != Reading::Bytes {
                reader = reader.decoded(encoding);
            }
        }

        let parses = matches!(self.reading, Reading::Content | Reading::Sequences);
        let kind = match (parses, given) {
            (true, Some(kind)) => kind,
            (true, None) => sniff::by_content(&mut reader)
                .or_else(|| sniff::by_extension(source.as_path()?))
                .unwrap_or(Kind::Text),
            _ => Kind::Text,
        };
        if parses && given.is_none() {
            let name = source.name();
            if let Some(complaint) = sniff::container(&mut reader) {
                return Err(Error::invalid(format!("{name} is {complaint}")));
            }
            if kind == Kind::Text && sniff::is_commented_dna(&mut reader) {
                let note = format!("{name} is read as text for its first line; see --as fasta");
                self.engine.monitor().note(&note);
            }
        }
        let is_empty = reader.peek(1).is_empty();
        if is_empty || (given.is_none() && parses && kind == Kind::Text) {
            // Too little may have been read to tell the kind, so the damage is the news.
            early_failure(source, &mut reader)?;
        }
        let parser = Parser::new(kind, given.is_some());
        let alphabet = alphabet.unwrap_or_else(|| {
            parser.as_ref().map_or(Alphabet::Text, |parser| {
                sniff::alphabet(&mut reader, parser, self.engine.level())
            })
        });

        if !is_empty {
            let (first, first_kind, _) = *self.first.get_or_insert((source, kind, alphabet));
            let may_mix = self.reading == Reading::Sequences && first_kind.has_records();
            if kind != first_kind && !(may_mix && kind.has_records()) {
                let (first, other) = (first.name(), source.name());
                let (first_kind, kind) = (first_kind.in_words(), kind.in_words());
                return Err(Error::invalid(format!(
                    "inputs must be of one kind, but {first} is {first_kind} and {other} is {kind}"
                )));
            }
        }
        Ok(OpenInput {
            source,
            reader,
            parser,
            alphabet,
            is_empty,
            part: Part::WHOLE,
            origin: Origin::default(),
        })
    }
}
