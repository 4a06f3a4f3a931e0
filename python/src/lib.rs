//! `lanework._core`, the native half of the Python package.
//!
//! The Python half turns whatever users pass into [`array::Array`]s and [`records::Records`], and
//! [`column::Column`]s into the arrays of their own library. This half checks the options, and runs
//! the operations without the interpreter's lock.

mod array;
mod column;
mod compare;
mod count;
mod error;
mod files;
mod find;
mod join;
mod options;
mod paint;
mod records;
mod runner;
mod runs;
mod score;
mod sudoku;

use pyo3::prelude::*;

/// The native half of lanework. Nothing here is for direct use.
#[pymodule]
mod _core {
    use std::ffi::OsString;

    use lanework::Mention;
    use pyo3::prelude::*;

    use crate::options::as_keyword;
    #[pymodule_export]
    use crate::{
        array::Array,
        column::Column,
        compare::{alignments, distance, distances, matrix, pairs},
        count::{count_bytes, count_chars, count_kmers, count_strings, count_values},
        error::{DamagedInputError, GpuError},
        files::{count_files, paint_files, paint_folder, write_rows},
        find::Finder,
        join::{Index, cluster},
        paint::paint,
        records::Records,
        runs::{gaps, letter_runs, step_runs},
        score::{is_scored, score_matrix, scored_alignments, scored_pairs},
        sudoku::{count_solutions, parse_puzzles, solve_puzzles},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        Mention::spell_with(as_keyword);
        Ok(())
    }

    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let code = py.detach(|| lanework::cli::main(arguments));
        Mention::spell_with(as_keyword);
        code
    }

    #[pyfunction]
    fn usable_gpus(py: Python<'_>) -> Vec<usize> {
        let gpus = py.detach(lanework::GpuInfo::list).unwrap_or_default();
        gpus.iter().filter(|gpu| gpu.obstacle.is_none()).map(|gpu| gpu.number).collect()
    }
}
