//! Counts of strings against the reference.

use std::cmp::Reverse;

use proptest::prelude::*;

use super::*;
use crate::count::reference;
use crate::testing::{PAST_32_BITS, config, everywhere, jumble, lengths, on_each_device};

fn rows(found: Result<StringCounts>) -> Vec<(Vec<u8>, u64)> {
    found.unwrap().iter().map(|(string, count)| (string.to_vec(), count)).collect()
}

fn expected(job: &Strings, strings: Vec<&[u8]>) -> Vec<(Vec<u8>, u64)> {
    let own = |string: &[u8]| {
        if job.ignore_case { reference::lower_case(string) } else { string.to_vec() }
    };
    let mut rows = reference::values(strings.into_iter().map(own), job.min_count);
    if let Some(top) = job.top {
        rows.sort_by_key(|&(_, count)| Reverse(count));
        rows.truncate(top);
    }
    rows
}

fn check_text(job: &Strings, text: &[u8], shift: usize) {
    for (split, strings) in
        [(Split::Lines, reference::lines(text)), (Split::Words, reference::words(text))]
    {
        let expected = expected(job, strings);
        everywhere(text, shift, |engine, input, how| {
            assert!(rows(job.count(engine, input, split)) == expected, "{split:?}, {how}");
        });
    }
}

fn jobs() -> impl Strategy<Value = Strings> {
    (any::<bool>(), 0..3u64, prop::option::of(0..9usize))
        .prop_map(|(ignore_case, min_count, top)| Strings { ignore_case, min_count, top })
}

/// Pieces of every length around those of the keys, and of characters of every kind.
fn text(len: usize, seed: u64) -> Vec<u8> {
    let odd = [
        "É", "é", "Σ", "İ", "\u{301}", "語", "。", "𝒜", "😀", "\u{a0}", "_7", "\0", "\r", "@[`{/:",
    ];
    let mut pieces = Vec::from_iter(odd.map(|piece| piece.as_bytes().to_vec()));
    pieces.extend(
        [&b"\xff"[..], b"\xc3", b"\xe8\xaa", b"\x80", b"\xed\xa0\x80", b"\xc1\xa1"]
            .map(<[u8]>::to_vec),
    );
    let mut random = fastrand::Rng::with_seed(seed);
    pieces.retain(|_| random.bool());
    pieces.extend([1, 6, 7, 8, 14, 15, 16, 17, 70].map(|len| jumble(&["a", "A", "z"], len, seed)));
    pieces.extend(["\n", "\n", "\r\n", " "].repeat(random.usize(1..8)).into_iter().map(Vec::from));
    jumble(&pieces, len, seed)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn lines_and_words_match_the_reference(job in jobs(), len in lengths(), seed: u64, shift in 0..130usize) {
        check_text(&job, &text(len, seed), shift);
    }

    #[test]
    fn values_match_the_reference(job in jobs(), len in lengths(), seed: u64, shift in 0..130usize) {
        let (letters, mut random) = (text(len, seed), fastrand::Rng::with_seed(seed));
        let longest = random.choice([2, 4, 20]).unwrap();
        let offsets = std::iter::successors(Some(seed % 5), |last| Some(last + random.u64(..longest)));
        let offsets = Vec::from_iter(offsets.take_while(|&offset| offset <= len as u64));
        let expected = expected(&job, offsets.windows(2).map(|ends| &letters[ends[0] as usize..ends[1] as usize]).collect());
        everywhere(&letters, shift, |engine, input, how| {
            assert!(rows(job.count_values(engine, input, &offsets)) == expected, "{how}");
        });
    }
}

/// Enough for a thread's table to be emptied, for a GPU's to overflow, and for strings that it only lists.
#[test]
fn many_different_strings_and_some_huge_ones() {
    let mut random = fastrand::Rng::with_seed(1);
    let line = |index: usize| match index % 30_000 {
        0..4 => "x".repeat(65_534 + index % 3) + "\n",
        _ => format!(
            "{}{}\n",
            ["", "a_shared_start_of_some_length"][index % 2],
            random.u32(..100_000)
        ),
    };
    let text = String::from_iter((0..150_000).map(line));
    check_text(&Strings::new(), text.as_bytes(), 5);
    check_text(&Strings::new(), text.replace('x', "").as_bytes(), 5);
}

/// Some are too long or too frequent for their sections, and the memory holds few pages.
#[test]
fn strings_that_are_set_aside_are_counted_in_rounds() {
    let mut random = fastrand::Rng::with_seed(1);
    let line = |index: usize| match (random.u32(..200_000), index % 100) {
        (_, 0..10) => "frequent\n".to_owned(),
        (_, 10) => "\n".to_owned(),
        (number, 11) => format!("{number:0len$}\n", len = 250 + number as usize % 10),
        (number, _) => format!("{number:0len$}\n", len = number as usize % 40),
    };
    let text = String::from_iter((0..400_000).map(line));
    let (engine, tally) =
        (&Engine::builder().threads(2).build().unwrap(), Tally::new(2, false, 4 << 20));
    tally.flush(
        engine,
        host::text(engine, &tally, Split::Lines, text.as_bytes()).unwrap().into_iter(),
    );
    assert_eq!(
        std::iter::from_fn(|| tally.count_next_table(engine).then_some(())).count(),
        MOST_PARTS
    );
    let expected = expected(&Strings::new(), reference::lines(text.as_bytes()));
    assert!(rows(Ok(StringCounts::new(engine, tally.take(), 0, None))) == expected);
}

#[test]
fn offsets_must_ascend_within_the_letters() {
    for offsets in [[1, 0], [0, 3]] {
        assert!(Strings::new().count_values(&Engine::cpu(), "ab", &offsets).is_err());
    }
}

#[test]
fn words_past_32_bits() {
    let mut text = vec![0u8; PAST_32_BITS];
    for end in [20, PAST_32_BITS - 30, PAST_32_BITS] {
        text[end - 20..end].fill(b'w');
    }
    on_each_device(&text, |engine, input, how| {
        assert_eq!(
            rows(Strings::new().count(engine, input, Split::Words)),
            [(vec![b'w'; 20], 3)],
            "{how}"
        );
    });
}
