//! The peers, which are programs in `peers/`. Each is given a job and a file with a target and a
//! query on alternate lines, or for a search with the targets, an empty line and the queries. Its
//! answer is the sum of the distances or the scores.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::NamedTempFile;

use super::Job;
use super::sequences::Side;
use crate::Contestant;
use crate::peers::{process, program};

/// The peers' own differ from it in B, Z and X.
const BLOSUM62: &str = "src/align/scored/data/BLOSUM62";

pub fn write_pairs(job: Job, [targets, queries]: &[Side; 2]) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    let mut writer = BufWriter::new(file.reopen()?);
    let lines: Vec<&[u8]> = match job {
        Job::Search => targets.iter().chain([&[][..]]).chain(queries.iter()).collect(),
        _ => targets.iter().zip(queries.iter()).flat_map(<[_; 2]>::from).collect(),
    };
    for sequence in lines {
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
        command = program("wfa2")?;
        command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive");
    }
    if matches!(name, "parasail" | "SSW") {
        command = program("local")?;
        command.arg(name);
    }
    command.arg(format!("{job:?}")).arg(pairs);
    if job == Job::Search {
        command.arg(BLOSUM62);
    }
    process(name, command)
}
