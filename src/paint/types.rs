//! What both devices take: a brush, with either binning as one weighted sum and one table.

use super::image::Channels;
use super::layout::WEIGHT_BITS;

/// Twice the sum of a window's colour then still fits 31 bits.
pub(super) const LARGEST_RADIUS: u32 = 1000;
/// The level of white when all three colours count in full.
const WHITE: usize = 3 * 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binning {
    Levels(u32),
    OpenCv(u32),
}

pub(super) struct Rule {
    pub(super) radius: usize,
    /// A pixel's level is its colours under these weights, rounded half up.
    pub(super) weights: [u32; 3],
    /// The bin of each level. Its length is a power of two, so that a mask proves an index good.
    pub(super) bins: [u8; WHITE.next_power_of_two()],
    pub(super) bin_count: usize,
    /// Whether a mean is rounded half to even, and not down.
    pub(super) to_nearest: bool,
}

impl Rule {
    pub(super) fn new(radius: u32, binning: Binning, channels: Channels) -> Self {
        let (weights, bins, to_nearest) = match binning {
            Binning::Levels(levels) => {
                let levels = levels as usize;
                let bin = |sum: usize| (sum * levels / WHITE).min(levels - 1) as u8;
                ([1 << WEIGHT_BITS; 3], std::array::from_fn(bin), false)
            }
            Binning::OpenCv(ratio) => {
                let scale = 1.0 / f64::from(ratio);
                let bin = |grey: usize| (grey.min(255) as f64 * scale).round_ties_even() as u8;
                ([9798, 19235, 3735], std::array::from_fn(bin), channels.colours() == 3)
            }
        };
        let bin_count = usize::from(bins[WHITE]) + 1;
        Self { radius: radius as usize, weights, bins, bin_count, to_nearest }
    }
}
