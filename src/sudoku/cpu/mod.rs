//! Sudoku on the CPU's vector units.
//!
//! A board is 27 words: for each digit and each band of three rows, the cells where the digit may
//! still stand.
//!
//! ```text
//!  bit 29 28 ... 20   19 18 ... 10   9 8 ... 0
//!       0 third row    0 second row  0 first row
//! ```
//!
//! A sweep (`sweep.rs`) strikes candidates out of a board without a branch. When sweeps place no
//! more digits, or meet a contradiction, the puzzle's search (`search.rs`) gives the next board.
//!
//! A batch has a puzzle in each lane, and a lane that finishes takes the next puzzle. A lone puzzle
//! has its bands in the lanes instead, and so do the last few of a batch.

mod board;
mod search;
mod sweep;

use fearless_simd::{dispatch, prelude::*, u32x4};

use super::grid::{CELLS, Grid};
use super::types::{Answers, Question, Status};
use crate::engine::simd::set_bits;
use crate::{Engine, Monitor, Result};
use board::Board;
use search::Search;

/// A sweep of all the lanes takes as long as about this many of a lone puzzle.
const LONE_SWEEPS: u32 = 3;
/// Some milliseconds' worth.
const SWEEPS_BETWEEN_CHECKS: u32 = 1 << 14;
/// No sweep finds these cells placed, so a new board is never taken to have stalled.
const UNSWEPT: u32 = u32::MAX;

pub(super) fn answer(
    engine: &Engine,
    question: Question,
    puzzles: &[[u8; CELLS]],
    answers: &mut Answers<'_>,
) -> Result<()> {
    let mut batch = Batch { monitor: engine.monitor(), question, puzzles, answers, sweeps: 0 };
    dispatch!(engine.level(), simd => batch.run(simd))
}

struct Batch<'a, 'b> {
    monitor: &'a Monitor,
    question: Question,
    puzzles: &'a [[u8; CELLS]],
    answers: &'a mut Answers<'b>,
    sweeps: u32,
}

impl Batch<'_, '_> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S) -> Result<()> {
        let searches = if self.puzzles.len() > LONE_SWEEPS as usize {
            self.in_lanes(simd)?
        } else {
            let start = |(index, puzzle)| {
                let board = Board::new(simd, puzzle);
                (Search::new(self.question, index, board), board)
            };
            self.puzzles.iter().enumerate().map(start).collect()
        };
        for (mut search, board) in searches {
            self.alone(simd, &mut search, board)?;
            self.report(&search);
        }
        Ok(())
    }

    /// Answers all but the last few puzzles, and leaves their searches.
    #[inline(always)]
    fn in_lanes<S: Simd>(&mut self, simd: S) -> Result<Vec<(Search, Board)>> {
        let mut words = [[S::u32s::splat(simd, 0); 3]; 9];
        let mut placed = [S::u32s::splat(simd, UNSWEPT); 3];
        let mut waiting = self.puzzles.iter().enumerate();
        let mut searches = Vec::new();
        for (lane, puzzle) in waiting.by_ref().take(S::u32s::LEN) {
            let board = Board::new(simd, puzzle);
            board.put_in_lane(&mut words, lane);
            searches.push(Search::new(self.question, lane, board));
        }

        let mut busy = (1u64 << searches.len()) - 1;
        while busy.count_ones() > LONE_SWEEPS {
            self.count_sweep()?;
            let swept = sweep::of_lanes::<S, S::u32s>(&mut words, &mut placed);
            for lane in set_bits((swept.dead | swept.stalled) & busy) {
                let (search, of_lane) =
                    (&mut searches[lane], |bands: [S::u32s; 3]| bands.map(|band| band[lane]));
                let mut next = if swept.dead >> lane & 1 == 1 {
                    search.after_dead_end(of_lane(swept.conflicts))
                } else {
                    search.after_stall(
                        Board::of_lane(&words, lane),
                        of_lane(swept.open),
                        of_lane(swept.pairs),
                    )
                };
                if next.is_none() {
                    self.report(search);
                    if let Some((index, puzzle)) = waiting.next() {
                        search.restart(index, *next.insert(Board::new(simd, puzzle)));
                    }
                }
                match next {
                    Some(board) => board.put_in_lane(&mut words, lane),
                    None => busy ^= 1 << lane,
                }
                placed[0][lane] = UNSWEPT;
            }
        }
        let unfinished = searches.into_iter().enumerate().filter(|(lane, _)| busy >> lane & 1 == 1);
        Ok(unfinished.map(|(lane, search)| (search, Board::of_lane(&words, lane))).collect())
    }

    #[inline(always)]
    fn alone<S: Simd>(&mut self, simd: S, search: &mut Search, board: Board) -> Result<()> {
        let mut next = Some(board);
        while let Some(board) = next {
            let mut words = board.0.map(|bands| u32x4::load_array(simd, bands));
            let mut placed = u32x4::splat(simd, UNSWEPT);
            let swept = loop {
                self.count_sweep()?;
                let swept = sweep::of_bands(&mut words, &mut placed);
                if swept.dead | swept.stalled != 0 {
                    break swept;
                }
            };
            let bands = |[bands]: [u32x4<S>; 1]| [bands[0], bands[1], bands[2]];
            next = if swept.dead != 0 {
                search.after_dead_end(bands(swept.conflicts))
            } else {
                search.after_stall(
                    Board(words.map(|bands| bands.to_array())),
                    bands(swept.open),
                    bands(swept.pairs),
                )
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn count_sweep(&mut self) -> Result<()> {
        self.sweeps = (self.sweeps + 1) % SWEEPS_BETWEEN_CHECKS;
        if self.sweeps == 0 { self.monitor.check() } else { Ok(()) }
    }

    fn report(&mut self, search: &Search) {
        let (index, answers) = (search.index, &mut *self.answers);
        let status = match (self.question, search.found) {
            (Question::Count(_), found) => return answers.counts[index] = found,
            (_, 0) if Grid(self.puzzles[index]).conflict().is_some() => Status::Invalid,
            (_, 0) => Status::None,
            (Question::First, _) => Status::Solved,
            (_, 1) => Status::Unique,
            _ => Status::Multiple,
        };
        answers.statuses[index] = status as u8;
        answers.cells.as_chunks_mut().0[index] =
            if search.found > 0 { search.solution.cells() } else { [0; CELLS] };
    }
}
