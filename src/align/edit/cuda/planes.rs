//! Bit planes in device memory: copied from the host's, or coded there from resident letters.

use super::kernels::MODULE;
use crate::align::coding::Coding;
use crate::align::edit::planes::{self as host, MARGIN, Stretch, SymbolSummary, lay_out, mirror};
use crate::align::edit::task::Task;
use crate::align::layout::{MOST_PLANES, THREADS};
use crate::align::pairs::Sides;
use crate::alphabet::COMPLEMENTS;
use crate::engine::Place;
use crate::engine::cuda::{Buffer, Grid, Queue};
use crate::{Alphabet, Result, count};

pub(in crate::align::edit) struct Planes {
    words: Buffer<u64>,
    pub(super) count: usize,
}

/// The planes as kernels see them, which count in words of 32 bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct PlanesView {
    words: u64,
    stride: u64,
    count: u32,
}

#[repr(C)]
struct EncodeArgs {
    letters: u64,
    len: u64,
    symbols: u64,
    words: u64,
    stride: u64,
    bits: u32,
    is_reversed: u32,
}

impl Planes {
    /// Whether the sequence lies in the planes with a margin on either side, as kernels require.
    pub(super) fn holds(&self, sequence: Stretch) -> bool {
        let end = (64 * self.words.span().len() / self.count).saturating_sub(MARGIN);
        (MARGIN..=end).contains(&sequence.start) && sequence.len <= end - sequence.start
    }

    /// Whether both sequences do, and neither is empty.
    pub(super) fn holds_task(&self, task: &Task) -> bool {
        [task.target, task.query].into_iter().all(|one| one.len > 0 && self.holds(one))
    }

    pub(super) fn view(&self) -> PlanesView {
        assert!((2..=MOST_PLANES as usize).contains(&self.count));
        let stride = (2 * self.words.span().len() / self.count) as u64;
        PlanesView { words: self.words.address(), stride, count: self.count as u32 }
    }
}

pub(in crate::align::edit) fn upload(queue: &mut Queue, planes: &host::Planes) -> Result<Planes> {
    Ok(Planes { words: queue.upload(&planes.words)?, count: planes.count })
}

/// The planes, and where the targets and each strand of the queries lie in them. `None` for text
/// that is not ASCII, which the host decodes.
pub(in crate::align::edit) fn encode(
    queue: &mut Queue,
    coding: Coding,
    Sides { targets, queries, strands }: Sides<'_>,
) -> Result<Option<(Planes, Vec<Vec<Stretch>>)>> {
    let (sides, mut copies) = ([targets, queries], [None, None]);
    let mut letters = Vec::new();
    for (side, copy) in sides.iter().zip(&mut copies) {
        letters.push(match side.letters.0 {
            Place::Host(letters) => Buffer::span(copy.insert(queue.upload(letters)?)),
            Place::Device(resident) => queue.adopt(resident)?,
        });
    }

    let strands = strands.iter().map(|&strand| (1, strand < 0));
    let parts: Vec<(usize, bool)> = [(0, false)].into_iter().chain(strands).collect();
    let symbol = |byte: u8, is_reversed: bool| {
        coding.symbol(if is_reversed { COMPLEMENTS[usize::from(byte)] } else { byte })
    };
    let mut symbols = Vec::new();
    for &(side, is_reversed) in &parts {
        let counts = count::cuda::bytes(queue, letters[side], false)?;
        let bytes =
            (0..=u8::MAX).zip(queue.download(counts.span())?).filter(|&(_, count)| count > 0);
        symbols.extend(bytes.map(|(byte, _)| u32::from(symbol(byte, is_reversed))));
    }
    let summary = SymbolSummary::of(symbols.into_iter());
    if coding.alphabet == Alphabet::Text && !summary.is_ascii() {
        return Ok(None);
    }

    let (starts, stride) = lay_out(parts.iter().map(|&(side, _)| letters[side].len()));
    let count = summary.bits().count_ones() as usize;
    let planes = Planes { words: queue.zeroed(count * stride)?, count };
    let mut stretches = Vec::new();
    for ((side, is_reversed), start) in parts.into_iter().zip(starts) {
        let table: Vec<u8> = (0..=u8::MAX).map(|byte| symbol(byte, is_reversed)).collect();
        let symbols = queue.upload(&table)?;
        let args = EncodeArgs {
            letters: letters[side].address(),
            len: letters[side].len() as u64,
            symbols: symbols.address(),
            words: planes.words.address() + (start / 8) as u64,
            stride: planes.view().stride,
            bits: summary.bits(),
            is_reversed: is_reversed.into(),
        };
        let grid = Grid::new(letters[side].len().div_ceil(THREADS as usize), THREADS);
        // SAFETY: the kernel guards its reads of the letters, for which each plane has room.
        unsafe { queue.launch(&MODULE, c"encode", grid, &args) }?;
        let mut sequences = sides[side].stretches(start);
        if is_reversed {
            mirror(&mut sequences);
        }
        stretches.push(sequences);
    }
    Ok(Some((planes, stretches)))
}
