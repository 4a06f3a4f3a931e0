//! What a count over files is asked for.

use std::path::PathBuf;

use crate::names::names;
use crate::option::options;

/// What a [`Count`] counts. It parses from and prints as `char`, `byte`, `base`, `int`, `line`, `word` or `value`.
///
/// ```
/// use lanework::files::{By, Count, Inputs, Source, Symbol};
///
/// let inputs = Inputs::new([Source::bytes("é")]);
/// let counts = Count::new().by(By::Byte).counts(&lanework::Engine::auto(), &inputs)?;
/// assert_eq!(counts.rows(), [(Symbol::Byte(0xa9), 1), (Symbol::Byte(0xc3), 1)]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum By {
    /// The characters of the input as text, and the bytes in it that are not valid UTF-8.
    Char,
    /// The bytes of the decompressed input, a byte-order mark included.
    Byte,
    /// The letters of sequences, in upper case unless case matters.
    Base,
    /// The whole numbers of a list, a table's [column](crate::files::Inputs::column) or an [array](crate::files::Inputs::dtype).
    Int,
    /// The [lines](crate::count::Split::Lines) of the input as text.
    Line,
    /// Its [words](crate::count::Split::Words).
    Word,
    /// The cells in one [column](crate::files::Inputs::column) of a CSV or TSV table with a header, empty ones too.
    Value,
}

names!(
    By,
    "unit of a count",
    Char = "char",
    Byte = "byte",
    Base = "base",
    Int = "int",
    Line = "line",
    Word = "word",
    Value = "value"
);

options! {
    /// The job that counts symbols, summed over all its inputs.
    ///
    /// The counts of its [`Shard`](crate::files::Shard)s add up. Those take no [`Self::top`] or
    /// [`Self::min_count`], and have no spectrum.
    ///
    /// ```
    /// use lanework::files::{Count, Inputs, Source, Symbol};
    ///
    /// let inputs = Inputs::new([Source::bytes(">one\nGAT\ntaca\n")]);
    /// let counts = Count::new().top(2).counts(&lanework::Engine::auto(), &inputs)?;
    /// assert_eq!(counts.rows(), [(Symbol::Char('A'), 3), (Symbol::Char('T'), 2)]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default)]
    pub struct Count {
        /// What to count, unless the input's kind says so.
        pub by: Option<By>,
        /// The length of the k-mers to count.
        pub kmers: Option<u32>,
        /// Whether a k-mer differs from its reverse complement.
        pub forward_only: bool,
        /// Whether lines, words and values are counted in lower case.
        pub ignore_case: bool,
        /// Rarer symbols are left out.
        pub min_count: u64,
        /// Keeps only so many of the most frequent symbols.
        pub top: Option<usize>,
        /// Where counts go that do not fit the memory.
        pub temp_dir: Option<PathBuf>,
    }
}

impl Count {
    /// Counts bases in sequences, characters in text, bytes in raw input, and integers where
    /// the inputs have a column or a type.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts these instead.
    pub fn by(mut self, by: By) -> Self {
        self.by = Some(by);
        self
    }

    /// Counts [k-mers](crate::count::Kmers) instead, of each record or of each line of a text.
    ///
    /// ```
    /// # use lanework::files::{Count, Inputs, Source};
    /// let job = Count::new().kmers(2).forward_only(true).min_count(2).temp_dir(std::env::temp_dir());
    /// let counts = job.counts(&lanework::Engine::auto(), &Inputs::new([Source::bytes(">a\nTTTA\n")]))?;
    /// assert_eq!((counts.rows()[0].0.to_string(), counts.rows().len()), ("TT".into(), 1));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn kmers(mut self, k: u32) -> Self {
        self.kmers = Some(k);
        self
    }

    /// Whether to count each k-mer as it is written, apart from its reverse complement.
    pub fn forward_only(mut self, forward_only: bool) -> Self {
        self.forward_only = forward_only;
        self
    }

    /// Whether to count lines, words or values in lower case, as in the example of [`Self::strings`].
    pub fn ignore_case(mut self, ignore_case: bool) -> Self {
        self.ignore_case = ignore_case;
        self
    }

    /// Whether it counts lines, words or values, for which [`Self::strings`] stands in for [`Self::counts`].
    pub fn is_of_strings(&self) -> bool {
        matches!(self.by, Some(By::Line | By::Word | By::Value))
    }

    /// Leaves out the symbols that occur less often.
    pub fn min_count(mut self, count: u64) -> Self {
        self.min_count = count;
        self
    }

    /// Where integers, k-mers and strings go when the engine's memory is full. The default is the system's
    /// folder for temporary files.
    pub fn temp_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.temp_dir = Some(folder.into());
        self
    }

    /// Keeps only the most frequent symbols, in falling order and ascending on a tie.
    pub fn top(mut self, symbols: usize) -> Self {
        self.top = Some(symbols);
        self
    }
}
