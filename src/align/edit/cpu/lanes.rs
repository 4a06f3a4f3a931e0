//! Batches of pairs, one in each vector lane, each in a band that slides along its diagonals.
//!
//! Bit `b` of a lane's band is always the diagonal `first + b`, so the target's letters move
//! through it by one bit a row, and no cell outside the band is computed (Hyyrö 2003):
//!
//! ```text
//!   row 1   . . b0 b1 b2 b3 . . .      Columns before the first are padding, at a cost of
//!   row 2   . . .  b0 b1 b2 b3 . .     row - column, which any letters there bear out. Lanes
//!   row 3   . . .  .  b0 b1 b2 b3 .    whose query has ended stand still.
//! ```
//!
//! A global path that has spent much of its limit cannot stray far and still return. So every 32
//! rows, the words at either edge that no lane can afford any more are closed (Ukkonen 1985).
//!
//! To trace, the band is saved every 32 rows. All lanes then recompute those rows together, the
//! last ones first, and each walks through them while they are in the first-level cache.

use std::ops::Range;

use fearless_simd::{mask32x16, prelude::*, u32x16};

use super::myers::{Deltas, End, d0_ph_mh, pv_mv};
use crate::align::edit::planes::Planes;
use crate::align::edit::task::{Answer, Answers, Band, BandOutcome, Task};
use crate::align::edit::trace::Trace;
use crate::align::{Mode, Operation};
use crate::engine::simd::{funnel, low_bits};

pub(super) const LANES: usize = 16;
/// The bits of a lane's word, and so the rows that one word of a query lasts.
pub(super) const BITS: usize = 32;
/// The widest band. Past it the band and its letters outgrow the first-level cache.
pub(super) const MOST_WORDS: usize = 64;

/// What the walk needs of one word of a row: for each edit in turn, the cells that it may lead to.
type Cells<S> = [u32x16<S>; 3];

/// The buffers of a group of pairs, reused from group to group.
pub(super) struct Lanes<'a, S: Simd> {
    simd: S,
    planes: &'a Planes,
    mode: Mode,
    /// A target's first bit is its band's in row 1.
    targets: Transposed<S>,
    queries: Transposed<S>,
    more: Vec<u32x16<S>>,
    lengths: u32x16<S>,
    band: Vec<Deltas<u32x16<S>>>,
    /// The words of the band that are still computed.
    open: Range<usize>,
    /// The cost of each lane's first open cell.
    costs: [isize; LANES],
    checkpoints: Vec<Deltas<u32x16<S>>>,
    /// The open words at each checkpoint.
    were_open: Vec<Range<usize>>,
    cells: Vec<Cells<S>>,
    traces: [Trace; LANES],
}

/// The bytes that a group with so many rows needs.
pub(super) fn memory(rows: usize, words: usize, planes: usize, traces: bool) -> usize {
    2 * rows.div_ceil(BITS) * (planes + if traces { words } else { 0 }) * size_of::<[u32; LANES]>()
}

impl<'a, S: Simd> Lanes<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, planes: &'a Planes, mode: Mode) -> Self {
        Self {
            simd,
            planes,
            mode,
            targets: Transposed::new(),
            queries: Transposed::new(),
            more: Vec::new(),
            lengths: u32x16::splat(simd, 0),
            band: Vec::new(),
            open: 0..0,
            costs: [0; LANES],
            checkpoints: Vec::new(),
            were_open: Vec::new(),
            cells: Vec::new(),
            traces: Default::default(),
        }
    }

    /// Tries each task of a group in a band of `words`. Those that it does not solve go to
    /// `retries`.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        group: &[Task],
        words: usize,
        answers: &mut Answers,
        retries: &mut Vec<Task>,
    ) {
        let mut bands = [Band::default(); LANES];
        for (band, task) in bands.iter_mut().zip(group) {
            *band = task.band(self.mode, words * BITS);
        }
        let chunks = group.iter().map(|task| task.query.len.div_ceil(BITS)).max().unwrap_or(0);
        self.load(group, &bands, chunks, words);

        self.checkpoints.clear();
        self.were_open.clear();
        for chunk in 0..chunks {
            if self.mode == Mode::Global {
                self.narrow(group, &bands);
            }
            if answers.edits.is_some() {
                self.checkpoints.extend_from_slice(&self.band);
                self.were_open.push(self.open.clone());
            }
            let rises = self.compute::<false>(chunk);
            for (cost, rise) in self.costs.iter_mut().zip(*rises) {
                *cost += rise as isize;
            }
        }

        for (lane, &(mut task)) in group.iter().enumerate() {
            let answer = self.answer(lane, &task, bands[lane]);
            match task.verify(self.mode, bands[lane], answer.distance) {
                BandOutcome::Exact => answers.list[task.id] = Some(answer),
                BandOutcome::TooFar => {}
                BandOutcome::Retry => retries.push(task),
            }
        }
        self.trace(group, &bands, answers);
    }

    /// Transposes the letters into the lanes, and sets each band to row 0.
    #[inline(always)]
    fn load(&mut self, group: &[Task], bands: &[Band; LANES], chunks: usize, words: usize) {
        let (planes, zero) = (self.planes, u32x16::splat(self.simd, 0));
        self.targets.resize(self.simd, planes, chunks + words);
        self.queries.resize(self.simd, planes, chunks);
        self.more.resize(words, zero);
        self.lengths = zero;
        for (lane, (task, band)) in group.iter().zip(bands).enumerate() {
            let chunks = task.query.len.div_ceil(BITS);
            let start = task.target.start.wrapping_add_signed(band.first);
            self.targets.set_lane(planes, lane, start, chunks + words);
            self.queries.set_lane(planes, lane, task.query.start, chunks);
            self.lengths[lane] = task.query.len as u32;
        }

        (self.open, self.costs) = (0..words, bands.map(|band| -band.first));
        let mut padding = u32x16::from_fn(self.simd, |lane| -bands[lane].first as u32);
        self.band.clear();
        for _ in 0..words {
            let whole = padding.simd_ge(BITS as u32);
            let real = whole.select(zero, !zero << padding);
            padding = padding.saturating_sub(BITS as u32);
            let plus = if self.mode == Mode::Infix { zero } else { real };
            self.band.push(Deltas { plus, minus: !real });
        }
    }

    /// One lane's deltas in a word of the band.
    #[inline(always)]
    fn deltas(&self, lane: usize, word: usize) -> Deltas<u64> {
        Deltas {
            plus: self.band[word].plus[lane].into(),
            minus: self.band[word].minus[lane].into(),
        }
    }

    /// What a lane's first cell in an open word costs.
    #[inline(always)]
    fn cost(&self, lane: usize, word: usize) -> isize {
        let before = (self.open.start..word).map(|word| self.deltas(lane, word).sum(u64::MAX));
        self.costs[lane] + before.sum::<isize>()
    }

    /// Closes the words at the edges through which no path can reach its end within its limit.
    #[inline(always)]
    fn narrow(&mut self, group: &[Task], bands: &[Band; LANES]) {
        while self.open.len() > 1 && self.can_prune(group, bands, self.open.end - 1, -1) {
            self.open.end -= 1;
        }
        while self.open.len() > 1 && self.can_prune(group, bands, self.open.start + 1, 1) {
            self.costs = std::array::from_fn(|lane| self.cost(lane, self.open.start + 1));
            self.open.start += 1;
        }
    }

    /// Whether each lane's end lies `inward` (1 for right, -1 for left) of a word's first cell, by
    /// more gaps than its limit has left. So the end's own diagonal always stays open.
    ///
    /// A cost never falls along a diagonal, and neighbours in a row differ by one at most. Hence
    /// all cells further out or further down can be pruned too.
    #[inline(always)]
    fn can_prune(&self, group: &[Task], bands: &[Band], word: usize, inward: isize) -> bool {
        group.iter().zip(bands).enumerate().all(|(lane, (task, band))| {
            let gaps = inward * (task.excess() - band.first - (word * BITS) as isize);
            gaps > 0 && (self.cost(lane, word) + gaps) as usize > task.limit
        })
    }

    /// Moves the bands down through one word of the queries, and returns how far their first open
    /// diagonals rose.
    #[inline(always)]
    fn compute<const KEEP: bool>(&mut self, chunk: usize) -> u32x16<S> {
        let Self { targets, queries, band, more, cells, .. } = self;
        let left = self.lengths.saturating_sub((chunk * BITS) as u32);
        let first_word = chunk + self.open.start;
        let rows = Rows { targets, queries, chunk, first_word, planes: self.planes.count, left };
        match (rows.planes, &mut band[self.open.clone()]) {
            (2, [word]) => {
                // A copy of a known length stays in registers.
                let mut band = [*word];
                let rises = rows.compute::<KEEP, false>(&mut band, more, cells);
                *word = band[0];
                rises
            }
            (2, band) => rows.compute::<KEEP, false>(band, more, cells),
            (_, band) => rows.compute::<KEEP, true>(band, more, cells),
        }
    }

    /// Reads a lane's last row.
    #[inline(always)]
    fn answer(&self, lane: usize, task: &Task, band: Band) -> Answer {
        let mut column = (task.query.len + self.open.start * BITS) as isize + band.first;
        let mut cost = self.costs[lane];
        let last = (task.target.len as isize).min(column + (self.open.len() * BITS) as isize - 1);
        // Columns of padding cost more than column 0, so they never win.
        let mut best = End { cost, column };
        for word in self.open.clone() {
            let row = self.deltas(lane, word);
            let count = ((last - column) as usize).min(BITS);
            if self.mode != Mode::Global {
                best.scan(cost, column, row, count);
            }
            cost += row.sum(low_bits(count));
            column += count as isize;
        }
        let end = if self.mode == Mode::Global { End { cost, column } } else { best };
        Answer::new(end.cost as usize, end.column as usize)
    }

    /// Traces the tasks of the group that have just been answered, if that is wanted.
    #[inline(always)]
    fn trace(&mut self, group: &[Task], bands: &[Band; LANES], answers: &mut Answers) {
        let Answers { list, edits: Some(edits) } = answers else { return };
        let (planes, words) = (self.planes, self.band.len());
        for (trace, task) in self.traces.iter_mut().zip(group) {
            trace.begin(planes, task, list[task.id].as_ref().map_or(0, |answer| answer.end));
        }
        self.cells.resize(BITS * words, [u32x16::splat(self.simd, 0); 3]);
        loop {
            let walking = self.traces[..group.len()].iter().filter(|trace| !trace.is_at_border());
            let Some(chunk) = walking.map(|trace| (trace.row - 1) / BITS).max() else { break };
            self.band.copy_from_slice(&self.checkpoints[chunk * words..][..words]);
            self.open = self.were_open[chunk].clone();
            self.compute::<true>(chunk);
            let (stride, closed_bits) = (self.open.len(), self.open.start * BITS);
            for (lane, trace) in self.traces[..group.len()].iter_mut().enumerate() {
                let first = bands[lane].first + closed_bits as isize;
                trace.follow(
                    planes,
                    #[inline(always)]
                    |&Trace { row, column, .. }: &Trace, edit: Operation| {
                        let bit = (column as isize - row as isize - first) as usize;
                        let cells =
                            &self.cells[(row - 1).checked_sub(chunk * BITS)? * stride + bit / BITS];
                        Some(cells[edit as usize - 1][lane] >> (bit % BITS) & 1 == 1)
                    },
                );
            }
        }
        for (trace, task) in self.traces.iter_mut().zip(group) {
            if let Some(answer) = &mut list[task.id] {
                trace.finish(self.mode, answer, edits);
            }
        }
    }
}

/// Letters with a sequence in each lane, one plane after the other.
pub(super) struct Transposed<S: Simd> {
    vectors: Vec<u32x16<S>>,
    stride: usize,
}

impl<S: Simd> Transposed<S> {
    pub(super) fn new() -> Self {
        Self { vectors: Vec::new(), stride: 0 }
    }

    /// Makes room for so many words in each lane. What they hold until they are set is of no use.
    #[inline(always)]
    pub(super) fn resize(&mut self, simd: S, planes: &Planes, words: usize) {
        self.stride = words.next_multiple_of(2);
        self.vectors.resize(self.stride * planes.count, u32x16::splat(simd, 0));
    }

    #[inline(always)]
    pub(super) fn set_lane(&mut self, planes: &Planes, lane: usize, start: usize, words: usize) {
        for (plane, vectors) in self.vectors.chunks_exact_mut(self.stride).enumerate() {
            let pairs = vectors[..words.next_multiple_of(2)].as_chunks_mut().0;
            for ([low, high], bits) in pairs.iter_mut().zip(planes.words_from(plane, start)) {
                (low[lane], high[lane]) = (bits as u32, (bits >> BITS) as u32);
            }
        }
    }

    /// The words of a plane from `word` on.
    #[inline(always)]
    pub(super) fn plane(&self, plane: usize, word: usize) -> &[u32x16<S>] {
        &self.vectors[plane * self.stride + word..]
    }
}

/// All ones in the lanes that have this bit set.
#[inline(always)]
fn broadcast_bit<S: Simd>(word: u32x16<S>, bit: u32) -> u32x16<S> {
    ((word << (31 - bit)).cast_signed() >> 31).cast_unsigned()
}

/// The rows of one word of the queries.
struct Rows<'a, S: Simd> {
    targets: &'a Transposed<S>,
    queries: &'a Transposed<S>,
    chunk: usize,
    /// The word of the targets at which the band starts.
    first_word: usize,
    planes: usize,
    /// The rows that each lane has left.
    left: u32x16<S>,
}

impl<S: Simd> Rows<'_, S> {
    /// `MORE` says that there are more than two planes, for which `more` has a word for each word
    /// of the band.
    #[inline(always)]
    fn compute<const KEEP: bool, const MORE: bool>(
        &self,
        band: &mut [Deltas<u32x16<S>>],
        more: &mut [u32x16<S>],
        cells: &mut [Cells<S>],
    ) -> u32x16<S> {
        let (zero, words) = (u32x16::splat(self.left.simd, 0), band.len());
        let low = &self.targets.plane(0, self.first_word)[..words + 1];
        let high = &self.targets.plane(1, self.first_word)[..words + 1];
        let query = [self.queries.plane(0, self.chunk)[0], self.queries.plane(1, self.chunk)[0]];
        let (more, mut rises) = (&mut more[..words], zero);
        for row in 0..self.left.reduce_max().min(BITS as u32) {
            if MORE {
                self.compare_more(row, more);
            }
            let cells = if KEEP { &mut cells[row as usize * words..][..words] } else { &mut [] };
            let (letter, is_live) = (
                [broadcast_bit(query[0], row), broadcast_bit(query[1], row)],
                self.left.simd_gt(row),
            );
            let (mut d0, mut down) = (zero, Deltas { plus: zero, minus: zero });
            let mut pv_before = zero;
            for word in 0..words {
                let differs = (funnel(low[word], low[word + 1], row) ^ letter[0])
                    | (funnel(high[word], high[word + 1], row) ^ letter[1])
                    | if MORE { more[word] } else { zero };
                let next = d0_ph_mh(band[word], differs, down.minus >> 31);
                match word.checked_sub(1) {
                    Some(last) => {
                        let pv = slide(&mut band[last], [d0, next.0], down, is_live);
                        if KEEP {
                            cells[last] = sources(d0, [pv_before, pv], down);
                        }
                        pv_before = pv;
                    }
                    None => rises = is_live.select(rises + (!next.0 & 1), rises),
                }
                (d0, down) = next;
            }
            let pv = slide(&mut band[words - 1], [d0, zero], down, is_live);
            if KEEP {
                cells[words - 1] = sources(d0, [pv_before, pv], down);
            }
        }
        rises
    }

    #[inline(always)]
    fn compare_more(&self, row: u32, differs: &mut [u32x16<S>]) {
        differs.fill(u32x16::splat(self.left.simd, 0));
        for plane in 2..self.planes {
            let letter = broadcast_bit(self.queries.plane(plane, self.chunk)[0], row);
            for (differs, target) in
                differs.iter_mut().zip(self.targets.plane(plane, self.first_word).windows(2))
            {
                *differs |= funnel(target[0], target[1], row) ^ letter;
            }
        }
    }
}

/// Finishes a word of a row, and returns its `Pv`. The next row starts one column on, so `d0s`
/// are `D0` of this word and of the next, whose first column becomes this one's last.
#[inline(always)]
fn slide<S: Simd>(
    word: &mut Deltas<u32x16<S>>,
    d0s: [u32x16<S>; 2],
    down: Deltas<u32x16<S>>,
    is_live: mask32x16<S>,
) -> u32x16<S> {
    let next = pv_mv((d0s[0] >> 1) | (d0s[1] << 31), down);
    *word = Deltas {
        plus: is_live.select(next.plus, word.plus),
        minus: is_live.select(next.minus, word.minus),
    };
    next.plus
}

/// `pvs` are what [`slide`] gave for the word before and for this one, so one column on.
#[inline(always)]
fn sources<S: Simd>(d0: u32x16<S>, pvs: [u32x16<S>; 2], down: Deltas<u32x16<S>>) -> Cells<S> {
    [!d0, (pvs[1] << 1) | (pvs[0] >> 31), down.plus]
}
