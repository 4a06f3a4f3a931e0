//! Runs over a file: of integers or dates, or of the letters of sequences and texts.

mod batch;
mod grouped;
mod groups;
mod integers;
mod letters;
mod options;
mod partition;
mod rows;
mod sorted;
mod sorter;
mod stretch;
#[cfg(test)]
mod tests;
mod tracker;

pub use options::Runs;

use super::inputs::Inputs;
use super::output::Output;
use crate::formats::kind::Kind;
use crate::option::{AS_TEXT, COLUMN, GROUP_BY, OF, OF_N, SORT};
use crate::runs::{ALGORITHM, Steps};
use crate::{Engine, Error, Result};

/// Runs gain nothing from larger chunks, so the threads share this much however many they are.
const MOST_MEMORY: usize = 384 << 20;

impl Runs {
    /// Reads the one input, and writes a row for each run.
    ///
    /// # Errors
    /// When there is not exactly one input, it is damaged or ambiguous, the options do not suit it,
    /// gaps are sought between values that fall, the output or the GPU fails, or the job is cancelled.
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<()> {
        let inputs = &inputs.for_job(engine, &mut output)?;
        let [source] = &inputs.sources[..] else {
            return Err(Error::invalid(format!(
                "runs are found in one input, not {}",
                inputs.sources.len()
            )));
        };
        self.step.iter().try_for_each(Steps::check)?;
        if self.gaps && self.step.is_some() {
            return Err(Error::invalid("gaps lie between consecutive values, and take no step"));
        }
        inputs.refuse_shard(self.gaps, "a search for gaps")?;
        if self.group_by.is_some() {
            inputs.refuse_shard(true, "a job with groups")?;
            if inputs.column.is_none() || inputs.dtype.is_some() || self.of.is_some() {
                return Err(Error::invalid(format!(
                    "{GROUP_BY} is for a table, and needs the {COLUMN} of its values"
                )));
            }
            engine.monitor().algorithm(ALGORITHM);
            return grouped::write(self, engine, inputs, &mut output)
                .and_then(|()| output.finish());
        }
        if self.sort {
            inputs.refuse_shard(true, "a job that sorts")?;
            if self.of.is_some() {
                return Err(Error::invalid(format!(
                    "{OF} is for letters, and {SORT} for integers"
                )));
            }
            return sorted::write(self, engine, inputs, &mut output).and_then(|()| output.finish());
        }
        let survey = inputs.survey(engine, inputs.reading_numbers())?;
        let engine = &engine.within(MOST_MEMORY);
        let needs_integers =
            self.gaps || self.step.is_some() || inputs.column.is_some() || inputs.dtype.is_some();
        let is_letters = match survey.kind() {
            _ if survey.first.is_none() && (needs_integers || self.of.is_some()) => !needs_integers,
            kind if kind.is_some_and(Kind::has_records) => true,
            _ => inputs.kind.is_some() && !needs_integers,
        };
        engine.monitor().algorithm(ALGORITHM);
        match is_letters {
            true if needs_integers => {
                let advice = &format!(
                    "steps, gaps and columns are for integers, and {OF_N} finds the gaps of an assembly"
                );
                survey.require_records(false, advice)
            }
            true => letters::write(self, engine, inputs, survey, &mut output),
            false if self.of.is_some() => Err(Error::invalid(format!(
                "{} is read as integers, but {OF} is for letters; {AS_TEXT} finds runs of bytes",
                source.name()
            ))),
            false => integers::write(self, engine, inputs, survey, &mut output),
        }?;
        output.finish()
    }
}
