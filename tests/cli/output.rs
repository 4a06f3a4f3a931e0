use std::io::Write;

use crate::{JOBS, Sandbox};

#[test]
fn the_extension_picks_format_and_compression() {
    let sandbox = Sandbox::new();
    let (bed, header) = ("-→0→1→a→0→.\n", "name→start→end→pattern→errors→strand\n");
    for name in ["x.bed", "x.tsv", "x.txt", "x.jsonl", "x.bed.gz", "x.bed.zst"] {
        sandbox.prints(&format!("lanework find a -s a -o {name}"), "");
    }
    assert_eq!(sandbox.read("x.bed"), bed);
    assert_eq!(
        [sandbox.read("x.tsv"), sandbox.read("x.txt")],
        [0; 2].map(|_| format!("{header}{bed}"))
    );
    assert!(sandbox.read("x.jsonl").starts_with("{\"name\":\"-\""));
    for (name, magic) in [("x.bed.gz", [0x1f, 0x8b]), ("x.bed.zst", [0x28, 0xb5])] {
        assert_eq!(std::fs::read(sandbox.path(name)).unwrap()[..2], magic);
        sandbox.prints(&format!("lanework find --lines -v z {name}"), &format!("1:{bed}"));
    }
    sandbox.fails("lanework find a -s a -o x.sam", "x.sam: these results can be written only as");
}

#[test]
fn a_failure_leaves_the_earlier_file_and_nothing_else() {
    let sandbox =
        Sandbox::new().with("out.tsv", "earlier").with("cut.fq", "@a\nAC\n+\nII\n@b\nAC\n");
    sandbox.fails("lanework find AC cut.fq -o out.tsv", "the input ends before");
    sandbox.fails("lanework count cut.fq -o new.tsv.gz --plot new.svg", "the input ends before");
    sandbox.fails("lanework find a out.tsv -o ./out.tsv", "is both an input and the output");
    sandbox.fails("lanework count -o out.tsv < out.tsv", "is both an input and the output");
    sandbox.fails("lanework count -s a -o out.tsv/", "out.tsv/: is a directory");
    sandbox.fails("lanework count -s a -o a.svg --plot a.svg", "name one file");
    sandbox.fails("lanework find a -s a --lines -o a.jsonl", "as they stand");
    sandbox.fails("yes | lanework count --format bed", "only as table, tsv or jsonl");
    sandbox.fails("lanework count -s a -o missing/out.tsv", "missing/out.tsv: No such file");
    assert_eq!(
        (sandbox.read("out.tsv"), sandbox.files()),
        ("earlier".into(), vec!["cut.fq".into(), "out.tsv".into()])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn so_does_a_kill() {
    let sandbox = Sandbox::new().with("out.tsv", "earlier");
    let mut child = sandbox.shell("exec lanework find a -o out.tsv").spawn().unwrap();
    // More than the pipe and the threads hold, so that rows have been written.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(format!("a{}", " ".repeat(99)).repeat(300_000).as_bytes())
        .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        (sandbox.read("out.tsv"), sandbox.files()),
        ("earlier".into(), vec!["out.tsv".into()])
    );
}

#[test]
fn links_are_followed_and_pipes_written_directly() {
    let sandbox = Sandbox::new().with("log", "first\n");
    let count = "lanework count -s a --no-header";
    sandbox.prints(
        &format!(
            "mkdir in; ln -s ../real in/link; {count} -o in/link; test -L in/link && cat real"
        ),
        "a→1\n",
    );
    sandbox.prints(&format!("mkfifo pipe; {count} -o pipe & cat pipe; test -p pipe"), "a→1\n");
    sandbox.prints(&format!("{count} -o /dev/stdout >> log; cat log"), "first\na→1\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.fails("lanework count -s a -o /dev/full", "/dev/full: No space left on device");
    sandbox.fails("lanework find a -s a > /dev/full", "standard output: No space left on device");
}

/// A limit on the size of files fails a write midway, as a disk does that fills up.
#[test]
fn a_disk_that_fills_up_leaves_the_earlier_file() {
    let sandbox = Sandbox::busy().with("out.tsv", "earlier").with("out.tsv.gz", "earlier");
    let (files, limit) = (sandbox.files(), "trap '' XFSZ; ulimit -f 1;");
    for job in JOBS {
        for name in
            ["out.tsv", "out.tsv.gz"].into_iter().take(2 - usize::from(job.contains("paint")))
        {
            sandbox.fails(&format!("{limit} lanework {job} -o {name}"), "File too large");
            assert_eq!(
                (sandbox.read(name), sandbox.files()),
                ("earlier".into(), files.clone()),
                "{job}"
            );
        }
    }
    let spills = "seq 0 7 9000000 | lanework count --by int --memory 8M --temp-dir . --top 1";
    sandbox.fails(&format!("{limit} {spills}"), "File too large");
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_table_shows_the_controls_past_ascii() {
    let ran = Sandbox::new().run("lanework count -s '\u{9b}' --format table --no-header");
    assert!(ran.out.starts_with("\\xc2\\x9b  1"), "{ran:?}");
}

#[test]
fn a_closed_pipe_ends_the_program_silently() {
    let ran = Sandbox::new().run("yes | lanework find y --format bed | head -n 1");
    assert_eq!((&*ran.out, &*ran.err), ("-→0→1→y→0→.\n", ""));
}
