//! What the suites of both halves share: the expected rows, related sequences, and every engine.

mod edit;
mod join;
mod pairs;
mod scored;

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use proptest::prelude::*;

use super::edit::reference;
use super::*;
use crate::testing::{config, engines, gpu};
use crate::{Alphabet, Device, Engine, Error, Monitor, Strands};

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
