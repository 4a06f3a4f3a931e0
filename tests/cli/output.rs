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
    sandbox.fails("yes | lanework count --format bed", "only as table, tsv, csv or jsonl");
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
    for name in ["/dev/stdout", "/dev/fd/1"] {
        sandbox.prints(
            &format!("(echo first; {count} -o {name}; echo last) > log; cat log"),
            "first\na→1\nlast\n",
        );
    }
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
    let sandbox = Sandbox::busy().with("out", "earlier").with("out.gz", "earlier");
    let (files, limit) = (sandbox.files(), "trap '' XFSZ; ulimit -f 1;");
    for job in JOBS {
        for name in ["out", "out.gz"].into_iter().take(2 - usize::from(job.contains("paint"))) {
            sandbox.fails(&format!("{limit} lanework {job} --force -o {name}"), "File too large");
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

#[test]
fn the_first_input_of_a_glob_is_not_replaced() {
    let fastq = "@r\nAC\n+\nII\n";
    let sandbox = Sandbox::new()
        .with("a.log", "ERROR a\n")
        .with("B.log", "ERROR b\n")
        .with("app.out", "ERROR c\n")
        .with("app.out.1", "ERROR d\n")
        .with("1.fq", fastq)
        .with("2.fq", fastq);
    sandbox.prints("gzip -k 1.fq B.log", "");
    for line in [
        "find ERROR -o app.out*",
        "find ERROR -o *.gz",
        "find -e a.log -o a.log B.log",
        "find ERROR -o *.log",
        "find ERROR -o a.log B.log",
        "find AC --records -o *.fq",
        "count -o ./*.log",
    ] {
        sandbox.fails(&format!("lanework {line}"), "looks like the first input of a glob; --force");
    }
    assert_eq!(
        [sandbox.read("a.log"), sandbox.read("B.log"), sandbox.read("1.fq")],
        ["ERROR a\n", "ERROR b\n", fastq]
    );
    for line in [
        "find AC --records -o kept.fq 1.fq 2.fq",
        "find AC --records 1.fq -o 0.fq",
        "find ERROR -o 0.tsv a.log",
        "find ERROR -o 0.tsv.gz B.log.gz",
    ] {
        sandbox.prints(&format!("lanework {line} && lanework {line}"), "");
    }
    sandbox.prints("lanework find ERROR --lines --force -o a.log B.log; cat a.log", "1:ERROR b\n");
}

#[test]
fn standard_output_is_not_read_again() {
    let sandbox = Sandbox::new().with("log", "a\n");
    sandbox.fails("lanework find a --lines log >> log", "log is both an input and the output");
    sandbox.fails("lanework find a --lines < log >> log", "is both an input and the output");
    sandbox.prints("lanework find -q a log >> log && cat log", "a\n");
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_a_read_only_one_stays() {
    let (sandbox, count) =
        (Sandbox::new().with("out", "earlier"), "lanework count -s a --no-header");
    sandbox.fails(&format!("chmod 444 out; {count} -o out"), "out: the file is read-only");
    assert_eq!(sandbox.read("out"), "earlier");

    // Only root can give a file away, and not every system has ACLs.
    let set = "chmod 640 out; chown 12:34 out; setfacl -m u:56:r out; setfacl -d -m u:78:rw .";
    if !sandbox.run(&format!("{set}; getfacl -n out")).out.contains("user:56:r") {
        crate::skip("the test of ACLs: setfacl is missing, or this file system has none");
    }
    let about = "ls -ln out | cut -d ' ' -f 1,3,4; getfacl -n out";
    let before = sandbox.run(about).out;
    sandbox.prints(&format!("{count} -o out; cat out"), "a→1\n");
    assert_eq!(sandbox.run(about).out, before);
    sandbox.prints(&format!("{count} -o {0}; cat {0}", "n".repeat(250)), "a→1\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_chart_and_its_rows_appear_together() {
    let sandbox = Sandbox::new().with("chart.svg", "earlier");
    for job in ["count -s AC", "count -s AC --kmers 1 --spectrum"] {
        sandbox.fails(&format!("lanework {job} --plot chart.svg -o /dev/full"), "No space left");
        assert_eq!((sandbox.read("chart.svg"), sandbox.files().len()), ("earlier".into(), 1));
    }
    sandbox.prints(
        "(sleep 0.2; echo a) | lanework count --plot chart.svg | true; head -c 1 chart.svg",
        "<",
    );
}

#[test]
fn a_name_gets_the_format_that_it_promises_or_a_refusal() {
    let sandbox =
        Sandbox::new().with("r.fq", "@r 1\r\nAC\r\nGG\r\n+\r\n+III\r\n").with("r.fa", ">r\nAC\n");
    for (line, message) in [
        (
            "align r.fa r.fq -o x.cram",
            "x.cram: the name promises cram, but the output would be paf",
        ),
        ("count r.fa -o x.csv --format tsv", "promises csv, but the output would be tsv"),
        ("count r.fa -o x.json", "JSON lines go into .jsonl"),
        ("count r.fa -o x.parquet.gz", "promises parquet"),
        ("find AC r.fa -o x.fa", "`find --records` writes records"),
        ("find AC r.fa --records -o x.fq", "promises fastq, but the output would be fasta"),
        ("find AC r.fa --records -o x.tsv", "promises tsv"),
        ("find a -s a --lines -o x.fa", "promises fasta"),
    ] {
        sandbox.fails(&format!("lanework {line}"), message);
    }
    assert_eq!(sandbox.files().len(), 2);
    sandbox
        .prints("lanework find CG r.fq --records -o x.fa.bgz; gzip -dc < x.fa.bgz", ">r 1\nACGG\n");
    assert_eq!(std::fs::read(sandbox.path("x.fa.bgz")).unwrap()[12..14], *b"BC");
}

#[test]
fn csv_is_quoted_and_never_a_formula() {
    let names = ["=1+1", "@a", "+b", "-c", "-", "-1.5", "-inf", "a,b", "a\"b", "a\\b"];
    let cells =
        ["'=1+1", "'@a", "'+b", "'-c", "-", "-1.5", "'-inf", "\"a,b\"", "\"a\"\"b\"", "a\\b"];
    let sandbox = Sandbox::new().with("in.fa", names.map(|name| format!(">{name}\nGT\n")).concat());
    let rows = cells.map(|cell| format!("{cell},0,2,AC,0,-\n")).concat();
    sandbox.prints(
        "lanework find AC in.fa -o x.csv; cat x.csv",
        &format!("name,start,end,pattern,errors,strand\n{rows}"),
    );
    sandbox.prints("lanework find AC in.fa --no-header | head -n 1", "=1+1→0→2→AC→0→-\n");
    sandbox.prints("lanework runs -s '[-2 -1]' --format csv --no-header", "0,1,-2,-1,2\n");
    let sandbox = Sandbox::busy();
    for job in JOBS.into_iter().filter(|job| !job.contains("paint")) {
        let tsv = sandbox.run(&format!("lanework {job} --format tsv")).out;
        sandbox.prints(&format!("lanework {job} --format csv"), &tsv.replace('→', ","));
    }
}

#[test]
fn a_file_that_is_synced_as_it_grows_is_whole() {
    let copy = "lanework find x -v --lines lines -o copy && cut -d : -f 2 copy | cmp - lines";
    Sandbox::new().with("lines", format!("{}\n", "a".repeat(999)).repeat(80_000)).prints(copy, "");
}
