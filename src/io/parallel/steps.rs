//! A table that decodes a literal and the token behind it at once, with no branch on their kinds.
//!
//! Reads and genomes mix literals and short matches at random, so such a branch would often be
//! mispredicted. The idea is from the `sirocco` crate.

use std::hint::select_unpredictable;

use super::huffman::{Code, Entry};

/// The bits of the input that pick a step.
const STEP_BITS: u64 = 10;
pub(super) const SLOTS: usize = 1 << STEP_BITS;
/// The symbols that a match copies at a time, which may be more than it has. A step has no more.
pub(super) const STRIDE: usize = 16;

/// Up to two literals, and then a match, which may be empty.
///
/// ```text
/// 63      56        48       40       32              16           8      0
/// | literals | second | length | first  | least distance | code bits | bits |
/// ```
///
/// The code bits are all but the extra bits of the distance.
#[derive(Clone, Copy)]
pub(super) struct Step(u64);

impl Step {
    /// What the table cannot decode seems to be a match that overlaps itself.
    const UNKNOWN: Self = Self(1 << 40 | STEP_BITS << 8);
    const LITERAL: u64 = 1 << 56;
    const FIRST: u64 = 0xff << 32;
    /// An empty match still copies. From nearer, it would wait for the stores that have just been made.
    const IDLE_DISTANCE: u64 = 512 << 16;

    /// The token with which these bits start.
    #[inline(always)]
    fn of_token<const FAR: usize>(input: u64, entry: Entry, distances: &Code<FAR>) -> Self {
        let (bits, value) = (u64::from(entry.bits()), entry.value(input) as u64);
        let far = distances.look_up(input >> bits);
        let code_bits = bits + u64::from(far.code_bits());
        let literal = Self::LITERAL | value << 32 | Self::IDLE_DISTANCE | bits << 8 | bits;
        let least_distance = far.value(0) as u64;
        let matched =
            value << 40 | least_distance << 16 | code_bits << 8 | (bits + u64::from(far.bits()));
        let fits = (code_bits <= STEP_BITS) & (value <= STRIDE as u64);
        let is_known = !entry.is_rare() & !far.is_rare() & fits;
        let other = select_unpredictable(is_known, matched, Self::UNKNOWN.0);
        Self(select_unpredictable(entry.is_literal(), literal, other))
    }

    /// With the next token, if this one is a literal and the table's bits hold both.
    #[inline(always)]
    fn followed_by(self, next: Self) -> Self {
        let moved = next.0 & !Self::FIRST | (next.0 & Self::FIRST) << 16;
        let both = Self(moved + (self.0 & !Self::IDLE_DISTANCE));
        let fits = (self.0 >= Self::LITERAL) & (u64::from(both.code_bits()) <= STEP_BITS);
        select_unpredictable(fits, both, self)
    }

    #[inline(always)]
    pub(super) fn bits(&self) -> u32 {
        self.0 as u32 % 64
    }

    #[inline(always)]
    fn code_bits(&self) -> u32 {
        (self.0 >> 8) as u32 % 64
    }

    /// Its literals as symbols, and how many of them count.
    #[inline(always)]
    pub(super) fn literals(&self) -> ([u16; 2], usize) {
        ([32, 48].map(|shift| (self.0 >> shift) as u16 & 0xff), (self.0 >> 56) as usize)
    }

    /// The length and the distance of its match, given the input from its first bit on.
    #[inline(always)]
    pub(super) fn matched(&self, input: u64) -> (usize, usize) {
        let extra = (input & ((1 << self.bits()) - 1)) >> self.code_bits();
        (usize::from((self.0 >> 40) as u8), usize::from((self.0 >> 16) as u16) + extra as usize)
    }
}

/// Finds the step for each value of the next bits.
#[inline(always)]
pub(super) fn steps<const FAR: usize>(
    literals: &Code<SLOTS>,
    distances: &Code<FAR>,
) -> [Step; SLOTS] {
    let mut steps = [Step::UNKNOWN; SLOTS];
    for (slot, step) in steps.iter_mut().enumerate() {
        *step = Step::of_token(slot as u64, literals.look_up(slot as u64), distances);
    }
    // From the top down, since the second token is found in a lower slot.
    for slot in (0..SLOTS).rev() {
        steps[slot] = steps[slot].followed_by(steps[slot >> steps[slot].bits()]);
    }
    steps
}
