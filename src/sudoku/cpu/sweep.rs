//! One round of deductions on a board, without a branch.
//!
//! In a band, a digit takes one cell in each of three rows and three boxes, so the places where
//! rows and boxes meet must form a permutation. So must the places where bands and columns meet in
//! a stack. Striking out what lies on no permutation covers locked candidates, and turns each
//! hidden single of a box or column into one of a row. After that only rows matter: a digit with
//! one cell left in a row takes that cell, and a cell with one digit left takes it from the rest of
//! its row.
//!
//! The words of a digit and a band follow the solver by zhouyundong_2012 of the enjoysudoku forum.

use fearless_simd::{prelude::*, u8x16, u32x4};

use crate::sudoku::layout::{BAND, PITCH, ROWS};

/// What a sweep has found, for `N` bands in each lane.
pub(super) struct Swept<V, const N: usize> {
    /// A bit for each puzzle that has a contradiction, and for each that has placed nothing new.
    pub(super) dead: u64,
    pub(super) stalled: u64,
    /// The cells with no candidate, or that two digits claim.
    pub(super) conflicts: [V; N],
    /// The cells with several candidates, and with exactly two.
    pub(super) open: [V; N],
    pub(super) pairs: [V; N],
}

/// Sweeps a puzzle in each lane. `placed` has the cells that the last sweep found taken.
#[inline(always)]
pub(super) fn of_lanes<S: Simd, V: SimdInt<S, Element = u32>>(
    words: &mut [[V; 3]; 9],
    placed: &mut [V; 3],
) -> Swept<V, 3> {
    let zero = V::splat(placed[0].token(), 0);
    let mut least = !zero;
    for [first, second, third] in &mut *words {
        // The three bands' columns become the rows of one word.
        let columns = columns(*first) | columns(*second) << PITCH | columns(*third) << (2 * PITCH);
        let columns = on_permutations::<S, V, 1>(columns);
        *first &= (columns & 511) * ROWS;
        *second &= (columns >> PITCH & 511) * ROWS;
        *third &= (columns >> (2 * PITCH)) * ROWS;
        // Each band gets one of the three bits where a row meets a box.
        let triads =
            on_permutations::<S, V, 3>(triads(*first) | triads(*second) << 1 | triads(*third) << 2);
        *first &= whole_triads(triads);
        *second &= whole_triads(triads >> 1);
        *third &= whole_triads(triads >> 2);
        least = least.min(*first).min(*second).min(*third);
    }

    let mut swept =
        Swept { dead: 0, stalled: 0, conflicts: [zero; 3], open: [zero; 3], pairs: [zero; 3] };
    let (mut conflicts, mut news) = (zero, zero);
    for band in 0..3 {
        let mut digits = [zero; 9];
        (0..9).for_each(|digit| digits[digit] = words[digit][band]);
        let singles = place_singles(&mut digits, &mut placed[band]);
        (0..9).for_each(|digit| words[digit][band] = digits[digit]);
        (swept.conflicts[band], swept.open[band], swept.pairs[band]) =
            (singles.conflicts, singles.open, singles.pairs);
        conflicts |= singles.conflicts;
        news |= singles.news;
    }
    swept.dead = (least.simd_eq(0) | conflicts.simd_ne(0)).to_bitmask();
    swept.stalled = news.simd_eq(0).to_bitmask();
    swept
}

/// Sweeps one puzzle, with a band in each of three lanes.
#[inline(always)]
pub(super) fn of_bands<S: Simd>(
    words: &mut [u32x4<S>; 9],
    placed: &mut u32x4<S>,
) -> Swept<u32x4<S>, 1> {
    const BANDS: u64 = 0b111;

    let order =
        u8x16::load_array(placed.simd, [4, 5, 6, 7, 8, 9, 10, 11, 0, 1, 2, 3, 12, 13, 14, 15]);
    let mut least = u32x4::splat(placed.simd, u32::MAX);
    for bands in &mut *words {
        let (columns, next_band) = (
            columns(*bands),
            #[inline(always)]
            |bands: u32x4<S>| bands.swizzle_dyn_within_blocks(order),
        );
        let turned = next_column::<S, _, 1>(columns);
        let others = columns & next_band(turned) | turned & next_band(columns);
        *bands &= next_column::<S, _, 1>(next_band(others)) * ROWS;
        *bands &= whole_triads(on_permutations::<S, _, 3>(triads(*bands)));
        least = least.min(*bands);
    }
    let Singles { conflicts, open, pairs, news } = place_singles(words, placed);
    Swept {
        dead: (least.simd_eq(0) | conflicts.simd_ne(0)).to_bitmask() & BANDS,
        stalled: (news.simd_ne(0).to_bitmask() & BANDS == 0).into(),
        conflicts: [conflicts],
        open: [open],
        pairs: [pairs],
    }
}

/// The nine columns in which a band has a cell.
#[inline(always)]
fn columns<S: Simd, V: SimdInt<S, Element = u32>>(band: V) -> V {
    (band | band >> PITCH | band >> (2 * PITCH)) & 511
}

/// A triad is the three cells that a row shares with a box. This marks the first cell of each that
/// has any.
#[inline(always)]
fn triads<S: Simd, V: SimdInt<S, Element = u32>>(band: V) -> V {
    (band | band >> 1 | band >> 2) & (0o111 * ROWS)
}

/// The triads whose first cell is marked.
#[inline(always)]
fn whole_triads<S: Simd, V: SimdInt<S, Element = u32>>(marks: V) -> V {
    let firsts = marks & (0o111 * ROWS);
    (firsts << 3) - firsts
}

/// A word holds three matrices of 3 by 3 bits, whose columns are `STEP` apart. This gives each
/// place the bit of the next column, round and round, and clears all else.
#[inline(always)]
fn next_column<S: Simd, V: SimdInt<S, Element = u32>, const STEP: u32>(matrices: V) -> V {
    let last = if STEP == 1 { 0o444 } else { 0o700 } * ROWS;
    matrices >> STEP & (BAND - last) | matrices << (2 * STEP) & last
}

/// The places of the matrices for which the other rows and columns still hold a permutation:
/// `m[r + 1][c + 1] && m[r + 2][c + 2] || m[r + 1][c + 2] && m[r + 2][c + 1]`.
#[inline(always)]
fn on_permutations<S: Simd, V: SimdInt<S, Element = u32>, const STEP: u32>(matrices: V) -> V {
    let turned = next_column::<S, V, STEP>(matrices);
    next_column::<S, V, STEP>(next_row(matrices & next_row(turned) | turned & next_row(matrices)))
}

/// Leaves stray bits above the third row.
#[inline(always)]
fn next_row<S: Simd, V: SimdInt<S, Element = u32>>(word: V) -> V {
    word >> PITCH | word << (2 * PITCH)
}

/// The whole rows that hold any of these cells.
#[inline(always)]
fn rows_with<S: Simd, V: SimdInt<S, Element = u32>>(cells: V) -> V {
    let carries = (cells + BAND) & (512 * ROWS);
    carries - (carries >> 9)
}

struct Singles<V> {
    conflicts: V,
    open: V,
    pairs: V,
    /// The cells that this sweep has placed, or that the next will.
    news: V,
}

#[inline(always)]
fn place_singles<S: Simd, V: SimdInt<S, Element = u32>>(
    digits: &mut [V; 9],
    placed: &mut V,
) -> Singles<V> {
    let zero = V::splat(placed.token(), 0);
    let (mut once, mut twice) = (zero, zero);
    for &cells in &*digits {
        (once, twice) = (once | cells, twice | once & cells);
    }
    let naked = once & !twice;

    let (mut alone_in_row, mut taken) = ([zero; 9], zero);
    for (cells, alone) in digits.iter_mut().zip(&mut alone_in_row) {
        *cells &= naked | !rows_with(*cells & naked);
        // Without its first cell, a row of one is empty. An empty row borrows, but is dead anyway.
        *alone = *cells & !rows_with(*cells & (*cells - ROWS));
        taken |= *alone;
    }

    let (mut once, mut twice, mut thrice) = (zero, zero, zero);
    for (cells, alone) in digits.iter_mut().zip(alone_in_row) {
        *cells &= alone | !taken;
        (once, twice, thrice) = (once | *cells, twice | once & *cells, thrice | twice & *cells);
    }
    Singles {
        // A naked single that is not taken has its digit's twin in its row.
        conflicts: (once ^ BAND) | twice & taken | naked & !taken,
        open: twice,
        pairs: twice & !thrice,
        news: (std::mem::replace(placed, taken) ^ taken) | once & !twice & !taken,
    }
}
