//! The shards of every job against the whole job, in every way that a file may be stored.

use std::collections::BTreeMap;

use proptest::prelude::*;
use tempfile::TempDir;

use super::numbers::npy;
use super::{bgzf_block, gzip, kinds, sequence_file};
use crate::files::*;
use crate::io::bgzf::END_BLOCK;
use crate::io::shard::Shard;
use crate::testing::{config, jumble};
use crate::{Alphabet, Device, Engine, Result};

#[derive(Clone, Copy, Debug)]
enum Storage {
    Plain,
    Marked,
    Utf16,
    Gzip,
    /// With blocks of so many bytes.
    Bgzf(usize),
    /// BGZF with a plain member in its middle.
    Mixed,
}

/// How a job's files are stored and cut.
#[derive(Clone, Copy, Debug)]
struct Setting {
    storage: Storage,
    shards: u32,
    chunk_size: usize,
}

fn settings() -> impl Strategy<Value = Setting> {
    use Storage::*;
    let storages = prop_oneof![
        3 => Just(Plain),
        3 => (5..200usize).prop_map(Bgzf),
        2 => prop::sample::select(&[Marked, Utf16, Gzip, Mixed]),
    ];
    (storages, prop_oneof![1..5u32, 5..30u32], 16..400usize)
        .prop_map(|(storage, shards, chunk_size)| Setting { storage, shards, chunk_size })
}

fn bgzf(bytes: &[u8], block: usize) -> Vec<u8> {
    bytes.chunks(block).flat_map(bgzf_block).chain(END_BLOCK.iter().copied()).collect()
}

impl Setting {
    fn pack(self, bytes: &[u8]) -> Vec<u8> {
        let third = bytes.len() / 3;
        match self.storage {
            Storage::Plain => bytes.to_vec(),
            Storage::Marked => [b"\xef\xbb\xbf", bytes].concat(),
            Storage::Utf16 => format!("\u{feff}{}", String::from_utf8_lossy(bytes))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            Storage::Gzip => gzip(bytes),
            Storage::Bgzf(block) => bgzf(bytes, block),
            Storage::Mixed => {
                let (front, middle, back) =
                    (&bytes[..third], &bytes[third..2 * third], &bytes[2 * third..]);
                [bgzf(front, 50), gzip(middle), bgzf(back, 50)].concat()
            }
        }
    }

    fn files(self, contents: &[impl AsRef<[u8]>]) -> (TempDir, Inputs) {
        let folder = tempfile::tempdir().unwrap();
        let write = |(number, bytes): (usize, &[u8])| {
            let path = folder.path().join(number.to_string());
            std::fs::write(&path, self.pack(bytes)).unwrap();
            Source::path(path)
        };
        let inputs = Inputs::new(contents.iter().map(AsRef::as_ref).enumerate().map(write));
        (folder, inputs)
    }

    /// What the whole job writes, and what each shard does.
    fn outputs<T>(
        self,
        inputs: &Inputs,
        job: impl Fn(&Engine, &Inputs, Output<'_>) -> Result<T>,
    ) -> (Result<String>, Vec<Result<String>>) {
        let run = |inputs: &Inputs, chunk_size| {
            let engine = Engine::builder().device(Device::Cpu).threads(1).chunk_size(chunk_size);
            let mut written = Vec::new();
            job(&engine.build()?, inputs, Output::writer(&mut written))?;
            Ok(String::from_utf8_lossy(&written).into_owned())
        };
        // Neighbours must agree whatever their engines.
        let shard = |number| {
            let inputs = inputs.clone().shard(Shard::new(number, self.shards).unwrap());
            run(&inputs, self.chunk_size + number as usize)
        };
        (run(inputs, 4096), (1..=self.shards).map(shard).collect())
    }

    /// Checks that the shards' outputs join to the whole, or that one fails if that does. Returns how
    /// many have output.
    #[track_caller]
    fn joins<T>(
        self,
        inputs: &Inputs,
        job: impl Fn(&Engine, &Inputs, Output<'_>) -> Result<T>,
    ) -> usize {
        let (whole, shards) = self.outputs(inputs, job);
        let busy = shards.iter().flatten().filter(|output| !output.is_empty()).count();
        match (whole, shards.into_iter().collect::<Result<String>>()) {
            (Ok(whole), Ok(joined)) => assert_eq!(joined, whole),
            (Err(_), Err(_)) => {}
            outcomes => panic!("{outcomes:?}"),
        }
        busy
    }

    #[track_caller]
    fn adds_up(self, inputs: &Inputs, job: &Count) {
        let engine = &Engine::cpu();
        match job.is_of_strings() {
            true => {
                self.sums(inputs, |inputs| job.strings(engine, inputs).unwrap().rows().to_vec())
            }
            false => {
                self.sums(inputs, |inputs| job.counts(engine, inputs).unwrap().rows().to_vec())
            }
        }
    }

    #[track_caller]
    fn sums<S: Ord + std::fmt::Debug>(
        self,
        inputs: &Inputs,
        count: impl Fn(&Inputs) -> Vec<(S, u64)>,
    ) {
        let mut sums = BTreeMap::new();
        for number in 1..=self.shards {
            let shard = inputs.clone().shard(Shard::new(number, self.shards).unwrap());
            count(&shard).into_iter().for_each(|(key, n)| *sums.entry(key).or_default() += n);
        }
        assert_eq!(Vec::from_iter(sums), count(inputs));
    }

    /// The values that the shards read, one after another.
    fn values(self, inputs: &Inputs) -> Result<Vec<i64>> {
        let (_, shards) = self.outputs(inputs, |engine, inputs, output| {
            Runs::new().steps(1000..).run(engine, inputs, output.header(false))
        });
        let rows = shards.into_iter().collect::<Result<String>>()?;
        Ok(rows.lines().map(|row| row.split('\t').nth(2).unwrap().parse().unwrap()).collect())
    }
}

fn text(len: usize, seed: u64) -> Vec<u8> {
    jumble(&["a", "ab", "aaaa", "é", "\n", "\n\n", "\r\n", "b\r"], len, seed)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn records_fall_to_one_shard_each(
        kind in kinds(),
        seeds in prop::collection::vec(any::<u64>(), 1..3),
        (setting, job, has_preamble, damage) in (settings(), 0..6, any::<bool>(), 0..8000usize),
    ) {
        let mut files: Vec<_> = seeds.iter().map(|&seed| sequence_file(kind, seed).0).collect();
        if has_preamble && kind == Kind::Fasta {
            files[0].splice(0..0, *b"Some words\nof > introduction\n");
        }
        if let Some(byte) = files[0].get_mut(damage).filter(|_| job < 4) {
            *byte = b'\x01';
        }
        if job > 2 {
            files.truncate(if job == 3 { 1 } else { 2 });
        }
        if job > 3 {
            files.iter_mut().for_each(|file| file.extend(if kind == Kind::Fasta { &b">z\n"[..] } else { b"" }));
        }
        let (_folder, inputs) = setting.files(&files);
        let inputs = inputs.kind(kind).alphabet(Alphabet::Dna);
        let find = Find::new("AAT").max_edits(1).overlap(false);
        match job {
            0 => _ = setting.joins(&inputs, |engine, inputs, out| find.run(engine, inputs, out)),
            1 => _ = setting.joins(&inputs, |engine, inputs, out| find.clone().report(Report::Records).run(engine, inputs, out)),
            2 => _ = setting.joins(&inputs, composition),
            3 => _ = setting.joins(&inputs, |engine, inputs, out| Runs::new().min_length(3).run(engine, inputs, out)),
            4 => setting.adds_up(&inputs, &Count::new()),
            _ => setting.adds_up(&inputs, &Count::new().kmers(4)),
        }
    }

    #[test]
    fn lines_keep_their_offsets_and_numbers(
        (len, seed, files) in (0..600usize, any::<u64>(), 1..3u64),
        (setting, job, invert) in (settings(), 0..6, any::<bool>()),
        pattern in prop::sample::select(&["a", "aé", "b\na", "\n\n"]),
    ) {
        let texts: Vec<_> = (0..if job == 3 { 1 } else { files }).map(|file| text(len, seed ^ file)).collect();
        let (_folder, inputs) = setting.files(&texts);
        let (inputs, find) = (inputs.kind(Kind::Text), Find::new(pattern).overlap(invert));
        match job {
            0 | 1 => _ = setting.joins(&inputs, |engine, inputs, out| find.run(engine, inputs, out)),
            2 => _ = setting.joins(&inputs, |engine, inputs, out| find.clone().report(Report::Lines).invert(invert).run(engine, inputs, out)),
            3 => _ = setting.joins(&inputs, |engine, inputs, out| Runs::new().run(engine, inputs, out)),
            4 => setting.adds_up(&inputs, &Count::new()),
            _ => setting.adds_up(&inputs, &Count::new().by(By::Byte)),
        }
    }

    #[test]
    fn strings_add_up(len in 0..600usize, seed: u64, setting in settings(), by in prop::sample::select(&[By::Line, By::Word, By::Value])) {
        let rows = jumble(&["1,a b\n", "2,\"é\nb\"\r\n", "3,\n"], len, seed);
        let whole = rows.windows(2).rposition(|end| end == b",\n").map_or(0, |at| at + 2);
        let (_folder, inputs) = setting.files(&[[b"id,x\n", &rows[..whole]].concat(), b"x,id\nc,4\n".to_vec()]);
        setting.adds_up(&if by == By::Value { inputs.column("x") } else { inputs }, &Count::new().by(by));
    }

    #[test]
    fn pairs_fall_to_one_shard_each(
        sides in prop::array::uniform2(prop::collection::vec("[ACGT]{0,20}", 0..9)),
        (setting, layout, line_end) in (settings(), 0..4, prop::sample::select(&["\n", "\r\n", "\r"])),
        (shape, top, traces) in (0..7, prop::option::of(1..3usize), any::<bool>()),
    ) {
        let mut sides = sides.to_vec();
        let (pairing, most) = match shape {
            0 => (Pairing::Matched, [sides[0].len().min(sides[1].len()); 2]),
            1 => (Pairing::Matched, [1, 9]),
            2 => (Pairing::Matched, [9, 1]),
            3 => (Pairing::Matched, [9, 9]),
            4 | 5 => (Pairing::All, [9, 9]),
            _ => (Pairing::Interleaved, [sides[0].len() & !usize::from(traces), 0]),
        };
        sides.iter_mut().zip(most).for_each(|(side, most)| side.truncate(most));
        sides.truncate(if shape < 5 { 2 } else { 1 });
        let record = |(number, letters): (usize, &String)| match layout {
            0 => format!(">r{number}\n{letters}A\n"),
            1 => format!("@r{number}\n{letters}A\n+\n{}@\n", "@".repeat(letters.len())),
            2 if shape == 6 => format!("{}{letters}\n", [">", "<"][number % 2]),
            _ => format!("{letters}\n"),
        };
        let file = |side: &Vec<String>| side.iter().enumerate().map(record).collect::<String>().replace('\n', line_end);
        let (_folder, inputs) = setting.files(&Vec::from_iter(sides.iter().map(file)));
        let job = top.into_iter().fold(Compare::new().pairing(pairing), Compare::top);
        setting.joins(&inputs, |engine, inputs, output| match traces {
            true => job.alignments(engine, inputs, output),
            false => job.distances(engine, inputs, output),
        });
    }

    #[test]
    fn integers_fall_to_one_shard_each(
        values in prop::collection::vec(-99..99i64, 1..80),
        (mut setting, layout) in (settings(), 0..5),
    ) {
        let rows = |row: fn(&i64) -> String| values.iter().map(row).collect::<String>();
        let words: Vec<u8> = values.iter().flat_map(|&value| (value as i32).to_le_bytes()).collect();
        let file = match layout {
            0 => format!("id\r\n{}", rows(|value| format!("{value}\r\n"))).into_bytes(),
            1 => format!("[{}]", rows(|value| format!(" {value}"))).into_bytes(),
            2 => format!("Export\n\nnote,id\n{}", rows(|value| match value % 5 {
                0 => format!("\"two\n7,7\nlines\",{value}\n"),
                _ => format!("\"a \"\"b\"\"\",{value}\n"),
            })).into_bytes(),
            3 => npy("<i4", &format!("({},)", values.len()), &words),
            _ => words,
        };
        if layout > 2 && matches!(setting.storage, Storage::Marked | Storage::Utf16) {
            setting.storage = Storage::Plain;
        }
        let (_folder, inputs) = setting.files(&[file]);
        let inputs = match layout {
            2 => inputs.column("id"),
            4 => inputs.dtype(Dtype::I32),
            _ => inputs,
        };
        prop_assert_eq!(setting.values(&inputs).unwrap(), values);
        setting.adds_up(&inputs, &Count::new().by(By::Int));
    }
}

const PLAIN: Setting = Setting { storage: Storage::Plain, shards: 5, chunk_size: 64 << 10 };
const BGZF: Setting = Setting { storage: Storage::Bgzf(60_000), ..PLAIN };

/// Far from a file's start, where the bytes nearby decide.
#[test]
fn large_files_are_shared_among_all_the_shards() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut fastq = |width: usize| {
        let mut file = Vec::new();
        for number in 0..12_000 {
            let mut lines = |letters: &[u8]| {
                let bytes: Vec<u8> = (0..200).map(|_| *random.choice(letters).unwrap()).collect();
                bytes.chunks(width).collect::<Vec<_>>().join(&b'\n')
            };
            let (letters, qualities) = (lines(b"ACGT"), lines(b"@@@+++IJKLMNOPQRST"));
            let title = format!("@r{number}\n");
            file.extend([title.as_bytes(), &letters, b"\n+\n", &qualities, b"\n"].concat());
        }
        file
    };
    for file in [fastq(200), fastq(67)] {
        for setting in [PLAIN, BGZF] {
            let (_folder, inputs) = setting.files(&[&file]);
            assert_eq!(setting.joins(&inputs, composition), 5);
            let (text, job) = (inputs.kind(Kind::Text), Find::new("GATTAC").report(Report::Lines));
            assert_eq!(setting.joins(&text, |engine, inputs, out| job.run(engine, inputs, out)), 5);
        }
    }
}

#[test]
fn qualities_that_spell_records_fail_a_shard() {
    let spelled = "@r\nA\n+\nI\n".repeat(400_000);
    let letters = "A".repeat(spelled.replace('\n', "").len());
    let (_folder, inputs) = PLAIN.files(&[format!("@outer\n{letters}\n+\n{spelled}")]);
    let (whole, shards) = PLAIN.outputs(&inputs, composition);
    assert_eq!(whole.unwrap().lines().count(), 2);
    assert!(shards.iter().any(Result::is_err));
}

#[test]
fn a_truncated_file_fails_one_shard_at_least() {
    let array = npy("<i2", "(100,)", &[0; 150]);
    for setting in [PLAIN, Setting { storage: Storage::Bgzf(20), ..PLAIN }] {
        let error = setting.values(&setting.files(&[&array]).1).unwrap_err();
        assert!(error.to_string().ends_with("is truncated"), "{error}");
    }
    let blocks = bgzf(">a\nACGT\n".repeat(100).as_bytes(), 50);
    let (_folder, inputs) = PLAIN.files(&[&blocks[..blocks.len() - END_BLOCK.len()]]);
    let error = PLAIN.outputs(&inputs, composition).1.remove(0).unwrap_err();
    assert!(error.to_string().contains("its end-of-file block is missing"), "{error}");
}

#[test]
fn the_first_and_last_runs_of_a_shard_are_kept_however_short() {
    let setting = Setting { shards: 2, ..PLAIN };
    let (_folder, inputs) = setting.files(&["10\n20\n30\n31\n32\n33\n40\n50\n51\n60\n"]);
    let (_, shards) = setting.outputs(&inputs, |engine, inputs, output| {
        Runs::new().min_length(2).run(engine, inputs, output.format(Format::Ranges))
    });
    assert_eq!(shards.into_iter().collect::<Result<String>>().unwrap(), "10,30-32\n33,50-51,60\n");
}
