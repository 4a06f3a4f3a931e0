//! Divides a job's sources into tasks, which the threads claim one after another.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::inflation::Inflation;
use crate::engine::Schedule;
use crate::engine::scan::Turns;
use crate::engine::simd::LANES;
use crate::formats::chunk::Needs;
use crate::formats::fastx::Parser;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::seam::Seam;
use crate::io::archive::Compression;
use crate::io::block::Block;
use crate::io::reader::Reader;
use crate::io::shard::Origin;
use crate::io::source::Source;
use crate::{Error, Result, Stage};

/// A task takes small inputs until they have so many bytes, at least so many of which count for each.
const TASK_BYTES: u64 = 512 << 10;
const OPENING_BYTES: u64 = 16 << 10;
/// A decoder stands still while the next thread wakes to claim of it, so each takes so many chunks.
const UNPACKED_CHUNKS: usize = 16;
/// A job that lists nothing has the memory for a block of so many chunks.
const LETTERS_ONLY_CHUNKS: usize = 4;

/// What a job finds when it opens a source. `I` is what the chunks of that input share.
pub(crate) enum Opened<'a, I> {
    Input(Box<OpenInput<'a>>, I),
    Nothing,
    /// An error that leaves the other inputs worth reading.
    Bad(Error),
}

/// A job's inputs, which any thread may open.
pub(crate) struct Sources<'a, 's, I> {
    pub(crate) list: &'s [Source],
    pub(crate) open: &'a (dyn Fn(usize) -> Result<Opened<'s, I>> + Sync),
    /// Whether the job goes on after an input that is bad or damaged.
    pub(crate) passes_over: bool,
}

/// What all the threads share of a pipeline.
pub(super) struct Stages<'a> {
    pub(super) schedule: Schedule<'a>,
    pub(super) inflation: Inflation<'a>,
    pub(super) needs: Needs,
    pub(super) most_chunk: usize,
    /// The bytes of all the inputs as stored, and those that have been claimed.
    pub(super) size: Option<u64>,
    pub(super) taken: AtomicU64,
}

impl Stages<'_> {
    fn chunk_size(&self) -> usize {
        self.schedule.chunk_size(self.needs.overlap).min(self.most_chunk)
    }
}

/// What the blocks of one input share.
pub(super) struct Shared<'s, I> {
    /// `None` after damage.
    pub(super) seam: Turns<Option<Seam<'s>>>,
    pub(super) is_damaged: AtomicBool,
    /// Whether the job has all that it wants of it.
    pub(super) is_done: AtomicBool,
    /// Whether its records can be parsed and used on a GPU, as far as is known.
    pub(super) may_be_resident: AtomicBool,
    pub(super) parser: Option<Parser>,
    pub(super) origin: Origin,
    pub(super) state: I,
}

impl<I> Shared<'_, I> {
    /// Whether no more of its blocks are to be claimed.
    pub(super) fn has_ended(&self) -> bool {
        self.is_damaged.load(Relaxed) || self.is_done.load(Relaxed)
    }
}

/// An input that has blocks left to claim.
pub(super) struct Cursor<'s, I> {
    reader: Reader,
    pub(super) shared: Arc<Shared<'s, I>>,
    /// The blocks that have been claimed, and their bytes as stored.
    blocks: u64,
    taken: u64,
}

impl<'s, I> Cursor<'s, I> {
    pub(super) fn new(input: OpenInput<'s>, state: I, needs: Needs) -> Self {
        assert!(input.part.is_whole(), "the input has yet to be narrowed to its shard");
        let OpenInput { source, reader, parser, origin, kind, full_names, .. } = input;
        let may_be_resident =
            (needs.only_letters && matches!(kind, Kind::Fastq | Kind::Bam)).into();
        let needs = Needs { is_sniff_partial: reader.has_paused(), full_names, ..needs };
        let seam = Turns::new(Some(Seam::new(source, parser.clone(), needs).starting_at(origin)));
        let shared = Arc::new(Shared {
            seam,
            is_damaged: false.into(),
            is_done: false.into(),
            may_be_resident,
            parser,
            origin,
            state,
        });
        Self { reader, shared, blocks: 0, taken: 0 }
    }

    pub(super) fn claim(
        &mut self,
        stages: &Stages<'_>,
        block: &mut Block,
        is_alone: bool,
    ) -> Claim {
        let monitor = stages.schedule.engine().monitor();
        block.gap = stages.needs.overlap.next_multiple_of(LANES);
        let is_resident = self.shared.may_be_resident.load(Relaxed);
        let task = self.reader.is_bgzf().then(|| stages.inflation.next_task(is_resident)).flatten();
        let is_handed_on =
            self.reader.unpacks_in_claim() && !is_alone && stages.schedule.threads() > 1;
        let usual = if is_handed_on {
            stages.schedule.chunk_size_on(false).saturating_mul(UNPACKED_CHUNKS)
        } else {
            0
        };
        let (size, is_for_gpu) = task.unwrap_or((usual, false));
        let size = size.min(stages.most_chunk * if is_resident { LETTERS_ONLY_CHUNKS } else { 1 });
        let least = match is_alone {
            true => stages.chunk_size(),
            false => {
                stages.schedule.trial_size(stages.needs.overlap, self.blocks).min(stages.most_chunk)
            }
        };
        monitor.time(Stage::Reading, || self.reader.claim(size.max(least), block));

        let more = self.reader.taken().saturating_sub(self.taken);
        (self.blocks, self.taken) = (self.blocks + 1, self.taken + more);
        monitor.advance(more);
        if let Some(size) = stages.size {
            let taken = stages.taken.fetch_add(more, Relaxed) + more;
            stages.schedule.reached(taken, size);
            stages.inflation.schedule.reached(taken, size);
        }
        Claim { number: self.blocks - 1, is_for_gpu }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Claim {
    /// That of the block in its input.
    pub(super) number: u64,
    pub(super) is_for_gpu: bool,
}

pub(super) enum Claimed<'s, I> {
    /// The thread's block.
    Block(Arc<Shared<'s, I>>, Claim),
    /// By their places among the sources.
    Small(Range<usize>),
    /// An error that may be passed over, or else one that may not.
    Bad(Result<Error>),
}

/// Divides the sources into tasks.
pub(super) struct Claims<'a, 's, I> {
    stages: &'a Stages<'a>,
    sources: &'a Sources<'a, 's, I>,
    /// The next source, and the large input before it.
    next: usize,
    large: Option<Result<Cursor<'s, I>, Result<Error>>>,
}

impl<'a, 's, I> Claims<'a, 's, I> {
    pub(super) fn new(stages: &'a Stages<'a>, sources: &'a Sources<'a, 's, I>) -> Self {
        Self { stages, sources, next: 0, large: None }
    }

    /// Says whether there are more sources. The tasks run out before each stream, since opening that
    /// may wait for ever, and the job may end without it.
    pub(super) fn resume(&mut self) -> bool {
        let Some(source) = self.sources.list.get(self.next) else { return false };
        if self.sources.list.len() == 1 || self.small_size(source).is_none() {
            self.open_large();
        }
        true
    }

    /// The threads that could be kept busy.
    pub(super) fn most_tasks(&self) -> u64 {
        let chunks = |bytes: u64| bytes.div_ceil(self.stages.chunk_size() as u64);
        let first = self.large.iter().flatten().map(|open| open.reader.remaining().map(chunks));
        let rest = &self.sources.list[self.next..];
        let rest = rest.iter().take(self.stages.schedule.threads());
        let tasks = first.chain(rest.map(|source| self.small_size(source).map(|_| 1)));
        tasks.sum::<Option<u64>>().unwrap_or(u64::MAX)
    }

    /// The size of a source that one thread had better read alone.
    fn small_size(&self, source: &Source) -> Option<u64> {
        /// Opening a file takes the claim as long as one thread takes for a twentieth of this.
        const MOST_PLAIN: u64 = 1 << 20;
        /// Archives side by side beat the threads of one decoder, if there are at least a few.
        const MOST_ARCHIVE: u64 = 32 << 20;
        const LEAST_ARCHIVES: u64 = 4;
        /// What `zstd --long` keeps of its output to copy from, and twice what `xz -9` does.
        const WINDOW_BYTES: usize = 128 << 20;

        let size = source.size().unwrap_or(Some(0))?;
        let schedule = &self.stages.schedule;
        let has_room_for_windows =
            schedule.engine().memory() / 2 / schedule.threads() >= WINDOW_BYTES;
        let ways = LEAST_ARCHIVES.min(schedule.threads() as u64);
        let is_one_of_many = size <= MOST_ARCHIVE.min(self.stages.size.unwrap_or(0) / ways * 2);
        let is_small = match source.compression_by_name() {
            None => size <= MOST_PLAIN,
            Some(Compression::Xz | Compression::Zstd) if !has_room_for_windows => false,
            Some(_) => size <= MOST_PLAIN || is_one_of_many,
        };
        is_small.then_some(size)
    }

    fn open_large(&mut self) {
        let engine = self.stages.schedule.engine();
        let opened = engine.monitor().time(Stage::Reading, || (self.sources.open)(self.next));
        self.next += 1;
        self.large = match opened {
            Ok(Opened::Input(mut input, state)) => {
                input.reader.unpack_on_threads(engine);
                Some(Ok(Cursor::new(*input, state, self.stages.needs)))
            }
            Ok(Opened::Nothing) => None,
            Ok(Opened::Bad(error)) => Some(Err(Ok(error))),
            Err(error) => Some(Err(Err(error))),
        };
    }

    pub(super) fn next(&mut self, block: &mut Block) -> Option<Claimed<'s, I>> {
        loop {
            match self.large.take() {
                Some(Ok(mut cursor)) if !cursor.shared.has_ended() => {
                    let claim = cursor.claim(self.stages, block, false);
                    let shared = Arc::clone(&cursor.shared);
                    self.large = (!block.is_last).then_some(Ok(cursor));
                    return Some(Claimed::Block(shared, claim));
                }
                Some(Err(error)) => return Some(Claimed::Bad(error)),
                _ => {}
            }
            let (first, mut bytes) = (self.next, 0);
            while bytes < TASK_BYTES
                && let Some(size) =
                    self.sources.list.get(self.next).and_then(|one| self.small_size(one))
            {
                (self.next, bytes) = (self.next + 1, bytes + size.max(OPENING_BYTES));
            }
            if self.next > first {
                return Some(Claimed::Small(first..self.next));
            }
            if self.sources.list.get(self.next)?.size().is_ok_and(|size| size.is_none()) {
                return None;
            }
            self.open_large();
        }
    }
}
