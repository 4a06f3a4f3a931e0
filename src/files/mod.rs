//! The operations as jobs over files and streams: what the `lanework` program runs.
//!
//! A job reads [`Inputs`] of any size in bounded memory, whether compressed or not, and writes to
//! an [`Output`]. Its result does not depend on the engine. Damaged input is an error that names
//! the file, the place and the cause. Advice in a message names the program's flags, after which
//! the methods here are named.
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
mod count;
mod find;
mod inputs;
mod numbers;
mod paint;
mod parse;
mod pipeline;
mod read;
mod runs;
mod shard;
mod sudoku;
mod survey;
#[cfg(test)]
mod tests;
mod write;

pub use align::{Compare, Pairing};
pub use count::{By, Count, Counts, Spectrum, Symbol, composition};
pub use find::{Find, Patterns, Report};
pub use inputs::{Inputs, Kind, Source};
pub use numbers::Dtype;
pub use paint::{ImageFormat, Paint};
pub use runs::Runs;
pub use shard::Shard;
pub use sudoku::{Sudoku, SudokuTally};
pub use write::{Format, Output};
