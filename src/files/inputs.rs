//! What a job reads: the sources, and the options for reading them.

use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;

use crate::formats::kind::Kind;
use crate::formats::numbers::array::Dtype;
use crate::io::escape::printable;
use crate::io::identity::Identity;
use crate::io::shard::Shard;
use crate::io::source::Source;
use crate::option::options;
use crate::{Alphabet, Error, Result};

options! {
    /// The sources of a job, and how to read them.
    ///
    /// gzip, BGZF, zstd, xz and bzip2 are recognised by content, and so are the [`Kind`] and the
    /// alphabet of sequences. All sources must be of one kind, empty ones aside, though a comparison
    /// may mix any kinds of sequences. A binary file, and one whose kind is in doubt, is refused unless its
    /// [kind](Self::kind) is given.
    ///
    /// A folder stands for the files in and below it, in the order of their names. Links to files
    /// are followed. Hidden files, binary ones and the job's own output are left out. If that output
    /// looks like one of the inputs, the job fails rather than replace it with something else.
    ///
    /// ```
    /// use lanework::files::{Count, Inputs, Kind, Source, Symbol};
    ///
    /// let inputs = Inputs::new([Source::bytes(*b"\xe9")]).kind(Kind::Text).encoding("latin1")?;
    /// let counts = Count::new().counts(&lanework::Engine::auto(), &inputs)?;
    /// assert_eq!(counts.rows(), [(Symbol::Char('é'), 1)]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default)]
    pub struct Inputs {
        /// The kind of every source, unless its content is to say.
        pub kind: Option<Kind>,
        /// The alphabet of every source, unless its first letters are to say.
        pub alphabet: Option<Alphabet>,
        /// Whether the case of sequence letters matters.
        pub case_sensitive: bool,
        /// Whether a record of FASTA or FASTQ is named by its whole header, and not by its first word.
        pub full_name: bool,
        /// Whether BGZF may lack its end-of-file block.
        pub no_eof_check: bool,
        /// The column of a table that holds the values.
        pub column: Option<String>,
        /// The type of a raw array's integers.
        pub dtype: Option<Dtype>,
        /// The part of the sources to read.
        pub shard: Option<Shard>,
        /// Whether the files and folders of a folder are read though their names start with a dot.
        pub hidden: bool,
        /// Which files of a folder to read, as the lines of a `.gitignore` would match them. A glob
        /// that starts with `!` leaves its matches out.
        pub glob: Vec<String>,
        /// A file that names more sources, one on each line. `-` is standard input.
        pub files_from: Option<PathBuf>,
    }
    others {
        pub(crate) sources: Arc<[Source]>,
        /// The files to leave out of folders.
        pub(crate) outputs: Vec<Identity>,
        /// Those of them that look like inputs.
        pub(crate) unread: Vec<Source>,
        /// The first few files in the folders whose names promise the same format as one of those.
        pub(crate) siblings: Vec<Source>,
        /// Where the outputs that are files will appear.
        pub(crate) output_paths: Vec<PathBuf>,
        pub(crate) encoding: Option<&'static Encoding>,
    }
}

impl Inputs {
    /// Sources that are read in this order.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        Self { sources: sources.into_iter().collect(), ..Self::default() }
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
        self.no_eof_check = !checks;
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

    /// The column of a table that holds the values, by its name or its number from 1. Like
    /// [`Self::dtype`], it bears only on `Count` and `Runs`.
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

    /// The same options for one of its sources.
    pub(super) fn only(&self, source: &Source) -> Self {
        Self { sources: [source.clone()].into(), files_from: None, ..self.clone() }
    }

    /// The list that names more sources.
    pub(super) fn list(&self) -> Option<Source> {
        self.files_from.as_ref().map(Source::path_or_stdin)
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
        match self
            .sources
            .iter()
            .chain(others)
            .chain(&self.list())
            .filter(|source| source.is_stdin())
            .count()
        {
            0 | 1 => Ok(()),
            _ => Err(Error::invalid("standard input can be read only once")),
        }
    }
}
