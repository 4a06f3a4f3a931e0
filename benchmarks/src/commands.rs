//! Whole processes on a file in the page cache: lanework, then its peers.

use std::process::{Command as Process, Stdio};

use anyhow::{Context, Result, ensure};

use crate::Contestant;
use crate::workload::{Command, Workload};

/// The file's size, and each command's time.
pub fn race(workload: &Workload, bytes: &[u8]) -> Result<(usize, Vec<(String, f64)>)> {
    let mut file = tempfile::NamedTempFile::new()?;
    std::io::Write::write_all(&mut file, bytes)?;
    // Writing back in the background would take a core from whoever runs first.
    file.as_file().sync_all()?;

    let contestant = |Command { run, columns }: &Command| {
        let mut words = run.split(' ');
        let name = words.next().context("an empty command")?;
        let own = std::env::var("LANEWORK").ok().filter(|_| name == "lanework");
        let mut process = Process::new(own.as_deref().unwrap_or(name));
        process.args(words).arg(file.path()).stderr(Stdio::inherit());

        let (run, columns) = (run.clone(), columns.clone());
        let work = move || {
            let output = process.output().with_context(|| format!("cannot start {run}"))?;
            ensure!(output.status.success(), "{run} failed");
            Ok(output.stdout)
        };
        let answer = move |output: Vec<u8>| {
            let output = String::from_utf8_lossy(&output);
            let cells = output.lines().flat_map(|row| row.split(['\t', ':']).enumerate());
            cells
                .filter(|(column, _)| columns.contains(column))
                .map(|(_, cell)| Ok(cell.parse::<u64>()?))
                .sum()
        };
        Ok(Contestant::new(name, work, answer))
    };
    let contestants = workload.commands.iter().map(contestant).collect::<Result<_>>()?;
    Ok((bytes.len(), crate::race(&workload.name, workload.expected, contestants)?))
}
