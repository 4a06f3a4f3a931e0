//! The kernels against the CPU's parser for FASTQ, and against a scalar reference for BAM.

use std::ops::Range;

use fastrand::Rng;
use fearless_simd::Level;
use proptest::prelude::*;

use super::layout::STRETCH_BYTES;
use crate::engine::cuda::gpu::Gpu;
use crate::formats::fastx::Parser;
use crate::formats::fastx::parsed::Parsed;
use crate::formats::kind::Kind;
use crate::testing::{config, gpu};

/// The longest line of FASTQ, and the largest `block_size` of BAM.
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
enum Format {
    Fastq,
    Bam,
}

#[derive(Debug, Default, PartialEq)]
struct Reads {
    records: u64,
    skipped: u64,
    longest_record: usize,
    letters: Vec<u8>,
}

impl Format {
    /// The batch starts `shift` bytes into an allocation and ends with it, where a sanitizer sees
    /// an overrun.
    fn by_kernel(self, batch: &[u8], shift: usize) -> Option<(Range<usize>, Reads)> {
        let mut queue = Gpu::start(0).unwrap().queue().unwrap();
        let buffer = queue.upload(&[&vec![b'\n'; shift], batch].concat()).unwrap();
        let bytes = buffer.span().slice(shift..shift + batch.len());
        let super::Middle { bytes, records, skipped, longest_record, letters } = match self {
            Self::Fastq => super::fastq(&mut queue, bytes).unwrap()?,
            Self::Bam => super::bam(&mut queue, bytes).unwrap()?,
        };
        let letters = queue.download(letters.span()).unwrap();
        Some((bytes, Reads { records, skipped, longest_record, letters }))
    }

    /// `None` unless the bytes are whole and sound records.
    fn by_cpu(self, bytes: &[u8]) -> Option<Reads> {
        match self {
            Self::Fastq => parse_fastq(bytes),
            Self::Bam => parse_bam(bytes),
        }
    }

    fn record(self, letters: usize, random: &mut Rng) -> Vec<u8> {
        match self {
            Self::Fastq => {
                let title = text(random.usize(..70), b"ab @+\t\xff\0:1", random);
                let repeat = if random.bool() { &title[..] } else { &[] };
                fastq_record(&title, &text(letters, b"ACGTNa.", random), repeat, random)
            }
            Self::Bam => {
                let longest = [8, 40, 254][random.usize(..3)];
                let name = text(random.usize(1..=longest), b"!a:1~", random);
                let flag = [0, 4, 0x10, 0x53, 0x100, 0x810][random.usize(..6)];
                bam_record(&name, flag, letters, random)
            }
        }
    }

    /// Records of up to `longest` letters, and a few more bytes than `len`.
    fn records(self, len: usize, longest: usize, random: &mut Rng) -> Vec<Vec<u8>> {
        let (mut records, mut total) = (Vec::new(), 0);
        while total <= len {
            records.push(self.record(random.usize(..=longest), random));
            total += records[records.len() - 1].len();
        }
        records
    }

    /// Whether the kernel takes this record, in each of a few places among sound ones.
    fn takes(self, record: &[u8]) -> bool {
        let mut random = Rng::with_seed(1);
        let others = self.records(2 * STRETCH_BYTES as usize, 100, &mut random);
        let starts = starts(&others);
        let second_stretch = starts.partition_point(|&start| start < STRETCH_BYTES as usize);
        let verdicts = [5, second_stretch - 1, second_stretch, second_stretch + 1].map(|index| {
            let mut batch = others.concat();
            batch.splice(starts[index]..starts[index], record.iter().copied());
            let Some((middle, reads)) = self.by_kernel(&batch, 0) else { return false };
            assert!(middle.start < starts[index] && starts[index] + record.len() < middle.end);
            assert!(Some(reads) == self.by_cpu(&batch[middle]));
            true
        });
        assert_eq!(verdicts, [verdicts[0]; 4]);
        verdicts[0]
    }
}

fn text(len: usize, alphabet: &[u8], random: &mut Rng) -> Vec<u8> {
    (0..len).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

/// Where each record starts, and then where the last ends.
fn starts(records: &[Vec<u8>]) -> Vec<usize> {
    let mut starts = vec![0];
    records.iter().for_each(|record| starts.push(starts[starts.len() - 1] + record.len()));
    starts
}

fn fastq_record(title: &[u8], sequence: &[u8], repeat: &[u8], random: &mut Rng) -> Vec<u8> {
    let quality = text(sequence.len(), b"@+!I~", random);
    [b"@", title, b"\n", sequence, b"\n+", repeat, b"\n", &quality, b"\n"].concat()
}

fn parse_fastq(bytes: &[u8]) -> Option<Reads> {
    let (mut parser, mut parsed) = (Parser::new(Kind::Fastq, false, false)?, Parsed::default());
    parsed.clear(0, bytes.len());
    parser.feed(Level::new(), bytes, 0, &mut parsed).ok()?;
    parser.finish(&mut parsed).ok()?;
    let starts = || parsed.records.iter().map(|record| record.header);
    let lens = starts().zip(starts().skip(1).chain([bytes.len()])).map(|(start, end)| end - start);
    Some(Reads {
        records: parsed.records.len() as u64,
        skipped: 0,
        longest_record: lens.max()?,
        letters: parsed.letters().to_vec(),
    })
}

/// The fields that no parser looks at are noise.
fn bam_record(name: &[u8], flag: u16, letters: usize, random: &mut Rng) -> Vec<u8> {
    let (operations, tags) = (random.u16(..4), [0, random.usize(..60)][random.usize(..2)]);
    let after_name = 4 * usize::from(operations) + letters.div_ceil(2) + letters + tags;
    let mut record = vec![0; 36 + name.len() + 1 + after_name];
    random.fill(&mut record);
    let block_size = record.len() as u32 - 4;
    record[..4].copy_from_slice(&block_size.to_le_bytes());
    record[12] = name.len() as u8 + 1;
    record[16..18].copy_from_slice(&operations.to_le_bytes());
    record[18..20].copy_from_slice(&flag.to_le_bytes());
    record[20..24].copy_from_slice(&(letters as u32).to_le_bytes());
    record[36..=36 + name.len()].copy_from_slice(&[name, b"\0"].concat());
    record
}

fn parse_bam(mut bytes: &[u8]) -> Option<Reads> {
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let mut reads = Reads::default();
    while !bytes.is_empty() {
        let record;
        (record, bytes) = bytes.split_at_checked(4 + number(bytes.get(..4)?))?;
        let (fixed, rest) = record.split_at_checked(36)?;
        let (name, rest) = rest.split_at_checked(fixed[12].into())?;
        let (flag, len) = (number(&fixed[18..20]), number(&fixed[20..24]));
        let codes = rest.get(4 * number(&fixed[16..18])..)?.get(..len.div_ceil(2) + len)?;
        let name = name.strip_suffix(b"\0")?;
        if name.is_empty() || !name.iter().all(u8::is_ascii_graphic) {
            return None;
        }
        reads.longest_record = reads.longest_record.max(record.len());
        if flag & 0x900 != 0 {
            reads.skipped += 1;
            continue;
        }
        let codes = codes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let codes: Vec<usize> = codes.take(len).map(usize::from).collect();
        reads.records += 1;
        reads.letters.push(b'\n');
        if flag & 0x10 == 0 {
            reads.letters.extend(codes.iter().map(|&code| b"=ACMGRSVTWYHKDBN"[code]));
        } else {
            reads.letters.extend(codes.iter().rev().map(|&code| b"=TGKCYSBAWRDMHVN"[code]));
        }
    }
    Some(reads)
}

fn formats() -> impl Strategy<Value = Format> {
    prop_oneof![Just(Format::Fastq), Just(Format::Bam)]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_middle_is_all_whole_records_but_the_last(
        format in formats(),
        len in prop_oneof![0..1_000usize, 0..200_000usize],
        longest in prop_oneof![0..3usize, 0..300usize, 0..50_000usize],
        shift in 0..8usize,
        seed: u64,
    ) {
        let Some(_) = gpu() else { return Ok(()) };
        let mut random = Rng::with_seed(seed);
        let records = format.records(len, longest, &mut random);
        let (file, starts) = (records.concat(), starts(&records));
        // Half of the cuts are at the edge of a record, or next to it.
        let mut cuts = [0; 2].map(|_| {
            let near = starts[random.usize(..starts.len())] + random.usize(..3);
            [near.saturating_sub(1).min(file.len()), random.usize(..=file.len())][random.usize(..2)]
        });
        cuts.sort_unstable();
        let [from, to] = cuts;
        // A record of FASTQ is known by the line feed before it.
        let first = from + usize::from(matches!(format, Format::Fastq));
        let edges: Vec<_> =
            starts.into_iter().filter(|start| (first..=to).contains(start)).collect();
        let expected = (edges.len() > 2).then(|| {
            let (start, end) = (edges[0], edges[edges.len() - 2]);
            (start - from..end - from, format.by_cpu(&file[start..end]).unwrap())
        });
        prop_assert!(format.by_kernel(&file[from..to], shift) == expected);
    }

    #[test]
    fn damage_is_accepted_only_as_the_cpu_accepts_it(format in formats(), seed: u64) {
        let Some(_) = gpu() else { return Ok(()) };
        let mut random = Rng::with_seed(seed);
        let sound = format.records(random.usize(..40_000), 40, &mut random).concat();
        for _ in 0..8 {
            let (mut batch, at) = (sound.clone(), random.usize(..sound.len()));
            let byte = [random.u8(..), b'\n', b'\r', b' ', b'@', b'+', 0][random.usize(..7)];
            match random.u32(..5) {
                0 => drop(batch.remove(at)),
                1 => batch.insert(at, byte),
                2 => random.fill(&mut batch[at..]),
                _ => batch[at] = byte,
            }
            if let Some((middle, reads)) = format.by_kernel(&batch, 0) {
                prop_assert!(Some(reads) == format.by_cpu(&batch[middle]));
            }
        }
    }
}

#[test]
fn only_plain_fastq_is_taken() {
    let Some(_) = gpu() else { return };
    for record in ["@\n\n+\n\n", "@a b\nAC\n+a b\n@+\n", "@@\nA+@\n+\n+!~\n"] {
        assert!(Format::Fastq.takes(record.as_bytes()), "{record:?}");
    }
    for record in [
        "a\nAC\n+\nII\n",
        "@a\rb\nAC\n+\nII\n",
        "@a\r\nAC\r\n+\r\nII\r\n",
        "@a\n+C\n+\nII\n",
        "@a\n@C\n+\nII\n",
        "@a\nA C\n+\nIII\n",
        "@a\nA\x7f\n+\nII\n",
        "@a\nA\nC\n+\nII\n",
        "@a\nAC\n-\nII\n",
        "@ab\nAC\n+a\nII\n",
        "@ab\nAC\n+abc\nII\n",
        "@ab\nAC\n+ac\nII\n",
        "@a\nAC\n+\nI\n",
        "@a\nAC\n+\nIII\n",
        "@a\nAC\n+\nI \n",
        "@a\nAC\n+\nII\n\n",
    ] {
        assert!(!Format::Fastq.takes(record.as_bytes()), "{record:?}");
    }
}

#[test]
fn only_sound_bam_is_taken() {
    let Some(_) = gpu() else { return };
    let mut random = Rng::with_seed(1);
    let mut record = |name: &[u8]| bam_record(name, 0, 9, &mut random);
    for name in [&b""[..], b"a b", b"a\0b", b"a\x7f"] {
        assert!(!Format::Bam.takes(&record(name)), "{name:?}");
    }
    let sound = record(b"ab");
    let changed = |at: usize, byte: u8| [&sound[..at], &[byte], &sound[at + 1..]].concat();
    assert!(!Format::Bam.takes(&changed(38, b'c')), "a name without its end");
    assert!(!Format::Bam.takes(&changed(17, 1)), "too many operations");
    assert!(!Format::Bam.takes(&changed(23, 0x80)), "a negative length");

    let least = 32 + 3 + 4 * usize::from(sound[16]) + 5 + 9;
    for block_size in [least - 1, least, MOST_BYTES, MOST_BYTES + 1] {
        let mut record = [&(block_size as u32).to_le_bytes(), &sound[4..]].concat();
        record.resize(4 + block_size, 0xff);
        assert_eq!(Format::Bam.takes(&record), (least..=MOST_BYTES).contains(&block_size));
    }
}

#[test]
fn no_title_is_taken_that_is_too_long_for_the_cpu() {
    let Some(_) = gpu() else { return };
    let of_len = |len: usize| fastq_record(&vec![b'a'; len], b"A", b"", &mut Rng::with_seed(1));
    assert!(Format::Fastq.takes(&of_len(MOST_BYTES)));
    assert!(!Format::Fastq.takes(&of_len(MOST_BYTES + 1)));
}

#[test]
fn records_inside_the_tags_of_another_are_never_read() {
    let Some(_) = gpu() else { return };
    let mut random = Rng::with_seed(1);
    let mut run = |len: usize| Format::Bam.records(len, 100, &mut random).concat();
    let (others, decoys) = (run(1000), run(2 * STRETCH_BYTES as usize));
    let holding = |padding: usize| {
        let mut record = bam_record(b"a", 0, 9, &mut Rng::with_seed(1));
        record.extend(decoys.iter().chain(&vec![0xff; padding]));
        let block_size = record.len() as u32 - 4;
        record[..4].copy_from_slice(&block_size.to_le_bytes());
        [&others[..], &record, &others].concat()
    };
    // Here they spoil the guess of the stretch in which the next record starts.
    assert!(Format::Bam.by_kernel(&holding(0), 0).is_none());
    let batch = holding(STRETCH_BYTES as usize);
    let (middle, reads) = Format::Bam.by_kernel(&batch, 0).unwrap();
    assert!(middle.start == 0 && Some(reads) == parse_bam(&batch[middle]));
}
