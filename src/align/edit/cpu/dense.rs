//! Many short targets against each query: whole matrices, a target in each vector lane.
//!
//! The targets are transposed into the lanes once. For some queries at a time, each vector of targets then
//! gets a table of where they differ from each letter that those queries have. So a row of a pair costs
//! one load and Myers' step, whatever the alphabet.

use fearless_simd::{prelude::*, u32x16};
use hashbrown::HashMap;

use super::lanes::{BITS, LANES, Transposed};
use super::metrics::{Carry, Word, advance};
use super::solver::Cpu;
use crate::Result;
use crate::align::edit::planes::{Planes, Stretch};
use crate::align::{Metric, Mode};

/// The longest target. Above it a band saves more than it costs to set one up for each pair. With both ends
/// free there is no band, and strips catch up only later.
pub(super) fn most_letters(mode: Mode) -> usize {
    if mode == Mode::Infix { 1024 } else { 256 }
}

/// The targets of one vector.
struct Group<S: Simd> {
    lengths: u32x16<S>,
    /// By word and then by plane, as a row reads them.
    letters: Vec<u32x16<S>>,
    words: usize,
}

#[inline(always)]
pub(super) fn rows<S: Simd>(
    simd: S,
    &Cpu { engine, planes, mode, metric, .. }: &Cpu<'_>,
    [targets, queries]: [&[Stretch]; 2],
    row: &mut dyn FnMut(&[u32]),
) -> Result<()> {
    let zero = u32x16::splat(simd, 0);
    let (mut groups, mut transposed) = (Vec::new(), Transposed::new());
    for targets in targets.chunks(LANES) {
        let words = targets.iter().map(|target| target.len.div_ceil(BITS)).fold(1, usize::max);
        let mut lengths = zero;
        transposed.resize(simd, planes, words);
        for (lane, target) in targets.iter().enumerate() {
            lengths[lane] = target.len as u32;
            transposed.set_lane(planes, lane, target.start, words);
        }
        let letters = (0..words * planes.count)
            .map(|at| transposed.plane(at % planes.count, at / planes.count)[0]);
        groups.push(Group { lengths, letters: letters.collect(), words });
    }

    let (width, mut rest) = (groups.len() * LANES, queries);
    let (mut batch, mut distances) = (QueryGroup::default(), Vec::new());
    let (mut tables, mut wide) = ([Vec::new(), Vec::new()], Vec::new());
    while !rest.is_empty() {
        let queries = batch.take(planes, &mut rest);
        distances.resize(queries.len() * width, 0);
        let mut first = 0;
        while first < groups.len() {
            engine.monitor().check()?;
            let is_two = metric != Metric::Hamming
                && matches!(groups[first..], [Group { words: 1, .. }, Group { words: 1, .. }, ..]);
            let own = &groups[first..first + 1 + usize::from(is_two)];
            for (group, table) in own.iter().zip(&mut tables).filter(|_| metric != Metric::Hamming)
            {
                group.tabulate(&batch.codes, planes.count, table);
            }
            let mut letters = &batch.letters[..];
            for (query, distances) in queries.iter().zip(distances.chunks_exact_mut(width)) {
                let letters = letters.split_off(..query.len).expect("the batch has its letters");
                // A constant lets the compiler drop the other metrics' steps.
                let usual = (mode, Metric::Levenshtein);
                let found: &[u32x16<S>] = match (metric, own) {
                    (Metric::Hamming, _) => &[own[0].hamming(planes, *query)],
                    (Metric::Levenshtein, [one, other]) => {
                        &two_at_once([one, other], usual, &tables, letters)
                    }
                    (_, [one, other]) => {
                        &two_at_once([one, other], (mode, metric), &tables, letters)
                    }
                    (Metric::Levenshtein, _) => {
                        &[own[0].distances(usual, &tables[0], letters, &mut wide)]
                    }
                    _ => &[own[0].distances((mode, metric), &tables[0], letters, &mut wide)],
                };
                for (found, distances) in
                    found.iter().zip(distances[first * LANES..].chunks_exact_mut(LANES))
                {
                    found.store_slice(distances);
                }
            }
            first += own.len();
        }
        distances.chunks_exact(width).for_each(|own| row(&own[..targets.len()]));
    }
    Ok(())
}

/// For groups of one word. Each operation of a step waits for the one before, so a second group costs little more.
#[inline(always)]
fn two_at_once<S: Simd>(
    groups: [&Group<S>; 2],
    (mode, metric): (Mode, Metric),
    tables: &[Vec<u32x16<S>>; 2],
    query: &[u32],
) -> [u32x16<S>; 2] {
    let zero = u32x16::splat(groups[0].lengths.simd, 0);
    let [mut one, mut other] = [first_row(mode, zero); 2];
    for &letter in query {
        advance(metric, &mut one, tables[0][letter as usize], &mut Carry::new(!zero, zero));
        advance(metric, &mut other, tables[1][letter as usize], &mut Carry::new(!zero, zero));
    }
    [groups[0].ends(mode, &[one], query.len()), groups[1].ends(mode, &[other], query.len())]
}

#[inline(always)]
fn first_row<S: Simd>(mode: Mode, zero: u32x16<S>) -> Word<u32x16<S>> {
    Word::new(if mode == Mode::Infix { zero } else { !zero }, zero)
}

/// Some queries, with the different letters that they have.
#[derive(Default)]
struct QueryGroup {
    codes: Vec<u32>,
    /// Their letters end to end, as places among those.
    letters: Vec<u32>,
    places: HashMap<u32, u32>,
}

impl QueryGroup {
    fn take<'a>(&mut self, planes: &Planes, queries: &mut &'a [Stretch]) -> &'a [Stretch] {
        /// So many letters repay a table, and so many rows of distances stay in the second-level cache.
        const LETTERS: usize = 1024;
        const QUERIES: usize = 32;

        let (Self { codes, letters, places }, mut count) = (self, 0);
        codes.clear();
        letters.clear();
        places.clear();
        while let Some(query) =
            queries.get(count).filter(|_| count < QUERIES && letters.len() < LETTERS)
        {
            letters.extend(planes.each_code(*query).map(|code| {
                *places.entry(code).or_insert_with(|| {
                    codes.push(code);
                    codes.len() as u32 - 1
                })
            }));
            count += 1;
        }
        queries.split_off(..count).unwrap_or_default()
    }
}

#[inline(always)]
fn first_bits<S: Simd>(count: u32x16<S>) -> u32x16<S> {
    let ones = u32x16::splat(count.simd, u32::MAX);
    count.simd_ge(BITS as u32).select(ones, !(ones << count))
}

impl<S: Simd> Group<S> {
    #[inline(always)]
    fn hamming(&self, planes: &Planes, query: Stretch) -> u32x16<S> {
        let len = u32x16::splat(self.lengths.simd, query.len as u32);
        let (zero, mut left) = (u32x16::splat(len.simd, 0), self.lengths.min(len));
        let mut cost = self.lengths.max(len) - left;
        for (at, letters) in
            (0..query.len).step_by(BITS).zip(self.letters.chunks_exact(planes.count))
        {
            let mut differs = zero;
            for (plane, &bits) in letters.iter().enumerate() {
                differs |= bits ^ planes.bits(plane, query.start + at) as u32;
            }
            cost += (differs & first_bits(left)).count_ones();
            left = left.saturating_sub(BITS as u32);
        }
        cost
    }

    /// For each code, the words of the places where the targets differ from it.
    #[inline(always)]
    fn tabulate(&self, codes: &[u32], planes: usize, table: &mut Vec<u32x16<S>>) {
        table.clear();
        for &code in codes {
            for letters in self.letters.chunks_exact(planes) {
                let mut differs = u32x16::splat(self.lengths.simd, 0);
                for (plane, &bits) in letters.iter().enumerate() {
                    differs |= bits ^ (code >> plane & 1).wrapping_neg();
                }
                table.push(differs);
            }
        }
    }

    #[inline(always)]
    fn distances(
        &self,
        (mode, metric): (Mode, Metric),
        table: &[u32x16<S>],
        query: &[u32],
        row: &mut Vec<Word<u32x16<S>>>,
    ) -> u32x16<S> {
        let (zero, words) = (u32x16::splat(self.lengths.simd, 0), self.words);
        row.clear();
        row.resize(words, first_row(mode, zero));
        for &letter in query {
            let mut carry = Carry::new(!zero, zero);
            for (word, &differs) in row.iter_mut().zip(&table[letter as usize * words..][..words]) {
                advance(metric, word, differs, &mut carry);
            }
        }
        self.ends(mode, row, query.len())
    }

    /// The distances, from the last of so many rows.
    #[inline(always)]
    fn ends(&self, mode: Mode, row: &[Word<u32x16<S>>], rows: usize) -> u32x16<S> {
        let mut cost = u32x16::splat(self.lengths.simd, rows as u32);
        let (mut least, mut left) = (cost, self.lengths);
        for word in row {
            let inside = first_bits(left);
            let (plus, minus) = (word.row.plus & inside, word.row.minus & inside);
            if mode == Mode::Global {
                cost += plus.count_ones() - minus.count_ones();
            } else {
                for bit in 0..left.reduce_max().min(BITS as u32) {
                    cost += ((plus >> bit) & 1) - ((minus >> bit) & 1);
                    least = least.min(cost);
                }
            }
            left = left.saturating_sub(BITS as u32);
        }
        if mode == Mode::Global { cost } else { least }
    }
}
