//! A job's results as rows.
//!
//! A job declares its [`Field`]s once. Its threads each [encode](Encoder) cells into [`Rows`], and hand
//! those in order to the [`RowSink`], which does what needs the rows before.

pub(crate) mod batch;
mod cell;
mod csv;
mod decimal;
mod encoder;
mod sink;
pub(crate) mod table;

pub(crate) use cell::{Cell, Field, Type};
pub(crate) use encoder::{Encoder, Rows, Style};
pub(crate) use sink::{Receiver, RowSink};
