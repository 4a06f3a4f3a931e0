//! Launches the filters and the judge of a [`SetPlan`], whose parameters the structures here mirror.
//!
//! Nobody knows beforehand how many hits and suspects there will be. Kernels count what does not
//! fit their piles too, and the part is then searched again with piles of the right size.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bytemuck::Pod;

use super::SETS_MODULE;
use super::pile::{Pile, PileJob, thread_for};
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, PerGpu, Queue, Span, Text};
use crate::find::layout::*;
use crate::find::parts::{Part, Parts};
use crate::find::plan::{SetPlan, Tolerance, groups};

/// A first pile has room for an item in this many bytes of text.
const BYTES_PER_ITEM: usize = 1024;
/// The most memory for the columns of long needles.
const COLUMN_BYTES: usize = 256 << 20;
/// Under a watchdog, a search starts with so little text, and then takes as much as lasts this long.
/// That leaves room for text that is twenty times as hard.
const FIRST_WATCHED_STARTS: usize = 16 << 10;
const WATCHED_TIME: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Needles {
    list: u64,
    bytes: u64,
    codes: u64,
    errors: u32,
    pam: u32,
    reverse: u32,
    is_wide: u32,
    flanks: [u32; 2],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Masks {
    masks: u64,
    first_words: u64,
    classes: u64,
    wide: u64,
    wide_count: u32,
    first_wide: u32,
    digits: u32,
    width: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Judge {
    text: Text,
    own: [i64; 2],
    base: u64,
    needles: Needles,
    masks: Masks,
    hits: PileJob,
    suspects: PileJob,
    tallies: u64,
}

/// The parameter of each kernel that serves the judge.
#[repr(C)]
struct Job<T> {
    judge: Judge,
    own: T,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Keys {
    classes: u64,
    rows: u64,
    links: u64,
    labels: u64,
    keys: u64,
    shorter: u64,
    shortest: u64,
    depth: u64,
    segment: u64,
    states_with_rows: u32,
    width: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Seeds {
    filter: u64,
    buckets: u64,
    seeds: u64,
    len: u32,
    stride: u32,
    filter_shift: u32,
    bucket_shift: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Sites {
    needles: u64,
    forbidden: u64,
    gate: [u32; 4],
    count: u32,
    is_reverse: u32,
}

#[repr(C)]
struct Scan {
    needles: u64,
    cells: u64,
    blocks: u64,
}

#[repr(C)]
struct Suspects {
    columns: u64,
    all_ends: u64,
}

#[repr(C)]
struct Totals {
    tallies: u64,
    shorter: u64,
    counts: u64,
    needles: u32,
    second_strand: u32,
}

/// A set's tables on one GPU.
pub(in crate::find) struct Tables {
    needles: Needles,
    masks: Masks,
    keys: Option<Keys>,
    seeds: Vec<Seeds>,
    panels: Vec<Sites>,
    scanned: u64,
    /// The letters of the longest needle.
    longest: usize,
    /// Under a watchdog, the starts that are searched at a time.
    watched_starts: AtomicUsize,
    _buffers: Vec<Buffer<u8>>,
}

struct Uploads<'a>(&'a mut Queue, Vec<Buffer<u8>>);

impl Uploads<'_> {
    fn address<T: Pod>(&mut self, values: &[T]) -> Result<u64> {
        self.1.push(self.0.upload(bytemuck::cast_slice(values))?);
        Ok(self.1[self.1.len() - 1].address())
    }
}

impl Tables {
    fn new(queue: &mut Queue, set: &SetPlan) -> Result<Self> {
        let (mut up, own) = (Uploads(queue, Vec::new()), &set.needles);
        let needles = Needles {
            list: up.address(&own.list)?,
            bytes: up.address(&own.bytes)?,
            codes: up.address(&own.codes)?,
            errors: own.tolerance.errors() as u32,
            pam: own.pam as u32,
            reverse: u32::from(own.is_reverse(0)) | u32::from(own.is_reverse(1)) << 1,
            is_wide: own.is_wide().into(),
            flanks: own.flanks.letters.map(|letters| letters as u32),
        };
        let masks = set.peq.as_ref().map_or(Ok(Masks::default()), |masks| {
            Ok(Masks {
                masks: up.address(&masks.masks)?,
                first_words: up.address(&masks.first_words)?,
                classes: up.address(&masks.classes)?,
                wide: up.address(&masks.wide)?,
                wide_count: masks.wide.len() as u32,
                first_wide: masks.first_wide as u32,
                digits: masks.digits as u32,
                width: masks.width as u32,
            })
        })?;
        let keys = set.automaton.as_ref().map(|automaton| {
            Ok(Keys {
                classes: up.address(&automaton.classes)?,
                rows: up.address(&automaton.rows)?,
                links: up.address(&automaton.links)?,
                labels: up.address(&automaton.labels)?,
                keys: up.address(&automaton.keys)?,
                shorter: up.address(&automaton.shorter)?,
                shortest: up.address(&automaton.shortest)?,
                depth: automaton.depth.next_multiple_of(16) as u64,
                segment: 0,
                states_with_rows: (automaton.rows.len() / automaton.width) as u32,
                width: automaton.width as u32,
            })
        });
        let seeds = set.seeds.iter().map(|seeds| {
            Ok(Seeds {
                filter: up.address(&seeds.filter)?,
                buckets: up.address(&seeds.buckets)?,
                seeds: up.address(&seeds.seeds)?,
                len: seeds.len as u32,
                stride: seeds.stride as u32,
                filter_shift: 32 - seeds.filter.len().ilog2(),
                bucket_shift: 32 - seeds.buckets.len().ilog2(),
            })
        });
        let seeds = seeds.collect::<Result<_>>()?;
        let panels = set.groups.iter().map(|panel| {
            Ok(Sites {
                needles: up.address(&panel.needles)?,
                forbidden: up.address(&panel.forbidden)?,
                gate: panel.pam,
                count: panel.needles.len() as u32,
                is_reverse: panel.is_reverse.into(),
            })
        });
        Ok(Self {
            panels: panels.collect::<Result<_>>()?,
            keys: keys.transpose()?,
            scanned: up.address(&set.scanned)?,
            longest: own.longest(),
            watched_starts: FIRST_WATCHED_STARTS.into(),
            _buffers: up.1,
            needles,
            masks,
            seeds,
        })
    }
}

pub(super) struct Search<'a> {
    set: &'a SetPlan,
    tables: Arc<Tables>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        queue: &mut Queue,
        set: &'a SetPlan,
        tables: &PerGpu<Tables>,
    ) -> Result<Self> {
        Ok(Self { set, tables: tables.get(queue, |queue| Tables::new(queue, set))? })
    }

    /// How much a part held, and its hits in order, unless they are added to `tallies`. A part that
    /// would hold too much gives `None`, and adds nothing.
    pub(super) fn run(
        &self,
        queue: &mut Queue,
        text: Span<'_, u8>,
        part: &Part,
        tallies: Option<&Buffer<u64>>,
    ) -> Result<Option<(usize, Pile)>> {
        if !queue.gpu().has_watchdog() {
            return self.run_at_once(queue, text, part, tallies);
        }
        // The time for a byte depends on the patterns and on the text, so it is measured.
        let mut parts = Parts::new(part.own.clone(), part.base, text.len(), part.most);
        parts.first_only = part.first_only;
        let (pace, mut hits, mut most_held) = (&self.tables.watched_starts, Vec::new(), 0);
        while !parts.is_done() {
            parts = parts.at_most(pace.load(Relaxed));
            let found = parts.next(self.set.reach(), |place, piece| {
                let began = Instant::now();
                let found = self.run_at_once(queue, text.slice(place), &piece, tallies)?;
                let factor = WATCHED_TIME.div_duration_f64(began.elapsed());
                let most = (piece.own.len() as f64 * factor) as usize;
                pace.store(most.clamp(1, pace.load(Relaxed).max(4 * piece.own.len())), Relaxed);
                most_held = found.as_ref().map_or(most_held, |(held, _)| most_held.max(*held));
                Ok(found)
            })?;
            queue.append(found.span(), &mut hits)?;
            if hits.len() > part.most {
                return Ok(None);
            }
        }
        Ok(Some((most_held.max(hits.len()), Pile::of(queue, &hits)?)))
    }

    fn run_at_once(
        &self,
        queue: &mut Queue,
        text: Span<'_, u8>,
        part: &Part,
        tallies: Option<&Buffer<u64>>,
    ) -> Result<Option<(usize, Pile)>> {
        let Self { set, tables } = self;
        let first_room = (text.len() / BYTES_PER_ITEM + SORTED_RUN as usize).min(part.most);
        let mut room =
            [tallies.is_none(), set.peq.is_some()].map(|is_used| usize::from(is_used) * first_room);
        let text = Text::new(text, 0);
        loop {
            let (mut hits, mut suspects) = (Pile::new(queue, room[0])?, Pile::new(queue, room[1])?);
            let counts = queue.zeroed::<u64>(2)?;
            let mut judge = Judge {
                text,
                own: [part.own.start, part.own.end].map(|start| text.begin + start as i64),
                base: part.base.wrapping_sub(text.begin as u64),
                needles: tables.needles,
                masks: tables.masks,
                hits: hits.job(counts.span()),
                suspects: suspects.job(counts.span().slice(1..2)),
                tallies: tallies.map_or(0, Buffer::address),
            };
            self.filter(queue, judge, part.first_only)?;
            if let Tolerance::Edits { all_ends, .. } = set.needles.tolerance {
                // Only a scan for needles that fit a cell never names one twice.
                if set.scanned.len() < set.needles.list.len()
                    || tables.longest > LEAST_CELL as usize
                {
                    let count = queue.download(counts.span())?[1] as usize;
                    suspects.len = if count <= room[1] { count } else { 0 };
                    suspects.sort(queue)?;
                    judge.suspects.items = suspects.span().address();
                }
                self.judge_suspects(queue, judge, room[1], all_ends)?;
            }

            let needed = queue.download(counts.span())?;
            let needed = [needed[0] as usize, needed[1] as usize];
            if needed[0] + needed[1] > part.most {
                return Ok(None);
            }
            if needed[0] <= room[0] && needed[1] <= room[1] {
                hits.len = needed[0];
                return hits.sort(queue).map(|()| Some((needed[0] + needed[1], hits)));
            }
            // Suspects that did not fit were not judged, and most of them hold a hit.
            room = [if tallies.is_some() { 0 } else { needed[0].max(needed[1]) }, needed[1]];
        }
    }

    /// Turns the tallies of needles into the counts of patterns.
    pub(super) fn counts(&self, queue: &mut Queue, tallies: &Buffer<u64>) -> Result<Buffer<u64>> {
        let (needles, strands) = (tallies.span().len(), self.set.needles.strands.len());
        let counts = queue.zeroed(needles / strands)?;
        let job = Totals {
            tallies: tallies.address(),
            shorter: self.set.nesting().and(self.tables.keys).map_or(0, |keys| keys.shorter),
            counts: counts.address(),
            needles: needles as u32,
            second_strand: strands as u32 - 1,
        };
        // SAFETY: there is a tally and a link for each needle, and a count for each pattern.
        unsafe { queue.launch(&SETS_MODULE, c"add_totals", thread_for(needles), &job) }?;
        Ok(counts)
    }

    fn filter(&self, queue: &mut Queue, judge: Judge, first_only: bool) -> Result<()> {
        let (tables, end) = (&self.tables, judge.text.end as usize);
        let multiprocessors = queue.gpu().multiprocessors();
        if let Some(keys) = tables.keys {
            // Segments as long as fill the card once, since each rereads the longest key's length.
            let segment =
                end.div_ceil(multiprocessors * 2048).clamp(64, 1 << 16).max(keys.depth as usize);
            let segment = segment.next_multiple_of(32);
            let shortest = if first_only && judge.needles.errors == 0 { keys.shortest } else { 0 };
            let only_counts = judge.tallies != 0 && self.set.nesting().is_some();
            let kernel = if only_counts { c"count_keys" } else { c"find_keys" };
            let grid = Grid::new(end.div_ceil(segment * WALK_THREADS as usize), WALK_THREADS);
            launch(queue, kernel, grid, judge, Keys { shortest, segment: segment as u64, ..keys })?;
        }
        for &seeds in &tables.seeds {
            let kernel =
                if judge.needles.errors == 0 { c"find_exact_seeds" } else { c"find_seeds" };
            let grid = thread_for(32 * end.div_ceil(16 * SEED_LANES as usize));
            launch(
                queue,
                kernel,
                Grid { blocks: grid.blocks.min(60 * multiprocessors), ..grid },
                judge,
                seeds,
            )?;
        }
        for &panel in &tables.panels {
            launch(queue, c"scan_sites", thread_for(end / groups::WINDOW + 2), judge, panel)?;
        }
        if self.set.peq.is_some() {
            self.scan_for_edits(queue, judge)?;
        }
        Ok(())
    }

    fn scan_for_edits(&self, queue: &mut Queue, judge: Judge) -> Result<()> {
        let (count, all_cells) =
            (self.set.scanned.len(), judge.text.end as usize / LEAST_CELL as usize + 1);
        let threads = 2 * queue.gpu().multiprocessors() * (SCAN_BLOCKS * SET_THREADS) as usize;
        for (kernel, first, passes) in
            [(c"scan_pair", 0, count / 2), (c"scan_one", count - count % 2, count % 2)]
        {
            // A thread starts a cell or two early, so it takes as many as fill the card twice.
            let cells = (all_cells * passes).div_ceil(threads).clamp(8, 128);
            let blocks = thread_for(all_cells.div_ceil(cells)).blocks;
            let needles = self.tables.scanned + (first * size_of::<u32>()) as u64;
            let scan = Scan { needles, cells: cells as u64, blocks: blocks as u64 };
            launch(queue, kernel, Grid::new(blocks * passes, SET_THREADS), judge, scan)?;
        }
        Ok(())
    }

    fn judge_suspects(
        &self,
        queue: &mut Queue,
        judge: Judge,
        most: usize,
        all_ends: bool,
    ) -> Result<()> {
        // Each of the two passes keeps all but its first word in memory.
        let words = 2 * ((self.tables.longest - 1) / 64);
        let affordable = COLUMN_BYTES / (words * size_of::<[u64; 2]>()).max(1);
        let grid =
            thread_for(most.min(queue.gpu().multiprocessors() * 1024).min(affordable).max(1));
        let columns = queue.alloc::<[u64; 2]>(words * grid.blocks * SET_THREADS as usize)?;
        launch(
            queue,
            c"judge_suspects",
            grid,
            judge,
            Suspects { columns: columns.address(), all_ends: all_ends.into() },
        )
    }
}

fn launch<T>(queue: &mut Queue, kernel: &CStr, grid: Grid, judge: Judge, own: T) -> Result<()> {
    // SAFETY: each caller pairs a kernel with its parameters. The kernels guard their reads of the
    // text, follow tables that lead only to their own entries, and stay within the piles.
    // `Search::run` waits for them.
    unsafe { queue.launch(&SETS_MODULE, kernel, grid, &Job { judge, own }) }
}
