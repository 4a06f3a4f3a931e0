//! Scores, and scored alignments.

use std::sync::Arc;

use lanework::align::{Pairs, Scorer, ScorerBuilder, Scores, Sequences};
use lanework::files::Compare;
use lanework::{Alphabet, Engine};
use pyo3::prelude::*;

use crate::column::Column;
use crate::compare::time;
use crate::error::Result;
use crate::options::Options;
use crate::records::{Records, check_ascii};
use crate::runner::Runner;

/// Whether these options ask for scores in place of edits.
#[pyfunction]
pub(crate) fn is_scored(options: Options<'_>) -> Result<bool> {
    // A scoring's file is left unread, since it may be a pipe.
    let has_scoring = options.take::<Bound<'_, PyAny>>("scoring")?.is_some();
    Ok(has_scoring || Compare::new().filled(&options)?.is_scored())
}

/// The targets, queries and scores of the pairs that are kept, and their strands unless only the forward
/// one is tried. Without `queries`, the targets are compared among themselves.
#[pyfunction]
pub(crate) fn scored_pairs(
    targets: &Records,
    queries: Option<&Records>,
    are_zipped: bool,
    options: Options<'_>,
) -> Result<Vec<Column>> {
    let top = if are_zipped { None } else { options.top()? };
    run([targets, queries.unwrap_or(targets)], options, |scorer, engine, [first, second]| {
        let pairs = match queries {
            None => Pairs::among(first),
            Some(_) if are_zipped => Pairs::zip(first, second),
            Some(_) => Pairs::all(first, second),
        };
        let found = Arc::new(scorer.scores(engine, top.into_iter().fold(pairs, Pairs::top))?);
        let mut columns = Vec::from(
            [Scores::targets, Scores::queries].map(|pick| Column::of(&found, pick).signed()),
        );
        columns.push(Column::of(&found, Scores::scores));
        columns.extend(scorer.tries_reverse().then(|| Column::of(&found, Scores::strands)));
        Ok(columns)
    })
}

/// A row for each query.
#[pyfunction]
pub(crate) fn score_matrix(
    targets: &Records,
    queries: &Records,
    options: Options<'_>,
) -> Result<Column> {
    run([targets, queries], options, |scorer, engine, [targets, queries]| {
        scorer.matrix(engine, targets, queries).map(Column::from)
    })
}

/// For each pair that has an alignment: its place, score, both spans and strand. Then the identities and
/// the CIGARs.
#[pyfunction]
pub(crate) fn scored_alignments(
    targets: &Records,
    queries: &Records,
    options: Options<'_>,
) -> Result<(Column, Vec<f64>, Vec<String>)> {
    let is_extended = options.flag("eqx")?;
    run([targets, queries], options, |scorer, engine, [targets, queries]| {
        let (mut rows, mut identities, mut cigars) = (Vec::new(), Vec::new(), Vec::new());
        for batch in scorer.stream_alignments(engine, Pairs::zip(targets, queries))? {
            for one in batch? {
                rows.extend([
                    one.target().max(one.query()) as i64,
                    one.score().unwrap_or_default(),
                ]);
                rows.extend(
                    [one.start(), one.end(), one.query_start(), one.query_end()]
                        .map(|at| at as i64),
                );
                rows.push(one.strand().into());
                identities.push(one.identity());
                cigars.push(if is_extended { one.extended_cigar() } else { one.cigar() });
            }
        }
        Ok((lanework::Column::from(rows).into(), identities, cigars))
    })
}

fn run<T: Send>(
    [targets, queries]: [&Records; 2],
    options: Options<'_>,
    job: impl Fn(&Scorer, &Engine, &[Sequences<'_>; 2]) -> lanework::Result<T> + Send + Sync,
) -> Result<T> {
    let is_text = [targets, queries].iter().any(|side| side.is_text && side.__len__() > 0);
    let alphabet = options.parse("alphabet")?.unwrap_or(if is_text {
        Alphabet::Text
    } else {
        Alphabet::Bytes
    });
    check_ascii(alphabet, || !(targets.has_wide_letters() || queries.has_wide_letters()))?;
    options.refuse(&["top", "eqx", "column", "query_column", "show"])?;
    let ignores_case = options.ignores_case()?;
    let scorer = Compare::new().filled(&options)?.scorer()?.alphabet(alphabet);
    let scorer = ignores_case.into_iter().fold(scorer, ScorerBuilder::ignore_case).build()?;
    let sides = [targets.sequences()?, queries.sequences()?];
    Runner::new(options, targets.gpu().or(queries.gpu()))?
        .run(time(targets, queries), |engine| job(&scorer, engine, &sides))
}
