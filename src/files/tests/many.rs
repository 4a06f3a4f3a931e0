//! Many inputs in one job give what each gives alone, whichever threads take them.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;

use crate::files::*;
use crate::testing::{config, jumble};
use crate::{Device, Engine, Error};

/// What a search writes, and its errors.
fn outcome(job: &Find, engine: &Engine, paths: &[PathBuf]) -> (String, Vec<String>) {
    let (inputs, mut text) = (Inputs::new(paths.iter().map(Source::path)), Vec::new());
    let errors = match job.run(engine, &inputs, Output::writer(&mut text).header(false)) {
        Ok(_) => Vec::new(),
        Err(Error::Several { errors }) => errors,
        Err(error) => vec![error],
    };
    (String::from_utf8(text).unwrap(), errors.iter().map(Error::to_string).collect())
}

/// Files of reads or of lines. Some are empty, missing, damaged, or too large for one thread.
fn files(folder: &std::path::Path, seed: u64, count: usize, are_reads: bool) -> Vec<PathBuf> {
    let mut random = fastrand::Rng::with_seed(seed);
    let write = |number: usize| {
        let (path, fate) = (folder.join(format!("{number}.data")), random.u8(..20));
        let letters = jumble(&["A", "C", "G", "T"], 30 * random.usize(..12), random.u64(..));
        let unit = |letters: &[u8]| match are_reads {
            true => [b"@r\n", letters, b"\n+\n", letters, b"\n"].concat(),
            false => [letters, b" and so on\n"].concat(),
        };
        let mut text = letters.chunks(30).flat_map(unit).collect::<Vec<u8>>();
        if fate < 2 && seed.is_multiple_of(4) {
            text = [text.clone(), unit(&[b'A'; 999]).repeat(1100), text].concat();
        }
        if fate % 5 == 1 && are_reads && !text.is_empty() {
            text = [&text[..], b"broken\n", &text].concat();
        }
        if fate != 19 {
            fs::write(&path, text).unwrap();
        }
        path
    };
    (0..count).map(write).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_search_of_many_files_is_that_of_each_in_turn(
        seed: u64,
        count in 2..120usize,
        are_reads: bool,
        (selects, invert, may_overlap) in any::<(bool, bool, bool)>(),
        limit in prop::option::of(0..300u64),
        threads in 1..6usize,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (paths, empty) = (files(folder.path(), seed, count, are_reads), folder.path().join("empty"));
        fs::write(&empty, "").unwrap();
        let whole = if are_reads { Report::Records } else { Report::Lines };
        let job = Find::new("CGC").overlap(may_overlap);
        let job = if selects { job.report(whole).invert(invert) } else { job };

        let alone = Engine::builder().device(Device::Cpu).threads(1).build().unwrap();
        let (mut text, mut errors) = (String::new(), Vec::new());
        for path in paths.iter().filter(|path| !fs::metadata(path).is_ok_and(|about| about.len() == 0)) {
            // Beside an empty file, so that rows name theirs.
            let own = outcome(&job, &alone, &[path.clone(), empty.clone()]);
            text += &own.0;
            errors.extend(own.1);
        }
        prop_assume!(!text.is_empty());
        let chunk_size = if seed.is_multiple_of(4) { 1 << 15 } else { 1 + seed as usize % 500 };
        let engine = Engine::builder().threads(threads).chunk_size(chunk_size).build().unwrap();
        prop_assert!(outcome(&job, &engine, &paths) == (text.clone(), errors.clone()));

        let Some(limit) = limit else { return Ok(()) };
        let (job, lines) = (job.limit(limit), text.lines().count());
        let limited = outcome(&job, &engine, &paths);
        prop_assert!(limited == outcome(&job, &alone, &paths));
        prop_assert!(text.starts_with(&limited.0) && errors.starts_with(&limited.1));
        if !selects || invert {
            let lines_each = if selects && are_reads { 4 } else { 1 };
            prop_assert_eq!(limited.0.lines().count(), lines.min(lines_each * limit as usize));
        }
    }
}
