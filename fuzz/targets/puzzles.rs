//! The layouts of Sudoku puzzles.
#![no_main]

use lanework::files::Sudoku;
use lanework::sudoku::Solver;
use lanework_fuzz::Case;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (case, job) = (Case::new(bytes), Sudoku::new(Solver::new()));
    case.same_in_any_blocks(&case.inputs(), &|engine, inputs, output| {
        job.run(engine, inputs, output).map(drop)
    });
});
