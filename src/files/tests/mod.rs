//! The file jobs against their references, on every engine and with chunks cut anywhere.

mod archives;
mod bgzf;
mod devices;
mod flat;
mod many;
mod numbers;
mod pairs;
mod reads;
mod records;
mod shards;
mod text;

use std::fmt::Write as _;
use std::io::Write;

use proptest::prelude::*;

use super::*;
use crate::find::reference::{Row, find as find_reference};
use crate::find::{Finder, FinderBuilder};
use crate::formats::fastx::reference::{self, Record};
use crate::testing::{config, engines, jumble};
use crate::{Alphabet, Device, Engine, Result, count};

pub(super) type Outcome = (String, Result<u64, String>);

/// What a job writes and returns, which must be the same on every engine.
pub(super) fn outcome(
    chunk_size: usize,
    job: impl Fn(&Engine, Output<'_>) -> Result<u64>,
) -> Outcome {
    let run = |engine: &Engine| {
        let mut written = Vec::new();
        let result = job(engine, Output::writer(&mut written).header(false));
        (String::from_utf8_lossy(&written).into_owned(), result.map_err(|error| error.to_string()))
    };
    let first = run(&Engine::cpu());
    for engine in engines(chunk_size) {
        assert_eq!(run(&engine), first, "{engine:?}");
    }
    first
}

fn composition_of(inputs: &Inputs, chunk_size: usize) -> Outcome {
    outcome(chunk_size, |engine, output| composition(engine, inputs, output).map(|()| 0))
}

pub(super) fn escaped(text: &[u8]) -> String {
    let mut out = Vec::new();
    crate::io::escape::escape(&mut out, text);
    String::from_utf8(out).unwrap()
}

/// A file of random records in a random layout, and each record as it stands there.
pub(super) fn sequence_file(kind: Kind, seed: u64) -> (Vec<u8>, Vec<String>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let width = *random.choice(&[1, 7, 60, 1000, 1000]).unwrap();
    let wrap = |bytes: Vec<u8>| -> String {
        let lines: Vec<_> = bytes.chunks(width).map(String::from_utf8_lossy).collect();
        lines.join("\n") + "\n"
    };
    let mut records = Vec::new();
    for number in 0..random.usize(..8) {
        let title = format!("r{number}{}", random.choice(["", " x>y", "\t@+ z"]).unwrap());
        let len = *random.choice(&[0, 1, 5, 63, 64, 65, 300]).unwrap();
        let letters =
            wrap(jumble(&["A", "T", "at", "AAAAAA", "GC", "N", "u", "-"], len, random.u64(..)));
        let blank = if random.usize(..6) == 0 { "\n" } else { "" };
        records.push(if kind == Kind::Fasta {
            let extra =
                random.choice(["", "", ";note\n", "# A T\n", " A\tT \n", " 61 AT 62\n"]).unwrap();
            format!(">{title}\n{letters}{extra}{blank}")
        } else {
            let quality = wrap(jumble(&["@", "+", "I", "!~"], len, random.u64(..)));
            format!(
                "@{title}\n{letters}+{}\n{quality}{blank}",
                if random.bool() { &title } else { "" }
            )
        });
    }
    let file = format!("{}{}", random.choice(["", "\n", ";top\n"]).unwrap(), records.concat());
    (file.replace('\n', random.choice(["\n", "\n", "\r\n", "\r"]).unwrap()).into_bytes(), records)
}

pub(super) fn parse(kind: Kind, file: &[u8]) -> Option<Vec<Record>> {
    if kind == Kind::Fasta { reference::fasta(file) } else { reference::fastq(file) }
}

pub(super) fn kinds() -> impl Strategy<Value = Kind> {
    prop::sample::select(&[Kind::Fasta, Kind::Fastq])
}

/// A few different patterns, most often one.
fn patterns(regex: &'static str) -> impl Strategy<Value = Vec<String>> {
    let some =
        |most| prop::collection::btree_set(regex, 1..=most).prop_map(Vec::from_iter).prop_shuffle();
    prop_oneof![some(1), some(5)]
}

pub(super) fn chunk_sizes() -> impl Strategy<Value = usize> {
    prop_oneof![1 => 1..10usize, 4 => 10..400usize]
}

#[derive(Clone, Debug)]
struct Flags {
    overlap: bool,
    limit: Option<u64>,
    invert: bool,
    /// The mismatches or the edits that are allowed, if the patterns are long enough.
    errors: (u32, bool),
}

impl Flags {
    fn any() -> impl Strategy<Value = Self> {
        (any::<bool>(), prop::option::of(0..12u64), any::<bool>(), (0..3u32, any::<bool>()))
            .prop_map(|(overlap, limit, invert, errors)| Self { overlap, limit, invert, errors })
    }

    fn most_errors(&self, patterns: &[String]) -> u32 {
        patterns
            .iter()
            .map(|pattern| pattern.chars().count() as u32 - 1)
            .fold(self.errors.0, u32::min)
    }

    fn job(&self, patterns: &[String], report: Report) -> Find {
        let invert = self.invert && matches!(report, Report::Lines | Report::Records);
        let job = Find::new(patterns.iter().fold(Patterns::new(), Patterns::pattern));
        let allow = if self.errors.1 { Find::max_edits } else { Find::max_mismatches };
        let job = allow(job, self.most_errors(patterns))
            .overlap(self.overlap)
            .report(report)
            .invert(invert);
        self.limit.into_iter().fold(job, Find::limit)
    }

    /// Each hit and its record, before the limit.
    fn hits(
        &self,
        (alphabet, kind): (Alphabet, Kind),
        patterns: &[String],
        records: &[&[u8]],
    ) -> Vec<(usize, Row)> {
        let allow =
            if self.errors.1 { FinderBuilder::max_edits } else { FinderBuilder::max_mismatches };
        let (options, mut hits) =
            (allow(Finder::builder().alphabet(alphabet), self.most_errors(patterns)), Vec::new());
        for (record, letters) in records.iter().enumerate() {
            let mut end = 0;
            for row in records::hits_in(&options, patterns, letters, kind == Kind::Fasta) {
                if self.overlap || row.start >= end {
                    end = row.end;
                    hits.push((record, row));
                }
            }
        }
        hits
    }

    fn limited<'a, T>(&self, items: &'a [T]) -> &'a [T] {
        &items[..items.len().min(self.limit.unwrap_or(u64::MAX) as usize)]
    }

    /// The output for lines or records, given a test of whether a hit touches one.
    fn selected<H>(
        &self,
        units: &[String],
        hits: &[H],
        touches: impl Fn(usize, &H) -> bool,
    ) -> Outcome {
        let hits = if self.invert { hits } else { self.limited(hits) };
        let is_chosen = |unit: &usize| hits.iter().any(|hit| touches(*unit, hit)) != self.invert;
        let chosen: Vec<&str> =
            (0..units.len()).filter(is_chosen).map(|unit| &*units[unit]).collect();
        let chosen = if self.invert { self.limited(&chosen) } else { &chosen };
        (chosen.concat(), Ok(chosen.len() as u64))
    }

    /// Checks the rows, their count, and that a table does not depend on the engine.
    fn check_rows(
        &self,
        inputs: &Inputs,
        patterns: &[String],
        names: &[&[u8]],
        hits: &[(usize, Row)],
        chunk_size: usize,
    ) {
        let (hits, shown) =
            (self.limited(hits), |index: u32| escaped(patterns[index as usize].as_bytes()));
        let (mut rows, mut counts, count) = (String::new(), String::new(), hits.len() as u64);
        for &(record, Row { start, end, pattern, errors, strand }) in hits {
            let (name, strand) = (escaped(names[record]), ["-", ".", "+"][(strand + 1) as usize]);
            writeln!(rows, "{name}\t{start}\t{end}\t{}\t{errors}\t{strand}", shown(pattern))
                .unwrap();
        }
        for pattern in 0..patterns.len() as u32 {
            let count = hits.iter().filter(|(_, row)| row.pattern == pattern).count();
            writeln!(counts, "{}\t{count}", shown(pattern)).unwrap();
        }
        let run = |report, format| {
            outcome(chunk_size, |engine, output| {
                self.job(patterns, report).run(engine, inputs, output.format(format))
            })
        };
        assert_eq!(run(Report::Hits, Format::Tsv), (rows, Ok(count)));
        assert_eq!(run(Report::Count, Format::Tsv), (counts, Ok(count)));
        assert_eq!(run(Report::Hits, Format::Table).0.lines().count(), hits.len());
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn records_match_the_reference_even_when_damaged(
        kind in kinds(),
        seed: u64,
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[>@+;7 \t\n\rAé\0]?", 0..2usize), 0..3),
        cut in prop::option::weighted(0.2, any::<prop::sample::Index>()),
        chunk_size in chunk_sizes(),
    ) {
        let (mut file, _) = sequence_file(kind, seed);
        for (place, inserted, removed) in edits {
            let at = place.index(file.len() + 1);
            file.splice(at..file.len().min(at + removed), inserted.bytes());
        }
        file.truncate(cut.map_or(file.len(), |cut| cut.index(file.len() + 1)));

        let inputs = Inputs::new([Source::bytes(&*file)]).kind(kind);
        let (rows, result) = composition_of(&inputs, chunk_size);
        let expected = parse(kind, &file);
        prop_assert_eq!(result.is_ok(), expected.is_some(), "{:?} in {}", result, escaped(&file));
        let Some(records) = expected else { return Ok(()) };

        prop_assert_eq!(rows.lines().count(), records.len());
        for (row, Record { name, letters }) in rows.lines().zip(&records) {
            let counts = count::reference::composition(letters).map(|count| count.to_string());
            let start = format!("{}\t{}\t{}\t", escaped(name), letters.len(), counts.join("\t"));
            prop_assert!(row.starts_with(&start), "{} is not {}", row, start);
        }
        let letters: Vec<u8> = records.into_iter().flat_map(|record| record.letters).collect();
        let bases = (0..=255u8).map(|byte| Symbol::Char(byte.into())).zip(count::reference::bases(&letters));
        let bases: Vec<_> = bases.filter(|&(_, count)| count > 0).collect();
        for engine in engines(chunk_size) {
            prop_assert_eq!(Count::new().counts(&engine, &inputs)?.rows().to_vec(), bases.clone());
        }
    }

    #[test]
    fn hits_in_records_match_the_reference(
        kind in kinds(),
        seed: u64,
        patterns in patterns("[AT]{1,3}|A{4,12}|[ACGTWN-]{1,6}"),
        flags in Flags::any(),
        chunk_size in chunk_sizes(),
    ) {
        let (file, sources) = sequence_file(kind, seed);
        let records = parse(kind, &file).unwrap();
        let (names, letters): (Vec<&[u8]>, Vec<&[u8]>) = records.iter().map(|r| (&*r.name, &*r.letters)).unzip();
        let hits = flags.hits((Alphabet::Dna, kind), &patterns, &letters);
        let inputs = Inputs::new([Source::bytes(file)]).kind(kind).alphabet(Alphabet::Dna);
        flags.check_rows(&inputs, &patterns, &names, &hits, chunk_size);

        let job = flags.job(&patterns, Report::Records);
        let expected = flags.selected(&sources, &hits, |record, hit| hit.0 == record);
        prop_assert_eq!(outcome(chunk_size, |engine, output| job.run(engine, &inputs, output)), expected);
    }

    #[test]
    fn hits_in_text_match_the_reference(
        text in "(a|b|ab|aaaa|é|\n|\n\n|x{70}){0,80}",
        patterns in patterns("[ab]{1,3}|[ab\n]{1,4}|[aé]{1,5}"),
        flags in Flags::any(),
        chunk_size in chunk_sizes(),
    ) {
        let hits = flags.hits((Alphabet::Text, Kind::Text), &patterns, &[text.as_bytes()]);
        let inputs = Inputs::new([Source::bytes(&*text)]);
        flags.check_rows(&inputs, &patterns, &[b"-"], &hits, chunk_size);

        let lines: Vec<String> = (1..).zip(text.lines()).map(|(number, line)| format!("{number}:{line}\n")).collect();
        let line_of = |offset: usize| text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count();
        let spans: Vec<_> = hits.iter().map(|(_, row)| line_of(row.start as usize)..=line_of(row.end as usize - 1)).collect();
        let job = flags.job(&patterns, Report::Lines);
        let expected = flags.selected(&lines, &spans, |line, span| span.contains(&line));
        prop_assert_eq!(outcome(chunk_size, |engine, output| job.run(engine, &inputs, output)), expected);
    }

    #[test]
    fn chars_match_the_reference(len in 0..300usize, seed: u64, chunk_size in chunk_sizes()) {
        let pieces: [&[u8]; 7] = [b"a", "é".as_bytes(), "漢".as_bytes(), "🧬".as_bytes(), b"\x80", b"\xe6\xbc", b"\xf0"];
        let text = jumble(&pieces, len, seed);
        let (chars, invalid) = count::reference::chars(&text);
        let invalid = (0..=255).map(Symbol::Invalid).zip(invalid).filter(|&(_, count)| count > 0);
        let expected: Vec<_> = chars.into_iter().map(|(char, count)| (Symbol::Char(char), count)).chain(invalid).collect();
        for engine in engines(chunk_size) {
            let counts = Count::new().counts(&engine, &Inputs::new([Source::bytes(&*text)]))?;
            prop_assert_eq!(counts.rows(), &expected);
        }
    }
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(super) fn bgzf_block(bytes: &[u8]) -> Vec<u8> {
    let builder = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0");
    let mut encoder = builder.write(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    let mut block = encoder.finish().unwrap();
    let size = (block.len() as u16 - 1).to_le_bytes();
    block[16..18].copy_from_slice(&size);
    block
}

pub(super) fn bgzf(bytes: &[u8]) -> Vec<u8> {
    bytes.chunks(20_000).chain([&[][..]]).flat_map(bgzf_block).collect()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

type Pack = fn(&[u8]) -> Vec<u8>;
const ARCHIVES: [(&str, Pack); 5] =
    [("gzip", gzip), ("BGZF", bgzf), ("zstd", zstd), ("xz", xz), ("bzip2", bzip2)];

/// Records enough for an archive of them to be read as a file, in parallel.
fn large_fasta() -> Vec<u8> {
    let record = |number| {
        [
            format!(">r{number}\n").into_bytes(),
            jumble(&["A", "C", "G", "T", "N\n"], 9000, number),
            vec![b'\n'],
        ]
    };
    (0..40).flat_map(record).flatten().collect()
}

#[test]
fn every_stream_of_every_archive_is_read() {
    let fasta = large_fasta();
    let expected = composition_of(&Inputs::new([Source::bytes(&*fasta)]), 5000);
    assert_eq!((expected.0.lines().count(), &expected.1), (40, &Ok(0)));

    let (front, back) = fasta.split_at(100_001);
    let mixed =
        [[gzip(front), bgzf(back)].concat(), [bgzf(front), gzip(back)].concat(), fasta.clone()];
    let file = tempfile::NamedTempFile::new().unwrap();
    for archive in ARCHIVES
        .map(|(_, pack)| [pack(front), pack(b""), pack(back)].concat())
        .into_iter()
        .chain(mixed)
    {
        std::fs::write(&file, &archive).unwrap();
        for source in [Source::path(file.path()), Source::bytes(archive)] {
            assert_eq!(composition_of(&Inputs::new([source]), 5000), expected);
        }
    }
}

#[test]
fn an_archive_cut_anywhere_is_an_error() {
    for (format, pack) in ARCHIVES {
        let archive = pack(b">a\nACGT\n>b\nGGNN\n");
        for len in 6..archive.len() {
            let inputs = Inputs::new([Source::bytes(&archive[..len])]);
            let error = Count::new().counts(&Engine::cpu(), &inputs).unwrap_err().to_string();
            assert!(error.contains("truncated"), "{format} cut to {len}: {error}");
        }
    }
}

#[test]
fn damage_deep_in_an_archive_is_an_error() {
    let fasta = large_fasta();
    for (format, pack) in ARCHIVES {
        let sound = pack(&fasta);
        let mut flipped = sound.clone();
        flipped[sound.len() * 3 / 4] ^= 0x10;
        for archive in [
            flipped,
            sound[..sound.len() * 3 / 4].to_vec(),
            [&sound[..], b"junk after the end"].concat(),
        ] {
            for engine in engines(5000) {
                let error = Count::new()
                    .counts(&engine, &Inputs::new([Source::bytes(&*archive)]))
                    .unwrap_err();
                assert!(matches!(error, crate::Error::Damaged { .. }), "{format}: {error}");
            }
        }
    }
}

#[test]
fn bgzf_cut_between_blocks_is_truncated() {
    let cut = [bgzf_block(b">a\nACGT\n"), bgzf_block(b">b\nAC\n")].concat();
    for archive in [[&cut[..], &gzip(b">c\nA\n")].concat(), cut] {
        let (_, result) = composition_of(&Inputs::new([Source::bytes(archive)]), 3);
        let cause = "the BGZF data is truncated: its end-of-file block is missing; if the file is whole, give --no-eof-check";
        assert_eq!(result, Err(format!("inline text: line 5, record 2 (b): {cause}")));
    }
}

#[test]
fn fastq_may_lack_the_end_of_file_block_if_its_last_block_had_room() {
    let read = |len: usize| format!("@r\n{}\n+\n{}\n", "A".repeat(len), "I".repeat(len));
    let (short, long) = (read(100), read(1_021));
    let fitting = crate::io::bgzf::FULL_BLOCK_BYTES / short.len();
    let cases = [
        ([short.repeat(fitting), short.repeat(fitting - 1)], true),
        ([short.repeat(fitting), short.repeat(fitting)], false),
        ([read(1_000), short.repeat(fitting - 5)], false),
        ([read(1_020), short.clone()], true),
        ([long[..900].to_owned(), long[900..].to_owned()], false),
        ([short.clone(), short.trim_end().to_owned()], false),
        ([short.clone(), "@r\nA\n".to_owned()], false),
    ];
    for (blocks, is_whole) in cases {
        let file = blocks.iter().flat_map(|block| bgzf_block(block.as_bytes()));
        let inputs = Inputs::new([Source::bytes(Vec::from_iter(file))]);
        let plain = composition_of(&Inputs::new([Source::bytes(blocks.concat())]), 700);
        match composition_of(&inputs, 700) {
            (_, Err(error)) => assert!(!is_whole && error.ends_with("--no-eof-check"), "{error}"),
            found => assert!(is_whole && found == plain),
        }
        assert_eq!(composition_of(&inputs.eof_check(false), 700), plain);
    }
}

#[test]
fn the_size_of_a_bgzf_block_may_follow_other_subfields() {
    let fasta = large_fasta();
    let padded = |bytes: &[u8]| {
        let mut block = bgzf_block(bytes);
        let size = (block.len() as u16 + 7 - 1).to_le_bytes();
        block.splice(10..18, [&[13, 0][..], b"XY\x03\0abcBC\x02\0", &size].concat());
        block
    };
    let cut =
        [bgzf_block(&fasta[..99]), fasta[99..].chunks(20_000).flat_map(padded).collect()].concat();
    let rows = |archive: Vec<u8>| composition_of(&Inputs::new([Source::bytes(archive)]), 5000);
    assert_eq!(rows([cut.clone(), bgzf_block(b"")].concat()), rows(fasta.clone()));
    assert!(rows(cut).1.unwrap_err().contains("truncated"));
}

#[test]
fn a_file_that_shrinks_is_an_error() {
    /// Cuts the file when the first row arrives.
    struct Cutter(std::fs::File);
    impl Write for Cutter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.set_len(1000).map(|()| bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let (plain, file) = (large_fasta().repeat(8), tempfile::NamedTempFile::new().unwrap());
    let members = |pack: fn(&[u8]) -> Vec<u8>| plain.chunks(60_000).flat_map(pack).collect();
    let engine =
        Engine::builder().device(Device::Cpu).threads(2).chunk_size(1 << 14).build().unwrap();
    for contents in [members(<[u8]>::to_vec), members(gzip), members(bgzf_block)] as [Vec<u8>; 3] {
        for shards in 1..=2 {
            std::fs::write(&file, &contents).unwrap();
            let inputs =
                Inputs::new([Source::path(file.path())]).shard(Shard::new(1, shards).unwrap());
            let output = Output::writer(Cutter(file.reopen().unwrap())).header(false);
            let error = composition(&engine, &inputs, output).unwrap_err().to_string();
            assert!(error.ends_with("the file shrank while it was being read"), "{error}");
        }
    }
}

#[test]
fn a_cancelled_job_stops() {
    let engine = Engine::cpu();
    engine.monitor().cancel();
    let result = Count::new().counts(&engine, &Inputs::new([Source::bytes(large_fasta())]));
    assert!(matches!(result, Err(crate::Error::Cancelled)));
}

#[test]
fn the_specimen_files_give_their_expected_rows() {
    let Some(data) = std::env::var_os("LANEWORK_TEST_DATA") else {
        return writeln!(
            std::io::stderr(),
            "skipping the specimen files: LANEWORK_TEST_DATA is not set"
        )
        .unwrap();
    };
    let folder = std::path::Path::new(&data).join("fastx");
    let expected = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(expected.lines().count() > 150);
    for row in expected.lines().skip(1) {
        let [file, status, records, bases, _, note] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let mut inputs = Inputs::new([Source::path(folder.join(file))]);
        if note.starts_with("dialect") && file.ends_with(".pro") {
            inputs = inputs.kind(Kind::Fasta);
        }
        match (status, composition_of(&inputs, 97)) {
            ("valid", (rows, Ok(_))) => {
                let length = |row: &str| row.split('\t').nth(1).unwrap().parse::<u64>().unwrap();
                let found = (
                    rows.lines().count().to_string(),
                    rows.lines().map(length).sum::<u64>().to_string(),
                );
                assert_eq!((&*found.0, &*found.1), (records, bases), "{file}");
            }
            ("invalid", (_, Err(error))) => {
                assert!(error.contains(file) && error.contains(", record "), "{error}")
            }
            (_, (_, result)) => panic!("{file} is {status}, but gave {result:?}"),
        }
    }
}
