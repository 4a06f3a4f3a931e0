//! Gathers the chunks of an input into whole records, or whole lines.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::chunk::{Needs, Next, name};
use super::column::{Columns, MOST_HEADER_BYTES, Table};
use super::cutter::{Cut, Cutter, Numbering};
use super::fastx::Parser;
use super::input::OpenInput;
use super::kind::Kind;
use super::lines::LineCursor;
use super::lines::is_space;
use super::records::{RECORD_BYTES, Records};
use super::sam::record::Read;
use super::seam::{Scratch, Seam};
use super::sniff;
use super::unit::Unit;
use crate::engine::Schedule;
use crate::io::ahead::ReadAhead;
use crate::io::escape::printable;
use crate::io::reader::Reader;
use crate::io::shard::{Origin, Part, Shard};
use crate::io::source::Source;
use crate::option::{AS_TEXT, COLUMN, MEMORY};
use crate::{Alphabet, Engine, Error, Result, Stage};

/// The most records that are borrowed at a time, and their greatest share of a block, so that a batch
/// ends near its size.
const MOST_BORROWED: usize = 256;
const BORROWED_SHARE: usize = 4;

fn damage(source: &Source, line: u64, cause: String) -> Error {
    source.damage(format!("line {line}"), cause)
}

/// What ends a sequence, and what names it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// Records, of any kind that has them.
    Headers,
    /// Each line is one, named by its number.
    Lines,
    /// As lines, which start with `>` for a target and `<` for its query in turn.
    Pairs,
}

/// The part of a sequence that lies in one block, by its places among the block's records, letters
/// and bytes.
struct Piece {
    record: usize,
    letters: Range<usize>,
    source: Range<usize>,
    /// If the sequence ends here, the offset in the content at which it does.
    end: Option<u64>,
}

/// What is kept of each sequence beside its name and its letters.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extra {
    Nothing,
    Qualities,
    /// Its record, its line or its row, as that stands.
    Source,
}

/// What a job asks of a reader.
#[derive(Clone, Copy)]
pub(crate) struct Wants<'a> {
    pub(crate) shard: Option<Shard>,
    /// The one that the user has named.
    pub(crate) alphabet: Option<Alphabet>,
    /// Whether the input is the job's only one, and so may be of [`Layout::Pairs`].
    pub(crate) is_alone: bool,
    pub(crate) extra: Extra,
    /// Those of a table, if the input is one.
    pub(crate) columns: Columns<'a>,
}

/// Reads one input sequence by sequence.
pub(crate) struct RecordReader<'a> {
    engine: &'a Engine,
    pub(crate) source: &'a Source,
    pub(crate) layout: Layout,
    /// `None` for an empty input.
    pub(crate) alphabet: Option<Alphabet>,
    /// The sequences that have been read.
    pub(crate) count: u64,
    /// The offset in the content at which the last of them ended, and the one to stop at.
    pub(crate) position: u64,
    pub(crate) limit: u64,
    /// The share of the memory beyond which it refuses to add to some records.
    pub(crate) held_share: usize,
    /// Divides this input alone, as if the other were not there.
    pub(crate) cutter: Cutter<'a>,
    origin: Origin,
    /// The offset of the block.
    block_start: u64,
    extra: Extra,
    full_names: bool,
    /// With a table, its rows so far and their counts, and whether empty cells are passed over.
    pub(crate) table: Option<Table>,
    rows: u64,
    pub(crate) counts: Vec<u64>,
    pub(crate) skips_empty: bool,
    reader: Reader,
    parser: Option<Parser>,
    seam: Seam<'a>,
    scratch: Arc<Scratch>,
    /// Earlier blocks, from which batches may still be borrowing.
    lent: VecDeque<Arc<Scratch>>,
    ahead: ReadAhead<Scratch>,
    /// What is unread of the block: its records, or else its lines.
    records: Range<usize>,
    cursor: LineCursor,
    /// The bytes of the block, and whether its last record ends with it.
    block_len: usize,
    ends_input: bool,
    lines: u64,
    /// What follows the pieces: more blocks, the end, or damage.
    end: Option<Result<()>>,
}

impl<'a> RecordReader<'a> {
    pub(crate) fn new(
        schedule: &Schedule<'a>,
        input: OpenInput<'a>,
        Wants { shard, alphabet: given_alphabet, is_alone, extra, columns }: Wants<'_>,
    ) -> Result<Self> {
        let OpenInput { source, mut reader, given, parser, alphabet, is_empty, full_names, .. } =
            input;
        let (engine, size) = (schedule.engine(), source.size()?);
        reader.unpack_on_threads(engine);
        let part = shard.map_or(Part::WHOLE, |shard| shard.part(0, size, size.unwrap_or(0)));
        // Each byte of a block may be a line, and both sides have a block, with room to grow.
        let most_block = schedule.engine().memory() / 32 / RECORD_BYTES;
        let refusal = |cause| Error::invalid(format!("{}: {cause}", source.name()));
        let table = match columns.text {
            Some(_) if parser.is_some() => {
                return Err(refusal(format!(
                    "it holds records, not columns; if it is a table, give {AS_TEXT}"
                )));
            }
            Some(_) if !is_empty => {
                Some(Table::new(source, reader.peek(MOST_HEADER_BYTES), columns).map_err(refusal)?)
            }
            None if parser.is_none()
                && given.is_none()
                && source.as_path().is_some_and(sniff::is_sheet) =>
            {
                engine.monitor().note(&format!(
                    "{}: whole lines are compared, since no {COLUMN} is given",
                    source.name()
                ));
                None
            }
            _ => None,
        };
        let (layout, alphabet) = match (&parser, given) {
            (Some(_), _) => (Layout::Headers, alphabet),
            (None, Some(Kind::Raw)) => (Layout::Lines, given_alphabet.unwrap_or(Alphabet::Bytes)),
            (None, None) if is_alone && table.is_none() && sniff::is_pairs(&mut reader) => (
                Layout::Pairs,
                given_alphabet.unwrap_or_else(|| sniff::alphabet_of_lines(&mut reader)),
            ),
            (None, _) => (Layout::Lines, alphabet),
        };
        let block_size = schedule.chunk_size_on(false).min(most_block.max(1));
        let (level, format) = (schedule.engine().level(), parser.clone());
        Ok(Self {
            engine: schedule.engine(),
            source,
            layout,
            alphabet: (!is_empty).then_some(alphabet),
            count: 0,
            position: 0,
            limit: u64::MAX,
            // Both sides may be held, and their planes and results need room too.
            held_share: 4,
            cutter: Cutter { engine: schedule.engine(), source, start: reader.start(), part },
            origin: Origin::default(),
            block_start: 0,
            extra: match (extra, &parser) {
                (Extra::Source, _) | (_, Some(Parser::Fastq(_) | Parser::Reads(_))) => extra,
                _ => Extra::Nothing,
            },
            full_names,
            table,
            rows: 0,
            counts: Vec::new(),
            skips_empty: false,
            reader,
            seam: Seam::new(source, parser.clone(), Needs::default()),
            ahead: ReadAhead::new(engine, block_size, most_block, move |scratch: &mut Scratch| {
                scratch.prepare(level, format.as_ref(), Needs::default());
            }),
            parser,
            scratch: Arc::default(),
            lent: VecDeque::new(),
            records: 0..0,
            block_len: 0,
            ends_input: false,
            cursor: LineCursor::default(),
            lines: 0,
            end: None,
        })
    }

    /// Leaves only the shard's sequences, in the input and in those that have been `read`.
    pub(crate) fn narrow(&mut self, read: &mut Records) -> Result<()> {
        // Lines are named by their numbers, so all those before the shard are read.
        let Some(parser) = self.parser.clone() else {
            let own = self.cutter.offsets()?;
            self.limit = own.start;
            if own.start > 0 || own.is_empty() {
                read.clear();
                while !own.is_empty() && self.read(read)? {
                    read.clear();
                }
            }
            self.limit = if own.is_empty() { 0 } else { own.end };
            return Ok(());
        };
        match self.cutter.cut(Some(Unit::Record(parser.clone())), Numbering::None)? {
            Cut::Whole => return Ok(()),
            Cut::Nothing => self.limit = 0,
            Cut::Piece(reader, origin) => {
                self.records = 0..0;
                self.ahead.clear();
                self.seam =
                    Seam::new(self.source, Some(parser), Needs::default()).starting_at(origin);
                (self.reader, self.origin, self.end) = (reader, origin, None);
            }
        }
        read.clear();
        Ok(())
    }

    /// Whether anything follows what has been read: another sequence, or damage.
    pub(crate) fn has_more(&mut self) -> bool {
        while !self.has_piece() && self.end.is_none() {
            self.read_block();
        }
        self.has_piece() || matches!(self.end, Some(Err(_)))
    }

    fn has_piece(&self) -> bool {
        self.cursor.has_more() || !self.records.is_empty()
    }

    fn next_piece(&mut self) -> Option<Piece> {
        let Some(record) = self.records.next() else {
            let (letters, has_end) = self.cursor.next(self.scratch.block.bytes())?;
            let end = has_end.then_some(self.block_start + letters.end as u64 + 1);
            return Some(Piece { record: 0, letters, source: 0..0, end });
        };
        let parsed = &self.scratch.parsed;
        let (letters, source) =
            (parsed.letters_of(record), parsed.source_of(record, self.block_len));
        let end = (!self.records.is_empty() || self.ends_input)
            .then_some(self.block_start + source.end as u64);
        Some(Piece { record, letters, source, end })
    }

    /// How many of the next records [`Self::lend`] may take. The last of a block may go on in the next.
    pub(crate) fn lendable(&self) -> usize {
        let is_plain = !self.full_names
            && self.extra == Extra::Nothing
            && self.limit == u64::MAX
            && self.records.start > 0;
        let most = MOST_BORROWED.min(self.records.end / BORROWED_SHARE);
        if is_plain { most.min(self.records.len().saturating_sub(1)) } else { 0 }
    }

    /// Deals so many of them to each of the sides in turn, without copying them.
    pub(crate) fn lend<const SIDES: usize>(&mut self, sides: [&mut Records; SIDES], each: usize) {
        let (start, end) = (self.records.start, self.records.start + SIDES * each);
        for (side, records) in sides.into_iter().enumerate() {
            records.borrow(&self.scratch, start + side..end, SIDES);
        }
        (self.records.start, self.count) = (end, self.count + (SIDES * each) as u64);
        self.position = self.block_start + self.scratch.parsed.records[end].header as u64;
    }

    /// The bytes that have been read, as they are stored.
    pub(crate) fn taken(&self) -> u64 {
        self.reader.taken()
    }

    /// Adds sequences until they take `size` bytes, or a block's more, or the input ends.
    pub(crate) fn fill(&mut self, records: &mut Records, size: usize) -> Result<()> {
        let is_plain = self.layout == Layout::Lines
            && self.table.is_none()
            && self.extra == Extra::Nothing
            && self.limit == u64::MAX;
        while records.size() < size && self.read(records)? {
            if is_plain {
                self.read_lines(records, size);
            }
        }
        Ok(())
    }

    /// Adds all the lines that end in the block. The first block shows what room the others will need.
    fn read_lines(&mut self, records: &mut Records, size: usize) {
        let block = self.scratch.block.bytes();
        self.cursor.for_each_ended(self.engine.level(), block, |line| {
            (self.count, self.lines) = (self.count + 1, self.lines + 1);
            self.position = self.block_start + line.end as u64 + 1;
            records.push_next_line(&block[line]);
        });
        if let Some(left) = self.reader.remaining().filter(|_| self.block_start == 0) {
            let most = size.min(self.engine.memory() / self.held_share) / records.size();
            let times = (left as usize).div_ceil(block.len().max(1)).min(most);
            records.reserve(self.engine, times, left as usize);
        }
    }

    /// Reads to the end, and says how many sequences the input holds in all.
    pub(crate) fn count_all(&mut self) -> Result<u64> {
        self.limit = u64::MAX;
        while self.read(&mut Records::default())? {}
        Ok(self.count)
    }

    /// Adds the next sequence, if there is one.
    pub(crate) fn read(&mut self, records: &mut Records) -> Result<bool> {
        while self.position < self.limit {
            let Some(piece) = self.next_piece() else {
                if let Some(end) = &mut self.end {
                    std::mem::replace(end, Ok(()))?;
                    let finished = self.table.as_ref().map_or(Ok(()), |table| {
                        table.finish().and_then(|()| {
                            if self.cursor.lacks_end { table.check_last_row() } else { Ok(()) }
                        })
                    });
                    return finished
                        .map(|()| false)
                        .map_err(|cause| damage(self.source, self.lines, cause));
                }
                self.check_size(records)?;
                self.engine.monitor().time(Stage::Reading, || self.read_block());
                continue;
            };
            let letters = self.scratch.letters(self.parser.is_some());
            records.letters.bytes.extend(&letters[piece.letters]);
            if self.extra != Extra::Nothing && self.parser.is_some() {
                let (source, held) = (&self.scratch.source()[piece.source], &mut records.extras);
                match (self.extra, &self.parser) {
                    (Extra::Qualities, Some(Parser::Fastq(_))) => {
                        held.bytes.extend(source.iter().filter(|&&byte| !is_space(byte)))
                    }
                    _ => held.bytes.extend(source),
                }
            }
            if let Some(end) = piece.end
                && self.complete(records, piece.record)?
            {
                (self.count, self.position) = (self.count + 1, end);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn check_size(&self, records: &Records) -> Result<()> {
        self.engine.monitor().check()?;
        let most = self.engine.memory() / self.held_share;
        if records.size() <= most {
            return Ok(());
        }
        let (name, most) = (self.source.name(), most >> 10);
        let reason = format!(
            "{name}: the sequences that this job must hold at once take more than {most} KiB; raise {MEMORY}"
        );
        Err(Error::Memory { reason })
    }

    /// Closes the sequence whose pieces have been added, unless it turns out to be none.
    fn complete(&mut self, records: &mut Records, record: usize) -> Result<bool> {
        let Records { letters, names, extras, .. } = records;
        self.lines += 1;
        if self.layout == Layout::Pairs {
            let line = letters.bytes.split_off(letters.open());
            let (mark, side) = [(b'>', "target"), (b'<', "query")][self.count as usize % 2];
            match line.trim_ascii().split_first() {
                None => return Ok(false),
                Some((&first, rest)) if first == mark => {
                    letters.bytes.extend(rest.iter().filter(|&&byte| !is_space(byte)));
                }
                Some(_) => {
                    let cause =
                        format!("expected a {side}, which starts with '{}'", char::from(mark));
                    return Err(damage(self.source, self.lines, cause));
                }
            }
        }
        let (mut number, keeps_source) = (self.lines, self.extra == Extra::Source);
        if let Some(table) = &mut self.table {
            let row = table.feed(&letters.bytes[letters.open()..]);
            letters.bytes.truncate(letters.open());
            let Some(row) = row.map_err(|cause| damage(self.source, self.lines, cause))? else {
                return Ok(false);
            };
            let count = row.count().map_err(|cause| damage(self.source, self.lines, cause))?;
            (self.rows, number) = (self.rows + 1, self.rows + 1);
            if self.skips_empty && row.text.is_empty() {
                return Ok(false);
            }
            letters.bytes.extend(row.text);
            extras.bytes.extend(if keeps_source { row.source } else { &[] });
            self.counts.extend(count);
        } else if keeps_source && self.parser.is_none() {
            extras.bytes.extend(letters.bytes[letters.open()..].iter().chain(b"\n"));
        }
        names.bytes.extend(match self.layout {
            Layout::Headers if self.full_names => self.scratch.parsed.title_of(record).trim_ascii(),
            Layout::Headers => name(self.scratch.parsed.title_of(record)),
            _ => &[],
        });
        if let (Extra::Qualities, Some(Parser::Reads(reads))) = (self.extra, &self.parser) {
            let source = extras.bytes.split_off(extras.open());
            let read = Read::of(reads.form, reads.form.split(&source).next().unwrap_or_default());
            read.and_then(|read| read.append_qualities(&mut extras.bytes)).map_err(|cause| {
                let place = format!("the read '{}'", printable(&names.bytes[names.open()..]));
                self.source.damage(place, cause)
            })?;
        } else if self.extra == Extra::Qualities {
            // A record of FASTQ ends in as many qualities as it has letters.
            let len = letters.bytes.len() - letters.open();
            extras.bytes.drain(extras.open()..extras.bytes.len() - len);
        }
        records.close((self.layout != Layout::Headers).then_some(number));
        Ok(true)
    }

    fn read_block(&mut self) {
        self.lent.push_back(std::mem::take(&mut self.scratch));
        let spare = || {
            let free = self.lent.iter().position(|block| Arc::strong_count(block) == 1);
            free.and_then(|free| Arc::into_inner(self.lent.remove(free)?)).unwrap_or_default()
        };
        let mut scratch = self.ahead.next(&mut self.reader, spare);
        let (chunk, damage) = self.seam.join(self.engine.level(), &mut scratch);
        self.block_start += std::mem::replace(&mut self.block_len, chunk.block.len()) as u64;
        self.ends_input = chunk.next == Next::End;
        let damage = damage.map(|damage| self.origin.locate(damage));
        self.end = damage.map(Err).or(self.ends_input.then_some(Ok(())));

        self.scratch = Arc::new(scratch);
        match self.layout {
            Layout::Headers => self.records = 0..self.scratch.parsed.records.len(),
            _ => self.cursor.enter(self.scratch.block.bytes(), self.ends_input),
        }
    }
}
