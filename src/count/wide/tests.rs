//! Counts of integers and k-mers against the reference.

use proptest::prelude::*;

use super::*;
use crate::count::reference;
use crate::testing::{
    PAST_32_BITS, config, everywhere, jumble, lengths, on_each_device, with_type,
};

fn rows<T: Element>(found: Result<ValueCounts<T>>) -> Vec<(T, u64)> {
    let found = found.unwrap();
    assert_eq!(found.values().len(), found.counts().len());
    found.values().to_host().unwrap().into_iter().zip(found.counts().to_host().unwrap()).collect()
}

/// Values in a few clusters of any width, some of them at the edges of their type.
fn clustered<T: Element>(len: usize, seed: u64) -> Vec<T> {
    let (mut random, bits) = (fastrand::Rng::with_seed(seed), 8 * size_of::<T>() as u32);
    let clusters: Vec<(u64, u64)> = (0..random.usize(1..4))
        .map(|_| {
            let mask = (u64::MAX >> (64 - bits)).unbounded_shr(random.u32(..=bits));
            (random.choice([0, !mask, (1 << (bits - 1)) - mask / 2, seed]).unwrap(), mask)
        })
        .collect();
    let mut rank = 0;
    let next = || {
        if random.usize(..4) > 0 {
            let &(low, mask) = random.choice(&clusters).unwrap();
            rank = low.wrapping_add(random.u64(..) & mask);
        }
        T::from_rank(rank)
    };
    let mut values: Vec<T> = std::iter::repeat_with(next).take(len + 9).skip(9).collect();
    random.shuffle(&mut values);
    values
}

fn check_values<T: Element>(values: &[T], least: u64, shift: usize) {
    let expected = reference::values(values.iter().copied(), least);
    everywhere(values, shift, |engine, input, how| {
        assert!(rows(Values::new().min_count(least).count(engine, input)) == expected, "{how}");
    });
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn values_match_the_reference(kind in 0..12, len in lengths(), least in 0..4u64, seed: u64, shift in 0..40usize) {
        with_type!(kind, T => check_values(&clustered::<T>(len, seed), least, shift));
    }

    #[test]
    fn kmers_match_the_reference(
        len in lengths(), k in 1..=32u32, forward_only: bool, case_sensitive: bool, least in 0..3u64, seed: u64, shift in 0..130usize,
    ) {
        let mut pieces: Vec<Vec<u8>> = (0..20).map(|index| jumble(&["A", "C", "G", "T", "U"], 3 * index, seed / 2 + index as u64)).collect();
        pieces.extend([b"T".repeat(40), b"acgtu".to_vec(), vec![seed as u8], vec![b"N\nEVS\xc1\x01!"[seed as usize % 8]]]);
        let sequence = jumble(&pieces, len / 2, seed);
        let expected = reference::values(reference::kmers(&sequence, k, forward_only, case_sensitive), least);
        let kmers = Kmers::new(k).unwrap().forward_only(forward_only).ignore_case(!case_sensitive).min_count(least);
        everywhere(&sequence, shift, |engine, input, how| {
            let found = rows(kmers.count(engine, input)).into_iter().map(|(code, count)| (kmers.letters(code), count));
            assert!(found.eq(expected.iter().cloned()), "{how}");
        });
    }
}

/// Enough for buckets to be cut again, and for the GPU's tiles to look far back.
#[test]
fn many_values_with_an_outlier_and_a_crowd() {
    let mut random = fastrand::Rng::with_seed(1);
    let next = |index: u64| match index % 4 {
        0 => random.u64(..1 << 42),
        1 => random.u64(..100_000),
        2 => 77,
        _ => u64::MAX - index % 3,
    };
    check_values(&(0..1_000_000).map(next).collect::<Vec<u64>>(), 1, 1);
}

#[test]
fn counts_past_32_bits() {
    let mut values = vec![0u8; PAST_32_BITS];
    values[PAST_32_BITS - 1] = 9;
    on_each_device(&values, |engine, input, how| {
        assert_eq!(
            rows(Values::new().count(engine, input)),
            [(0, PAST_32_BITS as u64 - 1), (9, 1)],
            "{how}"
        );
    });
}

#[test]
fn k_is_from_1_to_32() {
    assert!(Kmers::new(0).is_err() && Kmers::new(33).is_err());
    assert_eq!(Kmers::new(32).unwrap().letters(u64::MAX - 2), "T".repeat(31) + "C");
}
