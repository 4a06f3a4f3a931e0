//! The search of each generation of cards that this one can run. The other kernels have one form, and
//! are tested with the CPU's.

use super::GpuOffload;
use super::search::MODULES;
use crate::Alphabet;
use crate::align::coding::Coding;
use crate::align::scored::cpu::Tiled;
use crate::align::scored::side::Side;
use crate::align::scored::{Scheme, reference};
use crate::align::{Mode, Scoring, Sequences};
use crate::engine::Schedule;
use crate::engine::cuda::gpu::Gpu;
use crate::testing::{gpu, jumble};

/// What each module gives for a pair must be what the reference does. Gives the pairs that have no score.
fn unscored(scoring: &Scoring, sides: [Vec<Vec<u8>>; 2]) -> Option<Vec<(usize, usize)>> {
    let (engine, gpu) = (gpu()?.build().unwrap(), Gpu::start(0).unwrap());
    let scheme = &Scheme::new(
        scoring,
        Coding { alphabet: Alphabet::Protein, ignore_case: true, fold: false },
    );
    let gaps = [[scheme.gaps[0].open, scheme.gaps[0].extend]];
    let score = |target: &Vec<u8>, query: &Vec<u8>| {
        let [target, query] =
            [target, query].map(|side| Vec::from_iter(side.iter().map(|&letter| letter.into())));
        reference::align([&target, &query], Mode::Local, &gaps, |one, other| {
            scheme.score(one, other).into()
        })
        .score
    };
    let expected = Vec::from_iter(
        sides[1]
            .iter()
            .map(|query| Vec::from_iter(sides[0].iter().map(|target| score(target, query)))),
    );

    let sequences = sides.each_ref().map(Sequences::from_iter);
    let sides = sequences.each_ref().map(|all| Side::new(scheme, all.part(0..all.len())).unwrap());
    let tiled = Tiled { engine: &engine, scheme, threads: 1, memory: 0, chunk: 1, report: &|_| {} };
    let (schedule, codes) = (&Schedule::new(&engine, 1).unwrap(), &Default::default());
    let mut queue = gpu.queue().unwrap();
    let standby = GpuOffload { schedule, tiled, codes, sides: &sides, workers: 1 };
    let mut cuda = standby.start(&mut queue).unwrap();
    let mut unscored = Vec::new();
    for (_, module) in MODULES.iter().filter(|(least, _)| *least <= gpu.capability()) {
        let searched = cuda.search_with(module, &sides[0], &sides[1..]).unwrap().unwrap();
        for (query, expected) in expected.iter().enumerate() {
            let mut targets = Vec::from_iter(0..expected.len());
            for (target, score) in searched.row(query) {
                assert_eq!(score, expected[target], "{} on {target} and {query}", module.name);
                targets.retain(|&other| other != target);
            }
            unscored.extend(targets.into_iter().map(|target| (target, query)));
        }
    }
    unscored.sort_unstable();
    unscored.dedup();
    Some(unscored)
}

#[test]
fn queries_of_any_length_share_lanes_tiles_and_groups() {
    let protein = jumble(&["A", "C", "D", "E", "L", "K", "W", "X", "*"], 3000, 1);
    let part = |seed: usize, len: usize| {
        let mut part = protein[seed * 37 % 200..][..len].to_vec();
        part.drain(len / 2..len / 2 + len / 20);
        part
    };
    for lens in [
        vec![1],
        vec![250, 300],
        vec![1100, 1, 33, 970, 2100],
        Vec::from_iter((0..300).map(|at| 1 + at * 7 % 260)),
    ] {
        let targets = Vec::from_iter((0..18).map(|at| part(at, 1 + at * at / 2)));
        let queries = Vec::from_iter(lens.iter().map(|&len| part(len, len)));
        let unscored = unscored(&"blosum62".parse().unwrap(), [targets, queries]);
        assert_eq!(unscored.unwrap_or_default(), []);
    }
}

#[test]
fn a_score_near_the_limit_is_left_open_and_spoils_no_other() {
    let scoring = Scoring::from_matrix("A C\nA 100 -1\nC -1 1\n").unwrap();
    let mut targets = vec![b"ACCA".to_vec(); 16];
    targets.extend([303, 304, 700].map(|len| vec![b'A'; len]));
    let queries = vec![vec![b'A'; 700], b"CA".repeat(150), b"CCCA".to_vec()];
    if let Some(unscored) = unscored(&scoring, [targets, queries]) {
        assert_eq!(unscored, [(17, 0), (18, 0)]);
    }
}
