//! How options are declared, and how messages name them.

mod fields;
mod mention;

pub use fields::Fill;
pub(crate) use fields::options;
pub use mention::*;
