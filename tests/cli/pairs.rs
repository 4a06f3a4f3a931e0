//! `find --paired`.

use crate::Sandbox;

const KEEP: &str = "lanework find GGATCC --paired --records";

fn reads(names: &str) -> String {
    String::from_iter(names.split(' ').map(|name| format!("@{name}\nGGATCC\n+\nIIIIII\n")))
}

#[test]
fn reads_that_do_not_pair_off_leave_both_outputs_alone() {
    for (first, second, message) in [
        ("a/1 b/1", "a/2 c/2", "pair 2: 'b/1' in 1.fq and 'c/2' in 2.fq are not named as mates"),
        ("a/1", "a.2", "pair 1: 'a/1' in 1.fq and 'a.2' in 2.fq are not"),
        ("a_1", "a_2", "are not named as mates"),
        ("a b", "a", "pair 2: 2.fq ends before the mate of 'b'"),
        ("a", "a b", "pair 2: 1.fq ends before the mate of 'b'"),
    ] {
        let sandbox = Sandbox::new().with("1.fq", reads(first)).with("2.fq", reads(second));
        let sandbox = sandbox.with("kept1.fq", "old");
        sandbox.fails(&format!("{KEEP} 1.fq 2.fq -o kept1.fq -O kept2.fq --force"), message);
        assert_eq!((sandbox.files().len(), &*sandbox.read("kept1.fq")), (3, "old"));
    }
    let sandbox = Sandbox::new().with("odd.fq", reads("a a b")).with("a.fa", ">a\nGGATCC\n");
    sandbox.fails(&format!("{KEEP} odd.fq"), "pair 2: odd.fq ends before the mate of 'b'");
    sandbox.fails(&format!("{KEEP} odd.fq /dev/null"), "/dev/null ends before the mate of 'a'");
    sandbox.fails(&format!("head -c 30 odd.fq | {KEEP} odd.fq -"), "standard input: line");
    sandbox.fails(&format!("{KEEP} odd.fq a.fa"), "odd.fq is FASTQ and a.fa is FASTA");
    sandbox.fails(&format!("{KEEP} odd.fq odd.fq odd.fq"), "in one input or in two, not in 3");
    sandbox.fails(&format!("{KEEP} odd.fq odd.fq -o x.fq -O ./x.fq"), "is both outputs");
    sandbox
        .fails(&format!("{KEEP} odd.fq odd.fq -o x.fq -O odd.fq"), "both an input and the output");
}

#[test]
fn two_pipes_from_one_writer_are_read_side_by_side() {
    let sandbox = Sandbox::new().with("all.fq", reads("a b"));
    let write = "mkfifo 1 2; (exec 4> 2 3> 1; cat all.fq >&3; cat all.fq >&4) &";
    let search = format!("{write} {KEEP} 1 2 -o 1.fa.gz -O 2.fq && gzip -dc 1.fa.gz && cat 2.fq");
    sandbox.prints(&search, &format!(">a\nGGATCC\n>b\nGGATCC\n{}", reads("a b")));
}

#[test]
fn mates_in_sam_go_by_their_flags_and_must_be_side_by_side() {
    let record = |(name, flags, letters): (&str, u32, &str)| {
        format!("{name}\t{flags}\t*\t0\t0\t*\t*\t0\t0\t{letters}\tIIIIII\n")
    };
    let records =
        [("a", 141, "GGATCC"), ("a", 77, "AAAAAA"), ("b", 77, "AAAAAA"), ("b", 141, "AAAAAA")]
            .map(record);
    let sam =
        |order: [usize; 4]| "@HD\tVN:1.6\n".to_owned() + &order.map(|at| &*records[at]).concat();
    let sandbox =
        Sandbox::new().with("near.sam", sam([0, 1, 2, 3])).with("apart.sam", sam([0, 2, 1, 3]));
    let search = format!("{KEEP} near.sam -o 1.fa -O 2.fa && cat 1.fa 2.fa");
    sandbox.prints(&search, ">a/1\nAAAAAA\n>a/2\nGGATCC\n");
    sandbox.fails(&format!("{KEEP} apart.sam"), "`samtools collate`");
}

#[test]
fn mates_from_fastq_get_their_flags_in_sam() {
    for (first, second, name) in [
        ("a", "a", "a"),
        ("a/1", "a/2", "a"),
        ("run.7.1", "run.7.2", "run.7"),
        ("run.1", "run.1", "run.1"),
    ] {
        let sandbox = Sandbox::new().with("1.fq", reads(first)).with("2.fq", reads(second));
        let search = format!("{KEEP} 1.fq 2.fq -o kept.sam && grep -v ^@ kept.sam | cut -f 1,2");
        sandbox.prints(&search, &format!("{name}→77\n{name}→141\n"));
    }
}

#[test]
fn each_mate_keeps_its_other_records_wherever_they_stand_under_its_name() {
    let sam = |flags: &[u32]| {
        let record = |flags| format!("a\t{flags}\t*\t0\t0\t*\t*\t0\t0\tGGATCC\tIIIIII\n");
        "@HD\tVN:1.6\n".to_owned() + &String::from_iter(flags.iter().map(record))
    };
    let split = format!("{KEEP} in.sam -o 1.sam -O 2.sam && grep -hv ^@ 1.sam 2.sam | cut -f 2");
    for (flags, written) in [
        (&[65, 129, 321, 385], "65\n321\n129\n385\n"),
        (&[2113, 129, 65, 385], "2113\n65\n129\n385\n"),
    ] {
        let sandbox = Sandbox::new().with("in.sam", sam(flags));
        sandbox.prints(&split, written);
        let mixed = format!("{KEEP} in.sam -o 1.fa -O 2.bam && cat 1.fa");
        sandbox.prints(&mixed, ">a/1\nGGATCC\n");
    }
    Sandbox::new().with("in.sam", sam(&[65, 129, 256])).fails(&split, "apart from its primary");
}

#[test]
fn two_pipes_can_be_read_in_step_and_a_closed_one_is_no_success() {
    let names = Vec::from_iter((0..60_000).map(|number| number.to_string())).join(" ");
    let sandbox = Sandbox::new().with("all.fq", reads(&names));
    let search = format!("timeout 120 {KEEP} all.fq all.fq");
    sandbox.prints(&format!("mkfifo 1 2; {search} -o 1 -O 2 & paste 1 2 | grep -c @"), "60000\n");
    sandbox.fails(&format!("head -n 1 2 & {search} -o kept.fq -O 2"), "2 was closed early");
}
