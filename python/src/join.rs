//! Indexes and clusters.

use lanework::align::{self, Method};
use pyo3::prelude::*;

use crate::array::Array;
use crate::column::Column;
use crate::compare::{Comparison, columns, time};
use crate::error::Result;
use crate::options::Options;
use crate::records::{Records, check_ascii};
use crate::runner::{Runner, UNKNOWN};

#[pyclass(frozen, module = "lanework._core")]
pub(crate) struct Index {
    index: align::Index,
    alphabet: lanework::Alphabet,
    /// About the nanoseconds for each byte of a query, at worst.
    bytes: f64,
}

#[pymethods]
impl Index {
    #[new]
    fn new(targets: &Records, options: Options<'_>) -> Result<Self> {
        let (job, sequences) = (Comparison::of(&options, [targets; 2])?, targets.sequences()?);
        let build = |engine: &_| align::Index::new(engine, &job.aligner, &sequences);
        let index = Runner::new(options, targets.gpu())?.run(UNKNOWN, build)?;
        Ok(Self { index, alphabet: job.alphabet, bytes: targets.bytes() as f64 })
    }

    fn pairs(&self, queries: &Records, options: Options<'_>) -> Result<[Column; 5]> {
        check_ascii(self.alphabet, || !queries.has_wide_letters())?;
        let (top, sequences) = (options.top()?, queries.sequences()?);
        let search = |engine: &_| match top {
            Some(top) => self.index.nearest(engine, &sequences, top),
            None => self.index.distances(engine, &sequences),
        };
        let time = self.bytes * queries.bytes() as f64 / 100.0;
        Runner::new(options, queries.gpu())?.run(time, search).map(columns)
    }
}

/// Each row's representative.
#[pyfunction]
pub(crate) fn cluster(
    rows: &Records,
    counts: Option<&Array>,
    options: Options<'_>,
) -> Result<Column> {
    let (job, sequences) = (Comparison::of(&options, [rows; 2])?, rows.sequences()?);
    let method: Method = options.parse("method")?.unwrap_or_default();
    let counts = counts.map(Array::slice::<u64>).transpose()?.flatten();
    let group = |engine: &_| job.aligner.clusters(engine, &sequences, counts, method);
    let clusters = Runner::new(options, rows.gpu())?.run(time(rows, rows), group)?;
    Ok(Column::from(lanework::Column::from(clusters.representatives)).signed())
}
