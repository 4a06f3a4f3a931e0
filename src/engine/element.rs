//! The integer types that columns hold.

mod sealed {
    pub trait Plain: bytemuck::Pod {
        /// Its sign bit, or 0 if it has none.
        #[doc(hidden)]
        const SIGN: u64;

        /// How far it is above the lowest value of its type.
        #[doc(hidden)]
        fn rank(self) -> u64;
        #[doc(hidden)]
        fn from_rank(rank: u64) -> Self;
    }
}

/// An integer type that a [`Column`](crate::Column) can hold. Other crates cannot add to these, and can rely only
/// on the standard traits among its bounds.
///
/// ```
/// use lanework::{Element, Engine, count::Values};
///
/// fn distinct<T: Element>(values: &[T]) -> lanework::Result<usize> {
///     Ok(Values::new().count(&Engine::auto(), values)?.values().len())
/// }
/// assert_eq!((distinct(b"aab")?, distinct(&[-1i64, 0, 1])?), (2, 3));
/// # Ok::<(), lanework::Error>(())
/// ```
pub trait Element: Copy + Ord + Send + Sync + 'static + sealed::Plain {}

macro_rules! elements {
    ($($integer:ty),*) => {$(
        impl sealed::Plain for $integer {
            const SIGN: u64 = (Self::MIN as u64).wrapping_neg();

            #[inline(always)]
            fn rank(self) -> u64 {
                (self as u64).wrapping_add(Self::SIGN)
            }

            #[inline(always)]
            fn from_rank(rank: u64) -> Self {
                rank.wrapping_sub(Self::SIGN) as Self
            }
        }
        impl Element for $integer {}
    )*};
}
elements!(u8, u16, u32, u64, i8, i16, i32, i64);
