//! Every way to find runs against the reference, for every integer type.

use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};

use proptest::prelude::*;

use super::*;
use crate::testing::{
    PAST_32_BITS, config, everywhere, jumble, lengths, on_each_device, with_type,
};

fn ranges<T: Element, R>(runs: &Ranges<T>, convert: impl Fn(T) -> R) -> Vec<Range<R>> {
    let [starts, ends] = [runs.starts(), runs.ends()].map(|column| column.to_host().unwrap());
    assert_eq!((starts.len(), ends.len()), (runs.len(), runs.len()));
    starts.into_iter().zip(ends).map(|(start, end)| convert(start)..convert(end)).collect()
}

fn indices(runs: Result<Ranges>) -> Vec<Range<usize>> {
    ranges(&runs.unwrap(), |index| index as usize)
}

fn widened<T: Element + Into<i128>>(values: &[T]) -> Vec<i128> {
    values.iter().map(|&value| value.into()).collect()
}

/// Values that mostly take one step, wrapping as they go, and jump to the edges of their type.
fn walk<T: Element>(len: usize, step: i128, seed: u64) -> Vec<T> {
    let (mut random, mut rank) = (fastrand::Rng::with_seed(seed), 0u64);
    let (mean, middle) = (1 << random.usize(..15), 1u64 << (8 * size_of::<T>() - 1));
    let next = || {
        rank = match random.usize(..3 * mean) {
            0 => random.u64(..),
            1 => (middle * random.u64(..2)).wrapping_add_signed(random.i64(-3..3)),
            2 => rank.wrapping_add_signed(random.i64(-3..4)),
            _ => rank.wrapping_add(step as u64),
        };
        T::from_rank(rank)
    };
    std::iter::repeat_with(next).take(len).collect()
}

fn step_ranges() -> impl Strategy<Value = RangeInclusive<i128>> {
    let edge = (prop::sample::select(&[7, 8, 15, 16, 31, 32, 63, 64]), -2..2i128, any::<bool>())
        .prop_map(|(bits, offset, falls)| ((1 << bits) + offset) * if falls { -1 } else { 1 });
    let step = || prop_oneof![4 => -2..3i128, 2 => edge.clone(), 1 => prop::sample::select(&[i128::MIN, i128::MAX])];
    prop_oneof![
        step().prop_map(|step| step..=step),
        (step(), step()).prop_map(|(one, other)| one.min(other)..=one.max(other)),
    ]
}

fn min_lengths() -> impl Strategy<Value = u64> {
    prop_oneof![3 => 0..2u64, 2 => 2..12u64, 1 => 30..70u64, 1 => 0..10_000u64]
}

fn check_steps<T: Element + Into<i128>>(
    values: &[T],
    steps: &RangeInclusive<i128>,
    least: u64,
    shift: usize,
) {
    let expected = reference::steps(&widened(values), steps, least);
    let options = Steps::within(steps.clone()).min_length(least);
    everywhere(values, shift, |engine, input, how| {
        assert!(indices(options.find(engine, input)) == expected, "{how}");
    });
}

fn check_encoding<T: Element + Into<i128> + Debug>(values: &[T], shift: usize) {
    let runs = reference::steps(&widened(values), &(0..=0), 1);
    let expected: (Vec<T>, Vec<u64>) =
        runs.iter().map(|run| (values[run.start], run.len() as u64)).unzip();
    everywhere(values, shift, |engine, input, how| {
        let encoded = encode(engine, input).unwrap();
        let found = (encoded.values().to_host().unwrap(), encoded.lengths().to_host().unwrap());
        assert!(found == expected, "{how}");
        let decoded = decode(engine, encoded.values(), encoded.lengths()).unwrap();
        assert!(decoded.to_host().unwrap() == values, "{how}");
    });
}

fn check_gaps<T: Element + Into<i128>>(mut values: Vec<T>, sorted: usize, shift: usize) {
    let sorted = sorted.min(values.len());
    values[..sorted].sort();
    let expected = reference::gaps(&widened(&values));
    everywhere(&values, shift, |engine, input, how| match (gaps(engine, input), &expected) {
        (Ok(found), Ok(expected)) => assert!(ranges(&found, T::into) == *expected, "{how}"),
        (Err(error), Err(index)) => {
            assert!(error.to_string().contains(&format!("index {index} ")), "{how}: {error}")
        }
        (found, _) => panic!("{how}: {:?}", found.map(|gaps| gaps.len())),
    });
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn steps_match_the_reference(
        kind in 0..8, len in lengths(), steps in step_ranges(), least in min_lengths(), seed: u64, shift in 0..40usize,
    ) {
        let step = if seed % 2 == 0 { *steps.start() } else { *steps.end() };
        with_type!(kind, T => check_steps(&walk::<T>(len, step, seed), &steps, least, shift));
    }

    #[test]
    fn encoding_matches_the_reference_and_decodes(kind in 0..8, len in lengths(), seed: u64, shift in 0..40usize) {
        with_type!(kind, T => check_encoding(&walk::<T>(len, 0, seed), shift));
    }

    #[test]
    fn gaps_match_the_reference(kind in 0..8, len in lengths(), sorted in 0..20_000usize, seed: u64, shift in 0..40usize) {
        with_type!(kind, T => check_gaps(walk::<T>(len, 1, seed), sorted, shift));
    }

    #[test]
    fn letters_match_the_reference(
        len in lengths(),
        only in prop::option::of(prop::sample::select(b"NnA{\0\xee")),
        case_sensitive: bool,
        least in min_lengths(),
        seed: u64,
        shift in 0..130usize,
    ) {
        let long = [b"N".repeat(70), b"aA".repeat(seed as usize % 300 + 1)];
        let pieces: Vec<&[u8]> = b"NnAaZz`@[{\0\x01\xce\xee".chunks(1).chain(long.iter().map(Vec::as_slice)).collect();
        let sequence = jumble(&pieces, len, seed);
        let expected = reference::letters(&sequence, only, case_sensitive, least);
        let options = only.map_or_else(Letters::any, Letters::of).ignore_case(!case_sensitive).min_length(least);
        everywhere(&sequence, shift, |engine, input, how| {
            assert!(indices(options.find(engine, input)) == expected, "{how}");
        });
    }
}

#[test]
fn differences_never_wrap_or_round() {
    fn ends<T: Element>(steps: &Steps, values: &[T], expected: &[u64]) {
        everywhere(values, 1, |engine, input, how| {
            assert_eq!(
                steps.find(engine, input).unwrap().ends().to_host().unwrap(),
                expected,
                "{how}"
            );
        });
    }
    let one = Steps::default();
    ends(&one, &[10, 11, 12, 15, 16, 19], &[3, 5, 6]);
    ends(&one, &[i32::MAX, i32::MIN], &[1, 2]);
    ends(&one, &[255u8, 0], &[1, 2]);
    ends(&one, &[-1i8, 0], &[2]);
    ends(&one, &[1u64 << 53, (1 << 53) + 1, (1 << 53) + 1], &[2, 3]);
    ends(&Steps::exactly(-255), &[255u8, 0, 1], &[2, 3]);
    ends(&Steps::within(1..), &[i64::MIN, i64::MAX, i64::MIN], &[2, 3]);
    ends(&Steps::within(..1), &[3u16, 3, 2, 3], &[3, 4]);
    ends::<u32>(&one, &[], &[]);
}

/// The GPU steps over empty tiles, and groups of them, to find where a run starts.
#[test]
fn runs_that_span_many_chunks_tiles_and_groups() {
    let (tile, group) = (layout::TILE as usize, (layout::TILE * layout::GROUP_TILES) as usize);
    let lengths = [2 * group + 5, 1, tile - 6, 3 * tile, 1, 2 * group - 4 * tile - 1, group, 70];
    let values: Vec<u8> = (0..).zip(lengths).flat_map(|(value, len)| vec![value; len]).collect();
    let lengths = lengths.map(|len| len as u64);
    everywhere(&values, 3, |engine, input, how| {
        assert_eq!(encode(engine, input).unwrap().lengths().to_host().unwrap(), lengths, "{how}");
        let long = indices(Letters::any().min_length(group as u64).find(engine, input));
        assert_eq!(
            long,
            [0..2 * group + 5, 2 * group + 4 * tile + 1..4 * group, 4 * group..5 * group],
            "{how}"
        );
    });
}

#[test]
fn indices_past_32_bits() {
    let mut values = vec![0u8; PAST_32_BITS];
    values[(1 << 32) - 1..(1 << 32) + 2].fill(1);
    on_each_device(&values, |engine, input, how| {
        let ends = Steps::exactly(0).find(engine, input).unwrap().ends().to_host().unwrap();
        assert_eq!(ends, [(1 << 32) - 1, (1 << 32) + 2, PAST_32_BITS as u64], "{how}");
        let last = (1 << 32) + 2..PAST_32_BITS;
        assert_eq!(indices(Letters::of(0).find(engine, input)), [0..(1 << 32) - 1, last], "{how}");
    });
}

#[test]
fn decoding_takes_empty_runs_and_refuses_what_cannot_be() {
    for engine in crate::testing::engines(100) {
        let decoded = |values: &[i16], lengths: &[u64]| {
            decode(&engine, &engine.upload(values)?, &engine.upload(lengths)?)?.to_host()
        };
        assert_eq!(decoded(&[1, 2, 3, 4, 5], &[0, 2, 0, 1, 0]).unwrap(), [2, 2, 4]);
        assert_eq!(decoded(&[1], &[0]).unwrap(), [0i16; 0]);
        assert!(matches!(decoded(&[1, 2], &[1]), Err(Error::Invalid { .. })));
        let wrapping = decoded(&[1, 2], &[u64::MAX, 3]);
        assert!(matches!(wrapping, Err(Error::Memory { .. } | Error::GpuMemory { .. })));
    }
    let error = Steps::within((Bound::Included(3), Bound::Excluded(3))).find(&Engine::cpu(), &[1]);
    assert_eq!(error.unwrap_err().to_string(), "no step lies from 3 up to 2");
}
