//! Counts of bytes, characters, integers and k-mers.

use std::sync::Arc;

use lanework::count::{self, Kmers, Values};
use pyo3::prelude::*;

use crate::array::{Array, with_integers};
use crate::column::Column;
use crate::error::Result;
use crate::options::Options;
use crate::records::{Records, join_lines};
use crate::runner::Runner;

/// A sort takes about as long as so many passes over its keys.
const SORT_PASSES: f64 = 30.0;

#[pyfunction]
pub(crate) fn count_bytes(data: &Records, as_bases: bool, options: Options<'_>) -> Result<Column> {
    let (runner, input) = (Runner::new(options)?, data.input()?);
    let counts = runner.run(data.scan_time(), |engine| match as_bases {
        true => count::bases(engine, input),
        false => count::bytes(engine, input),
    })?;
    Ok(Column::from(counts).signed())
}

/// The characters, their counts, and the 256 counts of invalid bytes.
#[pyfunction]
pub(crate) fn count_chars(data: &Records, options: Options<'_>) -> Result<[Column; 3]> {
    let (runner, input) = (Runner::new(options)?, data.input()?);
    let found = Arc::new(runner.run(data.scan_time(), |engine| count::chars(engine, input))?);
    Ok([
        Column::of(&found, |found| found.chars()).signed(),
        Column::of(&found, |found| found.counts()).signed(),
        Column::of(&found, |found| found.invalid()).signed(),
    ])
}

#[pyfunction]
pub(crate) fn count_values(values: &Array, options: Options<'_>) -> Result<[Column; 2]> {
    let job = options.set(Values::new(), "min_count", Values::min_count)?;
    let (runner, time) = (Runner::new(options)?, SORT_PASSES * values.scan_time());
    with_integers!(values, input => {
        let found = Arc::new(runner.run(time, |engine| job.count(engine, input))?);
        Ok([Column::of(&found, |one| one.values()), Column::of(&found, |one| one.counts()).signed()])
    })
}

#[pyfunction]
pub(crate) fn count_kmers(data: &Records, options: Options<'_>) -> Result<[Column; 2]> {
    let job = Kmers::new(options.take("k")?.unwrap_or(0))?
        .forward_only(options.flag("forward_only")?)
        .case_sensitive(options.flag("case_sensitive")?);
    let job = options.set(job, "min_count", Kmers::min_count)?;
    let (runner, input) = (Runner::new(options)?, data.input()?);
    let several = (data.__len__() > 1).then(|| data.on_host()).transpose()?;
    let found = Arc::new(runner.run(SORT_PASSES * data.scan_time(), |engine| {
        let Some(letters) = several else { return job.count(engine, input) };
        let mut lines = Vec::new();
        join_lines(letters, &data.offsets, &mut lines);
        job.count(engine, &lines)
    })?);
    Ok([Column::of(&found, |one| one.values()), Column::of(&found, |one| one.counts()).signed()])
}
