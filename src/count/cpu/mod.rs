//! The counts on the CPU's vector units, one algorithm to a file.

mod bytes;
mod chars;
mod composition;

pub(super) use bytes::count_bytes;
pub(crate) use chars::{CharTally, char_boundary};
pub(super) use composition::composition;
