//! A local alignment in the twelve columns of BLAST's `-outfmt 6`, with its numbers as BLAST rounds them.

use std::io::Write;

use super::{Aligned, name, number};
use crate::align::{Operation, SearchSpace, Statistics};

pub(crate) fn row(
    pair: &Aligned<'_>,
    statistics: Statistics,
    space: SearchSpace,
    out: &mut Vec<u8>,
) {
    let Aligned { alignment, target, query, .. } = *pair;
    let runs = |wanted: &'static [Operation]| {
        alignment.operations().filter(|(operation, _)| wanted.contains(operation))
    };
    let mismatches = runs(&[Operation::Mismatch]).map(|(_, len)| len).sum();
    let gaps = runs(&[Operation::Deletion, Operation::Insertion]).count() as u64;
    let mut span = [alignment.start() + 1, alignment.end()];
    if pair.is_reversed() {
        span.reverse();
    }

    name(out, &query.name);
    out.push(b'\t');
    name(out, &target.name);
    _ = write!(out, "\t{:.3}", 100.0 * alignment.identity());
    let query_span = [alignment.query_start() + 1, alignment.query_end()];
    for cell in [alignment.columns(), mismatches, gaps].into_iter().chain(query_span).chain(span) {
        number(out, "\t", cell);
    }
    let score = alignment.score().unwrap_or_default();
    let evalue = match statistics.evalue(score, pair.length(target), pair.length(query), space) {
        ..1e-180 => "0.0".to_owned(),
        evalue @ ..0.0009 => scientific(evalue, 2),
        evalue @ ..0.1 => format!("{evalue:.3}"),
        evalue @ ..1.0 => format!("{evalue:.2}"),
        evalue @ ..10.0 => format!("{evalue:.1}"),
        evalue => format!("{evalue:.0}"),
    };
    let bits = match statistics.bits(score) {
        bits @ ..=99.9 => format!("{bits:.1}"),
        bits @ ..=99_999.0 => format!("{}", bits as u64),
        bits => scientific(bits, 3),
    };
    _ = writeln!(out, "\t{evalue}\t{bits}");
}

/// As C writes it, with a sign and at least two digits in the exponent.
fn scientific(number: f64, places: usize) -> String {
    let text = format!("{number:.places$e}");
    let (digits, exponent) = text.split_once('e').expect("it is finite");
    format!("{digits}e{:+03}", exponent.parse::<i32>().expect("an exponent is a number"))
}
