//! What lanework is compared with in memory, and the plain code that gives the expected answers.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use aho_corasick::{AhoCorasick, AhoCorasickKind, packed};
use anyhow::{Context, Result, bail, ensure};
use daachorse::DoubleArrayAhoCorasick;
use tempfile::NamedTempFile;

use crate::Contestant;
use crate::corpus::Text;
use crate::workload::{Job, Workload};

/// The jobs of `peers/obvious.cuh`.
const OBVIOUS: [&str; 3] = ["global atomics", "sort and reduce", "a thread a position"];

/// The answer to a count of symbols.
pub fn sum_of_counts(counts: impl Iterator<Item = (u32, u64)>) -> u64 {
    counts.map(|(symbol, count)| (u64::from(symbol) + 1) * count).sum()
}

/// It knows only the letters of ASCII.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !(byte.is_ascii_alphanumeric() || byte == b'_'))
        .filter(|word| !word.is_empty())
}

/// The answer to a count of words.
pub fn sum_of_words<'a>(words: impl Iterator<Item = (&'a [u8], u64)>) -> u64 {
    sum_of_counts(words.map(|(word, count)| {
        (word.iter().fold(0, |sum, &byte| (sum * 31 + u32::from(byte)) % 65_521), count)
    }))
}

/// The answer to a list of hits, which depends on their order.
pub fn sum_of_starts(starts: &[u64]) -> u64 {
    starts.iter().fold(0, |sum, start| (sum * 31 + start + 1) % 1_000_000_007)
}

/// The answer to a column of runs or keys, which depends on their order.
pub fn digest(column: &[u64]) -> u64 {
    (1..).zip(column).fold(0u64, |sum, (row, value)| sum.wrapping_add(value.wrapping_mul(row)))
        & (u64::MAX >> 1)
}

pub fn contestant<'a>(
    name: &str,
    workload: &Workload,
    text: &'a Text,
    cub: Option<&Cub>,
) -> Result<Contestant<'a>> {
    let (Text { bytes, patterns }, job) = (text, workload.job.context("no job")?);
    let counts = |counts: Vec<u64>| Ok(sum_of_counts((0..).zip(counts)));
    Ok(match name {
        "eight tables" => Contestant::new(name, || Ok(eight_tables(bytes)), counts),
        "chars()" => {
            let valid = str::from_utf8(bytes)?;
            Contestant::new(name, move || Ok(chars(valid)), counts)
        }
        // Unlike lanework, it leaves the words in no order.
        "hashbrown" => {
            let count = || {
                let mut counts = hashbrown::HashMap::<&[u8], u64>::new();
                words(bytes).for_each(|word| *counts.entry(word).or_default() += 1);
                Ok(counts)
            };
            Contestant::new(name, count, |counts| Ok(sum_of_words(counts.into_iter())))
        }
        "memchr" => {
            let finder = memchr::memmem::Finder::new(&patterns[0]);
            searcher(name, job, bytes, move |rest| finder.find(rest))
        }
        "StringZilla" => {
            searcher(name, job, bytes, move |rest| stringzilla::sz::find(rest, &patterns[0]))
        }
        "aho-corasick" | "aho-corasick DFA" => {
            let kind = name.ends_with("DFA").then_some(AhoCorasickKind::DFA);
            let automaton = AhoCorasick::builder().kind(kind).build(patterns)?;
            let search = move || {
                Ok(automaton
                    .find_overlapping_iter(bytes)
                    .map(|hit| hit.pattern().as_u64() + 1)
                    .sum())
            };
            Contestant::new(name, search, Ok)
        }
        // It finds no overlapping hits, so it restarts, and would miss two patterns with one start.
        "Teddy" => {
            let teddy = packed::Searcher::new(patterns).context("too many patterns for Teddy")?;
            let next = move |from| teddy.find_in(bytes, (from..bytes.len()).into());
            let search = move || {
                let hits = std::iter::successors(next(0), |last| next(last.start() + 1));
                Ok(hits.map(|hit| hit.pattern().as_u64() + 1).sum())
            };
            Contestant::new(name, search, Ok)
        }
        "daachorse" => {
            let automaton =
                DoubleArrayAhoCorasick::<u32>::new(patterns).map_err(anyhow::Error::msg)?;
            let search = move || {
                Ok(automaton
                    .find_overlapping_iter(bytes)
                    .map(|hit| u64::from(hit.value()) + 1)
                    .sum())
            };
            Contestant::new(name, search, Ok)
        }
        "Hyperscan" | "sassy" | "sassy AVX2" => {
            let files = [&bytes[..], &patterns.join(&b'\n')].map(file_of);
            let files: Vec<_> = files.into_iter().collect::<Result<_>>()?;
            let mut command = program(&name.to_lowercase().replace(' ', "-"))?;
            command.arg(workload.edits.to_string()).args(files.iter().map(NamedTempFile::path));
            process(name, command)?
        }
        "numpy" => {
            let (file, mut command) = (file_of(bytes)?, Command::new("python3"));
            command.args(["-c", include_str!("../peers/runs.py")]).arg(file.path());
            process(name, command)?
        }
        _ if name.starts_with("CUB ") || OBVIOUS.contains(&name) => {
            cub.context("CUB is a peer for resident data")?.run(name, text)?
        }
        _ => bail!("unknown peer {name}"),
    })
}

pub fn file_of(bytes: &[u8]) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(bytes)?;
    // Writing back in the background would take a core from whoever runs first.
    file.as_file().sync_all()?;
    Ok(file)
}

/// One of the programs in `peers/`, which are built into this one's folder.
pub fn program(name: &str) -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?.with_file_name(name)))
}

/// A peer that prints a line when it is ready. For each line of its input it then does the job
/// once, and prints the answer and the seconds that it took, without reading or setting up.
pub fn process<'a>(name: &str, mut command: Command) -> Result<Contestant<'a>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
    let mut lines = BufReader::new(child.stdout.take().context("no pipe")?).lines();
    let complaint = format!("{name} gave no answer");
    lines.next().context(complaint.clone())??;
    let run = move || {
        writeln!(child.stdin.as_mut().context("no pipe")?)?;
        let line = lines.next().context(complaint.clone())??;
        let (answer, seconds) = line.split_once(' ').context(complaint.clone())?;
        Ok((answer.parse()?, seconds.parse()?))
    };
    Ok(Contestant { name: name.to_owned(), run: Box::new(run) })
}

/// Restarts a search for the first hit one byte after each, which finds overlapping hits too.
fn searcher<'a>(
    name: &str,
    job: Job,
    text: &'a [u8],
    first: impl Fn(&[u8]) -> Option<usize> + 'a,
) -> Contestant<'a> {
    let search = move || {
        let starts =
            std::iter::successors(first(text), |&last| Some(last + 1 + first(&text[last + 1..])?));
        Ok(match job {
            Job::ListHits => (0, starts.map(|start| start as u64).collect()),
            _ => (starts.count() as u64, Vec::new()),
        })
    };
    Contestant::new(name, search, |(count, starts)| Ok(count + sum_of_starts(&starts)))
}

fn eight_tables(bytes: &[u8]) -> Vec<u64> {
    let mut tables = [[0u32; 256]; 8];
    let (words, tail) = bytes.as_chunks::<8>();
    for word in words {
        for (table, &byte) in tables.iter_mut().zip(word) {
            table[usize::from(byte)] += 1;
        }
    }
    tail.iter().for_each(|&byte| tables[0][usize::from(byte)] += 1);
    (0..256).map(|byte| tables.iter().map(|table| u64::from(table[byte])).sum()).collect()
}

fn chars(text: &str) -> Vec<u64> {
    let mut counts = vec![0; char::MAX as usize + 1];
    text.chars().for_each(|char| counts[char as usize] += 1);
    counts
}

pub fn plain_answer(workload: &Workload, Text { bytes, patterns }: &Text) -> u64 {
    let pattern = &patterns.concat();
    let complement =
        |base: &u8| b"TGCA"[b"ACGT".iter().position(|known| known == base).expect("a base")];
    let reverse: Option<Vec<u8>> =
        workload.dna.then(|| pattern.iter().rev().map(complement).collect());
    let starts = || {
        (0u64..).zip(bytes.windows(pattern.len())).flat_map(|(start, stretch)| {
            let strands = [Some(pattern), reverse.as_ref()].into_iter().flatten();
            strands
                .filter(move |strand| strand[0] == stretch[0] && *strand == stretch)
                .map(move |_| start)
        })
    };
    match workload.job {
        Some(Job::CountBytes) => bytes.iter().map(|&byte| u64::from(byte) + 1).sum(),
        Some(Job::CountChars) => {
            String::from_utf8_lossy(bytes).chars().map(|char| u64::from(char) + 1).sum()
        }
        Some(Job::CountWords) => sum_of_words(words(bytes).map(|word| (word, 1))),
        Some(Job::ListRuns) => {
            let values: &[i32] = bytemuck::cast_slice(bytes);
            let is_start =
                |&at: &usize| at == 0 || values[at - 1].checked_add(1) != Some(values[at]);
            digest(&Vec::from_iter((0..values.len()).filter(is_start).map(|at| at as u64)))
        }
        Some(Job::CountKeys) => digest_of_counts(bytemuck::cast_slice(bytes).to_vec()),
        Some(Job::Count21Mers) => {
            let code = |code: u64, base: u8| {
                Some(code << 2 | b"ACGT".iter().position(|&known| known == base)? as u64)
            };
            let smaller = |kmer: &[u8]| {
                let forward = kmer.iter().copied().try_fold(0, code)?;
                Some(kmer.iter().rev().map(complement).try_fold(0, code)?.min(forward))
            };
            digest_of_counts(bytes.windows(21).filter_map(smaller).collect())
        }
        Some(Job::ListHits) => sum_of_starts(&starts().collect::<Vec<_>>()),
        _ => starts().count() as u64,
    }
}

fn digest_of_counts(mut keys: Vec<u64>) -> u64 {
    keys.sort_unstable();
    let (keys, counts): (Vec<u64>, Vec<u64>) =
        keys.chunk_by(u64::eq).map(|equal| (equal[0], equal.len() as u64)).unzip();
    digest(&keys) ^ digest(&counts)
}

/// The program `peers/cub.cu`, built by the `nvcc` on the path.
pub struct Cub(tempfile::TempDir);

impl Cub {
    pub fn build() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        for (name, source) in [
            ("cub.cu", include_str!("../peers/cub.cu")),
            ("harness.cuh", include_str!("../peers/harness.cuh")),
            ("obvious.cuh", include_str!("../peers/obvious.cuh")),
        ] {
            std::fs::write(folder.path().join(name), source)?;
        }
        let mut nvcc = Command::new("nvcc");
        nvcc.args(["-O3", "-std=c++17", "-arch=native", "cub.cu", "-o", "cub"])
            .current_dir(&folder);
        ensure!(
            nvcc.status().context("the resident workloads need nvcc")?.success(),
            "nvcc failed"
        );
        Ok(Self(folder))
    }

    /// The bytes a second that a kernel that only reads gets through.
    pub fn read_bandwidth(&self) -> Result<f64> {
        let output = Command::new(self.0.path().join("cub")).stderr(Stdio::inherit()).output()?;
        Ok(String::from_utf8(output.stdout)?.trim().parse()?)
    }

    fn run<'a>(&self, name: &str, Text { bytes, patterns }: &Text) -> Result<Contestant<'a>> {
        let mut command = Command::new(self.0.path().join("cub"));
        command
            .arg(name.trim_start_matches("CUB "))
            .arg(bytes.len().to_string())
            .arg(str::from_utf8(&patterns.concat())?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn()?;
        child.stdin.take().context("no pipe")?.write_all(bytes)?;
        // It makes all its runs first, since two processes that take turns on a GPU slow each other.
        let runs: Vec<String> = BufReader::new(child.stdout.take().context("no pipe")?)
            .lines()
            .collect::<Result<_, _>>()?;
        ensure!(child.wait()?.success(), "CUB failed");
        let mut runs = runs.into_iter();
        let run = move || {
            let line = runs.next().context("too few runs of CUB")?;
            let (answer, seconds) = line.split_once(' ').context("no time from CUB")?;
            Ok((answer.parse()?, seconds.parse()?))
        };
        Ok(Contestant { name: name.to_owned(), run: Box::new(run) })
    }
}
