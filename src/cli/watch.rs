//! What standard error shows of a job: its progress, its notes and its statistics.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};

use super::common::Common;
use super::engine::EngineFlags;
use super::note::note;
use crate::{Device, Engine, Monitor};

/// Shorter jobs show no bar.
const PATIENCE: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(100);

/// Runs a job on the engine that the flags ask for. `streams` says that it writes as it goes.
pub(super) fn watched<T>(
    flags: &Common,
    streams: bool,
    job: impl FnOnce(&Engine) -> crate::Result<T>,
) -> Result<T> {
    // A bar would be torn by rows that come to the same terminal.
    let shares_terminal = streams && flags.output_file().is_none() && io::stdout().is_terminal();
    watched_on(&flags.engine, shares_terminal, job)
}

pub(super) fn watched_on<T>(
    flags: &EngineFlags,
    shares_terminal: bool,
    job: impl FnOnce(&Engine) -> crate::Result<T>,
) -> Result<T> {
    let began = Instant::now();
    let engine = flags.build()?;
    let started = began.elapsed();

    let result = std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel();
        if io::stderr().is_terminal() && !shares_terminal {
            scope.spawn(|| show_progress(engine.monitor(), ended));
        }
        job(&engine)
    });

    engine.monitor().notes().iter().for_each(|words| note(words));
    let result = result?;
    if flags.stats {
        _ = io::stderr().write_all(stats(&engine, started, began.elapsed()).as_bytes());
    }
    Ok(result)
}

/// Draws a bar until the other end of `ended` is dropped.
fn show_progress(monitor: &Monitor, ended: mpsc::Receiver<()>) {
    if ended.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout) {
        return;
    }
    // Until something is read, the total is open, and a user may be typing the input.
    while monitor.progress().done == 0 {
        if ended.recv_timeout(REDRAW) != Err(RecvTimeoutError::Timeout) {
            return;
        }
    }
    let progress = monitor.progress();
    let template = match progress.total {
        Some(_) => "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
        None => "{spinner} {decimal_bytes}",
    };
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = ProgressBar::new(progress.total.unwrap_or(0))
        .with_style(style)
        .with_position(progress.done);
    bar.reset_eta();
    while ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
        bar.set_position(monitor.progress().done);
    }
    bar.finish_and_clear();
}

fn stats(engine: &Engine, started: Duration, elapsed: Duration) -> String {
    let (stats, input) = (engine.monitor().stats(), engine.monitor().progress().done);
    let mut lines = Vec::new();
    for (device, bytes) in stats.devices {
        let level =
            if device == Device::Cpu { format!(" ({})", engine.simd()) } else { String::new() };
        lines.push(("device".to_owned(), format!("{device}{level}, {}", DecimalBytes(bytes))));
    }
    lines.push((
        "threads".to_owned(),
        format!("up to {}; the stages' times are summed over them", engine.threads()),
    ));
    lines.push(("algorithm".to_owned(), stats.algorithms.join(", ")));
    lines.push(("start-up".to_owned(), format!("{started:.1?}")));
    lines.extend(
        stats.stages.iter().map(|(stage, time)| (stage.to_string(), format!("{time:.1?}"))),
    );
    let rate = DecimalBytes((input as f64 / elapsed.as_secs_f64()) as u64);
    lines.push((
        "throughput".to_owned(),
        format!("{rate}/s, {} in {elapsed:.1?}", DecimalBytes(input)),
    ));
    lines.push(("limit".to_owned(), stats.limit.to_string()));
    lines.iter().map(|(name, value)| format!("{name:<11}{value}\n")).collect()
}
