//! Sequences that lie end to end in one array.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::engine::Place;
use crate::{Error, Input, Result};

/// Sequences whose letters lie end to end in one array, in host or device memory.
///
/// ```
/// use lanework::align::Sequences;
///
/// let copied: Sequences = ["kitten", "", "mitten"].into_iter().collect();
/// let borrowed = Sequences::packed("kittenmitten", &[0, 6, 6, 12])?;
/// assert_eq!((copied.len(), borrowed.len(), Sequences::one("kitten").len()), (3, 3, 1));
/// assert!(Sequences::packed("", &[0])?.is_empty());
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sequences<'a> {
    letters: Letters<'a>,
    offsets: Cow<'a, [u64]>,
    longest: OnceLock<usize>,
}

#[derive(Clone, Debug)]
enum Letters<'a> {
    Borrowed(Input<'a>),
    Owned(Vec<u8>),
}

impl<'a> Sequences<'a> {
    /// Borrows sequences of which number `i` is the bytes `offsets[i]..offsets[i + 1]`.
    ///
    /// # Errors
    /// When there is no offset, or the offsets fall or pass the end of `letters`.
    pub fn packed(letters: impl Into<Input<'a>>, offsets: &'a [u64]) -> Result<Self> {
        let letters = letters.into();
        if !offsets.is_sorted() || offsets.last().is_none_or(|&end| end > letters.len() as u64) {
            let reason = "the offsets must ascend within the letters, one more than the sequences";
            return Err(Error::invalid(reason));
        }
        Ok(Self {
            letters: Letters::Borrowed(letters),
            offsets: offsets.into(),
            longest: OnceLock::new(),
        })
    }

    /// Likewise for offsets that are known to be sound, and the bytes of the longest sequence.
    #[cfg(feature = "files")]
    pub(crate) fn measured(letters: &'a [u8], offsets: &'a [u64], longest: usize) -> Self {
        Self {
            letters: Letters::Borrowed(letters.into()),
            offsets: offsets.into(),
            longest: longest.into(),
        }
    }

    /// Borrows a single sequence.
    pub fn one(letters: impl Into<Input<'a>>) -> Self {
        let letters = letters.into();
        Self {
            letters: Letters::Borrowed(letters),
            offsets: vec![0, letters.len() as u64].into(),
            longest: OnceLock::new(),
        }
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy in host memory.
    pub(super) fn to_host(&self) -> Result<Sequences<'static>> {
        let all = self.part(0..self.len());
        let letters = all.on_host()?;
        Ok(all.ranges().map(|own| &letters[own]).collect())
    }

    pub(super) fn letters(&self) -> Input<'_> {
        match &self.letters {
            Letters::Borrowed(letters) => *letters,
            Letters::Owned(letters) => letters.into(),
        }
    }

    /// The bytes that these sequences take.
    pub(super) fn bytes(&self, sequences: Range<usize>) -> usize {
        (self.offsets[sequences.end] - self.offsets[sequences.start]) as usize
    }

    pub(super) fn longest(&self) -> usize {
        *self.longest.get_or_init(|| {
            self.offsets.windows(2).map(|ends| ends[1] - ends[0]).fold(0, u64::max) as usize
        })
    }

    pub(super) fn part(&self, sequences: Range<usize>) -> Packed<'_, Input<'_>> {
        let offsets = &self.offsets[sequences.start..=sequences.end];
        let letters = self.letters().slice(offsets[0] as usize..offsets[sequences.len()] as usize);
        Packed { letters, offsets }
    }

    /// The sequences from `start` on that fit both caps, and one at least.
    pub(super) fn take(&self, start: usize, count: usize, bytes: usize) -> Range<usize> {
        let ends =
            &self.offsets[start + 1..self.offsets.len().min((start + 1).saturating_add(count))];
        start..start + ends.partition_point(|&end| end - self.offsets[start] <= bytes as u64).max(1)
    }
}

/// All their letters, and where each starts and the last ends.
pub(super) fn end_to_end(sequences: impl IntoIterator<Item: AsRef<[u8]>>) -> (Vec<u8>, Vec<u64>) {
    let (mut letters, mut offsets) = (Vec::new(), vec![0]);
    for sequence in sequences {
        letters.extend_from_slice(sequence.as_ref());
        offsets.push(letters.len() as u64);
    }
    (letters, offsets)
}

impl<T: AsRef<[u8]>> FromIterator<T> for Sequences<'_> {
    /// Copies the sequences into host memory.
    fn from_iter<I: IntoIterator<Item = T>>(sequences: I) -> Self {
        let (letters, offsets) = end_to_end(sequences);
        Self { letters: Letters::Owned(letters), offsets: offsets.into(), longest: OnceLock::new() }
    }
}

/// Sequences that follow one another in `letters`, the first starting at `offsets[0]`.
#[derive(Clone, Copy)]
pub(super) struct Packed<'a, Letters = &'a [u8]> {
    pub(super) letters: Letters,
    pub(super) offsets: &'a [u64],
}

impl<Letters> Packed<'_, Letters> {
    /// Where each sequence lies in the letters.
    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let place = |offset: u64| (offset - self.offsets[0]) as usize;
        self.offsets.windows(2).map(move |ends| place(ends[0])..place(ends[1]))
    }
}

impl<'a> Packed<'a, Input<'a>> {
    /// `None` if the letters are on a GPU.
    pub(super) fn in_host(self) -> Option<Packed<'a>> {
        let Place::Host(letters) = self.letters.0 else { return None };
        Some(Packed { letters, offsets: self.offsets })
    }
}

impl<'a> Packed<'_, Input<'a>> {
    /// The share of the letters that lie in sequences of up to so many bytes.
    pub(super) fn share_up_to(&self, most: usize) -> f64 {
        let bytes: usize = self.ranges().map(|own| own.len()).filter(|&len| len <= most).sum();
        bytes as f64 / self.letters.len().max(1) as f64
    }

    /// The letters, which are copied if they are on a GPU.
    pub(super) fn on_host(&self) -> Result<Cow<'a, [u8]>> {
        Ok(match self.letters.0 {
            Place::Host(letters) => letters.into(),
            Place::Device(letters) => letters.queue()?.download(letters.span)?.into(),
        })
    }
}
