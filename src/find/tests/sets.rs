use proptest::prelude::*;

use super::*;
use crate::alphabet::reverse_complement;
use crate::testing::{PAST_32_BITS, config, jumble, on_each_device};
use crate::{Alphabet, Engine, Strands};

const BASES: [&str; 4] = ["A", "C", "G", "T"];

#[derive(Clone, Copy, Debug)]
enum Errors {
    Mismatches(u32),
    Edits(u32, bool),
}

impl Errors {
    fn any() -> impl Strategy<Value = Self> {
        let most = || prop_oneof![4 => 1..5u32, 1 => 5..30u32];
        prop_oneof![
            Just(Self::Mismatches(0)),
            most().prop_map(Self::Mismatches),
            (most(), any::<bool>()).prop_map(|(most, all_ends)| Self::Edits(most, all_ends)),
        ]
    }

    fn most(self) -> usize {
        let (Self::Mismatches(most) | Self::Edits(most, _)) = self;
        most as usize
    }

    fn apply(self, options: FinderBuilder) -> FinderBuilder {
        match self {
            Self::Mismatches(most) => options.max_mismatches(most),
            Self::Edits(most, all_ends) => options.max_edits(most).all_ends(all_ends),
        }
    }
}

/// Patterns that overlap and nest, and a text full of copies of them with a few errors.
#[derive(Clone, Debug)]
struct Case {
    errors: Errors,
    count: usize,
    longest: usize,
    seed: u64,
}

impl Case {
    fn any() -> impl Strategy<Value = Self> {
        let (count, longest) =
            (prop_oneof![1..4usize, 1..24usize], prop::sample::select(&[3, 10, 40, 40, 150]));
        (Errors::any(), count, longest, any::<u64>()).prop_map(|(errors, count, longest, seed)| {
            // Every piece may be a candidate at every letter, and one GPU thread verifies a short text.
            Self { errors, count: count.min(72 / (errors.most() + 1)), longest, seed }
        })
    }

    /// Patterns are made of `letters`, and the text also of `others`. `tail` follows each copy.
    fn make(&self, letters: &[&str], others: &[&[u8]], tail: &str) -> (Vec<String>, Vec<u8>) {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let (most, period) =
            (self.errors.most(), if random.usize(..4) == 0 { random.usize(1..5) } else { 600 });
        let unit: Vec<&str> = (0..period).map(|_| *random.choice(letters).unwrap()).collect();
        let patterns: Vec<Vec<&str>> = (0..self.count)
            .map(|_| {
                let len = most + random.usize(1..=self.longest).max(random.usize(1..=self.longest));
                let first = if random.bool() { random.usize(..4) } else { random.usize(..period) };
                unit.iter().copied().cycle().skip(first).take(len).collect()
            })
            .collect();

        let any: Vec<&[u8]> =
            letters.iter().map(|letter| letter.as_bytes()).chain(others.iter().copied()).collect();
        let (len, mut text) =
            (random.usize(..60_000 / (self.count * (self.longest + most))).min(4000), Vec::new());
        while text.len() < len {
            let mut copy: Vec<&[u8]> =
                random.choice(&patterns).unwrap().iter().map(|letter| letter.as_bytes()).collect();
            for _ in 0..random.usize(..=most + 1) {
                let (at, letter) = (random.usize(..copy.len()), *random.choice(&any).unwrap());
                match (self.errors, random.usize(..3)) {
                    (Errors::Edits(..), 0) => copy.insert(at, letter),
                    (Errors::Edits(..), 1) if copy.len() > 1 => _ = copy.remove(at),
                    _ => copy[at] = letter,
                }
            }
            text.extend(copy.concat().into_iter().chain(tail.bytes()));
            text.extend(jumble(&any, random.usize(..40).saturating_sub(15), random.u64(..)));
        }
        (patterns.iter().map(|pattern| pattern.concat()).collect(), text)
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn dna_matches_the_reference(
        case in Case::any(),
        codes in prop::sample::select(&["", "", "N", "RYn", "SWKMBDHVUacgt-*"]),
        strands in prop::sample::select(&[Strands::Both, Strands::Both, Strands::Forward, Strands::Reverse]),
        ignore_case in prop::bool::weighted(0.8),
        pam in prop::sample::select(&[("", ""), ("", ""), ("NGG", "TGG"), ("A", "A")]),
        is_pam_before: bool,
        shift in 0..130usize,
    ) {
        let letters: Vec<&str> = BASES.repeat(6).into_iter().chain(codes.split_inclusive(|_| true)).collect();
        let (pam, tail) = if matches!(case.errors, Errors::Edits(_, true)) { ("", "") } else { pam };
        let (patterns, mut text) = case.make(&letters, &[b"N", b"u", b"\n", b"E", b"\0", b"x", b"?"], tail);
        // Most codes in the text become a base that they allow.
        for (index, letter) in text.iter_mut().enumerate().filter(|(index, _)| index % 7 > 0) {
            let allowed = (0..4).filter(|base| crate::alphabet::bases(*letter) >> base & 1 != 0);
            let base = allowed.cycle().nth(index % 4).filter(|_| letter.is_ascii_uppercase());
            *letter = base.map_or(*letter, |base| b"ACGT"[base]);
        }
        let half = text.split_off(text.len() / 2);
        text.extend(reverse_complement(&half));
        let options = case.errors.apply(dna().strands(strands).ignore_case(ignore_case));
        check(&if is_pam_before { options.pam_before(pam) } else { options.pam(pam) }, &patterns, &text, shift);
    }

    #[test]
    fn panels_match_the_reference(
        errors in prop_oneof![(0..4u32).prop_map(Errors::Mismatches), (1..4u32, any::<bool>()).prop_map(|(most, all)| Errors::Edits(most, all))],
        longest in prop::sample::select(&[8, 11, 18, 21]),
        flanks in prop::sample::select(&[["", ""], ["", ""], ["", "TTTTTTTTTTTTTT"], ["NNNN", "NNNNNNN"], ["AGATCGGAAGAGCA", "RTCTCG"]]),
        pam in prop::sample::select(&["", "", "N"]),
        seed: u64,
    ) {
        let cores = (0..20).map(|index| jumble(&BASES, longest - index % 2, seed ^ index as u64));
        let mut patterns = Vec::from_iter(cores.map(|core| [flanks[0].as_bytes(), &core, flanks[1].as_bytes()].concat()));
        patterns.push(jumble(&BASES, 30, !seed));
        // Each copy is a line, so that no letter beside it can complete a seed.
        let (mut random, mut text) = (fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..30 {
            let mut copy = random.choice(&patterns).unwrap().clone();
            copy.iter_mut().filter(|letter| b"NR".contains(letter)).for_each(|letter| *letter = b"AG"[random.usize(..2)]);
            for _ in 0..errors.most() {
                let (at, letter) = (random.usize(..copy.len()), b"ACGTN"[random.usize(..5)]);
                match (errors, random.usize(..3)) {
                    (Errors::Edits(..), 0) => copy.insert(at, letter),
                    (Errors::Edits(..), 1) => _ = copy.remove(at),
                    _ => copy[at] = letter,
                }
            }
            copy.extend(pam.bytes());
            text.push(if random.bool() { reverse_complement(&copy) } else { copy });
        }
        let options = errors.apply(dna()).pam(if matches!(errors, Errors::Edits(_, true)) { "" } else { pam });
        prop_assert!(check(&options, &patterns, &text.join(&b'\n'), seed as usize % 130).len() >= 30);
    }

    #[test]
    fn protein_codes_match_the_reference(
        case in Case::any(),
        letters in prop::sample::select(&["XBZJ", "ACDEILNQSTX", "ACDEFGHIKLMNPQRSTVWYXXBZJ*-dnxb"]),
        ignore_case in prop::bool::weighted(0.8),
        shift in 0..130usize,
    ) {
        let letters: Vec<&str> = letters.split_inclusive(|_| true).collect();
        let (patterns, mut text) = case.make(&letters, &[b"\n", b"U", b"x", b"\xe9"], "");
        for (index, letter) in text.iter_mut().enumerate().filter(|(index, _)| index % 3 > 0) {
            let code = b"XBZJ".iter().position(|code| code == letter);
            *letter = code.map_or(*letter, |code| b"WBDNEQIL"[2 * code + index % 2]);
        }
        let options = Finder::builder().alphabet(Alphabet::Protein).degenerate(true).ignore_case(ignore_case);
        check(&case.errors.apply(options), &patterns, &text, shift);
    }

    #[test]
    fn kmers_match_the_reference(
        len in prop_oneof![1..=32usize, 2..7usize],
        strands in prop::sample::select(&[Strands::Both, Strands::Both, Strands::Forward, Strands::Reverse]),
        ignore_case in prop::bool::weighted(0.8),
        seed: u64,
    ) {
        let letters = [BASES.repeat(20), vec!["N", "a", "U", "ACGTACGTACGTACGT"]].concat();
        let mut records = Vec::from_iter((0..3).map(|index| jumble(&letters, 120, seed ^ index)));
        records.extend([reverse_complement(&records[0]), b"AC".to_vec(), b"G".repeat(32)]);
        let (mut known, mut kmers, mut owners) = (std::collections::HashSet::new(), Vec::new(), Vec::new());
        for (owner, record) in (0..).zip(&records) {
            let record = if ignore_case { record.to_ascii_uppercase() } else { record.clone() };
            let record = Vec::from_iter(record.iter().map(|&letter| if letter == b'U' { b'T' } else { letter }));
            for kmer in record.windows(len).filter(|kmer| kmer.iter().all(|letter| b"ACGT".contains(letter))) {
                let other = if strands == Strands::Both { reverse_complement(kmer) } else { kmer.to_vec() };
                if known.insert(other.min(kmer.to_vec())) {
                    kmers.push(kmer.to_vec());
                    owners.push(owner);
                }
            }
        }
        let text = [&records[1][7..], &reverse_complement(&records[2]), &jumble(&letters, 200, !seed), b"\n", &records[0]].concat();
        let options = dna().strands(strands).ignore_case(ignore_case);
        let mut expected = reference::find(&options, &kmers, &text);
        expected.iter_mut().for_each(|row| row.pattern = owners[row.pattern as usize]);
        check_finder(&options.compile_kmers(&records.iter().collect(), len, usize::MAX).unwrap(), &expected, &text, seed as usize % 130);
    }

    #[test]
    fn text_matches_the_reference(
        case in Case::any(),
        letters in prop::sample::select(&[
            "ab",
            "abAB\0 ",
            "aaabbbccc\n\r",
            "aéÉрРσς漢𐐀𐐨",
            "abcdefghijklmnopqrstuvwxyzабвгдежзийклмнопрстуфхцчшщ",
        ]),
        alphabet in prop::sample::select(&[Alphabet::Text, Alphabet::Text, Alphabet::Bytes]),
        ignore_case: bool,
        shift in 0..130usize,
    ) {
        let letters: Vec<&str> = letters.split_inclusive(|_| true).collect();
        let others: [&[u8]; 8] = [b"\n", b"\r\n", "Σ".as_bytes(), b"\xd0", b"\xa0", b"\xf0\x90\x90", b"\xed\xa0\x80", b"\xff"];
        let (patterns, text) = case.make(&letters, &others, "");
        check(&case.errors.apply(Finder::builder().alphabet(alphabet).ignore_case(ignore_case)), &patterns, &text, shift);
    }
}

#[test]
fn examples() {
    let (text, forward) = (Finder::builder(), dna().strands(Strands::Forward));
    let edits = text.clone().max_edits(1);
    type Places = [(u64, u64, u32)];
    let cases: [(_, &[&str], _, &Places); 11] = [
        (&text, &["he", "she", "hers"], "ushers", &[(1, 4, 0), (2, 4, 0), (2, 6, 0)]),
        (&forward, &["TTGN"], "ATTGCGTTGNAT", &[(1, 5, 0), (6, 10, 0)]),
        (&forward, &["R"], "AGCRNS", &[(0, 1, 0), (1, 2, 0), (3, 4, 0)]),
        (&forward.clone().max_mismatches(1), &["GARTTG"], "TTGAATTCAA", &[(2, 8, 1)]),
        (&forward.clone().max_mismatches(1).pam("NGG"), &["ACT"], "ACTTGA AGTCGG", &[(7, 13, 1)]),
        (&edits, &["café"], "cafe", &[(0, 4, 1)]),
        (&edits, &["café"], "caf\r\nca\nfé", &[(0, 3, 1)]),
        (&edits, &["abc"], "xabcx", &[(1, 4, 0)]),
        (&edits.clone().all_ends(true), &["abc"], "xabcx", &[(1, 3, 1), (1, 4, 0), (1, 5, 1)]),
        (&edits, &["abc"], "xbc", &[(0, 3, 1)]),
        // The valley's last end on the reverse strand is its first place on the forward one.
        (&dna().strands(Strands::Reverse).max_edits(1), &["AACG"], "AAGTTAA", &[(1, 5, 1)]),
    ];
    for (options, patterns, text, expected) in cases {
        let hits = check(options, patterns, text.as_bytes(), 1);
        let hits: Vec<_> = hits.iter().map(|row| (row.start, row.end, row.errors)).collect();
        assert_eq!(hits, expected, "{patterns:?} in {text}");
    }
}

#[test]
fn the_planner_picks_by_the_patterns() {
    let random = |count, len| (0..count).map(|seed| jumble(&BASES, len, seed)).collect::<Vec<_>>();
    let mixed = [random(20, 31), random(2, 5), vec![b"ACNNNNNNNNGT".to_vec()]].concat();
    let cases = [
        (dna(), random(1, 20), "vector filter"),
        (dna(), random(2, 20), "bit-parallel scan"),
        (dna(), random(100, 25), "seeds of 19 letters"),
        (dna(), random(2, 300), "Aho-Corasick"),
        (
            dna(),
            mixed,
            "Aho-Corasick for 4 of 46 patterns and strands; seeds of 31 letters for 40 of 46 patterns and strands; bit-parallel scan for 2",
        ),
        (dna().max_edits(1), random(100, 25), "seeds of 12 letters, then Myers's algorithm"),
        (dna().max_mismatches(4), random(100, 20), "bit-parallel scan, then a count of mismatches"),
        (
            dna().max_mismatches(2),
            random(100, 20),
            "seeds of 12, 8 letters, then a count of mismatches",
        ),
        (dna().max_edits(3), random(100, 20), "seeds of 10 letters, then Myers's algorithm"),
        (dna().max_edits(1), random(100, 14), "seeds of 12 letters"),
        (dna(), vec![b"AC".repeat(20), b"A".repeat(30)], "Aho-Corasick"),
        (Finder::builder(), random(2, 20), "Aho-Corasick"),
    ];
    for (options, patterns, plan) in cases {
        let engine = Engine::cpu().with_monitor(&crate::Monitor::default());
        options.build(&patterns).unwrap().count(&engine, "").unwrap();
        let algorithms = engine.monitor().stats().algorithms;
        assert!(algorithms[0].starts_with(plan), "{algorithms:?}");
        assert!(check(&options, &patterns, &patterns.concat(), 3).len() >= patterns.len());
    }
}

/// Each filter has blocks of its own size. One text puts a hit on every side of all their edges.
#[test]
fn hits_slide_across_every_boundary() {
    let patterns: Vec<Vec<u8>> = (0..20).map(|seed| jumble(&BASES, 31, seed)).collect();
    let mut wrong = patterns[0].clone();
    wrong[20] = b'N';
    let searches = [
        (dna(), &patterns[..], &patterns[0]),
        (dna(), &patterns[..2], &patterns[0]),
        (Finder::builder(), &patterns[..], &patterns[0]),
        (dna().max_mismatches(2), &patterns[..1], &wrong),
        (dna().max_edits(3), &patterns[..1], &wrong),
        (dna().max_edits(1), &patterns[..], &wrong),
    ];
    for (options, patterns, copy) in searches {
        let finder = options.build(patterns).unwrap();
        for shift in 0..37 {
            let text =
                [&b"N".repeat(shift)[..], &[&copy[..], b"NNNNNN"].concat().repeat(700)].concat();
            let starts: Vec<u64> = (shift as u64..).step_by(37).take(700).collect();
            everywhere(&text, 0, |engine, input, how| {
                let found = finder.find(engine, input).unwrap().starts().to_host().unwrap();
                assert!(found == starts, "{how}, {finder:?}, shifted by {shift}");
            });
        }
    }
}

#[test]
fn patterns_that_share_flanks() {
    let wide = ["é", "a", "è", "漢"];
    for (seed, (options, letters)) in (0..).zip([(dna(), BASES), (Finder::builder(), wide)]) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut word =
            |len| (0..len).map(|_| *random.choice(&letters).unwrap()).collect::<String>();
        for (before, core, after, most, families, strangers) in [
            (29, 6, 0, 1, 1, 0),
            (2, 5, 40, 2, 1, 0),
            (20, 9, 20, 3, 1, 0),
            (30, 1, 0, 2, 1, 0),
            (20, 8, 9, 2, 1, 1),
            (0, 6, 18, 1, 2, 3),
        ] {
            let flanks = Vec::from_iter((0..families).map(|_| [word(before), word(after)]));
            let mut patterns = Vec::from_iter((0..strangers).map(|_| word(25)));
            let member = |index: usize| flanks[index % families].join(&word(core + index % 3));
            patterns.extend((0..40 * families).map(member));
            let mut text = String::new();
            for (index, pattern) in patterns.iter().enumerate() {
                // A letter is replaced, left out or doubled, at each place in turn.
                let letters = pattern.split_inclusive(|_| true).enumerate();
                text.extend(letters.map(|(at, letter)| {
                    if at == index { word(index % 3) } else { letter.to_owned() }
                }));
                text += &word(index % 2 * 150);
            }
            let text = [text.as_bytes(), &reverse_complement(text.as_bytes())[..500]].concat();
            for errors in [Errors::Mismatches(most), Errors::Edits(most, false)] {
                let options = errors.apply(options.clone());
                assert!(options.build(&patterns).unwrap().algorithm.contains("a trie"));
                assert!(check(&options, &patterns, &text, 2).len() > 10);
            }
        }
    }
}

#[test]
fn many_guides_beside_a_pam() {
    let pieces = [
        jumble(&BASES, 20, 1),
        jumble(&BASES, 45, 2),
        b"GG".to_vec(),
        b"CC".to_vec(),
        b"N".to_vec(),
        b"\n".to_vec(),
    ];
    let text = [
        &pieces[0][..],
        b"AGG",
        &jumble(&pieces, 3000, 3),
        b"CCA",
        &reverse_complement(&pieces[0]),
    ]
    .concat();
    let guides: Vec<&[u8]> = (0..3000)
        .step_by(10)
        .map(|at| &text[at..at + 20 + at % 23])
        .filter(|guide| !guide.contains(&b'\n'))
        .collect();
    let hits = check(&dna().max_mismatches(5).pam("NGG"), &guides, &text, 7);
    assert_eq!((hits[0].start, hits[hits.len() - 1].end), (0, text.len() as u64));
}

#[test]
fn patterns_of_many_words_with_many_errors() {
    let pattern = jumble(&BASES, 700, 1);
    let mut worn = pattern.clone();
    (0..700).step_by(12).for_each(|at| worn[at] = b'A');
    let shorter = [&worn[..300], &worn[310..]].concat();
    let text =
        [jumble(&BASES, 900, 2), worn, reverse_complement(&shorter), b"\n".to_vec(), shorter]
            .concat();
    for (most, hits) in [(20, 0), (60, 3), (150, 3)] {
        let found = check(&dna().max_edits(most), &[&pattern], &text, 5);
        assert_eq!(found.len().min(3), hits);
        assert_eq!(check(&dna().max_mismatches(most), &[&pattern], &text, 5).len(), hits / 3);
        check(&Finder::builder().max_edits(most), &[&pattern], &text, 5);
    }
}

/// So many that the automaton's deeper states have no rows.
#[test]
fn very_many_patterns() {
    let bytes: Vec<[u8; 1]> = (0..=255).map(|byte| [byte]).collect();
    for (options, text) in [
        (Finder::builder(), jumble(&bytes, 50_000, 1)),
        (dna().strands(Strands::Forward), jumble(&BASES, 50_000, 1)),
    ] {
        let patterns: Vec<&[u8]> =
            (0..20_000).map(|index| &text[2 * index..][..20 + index % 15]).collect();
        let finder = options.build(&patterns).unwrap();
        let row =
            |(index, pattern): (u32, &&[u8])| (2 * u64::from(index), index, pattern.len() as u64);
        let expected: Vec<_> = (0..).zip(&patterns).map(row).collect();
        everywhere(&text, 1, |engine, input, how| {
            let hits = rows(&finder.find(engine, input).unwrap());
            assert!(
                hits.iter()
                    .map(|row| (row.start, row.pattern, row.end - row.start))
                    .eq(expected.iter().copied()),
                "{how}"
            );
        });
    }
}

/// Billions of steps for a search that meets each pattern at each position.
#[test]
fn nested_patterns_and_shared_prefixes_are_counted_in_linear_time() {
    let text = vec![b'A'; 1_000_000];
    let nested: Vec<Vec<u8>> = (1..=2000).map(|len| text[..len].to_vec()).collect();
    let prefixed: Vec<Vec<u8>> =
        (0..5000).map(|seed| [&text[..200], b"C", &jumble(&BASES, 9, seed)].concat()).collect();
    for options in [Finder::builder(), dna()] {
        for patterns in [&nested, &prefixed] {
            let finder = options.build(patterns).unwrap();
            let count = |pattern: &Vec<u8>| {
                if pattern.contains(&b'C') { 0 } else { (text.len() + 1 - pattern.len()) as u64 }
            };
            let expected: Vec<u64> = patterns.iter().map(count).collect();
            on_each_device(&text, |engine, input, how| {
                assert!(
                    finder.count(engine, input).unwrap().to_host().unwrap() == expected,
                    "{how}"
                );
            });
        }
    }
}

#[test]
fn a_stream_holds_few_hits_at_once() {
    let (text, patterns) =
        (vec![b'a'; 20_000], (1..=12).map(|len| "a".repeat(len)).collect::<Vec<_>>());
    for options in [Finder::builder(), Finder::builder().max_edits(1).all_ends(true)] {
        let (finder, expected) = (
            options.build(&patterns[1..]).unwrap(),
            reference::find(&options, &patterns[1..], &text),
        );
        on_each_device(&text, |engine, input, how| {
            let stream = HitStream {
                parts: Some(Parts::new(0..text.len(), 0, text.len(), 30_000)),
                ..finder.stream(engine, input)
            };
            let batches: Vec<_> = stream.map(|hits| rows(&hits.unwrap())).collect();
            assert!(batches.iter().all(|batch| batch.len() <= 30_000), "{how}");
            assert_same(&batches.concat(), &expected, how);
        });
    }
}

#[test]
fn offsets_past_32_bits() {
    let (mut text, patterns) =
        (vec![0; PAST_32_BITS], (0..20).map(|seed| jumble(&BASES, 31, seed)).collect::<Vec<_>>());
    let starts = [(1 << 32) - 3, PAST_32_BITS - 31];
    starts.iter().for_each(|&start| text[start..start + 31].copy_from_slice(&patterns[0]));
    let searches = [
        (dna(), 20),
        (Finder::builder(), 2),
        (dna().max_mismatches(1), 1),
        (dna().max_edits(1), 1),
    ];
    let finders = searches.map(|(options, count)| options.build(&patterns[..count]).unwrap());
    on_each_device(&text, |engine, input, how| {
        for finder in &finders {
            let found = finder.find(engine, input).unwrap().starts().to_host().unwrap();
            assert_eq!(found, starts.map(|start| start as u64), "{how}, {finder:?}");
        }
    });
}

#[test]
fn bad_searches_are_refused() {
    let text = Finder::builder;
    let cases: [(_, &[&[u8]], _); 15] = [
        (text(), &[b""], "the pattern is empty"),
        (text(), &[], "there is no pattern"),
        (text().strands(Strands::Reverse), &[b"a"], "only DNA has a reverse strand"),
        (text().strands(Strands::Both), &[b"a"], "only DNA has a reverse strand"),
        (text().pam("NGG"), &[b"a"], "only DNA has a PAM"),
        (dna(), &[b"AN", b"ACXT"], "'X', letter 3 of the pattern at index 1, is not an IUPAC code"),
        (dna(), &["ACéT".as_bytes()], "'é', letter 3"),
        (dna().all_ends(true), &[b"A"], "none are allowed"),
        (dna().pam("NG!"), &[b"A"], "'!', letter 3 of the PAM"),
        (
            dna().pam("NGG").max_mismatches(2),
            &[b"AC"],
            "has a length of 2, and the errors allowed, 2, must be fewer",
        ),
        (text().max_edits(2), &["éé".as_bytes()], "has a length of 2"),
        (text().max_edits(1), &[b"ab\xff"], "is not valid UTF-8"),
        (text().ignore_case(true), &[b"a", b"\xff"], "index 1 is not valid UTF-8"),
        (dna().max_edits(1).max_mismatches(1), &[b"AC"], "not both"),
        (dna().max_edits(1).all_ends(true).pam("NGG"), &[b"AC"], "only one end"),
    ];
    for (options, patterns, message) in cases {
        let error = options.build(patterns).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
