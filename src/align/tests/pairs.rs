//! Which pairs are compared and kept.

use super::*;

proptest! {
    #![proptest_config(config())]

    #[test]
    fn all_pairs_match_the_reference(
        (options, letters, seed) in cases(),
        counts in (0..24usize, 0..6usize),
        longest in prop_oneof![4 => 0..40usize, 4 => 0..350usize, 1 => 0..1_200usize],
        top in prop::option::of(0..4usize),
        is_among: bool,
    ) {
        let mut breeder = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) };
        let [mut targets, mut queries] = breeder.sides(counts.0, counts.1, longest);
        if is_among {
            queries.extend(targets.into_iter().take(7));
            targets = queries.clone();
        }
        let (mut expected, mut matrix) = (Vec::new(), Vec::new());
        for query in 0..queries.len() {
            let all = (0..targets.len()).map(|target| options.expect([target, query], [&targets, &queries]));
            let all: Vec<Option<Row>> = all.collect();
            matrix.extend(all.iter().map(|row| row.as_ref().map_or_else(|| options.limit.unwrap() + 1, |row| row.2) as u32));
            let is_wanted = |row: &Row| !is_among || row.0 < row.1 || (top.is_some() && row.0 > row.1);
            let mut rows: Vec<Row> = all.into_iter().flatten().filter(is_wanted).collect();
            let nearest = rows.iter().map(|row| (row.2, row.0)).min();
            rows.iter_mut().for_each(|row| row.4 = Some((row.2, row.0)) == nearest);
            if let Some(top) = top {
                rows.sort_by_key(|row| row.2);
                rows.truncate(top);
            }
            expected.extend(rows);
        }
        let aligner = options.builder().build().unwrap();
        everywhere([&targets, &queries], 1 + seed as usize % 1_500, |engine, targets, queries, place| {
            let pairs = if is_among { Pairs::among(queries) } else { Pairs::all(targets, queries) };
            check_pairs(&aligner, engine, top.into_iter().fold(pairs, Pairs::top), &expected, place);
            assert_eq!(aligner.matrix(engine, targets, queries).unwrap().to_host().unwrap(), matrix, "{place}");
        });
    }
}

#[test]
fn the_nearest_of_long_targets_is_found_under_growing_limits() {
    let mut breeder = Breeder::dna(3);
    let parent = breeder.fresh(4_200);
    let targets = [4, 300, 30].map(|spacing| breeder.mutant(&parent, spacing, 10_000));
    let sides = [&targets[..], &[parent]];
    for (top, order) in [(1, &[1][..]), (3, &[1, 2, 0])] {
        let mut expected: Vec<Row> =
            order.iter().map(|&one| DNA.expect([one, 0], sides).unwrap()).collect();
        expected[1..].iter_mut().for_each(|row| row.4 = false);
        everywhere(sides, 500, |engine, targets, queries, place| {
            let pairs = Pairs::all(targets, queries).top(top);
            check_pairs(&DNA.builder().build().unwrap(), engine, pairs, &expected, place);
        });
    }
}

#[test]
fn a_stream_holds_few_rows_at_a_time_though_every_pair_is_near() {
    let (names, aligner) =
        (Sequences::from_iter(["same"; 300]), Aligner::builder().max_distance(0).build().unwrap());
    let engine = Engine::builder().device(Device::Cpu).memory(1 << 20).build().unwrap();
    let batches = aligner.stream_distances(&engine, Pairs::among(&names)).unwrap();
    let sizes: Vec<usize> = batches.map(|batch| batch.unwrap().len()).collect();
    assert_eq!(sizes.iter().sum::<usize>(), 300 * 299 / 2);
    assert!(sizes.iter().all(|&size| size <= 2_048), "{sizes:?}");
    let progress = engine.monitor().progress();
    assert_eq!(Some(progress.done), progress.total);
}

#[test]
fn what_cannot_be_done_is_refused_with_its_cause() {
    let builder = Aligner::builder;
    let refusals = [
        (builder().strands(Strands::Both), "only DNA has a reverse strand"),
        (
            builder().metric(Metric::Osa).mode(Mode::Prefix),
            "osa has only the global mode, not prefix",
        ),
        (
            builder().algorithm(Algorithm::MasekPaterson).mode(Mode::Infix),
            "masek-paterson has only the global mode, not infix",
        ),
    ];
    for (options, message) in refusals {
        assert_eq!(options.build().unwrap_err().to_string(), message);
    }
    for offsets in [&[][..], &[1, 0], &[0, 3]] {
        assert!(matches!(Sequences::packed("ab", offsets), Err(Error::Invalid { .. })));
    }

    let (two, three) = (Sequences::from_iter(["a"; 2]), Sequences::from_iter(["a"; 3]));
    let error = Aligner::default().distances(&Engine::cpu(), Pairs::zip(&two, &three)).unwrap_err();
    assert_eq!(error.to_string(), "2 targets cannot be paired off with 3 queries");

    let (engine, long) = (Engine::builder().memory(2 << 20).build().unwrap(), vec![b'a'; 4_000]);
    for algorithm in [Algorithm::NeedlemanWunsch, Algorithm::MasekPaterson] {
        let aligner = builder().algorithm(algorithm).build().unwrap();
        assert_eq!(aligner.distance(&engine, &long, &long).unwrap(), Some(0));
        assert!(matches!(aligner.alignment(&engine, &long, &long), Err(Error::Memory { .. })));
    }

    let monitor = Monitor::default();
    monitor.cancel();
    let cancelled = Aligner::default().distance(&engine.with_monitor(&monitor), "a", "b");
    assert!(matches!(cancelled, Err(Error::Cancelled)));
}
