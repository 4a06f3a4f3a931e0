//! Some targets and some queries, coded together and given to one solver.
//!
//! What is the same on every device happens here: empty sequences, limits and strands.

use std::ops::Range;

use super::edits::pack;
use super::planes::Stretch;
use super::task::{Answer, Answers, LIMIT_GROWTH, Solver, Task};
use super::{Aligner, Mode, Operation};
use crate::{Alphabet, Result, Strands};

/// In a row of distances, a pair that is above the limit or was not asked for.
pub(super) const FAR: u32 = u32::MAX;

/// The longest query of a dense matrix. A longer one would keep one lane or thread too long.
pub(super) const LONGEST_DENSE_QUERY: usize = 1 << 14;
/// The pairs of a cross that are solved one by one at a time, which bounds their memory.
const TASKS_AT_ONCE: usize = 1 << 14;

pub(super) struct Block<'a> {
    pub(super) aligner: &'a Aligner,
    pub(super) solver: &'a mut dyn Solver,
    pub(super) targets: &'a [Stretch],
    /// For each strand that is tried, the forward one first.
    pub(super) queries: &'a [Vec<Stretch>],
}

/// One query's distance to each target, and the place of its nearer strand in [`Block::queries`].
pub(super) struct Row<'a> {
    pub(super) query: usize,
    pub(super) distances: &'a [u32],
    pub(super) strands: &'a [u8],
}

impl Aligner {
    /// How results name the strands that are tried.
    pub(super) fn strand_names(&self) -> &'static [i8] {
        match self.strands {
            _ if self.coding.alphabet != Alphabet::Dna => &[0],
            Strands::Forward => &[1],
            Strands::Reverse => &[-1],
            Strands::Both => &[1, -1],
        }
    }
}

impl Block<'_> {
    /// Answers each target, query and limit.
    pub(super) fn answer(
        &mut self,
        pairs: impl ExactSizeIterator<Item = (Stretch, Stretch, Option<usize>)>,
        traces: bool,
    ) -> Result<Answers> {
        let mode = self.aligner.mode;
        let mut answers = Answers { list: vec![None; pairs.len()], edits: traces.then(Vec::new) };
        let mut tasks = Vec::with_capacity(pairs.len());
        for (id, (mut target, query, limit)) in pairs.enumerate() {
            let (least, most) = mode.cost_range(target.len, query.len);
            let Some(limit) = limit.filter(|&limit| limit >= least) else { continue };
            let limit = limit.min(most);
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

    /// Answers each target and query by their numbers, and tells the place of the nearer strand.
    pub(super) fn pairs(
        &mut self,
        pairs: &[(usize, usize)],
        traces: bool,
    ) -> Result<(Answers, Vec<u8>)> {
        let (targets, queries) = (self.targets, self.queries);
        if let [queries] = queries {
            let limit = Some(self.aligner.limit);
            let tasks =
                pairs.iter().map(|&(target, query)| (targets[target], queries[query], limit));
            return Ok((self.answer(tasks, traces)?, vec![0; pairs.len()]));
        }
        let (list, strands) = self.both_strands(pairs)?;
        if !traces {
            return Ok((Answers { list, edits: None }, strands));
        }
        let tasks =
            pairs.iter().zip(&strands).zip(&list).map(|((&(target, query), &strand), answer)| {
                let limit = answer.as_ref().map(|answer| answer.distance);
                (targets[target], queries[usize::from(strand)][query], limit)
            });
        Ok((self.answer(tasks, true)?, strands))
    }

    /// The wrong strand is as far as an unrelated sequence, and as costly to measure. So both are
    /// tried under a limit that grows until one of them is within it.
    fn both_strands(&mut self, pairs: &[(usize, usize)]) -> Result<(Vec<Option<Answer>>, Vec<u8>)> {
        let Self { aligner, targets, queries, .. } = *self;
        let (mut list, mut strands) = (vec![None; pairs.len()], vec![0; pairs.len()]);
        let mut open: Vec<usize> = (0..pairs.len()).collect();
        let mut reach = 2;
        while !open.is_empty() {
            let limit = |(target, query): (usize, usize)| {
                let (target, query) = (targets[target].len, queries[0][query].len);
                let least = aligner.mode.cost_range(target, query).0;
                aligner.limit.min(least + reach * (query.isqrt() + 1))
            };
            let tasks = (0..2 * open.len()).map(|index| {
                let pair = pairs[open[index / 2]];
                (targets[pair.0], queries[index % 2][pair.1], Some(limit(pair)))
            });
            let answers = self.answer(tasks, false)?.list;
            for (&index, answers) in open.iter().zip(answers.chunks(2)) {
                let found = (0..)
                    .zip(answers)
                    .filter_map(|(strand, answer)| Some((strand, answer.clone()?)));
                if let Some((strand, answer)) = found.min_by_key(|(_, answer)| answer.distance) {
                    (strands[index], list[index]) = (strand, Some(answer));
                }
            }
            open.retain(|&index| list[index].is_none() && limit(pairs[index]) < aligner.limit);
            reach *= LIMIT_GROWTH;
        }
        Ok((list, strands))
    }

    /// Gives `take` a row for each query in turn. `partners` names the targets that it must hold.
    /// A distance above the limit is either exact or [`FAR`].
    pub(super) fn cross(
        &mut self,
        partners: &dyn Fn(usize) -> [Range<usize>; 2],
        take: &mut dyn FnMut(Row<'_>),
    ) -> Result<()> {
        let (targets, queries) = (self.targets, self.queries);
        let longest = self.solver.dense(targets.len()).map(|dense| dense.longest_target());
        let is_long = |target: &usize| longest.is_none_or(|most| targets[*target].len > most);
        let long_targets: Vec<usize> = (0..targets.len()).filter(is_long).collect();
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
                if queries[0][next].len > LONGEST_DENSE_QUERY {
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
            let (answers, nearer) = self.pairs(&pairs, false)?;
            let mut patches = pairs.iter().zip(answers.list).zip(nearer).peekable();
            let mut rows = 0;
            let mut add_strand = |row: &[u32]| {
                let (query, strand) = (first + rows / queries.len(), rows % queries.len());
                rows += 1;
                let is_own = |patch: &((&(usize, usize), _), _)| patch.0.0.1 == query;
                if queries.len() == 1 && !patches.peek().is_some_and(is_own) {
                    return take(Row { query, distances: row, strands: &strands });
                }
                for ((best, nearer), &distance) in distances.iter_mut().zip(&mut strands).zip(row) {
                    if strand == 0 || distance < *best {
                        (*best, *nearer) = (distance, strand as u8);
                    }
                }
                if strand + 1 == queries.len() {
                    while let Some(((&(target, _), answer), nearer)) = patches.next_if(is_own) {
                        distances[target] = answer.map_or(FAR, |answer| answer.distance as u32);
                        strands[target] = nearer;
                    }
                    take(Row { query, distances: &distances, strands: &strands });
                }
            };
            let on_strands =
                (first..next).flat_map(|query| queries.iter().map(move |strand| strand[query]));
            let short_queries: Vec<Stretch> =
                on_strands.map(|q| emptied(&q, LONGEST_DENSE_QUERY)).collect();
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
