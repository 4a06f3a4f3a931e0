//! Some targets and some queries, coded together and given to one solver.
//!
//! What is the same on every device happens here: empty sequences, the limits that lengths set, and
//! the choice between the dense kernel and single pairs.

use std::ops::Range;
use std::sync::Arc;

use super::planes::Stretch;
use super::task::{Answer, Answers, LIMIT_GROWTH, LONGEST_SELECTED, Solver, Task};
use crate::Result;
use crate::align::cigar::pack;
use crate::align::metric::{Measure, similarity};
use crate::align::pairs::{Block, Candidate, Criteria, FAR, Row, Selection, best_costs};
use crate::align::results::Path;
use crate::align::{Found, Mode, Operation};

/// The pairs of a cross that are solved one by one at a time, which bounds their memory.
const TASKS_AT_ONCE: usize = 1 << 14;

pub(crate) struct EditBlock<'a> {
    pub(super) mode: Mode,
    pub(super) measure: Measure,
    pub(super) solver: &'a mut dyn Solver,
    pub(super) targets: &'a [Stretch],
    /// For each strand that is tried, the forward one first.
    pub(super) queries: &'a [Vec<Stretch>],
}

/// What a matrix holds for a distance above the bound.
pub(super) fn above(bound: usize) -> u32 {
    u32::try_from(bound.saturating_add(1)).unwrap_or(u32::MAX)
}

impl Block for EditBlock<'_> {
    type Cell = u32;

    fn costs(
        &mut self,
        candidates: impl ExactSizeIterator<Item = Candidate>,
    ) -> Result<Vec<Option<usize>>> {
        let answers = self.answer(candidates, false)?.list;
        Ok(answers.iter().map(|answer| answer.as_ref().map(|answer| answer.distance)).collect())
    }

    fn paths(
        &mut self,
        candidates: impl ExactSizeIterator<Item = Candidate> + Clone,
    ) -> Result<Vec<Option<(usize, Path)>>> {
        let Answers { list, edits } = self.answer(candidates.clone(), true)?;
        let edits = Arc::new(edits.unwrap_or_default());
        let path = |(pair, answer): (Candidate, Option<Answer>)| {
            let Answer { distance, start, end, edits: own } = answer?;
            let query = 0..self.queries[usize::from(pair.strand)][pair.query].len;
            Some((
                distance,
                Path { target: start..end, query, query_tail: 0, edits: Arc::clone(&edits), own },
            ))
        };
        Ok(candidates.zip(list).map(path).collect())
    }

    fn trial_bound(&self, target: usize, query: usize, round: u32) -> usize {
        let (target, query) = (self.targets[target].len, self.queries[0][query].len);
        let more = 2 * LIMIT_GROWTH.pow(round) * (query.isqrt() + 1);
        let bound = self.mode.cost_range(target, query).0 + more;
        if bound < self.measure.most_edits(target, query) { bound } else { usize::MAX }
    }

    fn scale(&self, target: usize, query: usize) -> u32 {
        self.measure.scale(self.targets[target].len, self.queries[0][query].len)
    }

    fn survivors(&mut self, selection: &Selection<'_>) -> Result<Vec<Found>> {
        if let Some(survivors) = self.selected(selection)? {
            return Ok(survivors);
        }
        let Self { measure, targets, queries, .. } = *self;
        let (mut survivors, mut similar, mut has_room) = (Vec::new(), Vec::new(), true);
        self.cross(selection.criteria, &|query| selection.partners(query), &mut |row| {
            let Some(least) = measure.similarity.filter(|_| has_room) else {
                return has_room = has_room && selection.scan(row, &mut survivors);
            };
            similar.clear();
            for target in selection.partners(row.query).into_iter().flatten() {
                let (cost, scale) = (
                    row.costs[target] as usize,
                    measure.scale(targets[target].len, queries[0][row.query].len),
                );
                if cost <= selection.criteria.bound.min(scale as usize)
                    && similarity(cost, scale) >= least
                {
                    let strand = selection.criteria.strands[usize::from(row.strands[target])];
                    similar.push(Found {
                        target,
                        query: row.query,
                        cost,
                        strand,
                        is_primary: false,
                        scale,
                    });
                }
            }
            has_room = selection.keep(&mut similar, &mut survivors);
        })?;
        Ok(survivors)
    }

    fn fill(&mut self, criteria: Criteria, rows: &mut [&mut [u32]]) -> Result<()> {
        let (width, most) = (self.targets.len(), above(criteria.bound));
        self.cross(criteria, &|_| [0..width, 0..0], &mut |row| {
            rows[row.query].copy_from_slice(row.costs);
            if most < u32::MAX {
                rows[row.query].iter_mut().for_each(|cell| *cell = most.min(*cell));
            }
        })
    }
}

impl EditBlock<'_> {
    /// The survivors, if the solver selects in its kernel. The few pairs that are too long for that are listed.
    fn selected(&mut self, selection: &Selection<'_>) -> Result<Option<Vec<Found>>> {
        /// Beyond one long sequence in so many, whole rows are faster.
        const RARITY: usize = 64;

        let (criteria, sides) = (selection.criteria, [self.targets, &self.queries[0]]);
        if self.mode != Mode::Global || self.queries.len() > 1 {
            return Ok(None);
        }
        let long = sides.map(|side| {
            Vec::from_iter((0..side.len()).filter(|&at| side[at].len > LONGEST_SELECTED))
        });
        if long.iter().zip(sides).any(|(long, all)| long.len() > 1 + all.len() / RARITY) {
            return Ok(None);
        }
        let Some(mut chosen) = self.solver.select(self.measure, sides, selection)? else {
            return Ok(None);
        };
        chosen.sort_unstable_by_key(|&[query, ..]| query);

        let (mut chosen, mut survivors, mut next) = (&chosen[..], Vec::new(), 0);
        while next < sides[1].len() {
            let mut listed = Vec::new();
            while next < sides[1].len() && listed.len() < TASKS_AT_ONCE {
                let partners = selection.partners(next);
                let is_partner =
                    |target: &&usize| partners.iter().any(|some| some.contains(target));
                match sides[1][next].len > LONGEST_SELECTED {
                    true => {
                        listed.extend(partners.into_iter().flatten().map(|target| (target, next)))
                    }
                    false => listed
                        .extend(long[0].iter().filter(is_partner).map(|&target| (target, next))),
                }
                next += 1;
            }
            let costs = best_costs(self, criteria, &listed)?.0;
            let listed = listed
                .into_iter()
                .zip(costs)
                .filter_map(|((target, query), cost)| Some([query, target, cost?]));
            let own = chosen.partition_point(|&[query, ..]| (query as usize) < next);
            let own = chosen
                .split_off(..own)
                .unwrap_or_default()
                .iter()
                .map(|pair| pair.map(|count| count as usize));
            let mut pairs = Vec::from_iter(own.chain(listed).map(|[query, target, cost]| {
                let (strand, scale) = (criteria.strands[0], self.scale(target, query));
                Found { target, query, cost, strand, is_primary: false, scale }
            }));
            pairs.sort_by_key(|pair| pair.query);
            if !pairs
                .chunk_by_mut(|a, b| a.query == b.query)
                .all(|own| selection.keep(own, &mut survivors))
            {
                break;
            }
        }
        Ok(Some(survivors))
    }

    fn answer(
        &mut self,
        pairs: impl ExactSizeIterator<Item = Candidate>,
        traces: bool,
    ) -> Result<Answers> {
        let Self { mode, measure, targets, queries, .. } = *self;
        let mut answers = Answers { list: vec![None; pairs.len()], edits: traces.then(Vec::new) };
        let mut tasks = Vec::with_capacity(pairs.len());
        for (id, Candidate { target, query, strand, bound }) in pairs.enumerate() {
            let (mut target, query) = (targets[target], queries[usize::from(strand)][query]);
            let (least, most) = mode.cost_range(target.len, query.len);
            let allowed =
                if mode == Mode::Global { measure.most_edits(target.len, query.len) } else { most };
            let Some(limit) = bound.map(|bound| bound.min(allowed)).filter(|&limit| limit >= least)
            else {
                continue;
            };
            if mode == Mode::Prefix {
                target.len = target.len.min(query.len + limit);
            }
            if target.len > 0 && query.len > 0 {
                let task = Task { id, target, query, limit, width: 0 };
                tasks.push(Task { width: task.first_width(mode), ..task });
                continue;
            }
            let gap = if query.len > 0 { Operation::Insertion } else { Operation::Deletion };
            let edits = answers.edits.as_mut().map(|edits| pack([(gap, most)], edits));
            let end = if mode == Mode::Global { target.len } else { 0 };
            answers.list[id] =
                Some(Answer { edits: edits.unwrap_or_default(), ..Answer::new(most, end) });
        }
        self.solver.solve(tasks, &mut answers)?;
        Ok(answers)
    }

    /// Gives `take` a row for each query in turn. `partners` names the targets that it must hold.
    /// A distance above the bound is either exact or [`FAR`].
    fn cross(
        &mut self,
        criteria: Criteria,
        partners: &dyn Fn(usize) -> [Range<usize>; 2],
        take: &mut dyn FnMut(Row<'_>),
    ) -> Result<()> {
        let (targets, queries) = (self.targets, self.queries);
        let longest = self.solver.dense(targets.len()).map(|dense| dense.longest_target());
        let is_long = |target: &usize| longest.is_none_or(|most| targets[*target].len > most);
        let long_targets: Vec<usize> = (0..targets.len()).filter(is_long).collect();
        let short = targets.len() - long_targets.len();
        let longest_query =
            self.solver.dense(targets.len()).map_or(0, |dense| dense.longest_query(short));
        let emptied =
            |sequence: &Stretch, most| if sequence.len > most { Stretch::EMPTY } else { *sequence };
        let short_targets: Vec<Stretch> =
            targets.iter().map(|t| emptied(t, longest.unwrap_or(0))).collect();

        let (mut distances, mut strands) = (vec![FAR; targets.len()], vec![0; targets.len()]);
        let mut next = 0;
        while next < queries[0].len() {
            // The pairs that the dense kernel cannot take come first, and are laid over its rows.
            let (first, mut pairs) = (next, Vec::new());
            while next < queries[0].len() && pairs.len() < TASKS_AT_ONCE {
                let partners = partners(next);
                if queries[0][next].len > longest_query {
                    pairs.extend(partners.into_iter().flatten().map(|target| (target, next)));
                } else {
                    let is_partner =
                        |target: &&usize| partners.iter().any(|some| some.contains(target));
                    pairs.extend(
                        long_targets.iter().filter(is_partner).map(|&target| (target, next)),
                    );
                }
                next += 1;
            }
            let (costs, nearer) = best_costs(self, criteria, &pairs)?;
            let mut patches = pairs.iter().zip(costs).zip(nearer).peekable();
            let mut rows = 0;
            let mut add_strand = |row: &[u32]| {
                let (query, strand) = (first + rows / queries.len(), rows % queries.len());
                rows += 1;
                let is_own = |patch: &((&(usize, usize), _), _)| patch.0.0.1 == query;
                if queries.len() == 1 && !patches.peek().is_some_and(is_own) {
                    return take(Row { query, costs: row, strands: &strands });
                }
                for ((best, nearer), &distance) in distances.iter_mut().zip(&mut strands).zip(row) {
                    if strand == 0 || distance < *best {
                        (*best, *nearer) = (distance, strand as u8);
                    }
                }
                if strand + 1 == queries.len() {
                    while let Some(((&(target, _), cost), nearer)) = patches.next_if(is_own) {
                        distances[target] = cost.map_or(FAR, |cost| cost as u32);
                        strands[target] = nearer;
                    }
                    take(Row { query, costs: &distances, strands: &strands });
                }
            };
            let on_strands =
                (first..next).flat_map(|query| queries.iter().map(move |strand| strand[query]));
            let short_queries: Vec<Stretch> =
                on_strands.map(|q| emptied(&q, longest_query)).collect();
            match self.solver.dense(targets.len()).filter(|_| long_targets.len() < targets.len()) {
                Some(dense) => dense.rows(&short_targets, &short_queries, &mut add_strand)?,
                None => {
                    let far = vec![FAR; targets.len()];
                    short_queries.iter().for_each(|_| add_strand(&far));
                }
            }
        }
        Ok(())
    }
}
