//! Folders, lists of files, and bad files among good ones.

use crate::Sandbox;

const LINES: &str = "lanework find cat --lines";

fn tree() -> Sandbox {
    let names = ["d/b.txt", "d/a/z.txt", "d/a.log", "d/.hidden", "d/.git/config", "elsewhere"];
    let sandbox = names.into_iter().fold(Sandbox::new(), |all, name| all.with(name, "cat\n"));
    sandbox.with("d/.gitignore", "*\n").with("d/program", "cat\0\x01\x02".repeat(100))
}

#[test]
fn a_folder_is_read_in_the_order_of_its_names() {
    let sandbox = tree();
    let make = "ln -s ../elsewhere d/link && ln -s .. d/up && mkfifo d/pipe && gzip -k d/program";
    let ran = sandbox.run(&format!("{make} && {LINES} d"));
    assert_eq!(ran.out, "d/a/z.txt:1:cat\nd/a.log:1:cat\nd/b.txt:1:cat\nd/link:1:cat\n");
    assert!(ran.code == Some(0) && ran.err.contains("2 binary files were left out"), "{ran:?}");
    assert!(ran.err.contains("1 link to a folder was not followed"), "{ran:?}");
    sandbox.prints("lanework count d --no-header --top 1", "\\n→4\n");
    sandbox.prints(&format!("{LINES} d/up/d/a"), "d/up/d/a/z.txt:1:cat\n");
}

#[test]
fn globs_and_hidden_pick_the_files() {
    for (flags, names) in [
        ("--hidden", "d/.git/config d/.hidden d/a/z.txt d/a.log d/b.txt"),
        ("--glob '*'", "d/a/z.txt d/a.log d/b.txt"),
        ("--glob '*.txt'", "d/a/z.txt d/b.txt"),
        ("--glob '*.{log,txt}' --glob '!a'", "d/a.log d/b.txt"),
        ("--glob 'a/*'", "d/a/z.txt"),
        ("--as text", "d/a/z.txt d/a.log d/b.txt"),
    ] {
        let lines = String::from_iter(names.split(' ').map(|name| format!("{name}:1:cat\n")));
        tree().prints(&format!("{LINES} d {flags}"), &lines);
    }
    tree().prints("lanework find cat -c --no-header d --as raw", "cat→103\n");
}

#[test]
fn a_command_does_not_read_its_own_outputs() {
    let sandbox = tree();
    for _ in 0..2 {
        sandbox.prints(&format!("{LINES} d --hidden -o d/found && wc -l < d/found"), "5\n");
    }
    sandbox
        .prints(&format!("{LINES} d/a > d/a/zz && cat d/a/zz && rm d/a/zz"), "d/a/z.txt:1:cat\n");
    for _ in 0..2 {
        sandbox.prints("lanework count d/a --top 1 -o d/a/n.tsv --plot d/a/n.svg", "");
        assert_eq!(sandbox.read("d/a/n.tsv"), "symbol→count\n\\n→1\n");
    }
}

#[test]
fn an_output_does_not_replace_what_looks_like_an_input() {
    let (one, other) = (">1\nACGT\n>2\nGGGG\n", ">1\nACGT\n");
    let sandbox = tree().with("r/a.fa", one).with("r/b.fasta", other);
    let (records, lost) = ("lanework find ACG --records r", "would be replaced unread");
    sandbox.fails(&format!("{records} -o r/a.fa"), lost);
    sandbox.fails("lanework find TTT --records r -o r/b.fasta", lost);
    assert_eq!([sandbox.read("r/a.fa"), sandbox.read("r/b.fasta")], [one, other]);
    for job in [LINES, "lanework count", "lanework find cat"] {
        sandbox.fails(&format!("{job} d -o d/a/z.txt"), lost);
    }
    assert_eq!(sandbox.read("d/a/z.txt"), "cat\n");
    let logs = tree().with("l/app.log", "cat").with("l/app.log.1", "cat");
    let logs = logs.with("l/list", "l/app.log\tlive\n");
    for output in ["l/app.log", "l/list"] {
        logs.fails(&format!("{LINES} l -o {output}"), lost);
    }
    for (name, pets) in
        [("l/pets.csv", "id,pet\n1,cat\n"), ("l/pets.jsonl", "{\"symbol\":\"cat\"}\n")]
    {
        let logs = tree().with("l/app.log", "cat").with(name, pets);
        logs.fails(&format!("lanework count l -o {name}"), lost);
        assert_eq!(logs.read(name), pets);
        let jobs = ["char", "word"].map(|by| format!("lanework count --by {by} l -o {name}"));
        logs.prints(&format!("rm {name} && {} && grep -c cat {name}", jobs.join(" && ")), "1\n");
    }
    let (table, object) = ("symbol,count\ncat,1\n", "{\"symbol\":\"cat\",\"count\":1}\n");
    for (extension, rows, next_rows) in [
        ("csv", table, table),
        ("csv", table, "symbol,count\r\ndog,2\r\n"),
        ("csv", table, "\u{feff}\"Symbol\";\"Count\"\ndog;2\n"),
        ("jsonl", object, object),
        ("jsonl", object, "\u{feff}{\"count\": 2, \"symbol\": \"dog\"}\r\n"),
    ] {
        let [jan, feb] = ["jan", "feb"].map(|month| format!("m/{month}.{extension}"));
        let months = tree().with(&jan, rows).with(&feb, next_rows);
        months.fails(&format!("lanework count --by word m -o {jan}"), lost);
        assert_eq!(months.read(&jan), rows);
    }

    // Earlier results are told by their content, their header, or the name that they start with.
    let twice = format!("{records} -o r/kept.fa.gz && {records} -o r/kept.fa.gz");
    sandbox.prints(&format!("{twice} && gzip -dc r/kept.fa.gz"), &other.repeat(2));
    sandbox.fails("lanework find GGG --records r -o r/kept.fa.gz", lost);
    sandbox.prints("lanework find GGG --records r -o r/kept.fa.gz --glob '!kept*'", "");
    for flags in ["--lines", "-c"] {
        let jobs =
            ["cat", "at"].map(|word| format!("lanework find {word} {flags} d/a -o d/a/n.txt"));
        sandbox.prints(&format!("{} && rm d/a/n.txt", jobs.join(" && ")), "");
    }
}

#[test]
fn a_folder_with_nothing_or_with_mixed_kinds_is_refused() {
    let sandbox = tree().with("only/.hidden", "cat");
    sandbox
        .fails(&format!("{LINES} d only"), "only holds no file to read; hidden ones need --hidden");
    sandbox.fails(&format!("{LINES} d --glob '*.fa'"), "d holds no file to read that --glob picks");
    sandbox.fails(&format!("{LINES} d --glob program"), "every file is binary");
    sandbox.fails(&format!("{LINES} d --glob '[a'"), "--glob: ");
    sandbox.fails(&format!("{LINES} d --glob '#a'"), "d holds no file to read that --glob picks");
    sandbox.fails(&format!("{LINES} d --glob ''"), "--glob is empty");

    // Past the files that are looked at first, and under no telling name.
    let sandbox = (10..50).fold(sandbox, |all, name| all.with(&format!("d/m{name}.txt"), "dog\n"));
    let sandbox = sandbox.with("d/z.txt", ">one\nGATTACA\n");
    for command in ["find cat -c", "count"] {
        let advice = "d/z.txt is FASTA; pick files with --glob, or read them all with --as text";
        sandbox.fails(&format!("lanework {command} d"), advice);
    }
    sandbox.prints("lanework find '>one' -c --no-header d --as text", ">one→1\n");
}

#[test]
fn a_list_names_files_however_it_was_saved() {
    let utf16 = "\u{feff}elsewhere\r\nd/a\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let lists = ["elsewhere\nd/a", "\u{feff}elsewhere\r\n\r\nd/a\r\n", "elsewhere\0d/a\0"];
    for list in lists.map(Vec::from).into_iter().chain([utf16.collect()]) {
        let (sandbox, lines) = (tree().with("list", list), "elsewhere:1:cat\nd/a/z.txt:1:cat\n");
        sandbox.prints(&format!("{LINES} --files-from list"), lines);
        sandbox.prints(&format!("{LINES} --files-from - < list"), lines);
        sandbox
            .fails(&format!("{LINES} --files-from list -o list"), "both an input and the output");
        sandbox.fails(
            &format!("{LINES} --files-from list -o elsewhere"),
            "both an input and the output",
        );
    }
    tree().fails(&format!("{LINES} --files-from /dev/null"), "/dev/null names no file");
    tree().fails(&format!("{LINES} - --files-from -"), "standard input can be read only once");
    let many = "seq 100000 | lanework count --files-from - --memory 8M";
    tree().fails(many, "the names of so many files take more than a quarter of --memory");
}

#[test]
fn a_search_goes_on_after_a_bad_file_and_then_fails() {
    let sandbox = tree().with("kept", "old");
    let inputs = "gone d/b.txt d/program cut.gz elsewhere";
    let ran = sandbox.run(&format!("gzip < elsewhere | head -c 12 > cut.gz; {LINES} {inputs}"));
    assert_eq!((ran.code, &*ran.out), (Some(2), "d/b.txt:1:cat\nelsewhere:1:cat\n"));
    let errors = ["gone: No such file", "d/program is binary", "cut.gz: byte"];
    assert_eq!(ran.err.lines().count(), errors.len(), "{ran:?}");
    for (line, error) in ran.err.lines().zip(errors) {
        assert!(line.starts_with(&format!("lanework: {error}")), "{ran:?}");
    }
    assert_eq!(sandbox.run("lanework find cat -c --no-header gone elsewhere").out, "cat→1\n");
    sandbox.fails(&format!("{LINES} {inputs} -o kept"), "gone: No such file");
    assert_eq!(sandbox.read("kept"), "old");
    sandbox.fails(&format!("ln -s nowhere d/dangling; {LINES} d"), "d/dangling: No such file");
    assert_eq!(sandbox.run("lanework count elsewhere gone").out, "");
}

#[test]
fn the_shards_of_a_folder_join() {
    let line = |name: usize| format!("cat {name}\n").repeat(name * name);
    let sandbox = (1..40).fold(tree(), |all, name| all.with(&format!("d/{name}"), line(name)));
    let shards = format!("for i in 1 2 3 4 5; do {LINES} d --shard $i/5; done");
    sandbox.prints(&shards, &sandbox.run(&format!("{LINES} d")).out);
}

#[test]
fn shards_do_not_write_into_the_folder_that_they_read() {
    let sandbox = tree();
    for output in ["-o d/a/part", "-o d/up/d/part", "> d/shown"] {
        let shard = format!("ln -sfn .. d/up; {LINES} d --shard 1/2 {output}");
        sandbox.fails(&shard, "the shards of d would read each other's outputs");
    }
    for apart in ["-o part", "-o d/.part", "-o d/part --glob '*.txt'", "-o d/a/part --glob '!a'"] {
        sandbox.prints(&format!("{LINES} d --shard 1/2 {apart}"), "");
    }
}

#[test]
fn a_damaged_input_in_a_folder_is_not_left_out_as_binary() {
    let junk = "\0\x01\x02x".repeat(100);
    for flags in ["", "--as text"] {
        let ran = tree().with("d/old.log.gz", &junk).run(&format!("{LINES} d {flags}"));
        assert!(ran.code == Some(2) && ran.err.contains("d/old.log.gz is damaged"), "{ran:?}");
        assert!(ran.err.contains("1 binary file was left out"), "{ran:?}");
    }
    let sandbox = Sandbox::new().with("d/a.fa", ">a\nGATTACA\n").with("d/b.fa", &junk);
    sandbox.fails("lanework find -c GATTACA d", "d/b.fa: line 1");
}
