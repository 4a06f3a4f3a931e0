use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::*;
use crate::files::Source;
use crate::formats::grids::reader::Lines;
use crate::formats::grids::rows::{LineFault, Puzzles};
use crate::sudoku::Grid;
use crate::testing::{engines, gpu};

const PUZZLE: &str =
    "060000972050002003070390500200005408000000000301800006004023080700900020925000040";
const SOLUTION: &str =
    "163458972459712863872396514297165438586234197341879256614523789738941625925687341";

/// Spells out a file, in which `P` is the puzzle and `S` its solution, `<` and `>` are the puzzle
/// with a cell less and more, `A` to `I` are its rows, and `R` is all of those.
fn spelled(sketch: &str) -> String {
    let piece = |char: char| match char {
        'P' => PUZZLE.to_owned(),
        'S' => SOLUTION.to_owned(),
        '<' => PUZZLE[1..].to_owned(),
        '>' => format!("{PUZZLE}0"),
        'A'..='I' => format!("{}\n", &PUZZLE[9 * (char as usize - 'A' as usize)..][..9]),
        'R' => spelled("ABCDEFGHI"),
        _ => char.to_string(),
    };
    sketch.chars().map(piece).collect()
}

/// The puzzles and the ending, which neither the blocks nor the kind of line end may change.
fn parsed(text: &str) -> (Vec<String>, Result<(), LineFault>) {
    let parse = |text: &str, block: usize| {
        let (mut lines, mut puzzles) = (Lines::default(), Puzzles::new());
        let read =
            text.as_bytes().chunks(block).try_for_each(|block| lines.read(block, &mut puzzles));
        let ending = read.and_then(|()| lines.end(&mut puzzles));
        (puzzles.into_iter().map(|cells| Grid(cells).to_string()).collect(), ending)
    };
    let whole = parse(text, usize::MAX);
    for (end, block) in ["\n", "\r\n", "\r"].into_iter().flat_map(|end| [(end, 1), (end, 83)]) {
        assert_eq!(parse(&text.replace('\n', end), block), whole, "{text}");
    }
    whole
}

fn separated(text: &str, separator: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.chars().map(String::from)).join(separator) + "\n";
    text.lines().map(line).collect()
}

#[test]
fn every_layout_gives_its_puzzles() {
    let sketches = [
        ("", 0),
        ("# nothing yet\n\n", 0),
        ("puzzle,solution\n", 0),
        ("P", 1),
        ("  P  \n\n// two\nP\x1a", 2),
        ("2\nP\nP\n", 2),
        ("P:1:S\nP 11.9/1.2/1.2 tarek\nP #3\n", 3),
        ("my puzzles of 2024-01-05;;\nid;solution;puzzle\n1;S;\"P\"\n;;\n2;S;P\n", 2),
        ("puzzle,rating\nP,1\n\u{feff}puzzle,rating\n\u{feff}P,2\n", 2),
        ("0123456789012345678901234567890a,P\n", 1),
        ("{\"puzzle\": \"P\", \"solution\": \"S\"}\n", 1),
        ("grid 01\nRgrid 02\nR数独 3\nRP\n", 4),
        ("1.\nR2.\nR3.\nR", 3),
        ("[puzzle]\nRgivens: 30\n\nRgivens: 30\n", 2),
        ("puzzles\n17clue\nP\nhard ones\nP\n", 2),
        ("id,puzzle\n# easy, really\n1,P\n", 1),
        ("RRR", 3),
        ("R\nR\n\n\nR", 3),
        ("ABC---+---\nDEF\nGHIABC===\nDEF────┼────\nGHI\nR", 3),
        ("A\nB\nC\nD\nE\nF\nG\nH\nI\nA\nB\nC\nD\nE\nF\nG\nH\nI\n", 2),
        ("one\nAB\nCDEFGHItwo\nR", 2),
        ("******************************\n*** easy ***\n.-----.\nR'-----'", 1),
    ];
    let mut files = Vec::from_iter(sketches.map(|(sketch, puzzles)| (spelled(sketch), puzzles)));
    for text in [spelled("P\nP"), spelled("RR")] {
        files.extend([".", "_", "*", "x", "X"].map(|blank| (text.replace('0', blank), 2)));
        files.extend(
            [" ", ",", "\t", " │ ", "\u{a0}", "\",\""].map(|gap| (separated(&text, gap), 2)),
        );
    }
    files.push((separated(&spelled("R"), ".0,").replace('\n', ".0\n"), 1));
    let numbers = Vec::from_iter((0..CELLS).map(|column| column.to_string())).join(",");
    files.push((format!("{numbers}\n{}", separated(PUZZLE, ",")), 1));
    for (text, puzzles) in files {
        assert_eq!(parsed(&text), (vec![PUZZLE.to_owned(); puzzles], Ok(())), "{text}");
    }
    assert_eq!(parsed(&spelled("7,S\nS\nS,S")), (vec![SOLUTION.to_owned(); 3], Ok(())));
}

#[test]
fn damage_is_an_error_at_its_line_and_shifts_nothing() {
    let sketches = [
        ("P\n<\nP\n", 1, 2, "here are 80"),
        ("P\n>\nP\n", 1, 2, "here are 82"),
        ("P\n<,1\nP\n", 1, 2, "here are 80"),
        ("P\nPP\n", 1, 2, "here are 162"),
        ("P\n<q easy\nP\n", 1, 2, "'q' is neither"),
        ("P\nq<\nP\n", 1, 2, "'q' is neither"),
        ("P\n06000\nP\n", 1, 2, "here are 5"),
        (",6,,,,,9,7,2\n", 0, 1, "write an empty cell as 0"),
        ("P\n\0\0\0\0", 1, 2, "control character"),
        ("R\no6oooo972\n", 1, 11, "'o' is neither"),
        ("P\npuz2 060000972050002\n", 1, 2, "here are 15"),
        ("P\noo<\nP", 1, 2, "'o' is neither"),
        ("P\n１２３\nP", 1, 2, "is neither"),
        ("P\nnull\nP", 1, 2, "no puzzle"),
        ("P\n6.0e+79,S\n", 1, 2, "no puzzle"),
        ("S,<\n", 0, 1, "here are 80"),
        ("solution,puzzle\nS,\n", 0, 2, "no puzzle"),
        ("id,puzzle\n#1,P\n", 0, 2, "a row or a comment"),
        ("name,grid\npuzzle1,\npuzzle2,P\n", 0, 2, "no puzzle"),
        ("id,puzzle,level\na1,P,easy\na2,0600\n", 1, 3, "no puzzle"),
        ("{\"puzzle\": null}\n{\"puzzle\": \"P\"}", 0, 1, "no puzzle"),
        ("[\"P\", \"P\"]", 0, 1, "a line of its own"),
        ("grid 1\ngrid 2\nR", 0, 1, "no puzzle"),
        ("grid 1\nRgrid 2\ngrid 3\nR", 1, 11, "no puzzle"),
        ("grid 1\nRgrid 2\n", 1, 11, "no puzzle"),
        ("<,P\n", 0, 1, "here are 80"),
        ("quizzes,solutions\n<,S\n", 0, 2, "here are 80"),
        ("quizzes,solutions\n,S\n", 0, 2, "no puzzle"),
        ("P,S\n0600,S\n", 1, 2, "no puzzle"),
        ("id,puzzle,level\n1,,easy\n2,P,easy\n", 0, 2, "no puzzle"),
        ("P,easy\nnull,easy\nP,easy\n", 1, 2, "no puzzle"),
        ("\nsome prose\nand more\n", 0, 2, "no puzzle"),
        ("RABCD06000097\nFGHI", 0, 14, "here are 8"),
        ("P\nrow 0 6 0 0 0 0 9 7 2\n", 1, 2, "'r' is neither"),
        ("one\nRtwo\nABCDEFGHthree\nR", 1, 12, "to line 19 are not whole"),
        ("R\nABCDEFGH\nRI\nR", 1, 11, "not whole"),
        ("R\nRI\nABCDEFGH", 1, 11, "not whole"),
        ("ABCDEF\nR\nGHI", 0, 1, "not whole"),
        ("RABCDEFGHRR", 0, 1, "to line 35 are not whole"),
        ("ABC\nDEF\nGHI\nAB\nDEF\nGHI\nABC\nDEF\nGHI", 0, 13, "not whole"),
        ("ABC\nGHI\nABC\nDEF\nGHI\nABC\nDEF\nGHI", 0, 1, "not whole"),
        ("ABCDP\n", 0, 1, "to line 4 are not whole"),
    ];
    for (sketch, sound, line, complaint) in sketches {
        let (puzzles, ending) = parsed(&spelled(sketch));
        let (at, cause) = ending.expect_err(sketch);
        assert_eq!((puzzles, at), (vec![PUZZLE.to_owned(); sound], line), "{sketch}");
        assert!(cause.contains(complaint), "{sketch}: {cause}");
    }
}

fn output_of(
    job: &Sudoku,
    engine: &Engine,
    source: Source,
    format: Format,
) -> (String, Result<SudokuTally>) {
    let mut rows = Vec::new();
    let tally = job.run(engine, &Inputs::new([source]), Output::writer(&mut rows).format(format));
    (String::from_utf8(rows).unwrap(), tally)
}

#[test]
fn rows_keep_their_order_up_to_the_damage_on_every_engine() {
    let text = spelled(&format!("P\n6{}\nS\n", &PUZZLE[1..])).repeat(100);
    let expected = spelled("S\n\nS\n").repeat(100);
    let job = Sudoku::new(Solver::new());
    for engine in engines(7 * CELLS) {
        let (rows, tally) = output_of(&job, &engine, Source::bytes(&*text), Format::Line);
        assert_eq!(
            (&rows, tally.unwrap()),
            (&expected, SudokuTally { puzzles: 300, unsolvable: 100 })
        );
        let (rows, tally) =
            output_of(&job, &engine, Source::bytes(spelled(&format!("{text}<\nP"))), Format::Line);
        assert!(rows == expected && tally.unwrap_err().to_string().contains("line 301"));
    }
}

#[test]
fn a_line_without_end_is_refused() {
    let endless = Source::bytes("a".repeat(3 << 20));
    let (_, tally) =
        output_of(&Sudoku::new(Solver::new()).count(1), &Engine::cpu(), endless, Format::Tsv);
    assert!(tally.unwrap_err().to_string().contains("line 1: the line is longer"));
}

/// The published collections, and an engine on each device.
fn collections() -> Option<(PathBuf, Vec<Engine>)> {
    let Some(data) = std::env::var_os("LANEWORK_TEST_DATA") else {
        _ = writeln!(
            std::io::stderr(),
            "skipping the collections of puzzles: LANEWORK_TEST_DATA is not set"
        );
        return None;
    };
    let engines = [Engine::cpu()].into_iter().chain(gpu().map(|gpu| gpu.build().unwrap()));
    Some((Path::new(&data).join("sudoku"), engines.collect()))
}

#[test]
fn the_collections_have_their_published_solutions() {
    let Some((folder, engines)) = collections() else { return };
    let sources = std::fs::read_to_string(folder.join("SOURCES.md")).unwrap();
    let rows = sources.lines().map(|row| Vec::from_iter(row.split('|').map(str::trim)));
    let hashes = Vec::from_iter(rows.filter(|row| row.get(3).is_some_and(|hash| hash.len() == 64)));
    assert_eq!(hashes.len(), 7);
    for (row, engine) in
        hashes.iter().flat_map(|row| engines.iter().map(move |engine| (row, engine)))
    {
        let (rows, _) = output_of(
            &Sudoku::new(Solver::new()),
            engine,
            Source::path(folder.join(row[1])),
            Format::Tsv,
        );
        let solutions = rows.strip_prefix("solution\tstatus\n").unwrap().replace("\tunique", "");
        assert_eq!(
            format!("{:x}", Sha256::digest(solutions)),
            row[3],
            "{} on {}",
            row[1],
            engine.device()
        );
    }

    let formats = Vec::from_iter(
        std::fs::read_dir(folder.join("formats")).unwrap().map(|file| file.unwrap().path()),
    );
    assert!(!formats.is_empty());
    for path in formats {
        let (rows, _) =
            output_of(&Sudoku::new(Solver::new()), &engines[0], Source::path(&path), Format::Line);
        assert_eq!(rows, spelled("S\n"), "{path:?}");
    }
}

#[test]
fn the_collections_have_their_published_counts() {
    let Some((folder, engines)) = collections() else { return };
    let (mut serg, packed) =
        (String::new(), std::fs::File::open(folder.join("serg_multi.counts.gz")).unwrap());
    flate2::read::GzDecoder::new(packed).read_to_string(&mut serg).unwrap();
    let tdoku = std::fs::read_to_string(folder.join("tdoku_counts.txt")).unwrap();
    let tdoku = Vec::from_iter(tdoku.lines().map(|line| line.split(':').nth(1).unwrap()));
    for (file, counts) in
        [("serg_multi.txt.gz", Vec::from_iter(serg.lines())), ("tdoku_counts.txt", tdoku)]
    {
        for engine in &engines {
            let (rows, _) = output_of(
                &Sudoku::new(Solver::new()).count(1_000_000),
                engine,
                Source::path(folder.join(file)),
                Format::Line,
            );
            assert_eq!(Vec::from_iter(rows.lines()), counts, "{file} on {}", engine.device());
        }
    }
}
