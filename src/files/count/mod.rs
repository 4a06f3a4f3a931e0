//! Counts over files: of symbols in all, and of bases in each record.

mod composition;
mod counts;

use std::str::FromStr;

pub use composition::composition;
pub use counts::{Counts, Symbol};

use super::inputs::{Reading, Survey};
use super::parse::chunk::{Chunk, Needs, Next};
use super::pipeline::Pipeline;
use super::{Format, Inputs, Kind, Output};
use crate::count::{ByteTally, Bytes, CharTally, Chars, char_boundary};
use crate::engine::Kernel;
use crate::{Engine, Error, Result};

/// What a [`Count`] counts. It parses from `char`, `byte` or `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum By {
    /// The characters of the input as text, and the bytes in it that are not valid UTF-8.
    Char,
    /// The bytes of the decompressed input, a byte-order mark included.
    Byte,
    /// The sequence letters of FASTA or FASTQ, in upper case unless case matters.
    Base,
}

impl FromStr for By {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "char" => Ok(Self::Char),
            "byte" => Ok(Self::Byte),
            "base" => Ok(Self::Base),
            _ => Err(Error::invalid("a count is by char, byte or base")),
        }
    }
}

/// The job that counts symbols, summed over all its inputs.
///
/// ```
/// use lanework::files::{Count, Inputs, Source, Symbol};
///
/// let inputs = Inputs::new([Source::bytes(">one\nGAT\ntaca\n")]);
/// let counts = Count::new().top(2).run(&lanework::Engine::auto(), &inputs)?;
/// assert_eq!(counts.rows(), [(Symbol::Char('A'), 3), (Symbol::Char('T'), 2)]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Count {
    by: Option<By>,
    top: Option<usize>,
}

impl Count {
    /// Counts bases in FASTA and FASTQ, characters in text, and bytes in raw input.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts these instead.
    pub fn by(mut self, by: By) -> Self {
        self.by = Some(by);
        self
    }

    /// Keeps only the most frequent symbols, in falling order and ascending on a tie.
    pub fn top(mut self, symbols: usize) -> Self {
        self.top = Some(symbols);
        self
    }

    /// Finds what [`Counts::write`] would refuse, before the work of counting.
    ///
    /// # Errors
    /// When the output is one of the inputs, or its format cannot hold counts.
    pub fn check(&self, inputs: &Inputs, output: &Output<'_>) -> Result<()> {
        output.check_apart_from(inputs)?;
        output.chosen_format(Format::ROWS).map(drop)
    }

    /// Reads the inputs once.
    ///
    /// # Errors
    /// When an input is missing, damaged or of the wrong kind, a GPU that was asked for fails, or
    /// the job is cancelled.
    pub fn run(&self, engine: &Engine, inputs: &Inputs) -> Result<Counts> {
        let reading = match self.by {
            Some(By::Byte) => Reading::Bytes,
            Some(By::Char) => Reading::Text,
            _ => Reading::Content,
        };
        let survey = inputs.survey(engine.level(), reading)?;
        let by = self.by.unwrap_or(match survey.kind() {
            Some(Kind::Fasta | Kind::Fastq) => By::Base,
            Some(Kind::Raw) => By::Byte,
            _ => By::Char,
        });

        let rows = match by {
            By::Byte => rows(bytes(engine, survey)?, Symbol::Byte).collect(),
            By::Base => {
                survey.require_records(true, NEEDS_RECORDS)?;
                let letters = bytes(engine, survey)?.without_space();
                let letters = if inputs.case_sensitive { letters } else { letters.in_capitals() };
                rows(letters, |letter| Symbol::Char(letter.into())).collect()
            }
            By::Char => {
                // A character is at most three bytes short of whole at the end of a chunk.
                engine.monitor().algorithm(Chars::ALGORITHM);
                let tallies = tally(engine, survey, 3, &Chars, whole_chars)?;
                let (chars, invalid) = CharTally::sum(tallies).finish();
                let chars = chars.into_iter().map(|(char, count)| (Symbol::Char(char), count));
                chars.chain(rows(invalid, Symbol::Invalid)).collect()
            }
        };
        Ok(Counts::new(by, rows, self.top, inputs.clone()))
    }
}

const NEEDS_RECORDS: &str = "bases are counted in FASTA and FASTQ, and --as fasta reads it as such";

fn rows(tally: ByteTally, symbol: impl Fn(u8) -> Symbol) -> impl Iterator<Item = (Symbol, u64)> {
    (0..=u8::MAX).map(symbol).zip(tally.0).filter(|&(_, count)| count > 0)
}

fn bytes(engine: &Engine, survey: Survey<'_>) -> Result<ByteTally> {
    engine.monitor().algorithm(Bytes::ALGORITHM);
    tally(engine, survey, 0, &Bytes, |chunk| chunk.letters).map(ByteTally::sum)
}

/// The chunk from the character that the one before left open, up to the one that it leaves open.
fn whole_chars<'a>(chunk: &Chunk<'a>) -> &'a [u8] {
    let text = chunk.letters;
    let end = if chunk.next == Next::More { char_boundary(text) } else { text.len() };
    &text[char_boundary(&text[..chunk.repeated])..end]
}

/// Runs a kernel on a part of each chunk, and gives each thread's tally.
fn tally<K: Kernel<Output: Default + Send> + Sync>(
    engine: &Engine,
    survey: Survey<'_>,
    overlap: usize,
    kernel: &K,
    part: for<'a> fn(&Chunk<'a>) -> &'a [u8],
) -> Result<Vec<K::Output>> {
    let mut pipeline = Pipeline::new(engine, survey.size, Needs { overlap, ..Needs::default() })?;
    for input in survey.into_inputs() {
        pipeline.run(input?, |step, chunk, tally| step.compute(kernel, part(chunk), tally))?;
    }
    Ok(pipeline.into_states())
}
