//! What a comparison of files is asked for.

use crate::Strands;
use crate::align::{Algorithm, EditOptions, Mode, ScoreOptions};
use crate::option::options;

/// How the sequences of the inputs are paired.
///
/// ```
/// use lanework::files::{Compare, Inputs, Output, Pairing, Source};
///
/// let (words, mut rows) = (Inputs::new([Source::bytes("cat\ncut\ndog\ndog\n")]), Vec::new());
/// let job = Compare::new().pairing(Pairing::Interleaved);
/// job.distances(&lanework::Engine::auto(), &words, Output::writer(&mut rows).header(false))?;
/// assert_eq!(rows, b"1\t2\t1\n3\t4\t0\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pairing {
    /// Of two inputs, each query with the target of the same number, or a lone sequence with each
    /// of the other side. One input must hold a target and a query, or be in the `.seq` format.
    #[default]
    Matched,
    /// One input that holds a target, its query, the next target, and so on.
    Interleaved,
    /// Each query with every target. Of one input, each sequence with every earlier one, or with
    /// every other one when only the nearest are kept.
    All,
}

options! {
    /// The job that compares sequences: the records of any kind that has them, or else lines.
    ///
    /// Its inputs are the targets and the queries, or one that holds both, as [`Pairing`] says. Lines
    /// are named by their numbers from 1. See [`align`](crate::align) for what is computed. Alignments are
    /// scored if the mode needs that, or any of the [`ScoreOptions`] is set.
    ///
    /// [`Shard`](crate::files::Shard)s divide the queries, or the targets where those are paired off or have a
    /// lone query. They cannot write SAM or BAM.
    ///
    /// ```
    /// use lanework::files::{Compare, Format, Inputs, Output, Source};
    ///
    /// let engine = lanework::Engine::auto();
    /// let inputs = Inputs::new([Source::bytes(">a\nGATTACA\n>b\nGATACA\n")]);
    /// let (mut distances, mut alignments) = (Vec::new(), Vec::new());
    /// Compare::new().distances(&engine, &inputs, Output::writer(&mut distances))?;
    /// assert_eq!(distances, b"target\tquery\tdistance\na\tb\t1\n");
    ///
    /// let (mut job, mut scores) = (Compare::new(), Vec::new());
    /// job.score_options.gap_open = vec![3];
    /// job.scores(&engine, &inputs, Output::writer(&mut scores))?;
    /// assert_eq!(scores, b"target\tquery\tscore\na\tb\t7\n");
    ///
    /// let maf = Output::writer(&mut alignments).format(Format::Maf);
    /// Compare::new().alignments(&engine, &inputs, maf)?;
    /// assert!(alignments.ends_with(b"a score=1\ns a 0 7 + 7 GATTACA\ns b 0 6 + 6 GA-TACA\n\n"));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default)]
    pub struct Compare {
        /// How much of the sequences to align.
        pub mode: Option<Mode>,
        /// Keeps only so many of each query's best targets.
        pub top: Option<usize>,
        /// The strands of DNA queries to try.
        pub strand: Option<Strands>,
        /// Whether CIGARs have `=` and X in place of M.
        pub eqx: bool,
        /// Whether distances ignore case in text too.
        pub ignore_case: bool,
        /// The column of a CSV or TSV table that holds the strings. Its rows are named by their numbers from 1, and
        /// an empty cell is in no pair.
        pub column: Option<String>,
        /// That of the second input, if it is another.
        pub query_column: Option<String>,
        /// Whether distances and scores get the columns `target_text` and `query_text`.
        pub show: bool,
        /// The options of edit distances.
        pub edit_options: EditOptions,
        /// The options of scores. BLAST's format has a greatest E-value of 10, unless they give one.
        pub score_options: ScoreOptions,
    }
    others {
        /// Which sequences go together.
        pub pairing: Pairing,
    }
}

impl Compare {
    /// Compares matched sequences globally, on the forward strand.
    pub fn new() -> Self {
        Self::default()
    }

    /// Pairs the sequences in this way.
    pub fn pairing(mut self, pairing: Pairing) -> Self {
        self.pairing = pairing;
        self
    }

    /// The mode. Unless one is given, records of very unequal lengths get a note on the monitor.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = Some(mode);
        self
    }

    /// Leaves out the pairs that are further apart, which is faster than measuring them.
    pub fn max_distance(mut self, distance: u64) -> Self {
        self.edit_options.max_distance = Some(distance);
        self
    }

    /// Keeps only each query's `count` nearest targets, the nearest first and ties by target.
    ///
    /// ```
    /// # use lanework::files::{Compare, Inputs, Output, Pairing, Source};
    /// let (names, mut rows) = (Inputs::new([Source::bytes("Meyer\nSmith\nMeier\n")]), Vec::new());
    /// let job = Compare::new().pairing(Pairing::All).top(1).max_distance(2);
    /// job.distances(&lanework::Engine::auto(), &names, Output::writer(&mut rows).header(false))?;
    /// assert_eq!(rows, b"3\t1\t1\n1\t3\t1\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn top(mut self, count: usize) -> Self {
        self.top = Some(count);
        self
    }

    /// The strands of DNA queries to try. Any but the forward one adds the column `strand`.
    ///
    /// ```
    /// # use lanework::files::{Compare, Inputs, Output, Source};
    /// # use lanework::{Engine, Strands, align::Mode};
    /// let (pair, mut rows) = (Inputs::new([Source::bytes(">a\nTTAACCGTT\n>b\nCGGTT\n")]), Vec::new());
    /// let job = Compare::new().mode(Mode::Infix).strands(Strands::Both);
    /// job.distances(&Engine::auto(), &pair, Output::writer(&mut rows))?;
    /// assert_eq!(rows, b"target\tquery\tdistance\tstrand\na\tb\t0\t-\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn strands(mut self, strands: Strands) -> Self {
        self.strand = Some(strands);
        self
    }

    /// The method, which changes no result.
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.edit_options.algorithm = algorithm;
        self
    }

    /// Whether CIGARs have `=` and X in place of M.
    ///
    /// ```
    /// # use lanework::files::{Compare, Format, Inputs, Output, Source};
    /// # use lanework::{Engine, align::Algorithm};
    /// let (pair, mut rows) = (Inputs::new([Source::bytes("cat\ncut\n")]), Vec::new());
    /// let job = Compare::new().algorithm(Algorithm::NeedlemanWunsch).extended_cigar(true);
    /// job.alignments(&Engine::auto(), &pair, Output::writer(&mut rows).format(Format::Tsv))?;
    /// assert!(rows.ends_with(b"\t1=1X1=\n"));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn extended_cigar(mut self, extended: bool) -> Self {
        self.eqx = extended;
        self
    }
}
