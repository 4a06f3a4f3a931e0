//! Values on a single line or between brackets, parted by white space, commas or semicolons.

use super::Sink;
use super::cell::{MOST_CELL, number};
use crate::files::parse::{Fault, describe, is_space};

#[derive(Default)]
pub(super) struct List {
    /// The bracket that must end it.
    closer: Option<u8>,
    value: Vec<u8>,
    has_values: bool,
    may_part: bool,
    has_ended: bool,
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
                b',' | b';' => {
                    self.end_value(sink)?;
                    if !std::mem::take(&mut self.may_part) {
                        return Err(format!("no value before {}", describe(byte)));
                    }
                }
                _ if is_space(byte) || Some(byte) == self.closer => {
                    self.end_value(sink)?;
                    let ends_line = self.has_values && matches!(byte, b'\n' | b'\r');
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

    fn end_value(&mut self, sink: &mut Sink<'_>) -> Result<(), Fault> {
        if !self.value.is_empty() {
            sink.push(number(&self.value, false)?)?;
            self.value.clear();
            (self.has_values, self.may_part) = (true, true);
        }
        Ok(())
    }
}
