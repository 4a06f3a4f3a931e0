//! The CUDA driver, loaded at run time, and the GPUs that it offers.
//!
//! A GPU is started once and lives as long as the process, in its primary context, which is the
//! one that other libraries use too. Work goes through a [`Queue`].

pub(crate) mod buffer;
mod driver;
pub(crate) mod gpu;
pub(crate) mod info;
pub(crate) mod queue;
pub(crate) mod resident;
mod stream;

pub(crate) use buffer::{Buffer, Span, Text, TileCounts, Values};
pub(crate) use gpu::Module;
pub(crate) use queue::{Grid, PerGpu, Queue};
pub(crate) use resident::Resident;

/// The [`Module`] in `ptx/NAME.ptx`.
macro_rules! module {
    ($name:literal) => {
        $crate::engine::cuda::Module {
            name: $name,
            ptx: concat!(
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $name, ".ptx")),
                "\0"
            ),
        }
    };
}
pub(crate) use module;
