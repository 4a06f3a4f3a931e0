//! Which pairs are compared, and which of them are kept.
//!
//! This half pairs targets with queries, cuts the pairs into blocks for the threads, chooses
//! between a query's strands, and applies the bound and the top N. It learns what a pair costs
//! through [`Cost`] alone.

mod batches;
mod cost;
mod matrix;
mod pairing;
mod room;
mod select;
mod strands;
mod stream;
mod tiling;
mod workers;

pub(super) use batches::{Batches, Shortcut};
pub(super) use cost::{Block, Candidate, Cost};
pub(super) use matrix::matrix;
pub use pairing::Pairs;
pub(super) use pairing::{Shape, Sides};
pub(super) use room::Room;
pub(super) use select::{Criteria, FAR, Row, Selection, merge};
pub(super) use strands::best_costs;
pub(super) use stream::{gathered, joined, stream};
pub(super) use workers::Workers;
