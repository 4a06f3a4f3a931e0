use crate::{Sandbox, skip};

fn sandbox() -> Sandbox {
    Sandbox::new()
        .with("ref.fa", ">chr one\nTTGATT\nacaGG\n")
        .with("two.fa", ">a\nGATTACA\n>b\nGAUACA\n")
        .with("three.fa", ">x\nGATTACA\n>y\nGATTNCA\n>z\nCCC\n")
        .with("reads.fq", "@r1\nGATCACA\n+\nABCDEFG\n@r2\nTGTATC\n+\nABCDEF\n")
        .with("names.txt", "\u{feff}Zoë\r\n\r\nZoe\r\nzoe")
}

#[test]
fn sequences_pair_off_as_their_counts_say() {
    let sandbox = sandbox().with("pairs.seq", ">ACGT\n<acut\n\n>\n<AA\n");
    for (arguments, rows) in [
        ("-s kitten -s sitting", "1→1→3\n"),
        ("-s '' -s café", "1→1→4\n"),
        ("two.fa", "a→b→1\n"),
        ("two.fa --case-sensitive --alphabet protein", "a→b→2\n"),
        ("two.fa two.fa", "a→a→0\nb→b→0\n"),
        ("ref.fa two.fa --mode infix", "chr→a→0\nchr→b→1\n"),
        ("ref.fa two.fa --mode prefix", "chr→a→2\nchr→b→3\n"),
        ("two.fa ref.fa", "a→chr→4\nb→chr→5\n"),
        ("two.fa ref.fa --top 1", "a→chr→4\n"),
        ("pairs.seq", "1→2→1\n4→5→2\n"),
        ("names.txt --interleaved", "1→2→3\n3→4→1\n"),
        ("names.txt --all-pairs --max-distance 2", "1→3→1\n1→4→2\n3→4→1\n"),
        ("names.txt --all-pairs --top 1", "3→1→1\n1→2→3\n1→3→1\n3→4→1\n"),
        ("three.fa two.fa --all-pairs --top 2", "x→a→0\ny→a→1\nx→b→1\ny→b→2\n"),
        ("--as raw -s é -s e", "1→1→2\n"),
        ("--all-pairs /dev/null", ""),
    ] {
        for algorithm in ["auto", "needleman-wunsch", "masek-paterson"] {
            if algorithm == "auto" || !arguments.contains("--mode") {
                let line = format!("lanework distance {arguments} --algorithm {algorithm}");
                sandbox.prints(&line, &format!("target→query→distance\n{rows}"));
            }
        }
    }
}

#[test]
fn each_format_holds_both_strands() {
    let sandbox = sandbox().with("reads.fa", ">r1\nGATCACA\n>r2\nTGTATC\n");
    let align = "lanework align ref.fa reads.fa --mode infix --strand both";
    sandbox.prints(
        align,
        "r1→7→0→7→+→chr→11→2→9→6→7→255→NM:i:1→tp:A:P→cg:Z:7M\n\
         r2→6→0→6→-→chr→11→2→9→6→7→255→NM:i:1→tp:A:P→cg:Z:2M1D4M\n",
    );
    sandbox.prints(
        &format!("{align} --format tsv --eqx"),
        "target→query→distance→start→end→cigar→strand\nchr→r1→1→2→9→3=1X3=→+\nchr→r2→1→2→9→2=1D4=→-\n",
    );
    sandbox.prints(
        &format!("{align} -o out.maf && cat out.maf"),
        "##maf version=1\na score=1\ns chr 2 7 + 11 GATTaca\ns r1 0 7 + 7 GATCACA\n\n\
         a score=1\ns chr 2 7 + 11 GATTaca\ns r2 0 6 - 6 GA-TACA\n\n",
    );
    sandbox.prints(
        "lanework align ref.fa reads.fq --mode infix --strand both --format sam | sed 's/\tVN:.*//'",
        "@HD\n@SQ→SN:chr→LN:11\n@PG→ID:lanework→PN:lanework\n\
         r1→0→chr→3→255→7M→*→0→0→GATCACA→ABCDEFG→NM:i:1→ed:i:1\n\
         r2→16→chr→3→255→2M1D4M→*→0→0→GATACA→FEDCBA→NM:i:1→ed:i:1\n",
    );
}

#[test]
fn only_the_nearest_target_is_primary() {
    let sandbox = sandbox().with("query.fa", ">q\nGATTNCA\n");
    sandbox
        .prints("lanework align three.fa query.fa | cut -f 6,14", "x→tp:A:S\ny→tp:A:P\nz→tp:A:S\n");
    sandbox.prints(
        "lanework align three.fa query.fa --top 2 --format sam --no-header | cut -f 2,3,12,13",
        "0→y→NM:i:1→ed:i:0\n256→x→NM:i:1→ed:i:1\n",
    );
}

#[test]
fn the_view_keeps_wide_letters_in_line_and_controls_as_text() {
    sandbox().prints(
        "lanework align -s '日本\x1bx' -s '日ax' --format table",
        "1 vs 1: distance 2, target 0-4 of 4\n\n\
         target  0  日本\\x1bx  4\n           |       |\nquery   0  日- a   x  3\n\n",
    );
}

#[test]
fn an_empty_sequence_has_a_cigar_but_no_place_in_maf() {
    let sandbox = sandbox().with("empty.fa", ">full\nACG\n>void\n").with("old.maf", "kept");
    sandbox.prints("lanework align empty.fa --format tsv --no-header", "full→void→3→0→3→3D\n");
    sandbox.fails(
        "lanework align empty.fa -o old.maf",
        "MAF cannot hold the query 'void': it is empty",
    );
    assert_eq!(sandbox.read("old.maf"), "kept");
}

#[test]
fn very_unequal_lengths_get_one_note_unless_a_mode_is_given() {
    let notes = |arguments: &str| sandbox().run(&format!("lanework distance {arguments}")).err;
    assert_eq!(notes("ref.fa three.fa").matches("--mode infix --strand both").count(), 1);
    for quiet in ["ref.fa three.fa --mode global", "two.fa", "-s a -s abcdef"] {
        assert_eq!(notes(quiet), "");
    }
}

#[test]
fn what_cannot_be_compared_or_written_is_refused() {
    let sandbox = sandbox()
        .with("twins.fa", ">t\nACGT\n>t\nACGA\n")
        .with("void.fa", ">void\n>q\nACGT\n")
        .with("gaps.fa", ">t\nACGT\n>q\nAC-GT\n")
        .with("protein.fa", ">p\nMKVLE\n>q\nMKILE\n")
        .with("cut.fq", "@a\nACGT\n+\nIIII\n@b\nACGT\n+\nII")
        .with("bad.seq", ">AC\n<AC\n<AC\n")
        .with("long.fa", format!(">a\n{0}\n>b\n{0}\n", "ACGT".repeat(10_000)));
    for (line, message) in [
        ("distance three.fa", "three.fa holds 3 sequences, but one input must hold exactly two"),
        ("distance ref.fa", "ref.fa holds 1 sequence, but"),
        (
            "distance three.fa two.fa",
            "three.fa holds 3 sequences and two.fa holds 2, so they do not pair off; --all-pairs",
        ),
        ("distance three.fa --interleaved", "its last target has no query"),
        ("distance two.fa two.fa --interleaved", "--interleaved takes one input"),
        ("distance -s a -s b -s c", "one input or two"),
        ("distance two.fa names.txt", "inputs must be of one kind"),
        ("distance cut.fq", "cut.fq: line 8, record 2 (b)"),
        ("distance bad.seq", "bad.seq: line 3: expected a target"),
        ("distance protein.fa --strand both", "only DNA has a reverse strand"),
        ("distance two.fa --mode infix --algorithm masek-paterson", "only the global mode"),
        ("distance two.fa -o out.sam", "only as table, tsv, csv or jsonl"),
        ("align two.fa -o two.fa", "both an input and the output"),
        ("align long.fa --algorithm needleman-wunsch --memory 100M", "needs 383 MiB"),
        ("align protein.fa --format sam", "SAM holds only DNA"),
        ("align void.fa --format sam", "the target 'void': it is empty"),
        ("align twins.fa two.fa --format sam", "the target 't': a different one has the same name"),
        ("align gaps.fa --format sam", "the query 'q': '-' is no base there"),
        ("align gaps.fa --format maf", "the query 'q': '-' is no letter there"),
    ] {
        sandbox.fails(&format!("lanework {line}"), message);
    }
}

#[test]
fn two_records_in_and_a_maf_file_out_is_one_command() {
    let Some(data) = std::env::var_os("LANEWORK_TEST_DATA") else {
        return skip("the MAF of a real pair: LANEWORK_TEST_DATA is not set");
    };
    let pair = std::fs::canonicalize(data).unwrap().join("align/unrelated/test-100.fa");
    let line = format!("lanework align '{}' -o out.maf && grep '^a' out.maf", pair.display());
    Sandbox::new().prints(&line, "a score=58\n");
}

#[test]
fn every_query_has_a_record_in_sam() {
    let reads =
        "@far\nTTTTTTT\n+\n1234567\n@near\nGATTACA\n+\nIIIIIII\n@last\nUUUUUUU\n+\nIIIIIII\n";
    let sandbox = Sandbox::new()
        .with("one.fa", ">t\nGATTACA\n")
        .with("three.fa", ">t\nGATTACA\n".repeat(3))
        .with("reads.fq", reads);
    let sam = |inputs| {
        format!(
            "lanework align {inputs} --max-distance 1 --format sam | grep -v '^@' | cut -f 1-11"
        )
    };
    let records = "far→4→*→0→0→*→*→0→0→TTTTTTT→1234567\n\
                   near→0→t→1→255→7M→*→0→0→GATTACA→IIIIIII\n\
                   last→4→*→0→0→*→*→0→0→TTTTTTT→IIIIIII\n";
    for inputs in ["one.fa reads.fq", "three.fa reads.fq", "three.fa reads.fq --all-pairs --top 1"]
    {
        sandbox.prints(&sam(inputs), records);
    }
    let all =
        "lanework align reads.fa reads.fa --all-pairs --max-distance 0 --strand - --memory 8M";
    Sandbox::busy().prints(
        &format!("{all} --format sam | grep -v '^@' | cut -f 1,2 | sed -n '1p;$p;$='"),
        "0→4\n1999→4\n2000\n",
    );
}
