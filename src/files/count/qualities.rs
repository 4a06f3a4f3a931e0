//! How many qualities of some reads reach 20 and 30.

use fearless_simd::{Level, dispatch};

use crate::engine::simd::{LANES, load, within};
use crate::formats::fault::Fault;
use crate::formats::lines::is_space;
use crate::formats::sam::record::{Form, Read};

/// The characters for a quality of 0, today and from Illumina's software before version 1.8.
const ZERO: u8 = b'!';
const OLD_ZERO: u8 = b'@';
/// The old ones began at -5 at the least, and their best lay from 33 to 42.
const BOUNDS: [u8; 8] = [
    ZERO,
    ZERO + 20,
    ZERO + 30,
    OLD_ZERO + 20,
    OLD_ZERO + 30,
    OLD_ZERO - 5,
    OLD_ZERO + 33,
    OLD_ZERO + 43,
];

/// For each of the bounds, the characters that reach it.
#[derive(Clone, Copy, Default)]
pub(super) struct Qualities(pub(super) [u64; BOUNDS.len()]);

impl Qualities {
    /// For whole records with their numbers of letters. They are FASTQ unless they have a form.
    pub(super) fn of<'a>(
        level: Level,
        form: Option<Form>,
        records: impl Iterator<Item = (&'a [u8], usize)> + Clone,
        room: &mut Vec<u8>,
    ) -> Result<Self, Fault> {
        room.clear();
        for (record, len) in records.clone() {
            match form {
                Some(form) => Read::of(form, form.split(record).next().unwrap_or_default())?
                    .append_qualities(room)?,
                None => {
                    let record = record.trim_ascii_end();
                    room.extend_from_slice(&record[record.len() - len..]);
                }
            }
        }
        let found = Self::count(level, room);
        if form.is_some() || found.0[0] == room.len() as u64 {
            return Ok(found);
        }
        // Some are wrapped.
        room.clear();
        records.for_each(|(record, len)| {
            room.extend(record.iter().rev().filter(|&&byte| !is_space(byte)).take(len))
        });
        Ok(Self::count(level, room))
    }

    fn count(level: Level, characters: &[u8]) -> Self {
        let mut counts = [0; BOUNDS.len()];
        dispatch!(level, simd => for at in (0..characters.len()).step_by(LANES) {
            let vector = load(simd, characters, at);
            for (count, bound) in counts.iter_mut().zip(BOUNDS) {
                *count += u64::from(within(vector, bound, u8::MAX).count_ones());
            }
        });
        Self(counts)
    }

    /// Whether they span what old FASTQ does. Today those would all be from 26 to over 63.
    pub(super) fn look_old(self) -> bool {
        let [all, .., from_least, among_best, above_best] = self.0;
        from_least == all && among_best > 0 && above_best == 0
    }

    /// Those that reach 20 and those that reach 30, each beside all.
    pub(super) fn shares(self, are_old: bool) -> [[u64; 2]; 2] {
        [1, 2].map(|index| [self.0[index + 2 * usize::from(are_old)], self.0[0]])
    }
}
