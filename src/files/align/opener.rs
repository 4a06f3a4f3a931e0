//! Opens the inputs of a comparison, and does so again to measure its targets.

use std::sync::Arc;

use super::pairing::Plan;
use crate::Result;
use crate::align::{Scorer, SearchSpace};
use crate::engine::Schedule;
use crate::files::inputs::Inputs;
use crate::files::survey::{Reading, Survey};
use crate::formats::column::Columns;
use crate::formats::record_reader::{Extra, RecordReader, Wants};
use crate::formats::records::Records;

#[derive(Clone, Copy)]
pub(super) struct Opener<'a, 'e> {
    pub(super) schedule: &'a Schedule<'e>,
    pub(super) inputs: &'a Inputs,
    /// That of the first input and that of the second, where they are tables.
    pub(super) columns: [Option<&'a str>; 2],
}

impl<'a, 'e> Opener<'a, 'e> {
    pub(super) fn open<'s>(self, survey: Survey<'s>, extra: Extra) -> Result<Vec<RecordReader<'s>>>
    where
        'e: 's,
    {
        let Inputs { shard, alphabet, ref sources, .. } = *self.inputs;
        let open = |(place, input): (usize, Result<_>)| {
            let columns = Columns { text: self.columns[place.min(1)], other: None };
            RecordReader::new(
                self.schedule,
                input?,
                Wants { shard, alphabet, is_alone: sources.len() == 1, extra, columns },
            )
        };
        survey.into_all_inputs().enumerate().map(open).collect()
    }

    fn open_anew(self) -> Result<Vec<RecordReader<'a>>> {
        self.open(self.inputs.survey(self.schedule.engine(), Reading::Sequences)?, Extra::Nothing)
    }

    /// Reads the inputs through, as if there were no shards, for the size of their targets.
    pub(super) fn search_space(self, plan: Plan<'_>, scorer: &Scorer) -> Result<SearchSpace> {
        let inputs = &Inputs { shard: None, ..self.inputs.clone() };
        let mut readers = Opener { inputs, ..self }.open_anew()?;
        let (mut space, mut last) = (Ok(SearchSpace::default()), Arc::default());
        plan.read(&mut readers, &mut |mut batch| {
            batch.copy_borrowed();
            // A lone target comes with every batch.
            if let (Ok(sum), false) = (&space, Arc::ptr_eq(&last, &batch.targets)) {
                let own = self
                    .schedule
                    .engine()
                    .monitor()
                    .check()
                    .and_then(|()| scorer.space_of(&batch.targets.sequences()));
                space = own.map(|own| SearchSpace {
                    targets: sum.targets + own.targets,
                    letters: sum.letters + own.letters,
                });
            }
            last = batch.targets;
            space.is_ok()
        })?;
        space
    }

    /// Likewise where the targets are all of the first input, which need not fit the memory.
    pub(super) fn space_of_first(self, scorer: &Scorer) -> Result<SearchSpace> {
        let inputs = &Inputs { shard: None, ..self.inputs.clone() };
        let mut readers = Opener { inputs, ..self }.open_anew()?;
        let (mut space, mut target) = (SearchSpace::default(), Records::default());
        while readers[0].read(&mut target)? {
            space.letters += scorer.space_of(&target.sequences())?.letters;
            space.targets += 1;
            target.clear();
        }
        Ok(space)
    }
}
