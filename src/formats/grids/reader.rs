//! The puzzles of all the inputs, a batch at a time.

use super::bare::ParsedBlock;
use super::layout::Layout;
use super::rows::{LineFault, Puzzles};
use crate::formats::input::OpenInput;
use crate::formats::lines::LineCursor;
use crate::io::ahead::ReadAhead;
use crate::option::MEMORY;
use crate::sudoku::grid::CELLS;
use crate::{Engine, Error, Result};

const BLOCK_BYTES: usize = 256 << 10;
/// A longer line is no puzzle with its fields, and need not be held to find that out.
const MOST_LINE_BYTES: usize = 1 << 20;
/// So many grids may follow each other without titles, whatever the memory.
const LEAST_HELD_BYTES: usize = CELLS << 18;

pub(crate) struct PuzzleReader<'a, I> {
    engine: &'a Engine,
    inputs: I,
    /// The most bytes of rows that may be held back.
    most_held: usize,
    open: Option<(OpenInput<'a>, Lines)>,
    ahead: ReadAhead<ParsedBlock>,
    parsed: ParsedBlock,
    ready: Puzzles,
    /// The stored bytes that the ready puzzles came from.
    bytes: u64,
    /// Set once nothing more will be read.
    outcome: Option<Result<()>>,
}

impl<'a, I: Iterator<Item = Result<OpenInput<'a>>>> PuzzleReader<'a, I> {
    pub(crate) fn new(engine: &'a Engine, inputs: I) -> Self {
        let memory = engine.memory();
        Self {
            engine,
            inputs,
            most_held: LEAST_HELD_BYTES.max(memory / 4),
            open: None,
            // A block and its puzzles, in an eighth of the memory.
            ahead: ReadAhead::new(engine, BLOCK_BYTES, memory / 16, ParsedBlock::parse),
            parsed: ParsedBlock::default(),
            ready: Puzzles::new(),
            bytes: 0,
            outcome: None,
        }
    }

    /// Reads until so many puzzles are ready, if there are, and gives the number that are.
    pub(crate) fn prepare(&mut self, wanted: usize) -> usize {
        while self.ready.len() < wanted && self.outcome.is_none() {
            match self.read_block() {
                Ok(true) => {}
                ending => self.outcome = Some(ending.map(drop)),
            }
        }
        self.ready.len()
    }

    /// Up to so many of the ready puzzles, and their share of the stored bytes. Damage comes after
    /// all the puzzles before it.
    pub(crate) fn take(&mut self, most: usize) -> Option<Result<(Vec<[u8; CELLS]>, u64)>> {
        if self.ready.is_empty() {
            return self.outcome.replace(Ok(()))?.err().map(Err);
        }
        let len = most.min(self.ready.len());
        let bytes = (self.bytes as f64 * (len as f64 / self.ready.len() as f64)) as u64;
        self.bytes -= bytes;
        let mut batch = Vec::with_capacity(len);
        for part in <[_; 2]>::from(self.ready.as_slices()) {
            batch.extend_from_slice(&part[..part.len().min(len - batch.len())]);
        }
        self.ready.drain(..len);
        Some(Ok((batch, bytes)))
    }

    /// Whether there was a block.
    fn read_block(&mut self) -> Result<bool> {
        let Some((input, lines)) = &mut self.open else {
            self.open = self.inputs.next().transpose()?.map(|input| (input, Lines::default()));
            self.open.iter_mut().for_each(|(input, _)| input.reader.unpack_on_threads(self.engine));
            return Ok(self.open.is_some());
        };
        let spare = || std::mem::take(&mut self.parsed);
        self.parsed = self.ahead.next(&mut input.reader, spare);
        let ParsedBlock { block, puzzles, bytes } = &mut self.parsed;
        self.bytes +=
            input.reader.taken() - std::mem::replace(&mut lines.taken, input.reader.taken());

        let source = input.source;
        let damaged = |(line, cause)| source.damage(format!("line {line}"), cause);
        lines.read(&block.bytes()[..bytes.start], &mut self.ready).map_err(damaged)?;
        self.ready.extend(&*puzzles);
        lines.layout.lines += puzzles.len() as u64;
        lines.read(&block.bytes()[bytes.end..], &mut self.ready).map_err(damaged)?;
        if let Some(cause) = block.failure.take() {
            return Err(source.failure(format!("line {}", lines.layout.lines + 1), cause));
        }
        if lines.layout.rows.bytes() > self.most_held {
            let reason = format!(
                "{}: grids without titles are held until they prove whole, and these take more \
                 than a quarter of {MEMORY}",
                source.name()
            );
            return Err(Error::Memory { reason });
        }
        if block.is_last {
            lines.end(&mut self.ready).map_err(damaged)?;
            self.open = None;
        }
        Ok(true)
    }
}

/// Cuts one input's blocks into lines, which end in LF, CRLF or CR.
#[derive(Default)]
pub(crate) struct Lines {
    layout: Layout,
    unfinished: Vec<u8>,
    cursor: LineCursor,
    taken: u64,
}

impl Lines {
    pub(crate) fn read(&mut self, block: &[u8], puzzles: &mut Puzzles) -> Result<(), LineFault> {
        self.cursor.enter(block, false);
        while let Some((part, has_end)) = self.cursor.next(block) {
            if has_end && self.unfinished.is_empty() {
                self.layout.read(&block[part], puzzles)?;
                continue;
            }
            self.unfinished.extend(&block[part]);
            if has_end {
                self.layout.read(&std::mem::take(&mut self.unfinished), puzzles)?;
            }
        }
        if self.unfinished.len() > MOST_LINE_BYTES {
            return Err((self.layout.lines + 1, "the line is longer than 1 MiB".to_owned()));
        }
        Ok(())
    }

    pub(crate) fn end(&mut self, puzzles: &mut Puzzles) -> Result<(), LineFault> {
        self.layout.read(&self.unfinished, puzzles)?;
        self.layout.end(puzzles)
    }
}
