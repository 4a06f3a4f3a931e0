//! Launches `strips.cuh`: wide bands and long pairs, a strip in each warp.
//!
//! As many pairs as fit the memory, and the patience of a watchdog, go in one launch. A pair that
//! does not fit is cut into runs of strips, of which only the edges between them are kept, and is
//! traced by computing each again.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::kernels::{BITS, MODULE, WARP};
use super::planes::PlanesView;
use super::solver::Cuda;
use crate::align::Mode;
use crate::align::edit::task::{Answer, Answers, Band, BandOutcome, GROWTH, Task};
use crate::align::layout::{self, THREADS};
use crate::engine::cuda::{Buffer, Grid};
use crate::{Error, Result};

const COLUMNS: usize = layout::STRIP_COLUMNS as usize;
const CHECKPOINT_TILES: usize = layout::CHECKPOINT_TILES as usize;
/// The bytes of a saved row, and of an edge's entry for a tile.
const CHECKPOINT_BYTES: usize = COLUMNS / 4;
const ENTRY_BYTES: usize = size_of::<u64>();

/// The saved rows that a trace goes back to in one launch. That takes some 10 ms, so that no path is
/// too long for a watchdog.
const LAUNCH_CHECKPOINTS: u32 = 64;
/// What a launch takes under a watchdog. Each is up to half a second: the tiles of two planes on one
/// multiprocessor, the strips that wait for each other, and the tiles of one strip.
const WATCHED_TILES: usize = 1 << 19;
const WATCHED_STRIPS: usize = 2048;
const WATCHED_HEIGHT: usize = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Strip {
    target: u64,
    query: u64,
    top_row: u64,
    left: u64,
    right: u64,
    checkpoints: u64,
    tiles: u32,
    left_tiles: u32,
    last_tile_rows: u32,
    columns: u32,
    slope: u32,
    tiles_above_next: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StripResult {
    next_corner: i64,
    end_cost: i64,
    end_column: i64,
}

#[repr(C)]
struct StripArgs {
    planes: PlanesView,
    strips: u64,
    order: u64,
    results: u64,
    drawn: u64,
    count: u32,
    mode: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Walk {
    row: u64,
    column: u64,
    matches: u64,
    edits_end: u64,
    /// An `Operation`.
    last: u32,
    padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StripTrace {
    walk: Walk,
    strips: u64,
    first_column: u64,
}

#[repr(C)]
struct TraceArgs {
    planes: PlanesView,
    traces: u64,
    mode: u32,
    checkpoints: u32,
}

/// A task in a band, and what its strips have given so far.
struct Pair {
    task: Task,
    band: Band,
    /// The cost of the next strip's top left corner.
    corner: i64,
    best: Answer,
}

impl Pair {
    fn strips(&self) -> Range<usize> {
        let reach =
            (self.task.query.len + self.band.width - 1).wrapping_add_signed(self.band.first);
        0..self.task.target.len.min(reach).div_ceil(COLUMNS)
    }

    /// The tiles in which a strip meets the band.
    fn tiles(&self, strip: usize) -> Range<usize> {
        let lowest = (strip * COLUMNS).wrapping_add_signed(-self.band.first);
        let top = (lowest + 1).saturating_sub(self.band.width);
        top / BITS..self.task.query.len.min(lowest + COLUMNS).div_ceil(BITS)
    }

    fn bytes(&self, strip: usize, traces: bool) -> usize {
        let tiles = self.tiles(strip).len();
        let checkpoints = if traces { tiles.div_ceil(CHECKPOINT_TILES) } else { 0 };
        size_of::<(Strip, StripResult)>() + tiles * ENTRY_BYTES + checkpoints * CHECKPOINT_BYTES
    }

    /// Takes in the results of the next strips.
    fn add(&mut self, mode: Mode, strips: Range<usize>, results: &[StripResult]) {
        for (strip, result) in strips.zip(results) {
            let cost = (self.corner + result.end_cost) as usize;
            if self.tiles(strip).end * BITS >= self.task.query.len
                && (mode == Mode::Global || cost < self.best.distance)
            {
                self.best = Answer::new(cost, strip * COLUMNS + result.end_column as usize);
            }
            self.corner += result.next_corner;
        }
    }

    /// Whether the best end is the answer, once all strips are in. If the task needs a wider band,
    /// it goes to `retries`.
    fn is_exact(&mut self, mode: Mode, retries: &mut Vec<Task>) -> bool {
        let verdict = self.task.verify(mode, self.band, self.best.distance);
        retries.extend((verdict == BandOutcome::Retry).then_some(self.task));
        verdict == BandOutcome::Exact
    }

    /// The edits that a trace may write: one for each of its cost, and those for matches alone.
    fn edits(&self) -> usize {
        self.best.distance + 1 + self.task.query.len / layout::MOST_MATCHES as usize
    }
}

/// Some strips of a pair, with the edges on their sides if other runs share them.
struct Run<'a> {
    pair: &'a Pair,
    strips: Range<usize>,
    left: Option<&'a Buffer<u64>>,
    right: Option<&'a Buffer<u64>>,
}

impl Run<'_> {
    /// A strip starts when the one before has crossed its lanes and come down to its top, which
    /// in a band that is wide for its pair is mostly at once.
    fn strips_at_once(&self) -> usize {
        let Self { pair, strips, .. } = self;
        let middle = pair.tiles(strips.start.midpoint(strips.end));
        let descent = if middle.start > middle.len() { COLUMNS / BITS } else { 0 };
        strips.len().min((middle.len() + WARP).div_ceil(WARP + descent) + 1)
    }
}

/// What a launch leaves for tracing. Strips and results are in the order of the runs.
struct Swept {
    strips: Buffer<Strip>,
    results: Vec<StripResult>,
    _edges: Buffer<u64>,
    _checkpoints: Buffer<u8>,
}

impl Swept {
    fn address_of(&self, strip: usize) -> u64 {
        self.strips.address() + (strip * size_of::<Strip>()) as u64
    }
}

/// Cuts a list where the sum of its shares would pass 1, with one item in each part at least.
fn parts(list: Range<usize>, share: impl Fn(usize) -> f64) -> Vec<Range<usize>> {
    let (mut parts, mut used) = (Vec::<Range<usize>>::new(), 0.0);
    for index in list {
        let share = share(index);
        match parts.last_mut().filter(|_| used + share <= 1.0) {
            Some(part) => (part.end, used) = (index + 1, used + share),
            None => {
                parts.push(index..index + 1);
                used = share;
            }
        }
    }
    parts
}

impl Cuda<'_> {
    /// Tries each task once, and returns those that need a wider band.
    pub(super) fn strips(
        &mut self,
        mut tasks: Vec<Task>,
        answers: &mut Answers,
    ) -> Result<Vec<Task>> {
        // A pair's strips follow one another, so a band that gives each scheduler one warp takes
        // no longer than a narrow one. Nor does a band well below a strip's own width.
        let schedulers = 4 * self.queue.gpu().multiprocessors();
        let free_width = (schedulers * COLUMNS / self.workers / tasks.len()).max(COLUMNS / 2);
        let (mode, traces) = (self.mode, answers.edits.is_some());
        tasks.sort_unstable_by_key(|task| usize::MAX - task.query.len);
        let pair = |task: Task| {
            let (least, enough) = (task.width.max(free_width), task.width_for(mode, task.limit));
            // A limit that a pass has found is likely the distance, and worth a leap.
            let is_found = task.limit < mode.cost_range(task.target.len, task.query.len).1;
            let width =
                if is_found && enough <= GROWTH * free_width { enough } else { least.min(enough) };
            // With a free tail, no column at all is an end too.
            Pair {
                task,
                band: task.band(mode, width),
                corner: 0,
                best: Answer::new(task.query.len, 0),
            }
        };
        let mut pairs: Vec<Pair> = tasks.into_iter().map(pair).collect();

        let mut retries = Vec::new();
        pairs.iter().try_for_each(|pair| self.check_height(pair))?;
        let share = |pair: &Pair| pair.strips().map(|strip| self.share(pair, strip, traces)).sum();
        let shares: Vec<f64> = pairs.iter().map(share).collect();
        for part in parts(0..pairs.len(), |index| shares[index]) {
            match &mut pairs[part.clone()] {
                [pair] if shares[part.start] > 1.0 => {
                    self.solve_in_runs(pair, &mut retries, answers)?
                }
                pairs => self.solve_together(pairs, &mut retries, answers)?,
            }
        }
        Ok(retries)
    }

    /// How much of a launch a strip takes up.
    fn share(&self, pair: &Pair, strip: usize, traces: bool) -> f64 {
        let (gpu, of_memory) =
            (self.queue.gpu(), pair.bytes(strip, traces) as f64 / self.memory as f64);
        if !gpu.has_watchdog() {
            return of_memory;
        }
        let tiles = pair.tiles(strip).len() * self.planes.count / 2;
        let of_time = tiles as f64 / (gpu.multiprocessors() * WATCHED_TILES) as f64;
        of_memory.max(of_time).max(1.0 / WATCHED_STRIPS as f64)
    }

    /// A strip cannot be cut, and a kernel that a watchdog ends takes the GPU's context with it.
    fn check_height(&self, pair: &Pair) -> Result<()> {
        let (gpu, rows) = (self.queue.gpu(), pair.band.width.min(pair.task.query.len));
        let most = WATCHED_HEIGHT * BITS * 2 / self.planes.count;
        if gpu.has_watchdog() && rows > most {
            let reason = format!(
                "it drives a display, and so cannot take a band of more than {most} letters"
            );
            return Err(Error::Gpu { device: gpu.number(), reason });
        }
        Ok(())
    }

    fn solve_together(
        &mut self,
        pairs: &mut [Pair],
        retries: &mut Vec<Task>,
        answers: &mut Answers,
    ) -> Result<()> {
        let whole = |pair| Run { pair, strips: Pair::strips(pair), left: None, right: None };
        let runs: Vec<Run<'_>> = pairs.iter().map(whole).collect();
        // SAFETY: each run is a whole pair, which needs no edges.
        let swept = unsafe { self.sweep(&runs, answers.edits.is_some()) }?;
        let (mut solved, mut first_strip) = (Vec::new(), 0);
        for pair in pairs {
            pair.add(self.mode, pair.strips(), &swept.results[first_strip..]);
            let strips = swept.address_of(first_strip);
            first_strip += pair.strips().len();
            if pair.is_exact(self.mode, retries) {
                solved.push((&*pair, strips));
            }
        }
        let pairs: Vec<&Pair> = solved.iter().map(|&(pair, _)| pair).collect();
        self.record(&pairs, answers, |cuda, traces| {
            traces.iter_mut().zip(&solved).for_each(|(trace, &(_, strips))| trace.strips = strips);
            // SAFETY: each trace starts at an exact end, with room for its edits. `swept` holds all
            // its strips, which saved their rows because paths are wanted.
            unsafe { cuda.walk(traces) }
        })
    }

    fn solve_in_runs(
        &mut self,
        pair: &mut Pair,
        retries: &mut Vec<Task>,
        answers: &mut Answers,
    ) -> Result<()> {
        let traces = answers.edits.is_some();
        let runs = parts(pair.strips(), |strip| self.share(pair, strip, traces));
        let mut edges: Vec<Buffer<u64>> = Vec::new();
        for strips in runs.iter().cloned() {
            let right = self.queue.filled(pair.tiles(strips.end - 1).len(), u8::MAX)?;
            let run = Run { pair, strips: strips.clone(), left: edges.last(), right: Some(&right) };
            // SAFETY: the run before has written the left edge, and the right one has an entry for
            // each tile of the last strip.
            let results = unsafe { self.sweep(&[run], false) }?.results;
            (self.report)(strips.end as f64 / pair.strips().end as f64);
            pair.add(self.mode, strips, &results);
            if !traces {
                edges.clear();
            }
            edges.push(right);
        }
        if !pair.is_exact(self.mode, retries) {
            return Ok(());
        }
        let pair = &*pair;
        self.record(&[pair], answers, |cuda, traces| {
            for (index, strips) in runs.iter().cloned().enumerate().rev() {
                let (trace, first_column) = (&mut traces[0], (strips.start * COLUMNS) as u64);
                if trace.walk.row > 0 && (trace.walk.column > first_column || index == 0) {
                    let left = index.checked_sub(1).map(|before| &edges[before]);
                    let run = Run { pair, strips, left, right: None };
                    // SAFETY: the left edge is the one that the run before wrote.
                    let swept = unsafe { cuda.sweep(&[run], true) }?;
                    (trace.strips, trace.first_column) = (swept.address_of(0), first_column);
                    // SAFETY: the trace is exact and has room for its edits. The later runs have
                    // brought it into these strips, whose saved rows `swept` holds.
                    unsafe { cuda.walk(traces) }?;
                }
            }
            Ok(())
        })
    }

    /// Gives the pairs their answers. If paths are wanted, `walk` takes the traces to their ends.
    fn record(
        &mut self,
        pairs: &[&Pair],
        answers: &mut Answers,
        walk: impl FnOnce(&mut Self, &mut [StripTrace]) -> Result<()>,
    ) -> Result<()> {
        let mut found: Vec<Answer> = pairs.iter().map(|pair| pair.best.clone()).collect();
        if let Some(all) = &mut answers.edits {
            // An edit of zero carries no matches, so places that stay unused do no harm.
            let edits = self.queue.zeroed::<u32>(pairs.iter().map(|pair| pair.edits()).sum())?;
            let (mut traces, mut end) = (Vec::new(), 0);
            for (pair, answer) in pairs.iter().zip(&mut found) {
                answer.edits = all.len() + end..all.len() + end + pair.edits();
                end += pair.edits();
                let (row, column) = (pair.task.query.len as u64, answer.end as u64);
                let edits_end = edits.address() + (end * size_of::<u32>()) as u64;
                let walk = Walk { row, column, edits_end, ..Walk::zeroed() };
                traces.push(StripTrace { walk, ..StripTrace::zeroed() });
            }
            walk(self, &mut traces)?;
            found
                .iter_mut()
                .zip(traces)
                .for_each(|(answer, trace)| answer.start = trace.walk.column as usize);
            self.queue.append(edits.span(), all)?;
        }
        pairs
            .iter()
            .zip(found)
            .for_each(|(pair, answer)| answers.list[pair.task.id] = Some(answer));
        Ok(())
    }

    /// Takes each trace to the start of its path, or of its strips.
    ///
    /// # Safety
    /// Each trace must be on a best path of a pair whose band is exact, in the strips that it points
    /// to. Those must be a live [`Swept`]'s, with saved rows. There must be room before its
    /// `edits_end` for the rest of [`Pair::edits`].
    unsafe fn walk(&mut self, traces: &mut [StripTrace]) -> Result<()> {
        let mut open: Vec<usize> = (0..traces.len()).collect();
        while !open.is_empty() {
            self.monitor.check()?;
            let list = self.queue.upload(&Vec::from_iter(open.iter().map(|&one| traces[one])))?;
            let (planes, mode) = (self.planes.view(), self.mode as u32);
            let args =
                TraceArgs { planes, traces: list.address(), mode, checkpoints: LAUNCH_CHECKPOINTS };
            // SAFETY: a path that is exact stays in its band, whose strips the caller keeps, and
            // has as many edits as it costs.
            unsafe {
                self.queue.launch(&MODULE, c"traces", Grid::new(open.len(), WARP as u32), &args)
            }?;
            for (&one, trace) in open.iter().zip(self.queue.download(list.span())?) {
                traces[one] = trace;
            }
            open.retain(|&one| {
                traces[one].walk.row > 0 && traces[one].walk.column > traces[one].first_column
            });
        }
        Ok(())
    }

    /// Computes the runs in one launch, and with `saves` keeps rows for tracing.
    ///
    /// # Safety
    /// A run's strips must be among its pair's. Unless they start with the first, `left` must be
    /// the finished right edge of the strip before. Any `right` must have an entry of all ones for
    /// each tile of the last strip.
    unsafe fn sweep(&mut self, runs: &[Run<'_>], saves: bool) -> Result<Swept> {
        self.monitor.check()?;
        let heights = || {
            runs.iter().flat_map(|run| run.strips.clone().map(|strip| run.pair.tiles(strip).len()))
        };
        let saved = |tiles: usize| {
            if saves { tiles.div_ceil(CHECKPOINT_TILES) * CHECKPOINT_BYTES } else { 0 }
        };
        let edges = self.queue.filled::<u64>(heights().sum(), u8::MAX)?;
        let checkpoints = self.queue.alloc::<u8>(heights().map(saved).sum())?;

        let (mut list, mut ranks) = (Vec::new(), Vec::new());
        let (mut next_edge, mut next_checkpoint) = (edges.address(), checkpoints.address());
        for Run { pair, strips, left, right } in runs {
            assert!(self.planes.holds_task(&pair.task));
            let (Task { target, query, .. }, mut left) =
                (pair.task, left.map_or(0, Buffer::address));
            for strip in strips.clone() {
                let tiles = pair.tiles(strip);
                let before = strip.checked_sub(1).map_or(0..0, |strip| pair.tiles(strip));
                let right =
                    right.filter(|_| strip + 1 == strips.end).map_or(next_edge, Buffer::address);
                list.push(Strip {
                    target: (target.start + strip * COLUMNS) as u64,
                    query: (query.start + tiles.start * BITS) as u64,
                    top_row: (tiles.start * BITS) as u64,
                    left: left + ((tiles.start - before.start) * ENTRY_BYTES) as u64,
                    right,
                    checkpoints: if saves { next_checkpoint } else { 0 },
                    tiles: tiles.len() as u32,
                    left_tiles: (before.end - tiles.start) as u32,
                    last_tile_rows: (query.len - (tiles.end - 1) * BITS).min(BITS) as u32,
                    columns: (target.len - strip * COLUMNS).min(COLUMNS) as u32,
                    slope: (self.mode != Mode::Infix || tiles.start > 0).into(),
                    tiles_above_next: (pair.tiles(strip + 1).start - tiles.start) as u32,
                });
                ranks.push(strip - strips.start);
                left = right;
                next_edge += (tiles.len() * ENTRY_BYTES) as u64;
                next_checkpoint += saved(tiles.len()) as u64;
            }
        }
        // Every pair's first strip, then every second: with many pairs none has to wait.
        let mut order: Vec<u32> = (0..list.len() as u32).collect();
        order.sort_by_key(|&strip| ranks[strip as usize]);

        let queue = &mut *self.queue;
        let (strips, order) = (queue.upload(&list)?, queue.upload(&order)?);
        let (results, drawn) = (queue.alloc::<StripResult>(list.len())?, queue.zeroed::<u32>(1)?);
        let args = StripArgs {
            planes: self.planes.view(),
            strips: strips.address(),
            order: order.address(),
            results: results.address(),
            drawn: drawn.address(),
            count: list.len() as u32,
            mode: self.mode as u32,
        };
        // A warp for every strip would fill the card with waiting ones, and keep other work out.
        let warps: usize = runs.iter().map(Run::strips_at_once).sum();
        let grid = Grid::new((warps * WARP).div_ceil(THREADS as usize), THREADS);
        // SAFETY: each strip has an entry for each tile and a checkpoint for each group of them,
        // reads only entries that its neighbour writes, and overhangs by less than the margin.
        unsafe { queue.launch(&MODULE, c"strips", grid, &args) }?;
        let results = queue.download(results.span())?;
        Ok(Swept { strips, results, _edges: edges, _checkpoints: checkpoints })
    }
}
