//! The peers, which are programs in `peers/`. Each is given a job and a file with a target and a
//! query on alternate lines. For each line of its input it does the job once, and prints the sum of
//! the distances and the seconds that it took, without reading or setting up.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::Job;
use super::sequences::Side;
use crate::Contestant;

pub fn write_pairs([targets, queries]: &[Side; 2]) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    let mut writer = BufWriter::new(file.reopen()?);
    for sequence in targets.iter().zip(queries.iter()).flat_map(<[_; 2]>::from) {
        writer.write_all(sequence)?;
        writer.write_all(b"\n")?;
    }
    writer.flush()?;
    Ok(file)
}

pub fn start<'a>(name: &str, job: Job, pairs: &Path, threads: usize) -> Result<Contestant<'a>> {
    let mut command = Command::new("python3");
    command.args(["-c", include_str!("../../peers/edits.py"), name]);
    if name == "WFA2" {
        command = Command::new(std::env::current_exe()?.with_file_name("wfa2"));
        command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive");
    }
    command.arg(format!("{job:?}")).arg(pairs).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
    let mut lines = BufReader::new(child.stdout.take().context("no pipe")?).lines();
    let complaint = format!("{name} gave no answer");
    lines.next().context(complaint.clone())??;
    let run = move || {
        writeln!(child.stdin.as_mut().context("no pipe")?)?;
        let line = lines.next().context(complaint.clone())??;
        let (answer, seconds) = line.split_once(' ').context(complaint.clone())?;
        Ok((answer.parse()?, seconds.parse()?))
    };
    Ok(Contestant { name: name.to_owned(), run: Box::new(run) })
}
