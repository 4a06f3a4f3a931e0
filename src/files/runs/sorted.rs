//! Runs and gaps among the different values of an input, which a count puts in order.

use super::options::Runs;
use super::rows::RunRows;
use super::tracker::{Run, Tracker};
use crate::files::count::Count;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::formats::rows::Rows;
use crate::{Engine, Result};

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    output: &mut Output<'_>,
) -> Result<()> {
    RunRows::format(job, output)?;
    let sort = Count { temp_dir: job.temp_dir.clone(), ..Count::new() };
    sort.with_values(engine, inputs, |mut keys| {
        let (tracker, encoder) =
            (Tracker::new(job, keys.notation), RunRows::begin(job, keys.notation, output)?);
        let (mut open, mut rows) = (Run::default(), Rows::default());
        keys.each_value(|values| {
            values
                .iter()
                .filter_map(|&value| tracker.push(&mut open, value))
                .for_each(|run| encoder.row(&mut rows, &run));
            output.write_rows(&mut rows)
        })?;
        tracker.finish(open).inspect(|run| encoder.row(&mut rows, run));
        output.write_rows(&mut rows)
    })
}
