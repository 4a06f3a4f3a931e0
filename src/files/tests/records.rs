//! The options of a search that go by whole records, against plain loops over each record's letters.

use fastrand::Rng;

use super::*;
use crate::Strands;
use crate::alphabet::reverse_complement;

/// The hits in one record. With `skips_gaps`, a pattern that holds no gap mark passes over those.
pub(super) fn hits_in(
    options: &FinderBuilder,
    patterns: &[String],
    letters: &[u8],
    skips_gaps: bool,
) -> Vec<Row> {
    let is_gap = |letter: &u8| skips_gaps && b"-.".contains(letter);
    let holds_gap =
        |row: &Row| patterns[row.pattern as usize].bytes().any(|letter| is_gap(&letter));
    let columns =
        Vec::from_iter((0..letters.len() as u64).filter(|&at| !is_gap(&letters[at as usize])));
    let bare = Vec::from_iter(letters.iter().copied().filter(|letter| !is_gap(letter)));
    let in_columns = |row: Row| Row {
        start: columns[row.start as usize],
        end: columns[row.end as usize - 1] + 1,
        ..row
    };
    let mut rows =
        Vec::from_iter(find_reference(options, patterns, letters).into_iter().filter(holds_gap));
    rows.extend(
        find_reference(options, patterns, &bare)
            .into_iter()
            .filter(|row| !holds_gap(row))
            .map(in_columns),
    );
    rows.sort_by_key(|row| (row.start, row.end, row.pattern, -row.strand));
    rows
}

/// What `find` gives in the middle one of many laps of a record.
fn around(letters: &[u8], find: impl Fn(&[u8]) -> Vec<Row>) -> Vec<Row> {
    let laps = 40_usize.div_ceil(letters.iter().filter(|&&letter| letter != b'-').count().max(1));
    let (len, first) = (letters.len() as u64, (laps * letters.len()) as u64);
    let rows = find(&letters.repeat(2 * laps + 1)).into_iter();
    let rows =
        rows.filter(|row| (first..first + len).contains(&row.start) && row.end - row.start <= len);
    rows.map(|row| Row { start: row.start - first, end: row.end - first, ..row }).collect()
}

fn matched(letters: &[u8], row: &Row) -> String {
    let own = &letters.repeat(2)[row.start as usize..row.end as usize];
    String::from_utf8(if row.strand < 0 { reverse_complement(own) } else { own.to_vec() }).unwrap()
}

fn row_of(number: usize, name: &str, row: &Row) -> String {
    let strand = if row.strand < 0 { '-' } else { '+' };
    format!("r{number}\t{}\t{}\t{name}\t{}\t{strand}", row.start, row.end, row.errors)
}

/// Some records, of which a third of the sets are aligned.
fn reads(random: &mut Rng, kind: Kind) -> Vec<Vec<u8>> {
    let pieces = ["A", "C", "G", "T", "AC", "GT", "a", "N", "-", "-----------------------"];
    let pieces = &pieces[..if kind == Kind::Fasta && random.usize(..3) == 0 { 10 } else { 8 }];
    (0..random.usize(1..9))
        .map(|_| jumble(pieces, *random.choice(&[0, 2, 9, 30, 30, 200]).unwrap(), random.u64(..)))
        .collect()
}

/// The part of a record that is kept, with a quality that tells each letter's place.
fn record(kind: Kind, number: usize, letters: &[u8], kept: std::ops::Range<usize>) -> String {
    let qualities = String::from_iter(kept.clone().map(|at| char::from(b'#' + (at % 90) as u8)));
    let letters = str::from_utf8(&letters[kept]).unwrap();
    match kind {
        Kind::Fasta => {
            format!(">r{number} x\n{letters}{}", if letters.is_empty() { "" } else { "\n" })
        }
        _ => format!("@r{number} x\n{letters}\n+\n{qualities}\n"),
    }
}

fn file(kind: Kind, reads: &[Vec<u8>]) -> Source {
    let records =
        reads.iter().enumerate().map(|(number, read)| record(kind, number, read, 0..read.len()));
    Source::bytes(String::from_iter(records))
}

fn dna(kind: Kind, sources: impl IntoIterator<Item = Source>) -> Inputs {
    Inputs::new(sources).kind(kind).alphabet(Alphabet::Dna)
}

/// A search with random options.
struct Case {
    job: Find,
    names: Vec<String>,
    patterns: Vec<String>,
    kind: Kind,
}

impl Case {
    fn new(random: &mut Rng, kind: Kind) -> Self {
        let letters = ["A", "C", "G", "T", "AC", "GT", "A", "C", "G", "T", "R", "-"];
        let pattern =
            |_| String::from_utf8(jumble(&letters, random.usize(3..7), random.u64(..))).unwrap();
        let mut patterns = Vec::from_iter((0..3).map(pattern));
        patterns.sort();
        patterns.dedup();
        let names = Vec::from_iter((0..patterns.len()).map(|_| format!("n{}", random.usize(..3))));
        let mut job = Find::new(
            names
                .iter()
                .zip(&patterns)
                .fold(Patterns::new(), |all, (name, one)| all.named(name, one)),
        );
        match random.usize(..3) {
            0 => job.matching.mismatches = Some(1),
            1 => job.matching.max_edits = Some(1),
            _ => {}
        }
        job.matching.strand = random.choice([Strands::Both, Strands::Forward]);
        let slices = [":12", "-9:", "3:-4", "-25:-2", "-40:28", "100:", ":"];
        job.within =
            random.choice(slices).filter(|_| random.bool()).map(|slice| slice.parse().unwrap());
        (job.longest, job.no_overlap) = (random.usize(..4) == 0, random.usize(..4) == 0);
        Self { job, names, patterns, kind }
    }

    fn hits(&self, letters: &[u8]) -> Vec<Row> {
        let (job, len) = (&self.job, letters.len() as i64);
        let options = Finder::builder().alphabet(Alphabet::Dna).matching(job.matching.clone());
        let find =
            |letters: &[u8]| hits_in(&options, &self.patterns, letters, self.kind == Kind::Fasta);
        let Slice { start, end } = job.within.unwrap_or_default();
        let place = |at: i64| (if at < 0 { len + at } else { at }).clamp(0, len) as u64;
        let (start, end) = (start.map_or(0, place), end.map(place));
        let mut rows = if job.circular {
            around(letters, find)
        } else {
            let slice = letters.get(start as usize..end.unwrap_or(len as u64) as usize);
            let rows = find(slice.unwrap_or_default()).into_iter();
            rows.map(|row| Row { start: start + row.start, end: start + row.end, ..row }).collect()
        };
        rows.retain(|row| start <= row.start && end.is_none_or(|end| row.end <= end));
        if job.longest {
            rows.sort_by_key(|row| (row.start, std::cmp::Reverse(row.end)));
        }
        let mut last_end = 0;
        rows.retain(|row| {
            let is_kept = !(job.longest || job.no_overlap) || row.start >= last_end;
            last_end = if is_kept { row.end } else { last_end };
            is_kept
        });
        if job.longest || job.no_overlap {
            let lap = rows.first().map_or(0, |first| first.start + len as u64);
            rows.retain(|row| row.end <= lap);
        }
        if job.best {
            rows.iter().min_by_key(|row| row.errors).copied().into_iter().collect()
        } else {
            rows
        }
    }

    /// The file of a read or a pair, and each of its reads as it is written.
    fn written(&self, number: usize, mates: &[&[u8]]) -> (&str, Vec<String>) {
        let hits = Vec::from_iter(mates.iter().map(|read| self.hits(read)));
        let best_names = |hits: &[Row]| {
            let least = hits.iter().map(|row| row.errors).min();
            let best = hits.iter().filter(|row| Some(row.errors) == least);
            std::collections::BTreeSet::from_iter(
                best.map(|row| &*self.names[row.pattern as usize]),
            )
        };
        let positions: usize =
            hits.iter().map(|own| own.chunk_by(|one, next| one.start == next.start).count()).sum();
        let (file, is_named) = match Vec::from_iter(best_names(&hits.concat()))[..] {
            _ if (positions as u64) < self.job.min_hits.unwrap_or(1) => ("unmatched", false),
            [name] => (name, true),
            _ => ("ambiguous", false),
        };
        let written = |(read, hits): (&&[u8], &Vec<Row>)| {
            let best = hits
                .iter()
                .min_by_key(|row| row.errors)
                .filter(|_| is_named && best_names(hits).len() == 1);
            let kept = match self.job.trim.zip(best) {
                Some((side, row)) if (side == Trim::Before) == (row.strand > 0) => {
                    row.end as usize..read.len()
                }
                Some((_, row)) => 0..row.start as usize,
                None => 0..read.len(),
            };
            record(self.kind, number, read, kept)
        };
        (file, mates.iter().zip(&hits).map(written).collect())
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn rows_of_whole_records_match_the_reference(kind in kinds(), seed: u64, chunk_size in chunk_sizes()) {
        let mut random = Rng::with_seed(seed);
        let (reads, mut case) = (reads(&mut random, kind), Case::new(&mut random, kind));
        (case.job.circular, case.job.best) = (random.bool(), random.usize(..3) == 0);
        case.job.max_count = (random.usize(..4) == 0).then(|| random.u64(1..9));
        let hits = reads.iter().enumerate().flat_map(|(number, read)| case.hits(read).into_iter().map(move |row| (number, row)));
        let hits = Vec::from_iter(hits.take(case.job.max_count.unwrap_or(u64::MAX) as usize));
        let rows = hits.iter().map(|(number, row)| {
            format!("{}\t{}\n", row_of(*number, &case.names[row.pattern as usize], row), matched(&reads[*number], row))
        });
        let counts = (0..).zip(&case.names).map(|(pattern, name)| {
            format!("{name}\t{}\n", hits.iter().filter(|(_, row)| row.pattern == pattern).count())
        });
        let (inputs, total) = (dna(kind, [file(kind, &reads)]), Ok(hits.len() as u64));
        let run = |job: Find| outcome(chunk_size, |engine, output| job.run(engine, &inputs, output));
        prop_assert_eq!(run(Find { show: true, ..case.job.clone() }), (rows.collect(), total.clone()));
        prop_assert_eq!(run(case.job.clone().report(Report::Count)), (counts.collect(), total.clone()));
        prop_assert_eq!(outcome(chunk_size, |engine, output| case.job.run(engine, &inputs, output.format(Format::Table))).1, total);
    }

    #[test]
    fn trimmed_and_split_reads_match_the_reference(kind in kinds(), seed: u64, chunk_size in chunk_sizes(), paired: bool) {
        let mut random = Rng::with_seed(seed);
        let (mut sides, mut case) = (vec![reads(&mut random, kind)], Case::new(&mut random, kind));
        if paired {
            sides.push(reads(&mut random, kind).into_iter().cycle().take(sides[0].len()).collect());
        }
        case.job.trim = random.choice([None, Some(Trim::Before), Some(Trim::After)]).flatten();
        (case.job.min_hits, case.job.paired) = (random.bool().then(|| random.u64(1..4)), paired);
        case.job.within.get_or_insert_default();
        let mates = |number: usize| Vec::from_iter(sides.iter().map(|side| &side[number][..]));
        let all = Vec::from_iter((0..sides[0].len()).map(|number| case.written(number, &mates(number))));
        let kept = Vec::from_iter(all.iter().filter(|(file, _)| *file != "unmatched").map(|(_, reads)| reads.concat()));
        let (inputs, job) = (dna(kind, sides.iter().map(|side| file(kind, side))), case.job.clone().report(Report::Records));
        let expected = (kept.concat(), Ok(kept.len() as u64));
        prop_assert_eq!(outcome(chunk_size, |engine, output| job.run(engine, &inputs, output)), expected);

        let folder = tempfile::tempdir().unwrap();
        let job = Find { split: Some(folder.path().to_owned()), ..job };
        let (listed, total) = outcome(chunk_size, |engine, output| job.run(engine, &inputs, output));
        prop_assert_eq!(total, Ok(kept.len() as u64));
        for name in case.names.iter().map(String::as_str).chain(["ambiguous", "unmatched"]) {
            for (side, suffix) in if paired { &["_R1", "_R2"][..] } else { &[""] }.iter().enumerate() {
                let path = folder.path().join(format!("{name}{suffix}.{kind}"));
                let own = Vec::from_iter(all.iter().filter(|(file, _)| *file == name).map(|(_, reads)| &*reads[side]));
                prop_assert_eq!(std::fs::read_to_string(&path).unwrap(), own.concat());
                let row = format!("{}\t{}\n", path.display(), own.len());
                prop_assert!(listed.contains(&row));
            }
        }
        prop_assert_eq!(std::fs::read_dir(&folder).unwrap().count(), listed.lines().count());
    }

    #[test]
    fn amplicons_match_the_reference(kind in kinds(), seed: u64, chunk_size in chunk_sizes(), circular: bool, mismatches in 0..2u32) {
        let mut random = Rng::with_seed(seed);
        let (reads, max_length) = (reads(&mut random, kind), random.u64(6..36));
        let primer = |_| String::from_utf8(jumble(&["A", "C", "G", "T", "Y"], random.usize(2..5), random.u64(..))).unwrap();
        let primers = Vec::from_iter((0..4).map(primer));
        let mut job = Amplicons::new().pair("0", &primers[0], &primers[1]).pair("1", &primers[2], &primers[3]);
        (job.mismatches, job.max_length, job.circular, job.show) = (Some(mismatches), max_length, circular, true);
        let products = |letters: &[u8]| {
            let options = Finder::builder().alphabet(Alphabet::Dna).max_mismatches(mismatches);
            let (sites, mut rows) = (hits_in(&options, &primers, letters, kind == Kind::Fasta), Vec::new());
            for left in sites.iter().filter(|site| site.strand > 0) {
                for right in sites.iter().filter(|site| site.strand < 0 && site.pattern == left.pattern ^ 1 && site.start >= left.end) {
                    let (errors, strand) = (left.errors + right.errors, if left.pattern % 2 == 0 { 1 } else { -1 });
                    let length = letters[left.start as usize..right.end as usize].iter().filter(|&&one| one != b'-').count();
                    let row = Row { start: left.start, end: right.end, pattern: left.pattern / 2, errors, strand };
                    rows.extend((length as u64 <= max_length).then_some(row));
                }
            }
            rows.sort_by_key(|row| (row.start, row.end, row.pattern, -row.strand));
            rows
        };
        let mut expected = Vec::new();
        for (number, read) in reads.iter().enumerate() {
            for row in if circular { around(read, products) } else { products(read) } {
                let (start, letters) = (row_of(number, &row.pattern.to_string(), &row), matched(read, &row));
                expected.push(format!("{start}\t{}\t{letters}\n", letters.replace('-', "").len()));
            }
        }
        let inputs = dna(kind, [file(kind, &reads)]);
        let found = outcome(chunk_size, |engine, output| job.run(engine, &inputs, output));
        prop_assert_eq!(found, (expected.concat(), Ok(expected.len() as u64)));
    }

    #[test]
    fn kmers_with_errors_are_patterns_under_their_records_names(seed: u64, chunk_size in chunk_sizes(), mismatches in 0..2u32) {
        let (mut random, mut known) = (Rng::with_seed(seed), std::collections::HashSet::new());
        let references = [(); 2].map(|()| jumble(&["A", "C", "G", "T", "ACGT", "N"], 20, random.u64(..)));
        let (mut listed, mut whole) = (Patterns::new().named("0", "AAAAA"), Patterns::new().named("0", "AAAAA"));
        known.insert(b"AAAAA".to_vec());
        for (name, reference) in ["1", "2"].into_iter().zip(&references) {
            let is_new = |kmer: &&[u8]| !kmer.contains(&b'N') && known.insert(reverse_complement(kmer).min(kmer.to_vec()));
            listed = reference.windows(5).filter(is_new).fold(listed, |all, kmer| all.named(name, kmer));
            whole = whole.named(name, reference);
        }
        let inputs = dna(Kind::Fasta, [file(Kind::Fasta, &reads(&mut random, Kind::Fasta))]);
        let run = |job: Find| outcome(chunk_size, |engine, output| job.clone().max_mismatches(mismatches).run(engine, &inputs, output));
        prop_assert_eq!(run(Find { kmers: Some(5), ..Find::new(whole) }), run(Find::new(listed)));
    }
}
