//! Takes the blocks of one task from their fetch to the job.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::claims::{Claim, Claimed, Cursor, Opened, Shared, Sources, Stages};
use super::step::{Step, Task};
use crate::engine::cuda::{Queue, Span};
use crate::formats::chunk::Chunk;
use crate::formats::fastx::Parser;
use crate::formats::resident;
use crate::formats::seam::{Passed, Scratch};
use crate::io::block::Block;
use crate::{Error, Result, Stage};

/// What a job does with its chunks. `I` is what those of one input share, and `W` a thread's state.
pub(crate) struct Work<'a, I, W> {
    pub(crate) chunk: ChunkWork<'a, I, W>,
    /// For a job that [needs only letters](crate::formats::chunk::Needs::only_letters).
    pub(crate) resident: Option<ResidentWork<'a, I, W>>,
}

type ChunkWork<'a, I, W> = &'a (dyn Fn(&Step<'_>, &I, &Chunk<'_>, &mut W) -> Result<()> + Sync);

/// Counts in the letters of whole records on a GPU.
pub(crate) type ResidentWork<'a, I, W> =
    &'a (dyn Fn(&I, &mut Queue, Span<'_, u8>) -> Result<Addition<W>> + Sync);

/// Adds such counts to a thread's, once the records have proved to start where they were taken to.
pub(crate) type Addition<W> = Box<dyn FnOnce(&mut W)>;

/// The middle of a block, which has stayed on the GPU.
struct Counted<W> {
    start: usize,
    passed: Passed,
    counts: Addition<W>,
}

/// A thread at one task.
pub(super) struct Worker<'a, 's, I, W> {
    pub(super) stages: &'a Stages<'a>,
    pub(super) sources: &'a Sources<'a, 's, I>,
    pub(super) work: &'a Work<'a, I, W>,
    pub(super) task: &'a Task<'a>,
    pub(super) scratch: &'a mut Scratch,
    /// For what precedes and follows the records that a GPU has parsed.
    pub(super) edges: &'a mut [Scratch; 2],
    pub(super) state: &'a mut W,
}

impl<'s, I, W> Worker<'_, 's, I, W> {
    pub(super) fn take(&mut self, claimed: Claimed<'s, I>) -> Result<()> {
        match claimed {
            Claimed::Block(shared, claim) => self.block(&shared, claim, false),
            Claimed::Small(places) => places.into_iter().try_for_each(|place| self.small(place)),
            Claimed::Bad(error) => self.pass_over(error?),
        }
    }

    fn small(&mut self, place: usize) -> Result<()> {
        let monitor = self.stages.schedule.engine().monitor();
        if self.task.ticket.is_last() {
            return Ok(());
        }
        let mut cursor = match monitor.time(Stage::Reading, || (self.sources.open)(place))? {
            Opened::Input(input, state) => Cursor::new(*input, state, self.stages.needs),
            Opened::Nothing => return Ok(()),
            Opened::Bad(error) => return self.pass_over(error),
        };
        loop {
            let claim = cursor.claim(self.stages, &mut self.scratch.block, true);
            self.block(&cursor.shared, claim, true)?;
            if self.scratch.block.is_last || cursor.shared.has_ended() || self.task.ticket.is_last()
            {
                return Ok(());
            }
        }
    }

    fn block(&mut self, input: &Shared<'s, I>, claim: Claim, is_alone: bool) -> Result<()> {
        let Stages { ref schedule, ref inflation, needs, most_chunk, .. } = *self.stages;
        let (monitor, level) = (schedule.engine().monitor(), schedule.engine().level());
        let ticket = self.task.ticket.within(claim.number, is_alone);
        let step =
            Step { ticket, schedule, most_chunk, task: self.task, is_input_done: &input.is_done };
        monitor.check()?;
        let middle = if claim.is_for_gpu { self.inflate_on_gpu(input)? } else { None };

        let (scratch, [head, tail]) = (&mut *self.scratch, &mut *self.edges);
        let prepare = |scratch: &mut Scratch, skipped| {
            monitor.time(Stage::Reading, || {
                inflation.on_cpu(&mut scratch.block, input.may_be_resident.load(Relaxed));
                scratch.block.skip(skipped);
                scratch.prepare(level, input.parser.as_ref(), needs);
            });
        };
        match middle {
            Some(_) => [&mut *head, &mut *tail].into_iter().for_each(|edge| prepare(edge, 0)),
            None => prepare(scratch, 0),
        }
        self.task.delivery.borrow_mut().is_pause = scratch.block.is_pause;

        let mut chunks = [None, None];
        let (mut damage, mut addition) = (None, None);
        step.ticket.in_turn(&input.seam, |open| {
            let Some(seam) = open else { return Ok(()) };
            let mut rest = scratch;
            if let Some(Counted { start, passed, counts }) = middle {
                let joined = seam.join(level, head);
                (chunks[0], damage) = (Some(joined.0), joined.1);
                if damage.is_none() && seam.pass_over(&passed) {
                    (tail.block.is_last, tail.block.failure) =
                        (rest.block.is_last, rest.block.failure.take());
                    (rest, addition) = (tail, Some(counts));
                } else if damage.is_none() {
                    input.may_be_resident.store(false, Relaxed);
                    prepare(rest, start);
                }
            }
            if damage.is_none() {
                let joined = monitor.time(Stage::Reading, || seam.join(level, rest));
                (chunks[1], damage) = (Some(joined.0), joined.1);
            }
            if damage.is_some() {
                *open = None;
                input.is_damaged.store(true, Relaxed);
            }
            Ok(())
        })?;
        addition.into_iter().for_each(|add| add(self.state));
        for chunk in chunks.iter().flatten() {
            (self.work.chunk)(&step, &input.state, chunk, self.state)
                .map_err(|error| input.origin.locate(error))?;
        }
        // A job that has all that it wants, or has found earlier damage, has ended by now.
        match damage.filter(|_| !step.ticket.is_last() && !input.is_done.load(Relaxed)) {
            Some(damage) => self.pass_over(input.origin.locate(damage)),
            None => Ok(()),
        }
    }

    /// Leaves the block's bytes in it, or else those around its middle in the edges. What the GPU
    /// declines is left to the fetch.
    fn inflate_on_gpu(&mut self, input: &Shared<'s, I>) -> Result<Option<Counted<W>>> {
        let monitor = self.stages.schedule.engine().monitor();
        let count = self.work.resident.filter(|_| input.may_be_resident.load(Relaxed));
        let parse =
            if let Some(Parser::Fastq(_)) = input.parser { resident::fastq } else { resident::bam };
        let (gap, edges) = (self.scratch.block.gap, &mut *self.edges);
        let work = |block: &mut Block, queue: &mut Queue| {
            let inflated = monitor.time(Stage::Reading, || block.inflated_on(queue))?;
            let Some(bytes) = inflated.as_ref().map(|all| all.span().slice(0..block.len)) else {
                return Ok(None);
            };
            let middle = count.map(|_| monitor.time(Stage::Reading, || parse(queue, bytes)));
            let Some((middle, count)) = middle.transpose()?.flatten().zip(count) else {
                input.may_be_resident.store(false, Relaxed);
                return monitor
                    .time(Stage::Transfer, || block.download(queue, bytes))
                    .map(|()| None);
            };
            let Range { start, end } = middle.bytes;
            for (edge, place) in edges.iter_mut().zip([0..start, end..bytes.len()]) {
                (edge.block.gap, edge.block.is_last, edge.block.failure) = (gap, false, None);
                edge.block.download(queue, bytes.slice(place))?;
            }
            let counts = monitor
                .time(Stage::Kernel, || count(&input.state, queue, middle.letters.span()))?;
            let passed = Passed {
                reads: middle.records,
                others: middle.skipped,
                longest: middle.longest_record,
            };
            Ok(Some(Counted { start, passed, counts }))
        };
        self.stages.inflation.on_gpu(&mut self.scratch.block, work)
    }

    fn pass_over(&self, error: Error) -> Result<()> {
        let is_of_input =
            matches!(error, Error::Io { .. } | Error::Damaged { .. } | Error::Invalid { .. });
        if !(is_of_input && self.sources.passes_over) {
            return Err(error);
        }
        self.task.delivery.borrow_mut().errors.push(error);
        Ok(())
    }
}
