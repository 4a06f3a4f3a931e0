//! Targets that are indexed once, and then searched many times.

use std::sync::Arc;

use super::join::{Join, Prepared, suits};
use super::pairs::{Batches, Workers, stream};
use super::{Aligner, Distances, Pairs, Sequences};
use crate::{Engine, Error, Result};

/// A dictionary or a whitelist, in which queries find the targets that are within an [`Aligner`]'s limit.
///
/// The results are those of [`Aligner::distances`] on [`Pairs::all`]. It holds a copy of the targets, and
/// takes up to half of the engine's memory for its tables. Under a limit too loose for tables to help, it
/// compares every pair.
///
/// ```
/// use lanework::Engine;
/// use lanework::align::{Aligner, Index, Sequences};
///
/// let (engine, aligner) = (Engine::auto(), Aligner::builder().max_distance(2).build()?);
/// let index = Index::new(&engine, &aligner, &Sequences::from_iter(["receive", "relieve", "separate"]))?;
/// let near = index.distances(&engine, &Sequences::one("recieve"))?;
/// assert_eq!((near.targets().to_host()?, near.distances().to_host()?), (vec![0, 1], vec![2, 1]));
/// assert_eq!(index.nearest(&engine, &Sequences::one("seperate"), 1)?.targets().to_host()?, [2]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Index {
    aligner: Aligner,
    targets: Sequences<'static>,
    prepared: Arc<Prepared>,
}

impl Index {
    /// # Errors
    /// Unless the aligner has the global mode and the default algorithm, for 2^28 targets or one of that
    /// length, and when it is cancelled.
    pub fn new(engine: &Engine, aligner: &Aligner, targets: &Sequences<'_>) -> Result<Self> {
        aligner.check_joins(targets, "an index")?;
        let schedule = aligner.schedule(engine)?;
        let (workers, options) =
            (Workers::new(&schedule, usize::MAX), (aligner.cost, aligner.criteria));
        let prepared = Prepared::new(&workers, options, targets, usize::MAX, schedule.uses_gpu())?;
        prepared.dictionary.has_index(engine, true)?;
        Ok(Self {
            aligner: aligner.clone(),
            targets: targets.to_host()?,
            prepared: prepared.into(),
        })
    }

    /// Each query's targets within the limit, in their order.
    ///
    /// # Errors
    /// As [`Aligner::distances`].
    pub fn distances(&self, engine: &Engine, queries: &Sequences<'_>) -> Result<Distances> {
        self.search(engine, Pairs::all(&self.targets, queries))
    }

    /// Only each query's `count` nearest of those, the best first and ties by target.
    ///
    /// # Errors
    /// As [`Aligner::distances`].
    pub fn nearest(
        &self,
        engine: &Engine,
        queries: &Sequences<'_>,
        count: usize,
    ) -> Result<Distances> {
        self.search(engine, Pairs::all(&self.targets, queries).top(count))
    }

    fn search(&self, engine: &Engine, pairs: Pairs<'_>) -> Result<Distances> {
        let Aligner { cost, criteria } = self.aligner;
        let join = Join::new(cost, criteria, pairs, Some(Arc::clone(&self.prepared)));
        let batches = Batches::with_cost(cost, criteria, pairs)?.with_shortcut(join);
        let found = stream(batches, self.aligner.schedule(engine)?, pairs.bytes(), Batches::costs);
        Distances::new(found, 0, pairs.resident())
    }
}

impl Aligner {
    /// Refuses what a dictionary cannot hold. `what` needs one.
    pub(super) fn check_joins(&self, sequences: &Sequences<'_>, what: &str) -> Result<()> {
        if suits(self.cost, sequences) {
            return self.batches(Pairs::among(sequences)).map(drop);
        }
        Err(Error::invalid(format!(
            "{what} takes the global mode, the default algorithm, and fewer than 2^28 sequences, each below 256 MiB"
        )))
    }
}
