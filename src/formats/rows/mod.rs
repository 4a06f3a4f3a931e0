//! A job's results as rows.
//!
//! A job declares its [`Field`]s once. Its threads each [encode](Encoder) cells into [`Rows`], and hand
//! those in order to the [`RowSink`], which does what needs the rows before.

pub(crate) mod batch;
pub(crate) mod cell;
mod csv;
pub(super) mod decimal;
pub(crate) mod encoder;
pub(crate) mod sink;
mod table;

pub(crate) use cell::{Cell, Field, Type};
pub(crate) use encoder::{Encoder, Rows, Style};
pub(crate) use sink::{Receiver, RowSink};
