//! Edit distances and alignments.

use std::sync::{Arc, LazyLock};

use lanework::align::{Aligner, AlignerBuilder, Distances, Pairs};
use lanework::files::Compare;
use lanework::{Alphabet, Engine};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::column::Column;
use crate::error::{Result, invalid};
use crate::options::Options;
use crate::records::{Records, check_ascii};
use crate::runner::Runner;

/// Two strings of up to so many bytes take less time than Python's half of a call.
const SHORT: usize = 1024;

/// distance(target, query, *, device="auto", **options)
/// --
///
/// The edit distance of two strings, or of each pair from two lists.
///
/// A string or a list of one goes with every item of the other side. A distance above
/// `max_distance` is given as that plus one, and that of a pair with a null is null.
///
/// The options are `mode`, `max_distance`, `metric`, `alphabet`, `ignore_case`, `case_sensitive`,
/// `fold`, `strand` and `algorithm`.
#[pyfunction]
#[pyo3(signature = (target, query, **options), text_signature = None)]
pub(crate) fn distance<'py>(
    target: &Bound<'py, PyAny>,
    query: &Bound<'py, PyAny>,
    options: Option<&Bound<'py, PyDict>>,
) -> Result<Bound<'py, PyAny>> {
    static DEFAULTS: LazyLock<(Aligner, Engine)> =
        LazyLock::new(|| (Aligner::default(), Engine::cpu()));

    let py = target.py();
    let (Some(first), Some(second)) = (short(target), short(query)) else {
        let general = py.import("lanework._compare")?.getattr("distance")?;
        return Ok(general.call((target, query), options)?);
    };
    let distance = match options {
        None => DEFAULTS.0.distance(&DEFAULTS.1, first, second)?.unwrap_or_default(),
        Some(options) => {
            let options: Options<'_> = options.extract()?;
            options.refuse(&["min_similarity"])?;
            let job = Comparison::new(&options, true)?;
            check_ascii(job.alphabet, || first.is_ascii() && second.is_ascii())?;
            let compare = |engine: &Engine| job.aligner.distance(engine, first, second);
            Runner::new(options, None)?.run(0.0, compare)?.unwrap_or(job.too_far)
        }
    };
    let Ok(distance) = distance.into_pyobject(py);
    Ok(distance.into_any())
}

fn short<'a>(text: &'a Bound<'_, PyAny>) -> Option<&'a str> {
    text.cast::<PyString>().ok()?.to_str().ok().filter(|text| text.len() <= SHORT)
}

/// One for each pair.
#[pyfunction]
pub(crate) fn distances(
    targets: &Records,
    queries: &Records,
    options: Options<'_>,
) -> Result<Column> {
    options.refuse(&["min_similarity"])?;
    let (job, runner) = (
        Comparison::of(&options, [targets, queries])?,
        Runner::new(options, targets.gpu().or(queries.gpu()))?,
    );
    let sides = [targets.sequences()?, queries.sequences()?];
    runner.run(time(targets, queries), |engine| {
        let found = job.aligner.distances(engine, Pairs::zip(&sides[0], &sides[1]))?;
        let (count, places) = match sides[1].len() {
            1 => (sides[0].len(), found.targets()),
            queries => (queries, found.queries()),
        };
        if found.len() == count {
            return Ok(Column::of(&Arc::new(found), Distances::distances).signed());
        }
        let mut all = vec![job.too_far; count];
        for (place, distance) in places.to_host()?.into_iter().zip(found.distances().to_host()?) {
            all[place as usize] = distance;
        }
        Ok(Column::beside(targets.gpu().or(queries.gpu()), all)?.signed())
    })
}

/// A row for each query.
#[pyfunction]
pub(crate) fn matrix(targets: &Records, queries: &Records, options: Options<'_>) -> Result<Column> {
    let mut lengths = [targets, queries].into_iter().flat_map(|side| side.offsets.windows(2));
    if lengths.any(|ends| ends[1] - ends[0] > i32::MAX as u64) {
        return Err(invalid("the sequences of a matrix must each be below 2 GiB"));
    }
    let (job, runner) = (
        Comparison::of(&options, [targets, queries])?,
        Runner::new(options, targets.gpu().or(queries.gpu()))?,
    );
    let sides = [targets.sequences()?, queries.sequences()?];
    let fill = |engine: &Engine| job.aligner.matrix(engine, &sides[0], &sides[1]);
    Ok(Column::from(runner.run(time(targets, queries), fill)?).signed())
}

/// The [`columns`] of the pairs that are kept.
#[pyfunction]
pub(crate) fn pairs(
    targets: &Records,
    queries: Option<&Records>,
    options: Options<'_>,
) -> Result<[Column; 5]> {
    let (top, others) = (options.top()?, queries.unwrap_or(targets));
    let (job, runner) = (
        Comparison::of(&options, [targets, others])?,
        Runner::new(options, targets.gpu().or(others.gpu()))?,
    );
    let sides = [targets.sequences()?, others.sequences()?];
    let pairs = queries.map_or(Pairs::among(&sides[0]), |_| Pairs::all(&sides[0], &sides[1]));
    let pairs = top.into_iter().fold(pairs, Pairs::top);
    let compare = |engine: &Engine| job.aligner.distances(engine, pairs);
    runner.run(time(targets, others), compare).map(columns)
}

/// The targets, queries, distances and strands, and the bits of the similarities.
pub(crate) fn columns(found: Distances) -> [Column; 5] {
    let similarities = Vec::from_iter(found.similarities().iter().map(|share| share.to_bits()));
    let (found, similarities) = (Arc::new(found), lanework::Column::from(similarities).into());
    let numbers = [Distances::targets, Distances::queries, Distances::distances];
    let [target, query, distance] = numbers.map(|pick| Column::of(&found, pick).signed());
    [target, query, distance, Column::of(&found, Distances::strands), similarities]
}

/// For each pair within the limit: its place, distance, start, end and strand, and then the CIGARs.
#[pyfunction]
pub(crate) fn alignments(
    targets: &Records,
    queries: &Records,
    options: Options<'_>,
) -> Result<(Column, Vec<String>)> {
    let is_extended = options.flag("eqx")?;
    let (job, runner) = (
        Comparison::of(&options, [targets, queries])?,
        Runner::new(options, targets.gpu().or(queries.gpu()))?,
    );
    let sides = [targets.sequences()?, queries.sequences()?];
    runner.run(time(targets, queries), |engine| {
        let (mut rows, mut cigars) = (Vec::new(), Vec::new());
        for batch in job.aligner.stream_alignments(engine, Pairs::zip(&sides[0], &sides[1]))? {
            for one in batch? {
                let numbers =
                    [one.target().max(one.query()), one.distance(), one.start(), one.end()];
                rows.extend(numbers.map(|number| number as i64));
                rows.push(one.strand().into());
                cigars.push(if is_extended { one.extended_cigar() } else { one.cigar() });
            }
        }
        Ok((lanework::Column::from(rows).into(), cigars))
    })
}

pub(crate) struct Comparison {
    pub(crate) aligner: Aligner,
    pub(crate) alphabet: Alphabet,
    /// What stands for a distance above the limit.
    too_far: u64,
}

impl Comparison {
    fn new(options: &Options<'_>, is_text: bool) -> Result<Self> {
        let usual = if is_text { Alphabet::Text } else { Alphabet::Bytes };
        let alphabet = options.parse("alphabet")?.unwrap_or(usual);
        let mut job = Compare::new();
        (job.mode, job.strand) = (options.parse("mode")?, options.parse("strand")?);
        job.edit_options = job.edit_options.filled(options)?;
        let (limit, job) = (job.edit_options.max_distance, job.aligner()?.alphabet(alphabet));
        let job = options.ignores_case()?.into_iter().fold(job, AlignerBuilder::ignore_case);
        Ok(Self { aligner: job.build()?, alphabet, too_far: limit.unwrap_or(0).saturating_add(1) })
    }

    pub(crate) fn of(options: &Options<'_>, sides: [&Records; 2]) -> Result<Self> {
        let job = Self::new(options, sides.iter().any(|side| side.is_text && side.__len__() > 0))?;
        check_ascii(job.alphabet, || !sides.iter().any(|side| side.has_wide_letters()))?;
        Ok(job)
    }
}

/// The nanoseconds that the plainest method would take for all pairs.
pub(crate) fn time(targets: &Records, queries: &Records) -> f64 {
    let [first, second] =
        [targets, queries].map(|side| (side.bytes() + side.offsets.len() as u64) as f64);
    first * second
}
