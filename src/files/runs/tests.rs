//! The rows of runs against the reference, with chunks cut anywhere.

use proptest::prelude::*;

use super::*;
use crate::files::Source;
use crate::files::tests::{Outcome, chunk_sizes, escaped, kinds, outcome, parse, sequence_file};
use crate::runs::reference;
use crate::testing::{config, jumble};

fn rows(job: &Runs, inputs: &Inputs, chunk_size: usize) -> Outcome {
    outcome(chunk_size, |engine, output| job.run(engine, inputs, output).map(|()| 0))
}

/// Short walks that cross zero, or the end of the signed range.
fn walks(steps: &'static [i128]) -> impl Strategy<Value = Vec<i128>> {
    let first = prop::sample::select(&[-20, 7000, i64::MAX as i128 - 20]);
    (first, prop::collection::vec(prop::sample::select(steps), 0..300))
        .prop_map(|(mut value, steps)| steps.iter().map(|step| (value += step, value).1).collect())
}

fn lines(values: &[i128]) -> Inputs {
    Inputs::new([Source::bytes(
        values.iter().map(|value| format!("{value}\n")).collect::<String>(),
    )])
}

fn letter_rows(
    name: &[u8],
    sequence: &[u8],
    only: Option<u8>,
    case_sensitive: bool,
    least: u64,
) -> String {
    let symbols = if case_sensitive { sequence.to_vec() } else { sequence.to_ascii_uppercase() };
    let runs = reference::letters(sequence, only, case_sensitive, least).into_iter();
    runs.map(|run| {
        format!(
            "{}\t{}\t{}\t{}\n",
            escaped(name),
            run.start,
            run.end,
            escaped(&[symbols[run.start]])
        )
    })
    .collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn integers_match_the_reference(
        values in walks(&[1, 1, 1, 1, 1, 1, 1, 0, 0, -1, 2]),
        steps in prop::sample::select(vec![1..=1, 0..=0, -1..=1, 1..=i128::MAX]),
        least in 0..6u64,
        chunk_size in chunk_sizes(),
    ) {
        let runs = reference::steps(&values, &steps, least).into_iter();
        let expected = runs.map(|run| {
            format!("{}\t{}\t{}\t{}\t{}\n", run.start, run.end - 1, values[run.start], values[run.end - 1], run.len())
        });
        let job = Runs::new().steps(steps).min_length(least);
        assert_eq!(rows(&job, &lines(&values), chunk_size), (expected.collect(), Ok(0)));
    }

    #[test]
    fn sorting_first_gives_the_rows_of_the_different_values(
        mut values in walks(&[1, 1, 1, 0, -1, -9, 2, 13]),
        (gaps, least) in (any::<bool>(), 0..4u64),
        chunk_size in chunk_sizes(),
    ) {
        let job = Runs::new().gaps(gaps).min_length(least);
        let found = rows(&Runs { sort: true, ..job.clone() }, &lines(&values), chunk_size);
        values.sort_unstable();
        values.dedup();
        assert_eq!(found, rows(&job, &lines(&values), 400));
    }

    #[test]
    fn gaps_match_the_reference(mut values in walks(&[1, 1, 1, 0, 2, 5]), fall in 1..600usize, least in 0..3u64, chunk_size in chunk_sizes()) {
        let gaps = reference::gaps(&values[..fall.min(values.len())]).unwrap().into_iter();
        let gaps = gaps.filter(|gap| gap.end - gap.start >= least.into());
        let expected: String = gaps.map(|gap| format!("{}\t{}\n", gap.start, gap.end - 1)).collect();
        let mut result = Ok(0);
        if let Some([before, value]) = values.get_mut(fall - 1..=fall) {
            *value = *before - 1;
            result = Err(format!("inline text: line {}: {value} is less than {before} before it; sort the values with --sort to find their gaps", fall + 1));
        }
        assert_eq!(rows(&Runs::new().gaps(true).min_length(least), &lines(&values), chunk_size), (expected, result));
    }

    #[test]
    fn letters_of_records_match_the_reference(
        kind in kinds(),
        seed: u64,
        only in prop::option::of(prop::sample::select(b"NAa\n")),
        case_sensitive: bool,
        least in 0..4u64,
        chunk_size in chunk_sizes(),
    ) {
        let (file, _) = sequence_file(kind, seed);
        let records = parse(kind, &file).unwrap();
        let expected = records.iter().map(|record| letter_rows(&record.name, &record.letters, only, case_sensitive, least));
        let inputs = Inputs::new([Source::bytes(file)]).kind(kind).case_sensitive(case_sensitive);
        let job = only.into_iter().fold(Runs::new().min_length(least), Runs::of);
        assert_eq!(rows(&job, &inputs, chunk_size), (expected.collect(), Ok(0)));
    }

    #[test]
    fn bytes_of_text_match_the_reference(
        len in 0..600usize, seed: u64, only in prop::option::of(prop::sample::select(b"a\n")), least in 0..80u64, chunk_size in chunk_sizes(),
    ) {
        let text = jumble(&["a", "A", "\n", "é", &"a".repeat(70)], len, seed);
        let inputs = Inputs::new([Source::bytes(text.clone())]).kind(Kind::Text);
        let job = only.into_iter().fold(Runs::new().min_length(least), Runs::of);
        assert_eq!(rows(&job, &inputs, chunk_size), (letter_rows(b"-", &text, only, true, least), Ok(0)));
    }
}
