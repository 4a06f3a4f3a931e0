//! The `sudoku` crate as a peer: `sudoku-peer PUZZLES`, a file with a byte for each cell.
//!
//! For each line of its input, it solves every puzzle with proof of uniqueness, and prints the
//! solutions' digest and the seconds that it took.

use std::time::Instant;
use std::{env, fs, io};

use sudoku::Sudoku;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cells = fs::read(env::args().nth(1).ok_or("usage: sudoku-peer PUZZLES")?)?;
    let puzzles: Option<Vec<Sudoku>> =
        cells.as_chunks().0.iter().map(|&puzzle| Sudoku::from_bytes(puzzle).ok()).collect();
    let puzzles = puzzles.ok_or("a cell is out of range")?;
    println!("ready");
    for _ in io::stdin().lines() {
        let began = Instant::now();
        let solutions: Vec<Option<Sudoku>> =
            puzzles.iter().map(|puzzle| puzzle.solution()).collect();
        let seconds = began.elapsed().as_secs_f64();
        let cells =
            solutions.iter().flat_map(|solution| solution.map_or([0; 81], Sudoku::to_bytes));
        let mix = |hash: u64, cell: u8| hash.wrapping_mul(1_000_003).wrapping_add(cell.into());
        println!("{} {seconds}", cells.fold(0, mix) >> 1);
    }
    Ok(())
}
