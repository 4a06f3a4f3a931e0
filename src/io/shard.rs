//! Shards: jobs that each take one part of the inputs, and need nothing from each other.
//!
//! The inputs lie end to end as they are stored, and are divided into equal parts. Each end of a
//! part then moves on to the start of the next record or line:
//!
//! ```text
//!   parts   |-------- 1 --------|-------- 2 --------|-------- 3 --------|
//!   units   >a......>b..............>c.....>d...............>e...........
//!   shards  |---------- 1 ----------|---------- 2 ----------|---- 3 ----|
//! ```
//!
//! Where an end comes to rest depends on the file alone, so neighbours agree on it. Where that rests
//! on a look at the bytes nearby, the shard before it is the check: it has parsed its way there, and
//! fails unless it stops between two units.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::{Error, Result};

/// One of several parts of a job's [`Inputs`](crate::files::Inputs), for job arrays and clusters. It parses
/// from and prints as `I/N`, where I counts from 1.
///
/// A shard owns the whole records, lines or pairs that start in its part. The outputs of all the
/// shards, joined in order, are the output of the whole job, so only the first has a header. Counts
/// add up instead, and [runs of integers](crate::files::Runs) may have to be joined.
///
/// Plain and BGZF files are split inside. Streams, other archives and text that is not UTF-8 go
/// whole to the shard in whose part they start.
///
/// ```
/// use lanework::files::{Find, Inputs, Output, Shard, Source};
///
/// let (inputs, mut rows) = (Inputs::new([Source::path("examples/lambda.fa")]), Vec::new());
/// for number in 1..=4 {
///     let shard = inputs.clone().shard(Shard::new(number, 4)?);
///     Find::new("GGGCGGCGAC").run(&lanework::Engine::auto(), &shard, Output::writer(&mut rows))?;
/// }
/// assert_eq!(String::from_utf8_lossy(&rows).lines().count(), 2);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// The shard with this number, of `count` in all.
    ///
    /// # Errors
    /// Unless `number` is from 1 to `count`.
    pub fn new(number: u32, count: u32) -> Result<Self> {
        if !(1..=count).contains(&number) {
            return Err(Error::invalid(format!(
                "there is no shard {number} of {count}; shards count from 1"
            )));
        }
        Ok(Self { number, count })
    }

    pub(crate) fn is_first(self) -> bool {
        self.number == 1
    }

    /// About the bytes that it takes of so many.
    pub(crate) fn size(self, total: u64) -> u64 {
        total.div_ceil(self.count.into())
    }

    /// Its part of a source that lies at `start` among `total` bytes. A stream has no `size`.
    pub(crate) fn part(self, start: u64, size: Option<u64>, total: u64) -> Part {
        let edge = |number: u32| match number == self.count {
            true => u64::MAX,
            false => {
                let share = u128::from(total.max(1)) * u128::from(number);
                share.div_ceil(self.count.into()) as u64
            }
        };
        let within = |edge: u64| match edge.saturating_sub(start) {
            offset if offset < size.unwrap_or(0).max(1) => offset,
            _ => u64::MAX,
        };
        Part {
            stored: within(edge(self.number - 1))..within(edge(self.number)),
            is_large: self.count > 1
                && size.is_none_or(|size| size / 2 >= total / u64::from(self.count)),
        }
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').map(|(number, count)| (number.parse(), count.parse()));
        let Some((Ok(number), Ok(count))) = numbers else {
            return Err(Error::invalid("a shard is written as I/N, such as 3/8"));
        };
        Self::new(number, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

/// The bytes of one source, as it is stored, that fall to a shard.
#[derive(Clone)]
pub(crate) struct Part {
    /// `u64::MAX` stands for its end.
    pub(crate) stored: Range<u64>,
    /// Whether the source is work for two shards or more.
    pub(crate) is_large: bool,
}

impl Part {
    pub(crate) const WHOLE: Self = Self { stored: 0..u64::MAX, is_large: false };

    pub(crate) fn is_whole(&self) -> bool {
        self.stored == Self::WHOLE.stored
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.stored.is_empty()
    }
}

/// Where a reader's content lies in that of its source.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    /// About where it is stored, unless it starts with the source.
    pub(crate) stored: Option<u64>,
    /// The bytes and the line feeds before it, as far as the job asks for them.
    pub(crate) bytes: u64,
    pub(crate) lines: u64,
    /// Its length, unless it goes on to the source's end.
    pub(crate) len: Option<u64>,
}

impl Origin {
    /// Says where the place of any damage is counted from.
    pub(crate) fn locate(self, mut error: Error) -> Error {
        if let (Some(stored), Error::Damaged { place, .. }) = (self.stored, &mut error) {
            *place += &format!(" of the shard at byte {stored}");
        }
        error
    }
}
