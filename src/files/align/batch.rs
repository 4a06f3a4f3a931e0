//! The sequences that are compared at a time, and how many those are.
//!
//! Short pairs come in *small* batches, each of them work for one thread. Any other batch is to
//! keep all the threads busy, and may take a good part of the memory.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::options::Pairing;
use crate::align::{Algorithm, Pairs, Sequences};
use crate::engine::Schedule;
use crate::engine::lock::lock;
use crate::formats::records::Records;

/// A batch for each thread, in a GPU's chunks: many blocks on the CPU, and half of one on a GPU.
const CHUNKS_A_THREAD: usize = 2;
/// Three batches may be about, each of two sides that grow by doubling, beside their results.
const BATCHES_IN_MEMORY: usize = 32;
/// Enough to fill the lanes.
const PAIRS_A_THREAD: usize = 256;
/// A thread's share is so many times the longest sequence, which the others would else wait for.
const LONGEST_A_THREAD: usize = 16;
/// The first batch of pairs is this share of a full one, and a later one this share of all before it.
const FIRST_SHARE: usize = 32;
const GROWTH: u64 = 8;

/// The small batches that may be about for each thread, so that a slow one holds up no other.
const WINDOW_A_THREAD: usize = 8;
/// The share of the memory for their letters. Their rows may be ten times as large, in a table.
const SMALL_SHARE: usize = 16;
/// A small batch has a pair for so many bytes of its least size: 32 on the CPU, to fill the lanes.
const BYTES_A_PAIR: usize = 16 << 10;
/// None of its sequences exceeds this share of that size, or 16 KiB on the CPU. Longer ones gain by
/// having several threads, or by meeting in one launch.
const LONGEST_SHARE: usize = 32;

#[derive(Default)]
pub(super) struct Batch {
    pub(super) targets: Arc<Records>,
    pub(super) queries: Arc<Records>,
    pub(super) pairing: Pairing,
    /// The queries that fall to the job's shard.
    pub(super) own: Range<usize>,
    /// The bytes of input, as they are stored, that had been read up to its start and its end.
    pub(super) bytes: Range<u64>,
    /// Whether it is work for one thread, beside others of its kind.
    pub(super) is_small: bool,
}

impl Batch {
    /// Copies the sequences that are still in the blocks of their inputs.
    pub(super) fn copy_borrowed(&mut self) {
        let sides = [&mut self.targets, &mut self.queries];
        sides.into_iter().filter_map(Arc::get_mut).for_each(Records::copy_borrowed);
    }

    pub(super) fn pairs<'a>(&self, [targets, queries]: &'a [Sequences<'a>; 2]) -> Pairs<'a> {
        match self.pairing {
            Pairing::All if Arc::ptr_eq(&self.targets, &self.queries) => Pairs::among(queries),
            Pairing::All => Pairs::all(targets, queries),
            Pairing::Matched | Pairing::Interleaved => Pairs::zip(targets, queries),
        }
    }

    /// Whether one sequence of some pair is more than twice as long as the other.
    pub(super) fn is_lopsided(&self) -> bool {
        let [targets, queries] = [&self.targets, &self.queries]
            .map(|side| (0..side.len()).map(|index| side.letters(index).len()));
        if self.pairing != Pairing::All {
            return targets.zip(queries).any(|(a, b)| a > 2 * b || b > 2 * a);
        }
        let extremes = |(least, most): (usize, usize), len: usize| (least.min(len), most.max(len));
        let (targets, queries) =
            (targets.fold((usize::MAX, 0), extremes), queries.fold((usize::MAX, 0), extremes));
        targets.1 > queries.0.saturating_mul(2) || queries.1 > targets.0.saturating_mul(2)
    }
}

/// Where batches end.
#[derive(Clone, Copy)]
pub(super) struct Sizes<'a> {
    schedule: &'a Schedule<'a>,
    /// About the most bytes that stream in one batch.
    pub(super) most: usize,
    /// The small batches that may be about, and the most bytes that each can be given.
    pub(super) window: usize,
    most_small: usize,
    /// The longest sequence of the batch before.
    last_longest: usize,
}

impl<'a> Sizes<'a> {
    pub(super) fn new(schedule: &'a Schedule<'a>, algorithm: Algorithm) -> Self {
        let (threads, memory) = (schedule.threads(), schedule.engine().memory());
        let most = (CHUNKS_A_THREAD * threads).saturating_mul(schedule.chunk_size_on(true));
        let window = WINDOW_A_THREAD * threads;
        // A classic method may need all the memory for one pair, however short.
        let for_small = if algorithm == Algorithm::Auto { memory / SMALL_SHARE } else { 0 };
        let most = most.min(memory / BATCHES_IN_MEMORY).max(1);
        Self { schedule, most, window, most_small: for_small / window, last_longest: 0 }
    }

    /// Whether these pairs end a batch, after `before` in earlier ones. Nothing is compared until
    /// the first has been read, so on the CPU large batches grow by steps.
    pub(super) fn is_full(self, targets: &Records, queries: &Records, before: u64) -> bool {
        let (size, threads) = (targets.size() + queries.size(), self.schedule.threads());
        let is_grown = targets.len() >= (PAIRS_A_THREAD * threads).max((before / GROWTH) as usize)
            && size >= self.most / FIRST_SHARE
            && size >= targets.longest().max(queries.longest()) * LONGEST_A_THREAD * threads;
        size >= self.most
            || self.is_small(targets, queries)
            || is_grown && !self.schedule.uses_gpu()
    }

    /// Notes that these pairs are a batch, and says whether it is small.
    pub(super) fn close(&mut self, targets: &Records, queries: &Records) -> bool {
        let is_small = self.is_small(targets, queries);
        self.last_longest = targets.longest().max(queries.longest());
        is_small
    }

    /// Whether these pairs make a small batch, on the device that is in use. The least is 512 KiB
    /// on the CPU and 4 MiB on a GPU; half as much, or twice, was up to a tenth slower on 16 threads.
    fn is_small(self, targets: &Records, queries: &Records) -> bool {
        let is_gpu = self.schedule.uses_gpu();
        let chunk = self.schedule.chunk_size_on(is_gpu);
        let least = if is_gpu { chunk / 2 } else { chunk.saturating_mul(2) };
        let most = least.saturating_mul(2);
        // Where long pairs recur, a small batch would leave the reader waiting beside a large one.
        let longest = targets.longest().max(queries.longest()).max(self.last_longest);
        (least..most).contains(&(targets.size() + queries.size()))
            && most <= self.most_small
            && targets.len() >= least / BYTES_A_PAIR
            && longest <= least / LONGEST_SHARE
    }
}

/// The room of batches that are done, for later ones. Fresh pages would take longer than the parsing.
#[derive(Default)]
pub(super) struct BufferPool(Mutex<Vec<[Records; 2]>>);

impl BufferPool {
    pub(super) fn put(&self, Batch { targets, queries, pairing, is_small, .. }: Batch) {
        let mut spares = lock(&self.0);
        // Room never shrinks, so if it were all kept, every spare might end up as large as this.
        if !is_small {
            spares.clear();
        }
        if pairing != Pairing::All {
            spares
                .extend(Arc::into_inner(targets).zip(Arc::into_inner(queries)).map(<[_; 2]>::from));
        }
    }

    pub(super) fn take(&self) -> [Records; 2] {
        let mut sides = lock(&self.0).pop().unwrap_or_default();
        sides.iter_mut().for_each(Records::clear);
        sides
    }
}
