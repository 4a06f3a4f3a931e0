//! Bytes to records, and rows to bytes.
//!
//! Nothing here knows a job.

pub(crate) mod alignments;
pub(crate) mod carry;
pub(crate) mod cells;
pub(crate) mod chunk;
pub(crate) mod column;
mod csv;
pub(crate) mod cutter;
mod date;
pub(crate) mod fastx;
pub(crate) mod fault;
pub(crate) mod flat;
pub(crate) mod format;
pub(crate) mod grids;
pub(crate) mod image;
pub(crate) mod input;
pub(crate) mod kind;
pub(crate) mod lines;
pub(crate) mod naming;
pub(crate) mod numbers;
pub(crate) mod oligo;
pub(crate) mod patterns;
pub(crate) mod pipeline;
pub(crate) mod plot;
pub(crate) mod record_encoder;
pub(crate) mod record_reader;
pub(crate) mod records;
pub(crate) mod resident;
pub(crate) mod rows;
pub(crate) mod sam;
pub(crate) mod seam;
mod sheet;
pub(crate) mod sniff;
mod trim;
pub(crate) mod unit;
