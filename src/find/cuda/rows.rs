//! The columns that users get, in device memory.

use crate::engine::cuda::{Buffer, Queue};
use crate::find::Hits;
use crate::{Column, Result};

/// The columns of [`Hits`] while kernels write them.
pub(super) struct Columns {
    pub(super) starts: Buffer<u64>,
    ends: Buffer<u64>,
    patterns: Buffer<u32>,
    errors: Buffer<u32>,
    pub(super) strands: Buffer<i8>,
}

#[repr(C)]
pub(super) struct Rows {
    starts: u64,
    ends: u64,
    patterns: u64,
    errors: u64,
    strands: u64,
    second_strand: u32,
    strand_of: [i8; 2],
}

impl Columns {
    pub(super) fn new(queue: &mut Queue, rows: usize) -> Result<Self> {
        Ok(Self {
            starts: queue.alloc(rows)?,
            ends: queue.alloc(rows)?,
            patterns: queue.alloc(rows)?,
            errors: queue.alloc(rows)?,
            strands: queue.alloc(rows)?,
        })
    }

    pub(super) fn rows(&self, searched: &[i8]) -> Rows {
        let (Self { starts, ends, patterns, errors, strands }, second) = (self, searched.len() - 1);
        Rows {
            starts: starts.address(),
            ends: ends.address(),
            patterns: patterns.address(),
            errors: errors.address(),
            strands: strands.address(),
            second_strand: second as u32,
            strand_of: [searched[0], searched[second]],
        }
    }
}

impl From<Columns> for Hits {
    fn from(columns: Columns) -> Self {
        Self {
            starts: Column::resident(columns.starts),
            ends: Column::resident(columns.ends),
            patterns: Column::resident(columns.patterns),
            errors: Column::resident(columns.errors),
            strands: Column::resident(columns.strands),
        }
    }
}
