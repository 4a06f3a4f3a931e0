//! Image files: decoded and turned upright, or encoded with a signature.

pub(crate) mod decode;
pub(crate) mod encode;
mod file;
mod jpeg;
mod palette;
pub(crate) mod picture;
mod quirks;
pub(crate) mod signature;
