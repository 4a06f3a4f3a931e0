//! The targets of a block, or its queries on one strand.

use std::cell::OnceCell;
use std::ops::Range;

use super::scheme::Scheme;
use super::task::Letters;
use crate::align::coding::decode;
use crate::align::sequences::Packed;
use crate::alphabet::reverse_complement;
use crate::engine::Place;
use crate::engine::cuda::Resident;
use crate::{Alphabet, Input, Result};

/// Letters on a GPU are copied from it when they are first asked for, which a search does not do of its targets.
pub(super) struct Side<'a> {
    /// Where its letters were given, unless it has only its `own`.
    given: Option<Place<'a, u8>>,
    own: OnceCell<Vec<u8>>,
    pub(super) ranges: Vec<Range<usize>>,
    /// Whether it has letters beyond ASCII that the scheme tells apart.
    pub(super) is_wide: bool,
    /// If it is such text, the characters of each sequence that has any of those.
    chars: Vec<Option<Vec<u32>>>,
}

impl<'a> Side<'a> {
    /// Refuses a letter that has no score.
    pub(super) fn new(scheme: &Scheme, packed: Packed<'_, Input<'a>>) -> Result<Self> {
        let (given, ranges) = (Some(packed.letters.0), packed.ranges().collect());
        let mut side =
            Self { given, own: OnceCell::new(), ranges, is_wide: false, chars: Vec::new() };
        if !scheme.takes_any_bytes() {
            scheme.check(side.on_host()?)?;
            side.is_wide = !side.on_host()?.is_ascii();
        }
        if side.is_wide && scheme.alphabet == Alphabet::Text {
            let all = side.on_host()?;
            let decoded = |bytes: &[u8]| (!bytes.is_ascii()).then(|| decode(bytes).collect());
            side.chars = side.ranges.iter().map(|own| decoded(&all[own.clone()])).collect();
        }
        Ok(side)
    }

    /// The reverse complement of each sequence.
    pub(super) fn reversed(&self) -> Result<Self> {
        let bytes = reverse_complement(self.on_host()?);
        let ranges = self.ranges.iter().map(|own| bytes.len() - own.end..bytes.len() - own.start);
        let (ranges, own) = (ranges.collect(), bytes.into());
        Ok(Self { given: None, own, ranges, is_wide: self.is_wide, chars: Vec::new() })
    }

    pub(super) fn resident(&self) -> Option<Resident<'a, u8>> {
        if let Some(Place::Device(resident)) = self.given { Some(resident) } else { None }
    }

    #[inline]
    pub(super) fn on_host(&self) -> Result<&[u8]> {
        match self.given {
            Some(Place::Host(bytes)) => return Ok(bytes),
            Some(Place::Device(resident)) if self.own.get().is_none() => {
                _ = self.own.set(resident.queue()?.download(resident.span)?);
            }
            _ => {}
        }
        Ok(self.own.get().expect("it has been set"))
    }

    pub(super) fn count(&self) -> usize {
        self.ranges.len()
    }

    fn chars(&self, index: usize) -> Option<&[u32]> {
        self.chars.get(index)?.as_deref()
    }

    /// The letters of one sequence.
    pub(super) fn len(&self, index: usize) -> usize {
        self.chars(index).map_or(self.ranges[index].len(), <[u32]>::len)
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> Result<Letters<'_>> {
        let bytes = &self.on_host()?[self.ranges[index].clone()];
        Ok(self.chars(index).map_or(Letters::Bytes(bytes), Letters::Chars))
    }
}
