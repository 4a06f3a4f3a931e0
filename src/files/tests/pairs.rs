//! Read pairs against a plain filter, from one input or two and into one output or two.

use proptest::prelude::*;

use crate::files::*;
use crate::testing::{config, engines, jumble};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn pairs_are_kept_or_dropped_whole(
        seed: u64,
        count in 0..60usize,
        suffixes in prop::sample::select(&[["", ""], ["/1", "/2"], [".1 x", ".2 y"], [" 1:N", " 2:N"]]),
        (invert, reads_two, writes_two) in any::<(bool, bool, bool)>(),
        limit in prop::option::of(0..20usize),
        chunk_size in 1..2000usize,
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let pairs = Vec::from_iter((0..count).map(|number| {
            suffixes.map(|suffix| {
                let letters = jumble(&["A", "C", "G", "T"], random.usize(1..200), random.u64(..));
                let (letters, scores) = (String::from_utf8_lossy(&letters), "I".repeat(letters.len()));
                format!("@r{number}{suffix}\n{letters}\n+\n{scores}\n")
            })
        }));
        let texts = |pairs: &[[String; 2]], are_two: bool| match are_two {
            true => Vec::from_iter((0..2).map(|side| String::from_iter(pairs.iter().map(|pair| &*pair[side])))),
            false => vec![pairs.as_flattened().concat()],
        };
        let is_chosen = |pair: &&[String; 2]| pair.iter().any(|read| read.contains("GATC")) != invert;
        let chosen = Vec::from_iter(pairs.iter().filter(is_chosen).take(limit.unwrap_or(count)).cloned());

        let inputs = Inputs::new(texts(&pairs, reads_two).into_iter().map(Source::bytes));
        let job = Find::new("GATC").report(Report::Records).paired(true).invert(invert);
        let job = limit.into_iter().fold(job, |job, limit| job.limit(limit as u64));
        for engine in engines(chunk_size) {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            let [one, other] = [&mut first, &mut second].map(Output::writer);
            let written = match writes_two {
                true => job.run_pairs(&engine, &inputs, [one, other]),
                false => job.run(&engine, &inputs, one).inspect(|_| drop(other)),
            };
            prop_assert_eq!(written.unwrap(), chosen.len() as u64);
            let found = [first, second].map(|text| String::from_utf8(text).unwrap());
            prop_assert_eq!(&found[..1 + usize::from(writes_two)], texts(&chosen, writes_two));
        }
    }
}
