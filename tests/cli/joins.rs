//! Metrics, similarities, tables and clusters.

use crate::Sandbox;

const PEOPLE: &str =
    "id,name,n\n1,\"Meyer, Jo\",2\n2,,5\n\n3,MEIER JO,1\n4,\"Meier, Jo\",3\n5,,1\n";

fn rows(sandbox: &Sandbox, line: &str) -> String {
    let ran = sandbox.run(&format!("lanework {line} --no-header"));
    assert_eq!((ran.code, &*ran.err), (Some(0), ""), "{line}");
    ran.out
}

#[test]
fn a_table_is_read_however_it_was_saved() {
    let quoted =
        |delimiter: &str| PEOPLE.replace(", ", "\0").replace(',', delimiter).replace('\0', ", ");
    let utf16 = quoted("\t")
        .replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<u8>>();
    let forms: [Vec<u8>; 7] = [
        PEOPLE.into(),
        format!("\u{feff}{}", PEOPLE.replace('\n', "\r\n")).into(),
        PEOPLE.trim_end().replace('\n', "\r").into(),
        format!("sep=;\n{}", quoted(";").replace('"', "")).into(),
        [&[0xff, 0xfe], &utf16[..]].concat(),
        PEOPLE.replace("id,name", "\"a\nb\", Name ").replace("3,MEIER", "\"3\n\",MEIER").into(),
        "name\n\"Meyer, Jo\"\n\nMEIER JO\nMeier, Jo\n\"\"\n".into(),
    ];
    for form in forms {
        let sandbox = Sandbox::new().with("people", &form);
        let found =
            rows(&sandbox, "distance people --all-pairs --column name -i --max-distance 1 --show");
        assert_eq!(
            found,
            "1→4→1→Meyer, Jo→Meier, Jo\n3→4→1→MEIER JO→Meier, Jo\n",
            "{}",
            form.escape_ascii()
        );
    }
}

#[test]
fn an_empty_cell_is_in_no_pair_and_is_its_own_cluster() {
    let sandbox = Sandbox::new().with("a.csv", PEOPLE).with("b.tsv", "who\n\nx\ny\nMeier, J\nz\n");
    let two = "distance a.csv b.tsv --column name --query-column who";
    assert_eq!(rows(&sandbox, two), "3→3→8\n4→4→1\n");
    assert_eq!(
        rows(&sandbox, &format!("{two} --all-pairs --top 1")),
        "3→2→8\n1→3→8\n4→4→1\n3→5→8\n"
    );
    let cluster = "cluster a.csv --column name --max-distance 1 --count-column n";
    assert_eq!(rows(&sandbox, cluster), "1→4→5\n2→2→5\n3→3→1\n4→4→5\n5→5→1\n");
    sandbox.run(&format!("lanework {cluster} --representatives -o kept.csv"));
    assert_eq!(
        sandbox.read("kept.csv"),
        "id,name,n\n2,,5\n3,MEIER JO,1\n4,\"Meier, Jo\",3\n5,,1\n"
    );
}

#[test]
fn the_rows_settle_the_delimiter_and_may_be_empty() {
    let sandbox = Sandbox::new().with("t.csv", "name,n (all; new)\nab,3\nac,1\n,\n");
    assert_eq!(
        rows(&sandbox, "cluster t.csv --column 1 --count-column 2 --max-distance 1"),
        "1→1→4\n2→1→4\n3→3→1\n"
    );
}

#[test]
fn the_shards_of_a_table_join_exactly() {
    let cell = |row: usize| {
        if row.is_multiple_of(3) { String::new() } else { format!("\"w\n{}\"", row % 41) }
    };
    let table = String::from_iter(
        ["x,y\n".to_owned()]
            .into_iter()
            .chain((0..200).map(|row| format!("{row},{}\n", cell(row)))),
    );
    let sandbox = Sandbox::new().with("t.csv", table);
    for inputs in ["t.csv --all-pairs", "t.csv t.csv --all-pairs", "t.csv t.csv"] {
        let job = format!("distance {inputs} --column y --min-similarity 0.7");
        let parts = (1..=7).map(|shard| rows(&sandbox, &format!("{job} --shard {shard}/7")));
        assert_eq!(String::from_iter(parts), rows(&sandbox, &job), "{inputs}");
    }
}

#[test]
fn a_pair_exactly_at_the_similarity_is_kept() {
    let sandbox = Sandbox::new();
    let pair = "distance -s abcdefghij -s abcxxxxxxx --min-similarity";
    assert_eq!(rows(&sandbox, &format!("{pair} 0.3")), "1→1→7→0.3000\n");
    assert_eq!(rows(&sandbox, &format!("{pair} 0.3000001")), "");
    assert_eq!(
        rows(&sandbox, "distance -s ab -s ba --metric indel --min-similarity 0.5"),
        "1→1→2→0.5000\n"
    );
}

#[test]
fn representatives_are_whole_records() {
    let sandbox = Sandbox::new()
        .with("r.fq", "@a one\nACGT\n+\nIIII\n@b two\nACGA\n+\n!!!!\n@c\nacga\n+\n####\n");
    let job = "cluster r.fq --max-distance 1 --representatives";
    assert_eq!(rows(&sandbox, job), "@b two\nACGA\n+\n!!!!\n");
    sandbox.run(&format!("lanework {job} -o r.fa"));
    assert_eq!(sandbox.read("r.fa"), ">b two\nACGA\n");
}

#[test]
fn a_count_may_stand_anywhere_in_a_header() {
    let sandbox = Sandbox::new().with("x.fa", ">a one;size=9\nACGT\n>b;size=3 two\nACGA\n");
    let job = "lanework cluster x.fa --max-distance 1 --no-header";
    sandbox.prints(job, "a→a→12\nb;size=3→a→12\n");
    sandbox.prints(&format!("{job} --full-name | tail -n 1"), "b;size=3 two→a one;size=9→12\n");
}

#[test]
fn a_table_without_its_column_gets_a_note() {
    let ran = Sandbox::new().with("a.csv", PEOPLE).run("lanework distance a.csv --all-pairs");
    assert!(ran.code == Some(0) && ran.err.contains("whole lines are compared"), "{ran:?}");
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new()
        .with("a.csv", PEOPLE)
        .with("open.csv", "a,b\n1,\"x\n2,y\n")
        .with("stray.tsv", "a\tb\n1\t\"x\n2\ty\n3\t12\"\n")
        .with("ditto.tsv", "a\tb\tc\td\n\"\t\"\t7\t100\nx\ty\t8\t200\n")
        .with("one.tsv", "a\n\"Heroes\nLow\nBlue Monday 12\"\n")
        .with("wide.csv", "a,b\n1,x,y\n")
        .with("old.csv", b"a,b\n1,Jos\xe9\n")
        .with("s.fa", ">a;size=x\nAC\n");
    for (line, cause) in [
        ("cluster a.csv", "clusters need --max-distance or --min-similarity"),
        ("cluster a.csv --min-similarity 85", "--min-similarity must be from 0 to 1"),
        (
            "cluster a.csv --max-distance 1 --column nom",
            "no column 'nom'; the header has 'id', 'name', 'n'",
        ),
        (
            "cluster a.csv --max-distance 1 --column id --count-column name",
            "line 2: the count 'Meyer, Jo'",
        ),
        ("cluster s.fa --max-distance 1", "the count 'x'"),
        ("cluster a.csv --max-distance 1", "give its --column"),
        ("cluster stray.tsv --max-distance 1 --column b", "line 4: a stray quote"),
        ("count stray.tsv --by value --column a", "line 4: a stray quote"),
        ("count ditto.tsv --by value --column c", "line 2: a stray quote"),
        ("runs ditto.tsv --column c", "line 2: a stray quote"),
        ("runs ditto.tsv --column c --group-by a", "line 2: a stray quote"),
        ("count one.tsv --by value --column a", "line 4: a stray quote"),
        ("cluster one.tsv --max-distance 1 --column a", "line 4: a stray quote"),
        ("distance open.csv --all-pairs --column b", "a quote is never closed"),
        ("distance wide.csv --all-pairs --column b", "line 2: this row has 3 cells"),
        ("distance old.csv --all-pairs --column b", "give its --encoding"),
        ("distance s.fa s.fa --column b", "it holds records"),
        ("distance s.fa s.fa --fold", "--fold is for text"),
        ("distance -s a -s b --metric osa --mode infix", "osa has only the global mode"),
    ] {
        let ran = sandbox.run(&format!("lanework {line}"));
        assert!(ran.code == Some(2) && ran.err.contains(cause), "{line}: {}", ran.err);
    }
}
