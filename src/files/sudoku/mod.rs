//! Sudoku over files of puzzles. An ordered map answers and encodes their batches side by side.

#[cfg(test)]
mod tests;

use std::sync::Mutex;

use super::inputs::Inputs;
use super::output::Output;
use super::survey::Reading;
use crate::engine::Schedule;
use crate::engine::lock::lock;
use crate::engine::map::map;
use crate::formats::format::Format;
use crate::formats::grids::reader::PuzzleReader;
use crate::formats::grids::view;
use crate::formats::rows::cell::{Cell, Field, Type};
use crate::formats::rows::encoder::{Encoder, Rows};
use crate::option::options;
use crate::sudoku::grid::CELLS;
use crate::sudoku::{ALGORITHM, Answers, Question, Solver, Status, host};
use crate::{Engine, Result, Stage};

/// For the batches of all the threads together.
const MOST_MEMORY: usize = 64 << 20;
/// A puzzle, its answer, and the longest row for it.
const PUZZLE_BYTES: usize = 2 * CELLS + 120;
/// With the end of the input in sight this many puzzles ahead, batches shrink in time for the
/// threads to finish together.
const READ_AHEAD: usize = 1 << 16;

options! {
    /// The job that solves puzzles or counts their solutions, in bounded memory.
    ///
    /// It reads a puzzle on a line, alone or among other fields, or in nine rows with or without rules.
    /// It writes a row for each, in their order.
    ///
    /// ```
    /// use lanework::files::{Inputs, Output, Source, Sudoku};
    /// use lanework::sudoku::Solver;
    ///
    /// let inputs = Inputs::new([Source::bytes(format!("Grid 01\n{}", ".........\n".repeat(9)))]);
    /// let (job, mut rows) = (Sudoku::new(Solver::new()).count(100), Vec::new());
    /// let tally = job.run(&lanework::Engine::auto(), &inputs, Output::writer(&mut rows))?;
    /// assert_eq!(rows, b"solutions\texact\n100\tno\n");
    /// assert_eq!((tally.puzzles, tally.unsolvable), (1, 0));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Sudoku {
        /// Counts the solutions up to this many, in place of solving.
        pub limit: Option<u64>,
    }
    others {
        solver: Solver,
    }
}

/// What a [`Sudoku`] job has met.
///
/// ```
/// use lanework::files::{Inputs, Output, Source, Sudoku};
/// use lanework::{Engine, sudoku::Solver};
///
/// let clash = Inputs::new([Source::bytes(format!("11{}", ".".repeat(79)))]);
/// let tally = Sudoku::new(Solver::new()).run(&Engine::auto(), &clash, Output::stdout())?;
/// assert_eq!((tally.puzzles, tally.unsolvable), (1, 1));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SudokuTally {
    /// All the puzzles.
    pub puzzles: u64,
    /// Those without a solution, the invalid ones included.
    pub unsolvable: u64,
}

impl Sudoku {
    /// Gives `solution status`, or as a [table](Format::Table) each puzzle's grid beside its
    /// solution.
    pub fn new(solver: Solver) -> Self {
        Self { limit: None, solver }
    }

    /// Gives `solutions exact` instead, where `exact` is `no` if counting has stopped at `limit`.
    pub fn count(mut self, limit: u64) -> Self {
        self.limit = Some(limit);
        self
    }

    /// Answers the puzzles of all the inputs.
    ///
    /// # Errors
    /// When the limit is 0, a puzzle has too few or too many cells, an input has text but no puzzle
    /// or is damaged, the output or the GPU fails, or the job is cancelled.
    pub fn run(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        mut output: Output<'_>,
    ) -> Result<SudokuTally> {
        let (question, monitor) = (
            self.limit.map_or(self.solver.question(), Question::Count).checked()?,
            engine.monitor(),
        );
        let inputs = &inputs.for_job(engine, &mut output)?;
        let format = output.chosen_format(&[Format::ROWS, &[Format::Line]].concat())?;
        inputs.refuse_shard(true, "a file of puzzles")?;
        let survey = inputs.survey(engine, Reading::Text)?;
        let (schedule, size) = (Schedule::new(engine, engine.threads())?, survey.size);
        monitor.algorithm(ALGORITHM);
        monitor.expect(size);

        let shows_grids = format == Format::Table && !matches!(question, Question::Count(_));
        let room = engine.memory().min(MOST_MEMORY)
            / engine.threads()
            / if shows_grids { view::BYTES } else { PUZZLE_BYTES };
        let mut reader = PuzzleReader::new(engine, survey.into_inputs());
        let (mut puzzles, mut bytes) = (0, 0);
        // Most damage is then found before there is any output.
        let ready = monitor.time(Stage::Reading, || reader.prepare(READ_AHEAD));
        let is_little = ready <= host::least_batch(question);
        let batches = std::iter::from_fn(|| {
            let batch_size =
                |shared| host::batch_size(&schedule, question, shared).min(room.max(1));
            let batch = monitor.time(Stage::Reading, || {
                let ready = reader.prepare(batch_size(READ_AHEAD).max(READ_AHEAD));
                reader.take(batch_size(ready / 2))
            })?;
            Some(batch.map(|(cells, own_bytes)| {
                (puzzles, bytes) = (puzzles + cells.len() as u64, bytes + own_bytes);
                size.inspect(|&size| schedule.reached(bytes, size));
                (puzzles - cells.len() as u64, cells, own_bytes)
            }))
        });

        let encoder = match shows_grids {
            true => output.begin_blocks(format, &[])?,
            false => output.begin(format, self.fields(format))?,
        };
        // Fresh pages for each batch would take as long as its rows.
        let (mut unsolvable, spares) = (0, Mutex::new(Vec::<Solved>::new()));
        let answer = |batch: Result<(u64, Vec<[u8; CELLS]>, u64)>| {
            let ((before, puzzles, bytes), mut solved) =
                (batch?, lock(&spares).pop().unwrap_or_default());
            let mut answers = solved.answers(question, puzzles.len());
            host::answer_batch(&schedule, question, puzzles.as_flattened(), &mut answers)?;
            monitor.time(Stage::Writing, || solved.encode(&encoder, question, before, &puzzles));
            monitor.advance(bytes);
            Ok(solved)
        };
        let engine = if is_little { &engine.on_this_thread() } else { engine };
        map(engine, engine.threads(), batches, answer, |mut solved| {
            unsolvable += solved.unsolvable();
            let written = monitor.time(Stage::Writing, || output.write_rows(&mut solved.rows));
            lock(&spares).push(solved);
            written
        })?;
        output.finish().map(|()| SudokuTally { puzzles, unsolvable })
    }

    fn fields(&self, format: Format) -> Vec<Field> {
        let fields = match self.limit {
            Some(_) => [Field::number("solutions"), Field::new("exact", Type::Flag)],
            None => [Field::text("solution"), Field::text("status")],
        };
        fields[..if format == Format::Line { 1 } else { 2 }].to_vec()
    }
}

/// A batch, as answers and as rows.
#[derive(Default)]
struct Solved {
    cells: Vec<u8>,
    statuses: Vec<u8>,
    counts: Vec<u64>,
    rows: Rows,
}

impl Solved {
    fn answers(&mut self, question: Question, puzzles: usize) -> Answers<'_> {
        let [cells, statuses, counts] = question.lengths(puzzles);
        self.cells.resize(cells, 0);
        self.statuses.resize(statuses, 0);
        self.counts.resize(counts, 0);
        Answers { cells: &mut self.cells, statuses: &mut self.statuses, counts: &mut self.counts }
    }

    fn unsolvable(&self) -> u64 {
        let verdicts =
            self.statuses.iter().filter(|&&code| !Status::from_code(code).has_solution());
        (verdicts.count() + self.counts.iter().filter(|&&count| count == 0).count()) as u64
    }

    /// `before` is the number of puzzles in earlier batches.
    fn encode(
        &mut self,
        encoder: &Encoder,
        question: Question,
        before: u64,
        puzzles: &[[u8; CELLS]],
    ) {
        for &count in &self.counts {
            encoder
                .row(&mut self.rows, [Cell::Integer(count), Cell::Flag(count < question.limit())]);
        }
        for (index, (solution, &code)) in
            self.cells.as_chunks::<CELLS>().0.iter().zip(&self.statuses).enumerate()
        {
            let status = Status::from_code(code);
            if encoder.format == Format::Table {
                view::grids(
                    encoder,
                    &mut self.rows.text,
                    before + index as u64 + 1,
                    [&puzzles[index], solution],
                    status,
                );
            } else {
                let mut digits = *solution;
                digits.iter_mut().for_each(|value| *value += b'0');
                let solution =
                    if status.has_solution() { encoder.plain(&digits) } else { Cell::Missing };
                encoder.row(&mut self.rows, [solution, encoder.plain(status.name().as_bytes())]);
            }
        }
    }
}
