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
    sandbox.fails("lanework count -s a --per-record --by byte", "--per-record counts by base");
    sandbox.fails("lanework count -s a --format bed", "only as table, tsv or jsonl");
    sandbox.fails("lanework count -s a --plot chart.png", "must end in .svg");
}
