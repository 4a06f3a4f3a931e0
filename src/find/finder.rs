//! What a [`Finder`] holds: a plan, and what each device has made of it.

use std::fmt;
use std::sync::Arc;

use super::parts::Reach;
use super::plan::pattern::Folding;
use super::plan::{LiteralPlan, SetPlan, literal};
use super::{cpu, cuda};

/// Compiled patterns, for any number of texts, engines and threads.
///
/// ```
/// use lanework::{Engine, find::Finder};
///
/// let (engine, finder) = (Engine::auto(), Finder::builder().build(["cat", "dog"])?);
/// assert_eq!(finder.count(&engine, "concatenate")?.to_host()?, [1, 0]);
/// assert_eq!(finder.find(&engine, "hot dog")?.starts().to_host()?, [4]);
/// # Ok::<(), lanework::Error>(())
/// ```
pub struct Finder {
    pub(super) patterns: usize,
    /// The strands that are searched, the forward one first.
    pub(super) strands: &'static [i8],
    /// What each pattern stands for, unless that is itself.
    pub(crate) owners: Vec<u32>,
    pub(crate) reach: Reach,
    /// Whether a hit may hold a line feed.
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    pub(crate) crosses_lines: bool,
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    pub(crate) has_palindrome: bool,
    pub(crate) algorithm: String,
    pub(super) case: Option<Case>,
    pub(super) method: Method,
}

impl Finder {
    pub(super) fn literal(plan: LiteralPlan, strands: &'static [i8]) -> Self {
        let (reach, plan) = (plan.reach(), Arc::new(plan));
        let cpu = plan.needles.iter().map(|needle| cpu::TwoWay::new(needle)).collect();
        let method =
            Method::Literal { cpu, cuda: cuda::LiteralSearch::new(Arc::clone(&plan)), plan };
        Self::of(method, 1, strands, reach, literal::ALGORITHM.to_owned())
    }

    pub(super) fn set(plan: SetPlan, strands: &'static [i8]) -> Self {
        let (patterns, reach) = (plan.needles.list.len() / strands.len(), plan.reach());
        let (algorithm, cpu, plan) =
            (plan.describe(), Box::new(cpu::Filters::new(&plan)), Arc::new(plan));
        let method = Method::Set { cpu, cuda: cuda::SetSearch::new(Arc::clone(&plan)), plan };
        Self::of(method, patterns, strands, reach, algorithm)
    }

    fn of(
        method: Method,
        patterns: usize,
        strands: &'static [i8],
        reach: Reach,
        algorithm: String,
    ) -> Self {
        let (owners, crosses_lines, has_palindrome, case) = Default::default();
        Self {
            patterns,
            strands,
            owners,
            reach,
            crosses_lines,
            has_palindrome,
            algorithm,
            case,
            method,
        }
    }

    /// The pattern and the strand of a [`Hit`](super::Hit)'s needle.
    #[inline(always)]
    pub(crate) fn source(&self, needle: u32) -> (usize, i8) {
        let second = self.strands.len() - 1;
        let pattern = needle as usize >> second;
        let owner = self.owners.get(pattern).map_or(pattern, |&owner| owner as usize);
        (owner, self.strands[needle as usize & second])
    }
}

impl fmt::Debug for Finder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { patterns, algorithm, .. } = self;
        f.debug_struct("Finder")
            .field("patterns", patterns)
            .field("algorithm", algorithm)
            .finish_non_exhaustive()
    }
}

/// How to rewrite the text first, where case is more than a bit.
pub(super) struct Case {
    pub(super) cpu: cpu::Folder,
    pub(super) cuda: cuda::Folder,
}

impl From<Folding> for Case {
    fn from(folding: Folding) -> Self {
        Self { cpu: cpu::Folder::new(&folding), cuda: cuda::Folder::new(folding) }
    }
}

pub(super) enum Method {
    Literal { plan: Arc<LiteralPlan>, cpu: Vec<cpu::TwoWay>, cuda: cuda::LiteralSearch },
    Set { plan: Arc<SetPlan>, cpu: Box<cpu::Filters>, cuda: cuda::SetSearch },
}
