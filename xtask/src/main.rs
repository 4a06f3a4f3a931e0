//! Development tasks, run as `cargo xtask TASK`.

mod bundle;
mod chart;
mod nvrtc;
mod ptx;
mod twins;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK
  ptx [--check]      compile the CUDA kernels into ptx/, or check that it is current
  bench [FILTER...]  run the benchmarks whose names hold a filter, beside their peers
  chart [--check]    draw the ratios of docs/performance.md, or check that their chart is current
  gpu-bundle         pack tests and benchmarks into gpu-bundle/, for a machine without Rust";

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace")?;
    std::env::set_current_dir(root)?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ptx"] => ptx::write(),
        ["ptx", "--check"] => ptx::check(),
        ["bench", ref filters @ ..] => {
            bundle::build_benchmarks()?;
            bundle::build_native_peers()?;
            let mut bench = Command::new(bundle::BENCH);
            output(bench.args(filters).env("LANEWORK", bundle::PROGRAM).stdout(Stdio::inherit()))?;
            Ok(())
        }
        ["chart"] => chart::write(),
        ["chart", "--check"] => chart::check(),
        ["gpu-bundle"] => bundle::pack(),
        _ => bail!("{USAGE}"),
    }
}

/// Runs a command to success, and returns what it printed.
fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
