//! SAM, BAM, GenBank and EMBL.

use crate::Sandbox;

const SAM: &str = include_str!("../../examples/reads.sam");
const GENBANK: &str = include_str!("../../examples/linker.gb");
const EMBL: &str =
    "ID   X1; SV 3; linear; DNA; STD; SYN; 6 BP.\nSQ   Sequence\n     ggatcc   6\n//\n";
/// Keeps every record.
const COPY: &str = "lanework find ACGTACGTACGT --records -v";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new().with("r.sam", SAM).with("l.gb", GENBANK).with("e.embl", EMBL);
    sandbox.prints(&format!("{COPY} r.sam -o r.bam && {COPY} r.sam -o r.fq"), "");
    sandbox.prints(&format!("{COPY} l.gb -o l.fa && {COPY} e.embl -o e.fa"), "");
    sandbox
}

fn record(name: &str, flags: u16, rest: &str) -> String {
    format!("{name}\t{flags}\t*\t0\t0\t*\t*\t0\t0\t{rest}\n")
}

#[test]
fn every_command_takes_them_as_it_takes_their_sequences() {
    let sandbox = sandbox();
    for (file, twin) in [("r.sam", "r.fq"), ("r.bam", "r.fq"), ("l.gb", "l.fa"), ("e.embl", "e.fa")]
    {
        for job in [
            "count -",
            "count - --per-record",
            "count - --kmers 3",
            "find GGATCC - --max-edits 1",
            "runs - --min-length 2",
            "distance l.fa -",
            "align l.gb - --format sam",
        ] {
            let expected = sandbox.run(&format!("lanework {job} < {twin}")).out;
            assert!(expected.lines().count() > 1, "{job}");
            sandbox.prints(&format!("lanework {job} < {file}"), &expected);
        }
    }
    sandbox.prints("lanework find -c -f e.embl l.gb --no-header", "X1.3→2\n");
    sandbox.prints("lanework find -c -f r.bam r.fq --no-header", "pair1/1→1\npair1/2→1\njunk→1\n");
    sandbox
        .prints("lanework find -c GGATCC r.bam r.sam --no-header --encoding latin1", "GGATCC→4\n");
    sandbox.fails("lanework count r.bam l.gb", "r.bam is BAM and l.gb is GenBank");
}

#[test]
fn text_stays_text() {
    let row = record("r", 4, "ACGT\tIIII");
    let sandbox = sandbox();
    let is_text = |name: &str, text: &str| {
        std::fs::write(sandbox.path(name), text).unwrap();
        sandbox.run(&format!("lanework find -v ACGTACGT --lines {name}")).code == Some(0)
    };
    for text in [
        "LOCUS tag gene\nb0001 thrL\n",
        "LOCUS\t12 bp\n",
        "ID   name; size\n1    a; 2\n",
        "a\t1\tb\t2\t3\tc\td\t4\t5\tword\tmore\n",
        "a\t1\t*\t2\t3\t*\t*\t4\t5\t*\t*\n",
        "@HD video\n@CO founder\n",
    ] {
        assert!(is_text("x", text), "{text}");
    }
    assert!(is_text("x.tsv", &row) && !is_text("x", &row));
    assert!(is_text("x.dict", "@HD\tVN:1.0\n") && !is_text("x", "@HD\tVN:1.0\n"));
    sandbox
        .prints("printf '@RG\\tID:a\\nAC\\n+\\nII\\n' | lanework find -c AC --no-header", "AC→1\n");
    sandbox.fails("lanework find AC r.sam --lines", "r.sam is SAM; use --records, or --as text");
    sandbox.prints("lanework find LN: r.sam --lines --as text", "2:@SQ→SN:lambda→LN:48502\n");
    sandbox.prints("lanework find -c BamHI l.gb --as text --no-header", "BamHI→1\n");
}

#[test]
fn files_from_windows_read_the_same() {
    for text in [SAM, GENBANK, EMBL] {
        let windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        let wide = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        let sandbox = Sandbox::new().with("narrow", windows).with("wide", wide);
        sandbox.prints(&format!("{COPY} narrow"), &text.replace('\t', "→"));
        sandbox.prints(&format!("{COPY} wide"), &text.replace('\t', "→"));
    }
}

#[test]
fn damage_is_an_error_with_its_place() {
    let sandbox = sandbox();
    for (line, message) in [
        ("head -c -28 r.bam", "record 4: the BGZF data is truncated"),
        ("gzip -dc r.bam | head -c -1", "record 3: the input ends within this record"),
        ("gzip -dc r.bam | head -c 30", "header: the input ends within it"),
        ("head -c -3 r.sam", "line 5: SEQ has 40 letters, but QUAL has 38"),
        ("head -c -50 r.sam", "line 5: expected a record"),
        ("cat r.sam r.sam", "line 6: a header line among the records"),
        ("sed s/145/x/ r.sam", "line 4: FLAG is not a number"),
        ("sed s/CAGCC/CA-CC/ r.sam", "line 3: '-' in SEQ"),
        ("head -n 9 l.gb", "line 10, record 1 (XX000001.1): the input ends before"),
        ("head -n 9 l.gb | cat - l.gb", "line 10, record 1 (XX000001.1): expected '//'"),
        ("sed s/gaat/g/ l.gb", "has 27 letters, but its first line says 30"),
        ("sed '/ORIGIN/,/gaat/d' l.gb", "leaves out its sequence"),
        ("cat l.gb e.embl", "line 11, record 2 (): expected LOCUS"),
    ] {
        sandbox.fails(&format!("{line} | lanework count"), message);
    }
    sandbox
        .fails("echo words > x.bam; lanework count x.bam", "does not start with the mark of BAM");
}

#[test]
fn a_record_must_fit_the_memory() {
    let sandbox = Sandbox::new().with("x.sam", record("r", 4, &("A".repeat(3 << 20) + "\t*")));
    sandbox.fails(
        "lanework count x.sam --memory 32M",
        "line 1: the record is damaged, or exceeds 1 MiB",
    );
    sandbox.prints("lanework find -c AC x.sam --memory 128M --no-header || true", "AC→0\n");
}

#[test]
fn records_go_where_they_lose_nothing() {
    let bare = record("r", 16, "AACG\t*");
    let sandbox = sandbox()
        .with("bare.sam", &bare)
        .with("apart.sam", bare.clone() + &record("s", 256, "*\t*"))
        .with("lost.sam", bare.replacen('*', "chr9", 1))
        .with("titled.fq", "@r/2 lane\t1\nACGU\n+\nIIII\n");
    sandbox.prints(&format!("{COPY} r.bam"), &SAM.replace('\t', "→"));
    sandbox.prints(&format!("{COPY} r.bam r.sam -o x.sam; grep -c . x.sam"), "8\n");
    sandbox.prints(&format!("{COPY} apart.sam -o x.fa; cat x.fa"), ">r\nCGTT\n");
    sandbox.prints(
        &format!("{COPY} titled.fq -o x.bam; {COPY} x.bam"),
        "@HD→VN:1.6→SO:unsorted\nr→141→*→0→0→*→*→0→0→ACGT→IIII→CO:Z:lane 1\n",
    );
    let files = sandbox.files();
    for (arguments, message) in [
        ("bare.sam -o y.fq", "FASTQ cannot hold the record 'r': it has no qualities"),
        ("apart.sam -o y.bam", "a secondary record of 's' is apart from its primary one"),
        ("lost.sam -o y.bam", "the header has no @SQ line for 'chr9'"),
        ("r.bam bare.sam -o y.sam", "the headers of r.bam and bare.sam differ"),
        ("l.gb -o y.fq", "promises fastq, but the output would be genbank"),
        ("l.gb -o y.embl", "promises embl"),
        ("l.fa -o y.bam", "promises bam"),
    ] {
        sandbox.fails(&format!("{COPY} {arguments}"), message);
    }
    assert_eq!(sandbox.files(), files);
}

#[test]
fn alignments_go_into_bam() {
    let (sandbox, job) = (sandbox(), "lanework align l.fa r.bam --mode infix --max-distance 21");
    let expected = sandbox.run(&format!("{job} --format sam")).out;
    sandbox.prints(&format!("{job} -o x.bam; {COPY} x.bam"), &expected);
    sandbox.fails(&format!("{job} -o y.bam --format sam"), "promises bam");
    sandbox.fails(&format!("{job} -o y.bam --shard 1/2"), "cannot be split into shards");
}

#[test]
fn a_last_line_of_sam_may_lack_its_end_but_no_part_of_a_tag() {
    let record = "a\t4\t*\t0\t0\t*\t*\t0\t0\tGGATCC\tIIIIII\tXA:A:x";
    let sandbox = Sandbox::new().with("a.sam", record);
    sandbox.prints("lanework find -c GGATCC --strand + --no-header a.sam", "GGATCC→1\n");
    let cut = format!("head -c {} a.sam | lanework find -c GGATCC", record.len() - 2);
    sandbox.fails(&cut, "line 1: the input ends within a tag");
}
