//! What holds for all the operations together.

use std::sync::Barrier;

use crate::align::{Aligner, Pairs, Sequences};
use crate::find::Finder;
use crate::paint::{Brush, Channels, Image};
use crate::sudoku::Solver;
use crate::testing::{gpu, jumble};
use crate::{Alphabet, Device, Engine, Error, Input, Monitor, Result, count, runs};

const JOBS: usize = 8;

/// The finders are shared too, with the tables that they put on a GPU.
fn run(job: usize, finders: &[Finder], engine: &Engine, text: Input<'_>) -> Result<Vec<u64>> {
    let wide = |bytes: Vec<u8>| bytes.into_iter().map(u64::from).collect();
    match job {
        0 => count::bytes(engine, text)?.to_host(),
        1 => count::Kmers::new(15)?.count(engine, text)?.values().to_host(),
        2 | 3 => finders[job - 2].find(engine, text)?.starts().to_host(),
        4 => runs::Letters::any().find(engine, text)?.starts().to_host(),
        5 => {
            let offsets = Vec::from_iter((0..=60).map(|read| read * 100));
            let reads = Sequences::packed(text, &offsets)?;
            Aligner::default().distances(engine, Pairs::among(&reads))?.distances().to_host()
        }
        6 => Brush::new()
            .paint(engine, Image::new(text, 100, 200, Channels::Rgb)?)?
            .to_host()
            .map(wide),
        _ => Solver::new().solve(engine, &[0; 81 * 70])?.cells().to_host().map(wide),
    }
}

#[test]
fn one_engine_serves_many_threads_while_some_are_cancelled() {
    const THREADS: usize = 24;

    let text = jumble(&["A", "C", "G", "T"], 60_000, 1);
    let dna = Finder::builder().alphabet(Alphabet::Dna);
    let finders = [
        dna.build(["GATTA"]).unwrap(),
        dna.clone().max_edits(1).build(text[..600].chunks(12)).unwrap(),
    ];
    let expected = Vec::from_iter(
        (0..JOBS).map(|job| run(job, &finders, &Engine::cpu(), (&text).into()).unwrap()),
    );

    let cpu = Engine::builder().device(Device::Cpu);
    for options in [Some(cpu), Some(Engine::builder()), gpu()].into_iter().flatten() {
        let engine = options.threads(4).chunk_size(4096).build().unwrap();
        let (resident, start) = (engine.upload(&text).unwrap(), Barrier::new(THREADS));
        let doomed = Monitor::default();
        let take_jobs = |thread: usize| {
            let is_doomed = thread.is_multiple_of(3);
            let engine = if is_doomed { &engine.with_monitor(&doomed) } else { &engine };
            let text = if thread.is_multiple_of(2) { (&text).into() } else { (&resident).into() };
            start.wait();
            for job in (0..JOBS).map(|turn| (thread + turn) % JOBS) {
                match run(job, &finders, engine, text) {
                    Err(Error::Cancelled) if is_doomed => {}
                    answer => {
                        assert!(answer.unwrap() == expected[job], "{job} on {}", engine.device())
                    }
                }
                if (thread, job) == (0, 2) {
                    doomed.cancel();
                }
            }
        };
        std::thread::scope(|scope| {
            for thread in 0..THREADS {
                scope.spawn(move || take_jobs(thread));
            }
        });
    }
}

#[test]
fn auto_hands_a_long_unrelated_pair_to_a_running_gpu() {
    let Some(_started) = gpu() else { return };
    let [target, query] = [1, 2].map(|seed| jumble(&["A", "C", "G", "T"], 250_000, seed));
    let auto = Engine::builder().threads(1).build().unwrap();
    let [found, expected] = [&auto, &Engine::cpu()]
        .map(|engine| Aligner::default().alignment(engine, &target, &query).unwrap().unwrap());
    assert_eq!((found.distance(), found.cigar()), (expected.distance(), expected.cigar()));
    assert!(auto.monitor().stats().devices.iter().any(|&(device, _)| device == Device::Cuda(0)));
}
