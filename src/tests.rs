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
            let mut is_right = true;
            for job in (0..JOBS).map(|turn| (thread + turn) % JOBS) {
                is_right &= match run(job, &finders, engine, text) {
                    Ok(answer) => answer == expected[job],
                    Err(error) => is_doomed && matches!(error, Error::Cancelled),
                };
                if (thread, job) == (0, 2) {
                    doomed.cancel();
                }
            }
            // By now the cancellation has come, and must stop those jobs and no others.
            start.wait();
            let answer = run(thread % JOBS, &finders, engine, text);
            is_right && matches!(answer, Err(Error::Cancelled)) == is_doomed
        };
        std::thread::scope(|scope| {
            for thread in 0..THREADS {
                scope.spawn(move || assert!(take_jobs(thread), "thread {thread}"));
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

/// Each job is large enough to be cut into several launches on an H100.
#[test]
#[ignore = "takes a GPU some seconds, under a driver that times its kernels"]
fn long_jobs_come_in_short_kernels() {
    let Some(gpu) = gpu() else { return };
    let (engine, cpu) = (gpu.build().unwrap(), Engine::cpu());
    let dna = |len, seed| jumble(&["A", "C", "G", "T"], len, seed);

    let counts = Solver::new().count(&engine, &[0; 81], 3_000_000).unwrap();
    assert_eq!(counts.to_host().unwrap(), [3_000_000]);

    let (target, aligner) = (dna(6_000_000, 1), Aligner::default());
    let found = aligner.alignment(&engine, &target, &dna(6_000_000, 2)).unwrap().unwrap();
    assert_eq!(
        crate::align::replay(found.operations(), &target, &dna(6_000_000, 2)),
        found.distance()
    );

    let (letters, offsets) =
        (engine.upload(&target).unwrap(), Vec::from_iter((0..=7_500).map(|read| read * 800)));
    let reads = Sequences::packed(&letters, &offsets).unwrap();
    let matrix = aligner.matrix(&engine, &reads, &reads).unwrap().to_host().unwrap();
    let distance = aligner.distance(&cpu, &target[..800], &target[800 * 7_499..]).unwrap();
    assert_eq!([matrix[7_499], matrix[7_499 * 7_500]].map(|cell| Some(cell.into())), [distance; 2]);

    let (text, patterns) = (dna(100_000_000, 3), &target[..20 * 10_000]);
    let finder =
        Finder::builder().alphabet(Alphabet::Dna).max_edits(4).build(patterns.chunks(20)).unwrap();
    let text = engine.upload(&text).unwrap();
    let counts = finder.count(&engine, &text).unwrap().to_host().unwrap();
    assert_eq!(counts.iter().sum::<u64>(), finder.find(&engine, &text).unwrap().len() as u64);

    let (pixels, brush) = (target.repeat(50), Brush::new().radius(2).levels(256));
    let resident = engine.upload(&pixels).unwrap();
    let paint = |engine, pixels: Input<'_>| {
        brush
            .paint(engine, Image::new(pixels, 15_000, 20_000, Channels::Grey).unwrap())
            .unwrap()
            .to_host()
            .unwrap()
    };
    assert!(paint(&engine, (&resident).into()) == paint(&cpu, (&pixels).into()));
}
