//! Sequences in host memory, written so that equal ones have equal bytes.

use std::ops::Range;

use super::Sequences;
use super::coding::Coding;
use super::sequences::Packed;
use crate::Engine;
use crate::engine::memory::{HUGE_PAGE, zeroed};

/// A thread takes so many at a time.
pub(super) const STRINGS_AT_ONCE: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Strings {
    letters: Vec<u8>,
    offsets: Vec<u64>,
}

impl Strings {
    /// The coding's [plain](Coding::plain) form compares them as it would have compared what they come from.
    pub(super) fn new(engine: &Engine, coding: Coding, packed: Packed<'_>) -> Self {
        let folded: Option<Self> = (coding.folds_text() && !packed.letters.is_ascii())
            .then(|| packed.ranges().map(|own| coding.fold(&packed.letters[own])).collect());
        let Packed { letters, offsets } = folded.as_ref().map_or(packed, Self::packed);
        Self {
            letters: engine.filled(letters.len(), HUGE_PAGE, |start, room| {
                room.iter_mut()
                    .zip(&letters[start..])
                    .for_each(|(to, &byte)| *to = coding.symbol(byte));
            }),
            offsets: engine.filled(offsets.len(), HUGE_PAGE / size_of::<u64>(), |start, room| {
                room.iter_mut().zip(&offsets[start..]).for_each(|(to, end)| *to = end - offsets[0]);
            }),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &[u8] {
        &self.letters[self.offsets[index] as usize..self.offsets[index + 1] as usize]
    }

    pub(super) fn is_ascii(&self, engine: &Engine) -> bool {
        let parts = Vec::from_iter(self.letters.chunks(HUGE_PAGE));
        !engine.on_threads(parts.len(), |part| parts[part].is_ascii()).contains(&false)
    }

    /// In bytes.
    pub(super) fn mean_len(&self) -> f64 {
        self.letters.len() as f64 / self.len().max(1) as f64
    }

    /// A copy of those at these places.
    pub(super) fn picked(&self, engine: &Engine, places: &[u32]) -> Self {
        let parts = Vec::from_iter(places.chunks(STRINGS_AT_ONCE));
        let sizes: Vec<usize> = engine.on_threads(parts.len(), |part| {
            parts[part].iter().map(|&place| self.get(place as usize).len()).sum()
        });
        let (mut letters, mut offsets) = (zeroed(sizes.iter().sum()), zeroed(places.len() + 1));
        let (mut rest, mut before) = (&mut letters[..], 0);
        let rooms = sizes.iter().map(|&size| {
            before += size;
            ((before - size) as u64, rest.split_off_mut(..size).expect("the sizes add up"))
        });
        let work = parts.iter().zip(rooms).zip(offsets[1..].chunks_mut(STRINGS_AT_ONCE));
        engine.for_each(work, |((part, (start, room)), ends)| {
            let (mut ends, mut len) = (ends.iter_mut(), 0);
            for run in part.chunk_by(|&one, &next| one + 1 == next) {
                let own = &self.offsets[run[0] as usize..][..=run.len()];
                for (end, to) in own[1..].iter().zip(&mut ends) {
                    *to = end - own[0] + start + len as u64;
                }
                let copied = &self.letters[own[0] as usize..own[run.len()] as usize];
                room[len..][..copied.len()].copy_from_slice(copied);
                len += copied.len();
            }
        });
        Self { letters, offsets }
    }

    pub(super) fn packed(&self) -> Packed<'_> {
        Packed { letters: &self.letters, offsets: &self.offsets }
    }

    pub(super) fn sequences(&self, some: Range<usize>) -> Sequences<'_> {
        Sequences::packed(&self.letters, &self.offsets[some.start..=some.end])
            .expect("the offsets ascend")
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Strings {
    fn from_iter<I: IntoIterator<Item = T>>(strings: I) -> Self {
        let (letters, offsets) = super::sequences::end_to_end(strings);
        Self { letters, offsets }
    }
}
