//! Declares options once, as the fields of a plain struct.
//!
//! The command line fills such a struct by a literal, and Python through [`Fill`], so neither has a list
//! of its own to keep up.

/// A front end that knows options by their names, as Python knows keywords.
#[doc(hidden)]
pub trait Fill<T> {
    type Error;

    /// Sets the field, if the option has been given.
    fn fill(&self, name: &'static str, field: &mut T) -> Result<(), Self::Error>;
}

/// A struct whose first fields are named after the flags. A front end works out the `others`.
macro_rules! options {
    (
        $(#[$meta:meta])*
        pub struct $job:ident { $($(#[$doc:meta])* pub $name:ident: $type:ty,)* }
        $(others { $($others:tt)* })?
    ) => {
        $(#[$meta])*
        #[must_use]
        #[non_exhaustive]
        pub struct $job {
            $($(#[$doc])* pub $name: $type,)*
            $($($others)*)?
        }

        impl $job {
            #[doc(hidden)]
            pub fn filled<F, E>(mut self, from: &F) -> std::result::Result<Self, E>
            where
                $(F: $crate::Fill<$type, Error = E>,)*
            {
                $(from.fill(stringify!($name).trim_start_matches("r#"), &mut self.$name)?;)*
                Ok(self)
            }
        }
    };
}
pub(crate) use options;
