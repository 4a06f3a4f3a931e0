use proptest::prelude::*;

use super::*;
use crate::Device;
use crate::testing::{PAST_32_BITS, config, everywhere, gpu, jumble, lengths, on_each_device};

/// Characters at the edges of each length, and each way for UTF-8 to be wrong.
const UTF8_PIECES: &[&[u8]] = &[
    b"plain ASCII, long enough to fill a vector of a GPU",
    b"\0",
    b"\x7f",
    "\u{80}".as_bytes(),
    "привет".as_bytes(),
    "\u{7ff}\u{800}".as_bytes(),
    "漢字\u{d7ff}\u{e000}\u{ffff}".as_bytes(),
    "\u{10000}🧬\u{10ffff}".as_bytes(),
    "\u{43f}\u{c3f}\u{1043f}".as_bytes(),
    b"\x80",
    b"\xbf",
    b"\xc0\x80",
    b"\xc1\xbf",
    b"\xc3",
    b"\xe0\x9f\xbf",
    b"\xe6\xbc",
    b"\xed\xa0\x80",
    b"\xf0\x8f\xbf\xbf",
    b"\xf0\x9f\xa7",
    b"\xf4\x90\x80\x80",
    b"\xf8\x88\x80\x80\x80",
    b"\xff",
];

/// Text over one byte value, a few, or nearly all.
fn any_bytes() -> impl Strategy<Value = Vec<u8>> {
    let values = prop_oneof![1..6usize, 6..40usize, Just(2000)]
        .prop_flat_map(|count| prop::collection::vec(any::<[u8; 1]>(), count));
    (values, lengths(), any::<u64>()).prop_map(|(values, len, seed)| jumble(&values, len, seed))
}

fn check_chars(text: &[u8], shift: usize) {
    let (expected, invalid) = reference::chars(text);
    let values: Vec<u32> = expected.keys().map(|&char| char.into()).collect();
    let counts: Vec<u64> = expected.into_values().collect();
    everywhere(text, shift, |engine, input, how| {
        let found = chars(engine, input).unwrap();
        assert_eq!(found.chars().to_host().unwrap(), values, "{how}");
        assert_eq!(found.counts().to_host().unwrap(), counts, "{how}");
        assert_eq!(found.invalid().to_host().unwrap(), invalid, "{how}");
    });
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn bytes_and_bases_match_the_reference(input in any_bytes(), shift in 0..130usize) {
        let expected = (reference::bytes(&input), reference::bases(&input));
        everywhere(&input, shift, |engine, input, how| {
            assert_eq!(bytes(engine, input).unwrap().to_host().unwrap(), expected.0, "{how}");
            assert_eq!(bases(engine, input).unwrap().to_host().unwrap(), expected.1, "{how}");
        });
    }

    #[test]
    fn chars_match_the_reference(
        pieces in prop::sample::subsequence(UTF8_PIECES, 1..UTF8_PIECES.len()),
        len in lengths(),
        seed: u64,
        shift in 0..130usize,
    ) {
        check_chars(&jumble(&pieces, len, seed), shift);
    }

    #[test]
    fn chars_of_arbitrary_bytes_match_the_reference(text in any_bytes(), shift in 0..130usize) {
        check_chars(&text, shift);
    }

    #[test]
    fn composition_matches_the_reference(
        len in lengths(),
        cuts in prop::collection::vec(0..=50u64, 0..40),
        seed: u64,
        shift in 0..130usize,
    ) {
        let letters = jumble(&b"ACGTUNacgtunRYV-*!\x01\xc1".map(|letter| [letter]), len, seed);
        let mut offsets: Vec<u64> = cuts.iter().map(|cut| cut * len as u64 / 50).collect();
        offsets.sort_unstable();
        let row = |ends: &[u64]| reference::composition(&letters[ends[0] as usize..ends[1] as usize]);
        let expected: Vec<u64> = offsets.windows(2).flat_map(row).collect();
        everywhere(&letters, shift, |engine, input, how| {
            let counts = composition(engine, input, &offsets).unwrap();
            assert_eq!(counts.to_host().unwrap(), expected, "{how}");
        });
    }
}

#[test]
fn every_scalar_value_counts_once() {
    check_chars((char::MIN..=char::MAX).collect::<String>().as_bytes(), 3);
}

#[test]
fn text_that_changes_between_few_and_many_values() {
    let all: Vec<[u8; 1]> = (0..=255).map(|byte| [byte]).collect();
    let stretches = [jumble(&["AC", "GT"], 150_000, 1), jumble(&all, 9_000, 2)];
    let input = stretches.concat().repeat(70);
    let expected = reference::bytes(&input);
    everywhere(&input, 5, |engine, input, how| {
        assert_eq!(bytes(engine, input).unwrap().to_host().unwrap(), expected, "{how}");
    });
}

/// Long enough for the table of pairs, which outlives a chunk.
#[test]
fn prose_with_rare_accents_and_damage() {
    let letters: Vec<[u8; 1]> = (0..=127).map(|byte| [byte]).collect();
    let [long, short] = [600_001, 7_001].map(|len| jumble(&letters, len, 1));
    let text = [&long, "é".as_bytes(), &long, b"\xff", &short, "漢".as_bytes(), &long].concat();
    let expected = reference::bytes(&text);
    everywhere(&text, 0, |engine, input, how| {
        assert_eq!(bytes(engine, input).unwrap().to_host().unwrap(), expected, "{how}");
    });
    check_chars(&text, 0);
}

#[test]
fn offsets_outside_the_letters_are_refused() {
    for offsets in [[0, 5], [3, 2]] {
        assert!(matches!(
            composition(&Engine::cpu(), "ACGT", &offsets),
            Err(crate::Error::Invalid { .. })
        ));
    }
}

#[test]
fn results_stay_where_the_input_was() {
    let Some(gpu) = gpu() else { return };
    let gpu = gpu.build().unwrap();
    let resident = Engine::auto().upload(b"aabbcd").unwrap();
    assert_eq!(bytes(&Engine::auto(), &resident).unwrap().device(), Device::Cuda(0));
    assert_eq!(bytes(&gpu, b"aabbcd").unwrap().device(), Device::Cpu);
    let error = bytes(&Engine::cpu(), &resident).unwrap_err();
    assert_eq!(error.to_string(), "the input is on cuda:0, but the engine is on cpu");
}

#[test]
fn counts_past_32_bits() {
    let mut text = vec![0; PAST_32_BITS];
    text[PAST_32_BITS - 2..].copy_from_slice("é".as_bytes());
    let zeros = PAST_32_BITS as u64 - 2;
    on_each_device(&text, |engine, input, how| {
        let counts = bytes(engine, input).unwrap().to_host().unwrap();
        assert_eq!((counts[0], counts[0xc3]), (zeros, 1), "{how}");
        assert_eq!(chars(engine, input).unwrap().counts().to_host().unwrap(), [zeros, 1], "{how}");
        let rows = composition(engine, input, &[0, zeros, zeros + 2]).unwrap().to_host().unwrap();
        assert_eq!((rows[5], rows[11]), (zeros, 2), "{how}");
    });
}
