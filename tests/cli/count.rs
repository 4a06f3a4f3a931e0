use crate::Sandbox;

#[test]
fn by_char_byte_and_base() {
    let sandbox = Sandbox::new()
        .with("odd.txt", b"\xef\xbb\xbf\xff\xc3\xa9\t\\\x1b\x7f\r\n")
        .with("a.fa", ">a\nACgu\nn-\n>b\n\n>c d\nNN\n");
    let cases = [
        ("-s aabbcd", "a→2\nb→2\nc→1\nd→1\n"),
        ("-s ab -s bc", "a→1\nb→2\nc→1\n"),
        ("-s dccbba --top 3", "b→2\nc→2\na→1\n"),
        ("odd.txt", "\\t→1\n\\n→1\n\\r→1\n\\x1b→1\n\\\\→1\n\\x7f→1\né→1\n\\xff→1\n"),
        ("odd.txt --by byte --top 20 | tail -n 2", "239→1\n255→1\n"),
        ("-s aé --as raw", "97→1\n169→1\n195→1\n"),
        ("a.fa", "-→1\nA→1\nC→1\nG→1\nN→3\nU→1\n"),
        ("a.fa --case-sensitive", "-→1\nA→1\nC→1\nN→2\ng→1\nn→1\nu→1\n"),
        ("a.fa --by char --top 1", "\\n→7\n"),
        ("a.fa --per-record", "a→6→1→1→1→1→1→1→0.5000\nb→0→0→0→0→0→0→0→\nc→2→0→0→0→0→2→0→\n"),
        ("a.fa --per-record --case-sensitive | head -n 1", "a→6→1→1→0→0→0→4→0.5000\n"),
    ];
    for (arguments, rows) in cases {
        sandbox.prints(&format!("lanework count --no-header {arguments}"), rows);
    }
    sandbox.prints("lanework count -s ''", "symbol→count\n");
    sandbox.prints("lanework count -s '' --per-record", "name→length→A→C→G→T→N→other→gc\n");
}

#[test]
fn as_json_and_as_a_table() {
    let sandbox = Sandbox::new().with("odd.txt", b"\"\xff").with("a.fa", ">a\nN\n");
    let json = "{\"symbol\":\"\\\"\",\"count\":1}\n{\"symbol\":\"\\\\xff\",\"count\":1}\n";
    sandbox.prints("lanework count odd.txt --format jsonl", json);
    sandbox.prints("lanework count -s a --by byte --format jsonl", "{\"symbol\":97,\"count\":1}\n");
    let json = r#"{"name":"a","length":1,"A":0,"C":0,"G":0,"T":0,"N":1,"other":0,"gc":null}"#;
    sandbox.prints("lanework count a.fa --per-record --format jsonl", &format!("{json}\n"));

    let (long, short) = ("█".repeat(40), "█".repeat(10));
    let table = format!(
        "symbol  count   share\na           4  80.00%  {long}\n漢          1  20.00%  {short}\n"
    );
    sandbox.prints("lanework count -s aaaa漢 --format table", &table);
}

#[test]
fn a_chart_keeps_symbols_as_text() {
    let sandbox = Sandbox::new().with("odd.txt", "<&\x01\u{ffff}");
    sandbox.prints("lanework count odd.txt --plot chart.svg --top 4 | wc -l | tr -d ' '", "5\n");
    let chart = sandbox.read("chart.svg");
    for label in ["&lt;", "&amp;", "\\x01", "U+FFFF"] {
        assert!(chart.contains(&format!(">{label}</text><rect")), "{label} in {chart}");
    }
}

#[test]
fn flags_that_do_not_fit_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        "lanework count -s ACGT --by base",
        "inline text is text; bases are counted in FASTA",
    );
    sandbox.fails("lanework count -s ACGT --per-record", "bases are counted in FASTA");
    sandbox.fails("lanework count -s a --per-record --by byte", "count by base");
    sandbox.fails("lanework count -s a --format bed", "only as table, tsv, csv or jsonl");
    sandbox.fails("lanework count -s a --plot chart.png", "must end in .svg");
}

#[test]
fn integers_are_counted_in_numerical_order() {
    let sandbox = Sandbox::new().with("ages.csv", "name,age\na,10\nb,9\nc,10\n");
    sandbox.prints("lanework count --by int -s '10 -2 9 10'", "symbol→count\n-2→1\n9→1\n10→2\n");
    sandbox.prints(
        "lanework count ages.csv ages.csv --column age --min-count 3 --format jsonl",
        "{\"symbol\":10,\"count\":4}\n",
    );
    sandbox.prints(
        "lanework count --by int -s '18446744073709551615 1' --no-header",
        "1→1\n18446744073709551615→1\n",
    );
    sandbox.fails("lanework count ages.csv --by char --column age", "for a count by int");
    sandbox
        .fails("seq 1001 | lanework count --by int --plot all.svg", "keep up to 1000 with --top");
}

#[test]
fn kmers_and_their_spectrum() {
    let sandbox = Sandbox::new().with("reads.fa", ">one\nAAa\nUT\n>two\nTTNCC\n");
    sandbox.prints("lanework count reads.fa --kmers 2", "symbol→count\nAA→4\nAT→1\nCC→1\n");
    sandbox.prints(
        "lanework count reads.fa --kmers 2 --forward-only --top 2 --no-header",
        "AA→2\nTT→2\n",
    );
    sandbox.prints(
        "lanework count reads.fa --kmers 2 --spectrum --plot chart.svg",
        "count→kmers\n1→2\n4→1\n",
    );
    assert_eq!(sandbox.read("chart.svg").matches("<circle").count(), 2);
    assert!(sandbox.run("lanework count --kmers 2 -s 'the cat'").err.contains("is not DNA"));
    sandbox.fails("lanework count reads.fa --kmers 33", "33 is not in 1..=32");
    sandbox.fails("lanework count reads.fa --kmers 2 --temp-dir missing", "missing is no folder");
}

#[test]
fn kmers_from_a_pipe_spill_and_give_the_same_rows() {
    let mut random = fastrand::Rng::with_seed(1);
    let bases: Vec<u8> = (0..700_000).map(|_| b"ACGT"[random.usize(..4)]).collect();
    let sandbox =
        Sandbox::new().with("genome.fa", [b">x\n", &bases[..], &bases[..300_000]].concat());
    let whole = sandbox.run("lanework count genome.fa --kmers 21").out;
    assert!(whole.lines().filter(|row| row.ends_with("→2")).count().abs_diff(300_000) < 30);
    let spilled =
        sandbox.run("cat genome.fa | lanework count --kmers 21 --memory 8M --temp-dir . --stats");
    assert!(spilled.out == whole && spilled.err.contains("merge"), "{}", spilled.err);
    assert_eq!(sandbox.files(), ["genome.fa"]);
    sandbox.fails(
        "TMPDIR=missing lanework count genome.fa --kmers 21 --memory 8M",
        "a temporary file in missing",
    );
}

#[test]
fn a_summary_has_a_row_for_each_file_of_any_kind() {
    let sandbox = Sandbox::new()
        .with("p.fa", ">p\nMKLVEEF\n")
        .with("empty.fq", "")
        .with("new.fq", "@a\nGCAT\n+\n#5>I\n@b\nGG\n+\nII\n")
        .with("old.fq", "@a\nGCAT\n+\nBT]h\n@b\nGG\n+\nhh\n");
    let reads = "→2→6→2→3.0000→4→4→0.6667→0.8333→0.5000\n";
    sandbox.prints("lanework find N --records new.fq -o new.bam", "");
    let ran =
        sandbox.run("lanework count --summary --no-header p.fa empty.fq new.fq new.bam old.fq");
    let others = "p.fa→1→7→7→7.0000→7→7→→→\nempty.fq→0→0→0→→0→0→→→\n";
    assert_eq!(ran.out, format!("{others}new.fq{reads}new.bam{reads}old.fq{reads}"));
    assert_eq!(ran.err, "lanework: note: the qualities of old.fq are read as Phred+64\n");
    sandbox.fails("lanework count --summary -s words", "is text");
}

#[test]
fn windows_are_drawn_in_a_bounded_number_of_points() {
    let genome = format!(">a<b\n{}{}{}\n", "GC".repeat(2000), "N".repeat(1000), "AT".repeat(2500));
    let sandbox = Sandbox::new().with("g.fa", genome);
    sandbox.prints("lanework count --per-record --window 2 g.fa --plot gc.svg | wc -l", "5001\n");
    let svg = sandbox.read("gc.svg");
    for part in ["GC in windows of 16 letters", ">a&lt;b<", "M0.5 -360.0h0L", " -0.0h0L"] {
        assert!(svg.contains(part), "{part} is not in {svg}");
    }
    sandbox.fails("lanework count --per-record --window 0 g.fa", "--window must be at least 1");
    sandbox.fails("lanework count --per-record g.fa --plot gc.svg", "needs --window");
}

#[test]
fn lines_words_and_values_are_counted_as_they_were_saved() {
    let sandbox = Sandbox::new()
        .with("a.csv", "\u{feff}id;City\r\n1;Oslo\r\n  \r\n2;\"a;\r\nb\"\r\n3;\r\n4;OSLO")
        .with("latin.txt", b"caf\xe9 au lait\n")
        .with("short.csv", "a,b\n1,2\n1,2,3\n");
    let values = "lanework count --no-header --by value a.csv";
    sandbox.prints(&format!("{values} --column city"), "→1\nOSLO→1\nOslo→1\na;\\nb→1\n");
    sandbox.prints(&format!("{values} a.csv --column 2 -i --top 1"), "oslo→4\n");
    sandbox.prints(
        "printf 'b\\r\\n\\nb\\nc\\r' | lanework count --no-header --by line",
        "→1\nb→2\nc\\r→1\n",
    );
    sandbox.prints(
        "lanework count --no-header --by word --encoding latin1 --top 2 latin.txt",
        "au→1\ncafé→1\n",
    );
    sandbox.prints(
        "lanework count --by word -s '<a> b' --plot w.svg -o w.tsv && grep -c '>a</text>' w.svg",
        "1\n",
    );
    sandbox.prints(
        "printf 'Report\\n\\nid,x\\n1,a\\n' | lanework count --no-header --by value --column x",
        "a→1\n",
    );
    sandbox.fails("lanework count --by word latin.txt", "not UTF-8");
    sandbox.fails("printf 'PK\\003\\004\\000\\001' | lanework count --by line", "zip");
    sandbox.fails("lanework count --by value --column b short.csv", "line 3: this row has 3 cells");
    let first = "lanework count --no-header --by value --column 1";
    sandbox.fails(&format!("printf 'x,5\\nx,2\\n' | {first}"), "'x', which looks like a value");
    sandbox.fails(&format!("printf 'x,1\\ny,2\\n' | {first}"), "'1', which looks like a value");
    sandbox.prints(&format!("printf '0,1\\na,b\\n' | {first}"), "b→1\n");
    sandbox.fails(values, "--by value needs --column");
    sandbox.fails(&format!("{values} --column town"), "there is no column 'town'");
    sandbox.fails("lanework count -i a.csv", "is for lines, words and values");
    sandbox.fails(
        "yes | tr -d '\\n' | lanework count --by line --memory 16M",
        "a line must be held whole",
    );
}
