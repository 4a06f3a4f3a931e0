//! Sheets of patterns, splitting and trimming, and amplicons.

use super::*;

const READS: &str = "@a 1\nACGTACGTTT\n+\n0123456789\n@b 2\nGGATCCAATT\n+\n0123456789\n@c 3\nCCCCCCCCCC\n+\n0123456789\n";
const SPLIT: &str = "lanework find -f codes.csv --within :6 --no-header --split out";

fn lab() -> Sandbox {
    Sandbox::new().with("reads.fq", READS).with("codes.csv", "sample,tag\none,ACGTAC\ntwo,GGATCC\n")
}

#[test]
fn a_sheet_is_read_however_a_lab_keeps_it() {
    for sheet in [
        "one,ACGTAC\ntwo,GGATCC\n",
        "ACGTAC\tone\r\nGGATCC\ttwo",
        "\u{feff}sep=;\nWell;Tag;Name\nA1;ACGTAC;one\n;;\nB1;GGATCC;two\n",
        "#name,Sequence (5'-3'),note\n\"one\",5'-ACG TAC-3',\"a, b\"\ntwo,5′ GGI TCC 3′,\n",
        "Plate Name,Well,Oligo ID,Bases\nP,A1,one,ACGTAC\nP,A2,two,GGATCC\n",
        "[Header]\nDate,today\n[Data]\nSample_ID,I7_Index_ID,index\none,D1,ACGTAC\ntwo,D2,GGATCC\n[More]\na,b\n",
        "LAB ORDER,,\n# primers, new\nGene,Primer,Sequence\nlam,one,ACGTAC\nlam,two,GGATCC\n",
        "Enzyme,Site\none,ACGTAC\ntwo,GGATCC\n",
        "id,tag\none,acgtac\n# spare\ntwo,GGATCC\n",
        "sample,barcode,seq_run,reviewed\none,ACGTAC,A,Y\ntwo,GGATCC,C,N\n",
        "sample,tag,batch,strand\none,ACGTAC,1,+\ntwo,GGATCC,2,-\n",
        "# Exported today\nMy order,,\nName,reverse_complement,Sequence\none,GTACGT,5'-A*C*G-TAC-3'\ntwo,GGATCC,GGATCC\n",
    ] {
        lab()
            .with("s", sheet)
            .prints("lanework find -f s -c --no-header --strand + reads.fq", "one→1\ntwo→1\n");
    }
    let count = "lanework find -c --no-header --strand + reads.fq -f";
    lab().with("s", "TAG\nACG TAC\n").prints(&format!("{count} s"), "TAG→0\nACG TAC→1\n");
    lab().with("s.csv", "tag\nACGTAC\n").prints(&format!("{count} s.csv"), "ACGTAC→1\n");
    lab()
        .with("s", "adapter,ACGTAC\nmy tag,TT\n")
        .prints(&format!("{count} s"), "adapter→1\nmy tag→3\n");
    lab().with("s", "adapter,GATC\n#2,CCGG\n").prints(&format!("{count} s"), "adapter→1\n#2→0\n");
    let peptides = lab().with("s", "actin,LRLRGG\n").with("p.fa", ">p\nMLRLRGGE\n");
    peptides.prints("lanework find -f s -c --no-header p.fa", "actin→1\n");
    lab().prints(&format!("{count} reads.fq"), "a→1\nb→1\nc→1\n");
    for (sheet, message) in [
        ("name,index,index2\none,ACGTAC,GGATCC\n", "it is not clear which column"),
        ("Sample,Barcode,Primer sequence\none,ACGTAC,GGATCC\n", "the sequences, of 2 and 3"),
        ("name,sequence\none,NA\n", "is empty"),
        ("name,barcode\none,ACGTAC\ntwo,tbd\n", "is empty"),
        ("one,ACGTAC,GGATCC\n", "it is not clear which column holds the sequences"),
        ("stop,TAG\nstart,ATG\n", "'TAG' may be a sequence or the title of a column"),
        (
            "one,ACGTAC\ntwo,GGAFCC\nsix,GGGGGG\n",
            "'F', letter 4 of the pattern 'two' on line 2 of s",
        ),
        ("name,sequence\n", "holds no pattern"),
    ] {
        lab().with("s", sheet).fails(&format!("{count} s"), message);
    }
}

#[test]
fn a_split_keeps_the_compression_and_the_kind() {
    for (input, extension) in [
        ("r.fq.gz", "fastq.gz"),
        ("r.fq.zst", "fastq.zst"),
        ("r.fq.xz", "fastq.xz"),
        ("r.fq.bz2", "fastq.bz2"),
        ("r.bam", "bam"),
        ("r.sam", "sam"),
    ] {
        let sandbox = lab();
        sandbox.prints(&format!("lanework find AAAAAAAA -v --records reads.fq -o {input}"), "");
        let counts = [("one", 1), ("two", 1), ("ambiguous", 0), ("unmatched", 1)];
        let counts = String::from_iter(
            counts.map(|(name, count)| format!("out/{name}.{extension}→{count}\n")),
        );
        sandbox.prints(&format!("{SPLIT} --trim before {input}"), &counts);
        let read = "lanework find N --records out -o all.fq && grep -v @ all.fq";
        sandbox.prints(read, "GTTT\n+\n6789\nAATT\n+\n6789\nCCCCCCCCCC\n+\n0123456789\n");
    }
}

#[test]
fn thousands_of_barcodes_need_few_open_files() {
    let code = |number: usize| {
        String::from_iter((0..8).map(|place| ['A', 'C', 'G', 'T'][number >> (2 * place) & 3]))
    };
    let sheet = String::from_iter((0..1200).map(|number| format!("s{number},{}\n", code(number))));
    let reads = String::from_iter(
        (0..2400).map(|number| format!(">{number}\n{}TT\n", code(number % 1200))),
    );
    let sandbox = Sandbox::new().with("codes.csv", sheet).with("reads.fa", reads);
    let job = "ulimit -n 64; lanework find -f codes.csv --within :8 --split out reads.fa | cut -f 2 | sort | uniq -c";
    sandbox.prints(&format!("{job} | tr -s ' '"), " 2 0\n 1200 2\n 1 count\n");
    assert_eq!(sandbox.read("out/s1.fasta"), ">1\nCAAAAAAATT\n>1201\nCAAAAAAATT\n");
}

#[test]
fn a_split_that_would_go_wrong_leaves_nothing() {
    for (names, message) in [
        (["a", "A"], "it would share that with the pattern 'a'"),
        (["a", "Unmatched"], "it would share that with the reads that have no name"),
        (["a", "../b"], "it holds '/'"),
        (["a", ".."], "it starts with a dot"),
    ] {
        let sandbox = lab()
            .with("codes.csv", format!("name,tag\n{},ACGTAC\n{},GGATCC\n", names[0], names[1]));
        sandbox.fails(&format!("{SPLIT} reads.fq"), message);
        assert_eq!(sandbox.files(), ["codes.csv", "reads.fq"]);
    }
    let sandbox = lab()
        .with("cut.fq", READS.repeat(9000) + "@d\nAC")
        .with("long.fa", format!(">a\n{}\n", "C".repeat(150)));
    sandbox.fails(&format!("{SPLIT} cut.fq"), "cut.fq");
    sandbox.fails(
        "lanework find -f codes.csv --split out long.fa",
        "7% of reads of 150 letters would have a hit",
    );
    assert!(!sandbox.path("out").exists());
    let sandbox = sandbox.with("out/one.fastq", READS);
    sandbox.fails(&format!("{SPLIT} out/one.fastq"), "both an input and a file of the split");
    sandbox.fails(
        &format!("{SPLIT} reads.fq > out/two.fastq"),
        "both the output and a file of the split",
    );
    sandbox.fails(&format!("{SPLIT} cut.fq"), "cut.fq");
    sandbox.prints("ls -A out", "one.fastq\ntwo.fastq\n");
    assert_eq!(sandbox.read("out/one.fastq"), READS);
}

#[test]
fn trimming_is_refused_where_it_would_falsify_a_record() {
    let (trim, read) =
        ("lanework find ACG --records --trim after", "→*→0→0→TACGT→IIIII".replace('→', "\t"));
    let sandbox = Sandbox::new()
        .with("mapped.sam", format!("@SQ\tSN:c\tLN:9\nr\t0\tc\t1\t60\t5M{read}\n"))
        .with("tagged.sam", format!("@HD\tVN:1.6\nr\t4\t*\t0\t0\t*{read}\tMM:Z:C+m,0;\n"));
    sandbox.fails(
        &format!("{trim} mapped.sam"),
        "would leave the alignments or features in SAM wrong",
    );
    sandbox.fails(&format!("{trim} tagged.sam"), "its tag MM describes each base");
    sandbox.prints(&format!("{trim} mapped.sam -o r.fq && cat r.fq"), "@r\nT\n+\nI\n");
}

#[test]
fn flags_that_contradict_each_other_or_the_input_are_refused() {
    let sandbox = lab().with("log", "a cat\n");
    for (flags, message) in [
        ("reads.fq --within 12", "'12' is no slice"),
        ("reads.fq --within 9:3", "holds no letter"),
        ("reads.fq --trim before", "--trim needs --records or --split"),
        ("reads.fq --min-hits 2", "--min-hits needs --records or --split"),
        ("reads.fq --split out -v", "--split writes every record"),
        ("reads.fq --split out --shard 1/2", "cannot be split into shards"),
        ("reads.fq --show -c", "--show adds a column"),
        ("reads.fq --kmers 33", "from 1 to 32"),
        ("reads.fq --kmers 5", "no k-mer of 5 plain bases"),
        ("reads.fq -k 1 --all-ends --pam NGG", "only one end"),
        ("reads.fq -w", "--word is for text"),
        ("log --circular", "--circular is for sequences"),
        ("log --degenerate", "only sequences have codes"),
        ("log -C 1 -c", "only lines have context"),
        ("log -C 1 --shard 1/2", "cannot be split into shards"),
        ("log -l --shard 1/2", "cannot be split into shards"),
    ] {
        sandbox.fails(&format!("lanework find cat {flags}"), message);
    }
}

#[test]
fn a_list_of_files_reads_each_only_up_to_its_first_hit() {
    let sandbox = lab().with("cut.fq", READS.repeat(9000) + "@d\nAC");
    sandbox.prints("lanework find GGATCC -l cut.fq reads.fq", "cut.fq\nreads.fq\n");
    sandbox.fails("lanework find GGGGGGA -l cut.fq", "cut.fq");
    sandbox.prints("yes | lanework find y -l", "-\n");
}

#[test]
fn amplicons_come_as_rows_or_records() {
    let sandbox = Sandbox::new()
        .with("g.fa", ">g one\nTGATTACACCCCAAGGTTT\n")
        .with("s.tsv", "Name\tReverse primer\tForward primer\nmy pair\tGATTACA\tAACCTT\n");
    sandbox.prints(
        "lanework amplicons GATTACA AACCTT g.fa --format bed",
        "g→1→18→GATTACA/AACCTT→0→+\n",
    );
    sandbox.prints(
        "lanework amplicons -f s.tsv g.fa -o p.fa && cat p.fa",
        ">g:1-18(-) my pair errors=0\nAACCTTGGGGTGTAATC\n",
    );
    for titles in ["assay,primer_rev,primer_fwd", "name,R,F", "id,Primer Reverse,other"] {
        let job = format!(
            "(echo {titles}; yes p,AAC-CTT,GATTACA | head -n 2) | lanework amplicons g.fa -f -"
        );
        sandbox.prints(&format!("{job} --format bed"), "g→1→18→p→0→+\n");
    }
    sandbox.fails("lanework amplicons ACGT g.fa < /dev/null", "is not an IUPAC code");
    assert_eq!(sandbox.run("lanework amplicons -f s.tsv g.fa --max-length 16").code, Some(1));
    sandbox.fails("lanework amplicons -f g.fa g.fa", "pairs of primers come in a CSV or TSV sheet");
    sandbox.fails("lanework amplicons ACGT ACGT s.tsv", "primers are sought in sequences");
}

#[test]
fn every_command_can_name_records_in_full() {
    let sandbox = Sandbox::new()
        .with("r.fa", ">a b  c \r\nACGT\n>d\te\nACGA\n")
        .with("r.fq", "@a b  c\nACGT\n+\nIIII\n");
    for job in [
        "find ACGT",
        "count --per-record",
        "runs --of A --min-length 1",
        "distance r.fa --all-pairs",
        "cluster --max-distance 0",
        "amplicons AC AC",
    ] {
        for input in ["r.fa", "r.fq"] {
            sandbox.prints(
                &format!("lanework {job} {input} --full-name --no-header | head -n 1 | cut -f 1"),
                "a b  c\n",
            );
        }
    }
    sandbox.fails("lanework align r.fa --full-name --format maf", "its name holds a space");
    sandbox.fails("lanework align r.fa --full-name --format sam", "SAM cannot hold");
}
