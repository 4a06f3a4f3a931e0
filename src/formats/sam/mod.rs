//! SAM and BAM (SAM specification 1.6), which are one format as text and in binary.
//!
//! To a job they are files of reads. Each primary record gives its read as it was sequenced, and the
//! secondary and supplementary records, which repeat a part of some read, give nothing.
//!
//! The scan needs a record's flags, name and bases and nothing else, so `binary` and `line` only
//! find the fields. The rest is decoded when a record is converted from one form to the other.

mod bases;
mod binary;
pub(crate) mod flags;
pub(crate) mod groups;
pub(crate) mod header;
pub(crate) mod line;
pub(crate) mod parser;
pub(crate) mod record;
pub(crate) mod to_bam;
pub(crate) mod to_sam;
pub(crate) mod unaligned;
