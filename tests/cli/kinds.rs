//! What an input is taken to be.

use crate::Sandbox;

#[test]
fn the_kind_goes_by_content_then_by_extension() {
    let numbered = ">a\n1 ACGT\n";
    let sandbox = Sandbox::new()
        .with("mail.txt", "> quoted\nIt is 5 o'clock.\n")
        .with("numbered.txt", numbered)
        .with("numbered.FA", numbered)
        .with("titled.fa", "My genes\n>a\nACGT\n")
        .with("bzip.txt", "BZh9 is no archive")
        .with("chat.txt", "@alice\n+1 agreed\n")
        .with("a.zip", "PK\x03\x04")
        .with("empty.fq", "");
    let name = |arguments: &str| {
        sandbox.run(&format!("lanework find --format bed {arguments} | cut -f 1")).out
    };
    assert_eq!(name("clock mail.txt"), "mail.txt\n");
    assert_eq!(name("archive bzip.txt"), "bzip.txt\n");
    assert_eq!(name("agreed chat.txt"), "chat.txt\n");
    sandbox.fails("lanework find a a.zip", "a.zip is a zip archive");
    sandbox.fails("tar -czf a.tgz chat.txt; lanework find a a.tgz", "a.tgz is a tar archive");
    sandbox.prints("lanework find -c agreed a.tgz --as text --no-header", "agreed→1\n");
    sandbox.fails("printf 'CRAM\\3' | lanework find a", "is CRAM");
    assert_eq!(name("ACG --strand + numbered.txt"), "a\n");
    assert_eq!(name("ACG --strand + numbered.FA empty.fq"), "a\n");
    assert_eq!(name("ACG --strand + titled.fa --as fasta"), "a\n");
    assert_eq!(name("genes titled.fa --as text"), "titled.fa\n");
    sandbox.fails("lanework count titled.fa", "titled.fa: line 1: text before the first '>' line");
    sandbox.fails("lanework count bzip.txt --as fasta", "this is not FASTA");
    sandbox
        .fails("lanework count numbered.FA mail.txt", "numbered.FA is FASTA and mail.txt is text");
}

#[test]
fn the_alphabet_goes_by_the_first_ten_thousand_letters() {
    let record = |others: usize| {
        format!(">a\n{}{}{}\n", "E".repeat(others), "A".repeat(10_000 - others), "E".repeat(9_000))
    };
    let sandbox = Sandbox::new().with("dna", record(1000)).with("protein", record(1001));
    for (arguments, strand) in [
        ("dna", "+\n"),
        ("protein", ".\n"),
        ("protein --alphabet dna", "+\n"),
        ("dna --alphabet protein", ".\n"),
    ] {
        sandbox
            .prints(&format!("lanework find AAA -m 1 --format bed {arguments} | cut -f 6"), strand);
    }
}

#[test]
fn sequences_are_found_however_they_are_written() {
    let cases = [
        (">a\nGGACTGACCxx\n", "GGTCAGTCC", "a→0→9→-"),
        (">a\nGGACTGACCxx\n", "CCNN --strand +", "a→7→11→+"),
        (">515F\nGTGYCAGCMGCCGCGGTAA\n", "TTACCGCGGC", "515F→9→19→-"),
        (">coi\nGGWACWGGWTGAACWGTWTAYCCYCC\n", "GTTCA", "coi→9→14→-"),
        (">a\n?GGACT\n", "AGTCC", "a→1→6→-"),
        (">a\n  1 acgtacgtac gtacgtacgt\n 21 ggactgacc\n", "GGACTGACC", "a→20→29→+"),
        (">a\nacgtacgtac gtacgtacgt 20\nggactgacc 29\n", "GGACTGACC", "a→20→29→+"),
        (">p\n  1 MKTAYIAKQR QISFVKSHFS\n 21 RQLEER\n", "QLEE", "p→21→25→."),
        ("# made by hand\n>a\nGGACT\n", "AGTCC", "a→0→5→-"),
        ("> a\natg gcc taa\n", "GGCCT --strand +", "a→2→7→+"),
        (">p\nmkvla\n", "VLA", "p→2→5→."),
        (">p\nmkv laa giv gll\n", "LAAGIV", "p→3→9→."),
        (">p\nmkvlaagivgllaagcsskeeppkqrs:mkvla\n", "KQRS", "p→23→27→."),
        (">snp\nAC[A/G]TGGACT\n", "AGTCC", "snp→8→13→-"),
        (">a\n1acgtacgtac gtacgtacgt\n21ggactgacc\n", "GGACTGACC", "a→20→29→+"),
        (">inosine\nTAIACYTCIGGRTGICCRAARAAYCA\n", "TGRTTYTT", "inosine→18→26→-"),
    ];
    for (contents, pattern, hit) in cases {
        let line = format!("lanework find {pattern} --format bed < in | cut -f 1-3,6");
        Sandbox::new().with("in", contents).prints(&line, &format!("{hit}\n"));
    }
}

#[test]
fn digits_stay_where_they_are_the_letters() {
    let sandbox = Sandbox::new()
        .with("traits.fa", ">a\n0101\n>b\n0110\n")
        .with("solid.fa", ">a\nT01\n23\n>b\nT0122\n");
    sandbox.prints("lanework distance traits.fa --no-header", "a→b→2\n");
    sandbox.prints("lanework distance solid.fa --no-header", "a→b→1\n");
}

#[test]
fn peptides_stay_protein_with_no_strand_and_no_gc() {
    for peptide in [
        "MKV",
        "GRGDS",
        "CNGRC",
        "MKTAYIAKQR",
        "GGGGSGGGGSGGGGS",
        "MSTNKVAHRYWDG",
        "XXXXXXXXXXXMKL",
    ] {
        let sandbox = Sandbox::new().with("in", format!(">p\n{peptide}\n"));
        sandbox.prints("lanework count --per-record in --no-header | cut -f 9", "\n");
        for strand in ["both", "-"] {
            sandbox.fails(
                &format!("lanework find G in --strand {strand}"),
                "read as protein: only DNA has a reverse strand",
            );
        }
    }
    Sandbox::new().fails("lanework find A -s A --strand both", "read as text: only DNA has");
}

#[test]
fn a_text_that_starts_like_a_header_is_text_or_in_doubt() {
    let texts = [
        ("m.md", "> yes\nSee you at noon\n"),
        ("m.bat", "@echo off\ncls\n"),
        ("chat", "@bob\nthanks\n@ann\nsure\n"),
        ("shell", "> ls\nnotes_1.txt\n"),
        ("notes", "# Notes\n>a\nACGT\nwas the first one.\n"),
    ];
    for (name, text) in texts {
        let sandbox = Sandbox::new().with(name, text);
        let line_feeds = format!("\\n→{}\n", text.lines().count());
        for input in [name, &format!("< {name}")] {
            sandbox.prints(&format!("lanework count {input} --no-header | head -n 1"), &line_feeds);
        }
    }
    let sandbox =
        Sandbox::new().with("m.md", "> yes\nAgreed\n").with("titled", "My genes\n>a\nACGT\n");
    let sandbox = (sandbox.with("ship.md", ">Do we ship\nOK\n").with("m.bat", "@echo off\ncat\n"))
        .with("mail", "> Do we ship?\nYES\n")
        .with("todo", "# notes\n> todo\nFIXME NOW\n")
        .with("ages.csv", "age\n>65\nNA\n");
    for (name, word) in [
        ("m.md", "yes"),
        ("ship.md", "ship"),
        ("m.bat", "echo"),
        ("todo", "todo"),
        ("ages.csv", "65"),
    ] {
        sandbox.prints(
            &format!("lanework find {word} {name} --format bed | cut -f 1"),
            &format!("{name}\n"),
        );
    }
    sandbox.fails("printf '@r\\nmkvla\\n+r2\\nIIIII\\n' | lanework find VLA", "line 3");
    for name in ["m.md", "titled", "mail"] {
        sandbox.fails(&format!("lanework find A < {name}"), "--as fasta or --as text");
    }
}

#[test]
fn a_binary_file_is_refused_by_name() {
    let noise = Vec::from_iter((0..4000u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 13) as u8));
    let wide = |mark: &[u8], zeros: usize| {
        [mark, &b"needle".map(|letter| [&[letter], &[0; 3][..zeros]].concat()).concat()].concat()
    };
    let cases = [
        ([b"\x04\x22\x4d\x18", &noise[..]].concat(), "in is lz4 data"),
        ([b"\x5d\0\0\x10\0", &noise[..]].concat(), "in is lzma data"),
        (b"PAR1\x15\x04needle".to_vec(), "Parquet"),
        (b"\x93NUMPY\x01\0v\0{'descr'".to_vec(), "in is a NumPy .npy array"),
        (wide(b"\xff\xfe\0\0", 3), "in is UTF-32"),
        (wide(b"", 1), "in is binary; give its --encoding"),
        ([b"needle", &noise[..]].concat(), "in is binary"),
    ];
    for (contents, message) in cases {
        let sandbox = Sandbox::new().with("in", &contents);
        for job in ["find needle in", "distance in in", "count --kmers 3 in"] {
            sandbox.fails(&format!("lanework {job}"), message);
        }
        let count = contents.iter().filter(|&&byte| byte == b'e').count();
        sandbox.prints("lanework find -c e in --as raw --no-header; true", &format!("e→{count}\n"));
    }
    let (paths, fields) =
        ("./a.rs\0".repeat(50) + "needle", "1\x01北京市朝阳区\x01ERROR\n".repeat(9000) + "needle");
    for text in [
        &b"BMW needle"[..],
        b"a\x01b\x01c\x01d\x01needle",
        b"log\n\0\0\0\0\0\0\0\0\nneedle",
        paths.as_bytes(),
        fields.as_bytes(),
    ] {
        Sandbox::new()
            .with("in", text)
            .prints("lanework find -c needle in --no-header", "needle→1\n");
    }
}

#[test]
fn the_encoding_is_that_of_the_inputs_alone() {
    let sandbox = Sandbox::new().with("latin", b"un caf\xe9\n").with("utf8", "café\n");
    sandbox.prints("lanework find -cf utf8 latin --encoding latin1 --no-header", "café→1\n");
    sandbox
        .fails("lanework find -f latin latin --encoding latin1", "on line 1 of latin is not UTF-8");
    sandbox.fails("lanework find café latin", "give its --encoding");
    sandbox.prints("lanework find -c caf latin --no-header", "caf→1\n");
    sandbox.fails("lanework find -f latin utf8", "on line 1 of latin is not UTF-8");
    sandbox.prints("lanework find -f latin latin --format bed | cut -f 2,3", "0→7\n");

    // The character lies across the end of a block.
    let late = |end: &[u8]| [&b" ".repeat((1 << 16) + (1 << 18) - 4)[..], end].concat();
    let sandbox = sandbox.with("latin", late(b"caf\xe9 ")).with("utf8", late("café ".as_bytes()));
    sandbox.fails("lanework find -c café latin", "the text is not UTF-8");
    sandbox.prints("lanework find -c café utf8 --no-header", "café→1\n");
}

#[test]
fn a_file_of_patterns_is_a_list_unless_it_is_plainly_fasta() {
    let counts = |patterns: &str, input: &str, expected: &str| {
        let sandbox = Sandbox::new().with("patterns", patterns).with("in", input);
        sandbox.prints("lanework find -cf patterns in --strand + --no-header", expected);
    };
    counts(">=\nand\n", "a >= b and c", ">=→1\nand→1\n");
    counts(">5\n<5\n", "x >5", ">5→1\n<5→0\n");
    counts(">missing\nERROR 404\n", "ERROR 404 ERROR 500", "missing→1\n");
    counts(">_a\nfoo\n>b\n<=\n", "foo <= 1", "_a→1\nb→1\n");
    counts(">greeting\nhello 2 you\n", "hello 2 you", "greeting→1\n");
    counts(
        ">Eco RI\nGAATTC\n>Eco RV\nGATATC\n>Bam HI\nGGATCC\n",
        ">a\nGAATTC\n",
        "Eco RI→1\nEco RV→0\nBam→0\n",
    );
    counts(">a\n1 GAA TTC\n", ">a\nGAATTC\n", "a→1\n");
    for patterns in [">5\nfoo\nbar\n", ">5\n10\n"] {
        let sandbox = Sandbox::new().with("patterns", patterns);
        sandbox.fails("lanework find -f patterns -s foo", "may be FASTA or a list");
    }
}
