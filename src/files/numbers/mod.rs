//! Whole numbers from a list, a table's column or a binary array, a chunk at a time.
//!
//! Every value becomes a 64-bit word. Words are signed until one needs the 64th bit. Those before
//! it then had no sign, or the input is refused, so they mean the same either way.

pub(crate) mod array;
mod cell;
mod layout;
mod lines;
mod list;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod text;

use super::inputs::{Inputs, Kind};
use super::parse::Fault;
use super::parse::chunk::{Needs, Next};
use super::pipeline::{Pipeline, Step};
use super::shard::cutter::Numbering;
use super::survey::{OpenInput, Reading};
use crate::engine::scan::Turns;
use crate::{Engine, Error, Result, Stage};
use array::Array;
use text::{Ahead, Text};

/// A chunk may start with all but one byte of an array's value.
pub(super) const NEEDS: Needs = Needs { overlap: 7, line_numbers: false, utf8: false };

/// How far to interpret inputs that may hold numbers.
pub(super) fn reading(inputs: &Inputs) -> Reading {
    if inputs.dtype.is_some() { Reading::Bytes } else { Reading::Numbers }
}

/// The number that a word stands for.
pub(super) fn value(word: u64, is_signed: bool) -> i128 {
    if is_signed { (word as i64).into() } else { word.into() }
}

/// The values of a chunk.
pub(super) struct Numbers<'a> {
    pub(super) words: &'a [u64],
    /// Whether the first of them is the last of an earlier chunk.
    pub(super) repeats: bool,
    /// The index of the first of them.
    pub(super) position: u64,
    pub(super) is_signed: bool,
    pub(super) next: Next,
}

#[derive(Clone, Copy, Default)]
struct Signs {
    has_negative: bool,
    /// Whether a value is 2^63 or more.
    has_huge: bool,
}

/// The values so far, as far as they bear on those to come.
#[derive(Clone, Copy, Default)]
pub(super) struct Series {
    must_ascend: bool,
    signs: Signs,
    last: Option<i128>,
    len: u64,
}

impl Series {
    pub(super) fn new(must_ascend: bool) -> Self {
        Self { must_ascend, ..Self::default() }
    }

    pub(super) fn is_signed(&self) -> bool {
        !self.signs.has_huge
    }

    /// `None` if no 64-bit type would hold all the values.
    fn signs_with(&self, Signs { has_negative, has_huge }: Signs) -> Option<Signs> {
        let (has_negative, has_huge) =
            (has_negative | self.signs.has_negative, has_huge | self.signs.has_huge);
        (!(has_negative && has_huge)).then_some(Signs { has_negative, has_huge })
    }

    #[inline]
    fn admit(&mut self, value: i128) -> Result<u64, Fault> {
        let Some(signs) =
            self.signs_with(Signs { has_negative: value < 0, has_huge: value > i64::MAX.into() })
        else {
            return Err(format!(
                "{value} is out of range, as the values must all fit i64, or all fit u64"
            ));
        };
        if let Some(last) = self.last.filter(|&last| self.must_ascend && value < last) {
            return Err(format!(
                "{value} is less than {last} before it; sort the values to find their gaps"
            ));
        }
        *self = Self { signs, last: Some(value), len: self.len + 1, ..*self };
        Ok(value as u64)
    }

    /// Admits all the words, or else none.
    fn admit_all(&mut self, words: &[u64], signs: Signs) -> bool {
        let Some(signs) = self.signs_with(signs) else { return false };
        let number = |&word: &u64| value(word, !signs.has_huge);
        if self.must_ascend && !self.last.into_iter().chain(words.iter().map(number)).is_sorted() {
            return false;
        }
        let (last, len) = (words.last().map(number).or(self.last), self.len + words.len() as u64);
        *self = Self { signs, last, len, ..*self };
        true
    }
}

/// Where a parser puts its values.
struct Sink<'a> {
    series: &'a mut Series,
    words: &'a mut Vec<u64>,
}

impl Sink<'_> {
    #[inline]
    fn push(&mut self, value: i128) -> Result<(), Fault> {
        self.series.admit(value).map(|word| self.words.push(word))
    }
}

/// A chunk's words: those that were read ahead of its turn, and room in front of them for the value
/// that its start cuts and the one before that.
struct Slots<'a> {
    words: &'a mut Vec<u64>,
    first: usize,
}

impl<'a> Slots<'a> {
    const ROOM: usize = 2;

    fn new(words: &'a mut Vec<u64>) -> Self {
        words.resize(Self::ROOM, 0);
        Self { words, first: Self::ROOM }
    }

    fn ahead(&self) -> &[u64] {
        &self.words[Self::ROOM..]
    }

    /// Drops all but so many of the words that were read ahead.
    fn keep(&mut self, words: usize) {
        self.words.truncate(words.saturating_add(Self::ROOM));
    }

    fn prepend(&mut self, word: u64) {
        self.first -= 1;
        self.words[self.first] = word;
    }
}

/// An input that is ready to be read from its first value.
pub(super) struct NumberInput<'a> {
    input: OpenInput<'a>,
    form: Form,
}

enum Form {
    Array(Array),
    Text(Text),
}

impl<'a> NumberInput<'a> {
    /// `None` if it holds nothing for the inputs' shard.
    pub(super) fn open(
        engine: &Engine,
        inputs: &Inputs,
        mut input: OpenInput<'a>,
    ) -> Result<Option<Self>> {
        let mut form = match (
            Array::open(&mut input, inputs.dtype, inputs.kind == Some(Kind::Raw))?,
            &inputs.column,
        ) {
            (None, column) => Form::Text(Text::open(engine, &mut input, column.as_deref())?),
            (Some(array), None) => Form::Array(array),
            (Some(_), Some(_)) => {
                return Err(Error::invalid(format!(
                    "{} is an array, which has no columns",
                    input.source.name()
                )));
            }
        };
        let (unit, numbering) = match &form {
            Form::Array(array) => (Some(array.unit()), Numbering::Bytes),
            Form::Text(text) => (text.unit(), Numbering::None),
        };
        let Some(input) = input.narrowed(engine, unit, numbering)? else { return Ok(None) };
        match &mut form {
            Form::Array(array) => array.narrow(input.origin),
            Form::Text(text) => text.narrow(input.origin),
        }
        Ok(Some(Self { input, form }))
    }

    /// Hands `job` the numbers, as the next of `series`. If the input is damaged, the last chunk has
    /// those before the damage.
    pub(super) fn read<W: Default + Send>(
        self,
        pipeline: &mut Pipeline<'_, (Vec<u64>, W)>,
        series: &mut Series,
        job: impl Fn(&Step<'_>, &Numbers<'_>, &mut W) -> Result<()> + Sync,
    ) -> Result<()> {
        let (array, tries_plain) = match &self.form {
            Form::Array(array) => (Some(*array), false),
            Form::Text(text) => (None, text.takes_plain_lines()),
        };
        let (source, turns) = (self.input.source, Turns::new((self.form, series)));
        pipeline.run(self.input, |step, chunk, (words, state)| {
            let engine = step.schedule.engine();
            let (level, monitor, mut slots) = (engine.level(), engine.monitor(), Slots::new(words));
            let (signs, ahead) = monitor.time(Stage::Reading, || match array {
                Some(array) => (array.widen(level, chunk, slots.words), Ahead::default()),
                None => (Signs::default(), Ahead::new(level, chunk, tries_plain, slots.words)),
            });

            let (before, is_signed, next) = step.ticket.in_turn(&turns, |(form, series)| {
                let before = **series;
                let joined = monitor.time(Stage::Reading, || match form {
                    Form::Array(array) => array.join(chunk, signs, series, &mut slots),
                    Form::Text(text) => text.join(level, chunk, ahead, series, &mut slots),
                });
                let next = joined.map_or_else(
                    |(place, cause)| {
                        step.ticket.end_job(Err(Error::Damaged {
                            name: source.name(),
                            place,
                            cause,
                        }));
                        Next::Damage
                    },
                    |()| chunk.next,
                );
                Ok((before, series.is_signed(), next))
            })?;
            before.last.inspect(|&last| slots.prepend(last as u64));
            let (words, repeats) = (&slots.words[slots.first..], before.last.is_some());
            job(
                step,
                &Numbers {
                    words,
                    repeats,
                    position: before.len - u64::from(repeats),
                    is_signed,
                    next,
                },
                state,
            )
        })
    }
}
