//! The jobs over files.

use std::path::PathBuf;

use lanework::Engine;
use lanework::files::{
    self, Compare, Count, Find, Format, Inputs, Output, Paint, Pairing, Patterns, Report, Runs,
    Shard, Source, Sudoku, Symbol,
};
use lanework::sudoku::Solver;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::column::Column;
use crate::error::{Exception, Result, invalid};
use crate::options::Options;
use crate::paint::brush;
use crate::runner::{Runner, UNKNOWN};

/// A job that writes rows.
type Job = Box<dyn Fn(&Engine, &Inputs, Output<'_>) -> lanework::Result<()> + Sync>;

/// Runs the job of this name. Without an `output` it gives the rows in TSV, and the longest's size.
#[pyfunction]
pub(crate) fn write_rows(
    name: &str,
    paths: Vec<PathBuf>,
    options: Options<'_>,
) -> Result<Option<(Column, usize)>> {
    let path: Option<PathBuf> = options.take("output")?;
    let job: Job = match name {
        "count" => {
            let job = count(&options)?;
            Box::new(move |engine, inputs, output| job.run(engine, inputs, output))
        }
        "spectrum" => {
            let job = count(&options)?;
            Box::new(move |engine, inputs, output| job.spectrum(engine, inputs)?.write(output))
        }
        "composition" => Box::new(files::composition),
        "find" => find(&options, path.is_some())?,
        "runs" => runs(&options)?,
        "distance" | "align" => compare(&options, name == "align")?,
        _ => sudoku(&options)?,
    };
    let inputs = inputs(paths, &options)?;
    let Some(path) = path else {
        return Runner::new(options, None)?.run(UNKNOWN, |engine| {
            let mut rows = Vec::new();
            job(engine, &inputs, Output::writer(&mut rows).format(Format::Tsv).header(true))?;
            let longest = rows.split(|&byte| byte == b'\n').map(<[u8]>::len).max().unwrap_or(0);
            Ok(Some((lanework::Column::from(rows).into(), longest)))
        });
    };
    let (format, no_header) = (options.parse("format")?, options.flag("no_header")?);
    Runner::new(options, None)?.run(UNKNOWN, |engine| {
        let output = format.into_iter().fold(Output::file(path)?, Output::format);
        job(engine, &inputs, if no_header { output.header(false) } else { output }).map(|()| None)
    })
}

#[pyfunction]
pub(crate) fn count_files<'py>(
    paths: Vec<PathBuf>,
    options: Options<'py>,
) -> Result<Bound<'py, PyDict>> {
    let (py, job, inputs) = (options.py(), count(&options)?, inputs(paths, &options)?);
    let counts = Runner::new(options, None)?.run(UNKNOWN, |engine| job.counts(engine, &inputs))?;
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
    let inputs = Inputs::new(paths.into_iter().map(Source::path));
    let inputs = options.set(inputs, "case_sensitive", Inputs::case_sensitive)?;
    let inputs = inputs.eof_check(!options.flag("no_eof_check")?);
    let inputs = options.parse("kind")?.into_iter().fold(inputs, Inputs::kind);
    let inputs = options.parse("dtype")?.into_iter().fold(inputs, Inputs::dtype);
    let mut inputs = options.parse("alphabet")?.into_iter().fold(inputs, Inputs::alphabet);
    if let Some(column) = options.take::<Bound<'_, PyAny>>("column")? {
        inputs = inputs.column(column.to_string());
    }
    if let Some(label) = options.take::<String>("encoding")? {
        inputs = inputs.encoding(&label)?;
    }
    if let Some((number, count)) = options.take("shard")? {
        inputs = inputs.shard(Shard::new(number, count)?);
    }
    Ok(inputs)
}

fn count(options: &Options<'_>) -> Result<Count> {
    let job = Count::new().forward_only(options.flag("forward_only")?);
    let job = options.parse("by")?.into_iter().fold(job, Count::by);
    let job = options.set(job, "kmers", Count::kmers)?;
    let job = options.set(job, "min_count", Count::min_count)?;
    let job = options.set(job, "top", Count::top)?;
    options.set::<_, PathBuf>(job, "temp_dir", Count::temp_dir)
}

fn find(options: &Options<'_>, has_output: bool) -> Result<Job> {
    let named: Vec<(Vec<u8>, Vec<u8>)> = options.take("patterns")?.unwrap_or_default();
    let patterns = named.iter().fold(Patterns::new(), |all, (name, one)| all.named(name, one));
    let file = options.take::<PathBuf>("pattern_file")?.map(Source::path);
    let report = match (options.flag("_count")?, options.flag("lines")?, options.flag("records")?) {
        (false, false, false) => Report::Hits,
        (true, false, false) => Report::Count,
        (false, true, false) if has_output => Report::Lines,
        (false, false, true) if has_output => Report::Records,
        _ => return Err(invalid("lines and records exclude each other, and need an output")),
    };
    let ignores_case = options.ignores_case()?;
    options.put("case_sensitive", ignores_case == Some(false))?;
    let job = Find::new(file.into_iter().fold(patterns, Patterns::file))
        .report(report)
        .invert(options.flag("invert")?)
        .all_ends(options.flag("all_ends")?)
        .ignore_case(ignores_case == Some(true))
        .overlap(!options.flag("no_overlap")?);
    let job = options.parse("strand")?.into_iter().fold(job, Find::strands);
    let job = options.set(job, "mismatches", Find::max_mismatches)?;
    let job = options.set(job, "max_edits", Find::max_edits)?;
    let job = options.set::<_, String>(job, "pam", Find::pam)?;
    let job = options.set(job, "max_count", Find::limit)?;
    Ok(Box::new(move |engine, inputs, output| job.run(engine, inputs, output).map(drop)))
}

fn runs(options: &Options<'_>) -> Result<Job> {
    let job =
        options.set(Runs::new().gaps(options.flag("gaps")?), "min_length", Runs::min_length)?;
    let job = options.steps()?.into_iter().fold(job, Runs::steps);
    let job = options.letter()?.into_iter().fold(job, Runs::of);
    Ok(Box::new(move |engine, inputs, output| job.run(engine, inputs, output)))
}

fn compare(options: &Options<'_>, aligns: bool) -> Result<Job> {
    let pairing = match (options.flag("all_pairs")?, options.flag("interleaved")?) {
        (true, true) => return Err(invalid("all_pairs and interleaved exclude each other")),
        (true, false) => Pairing::All,
        (false, true) => Pairing::Interleaved,
        (false, false) => Pairing::Matched,
    };
    let job = Compare::new()
        .pairing(pairing)
        .algorithm(options.parse("algorithm")?.unwrap_or_default())
        .extended_cigar(aligns && options.flag("eqx")?);
    let job = options.parse("mode")?.into_iter().fold(job, Compare::mode);
    let job = options.parse("strand")?.into_iter().fold(job, Compare::strands);
    let job = options.top()?.into_iter().fold(job, Compare::top);
    let job = options.set(job, "max_distance", Compare::max_distance)?;
    let run = if aligns { Compare::alignments } else { Compare::distances };
    Ok(Box::new(move |engine, inputs, output| run(&job, engine, inputs, output)))
}

fn sudoku(options: &Options<'_>) -> Result<Job> {
    let job = Sudoku::new(Solver::new().first(options.flag("first")?));
    let job = options.set(job, "limit", Sudoku::count)?;
    Ok(Box::new(move |engine, inputs, output| job.run(engine, inputs, output).map(drop)))
}

fn paint(options: &Options<'_>) -> Result<Paint> {
    let job = options.set(Paint::new(brush(options)?), "quality", Paint::quality)?;
    let job = job.force(options.flag("force")?);
    Ok(options.parse("format")?.into_iter().fold(job, Paint::format))
}
