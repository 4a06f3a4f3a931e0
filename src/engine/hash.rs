//! What the hashes of all operations share.

/// 2^64 over the golden ratio. A product with it spreads any bit over the higher ones.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
