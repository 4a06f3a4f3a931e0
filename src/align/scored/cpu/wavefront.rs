//! The wavefront method (Marco-Sola and others 2021), for global alignments of nearly equal sequences.
//!
//! Under match and mismatch scores, twice a cell's score is the reward for each of its letters, less a
//! penalty that never falls along a diagonal. For one penalty after another, a wavefront holds the last
//! row of each diagonal that is within it. So the time goes with the square of the pair's penalty, and hardly
//! with its length. The wavefronts also give the score of any cell to a traceback.

use fearless_simd::dispatch;

use crate::align::scored::scheme::{NO_SCORE, Rule, Scheme};
use crate::align::scored::task::{End, FreeEnds, Letters, Task};
use crate::align::scored::traceback::Cells;
use crate::{Engine, Result};

const NO_ROW: i32 = i32::MIN / 2;
/// Tiles are faster where there is a mismatch or a short gap for every so many letters.
const LEAST_SPACING: usize = 48;
/// The first so many of those are allowed anyway.
const FIRST_EDITS: usize = 24;
/// Beyond this penalty for one edit, most wavefronts would be like the one before.
const MOST_STEP: usize = 64;
/// Follows each sequence, so that a comparison of eight letters never leaves it.
const PADDING: usize = 8;

pub(super) struct Wavefronts<'a> {
    scheme: &'a Scheme,
    /// The greatest common divisor of the penalties, in which these are given.
    unit: usize,
    mismatch: usize,
    /// For each cost of gaps, that of a first letter and that of a further one.
    gaps: Vec<[usize; 2]>,
    letters: [Vec<u8>; 2],
    /// For each penalty, the rows of the diagonals from `-reach` to `reach`, which count columns less rows.
    fronts: Vec<Vec<i32>>,
    /// Likewise for the deletions and the insertions under each cost, but only for the last penalties.
    open_gaps: Vec<Vec<[Vec<i32>; 2]>>,
    spare: Vec<i32>,
}

impl<'a> Wavefronts<'a> {
    /// `None` unless the scores suit it.
    pub(super) fn new(scheme: &'a Scheme) -> Option<Self> {
        let Rule::Uniform { unequal, .. } = scheme.rule else { return None };
        let mismatch = 2 * (scheme.reward - i64::from(unequal)) as usize;
        let gaps = scheme.gaps[..1 + usize::from(scheme.has_two_gaps())].iter().map(|gap| {
            [2 * gap.open, 0].map(|open| (open + 2 * gap.extend + scheme.reward) as usize)
        });
        let gaps = Vec::from_iter(gaps);
        let all = || gaps.iter().flatten().chain([&mismatch]);
        let unit = all().fold(0, |unit, &penalty| greatest_divisor(unit, penalty));
        (mismatch > 0 && all().all(|penalty| penalty / unit <= MOST_STEP)).then(|| Self {
            scheme,
            unit,
            mismatch: mismatch / unit,
            gaps: gaps.iter().map(|gap| gap.map(|penalty| penalty / unit)).collect(),
            letters: Default::default(),
            fronts: Vec::new(),
            spare: Vec::new(),
            open_gaps: gaps.iter().map(|gap| vec![Default::default(); gap[1] / unit]).collect(),
        })
    }

    /// The end of a pair, unless it differs too much for this method, or needs more than `memory`.
    pub(super) fn solve(
        &mut self,
        engine: &Engine,
        task: &Task<'_>,
        memory: usize,
    ) -> Result<Option<End>> {
        let (rows, columns) = (task.target.len(), task.query.len());
        let edit = self.mismatch.max(self.gaps[0][0]);
        let most_penalty = |row: usize| (FIRST_EDITS + row / LEAST_SPACING) * edit;
        let is_near =
            rows.abs_diff(columns) * self.gaps[self.gaps.len() - 1][1] < most_penalty(rows);
        if task.end != FreeEnds::Neither
            || rows.max(columns) > memory.min(1 << 30) / 4
            || !is_near
            || !self.copy_letters(task)
        {
            return Ok(None);
        }
        self.fronts.clear();
        self.open_gaps.iter_mut().flatten().flatten().for_each(Vec::clear);
        let (mut bytes, mut last_row) = (0, 0);
        while self.row_of(self.fronts.len().wrapping_sub(1), columns as isize - rows as isize)
            < rows as i32
        {
            if self.fronts.len() > most_penalty(last_row) || bytes > memory / 2 {
                return Ok(None);
            }
            engine.monitor().check()?;
            let mut front = dispatch!(engine.level(), _simd => self.next_front());
            last_row = self.extend(&mut front);
            bytes += size_of_val(&front[..]);
            self.fronts.push(front);
        }
        Ok(Some(End { score: self.score(rows, columns), row: rows, column: columns }))
    }

    /// Says whether all the letters are bytes that only match or mismatch.
    fn copy_letters(&mut self, task: &Task<'_>) -> bool {
        let Rule::Uniform { is_known, .. } = &self.scheme.rule else { return false };
        let mut are_known = true;
        for (copy, letters) in self.letters.iter_mut().zip([task.target, task.query]) {
            let Letters::Bytes(bytes) = letters else { return false };
            copy.clear();
            copy.extend(bytes.iter().map(|&byte| self.scheme.symbols[usize::from(byte)]));
            are_known &= copy.iter().fold(true, |all, &symbol| all & is_known[usize::from(symbol)]);
            copy.extend([0; PADDING]);
        }
        are_known
    }

    fn row_of(&self, penalty: usize, diagonal: isize) -> i32 {
        let front = self.fronts.get(penalty).map_or(&[][..], Vec::as_slice);
        front.get((front.len() / 2).wrapping_add_signed(diagonal)).copied().unwrap_or(NO_ROW)
    }

    /// The rows that one more mismatch or letter of a gap leads to.
    #[inline(always)]
    fn next_front(&mut self) -> Vec<i32> {
        let penalty = self.fronts.len();
        let earlier = |step: usize| {
            self.fronts.get(penalty.wrapping_sub(step)).map_or(&[][..], Vec::as_slice)
        };
        let reach = self
            .gaps
            .iter()
            .map(|[first, further]| (penalty + further).saturating_sub(*first) / further);
        let mut front =
            vec![if penalty == 0 { 0 } else { NO_ROW }; 2 * reach.fold(0, usize::max) + 1];
        raise(&mut front, earlier(1), 0, 0);
        raise(&mut front, earlier(self.mismatch), 0, 1);
        for (&[first, further], open_gaps) in self.gaps.iter().zip(&mut self.open_gaps) {
            // A deletion goes down a row and to the diagonal before, and an insertion to the next.
            for (gap, (shift, down)) in
                open_gaps[penalty % further].iter_mut().zip([(-1, 1), (1, 0)])
            {
                let shorter = std::mem::replace(gap, std::mem::take(&mut self.spare));
                gap.clear();
                gap.resize(front.len(), NO_ROW);
                raise(gap, &shorter, shift, down);
                raise(gap, earlier(first), shift, down);
                raise(&mut front, gap, 0, 0);
                self.spare = shorter;
            }
        }
        front
    }

    /// Follows each diagonal over its equal letters, within the matrix. Gives the last row of any.
    fn extend(&self, front: &mut [i32]) -> usize {
        let [target, query] = &self.letters;
        let (rows, columns) = (target.len() - PADDING, query.len() - PADDING);
        let word = |letters: &[u8], at: usize| {
            letters
                .get(at..at.wrapping_add(PADDING))
                .map(|word| u64::from_le_bytes(word.try_into().expect("it has eight")))
        };
        let mut last_row = 0;
        for (diagonal, held) in (-(front.len() as isize / 2)..).zip(front) {
            let end = (rows as isize).min(columns as isize - diagonal);
            let mut row = end.min(*held as isize);
            // A diagonal that has no row yet, or none at all, has no words.
            while let Some(differences) = word(target, row as usize)
                .zip(word(query, (row + diagonal) as usize))
                .map(|(own, other)| own ^ other)
            {
                row += differences.trailing_zeros() as isize / 8;
                if differences != 0 {
                    break;
                }
            }
            *held = row.min(end) as i32;
            last_row = last_row.max(*held);
        }
        last_row as usize
    }
}

impl Cells for Wavefronts<'_> {
    fn score(&mut self, row: usize, column: usize) -> i64 {
        let diagonal = column as isize - row as isize;
        let falls_short = |front: &Vec<i32>| {
            front
                .get((front.len() / 2).wrapping_add_signed(diagonal))
                .is_none_or(|&last| last < row as i32)
        };
        match self.fronts.partition_point(falls_short) {
            penalty if penalty == self.fronts.len() => NO_SCORE,
            penalty => {
                (self.scheme.reward * (row + column) as i64 - (penalty * self.unit) as i64) / 2
            }
        }
    }
}

/// Raises each row to that of an earlier front, moved by so many diagonals and rows.
#[inline(always)]
fn raise(front: &mut [i32], earlier: &[i32], shift: isize, down: i32) {
    let start = (front.len() / 2) as isize - (earlier.len() / 2) as isize + shift;
    let (front, earlier) = match usize::try_from(start) {
        Ok(start) => (&mut front[start..], earlier),
        Err(_) => (front, earlier.get(start.unsigned_abs()..).unwrap_or_default()),
    };
    front.iter_mut().zip(earlier).for_each(|(row, before)| *row = (*row).max(before + down));
}

fn greatest_divisor(one: usize, other: usize) -> usize {
    if other == 0 { one } else { greatest_divisor(other, one % other) }
}
