//! The `sudoku` command, and the entry of a puzzle by hand.

use std::io::{self, BufRead, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};

use super::common::Common;
use super::watch::watched;
use crate::files::{Inputs, Source, Sudoku, SudokuTally};
use crate::sudoku::{Grid, Solver};

const INSTRUCTIONS: &str = "Type the puzzle row by row, with 0 or . for a blank.";

#[derive(Args)]
#[command(
    mut_arg("alphabet", |flag| flag.hide(true)),
    mut_arg("case_sensitive", |flag| flag.hide(true)),
    mut_arg("kind", |flag| flag.hide(true))
)]
pub(super) struct SudokuArguments {
    /// Files of puzzles, as lines, CSV or grids; - for standard input; none to type one in
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Stop at any solution, without proving that it is the only one
    #[arg(long, conflicts_with_all = ["count", "limit"])]
    first: bool,

    /// Give each puzzle's number of solutions
    #[arg(short, long)]
    count: bool,

    /// With --count, stop at N solutions
    #[arg(long, value_name = "N", default_value = "1000000", requires = "count", value_parser = value_parser!(u64).range(1..))]
    limit: u64,

    #[command(flatten)]
    pub(super) common: Common,
}

pub(super) fn run(arguments: &SudokuArguments) -> Result<SudokuTally> {
    let SudokuArguments { files, first, count, limit, common } = arguments;
    let job = Sudoku::new(Solver::new().first(*first));
    let job = if *count { job.count(*limit) } else { job };
    let output = common.output()?;
    let inputs = match files.is_empty() && !common.has_other_input() && io::stdin().is_terminal() {
        true => {
            // Nobody should type nine rows to learn that there is no GPU.
            common.engine.build()?;
            Inputs::new([Source::bytes(ask()?.to_string())])
        }
        false => common.inputs(files)?,
    };
    watched(common, true, |engine| job.run(engine, &inputs, output))
}

/// Asks on standard error, so that standard output has only the answer.
fn ask() -> Result<Grid> {
    let (mut terminal, mut rows) = (io::stderr(), String::new());
    writeln!(terminal, "{INSTRUCTIONS}")?;
    while rows.len() < 81 {
        write!(terminal, "Row {}: ", rows.len() / 9 + 1)?;
        let mut line = Vec::new();
        if io::stdin().lock().read_until(b'\n', &mut line)? == 0 {
            writeln!(terminal)?;
        }
        ensure!(!line.is_empty(), "the puzzle ends after {} of its 9 rows", rows.len() / 9);

        let is_drawing = |char: char| char.is_whitespace() || ",|│".contains(char);
        let row = String::from_utf8_lossy(&line).replace(is_drawing, "");
        let is_rule = !row.contains(char::is_alphanumeric) && row.contains(['-', '─']);
        let parsed = match row.chars().count() {
            cells if cells == 0 || is_rule => continue,
            81 if rows.is_empty() => row.parse::<Grid>(),
            9 => row.repeat(9).parse(),
            cells => {
                writeln!(terminal, "A row has 9 cells, not {cells}. Type that row again.")?;
                continue;
            }
        };
        match parsed {
            Ok(_) => rows += &row,
            Err(error) => writeln!(terminal, "{error}. Type that row again.")?,
        }
    }
    // What else was pasted, such as a grid's last rule, must not reach the shell.
    #[cfg(unix)]
    // SAFETY: the call takes no memory.
    unsafe {
        libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH)
    };
    Ok(rows.parse()?)
}
