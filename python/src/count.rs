//! Counts of bytes, characters, integers, k-mers and strings.

use std::cmp::Reverse;
use std::sync::Arc;

use lanework::count::{self, Kmers, Split, Strings, ValueCounts, Values};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::array::{Array, with_integers};
use crate::column::Column;
use crate::error::Result;
use crate::options::Options;
use crate::records::Records;
use crate::runner::Runner;

/// A sort takes about as long as so many passes over its keys.
const SORT_PASSES: f64 = 30.0;

#[pyfunction]
pub(crate) fn count_bytes(data: &Records, as_bases: bool, options: Options<'_>) -> Result<Column> {
    let (runner, input) = (Runner::new(options, data.gpu())?, data.input()?);
    let counts = runner.run(data.scan_time(), |engine| match as_bases {
        true => count::bases(engine, input),
        false => count::bytes(engine, input),
    })?;
    Ok(Column::from(counts).signed())
}

/// The characters, their counts, and the 256 counts of invalid bytes.
#[pyfunction]
pub(crate) fn count_chars(data: &Records, options: Options<'_>) -> Result<[Column; 3]> {
    let (runner, input) = (Runner::new(options, data.gpu())?, data.input()?);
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
    let (runner, time) = (Runner::new(options, values.gpu)?, SORT_PASSES * values.scan_time());
    with_integers!(values, input => {
        let found = Arc::new(runner.run(time, |engine| job.count(engine, input))?);
        Ok([Column::of(&found, |one| one.values()), Column::of(&found, |one| one.counts()).signed()])
    })
}

#[pyfunction]
pub(crate) fn count_strings<'py>(
    data: &Records,
    by: &str,
    options: Options<'py>,
) -> Result<Bound<'py, PyDict>> {
    let job = Strings::new().ignore_case(options.flag("ignore_case")?);
    let job =
        options.set(options.set(job, "min_count", Strings::min_count)?, "top", Strings::top)?;
    let (py, runner, input) = (options.py(), Runner::new(options, data.gpu())?, data.input()?);
    let found = runner.run(SORT_PASSES * data.scan_time(), |engine| match by {
        "value" => job.count_values(engine, input, &data.offsets),
        "line" => job.count(engine, input, Split::Lines),
        _ => job.count(engine, input, Split::Words),
    })?;
    string_counts(py, found.iter(), data.is_text)
}

/// A key is a `str` if it is valid and `is_text`, and else `bytes`.
pub(crate) fn string_counts<'py, 'a>(
    py: Python<'py>,
    rows: impl Iterator<Item = (&'a [u8], u64)>,
    is_text: bool,
) -> Result<Bound<'py, PyDict>> {
    let counts = PyDict::new(py);
    for (string, count) in rows {
        py.check_signals()?;
        match str::from_utf8(string).ok().filter(|_| is_text) {
            Some(text) => counts.set_item(text, count),
            None => counts.set_item(PyBytes::new(py, string), count),
        }?;
    }
    Ok(counts)
}

#[pyfunction]
pub(crate) fn count_kmers(data: &Records, options: Options<'_>) -> Result<[Column; 2]> {
    let job = Kmers::new(options.take("k")?.unwrap_or(0))?
        .forward_only(options.flag("forward_only")?)
        .ignore_case(!options.flag("case_sensitive")?);
    let job = options.set(job, "min_count", Kmers::min_count)?;
    let top = options.top()?;
    let (runner, input) = (Runner::new(options, data.gpu())?, data.input()?);
    runner.run(SORT_PASSES * data.scan_time(), |engine| {
        let found = Arc::new(job.count(engine, input)?);
        let Some(top) = top else {
            return Ok([
                Column::of(&found, ValueCounts::values),
                Column::of(&found, ValueCounts::counts).signed(),
            ]);
        };
        let counts = found.counts().to_host()?.into_iter().map(Reverse);
        let mut rows: Vec<_> = counts.zip(found.values().to_host()?).collect();
        if top < rows.len() {
            rows.select_nth_unstable(top);
            rows.truncate(top);
        }
        rows.sort_unstable();
        let (codes, counts) =
            rows.into_iter().map(|(Reverse(count), code)| (code, count as i64)).unzip();
        Ok([Column::beside::<u64>(data.gpu(), codes)?, Column::beside::<i64>(data.gpu(), counts)?])
    })
}
