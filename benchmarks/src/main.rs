//! Times the workloads of the `.toml` files beside their peers, and prints tables.
//!
//! ```text
//! bench [FILTER...]              the workloads whose names hold a filter, or all
//! bench --alone [FILTER...]      likewise without the peers, for profiling
//! bench --answers [FILTER...]    their expected answers: by plain scalar code, or for edit
//!                                distances, sets of patterns, paintings and puzzles by lanework
//!                                on the CPU, which the peers check
//! bench --export FOLDER          the real corpora, for a machine without their packages
//! ```

mod commands;
mod corpus;
mod edits;
mod in_memory;
mod paint;
mod peers;
mod report;
mod sudoku;
mod workload;

use std::time::Instant;

use anyhow::{Result, ensure};
use lanework::Engine;

use corpus::Corpora;
use workload::{Place, Workload};

/// Each contestant runs at least this often, and then on until its workload has had its time.
const LEAST_RUNS: usize = 5;
const MOST_RUNS: usize = 101;
const SECONDS_A_WORKLOAD: f64 = 1.0;
/// A contestant that has had so long is not run again.
const SLOW_SECONDS: f64 = 3.0;

/// One way to do a workload. `run` gives its answer, and the seconds that count.
struct Contestant<'a> {
    name: String,
    run: Box<dyn FnMut() -> Result<(u64, f64)> + 'a>,
}

impl<'a> Contestant<'a> {
    /// Times `work`, and leaves `answer` off the clock.
    fn new<T>(
        name: &str,
        work: impl FnMut() -> Result<T> + 'a,
        answer: impl Fn(T) -> Result<u64> + 'a,
    ) -> Self {
        Self::at(Place::Cpu, name, work, answer)
    }

    /// Likewise for large results. Checking resident ones leaves the GPU idle and the driver out
    /// of the host's caches, so a call off the clock comes first: CUB's calls follow each other too.
    fn at<T>(
        place: Place,
        name: &str,
        mut work: impl FnMut() -> Result<T> + 'a,
        answer: impl Fn(T) -> Result<u64> + 'a,
    ) -> Self {
        let run = move || {
            if place == Place::Resident {
                work()?;
            }
            let began = Instant::now();
            let result = work()?;
            let seconds = began.elapsed().as_secs_f64();
            Ok((answer(result)?, seconds))
        };
        Self { name: name.to_owned(), run: Box::new(run) }
    }
}

/// Each contestant's name and median time. They take turns, so that noise falls on all alike.
fn race(
    name: &str,
    expected: u64,
    mut contestants: Vec<Contestant<'_>>,
) -> Result<Vec<(String, f64)>> {
    let (began, mut times) = (Instant::now(), vec![Vec::new(); contestants.len()]);
    let has_time = || began.elapsed().as_secs_f64() < SECONDS_A_WORKLOAD;
    for round in (0..=MOST_RUNS).take_while(|&round| round <= LEAST_RUNS || has_time()) {
        for (contestant, times) in contestants.iter_mut().zip(&mut times) {
            if times.iter().sum::<f64>() > SLOW_SECONDS {
                continue;
            }
            let (answer, seconds) = (contestant.run)()?;
            ensure!(
                answer == expected,
                "{name}: {} gave {answer}, not {expected}",
                contestant.name
            );
            // The first round warms up.
            times.extend((round > 0 || seconds > SLOW_SECONDS).then_some(seconds));
        }
    }
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    Ok(contestants
        .into_iter()
        .map(|contestant| contestant.name)
        .zip(times.into_iter().map(median))
        .collect())
}

fn main() -> Result<()> {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, folder] = &arguments[..]
        && flag == "--export"
    {
        return corpus::export(folder.as_ref());
    }
    let answers_only = arguments.extract_if(.., |argument| argument == "--answers").count() > 0;
    let is_alone = arguments.extract_if(.., |argument| argument == "--alone").count() > 0;
    let mut workloads = Workload::all()?;
    let is_wanted =
        |name: &str| arguments.is_empty() || arguments.iter().any(|filter| name.contains(filter));
    workloads.retain(|workload| is_wanted(&workload.name));
    let mut comparisons = edits::workloads(is_wanted)?;
    let mut paintings = paint::workloads(is_wanted)?;
    let mut puzzles = sudoku::workloads(is_wanted)?;
    ensure!(
        workloads.len() + comparisons.len() + paintings.len() + puzzles.len() > 0,
        "no workload has such a name"
    );

    if is_alone {
        workloads.iter_mut().for_each(|workload| workload.peers.clear());
        workloads.iter_mut().for_each(|workload| workload.commands.truncate(1));
        comparisons.iter_mut().for_each(|(_, workload)| workload.peers.clear());
        paintings.iter_mut().for_each(|(_, workload)| workload.opencv = false);
        puzzles.iter_mut().for_each(|(_, workload)| workload.peer = false);
    }

    let mut corpora = Corpora::default();
    if answers_only {
        for workload in workloads.iter().filter(|workload| workload.place != Place::Command) {
            let (text, engine) = (corpora.text(workload)?, Engine::cpu());
            let answer = match text.patterns.len() > 1 || workload.edits > 0 {
                true => (in_memory::ours(workload, &text, &engine)?.run)()?.0,
                false => peers::plain_answer(workload, &text),
            };
            println!("{} {answer}", workload.name);
        }
        paintings.iter().try_for_each(|(_, workload)| paint::print_answer(workload))?;
        puzzles.iter().try_for_each(|(_, workload)| sudoku::print_answer(workload))?;
        return comparisons.iter().try_for_each(|(_, workload)| edits::print_answer(workload));
    }

    let gpu =
        Engine::cuda(0).inspect_err(|why| eprintln!("skipping the GPU's workloads: {why}")).ok();
    workloads.retain(|workload| gpu.is_some() || !workload.needs_gpu());
    comparisons.retain(|(place, _)| gpu.is_some() || !place.needs_gpu());
    paintings.retain(|(place, _)| gpu.is_some() || !place.needs_gpu());
    puzzles.retain(|(place, _)| gpu.is_some() || !place.needs_gpu());
    let is_resident = |workload: &Workload| workload.place == Place::Resident;
    let needs_cub = !is_alone && workloads.iter().any(is_resident);
    let cub = needs_cub.then(peers::Cub::build).transpose()?;
    let bandwidth = cub.as_ref().map(peers::Cub::read_bandwidth).transpose()?;
    report::machine(bandwidth)?;
    if !workloads.is_empty() {
        report::header("GB/s");
    }
    for workload in &workloads {
        let text = corpora.text(workload)?;
        let (bytes, times) = match workload.place {
            Place::Command => commands::race(workload, &text)?,
            _ => (text.bytes.len(), in_memory::race(workload, &text, cub.as_ref())?),
        };
        report::rate_row(workload, bytes, &times, bandwidth);
    }
    if !paintings.is_empty() {
        report::header("MP/s");
    }
    paintings.iter().try_for_each(|(place, workload)| paint::run(*place, workload))?;
    if !puzzles.is_empty() {
        report::header("thousand puzzles/s");
    }
    puzzles.iter().try_for_each(|(place, workload)| sudoku::run(*place, workload))?;
    if !comparisons.is_empty() {
        report::header("ms");
    }
    comparisons.iter().try_for_each(|(place, workload)| edits::run(*place, workload))
}
