//! The library's errors as Python's exceptions.

use std::io;

use lanework::Error;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, Python, create_exception};

create_exception!(
    lanework,
    DamagedInputError,
    PyValueError,
    "A file breaks the rules of its format. The message has its name, the place and the cause."
);
create_exception!(lanework, GpuError, PyRuntimeError, "A GPU that was asked for cannot be used.");

pub(crate) type Result<T> = std::result::Result<T, Exception>;

/// Lets `?` take the errors of both sides.
pub(crate) struct Exception(PyErr);

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error {
            Error::Invalid { .. } => PyValueError::new_err(message),
            Error::Damaged { .. } => DamagedInputError::new_err(message),
            Error::Memory { .. } | Error::GpuMemory { .. } => PyMemoryError::new_err(message),
            Error::NoGpu { .. } | Error::Gpu { .. } => GpuError::new_err(message),
            Error::Io { name, cause, .. } => match cause.raw_os_error() {
                Some(number) => PyOSError::new_err((number, cause.to_string(), name)),
                None => io::Error::new(cause.kind(), message).into(),
            },
            // The first gives the type, so that it is caught as it would be alone.
            Error::Several { mut errors, .. } => Python::attach(|py| {
                let first = Self::from(errors.remove(0)).0;
                errors.iter().for_each(|other| _ = first.add_note(py, other.to_string()));
                first
            }),
            _ => PyRuntimeError::new_err(message),
        })
    }
}

pub(crate) fn invalid(reason: impl Into<String>) -> Exception {
    PyValueError::new_err(reason.into()).into()
}
