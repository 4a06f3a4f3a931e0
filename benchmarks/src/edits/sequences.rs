//! The targets and the queries of a workload, generated or from the test data.

use std::fs::File;
use std::io::read_to_string;
use std::path::Path;

use anyhow::{Context, Result};
use lanework::Input;
use lanework::align::Sequences;

use super::{Job, Workload};

/// Those of Debian's `mmseqs2-examples`, unless a bundle has brought them.
const PROTEINS: &str = "/usr/share/doc/mmseqs2/example-data";

pub struct Side {
    pub letters: Vec<u8>,
    offsets: Vec<u64>,
}

impl Side {
    /// The sequences in `letters`, which are this side's or a copy of them.
    pub fn packed<'a>(&'a self, letters: impl Into<Input<'a>>) -> Result<Sequences<'a>> {
        Ok(Sequences::packed(letters, &self.offsets)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.offsets.windows(2).map(|ends| &self.letters[ends[0] as usize..ends[1] as usize])
    }

    fn push(&mut self, sequence: &[u8]) {
        self.letters.extend(sequence);
        self.offsets.push(self.letters.len() as u64);
    }
}

pub fn of(workload: &Workload) -> Result<[Side; 2]> {
    let mut sides = [(); 2].map(|()| Side { letters: Vec::new(), offsets: vec![0] });
    let mut random = fastrand::Rng::with_seed(1);
    let (count, length) = workload.random.unwrap_or_default();
    let genome = workload.inside.map(|length| bases(&mut random, length));
    genome.iter().for_each(|genome| sides[0].push(genome));
    for index in 0..count {
        let long = workload.among_them.filter(|&(few, _)| index % (count / few) == 0);
        let length = long.map_or(length, |(_, length)| length);
        let target = match &genome {
            Some(genome) => genome[random.usize(..genome.len() - length)..][..length].to_vec(),
            None => bases(&mut random, length),
        };
        if genome.is_none() {
            let [before, after] =
                [(); 2].map(|()| bases(&mut random, workload.flanks.unwrap_or(0)));
            sides[0].push(&[&*before, &target, &after].concat());
        }
        sides[1].push(&match workload.edits {
            Some(percent) => mutant(&mut random, &target, percent),
            None => bases(&mut random, length),
        });
    }
    if workload.job == Job::Search {
        let folder = std::env::var("LANEWORK_BENCH_DATA").unwrap_or(PROTEINS.to_owned());
        let proteins = |name| {
            read(&std::path::absolute(format!("{folder}/{name}.fasta.gz"))?.to_string_lossy())
        };
        let (targets, queries) = (proteins("DB")?, proteins("QUERY")?);
        let (times, count) = workload.proteins.context("a search needs its proteins")?;
        (0..times).flat_map(|_| &targets).for_each(|protein| sides[0].push(protein.as_bytes()));
        queries
            .iter()
            .step_by(queries.len() / count)
            .for_each(|protein| sides[1].push(protein.as_bytes()));
    }
    let mut sequences = Vec::new();
    for file in &workload.files {
        sequences.extend(read(file)?);
    }
    for (index, sequence) in sequences.iter().enumerate() {
        sides[index % 2].push(sequence.as_bytes());
    }
    Ok(sides)
}

fn bases(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    random.fill(&mut bytes);
    bytes.into_iter().map(|byte| b"ACGT"[usize::from(byte % 4)]).collect()
}

fn mutant(random: &mut fastrand::Rng, target: &[u8], percent: u32) -> Vec<u8> {
    let mut query = Vec::with_capacity(2 * target.len());
    for &base in target {
        match random.u32(..300) / percent {
            0 => {
                query.extend(b"ACGT".iter().filter(|&&other| other != base).nth(random.usize(..3)))
            }
            1 => query.extend([b"ACGT"[random.usize(..4)], base]),
            2 => {}
            _ => query.push(base),
        }
    }
    query
}

/// Targets and queries in turn. Each word of a list is both.
fn read(name: &str) -> Result<Vec<String>> {
    let folder = std::env::var_os("LANEWORK_TEST_DATA").context("LANEWORK_TEST_DATA is not set")?;
    let file = File::open(Path::new(&folder).join("align").join(name)).context(name.to_owned())?;
    if name.ends_with(".txt") {
        return Ok(read_to_string(file)?
            .lines()
            .flat_map(|word| [word; 2])
            .map(str::to_owned)
            .collect());
    }
    let text = read_to_string(flate2::read::MultiGzDecoder::new(file))?;
    Ok(if name.contains(".seq") {
        text.lines().map(|line| line[1..].to_owned()).collect()
    } else {
        text[1..].split("\n>").map(|record| record.lines().skip(1).collect()).collect()
    })
}
