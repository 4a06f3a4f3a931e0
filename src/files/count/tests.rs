//! Counts over files against the reference, in memory and spilled.

use proptest::prelude::*;

use super::counter::{Collector, Counter, Means};
use super::*;
use crate::Alphabet;
use crate::count::reference;
use crate::files::Source;
use crate::files::temp_folder::TempFolder;
use crate::files::tests::{chunk_sizes, escaped, kinds, outcome, parse, sequence_file};
use crate::testing::{config, engines, jumble};

fn check<T: Ord + Clone + std::fmt::Display>(
    job: Count,
    inputs: &Inputs,
    mut expected: Vec<(T, u64)>,
    top: Option<usize>,
    chunk_size: usize,
) {
    if let Some(top) = top {
        expected.sort_by_key(|(symbol, count)| (Reverse(*count), symbol.clone()));
        expected.truncate(top);
    }
    let job = top.into_iter().fold(job, Count::top);
    let expected =
        (expected.iter().map(|(symbol, count)| format!("{symbol}\t{count}\n")).collect(), Ok(0));
    assert_eq!(
        outcome(chunk_size, |engine, output| job.run(engine, inputs, output).map(|()| 0)),
        expected
    );

    let (mut held, mut streamed, engine) = (Vec::new(), Vec::new(), Engine::cpu());
    let output = Output::writer(&mut held).format(Format::Table);
    match job.is_of_strings() {
        true => job.strings(&engine, inputs).unwrap().write(output).unwrap(),
        false => job.counts(&engine, inputs).unwrap().write(output).unwrap(),
    }
    job.run(&engine, inputs, Output::writer(&mut streamed).format(Format::Table)).unwrap();
    assert_eq!(held, streamed);
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Bytes(Vec<u8>);

impl std::fmt::Display for Bytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        escaped(&self.0).fmt(f)
    }
}

fn fraction(part: usize, whole: usize) -> String {
    if whole == 0 { String::new() } else { format!("{:.4}", part as f64 / whole as f64) }
}

fn gc(letters: &[u8]) -> String {
    let among = |bases: &[u8]| {
        letters.iter().filter(|own| bases.contains(&own.to_ascii_uppercase())).count()
    };
    fraction(among(b"GC"), among(b"ACGTU"))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn windows_match_the_reference(kind in kinds(), seed: u64, len in prop_oneof![1..8usize, 60..70usize], chunk_size in chunk_sizes()) {
        let (file, _) = sequence_file(kind, seed);
        let mut expected = String::new();
        for record in parse(kind, &file).unwrap() {
            for (start, window) in (0..).step_by(len).zip(record.letters.chunks(len)) {
                let counts = reference::composition(window).map(|count| count.to_string()).join("\t");
                expected += &format!("{}\t{start}\t{}\t{counts}\t{}\n", escaped(&record.name), start + window.len(), gc(window));
            }
        }
        let inputs = Inputs::new([Source::bytes(file)]).kind(kind).alphabet(Alphabet::Dna);
        let found = outcome(chunk_size, |engine, output| Windows::new(len as u64).run(engine, &inputs, output).map(|()| 0));
        prop_assert_eq!(found, (expected, Ok(0)));
    }

    #[test]
    fn summaries_match_the_reference(kind in kinds(), seeds: [u64; 2], chunk_size in chunk_sizes()) {
        let files = seeds.map(|seed| sequence_file(kind, seed));
        prop_assume!(files.iter().all(|(_, sources)| !sources.is_empty()));
        let row = |(file, sources): &(Vec<u8>, Vec<String>)| {
            let sequences = Vec::from_iter(parse(kind, file).unwrap().into_iter().map(|record| record.letters));
            let (lengths, all) = (sequences.iter().map(Vec::len), sequences.concat());
            let has_half = |&len: &usize| 2 * lengths.clone().filter(|&own| own >= len).sum::<usize>() >= all.len();
            let [min, max, n50] = [lengths.clone().min(), lengths.clone().max(), lengths.clone().filter(has_half).max()].map(Option::unwrap);
            let qualities = sources.iter().zip(lengths).flat_map(|(source, len)| source.bytes().rev().filter(|&byte| byte != b'\n').take(len));
            let reaching = |least: u8| format!("\t{}", fraction(qualities.clone().filter(|&own| own >= b'!' + least).count(), all.len()));
            let more = if kind == Kind::Fastq { reaching(20) + &reaching(30) } else { String::new() };
            format!("-\t{}\t{}\t{min}\t{}\t{max}\t{n50}\t{}{more}\n", sources.len(), all.len(), fraction(all.len(), sources.len()), gc(&all))
        };
        let inputs = Inputs::new(files.iter().map(|(file, _)| Source::bytes(file.clone()))).kind(kind).alphabet(Alphabet::Dna);
        let found = outcome(chunk_size, |engine, output| summary(engine, &inputs, output).map(|()| 0));
        prop_assert_eq!(found, (files.iter().map(row).collect(), Ok(0)));
    }

    #[test]
    fn kmers_match_the_reference(
        kind in kinds(), seed: u64, k in 1..9u32, forward_only: bool, least in 0..3u64, top in prop::option::of(0..9usize), chunk_size in chunk_sizes(),
    ) {
        let files = [seed, seed / 2].map(|seed| sequence_file(kind, seed).0);
        let records = files.iter().flat_map(|file| parse(kind, file).unwrap());
        let kmers = records.flat_map(|record| reference::kmers(&record.letters, k, forward_only, false));
        let expected = reference::values(kmers, least);
        let inputs = Inputs::new(files.map(Source::bytes)).kind(kind);
        let job = Count::new().kmers(k).forward_only(forward_only).min_count(least);
        let spectrum = reference::values(expected.iter().map(|&(_, count)| count), 1);
        assert_eq!(job.spectrum(&Engine::cpu(), &inputs).unwrap().rows(), spectrum);
        check(job, &inputs, expected, top, chunk_size + 20);
    }

    #[test]
    fn lines_and_words_match_the_reference(
        is_lines: bool, ignore_case: bool, len in 0..900usize, seed: u64, least in 0..3u64, top in prop::option::of(0..9usize), chunk_size in chunk_sizes(),
    ) {
        let pieces = ["a", "A", "É", "語", "。", "𝒜", " ", "\n", "\r\n", "\r", &"long".repeat(5)];
        let files = [seed, seed / 2].map(|seed| jumble(&pieces, len, seed));
        let strings = files.iter().flat_map(|file| if is_lines { reference::lines(file) } else { reference::words(file) });
        let strings = strings.map(|string| Bytes(if ignore_case { reference::lower_case(string) } else { string.to_vec() }));
        let expected = reference::values(strings, least);
        let job = Count::new().by(if is_lines { By::Line } else { By::Word }).ignore_case(ignore_case).min_count(least);
        check(job, &Inputs::new(files.map(Source::bytes)).kind(Kind::Text), expected, top, chunk_size);
    }

    #[test]
    fn values_are_the_cells_that_were_written(
        width in 1..4usize, rows in prop_oneof![0..9usize, 0..900usize], oddities in 0..4usize, seed: u64, chunk_size in prop_oneof![chunk_sizes(), 400..9000usize],
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (delimiter, end) = (random.choice([",", ";", "\t"]).unwrap(), random.choice(["\n", "\r\n", "\r"]).unwrap());
        let usual = [("a", "a"), ("", ""), ("é b", "é b"), ("\"a\"", "a"), ("\"\"", ""), ("\",;\t\"", ",;\t"), ("\"\"\"x\"\"\"\"\"", "\"x\"\"")];
        let odd = [("\"1\r\n2,3\n\"", "1\n2,3\n"), ("5\" disk", "5\" disk"), ("\"Big\" Joe", "\"Big\" Joe")];
        let (column, mut cells) = (random.usize(..width), Vec::new());
        let mut table = ["x", "y", "z"][..width].join(delimiter) + end;
        for _ in 0..rows.min(chunk_size * 9) {
            let row = Vec::from_iter((0..width).map(|_| {
                if random.usize(..300) < oddities * oddities { random.choice(odd) } else { random.choice(usual) }.unwrap()
            }));
            cells.push(Bytes(row[column].1.into()));
            table += &(Vec::from_iter(row.iter().map(|cell| cell.0)).join(delimiter) + end);
        }
        let inputs = Inputs::new([Source::bytes(table)]).column(["x", "y", "z"][column]);
        check(Count::new().by(By::Value), &inputs, reference::values(cells, 1), None, chunk_size);
    }

    #[test]
    fn integers_match_the_reference(
        offsets in prop::collection::vec((0..20i128, 0..40u32), 0..300),
        lowest in prop::sample::select(&[-10, i64::MIN as i128, i64::MAX as i128 - 10]),
        far in prop::sample::select(&[0, 1, 39]),
        top in prop::option::of(0..9usize),
        chunk_size in chunk_sizes(),
    ) {
        let values: Vec<i128> = offsets.iter().map(|&(offset, dice)| lowest + (offset << if dice < far { 50 } else { 0 })).collect();
        let text = |values: &[i128]| Source::bytes(values.iter().map(|value| format!("{value}\n")).collect::<String>());
        let inputs = Inputs::new(values.chunks(200).map(text));
        check(Count::new().by(By::Int), &inputs, reference::values(values, 1), top, chunk_size + 20);
    }
}

/// With so little memory, lists are merged over several generations.
#[test]
fn spilled_keys_come_back_whole() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let next = |index: u64| match index / 1000 % 5 {
        0 => random.u64(..),
        1 => random.u64(..5000) << 30,
        2 => random.u64(..50),
        3 => index * 9,
        _ => u64::MAX - index % 2,
    };
    let keys: Vec<u64> = (0..150_000).map(next).collect();
    let expected = reference::values(keys.iter().copied(), 1);
    for (engine, batch_bytes) in engines(1000).iter().rev().zip([4000, 1 << 30, 0]) {
        let means = Means {
            threads: 2,
            thread_keys: 100,
            batch_bytes,
            folder: TempFolder(folder.path().to_owned()),
        };
        let counter = Counter::new(engine, means).unwrap();
        let add = |part: &[u64], own: &mut Collector| {
            counter.add(own, part.len(), |range, keys| keys.extend(&part[range]))
        };
        let mut collectors = [Collector::default(), Collector::default()];
        std::thread::scope(|scope| {
            for (half, own) in keys.chunks(keys.len() / 2).zip(&mut collectors) {
                scope.spawn(|| add(half, own).unwrap());
            }
        });
        let (mut batch, mut found) = (Vec::new(), Vec::new());
        let mut sorted = counter.finish(collectors.into_iter(), &mut batch).unwrap();
        for keys in [0..=1 << 40, (1 << 40) + 1..=u64::MAX] {
            let take = |counted: &crate::count::wide::Counted, (): &mut ()| {
                found.extend(counted.keys.iter().copied().zip(counted.counts.iter().copied()));
                Ok(())
            };
            sorted.read(keys, |_, ()| {}, take).unwrap();
        }
        assert!(found == expected, "{engine:?}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn spilled_strings_give_the_same_rows() {
    let mut random = fastrand::Rng::with_seed(1);
    let line = |_| {
        format!(
            "{}{}\n",
            "Long ".repeat(random.usize(..6)),
            random.u32(..200_000) % random.u32(1..200_000)
        )
    };
    let inputs = Inputs::new([Source::bytes(String::from_iter((0..700_000).map(line)))]);
    for job in [Count::new().min_count(2), Count::new().top(500).ignore_case(true)] {
        let rows = |memory| {
            let (engine, mut rows) =
                (Engine::builder().memory(memory).threads(2).build().unwrap(), Vec::new());
            job.clone()
                .by(By::Line)
                .run(&engine, &inputs, Output::writer(&mut rows).format(Format::Table))
                .unwrap();
            (rows, engine.monitor().stats().algorithms.len())
        };
        let [(held, one), (spilled, two)] = [1 << 30, 8 << 20].map(rows);
        assert!(held == spilled && [one, two] == [1, 2]);
    }
}

/// With 128 MiB, sixteen threads fill the tables only in the end. With 96 MiB, one thread spills within its rounds.
#[test]
fn strings_are_spilled_in_the_end_and_within_rounds() {
    for (threads, memory, lines, runs) in [(16, 128, 135_000, 8), (1, 96, 400_000, 1)] {
        let inputs = Inputs::new([Source::bytes(String::from_iter(
            (0..lines).map(|line| format!("{line:0100}\n")),
        ))]);
        for _ in 0..runs {
            let engine = Engine::builder()
                .device(crate::Device::Cpu)
                .memory(memory << 20)
                .threads(threads)
                .build()
                .unwrap();
            let found = Count::new().by(By::Line).top(1).strings(&engine, &inputs).unwrap();
            assert_eq!((found.total(), found.rows()), (lines, &[(vec![b'0'; 100], 1)][..]));
            assert_eq!(engine.monitor().stats().algorithms.len(), 2);
        }
    }
}
