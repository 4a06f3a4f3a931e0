//! The choice between the CPU and a GPU.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// The device that an [`Engine`](crate::Engine) gives host data to.
///
/// It parses from and prints as `auto`, `cpu`, `cuda` or `cuda:N`.
///
/// ```
/// assert_eq!("cuda:1".parse::<lanework::Device>()?, lanework::Device::Cuda(1));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// The CPU, handing over to [a GPU](crate::EngineBuilder::auto_gpu) only once that is projected to finish sooner.
    #[default]
    Auto,
    /// The CPU alone. The GPU driver is never loaded.
    Cpu,
    /// The NVIDIA GPU with this number.
    Cuda(usize),
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.to_ascii_lowercase();
        match name.as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            _ => name
                .strip_prefix("cuda:")
                .and_then(|number| number.parse().ok())
                .map(Self::Cuda)
                .ok_or_else(|| Error::invalid("the device must be auto, cpu, cuda or cuda:N")),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(number) => write!(f, "cuda:{number}"),
        }
    }
}
