//! The numbers of a text, block after block.
//!
//! The parsers take the blocks in turn. But each thread first tries its block as plain lines, and
//! in its turn then parses only the lines that the block's edges cut.

use fearless_simd::Level;

use super::cell::Notation;
use super::layout::{LOOKS, Layout, Parser, layout, preamble};
use super::lines::{self, Plain};
use super::series::{Series, Sink, Slots};
use crate::formats::chunk::{Chunk, Next};
use crate::formats::date;
use crate::formats::fault::Fault;
use crate::formats::input::OpenInput;
use crate::formats::unit::Unit;
use crate::io::shard::Origin;
use crate::{Engine, Result};

/// What a thread finds out about a block before its turn.
#[derive(Default)]
pub(super) struct Ahead {
    plain: Option<Plain>,
    lines: u64,
}

impl Ahead {
    pub(super) fn new(
        level: Level,
        chunk: &Chunk<'_>,
        tries_plain: bool,
        words: &mut Vec<u64>,
    ) -> Self {
        let plain = tries_plain.then(|| lines::parse(level, chunk.block, words)).flatten();
        Self { plain, lines: lines::count(level, byte_before(chunk), chunk.block) }
    }
}

fn byte_before(chunk: &Chunk<'_>) -> Option<u8> {
    chunk.letters[..chunk.repeated].last().copied()
}

/// It parses a sample that has a [`layout`].
fn starts_with_date(sample: &[u8], is_whole: bool, column: Option<&str>) -> bool {
    let (mut series, mut words) = (Series::default(), Vec::new());
    series.notation = Notation::Date;
    if let Ok(Layout { mut parser, start, .. }) = layout(sample, is_whole, column) {
        let sink = &mut Sink { series: &mut series, words: &mut words };
        _ = [&sample[start..], b"\n"]
            .into_iter()
            .try_for_each(|mut text| parser.feed(&mut text, sink));
    }
    !words.is_empty()
}

pub(super) struct Text {
    parser: Parser,
    /// Whether its first value is a date.
    pub(super) starts_with_date: bool,
    /// The lines that have ended.
    lines: u64,
}

impl Text {
    /// Leaves the input at its first value.
    pub(super) fn open(
        engine: &Engine,
        input: &mut OpenInput<'_>,
        column: Option<&str>,
    ) -> Result<Self> {
        let (level, source) = (engine.level(), input.source);
        let mut skipped_lines = 0;
        while let sample = input.reader.peek(LOOKS[0])
            && let len @ 1.. = preamble(sample)
        {
            skipped_lines += lines::count(level, None, &sample[..len]);
            input.reader.skip(len);
        }
        let has_rows = lines::count(level, None, input.reader.peek(LOOKS[0])) >= 20;
        let look = LOOKS[usize::from(!has_rows)];
        let sample = input.reader.peek(look);
        // A carriage return and its line feed stay together.
        let whole = |at: usize| at + usize::from(at > 0 && sample[at - 1..].starts_with(b"\r\n"));
        match layout(sample, sample.len() < look, column) {
            Ok(layout) => {
                layout
                    .note
                    .iter()
                    .for_each(|note| engine.monitor().note(&format!("{}: {note}", source.name())));
                let start = whole(layout.start);
                let lines = skipped_lines + lines::count(level, None, &sample[..start]);
                let starts_with_date = starts_with_date(sample, sample.len() < look, column);
                if let Some(title) = layout.title.filter(|title| {
                    starts_with_date && (title == "NaT" || date::other_form(title).is_some())
                }) {
                    let cause =
                        Notation::Date.parse(title.as_bytes(), false).err().unwrap_or_default();
                    return Err(source.damage(format!("line {lines}"), cause));
                }
                input.reader.skip(start);
                Ok(Self { parser: layout.parser, starts_with_date, lines })
            }
            Err((at, cause)) => {
                let place = format!(
                    "line {}",
                    skipped_lines + lines::count(level, None, &sample[..at]) + 1
                );
                input.early_failure()?;
                Err(source.damage(place, cause))
            }
        }
    }

    /// A list on one line or in brackets is not split.
    pub(super) fn unit(&self) -> Option<Unit> {
        matches!(self.parser, Parser::Table(_)).then_some(Unit::Row)
    }

    pub(super) fn narrow(&mut self, origin: Origin) {
        if origin.stored.is_some() {
            self.lines = 0;
        }
    }

    pub(super) fn takes_plain_lines(&self) -> bool {
        self.parser.takes_plain_lines()
    }

    /// Completes the values of the next block. A fault comes with its place.
    pub(super) fn join(
        &mut self,
        level: Level,
        chunk: &Chunk<'_>,
        ahead: Ahead,
        series: &mut Series,
        slots: &mut Slots<'_>,
    ) -> Result<(), (String, Fault)> {
        let (block, mut taken) = (chunk.block, 0);
        let parsed = self.parse(block, &mut taken, ahead.plain, series, slots);
        let lines_before = |end: usize| lines::count(level, byte_before(chunk), &block[..end]);
        parsed.map_err(|fault| {
            (format!("line {}", self.lines + lines_before(taken - 1) + 1), fault)
        })?;
        self.lines += ahead.lines;
        if chunk.next != Next::End {
            return Ok(());
        }
        let sink = &mut Sink { series, words: slots.words };
        match &mut self.parser {
            Parser::List(list) => {
                let is_ended = matches!(chunk.letters.last(), Some(b'\n' | b'\r'));
                list.finish(sink).map_err(|fault| (self.lines + 1 - u64::from(is_ended), fault))
            }
            Parser::Table(table) => {
                table.finish(sink).map_err(|fault| (self.lines + 1 - table.open_lines(), fault))
            }
        }
        .map_err(|(line, fault)| (format!("line {line}"), fault))
    }

    fn parse(
        &mut self,
        block: &[u8],
        taken: &mut usize,
        plain: Option<Plain>,
        series: &mut Series,
        slots: &mut Slots<'_>,
    ) -> Result<(), Fault> {
        let mut feed = |parser: &mut Parser, from: usize, to: usize, sink: &mut Sink<'_>| {
            let mut text = &block[from..to];
            parser.feed(&mut text, sink).inspect_err(|_| *taken = to - text.len())
        };
        let (mut from, mut head) = (0, Vec::new());
        if let Some(Plain { start, end, signs }) = plain {
            feed(&mut self.parser, 0, start, &mut Sink { series, words: &mut head })
                .inspect_err(|_| slots.keep(0))?;
            let holds = self.parser.takes_plain_lines() && series.admit_all(slots.ahead(), signs);
            from = if holds { end } else { start };
            head.into_iter().for_each(|word| slots.prepend(word));
        }
        if plain.is_none_or(|plain| from < plain.end) {
            slots.keep(0);
        }
        feed(&mut self.parser, from, block.len(), &mut Sink { series, words: slots.words })
    }
}
