//! The options of a search that grep has, against plain loops over a text's lines.

use super::*;

const PIECES: [&[u8]; 12] = [
    b"ab",
    b"a",
    b"b",
    b" ",
    b"\n",
    b"\n",
    b"\n",
    b"_",
    b"-",
    "é".as_bytes(),
    "—".as_bytes(),
    b"\xa9",
];

fn is_word(text: &[u8], places: impl Iterator<Item = std::ops::Range<usize>>) -> bool {
    let chars =
        places.filter_map(|place| str::from_utf8(text.get(place)?).ok()?.parse::<char>().ok());
    chars.into_iter().any(|char| char.is_alphanumeric() || char == '_')
}

fn hits(job: &Find, patterns: &[String], text: &[u8]) -> Vec<Row> {
    let mut rows = find_reference(&Finder::builder(), patterns, text);
    rows.retain(|&Row { start, end, .. }| {
        let (start, end) = (start as usize, end as usize);
        let before = (1..=start.min(4)).map(|len| start - len..start);
        !job.word || !is_word(text, before.chain((1..=4).map(|len| end..end + len)))
    });
    if job.longest {
        rows.sort_by_key(|row| (row.start, std::cmp::Reverse(row.end)));
        rows.dedup_by(|next, kept| next.start < kept.end);
    }
    rows
}

/// The lines of one text as `grep -n` writes them, each group behind `--`.
fn lines(job: &Find, text: &[u8], hits: &[Row], path: &str) -> (String, u64) {
    let (lines, mut end) = (Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n')), 0);
    let limit = job.max_count.unwrap_or(u64::MAX) as usize;
    let hits = &hits[..if job.invert { hits.len() } else { limit.min(hits.len()) }];
    let is_chosen = |&number: &usize| {
        end += lines[number].len() as u64;
        hits.iter().any(|row| row.start < end && row.end > end - lines[number].len() as u64)
            != job.invert
    };
    let chosen = Vec::from_iter((0..lines.len()).filter(is_chosen).take(if job.invert {
        limit
    } else {
        usize::MAX
    }));
    let [before, after] =
        [job.before_context, job.after_context].map(|side| side.unwrap_or(0) as usize);
    let is_shown =
        |number: usize| chosen.iter().any(|&one| one <= number + before && number <= one + after);
    let mut out = String::new();
    for number in (0..lines.len()).filter(|&number| is_shown(number)) {
        let separator = if number == 0 || !is_shown(number - 1) { "--\n" } else { "" };
        let (mark, line) = (
            if chosen.contains(&number) { ":" } else { "-" },
            String::from_utf8_lossy(lines[number]),
        );
        let path = if path.is_empty() { String::new() } else { format!("{path}{mark}") };
        writeln!(out, "{separator}{path}{}{mark}{}", number + 1, line.trim_end_matches('\n'))
            .unwrap();
    }
    (out, chosen.len() as u64)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn words_context_and_files_match_the_reference(
        patterns in patterns("(ab|a|b|é|-){1,3}(\n| b)?"),
        lengths in prop::collection::vec(prop_oneof![1 => 0..2usize, 5 => 0..400usize], 1..4),
        (word, longest, invert) in (any::<bool>(), any::<bool>(), prop::bool::weighted(0.2)),
        (before, after, limit) in (0..5u64, 0..4u64, prop::option::weighted(0.3, 1..6u64)),
        seed: u64,
        chunk_size in chunk_sizes(),
    ) {
        let texts = Vec::from_iter((0..).zip(lengths).map(|(index, len)| jumble(&PIECES, len, seed ^ index)));
        let inputs = Inputs::new(texts.iter().map(|text| Source::bytes(text.clone()))).kind(Kind::Text);
        let job = Find { word, longest, ..Find::new(patterns.iter().fold(Patterns::new(), Patterns::pattern)) };
        let run = |job: Find| outcome(chunk_size, |engine, output| job.run(engine, &inputs, output));
        let hits = Vec::from_iter(texts.iter().map(|text| hits(&job, &patterns, text)));
        let (name, total) = (|pattern: u32| escaped(patterns[pattern as usize].as_bytes()), Ok(hits.concat().len() as u64));

        let row = |own: &Row| format!("-\t{}\t{}\t{2}\t0\t.\t{2}\n", own.start, own.end, name(own.pattern));
        prop_assert_eq!(run(Find { show: true, ..job.clone() }), (hits.iter().flatten().map(row).collect(), total.clone()));

        let count = |own: &[Row], pattern| format!("-\t{}\t{}\n", name(pattern), own.iter().filter(|row| row.pattern == pattern).count());
        let counts = hits.iter().flat_map(|own| (0..patterns.len() as u32).map(|pattern| count(own, pattern)));
        prop_assert_eq!(run(Find { per_file: true, ..job.clone().report(Report::Count) }), (counts.collect(), total));

        let listed = hits.iter().filter(|own| !own.is_empty()).count();
        prop_assert_eq!(run(job.clone().report(Report::Files)), ("-\n".repeat(listed), Ok(listed as u64)));

        let (max_count, path) = if texts.len() == 1 { (limit, "") } else { (None, "-") };
        let job = Find { before_context: Some(before), after_context: Some(after), invert, max_count, ..job };
        let (groups, counts): (String, Vec<u64>) = texts.iter().zip(&hits).map(|(text, own)| lines(&job, text, own, path)).unzip();
        prop_assert_eq!(run(job), (groups.replacen("--\n", "", 1), Ok(counts.iter().sum())));
    }
}
