//! PCR in silico, which is a search whose hits are the products of pairs of primers.

use super::options::Find;
use super::patterns::Patterns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::io::source::Source;
use crate::option::options;
use crate::{Engine, Result};

options! {
    /// The job that finds what pairs of primers would amplify in DNA.
    ///
    /// A product runs from a site of the forward primer to each site of the reverse primer's reverse
    /// complement that starts at or after its end, on either strand. Its row is
    /// `name start end pair errors strand length`. It includes both primers, and `errors` is the sum of
    /// theirs. An output in [`Format::Fasta`](crate::files::Format::Fasta) gets the products' letters.
    ///
    /// ```
    /// use lanework::files::{Amplicons, Inputs, Output, Source};
    ///
    /// let (genome, mut rows) = (Inputs::new([Source::bytes(">chr1\nTGATTACACCCCAAGGTTT\n")]), Vec::new());
    /// let job = Amplicons::new().pair("demo", "GATTACA", "AACCTT");
    /// job.run(&lanework::Engine::auto(), &genome, Output::writer(&mut rows).header(false))?;
    /// assert_eq!(rows, b"chr1\t1\t18\tdemo\t0\t+\t17\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Amplicons {
        /// The substitutions that each primer may have.
        pub mismatches: Option<u32>,
        /// The most letters of a product. The default is 10,000.
        pub max_length: u64,
        /// Whether a product may cross a record's origin.
        pub circular: bool,
        /// Whether rows end in `matched`, the product's letters.
        pub show: bool,
    }
    others {
        primers: Patterns,
    }
}

impl Default for Amplicons {
    fn default() -> Self {
        Self {
            mismatches: None,
            max_length: 10_000,
            circular: false,
            show: false,
            primers: Patterns::new(),
        }
    }
}

impl Amplicons {
    /// With no primers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds two primers, each from its 5' end. Without a name, rows call them `FORWARD/REVERSE`.
    pub fn pair(
        mut self,
        name: impl AsRef<[u8]>,
        forward: impl AsRef<[u8]>,
        reverse: impl AsRef<[u8]>,
    ) -> Self {
        self.primers = self.primers.named(&name, forward).named(&name, reverse);
        self
    }

    /// Adds the rows of a CSV or TSV sheet, each with a name and two primers.
    pub fn sheet(mut self, sheet: Source) -> Self {
        self.primers = self.primers.file(sheet);
        self
    }

    /// Reads the inputs once, and returns the number of products.
    ///
    /// # Errors
    /// As [`Find::run`], and when an input is not DNA or a sheet's columns are in doubt.
    pub fn run(&self, engine: &Engine, inputs: &Inputs, output: Output<'_>) -> Result<u64> {
        let mut search = Find::new(self.primers.clone());
        (search.circular, search.show, search.matching.mismatches) =
            (self.circular, self.show, self.mismatches);
        search.max_length = Some(self.max_length);
        search.run(engine, inputs, output)
    }
}
