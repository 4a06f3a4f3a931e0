//! Whole processes on a file in the page cache: lanework, then its peers.

use std::io::Write;
use std::process::{Command as Process, Stdio};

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

    let contestant =
        |Command { run, columns, header }: &Command| {
            let mut words = run.split(' ');
            let name = words.next().context("an empty command")?;
            let own = std::env::var("LANEWORK").ok().filter(|_| name == "lanework");
            let mut process = Process::new(own.as_deref().unwrap_or(name));
            let words = words.map(|word| {
                if word == "PATTERNS" { patterns.path().as_os_str() } else { word.as_ref() }
            });
            process.args(words).arg(file.path()).stderr(Stdio::inherit());

            let (run, columns, header) = (run.clone(), columns.clone(), *header);
            let work = move || {
                let output = process.output().with_context(|| format!("cannot start {run}"))?;
                ensure!(output.status.success(), "{run} failed");
                Ok(output.stdout)
            };
            let answer = move |output: Vec<u8>| {
                let output = String::from_utf8_lossy(&output);
                let cells = output.lines().skip(header.into()).flat_map(|row| {
                    row.split(if row.contains('\t') { '\t' } else { ':' }).enumerate()
                });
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
