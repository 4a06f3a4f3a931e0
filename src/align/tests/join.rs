//! Every plan of a join, under every metric, against plain dynamic programs on all the pairs.

use super::*;
use crate::align::pairs::{Batches, gathered, stream};

/// The target, the query, the distance, the strand, and the similarity as a fraction.
type Near = (u64, u64, u64, i8, [usize; 2]);

fn plain_distance(metric: Metric, target: &[u32], query: &[u32]) -> usize {
    if metric == Metric::Hamming {
        return target.len().max(query.len())
            - target.iter().zip(query).filter(|(a, b)| a == b).count();
    }
    let mut cells = vec![vec![0; query.len() + 1]; target.len() + 1];
    for (i, j) in (0..=target.len()).flat_map(|i| (0..=query.len()).map(move |j| (i, j))) {
        cells[i][j] = i + j;
        if i > 0 && j > 0 {
            let change = if target[i - 1] == query[j - 1] {
                0
            } else {
                1 + usize::from(metric == Metric::Indel)
            };
            cells[i][j] =
                (cells[i - 1][j - 1] + change).min(cells[i - 1][j] + 1).min(cells[i][j - 1] + 1);
        }
        if metric == Metric::Osa
            && i > 1
            && j > 1
            && [target[i - 1], target[i - 2]] == query[j - 2..j]
        {
            cells[i][j] = cells[i][j].min(cells[i - 2][j - 2] + 1);
        }
    }
    cells[target.len()][query.len()]
}

#[derive(Clone, Copy, Debug)]
struct Case {
    options: Options,
    metric: Metric,
    /// The least similarity, in twentieths.
    least: Option<usize>,
}

impl Case {
    fn aligner(self) -> Aligner {
        let builder = self.options.builder().metric(self.metric);
        self.least
            .map(|least| least as f64 / 20.0)
            .into_iter()
            .fold(builder, AlignerBuilder::min_similarity)
            .build()
            .unwrap()
    }

    fn near(self, [target, query]: [usize; 2], sides: [&[Vec<u8>]; 2]) -> Option<Near> {
        let Options { alphabet, strands, limit, .. } = self.options;
        let forward = (sides[1][query].clone(), i8::from(alphabet == Alphabet::Dna));
        let tried =
            [(forward, Strands::Reverse), ((opposite(&sides[1][query]), -1), Strands::Forward)];
        let own = self.options.symbols(&sides[0][target]);
        let measured = tried.into_iter().filter(|(_, unless)| strands != *unless).map(
            |((letters, strand), _)| {
                let other = self.options.symbols(&letters);
                let scale = if self.metric == Metric::Indel {
                    own.len() + other.len()
                } else {
                    own.len().max(other.len())
                };
                (plain_distance(self.metric, &own, &other), strand, scale.max(1))
            },
        );
        let (distance, strand, scale) = measured.min_by_key(|&(distance, ..)| distance)?;
        let is_similar = self.least.is_none_or(|least| 20 * (scale - distance) >= least * scale);
        let share = if self.least.is_some() { [distance, scale] } else { [distance, 1] };
        (is_similar && limit.is_none_or(|limit| distance as u64 <= limit)).then_some((
            target as u64,
            query as u64,
            distance as u64,
            strand,
            share,
        ))
    }

    fn check(self, found: &Distances, expected: &[Near], place: &str) {
        let [targets, queries, distances] = [found.targets(), found.queries(), found.distances()]
            .map(|column| column.to_host().unwrap());
        let strands = found.strands().to_host().unwrap();
        let rows = Vec::from_iter(
            (0..found.len()).map(|at| (targets[at], queries[at], distances[at], strands[at])),
        );
        assert_eq!(
            rows,
            Vec::from_iter(expected.iter().map(|near| (near.0, near.1, near.2, near.3))),
            "{place}"
        );
        let shares = expected
            .iter()
            .filter(|_| self.least.is_some())
            .map(|&(.., [distance, scale])| (scale - distance) as f64 / scale as f64);
        assert_eq!(found.similarities(), Vec::from_iter(shares), "{place}");
    }
}

fn join_cases() -> impl Strategy<Value = (Case, usize, u64)> {
    let (limit, least) = (
        prop::option::weighted(0.7, 0..6u64),
        prop::option::weighted(0.4, prop_oneof![0..=20usize, 14..20usize]),
    );
    let metric = prop_oneof![Just(Metric::Levenshtein), prop::sample::select(Metric::ALL)];
    (cases(), metric, limit, least).prop_map(|((options, letters, seed), metric, limit, least)| {
        (
            Case { options: Options { mode: Mode::Global, limit, ..options }, metric, least },
            letters,
            seed,
        )
    })
}

/// Copies and near copies of a few sequences, some behind one prefix, with swaps among their edits.
fn crowd(letters: usize, seed: u64, count: usize) -> Vec<Vec<u8>> {
    let mut breeder = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) };
    let (longest, prefix) =
        ([3, 10, 10, 30, 75][seed as usize % 5], breeder.fresh(seed as usize % 7));
    let mut all: Vec<Vec<u8>> = Vec::new();
    for _ in 0..count {
        let len = breeder.random.usize(longest * 3 / 4..=longest);
        let mut own = match (breeder.random.usize(..12), breeder.random.choice(&all)) {
            (0, _) => breeder.fresh(len / 4),
            (1, Some(parent)) => opposite(parent),
            (2 | 3, Some(parent)) => parent.clone(),
            (4..9, Some(parent)) => breeder.mutant(parent, 2 + parent.len() / 2, 50),
            _ => [prefix.clone(), breeder.fresh(len)].concat(),
        };
        if own.len() > 1 && breeder.random.usize(..3) == 0 {
            let at = breeder.random.usize(1..own.len());
            own.swap(at - 1, at);
        }
        all.push(own);
    }
    all
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn joins_match_all_the_pairs(
        (case, letters, seed) in join_cases(),
        count in 0..90usize,
        top in prop::option::weighted(0.4, 1..4usize),
        is_among: bool,
    ) {
        let all = crowd(letters, seed, count);
        let sides = if is_among { [&all[..]; 2] } else { [&all[..count * 3 / 4], &all[count / 2..]] };
        let (mut expected, mut matrix) = (Vec::new(), Vec::new());
        for query in 0..sides[1].len() {
            let all = Vec::from_iter((0..sides[0].len()).map(|target| case.near([target, query], sides)));
            matrix.extend(all.iter().map(|near| near.map_or_else(|| case.options.limit.unwrap_or(0) + 1, |near| near.2) as u32));
            let is_wanted = |near: &Near| !is_among || near.0 < near.1 || (top.is_some() && near.0 > near.1);
            let mut rows = Vec::from_iter(all.into_iter().flatten().filter(is_wanted));
            if let Some(top) = top {
                rows.sort_by(|(.., [a, b]), (.., [c, d])| (a * d).cmp(&(c * b)));
                rows.truncate(top);
            }
            expected.extend(rows);
        }
        let aligner = case.aligner();
        everywhere(sides, 1 + seed as usize % 3_000, |engine, targets, queries, place| {
            let pairs = if is_among { Pairs::among(queries) } else { Pairs::all(targets, queries) };
            let pairs = top.into_iter().fold(pairs, Pairs::top);
            case.check(&aligner.distances(engine, pairs).unwrap(), &expected, place);

            let every_pair = Batches::with_cost(aligner.cost, aligner.criteria, pairs).unwrap();
            let found = stream(every_pair, aligner.schedule(engine).unwrap(), 1, Batches::costs);
            case.check(&Distances::new(found, 0, None).unwrap(), &expected, place);
            if case.least.is_none() {
                assert_eq!(aligner.matrix(engine, targets, queries).unwrap().to_host().unwrap(), matrix, "{place}");
            }
            if !is_among {
                let index = Index::new(engine, &aligner, targets).unwrap();
                let found = top.map_or_else(|| index.distances(engine, queries), |top| index.nearest(engine, queries, top));
                case.check(&found.unwrap(), &expected, place);
            }
        });
    }

    #[test]
    fn groups_of_halves_match_all_the_pairs((case, letters, seed) in join_cases(), count in 0..150usize) {
        let options = Options { limit: Some(1), strands: Strands::Forward, ..case.options };
        let (case, all) = (Case { options, least: None, ..case }, crowd(letters, seed, count));
        let pairs = (0..count).flat_map(|query| (0..query).map(move |target| [target, query]));
        let expected = Vec::from_iter(pairs.filter_map(|pair| case.near(pair, [&all; 2])));
        everywhere([&all; 2], 1 + seed as usize % 3_000, |engine, _, queries, place| {
            case.check(&case.aligner().distances(engine, Pairs::among(queries)).unwrap(), &expected, place);
        });
    }

    #[test]
    fn listed_pairs_match_under_every_metric((case, letters, seed) in join_cases(), longest in 0..200usize) {
        let [targets, queries] = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) }.sides(12, 12, longest);
        let expected = Vec::from_iter((0..12).filter_map(|pair| case.near([pair; 2], [&targets, &queries])));
        everywhere([&targets, &queries], 500, |engine, targets, queries, place| {
            case.check(&case.aligner().distances(engine, Pairs::zip(targets, queries)).unwrap(), &expected, place);
        });
    }

    #[test]
    fn clusters_follow_their_rule(
        (case, letters, seed) in join_cases(),
        count in 0..90usize,
        method in prop::sample::select(Method::ALL),
    ) {
        let case = Case { options: Options { limit: case.options.limit.or(Some(3)), ..case.options }, ..case };
        let (rows, counts) = (crowd(letters, seed, count), Vec::from_iter((0..count as u64).map(|row| (seed >> (row % 60)) % 4)));
        let first_of = |row: usize| (0..).find(|&first| case.options.symbols(&rows[first]) == case.options.symbols(&rows[row])).unwrap();
        let firsts = Vec::from_iter((0..count).map(first_of));
        let total = |first: usize| (0..count).filter(|&row| firsts[row] == first).map(|row| counts[row]).sum::<u64>();
        let mut order = Vec::from_iter((0..count).filter(|&row| firsts[row] == row));
        order.sort_by_key(|&first| std::cmp::Reverse(total(first)));
        let mut labels = HashMap::new();
        for &root in &order {
            let mut members = if *labels.entry(root).or_insert(root) == root { vec![root] } else { Vec::new() };
            while let Some(member) = members.pop() {
                for &other in &order {
                    let is_allowed = method != Method::Directional || total(member) + 1 >= 2 * total(other);
                    if !labels.contains_key(&other) && is_allowed && case.near([other, member], [&rows; 2]).is_some() {
                        labels.insert(other, root);
                        members.extend((method != Method::Greedy).then_some(other));
                    }
                }
            }
        }
        let representatives = Vec::from_iter(firsts.iter().map(|first| labels[first] as u64));
        let size = |own: &u64| (0..count).filter(|&row| representatives[row] == *own).map(|row| counts[row]).sum();
        let expected = Clusters { sizes: representatives.iter().map(size).collect(), representatives };
        everywhere([&[], &rows], 1 + seed as usize % 3_000, |engine, _, rows, place| {
            assert_eq!(case.aligner().clusters(engine, rows, Some(&counts), method).unwrap(), expected, "{place}");
        });
    }
}

#[test]
fn the_planner_takes_an_index_only_where_it_pays() {
    let mut breeder = Breeder::dna(1);
    let primer = breeder.fresh(40);
    let reads =
        Sequences::from_iter((0..3000).map(|_| [primer.clone(), breeder.fresh(14)].concat()));
    for (edits, plan) in [(1, "an index of pieces"), (14, "Myers matrices, a target in each lane")]
    {
        let (engine, aligner) = (Engine::cpu(), DNA.builder().max_distance(edits).build().unwrap());
        aligner.distances(&engine, Pairs::among(&reads).top(1)).unwrap();
        assert_eq!(engine.monitor().stats().algorithms.last().unwrap(), plan);
    }
}

/// `auto` decides by that progress whether to start a GPU.
#[test]
fn the_pairs_that_an_index_leaves_to_blocks_report_their_progress() {
    let mut breeder = Breeder::dna(1);
    let reads = Sequences::from_iter((0..1000).map(|_| breeder.fresh(300)));
    let engine = Engine::builder().device(Device::Cpu).threads(1).build().unwrap();
    let (aligner, shares) = (DNA.builder().build().unwrap(), std::sync::Mutex::new(Vec::new()));
    let mut batches = aligner.batches(Pairs::among(&reads).top(1)).unwrap();
    let report = |share| shares.lock().unwrap().push(share);
    batches.costs(&aligner.schedule(&engine).unwrap(), &report).unwrap();

    assert_eq!(engine.monitor().stats().algorithms[0], "an index of pieces");
    let shares = shares.into_inner().unwrap();
    assert!(shares.is_sorted() && shares[0] > 0.0 && shares[0] < 0.2, "{shares:?}");
}

#[test]
fn many_rows_are_copied_and_numbered_alike_by_any_threads() {
    use crate::align::{coding::Coding, join::Distinct, strings::Strings};

    let mut chance = fastrand::Rng::with_seed(1);
    let rows = Vec::from_iter((0..300_000).map(|_| format!("row {:x}", chance.u32(..400_000))));
    let (mut known, mut firsts) = (std::collections::HashMap::new(), Vec::new());
    let numbers = Vec::from_iter(rows.iter().map(|row| {
        *known.entry(row).or_insert_with(|| {
            firsts.push(row.to_uppercase());
            firsts.len() as u32 - 1
        })
    }));
    for threads in [1, 3] {
        let engine = Engine::builder().device(Device::Cpu).threads(threads).build().unwrap();
        let coding = Coding { ignore_case: true, ..Coding::PLAIN };
        let all = Strings::new(&engine, coding, Strings::from_iter(&rows).packed());
        let distinct = Distinct::new(&engine, &all);
        let picked = distinct.of(&engine, all);
        assert!(distinct.numbers == numbers);
        assert!(
            (0..picked.len())
                .map(|entry| picked.get(entry))
                .eq(firsts.iter().map(String::as_bytes))
        );
    }
}

#[test]
fn serial_numbers_get_an_index_in_their_order_too() {
    let (engine, aligner) = (Engine::cpu(), Aligner::builder().max_distance(1).build().unwrap());
    let ids = Sequences::from_iter((0..20_000).map(|id| format!("customer number {id:06}")));
    assert_eq!(aligner.distances(&engine, Pairs::among(&ids).top(1)).unwrap().len(), ids.len());
    assert_eq!(engine.monitor().stats().algorithms, ["an index of pieces"]);
}

#[test]
fn a_gpu_selects_among_many_short_sequences_and_a_few_long_ones() {
    let Some(gpu) = gpu() else { return };
    for (longest, limit, top) in
        [(30, 30, None), (60, 9, None), (30, 30, Some(32)), (64, 40, Some(2))]
    {
        let mut breeder = Breeder { letters: LETTERS[4].1, ..Breeder::dna(limit) };
        let all =
            (0..1600).map(|at| breeder.fresh(if at % 500 == 7 { 70 } else { at % (longest + 1) }));
        let (all, aligner) =
            (Sequences::from_iter(all), Aligner::builder().max_distance(limit).build().unwrap());
        let pairs = top.into_iter().fold(Pairs::among(&all), Pairs::top);
        let found = |engine: &Engine| {
            let every_pair = Batches::with_cost(aligner.cost, aligner.criteria, pairs).unwrap();
            gathered(stream(every_pair, aligner.schedule(engine).unwrap(), 1, Batches::costs))
                .unwrap()
                .concat()
        };
        let engine = gpu.clone().threads(1).build().unwrap();
        assert!(found(&engine) == found(&Engine::cpu()));
        assert_eq!(engine.monitor().stats().algorithms[0], "Myers matrices, chosen in the kernel");
    }
}

#[test]
fn case_and_accents_are_ignored_on_request() {
    let pairs = [
        ("Straße", "STRASSE"),
        ("ΟΔΌΣ", "οδός"),
        ("Café", "cafe\u{301}"),
        ("ﬁ①", "FI1"),
        ("한글", "하글"),
        ("का", "क"),
    ];
    let (targets, queries) = (
        Sequences::from_iter(pairs.map(|pair| pair.0)),
        Sequences::from_iter(pairs.map(|pair| pair.1)),
    );
    let builders = [
        (Aligner::builder().ignore_case(true), [0, 0, 2, 1, 1, 1]),
        (Aligner::builder().fold(true), [0, 0, 0, 0, 1, 1]),
    ];
    for (builder, expected) in builders {
        for engine in engines(50) {
            let found = builder
                .build()
                .unwrap()
                .distances(&engine, Pairs::zip(&targets, &queries))
                .unwrap();
            assert_eq!(found.distances().to_host().unwrap(), expected);
            let equal = builder
                .clone()
                .max_distance(0)
                .build()
                .unwrap()
                .distances(&engine, Pairs::all(&targets, &queries));
            assert_eq!(
                equal.unwrap().len(),
                expected.iter().filter(|&&distance| distance == 0).count()
            );
        }
    }
}

#[test]
fn characters_that_share_a_code_are_still_told_apart() {
    let (engine, aligner) = (
        Engine::builder().chunk_size(1).build().unwrap(),
        Aligner::builder().max_distance(1).build().unwrap(),
    );
    let words = Sequences::from_iter(["\u{4e00}\u{4e01}", "\u{4f00}\u{4f01}", "\u{4e00}\u{4f01}"]);
    let found = aligner.distances(&engine, Pairs::among(&words)).unwrap();
    assert_eq!(
        (found.targets().to_host().unwrap(), found.distances().to_host().unwrap()),
        (vec![0, 1], vec![1, 1])
    );
}
