use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::ptr::{null, null_mut};

use crate::Sandbox;

pub(crate) const PUZZLE: &str =
    "060000972050002003070390500200005408000000000301800006004023080700900020925000040";
const SOLUTION: &str =
    "163458972459712863872396514297165438586234197341879256614523789738941625925687341";
const SMALLEST: &str =
    "123456789456789123789123456214365897365897214897214365531642978642978531978531642";

/// A puzzle of each status: unique, multiple, none and invalid.
fn sandbox() -> Sandbox {
    let (none, invalid) = (format!("4{}", &PUZZLE[1..]), format!("6{}", &PUZZLE[1..]));
    Sandbox::new().with("all.txt", [PUZZLE, &".".repeat(81), &none, &invalid].join("\n"))
}

#[test]
fn each_puzzle_has_a_row_and_any_without_a_solution_exits_with_1() {
    let json = format!(
        "{{\"solution\":\"{SMALLEST}\",\"status\":\"multiple\"}}\n{{\"solution\":null,\"status\":\"none\"}}\n"
    );
    for (flags, expected) in [
        ("", format!("solution→status\n{SOLUTION}→unique\n{SMALLEST}→multiple\n→none\n→invalid\n")),
        ("--format line", format!("{SOLUTION}\n{SMALLEST}\n\n\n")),
        ("--format jsonl", json),
        ("--first --no-header", format!("{SOLUTION}→solved\n")),
        ("--count", "solutions→exact\n1→yes\n1000000→no\n0→yes\n0→yes\n".to_owned()),
        ("--count --limit 1 --no-header", "1→no\n1→no\n0→yes\n0→yes\n".to_owned()),
    ] {
        let ran = sandbox().run(&format!("lanework sudoku all.txt {flags}"));
        assert!(ran.code == Some(1) && ran.out.contains(&expected), "{flags}: {ran:?}");
    }
    sandbox()
        .prints("head -1 all.txt | gzip | lanework sudoku --format line", &format!("{SOLUTION}\n"));
    sandbox().prints("lanework sudoku /dev/null", "solution→status\n");
}

#[test]
fn mistakes_are_errors_that_leave_no_file() {
    let sandbox = sandbox().with("short.txt", format!("{PUZZLE}\n{}\n", &PUZZLE[1..]));
    sandbox.fails(
        "lanework sudoku all.txt short.txt -o out.tsv",
        "short.txt: line 2: a puzzle has 81 cells",
    );
    sandbox.fails("lanework sudoku all.txt -o all.txt", "both an input and the output");
    sandbox.fails("lanework sudoku all.txt -o out.bed", "only as table, tsv, csv, jsonl or line");
    sandbox.fails("lanework sudoku all.txt --limit 5", "--count");
    sandbox.fails("lanework sudoku all.txt --count --limit 0", "--limit");
    sandbox.fails("lanework sudoku all.txt --count --first", "cannot be used with");
    assert_eq!(sandbox.files(), ["all.txt", "short.txt"]);
}

/// Runs a command in a pseudo-terminal, and types each reply once its prompt has appeared.
fn at_terminal(line: &str, dialogue: &[(String, String)]) -> (Option<i32>, String) {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: the call fills in two new descriptors, which each get one owner.
    let (mut keyboard, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut master, &mut slave, null_mut(), null(), null()), 0);
        (File::from_raw_fd(master), File::from_raw_fd(slave))
    };
    let [stdin, stdout, stderr] = [(); 3].map(|()| terminal.try_clone().unwrap());
    let sandbox = sandbox();
    let line = format!("{line}; code=$?; printf '<end>'; exit $code");
    let mut child = sandbox
        .shell(&line)
        .env_remove("NO_COLOR")
        .stdin(stdin)
        .stdout(stdout)
        .stderr(stderr)
        .spawn()
        .unwrap();

    let mut screen = Vec::new();
    for (prompt, reply) in dialogue.iter().chain([&("<end>".to_owned(), String::new())]) {
        let (start, mut byte) = (screen.len(), [0]);
        while !screen[start..].ends_with(prompt.as_bytes()) {
            assert!(
                !screen.ends_with(b"<end>"),
                "no {prompt:?} in {}",
                String::from_utf8_lossy(&screen)
            );
            keyboard.read_exact(&mut byte).unwrap();
            screen.extend(byte);
        }
        keyboard.write_all(reply.as_bytes()).unwrap();
    }
    (child.wait().unwrap().code(), String::from_utf8(screen).unwrap().replace('\r', ""))
}

fn typed(row: usize, reply: &str) -> (String, String) {
    (format!("Row {row}: "), reply.to_owned())
}

#[test]
fn a_puzzle_is_typed_row_by_row_and_a_mistyped_row_again() {
    let mut dialogue = Vec::from_iter(
        (1..=9).map(|row| typed(row, &format!("{}\n", &PUZZLE[9 * row - 9..][..9]))),
    );
    dialogue[1] = typed(2, ". 5 . | . . 2 | . . 3\n");
    dialogue
        .splice(3..3, [typed(4, "------+---\n"), typed(4, "20000540\n"), typed(4, "2oooo5408\n")]);
    let (code, screen) = at_terminal("NO_COLOR=1 lanework sudoku", &dialogue);
    for part in [
        "A row has 9 cells, not 8. Type that row again.\nRow 4: ",
        "'o' is neither a digit nor a blank",
        "Puzzle 1: unique\n",
        "│ . 6 . │ . . . │ 9 7 2 │   │ 1 6 3 │ 4 5 8 │ 9 7 2 │\n",
        "│ 9 2 5 │ . . . │ . 4 . │   │ 9 2 5 │ 6 8 7 │ 3 4 1 │\n└",
    ] {
        assert!(code == Some(0) && screen.contains(part), "{part} in {screen}");
    }
}

#[test]
fn a_whole_puzzle_may_be_pasted_and_half_of_one_is_an_error() {
    let (code, screen) =
        at_terminal("lanework sudoku --format line", &[typed(1, &format!("{PUZZLE}\n"))]);
    assert!(code == Some(0) && screen.contains(SOLUTION), "{screen}");
    let (code, screen) =
        at_terminal("lanework sudoku", &[typed(1, "060000972\n"), typed(2, "\x04")]);
    assert!(code == Some(2) && screen.contains("ends after 1 of its 9 rows"), "{screen}");
}

#[test]
fn a_terminal_sets_off_the_clues_and_names_a_conflict() {
    let (code, screen) = at_terminal("lanework sudoku all.txt", &[]);
    for part in [
        "│ 1 \x1b[1;36m6\x1b[0m 3 │",
        "Puzzle 4: invalid\x1b[0m, as 6 is at both row 1 column 1 and row 1 column 2\n",
        "│ \x1b[1;31m6\x1b[0m \x1b[1;31m6\x1b[0m . │",
    ] {
        assert!(code == Some(1) && screen.contains(part), "{part} in {screen}");
    }
}

#[test]
fn no_puzzle_is_dropped_in_silence() {
    let hashed = PUZZLE.replace(['.', '0'], "#");
    let starts_blank = format!("#{}", &hashed[1..]);
    for (line, message) in [
        (format!("{PUZZLE} {PUZZLE}"), "line 2: there are two puzzles here"),
        (format!("{PUZZLE},{hashed}"), "line 2: there are two puzzles here"),
        (starts_blank.clone(), "line 2: '#' is no blank"),
        (starts_blank[..80].to_owned(), "line 2: '#' is no blank"),
        ("# 3 # | # # 2 | 1 # #".to_owned(), "line 2: '#' is no blank"),
    ] {
        Sandbox::new()
            .with("in", format!("{PUZZLE}\n{line}\n{PUZZLE}\n"))
            .fails("lanework sudoku in", message);
    }
    let comments = format!("#{PUZZLE}\n# 19991231\n#########\n{PUZZLE} # not {hashed}\n");
    Sandbox::new()
        .with("in", comments)
        .prints("lanework sudoku in --no-header | cut -f 2", "unique\n");
}

#[test]
fn a_missing_row_shifts_no_answer_however_many_grids_follow() {
    let grid = String::from_iter((0..9).map(|row| format!("{}\n", &PUZZLE[9 * row..][..9])));
    let sandbox = Sandbox::new().with("in", &grid.repeat(270_000)[10..]);
    for (flags, message) in [("", "are not whole grids"), ("--memory 8M", "a quarter of --memory")]
    {
        sandbox.fails(&format!("lanework sudoku in {flags} > out"), message);
        sandbox.prints("tail -n +2 out", "");
    }
}
