//! The texts of the workloads: real ones from Debian's packages, and generated ones.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::workload::{Pattern, Workload};

/// Each real corpus, its package and its place.
const REAL: [(&str, &str, &str); 6] = [
    ("english", "dict-gcide", "/usr/share/dictd/gcide.dict.dz"),
    ("russian", "fortunes-ru", "/usr/share/games/fortunes/ru"),
    ("chinese", "fortunes-zh", "/usr/share/games/fortunes/chinese"),
    ("fasta", "smalt-examples", "/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz"),
    ("fastq", "gasic-examples", "/usr/share/doc/gasic/examples/reads/SRR059298_subset.fastq.gz"),
    ("photo", "lomiri-wallpapers-16.04", "/usr/share/backgrounds/sunset_by_Aitzol_Berasategi.jpg"),
];

/// A generated corpus repeats after this many bytes, far more than a branch predictor learns.
const GENERATED_BYTES: usize = 16 << 20;

pub struct Text {
    pub bytes: Vec<u8>,
    pub patterns: Vec<Vec<u8>>,
}

#[derive(Default)]
pub struct Corpora(HashMap<String, Vec<u8>>);

impl Corpora {
    /// The workload's corpus, repeated to its size, and its patterns.
    pub fn text(&mut self, workload: &Workload) -> Result<Text> {
        let name = workload.corpus.as_str();
        let size = (workload.mib * f64::from(1 << 20)) as usize;
        if let Some(bytes) = integers(name, size) {
            return Ok(Text { bytes, patterns: Vec::new() });
        }
        let (unit, patterns) = match &workload.pattern {
            Some(Pattern::Length(len)) => {
                adversary(name, *len).map(|(unit, pattern)| (unit, vec![pattern]))?
            }
            Some(Pattern::Literal(pattern)) => {
                (self.unit(name)?, vec![pattern.clone().into_bytes()])
            }
            &Some(Pattern::Stretches { count, len }) => {
                with(self.unit(name)?, |unit| stretches(unit, count, len))
            }
            &Some(Pattern::Words { words: count }) => {
                with(self.unit(name)?, |unit| words(unit, count))
            }
            None => (self.unit(name)?, Vec::new()),
        };
        let mut bytes = unit.repeat(size.div_ceil(unit.len()));
        // A cut record would be an error, and a cut character one for `chars()`.
        if !matches!(name, "fastq" | "russian" | "chinese") {
            bytes.truncate(size);
        }
        Ok(Text { bytes, patterns })
    }

    fn unit(&mut self, name: &str) -> Result<Vec<u8>> {
        Ok(match name {
            "constant" => vec![b'a'; GENERATED_BYTES],
            "uniform" => {
                let mut random = fastrand::Rng::with_seed(1);
                (0..GENERATED_BYTES).map(|_| random.u8(..)).collect()
            }
            "dna" => self
                .unit("fasta")?
                .split(|&byte| byte == b'\n')
                .skip(1)
                .flatten()
                .copied()
                .collect(),
            "acgt" => self.unit("dna")?.into_iter().filter(|base| b"ACGT".contains(base)).collect(),
            "random-dna" => {
                // No repeats, or each pattern would hit in all of them.
                let mut random = fastrand::Rng::with_seed(1);
                let bases = |bits: u64| {
                    std::array::from_fn::<_, 32, _>(|at| b"ACGT"[(bits >> (2 * at) & 3) as usize])
                };
                (0..1 << 25).flat_map(|_| bases(random.u64(..))).collect()
            }
            _ if self.0.contains_key(name) => self.0[name].clone(),
            _ => self.0.entry(name.to_owned()).or_insert(real(name)?).clone(),
        })
    }
}

/// `keys-N` has random `u64` of N bits. `runs-N` has ascending `i32` in runs of mean length N, and
/// `lines-N` the same as text.
fn integers(name: &str, size: usize) -> Option<Vec<u8>> {
    let (kind, number) = name.split_once('-')?;
    let (number, mut random) = (number.parse::<u32>().ok()?, fastrand::Rng::with_seed(1));
    if kind == "keys" {
        return Some(
            bytemuck::cast_slice(&Vec::from_iter(
                (0..size / 8).map(|_| random.u64(..) >> (64 - number)),
            ))
            .to_vec(),
        );
    }
    let values = std::iter::successors(Some(10_000_000), |value: &i32| {
        let (dice, jump) = (random.u32(..number), random.i32(1..10));
        Some(value + 1 + jump * i32::from(dice == 0))
    });
    if kind == "runs" {
        return Some(bytemuck::cast_slice(&Vec::from_iter(values.take(size / 4))).to_vec());
    }
    let mut text = Vec::new();
    for value in values {
        if text.len() >= size {
            break;
        }
        writeln!(text, "{value}").ok()?;
    }
    Some(text)
}

fn with<T>(unit: Vec<u8>, draw: impl FnOnce(&[u8]) -> T) -> (Vec<u8>, T) {
    let drawn = draw(&unit);
    (unit, drawn)
}

fn stretches(text: &[u8], count: usize, len: usize) -> Vec<Vec<u8>> {
    let (mut random, mut seen) = (fastrand::Rng::with_seed(1), HashSet::new());
    let drawn = std::iter::repeat_with(|| &text[random.usize(..text.len() - len)..][..len]);
    let plain = drawn.filter(|stretch| stretch.iter().all(|base| b"ACGT".contains(base)));
    plain.filter(|&stretch| seen.insert(stretch)).take(count).map(Vec::from).collect()
}

/// Each word of three letters or more is as likely as any other.
fn words(text: &[u8], count: usize) -> Vec<Vec<u8>> {
    let all = text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() >= 3);
    let mut words = Vec::from_iter(all.collect::<BTreeSet<_>>());
    fastrand::Rng::with_seed(1).shuffle(&mut words);
    words.into_iter().take(count).map(Vec::from).collect()
}

/// A real corpus: from the folder that `LANEWORK_BENCH_DATA` names, or else from its package.
pub fn real(name: &str) -> Result<Vec<u8>> {
    if let Some(folder) = std::env::var_os("LANEWORK_BENCH_DATA") {
        return Ok(liblzma::decode_all(File::open(
            Path::new(&folder).join(name).with_extension("xz"),
        )?)?);
    }
    let (_, package, path) =
        REAL.iter().find(|(known, ..)| *known == name).context("unknown corpus")?;
    let path = Path::new(path);
    anyhow::ensure!(path.exists(), "the {name} corpus needs Debian's package {package}");
    let mut bytes = Vec::new();
    if path.is_dir() {
        let mut files: Vec<PathBuf> =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "u8"));
        files.sort();
        for file in files {
            bytes.extend(fs::read(file)?);
        }
    } else if path.extension().is_some_and(|extension| extension != "jpg") {
        flate2::read::MultiGzDecoder::new(File::open(path)?).read_to_end(&mut bytes)?;
    } else {
        bytes = fs::read(path)?;
    }
    Ok(bytes)
}

/// Packs the real corpora into a folder for `LANEWORK_BENCH_DATA`, unless they are there.
pub fn export(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (name, ..) in REAL {
        let path = folder.join(name).with_extension("xz");
        if !path.exists() {
            fs::write(path, liblzma::encode_all(&*real(name)?, 6)?)?;
        }
    }
    Ok(())
}

/// A text and a pattern of `len` bytes that are hard for some way of searching.
fn adversary(name: &str, len: usize) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let repeated = |unit: &[u8], len| unit.iter().copied().cycle().take(len).collect::<Vec<u8>>();
    let with_odd_letter = |unit, at: usize| {
        let mut pattern = repeated(unit, len);
        pattern[at] ^= b'a' ^ b'b';
        (repeated(unit, GENERATED_BYTES), pattern)
    };
    let fibonacci = |len| {
        let (mut word, mut shorter) = (b"ab".to_vec(), 1);
        while word.len() < len {
            let length = word.len();
            word.extend_from_within(..std::mem::replace(&mut shorter, length));
        }
        repeated(&word, len)
    };
    let wide: Vec<u8> = (0..len).map(|_| random.u8(b'0'..b'0' + 64)).collect();
    let mut prefixes = |whole: &[u8], separator: &[u8]| {
        let mut text = Vec::new();
        while text.len() < GENERATED_BYTES {
            text.extend([&whole[..random.usize(1..=len)], separator].concat());
        }
        text
    };

    let (mut text, pattern) = match name {
        "odd-last" => with_odd_letter(b"a", len - 1),
        "odd-middle" => with_odd_letter(b"a", len / 2),
        "periodic" => with_odd_letter(b"ab", len / 2),
        "hit-everywhere" => (repeated(b"a", GENERATED_BYTES), repeated(b"a", len)),
        "hit-every-other" => (repeated(b"ab", GENERATED_BYTES), repeated(b"ab", len)),
        "random-runs" => (prefixes(&repeated(b"a", len), b"b"), with_odd_letter(b"a", len / 2).1),
        "fibonacci" => (fibonacci(GENERATED_BYTES), fibonacci(len)),
        "fibonacci-prefixes" => (prefixes(&fibonacci(len), b"c"), fibonacci(len)),
        "wide-prefixes" => (prefixes(&wide, b""), wide),
        _ => bail!("unknown adversary {name}"),
    };
    // One hit for certain, so that no answer is zero.
    text[len * 1000..][..len].copy_from_slice(&pattern);
    Ok((text, pattern))
}
