//! The whole matrix of distances, which the blocks write straight into their places.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::batches::{check_crossed, grid};
use super::job::{Job, resident};
use super::{Algorithm, Aligner, Pairs, Report, cuda};
use crate::engine::Schedule;
use crate::engine::memory::in_huge_pages;
use crate::{Column, Error, Result};

pub(super) fn fill(
    aligner: &Aligner,
    schedule: &Schedule<'_>,
    pairs: &Pairs<'_>,
    report: Report<'_>,
) -> Result<Column<u32>> {
    check_crossed(pairs)?;
    let (engine, Pairs { targets, queries, .. }) = (schedule.engine(), pairs);
    let job = Job::new(aligner, schedule, pairs, false);
    let cells = targets.len().saturating_mul(queries.len());
    let most = u32::try_from(aligner.limit.saturating_add(1)).unwrap_or(u32::MAX);
    let home = resident([targets.letters(), queries.letters()]);
    if let Some(home) = home.filter(|_| aligner.algorithm == Algorithm::Auto) {
        let parts = [targets.part(0..targets.len()), queries.part(0..queries.len())];
        let bytes = (parts[0].letters.len() + parts[1].letters.len()) as u64;
        let dense = engine.beside(home, bytes, |queue| {
            cuda::matrix(engine.monitor(), queue, aligner, parts, most)
        })?;
        if let Some(matrix) = dense {
            report(1.0);
            return Ok(Column::resident(matrix));
        }
    }

    let mut matrix = bytemuck::try_zeroed_vec::<u32>(cells).map(in_huge_pages).map_err(|()| {
        let reason = format!(
            "a matrix of {} by {} distances does not fit in memory",
            queries.len(),
            targets.len()
        );
        Error::Memory { reason }
    })?;
    let (shelves, panels) = grid(&job, pairs, 0..queries.len(), 1);
    let (mut blocks, mut rest) = (Vec::new(), &mut matrix[..]);
    for panel in panels {
        let first = blocks.len();
        blocks.extend(shelves.iter().map(|shelf| (shelf.clone(), panel.clone(), Vec::new())));
        for _ in panel {
            for (shelf, _, rows) in &mut blocks[first..] {
                rows.push(rest.split_off_mut(..shelf.len()).expect("the blocks tile the matrix"));
            }
        }
    }
    let done = AtomicUsize::new(0);
    job.each(blocks, |job, (shelf, panel, mut rows)| {
        let (width, count) = (shelf.len(), shelf.len() * panel.len());
        job.with_block(
            [targets.part(shelf), queries.part(panel)],
            size_of::<u32>() * count,
            |block| {
                block.cross(&|_| [0..width, 0..0], &mut |row| {
                    rows[row.query].copy_from_slice(row.distances);
                    if most < u32::MAX {
                        rows[row.query].iter_mut().for_each(|cell| *cell = most.min(*cell));
                    }
                })
            },
        )?;
        report((done.fetch_add(count, Relaxed) + count) as f64 / cells as f64);
        Ok(())
    })?;

    let Some(home) = home else { return Ok(matrix.into()) };
    let mut queue = home.gpu.queue()?;
    let matrix = queue.upload(&matrix)?;
    queue.finish().map(|()| Column::resident(matrix))
}
