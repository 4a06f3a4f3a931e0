//! Runs and gaps, as their starts and ends.

use std::sync::Arc;

use lanework::runs::{self, Letters, Ranges, Steps};
use pyo3::prelude::*;

use crate::array::{Array, with_integers};
use crate::column::{Column, Integer};
use crate::error::Result;
use crate::options::Options;
use crate::runner::Runner;

#[pyfunction]
pub(crate) fn step_runs(values: &Array, options: Options<'_>) -> Result<[Column; 2]> {
    let job = options.steps()?.map(Steps::within).unwrap_or_default();
    let job = options.set(job, "min_length", Steps::min_length)?;
    let (runner, time) = (Runner::new(options, values.gpu)?, values.scan_time());
    let found =
        with_integers!(values, input => runner.run(time, |engine| job.find(engine, input))?);
    Ok(columns(found).map(Column::signed))
}

#[pyfunction]
pub(crate) fn letter_runs(letters: &Array, options: Options<'_>) -> Result<[Column; 2]> {
    let job = options.letter()?.map(Letters::of).unwrap_or_default();
    let job = options.set(job, "min_length", Letters::min_length)?;
    let job = job.ignore_case(options.flag("ignore_case")?);
    let (runner, input) = (Runner::new(options, letters.gpu)?, letters.input()?);
    let found = runner.run(letters.scan_time(), |engine| job.find(engine, input))?;
    Ok(columns(found).map(Column::signed))
}

#[pyfunction]
pub(crate) fn gaps(values: &Array, options: Options<'_>) -> Result<[Column; 2]> {
    let least = options.take("min_length")?.unwrap_or(1);
    let (runner, time) = (Runner::new(options, values.gpu)?, values.scan_time());
    with_integers!(values, input => runner.run(time, |engine| wide(runs::gaps(engine, input)?, least, values.gpu)))
}

/// The gaps of at least so many values.
fn wide<T: Integer>(
    gaps: Ranges<T>,
    least: u64,
    gpu: Option<usize>,
) -> lanework::Result<[Column; 2]> {
    if least <= 1 {
        return Ok(columns(gaps));
    }
    let all = gaps.starts().to_host()?.into_iter().zip(gaps.ends().to_host()?);
    let (starts, ends) =
        all.filter(|&(start, end)| end.into() - start.into() >= least.into()).unzip();
    Ok([Column::beside::<T>(gpu, starts)?, Column::beside::<T>(gpu, ends)?])
}

fn columns<T: Integer>(ranges: Ranges<T>) -> [Column; 2] {
    let ranges = Arc::new(ranges);
    [Column::of(&ranges, Ranges::starts), Column::of(&ranges, Ranges::ends)]
}
