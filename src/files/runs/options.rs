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
        /// Whether to sort the integers and drop their repeats first. Indices then count what is left.
        pub sort: bool,
        /// Where sorted values go that do not fit the memory.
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

    /// Leaves out shorter runs or gaps.
    pub fn min_length(mut self, length: u64) -> Self {
        self.min_length = length;
        self
    }
}
