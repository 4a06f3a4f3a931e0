//! Whole numbers or dates from a list, a table's column or a binary array, a chunk at a time.
//!
//! Every value becomes a 64-bit word. Words are signed until one needs the 64th bit. Those before
//! it then had no sign, or the input is refused, so they mean the same either way.

pub(crate) mod array;
mod cell;
mod layout;
mod lines;
mod list;
pub(crate) mod series;
mod table;
mod text;

use super::chunk::{Needs, Next};
use super::cutter::Numbering;
use super::input::OpenInput;
use super::pipeline::{Pipeline, RowWriter, Step};
use crate::engine::scan::Turns;
use crate::{Engine, Error, Result, Stage};
use array::{Array, Dtype};
pub(crate) use cell::Notation;
pub(super) use cell::is_value;
use series::{Series, Signs, Slots};
use text::{Ahead, Text};

/// A chunk may start with all but one byte of an array's value.
pub(crate) const NEEDS: Needs = Needs {
    overlap: 7,
    line_numbers: false,
    utf8: false,
    only_letters: false,
    is_sniff_partial: false,
    full_names: false,
    most_gaps: None,
};

/// The values of a chunk.
pub(crate) struct Numbers<'a> {
    pub(crate) words: &'a [u64],
    /// Whether the first of them is the last of an earlier chunk.
    pub(crate) repeats: bool,
    /// The index of the first of them.
    pub(crate) position: u64,
    pub(crate) is_signed: bool,
    pub(crate) next: Next,
}

/// An input that is ready to be read from its first value.
pub(crate) struct NumberInput<'a> {
    input: OpenInput<'a>,
    form: Form,
    /// It is that of integers, unless the input is [to take dates](Self::or_dates).
    pub(crate) notation: Notation,
}

enum Form {
    Array(Array),
    Text(Text),
}

impl<'a> NumberInput<'a> {
    /// `None` if it holds nothing for the inputs' shard.
    pub(crate) fn open(
        engine: &Engine,
        mut input: OpenInput<'a>,
        dtype: Option<Dtype>,
        column: Option<&str>,
    ) -> Result<Option<Self>> {
        let mut form = match (Array::open(&mut input, dtype)?, column) {
            (None, column) => Form::Text(Text::open(engine, &mut input, column)?),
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
        Ok(Some(Self { input, form, notation: Notation::Integer }))
    }

    /// Reads dates instead, if it starts with one.
    pub(crate) fn or_dates(self) -> Self {
        let is_date = matches!(&self.form, Form::Text(text) if text.starts_with_date);
        Self { notation: if is_date { Notation::Date } else { Notation::Integer }, ..self }
    }

    /// Hands `job` the numbers, as the next of `series`. If the input is damaged, the last chunk has
    /// those before the damage.
    pub(crate) fn read<W: Default + Send>(
        self,
        pipeline: &mut Pipeline<'_, (Vec<u64>, W)>,
        output: Option<&mut dyn RowWriter>,
        series: &mut Series,
        job: impl Fn(&Step<'_>, &Numbers<'_>, &mut W) -> Result<()> + Sync,
    ) -> Result<()> {
        let (array, tries_plain) = match &self.form {
            Form::Array(array) => (Some(*array), false),
            Form::Text(text) => {
                (None, self.notation == Notation::Integer && text.takes_plain_lines())
            }
        };
        series.notation = self.notation;
        let OpenInput { source, origin, .. } = self.input;
        let turns = Turns::new((self.form, series));
        pipeline.run_one(self.input, output, |step, chunk, (words, state)| {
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
                        let damage = source.damage(place, cause);
                        step.ticket.end_job(Err(origin.locate(damage)));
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
