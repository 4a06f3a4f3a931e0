//! Takes an input through an ordered [`scan`]: claim, fetch, parse, join, and then a job's own steps.
//!
//! Memory is bounded by the threads' buffers.

use std::sync::Mutex;

use super::parse::chunk::{Chunk, Needs, Scratch, Seam};
use super::survey::OpenInput;
use super::write::Output;
use crate::engine::lock::lock;
use crate::engine::scan::{Ticket, Turns, scan};
use crate::engine::simd::LANES;
use crate::engine::{Kernel, Schedule};
use crate::{Engine, Error, Result, Stage};

/// The most that a thread holds for each byte of its chunk: when every other byte starts a record,
/// or it has a hit for each.
const WORST_EXPANSION: usize = 64;
/// The share of that for rows that wait for their turn to be written.
const ROWS_EXPANSION: usize = 16;
/// Smaller chunks are mostly overhead, so less memory means fewer threads.
const LEAST_CHUNK: usize = 64 << 10;

/// Runs one job over its inputs, one after another. `W` is what each thread keeps between chunks.
pub(super) struct Pipeline<'a, W> {
    engine: &'a Engine,
    schedule: Schedule<'a>,
    needs: Needs,
    /// The memory that the job may use besides the threads' buffers.
    pub(super) spare_memory: usize,
    /// The most bytes of a chunk. A thread may hold [`WORST_EXPANSION`] times as many.
    pub(super) most_chunk: usize,
    /// The bytes of all the inputs as stored, and of those that are finished.
    size: Option<u64>,
    finished: u64,
    threads: Mutex<Vec<(Scratch, W)>>,
}

/// What a job can do with the chunk in hand.
pub(super) struct Step<'a> {
    pub(super) ticket: &'a Ticket<'a>,
    engine: &'a Engine,
    pub(super) schedule: &'a Schedule<'a>,
    /// The most bytes that a chunk may have, which is also the most hits that a thread may hold.
    pub(super) most_chunk: usize,
}

impl<'a, W: Default + Send> Pipeline<'a, W> {
    pub(super) fn new(engine: &'a Engine, size: Option<u64>, needs: Needs) -> Result<Self> {
        let memory = engine.memory();
        // Half is for the threads, and half for the lines and records that an output needs whole.
        let least_chunk = LEAST_CHUNK.max(needs.overlap);
        let affordable = memory / 2 / WORST_EXPANSION / least_chunk;
        if affordable == 0 {
            let least = (2 * WORST_EXPANSION * least_chunk).div_ceil(1 << 20);
            let job = if least_chunk > LEAST_CHUNK { "so long a pattern" } else { "this job" };
            return Err(Error::Memory {
                reason: format!("{job} needs a --memory of at least {least}M"),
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
    pub(super) fn run(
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
            job(&Step { ticket, engine, schedule, most_chunk }, &chunk, state)
        });
        self.finished += reported;
        outcome.map_err(|error| input.origin.locate(error))
    }

    pub(super) fn threads(&self) -> usize {
        self.schedule.threads()
    }

    /// What the threads have kept.
    pub(super) fn into_states(self) -> Vec<W> {
        lock(&self.threads).drain(..).map(|(_, state)| state).collect()
    }

    fn chunk_size(&self) -> usize {
        self.schedule.chunk_size(self.needs.overlap).min(self.most_chunk)
    }
}

impl Step<'_> {
    pub(super) fn compute<K: Kernel>(
        &self,
        kernel: &K,
        bytes: &[u8],
        output: &mut K::Output,
    ) -> Result<()> {
        self.schedule.run(kernel, bytes, output)
    }

    /// A step in turn whose time counts as writing.
    pub(super) fn write_in_turn<T>(
        &self,
        turns: &Turns<T>,
        write: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<()> {
        self.write_during_turn(turns, write).map(|()| self.ticket.pass(turns))
    }

    /// Passes on a turn that has been kept, or else ends the job.
    pub(super) fn finish<T>(&self, turns: &Turns<T>, ends_job: bool) {
        if ends_job { self.ticket.end_job(Ok(())) } else { self.ticket.pass(turns) }
    }

    fn write_during_turn<T>(
        &self,
        turns: &Turns<T>,
        write: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<()> {
        let monitor = self.engine.monitor();
        monitor.wait_for(Stage::Writing, || self.ticket.wait(turns))?;
        self.ticket.during_turn(turns, |state| monitor.time(Stage::Writing, || write(state)))
    }

    /// Encodes rows beside the other threads, and writes them in this chunk's turn, which it keeps.
    /// Those that overflow the buffer are encoded in turn too.
    pub(super) fn write_some_rows<R>(
        &self,
        output: &Turns<&mut Output<'_>>,
        buffer: &mut Vec<u8>,
        rows: impl IntoIterator<Item = R>,
        mut encode: impl FnMut(&mut Vec<u8>, R),
    ) -> Result<()> {
        /// Ample for a chunk of usual size with a hit every twenty bytes.
        const MOST_BUFFER: usize = 4 << 20;

        let capacity = MOST_BUFFER.min(self.most_chunk * ROWS_EXPANSION);
        let mut rows = rows.into_iter().fuse();
        let mut fill = |buffer: &mut Vec<u8>| {
            buffer.clear();
            while buffer.len() < capacity
                && let Some(row) = rows.next()
            {
                encode(buffer, row);
            }
        };
        self.engine.monitor().time(Stage::Writing, || fill(buffer));
        self.write_during_turn(output, |output| {
            while !buffer.is_empty() {
                output.write(buffer)?;
                fill(buffer);
            }
            Ok(())
        })
    }
}
