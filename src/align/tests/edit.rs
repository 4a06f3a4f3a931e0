//! What a pair costs, and its traceback.

use super::*;

/// The global alignment as the contract words it, with no matrix and no code of the reference's.
/// It tries paths from the end in the tie rule's order, with ever more edits, until one arrives.
fn search(target: &[u32], query: &[u32]) -> reference::Path {
    use Operation::*;

    /// `too_few` has the most edits that are known to fall short for each pair of lengths.
    fn arrives(
        [target, query]: [&[u32]; 2],
        edits: usize,
        path: &mut Vec<Operation>,
        too_few: &mut HashMap<[usize; 2], usize>,
    ) -> bool {
        let lengths = [target.len(), query.len()];
        if lengths == [0, 0] {
            return true;
        }
        if too_few.get(&lengths).is_some_and(|&known| edits <= known) {
            return false;
        }
        let gap = path.last().copied().filter(|last| matches!(last, Deletion | Insertion));
        for operation in gap.into_iter().chain([Match, Mismatch, Deletion, Insertion]) {
            let rest = match (operation, target, query) {
                (Match, [target @ .., a], [query @ .., b]) if a == b => [target, query],
                (Mismatch, [target @ .., a], [query @ .., b]) if a != b => [target, query],
                (Deletion, [target @ .., _], _) => [target, query],
                (Insertion, _, [query @ .., _]) => [target, query],
                _ => continue,
            };
            let Some(edits) = edits.checked_sub((operation != Match).into()) else { continue };
            path.push(operation);
            if arrives(rest, edits, path, too_few) {
                return true;
            }
            path.pop();
        }
        too_few.insert(lengths, edits);
        false
    }

    let (mut operations, mut too_few) = (Vec::new(), HashMap::new());
    let distance =
        (0..).find(|&edits| arrives([target, query], edits, &mut operations, &mut too_few));
    operations.reverse();
    reference::Path { distance: distance.unwrap(), start: 0, end: target.len(), operations }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn one_short_pair_matches_the_reference((options, letters, seed) in cases()) {
        let options = Options { mode: Mode::Global, strands: Strands::Forward, ..options };
        let aligner = options.builder().build().unwrap();
        let mut breeder = Breeder { letters: LETTERS[letters].1, random: fastrand::Rng::with_seed(seed) };
        if options.alphabet == Alphabet::Text && seed % 4 > 0 {
            breeder.letters = &breeder.letters[..breeder.letters.len().min(4)];
        }
        for len in [0, 1, 7, 63, 64, 65] {
            let target = breeder.fresh(len);
            let sides = [[breeder.relative(&target, 90)], [target]];
            let expected = options.expect([0, 0], [&sides[0], &sides[1]]).map(|row| row.2);
            prop_assert_eq!(aligner.distance(&Engine::cpu(), &sides[0][0], &sides[1][0]).unwrap(), expected);
        }
    }

    #[test]
    fn lists_of_words_match_the_reference((options, letters, seed) in cases(), outlier in 60..70usize, is_shared: bool) {
        let options = Options { mode: Mode::Global, strands: Strands::Forward, ..options };
        let mut breeder = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) };
        let [targets, mut queries] = breeder.sides(if is_shared { 1 } else { 60 }, 60, 20);
        queries[30] = breeder.fresh(outlier);
        check_zipped(options, [&targets, &queries], 1 + seed as usize % 2_000);
    }

    #[test]
    fn batches_match_the_reference((options, letters, seed) in cases(), count in 1..40usize, longest in 0..400usize, is_shared: bool) {
        let mut breeder = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) };
        let [targets, queries] = breeder.sides(if is_shared { 1 } else { count }, count, longest);
        check_zipped(options, [&targets, &queries], 1 + seed as usize % 2_000);
    }

    /// Needleman-Wunsch is the reference of the other tests, so this one needs another oracle.
    #[test]
    fn the_classic_methods_match_an_exhaustive_search((options, letters, seed) in cases(), longest in 0..60usize) {
        let options = Options { mode: Mode::Global, ..options };
        let [targets, queries] = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) }.sides(5, 5, longest);
        let expected: Vec<Row> = (0..5).filter_map(|pair| options.expect_of([pair; 2], [&targets, &queries], search)).collect();
        let [targets, queries] = [targets, queries].map(Sequences::from_iter);
        for algorithm in [Algorithm::NeedlemanWunsch, Algorithm::MasekPaterson] {
            let aligner = options.builder().algorithm(algorithm).build().unwrap();
            check_pairs(&aligner, &Engine::cpu(), Pairs::zip(&targets, &queries), &expected, &algorithm.to_string());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: config().cases / 4, ..config() })]

    #[test]
    fn long_pairs_match_the_reference((options, letters, seed) in cases(), count in 1..3usize, len in 2_000..9_000usize) {
        let mut breeder = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) };
        let targets: Vec<Vec<u8>> = (0..count).map(|index| breeder.fresh(len >> index)).collect();
        let queries: Vec<Vec<u8>> = targets.iter().map(|target| breeder.relative(target, len)).collect();
        let options = Options { limit: options.limit.map(|limit| 10 * limit), ..options };
        check_zipped(options, [&targets, &queries], 1 + seed as usize % 8);
    }
}

#[test]
fn lengths_at_every_boundary_of_a_word_a_tile_and_a_strip() {
    let mut breeder = Breeder::dna(1);
    let lengths = [1, 31, 32, 33, 64, 65, 256, 257, 1_024, 1_025, 2_047, 2_048, 2_049];
    let sequences: Vec<Vec<u8>> = lengths.iter().map(|&len| breeder.fresh(len)).collect();
    let all = || {
        sequences
            .iter()
            .flat_map(|target| sequences.iter().map(move |query| (target.clone(), opposite(query))))
    };
    let (targets, queries): (Vec<_>, Vec<_>) = all().unzip();
    for mode in MODES {
        check_zipped(Options { mode, ..DNA }, [&targets, &queries], 50);
    }
}

/// The edits come first and a gap last, so the path runs along the edge of what its limit allows.
/// The gaps move that edge across the band's words. Last, unlike pairs share the lanes of a group.
#[test]
fn a_band_that_narrows_keeps_a_path_with_nothing_to_spare() {
    let (mut breeder, mut targets, mut queries) = (Breeder::dna(5), Vec::new(), Vec::new());
    for gap in 30..100 {
        let (head, tail) = (breeder.fresh(200), breeder.fresh(100 + gap % 5 * 40));
        let long = [&head[..], &tail, &vec![b"AN"[gap % 2]; gap]].concat();
        let short = [breeder.mutant(&head, 2, 10_000), tail].concat();
        let [long, short] = [long, short].map(|sequence| vec![sequence; 3]);
        for sides in [[&long[..], &short], [&short, &long]] {
            let distance = DNA.expect([0, 0], sides).unwrap().2;
            for limit in [None, Some(distance), Some(distance - 1)] {
                check_zipped(Options { limit, ..DNA }, sides, 100_000);
            }
            targets.push(sides[0][0].clone());
            queries.push(sides[1][0].clone());
        }
    }
    check_zipped(DNA, [&targets, &queries], 100_000);
}

/// Reads lie across every boundary of a GPU's windows, and some fit twice or nowhere.
#[test]
fn reads_anywhere_in_a_long_target_match_the_reference() {
    let mut breeder = Breeder::dna(4);
    let target = breeder.fresh(6_000).repeat(2);
    let target = [breeder.fresh(4_300), target].concat();
    let starts = (1_900..2_100).chain(3_900..4_400).step_by(13).chain([0, target.len() - 40]);
    let mut reads: Vec<_> = starts.map(|at| breeder.mutant(&target[at..at + 40], 8, 50)).collect();
    reads.extend([b"NNN".to_vec(), opposite(&target[9_000..9_300])]);
    for (limit, strands) in [(None, Strands::Forward), (Some(4), Strands::Both)] {
        let options = Options { mode: Mode::Infix, limit, strands, ..DNA };
        check_zipped(options, [std::slice::from_ref(&target), &reads], 100_000);
    }
}

/// Too long for the reference. Without seeds, infix mode has the same path between fixed flanks.
#[test]
fn seeds_keep_the_best_path_among_repeats() {
    for seed in 0..4 {
        let mut breeder = Breeder::dna(seed);
        let (units, flank) = ([37, 700, 5_000].map(|len| breeder.fresh(len)), breeder.fresh(3_000));
        let mut middle = Vec::new();
        while middle.len() < 150_000 {
            let (unit, copies) = (&units[breeder.random.usize(..3)], breeder.random.usize(1..5));
            middle.extend(breeder.mutant(&unit.repeat(copies), 200, 1_000));
            middle.extend(breeder.fresh(4_000));
        }
        let mutant =
            middle.chunks(20_000).flat_map(|part| breeder.mutant(part, 14, 1_500)).collect();
        let [target, query] = [middle, mutant].map(|middle| [&flank[..], &middle, &flank].concat());

        let align = |mode, engine: &Engine| {
            let aligner = Options { mode, ..DNA }.builder().build().unwrap();
            aligner.alignment(engine, &target, &query).unwrap().unwrap()
        };
        let expected = align(Mode::Infix, &Engine::cpu());
        assert_eq!(replay(expected.operations(), &target, &query), expected.distance());
        assert!(
            (8_200..25_000).contains(&expected.distance()),
            "{} calls for no seeds",
            expected.distance()
        );
        let cramped = Engine::builder().device(Device::Cpu).memory(5 << 20).build().unwrap();
        for engine in engines(64).into_iter().rev().take(3).chain([cramped]) {
            assert!(align(Mode::Global, &engine) == expected, "{engine:?}");
        }
    }
}

#[test]
fn nearly_identical_pairs_match_the_reference() {
    for seed in 0..12 {
        let mut breeder = Breeder { letters: LETTERS[seed % 3].1, ..Breeder::dna(seed as u64) };
        let targets: Vec<Vec<u8>> =
            (0..3).map(|index| breeder.fresh(2_100 + 300 * index)).collect();
        let queries: Vec<Vec<u8>> =
            targets.iter().map(|one| breeder.mutant(one, 40 << (seed % 4), 12)).collect();
        check_zipped(
            Options { limit: (seed > 8).then_some(40), ..DNA },
            [&targets, &queries],
            9_000,
        );
    }
}

#[test]
fn ties_put_gaps_on_the_left_and_take_the_smallest_end() {
    let cases = [
        (Mode::Global, "AAAC", "AAC", 0..4, "1D3M"),
        (Mode::Global, "CAA", "CAAA", 0..3, "1M1I2M"),
        (Mode::Global, "AC", "CA", 0..2, "2M"),
        (Mode::Global, "ACA", "CAC", 0..3, "1I2M1D"),
        (Mode::Global, "", "AC", 0..0, "2I"),
        (Mode::Global, "AC", "", 0..2, "2D"),
        (Mode::Global, "", "", 0..0, ""),
        (Mode::Prefix, "ACGT", "ACT", 0..2, "2M1I"),
        (Mode::Infix, "TACTAC", "AC", 1..3, "2M"),
        (Mode::Infix, "GGG", "AC", 0..0, "2I"),
    ];
    for (mode, target, query, span, cigar) in cases {
        let aligner = Options { mode, ..DNA }.builder().build().unwrap();
        let found = aligner.alignment(&Engine::auto(), target, query).unwrap().unwrap();
        assert_eq!(
            (found.start()..found.end(), &*found.cigar()),
            (span, cigar),
            "{target} {query}"
        );
    }
}

/// Inside a planted gap, letters match by chance, and so offer paths of the same cost.
#[test]
fn planted_gaps_stay_whole() {
    let found = Aligner::default().alignment(&Engine::cpu(), "GGATCCAGTCTTGAATTC", "GGATCCGAATTC");
    assert_eq!(found.unwrap().unwrap().cigar(), "6M6D6M");

    let mut breeder = Breeder::dna(6);
    // Lanes and threads, diagonal transition, and strips, in which the gaps cross every boundary.
    for (count, flank, gap) in [(300, 50, 12), (8, 1_500, 12), (2, 1_500, 2_300)] {
        let mut pair = || {
            let [head, removed, middle, tail] = [flank, gap, 4 * gap, 50].map(|n| breeder.fresh(n));
            let added = breeder.fresh(3);
            let query = [&head[..], &middle, &added, &tail].concat();
            ([head, removed, middle, tail].concat(), query)
        };
        let (longer, shorter): (Vec<_>, Vec<_>) = (0..count).map(|_| pair()).unzip();
        for sides in [[&longer[..], &shorter], [&shorter, &longer]] {
            everywhere(sides, 5_000, |engine, targets, queries, place| {
                let aligner = DNA.builder().build().unwrap();
                for found in aligner.alignments(engine, Pairs::zip(targets, queries)).unwrap() {
                    let edits = found.operations().filter(|run| run.0 != Operation::Match);
                    let lengths: Vec<u64> = edits.map(|run| run.1).collect();
                    // Chance may give a cheaper alignment than the planted one.
                    let is_cheaper = found.distance() < gap as u64 + 3;
                    assert!(is_cheaper || lengths == [gap as u64, 3], "{found:?} {place}");
                }
            });
        }
    }
}

#[test]
fn a_long_query_is_found_where_it_first_stands_in_its_target() {
    let (mut breeder, infix) = (Breeder::dna(2), Options { mode: Mode::Infix, ..DNA });
    let (query, flank) = (breeder.fresh(700), breeder.fresh(2_000));
    let changed = [&query[..699], b"N"].concat();
    let mut targets =
        Vec::from_iter((0..60).map(|len| [&flank[len..], &changed, &query, &query].concat()));
    targets.extend([
        [&query, &flank[..]].concat(),
        [&flank, &query[..]].concat(),
        [&flank, &changed[..]].concat(),
    ]);
    let (queries, aligner) = ([query], infix.builder().build().unwrap());
    for target in targets.chunks(1) {
        let expected = infix.expect([0, 0], [target, &queries]).unwrap();
        assert_eq!(
            row(&aligner.alignment(&Engine::cpu(), &target[0], &queries[0]).unwrap().unwrap()),
            expected
        );
    }
}

#[test]
fn a_long_query_among_short_ones_gets_its_row_from_any_kernel() {
    let mut breeder = Breeder::dna(2);
    let [targets, mut queries] = breeder.sides(20, 3, 50);
    queries.insert(1, breeder.fresh(crate::align::edit::LONGEST_DENSE_QUERY + 1));
    let cells = (0..4).flat_map(|query| (0..20).map(move |target| [target, query]));
    let expected: Vec<u32> =
        cells.map(|pair| DNA.expect(pair, [&targets, &queries]).unwrap().2 as u32).collect();
    everywhere([&targets, &queries], 100_000, |engine, targets, queries, place| {
        let matrix = DNA.builder().build().unwrap().matrix(engine, targets, queries).unwrap();
        assert_eq!(matrix.to_host().unwrap(), expected, "{place}");
        assert_eq!(matrix.device() != Device::Cpu, place == "resident");
    });
}

#[test]
fn matches_past_29_bits_take_several_edits() {
    let letters = vec![0; layout::MOST_MATCHES as usize + 100];
    let aligner = Aligner::builder().alphabet(Alphabet::Bytes).max_distance(1).build().unwrap();
    let gap = Aligner::default().alignment(&Engine::cpu(), &letters, "").unwrap().unwrap();
    assert_eq!(gap.cigar(), format!("{}D", letters.len()));
    let alignment = aligner.alignment(&Engine::cpu(), &letters, &letters[1..]).unwrap().unwrap();
    assert_eq!(alignment.cigar(), format!("1D{}M", letters.len() - 1));
}
