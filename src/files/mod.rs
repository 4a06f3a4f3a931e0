//! The operations as jobs over files and streams: what the `lanework` program runs.
//!
//! A job reads [`Inputs`] of any size in bounded memory, whether compressed or not, and writes to
//! an [`Output`]. Its result does not depend on the engine. Damaged input is an error that names
//! the file, the place and the cause. Advice in a message names an option, by default as the
//! program's flag: see [`Mention`](crate::Mention).
//!
//! ```
//! use lanework::Engine;
//! use lanework::files::{Find, Inputs, Output, Source};
//!
//! let inputs = Inputs::new([Source::bytes(">chr1\nTTGAT\nTACA\n")]);
//! let mut rows = Vec::new();
//! Find::new("GATTACA").run(&Engine::auto(), &inputs, Output::writer(&mut rows).header(false))?;
//! assert_eq!(rows, b"chr1\t2\t9\tGATTACA\t0\t+\n");
//! # Ok::<(), lanework::Error>(())
//! ```

mod align;
mod cluster;
mod content;
mod count;
mod find;
mod inputs;
mod listing;
mod output;
mod paint;
mod record_format;
mod runs;
mod sorted_lists;
mod sudoku;
mod survey;
mod temp_folder;
#[cfg(test)]
mod tests;

pub use crate::formats::format::Format;
pub use crate::formats::image::encode::ImageFormat;
pub use crate::formats::kind::Kind;
pub use crate::formats::numbers::array::Dtype;
pub use crate::formats::rows::batch::{Batch, BatchColumn, Values};
pub use crate::io::shard::Shard;
pub use crate::io::source::Source;
pub use align::{Compare, Pairing};
pub use cluster::Cluster;
pub use count::{By, Count, Counts, Spectrum, Symbol, Windows, composition, summary};
pub use find::{Amplicons, Find, Patterns, Report, Slice, Trim};
pub use inputs::Inputs;
pub use output::Output;
pub use paint::Paint;
pub use runs::Runs;
pub use sudoku::{Sudoku, SudokuTally};
