//! FASTQ and BAM parsed on the GPU, by `kernel.cu` and `bam.cu`, whose parameters the structures
//! here mirror. Each is a module of its own, so that the driver compiles only the one that a file
//! needs.
//!
//! A batch starts and ends anywhere in a file. Only its [`Middle`] is parsed here, from a guessed
//! start. The caller gives the bytes before and after it to the CPU's parser, and the guess is
//! proved if that stands between two records where the middle starts.
//!
//! `None` says that the batch holds something unusual or too few records, and leaves all of it to
//! the CPU. So no fault is ever reported from here.

mod layout;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, module};
use layout::{NO_START, STRETCH_BYTES, THREADS, WARPS};

static FASTQ_MODULE: Module = module!("resident");
static BAM_MODULE: Module = module!("resident_bam");

/// The kernels' offsets have 32 bits, and need room to look past the end.
const MOST_BATCH_BYTES: usize = 1 << 31;

/// Whole and sound records, from near the start of a batch up to its last whole one, which is left
/// out.
pub(crate) struct Middle {
    pub(crate) bytes: Range<usize>,
    /// Those that gave a line feed and their letters.
    pub(crate) records: u64,
    /// The secondary and supplementary records of BAM, which gave nothing.
    pub(crate) skipped: u64,
    /// In bytes of the batch.
    pub(crate) longest_record: usize,
    /// Each read's letters behind a line feed.
    pub(crate) letters: Buffer<u8>,
}

/// Takes records of four lines that end in line feeds alone.
pub(crate) fn fastq(queue: &mut Queue, bytes: Span<'_, u8>) -> Result<Option<Middle>> {
    parse(queue, bytes, &FASTQ_MODULE)
}

/// Gives each primary record's read as it was sequenced.
pub(crate) fn bam(queue: &mut Queue, bytes: Span<'_, u8>) -> Result<Option<Middle>> {
    parse(queue, bytes, &BAM_MODULE)
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Batch {
    bytes: u64,
    len: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Walk {
    start: u32,
    end: u32,
    records: u32,
    skipped: u32,
    longest_record: u32,
    letters: u32,
    met_unusual: u32,
}

#[repr(C)]
struct WalkArgs {
    batch: Batch,
    walks: u64,
    stretches: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Piece {
    start: u32,
    end: u32,
    place: u32,
}

#[repr(C)]
struct CopyArgs {
    batch: Batch,
    pieces: u64,
    count: u32,
    letters: u64,
}

fn warps(count: usize) -> Grid {
    Grid::new(count.div_ceil(WARPS as usize), THREADS)
}

fn parse(queue: &mut Queue, bytes: Span<'_, u8>, module: &Module) -> Result<Option<Middle>> {
    if bytes.len() > MOST_BATCH_BYTES {
        return Ok(None);
    }
    let batch = Batch { bytes: bytes.address(), len: bytes.len() as u32 };
    let stretches = batch.len.div_ceil(STRETCH_BYTES);
    let walks = queue.alloc::<Walk>(stretches as usize)?;
    let args = WalkArgs { batch, walks: walks.address(), stretches };
    // SAFETY: the kernel reads within the batch, and writes a walk for each stretch.
    unsafe { queue.launch(module, c"walk_records", warps(stretches as usize), &args) }?;
    let Some(chain) = join(&queue.download(walks.span())?) else { return Ok(None) };

    let (mut pieces, mut place) = (Vec::with_capacity(chain.len()), 0);
    for walk in &chain {
        pieces.push(Piece { start: walk.start, end: walk.end, place });
        place += walk.letters;
    }
    let (pieces, letters) = (queue.upload(&pieces)?, queue.alloc(place as usize)?);
    let count = chain.len() as u32;
    let args = CopyArgs { batch, pieces: pieces.address(), count, letters: letters.address() };
    // SAFETY: the kernel reads the records that the first one did, and writes the letters that it
    // counted.
    unsafe { queue.launch(module, c"copy_letters", warps(chain.len()), &args) }?;
    queue.finish()?;
    Ok(Some(Middle {
        bytes: chain[0].start as usize..chain[chain.len() - 1].end as usize,
        records: chain.iter().map(|walk| u64::from(walk.records)).sum(),
        skipped: chain.iter().map(|walk| u64::from(walk.skipped)).sum(),
        longest_record: chain.iter().fold(0, |most, walk| most.max(walk.longest_record as usize)),
        letters,
    }))
}

/// The walks that lead from the first guess to the last whole record, if they do and take any
/// record. Those of stretches that lie inside a record are passed over, whatever they guessed.
fn join(walks: &[Walk]) -> Option<Vec<Walk>> {
    let first = walks.iter().find(|walk| walk.start != NO_START)?.start;
    let (mut chain, mut at) = (Vec::with_capacity(walks.len()), first);
    loop {
        let walk = walks[(at / STRETCH_BYTES) as usize];
        if walk.start != at || walk.met_unusual != 0 {
            return None;
        }
        chain.push(walk);
        if walk.end / STRETCH_BYTES == at / STRETCH_BYTES {
            return (walk.end > first).then_some(chain);
        }
        at = walk.end;
    }
}
