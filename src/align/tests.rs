use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use proptest::prelude::*;

use super::edit::reference;
use super::*;
use crate::testing::{config, engines, gpu};
use crate::{Alphabet, Device, Error, Monitor, Strands};

const MODES: [Mode; 3] = [Mode::Global, Mode::Prefix, Mode::Infix];

/// Letters for every number of planes, with the pairs that only seem alike or different.
const LETTERS: [(Alphabet, &[&[u8]]); 8] = [
    (Alphabet::Dna, &[b"A", b"C", b"G", b"T"]),
    (Alphabet::Dna, &[b"A", b"A", b"A", b"t"]),
    (Alphabet::Dna, &[b"A", b"c", b"G", b"T", b"u", b"N", b"n"]),
    (Alphabet::Dna, &[b"A", b"C", b"G", b"U", b"N", b"R", b"y", b"-", b"E", b"\xc1"]),
    (Alphabet::Protein, &[b"M", b"k", b"K", b"U", b"T", b"*"]),
    (Alphabet::Bytes, &[b"\0", b"\xff", b"a", b"A", b"\x80"]),
    (Alphabet::Text, &[b"a", b"b", b"B"]),
    (
        Alphabet::Text,
        &[b"e", b"\xc3\xa9", b"\xd0\x96", b"\xf4\x8f\xbf\xbf", b"\xe9", b"\xc3", b"\xa9"],
    ),
];

/// Everything about one result: target, query, distance, strand, primary, span, CIGAR and the
/// query's span.
type Row = (u64, u64, u64, i8, bool, u64, u64, String, Range<u64>);

#[derive(Clone, Copy, Debug)]
struct Options {
    alphabet: Alphabet,
    ignore_case: bool,
    mode: Mode,
    limit: Option<u64>,
    strands: Strands,
}

const DNA: Options = Options {
    alphabet: Alphabet::Dna,
    ignore_case: true,
    mode: Mode::Global,
    limit: None,
    strands: Strands::Forward,
};

impl Options {
    fn builder(self) -> AlignerBuilder {
        let options = Aligner::builder().alphabet(self.alphabet).ignore_case(self.ignore_case);
        let options = options.mode(self.mode).strands(self.strands);
        self.limit.into_iter().fold(options, AlignerBuilder::max_distance)
    }

    fn symbols(self, letters: &[u8]) -> Vec<u32> {
        let mut symbols = Vec::new();
        if self.alphabet == Alphabet::Text {
            for chunk in letters.utf8_chunks() {
                symbols.extend(chunk.valid().chars().map(u32::from));
                symbols.extend(chunk.invalid().iter().map(|&byte| u32::MAX - u32::from(byte)));
            }
            return symbols;
        }
        let symbol = |&byte: &u8| match (
            self.alphabet,
            if self.ignore_case { byte.to_ascii_uppercase() } else { byte },
        ) {
            (Alphabet::Dna, b'U') => b'T',
            (Alphabet::Dna, b'u') => b't',
            (_, byte) => byte,
        };
        letters.iter().map(symbol).map(u32::from).collect()
    }

    /// The reference's result for one pair.
    fn expect(self, pair: [usize; 2], sides: [&[Vec<u8>]; 2]) -> Option<Row> {
        self.expect_of(pair, sides, |target, query| {
            reference::align(target, query, self.mode, true, || Ok(())).unwrap()
        })
    }

    /// An oracle's result for one pair, which is replayed too.
    fn expect_of(
        self,
        [target, query]: [usize; 2],
        sides: [&[Vec<u8>]; 2],
        oracle: impl Fn(&[u32], &[u32]) -> reference::Path,
    ) -> Option<Row> {
        let strands: &[i8] = match self.strands {
            Strands::Forward => &[(self.alphabet == Alphabet::Dna).into()],
            Strands::Reverse => &[-1],
            Strands::Both => &[1, -1],
        };
        let on_strand = |&strand: &i8| {
            let query = if strand < 0 { &opposite(&sides[1][query]) } else { &sides[1][query] };
            let (target, query) = (self.symbols(&sides[0][target]), self.symbols(query));
            let path = oracle(&target, &query);
            let steps = path.operations.iter().map(|&operation| (operation, 1));
            assert_eq!(replay(steps, &target[path.start..path.end], &query), path.distance as u64);
            (path, strand, 0..query.len() as u64)
        };
        let (path, strand, span) =
            strands.iter().map(on_strand).min_by_key(|(path, ..)| path.distance)?;
        let mut cigar = String::new();
        for run in path.operations.chunk_by(|a, b| a == b) {
            write!(cigar, "{}{}", run.len(), ["=", "X", "D", "I"][run[0] as usize]).unwrap();
        }
        let [target, query, distance, start, end] =
            [target, query, path.distance, path.start, path.end].map(|n| n as u64);
        self.limit
            .is_none_or(|limit| distance <= limit)
            .then_some((target, query, distance, strand, true, start, end, cigar, span))
    }
}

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

fn opposite(letters: &[u8]) -> Vec<u8> {
    let complement = |letter: &u8| {
        b"ACGTURYacgtury"
            .iter()
            .position(|known| known == letter)
            .map_or(*letter, |at| b"TGCAAYRtgcaayr"[at])
    };
    letters.iter().rev().map(complement).collect()
}

/// Checks that the operations turn the target into the query, and returns what they cost.
pub(crate) fn replay<T: PartialEq>(
    operations: impl Iterator<Item = (Operation, u64)>,
    target: &[T],
    query: &[T],
) -> u64 {
    let (mut target, mut query, mut cost) = (target.iter(), query.iter(), 0);
    for operation in operations.flat_map(|(operation, len)| (0..len).map(move |_| operation)) {
        let from = (operation != Operation::Insertion).then(|| target.next().unwrap());
        let to = (operation != Operation::Deletion).then(|| query.next().unwrap());
        assert_eq!(from == to, operation == Operation::Match);
        cost += u64::from(from != to);
    }
    assert_eq!((target.len(), query.len()), (0, 0));
    cost
}

fn row(alignment: &Alignment) -> Row {
    let a = alignment;
    (
        a.target(),
        a.query(),
        a.distance(),
        a.strand(),
        a.is_primary(),
        a.start(),
        a.end(),
        a.extended_cigar(),
        a.query_start()..a.query_end(),
    )
}

/// Makes sequences, and others that are related to them.
struct Breeder {
    letters: &'static [&'static [u8]],
    random: fastrand::Rng,
}

impl Breeder {
    fn dna(seed: u64) -> Self {
        Self { letters: LETTERS[0].1, random: fastrand::Rng::with_seed(seed) }
    }

    fn fresh(&mut self, len: usize) -> Vec<u8> {
        (0..len).flat_map(|_| *self.random.choice(self.letters).unwrap()).copied().collect()
    }

    /// A copy with about one edit in `spacing` bytes, of which one in `rarity` is a long gap.
    fn mutant(&mut self, parent: &[u8], spacing: usize, rarity: usize) -> Vec<u8> {
        let (mut child, mut rest) = (Vec::new(), parent);
        while let Some(kept) = rest.split_off(..self.random.usize(..2 * spacing)) {
            child.extend(kept);
            let len = if self.random.usize(..rarity) == 0 {
                self.random.usize(..=parent.len() / 8)
            } else {
                1
            };
            let (removed, added) = [(1, 1), (len, 0), (0, len)][self.random.usize(..3)];
            rest = &rest[removed.min(rest.len())..];
            child.extend(self.fresh(added));
        }
        [&child, rest].concat()
    }

    /// Anything from an unrelated sequence to a copy, a part of one, or its other strand.
    fn relative(&mut self, parent: &[u8], longest: usize) -> Vec<u8> {
        let (spacing, len) = (1 << self.random.usize(1..8), self.random.usize(..=longest));
        let (start, end) = (
            self.random.usize(..=parent.len() / 3),
            self.random.usize(parent.len() / 2..=parent.len()),
        );
        match self.random.usize(..8) {
            0 => self.fresh(len),
            1 => self.mutant(&parent[start..end], spacing, 50),
            2 => self.mutant(&parent[..end], spacing, 50),
            3 => opposite(&self.mutant(parent, spacing, 50)),
            _ => self.mutant(parent, spacing, 50),
        }
    }

    /// So many targets and queries, the queries related to the targets in turn.
    fn sides(&mut self, targets: usize, queries: usize, longest: usize) -> [Vec<Vec<u8>>; 2] {
        let lengths: Vec<usize> =
            (0..targets).map(|_| self.random.usize(..=longest) >> self.random.usize(..3)).collect();
        let targets: Vec<Vec<u8>> = lengths.into_iter().map(|len| self.fresh(len)).collect();
        let parents = targets.iter().map(Vec::as_slice).chain([&b""[..]]).cycle();
        let queries = parents.take(queries).map(|parent| self.relative(parent, longest)).collect();
        [targets, queries]
    }
}

fn cases() -> impl Strategy<Value = (Options, usize, u64)> {
    let strands = prop::sample::select(&[
        Strands::Forward,
        Strands::Forward,
        Strands::Both,
        Strands::Reverse,
    ]);
    let limit = prop::option::weighted(0.3, prop_oneof![0..5u64, 0..300u64]);
    (0..LETTERS.len(), any::<bool>(), prop::sample::select(&MODES), limit, strands, any::<u64>())
        .prop_map(|(letters, ignore_case, mode, limit, strands, seed)| {
            let alphabet = LETTERS[letters].0;
            let strands = if alphabet == Alphabet::Dna { strands } else { Strands::Forward };
            let ignore_case = ignore_case && alphabet != Alphabet::Text;
            (Options { alphabet, ignore_case, mode, limit, strands }, letters, seed)
        })
}

/// Hands `check` the sequences on every engine, with little memory, and resident on the GPU.
fn everywhere(
    sides: [&[Vec<u8>]; 2],
    chunk_size: usize,
    check: impl Fn(&Engine, &Sequences<'_>, &Sequences<'_>, &str),
) {
    let [targets, queries] = sides.map(Sequences::from_iter);
    let cramped = Engine::builder().device(Device::Cpu).threads(2).memory(2_000).build().unwrap();
    for engine in engines(chunk_size).into_iter().chain([cramped]) {
        check(&engine, &targets, &queries, &format!("{engine:?}"));
    }
    if let Some(gpu) = gpu() {
        let engine = gpu.build().unwrap();
        let letters = engine.upload(&sides[1].concat()).unwrap();
        let ends = sides[1]
            .iter()
            .scan(0, |end, query| Some(*end + query.len() as u64).inspect(|next| *end = *next));
        let offsets: Vec<u64> = [0].into_iter().chain(ends).collect();
        check(&engine, &targets, &Sequences::packed(&letters, &offsets).unwrap(), "resident");
    }
}

fn check_pairs(
    aligner: &Aligner,
    engine: &Engine,
    pairs: Pairs<'_>,
    expected: &[Row],
    place: &str,
) {
    let alignments = aligner.alignments(engine, pairs).unwrap();
    for (alignment, expected) in alignments.iter().zip(expected) {
        assert_eq!(&row(alignment), expected, "{place}");
    }
    assert_eq!(alignments.len(), expected.len(), "{place}");

    let found = aligner.distances(engine, pairs).unwrap();
    let column = |field: fn(&Row) -> u64| expected.iter().map(field).collect::<Vec<_>>();
    assert_eq!(found.targets().to_host().unwrap(), column(|row| row.0), "{place}");
    assert_eq!(found.queries().to_host().unwrap(), column(|row| row.1), "{place}");
    assert_eq!(found.distances().to_host().unwrap(), column(|row| row.2), "{place}");
    assert!(
        found.strands().to_host().unwrap().into_iter().eq(expected.iter().map(|row| row.3)),
        "{place}"
    );
}

fn check_zipped(options: Options, sides: [&[Vec<u8>]; 2], chunk_size: usize) {
    let pair = |query: usize| [query.min(sides[0].len() - 1), query];
    let expected: Vec<Row> =
        (0..sides[1].len()).filter_map(|query| options.expect(pair(query), sides)).collect();
    let aligner = options.builder().build().unwrap();
    everywhere(sides, chunk_size, |engine, targets, queries, place| {
        check_pairs(&aligner, engine, Pairs::zip(targets, queries), &expected, place);
    });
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
    fn batches_match_the_reference((options, letters, seed) in cases(), count in 1..40usize, longest in 0..400usize, is_shared: bool) {
        let mut breeder = Breeder { letters: LETTERS[letters].1, ..Breeder::dna(seed) };
        let [targets, queries] = breeder.sides(if is_shared { 1 } else { count }, count, longest);
        check_zipped(options, [&targets, &queries], 1 + seed as usize % 2_000);
    }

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
fn a_long_query_among_short_ones_leaves_the_dense_kernel() {
    let mut breeder = Breeder::dna(2);
    let [targets, mut queries] = breeder.sides(20, 3, 50);
    queries.insert(1, breeder.fresh(edit::LONGEST_DENSE_QUERY + 1));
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
fn matches_past_29_bits_take_several_edits() {
    let letters = vec![0; layout::MOST_MATCHES as usize + 100];
    let aligner = Aligner::builder().alphabet(Alphabet::Bytes).max_distance(1).build().unwrap();
    let gap = Aligner::default().alignment(&Engine::cpu(), &letters, "").unwrap().unwrap();
    assert_eq!(gap.cigar(), format!("{}D", letters.len()));
    let alignment = aligner.alignment(&Engine::cpu(), &letters, &letters[1..]).unwrap().unwrap();
    assert_eq!(alignment.cigar(), format!("1D{}M", letters.len() - 1));
}

#[test]
fn what_cannot_be_done_is_refused_with_its_cause() {
    let builder = Aligner::builder;
    let refusals = [
        (builder().strands(Strands::Both), "only DNA has a reverse strand"),
        (builder().ignore_case(true), "case always matters in the edit distance of text"),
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
