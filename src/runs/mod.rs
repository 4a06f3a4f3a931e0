//! Runs: of integers that follow each other by a step, of one value, and of one letter.
//!
//! A run is a stretch of an array that cannot be made longer. Runs come in the array's order, as
//! half-open ranges of indices, and an empty array has none. Differences are those of the true
//! integers, so they never wrap: 255 followed by 0 is a step of -255. Each operation reads its
//! input once.

pub(crate) mod cpu;
pub(crate) mod cuda;
mod encoding;
mod host;
mod layout;
#[cfg(test)]
pub(crate) mod reference;
#[cfg(test)]
mod tests;
mod types;

use std::ops::{Bound, RangeBounds, RangeInclusive};

pub use encoding::{Encoded, decode, encode};
pub(crate) use types::{ALGORITHM, Rule};

use crate::engine::Place;
use crate::{Column, Element, Engine, Error, Input, Result};
use cuda::MarkedRuns;

/// The runs in which each integer follows the one before by a certain difference.
///
/// The default is a step of 1.
///
/// ```
/// use lanework::{Engine, runs::Steps};
///
/// let (engine, values) = (Engine::auto(), [10, 11, 12, 15, 16, 19]);
/// let runs = Steps::exactly(1).find(&engine, &values)?;
/// assert_eq!((runs.starts().to_host()?, runs.ends().to_host()?), (vec![0, 3, 5], vec![3, 5, 6]));
/// assert_eq!(Steps::within(1..).find(&engine, &values)?.len(), 1);
/// assert_eq!(Steps::exactly(3).min_length(2).find(&engine, &values)?.starts().to_host()?, [2, 4]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Steps {
    pub(crate) steps: RangeInclusive<i128>,
    pub(crate) min_length: u64,
}

impl Default for Steps {
    fn default() -> Self {
        Self::exactly(1)
    }
}

impl Steps {
    /// Each value is the one before plus `step`.
    pub fn exactly(step: i128) -> Self {
        Self::within(step..=step)
    }

    /// Each value minus the one before lies in this range. So `1..` finds increasing stretches.
    pub fn within(steps: impl RangeBounds<i128>) -> Self {
        let inclusive = |bound: Bound<&i128>, inward: i128, unbounded| match bound {
            Bound::Included(&step) => step,
            Bound::Excluded(step) => step.saturating_add(inward),
            Bound::Unbounded => unbounded,
        };
        let steps = inclusive(steps.start_bound(), 1, i128::MIN)
            ..=inclusive(steps.end_bound(), -1, i128::MAX);
        Self { steps, min_length: 1 }
    }

    /// Leaves out runs of fewer values.
    pub fn min_length(mut self, values: u64) -> Self {
        self.min_length = values;
        self
    }

    /// The runs of `values`.
    ///
    /// # Errors
    /// When the range of steps is empty, the GPU fails, the input is on another device than the
    /// engine, or the job is cancelled.
    pub fn find<'a, T: Element>(
        &self,
        engine: &Engine,
        values: impl Into<Input<'a, T>>,
    ) -> Result<Ranges> {
        self.check()?;
        find(engine, &Rule::steps(self.steps.clone()), values.into(), self.min_length)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.steps.is_empty() {
            let (least, most) = (self.steps.start(), self.steps.end());
            return Err(Error::invalid(format!("no step lies from {least} up to {most}")));
        }
        Ok(())
    }
}

/// The runs of one letter in a sequence: homopolymers and assembly gaps.
///
/// Every byte is a letter, and by default the case of ASCII letters is ignored.
///
/// ```
/// use lanework::{Engine, runs::Letters};
///
/// let (engine, sequence) = (Engine::auto(), "GAaaaTNnC");
/// assert_eq!(Letters::any().min_length(2).find(&engine, sequence)?.starts().to_host()?, [1, 6]);
/// assert_eq!(Letters::of(b'N').find(&engine, sequence)?.ends().to_host()?, [8]);
/// let capitals = Letters::of(b'N').ignore_case(false);
/// assert_eq!(capitals.find(&engine, sequence)?.ends().to_host()?, [7]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Letters {
    only: Option<u8>,
    case_sensitive: bool,
    min_length: u64,
}

impl Letters {
    /// The runs of every letter.
    pub fn any() -> Self {
        Self::default()
    }

    /// The runs of this letter alone.
    pub fn of(letter: u8) -> Self {
        Self { only: Some(letter), ..Self::any() }
    }

    /// Whether a letter equals its other case, as it does by default.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.case_sensitive = !ignore;
        self
    }

    /// Leaves out runs of fewer letters.
    pub fn min_length(mut self, letters: u64) -> Self {
        self.min_length = letters;
        self
    }

    /// The runs of `sequence`.
    ///
    /// # Errors
    /// When the GPU fails, the input is on another device than the engine, or the job is cancelled.
    pub fn find<'a>(&self, engine: &Engine, sequence: impl Into<Input<'a>>) -> Result<Ranges> {
        find(
            engine,
            &Rule::letters(self.only, self.case_sensitive),
            sequence.into(),
            self.min_length,
        )
    }
}

/// Half-open ranges as two columns, in the memory that held the input: of indices for [`Steps`]
/// and [`Letters`], and of missing values for [`gaps`].
///
/// Where each range starts at the end of the one before, the two columns share their memory.
///
/// ```
/// let runs = lanework::runs::Letters::any().find(&lanework::Engine::auto(), "AAT")?;
/// assert_eq!((runs.starts().to_host()?, runs.ends().to_host()?), (vec![0, 2], vec![2, 3]));
/// assert_eq!((runs.len(), runs.is_empty()), (2, false));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct Ranges<T: Element = u64> {
    starts: Column<T>,
    ends: Column<T>,
}

impl<T: Element> Ranges<T> {
    fn new([starts, ends]: [Column<T>; 2]) -> Self {
        Self { starts, ends }
    }

    fn between(bounds: &Column<T>) -> Self {
        Self::new([0..bounds.len() - 1, 1..bounds.len()].map(|range| bounds.share(range)))
    }

    /// The number of ranges.
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// The first of each range.
    pub fn starts(&self) -> &Column<T> {
        &self.starts
    }

    /// Just past the last of each range.
    pub fn ends(&self) -> &Column<T> {
        &self.ends
    }
}

fn find<T: Element>(
    engine: &Engine,
    rule: &Rule<T>,
    values: Input<'_, T>,
    least: u64,
) -> Result<Ranges> {
    engine.monitor().algorithm(ALGORITHM);
    let keeps_all = least <= 1 && rule.letter().is_none();
    match values.0 {
        Place::Host(values) if keeps_all => {
            Ok(Ranges::between(&host::bounds(engine, rule, values)?.into()))
        }
        Place::Host(values) => {
            Ok(Ranges::new(host::kept(engine, rule, values, least)?.map(Column::from)))
        }
        Place::Device(values) => engine.on_resident(values, |queue| {
            let runs = MarkedRuns::new(queue, rule, values.span, least)?;
            Ok(match keeps_all {
                true => Ranges::between(&Column::resident(runs.bounds(queue)?)),
                false => Ranges::new(runs.starts_and_ends(queue)?.map(Column::resident)),
            })
        }),
    }
}

/// The integers that are missing between sorted values, which may repeat.
///
/// # Errors
/// When a value is less than the one before it, and as [`Letters::find`].
///
/// ```
/// let gaps = lanework::runs::gaps(&lanework::Engine::auto(), &[-2, 0, 0, 1, 5])?;
/// assert_eq!((gaps.starts().to_host()?, gaps.ends().to_host()?), (vec![-1, 2], vec![0, 5]));
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn gaps<'a, T: Element>(engine: &Engine, values: impl Into<Input<'a, T>>) -> Result<Ranges<T>> {
    engine.monitor().algorithm(ALGORITHM);
    let rule = Rule::steps(0..=1);
    let (columns, fall) = match values.into().0 {
        Place::Device(values) => {
            let gaps = |queue: &mut _| MarkedRuns::new(queue, &rule, values.span, 1)?.gaps(queue);
            let (columns, fall) = engine.on_resident(values, gaps)?;
            (columns.map(Column::resident), fall)
        }
        Place::Host(values) => {
            let mut bounds = host::bounds(engine, &rule, values)?;
            bounds.pop();
            let falls = |&&end: &&u64| values[end as usize] < values[end as usize - 1];
            let after = |value: T| T::from_rank(value.rank().wrapping_add(1));
            let starts = host::column(engine, &bounds, |_, end| after(values[end - 1]))?;
            let ends = host::column(engine, &bounds, |_, end| values[end])?;
            ([starts.into(), ends.into()], bounds.iter().skip(1).find(falls).copied())
        }
    };
    match fall {
        None => Ok(Ranges::new(columns)),
        Some(index) => Err(Error::invalid(format!(
            "the value at index {index} is less than the one before; sort the values to find their gaps"
        ))),
    }
}
