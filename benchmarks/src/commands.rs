//! Whole processes on a file in the page cache: lanework, then its peers.

use std::io::Write;
use std::process::Command as Process;

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};

use crate::Contestant;
use crate::corpus::Text;
use crate::peers::file_of;
use crate::workload::{Command, Workload};

/// The text's size, and each command's time.
pub fn race(
    workload: &Workload,
    Text { bytes, patterns }: &Text,
) -> Result<(usize, Vec<(String, f64)>)> {
    let file = if workload.gzip {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(bytes)?;
        file_of(&encoder.finish()?)?
    } else {
        file_of(bytes)?
    };
    let patterns = file_of(&patterns.join(&b'\n'))?;

    let folder = tempfile::tempdir()?;

    let contestant = |Command { run, columns, header, rows }: &Command| {
        let mut words = run.split(' ');
        let name = words.next().context("an empty command")?;
        let own =
            std::env::var_os("LANEWORK").filter(|_| name == "lanework").map(std::path::absolute);
        let mut process = Process::new(own.transpose()?.unwrap_or(name.into()));
        let words = words.chain((!run.contains("FILE")).then_some("FILE")).map(|word| match word {
            "FILE" => file.path().as_os_str(),
            "PATTERNS" => patterns.path().as_os_str(),
            _ => word.as_ref(),
        });
        process.args(words).current_dir(&folder);

        let (run, columns, header, rows) = (run.clone(), columns.clone(), *header, rows.clone());
        let work = move || {
            let output = process.output().with_context(|| format!("cannot start {run}"))?;
            ensure!(
                output.status.success(),
                "{run} failed: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            Ok(output.stdout)
        };
        let answer = move |output: Vec<u8>| {
            let output = String::from_utf8_lossy(&output);
            let cells =
                output.lines().skip(header.into()).filter(|row| row.contains(&rows)).flat_map(
                    |row| row.split(if row.contains('\t') { '\t' } else { ':' }).enumerate(),
                );
            cells
                .filter(|(column, _)| columns.contains(column))
                .map(|(_, cell)| Ok(cell.trim().parse::<u64>()?))
                .sum()
        };
        Ok(Contestant::new(name, work, answer))
    };
    let contestants = workload.commands.iter().map(contestant).collect::<Result<_>>()?;
    Ok((bytes.len(), crate::race(&workload.name, workload.expected, contestants)?))
}
