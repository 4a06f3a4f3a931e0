//! The vector level of the CPU, and the few vector idioms that kernels share.
//!
//! Kernels are written once over 64-byte vectors, which narrower levels split into several
//! registers. A comparison then always gives one `u64` with a bit for each byte.

use fearless_simd::{Level, prelude::*, u8x64, u32x16};

use crate::names::names;

/// The bytes in a kernel's vector.
pub(crate) const LANES: usize = 64;

/// A set of vector instructions.
///
/// It parses from and prints as `scalar`, `sse4`, `avx2`, `avx512` or `neon`.
///
/// ```
/// assert_eq!("avx2".parse::<lanework::SimdLevel>()?.to_string(), "avx2");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// No optional instructions. That leaves what every program uses: SSE2 on x86-64, and NEON on
    /// 64-bit Arm, which then reports itself as [`Self::Neon`].
    Scalar,
    /// x86 SSE4.2.
    Sse4,
    /// x86 AVX2.
    Avx2,
    /// x86 AVX-512, as on Ice Lake, Zen 4 and later.
    Avx512,
    /// Arm NEON.
    Neon,
}

names!(
    SimdLevel,
    "vector level",
    Scalar = "scalar",
    Sse4 = "sse4",
    Avx2 = "avx2",
    Avx512 = "avx512",
    Neon = "neon",
);

impl SimdLevel {
    #[inline(always)]
    pub(crate) fn of(level: Level) -> Self {
        match level {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => Self::Sse4,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => Self::Avx2,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => Self::Avx512,
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => Self::Neon,
            _ => Self::Scalar,
        }
    }

    /// The bytes in a register.
    fn width(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Sse4 | Self::Neon => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }
}

/// The best level of this CPU whose vectors are no wider than those of `cap`.
pub(super) fn detect(cap: Option<SimdLevel>) -> Level {
    let best = Level::new();
    let widest_first = [
        Some(best),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_avx2().map(Level::Avx2),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        best.as_sse4_2().map(Level::Sse4_2),
    ];
    let allowed =
        |level: &Level| cap.is_none_or(|cap| SimdLevel::of(*level).width() <= cap.width());
    widest_first.into_iter().flatten().find(allowed).unwrap_or(Level::baseline())
}

/// The vector that starts at `bytes[at]`, with zeros past the end of `bytes`.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x64<S> {
    #[cold]
    fn padded(bytes: &[u8], at: usize) -> [u8; LANES] {
        let rest = bytes.get(at..).unwrap_or_default();
        let mut vector = [0; LANES];
        vector[..rest.len()].copy_from_slice(rest);
        vector
    }

    match bytes.get(at..at + LANES) {
        Some(vector) => u8x64::from_slice(simd, vector),
        None => u8x64::load_array(simd, padded(bytes, at)),
    }
}

/// Asks for the bytes that a scan at `bytes[at]` will soon need. Hardware prefetchers stop at each
/// page and lose track of unaligned loads, which costs a scan of main memory a third of its speed.
#[inline(always)]
pub(crate) fn prefetch(bytes: &[u8], at: usize) {
    /// On a Zen 3, half as far gains less, and twice as far gains nothing.
    const DISTANCE: usize = 2048;

    fetch(bytes, at + DISTANCE);
}

/// Asks for `items[index]`, if there is such an item, without waiting for it.
#[inline(always)]
pub(crate) fn fetch<T>(items: &[T], index: usize) {
    let _item = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch of any address is harmless.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_item.cast());
    }
}

/// A bit for each lane whose byte, under `mask`, is `value`.
#[inline(always)]
pub(crate) fn equal<S: Simd>(vector: u8x64<S>, mask: u8, value: u8) -> u64 {
    (vector & mask).simd_eq(value).to_bitmask()
}

/// A bit for each lane whose byte is from `low` to `high` inclusive.
#[inline(always)]
pub(crate) fn within<S: Simd>(vector: u8x64<S>, low: u8, high: u8) -> u64 {
    (vector - low).simd_le(high - low).to_bitmask()
}

/// Whether a kernel's vector is a single register.
#[inline(always)]
pub(crate) fn is_one_register(level: Level) -> bool {
    SimdLevel::of(level).width() == LANES
}

/// Whether [`compress`] is one instruction. Elsewhere it takes some fifty, mostly look-ups.
#[inline(always)]
pub(crate) fn compresses(level: Level) -> bool {
    SimdLevel::of(level) == SimdLevel::Avx512
}

/// Moves the lanes whose bit is set in `keep` to the front.
#[inline(always)]
pub(crate) fn compress<S: Simd>(simd: S, vector: u8x64<S>, keep: u64) -> u8x64<S> {
    simd.compress_u8x64(vector, simd.from_bitmask_mask8x64(keep))
}

/// For each eight bits the places of those that are set, which stands in for [`compress`].
pub(crate) static PLACES: [[u8; 8]; 256] = {
    let (mut places, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        let (bits, place) = (index / 8, index % 8);
        if bits >> place & 1 == 1 {
            places[bits][(bits % (1 << place)).count_ones() as usize] = place as u8;
        }
        index += 1;
    }
    places
};

/// The 32 bits from bit `count` on of each lane's `high` and `low` together, for `count` below 32.
#[inline(always)]
pub(crate) fn funnel<S: Simd>(low: u32x16<S>, high: u32x16<S>, count: u32) -> u32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = low.simd.level().as_avx512() {
        use std::arch::x86_64::{__m512i, _mm512_set1_epi32, _mm512_shrdv_epi32};

        fearless_simd::kernel!(
            #[inline(always)]
            fn shift(avx512: Avx512, low: __m512i, high: __m512i, count: u32) -> __m512i {
                _mm512_shrdv_epi32(low, high, _mm512_set1_epi32(count as i32))
            }
        );
        let shifted =
            shift(avx512, bytemuck::cast(low.to_array()), bytemuck::cast(high.to_array()), count);
        return u32x16::load_array(low.simd, bytemuck::cast(shifted));
    }
    (low >> count) | (high << 1 << (31 - count))
}

/// The lowest `count` bits, or all 64 when `count` is larger.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= LANES { u64::MAX } else { (1 << count) - 1 }
}

/// The places of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl ExactSizeIterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let place = bits.trailing_zeros() as usize;
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// Writes `at` plus the place of each set bit, and gives their number. It writes some more, so that it
/// seldom has to guess how many there are.
#[inline(always)]
pub(crate) fn list_bits(mut bits: u64, at: usize, room: &mut [usize]) -> usize {
    let (room, count) = (&mut room[..LANES], bits.count_ones() as usize);
    let mut list = |places: &mut [usize]| {
        for place in places {
            *place = at + bits.trailing_zeros() as usize;
            bits &= bits.wrapping_sub(1);
        }
    };
    list(&mut room[..8]);
    if count > 8 {
        list(&mut room[8..24]);
        list(&mut room[24..count.max(24)]);
    }
    count
}
