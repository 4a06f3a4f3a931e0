//! Counts over files: of symbols in all, of bases in each record, and of the records in each file.

pub(crate) mod composition;
mod counter;
mod counts;
mod options;
mod qualities;
mod selection;
mod spectrum;
mod spill;
mod strings;
mod summary;
#[cfg(test)]
mod tests;
mod track;
mod wide;

use std::cmp::Reverse;

pub use composition::{Windows, composition};
pub use counts::{Counts, Symbol};
pub use options::{By, Count};
pub use spectrum::Spectrum;
pub use summary::summary;

use super::inputs::Inputs;
use super::output::Output;
use super::survey::{Reading, Survey};
use crate::count::{ByteCounter, ByteTally, Bytes, CharTally, Chars, char_boundary};
use crate::engine::Kernel;
use crate::formats::chunk::{Chunk, Needs, Next};
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::kind::Kind;
use crate::formats::pipeline::{Pipeline, ResidentWork};
use crate::formats::unit;
use crate::option::{BY_VALUE, COLUMN, DTYPE, IGNORE_CASE};
use crate::{Engine, Error, Result};
use composition::needs_records;
use counts::Unit;

impl Count {
    /// Finds what [`Counts::write`] would refuse, before the work of counting.
    ///
    /// # Errors
    /// When the output is one of the inputs, or its format cannot hold counts.
    ///
    /// ```
    /// # use lanework::files::{Count, Format, Inputs, Output, Source};
    /// let inputs = Inputs::new([Source::stdin()]);
    /// assert!(Count::new().check(&inputs, &Output::stdout().format(Format::Sam)).is_err());
    /// ```
    pub fn check(&self, inputs: &Inputs, output: &Output<'_>) -> Result<()> {
        output.check_apart_from(inputs)?;
        output.chosen_format(Format::ROWS).map(drop)
    }

    /// Reads the inputs once, and holds the rows.
    ///
    /// # Errors
    /// When the options contradict each other, an input is missing, damaged or of the wrong kind,
    /// the rows outgrow the engine's memory, a temporary file or a GPU that was asked for fails, or
    /// the job is cancelled. Lines, words and values need [`Self::strings`].
    pub fn counts(&self, engine: &Engine, inputs: &Inputs) -> Result<Counts> {
        if self.is_of_strings() {
            return Err(Error::invalid(
                "lines, words and values are no symbols; `strings` gives their counts",
            ));
        }
        self.counts_of_listed(engine, &inputs.listed(engine)?)
    }

    /// Likewise for lines, words or values, which ascend by their bytes.
    ///
    /// # Errors
    /// When the job counts anything else, one string takes over a thirty-second of the engine's memory, and as [`Self::counts`].
    ///
    /// ```
    /// use lanework::files::{By, Count, Inputs, Source};
    ///
    /// let table = Inputs::new([Source::bytes("id,city\n1,Oslo\n2,\n3,OSLO\n")]).column("city");
    /// let job = Count::new().by(By::Value).ignore_case(true);
    /// let counts = job.strings(&lanework::Engine::auto(), &table)?;
    /// assert_eq!(counts.rows(), [(vec![], 1), (b"oslo".to_vec(), 2)]);
    /// assert!(job.is_of_strings());
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn strings(&self, engine: &Engine, inputs: &Inputs) -> Result<Counts<Vec<u8>>> {
        self.check_options(inputs)?;
        if !self.is_of_strings() {
            return Err(Error::invalid("only lines, words and values are strings"));
        }
        let inputs = &inputs.listed(engine)?;
        self.counted_strings(engine, inputs)?.counts(inputs)
    }

    fn counts_of_listed(&self, engine: &Engine, inputs: &Inputs) -> Result<Counts> {
        self.check_options(inputs)?;
        if self.is_wide(inputs) {
            return self.with_keys(engine, inputs, |keys| keys.counts(self.top, inputs));
        }
        let (unit, mut rows) = self.in_table(engine, inputs)?;
        let total = rows.iter().map(|(_, count)| count).sum();
        rows.retain(|&(_, count)| count >= self.min_count);
        if let Some(top) = self.top {
            rows.sort_by_key(|&(symbol, count)| (Reverse(count), symbol));
            rows.truncate(top);
        }
        Ok(Counts { unit, rows, total, inputs: inputs.clone() })
    }

    /// Writes what [`Counts::write`] would, in bounded memory however many rows there are.
    ///
    /// # Errors
    /// As [`Self::counts`] and [`Counts::write`].
    ///
    /// ```
    /// use lanework::files::{By, Count, Inputs, Output, Source};
    ///
    /// let (inputs, mut rows) = (Inputs::new([Source::bytes("id,age\n1,40\n2,7\n3,40\n")]), Vec::new());
    /// let output = Output::writer(&mut rows).header(false);
    /// Count::new().by(By::Int).run(&lanework::Engine::auto(), &inputs.column("age"), output)?;
    /// assert_eq!(rows, b"7\t1\n40\t2\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<()> {
        self.check(inputs, &output)?;
        let inputs = &inputs.for_job(engine, &mut output)?;
        self.check_options(inputs)?;
        match (self.is_wide(inputs), self.is_of_strings(), self.top) {
            (true, _, None) => self.with_keys(engine, inputs, |keys| keys.write(output)),
            (_, true, None) => self.counted_strings(engine, inputs)?.write(output),
            (_, true, _) => self.counted_strings(engine, inputs)?.counts(inputs)?.write(output),
            _ => self.counts_of_listed(engine, inputs)?.write(output),
        }
    }

    /// How many different k-mers occur how often.
    ///
    /// # Errors
    /// When the job is not one of [`Self::kmers`] or has a [`Self::top`], and as [`Self::counts`].
    ///
    /// ```
    /// use lanework::files::{Count, Inputs, Source};
    ///
    /// let inputs = Inputs::new([Source::bytes(">one\nAAAAAC\n")]);
    /// let spectrum = Count::new().kmers(3).spectrum(&lanework::Engine::auto(), &inputs)?;
    /// assert_eq!(spectrum.rows(), [(1, 1), (3, 1)]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn spectrum(&self, engine: &Engine, inputs: &Inputs) -> Result<Spectrum> {
        self.check_options(inputs)?;
        inputs.refuse_shard(true, "a spectrum")?;
        let Some(k) = self.kmers.filter(|_| self.top.is_none()) else {
            return Err(Error::invalid("a spectrum is of k-mers, and of all of them"));
        };
        let inputs = &inputs.listed(engine)?;
        self.with_keys(engine, inputs, |keys| keys.spectrum(k, inputs))
    }

    /// Whether the symbols are integers or k-mers.
    fn is_wide(&self, inputs: &Inputs) -> bool {
        self.kmers.is_some()
            || self.by.map_or(inputs.column.is_some() || inputs.dtype.is_some(), |by| by == By::Int)
    }

    fn check_options(&self, inputs: &Inputs) -> Result<()> {
        let selects = self.top.is_some() || self.min_count > 1;
        inputs.refuse_shard(selects, "a choice of the frequent symbols")?;
        let reads_integers = inputs.column.is_some() || inputs.dtype.is_some();
        match (self.kmers, self.by) {
            _ if self.ignore_case && !self.is_of_strings() => {
                Err(Error::invalid(format!("{IGNORE_CASE} is for lines, words and values")))
            }
            (Some(_), None | Some(By::Base)) if !reads_integers => Ok(()),
            (Some(_), _) => Err(Error::invalid(
                "k-mers are made of bases, not of characters, bytes, integers or strings",
            )),
            (None, _) if self.forward_only => {
                Err(Error::invalid("only k-mers have a forward strand"))
            }
            (None, Some(By::Int)) => Ok(()),
            (None, Some(By::Value)) if inputs.dtype.is_none() => match inputs.column {
                Some(_) => Ok(()),
                None => Err(Error::invalid(format!("{BY_VALUE} needs {COLUMN}"))),
            },
            (None, Some(_)) if reads_integers => Err(Error::invalid(format!(
                "{COLUMN} and {DTYPE} are for a count by int, and {COLUMN} for one by value"
            ))),
            (None, _) => Ok(()),
        }
    }

    fn in_table(&self, engine: &Engine, inputs: &Inputs) -> Result<(Unit, Vec<(Symbol, u64)>)> {
        let reading = match self.by {
            Some(By::Byte) => Reading::Bytes,
            Some(By::Char) => Reading::Text,
            _ => Reading::Characters,
        };
        let survey = inputs.survey(engine, reading)?;
        Ok(match (self.by, survey.kind()) {
            (Some(By::Byte), _) | (None, Some(Kind::Raw)) => {
                (Unit::Bytes, rows(bytes(engine, survey)?, Symbol::Byte).collect())
            }
            (by, kind) if by.map_or(kind.is_some_and(Kind::has_records), |by| by == By::Base) => {
                survey.require_records(true, &needs_records())?;
                let letters = bytes(engine, survey)?.without_space();
                let letters = if inputs.case_sensitive { letters } else { letters.in_capitals() };
                (Unit::Bases, rows(letters, |letter| Symbol::Char(letter.into())).collect())
            }
            _ => {
                // A character is at most three bytes short of whole at the end of a chunk.
                engine.monitor().algorithm(Chars::ALGORITHM);
                let tallies =
                    tally(engine, survey, (3, unit::Unit::Line), &Chars, whole_chars, None)?;
                let (chars, invalid) = CharTally::sum(tallies).finish();
                let chars = chars.into_iter().map(|(char, count)| (Symbol::Char(char), count));
                (Unit::Characters, chars.chain(rows(invalid, Symbol::Invalid)).collect())
            }
        })
    }
}

fn rows(tally: ByteTally, symbol: impl Fn(u8) -> Symbol) -> impl Iterator<Item = (Symbol, u64)> {
    (0..=u8::MAX).map(symbol).zip(tally.0).filter(|&(_, count)| count > 0)
}

fn bytes(engine: &Engine, survey: Survey<'_>) -> Result<ByteTally> {
    engine.monitor().algorithm(Bytes::ALGORITHM);
    let resident: ResidentWork<'_, (), ByteCounter> = &|(), queue, letters| {
        let mut counts = ByteCounter::default();
        Bytes.on_gpu(queue, letters, &mut counts)?;
        Ok(Box::new(move |own| own.absorb(counts)))
    };
    tally(engine, survey, (0, unit::Unit::BYTE), &Bytes, |chunk| chunk.letters, Some(resident))
        .map(ByteTally::sum)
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
    (overlap, unit): (usize, unit::Unit),
    kernel: &K,
    part: for<'a> fn(&Chunk<'a>) -> &'a [u8],
    resident: Option<ResidentWork<'_, (), K::Output>>,
) -> Result<Vec<K::Output>> {
    let mut pipeline = Pipeline::new(
        engine,
        survey.size,
        Needs { overlap, only_letters: resident.is_some(), ..Needs::default() },
    )?;
    survey.scan(
        &mut pipeline,
        None,
        |input| Ok(input.narrowed(engine, Some(unit.clone()), Numbering::None)?.zip(Some(()))),
        |step, (), chunk, tally| step.compute(kernel, part(chunk), tally),
        resident,
    )?;
    Ok(pipeline.into_states())
}
