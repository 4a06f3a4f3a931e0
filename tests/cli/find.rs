use crate::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new()
        .with("a.fa", ">one first\nTTGAT\ntacaGG\n>two\nCCCC\n>three\nUGUAAUC")
        .with("b.fa", ">four\nGATTACA\n")
        .with("r.fq", "@r1\nGATTACA\n+\nIIIIIII\n@r2\nCC\n+r2\n@I\n")
        .with("p.faa", ">p\nMKLVELQPEF\n")
        .with("a.txt", "one fish\r\ntwo\r\nÉTÉ, Fish\r\nfish fish")
        .with("b.txt", "fish\n")
}

#[test]
fn hits_as_rows() {
    let cases = [
        ("AA -s AAAA", "-→0→2→AA→0→.\n-→1→3→AA→0→.\n-→2→4→AA→0→.\n"),
        ("AA -s AAAA --no-overlap", "-→0→2→AA→0→.\n-→2→4→AA→0→.\n"),
        ("GATTACA a.fa", "one→2→9→GATTACA→0→+\nthree→0→7→GATTACA→0→-\n"),
        ("gattaca a.fa --strand -", "three→0→7→gattaca→0→-\n"),
        ("GATtaca a.fa --case-sensitive", "one→2→9→GATtaca→0→+\n"),
        ("GATTACA a.fa b.fa --strand +", "one→2→9→GATTACA→0→+→a.fa\nfour→0→7→GATTACA→0→+→b.fa\n"),
        ("GATTACA b.fa a.fa --format bed -m 2", "four→0→7→GATTACA→0→+\none→2→9→GATTACA→0→+\n"),
        ("TAAT - < r.fq", "r1→1→5→TAAT→0→-\n"),
        ("elq p.faa", "p→4→7→elq→0→.\n"),
        ("-i été a.txt", "a.txt→15→20→été→0→.\n"),
        ("'\t\\' -s 'a\t\\'", "-→1→3→\\t\\\\→0→.\n"),
        ("-c fish a.txt b.txt", "fish→4\n"),
        ("-c -m 2 fish a.txt b.txt", "fish→2\n"),
        ("-q fish a.txt", ""),
    ];
    let sandbox = sandbox();
    for (arguments, rows) in cases {
        sandbox.prints(&format!("lanework find --no-header {arguments}"), rows);
    }
    let json = r#"{"name":"b.txt","start":0,"end":4,"pattern":"fish","errors":0,"strand":"."}"#;
    sandbox.prints("lanework find fish b.txt --format jsonl", &format!("{json}\n"));
}

#[test]
fn lines_and_records() {
    let cases = [
        ("--lines fish a.txt", "1:one fish\n4:fish fish\n"),
        ("--lines -i -m 2 fish a.txt", "1:one fish\n3:ÉTÉ, Fish\n"),
        ("--lines -v fish a.txt", "2:two\n3:ÉTÉ, Fish\n"),
        ("--lines fish b.txt a.txt", "b.txt:1:fish\na.txt:1:one fish\na.txt:4:fish fish\n"),
        ("--records GATTACA a.fa", ">one first\nTTGAT\ntacaGG\n>three\nUGUAAUC\n"),
        ("--records -v GATTACA r.fq", "@r2\nCC\n+r2\n@I\n"),
    ];
    let sandbox = sandbox();
    for (arguments, text) in cases {
        sandbox.prints(&format!("lanework find {arguments}"), text);
    }
}

#[test]
fn the_table_shows_lines_and_context() {
    let table = "\
name   start  end  pattern  errors  strand  line  context
a.txt     22   26  Fish          0  .          3             ÉTÉ, [Fish]
";
    sandbox().prints("lanework find Fish a.txt --format table", table);
}

#[test]
fn finding_nothing_exits_with_1() {
    let cases = [
        ("GGCC a.fa", "name→start→end→pattern→errors→strand\n"),
        ("-c cod a.txt", "pattern→count\ncod→0\n"),
        ("-q cod a.txt", ""),
        ("-q -v --lines fish b.txt", ""),
        ("--lines fish -s ''", ""),
    ];
    let sandbox = sandbox();
    for (arguments, text) in cases {
        let ran = sandbox.run(&format!("lanework find {arguments}"));
        assert_eq!((ran.code, &*ran.out), (Some(1), text), "{arguments}");
    }
}

#[test]
fn a_palindrome_hits_twice_and_gets_a_note() {
    let sandbox = Sandbox::new().with("a.fa", ">a\nTTGAATTCAA\n");
    let ran = sandbox.run("lanework find GAATTC a.fa --format bed");
    assert_eq!(ran.out, "a→2→8→GAATTC→0→+\na→2→8→GAATTC→0→-\n");
    assert_eq!(ran.err.matches("note: the pattern is its own reverse complement").count(), 1);
    assert_eq!(sandbox.run("lanework find GAATTC a.fa --strand +").err, "");
}

#[test]
fn the_first_hit_ends_an_endless_stream() {
    Sandbox::new()
        .prints("yes | lanework find -q y && yes | lanework find -m 1 --lines y", "1:y\n");
}

#[test]
fn searches_that_cannot_be_meant_are_refused() {
    let cases = [
        ("'' a.txt", "the pattern is empty"),
        ("GATXACA a.fa", "a.fa is read as DNA: 'X', letter 4 of the pattern, is not a DNA base"),
        ("--strand - KL p.faa", "p.faa is read as protein: only DNA has a reverse strand"),
        ("--lines A a.fa", "a.fa is FASTA; use --records"),
        ("--records A a.txt", "a.txt is text; use --lines"),
        ("-v fish a.txt", "--lines"),
    ];
    let sandbox = sandbox();
    for (arguments, message) in cases {
        sandbox.fails(&format!("lanework find {arguments}"), message);
    }
}
