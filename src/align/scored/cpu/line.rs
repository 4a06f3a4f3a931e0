//! Scores in memory, a vector at a time, and the integers that they are kept in.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Bytes, SimdIntElement, i16x32, i32x16, prelude::*, u8x64};

use crate::engine::simd::LANES;

/// A vector's bytes, which fill one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line(pub(super) [u8; LANES]);

impl Line {
    pub(super) fn splat<T: Pod>(value: T) -> Self {
        let mut line = Self::zeroed();
        line.lanes_mut().fill(value);
        line
    }

    #[inline(always)]
    pub(super) fn lanes<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    #[inline(always)]
    pub(super) fn lanes_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }

    #[inline(always)]
    pub(super) fn load<S: Simd, V: Bytes<Bytes = u8x64<S>>>(&self, simd: S) -> V {
        V::from_bytes(u8x64::load_array_ref(simd, &self.0))
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, vector: impl Bytes<Bytes = u8x64<S>>) {
        self.0 = vector.to_bytes().to_array();
    }
}

/// An integer for scores, whose lowest value stands for any below it.
pub(super) trait Lane: SimdIntElement + Pod + Ord + Into<i64> + Send + Sync {
    type Vector<S: Simd>: SimdInt<S, Element = Self, ByteVector = u8x64<S>>;
    const LOWEST: Self;
    const HIGHEST: Self;
    /// How many a vector has.
    const COUNT: usize = LANES / size_of::<Self>();

    fn clamped(score: i64) -> Self;

    /// Moves each lane to the next, behind `first`.
    fn shifted<S: Simd>(lanes: Self::Vector<S>, first: Self) -> Self::Vector<S>;

    /// For each lane, the greatest of `first` and the lanes before it. A column waits for this, so each
    /// step looks at four lanes.
    fn prefix_maximum<S: Simd>(lanes: Self::Vector<S>, first: Self) -> Self::Vector<S>;
}

macro_rules! lanes {
    ($($integer:ty: $vector:ident),*) => {$(
        impl Lane for $integer {
            type Vector<S: Simd> = $vector<S>;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn clamped(score: i64) -> Self {
                score.clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }

            #[inline(always)]
            fn shifted<S: Simd>(lanes: $vector<S>, first: Self) -> $vector<S> {
                $vector::splat(lanes.simd, first).slide::<{ <$integer>::COUNT - 1 }>(lanes)
            }

            #[inline(always)]
            fn prefix_maximum<S: Simd>(lanes: $vector<S>, first: Self) -> $vector<S> {
                const ALL: usize = <$integer>::COUNT;

                let first = $vector::splat(lanes.simd, first);
                let near = first.slide::<{ ALL - 1 }>(lanes).max(first.slide::<{ ALL - 2 }>(lanes));
                let far = first.slide::<{ ALL - 3 }>(lanes).max(first.slide::<{ ALL - 4 }>(lanes));
                let four = near.max(far);
                let near = four.max(first.slide::<{ ALL - 4 }>(four));
                let far = first.slide::<{ ALL - 8 }>(four).max(first.slide::<{ ALL - 12 }>(four));
                let sixteen = near.max(far);
                sixteen.max(first.slide::<{ ALL - 16 }>(sixteen))
            }
        }
    )*};
}
lanes!(i16: i16x32, i32: i32x16);
