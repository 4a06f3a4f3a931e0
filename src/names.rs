//! The names by which the choices of an option are parsed and printed.

/// Gives an enumeration its names, which parse in any case. `$what` it is goes into the error for
/// any other, and a name may have aliases after `|`.
macro_rules! names {
    ($type:ident, $what:literal, $($variant:ident = $name:literal $(| $alias:literal)*),+ $(,)?) => {
        impl $type {
            /// Every choice, in the order in which messages list them.
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                match name.to_ascii_lowercase().as_str() {
                    $($name $(| $alias)* => Ok(Self::$variant),)+
                    _ => {
                        let choices = $crate::names::one_of(Self::ALL);
                        Err($crate::Error::invalid(format!("the {} must be {choices}", $what)))
                    }
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $name,)+
                })
            }
        }
    };
}
pub(crate) use names;

/// Two or more choices in words: `a, b or c`.
pub(crate) fn one_of(choices: impl IntoIterator<Item: ToString>) -> String {
    let mut names: Vec<String> = choices.into_iter().map(|choice| choice.to_string()).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

#[cfg(test)]
mod tests {
    use crate::{Alphabet, Strands};

    #[test]
    fn names_parse_in_any_case_and_errors_list_them() {
        for &alphabet in Alphabet::ALL {
            assert_eq!(alphabet.to_string().to_uppercase().parse::<Alphabet>().unwrap(), alphabet);
        }
        let error = "up".parse::<Strands>().unwrap_err();
        assert_eq!(error.to_string(), "the strand must be both, + or -");
    }
}
