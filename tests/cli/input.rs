use crate::{Sandbox, skip};

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for clean in [">a x\nACGT\nAC\n>b\nGGNN\n", "@a x\nACGTAC\n+\nIIIIII\n@b\nGGNN\n+\n@III\n"] {
        let marked = format!("\u{feff}{clean}");
        let forms = [
            clean.replace('\n', "\r\n").into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            clean.replace('\n', " \t\n").into_bytes(),
            clean.replace('\n', "\n\n").into_bytes(),
            clean.trim_end().into(),
            format!("\n;note\n{clean}").into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            marked.into_bytes(),
        ];
        for form in forms {
            Sandbox::new()
                .with("saved", form)
                .prints("lanework find --format bed GTAC --strand + saved", "a→2→6→GTAC→0→+\n");
        }
    }
}

#[test]
fn offsets_count_utf8_after_the_mark() {
    let sandbox = Sandbox::new()
        .with("marked", "\u{feff}éa")
        .with("wide", utf16("\u{feff}éa", u16::to_le_bytes))
        .with("latin", b"\xe9a");
    let cases = [
        ("marked", 2),
        ("wide", 2),
        ("latin --encoding latin1", 2),
        ("latin", 1),
        ("marked --as raw", 5),
    ];
    for (arguments, start) in cases {
        sandbox.prints(
            &format!("lanework find a --no-header {arguments} | cut -f 2"),
            &format!("{start}\n"),
        );
    }
    sandbox.fails("lanework count latin --encoding klingon", "unknown encoding 'klingon'");
}

#[test]
fn damage_is_named_with_its_place() {
    let cases = [
        (
            "@a\nAC\n+\nII\n@b\nACG\n+\nII",
            "line 8, record 2 (b): the sequence has 3 letters, but the quality",
        ),
        ("@a\nAC\n+b\nII\n", "line 3, record 1 (a): the title after '+' differs"),
        ("@a\nA C\n+\nIII\n", "line 2, record 1 (a): white space inside the sequence"),
        ("@a\nAC\n+\nI\x7f\n", "line 4, record 1 (a): the byte \\x7f in the quality"),
        ("@a\x1b[0m\nAC\n", "line 3, record 1 (a\\x1b[0m): the input ends before"),
        (">a\nAC\nGT>b\nAC\n", "line 3, record 1 (a): '>' inside a sequence line"),
        (">a\nACGT>b\nGGGG\n", "line 2, record 1 (a): '>' inside a sequence line"),
        (">a\nAC\n@b\nAC\n+\nII\n", "line 3, record 1 (a): '@' in a sequence; FASTQ cannot follow"),
        (">a\nAC\n\0\0\0", "line 3, record 1 (a): the byte \\x00 in a sequence"),
    ];
    for (contents, message) in cases {
        let ran = Sandbox::new().with("in", contents).run("lanework count in");
        assert_eq!((ran.code, &*ran.out, ran.err.lines().count()), (Some(2), "", 1), "{ran:?}");
        assert!(ran.err.starts_with(&format!("lanework: in: {message}")), "{ran:?}");
    }
}

#[test]
fn what_cannot_be_read_is_an_error_before_any_output() {
    let sandbox = Sandbox::new().with("a.txt", "a");
    for (command, message) in [
        ("find a missing", "missing: No such file"),
        ("sudoku a.txt missing", "missing: No such file"),
        ("find a a.txt - -", "only once"),
    ] {
        let ran = sandbox.run(&format!("lanework {command}"));
        assert!(ran.code == Some(2) && ran.out.is_empty() && ran.err.contains(message), "{ran:?}");
    }
}

#[test]
fn pipes_are_read_in_turn() {
    let line =
        "mkfifo a b; (yes a | head -n 99999 > a; echo a > b) & lanework find -c a a b --no-header";
    Sandbox::new().prints(line, "a→100000\n");
}

#[test]
fn the_invalid_specimens_exit_with_2() {
    let Ok(data) = std::env::var("LANEWORK_TEST_DATA") else {
        return skip("the invalid specimens: LANEWORK_TEST_DATA is not set");
    };
    let folder = std::fs::canonicalize(data).unwrap().join("fastx");
    let expected = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let files: Vec<&str> =
        expected.lines().filter_map(|row| Some(row.split_once("\tinvalid\t")?.0)).collect();
    assert!(files.len() > 20);
    for file in files {
        for command in ["count", "find ACGT"] {
            Sandbox::new().fails(
                &format!("lanework {command} '{}'", folder.join(file).display()),
                &format!("{file}: line "),
            );
        }
    }
}
