use proptest::prelude::*;

use super::*;
use crate::Monitor;
use crate::testing::{config, engines, everywhere, gpu};

type Cells = [u8; CELLS];

const EASY: &str =
    "060000972050002003070390500200005408000000000301800006004023080700900020925000040";
const HARD: &str =
    "000000000000003085001020000000507000004000100090000000500000073002010000000040009";
/// Grids with few clues and no solution, as a SAT solver confirms. The first is from Peter Norvig's
/// essay on Sudoku, and the others from a hunt for slow grids.
const HOPELESS: [&str; 3] = [
    ".....5.8....6.1.43..........1.5........1.6...3.......553.....61........4.........",
    "...6...4.......3.........8.....57.19.............9.........9.......758...........",
    "......4.9......3..................5.............7.............4........3......9..",
];
/// Likewise with solutions, the smallest of which lies behind branches that have none.
const DECEPTIVE: [&str; 4] = [
    "..87....2............................2.....8............................1......4.",
    "...45..8.5...........1..425.37.....................93421.......65.....1..........",
    "..5...........8.........................4..............3.1792....................",
    "........1..........1.56..922.............3....5......3...........4...9........6..",
];

fn cells(text: &str) -> Cells {
    text.parse::<Grid>().unwrap().0
}

/// The same puzzle under other digits, and with its bands, rows, stacks and columns in another
/// order.
fn disguised(puzzle: &Cells, random: &mut fastrand::Rng) -> Cells {
    let mut shuffled = |len: usize| {
        let mut order = Vec::from_iter(0..len);
        random.shuffle(&mut order);
        order
    };
    let [rows, columns] = [(); 2].map(|()| {
        let bands = shuffled(3).into_iter();
        Vec::from_iter(
            bands.flat_map(|band| shuffled(3).into_iter().map(move |row| 3 * band + row)),
        )
    });
    let digits =
        Vec::from_iter([0].into_iter().chain(shuffled(9).into_iter().map(|digit| digit as u8 + 1)));
    std::array::from_fn(|cell| digits[usize::from(puzzle[9 * rows[cell / 9] + columns[cell % 9]])])
}

/// From full grids down to those with many solutions, a third of them with a clue that is wrong.
fn puzzles(len: usize, seed: u64) -> Vec<Cells> {
    let mut random = fastrand::Rng::with_seed(seed);
    let full = reference::solutions(&cells(EASY), 1)[0];
    let mut puzzle = |_| {
        let mut puzzle = disguised(&full, &mut random);
        for _ in 0..[0, 40, 60, 70, 75][random.usize(..5)] {
            puzzle[random.usize(..CELLS)] = 0;
        }
        if random.u8(..3) == 0 {
            let at = random.usize(..CELLS);
            let tries = (0..random.u8(1..20)).map(|_| random.u8(1..=9));
            _ = tries.into_iter().any(|digit| {
                puzzle[at] = digit;
                reference::is_valid(&puzzle)
            });
        }
        puzzle
    };
    (0..len).map(&mut puzzle).collect()
}

fn verdict(puzzle: &Cells) -> (Status, Option<Grid>) {
    let solutions = reference::solutions(puzzle, 2);
    let none = if reference::is_valid(puzzle) { Status::None } else { Status::Invalid };
    (
        [none, Status::Unique, Status::Multiple][solutions.len()],
        solutions.first().copied().map(Grid),
    )
}

fn solves(solution: &Grid, puzzle: &Cells) -> bool {
    let keeps_clues =
        puzzle.iter().zip(solution.0).all(|(&clue, cell)| cell > 0 && (clue == 0 || clue == cell));
    keeps_clues && reference::is_valid(&solution.0)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: config().cases.div_ceil(4), ..config() })]

    #[test]
    fn every_engine_gives_the_verdicts(len in prop_oneof![0..5usize, 0..150usize], seed: u64) {
        let puzzles = puzzles(len, seed);
        let expected = Vec::from_iter(puzzles.iter().map(verdict));
        let cells = |(_, grid): &(_, Option<Grid>)| grid.as_ref().map_or([0; CELLS], |grid| grid.0);
        let flat = Vec::from_iter(expected.iter().flat_map(cells));
        everywhere(puzzles.as_flattened(), seed as usize % 20, |engine, input, name| {
            let solutions = Solver::new().solve(engine, input).unwrap();
            assert_eq!(solutions.to_host().unwrap(), expected, "{name}");
            assert_eq!(solutions.cells().to_host().unwrap(), flat, "{name}");

            let firsts = Solver::new().first(true).solve(engine, input).unwrap().to_host().unwrap();
            for ((first, full), puzzle) in firsts.iter().zip(&expected).zip(&puzzles) {
                match first {
                    (Status::Solved, Some(solution)) => assert!(solves(solution, puzzle), "{name}"),
                    _ => assert_eq!((first, &full.1), (full, &None), "{name}"),
                }
            }
        });
    }

    #[test]
    fn every_engine_counts(len in 0..80usize, seed: u64, limit in prop_oneof![1..4u64, 1..200u64]) {
        let puzzles = puzzles(len, seed);
        let count = |puzzle| reference::solutions(puzzle, limit as usize).len() as u64;
        let expected = Vec::from_iter(puzzles.iter().map(count));
        everywhere(puzzles.as_flattened(), len, |engine, input, name| {
            let counts = Solver::new().count(engine, input, limit).unwrap();
            assert_eq!(counts.to_host().unwrap(), expected, "{name}");
        });
    }

    #[test]
    fn a_conflict_is_two_equal_clues_that_see_each_other(seed: u64) {
        for puzzle in puzzles(20, seed) {
            let conflict = Grid(puzzle).conflict();
            assert_eq!(conflict.is_none(), reference::is_valid(&puzzle));
            if let Some(pair) = conflict {
                let mut only_those = [0; CELLS];
                pair.into_iter().for_each(|cell| only_those[cell] = puzzle[cell]);
                assert!(pair[0] < pair[1] && !reference::is_valid(&only_those));
            }
        }
    }
}

#[test]
fn the_puzzle_that_defeats_backtracking_is_unique_in_any_disguise() {
    let mut random = fastrand::Rng::with_seed(1);
    let puzzles = Vec::from_iter((0..100).map(|_| disguised(&cells(HARD), &mut random)));
    everywhere(puzzles.as_flattened(), 3, |engine, input, name| {
        for (row, puzzle) in
            Solver::new().solve(engine, input).unwrap().to_host().unwrap().iter().zip(&puzzles)
        {
            assert!(
                matches!(row, (Status::Unique, Some(solution)) if solves(solution, puzzle)),
                "{name}"
            );
        }
    });
}

#[test]
fn sparse_grids_without_a_solution_are_none() {
    let mut random = fastrand::Rng::with_seed(1);
    let hopeless = HOPELESS.map(cells);
    let puzzles = Vec::from_iter((0..30).map(|index| disguised(&hopeless[index % 3], &mut random)));
    everywhere(puzzles.as_flattened(), 1, |engine, input, name| {
        let solutions = Solver::new().solve(engine, input).unwrap();
        assert_eq!(solutions.to_host().unwrap(), vec![(Status::None, None); 30], "{name}");
    });
}

/// A solution is the smallest if no cell can be lower behind the same cells, which counting tells.
#[test]
fn the_smallest_solution_is_found_behind_hopeless_branches() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut puzzles = [&[[0; CELLS]][..], &DECEPTIVE.map(cells)].concat();
    for cell in (0..CELLS).filter(|&cell| cells(HOPELESS[0])[cell] > 0) {
        let mut puzzle = cells(HOPELESS[0]);
        puzzle[cell] = 0;
        puzzles.extend([puzzle, disguised(&puzzle, &mut random)]);
    }
    let expected =
        Solver::new().solve(&Engine::cpu(), puzzles.as_flattened()).unwrap().to_host().unwrap();
    assert_eq!(expected[0], verdict(&puzzles[0]));
    for (puzzle, solution) in
        puzzles.iter().zip(&expected).filter_map(|(puzzle, row)| Some((puzzle, row.1.as_ref()?)))
    {
        let lower = (0..CELLS).filter(|&at| puzzle[at] == 0).flat_map(|at| {
            (1..solution.0[at])
                .flat_map(move |digit| [&solution.0[..at], &[digit], &puzzle[at + 1..]].concat())
        });
        let counts = Solver::new()
            .count(&Engine::cpu(), &Vec::from_iter(lower), 1)
            .unwrap()
            .to_host()
            .unwrap();
        assert!(solves(solution, puzzle) && !counts.contains(&1));
    }
    everywhere(puzzles.as_flattened(), 2, |engine, input, name| {
        assert_eq!(
            Solver::new().solve(engine, input).unwrap().to_host().unwrap(),
            expected,
            "{name}"
        );
    });
}

#[test]
fn more_puzzles_than_one_launch_takes_keep_their_order() {
    let Some(engine) = gpu() else { return };
    let (engine, unit) = (engine.build().unwrap(), puzzles(1001, 1));
    let repeats = cuda::SLICE / unit.len() + 2;
    let resident = engine.upload(&unit.as_flattened().repeat(repeats)).unwrap();
    let expected = Solver::new().solve(&Engine::cpu(), unit.as_flattened()).unwrap();
    let solutions = Solver::new().solve(&engine, &resident).unwrap();
    for column in [Solutions::cells, Solutions::statuses] {
        assert!(
            column(&solutions).to_host().unwrap()
                == column(&expected).to_host().unwrap().repeat(repeats)
        );
    }
}

#[test]
fn what_is_no_puzzle_is_refused() {
    let mut text = [0; 3 * CELLS];
    text[2 * CELLS - 1] = b'1';
    for (cells, complaint) in
        [(&text[..], "from 0 to 9"), (&[0; 80], "80 cells"), (&[10; 81], "from 0 to 9")]
    {
        everywhere(cells, 1, |engine, input, name| {
            let error = Solver::new().solve(engine, input).unwrap_err();
            assert!(error.to_string().contains(complaint), "{name}: {error}");
        });
    }
    assert!(Solver::new().count(&Engine::cpu(), &[0; CELLS], 0).is_err());
    assert!(EASY[1..].parse::<Grid>().is_err() && EASY.replace('6', "b").parse::<Grid>().is_err());
}

#[test]
fn an_endless_count_can_be_cancelled() {
    for engine in engines(1 << 20) {
        let monitor = Monitor::default();
        let engine = engine.with_monitor(&monitor);
        std::thread::scope(|scope| {
            let counting = scope.spawn(|| Solver::new().count(&engine, &[0; 5 * CELLS], u64::MAX));
            std::thread::sleep(std::time::Duration::from_millis(20));
            monitor.cancel();
            assert!(
                matches!(counting.join().unwrap(), Err(Error::Cancelled)),
                "{}",
                engine.device()
            );
        });
    }
}
