//! GenBank and EMBL against the FASTA of their sequences, with chunks and shards cut anywhere.

use proptest::prelude::*;

use super::reads::{bytes, found, shards_join, written};
use super::{chunk_sizes, composition_of};
use crate::files::*;
use crate::testing::{config, jumble};

/// Each record as it stands in a flat file, and as FASTA.
fn sample(is_embl: bool, seed: u64) -> Vec<(String, String)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let lines = |letters: &[u8], width| {
        Vec::from_iter(letters.chunks(width).map(|line| String::from_utf8_lossy(line).into_owned()))
    };
    let record = |number| {
        let len = random.choice([0, 1, 60, 61, 400]).unwrap();
        let letters = jumble(&["a", "t", "aat", "gc", "n"], len, random.u64(..));
        let (has_version, features) = (random.bool(), random.usize(..5));
        let [version, embl_version] = if has_version {
            [format!("X{number}.2"), "SV 2".into()]
        } else {
            [".".into(), "XXX".into()]
        };
        let indent = " ".repeat(21);
        let mut text = if is_embl {
            format!("ID   X{number}; {embl_version}; linear; DNA; STD; SYN; {len} BP.\nXX\n")
                + "DE   a made-up\nDE   sequence\nFH   Key\n"
                + &"FT                   /note=\"ID   //\"\n".repeat(features)
                + "SQ   Sequence\n"
        } else {
            format!("LOCUS       X{number}  {len} bp    DNA\nDEFINITION  a made-up\n")
                + &format!("            sequence\nCOMMENT     x\n{indent}y\n        1 acgt\n")
                + &format!("VERSION     {version}\nFEATURES\n")
                + &format!("{indent}/note=\"LOCUS //\"\n").repeat(features)
                + "ORIGIN      \n"
        };
        for (at, line) in (0..).step_by(60).zip(lines(&letters, 60)) {
            let (blocks, end) = (lines(line.as_bytes(), 10).join(" "), at + line.len());
            text += &if is_embl {
                format!("     {blocks} {end}\n")
            } else {
                format!("{:9} {blocks}\n", at + 1)
            };
        }
        let title = format!(">X{number}{} a made-up sequence", if has_version { ".2" } else { "" });
        let fasta = [vec![title], lines(&letters.to_ascii_uppercase(), 70)].concat().join("\n");
        (text + "//\n", fasta + "\n")
    };
    (0..4).map(record).collect()
}

/// The same records from various editors, and behind a title.
fn stored(records: &[(String, String)], way: usize) -> String {
    let text = String::from_iter(records.iter().map(|(flat, _)| &**flat));
    match way {
        0 => text,
        1 => text.replace('\n', "\r\n"),
        2 => text.replace('\n', "\r"),
        3 => format!("\u{feff}{}", text.trim_end()),
        _ if text.starts_with("ID") => format!("\n{text}"),
        _ => format!("GBSYN1.SEQ          Genetic Sequence Data Bank\n\n   4 loci\n\n{text}"),
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn jobs_see_the_sequences(is_embl: bool, seed: u64, way in 0..5usize, size in chunk_sizes()) {
        let records = sample(is_embl, seed);
        let (flat, fasta): (String, String) = records.iter().cloned().unzip();
        let (inputs, twin) = (bytes(stored(&records, way)), bytes(&*fasta).kind(Kind::Fasta));
        prop_assert_eq!(composition_of(&inputs, size), composition_of(&twin, 4096));
        prop_assert_eq!(found(&Find::new("AATG"), &inputs, size), found(&Find::new("AATG"), &twin, 4096));
        prop_assert_eq!(written(&inputs, "x.fa", size), Ok(fasta.into_bytes()));
        prop_assert_eq!(written(&inputs, "x", size), Ok(flat.into_bytes()));
    }

    #[test]
    fn a_lost_line_of_letters_or_a_cut_is_an_error(is_embl: bool, seed: u64, at: usize, size in chunk_sizes()) {
        let text = stored(&sample(is_embl, seed), 0);
        let mut lines = Vec::from_iter(text.split_inclusive('\n'));
        let cut = lines[..2 + at % (lines.len() - 1)].concat();
        prop_assert_eq!(composition_of(&bytes(&*cut), size).1.is_ok(), cut.ends_with("//\n"));

        let is_letters = |&at: &usize| lines[at].starts_with(' ') && lines[at + 1] == "//\n";
        if let Some(lost) = (at % lines.len()..lines.len() - 1).find(is_letters) {
            lines.remove(lost);
            let error = composition_of(&bytes(lines.concat()), size).1.unwrap_err();
            prop_assert!(error.contains(&format!("line {}, record", lost + 1)), "{}", error);
        }
    }

    #[test]
    fn damage_has_one_outcome(is_embl: bool, seed: u64, at: usize, byte: u8, size in chunk_sizes()) {
        let mut file = stored(&sample(is_embl, seed), 0).into_bytes();
        let at = at % file.len();
        file[at] = byte;
        _ = found(&Find::new("AT"), &bytes(file), size);
    }

    #[test]
    fn shards_join_to_the_whole(is_embl: bool, seed: u64, way in 0..5usize, shards in 4..20u32) {
        let job = Find::new("ACGTACGTACGT").report(Report::Records).invert(true);
        prop_assert!(shards_join(stored(&sample(is_embl, seed), way).as_bytes(), &job, shards) > 1);
    }
}
