//! An index of some targets under one limit: a tree for each of their lengths.

use std::ops::Range;

use super::tree::{Builder, MOST_EDITS, Node, Tree};
use crate::align::Metric;
use crate::align::metric::Measure;
use crate::align::strings::Strings;
use crate::{Engine, Result};

/// How far apart a pair may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Limit {
    pub(super) measure: Measure,
    pub(super) bound: usize,
}

impl Limit {
    /// The edits that are allowed between sequences of these lengths, unless those alone need more.
    #[inline]
    pub(super) fn edits(self, target: usize, query: usize) -> Option<usize> {
        Some(self.bound.min(self.measure.most_edits(target, query)))
            .filter(|&edits| edits >= target.abs_diff(query))
    }

    /// Those for a target beside any query, or more than there can be tables for.
    pub(super) fn most_edits(self, target: usize) -> usize {
        (target..=target + MOST_EDITS + 1)
            .map_while(|query| self.edits(target, query))
            .last()
            .unwrap_or(0)
    }
}

#[derive(Debug)]
pub(super) struct Forest {
    pub(super) limit: Limit,
    pub(super) is_text: bool,
    /// Whether the codes of any target stand for several letters.
    pub(super) is_lossy: bool,
    /// From the shortest targets up.
    pub(super) trees: Vec<Tree>,
}

/// The targets of an index, and how they are read.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    pub(super) strings: &'a Strings,
    pub(super) is_text: bool,
    /// The most of them that share a slot without further tables.
    pub(super) leaf: usize,
}

impl Targets<'_> {
    /// Runs `build` on the engine's threads, with so many bytes for tables.
    pub(super) fn build<T: Send>(
        self,
        engine: &Engine,
        metric: Metric,
        memory: usize,
        build: impl Fn(&Builder<'_>) -> T + Sync,
    ) -> Result<T> {
        let (Self { strings, is_text, leaf }, pool) = (self, engine.pool());
        let builder = Builder {
            engine,
            targets: strings,
            is_lossy: is_text && !strings.is_ascii(engine),
            has_swaps: metric == Metric::Osa,
            leaf,
            is_parallel: pool.is_some(),
            memory: (memory.min(isize::MAX as usize) as isize).into(),
        };
        let build = || build(&builder);
        let built = pool.map_or_else(build, |pool| pool.install(build));
        engine.monitor().check().map(|()| built)
    }
}

impl Forest {
    /// Its tables take about `memory` bytes at most.
    pub(super) fn new(
        engine: &Engine,
        targets: Targets<'_>,
        part: Range<usize>,
        limit: Limit,
        memory: usize,
    ) -> Result<Self> {
        targets.build(engine, limit.measure.metric, memory, |builder| {
            let trees = builder.by_length(part.clone(), |numbers, len| {
                builder.tree(numbers, len, limit.most_edits(len))
            });
            Self { limit, is_text: targets.is_text, is_lossy: builder.is_lossy, trees }
        })
    }

    /// What `--stats` calls it.
    pub(super) fn algorithm(&self) -> &'static str {
        let has_tables = self.trees.iter().any(|tree| matches!(tree.root(), Node::Tables(_)));
        if has_tables { "an index of pieces" } else { "bounds on lengths and letter counts" }
    }
}
