use proptest::prelude::*;

use super::*;
use crate::alphabet::reverse_complement;
use crate::find::layout;
use crate::testing::{PAST_32_BITS, config, everywhere, jumble, lengths, on_each_device};
use crate::{Alphabet, Strands};

fn places(rows: Vec<Row>) -> Vec<(u64, i8)> {
    rows.into_iter().map(|row| (row.start, row.strand)).collect()
}

fn check(options: &FinderBuilder, pattern: &[u8], text: &[u8], shift: usize) -> Vec<(u64, i8)> {
    places(super::check(options, &[pattern], text, shift))
}

/// Text full of hits and near misses: the pattern, its prefixes and its suffixes, amid `filler`.
fn text_around(pattern: &[u8], filler: &[u8], len: usize, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pieces = vec![pattern.to_vec()];
    for _ in 0..random.usize(..6) {
        pieces.push(pattern[..random.usize(..pattern.len())].to_vec());
        pieces.push(pattern[random.usize(..pattern.len())..].to_vec());
    }
    // Long fillers make tiles that the GPU's filter finishes, between those that it gives up.
    let letters: Vec<&[u8]> = filler.chunks(1).collect();
    for _ in 0..random.usize(..3) {
        let longest = 1 << random.usize(..14);
        pieces.push(jumble(&letters, random.usize(..=longest), random.u64(..)));
    }
    jumble(&pieces, len, seed)
}

/// A repeated unit, in which one letter may be changed.
fn patterns(alphabet: &'static [u8]) -> impl Strategy<Value = Vec<u8>> {
    let letter = move || prop::sample::select(alphabet);
    let unit = prop_oneof![1..4usize, 1..100usize]
        .prop_flat_map(move |period| prop::collection::vec(letter(), period));
    let len = prop_oneof![1..12usize, 1..80usize, 1..700usize];
    (unit, len, prop::option::of((any::<prop::sample::Index>(), letter()))).prop_map(
        |(unit, len, change)| {
            let mut pattern: Vec<u8> = unit.into_iter().cycle().take(len).collect();
            if let Some((place, letter)) = change {
                pattern[place.index(len)] = letter;
            }
            pattern
        },
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn text_matches_the_reference(
        pattern in prop_oneof![patterns(b"ab"), patterns(b"\0aAbB@`[{\n\x80\xff")],
        ignore_case: bool,
        len in lengths(),
        seed: u64,
        shift in 0..130usize,
    ) {
        let text = text_around(&pattern, b"\0aAbB@`[{xyz\x80", len, seed);
        check(&Finder::builder().ignore_case(ignore_case), &pattern, &text, shift);
    }

    #[test]
    fn dna_matches_the_reference(
        pattern in prop_oneof![patterns(b"AT"), patterns(b"ACGTUacgtu-")],
        strands in prop::sample::select(&[Strands::Both, Strands::Forward, Strands::Reverse]),
        ignore_case: bool,
        len in lengths(),
        seed: u64,
        shift in 0..130usize,
    ) {
        let forward = text_around(&pattern, b"ACGTUNacgtun@BF", len / 2, seed);
        let text = [reverse_complement(&forward), forward].concat();
        let options = Finder::builder().alphabet(Alphabet::Dna).strands(strands);
        check(&options.ignore_case(ignore_case), &pattern, &text, shift);
    }

    #[test]
    fn folded_unicode_matches_the_reference(
        pattern in "[kéÉрРσςΣßẞⓐⒶ𐐀𐐨ǅ漢]{1,5}",
        len in lengths(),
        seed: u64,
        shift in 0..130usize,
    ) {
        let cases = [pattern.clone(), pattern.to_uppercase(), pattern.to_lowercase()];
        let mut pieces: Vec<&[u8]> = cases.iter().map(String::as_bytes).collect();
        pieces.extend(["K", "\u{212a}", "Ж", "Ǆ", "\u{a0}"].map(str::as_bytes));
        pieces.extend([&b"\xd0"[..], b"\xa0", b"\xf0\x90"]);
        let options = Finder::builder().ignore_case(true);
        check(&options, pattern.as_bytes(), &jumble(&pieces, len / 8, seed), shift);
    }
}

#[test]
fn examples() {
    let (text, dna) = (Finder::builder(), Finder::builder().alphabet(Alphabet::Dna));
    let (caseless, protein) =
        (text.clone().ignore_case(true), text.clone().alphabet(Alphabet::Protein));
    let cases: [(_, _, _, &[(u64, i8)]); 9] = [
        (&text, "AA", "AAAA", &[(0, 0), (1, 0), (2, 0)]),
        (&text, "long", "lon", &[]),
        (&caseless, "жé", "ЖÉ жé", &[(0, 0), (5, 0)]),
        (&caseless, "σ", "Σς", &[(0, 0), (2, 0)]),
        (&caseless, "k", "\u{212a}K", &[(3, 0)]),
        (&dna, "GAATTC", "NNNNNNNN", &[]),
        (&dna, "GAATTC", "ttgaauucaa", &[(2, 1), (2, -1)]),
        (&dna, "AAC", "GTTAAC", &[(0, -1), (3, 1)]),
        (&protein, "mkt", "MKU MKT", &[(4, 0)]),
    ];
    for (options, pattern, text, hits) in cases {
        assert_eq!(check(options, pattern.as_bytes(), text.as_bytes(), 1), hits, "{pattern}");
    }
}

#[test]
fn one_hit_slides_across_a_tile_boundary() {
    let tile = layout::TILE_SLOTS as usize;
    for pattern in [&b"GATTC"[..], b"GATTACACCGTAGGCTTAACGGATCCATGCAAGTCAGTTC"] {
        for start in 2 * tile - 50..2 * tile + 10 {
            let mut text = vec![b'N'; 4 * tile];
            text[start..start + pattern.len()].copy_from_slice(pattern);
            let hits = check(&Finder::builder().alphabet(Alphabet::Dna), pattern, &text, 0);
            assert_eq!(hits, [(start as u64, 1)]);
        }
    }
}

#[test]
fn long_patterns_in_texts_made_of_them() {
    let wide: Vec<[u8; 1]> = (0..=255).map(|byte| [byte]).collect();
    let mut fibonacci = (b"a".to_vec(), b"ab".to_vec());
    while fibonacci.1.len() < 100_000 {
        fibonacci = (fibonacci.1.clone(), [fibonacci.1, fibonacci.0].concat());
    }
    let fibonacci = fibonacci.1;
    for len in [1_000, 20_000] {
        let periodic = jumble(&wide, 200, 1).repeat(300);
        for text in [&fibonacci, &periodic, &jumble(&wide, 50_000, 2).repeat(3)] {
            assert!(check(&Finder::builder(), &text[7..7 + len], text, 9).len() > 1);
        }
    }
}

#[test]
fn hits_in_many_groups_of_tiles() {
    let pieces = [jumble(&["A", "C", "G", "T"], 300_000, 1), b"AT".repeat(9_000)];
    let text = jumble(&pieces, 3 * (layout::GROUP_TILES * layout::TILE_SLOTS) as usize, 2);
    let hits = check(&Finder::builder().alphabet(Alphabet::Dna), b"ATATATATATA", &text, 77);
    assert!(hits.len() > 100_000);
}

/// Half a trillion comparisons for a search that restarts at each position.
#[test]
fn the_worst_cases_are_linear() {
    let (text, half) = (vec![b'a'; 2_000_000], vec![b'a'; 500_000]);
    let everywhere_hits = (half.repeat(2), 1_000_001);
    for (pattern, hits) in [([&half[..], b"b", &half].concat(), 0), everywhere_hits] {
        let finder = Finder::builder().build([pattern]).unwrap();
        everywhere(&text, 0, |engine, input, how| {
            assert_eq!(finder.count(engine, input).unwrap().to_host().unwrap(), [hits], "{how}");
        });
    }
}

#[test]
fn offsets_and_counts_past_32_bits() {
    let mut text = vec![0; PAST_32_BITS];
    let starts = [(1 << 32) - 3, PAST_32_BITS - 6];
    starts.iter().for_each(|&start| text[start..start + 6].copy_from_slice(b"needle"));
    let needle = Finder::builder().build(["needle"]).unwrap();
    let zeros = Finder::builder().build([[0; 20]]).unwrap();
    on_each_device(&text, |engine, input, how| {
        let hits = places(rows(&needle.find(engine, input).unwrap()));
        assert_eq!(hits, starts.map(|start| (start as u64, 0)), "{how}");
        let count = zeros.count(engine, input).unwrap().to_host().unwrap();
        assert_eq!(count, [PAST_32_BITS as u64 - 2 * (6 + 19)], "{how}");
    });
}

#[test]
fn one_engine_and_finder_serve_many_threads() {
    let text = jumble(&["a", "ab", "abaab"], 300_000, 1);
    let (options, pattern) = (Finder::builder(), b"abaababaabaab");
    let (finder, expected) =
        (options.build([pattern]).unwrap(), reference::find(&options, &[pattern], &text));
    everywhere(&text, 3, |engine, input, how| {
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    assert!(rows(&finder.find(engine, input).unwrap()) == expected, "{how}")
                });
            }
        });
    });
}
