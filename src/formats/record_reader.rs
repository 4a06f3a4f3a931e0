//! Gathers the chunks of an input into whole records, or whole lines.

use std::collections::VecDeque;
use std::ops::Range;

use memchr::memchr2;

use super::chunk::{Needs, Next};
use super::cutter::{Cut, Cutter, Numbering};
use super::fastx::Parser;
use super::fastx::parsed::is_space;
use super::input::OpenInput;
use super::kind::Kind;
use super::records::{Records, Strings};
use super::seam::{Scratch, Seam};
use super::sniff;
use super::unit::Unit;
use crate::engine::Schedule;
use crate::engine::map::Prefetch;
use crate::io::reader::Reader;
use crate::io::shard::{Origin, Part, Shard};
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Alphabet, Engine, Error, Result, Stage};

/// With so many blocks ahead, the reader of a plain file is bound by its own copying.
const MOST_AHEAD: usize = 8;
/// One more block is claimed ahead after so many have been read, so a small input wakes no thread.
const BLOCKS_A_STEP: usize = 4;

/// What ends a sequence, and what names it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// FASTA or FASTQ.
    Headers,
    /// Each line is one, named by its number.
    Lines,
    /// As lines, which start with `>` for a target and `<` for its query in turn.
    Pairs,
}

/// The part of a sequence that lies in one block, by its places in the block's names, letters and
/// bytes.
struct Piece {
    name: Range<usize>,
    letters: Range<usize>,
    source: Range<usize>,
    /// If the sequence ends here, the offset in the content at which it does.
    end: Option<u64>,
}

/// What a job asks of a reader.
#[derive(Clone, Copy)]
pub(crate) struct Wants {
    pub(crate) shard: Option<Shard>,
    /// The one that the user has named.
    pub(crate) alphabet: Option<Alphabet>,
    /// Whether the input is the job's only one, and so may be of [`Layout::Pairs`].
    pub(crate) is_alone: bool,
    pub(crate) qualities: bool,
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
    /// Divides this input alone, as if the other were not there.
    pub(crate) cutter: Cutter<'a>,
    origin: Origin,
    /// The offset of the next block.
    block_start: u64,
    keeps_qualities: bool,
    reader: Reader,
    parser: Option<Parser>,
    seam: Seam<'a>,
    scratch: Scratch,
    ahead: Prefetch<Scratch>,
    block_size: usize,
    /// The most blocks that may be claimed ahead, and those that have been read.
    most_ahead: usize,
    blocks: usize,
    names: Vec<u8>,
    pieces: VecDeque<Piece>,
    lines: u64,
    /// The last byte of the text so far.
    last_byte: u8,
    /// What follows the pieces: more blocks, the end, or damage.
    end: Option<Result<()>>,
}

impl<'a> RecordReader<'a> {
    pub(crate) fn new(
        schedule: &Schedule<'a>,
        input: OpenInput<'a>,
        Wants { shard, alphabet: given_alphabet, is_alone, qualities }: Wants,
    ) -> Result<Self> {
        let OpenInput { source, mut reader, given, parser, alphabet, is_empty, .. } = input;
        let size = source.size()?;
        let part = shard.map_or(Part::WHOLE, |shard| shard.part(0, size, size.unwrap_or(0)));
        // Each byte of a block may be a line, and both sides have a block.
        let most_block = schedule.engine().memory() / 16 / size_of::<Piece>();
        let (layout, alphabet) = match (&parser, given) {
            (Some(_), _) => (Layout::Headers, alphabet),
            (None, Some(Kind::Raw)) => (Layout::Lines, given_alphabet.unwrap_or(Alphabet::Bytes)),
            (None, None) if is_alone && sniff::is_pairs(&mut reader) => (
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
            cutter: Cutter { engine: schedule.engine(), source, start: reader.start(), part },
            origin: Origin::default(),
            block_start: 0,
            keeps_qualities: qualities && matches!(parser, Some(Parser::Fastq(_))),
            reader,
            seam: Seam::new(source, parser.clone(), Needs::default()),
            ahead: Prefetch::new(move |scratch: &mut Scratch| {
                scratch.block.fetch();
                scratch.prepare(level, format.as_ref(), Needs::default());
            }),
            block_size,
            most_ahead: MOST_AHEAD.min(most_block / block_size),
            blocks: 0,
            parser,
            scratch: Scratch::default(),
            names: Vec::new(),
            pieces: VecDeque::new(),
            lines: 0,
            last_byte: b'\n',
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
                self.pieces.clear();
                self.ahead.clear();
                self.seam = Seam::new(self.source, Some(parser), Needs::default());
                (self.reader, self.origin, self.end) = (reader, origin, None);
            }
        }
        read.clear();
        Ok(())
    }

    /// Whether anything follows what has been read: another sequence, or damage.
    pub(crate) fn has_more(&mut self) -> bool {
        while self.pieces.is_empty() && self.end.is_none() {
            self.read_block();
        }
        !self.pieces.is_empty() || matches!(self.end, Some(Err(_)))
    }

    /// The bytes that have been read, as they are stored.
    pub(crate) fn taken(&self) -> u64 {
        self.reader.taken()
    }

    /// Adds sequences until there are `count`, or they take `size` bytes, or the input ends.
    pub(crate) fn fill(&mut self, records: &mut Records, count: usize, size: usize) -> Result<()> {
        while records.len() < count && records.size() < size && self.read(records)? {}
        Ok(())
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
            let Some(piece) = self.pieces.pop_front() else {
                if let Some(end) = &mut self.end {
                    return std::mem::replace(end, Ok(())).map(|()| false);
                }
                self.check_size(records)?;
                self.engine.monitor().time(Stage::Reading, || self.read_block());
                continue;
            };
            let letters = self.scratch.letters(self.parser.is_some());
            records.letters.bytes.extend(&letters[piece.letters]);
            if self.keeps_qualities {
                let source = &self.scratch.block.bytes()[piece.source];
                records.qualities.bytes.extend(source.iter().filter(|&&byte| !is_space(byte)));
            }
            if let Some(end) = piece.end
                && self.complete(records, piece.name)?
            {
                (self.count, self.position) = (self.count + 1, end);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn check_size(&self, records: &Records) -> Result<()> {
        self.engine.monitor().check()?;
        // Both sides may be held, and their planes and results need room too.
        let most = self.engine.memory() / 4;
        if records.size() <= most {
            return Ok(());
        }
        let (name, most) = (self.source.name(), most >> 10);
        let reason = format!(
            "{name}: the sequences that this job must hold at once take more than {most} KiB, a \
             quarter of {MEMORY}"
        );
        Err(Error::Memory { reason })
    }

    /// Closes the sequence whose pieces have been added, unless it turns out to be none.
    fn complete(&mut self, records: &mut Records, name: Range<usize>) -> Result<bool> {
        let Records { letters, names, qualities } = records;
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
                    return Err(Error::Damaged {
                        name: self.source.name(),
                        place: format!("line {}", self.lines),
                        cause: format!(
                            "expected a {side}, which starts with '{}'",
                            char::from(mark)
                        ),
                    });
                }
            }
        }
        let mut digits = itoa::Buffer::new();
        let is_named = self.layout == Layout::Headers;
        names.bytes.extend(if is_named {
            &self.names[name]
        } else {
            digits.format(self.lines).as_bytes()
        });
        if self.keeps_qualities {
            // A record ends in as many qualities as it has letters.
            let len = letters.bytes.len() - letters.open();
            qualities.bytes.drain(qualities.open()..qualities.bytes.len() - len);
        }
        [letters, names, qualities].into_iter().for_each(Strings::close);
        Ok(true)
    }

    /// Makes the scratch the next block, and lets idle threads fetch and parse those behind it.
    fn next_block(&mut self) {
        let mut spare = Some(std::mem::take(&mut self.scratch));
        let wanted = 1 + self.most_ahead.min(self.blocks / BLOCKS_A_STEP);
        while self.ahead.len() == 0
            || self.ahead.len() < wanted && self.engine.threads() > 1 && self.reader.defers_work()
        {
            let mut scratch = spare.take().unwrap_or_default();
            self.reader.claim(self.block_size, &mut scratch.block);
            self.ahead.push(scratch, (self.ahead.len() > 0).then_some(self.engine));
        }
        (self.scratch, self.blocks) = (self.ahead.pop().unwrap_or_default(), self.blocks + 1);
    }

    fn read_block(&mut self) {
        self.next_block();
        let (chunk, damage) = self.seam.join(self.engine.level(), &mut self.scratch);
        let damage = damage.map(|damage| self.origin.locate(damage));
        self.end = damage.map(Err).or((chunk.next == Next::End).then_some(Ok(())));
        let start = self.block_start;
        self.block_start += chunk.block.len() as u64;

        if self.layout != Layout::Headers {
            let is_end = chunk.next == Next::End;
            return self.split_lines(start, is_end);
        }
        self.names.clear();
        for piece in chunk.pieces() {
            let first = self.names.len();
            self.names.extend(piece.name());
            let name = first..self.names.len();
            let end = piece.is_end.then_some(start + piece.source.end as u64);
            self.pieces.push_back(Piece {
                name,
                letters: piece.letters,
                source: piece.source,
                end,
            });
        }
    }

    /// A line ends at a line feed, a carriage return or both.
    fn split_lines(&mut self, block_start: u64, is_end: bool) {
        let mut add = |letters: Range<usize>, is_end: bool| {
            let end = is_end.then_some(block_start + letters.end as u64 + 1);
            self.pieces.push_back(Piece { name: 0..0, letters, source: 0..0, end })
        };
        let (text, mut start) = (self.scratch.block.bytes(), 0);
        while let Some(len) = memchr2(b'\n', b'\r', &text[start..]) {
            let before = std::mem::replace(&mut self.last_byte, text[start + len]);
            if (before, len, self.last_byte) != (b'\r', 0, b'\n') {
                add(start..start + len, true);
            }
            start += len + 1;
        }
        self.last_byte = text[start..].last().copied().unwrap_or(self.last_byte);
        if !b"\r\n".contains(&self.last_byte) {
            add(start..text.len(), is_end);
        }
    }
}
