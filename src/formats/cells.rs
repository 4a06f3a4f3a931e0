//! The cells in one or two columns of a table, on all threads.
//!
//! A thread guesses that its block's first whole line starts a row, and parses from there. In its turn it parses the
//! line that the block's start has cut, which shows whether the guess was right. If not, it parses the block again.
//!
//! Stretches of regular rows are split with vectors, as in simdjson (Langdale and Lemire 2019). Any other
//! stretch goes to the [`Table`], whose rules hold for both.

use std::ops::Range;

use encoding_rs::Encoding;
use fearless_simd::{Level, dispatch, prelude::*};
use memchr::memchr;

use super::carry::{Carry, Parts};
use super::chunk::{Chunk, Next};
use super::column::{Columns, MOST_HEADER_BYTES, Shape, Table};
use super::cutter::Numbering;
use super::fault::Fault;
use super::input::OpenInput;
use super::lines::LineCursor;
use super::numbers::is_value;
use super::pipeline::Step;
use super::unit::Unit;
use crate::engine::scan::Turns;
use crate::engine::simd::{LANES, equal, list_bits, load};
use crate::io::escape::abridged;
use crate::io::shard::Origin;
use crate::io::source::Source;
use crate::{Engine, Error, Result, Stage};

/// The ends of its cells stay in the cache, and an irregular row slows down no more than this.
const STRETCH_BYTES: usize = 4 << 10;
const SHORT_CELL: usize = 32;

/// Row after row, the cells of the chosen columns. With two columns, blank rows are left out.
pub(crate) struct Cells {
    pub(crate) bytes: Vec<u8>,
    /// Where each starts, and where the last ends.
    pub(crate) offsets: Vec<u64>,
}

impl Default for Cells {
    fn default() -> Self {
        Self { bytes: Vec::new(), offsets: vec![0] }
    }
}

impl Cells {
    pub(crate) fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub(crate) fn span(&self, index: usize) -> Range<usize> {
        self.offsets[index] as usize..self.offsets[index + 1] as usize
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.span(index)]
    }

    /// Replaces its cells by copies of some others, each given by its index. Those take at most so many bytes.
    #[inline(always)]
    pub(crate) fn gather<'a>(
        &mut self,
        most_bytes: usize,
        cells: impl Iterator<Item = (&'a Self, usize)>,
    ) {
        self.bytes.resize(most_bytes + SHORT_CELL, 0);
        self.offsets.truncate(1);
        let (room, mut len) = (&mut self.bytes[..], 0);
        self.offsets.extend(cells.map(|(cells, index)| {
            len += copy_cell(&cells.bytes, cells.span(index), room, len);
            len as u64
        }));
        self.bytes.truncate(len);
    }

    fn clear(&mut self) {
        self.truncate(0);
    }

    fn truncate(&mut self, len: usize) {
        self.offsets.truncate(len + 1);
        self.bytes.truncate(self.offsets[len] as usize);
    }

    fn push(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.offsets.push(self.bytes.len() as u64);
    }
}

/// A table that is ready to be read from its first row.
pub(crate) struct CellInput<'a> {
    source: &'a Source,
    origin: Origin,
    shape: Shape,
    turns: Turns<(Parser, Carry<'a>)>,
}

impl<'a> CellInput<'a> {
    /// `None` if it holds nothing for the inputs' shard. A row may take so many bytes.
    pub(crate) fn open(
        engine: &Engine,
        mut input: OpenInput<'a>,
        columns: Columns<'_>,
        most_bytes: usize,
    ) -> Result<Option<(OpenInput<'a>, Self)>> {
        let (source, start) = (input.source, input.reader.peek(MOST_HEADER_BYTES));
        let table = Table::new(source, start, columns).and_then(|table| {
            let len = table.header_len(start);
            check_header(engine, source, &table, columns, &start[len..])
                .map(|()| (table.shape, table.header_lines, len))
        });
        let (shape, lines, len) = table.or_else(|cause| {
            input.early_failure()?;
            Err(Error::invalid(format!("{}: {cause}", source.name())))
        })?;
        input.reader.skip(len);
        let Some(input) = input.narrowed(engine, Some(Unit::Row), Numbering::None)? else {
            return Ok(None);
        };
        let lines = if input.origin.stored.is_none() { lines as u64 } else { 0 };
        let turns = Turns::new((
            Parser { lines, ..Parser::new(shape) },
            Carry::new(source, "row", most_bytes),
        ));
        let own = Self { source, origin: input.origin, shape, turns };
        Ok(Some((input, own)))
    }

    /// The cells of some first rows, whatever may be wrong with those.
    pub(crate) fn sample(&self, engine: &Engine, input: &mut OpenInput<'_>) -> Cells {
        sample(engine, self.shape, input.reader.peek(MOST_HEADER_BYTES))
    }

    /// Fills `cells` with those of the rows that end in a chunk: first the one that its start cuts, and then the others.
    /// After an error they are those of the rows before the fault.
    pub(crate) fn read(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        cells: &mut [Cells; 2],
    ) -> Result<()> {
        let (engine, block) = (step.schedule.engine(), chunk.block);
        let parts = Parts::new(chunk, |at| match block[at - 1..] {
            [b'\r', next, ..] => next != b'\n',
            _ => block[at - 1] == b'\n',
        });
        cells.iter_mut().for_each(Cells::clear);
        let ([front, rest], middle) = (cells, parts.middle.unwrap_or_default());
        let feed = |parser: &mut Parser, text: &[u8], cells: &mut Cells| {
            engine.monitor().time(Stage::Reading, || parser.feed(engine.level(), text, cells))
        };
        let mut guess = Parser::new(self.shape);
        let guessed = feed(&mut guess, middle, rest);

        step.ticket.in_turn(&self.turns, |(parser, carry)| {
            let cut = carry.pass(&parts).inspect_err(|_| rest.clear())?;
            let parsed = feed(parser, &cut, front).inspect_err(|_| rest.clear()).and_then(|()| {
                if parser.open_bytes() > 0 {
                    rest.clear();
                    return feed(parser, middle, rest);
                }
                (parser.lines, parser.table) = (parser.lines + guess.lines, guess.table);
                guessed
            });
            let last = parser.table.as_ref().filter(|_| chunk.next == Next::End);
            parsed.and_then(|()| last.map_or(Ok(()), Table::finish)).map_err(|cause| {
                let place = format!("line {}", parser.lines);
                self.origin.locate(self.source.damage(place, cause))
            })?;
            carry.check(parser.open_bytes())
        })
    }
}

fn sample(engine: &Engine, shape: Shape, rows: &[u8]) -> Cells {
    let mut cells = Cells::default();
    _ = Parser::new(shape).feed(engine.level(), rows, &mut cells);
    cells
}

/// A table whose columns are given by their numbers may lack its header, and would then lose a row.
fn check_header(
    engine: &Engine,
    source: &Source,
    table: &Table,
    columns: Columns<'_>,
    rows: &[u8],
) -> Result<(), Fault> {
    for (index, title) in table.unnamed_cells(columns) {
        let (cells, width) =
            (sample(engine, table.shape, rows), table.shape.places.iter().flatten().count());
        let recurs = (index..cells.len()).step_by(width).any(|cell| cells.get(cell) == title);
        let shown = abridged(title);
        if !title.is_empty() && (recurs || is_value(&String::from_utf8_lossy(title))) {
            return Err(format!(
                "the first row has '{shown}', which looks like a value; start the table with a header"
            ));
        }
        engine.monitor().note(&format!(
            "{}: the first row, with '{shown}', is read as the header",
            source.name()
        ));
    }
    Ok(())
}

struct Parser {
    shape: Shape,
    /// It is made for the first irregular row.
    table: Option<Table>,
    /// Those that it has taken, up to and with one that has a fault.
    lines: u64,
}

impl Parser {
    fn new(shape: Shape) -> Self {
        Self { shape, table: None, lines: 0 }
    }

    /// Those of a row that an open quote keeps from ending.
    fn open_bytes(&self) -> usize {
        self.table.as_ref().map_or(0, Table::open_bytes)
    }

    /// Takes whole lines.
    fn feed(&mut self, level: Level, mut text: &[u8], cells: &mut Cells) -> Result<(), Fault> {
        let mut starts = Vec::new();
        while !text.is_empty() {
            let feed = text.get(STRETCH_BYTES..).and_then(|later| memchr(b'\n', later));
            let stretch;
            (stretch, text) =
                text.split_at(feed.map_or(text.len(), |feed| STRETCH_BYTES + feed + 1));
            let may_be_regular = self.open_bytes() == 0
                && stretch.ends_with(b"\n")
                && stretch.len() <= 16 * STRETCH_BYTES;
            if may_be_regular
                && dispatch!(level, simd => self.take_regular(simd, stretch, &mut starts, cells))
            {
                continue;
            }
            let (table, mut lines) =
                (self.table.get_or_insert_with(|| Table::of(self.shape)), LineCursor::default());
            lines.enter(stretch, true);
            let mut before_line = cells.len();
            while let Some((line, _)) = lines.next(stretch) {
                (self.lines, before_line) = (self.lines + 1, cells.len());
                if let Some(row) =
                    table.feed(&stretch[line])?.filter(|row| !(row.is_blank && row.other.is_some()))
                {
                    [row.text].into_iter().chain(row.other).for_each(|cell| cells.push(cell));
                }
            }
            if lines.lacks_end {
                table.check_last_row().inspect_err(|_| cells.truncate(before_line))?;
            }
        }
        Ok(())
    }

    /// Takes a stretch if each of its lines is a row of the header's width, and each quote is around a cell or doubled,
    /// and no row may have to be left out.
    #[inline(always)]
    fn take_regular<S: Simd>(
        &mut self,
        simd: S,
        stretch: &[u8],
        starts: &mut Vec<usize>,
        cells: &mut Cells,
    ) -> bool {
        let Shape { delimiter, width, places } = self.shape;
        starts.resize(starts.len().max(stretch.len() + 2 * LANES), 0);
        let Some(CellStarts { rows, cells: count, quoting }) =
            find_starts(simd, delimiter, stretch, &mut starts[1..])
        else {
            return false;
        };
        if count != rows * width {
            return false;
        }
        let (before, rows) =
            (cells.len(), RegularRows { stretch, starts: &starts[..=count], width });
        let is_taken = match (places.map(Option::unwrap_or_default), places[1], quoting) {
            ([one, _], None, Quoting::None) => rows.copy([one], Quoting::None, cells),
            ([one, _], None, _) => rows.copy([one], quoting, cells),
            (both, _, Quoting::None) => rows.copy(both, Quoting::None, cells),
            (both, ..) => rows.copy(both, quoting, cells),
        };
        match is_taken {
            true => self.lines += (count / width) as u64,
            false => cells.truncate(before),
        }
        is_taken
    }
}

/// What the cells of a stretch may hold that is no part of their text.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    /// Quotes around them, and carriage returns.
    Outer,
    /// Doubled quotes too.
    All,
}

/// A stretch with as many cells as its lines should have.
struct RegularRows<'a> {
    stretch: &'a [u8],
    /// Those of the cells, and the end of the stretch.
    starts: &'a [usize],
    width: usize,
}

impl RegularRows<'_> {
    /// Appends the cells at these places of each row. It says whether each row is one line, and none may have to be left out.
    #[inline(always)]
    fn copy<const N: usize>(
        &self,
        places: [usize; N],
        quoting: Quoting,
        cells: &mut Cells,
    ) -> bool {
        let Self { stretch, mut starts, width } = *self;
        let (mut len, before, mut is_regular) = (cells.bytes.len(), cells.offsets.len(), true);
        // Both columns may be one.
        cells.bytes.resize(len + N * stretch.len() + SHORT_CELL, 0);
        cells.offsets.resize(before + N * (starts.len() - 1) / width, 0);
        let room = &mut cells.bytes[..];
        for offsets in cells.offsets[before..].as_chunks_mut::<N>().0 {
            is_regular &= stretch[starts[width] - 1] == b'\n';
            for column in 0..N {
                let (mut start, mut end) = (starts[places[column]], starts[places[column] + 1] - 1);
                if quoting != Quoting::None {
                    let quotes = usize::from(stretch[start] == b'"');
                    end -= quotes + usize::from(stretch[start..end].ends_with(b"\r"));
                    start += quotes;
                }
                let mut cell_len = copy_cell(stretch, start..end, room, len);
                if quoting == Quoting::All {
                    cell_len = undouble(&mut room[len..][..cell_len]);
                }
                if N > 1 && column == 0 {
                    is_regular &= cell_len > 0 && !stretch[start].is_ascii_whitespace();
                }
                len += cell_len;
                offsets[column] = len as u64;
            }
            starts = &starts[width..];
        }
        cells.bytes.truncate(len);
        is_regular
    }
}

/// Copies a cell of a text to `room[at..]`, and a short one with what follows it. Gives its length.
#[inline(always)]
fn copy_cell(text: &[u8], Range { start, end }: Range<usize>, room: &mut [u8], at: usize) -> usize {
    /// Apart, since the compiler would otherwise make one call of both copies.
    #[inline(never)]
    fn copy_exactly(cell: &[u8], room: &mut [u8]) {
        room[..cell.len()].copy_from_slice(cell);
    }

    match text.get(start..start + SHORT_CELL) {
        Some(short) if end - start <= SHORT_CELL => {
            room[at..at + SHORT_CELL].copy_from_slice(short)
        }
        _ => copy_exactly(&text[start..end], &mut room[at..]),
    }
    end - start
}

/// Leaves one of each two quotes, and gives the bytes that are left.
fn undouble(cell: &mut [u8]) -> usize {
    let (mut from, mut len) = (0, 0);
    while let Some(&byte) = cell.get(from) {
        (cell[len], len, from) = (byte, len + 1, from + 1 + usize::from(byte == b'"'));
    }
    len
}

struct CellStarts {
    rows: usize,
    cells: usize,
    quoting: Quoting,
}

/// Lists the place behind each cell's end, unless a quote, a carriage return or the encoding is irregular.
#[inline(always)]
fn find_starts<S: Simd>(
    simd: S,
    delimiter: Option<u8>,
    stretch: &[u8],
    starts: &mut [usize],
) -> Option<CellStarts> {
    let (mut rows, mut cells, mut faults, mut marks, mut doubled, mut wide) = (0, 0, 0, 0, 0, 0);
    // The bits of the vector before: within quotes, ending a cell, closing a quote, and returns.
    let mut before = [0, u64::MAX, 0, 0];
    for at in (0..stretch.len()).step_by(LANES) {
        let bytes = load(simd, stretch, at);
        let (feeds, returns, quotes) =
            (equal(bytes, !0, b'\n'), equal(bytes, !0, b'\r'), equal(bytes, !0, b'"'));
        let mut own = feeds | equal(bytes, !0, delimiter.unwrap_or(b'\n'));
        marks |= quotes | returns;
        if marks != 0 {
            let parity = (0..LANES.ilog2()).fold(quotes, |bits, step| bits ^ bits << (1 << step));
            let quoted = parity ^ (before[0] >> (LANES - 1)).wrapping_neg();
            own &= !quoted;
            let (opens, closes) = (quotes & quoted, quotes & !quoted);
            let after = |bits: u64, earlier: u64| bits << 1 | earlier >> (LANES - 1);
            let (after_end, after_close) = (after(own, before[1]), after(closes, before[2]));
            faults |= opens & !(after_end | after_close)
                | after_close & !(own | returns | opens)
                | after(returns, before[3]) & !feeds
                | (feeds | returns) & quoted;
            (doubled, before) = (doubled | opens & after_close, [quoted, own, closes, returns]);
        }
        (before[1], wide) = (own, wide | equal(bytes, 0x80, 0x80));
        rows += feeds.count_ones() as usize;
        cells += list_bits(own, at + 1, &mut starts[cells..]);
    }
    let is_utf8 = wide == 0 || Encoding::utf8_valid_up_to(stretch) == stretch.len();
    let is_usual = !matches!(delimiter, Some(0 | b'"'));
    let quoting = match (marks, doubled) {
        (0, _) => Quoting::None,
        (_, 0) => Quoting::Outer,
        _ => Quoting::All,
    };
    (faults == 0 && is_utf8 && is_usual).then_some(CellStarts { rows, cells, quoting })
}
