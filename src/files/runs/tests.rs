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
    fn dates_and_groups_match_a_plain_loop(
        values in walks(&[1, 1, 1, 0, 0, 2, 5, -3]),
        (is_dates, has_groups, sort, gaps) in any::<(bool, bool, bool, bool)>(),
        (most_step, least) in (1..3i128, 0..4u64),
        seed: u64,
        chunk_size in chunk_sizes(),
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut values = Vec::from_iter(values.iter().map(|&value| if is_dates { value - values[0] + 19_700 } else { value }));
        if gaps && !sort {
            values.sort_unstable();
        }
        let shown = |value: i128| match is_dates {
            true => chrono::NaiveDate::from_epoch_days(value as i32).unwrap().to_string(),
            false => value.to_string(),
        };
        let (mut table, mut groups) = ("who,when\n".to_owned(), Vec::<(&str, Vec<i128>)>::new());
        for &value in &values {
            let name = if has_groups { random.choice(["b", "", "a name that is long", "b "]).unwrap() } else { "b" };
            let time = if is_dates { random.choice(["", "T23:59:59-11:00", " 00:00"]).unwrap() } else { "" };
            table += &format!("{name},{}{time}\n", shown(value));
            match groups.iter_mut().find(|group| group.0 == name) {
                Some(group) => group.1.push(value),
                None => groups.push((name, vec![value])),
            }
        }
        let (steps, mut expected) = (i128::from(!is_dates)..=most_step, String::new());
        for (name, mut own) in groups {
            let name = if has_groups { format!("{name}\t") } else { String::new() };
            if sort {
                own = Vec::from_iter(std::collections::BTreeSet::from_iter(own));
            }
            if gaps {
                for gap in reference::gaps(&own).unwrap().into_iter().filter(|gap| gap.end - gap.start >= least.into()) {
                    expected += &format!("{name}{}\t{}\n", shown(gap.start), shown(gap.end - 1));
                }
                continue;
            }
            for run in reference::steps(&own, &steps, 1) {
                let (length, [first, last]) = (own[run.clone()].chunk_by(i128::eq).count(), [run.start, run.end - 1]);
                if length as u64 >= least {
                    expected += &format!("{name}{first}\t{last}\t{}\t{}\t{length}\n", shown(own[first]), shown(own[last]));
                }
            }
        }
        let job = if gaps { Runs::new().gaps(true) } else { Runs::new().steps(1..=most_step) };
        let job = Runs { sort, group_by: has_groups.then(|| "who".to_owned()), ..job.min_length(least) };
        assert_eq!(rows(&job, &Inputs::new([Source::bytes(table)]).column("when"), chunk_size), (expected, Ok(0)));
    }

    #[test]
    fn the_first_fault_among_groups_is_named(faults in prop::collection::btree_map(20..200usize, 0..4usize, 1..5), chunk_size in chunk_sizes()) {
        let causes = [("-9", "-9 is less than"), ("9223372036854775808", "is out of range"), ("x", "'x'"), ("", "is empty")];
        let row = |row: usize| match faults.get(&row) {
            Some(&fault) => format!("{},{}\n", row % 20, causes[fault].0),
            None => format!("{},{}\n", row % 20, row as i64 - 1),
        };
        let inputs = Inputs::new([Source::bytes("who,n\n".to_owned() + &String::from_iter((0..200).map(row)))]).column("n");
        let (written, error) = rows(&Runs::new().gaps(true).group_by("who"), &inputs, chunk_size);
        let (error, (row, &fault)) = (error.unwrap_err(), faults.first_key_value().unwrap());
        assert!(written.is_empty() && error.contains(&format!("data row {}:", row + 1)) && error.contains(causes[fault].1), "{error}");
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

#[test]
fn a_group_too_many_is_named_before_a_later_fault() {
    let rows =
        (0..30_000).map(|row| format!("{row:08},{}\n", if row == 20_200 { "x" } else { "1" }));
    let inputs =
        Inputs::new([Source::bytes("id,n\n".to_owned() + &String::from_iter(rows))]).column("n");
    for threads in [1, 2] {
        let engine = Engine::builder().memory(16 << 20).threads(threads).build().unwrap();
        let error = Runs::new()
            .group_by("id")
            .run(&engine, &inputs, Output::writer(Vec::new()))
            .unwrap_err();
        assert!(error.to_string().contains("more than 20164 groups"), "{error}");
    }
}

#[test]
fn spilled_groups_give_the_same_rows() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows = (0..500_000).map(|_| format!("{},{}\n", random.u32(..3000), random.i32(-150..150)));
    let inputs =
        Inputs::new([Source::bytes("id,n\n".to_owned() + &String::from_iter(rows))]).column("n");
    for sort in [false, true] {
        let rows = |memory| {
            let (engine, mut rows) =
                (Engine::builder().memory(memory).threads(2).build().unwrap(), Vec::new());
            Runs { sort, ..Runs::new().group_by("id") }
                .run(&engine, &inputs, Output::writer(&mut rows))
                .unwrap();
            (rows, engine.monitor().stats().algorithms.len())
        };
        let [(held, one), (spilled, two)] = [1 << 30, 8 << 20].map(rows);
        assert!(held == spilled && [one, two] == [1, 2]);
    }
}
