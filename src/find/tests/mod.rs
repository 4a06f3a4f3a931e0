//! Every way to search against the reference: for one literal pattern, and for anything else.

mod literal;
mod sets;

use super::reference::{self, Row};
use super::{Finder, FinderBuilder, HitStream, Hits, Parts};
use crate::testing::everywhere;

fn rows(hits: &Hits) -> Vec<Row> {
    let [starts, ends] = [hits.starts(), hits.ends()].map(|column| column.to_host().unwrap());
    let [patterns, errors] =
        [hits.patterns(), hits.errors()].map(|column| column.to_host().unwrap());
    let strands = hits.strands().to_host().unwrap();
    let row = |row: usize| Row {
        start: starts[row],
        end: ends[row],
        pattern: patterns[row],
        errors: errors[row],
        strand: strands[row],
    };
    (0..hits.len()).map(row).collect()
}

#[track_caller]
fn assert_same(found: &[Row], expected: &[Row], how: &str) {
    let first =
        found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    assert_eq!(found.get(first), expected.get(first), "row {first}, {how}");
}

/// Checks lists, counts and streams everywhere, and returns the hits.
fn check(
    options: &FinderBuilder,
    patterns: &[impl AsRef<[u8]>],
    text: &[u8],
    shift: usize,
) -> Vec<Row> {
    let expected = reference::find(options, patterns, text);
    check_finder(&options.build(patterns).unwrap(), &expected, text, shift);
    expected
}

fn check_finder(finder: &Finder, expected: &[Row], text: &[u8], shift: usize) {
    let mut counts = vec![0; finder.patterns];
    expected.iter().for_each(|row| counts[row.pattern as usize] += 1);
    everywhere(text, shift, |engine, input, how| {
        let how = &format!("{how}, {finder:?}");
        assert_same(&rows(&finder.find(engine, input).unwrap()), expected, how);
        assert_eq!(finder.count(engine, input).unwrap().to_host().unwrap(), counts, "{how}");
        // Too small where hits or candidates are dense, so that parts fail and shrink.
        let most = expected.len() * 2 / 3 + 3 * text.len();
        let parts = Parts::new(0..text.len(), 0, text.len(), most).at_most(text.len() * 3 / 4 + 1);
        let stream = HitStream { parts: Some(parts), ..finder.stream(engine, input) };
        let streamed: Vec<_> = stream.flat_map(|hits| rows(&hits.unwrap())).collect();
        assert_same(&streamed, expected, &format!("{how}, streamed"));
    });
}

fn dna() -> FinderBuilder {
    Finder::builder().alphabet(crate::Alphabet::Dna)
}
