//! Either way to compare sequences, for the jobs over files, which choose at run time.

use std::ops::Range;

use super::edit::EditDistance;
use super::scored::Scored;
use super::{Aligner, Alignment, Found, Pairs, Report, Scorer, pairs};
use crate::Result;
use crate::engine::Schedule;

pub(crate) enum Comparer {
    Edits(Aligner),
    Scores(Scorer),
}

/// How far it has come with a set of pairs.
pub(crate) enum Batches<'a> {
    Edits(pairs::Batches<'a, EditDistance>),
    Scores(pairs::Batches<'a, Scored>),
}

impl Comparer {
    /// Takes only the queries that are its `own`, and if it `is_alone`, only this thread.
    pub(crate) fn batches<'a>(
        &self,
        pairs: Pairs<'a>,
        own: Range<usize>,
        is_alone: bool,
        traces: bool,
    ) -> Result<Batches<'a>> {
        Ok(match self {
            Self::Edits(aligner) => Batches::Edits(aligner.batches(pairs)?.only(own, is_alone)),
            Self::Scores(scorer) => {
                Batches::Scores(scorer.batches(pairs, traces)?.only(own, is_alone))
            }
        })
    }
}

impl Batches<'_> {
    /// The next results, in parts that follow one another, or `None` after the last.
    pub(crate) fn costs(
        &mut self,
        schedule: &Schedule<'_>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<Found>>>> {
        match self {
            Self::Edits(batches) => batches.costs(schedule, report),
            Self::Scores(batches) => batches.costs(schedule, report),
        }
    }

    pub(crate) fn alignments(
        &mut self,
        schedule: &Schedule<'_>,
        report: Report<'_>,
    ) -> Result<Option<Vec<Vec<Alignment>>>> {
        match self {
            Self::Edits(batches) => batches.alignments(schedule, report),
            Self::Scores(batches) => batches.alignments(schedule, report),
        }
    }
}
