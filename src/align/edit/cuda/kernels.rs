//! The compiled kernels, and the sizes that all of them share.

use crate::align::Mode;
use crate::align::layout::{GLOBAL, INFIX};
use crate::engine::cuda::{Module, module};

pub(super) static MODULE: Module = module!("align");

pub(super) const WARP: usize = 32;
/// The bits of a word, and so the rows of a tile.
pub(super) const BITS: usize = 32;

const _: () = assert!(Mode::Global as u32 == GLOBAL && Mode::Infix as u32 == INFIX);
