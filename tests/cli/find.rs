use crate::{Sandbox, skip};

fn sandbox() -> Sandbox {
    Sandbox::new()
        .with("a.fa", ">one first\nTTGAT\ntacaGG\n>two\nCCCC\n>three\nUGUAAUC")
        .with("b.fa", ">four\nGATTACA\n")
        .with("r.fq", "@r1\nGATTACA\n+\nIIIIIII\n@r2\nCC\n+r2\n@I\n")
        .with("p.faa", ">p\nMKLVELQPEF\n")
        .with("a.txt", "one fish\r\ntwo\r\nÉTÉ, Fish\r\nfish fish")
        .with("b.txt", "fish\n")
        .with("words.txt", "\u{feff}two\r\n\r\n  \r\nfish\r\ntwo\r\ncod")
        .with("primers.fa", ">fwd x\nGAT\nTR\n>same\nGATTR\n>fwd\nGATTR\n>c\ncccc\n")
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
fn many_patterns_and_errors() {
    let cases = [
        ("-e he -e she -e hers -e he -s ushers", "-→1→4→she→0→.\n-→2→4→he→0→.\n-→2→6→hers→0→.\n"),
        ("-c -f words.txt -e one a.txt b.txt", "one→1\ntwo→1\nfish→4\ncod→0\n"),
        ("-c -f - -i a.txt < words.txt", "two→1\nfish→4\ncod→0\n"),
        ("-c -e ab -e ba --no-overlap -s ababa", "ab→2\nba→0\n"),
        ("-c -f primers.fa a.fa", "fwd→2\nsame→2\nc→1\n"),
        ("-f primers.fa b.fa", "four→0→5→fwd→0→+\nfour→0→5→same→0→+\n"),
        ("TTGN --strand + -s '>a\nATTGCGTTGNAT'", "a→1→5→TTGN→0→+\na→6→10→TTGN→0→+\n"),
        ("GARTTG --mismatches 1 --strand + -s '>a\nTTGAATTCAA'", "a→2→8→GARTTG→1→+\n"),
        ("GATTTC --mismatches 1 --pam NGG a.fa", "one→2→11→GATTTC→1→+\n"),
        ("-k 1 GATACA a.fa", "one→2→9→GATACA→1→+\nthree→0→7→GATACA→1→-\n"),
        ("-k 1 café -s 'un cafe'", "-→3→7→café→1→.\n"),
        ("-k 1 --all-ends fish b.txt", "b.txt→0→3→fish→1→.\nb.txt→0→4→fish→0→.\n"),
        ("-k 1 twos a.txt", "a.txt→10→13→twos→1→.\n"),
        ("-k 1 MKVEL p.faa", "p→0→6→MKVEL→1→.\n"),
        ("-k 1 --lines -e dish -e ÉTE a.txt", "1:one fish\n3:ÉTÉ, Fish\n4:fish fish\n"),
    ];
    let sandbox = sandbox();
    for (arguments, rows) in cases {
        sandbox.prints(&format!("lanework find --no-header {arguments}"), rows);
    }
    sandbox.prints("printf ' CCCC \\n' | gzip | lanework find -cf - a.fa --no-header", "CCCC→1\n");
    let padded = sandbox.run("printf 'fish \\n' | lanework find -cf - a.txt --no-header");
    assert!(
        padded.out == "fish →1\n"
            && padded.err.contains("white space around the pattern 'fish ' on line 1")
    );
    assert!(sandbox.run("lanework find -f words.txt a.txt --stats").err.contains("Aho-Corasick"));
}

#[test]
fn the_ends_in_a_real_genome_are_the_known_ones() {
    let Some(data) = std::env::var_os("LANEWORK_TEST_DATA") else {
        return skip("the search in a real genome: LANEWORK_TEST_DATA is not set");
    };
    let folder = std::path::Path::new(&data).join("align");
    let table = std::fs::read_to_string(folder.join("expected-search.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 581);
    let genome = folder.join("genomes/MG1655-K12.fasta.gz");
    for search in rows.chunk_by(|a, b| a[..2] == b[..2]) {
        let ends: String = search.iter().map(|row| format!("{}→{}\n", row[2], row[3])).collect();
        let flags =
            format!("{} -k {} --all-ends --strand + --no-header", search[0][0], search[0][1]);
        for device in ["cpu"].into_iter().chain(lanework::Engine::cuda(0).map(|_| "cuda")) {
            let line = format!(
                "lanework find {flags} --device {device} {genome:?} | cut -f 3,5 | sort -n"
            );
            Sandbox::new().prints(&line, &ends);
        }
    }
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
        ("GATXACA a.fa", "a.fa is read as DNA: 'X', letter 4 of the pattern, is not an IUPAC code"),
        ("--strand - KL p.faa", "p.faa is read as protein: only DNA has a reverse strand"),
        ("--lines A a.fa", "a.fa is FASTA; use --records"),
        ("--records A a.txt", "a.txt is text; use --lines"),
        ("-v fish a.txt", "--lines"),
        ("-e fish -e '' a.txt", "the pattern '' is empty"),
        ("-f blank.txt a.txt", "blank.txt holds no pattern"),
        ("-f missing.txt a.txt", "missing.txt: No such file"),
        (
            "-f words.txt a.fa",
            "'o', letter 3 of the pattern 'two' on line 1 of words.txt, is not an IUPAC",
        ),
        ("-f bad.txt a.fa", "'X', letter 2 of the pattern 'AX' on line 4 of bad.txt"),
        ("-f hollow.fa a.fa", "the pattern 'b' on line 4 of hollow.fa is empty"),
        ("-f primers.fa -k 4 a.fa", "the pattern 'c' on line 8 of primers.fa has a length of 4"),
        (
            "-k 3 été a.txt",
            "the pattern has a length of 3, and the errors allowed, 3, must be fewer",
        ),
        ("-k 2 ab -s ''", "must be fewer"),
        ("-k 1 --mismatches 1 fish a.txt", "cannot be used with"),
        ("--pam NGG --pam-before TTTV ACGT a.fa", "cannot be used with"),
        ("--pam NGG --mismatches 1 fish a.txt", "only DNA has a PAM"),
        ("--all-ends fish a.txt", "--max-edits"),
        ("-f - < words.txt", "standard input can be read only once"),
        ("-f words.txt a.txt -o words.txt", "words.txt"),
        ("-e fish a.txt -s fish", "-s cannot be used with files"),
    ];
    let sandbox = sandbox()
        .with("blank.txt", "\n \r\n")
        .with("bad.txt", "AC\r\rGT\r\nAX\n")
        .with("hollow.fa", ">a\nAC\n\n>b\n>c\nGT\n");
    for (arguments, message) in cases {
        sandbox.fails(&format!("lanework find {arguments}"), message);
    }
}

#[test]
fn likely_slips_get_a_note() {
    let sandbox = Sandbox::new().with("p.fa", ">p\nGATTA\n").with("two.fa", ">a\nA\n>b\nGATTACA\n");
    for (line, note) in [
        ("find p.fa two.fa", "-f reads patterns"),
        ("distance -s '>a\nA\n>b\nGATTACA' -s '>b\nGATTACA\n>a\nA'", "--all-pairs --top 1"),
    ] {
        let ran = sandbox.run(&format!("lanework {line}"));
        assert!(ran.err.contains(note), "{line}: {ran:?}");
    }
    for line in ["find -f p.fa two.fa --records -o a.txt", "find a -s '# Title\n> a quote\nwords'"]
    {
        let ran = sandbox.run(&format!("lanework {line}"));
        assert_eq!((ran.code, &*ran.err), (Some(0), ""), "{line}");
    }
}
