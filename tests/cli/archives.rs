//! Archives as real programs write them.

use crate::{Sandbox, skip};

#[test]
fn only_zeros_may_follow_an_archive() {
    let sandbox = Sandbox::new();
    for name in ["a.gz", "a.bz2"] {
        sandbox.prints(&format!("lanework find a -s a --lines -o {name}"), "");
        let after = |bytes| format!("(cat {name}; {bytes}) | lanework find a --lines");
        sandbox.prints(&after("head -c 512 /dev/zero"), "1:1:a\n");
        sandbox.fails(&after("head -c 512 /dev/zero; echo"), "other bytes follow its end");
    }
}

#[test]
fn an_archive_in_an_archive_is_unpacked_again() {
    let packed =
        |times| format!("printf a {} | lanework count --no-header", "| gzip".repeat(times));
    Sandbox::new().prints(&packed(4), "a→1\n");
    Sandbox::new().fails(&packed(5), "compressed more than 4 times");
}

/// Where each BGZF block ends.
fn block_ends(file: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| {
        Some(at + 1 + usize::from(u16::from_le_bytes([*file.get(at + 16)?, file[at + 17]])))
    };
    std::iter::successors(next(&0), next).collect()
}

#[test]
fn what_htslib_writes_is_an_error_when_cut_at_any_block_of_reads() {
    if Sandbox::new().run("command -v samtools && command -v bgzip").code != Some(0) {
        return skip("the files of htslib: samtools or bgzip is not installed");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for (reads, lengths) in [(3_000, 150..151), (4_000, 35..152), (60, 3_000..30_000)] {
        let mut read = |name| {
            let letters = String::from_iter(
                (0..random.usize(lengths.clone())).map(|_| ['A', 'C', 'G', 'T'][random.usize(..4)]),
            );
            format!("@read{name}\n{letters}\n+\n{}\n", "I".repeat(letters.len()))
        };
        let sandbox = Sandbox::new().with("reads.fq", String::from_iter((0..reads).map(&mut read)));
        let count = "lanework count --per-record --no-header";
        let whole = sandbox.run(&format!("{count} reads.fq")).out;
        let writers = [
            "bgzip < reads.fq > all.fq.gz",
            "samtools import -0 reads.fq | samtools fastq -0 all.fq.gz 2>log",
        ];
        for writer in writers {
            sandbox.prints(&format!("{writer}; {count} all.fq.gz"), &whole);
            let file = std::fs::read(sandbox.path("all.fq.gz")).unwrap();
            let ends = block_ends(&file);
            let [cuts @ .., without_eof, _] = &ends[..] else { panic!("{ends:?}") };
            assert!(cuts.len() > 10);
            for &end in cuts {
                std::fs::write(sandbox.path("cut"), &file[..end]).unwrap();
                sandbox.fails(&format!("{count} cut"), "--no-eof-check");
            }
            std::fs::write(sandbox.path("cut"), &file[..*without_eof]).unwrap();
            sandbox.prints(&format!("{count} cut --no-eof-check"), &whole);
            match lengths.start {
                ..1_000 => sandbox.prints(&format!("{count} cut"), &whole),
                _ => sandbox.fails(&format!("{count} cut"), "--no-eof-check"),
            }
        }
        sandbox.prints("lanework find -v --records NNNNNNNNNN- reads.fq -o own.fq.bgz", "");
        sandbox.prints("bgzip -r own.fq.bgz && bgzip -dc own.fq.bgz | cmp - reads.fq", "");
    }
}
