//! Reads in BGZF give the same results and errors wherever they are inflated and parsed.

use std::path::Path;

use crate::engine::stand_in::StandIn;
use crate::files::*;
use crate::testing::{gpu, jumble};
use crate::{Device, Engine, Monitor, Result};

const READS: usize = 6000;

/// With qualities that start like headers, and that so invite a wrong guess.
fn fastq(line_end: &str) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let record = |number: usize| {
        let letters = jumble(&["A", "C", "G", "T", "N"], random.usize(1..300), random.u64(..));
        let scores = jumble(&["@", "+", "I", "5"], letters.len(), random.u64(..));
        let name = format!("@read{number}");
        [name.as_bytes(), &letters, b"+", &scores, b""].join(line_end.as_bytes())
    };
    (0..READS).flat_map(record).collect()
}

/// As `name` asks: all the records of FASTQ, or else all the bytes.
fn packed(text: &[u8], name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (path, inputs) = (folder.path().join(name), Inputs::new([Source::bytes(text)]));
    let mut output = Output::file(&path).unwrap();
    match name.ends_with(".bam") {
        true => {
            let job = Find::new("ACGT".repeat(10).as_str()).report(Report::Records).invert(true);
            assert_eq!(job.run(&Engine::cpu(), &inputs, output).unwrap(), READS as u64);
        }
        false => output.write(text).and_then(|()| output.finish()).unwrap(),
    }
    std::fs::read(path).unwrap()
}

/// What each job writes, and its error.
fn outcomes(engine: &Engine, path: &Path) -> Vec<(Vec<u8>, Option<String>)> {
    type Job<'a> = &'a dyn Fn(Output<'_>) -> Result<()>;

    let inputs = &Inputs::new([Source::path(path)]);
    let guides =
        || Find::new(Patterns::new().pattern("GATTACA").pattern("ACGTTGCA")).max_mismatches(1);
    let jobs: [Job<'_>; 5] = [
        &|out| Count::new().run(engine, inputs, out),
        &|out| Find::new("GATC").report(Report::Count).run(engine, inputs, out).map(drop),
        &|out| guides().report(Report::Count).run(engine, inputs, out).map(drop),
        &|out| guides().run(engine, inputs, out).map(drop),
        &|out| {
            // Only a sound file's rows do not depend on where the batches end.
            Count::new().counts(engine, inputs)?;
            Compare::new().pairing(Pairing::Interleaved).distances(engine, inputs, out)
        },
    ];
    let outcome = |job: Job<'_>| {
        let mut rows = Vec::new();
        let error = job(Output::writer(&mut rows)).err().map(|error| error.to_string());
        (rows, error)
    };
    jobs.map(outcome).into()
}

#[test]
fn sound_and_damaged_reads_give_what_the_cpu_gives() {
    let (text, file) = (fastq("\n"), tempfile::NamedTempFile::new().unwrap());
    let (reads, bam) = (packed(&text, "reads.gz"), packed(&text, "reads.bam"));
    let changed = |bytes: &[u8], to: u8| {
        let at = bytes.len() * 3 / 4;
        [&bytes[..at], &[to], &bytes[at + 1..]].concat()
    };
    let cut = |bytes: &[u8]| bytes[..bytes.len() * 3 / 4].to_vec();
    // Wrapped records, whose scores are laid out as whole records of four lines.
    let decoy = "@x\nAC\n+\nII\n".repeat(30_000);
    let wrapped = format!("@long\n{}\n+\n{decoy}", "A".repeat(decoy.replace('\n', "").len()));
    for (name, archive, is_sound) in [
        ("FASTQ", reads.clone(), true),
        ("BAM", bam.clone(), true),
        ("CRLF", packed(&fastq("\r\n"), "reads.gz"), true),
        (
            "decoys",
            packed(&[&text, wrapped.repeat(2).as_bytes(), &text].concat(), "reads.gz"),
            true,
        ),
        ("a bad block", changed(&reads, 0), false),
        ("a bad record", packed(&changed(&text, 1), "reads.gz"), false),
        ("a cut file", cut(&bam), false),
        ("a cut record", packed(&cut(&text), "reads.gz"), false),
    ] {
        std::fs::write(&file, archive).unwrap();
        let expected = outcomes(&Engine::cpu(), file.path());
        assert!(expected.iter().all(|(_, error)| error.is_none() == is_sound), "{name}");

        let mut changing = Engine::builder().threads(6).chunk_size(30_000).build().unwrap();
        changing.stand_in = Some(StandIn::new(2, usize::MAX));
        let on_gpu =
            gpu().into_iter().flat_map(|gpu| [gpu.clone().threads(3).chunk_size(30_000), gpu]);
        for engine in on_gpu.map(|gpu| gpu.build().unwrap()).chain([changing]) {
            assert!(outcomes(&engine, file.path()) == expected, "{name} on {engine:?}");
        }
    }
}

#[test]
fn a_count_sends_a_gpu_little_more_than_the_packed_bytes() {
    let Some(gpu) = gpu() else { return };
    let (engine, file) = (gpu.build().unwrap(), tempfile::NamedTempFile::new().unwrap());
    for name in ["reads.gz", "reads.bam"] {
        let archive = packed(&fastq("\n"), name);
        std::fs::write(&file, &archive).unwrap();
        let engine = engine.with_monitor(&Monitor::default());
        Count::new().counts(&engine, &Inputs::new([Source::path(file.path())])).unwrap();
        let [(Device::Cuda(0), sent)] = engine.monitor().stats().devices[..] else {
            panic!("{name}")
        };
        // The start of a file is inflated to see what it holds, and the letters are twice its size.
        assert!(
            (archive.len() * 3 / 4..archive.len() * 5 / 4).contains(&(sent as usize)),
            "{name}: {sent}"
        );
    }
}
