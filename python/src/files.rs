//! The jobs over files.

use std::path::PathBuf;

use lanework::Engine;
use lanework::files::{
    self, Amplicons, Batch, BatchColumn, Cluster, Compare, Count, Find, Inputs, Output, Paint,
    Pairing, Patterns, Report, Runs, Source, Sudoku, Symbol, Values, Windows,
};
use lanework::sudoku::Solver;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::column::{Column, Integer};
use crate::count::string_counts;
use crate::error::{Exception, Result, invalid};
use crate::options::Options;
use crate::paint::brush;
use crate::runner::{Runner, UNKNOWN};

/// Writes a job's rows.
type Run = Box<dyn Fn(&Engine, &Inputs, Output<'_>) -> lanework::Result<()> + Sync>;

/// Runs the job of this name. Its rows go to the path `output`, or to the function `_receiver`, which
/// takes each batch as a list of [`buffers`].
#[pyfunction]
pub(crate) fn write_rows(name: &str, paths: Vec<PathBuf>, options: Options<'_>) -> Result<()> {
    let (receiver, path) =
        (options.take::<Py<PyAny>>("_receiver")?, options.take::<PathBuf>("output")?);
    let job: Run = match name {
        "count" => {
            let job = Count::new().filled(&options)?;
            Box::new(move |engine, inputs, output| job.run(engine, inputs, output))
        }
        "spectrum" => {
            let job = Count::new().filled(&options)?;
            Box::new(move |engine, inputs, output| job.spectrum(engine, inputs)?.write(output))
        }
        "composition" => match options.take("window")?.map(Windows::new) {
            Some(job) => Box::new(move |engine, inputs, output| job.run(engine, inputs, output)),
            None => Box::new(files::composition),
        },
        "summary" => Box::new(files::summary),
        "find" => find(&options, path.is_some())?,
        "amplicons" => {
            let pairs: Vec<[Vec<u8>; 3]> = options.take("pairs")?.unwrap_or_default();
            let add = |job: Amplicons, [name, forward, reverse]: [Vec<u8>; 3]| {
                job.pair(name, forward, reverse)
            };
            let job = pairs.into_iter().fold(Amplicons::new().filled(&options)?, add);
            let job = options
                .take::<PathBuf>("sheet")?
                .map(Source::path)
                .into_iter()
                .fold(job, Amplicons::sheet);
            Box::new(move |engine, inputs, output| job.run(engine, inputs, output).map(drop))
        }
        "runs" => {
            let job = Runs::new().filled(&options)?;
            Box::new(move |engine, inputs, output| job.run(engine, inputs, output))
        }
        "cluster" => {
            let job = Cluster::default().filled(&options)?;
            Box::new(move |engine, inputs, output| job.run(engine, inputs, output))
        }
        "distance" | "score" | "align" => compare(&options, name)?,
        _ => sudoku(&options)?,
    };
    let inputs = inputs(paths, &options)?;
    if let Some(receiver) = receiver {
        let receive = |batch: Batch| {
            let columns = Vec::from_iter(batch.columns.into_iter().map(buffers));
            Ok(Python::attach(|py| receiver.call1(py, (batch.len, columns)).map(drop))?)
        };
        return Runner::new(options, None)?
            .run(UNKNOWN, |engine| job(engine, &inputs, Output::batches(receive)));
    }
    let path = path.ok_or_else(|| invalid("there is no output"))?;
    let (format, no_header) = (options.parse("format")?, options.flag("no_header")?);
    Runner::new(options, None)?.run(UNKNOWN, |engine| {
        let output = format.into_iter().fold(Output::file(path)?, Output::format);
        job(engine, &inputs, if no_header { output.header(false) } else { output })
    })
}

/// A column's name, its type in Arrow, its buffers and its rows that are null.
fn buffers(column: BatchColumn) -> (&'static str, &'static str, Vec<Column>, Vec<u64>) {
    fn buffer<T: Integer>(values: Vec<T>) -> Column {
        lanework::Column::from(values).into()
    }
    let (arrow_type, buffers) = match column.values {
        Values::Signed(values) => ("int64", vec![buffer(values)]),
        Values::Unsigned(values) => ("uint64", vec![buffer(values)]),
        Values::Dates(values) => ("date32", vec![buffer(values)]),
        Values::Fractions(values) => {
            ("double", vec![buffer(values.into_iter().map(f64::to_bits).collect())])
        }
        Values::Flags(values) => ("bool", vec![buffer(values.into_iter().map(u8::from).collect())]),
        Values::Texts { offsets, bytes } => ("large_string", vec![buffer(offsets), buffer(bytes)]),
        _ => unreachable!("the extension is built with its library"),
    };
    (column.name, arrow_type, buffers, column.missing)
}

#[pyfunction]
pub(crate) fn count_files<'py>(
    paths: Vec<PathBuf>,
    options: Options<'py>,
) -> Result<Bound<'py, PyDict>> {
    let (py, job, inputs) =
        (options.py(), Count::new().filled(&options)?, inputs(paths, &options)?);
    let runner = Runner::new(options, None)?;
    if job.is_of_strings() {
        let counts = runner.run(UNKNOWN, |engine| job.strings(engine, &inputs))?;
        return string_counts(
            py,
            counts.rows().iter().map(|(string, count)| (&string[..], *count)),
            true,
        );
    }
    let counts = runner.run(UNKNOWN, |engine| job.counts(engine, &inputs))?;
    let rows = PyDict::new(py);
    for &(symbol, count) in counts.rows() {
        let key = match symbol {
            Symbol::Char(char) => char.into_bound_py_any(py),
            Symbol::Invalid(byte) => PyBytes::new(py, &[byte]).into_bound_py_any(py),
            Symbol::Byte(byte) => byte.into_bound_py_any(py),
            Symbol::Integer(number) => number.into_bound_py_any(py),
            _ => symbol.to_string().into_bound_py_any(py),
        };
        py.check_signals().and_then(|()| rows.set_item(key?, count))?;
    }
    Ok(rows)
}

#[pyfunction]
pub(crate) fn paint_files(input: PathBuf, output: PathBuf, options: Options<'_>) -> Result<()> {
    let (job, comparison) = (paint(&options)?, options.take::<PathBuf>("compare")?);
    Runner::new(options, None)?.run(UNKNOWN, |engine| {
        let (input, output) = (Source::path(input), Output::file(output)?);
        match comparison {
            Some(path) => job.run_and_compare(engine, &input, output, Output::file(path)?),
            None => job.run(engine, &input, output),
        }
    })
}

/// The errors of the files that could not be painted.
#[pyfunction]
pub(crate) fn paint_folder(
    inputs: Vec<PathBuf>,
    folder: PathBuf,
    options: Options<'_>,
) -> Result<Vec<PyErr>> {
    let job = paint(&options)?;
    let outcomes =
        Runner::new(options, None)?.run(UNKNOWN, |engine| job.batch(engine, &inputs, &folder))?;
    Ok(outcomes.into_iter().filter_map(|one| Some(Exception::from(one.err()?).into())).collect())
}

fn inputs(paths: Vec<PathBuf>, options: &Options<'_>) -> Result<Inputs> {
    let inputs = Inputs::new(paths.into_iter().map(Source::path)).filled(options)?;
    Ok(options
        .take::<String>("encoding")?
        .as_deref()
        .into_iter()
        .try_fold(inputs, Inputs::encoding)?)
}

fn find(options: &Options<'_>, has_output: bool) -> Result<Run> {
    let named: Vec<(Vec<u8>, Vec<u8>)> = options.take("patterns")?.unwrap_or_default();
    let patterns = named.iter().fold(Patterns::new(), |all, (name, one)| all.named(name, one));
    let file = options.take::<PathBuf>("pattern_file")?.map(Source::path);
    let reports = [
        ("_count", Report::Count),
        ("files_with_matches", Report::Files),
        ("lines", Report::Lines),
        ("records", Report::Records),
    ];
    let mut report = Report::Hits;
    for (name, own) in reports {
        if options.flag(name)? && std::mem::replace(&mut report, own) != Report::Hits {
            return Err(invalid(
                "counts, files_with_matches, lines and records exclude each other",
            ));
        }
    }
    let ignores_case = options.ignores_case()?;
    options.put("case_sensitive", ignores_case == Some(false))?;
    let job = Find::new(file.into_iter().fold(patterns, Patterns::file));
    let job = job.report(report).ignore_case(ignores_case == Some(true)).filled(options)?;
    let has_context = job.context.or(job.before_context).or(job.after_context).is_some();
    let is_text = has_context || matches!(report, Report::Lines | Report::Records);
    if is_text && job.split.is_none() && !has_output {
        return Err(invalid("lines and records need an output"));
    }
    let second = options.take::<PathBuf>("output2")?;
    if second.is_some() && !job.paired {
        return Err(invalid("output2 needs paired=True"));
    }
    Ok(Box::new(move |engine, inputs, output| match &second {
        Some(path) => job.run_pairs(engine, inputs, [output, Output::file(path)?]).map(drop),
        None => job.run(engine, inputs, output).map(drop),
    }))
}

fn compare(options: &Options<'_>, name: &str) -> Result<Run> {
    let pairing = match (options.flag("all_pairs")?, options.flag("interleaved")?) {
        (true, true) => return Err(invalid("all_pairs and interleaved exclude each other")),
        (true, false) => Pairing::All,
        (false, true) => Pairing::Interleaved,
        (false, false) => Pairing::Matched,
    };
    let job = options.top()?.into_iter().fold(Compare::new().pairing(pairing), Compare::top);
    options.refuse(if name == "align" { &[] } else { &["eqx"] })?;
    let job = job.filled(options)?;
    let run = match name {
        "align" => Compare::alignments,
        "score" => Compare::scores,
        _ => Compare::distances,
    };
    Ok(Box::new(move |engine, inputs, output| run(&job, engine, inputs, output)))
}

fn sudoku(options: &Options<'_>) -> Result<Run> {
    let job = Sudoku::new(Solver::new().first(options.flag("first")?)).filled(options)?;
    Ok(Box::new(move |engine, inputs, output| job.run(engine, inputs, output).map(drop)))
}

fn paint(options: &Options<'_>) -> Result<Paint> {
    Paint::new(brush(options)?).filled(options)
}
