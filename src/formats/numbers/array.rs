//! Binary arrays of integers: raw ones, and NumPy's `.npy` files.

use fearless_simd::{Level, dispatch};
use npyz::{Endianness, NpyHeader, TypeChar};

use super::series::{Series, Signs, Slots, value};
use crate::Result;
use crate::formats::chunk::{Chunk, Next};
use crate::formats::fault::Fault;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::sniff::binary::NPY_MARK;
use crate::formats::unit::Unit;
use crate::io::shard::Origin;
use crate::names::names;

/// The header of an array of integers takes some hundred bytes.
const MOST_HEADER: usize = 64 << 10;

/// The type of a raw array's little-endian integers. It parses from and prints as its name in
/// lower case, such as `i32`.
///
/// ```
/// use lanework::files::{By, Count, Dtype, Inputs, Source, Symbol};
///
/// let array = Inputs::new([Source::bytes([0xff; 4])]).dtype(Dtype::I16);
/// let counts = Count::new().by(By::Int).counts(&lanework::Engine::auto(), &array)?;
/// assert_eq!(counts.rows(), [(Symbol::Integer(-1), 2)]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dtype {
    /// 8 bits, signed.
    I8,
    /// 8 bits, unsigned.
    U8,
    /// 16 bits, signed.
    I16,
    /// 16 bits, unsigned.
    U16,
    /// 32 bits, signed.
    I32,
    /// 32 bits, unsigned.
    U32,
    /// 64 bits, signed.
    I64,
    /// 64 bits, unsigned.
    U64,
}

names!(
    Dtype,
    "type",
    I8 = "i8",
    U8 = "u8",
    I16 = "i16",
    U16 = "u16",
    I32 = "i32",
    U32 = "u32",
    I64 = "i64",
    U64 = "u64",
);

impl Dtype {
    fn width(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 => 4,
            Self::I64 | Self::U64 => 8,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Array {
    dtype: Dtype,
    is_big_endian: bool,
    /// The number of values that a header promises.
    len: Option<u64>,
}

impl Array {
    /// Leaves the input at its first value, if it is an array. A raw one has no header.
    pub(super) fn open(input: &mut OpenInput<'_>, dtype: Option<Dtype>) -> Result<Option<Self>> {
        if input.given == Some(Kind::Raw) || input.reader.peek(NPY_MARK.len()) != NPY_MARK {
            return Ok(dtype.map(|dtype| Self { dtype, is_big_endian: false, len: None }));
        }
        let mut sample = input.reader.peek(MOST_HEADER).to_vec();
        // Python 2 wrote a shape as `(3L,)`. The header's text starts behind two bytes of version
        // and up to four of length.
        for at in NPY_MARK.len() + 6..sample.len() {
            if sample[at] == b'L' && sample[at - 1].is_ascii_digit() {
                sample[at] = b' ';
            }
        }
        let mut rest = &sample[..];
        let header = NpyHeader::from_reader(&mut rest)
            .map_err(|_| "it is truncated or corrupt, or its type is no integer".to_owned());
        let header_len = sample.len() - rest.len();
        input.reader.skip(header_len);
        let damaged = |cause| input.source.damage("the .npy header".to_owned(), cause);
        header.and_then(|header| Self::of(&header, dtype)).map(Some).map_err(damaged)
    }

    fn of(header: &NpyHeader, given: Option<Dtype>) -> Result<Self, Fault> {
        let npyz::DType::Plain(own) = header.dtype() else {
            return Err("the array holds records, not integers".to_owned());
        };
        let fits = |dtype: &Dtype| {
            let kind = if dtype.is_signed() { TypeChar::Int } else { TypeChar::Uint };
            (own.type_char(), own.size_field()) == (kind, dtype.width() as u64)
        };
        let Some(dtype) = Dtype::ALL.iter().copied().find(fits) else {
            let kind = match own.type_char() {
                TypeChar::Float => "floats",
                TypeChar::Bool => "booleans",
                TypeChar::DateTime | TypeChar::TimeDelta => "times",
                TypeChar::ByteStr | TypeChar::UnicodeStr => "strings",
                _ => "values",
            };
            return Err(format!("the array holds {kind} of type '{own}', not integers"));
        };
        if let Some(given) = given.filter(|&given| given != dtype) {
            return Err(format!("the array holds {dtype}, not {given}"));
        }
        if header.shape().iter().filter(|&&len| len > 1).count() > 1 {
            return Err(format!(
                "the array has the shape {:?}, but must be one row or column",
                header.shape()
            ));
        }
        Ok(Self {
            dtype,
            is_big_endian: own.endianness() == Endianness::Big,
            len: Some(header.len()),
        })
    }

    pub(super) fn unit(self) -> Unit {
        Unit::Value { width: self.dtype.width() as u64 }
    }

    /// Expects only a shard's share of the values.
    pub(super) fn narrow(&mut self, origin: Origin) {
        let width = self.dtype.width() as u64;
        let own = origin.len.map_or(u64::MAX, |bytes| bytes / width);
        self.len = self.len.map(|len| len.saturating_sub(origin.bytes / width).min(own));
    }

    /// Appends the values that end in a chunk.
    pub(super) fn widen(self, level: Level, chunk: &Chunk<'_>, words: &mut Vec<u64>) -> Signs {
        let open = (chunk.position as usize + chunk.repeated) % self.dtype.width();
        let (bytes, first) = (&chunk.letters[chunk.repeated - open..], words.len());
        let has_top_bit = dispatch!(level, _ => {
            match self.dtype.width() {
                1 => self.widen_as::<1>(bytes, words),
                2 => self.widen_as::<2>(bytes, words),
                4 => self.widen_as::<4>(bytes, words),
                _ => self.widen_as::<8>(bytes, words),
            }
            words[first..].iter().fold(0, |any, word| any | word) >> 63 != 0
        });
        let is_signed = self.dtype.is_signed();
        Signs { has_negative: has_top_bit && is_signed, has_huge: has_top_bit && !is_signed }
    }

    #[inline(always)]
    fn widen_as<const WIDTH: usize>(self, bytes: &[u8], words: &mut Vec<u64>) {
        let sign = u64::from(self.dtype.is_signed()) << (8 * WIDTH - 1);
        words.extend(bytes.as_chunks::<WIDTH>().0.iter().map(move |value| {
            let mut word = [0; 8];
            word[..WIDTH].copy_from_slice(value);
            let word = match self.is_big_endian {
                true => u64::from_be_bytes(word) >> (64 - 8 * WIDTH),
                false => u64::from_le_bytes(word),
            };
            (word ^ sign).wrapping_sub(sign)
        }));
    }

    /// Admits the values of the next chunk. A fault comes with its place.
    pub(super) fn join(
        self,
        chunk: &Chunk<'_>,
        signs: Signs,
        series: &mut Series,
        slots: &mut Slots<'_>,
    ) -> Result<(), (String, Fault)> {
        let (width, bytes) =
            (self.dtype.width() as u64, chunk.position + chunk.letters.len() as u64);
        let first = (chunk.position + chunk.repeated as u64) / width;
        let promised = self.len.unwrap_or(u64::MAX);
        slots.keep(promised.saturating_sub(first).try_into().unwrap_or(usize::MAX));
        if !series.admit_all(slots.ahead(), signs) {
            let mut values =
                slots.ahead().iter().map(|&word| value(word, self.dtype.is_signed())).enumerate();
            if let Some((good, fault)) =
                values.find_map(|(good, value)| Some((good, series.admit(value).err()?)))
            {
                slots.keep(good);
                return Err((format!("index {}", first + good as u64), fault));
            }
        }
        let fault = match chunk.next {
            _ if bytes > promised.saturating_mul(width) => {
                format!("the array has {promised} values, but more follows")
            }
            Next::End if self.len.is_some() && bytes / width < promised => {
                format!("the array of {promised} values is truncated")
            }
            Next::End if bytes % width != 0 => {
                format!(
                    "a length of {bytes} bytes is no multiple of {width}, the size of {}",
                    self.dtype
                )
            }
            _ => return Ok(()),
        };
        Err((format!("index {}", promised.min(bytes / width)), fault))
    }
}
