//! sassy as a peer: `sassy-peer EDITS TEXT PATTERNS`, with a pattern on each line of the last file.
//!
//! It first tries each of its modes, and prints the fastest one's name. Then, for each line of its
//! input, it finds all ends on the forward strand, and prints their digest and the seconds it took.

use std::time::Instant;
use std::{env, fs, io};

use sassy::profiles::{Dna, Iupac, Profile};
use sassy::{Match, Searcher};

type Mode<'a> = Box<dyn FnMut(&[u8]) -> u64 + 'a>;

fn digest(hits: &[Match]) -> u64 {
    hits.iter().map(|hit| hit.text_end as u64 * (hit.cost as u64 + 1)).sum()
}

fn text_in_lanes<'a, P: Profile + 'a>(patterns: &'a [Vec<u8>], edits: usize) -> Mode<'a> {
    let mut searcher = Searcher::<P>::new_fwd().without_trace();
    Box::new(move |text| {
        patterns.iter().map(|pattern| digest(&searcher.search_all(pattern, &text, edits))).sum()
    })
}

fn patterns_in_lanes<'a>(patterns: &[Vec<u8>], edits: usize) -> Mode<'a> {
    let mut searcher = Searcher::<Iupac>::new_fwd().without_trace();
    let encoded = searcher.encode_patterns(patterns);
    Box::new(move |text| digest(searcher.search_all_encoded_patterns(&encoded, text, edits)))
}

fn timed(mode: &mut Mode<'_>, text: &[u8]) -> (u64, f64) {
    let began = Instant::now();
    (mode(text), began.elapsed().as_secs_f64())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, edits, text, patterns] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: sassy-peer EDITS TEXT PATTERNS".into());
    };
    let (edits, text) = (edits.parse()?, fs::read(text)?);
    let patterns: Vec<Vec<u8>> = fs::read_to_string(patterns)?.lines().map(Vec::from).collect();

    let modes = [
        ("DNA", text_in_lanes::<Dna>(&patterns, edits)),
        ("IUPAC", text_in_lanes::<Iupac>(&patterns, edits)),
        ("patterns in lanes", patterns_in_lanes(&patterns, edits)),
    ];
    let tried =
        modes.map(|(name, mut mode)| (timed(&mut mode, &text[..text.len() / 4]).1, name, mode));
    let (_, name, mut best) =
        tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no mode")?;
    println!("{name}");
    for _ in io::stdin().lines() {
        let (digest, seconds) = timed(&mut best, &text);
        println!("{digest} {seconds}");
    }
    Ok(())
}
