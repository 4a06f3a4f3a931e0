//! A text as the letters that errors are counted in, read in either direction.
//!
//! A letter is a byte or, in a wide text, a valid UTF-8 character as a little-endian word. Valid
//! characters never overlap, so both directions cut a text in the same places.

#[derive(Clone, Copy)]
pub(super) struct Letters<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) is_wide: bool,
}

impl<'a> Letters<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], is_wide: bool) -> Self {
        Self { bytes, is_wide }
    }

    pub(super) fn all(self) -> impl Iterator<Item = u32> {
        let mut at = 0;
        std::iter::from_fn(move || self.read(&mut at, false))
    }

    /// Reads the letter after the place `at`, or the one before it, and moves past that.
    #[inline(always)]
    pub(super) fn read(self, at: &mut usize, backwards: bool) -> Option<u32> {
        let byte = *self.bytes.get(at.wrapping_sub(backwards.into()))?;
        let (letter, len) = match self.is_wide && !byte.is_ascii() {
            true => self.character(*at, backwards).unwrap_or((byte.into(), 1)),
            false => (byte.into(), 1),
        };
        *at = if backwards { *at - len } else { *at + len };
        Some(letter)
    }

    /// The place so many letters away, unless the text ends before it.
    #[inline(always)]
    pub(super) fn skip(
        self,
        mut at: usize,
        letters: usize,
        backwards: bool,
    ) -> Result<usize, usize> {
        if self.is_wide {
            return (0..letters)
                .try_fold(at, |edge, _| self.read(&mut at, backwards).map(|_| at).ok_or(edge));
        }
        match backwards {
            true => at.checked_sub(letters).ok_or(0),
            false => {
                Some(at + letters).filter(|&to| to <= self.bytes.len()).ok_or(self.bytes.len())
            }
        }
    }

    /// The place so many letters away, or else the text's edge.
    #[inline(always)]
    pub(super) fn toward(self, at: usize, letters: usize, backwards: bool) -> usize {
        self.skip(at, letters, backwards).unwrap_or_else(|edge| edge)
    }

    /// The character of several bytes that starts or ends at `at`, and its length.
    fn character(self, at: usize, backwards: bool) -> Option<(u32, usize)> {
        let start = match backwards {
            true => (at.saturating_sub(4)..at).rfind(|&start| self.bytes[start] >= 0xc0)?,
            false => at,
        };
        let (len, second) = match self.bytes[start] {
            0xc2..=0xdf => (2, 0x80..=0xbf),
            0xe0 => (3, 0xa0..=0xbf),
            0xed => (3, 0x80..=0x9f),
            0xe1..=0xef => (3, 0x80..=0xbf),
            0xf0 => (4, 0x90..=0xbf),
            0xf1..=0xf3 => (4, 0x80..=0xbf),
            0xf4 => (4, 0x80..=0x8f),
            _ => return None,
        };
        let bytes = self.bytes.get(start..start + len)?;
        let is_valid =
            second.contains(&bytes[1]) && bytes[2..].iter().all(|byte| byte & 0xc0 == 0x80);
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        (is_valid && (!backwards || start + len == at)).then_some((word, len))
    }
}

/// Where the characters of valid UTF-8 start.
pub(super) fn char_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).filter(|&at| text[at] & 0xc0 != 0x80)
}
