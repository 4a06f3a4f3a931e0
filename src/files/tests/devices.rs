//! Jobs whose device changes under them, or that are cancelled, when they are half done.

use std::io::{self, Write};

use crate::align::Mode;
use crate::alphabet::reverse_complement;
use crate::engine::stand_in::StandIn;
use crate::files::*;
use crate::sudoku::Solver;
use crate::testing::{gpu, jumble};
use crate::{Device, Engine, Error, Monitor, Result, Strands};

type Run<'a> = &'a dyn Fn(&Engine, Output<'_>) -> Result<()>;

fn reads(count: usize) -> Inputs {
    let letters = jumble(&["A", "C", "G", "T"], count * 100, 1);
    let records = letters.chunks(100).map(|read| [b">r\n", read, b"\n"].concat());
    Inputs::new([Source::bytes(records.collect::<Vec<_>>().concat())])
}

/// Hands `check` each job that writes as it goes, with the chunk size under which it has many pieces of work.
fn each_job(check: impl Fn(&str, Run<'_>, Option<usize>)) {
    let (many, few) = (reads(300_000), reads(4000));
    let numbers = String::from_iter((0..40_000).map(|at| format!("{}\n", at + at / 7)));
    let numbers = Inputs::new([Source::bytes(numbers)]);
    let puzzles = (1..=9).cycle().map(|clue| format!("{clue}{}\n", ".".repeat(80)));
    let puzzles = Inputs::new([Source::bytes(String::from_iter(puzzles.take(3000)))]);
    let pairs = Compare::new().pairing(Pairing::Interleaved);
    let local = pairs.clone().mode(Mode::Local);

    // With the default sizes, chunks also grow and shrink as the device changes.
    check("find", &|engine, out| Find::new("GATTACA").run(engine, &many, out).map(drop), None);
    let jobs: [(&str, Run<'_>); 6] = [
        ("composition", &|engine, out| composition(engine, &few, out)),
        ("runs", &|engine, out| Runs::new().run(engine, &numbers, out)),
        ("distance", &|engine, out| pairs.distances(engine, &few, out)),
        ("align", &|engine, out| pairs.alignments(engine, &few, out)),
        ("scored align", &|engine, out| local.alignments(engine, &few, out)),
        ("sudoku", &|engine, out| {
            Sudoku::new(Solver::new()).count(2).run(engine, &puzzles, out).map(drop)
        }),
    ];
    jobs.into_iter().for_each(|(name, job)| check(name, job, Some(2048)));
}

fn engine(device: Device, threads: usize, chunk_size: Option<usize>) -> Engine {
    let options = Engine::builder().device(device).threads(threads);
    chunk_size.into_iter().fold(options, |options, size| options.chunk_size(size)).build().unwrap()
}

#[test]
fn a_gpu_that_takes_over_or_fails_in_mid_job_changes_no_row() {
    let check = |name: &str, job: Run<'_>, chunk_size| {
        let rows = |engine: &Engine| {
            let mut rows = Vec::new();
            job(engine, Output::writer(&mut rows)).unwrap();
            rows
        };
        let expected = rows(&Engine::cpu());
        for (threads, fails_after) in [(1, 1), (3, 1), (3, usize::MAX)] {
            let mut engine = engine(Device::Auto, threads, chunk_size);
            engine.stand_in = Some(StandIn::new(2, fails_after));
            assert!(rows(&engine) == expected, "{name} on {threads} threads");

            let devices = Vec::from_iter(engine.monitor().stats().devices.iter().map(|one| one.0));
            assert!(devices.contains(&Device::Cpu) && devices.contains(&Device::Cuda(0)), "{name}");
            let notes = engine.monitor().notes();
            let has_note = notes.iter().any(|note| note.ends_with("the bus; using the CPU"));
            assert_eq!(has_note, fails_after == 1, "{name}: {notes:?}");
        }
    };
    each_job(check);
    // These write only at their end, and would count a chunk twice if it were redone wrongly.
    let few = reads(4000);
    for count in [Count::new(), Count::new().by(By::Byte), Count::new().by(By::Char)] {
        check("count", &|engine, out| count.run(engine, &few, out), Some(2048));
    }
}

#[test]
fn auto_offers_a_gpu_the_long_scored_pair_among_short_ones() {
    let Some(_started) = gpu() else { return };
    let target = jumble(&["A", "C", "G", "T"], 140_000, 1);
    let query = Vec::from_iter(target.chunks(16).flat_map(|piece| [b"A", &piece[2..]].concat()));
    let query = reverse_complement(&[&query[..], &target[..1000]].concat());
    let sides = [&target[..50], &target[5..60], &target, &query, &target[..70], &target[9..80]];
    let inputs =
        Inputs::new([Source::bytes(sides.map(|one| [b">s\n", one, b"\n"].concat()).concat())]);
    let mut job = Compare::new().pairing(Pairing::Interleaved).strands(Strands::Both);
    job.score_options.gap_open = vec![5];
    let rows = |engine: &Engine| {
        let mut rows = Vec::new();
        job.alignments(engine, &inputs, Output::writer(&mut rows)).map(|()| rows).unwrap()
    };
    let auto = engine(Device::Auto, 1, None);
    assert!(rows(&auto) == rows(&Engine::cpu()));
    assert_eq!(auto.monitor().stats().devices.len(), 2);
}

/// Cancels its job at the first row.
struct Impatient<'a>(&'a Monitor, &'a mut usize);

impl Write for Impatient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.cancel();
        *self.1 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_job_that_is_cancelled_stops_before_its_end() {
    each_job(|name, job, chunk_size| {
        let (engine, mut all, mut written) = (engine(Device::Cpu, 2, chunk_size), Vec::new(), 0);
        job(&engine, Output::writer(&mut all).header(false)).unwrap();
        let output = Output::writer(Impatient(engine.monitor(), &mut written)).header(false);
        assert!(matches!(job(&engine, output), Err(Error::Cancelled)), "{name}");
        assert!((1..all.len()).contains(&written), "{name}");
    });
}
