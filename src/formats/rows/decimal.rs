//! Integers as decimal digits. Rows of runs and hits are little else, so this is their hot loop.
//!
//! Eight digits are looked up in two halves, and stored at once. A row's numbers can all be
//! made before any is stored, so that none waits for the length of another.

const GROUP: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Enough for any number, and for the whole words that are stored.
pub(in crate::formats) const ROOM: usize = 24;

/// A number's digits: up to eight, and then up to two groups of eight.
#[derive(Clone, Copy)]
pub(in crate::formats) struct Digits {
    first: u64,
    rest: [u64; 2],
    len: usize,
}

impl Digits {
    #[inline(always)]
    pub(in crate::formats) fn new(number: u64) -> Self {
        let (first, rest, len) = match number {
            ..GROUP => (number, [0, 0], 8),
            _ if number < GROUP * GROUP => (number / GROUP, [digits(number % GROUP), 0], 16),
            _ => (
                number / (GROUP * GROUP),
                [digits(number / GROUP % GROUP), digits(number % GROUP)],
                24,
            ),
        };
        let first = digits(first);
        let unused = (first | 1 << 56).trailing_zeros() as usize / 8;
        Self { first: first >> (8 * unused), rest, len: len - unused }
    }

    /// Returns the number of digits.
    #[inline(always)]
    pub(in crate::formats) fn write(self, room: &mut [u8]) -> usize {
        let room = &mut room[..ROOM];
        room[..8].copy_from_slice(&(self.first | ZEROS).to_le_bytes());
        if self.len > 8 {
            let rest = self.rest.map(|group| (group | ZEROS).to_le_bytes());
            room[(self.len - 1) % 8 + 1..][..16].copy_from_slice(rest.as_flattened());
        }
        self.len
    }
}

#[inline(always)]
pub(super) fn append(out: &mut Vec<u8>, number: u64) {
    let len = out.len();
    out.extend_from_slice(&[0; ROOM]);
    let digits = Digits::new(number).write(&mut out[len..]);
    out.truncate(len + digits);
}

/// The digits of each number below 10,000, the first in the lowest byte.
static FOURS: [u32; 10_000] = {
    let (mut fours, mut number) = ([0; 10_000], 0);
    while number < 10_000 {
        fours[number as usize] = (number / 1000)
            | (number / 100 % 10) << 8
            | (number / 10 % 10) << 16
            | (number % 10) << 24;
        number += 1;
    }
    fours
};

/// The digits of a number below [`GROUP`], the first in the lowest byte.
#[inline(always)]
fn digits(number: u64) -> u64 {
    let [high, low] = [number as u32 / 10_000, number as u32 % 10_000];
    u64::from(FOURS[high as usize]) | u64::from(FOURS[low as usize]) << 32
}

#[test]
fn digits_are_those_of_the_standard_library() {
    let powers = (0..20).flat_map(|exponent| [10u64.pow(exponent) - 1, 10u64.pow(exponent)]);
    let random = (0..64_000).map(|seed| fastrand::Rng::with_seed(seed).u64(..) >> (seed % 64));
    for number in
        (0..10_000).map(|half| half * 10_001).chain(powers).chain(random).chain([u64::MAX])
    {
        let mut out = b"x".to_vec();
        append(&mut out, number);
        assert_eq!(out, format!("x{number}").as_bytes());
    }
}
