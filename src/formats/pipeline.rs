//! Takes an input through an ordered [`scan`]: claim, fetch, parse, join, and then a job's own steps.
//!
//! Memory is bounded by the threads' buffers.

use std::sync::Mutex;

use super::chunk::{Chunk, Needs};
use super::input::OpenInput;
use super::seam::{Scratch, Seam};
use crate::engine::lock::lock;
use crate::engine::scan::{Ticket, Turns, scan};
use crate::engine::simd::LANES;
use crate::engine::{Kernel, Schedule};
use crate::option::MEMORY;
use crate::{Engine, Error, Result, Stage};

/// The most that a thread holds for each byte of its chunk: when every other byte starts a record,
/// or it has a hit for each.
const WORST_EXPANSION: usize = 64;
/// Smaller chunks are mostly overhead, so less memory means fewer threads.
const LEAST_CHUNK: usize = 64 << 10;

/// Runs one job over its inputs, one after another. `W` is what each thread keeps between chunks.
pub(crate) struct Pipeline<'a, W> {
    engine: &'a Engine,
    schedule: Schedule<'a>,
    needs: Needs,
    /// The memory that the job may use besides the threads' buffers.
    pub(crate) spare_memory: usize,
    /// The most bytes of a chunk. A thread may hold [`WORST_EXPANSION`] times as many.
    pub(crate) most_chunk: usize,
    /// The bytes of all the inputs as stored, and of those that are finished.
    size: Option<u64>,
    finished: u64,
    threads: Mutex<Vec<(Scratch, W)>>,
}

/// What a job can do with the chunk in hand.
pub(crate) struct Step<'a> {
    pub(crate) ticket: &'a Ticket<'a>,
    pub(crate) schedule: &'a Schedule<'a>,
    /// The most bytes that a chunk may have, which is also the most hits that a thread may hold.
    pub(crate) most_chunk: usize,
}

impl<'a, W: Default + Send> Pipeline<'a, W> {
    pub(crate) fn new(engine: &'a Engine, size: Option<u64>, needs: Needs) -> Result<Self> {
        let memory = engine.memory();
        // Half is for the threads, and half for the lines and records that an output needs whole.
        let least_chunk = LEAST_CHUNK.max(needs.overlap);
        let affordable = memory / 2 / WORST_EXPANSION / least_chunk;
        if affordable == 0 {
            let least = (2 * WORST_EXPANSION * least_chunk).div_ceil(1 << 20);
            let job = if least_chunk > LEAST_CHUNK { "so long a pattern" } else { "this job" };
            return Err(Error::Memory {
                reason: format!("{job} needs a {MEMORY} of at least {least}M"),
            });
        }
        let threads = engine.threads().min(affordable);
        engine.monitor().expect(size);
        Ok(Self {
            engine,
            schedule: Schedule::new(engine, threads)?,
            needs,
            spare_memory: memory / 2,
            most_chunk: memory / 2 / WORST_EXPANSION / threads,
            size,
            finished: 0,
            threads: Mutex::new((0..threads).map(|_| Default::default()).collect()),
        })
    }

    /// Hands `job` every chunk of the input, until the end, an error, or [`Ticket::end_job`].
    pub(crate) fn run(
        &mut self,
        input: OpenInput<'_>,
        job: impl Fn(&Step<'_>, &Chunk<'_>, &mut W) -> Result<()> + Sync,
    ) -> Result<()> {
        assert!(input.part.is_whole(), "the input has yet to be narrowed to its shard");
        let mut threads = lock(&self.threads);
        let chunks = input
            .reader
            .remaining()
            .map_or(u64::MAX, |left| left.div_ceil(self.chunk_size() as u64));
        let busy = chunks.clamp(1, threads.len() as u64) as usize;
        let seam = Seam::new(input.source, input.parser.clone(), self.needs);
        let seam = Turns::new(seam.starting_at(input.origin));
        let (engine, schedule, needs, most_chunk) =
            (self.engine, &self.schedule, self.needs, self.most_chunk);
        let (monitor, level) = (engine.monitor(), engine.level());

        let (mut reader, mut has_ended, mut reported) = (input.reader, false, 0);
        let claim = |(scratch, _): &mut (Scratch, W)| {
            let block = (!has_ended).then_some(&mut scratch.block)?;
            block.gap = needs.overlap.next_multiple_of(LANES);
            monitor.time(Stage::Reading, || reader.claim(self.chunk_size(), block));
            has_ended = block.is_last;

            let taken = reader.taken();
            monitor.advance(taken - std::mem::replace(&mut reported, taken));
            if let Some(size) = self.size {
                schedule.reached(self.finished + taken, size);
            }
            Some(())
        };
        let outcome = scan(engine, &mut threads[..busy], claim, |ticket, (), (scratch, state)| {
            monitor.check()?;
            monitor.time(Stage::Reading, || {
                scratch.block.fetch();
                scratch.prepare(level, input.parser.as_ref(), needs);
            });
            let chunk = ticket.in_turn(&seam, |seam| {
                let (chunk, damage) = monitor.time(Stage::Reading, || seam.join(level, scratch));
                if let Some(damage) = damage {
                    ticket.end_job(Err(damage));
                }
                Ok(chunk)
            })?;
            job(&Step { ticket, schedule, most_chunk }, &chunk, state)
        });
        self.finished += reported;
        outcome.map_err(|error| input.origin.locate(error))
    }

    pub(crate) fn threads(&self) -> usize {
        self.schedule.threads()
    }

    /// What the threads have kept.
    pub(crate) fn into_states(self) -> Vec<W> {
        lock(&self.threads).drain(..).map(|(_, state)| state).collect()
    }

    fn chunk_size(&self) -> usize {
        self.schedule.chunk_size(self.needs.overlap).min(self.most_chunk)
    }
}

impl Step<'_> {
    pub(crate) fn compute<K: Kernel>(
        &self,
        kernel: &K,
        bytes: &[u8],
        output: &mut K::Output,
    ) -> Result<()> {
        self.schedule.run(kernel, bytes, output)
    }
}
