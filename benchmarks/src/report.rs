//! The results as a Markdown table, a row as each arrives.

use anyhow::Result;
use lanework::{Engine, GpuInfo};

use crate::workload::{Place, Target, Workload};

pub fn machine(bandwidth: Option<f64>) -> Result<()> {
    println!("CPU: {} threads, {}", Engine::cpu().threads(), Place::Cpu.engine()?.simd());
    if let Ok(gpus) = GpuInfo::list() {
        let reads = bandwidth.map(|bandwidth| format!(", reads {} GB/s", figure(bandwidth / 1e9)));
        println!("GPU: {}{}", gpus[0].name, reads.unwrap_or_default());
    }
    Ok(())
}

pub fn header(unit: &str) {
    println!("\n| workload | {unit} | peers, {unit} | result | target |\n|---|--:|---|---|---|");
}

/// What was measured, its target, its unit, and whether more is better.
type Measure = (Option<f64>, Option<f64>, &'static str, bool);

/// `times` has lanework's first.
pub fn rate_row(
    workload: &Workload,
    bytes: usize,
    times: &[(String, f64)],
    bandwidth: Option<f64>,
) {
    let (rate, target) = (|seconds: f64| bytes as f64 / seconds / 1e9, &workload.target);
    let bandwidth = bandwidth.filter(|_| workload.place == Place::Resident);
    let measures = [
        (
            bandwidth.map(|bandwidth| 100.0 * rate(times[0].1) * 1e9 / bandwidth),
            target.share,
            "%",
            true,
        ),
        (target.rate.map(|_| rate(times[0].1)), target.rate, " GB/s", true),
    ];
    row(&workload.name, target, times, rate, &measures);
}

/// `cells` are those of all the matrices, for a target that is a rate.
pub fn milliseconds_row(name: &str, target: &Target, cells: f64, times: &[(String, f64)]) {
    let rate = (target.rate.map(|_| cells / times[0].1 / 1e12), target.rate, " Tcells/s", true);
    row(name, target, times, |seconds| seconds * 1e3, &[rate]);
}

/// For work on so many `items`, whose rate has this unit.
pub fn items_row(
    name: &str,
    target: &Target,
    items: f64,
    unit: &'static str,
    times: &[(String, f64)],
) {
    let rate = |seconds: f64| items / seconds;
    row(
        name,
        target,
        times,
        rate,
        &[(target.rate.map(|_| rate(times[0].1)), target.rate, unit, true)],
    );
}

fn row(
    name: &str,
    target: &Target,
    times: &[(String, f64)],
    shown: impl Fn(f64) -> f64,
    own: &[Measure],
) {
    let (ours, peers) = (times[0].1, &times[1..]);
    let best_peer = peers.iter().map(|&(_, seconds)| seconds).reduce(f64::min);
    let ratio = (best_peer.map(|peer| peer / ours), target.ratio, "×", true);
    let time = (target.milliseconds.map(|_| ours * 1e3), target.milliseconds, " ms", false);

    let (mut results, mut targets) = (Vec::new(), Vec::new());
    for (measured, target, unit, more_is_better) in [&[ratio], own, &[time]].concat() {
        let Some(measured) = measured else { continue };
        results.push(format!("{}{unit}", figure(measured)));
        if let Some(target) = target {
            let verdict = if (measured >= target) == more_is_better { "" } else { " **missed**" };
            targets.push(format!("{target}{unit}{verdict}"));
        }
    }
    let peers: Vec<String> =
        peers.iter().map(|(name, seconds)| format!("{name} {}", figure(shown(*seconds)))).collect();
    let cells = [
        name.to_owned(),
        figure(shown(ours)),
        peers.join(", "),
        results.join(", "),
        targets.join(", "),
    ];
    println!("| {} |", cells.join(" | "));
}

/// About three digits.
fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$}")
}
