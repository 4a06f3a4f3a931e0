//! The whole matrix of all pairs, whose cells the blocks write straight into place.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cost::{Block, Cost};
use super::pairing::Pairs;
use super::select::Criteria;
use super::tiling::{foresee, grid};
use super::workers::Workers;
use crate::align::Report;
use crate::engine::Schedule;
use crate::engine::memory::in_huge_pages;
use crate::{Column, Error, Result};

/// A row for each query. It is left on a GPU if the letters of either side are there.
pub(in crate::align) fn matrix<C: Cost>(
    cost: &C,
    criteria: Criteria,
    schedule: &Schedule<'_>,
    pairs: &Pairs<'_>,
    report: Report<'_>,
) -> Result<Column<C::Cell>> {
    cost.check(pairs, true)?;
    let (engine, Pairs { targets, queries, .. }) = (schedule.engine(), pairs);
    let all = pairs.sides(0..targets.len(), 0..queries.len(), criteria.strands);
    if let Some(matrix) = cost.resident_matrix(engine, all, criteria.bound)? {
        report(1.0);
        return Ok(Column::resident(matrix));
    }

    let workers = Workers::new(schedule, cost.most_workers(engine, pairs, false));
    let cells = targets.len().saturating_mul(queries.len());
    let mut matrix =
        bytemuck::try_zeroed_vec::<C::Cell>(cells).map(in_huge_pages).map_err(|()| {
            let reason = format!(
                "a matrix of {} by {} pairs does not fit in memory",
                queries.len(),
                targets.len()
            );
            Error::Memory { reason }
        })?;
    foresee(&workers, cost, pairs, 0..queries.len());
    let (target_groups, query_groups) = grid::<C>(&workers, pairs, 0..queries.len(), 1, false);
    let (mut blocks, mut rest) = (Vec::new(), &mut matrix[..]);
    for queries in query_groups {
        let first = blocks.len();
        blocks.extend(
            target_groups.iter().map(|targets| (targets.clone(), queries.clone(), Vec::new())),
        );
        for _ in queries {
            for (targets, _, rows) in &mut blocks[first..] {
                rows.push(rest.split_off_mut(..targets.len()).expect("the blocks tile the matrix"));
            }
        }
    }
    let done = AtomicUsize::new(0);
    workers.each(blocks, |workers, (targets, queries, mut rows)| {
        let count = targets.len() * queries.len();
        let sides = pairs.sides(targets, queries, criteria.strands);
        let outputs = size_of::<C::Cell>() * count;
        cost.with_block(workers, sides, outputs, |block| block.fill(criteria, &mut rows))?;
        report((done.fetch_add(count, Relaxed) + count) as f64 / cells as f64);
        Ok(())
    })?;

    let Some(home) = pairs.resident() else { return Ok(matrix.into()) };
    let mut queue = home.gpu.queue()?;
    let matrix = queue.upload(&matrix)?;
    queue.finish().map(|()| Column::resident(matrix))
}
