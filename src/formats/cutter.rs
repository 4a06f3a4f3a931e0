//! Finds where a shard's share of one source starts and ends, and reads it.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use super::chunk::{Needs, Next, count_lines};
use super::fastx::Parser;
use super::input::OpenInput;
use super::sam::groups;
use super::sam::parser::Reads;
use super::sam::record::Form;
use super::seam::{Scratch, Seam};
use super::unit::{self, Unit};
use crate::io::reader::{Packing, Reader, Start};
use crate::io::shard::{Origin, Part};
use crate::io::source::Source;
use crate::io::store::{Place, Store};
use crate::{Engine, Error, Result};

/// Up to this far into a file, reading from its start is cheap enough to leave nothing to a guess.
const NEAR: u64 = 1 << 20;
const BLOCK_BYTES: usize = 256 << 10;

/// What a job must know of the content that precedes its shard. Each costs more than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Numbering {
    None,
    Bytes,
    Lines,
}

/// What a shard takes of a source.
pub(crate) enum Cut {
    Nothing,
    Whole,
    Piece(Reader, Origin),
}

impl OpenInput<'_> {
    /// Leaves only what the shard owns of what is yet to be read, if that is anything. `text` is the
    /// unit of an input without records, and `None` if such an input must stay whole.
    pub(crate) fn narrowed(
        mut self,
        engine: &Engine,
        text: Option<Unit>,
        numbering: Numbering,
    ) -> Result<Option<Self>> {
        let part = std::mem::replace(&mut self.part, Part::WHOLE);
        let cutter = Cutter { engine, source: self.source, start: self.reader.start(), part };
        let cut = match &self.parser {
            Some(parser) => cutter.cut(Some(Unit::Record(parser.clone())), Numbering::None),
            None => cutter.cut(text, numbering),
        };
        Ok(match cut? {
            Cut::Nothing => None,
            Cut::Whole => Some(self),
            Cut::Piece(reader, origin) => Some(Self { reader, origin, ..self }),
        })
    }
}

/// Finds a shard's share of one source.
pub(crate) struct Cutter<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) source: &'a Source,
    /// Where its content starts.
    pub(crate) start: Start,
    pub(crate) part: Part,
}

impl Cutter<'_> {
    /// The offsets in the content at which the shard's units may start, for a job that reads its way
    /// there.
    pub(crate) fn offsets(&self) -> Result<Range<u64>> {
        let Some(store) = self.store()? else {
            return Ok(if self.takes_whole() { 0..u64::MAX } else { 0..0 });
        };
        let offset = |stored| match stored {
            0 | u64::MAX => Ok(stored),
            _ => Ok(store.between(self.first(), self.mark(&store, stored)?)? + 1),
        };
        let Range { start, end } = self.part.stored;
        offset(start).and_then(|start| Ok(start..offset(end)?)).map_err(|cause| self.failure(cause))
    }

    /// A reader of the shard's units alone.
    pub(crate) fn cut(&self, unit: Option<Unit>, numbering: Numbering) -> Result<Cut> {
        let (Some(unit), Some(store)) = (unit, self.store()?) else {
            return Ok(if self.takes_whole() { Cut::Whole } else { Cut::Nothing });
        };
        let failure = |cause| self.failure(cause);
        let marks = [self.part.stored.start, self.part.stored.end].map(|stored| {
            (!matches!(stored, 0 | u64::MAX)).then(|| self.mark(&store, stored)).transpose()
        });
        let [before, last] = marks;
        let (before, last) = (before.map_err(failure)?, last.map_err(failure)?);

        // A group of reads is found from a record after the mark, so a later mark within the same group
        // may lead to a later group, and no shard can tell that it is empty without both its ends.
        let is_grouped = matches!(unit, Unit::Record(Parser::Reads(_)));
        let end = || last.map(|last| self.next_start(&store, &unit, last, u64::MAX)).transpose();
        let mut start = self.first();
        if let Some(before) = before {
            // Or every shard within one long record would look for that record's end.
            let most = last.filter(|_| !is_grouped).map(|last| store.between(before, last));
            let most = most.transpose().map_err(failure)?.unwrap_or(u64::MAX);
            match self.next_start(&store, &unit, before, most)? {
                Some(place) => start = place,
                None if is_grouped && end()?.flatten().is_some() => {
                    return Err(failure(io::Error::other("its records are damaged")));
                }
                None => return Ok(Cut::Nothing),
            }
        }
        let len = end()?.flatten().map(|end| store.between(start, end)).transpose();
        let origin = Origin {
            stored: before.map(|_| store.stored(start)),
            len: len.map_err(failure)?,
            ..Origin::default()
        };
        self.piece(&store, &unit, start, origin, numbering).map_err(failure)
    }

    fn piece(
        &self,
        store: &Store,
        unit: &Unit,
        start: Place,
        mut origin: Origin,
        numbering: Numbering,
    ) -> io::Result<Cut> {
        if numbering >= Numbering::Bytes {
            origin.bytes = store.between(self.first(), start)?;
        }
        if numbering >= Numbering::Lines {
            let mut before = buffered(store.reader(self.first())?.limited(origin.bytes));
            while let text @ [_, ..] = before.fill_buf()? {
                let len = text.len();
                origin.lines += count_lines(text);
                before.consume(len);
                self.engine.monitor().check().map_err(io::Error::other)?;
            }
        }
        if let (Some(len), None) = (origin.len, origin.stored)
            && unit.is_preamble(buffered(store.reader(start)?.limited(len)))?
        {
            return Ok(Cut::Nothing);
        }
        Ok(Cut::Piece(store.reader(start)?.limited(origin.len.unwrap_or(u64::MAX)), origin))
    }

    /// `None` unless the source is to be split, and can be.
    fn store(&self) -> Result<Option<Store>> {
        let is_split = !self.part.is_whole() && !self.part.is_empty();
        let path = self.source.as_path().filter(|path| is_split && path.is_file());
        let Some(path) = path.filter(|_| self.start.packing != Packing::Other) else {
            return Ok(None);
        };
        Store::open(path, self.start.packing).map_err(|cause| self.failure(cause))
    }

    /// Whether a source that is not split falls to this shard.
    fn takes_whole(&self) -> bool {
        let is_taken = self.part.stored.start == 0 && !self.part.is_empty();
        if is_taken && self.part.is_large {
            let name = self.source.name();
            self.engine
                .monitor()
                .note(&format!("{name} cannot be split, so one shard takes it all"));
        }
        is_taken
    }

    fn first(&self) -> Place {
        Place::START.after(self.start.position)
    }

    /// The last byte of content that belongs to the part that ends at `stored`.
    fn mark(&self, store: &Store, stored: u64) -> io::Result<Place> {
        let mark = store.mark(stored)?;
        // Only what has been read may be a byte-order mark or a header.
        let is_early =
            stored <= self.start.taken && store.between(Place::START, mark)? < self.start.position;
        Ok(if is_early { self.first() } else { mark })
    }

    /// The start of the first unit after `mark`, if that is at most so many bytes after it.
    fn next_start(
        &self,
        store: &Store,
        unit: &Unit,
        mark: Place,
        most: u64,
    ) -> Result<Option<Place>> {
        let failure = |cause| self.failure(cause);
        let offset = || store.between(self.first(), mark).map_err(failure);
        let input = buffered(store.reader(mark).map_err(failure)?);
        let distance = match unit {
            Unit::Record(parser @ Parser::Fastq(_)) => {
                let is_far = store.stored(mark) > NEAR;
                let guess = is_far.then(|| unit::plain_fastq(self.engine.level(), input));
                match guess.transpose().map_err(failure)?.flatten() {
                    None => self.parse_to(store, parser, offset()?)?,
                    sure => sure,
                }
            }
            Unit::Record(Parser::Reads(reads)) => {
                self.next_group(store, reads, mark, input).map_err(failure)?
            }
            Unit::Value { width: width @ 2.. } => {
                unit::skip(input, width - offset()? % width).map_err(failure)?
            }
            _ => unit.next_start(input, most).map_err(failure)?,
        };
        Ok(distance.filter(|&distance| distance <= most).map(|distance| mark.after(distance)))
    }

    /// How far after `mark`, at which `input` starts, a record follows one of another name.
    fn next_group(
        &self,
        store: &Store,
        reads: &Reads,
        mark: Place,
        mut input: BufReader<Reader>,
    ) -> io::Result<Option<u64>> {
        if reads.form == Form::Sam {
            return groups::next_name(Form::Sam, input, 1);
        }
        if store.stored(mark) > NEAR {
            let mut look = Vec::new();
            input.by_ref().take(groups::LOOK).read_to_end(&mut look)?;
            if let Some(start) = groups::sure_start(reads, &look) {
                let rest = look[start as usize..].chain(input);
                return Ok(groups::next_name(Form::Bam, rest, 0)?.map(|more| start + more));
            }
        }
        let (offset, all) = (store.between(self.first(), mark)?, store.reader(self.first())?);
        Ok(groups::next_name(Form::Bam, buffered(all), offset + 1)?.map(|start| start - offset))
    }

    /// How far after `offset` the next record starts, by parsing all that precedes it.
    fn parse_to(&self, store: &Store, parser: &Parser, offset: u64) -> Result<Option<u64>> {
        let mut reader = store.reader(self.first()).map_err(|cause| self.failure(cause))?;
        let mut seam = Seam::new(self.source, Some(parser.clone()), Needs::default());
        let (mut scratch, mut position) = (Scratch::default(), 0);
        loop {
            self.engine.monitor().check()?;
            let (chunk, damage) = seam.read(self.engine, &mut reader, BLOCK_BYTES, &mut scratch);
            let opened = chunk.pieces().filter(|piece| piece.letters.start > 0);
            let mut starts = opened.map(|piece| position + piece.source.start as u64);
            match (starts.find(|&start| start > offset), damage) {
                (Some(start), _) => return Ok(Some(start - offset)),
                (None, Some(damage)) => return Err(damage),
                (None, None) if chunk.next == Next::End => return Ok(None),
                (None, None) => position += chunk.block.len() as u64,
            }
        }
    }

    fn failure(&self, cause: io::Error) -> Error {
        self.source.failure("up to the end of this shard".to_owned(), cause)
    }
}

fn buffered(reader: Reader) -> BufReader<Reader> {
    BufReader::with_capacity(BLOCK_BYTES, reader)
}
