//! One pair of words or names, for which planes and batches would cost a hundred times the work.
//!
//! One sequence lies in a vector, and takes a step of Myers' algorithm for each letter of the other.
//! `Eq` is a comparison of that vector with the letter, so no table is filled. The steps are those of
//! `cpu/myers.rs`.

use std::hint::select_unpredictable;

use fearless_simd::{prelude::*, u32x16};

use crate::Alphabet;
use crate::align::coding::Coding;
use crate::engine::simd::{LANES, load, low_bits};

/// A longer sequence takes some microseconds, which the set-up of the other kernels then matches.
const MOST_BYTES: usize = 1024;

/// The first `len` of some bytes. Those that follow let a vector be loaded without a copy.
#[derive(Clone, Copy)]
pub(in crate::align) struct Prefix<'a> {
    pub(in crate::align) bytes: &'a [u8],
    pub(in crate::align) len: usize,
}

impl<'a> Prefix<'a> {
    #[inline(always)]
    fn letters(self) -> &'a [u8] {
        &self.bytes[..self.len]
    }
}

/// The global distance, if the pair is short. With `is_ascii`, the caller knows that both sides are.
#[inline(always)]
pub(in crate::align) fn distance<S: Simd>(
    simd: S,
    coding: Coding,
    [target, query]: [Prefix<'_>; 2],
    is_ascii: bool,
) -> Option<usize> {
    let longest = target.len.max(query.len);
    if longest > MOST_BYTES {
        return None;
    }
    // The row is the longer side if that fits, since the column's letters are the steps.
    let is_swapped = (target.len < query.len) == (longest <= LANES);
    let [row, column] = select_unpredictable(is_swapped, [query, target], [target, query]);
    let is_bytewise = is_ascii
        || coding.alphabet != Alphabet::Text
        || row.letters().is_ascii() && column.letters().is_ascii();
    if !is_bytewise {
        let [row, column] = [row, column].map(|side| str::from_utf8(side.letters()).ok());
        return of_text(simd, row.filter(|_| !coding.ignore_case)?, column?);
    }
    if row.len > LANES {
        return None;
    }
    let symbols = coding.symbols(load(simd, row.bytes, 0));
    let mut cells = Row::new();
    for &byte in column.letters() {
        cells.step(symbols.simd_eq(coding.symbol(byte)).to_bitmask());
    }
    Some(cells.cell(row.len))
}

#[inline(always)]
fn of_text<S: Simd>(simd: S, row: &str, column: &str) -> Option<usize> {
    const WIDTH: usize = LANES / size_of::<u32>();

    let (mut letters, mut len) = ([0; LANES], 0);
    for letter in row.chars() {
        *letters.get_mut(len)? = letter.into();
        len += 1;
    }
    let mut cells = Row::new();
    for letter in column.chars() {
        let mut eq = 0;
        for at in (0..len).step_by(WIDTH) {
            let some = u32x16::from_slice(simd, &letters[at..][..WIDTH]);
            eq |= some.simd_eq(u32::from(letter)).to_bitmask() << at;
        }
        cells.step(eq);
    }
    Some(cells.cell(len))
}

/// A row of the matrix. Carries only move up, so the bits past its end may hold anything.
struct Row {
    pv: u64,
    mv: u64,
    first_cell: usize,
}

impl Row {
    #[inline(always)]
    fn new() -> Self {
        Self { pv: u64::MAX, mv: 0, first_cell: 0 }
    }

    #[inline(always)]
    fn step(&mut self, eq: u64) {
        let Self { pv, mv, first_cell } = *self;
        let xv = eq | mv;
        let d0 = ((xv & pv).wrapping_add(pv) ^ pv) | xv;
        let (ph, mh) = ((mv | !(d0 | pv)) << 1 | 1, (d0 & pv) << 1);
        *self = Self { pv: mh | !(d0 | ph), mv: d0 & ph, first_cell: first_cell + 1 };
    }

    #[inline(always)]
    fn cell(&self, place: usize) -> usize {
        let count = |deltas: u64| (deltas & low_bits(place)).count_ones() as usize;
        self.first_cell + count(self.pv) - count(self.mv)
    }
}
