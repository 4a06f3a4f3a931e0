//! The comparison of files, on every engine and with blocks and batches cut anywhere.

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::align::Aligner;
use crate::align::{Algorithm, Operation, Pairs, Sequences, replay};
use crate::files::tests::bgzf;
use crate::files::{Kind, Shard, Source};
use crate::testing::{config, engines, gpu, jumble};

/// The distances in TSV and the alignments in a format, which must be the same on every engine.
fn outputs(job: &Compare, inputs: &Inputs, format: Format, chunk_size: usize) -> [String; 2] {
    let run = |engine: &Engine| {
        let mut written = [Vec::new(), Vec::new()];
        job.distances(engine, inputs, Output::writer(&mut written[0]).header(false)).unwrap();
        job.alignments(engine, inputs, Output::writer(&mut written[1]).format(format)).unwrap();
        written.map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let first = run(&Engine::cpu());
    for engine in engines(chunk_size).into_iter().rev().take(3) {
        assert_eq!(run(&engine), first, "{engine:?}");
    }
    first
}

fn sequences() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("[ACGT]{1,30}", 1..12)
}

fn file(kind: Kind, sequences: &[String], line_end: &str) -> Source {
    let mut file = String::new();
    for (name, letters) in (1..).zip(sequences) {
        let (front, back) = letters.split_at(letters.len() / 2);
        let qualities: String = letters.bytes().map(|base| char::from(base - 1)).collect();
        _ = match kind {
            Kind::Fasta => write!(file, ">{name} note\n{front}\n{back}\n"),
            Kind::Fastq => write!(file, "@{name}\n{letters}\n+\n{qualities}\n"),
            _ => writeln!(file, "{letters}"),
        };
    }
    Source::bytes(file.trim_end().replace('\n', line_end))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn files_give_what_the_library_gives(
        (mut targets, mut queries) in (sequences(), sequences()),
        kind in prop::sample::select(&[Kind::Fasta, Kind::Fastq, Kind::Text]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"]),
        format in prop::sample::select(&[Format::Paf, Format::Maf, Format::Sam, Format::Tsv]),
        (shape, top, chunk_size) in (0..5, prop::option::of(1..3usize), 1..40usize),
    ) {
        let lengths = [(targets.len().min(queries.len()), 0), (1, queries.len()), (targets.len(), 1)];
        if let Some(&(kept, others)) = lengths.get(shape as usize) {
            targets.truncate(kept);
            queries.truncate(if others == 0 { kept } else { others });
        }
        let sides = [&targets, &queries].map(Sequences::from_iter);
        let (pairs, pairing) = match shape {
            0..3 => (Pairs::zip(&sides[0], &sides[1]), Pairing::Matched),
            3 => (Pairs::all(&sides[0], &sides[1]), Pairing::All),
            _ => (Pairs::among(&sides[0]), Pairing::All),
        };
        let aligner = Aligner::builder().alphabet(Alphabet::Dna).strands(Strands::Both).build().unwrap();
        let expected = aligner.alignments(&Engine::cpu(), top.into_iter().fold(pairs, Pairs::top)).unwrap();

        let sources = [&targets, &queries].map(|side| file(kind, side, line_end));
        let inputs = Inputs::new(sources.into_iter().take(if shape == 4 { 1 } else { 2 })).alphabet(Alphabet::Dna);
        let job = top.into_iter().fold(Compare::new().pairing(pairing).strands(Strands::Both), Compare::top);
        let [distances, alignments] = outputs(&job, &inputs, format, chunk_size);
        let row = |one: &Alignment| {
            let strand = if one.strand() < 0 { '-' } else { '+' };
            format!("{}\t{}\t{}\t{strand}\n", one.target() + 1, one.query() + 1, one.distance())
        };
        prop_assert_eq!(distances, expected.iter().map(row).collect::<String>());

        let records = alignments.lines().filter(|line| format == Format::Sam && !line.starts_with('@'));
        let records = records.map(|record| record.split('\t').collect::<Vec<_>>());
        let (unmapped, mapped): (Vec<_>, Vec<_>) = records.partition(|fields| fields[1] == "4");
        if format == Format::Sam {
            // Among themselves, the first record has no target before it.
            let is_first_alone = shape == 4 && (top.is_none() || targets.len() == 1);
            prop_assert_eq!((unmapped.len(), mapped.len()), (usize::from(is_first_alone), expected.len()));
        }
        for (fields, alignment) in mapped.iter().zip(&expected) {
            let flag = 16 * u32::from(alignment.strand() < 0) + 256 * u32::from(!alignment.is_primary());
            prop_assert_eq!((fields[1], fields[5]), (&*flag.to_string(), &*alignment.cigar()));
            let query = &(if shape == 4 { &targets } else { &queries })[alignment.query() as usize];
            let mut qualities: Vec<u8> = query.bytes().map(|base| base - 1).collect();
            if alignment.strand() < 0 {
                qualities.reverse();
            }
            prop_assert_eq!(fields[10].as_bytes(), if kind == Kind::Fastq { &qualities[..] } else { b"*" });
        }
    }
}

/// Chunks with which some tens of short pairs make a small batch on either device.
const STREAM_CHUNK: usize = 8 << 10;

fn stream_engines() -> Vec<Engine> {
    let devices = [Some(Engine::builder().device(crate::Device::Cpu)), gpu()].into_iter().flatten();
    devices.map(|device| device.threads(3).chunk_size(STREAM_CHUNK).build().unwrap()).collect()
}

/// Targets and queries in turn: short ones, among which two pairs are too long for a small batch.
fn stream_of_pairs() -> Vec<String> {
    let pair = |number: usize| {
        let len = if number % 1500 == 700 { 40_000 } else { 20 + number % 40 };
        let target = String::from_utf8(jumble(&["A", "C", "G", "T"], len, number as u64)).unwrap();
        let query = target.replacen("AC", "G", number % 5);
        [target, query]
    };
    (0..3000).flat_map(pair).collect()
}

fn fasta(sequences: &[String]) -> String {
    (1..).zip(sequences).map(|(name, letters)| format!(">{name}\n{letters}\n")).collect()
}

/// The rows of `distance` for those sequences, by the library.
fn rows_of_stream(sequences: &[String]) -> String {
    let sides = [0, 1].map(|side| Sequences::from_iter(sequences.iter().skip(side).step_by(2)));
    let found = Aligner::default().distances(&Engine::cpu(), Pairs::zip(&sides[0], &sides[1]));
    let distances = found.unwrap().distances().to_host().unwrap();
    let row = |(pair, distance)| format!("{}\t{}\t{distance}\n", 2 * pair + 1, 2 * pair + 2);
    distances.into_iter().enumerate().map(row).collect()
}

#[test]
fn short_pairs_come_in_small_batches_unless_those_could_outgrow_the_memory() {
    let inputs = Inputs::new([Source::bytes(fasta(&stream_of_pairs()))]);
    let kinds = |engine: &Engine, algorithm| {
        let mut kinds = Vec::new();
        let job = Compare::new().pairing(Pairing::Interleaved).algorithm(algorithm);
        let take = |_: &Run<'_>, Stream { first, rest }: Stream| {
            kinds.extend([first].into_iter().chain(rest.flatten()).map(|batch| batch.is_small));
            Ok(())
        };
        job.run(engine, &inputs, false, None, take).unwrap();
        kinds.dedup();
        kinds
    };
    for engine in &stream_engines() {
        assert!(kinds(engine, Algorithm::Auto).starts_with(&[true, false, true, false, true]));
        assert_eq!(kinds(engine, Algorithm::NeedlemanWunsch), [false]);
        assert_eq!(kinds(&engine.within(2 << 20), Algorithm::Auto), [false]);
    }
}

#[test]
fn a_long_stream_keeps_its_order_however_it_is_stored_or_divided() {
    let (sequences, job) = (stream_of_pairs(), Compare::new().pairing(Pairing::Interleaved));
    let (text, expected) = (fasta(&sequences), rows_of_stream(&sequences));
    let file = tempfile::NamedTempFile::new().unwrap();
    for stored in [text.clone().into_bytes(), bgzf(text.as_bytes()), sequences.join("\r\n").into()]
    {
        std::fs::write(&file, stored).unwrap();
        let inputs = Inputs::new([Source::path(file.path())]);
        assert_eq!(outputs(&job, &inputs, Format::Paf, STREAM_CHUNK)[0], expected);
        let shard = |index| {
            let inputs = inputs.clone().shard(Shard::new(index, 3).unwrap());
            let [distances, _] = outputs(&job, &inputs, Format::Paf, STREAM_CHUNK);
            distances
        };
        assert_eq!((1..=3).map(shard).collect::<String>(), expected);
    }
}

#[test]
fn two_long_inputs_are_read_in_step_and_to_their_ends() {
    let sequences = stream_of_pairs();
    let side = |side: usize| {
        let records = (1..).zip(&sequences).skip(side).step_by(2);
        records.map(|(name, letters)| format!(">{name}\n{letters}\n")).collect::<String>()
    };
    let inputs = Inputs::new([0, 1].map(side).map(Source::bytes));
    for engine in &stream_engines() {
        let mut rows = Vec::new();
        Compare::new().distances(engine, &inputs, Output::writer(&mut rows).header(false)).unwrap();
        assert_eq!(String::from_utf8(rows).unwrap(), rows_of_stream(&sequences));
        let progress = engine.monitor().progress();
        assert_eq!(Some(progress.done), progress.total);
    }
}

#[test]
fn a_shard_drops_what_was_read_ahead_with_a_long_first_query() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, fasta(&stream_of_pairs()[1400..])).unwrap();
    let inputs = Inputs::new([Source::bytes(">target\nACGT\n"), Source::path(file.path())]);
    let rows = |inputs| outputs(&Compare::new(), &inputs, Format::Paf, STREAM_CHUNK)[0].clone();
    let shards = [1, 2].map(|number| rows(inputs.clone().shard(Shard::new(number, 2).unwrap())));
    assert_eq!(shards.concat(), rows(inputs));
}

#[test]
fn a_long_stream_stops_at_its_first_error() {
    let mut sequences = stream_of_pairs();
    let expected = rows_of_stream(&sequences);
    sequences[3601].push('-');
    sequences[4001].push('-');
    sequences[5601].push('\x01');
    let (file, job) =
        (tempfile::NamedTempFile::new().unwrap(), Compare::new().pairing(Pairing::Interleaved));
    std::fs::write(&file, fasta(&sequences)).unwrap();
    let inputs = Inputs::new([Source::path(file.path())]);
    for engine in &stream_engines() {
        let mut rows = Vec::new();
        let damage = job.distances(engine, &inputs, Output::writer(&mut rows).header(false));
        assert!(damage.unwrap_err().to_string().contains("record 5602"));
        let rows = String::from_utf8(rows).unwrap();
        assert!(rows.lines().take(1800).eq(expected.lines().take(1800)));
        let count = rows.lines().count();
        assert!((2600..=2800).contains(&count), "{count} rows on {}", engine.device());

        let mut blocks = Vec::new();
        let refusal =
            job.alignments(engine, &inputs, Output::writer(&mut blocks).format(Format::Maf));
        assert!(refusal.unwrap_err().to_string().contains("the query '3602'"));
        assert!(
            (1600..=1800).contains(&String::from_utf8(blocks).unwrap().matches("a score").count())
        );

        let full = job.distances(engine, &inputs, Output::writer(&mut [0; 2000][..]));
        assert!(matches!(full, Err(Error::Io { .. })));
    }
}

/// The sequences of a file in `align/`, read in the plainest way.
fn plain_sequences(path: &Path) -> Vec<String> {
    let mut text = String::new();
    match std::fs::File::open(path).unwrap() {
        file if path.extension().unwrap() == "gz" => {
            flate2::read::MultiGzDecoder::new(file).read_to_string(&mut text)
        }
        mut file => file.read_to_string(&mut text),
    }
    .unwrap();
    let text = text.to_ascii_uppercase();
    if path.to_string_lossy().contains(".seq") {
        return text.lines().map(|line| line[1..].to_owned()).collect();
    }
    text[1..].split("\n>").map(|record| record.lines().skip(1).collect()).collect()
}

fn operations(cigar: &str) -> impl Iterator<Item = (Operation, u64)> {
    cigar.split_inclusive(['=', 'X', 'D', 'I']).map(|run| {
        let (len, letter) = run.split_at(run.len() - 1);
        let operations =
            [Operation::Match, Operation::Mismatch, Operation::Deletion, Operation::Insertion];
        (operations["=XDI".find(letter).unwrap()], len.parse().unwrap())
    })
}

#[test]
fn real_pairs_have_their_known_distances_and_replay() {
    let Some(data) = std::env::var_os("LANEWORK_TEST_DATA") else {
        return writeln!(
            std::io::stderr(),
            "skipping the real pairs: LANEWORK_TEST_DATA is not set"
        )
        .unwrap();
    };
    let folder = Path::new(&data).join("align");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 573);

    let devices = [Some(Engine::builder().device(crate::Device::Cpu)), gpu()];
    let engines: Vec<Engine> =
        devices.into_iter().flatten().map(|one| one.build().unwrap()).collect();
    for rows in rows.chunk_by(|a, b| a[..2] == b[..2]) {
        let paths: Vec<_> = rows[0][..2]
            .iter()
            .filter(|&&name| name != "-")
            .map(|name| folder.join(name))
            .collect();
        let (job, inputs) =
            (Compare::new().extended_cigar(true), Inputs::new(paths.iter().map(Source::path)));
        let run = |engine: &Engine| {
            let mut written = [Vec::new(), Vec::new()];
            let [distances, alignments] =
                written.each_mut().map(|out| Output::writer(out).format(Format::Tsv).header(false));
            job.distances(engine, &inputs, distances).unwrap();
            job.alignments(engine, &inputs, alignments).unwrap();
            written.map(|bytes| String::from_utf8(bytes).unwrap())
        };
        let outputs: Vec<[String; 2]> = engines.iter().map(run).collect();
        assert!(outputs.iter().all(|other| *other == outputs[0]), "{paths:?}");

        let expected: Vec<&str> = rows.iter().map(|row| row[5]).collect();
        for output in &outputs[0] {
            let distances: Vec<&str> =
                output.lines().map(|row| row.split('\t').nth(2).unwrap()).collect();
            assert_eq!(distances, expected, "{paths:?}");
        }
        let sequences: Vec<String> = paths.iter().flat_map(|path| plain_sequences(path)).collect();
        for ((row, pair), distance) in outputs[0][1].lines().zip(sequences.chunks(2)).zip(expected)
        {
            let cigar = operations(row.rsplit('\t').next().unwrap());
            assert_eq!(replay(cigar, pair[0].as_bytes(), pair[1].as_bytes()).to_string(), distance);
        }
    }
}

#[test]
fn a_search_of_more_targets_than_the_memory_holds_gives_the_same_rows() {
    let bases = |len, seed| String::from_utf8(jumble(&["A", "C", "G", "T"], len, seed)).unwrap();
    let targets =
        Vec::from_iter((0..1500).map(|number| bases(40 + number % 30, number as u64 % 700)));
    let queries = [3, 699, 1499].map(|number| targets[number].replacen("AC", "G", 1));
    let files = [&targets[..], &queries].map(|side| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, fasta(side)).unwrap();
        file
    });
    let inputs = Inputs::new(files.iter().map(|file| Source::path(file.path())));
    let rows = |job: &Compare, format, memory| {
        let (engine, mut rows) = (Engine::cpu().within(memory), Vec::new());
        job.alignments(&engine, &inputs, Output::writer(&mut rows).format(format)).map(|()| rows)
    };
    let all = Compare::new().pairing(Pairing::All);
    let local = all.clone().mode(crate::align::Mode::Local);
    for (job, format) in [
        (all.clone().top(4), Format::Paf),
        (all.clone().max_distance(5), Format::Tsv),
        (
            Compare {
                score_options: crate::align::ScoreOptions {
                    min_score: Some(50),
                    ..Default::default()
                },
                ..local.clone()
            },
            Format::Paf,
        ),
        (local.clone().top(4), Format::Blast),
    ] {
        let expected = rows(&job, format, 1 << 30).unwrap();
        assert!(expected.split(|&byte| byte == b'\n').count() > queries.len() + 1, "{job:?}");
        assert!(rows(&job, format, 100_000).unwrap() == expected, "{job:?}");
    }
    for (job, format) in [
        (all.clone(), Format::Tsv),
        (all.max_distance(99), Format::Tsv),
        (local.top(1), Format::Sam),
    ] {
        assert!(matches!(rows(&job, format, 100_000), Err(Error::Memory { .. })), "{job:?}");
    }
}
