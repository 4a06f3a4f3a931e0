//! What a search for runs is asked for.

use std::ops::RangeBounds;
use std::path::PathBuf;

use crate::option::options;
use crate::runs::Steps;

options! {
    /// The job that finds runs, in bounded memory.
    ///
    /// Integers give `first_index last_index first_value last_value length`, with inclusive indices from
    /// 0. Sequences give `name start end symbol` for each stretch of one letter, and so do the
    /// bytes of an input whose [`Kind`](crate::files::Kind) is given as text or raw.
    ///
    /// ISO dates count as their days, and their rows have dates for values. A repeated day neither ends a run nor
    /// adds to its `length`.
    ///
    /// A [`Shard`](crate::files::Shard) of integers gives the runs of its own values, with indices from its
    /// first. Its first and last runs may go on in its neighbours, so they are kept whatever their length.
    ///
    /// ```
    /// use lanework::files::{Format, Inputs, Output, Runs, Source};
    ///
    /// let (engine, mut rows) = (lanework::Engine::auto(), Vec::new());
    /// let inputs = Inputs::new([Source::bytes("10 11 12 15 16 19")]);
    /// Runs::new().run(&engine, &inputs, Output::writer(&mut rows).format(Format::Ranges))?;
    /// let inputs = Inputs::new([Source::bytes(">chr1\nACNN\nnnGT\n")]);
    /// Runs::new().of(b'N').run(&engine, &inputs, Output::writer(&mut rows).format(Format::Bed))?;
    /// assert_eq!(rows, b"10-12,15-16,19\nchr1\t2\t6\tN\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default)]
    pub struct Runs {
        /// The differences that an integer may have from the one before it.
        pub step: Option<Steps>,
        /// Whether to give the gaps between sorted integers.
        pub gaps: bool,
        /// Keeps only the runs of this letter.
        pub of: Option<u8>,
        /// Shorter runs or gaps are left out.
        pub min_length: u64,
        /// Whether to sort the values and drop their repeats first. Indices then count what is left.
        pub sort: bool,
        /// The column of a table with a header that says whose each value is.
        pub group_by: Option<String>,
        /// Where sorted values and the runs of groups go that do not fit the memory.
        pub temp_dir: Option<PathBuf>,
    }
}

impl Runs {
    /// Every run of consecutive integers, or of one letter.
    pub fn new() -> Self {
        Self::default()
    }

    /// The differences that an integer may have from the one before it.
    pub fn steps(mut self, steps: impl RangeBounds<i128>) -> Self {
        self.step = Some(Steps::within(steps));
        self
    }

    /// Whether to give `first_missing last_missing` for each gap between sorted integers instead.
    ///
    /// ```
    /// # use lanework::files::{Format, Inputs, Output, Runs, Source};
    /// let (ids, mut rows) = (Inputs::new([Source::bytes("1 3 4 8")]), Vec::new());
    /// for job in [Runs::new().gaps(true).min_length(2), Runs::new().steps(1..=2)] {
    ///     job.run(&lanework::Engine::auto(), &ids, Output::writer(&mut rows).format(Format::Ranges))?;
    /// }
    /// assert_eq!(rows, b"5-7\n1-4,8\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn gaps(mut self, gaps: bool) -> Self {
        self.gaps = gaps;
        self
    }

    /// Keeps only the runs of this letter.
    pub fn of(mut self, letter: u8) -> Self {
        self.of = Some(letter);
        self
    }

    /// Gives the runs of each group in turn, in the order of their first rows, with `group` as the first column.
    /// Indices count within the group. The values are in the inputs' [column](crate::files::Inputs::column).
    ///
    /// ```
    /// # use lanework::files::{Inputs, Output, Runs, Source};
    /// let visits = Source::bytes("who,day\nann,2024-02-29\nbo,2024-03-05\nann,2024-03-01\n");
    /// let (inputs, mut rows) = (Inputs::new([visits]).column("day"), Vec::new());
    /// let output = Output::writer(&mut rows).header(false);
    /// Runs::new().group_by("who").min_length(2).run(&lanework::Engine::auto(), &inputs, output)?;
    /// assert_eq!(rows, b"ann\t0\t1\t2024-02-29\t2024-03-01\t2\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn group_by(mut self, column: impl Into<String>) -> Self {
        self.group_by = Some(column.into());
        self
    }

    /// Leaves out shorter runs or gaps.
    pub fn min_length(mut self, length: u64) -> Self {
        self.min_length = length;
        self
    }
}
