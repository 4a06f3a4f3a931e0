//! The choice between the fast kernels and the classic methods.

use std::fmt::Display;

use crate::align::Metric;
use crate::engine::Schedule;
use crate::names::names;
use crate::{Device, Engine, Result};

/// The method that fills the matrix. All give the same results.
///
/// It parses from and prints as `auto`, `needleman-wunsch` or `masek-paterson`.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Algorithm};
///
/// let aligner = Aligner::builder().algorithm(Algorithm::MasekPaterson).build()?;
/// assert_eq!(aligner.distance(&Engine::auto(), "kitten", "sitting")?, Some(3));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// The fastest, on any device.
    #[default]
    Auto,
    /// The plain dynamic program, on the CPU and in global mode. An alignment takes two bits for
    /// each cell of the matrix, and is refused when that exceeds the engine's memory.
    NeedlemanWunsch,
    /// Table look-ups for blocks of cells, also known as the Four Russians' method, on the CPU and
    /// in global mode. An alignment takes two bytes for nine cells, or is refused likewise.
    MasekPaterson,
}

names!(
    Algorithm,
    "algorithm",
    Auto = "auto",
    NeedlemanWunsch = "needleman-wunsch",
    MasekPaterson = "masek-paterson",
);

impl Algorithm {
    pub(crate) fn schedule(self, engine: &Engine, metric: Metric) -> Result<Schedule<'_>> {
        let on_cpu: &dyn Display = match (self, metric) {
            (Self::Auto, Metric::Levenshtein) => return Schedule::new(engine, engine.threads()),
            (Self::Auto, _) => &metric,
            _ => &self,
        };
        if matches!(engine.device(), Device::Cuda(_)) {
            engine.monitor().note(&format!("{on_cpu} runs on the CPU"));
        }
        Ok(Schedule::on_cpu(engine, engine.threads()))
    }
}
