//! Batches of pairs, one in each vector lane, each in a band that slides along its diagonals.
//!
//! Bit `b` of a lane's band is always the diagonal `first + b`, so the target's letters move
//! through it by one bit a row, and no cell outside the band is computed (Hyyrö 2003):
//!
//! ```text
//!   row 1   . . b0 b1 b2 b3 . . .      Columns before the first are imagined, at a cost of
//!   row 2   . . .  b0 b1 b2 b3 . .     row - column, which any letters there bear out. Lanes
//!   row 3   . . .  .  b0 b1 b2 b3 .    whose query has ended stand still.
//! ```
//!
//! To trace, the band is saved every 32 rows. All lanes then recompute those rows together, the
//! last ones first, and each walks through them while they are in the first-level cache.

use fearless_simd::{prelude::*, u32x16};

use super::myers::{Deltas, Valley, settle, turn};
use crate::align::Mode;
use crate::align::edits::{Trace, choose};
use crate::align::planes::Planes;
use crate::align::task::{Answer, Answers, Band, Task, Verdict};
use crate::engine::simd::low_bits;

pub(super) const LANES: usize = 16;
/// The bits of a lane's word, and so the rows that one word of a query lasts.
pub(super) const BITS: usize = 32;
/// The widest band. Past it the band and its letters outgrow the first-level cache.
pub(super) const MOST_WORDS: usize = 64;

/// What the walk needs of one word of a row: which cells are level, and which fell.
type Cells<S> = [u32x16<S>; 2];

/// The buffers of a group of pairs, reused from group to group.
pub(super) struct Lanes<'a, S: Simd> {
    simd: S,
    planes: &'a Planes,
    mode: Mode,
    /// Letters by word and then by plane. A target's first bit is its band's in row 1.
    targets: Vec<u32x16<S>>,
    queries: Vec<u32x16<S>>,
    lengths: u32x16<S>,
    band: Vec<Deltas<u32x16<S>>>,
    checkpoints: Vec<Deltas<u32x16<S>>>,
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
            targets: Vec::new(),
            queries: Vec::new(),
            lengths: u32x16::splat(simd, 0),
            band: Vec::new(),
            checkpoints: Vec::new(),
            cells: Vec::new(),
            traces: Default::default(),
        }
    }

    /// Tries each task of a group in a band of `words`. Those that it does not settle go to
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

        let mut levels = u32x16::splat(self.simd, 0);
        self.checkpoints.clear();
        for chunk in 0..chunks {
            if answers.edits.is_some() {
                self.checkpoints.extend_from_slice(&self.band);
            }
            levels += self.compute::<false>(chunk);
        }

        for (lane, &(mut task)) in group.iter().enumerate() {
            let answer = self.answer(lane, &task, bands[lane], levels[lane]);
            match task.judge(self.mode, bands[lane], answer.distance) {
                Verdict::Exact => answers.list[task.id] = Some(answer),
                Verdict::TooFar => {}
                Verdict::Retry => retries.push(task),
            }
        }
        self.trace(group, &bands, answers);
    }

    /// Deals the letters out to the lanes, and sets each band to row 0.
    #[inline(always)]
    fn load(&mut self, group: &[Task], bands: &[Band; LANES], chunks: usize, words: usize) {
        let (planes, zero) = (self.planes, u32x16::splat(self.simd, 0));
        self.targets.resize((chunks + words + 1) * planes.count, zero);
        self.queries.resize((chunks + 1) * planes.count, zero);
        self.lengths = zero;
        for (lane, (task, band)) in group.iter().zip(bands).enumerate() {
            let chunks = task.query.len.div_ceil(BITS);
            let start = task.target.start.wrapping_add_signed(band.first);
            deal(planes, start, chunks + words, lane, &mut self.targets);
            deal(planes, task.query.start, chunks, lane, &mut self.queries);
            self.lengths[lane] = task.query.len as u32;
        }

        let mut imagined = u32x16::load_array(self.simd, bands.map(|band| -band.first as u32));
        self.band.clear();
        for _ in 0..words {
            let whole = imagined.simd_ge(BITS as u32);
            let real = whole.select(zero, !zero << imagined);
            imagined = imagined.saturating_sub(BITS as u32);
            let plus = if self.mode == Mode::Infix { zero } else { real };
            self.band.push(Deltas { plus, minus: !real });
        }
    }

    /// Moves the bands down through one word of the queries, and counts the level cells of their
    /// first diagonals.
    #[inline(always)]
    fn compute<const KEEP: bool>(&mut self, chunk: usize) -> u32x16<S> {
        let count = self.planes.count;
        let rows = Rows {
            targets: &self.targets[chunk * count..],
            query: &self.queries[chunk * count..],
            left: self.lengths.saturating_sub((chunk * BITS) as u32),
        };
        // Constants let the compiler drop the loop over planes, and keep a band in registers.
        match (count, &mut self.band[..]) {
            (2, [word]) => {
                let mut band = [*word];
                let levels = rows.compute::<KEEP>(2, &mut band, &mut self.cells);
                *word = band[0];
                levels
            }
            (2, band) => rows.compute::<KEEP>(2, band, &mut self.cells),
            (_, band) => rows.compute::<KEEP>(count, band, &mut self.cells),
        }
    }

    /// Reads a lane's last row, of which the first diagonal had so many level cells.
    #[inline(always)]
    fn answer(&self, lane: usize, task: &Task, band: Band, levels: u32) -> Answer {
        let mut column = task.query.len as isize + band.first;
        let mut cost = -band.first + task.query.len as isize - levels as isize;
        let last = (task.target.len as isize).min(column + band.width as isize - 1);
        // Imagined columns cost more than column 0, so they never win.
        let mut valley = Valley { cost, column };
        for word in &self.band {
            let row = Deltas { plus: word.plus[lane].into(), minus: word.minus[lane].into() };
            let count = ((last - column) as usize).min(BITS);
            if self.mode != Mode::Global {
                valley.scan(cost, column, row, count);
            }
            cost += row.sum(low_bits(count));
            column += count as isize;
        }
        let end = if self.mode == Mode::Global { Valley { cost, column } } else { valley };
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
        self.cells.resize(BITS * words, [u32x16::splat(self.simd, 0); 2]);
        loop {
            let walking = self.traces[..group.len()].iter().filter(|trace| !trace.is_at_border());
            let Some(chunk) = walking.map(|trace| (trace.row - 1) / BITS).max() else { break };
            self.band.copy_from_slice(&self.checkpoints[chunk * words..][..words]);
            self.compute::<true>(chunk);
            for (lane, trace) in self.traces[..group.len()].iter_mut().enumerate() {
                trace.follow(planes, |row, column| {
                    let cells = &self.cells[(row - 1).checked_sub(chunk * BITS)? * words..];
                    let is_set = |bit: usize, which: usize| {
                        cells[bit / BITS][which][lane] >> (bit % BITS) & 1 == 1
                    };
                    let bit = (column as isize - row as isize - bands[lane].first) as usize;
                    // A level cell is one above its left neighbour when that one fell.
                    Some(choose(is_set(bit, 0), (bit > 0) & is_set(bit.saturating_sub(1), 1)))
                });
            }
        }
        for (trace, task) in self.traces.iter_mut().zip(group) {
            if let Some(answer) = &mut list[task.id] {
                trace.finish(self.mode, answer, edits);
            }
        }
    }
}

/// Copies `words` words of letters into one lane of `vectors`, which has room for one more.
#[inline(always)]
pub(super) fn deal<S: Simd>(
    planes: &Planes,
    start: usize,
    words: usize,
    lane: usize,
    vectors: &mut [u32x16<S>],
) {
    for plane in 0..planes.count {
        for word in (0..words).step_by(2) {
            let bits = planes.bits(plane, start + word * BITS);
            vectors[word * planes.count + plane][lane] = bits as u32;
            vectors[(word + 1) * planes.count + plane][lane] = (bits >> BITS) as u32;
        }
    }
}

/// The letters of up to 32 rows.
struct Rows<'a, S: Simd> {
    targets: &'a [u32x16<S>],
    query: &'a [u32x16<S>],
    /// The rows that each lane has left.
    left: u32x16<S>,
}

impl<S: Simd> Rows<'_, S> {
    #[inline(always)]
    fn compute<const KEEP: bool>(
        &self,
        planes: usize,
        band: &mut [Deltas<u32x16<S>>],
        cells: &mut [Cells<S>],
    ) -> u32x16<S> {
        let (zero, words) = (u32x16::splat(self.left.simd, 0), band.len());
        let (targets, query) = (&self.targets[..(words + 1) * planes], &self.query[..planes]);
        let mut levels = zero;
        for row in 0..self.left.reduce_max().min(BITS as u32) {
            let is_live = self.left.simd_gt(row);
            let (mut level, mut down) = (zero, Deltas { plus: zero, minus: zero });
            // The next row starts one column on, so a word needs a bit of the next one's levels.
            for word in 0..=words {
                let (level_before, down_before) = (level, down);
                level = zero;
                if word < words {
                    let mut differs = zero;
                    for plane in 0..planes {
                        let low = targets[word * planes + plane];
                        let high = targets[(word + 1) * planes + plane];
                        let letter =
                            ((query[plane] << (31 - row)).cast_signed() >> 31).cast_unsigned();
                        differs |= ((low >> row) | (high << 1 << (31 - row))) ^ letter;
                    }
                    (level, down) = turn(band[word], differs, down.minus >> 31);
                    if KEEP {
                        cells[row as usize * words + word] = [level, down.minus];
                    }
                }
                if word == 0 {
                    levels = is_live.select(levels + (level & 1), levels);
                    continue;
                }
                let (next, old) =
                    (settle((level_before >> 1) | (level << 31), down_before), band[word - 1]);
                band[word - 1] = Deltas {
                    plus: is_live.select(next.plus, old.plus),
                    minus: is_live.select(next.minus, old.minus),
                };
            }
        }
        levels
    }
}
