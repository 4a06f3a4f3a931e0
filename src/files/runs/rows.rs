//! The rows for runs of integers or days, and for the gaps between them.

use super::options::Runs;
use super::tracker::Run;
use crate::Result;
use crate::files::output::Output;
use crate::formats::format::Format;
use crate::formats::numbers::Notation;
use crate::formats::rows::{Cell, Encoder, Field, Rows, Type};

pub(super) struct RunRows {
    encoder: Encoder,
    gaps: bool,
    notation: Notation,
}

impl RunRows {
    pub(super) fn format(job: &Runs, output: &Output<'_>) -> Result<Format> {
        let ranges = job.group_by.is_none().then_some(Format::Ranges);
        output.chosen_format(&[Format::ROWS, ranges.as_slice()].concat())
    }

    pub(super) fn begin(job: &Runs, notation: Notation, output: &mut Output<'_>) -> Result<Self> {
        let value = |name| {
            Field::new(name, if notation == Notation::Date { Type::Date } else { Type::Value })
        };
        let mut fields = Vec::from_iter(job.group_by.as_ref().map(|_| Field::text("group")));
        if job.gaps {
            fields.extend(["first_missing", "last_missing"].map(value));
        } else {
            fields.extend(["first_index", "last_index"].map(Field::number));
            fields.extend([value("first_value"), value("last_value"), Field::number("length")]);
        }
        Ok(Self {
            encoder: output.begin(Self::format(job, output)?, fields)?,
            gaps: job.gaps,
            notation,
        })
    }

    #[inline(always)]
    fn cell(&self, value: i128) -> Cell<'static> {
        if self.notation == Notation::Date { Cell::Date(value as i32) } else { Cell::number(value) }
    }

    #[inline(always)]
    pub(super) fn row(&self, out: &mut Rows, run: &Run) {
        let (Run { indices: [start, end], values, length, .. }, encoder) = (*run, &self.encoder);
        match self.notation {
            _ if encoder.format == Format::Ranges => {
                encoder.range(&mut out.text, values.map(|value| self.cell(value)))
            }
            Notation::Integer if self.gaps => encoder.numbers(out, values),
            Notation::Integer => encoder.numbers(
                out,
                [start.into(), i128::from(end) - 1, values[0], values[1], length.into()],
            ),
            Notation::Date => {
                let [_, cells @ ..] = self.cells(&[], run);
                encoder.row(out, cells);
            }
        }
    }

    #[inline(always)]
    pub(super) fn row_of(&self, out: &mut Rows, group: &[u8], run: &Run) {
        self.encoder.row(out, self.cells(group, run));
    }

    #[inline(always)]
    fn cells<'a>(&self, group: &'a [u8], run: &Run) -> [Cell<'a>; 6] {
        let ([first, last], [start, end]) = (run.values.map(|value| self.cell(value)), run.indices);
        let [one, other] =
            if self.gaps { [first, last] } else { [start, end - 1].map(Cell::Integer) };
        [Cell::Text(group), one, other, first, last, Cell::Integer(run.length)]
    }
}
