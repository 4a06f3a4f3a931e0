//! Runs over a file: of integers, or of the letters of sequences and texts.

mod integers;
mod letters;
#[cfg(test)]
mod tests;

use std::ops::RangeBounds;

use super::inputs::{Inputs, Kind};
use super::numbers;
use super::parse::chunk::Next;
use super::pipeline::Step;
use super::write::Output;
use crate::engine::scan::Turns;
use crate::runs::cpu::{last_end, long_runs};
use crate::runs::{ALGORITHM, Steps};
use crate::{Element, Engine, Error, Result};

/// Runs gain nothing from larger chunks, so the threads share this much however many they are.
const MOST_MEMORY: usize = 384 << 20;

/// The job that finds runs, in bounded memory.
///
/// Integers give `first_index last_index first_value last_value length`, with inclusive indices from
/// 0. FASTA and FASTQ give `name start end symbol` for each stretch of one letter, and so do the
/// bytes of an input whose [`Kind`] is given as text or raw.
///
/// A [`Shard`](super::Shard) of integers gives the runs of its own values, with indices from its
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
#[must_use]
pub struct Runs {
    steps: Option<Steps>,
    gaps: bool,
    letter: Option<u8>,
    min_length: u64,
}

impl Runs {
    /// Every run of consecutive integers, or of one letter.
    pub fn new() -> Self {
        Self::default()
    }

    /// The differences that an integer may have from the one before it.
    pub fn steps(mut self, steps: impl RangeBounds<i128>) -> Self {
        self.steps = Some(Steps::within(steps));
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
        self.letter = Some(letter);
        self
    }

    /// Leaves out shorter runs or gaps.
    pub fn min_length(mut self, length: u64) -> Self {
        self.min_length = length;
        self
    }

    /// Reads the one input, and writes a row for each run.
    ///
    /// # Errors
    /// When there is not exactly one input, it is damaged or ambiguous, the options do not suit it,
    /// gaps are sought between values that fall, the output or the GPU fails, or the job is cancelled.
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<()> {
        let [source] = &inputs.sources[..] else {
            return Err(Error::invalid(format!(
                "runs are found in one input, not {}",
                inputs.sources.len()
            )));
        };
        self.steps.iter().try_for_each(Steps::check)?;
        if self.gaps && self.steps.is_some() {
            return Err(Error::invalid("gaps lie between consecutive values, and take no step"));
        }
        inputs.refuse_shard(self.gaps, "a search for gaps")?;
        output.prepare(inputs)?;
        let engine = &engine.within(MOST_MEMORY);
        let survey = inputs.survey(engine, numbers::reading(inputs))?;
        let needs_integers =
            self.gaps || self.steps.is_some() || inputs.column.is_some() || inputs.dtype.is_some();
        let is_letters = match survey.kind() {
            _ if survey.first.is_none() && (needs_integers || self.letter.is_some()) => {
                !needs_integers
            }
            Some(Kind::Fasta | Kind::Fastq) => true,
            _ => inputs.kind.is_some() && !needs_integers,
        };
        engine.monitor().algorithm(ALGORITHM);
        match is_letters {
            true if needs_integers => {
                let advice = "steps, gaps and columns are for integers, and --of N finds the gaps of an assembly";
                survey.require_records(false, advice)
            }
            true => letters::write(self, engine, inputs, survey, &mut output),
            false if self.letter.is_some() => Err(Error::invalid(format!(
                "{} is read as integers, but --of is for letters; --as text finds runs of bytes",
                source.name()
            ))),
            false => integers::write(self, engine, inputs, survey, &mut output),
        }?;
        output.finish()
    }
}

/// A chunk of the values that runs are sought in.
struct Stretch<'a, T> {
    values: &'a [T],
    /// Whether the first of them is the last of an earlier chunk. If not, it starts a run.
    repeats: bool,
    position: u64,
    next: Next,
}

/// The index and the first value of the run that the chunks so far have left open.
type Open<T> = (u64, T);

impl<T: Element> Stretch<'_, T> {
    /// The run that was open before this chunk, and the bounds of the long enough ones that end in
    /// it, given its marks.
    fn runs<'m>(
        &self,
        step: &Step<'_>,
        least: u64,
        open: &Turns<Open<T>>,
        marks: &'m mut [u64],
    ) -> Result<(Open<T>, impl Iterator<Item = [u64; 2]> + use<'m, T>)> {
        let Self { values, repeats, position, next } = *self;
        if let Some(last) = marks.last_mut().filter(|_| next != Next::End) {
            *last ^= 1 << ((values.len() - 1) % 64);
        }
        let run_at = |start: u64| Some((start, *values.get((start - position) as usize)?));
        let left_open = last_end(marks, position).and_then(run_at);
        let before = step.ticket.in_turn(open, |open| {
            let before = run_at(position).filter(|_| !repeats).unwrap_or(*open);
            *open = left_open.unwrap_or(before);
            Ok(before)
        })?;
        Ok((before, long_runs(marks, position, before.0, least)))
    }
}
