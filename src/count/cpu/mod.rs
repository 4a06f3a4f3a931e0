//! The counts on the CPU's vector units, one algorithm to a file.

mod bytes;
mod chars;
mod composition;
mod decode;
mod pairs;

pub(crate) use bytes::ByteCounter;
pub(crate) use chars::{CharTally, char_boundary};
pub(super) use composition::composition;
