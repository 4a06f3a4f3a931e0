//! Keyword arguments, which are named after the program's flags.

use std::ops::Bound as Limit;
use std::path::PathBuf;
use std::str::FromStr;

use lanework::align::{Algorithm, EditOptions, Method, Metric, Mode, ScoreOptions, Scoring};
use lanework::files::{By, Dtype, ImageFormat, Kind, Shard, Slice, Trim};
use lanework::find::MatchOptions;
use lanework::runs::Steps;
use lanework::{Alphabet, Error, Fill, Mention, Strands};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyString};

use crate::error::{Exception, Result, invalid};

/// Those that are yet to be taken. `None` stands for the default.
pub(crate) struct Options<'py>(Bound<'py, PyDict>);

impl<'py> FromPyObject<'_, 'py> for Options<'py> {
    type Error = PyErr;

    fn extract(options: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        options.cast::<PyDict>()?.copy().map(Self)
    }
}

impl<'py> Options<'py> {
    pub(crate) fn py(&self) -> Python<'py> {
        self.0.py()
    }

    pub(crate) fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> Result<Option<T>> {
        let item = if self.0.is_empty() { None } else { self.0.get_item(name)? };
        let Some(value) = item else { return Ok(None) };
        self.0.del_item(name)?;
        let extracted = (!value.is_none()).then(|| value.extract().map_err(Into::into));
        extracted.transpose().map_err(|error: PyErr| {
            if error.is_instance_of::<PyOverflowError>(self.py()) {
                return invalid(format!("{name}={value} is out of range"));
            }
            PyTypeError::new_err(format!("{name}: {}", error.value(self.py()))).into()
        })
    }

    fn one_or_more<T: FromPyObjectOwned<'py>>(&self, name: &str) -> Result<Option<Vec<T>>> {
        let is_list =
            |given: Bound<'py, PyAny>| !given.is_instance_of::<PyString>() && given.len().is_ok();
        match self.0.get_item(name)?.is_some_and(is_list) {
            true => self.take(name),
            false => Ok(self.take(name)?.map(|one| vec![one])),
        }
    }

    pub(crate) fn put(&self, name: &str, value: bool) -> Result<()> {
        Ok(self.0.set_item(name, value)?)
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.take(name)?.unwrap_or(false))
    }

    pub(crate) fn parse<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.take::<PyBackedStr>(name)?.map(|text| text.parse()).transpose()?)
    }

    /// Hands an option, if it is given, to a builder's method.
    pub(crate) fn set<B, T: FromPyObjectOwned<'py>>(
        &self,
        builder: B,
        name: &str,
        method: impl FnMut(B, T) -> B,
    ) -> Result<B> {
        Ok(self.take(name)?.into_iter().fold(builder, method))
    }

    /// Whether to ignore case, unless that is left to the alphabet.
    pub(crate) fn ignores_case(&self) -> Result<Option<bool>> {
        match (self.take::<bool>("ignore_case")?, self.take::<bool>("case_sensitive")?) {
            (Some(ignore), Some(sensitive)) if ignore == sensitive => {
                Err(invalid("ignore_case and case_sensitive contradict each other"))
            }
            (ignore, sensitive) => Ok(ignore.or(sensitive.map(|sensitive| !sensitive))),
        }
    }

    pub(crate) fn top(&self) -> Result<Option<usize>> {
        match self.take("top")? {
            Some(0) => Err(invalid("top must be at least 1")),
            top => Ok(top),
        }
    }

    /// One difference, or the least and the greatest.
    pub(crate) fn steps(&self) -> Result<Option<(Limit<i128>, Limit<i128>)>> {
        let Some(step) = self.take::<Bound<'py, PyAny>>("step")? else { return Ok(None) };
        let limits =
            step.extract().or_else(|_| step.extract().map(|step| (Some(step), Some(step))));
        let (least, most): (Option<i128>, Option<i128>) = limits.map_err(|_| {
            PyTypeError::new_err(
                "step must be an integer, or a tuple of the least and the greatest",
            )
        })?;
        Ok(Some([least, most].map(|step| step.map_or(Limit::Unbounded, Limit::Included)).into()))
    }

    pub(crate) fn letter(&self) -> Result<Option<u8>> {
        match self.take::<PyBackedStr>("of")?.as_deref().map(str::as_bytes) {
            None => Ok(None),
            Some(&[letter]) => Ok(Some(letter)),
            Some(_) => Err(invalid("of must be one ASCII character")),
        }
    }

    /// Refuses any that are left.
    pub(crate) fn finish(self) -> Result<()> {
        let Some((name, _)) = self.0.iter().next() else { return Ok(()) };
        Err(unexpected(name))
    }

    /// Refuses these, which a job would else take.
    pub(crate) fn refuse(&self, names: &[&str]) -> Result<()> {
        for name in names {
            if self.take::<Bound<'py, PyAny>>(name)?.is_some() {
                return Err(unexpected(name));
            }
        }
        Ok(())
    }
}

fn unexpected(name: impl std::fmt::Display) -> Exception {
    PyTypeError::new_err(format!("unexpected keyword argument '{name}'")).into()
}

/// How each type of a job's field is read from its keyword.
macro_rules! fills {
    ($($($type:ty),+ => $read:expr;)+) => {$($(
        impl Fill<$type> for Options<'_> {
            type Error = Exception;

            fn fill(&self, name: &'static str, field: &mut $type) -> Result<()> {
                let read: fn(&Options<'_>, &str) -> Result<Option<$type>> = $read;
                read(self, name).map(|given| given.into_iter().for_each(|value| *field = value))
            }
        }
    )+)+};
}

fills! {
    bool, u8, u64, Option<u32>, Option<u64>, Option<i64>, Option<f64>, Option<usize>,
    Option<PathBuf> => |all, name| all.take(name);
    Algorithm, Method, Metric => |all, name| all.parse(name);
    Option<Alphabet>, Option<By>, Option<Dtype>, Option<ImageFormat>, Option<Kind>, Option<Mode>,
    Option<Slice>, Option<Strands>, Option<Trim> => |all, name| Ok(all.parse(name)?.map(Some));
    Vec<u8> => |all, name| Ok(all.take::<String>(name)?.map(String::into_bytes));
    Vec<String>, Vec<u32> => |all, name| all.one_or_more(name);
    Option<Scoring> => |all, name| Ok(all.take::<PathBuf>(name)?.map(Scoring::load).transpose()?.map(Some));
    // A column goes by its name or by its number.
    Option<String> => |all, name| Ok(all.take::<Bound<'_, PyAny>>(name)?.map(|one| Some(one.to_string())));
    Option<u8> => |all, _| Ok(all.letter()?.map(Some));
    Option<Steps> => |all, _| Ok(all.steps()?.map(|steps| Some(Steps::within(steps))));
    Option<Shard> => |all, name| {
        Ok(all.take(name)?.map(|(number, count)| Shard::new(number, count)).transpose()?.map(Some))
    };
}

/// A field that is a struct of further options.
macro_rules! fills_within {
    ($($type:ty),+) => {$(
        impl Fill<$type> for Options<'_> {
            type Error = Exception;

            fn fill(&self, _: &'static str, field: &mut $type) -> Result<()> {
                std::mem::take(field).filled(self).map(|filled| *field = filled)
            }
        }
    )+};
}

fills_within!(MatchOptions, EditOptions, ScoreOptions);

/// As Python takes it: `` `temp_dir` ``, `force=True`, `kind="raw"`.
pub(crate) fn as_keyword(Mention { name, value, .. }: Mention) -> String {
    match value {
        None => format!("`{name}`"),
        Some("true") => format!("{name}=True"),
        Some(number) if number.parse::<u64>().is_ok() => format!("{name}={number}"),
        Some(text) => format!("{name}=\"{text}\""),
    }
}
