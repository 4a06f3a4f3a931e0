//! Values on a single line or between brackets, parted by white space, commas or semicolons.

use super::cell::{GROUPED, MOST_CELL, is_grouped, quoted};
use super::series::Sink;
use crate::formats::fault::{Fault, describe};
use crate::formats::lines::is_space;

#[derive(Default)]
pub(super) struct List {
    /// The bracket that must end it.
    closer: Option<u8>,
    value: Vec<u8>,
    previous: Vec<u8>,
    gap: Gap,
    commas: Commas,
    may_part: bool,
    has_ended: bool,
}

/// What stands between two values.
#[derive(Clone, Copy, Default, PartialEq)]
enum Gap {
    #[default]
    Empty,
    Comma,
    Space,
    /// A comma, and then a new line.
    Wrapped,
    Other,
}

impl Gap {
    fn with(self, byte: u8) -> Self {
        match (self, byte) {
            (Self::Empty, b',') => Self::Comma,
            (Self::Empty, b' ') => Self::Space,
            (Self::Comma, b'\n' | b'\r') | (Self::Wrapped, _) => Self::Wrapped,
            _ => Self::Other,
        }
    }
}

/// What speaks for and against commas marking thousands, as they do in `998 999 1,200`.
#[derive(Default)]
struct Commas {
    /// Two values that may be one.
    suspect: Option<String>,
    have_parted_values: bool,
    has_other_gaps: bool,
}

impl List {
    /// A list that starts behind this byte, if that is a bracket.
    pub(super) fn behind(opener: u8) -> Option<Self> {
        let index = b"[({".iter().position(|&known| known == opener)?;
        Some(Self { closer: Some(b"])}"[index]), ..Self::default() })
    }

    /// Takes bytes off `text`, up to and with the one that shows a fault.
    pub(super) fn feed(&mut self, text: &mut &[u8], sink: &mut Sink<'_>) -> Result<(), Fault> {
        while let Some(&byte) = text.split_off_first() {
            match byte {
                _ if self.has_ended && !is_space(byte) => {
                    return Err(format!("{} after the end of the list", describe(byte)));
                }
                b' ' if self.is_in_quotes() => self.value.push(byte),
                b',' | b';' => {
                    self.end_value(sink)?;
                    self.gap = self.gap.with(byte);
                    if !std::mem::take(&mut self.may_part) {
                        return Err(format!("no value before {}", describe(byte)));
                    }
                }
                _ if is_space(byte) || Some(byte) == self.closer => {
                    self.end_value(sink)?;
                    self.gap = self.gap.with(byte);
                    let ends_line = !self.previous.is_empty() && matches!(byte, b'\n' | b'\r');
                    self.has_ended |= self.closer.map_or(ends_line, |closer| closer == byte);
                }
                _ if self.value.len() == MOST_CELL => {
                    return Err("a word that is too long to be a number".to_owned());
                }
                _ => self.value.push(byte),
            }
        }
        Ok(())
    }

    pub(super) fn finish(&mut self, sink: &mut Sink<'_>) -> Result<(), Fault> {
        match self.closer {
            Some(closer) if !self.has_ended => {
                Err(format!("the list ends without its {}", describe(closer)))
            }
            _ => self.end_value(sink),
        }
    }

    /// A time has a space before it.
    fn is_in_quotes(&self) -> bool {
        matches!(self.value[..], [quote @ (b'"' | b'\''), .., last] if last != quote && self.value.len() < MOST_CELL)
    }

    fn end_value(&mut self, sink: &mut Sink<'_>) -> Result<(), Fault> {
        if !self.value.is_empty() {
            let value = sink.series.notation.parse(&self.value, false)?;
            if !self.previous.is_empty() {
                self.refuse_grouped()?;
            }
            sink.push(value)?;
            std::mem::swap(&mut self.previous, &mut self.value);
            self.value.clear();
            (self.gap, self.may_part) = (Gap::Empty, true);
        }
        Ok(())
    }

    /// Refuses a value that may be the last digits of the one before it.
    fn refuse_grouped(&mut self) -> Result<(), Fault> {
        let Self { previous, value, gap, commas, .. } = self;
        let is_padded = value[0] == b'0';
        let joined = |mark: char| {
            let [previous, value] = [&previous, &value].map(|text| String::from_utf8_lossy(text));
            Some(format!("{previous}{mark}{value}")).filter(|text| is_grouped(text, mark))
        };
        let may_join = value.len() == 3 && previous.len() <= 4;
        let grouped = match gap {
            Gap::Comma if may_join && !commas.have_parted_values => joined(','),
            Gap::Space if may_join && is_padded => joined(' '),
            _ => None,
        };
        commas.have_parted_values |= *gap == Gap::Comma && grouped.is_none();
        commas.has_other_gaps |= matches!(gap, Gap::Space | Gap::Other);
        let is_plain_to_see = grouped.is_some() && is_padded;
        commas.suspect = grouped.or(commas.suspect.take());
        match &commas.suspect {
            Some(text)
                if is_plain_to_see || commas.has_other_gaps && !commas.have_parted_values =>
            {
                Err(format!("{} {GROUPED}", quoted(text)))
            }
            _ => Ok(()),
        }
    }
}
