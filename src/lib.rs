//! Count, search and compare large texts and DNA on an NVIDIA GPU or on the CPU's vector units,
//! with the same exact answer from both.
//!
//! An [`Engine`] says where work runs. The operations, [`count`], [`find`], [`runs`], [`align`],
//! [`paint`] and [`sudoku`], take data in host or device memory and leave their results in the same
//! place.
//!
//! ```
//! use lanework::{Alphabet, Engine, count, find::Finder};
//!
//! let engine = Engine::auto();
//! let counts = count::bytes(&engine, b"aabbcd")?.to_host()?;
//! assert_eq!(counts[usize::from(b'a')], 2);
//!
//! let finder = Finder::builder().alphabet(Alphabet::Dna).build(["GATT"])?;
//! let genome = engine.upload(b"ccGATTaatc")?; // on the GPU, where there is one
//! let hits = finder.find(&engine, &genome)?;
//! assert_eq!(hits.starts().to_host()?, [2, 6]);
//! assert_eq!(hits.strands().to_host()?, [1, -1]);
//! # Ok::<(), lanework::Error>(())
//! ```
//!
//! The `files` feature adds the same jobs over files and streams, and `cli` the `lanework`
//! program. Both are on by default.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

pub mod align;
mod alphabet;
// Its tests run the program, so the unit tests need not compile it.
#[cfg(all(feature = "cli", not(test)))]
#[doc(hidden)]
pub mod cli;
pub mod count;
mod engine;
mod error;
#[cfg(feature = "files")]
pub mod files;
pub mod find;
#[cfg(feature = "files")]
mod formats;
#[cfg(feature = "files")]
mod io;
mod names;
mod option;
pub mod paint;
pub mod runs;
pub mod sudoku;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use alphabet::{Alphabet, Strands};
pub use engine::{
    Column, Device, Element, Engine, EngineBuilder, GpuInfo, Input, Monitor, Progress, SimdLevel,
    Stage, Stats,
};
pub use error::{Error, Result};
pub use option::{Fill, Mention};
