//! BGZF blocks inflated on the GPU, by `kernel.cu`, whose parameters the structures here mirror.

mod layout;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};

use super::bgzf::{LEAST_BLOCK_BYTES, MOST_INFLATED_BYTES};
use crate::Result;
use crate::engine::cuda::{Buffer, Grid, Module, Queue, Span, module};
use layout::THREADS;

static MODULE: Module = module!("inflate");

/// A block's header has 16 bits for its size.
const MOST_BLOCK_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Member {
    packed_start: u64,
    inflated_start: u64,
    packed_len: u32,
    inflated_len: u32,
}

#[repr(C)]
struct InflateArgs {
    packed: u64,
    members: u64,
    inflated: u64,
    failures: u64,
}

/// The content of whole BGZF blocks that lie end to end, with every checksum and size verified.
/// `members` has the size of each, before and after. Waits for the queue once.
///
/// `None` says that some block is damaged or unusual, and leaves the verdict to the CPU's decoder,
/// which takes a little more. Whatever is accepted here, it accepts with the same content.
pub(crate) fn on_gpu(
    queue: &mut Queue,
    packed: Span<'_, u8>,
    members: &[(usize, usize)],
) -> Result<Option<Buffer<u8>>> {
    let (mut placed, mut packed_end, mut inflated_end) = (Vec::with_capacity(members.len()), 0, 0);
    for &(packed_len, inflated_len) in members {
        if !(LEAST_BLOCK_BYTES..=MOST_BLOCK_BYTES).contains(&packed_len)
            || inflated_len > MOST_INFLATED_BYTES
        {
            return Ok(None);
        }
        placed.push(Member {
            packed_start: packed_end as u64,
            inflated_start: inflated_end as u64,
            packed_len: packed_len as u32,
            inflated_len: inflated_len as u32,
        });
        (packed_end, inflated_end) = (packed_end + packed_len, inflated_end + inflated_len);
    }
    assert_eq!(packed_end, packed.len(), "the members must fill the packed bytes");

    let (placed, failures) = (queue.upload(&placed)?, queue.zeroed::<u32>(1)?);
    let inflated = queue.alloc(inflated_end)?;
    let args = InflateArgs {
        packed: packed.address(),
        members: placed.address(),
        inflated: inflated.address(),
        failures: failures.address(),
    };
    // SAFETY: whatever its bytes, each block of threads keeps to its member's part of the input and
    // of the output, and the parts lie within those.
    unsafe { queue.launch(&MODULE, c"inflate_members", Grid::new(members.len(), THREADS), &args) }?;
    Ok((queue.download(failures.span())? == [0]).then_some(inflated))
}
