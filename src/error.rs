//! The one error type of the library.

use std::io;

/// The result of anything in this crate that can fail.
///
/// ```
/// fn kmers_like(text: &str) -> lanework::Result<lanework::count::Kmers> {
///     lanework::count::Kmers::new(text.len() as u32)
/// }
/// assert!(kmers_like("").is_err());
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation gave no answer. Its message is complete, and fit to show to a user.
///
/// ```
/// use lanework::{Error, find::Finder};
///
/// let error = Finder::builder().build([""]).unwrap_err();
/// assert!(matches!(error, Error::Invalid { .. }));
/// assert_eq!(error.to_string(), "the pattern is empty");
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument, or a combination of them, that the operation cannot take.
    #[error("{reason}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong with it.
        reason: String,
    },

    /// The system could not open, read or write a file.
    #[error("{name}: {cause}")]
    #[non_exhaustive]
    Io {
        /// The file's path, or the name of a standard stream.
        name: String,
        /// What the system reported.
        cause: io::Error,
    },

    /// Input that breaks the rules of its format.
    #[error("{name}: {place}: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// The file's path, or the name of a standard stream.
        name: String,
        /// The line and record, or the byte, at which the damage shows.
        place: String,
        /// The rule that it breaks.
        cause: String,
    },

    /// The job needs more host memory than its engine allows.
    #[error("{reason}")]
    #[non_exhaustive]
    Memory {
        /// What did not fit.
        reason: String,
    },

    /// This machine has no NVIDIA driver, or no GPU.
    #[error("no usable GPU: {reason}")]
    #[non_exhaustive]
    NoGpu {
        /// What is missing.
        reason: String,
    },

    /// The GPU has too little free memory.
    #[error("cuda:{device} is out of memory while {action}")]
    #[non_exhaustive]
    GpuMemory {
        /// The GPU's number.
        device: usize,
        /// What needed the memory.
        action: String,
    },

    /// The GPU is there but cannot do the work.
    #[error("cuda:{device} cannot be used: {reason}")]
    #[non_exhaustive]
    Gpu {
        /// The GPU's number.
        device: usize,
        /// What it lacks, or what its driver reported.
        reason: String,
    },

    /// More than one input of a search could not be read. The message has a line for each.
    #[error("{}", Vec::from_iter(errors.iter().map(Self::to_string)).join("\n"))]
    #[non_exhaustive]
    Several {
        /// In the order of the inputs.
        errors: Vec<Error>,
    },

    /// The job was stopped by [`Monitor::cancel`](crate::Monitor::cancel).
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::Invalid { reason: reason.into() }
    }

    /// Fails with any errors that there are.
    #[cfg(feature = "files")]
    pub(crate) fn of_all(mut errors: Vec<Self>) -> Result<()> {
        if errors.len() > 1 {
            Err(Self::Several { errors })
        } else {
            errors.pop().map_or(Ok(()), Err)
        }
    }
}
