//! The columns of a comparison's rows, and their cells.

use super::batch::Batch;
use super::options::Compare;
use crate::align::Found;
use crate::formats::alignments::Aligned;
use crate::formats::naming::Name;
use crate::formats::rows::cell::{Cell, Field, Type};
use crate::formats::rows::{Encoder, Rows};

impl Compare {
    pub(super) fn fields(&self, is_scored: bool, traces: bool, has_strand: bool) -> Vec<Field> {
        let number = Field::number(if is_scored { "score" } else { "distance" });
        let mut fields = vec![Field::text("target"), Field::text("query"), number];
        if traces {
            fields.extend(["start", "end"].map(Field::number));
            if is_scored {
                fields.extend(["query_start", "query_end"].map(Field::number));
                fields.push(Field::new("identity", Type::Fraction));
            }
            fields.push(Field::text("cigar"));
        }
        fields.extend(
            self.edit_options.min_similarity.map(|_| Field::new("similarity", Type::Fraction)),
        );
        fields.extend(has_strand.then_some(Field::text("strand")));
        fields.extend(
            ["target_text", "query_text"].map(Field::text).into_iter().filter(|_| self.show),
        );
        fields
    }
}

/// A row without an alignment. `more` says whether it has a similarity, a strand, and the texts.
#[inline(always)]
pub(super) fn cost(
    encoder: &Encoder,
    out: &mut Rows,
    batch: &Batch,
    found: &Found,
    more: [bool; 3],
) {
    let names = names(batch, found);
    let [target, query, number, strand] = cells(&names, found);
    if let [false, _, false] = more {
        return encoder.row(out, [target, query, number, strand]);
    }
    let texts =
        [batch.targets.letters(found.target), batch.queries.letters(found.query)].map(Cell::Text);
    let similarity = found.similarity().map(Cell::Fraction);
    let mut rest = similarity.into_iter().chain(more[1].then_some(strand)).chain(texts);
    let mut next = || rest.next().unwrap_or(Cell::Missing);
    encoder.row(out, [target, query, number, next(), next(), next(), next()]);
}

#[inline(always)]
fn names<'a>(batch: &'a Batch, found: &Found) -> [Name<'a>; 2] {
    [batch.targets.name(found.target), batch.queries.name(found.query)]
}

/// The target, the query, their distance or score, and the strand.
#[inline(always)]
fn cells<'a>([target, query]: &'a [Name<'_>; 2], found: &Found) -> [Cell<'a>; 4] {
    [
        Cell::Text(target),
        Cell::Text(query),
        Cell::Signed(found.score().unwrap_or(found.cost as i64)),
        Cell::Text(if found.strand < 0 { b"-" } else { b"+" }),
    ]
}

pub(super) fn alignment(encoder: &Encoder, out: &mut Rows, pair: &Aligned<'_>) {
    let (alignment, mut cigar) = (pair.alignment, Vec::new());
    pair.cigar(&mut cigar, u64::MAX);
    let names = [pair.target.name, pair.query.name];
    let ([target, query, number, strand], cigar) =
        (cells(&names, &alignment.found), Cell::Text(&cigar));
    let [start, end] = [alignment.start(), alignment.end()].map(Cell::Integer);
    if alignment.score().is_none() {
        return encoder.row(out, [target, query, number, start, end, cigar, strand]);
    }
    let [query_start, query_end] =
        [alignment.query_start(), alignment.query_end()].map(Cell::Integer);
    let identity = Cell::Fraction(alignment.identity());
    encoder.row(
        out,
        [target, query, number, start, end, query_start, query_end, identity, cigar, strand],
    );
}
