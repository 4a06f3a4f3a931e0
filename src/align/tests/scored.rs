//! Every kernel for scores against the reference, under ordinary and extreme scorings.

use super::*;
use crate::align::scored::reference;

/// The scores of some cases, put as plainly as the reference needs them.
#[derive(Clone, Debug)]
struct Case {
    options: Options,
    reward: u32,
    penalty: u32,
    /// For the first bytes of the letters, and last for X, in place of those two.
    matrix: Option<(Vec<u8>, Vec<Vec<i64>>)>,
    gaps: Vec<[u32; 2]>,
    least: Option<i64>,
}

/// Target, query, score, strand, both spans, and the operations.
type Scored = (u64, u64, i64, i8, Range<u64>, Range<u64>, Vec<Operation>);

const BLASTN: Case =
    Case { options: DNA, reward: 2, penalty: 3, matrix: None, gaps: Vec::new(), least: None };

impl Case {
    /// Its numbers are small, or near a limit of 8 or 16 bits, or as large as they may be.
    fn random(options: Options, breeder: &mut Breeder) -> Self {
        let (letters, random) = (breeder.letters, &mut breeder.random);
        let most = *random.choice(&[3, 6, 6, 6, 12, 60, 130, 400, 20_000, 100_000]).unwrap();
        let size = |random: &mut fastrand::Rng| random.u32(..=most) >> random.u32(..2);
        let matrix = (random.usize(..3) == 0).then(|| {
            let mut known =
                Vec::from_iter(letters.iter().map(|letter| letter[0].to_ascii_uppercase()));
            known.retain(|letter| letter.is_ascii_uppercase() && !b"UE".contains(letter));
            known.sort_unstable();
            known.dedup();
            known.push(b'X');
            let places = 0..known.len();
            let mut score = |is_equal| {
                i64::from(size(random)) - if is_equal { 0 } else { i64::from(most) * 3 / 4 }
            };
            let scores = Vec::from_iter(
                places.clone().map(|row| places.clone().map(|own| score(own == row)).collect()),
            );
            (known, scores)
        });
        let gaps = Vec::from_iter(
            (0..random.usize(1..=2))
                .map(|kind| [size(random) << kind >> 1, (size(random) >> (2 * kind)).max(1)]),
        );
        let least = (random.usize(..4) == 0).then(|| i64::from(size(random)) * random.i64(-30..30));
        let options = Options { mode: *random.choice(Mode::ALL).unwrap(), ..options };
        Self { options, reward: size(random), penalty: size(random), matrix, gaps, least }
    }

    fn scorer(&self) -> Scorer {
        let Options { alphabet, ignore_case, mode, strands, .. } = self.options;
        let options = Scorer::builder()
            .alphabet(alphabet)
            .ignore_case(ignore_case)
            .mode(mode)
            .strands(strands);
        let [opens, extends] =
            [0, 1].map(|part| Vec::from_iter(self.gaps.iter().map(|gap| gap[part])));
        let options = self
            .least
            .into_iter()
            .fold(options.gap_open(opens).gap_extend(extends), ScorerBuilder::min_score);
        let Some((letters, scores)) = &self.matrix else {
            let options = options.scoring("blastn".parse().unwrap());
            return options.match_score(self.reward).mismatch(self.penalty).build().unwrap();
        };
        let mut text = String::from_iter(letters.iter().flat_map(|&letter| [' ', letter.into()]));
        for row in scores {
            text += &String::from_iter(
                ["\n".to_owned()].into_iter().chain(row.iter().map(|score| format!(" {score}"))),
            );
        }
        options.scoring(Scoring::from_matrix(&text).unwrap()).build().unwrap()
    }

    fn score(&self, target: u32, query: u32) -> i64 {
        let upper = |symbol: u32| u8::try_from(symbol).map_or(0, |byte| byte.to_ascii_uppercase());
        if let Some((letters, scores)) = &self.matrix {
            let place = |symbol| {
                letters.iter().position(|&own| own == upper(symbol)).unwrap_or(letters.len() - 1)
            };
            return scores[place(query)][place(target)];
        }
        let are_bases = [target, query].iter().all(|&symbol| b"ACGT".contains(&upper(symbol)));
        match target == query {
            _ if self.options.alphabet == Alphabet::Dna && !are_bases => -2,
            true => self.reward.into(),
            false => -i64::from(self.penalty),
        }
    }

    fn gaps(&self) -> Vec<[i64; 2]> {
        let gaps = if self.gaps.is_empty() { &[[5, 2]][..] } else { &self.gaps };
        Vec::from_iter(gaps.iter().map(|gap| gap.map(i64::from)))
    }

    /// What some operations score on these stretches, which they must use up.
    fn replay(&self, operations: &[Operation], target: &[u32], query: &[u32]) -> i64 {
        replay(operations.iter().map(|&operation| (operation, 1)), target, query);
        let (mut target, mut query, mut sum) = (target.iter(), query.iter(), 0);
        for run in operations.chunk_by(|one, other| one == other) {
            let gap =
                self.gaps().iter().map(|[open, extend]| open + extend * run.len() as i64).min();
            sum += match run[0] {
                Operation::Deletion => target.nth(run.len() - 1).map(|_| -gap.unwrap()).unwrap(),
                Operation::Insertion => query.nth(run.len() - 1).map(|_| -gap.unwrap()).unwrap(),
                _ => run
                    .iter()
                    .map(|_| self.score(*target.next().unwrap(), *query.next().unwrap()))
                    .sum(),
            };
        }
        sum
    }

    /// The reference's result for one pair, whatever the least score.
    fn expect(&self, [target, query]: [usize; 2], sides: [&[Vec<u8>]; 2]) -> Scored {
        let options = self.options;
        let strands: &[i8] = match options.strands {
            Strands::Forward => &[(options.alphabet == Alphabet::Dna).into()],
            Strands::Reverse => &[-1],
            Strands::Both => &[1, -1],
        };
        let on_strand = |&strand: &i8| {
            let letters = if strand < 0 { &opposite(&sides[1][query]) } else { &sides[1][query] };
            let pair = [options.symbols(&sides[0][target]), options.symbols(letters)];
            let path =
                reference::align([&pair[0], &pair[1]], options.mode, &self.gaps(), |a, b| {
                    self.score(a, b)
                });
            let replayed = self.replay(
                &path.operations,
                &pair[0][path.target.clone()],
                &pair[1][path.query.clone()],
            );
            assert_eq!(replayed, path.score);
            let (len, own) = (pair[1].len(), path.query);
            let [span, own] =
                [path.target, if strand < 0 { len - own.end..len - own.start } else { own }]
                    .map(|span| span.start as u64..span.end as u64);
            (target as u64, query as u64, path.score, strand, span, own, path.operations)
        };
        strands.iter().map(on_strand).min_by_key(|row| -row.2).unwrap()
    }

    fn check(
        &self,
        engine: &Engine,
        pairs: Pairs<'_>,
        all: &[Scored],
        top: Option<usize>,
        place: &str,
    ) {
        let kept = |least: Option<i64>| {
            let mut kept = Vec::new();
            for rows in all.chunk_by(|one, other| one.1 == other.1) {
                let mut rows =
                    Vec::from_iter(rows.iter().filter(|row| Some(row.2) >= least.max(self.least)));
                rows.sort_by_key(|row| top.map(|_| -row.2));
                kept.extend(rows.into_iter().take(top.unwrap_or(usize::MAX)));
            }
            kept
        };
        let (scorer, pairs) = (self.scorer(), top.into_iter().fold(pairs, Pairs::top));
        let (found, expected) = (scorer.scores(engine, pairs).unwrap(), kept(None));
        let [targets, queries] =
            [found.targets(), found.queries()].map(|all| all.to_host().unwrap());
        let (scores, strands) =
            (found.scores().to_host().unwrap(), found.strands().to_host().unwrap());
        for (at, row) in expected.iter().enumerate().take(found.len()) {
            assert_eq!(
                (targets[at], queries[at], scores[at], strands[at]),
                (row.0, row.1, row.2, row.3),
                "{self:?} on {place}"
            );
        }
        assert_eq!(found.len(), expected.len(), "{self:?} on {place}");

        let (found, expected) = (
            scorer.alignments(engine, pairs).unwrap(),
            kept(self.options.mode.needs_scores().then_some(1)),
        );
        for (one, &expected) in found.iter().zip(&expected) {
            let operations = one
                .operations()
                .flat_map(|(operation, len)| vec![operation; len as usize])
                .collect();
            let spans = (one.start()..one.end(), one.query_start()..one.query_end());
            let row = (
                one.target(),
                one.query(),
                one.score().unwrap(),
                one.strand(),
                spans.0,
                spans.1,
                operations,
            );
            assert_eq!(&row, expected, "{self:?} on {place}");
        }
        assert_eq!(found.len(), expected.len(), "{self:?} on {place}");
    }

    fn check_zipped(&self, [targets, queries]: &[Vec<Vec<u8>>; 2], chunk_size: usize) {
        let all =
            Vec::from_iter((0..queries.len()).map(|at| self.expect([at, at], [targets, queries])));
        everywhere([targets, queries], chunk_size, |engine, targets, queries, place| {
            self.check(engine, Pairs::zip(targets, queries), &all, None, place);
        });
    }
}

fn bred(letters: usize, seed: u64) -> Breeder {
    Breeder { letters: LETTERS[letters].1, random: fastrand::Rng::with_seed(seed) }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn many_short_pairs_score_as_in_the_reference((options, letters, seed) in cases(), len in 0..90usize) {
        let mut breeder = bred(letters, seed);
        let case = Case::random(options, &mut breeder);
        let targets = Vec::from_iter((0..40).map(|extra| breeder.fresh(len + extra % 5)));
        let queries = Vec::from_iter(targets.iter().map(|target| breeder.relative(target, len)));
        case.check_zipped(&[targets, queries], 2_000 << (seed % 6));
    }

    #[test]
    fn long_pairs_score_as_in_the_reference((options, letters, seed) in cases(), chunk_size in 1..300usize) {
        let mut breeder = bred(letters, seed);
        Case::random(options, &mut breeder).check_zipped(&breeder.sides(2, 2, 900), chunk_size);
    }

    #[test]
    fn nearly_equal_pairs_score_as_in_the_reference((options, letters, seed) in cases(), len in 0..400usize) {
        let mut breeder = bred(letters, seed);
        let mut case = Case { matrix: None, ..Case::random(options, &mut breeder) };
        case.options.mode = Mode::Global;
        let targets = vec![breeder.fresh(len), breeder.fresh(len % 10)];
        let queries = Vec::from_iter(targets.iter().map(|target| breeder.mutant(target, 1 + len / 6, 4)));
        case.check_zipped(&[targets, queries], 20_000);
    }

    #[test]
    fn all_pairs_score_as_in_the_reference(
        (options, letters, seed) in cases(),
        is_local: bool,
        top in prop::option::of(1..5usize),
        chunk_size in 500..50_000usize,
    ) {
        let mut breeder = bred(letters, seed);
        let mut case = Case::random(options, &mut breeder);
        if is_local {
            case.options.mode = Mode::Local;
            case.gaps.truncate(1);
        }
        let [targets, queries] = &breeder.sides(100, 3, 70);
        let all = Vec::from_iter((0..300).map(|at| case.expect([at % 100, at / 100], [targets, queries])));
        let cells = Vec::from_iter(all.iter().map(|row| row.2.max(case.least.map_or(i64::MIN, |least| least - 1))));
        everywhere([targets, queries], chunk_size, |engine, targets, queries, place| {
            case.check(engine, Pairs::all(targets, queries), &all, top, place);
            assert_eq!(case.scorer().matrix(engine, targets, queries).unwrap().to_host().unwrap(), cells, "{place}");
        });
    }
}

#[test]
fn long_gaps_stay_whole_across_strips_and_tiles() {
    let mut breeder = Breeder::dna(1);
    let [start, middle, end] = [300, 1500, 300].map(|len| breeder.fresh(len));
    let (long, short) = ([&*start, &middle, &end].concat(), [start, end].concat());
    for gaps in [vec![[30, 1]], vec![[4, 2], [24, 1]]] {
        let case = Case { gaps, ..BLASTN };
        case.check_zipped(
            &[vec![long.clone(), short.clone()], vec![short.clone(), long.clone()]],
            10,
        );
    }
}

#[test]
fn reads_are_found_along_a_target_of_many_rows() {
    let mut breeder = Breeder::dna(2);
    let target = breeder.fresh(1500);
    let reads = Vec::from_iter((0..12).map(|at| breeder.mutant(&target[120 * at..][..60], 10, 50)));
    for &mode in Mode::ALL {
        let case = Case { options: Options { mode, ..DNA }, ..BLASTN };
        case.check_zipped(&[vec![target.clone(); reads.len()], reads.clone()], 100_000);
    }
}

#[test]
fn targets_fill_strips_of_every_height() {
    let mut breeder = Breeder::dna(4);
    let targets = Vec::from_iter([128, 129, 380, 512, 513].map(|len| breeder.fresh(len)));
    let queries = Vec::from_iter(
        targets.iter().map(|target| breeder.mutant(&target[target.len() - 100..], 10, 50)),
    );
    for &mode in Mode::ALL {
        for gaps in [vec![[5, 2]], vec![[4, 2], [24, 1]]] {
            let case = Case { options: Options { mode, ..DNA }, gaps, ..BLASTN };
            case.check_zipped(&[targets.clone(), queries.clone()], 100);
        }
    }
}

#[test]
fn a_gpu_says_what_it_leaves_to_the_cpu() {
    let Some(gpu) = gpu() else { return };
    let long = String::from_utf8(Breeder::dna(5).fresh(1000)).unwrap();
    let run = |text: &str, reward, chunk_size| {
        let engine = gpu.clone().chunk_size(chunk_size).build().unwrap();
        let scorer = Scorer::builder().match_score(reward).build().unwrap();
        let score = scorer.alignment(&engine, text, text).unwrap().unwrap().score();
        assert_eq!(score, Some(i64::from(reward) * text.chars().count() as i64));
        let (stats, notes) = (engine.monitor().stats(), engine.monitor().notes());
        (stats.devices[0].0, [stats.algorithms, notes].concat().join("; "))
    };
    assert_eq!(run(&long, 117, 1 << 20), (Device::Cuda(0), "Gotoh, a strip in each warp".into()));
    for ((device, said), expected, words) in [
        (run(&long, 2, 10), Device::Cuda(0), "a traceback on the CPU"),
        (run(&long, 118, 1 << 20), Device::Cpu, "scores this large"),
        (run("naïve", 2, 1 << 20), Device::Cpu, "beyond ASCII"),
    ] {
        assert!(device == expected && said.contains(words), "{device}: {said}");
    }
}

#[test]
fn a_search_scores_targets_on_both_sides_of_a_bytes_limit() {
    let query = Breeder::dna(6).fresh(300);
    let targets = Sequences::from_iter((1..=query.len()).map(|len| &query[..len]));
    let queries = Sequences::from_iter([&query]);
    for [reward, penalty, gap] in [[1, 0, 1], [1, 4, 2], [2, 3, 7], [11, 4, 12], [127, 127, 127]] {
        let options = Scorer::builder().mode(Mode::Local).strands(Strands::Forward);
        let options = options.match_score(reward).mismatch(penalty);
        let scorer = options.gap_open([0]).gap_extend([gap]).build().unwrap();
        let engine = Engine::cpu();
        let scores = scorer.matrix(&engine, &targets, &queries).unwrap().to_host().unwrap();
        assert_eq!(scores, Vec::from_iter((1..=300).map(|len| len * i64::from(reward))));
        let algorithms = engine.monitor().stats().algorithms.concat();
        assert!(algorithms.contains("a target in each lane"), "{algorithms}");
    }
}

#[test]
fn scores_pass_the_limits_of_wider_lanes() {
    for (reward, len) in [(127, 257), (127, 258), (127, 259), (100_000, 50_000)] {
        let sequence = Breeder::dna(3).fresh(len);
        let all = Sequences::from_iter(vec![sequence; if len > 1000 { 1 } else { 9 }]);
        for &mode in Mode::ALL {
            let options = Scorer::builder().mode(mode).match_score(reward).mismatch(reward);
            let scorer = options.gap_open([0]).gap_extend([reward]).build().unwrap();
            let scores = scorer.matrix(&Engine::cpu(), &all, &all).unwrap().to_host().unwrap();
            assert!(
                scores.iter().all(|&score| score == i64::from(reward) * len as i64),
                "{reward} {len} {mode}"
            );
        }
    }
}

#[test]
fn a_matrix_is_read_however_it_was_saved_or_else_refused() {
    let clean = Scoring::from_matrix("A C\nA 1 -2\nC -3 4\n").unwrap();
    for text in ["\u{feff}# a\r\n\r\n\tA\tC\r\nC -3 +4 # b\r\nA 1 -2", "A C\r1 -2\r-3 4\r"] {
        assert_eq!(Scoring::from_matrix(text).unwrap(), clean, "{text}");
    }
    for (text, cause) in [
        ("# a", "the matrix is empty"),
        ("AC G", "line 1: expected letters"),
        ("A A", "line 1: A heads two columns"),
        ("A C\nA 1 -2", "no row for C"),
        ("A C\nA 1 -2\nA 1 -2", "line 3: a second row for A"),
        ("A C\nG 1 -2", "line 2: this row belongs to none"),
        ("A C\nA 1", "line 2: expected 2 scores, but found 1"),
        ("A C\nA 1 0.5", "line 2: '0.5' is no whole number"),
        ("A\nA 100001", "line 2: '100001' is no whole number"),
    ] {
        let error = Scoring::from_matrix(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
    let error = Scorer::builder().scoring(clean).build().unwrap().score(&Engine::cpu(), "ac", "AG");
    assert!(error.unwrap_err().to_string().contains("no score for 'G'"));
}
