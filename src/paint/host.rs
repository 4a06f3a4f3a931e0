//! An image in host memory, painted in bands of rows by either device.

use std::ops::Range;

use super::image::{Shape, around};
use super::types::Rule;
use super::{cpu, cuda};
use crate::engine::Schedule;
use crate::engine::cuda::Queue;
use crate::engine::memory::zeroed;
use crate::{Engine, Result, Stage};

/// A band starts by adding up a window's rows. At this many radii, that is about 2% of its work.
const BAND_RADII: usize = 32;
/// The threads' histograms may take this, or as much as the image if that is more.
const HISTOGRAM_BYTES: usize = 48 << 20;

pub(super) fn paint(
    engine: &Engine,
    rule: &Rule,
    shape: Shape,
    pixels: &[u8],
    advance: impl Fn(u64) + Sync,
) -> Result<Vec<u8>> {
    let row_bytes = shape.row_bytes();
    let total = row_bytes * shape.height;
    if total == 0 {
        return engine.monitor().check().map(|()| Vec::new());
    }
    let room = engine.memory().min(HISTOGRAM_BYTES.max(total));
    let threads = engine.threads().min(room / cpu::working_bytes(rule, shape)).max(1);
    let schedule = Schedule::new(engine, threads)?;
    let least_band = (BAND_RADII * rule.radius).min(shape.height.div_ceil(threads));
    let band = least_band.max(schedule.chunk_size(0) / row_bytes).min(shape.height);

    let mut painting = zeroed(total);
    let bands = painting.chunks_mut(band * row_bytes).enumerate();
    engine.share_out(threads, bands, |(index, painted), (): &mut ()| {
        let (rows, bytes) =
            (index * band..shape.height.min((index + 1) * band), painted.len() as u64);
        schedule.reached(rows.end as u64, shape.height as u64);
        schedule.either(bytes, |queue| {
            let Some(queue) = queue else {
                cpu::paint(engine.level(), rule, shape, pixels, rows.clone(), painted);
                return Ok(());
            };
            on_gpu(engine, queue, rule, shape, pixels, &rows)
                .map(|band| painted.copy_from_slice(&band))
        })?;
        advance(bytes);
        Ok(())
    })?;
    Ok(painting)
}

/// Sends the rows that the band's windows reach, as an image of their own.
fn on_gpu(
    engine: &Engine,
    queue: &mut Queue,
    rule: &Rule,
    shape: Shape,
    pixels: &[u8],
    rows: &Range<usize>,
) -> Result<Vec<u8>> {
    let (monitor, reached) = (engine.monitor(), around(rows, rule.radius, shape.height));
    let bytes = reached.start * shape.stride..(reached.end - 1) * shape.stride + shape.row_bytes();
    let copy = monitor.time(Stage::Transfer, || {
        let copy = queue.upload(&pixels[bytes])?;
        queue.finish().map(|()| copy)
    })?;
    let painted = monitor.time(Stage::Kernel, || {
        let rows = rows.start - reached.start..rows.end - reached.start;
        let shape = Shape { height: reached.len(), ..shape };
        let painted = cuda::paint(queue, rule, shape, copy.span(), rows)?;
        queue.finish().map(|()| painted)
    })?;
    monitor.time(Stage::Transfer, || queue.download(painted.span()))
}
