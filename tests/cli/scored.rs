//! `score`, and `align` with scores.

use crate::Sandbox;

const SHARED: &str = "GATTACAGGCTTAACCGTAGCATCG";

/// The query has the target's middle on its reverse strand, between three and five letters of its own.
fn reversed() -> Sandbox {
    let query = ">q\nTTTCGATGCTACGGTTAAGCCTGTAATCTTTTT\n>none\nNNNN\n";
    Sandbox::new().with("t.fa", format!(">t\nCCCCCCC{SHARED}CCCC\n")).with("q.fa", query)
}

fn proteins() -> Sandbox {
    let mut random = fastrand::Rng::with_seed(1);
    let mut protein =
        |len| {
            String::from_iter((0..len).map(|_| {
                random.choice("ARNDCQEGHILKMFPSTWYV".chars().collect::<Vec<_>>()).unwrap()
            }))
        };
    let targets = Vec::from_iter((0..60).map(|at| protein(60 + 3 * at)));
    let fasta = |all: &[String]| {
        String::from_iter(all.iter().enumerate().map(|(at, one)| format!(">{at}\n{one}\n")))
    };
    let queries = Vec::from_iter(targets.iter().map(|target| protein(20) + &target[10..30]));
    Sandbox::new()
        .with("t.fa", fasta(&targets))
        .with("q.fa", fasta(&queries))
        .with("one.fa", fasta(&queries[..1]))
}

#[test]
fn every_format_shows_both_spans_of_a_local_alignment() {
    let (sandbox, align) = (reversed(), "lanework align t.fa q.fa --mode local");
    sandbox.prints(
        "lanework score t.fa q.fa --mode local",
        "target→query→score→strand\nt→q→50→-\nt→none→0→+\n",
    );
    let header = "target→query→score→start→end→query_start→query_end→identity→cigar→strand";
    sandbox.prints(
        &format!("{align} --format tsv"),
        &format!("{header}\nt→q→50→7→32→3→28→1.0000→25M→-\n"),
    );
    sandbox.prints(align, "q→33→3→28→-→t→36→7→32→25→25→255→NM:i:0→AS:i:50→tp:A:P→cg:Z:25M\n");
    let maf =
        format!("##maf version=1\na score=50\ns t 7 25 + 36 {SHARED}\ns q 5 25 - 33 {SHARED}\n\n");
    sandbox.prints(&format!("{align} --format maf"), &maf);
    let sam = format!("{align} --format sam | grep -v ^@ | cut -f 1,2,4,6,12,13");
    sandbox.prints(&sam, "q→16→8→5S25M3S→NM:i:0→AS:i:50\nnone→4→0→*\n");
    let blast = format!("{align} -o hits.m8 && cut -f 1-10,12 hits.m8");
    sandbox.prints(&blast, "q→t→100.000→25→0→0→4→28→32→8→46.4\n");
    let view = sandbox.run(&format!("{align} --format table")).out;
    assert!(
        view.starts_with("t vs q: score 50, target 7-32 of 36, query 3-28 of 33, query's minus"),
        "{view}"
    );
    assert!(view.contains(&format!("query    5  {SHARED}  30")), "{view}");
}

#[test]
fn any_scoring_flag_makes_an_alignment_scored() {
    let align = "lanework align -s kitten -s sitting --format tsv --no-header";
    for (flags, score) in [
        ("--scoring blastn", -5),
        ("--scoring MINIMAP2", -6),
        ("--match 3", -1),
        ("--mismatch 0", 1),
        ("--gap-open 9,1 --gap-extend 1,3", -2),
        ("--min-score -5", -5),
    ] {
        Sandbox::new()
            .prints(&format!("{align} {flags}"), &format!("1→1→{score}→0→6→0→7→0.5714→6M1I\n"));
    }
    Sandbox::new().prints(&format!("{align} --min-score -4"), "");
}

#[test]
fn mistakes_are_named() {
    let sandbox = proteins().with("short", "A C\nA 1 2\n").with("two", "A C\n1 2\n3 4\n");
    for (flags, message) in [
        ("--gap-open -5", "with no minus sign"),
        ("--mismatch=-3", "with no minus sign"),
        ("--gap-open 1,2,3", "--gap-open takes one penalty or two"),
        ("--gap-extend 0", "--gap-extend must be at least 1"),
        ("--gap-open 100001", "--gap-open must be at most 100000"),
        ("--match 1", "--match contradicts a matrix"),
        ("--scoring pam30 --mismatch 1", "--mismatch contradicts a matrix"),
        ("--mode local --max-distance 3", "--max-distance is for edit distances"),
        ("--min-score 0 --algorithm masek-paterson", "--algorithm is for edit distances"),
        ("--scoring blosum63", "blosum63: the scoring must be blastn, minimap2, blosum45"),
        ("--scoring short", "short: the matrix has no row for C"),
        ("--scoring two", "and no X to stand for it"),
        ("--format blast", "give --mode local"),
        ("--mode local --gap-open 30 -o hits.m8", "no published statistics"),
        ("--mode local --max-evalue -1", "--max-evalue must be 0 or more"),
    ] {
        sandbox.fails(&format!("lanework align t.fa q.fa {flags}"), message);
    }
}

#[test]
fn what_passes_a_limit_is_refused() {
    let sandbox = Sandbox::new().with("long.fa", format!(">a\n{}\n", "ACGT".repeat(150_000)));
    let itself = "lanework align long.fa long.fa --match 100000";
    sandbox.fails(
        &format!("{itself} --memory 32M"),
        "a query of 600000 bytes needs a --memory of 37M",
    );
    sandbox.fails(&format!("{itself} --format sam"), "its score exceeds 32 bits");
}

#[test]
fn evalues_count_all_the_targets_in_every_shard_and_from_a_pipe() {
    let sandbox = proteins();
    for inputs in ["t.fa q.fa --all-pairs --top 2", "t.fa q.fa", "t.fa one.fa"] {
        let search = |inputs: &str| format!("lanework align {inputs} --mode local --format blast");
        let whole = sandbox.run(&search(inputs)).out;
        // The first pair is in all three, among the same targets.
        assert_eq!(
            whole.lines().next(),
            sandbox.run(&search("t.fa q.fa --all-pairs")).out.lines().next()
        );
        assert!(whole.starts_with("0→0→"), "{whole}");
        sandbox
            .prints(&format!("for i in 1 2 3; do {} --shard $i/3; done", search(inputs)), &whole);
        sandbox.prints(&format!("cat t.fa | {}", search(&inputs.replace("t.fa", "-"))), &whole);
    }
}
