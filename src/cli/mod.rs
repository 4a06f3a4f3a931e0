//! The `lanework` program: flags in, a job out. It is here so that the Python package can carry
//! it, and is no part of the API.

mod amplicons;
mod arguments;
mod cluster;
mod common;
mod compare;
mod count;
mod engine;
mod find;
mod glob;
mod info;
mod note;
mod paint;
mod runs;
mod sudoku;
mod watch;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::{Error, Mention};
use arguments::{Arguments, Command};

const SUCCESS: u8 = 0;
const NOTHING_FOUND: u8 = 1;
const FAILURE: u8 = 2;

/// Runs the program on the standard streams, and gives its exit code. The first of the arguments is
/// the program's name.
///
/// ```
/// assert_eq!(lanework::cli::main(["lanework", "find", "-q", "needle", "-s", "haystack"]), 1);
/// ```
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    Mention::spell_with(Mention::as_flag);
    dispatch(arguments.into_iter().map(Into::into).collect())
}

fn dispatch(arguments: Vec<OsString>) -> u8 {
    let command = match Arguments::try_parse_from(&arguments) {
        Ok(arguments) => arguments.command,
        Err(message) => {
            _ = message.print();
            return if message.use_stderr() { FAILURE } else { SUCCESS };
        }
    };
    let checked =
        command.guarded_outputs().try_for_each(|output| glob::check_not_head(output, &arguments));
    match checked.and_then(|()| run(command)) {
        Ok(code) => code,
        // The reader has what it wanted.
        Err(error) if is_closed_pipe(&error) => SUCCESS,
        Err(error) => {
            match error.downcast_ref() {
                Some(Error::Several { errors }) => errors.iter().for_each(complain),
                _ => complain(&error),
            }
            FAILURE
        }
    }
}

fn complain(error: &impl Display) {
    _ = writeln!(io::stderr(), "lanework: {error}");
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(Error::Io { cause, .. }) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

fn run(command: Command) -> Result<u8> {
    let mut text = Vec::new();
    match command {
        Command::Count(arguments) => count::run(&arguments)?,
        Command::Find(arguments) => {
            if !find::run(&arguments)? {
                return Ok(NOTHING_FOUND);
            }
        }
        Command::Amplicons(arguments) => {
            if !amplicons::run(&arguments)? {
                return Ok(NOTHING_FOUND);
            }
        }
        Command::Runs(arguments) => runs::run(&arguments)?,
        Command::Distance(arguments) => compare::distance(&arguments)?,
        Command::Score(arguments) => compare::score(&arguments)?,
        Command::Align(arguments) => compare::align(&arguments)?,
        Command::Cluster(arguments) => cluster::run(&arguments)?,
        Command::Paint(arguments) => paint::run(&arguments)?,
        Command::Sudoku(arguments) => {
            if sudoku::run(&arguments)?.unsolvable > 0 {
                return Ok(NOTHING_FOUND);
            }
        }
        Command::Info => info::write(&mut text)?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Arguments::command(), "lanework", &mut text)
        }
        Command::Man => info::write_manual(&mut text)?,
    }
    io::stdout().write_all(&text).and_then(|()| io::stdout().flush())?;
    Ok(SUCCESS)
}
