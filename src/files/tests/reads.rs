//! SAM and BAM against the FASTQ of their reads, with chunks and shards cut anywhere.

use proptest::prelude::*;

use super::{Outcome, bgzf_block, chunk_sizes, composition_of, outcome};
use crate::alphabet::reverse_complement;
use crate::files::*;
use crate::formats::fastx::Parser;
use crate::formats::fastx::parsed::Parsed;
use crate::formats::sam::header::Header;
use crate::formats::sam::record::Form;
use crate::formats::sam::to_bam::BamEncoder;
use crate::io::bgzf::END_BLOCK;
use crate::testing::{config, jumble};
use crate::{Device, Engine};

const HEADER: &str = "@HD\tVN:1.6\tGO:query\n@SQ\tSN:one\tLN:900\n@SQ\tSN:two\tLN:900\n";
const TAGS: [&str; 4] =
    ["", "\tNM:i:-200\tXA:A:+", "\tRG:Z:a b\tXB:B:s,-1,300\tXE:B:C", "\tde:f:0.25\tXH:H:1A"];

struct Read {
    name: String,
    letters: String,
    qualities: String,
}

/// Reads, and the lines of their records, each with the number of its read.
fn sample(seed: u64, names: usize) -> (Vec<Read>, Vec<(usize, String)>) {
    let (mut random, mut reads, mut lines) = (fastrand::Rng::with_seed(seed), vec![], vec![]);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    for name in 0..names {
        let (pair, first) = ([(0x41, "/1"), (0x81, "/2")], lines.len());
        let alone = [random.choice([(0, ""), (0x40, ""), (0xc1, "")]).unwrap()];
        for &(mate, suffix) in if random.bool() { &pair[..] } else { &alone } {
            let len = random.choice([0, 1, 2, 7, 64, 301]).unwrap();
            let letters = jumble(&["A", "T", "AAT", "GC", "N", "RYKMBD"], len, random.u64(..));
            let qualities = jumble(&["@", "+", "I5", "!~"], len, random.u64(..));
            let extras = [0x100, 0x800].into_iter().cycle().skip(name).take(random.usize(..3));
            for role in [0].into_iter().chain(extras) {
                let (flags, seq, qual) = match (len, random.bool()) {
                    (0, _) => (0, b"*".to_vec(), b"*".to_vec()),
                    (_, false) => (0, letters.clone(), qualities.clone()),
                    _ => (
                        16,
                        reverse_complement(&letters),
                        qualities.iter().rev().copied().collect(),
                    ),
                };
                let (flags, cigar) = (flags | mate | role, format!("{}M", len.max(1)));
                let (seq, qual, tags) = (text(seq), text(qual), random.choice(TAGS).unwrap());
                let line = format!(
                    "r{name}\t{flags}\ttwo\t9\t60\t{cigar}\t=\t5\t-4\t{seq}\t{qual}{tags}\n"
                );
                lines.push((reads.len(), line));
            }
            let (letters, qualities) = (text(letters), text(qualities));
            reads.push(Read { name: format!("r{name}{suffix}"), letters, qualities });
        }
        // Secondary records may come first, and the second mate too.
        random.shuffle(&mut lines[first..]);
    }
    (reads, lines)
}

fn is_primary(line: &str) -> bool {
    line.split('\t').nth(1).unwrap().parse::<u16>().unwrap() & 0x900 == 0
}

fn fastq(reads: &[Read], lines: &[(usize, String)]) -> String {
    let own = lines.iter().filter(|(_, line)| is_primary(line)).map(|&(read, _)| &reads[read]);
    own.map(|read| format!("@{}\n{}\n+\n{}\n", read.name, read.letters, read.qualities)).collect()
}

fn sam<'a>(lines: impl IntoIterator<Item = &'a (usize, String)>) -> String {
    lines.into_iter().map(|(_, line)| &**line).collect()
}

/// Before it is compressed. `tests/readers.py` checks this encoder against samtools.
fn bam(lines: &str) -> Vec<u8> {
    let header = Header::from_sam(HEADER.as_bytes());
    let (encoder, mut out) = (BamEncoder::new(&header), header.encode(Form::Bam).unwrap());
    lines.lines().for_each(|line| encoder.convert(line.as_bytes(), &mut out).unwrap());
    out
}

fn bgzf(bytes: &[u8], block: usize) -> Vec<u8> {
    bytes.chunks(block).flat_map(bgzf_block).chain(END_BLOCK.iter().copied()).collect()
}

/// The same records as BAM, and as SAM from various editors.
fn stored(lines: &str, way: usize) -> Vec<u8> {
    let text = format!("{HEADER}{lines}");
    match way {
        0 => bam(lines),
        1 => bgzf(&bam(lines), 150),
        2 => text.into(),
        3 => text.replace('\n', "\r\n").into(),
        4 => text.replace('\n', "\r \r").into(),
        _ => format!("\u{feff}{}", text.trim_end()).into(),
    }
}

pub(super) fn bytes(bytes: impl Into<Vec<u8>>) -> Inputs {
    Inputs::new([Source::bytes(bytes.into())])
}

pub(super) fn found(job: &Find, inputs: &Inputs, chunk_size: usize) -> Outcome {
    outcome(chunk_size, |engine, output| job.run(engine, inputs, output))
}

/// What `find --records` writes into a file of this name, when it keeps every record.
pub(super) fn written(inputs: &Inputs, name: &str, chunk_size: usize) -> Result<Vec<u8>, String> {
    let (folder, job) = (tempfile::tempdir().unwrap(), Find::new("ACGTACGTACGTACGT"));
    let engine = Engine::builder().device(Device::Cpu).threads(2).chunk_size(chunk_size).build();
    let output = Output::file(folder.path().join(name)).unwrap();
    let done = job.report(Report::Records).invert(true).run(&engine.unwrap(), inputs, output);
    done.map(|_| std::fs::read(folder.path().join(name)).unwrap()).map_err(|why| why.to_string())
}

/// Checks that the shards of a file join to the whole, and says how many had any output.
pub(super) fn shards_join(file: &[u8], job: &Find, shards: u32) -> usize {
    let stored = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&stored, file).unwrap();
    let inputs = Inputs::new([Source::path(stored.path())]);
    let run = |inputs: &Inputs| {
        let mut written = Vec::new();
        job.run(&Engine::cpu(), inputs, Output::writer(&mut written)).unwrap();
        written
    };
    let shard = |number| run(&inputs.clone().shard(Shard::new(number, shards).unwrap()));
    let parts = Vec::from_iter((1..=shards).map(shard));
    assert!(parts.concat() == run(&inputs), "{shards} shards differ from the whole");
    parts.iter().filter(|part| !part.is_empty()).count()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn jobs_see_the_reads(seed: u64, names in 1..7usize, way in 0..6usize, size in chunk_sizes()) {
        let (reads, lines) = sample(seed, names);
        let (inputs, text) = (bytes(stored(&sam(&lines), way)), fastq(&reads, &lines));
        let twin = bytes(&*text).kind(Kind::Fastq).alphabet(crate::Alphabet::Dna);
        prop_assert_eq!(composition_of(&inputs, size), composition_of(&twin, 4096));
        prop_assert_eq!(found(&Find::new("AATG"), &inputs, size), found(&Find::new("AATG"), &twin, 4096));
        prop_assert_eq!(written(&inputs, "x.fq", size), Ok(text.into_bytes()));

        let aligned = |reads: &Inputs| {
            let sources = [Source::bytes(">t\nAATGCAATTA\n"), reads.sources[0].clone()];
            let inputs = Inputs::new(sources).alphabet(crate::Alphabet::Dna);
            outcome(size, |engine, output| {
                Compare::new().alignments(engine, &inputs, output.format(Format::Sam)).map(|()| 0)
            })
        };
        prop_assert_eq!(aligned(&inputs), aligned(&twin));
    }

    #[test]
    fn all_records_of_a_read_share_its_fate(
        seed: u64,
        way in 0..6usize,
        size in chunk_sizes(),
        invert: bool,
        limit in prop::option::of(1..4usize),
    ) {
        let (reads, lines) = sample(seed, 5);
        let has_hit = |read: usize| ["AATG", "CATT"].iter().any(|site| reads[read].letters.contains(site));
        let order = lines.iter().filter(|(_, line)| is_primary(line)).map(|&(read, _)| read);
        // Unless the search is inverted, the limit counts hits, so only the first read is certain.
        let limit = limit.map(|limit| if invert { limit } else { 1 });
        let kept = order.filter(|&read| has_hit(read) != invert).take(limit.unwrap_or(usize::MAX));
        let kept = Vec::from_iter(kept);
        let expected = sam(lines.iter().filter(|(read, _)| kept.contains(read)));

        let job = Find::new("AATG").report(Report::Records).invert(invert);
        let job = limit.into_iter().fold(job, |job, limit| job.limit(limit as u64));
        let inputs = bytes(stored(&sam(&lines), way));
        prop_assert_eq!(found(&job, &inputs, size), (expected, Ok(kept.len() as u64)));
    }

    #[test]
    fn sam_and_bam_convert_without_loss(seed: u64, way in 0..6usize, size in chunk_sizes()) {
        let lines = sam(&sample(seed, 4).1);
        let packed = written(&bytes(stored(&lines, way)), "x.bam", size).unwrap();
        prop_assert!(packed.ends_with(END_BLOCK));
        prop_assert_eq!(written(&bytes(packed), "x.sam", size), Ok(format!("{HEADER}{lines}").into()));
    }

    #[test]
    fn damage_has_one_outcome(seed: u64, way in prop::sample::select(&[0, 2]), at: usize, byte: Option<u8>, size in chunk_sizes()) {
        let mut file = stored(&sam(&sample(seed, 3).1), way);
        let at = at % file.len();
        match byte {
            Some(byte) => file[at] = byte,
            None => file.truncate(at),
        }
        _ = composition_of(&bytes(&*file), size);
        _ = found(&Find::new("AT").report(Report::Records), &bytes(file), size);
    }

    #[test]
    fn shards_keep_the_records_of_a_name_together(seed: u64, way in 0..6usize, shards in 2..20u32) {
        let file = stored(&sam(&sample(seed, 9).1), way);
        shards_join(&file, &Find::new("AAT"), shards);
        shards_join(&file, &Find::new("AATG").report(Report::Records), shards);
    }
}

#[test]
fn bam_is_cut_far_from_its_start() {
    let file = bam(&sam(&sample(1, 5000).1));
    assert!(file.len() > 3 << 19);
    assert_eq!(shards_join(&file, &Find::new("AATG").report(Report::Records), 7), 7);
}

#[test]
fn bam_that_is_cut_within_a_record_is_an_error() {
    let line = "r\t0\t*\t0\t0\t*\t*\t0\t0\tACG\tIII\n";
    let [header, one, two] = [0, 1, 2].map(|count| bam(&line.repeat(count)).len());
    for len in (4..two).filter(|len| ![header, one].contains(len)) {
        let place =
            if len < header { "header" } else { ["record 1", "record 2"][usize::from(len > one)] };
        let error = composition_of(&bytes(&bam(&line.repeat(2))[..len]), 9).1.unwrap_err();
        assert!(error.contains(&format!("{place}: the input ends within")), "{len}: {error}");
    }
}

#[test]
fn a_record_apart_from_its_primary_is_refused_even_past_a_limit() {
    let line = |name, flags| format!("{name}\t{flags}\tone\t1\t0\t4M\t*\t0\t0\tAATG\t*\n");
    let filler = String::from_iter(["b", "c", "d", "e"].map(|name| line(name, 0)));
    let file = format!("@HD\tSO:coordinate\n{}{filler}{}", line("a", 0), line("a", 2048));
    for job in [Find::new("AATG"), Find::new("CCC").invert(true)] {
        let error = found(&job.report(Report::Records).limit(1), &bytes(&*file), 20).1.unwrap_err();
        assert!(error.contains("a supplementary record of 'a' is apart"), "{error}");
    }
}

#[test]
fn reads_longer_than_a_chunk_keep_their_letters_and_their_cigars() {
    let letters = String::from_utf8(jumble(&["A", "C", "GGT"], 200_001, 1)).unwrap();
    let cigar = "2M1D".repeat(100_000) + "1M";
    let line = |name| format!("{name}\t16\tone\t1\t0\t{cigar}\t*\t0\t0\t{letters}\t*\n");
    let lines = ["a", "b", "c"].map(line).concat();
    let read = String::from_utf8(reverse_complement(letters.as_bytes())).unwrap();
    let fasta = ["a", "b", "c"].map(|name| format!(">{name}\n{read}\n")).concat();
    let job = Find::new(&read[1000..1030]);
    for way in [0, 2] {
        let inputs = bytes(stored(&lines, way));
        assert_eq!(found(&job, &inputs, 50_000), found(&job, &bytes(&*fasta), 50_000));
        assert!(written(&inputs, "x.sam", 50_000) == Ok(format!("{HEADER}{lines}").into()));
    }
}

#[test]
fn a_parser_knows_when_it_is_between_records() {
    let line = "r\t0\t*\t0\t0\t*\t*\t0\t0\tACG\tIII\n";
    let record = bam(line).split_off(bam("").len());
    for (kind, record) in
        [(Kind::Bam, record), (Kind::Sam, line.into()), (Kind::Fastq, "@r\nA\n+\nI\n".into())]
    {
        for len in 1..=record.len() {
            let (mut parser, mut parsed) =
                (Parser::new(kind, true, false).unwrap(), Parsed::default());
            parsed.clear(0, len);
            parser.feed(Engine::cpu().level(), &record[..len], 0, &mut parsed).unwrap();
            assert_eq!(parser.is_between_records(), len == record.len(), "{kind} {len}");
        }
    }
}
