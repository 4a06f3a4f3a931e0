//! Bytes in and out: paths, pipes, archives, encodings, shards, and files that appear whole.
//!
//! Nothing here knows what the bytes mean.

pub(crate) mod ahead;
pub(crate) mod archive;
pub(crate) mod bgzf;
pub(crate) mod block;
mod compress;
pub(crate) mod destination;
pub(crate) mod escape;
pub(crate) mod folder;
mod gzip;
pub(crate) mod identity;
pub(crate) mod inflate;
pub(crate) mod name;
mod parallel;
mod pipe;
pub(crate) mod reader;
pub(crate) mod replace;
pub(crate) mod shard;
mod sink;
pub(crate) mod source;
pub(crate) mod store;
mod unread;
pub(crate) mod walk;
