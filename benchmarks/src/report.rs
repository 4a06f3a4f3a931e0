//! The results as a Markdown table, a row as each arrives.

use lanework::{Engine, GpuInfo};

use crate::workload::{Place, Target, Workload};

pub fn header(bandwidth: Option<f64>) {
    let engine = Engine::cpu();
    println!("CPU: {} threads, {}", engine.threads(), engine.simd());
    if let (Some(bandwidth), Ok(gpus)) = (bandwidth, GpuInfo::list()) {
        println!("GPU: {}, reads {} GB/s", gpus[0].name, figure(bandwidth / 1e9));
    }
    println!("\n| workload | GB/s | peers, GB/s | result | target |\n|---|--:|---|---|---|");
}

/// `times` has lanework's first.
pub fn row(workload: &Workload, bytes: usize, times: &[(String, f64)], bandwidth: Option<f64>) {
    let rate = |seconds: f64| bytes as f64 / seconds / 1e9;
    let (ours, peers) = (times[0].1, &times[1..]);
    let Target { ratio, share, rate: least_rate, milliseconds } = workload.target;
    let best_peer = peers.iter().map(|&(_, seconds)| seconds).reduce(f64::min);
    let bandwidth = bandwidth.filter(|_| workload.place == Place::Resident);

    // What was measured, its target, its unit, and whether more is better.
    let measures = [
        (best_peer.map(|peer| peer / ours), ratio, "×", true),
        (bandwidth.map(|bandwidth| 100.0 * rate(ours) * 1e9 / bandwidth), share, "%", true),
        (least_rate.map(|_| rate(ours)), least_rate, " GB/s", true),
        (milliseconds.map(|_| ours * 1e3), milliseconds, " ms", false),
    ];
    let (mut results, mut targets) = (Vec::new(), Vec::new());
    for (measured, target, unit, more_is_better) in measures {
        let Some(measured) = measured else { continue };
        results.push(format!("{}{unit}", figure(measured)));
        if let Some(target) = target {
            let verdict = if (measured >= target) == more_is_better { "" } else { " **missed**" };
            targets.push(format!("{target}{unit}{verdict}"));
        }
    }
    let peers: Vec<String> =
        peers.iter().map(|(name, seconds)| format!("{name} {}", figure(rate(*seconds)))).collect();
    let cells = [
        workload.name.clone(),
        figure(rate(ours)),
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
