//! The second step of a search on a GPU: launches the filters, which hand their candidates to a
//! [`Verifier`].
//!
//! Each kernel guards its reads of the text, follows tables that lead only to their own entries,
//! and stays within the verifier's buffers.

use super::launch::{SETS_MODULE, Uploads, thread_for};
use super::verify::Verifier;
use crate::Result;
use crate::engine::cuda::{Grid, Queue};
use crate::find::layout::*;
use crate::find::plan::{Automaton, Kmers, PatternGroup, Seeds, SetPlan, groups};

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct AutomatonTable {
    classes: u64,
    rows: u64,
    links: u64,
    labels: u64,
    keys: u64,
    origins: u64,
    pub(super) shorter: u64,
    shortest: u64,
    depth: u64,
    segment: u64,
    states_with_rows: u32,
    width: u32,
}

impl AutomatonTable {
    fn new(up: &mut Uploads<'_>, automaton: &Automaton) -> Result<Self> {
        Ok(Self {
            classes: up.address(&automaton.classes)?,
            rows: up.address(&automaton.rows)?,
            links: up.address(&automaton.links)?,
            labels: up.address(&automaton.labels)?,
            keys: up.address(&automaton.keys)?,
            origins: up.address_if_any(&automaton.origins)?,
            shorter: up.address(&automaton.shorter)?,
            shortest: up.address(&automaton.shortest)?,
            depth: automaton.depth.next_multiple_of(16) as u64,
            segment: 0,
            states_with_rows: (automaton.rows.len() / automaton.width) as u32,
            width: automaton.width as u32,
        })
    }
}

#[repr(C)]
struct AutomatonArgs {
    verifier: Verifier,
    automaton: AutomatonTable,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct SeedTable {
    filter: u64,
    buckets: u64,
    seeds: u64,
    len: u32,
    stride: u32,
    filter_shift: u32,
    bucket_shift: u32,
}

impl SeedTable {
    fn new(up: &mut Uploads<'_>, seeds: &Seeds) -> Result<Self> {
        Ok(Self {
            filter: up.address(&seeds.filter)?,
            buckets: up.address(&seeds.buckets)?,
            seeds: up.address(&seeds.seeds)?,
            len: seeds.len as u32,
            stride: seeds.stride as u32,
            filter_shift: 32 - seeds.filter.len().ilog2(),
            bucket_shift: 32 - seeds.buckets.len().ilog2(),
        })
    }
}

#[repr(C)]
struct SeedArgs {
    verifier: Verifier,
    table: SeedTable,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct KmerTable {
    filter: u64,
    slots: u64,
    slot_count: u32,
    filter_shift: u32,
    len: u32,
    gram: u32,
    mask: u32,
    has_both_strands: u32,
}

impl KmerTable {
    fn new(up: &mut Uploads<'_>, kmers: &Kmers) -> Result<Self> {
        Ok(Self {
            filter: up.address(&kmers.filter)?,
            slots: up.address(&kmers.slots)?,
            slot_count: kmers.slots.len() as u32,
            filter_shift: 32 - kmers.filter.len().ilog2(),
            len: kmers.spelling.len as u32,
            gram: kmers.gram as u32,
            mask: kmers.spelling.mask.into(),
            has_both_strands: kmers.has_both_strands.into(),
        })
    }
}

#[repr(C)]
struct KmerArgs {
    verifier: Verifier,
    table: KmerTable,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct GroupTable {
    needles: u64,
    forbidden: u64,
    pam: [u32; 4],
    count: u32,
    is_reverse: u32,
}

impl GroupTable {
    fn new(up: &mut Uploads<'_>, group: &PatternGroup) -> Result<Self> {
        Ok(Self {
            needles: up.address(&group.needles)?,
            forbidden: up.address(&group.forbidden)?,
            pam: group.pam,
            count: group.needles.len() as u32,
            is_reverse: group.is_reverse.into(),
        })
    }
}

#[repr(C)]
struct HammingArgs {
    verifier: Verifier,
    group: GroupTable,
}

#[repr(C)]
struct MyersScanArgs {
    verifier: Verifier,
    needles: u64,
    bins: u64,
    blocks: u64,
}

/// The tables of a plan's filters on one GPU.
pub(super) struct Filters {
    pub(super) automaton: Option<AutomatonTable>,
    seeds: Vec<SeedTable>,
    kmers: Option<KmerTable>,
    groups: Vec<GroupTable>,
    /// With edits, the address and the number of the needles to scan for.
    scanned: Option<(u64, usize)>,
}

impl Filters {
    pub(super) fn new(up: &mut Uploads<'_>, plan: &SetPlan) -> Result<Self> {
        let SetPlan { automaton, seeds, kmers, groups, scanned, peq, .. } = plan;
        Ok(Self {
            automaton: automaton.as_ref().map(|own| AutomatonTable::new(up, own)).transpose()?,
            seeds: seeds.iter().map(|own| SeedTable::new(up, own)).collect::<Result<_>>()?,
            kmers: kmers.as_ref().map(|own| KmerTable::new(up, own)).transpose()?,
            groups: groups.iter().map(|own| GroupTable::new(up, own)).collect::<Result<_>>()?,
            scanned: peq.as_ref().map(|_| Ok((up.address(scanned)?, scanned.len()))).transpose()?,
        })
    }

    /// Runs every filter over the verifier's text.
    ///
    /// # Safety
    /// `verifier` must be of the same plan. It must stay valid, and the uploads of these tables
    /// allocated, until the kernels have run.
    pub(super) unsafe fn launch(
        &self,
        queue: &mut Queue,
        verifier: Verifier,
        first_only: bool,
    ) -> Result<()> {
        let (end, is_exact) = (verifier.text.end as usize, verifier.needles.errors == 0);
        let multiprocessors = queue.gpu().multiprocessors();
        if let Some(table) = self.automaton {
            // Segments as long as fill the card once, since each rereads the longest key's length.
            let segment =
                end.div_ceil(multiprocessors * 2048).clamp(64, 1 << 16).max(table.depth as usize);
            let segment = segment.next_multiple_of(32);
            let shortest = if first_only && table.origins == 0 { table.shortest } else { 0 };
            let automaton = AutomatonTable { shortest, segment: segment as u64, ..table };
            let only_counts = verifier.tallies != 0 && table.origins == 0;
            let kernel = if only_counts { c"count_keys" } else { c"find_keys" };
            let grid = Grid::new(end.div_ceil(segment * WALK_THREADS as usize), WALK_THREADS);
            // SAFETY: by the caller's promise. `count_keys` runs only where there are tallies.
            unsafe {
                queue.launch(&SETS_MODULE, kernel, grid, &AutomatonArgs { verifier, automaton })
            }?;
        }
        for &table in &self.seeds {
            let kernel = if is_exact { c"find_exact_seeds" } else { c"find_seeds" };
            let grid = thread_for(32 * end.div_ceil(16 * SEED_LANES as usize));
            let grid = Grid { blocks: grid.blocks.min(60 * multiprocessors), ..grid };
            // SAFETY: by the caller's promise.
            unsafe { queue.launch(&SETS_MODULE, kernel, grid, &SeedArgs { verifier, table }) }?;
        }
        if let Some(table) = self.kmers {
            let grid = thread_for(end.div_ceil((table.len - table.gram + 1) as usize));
            // SAFETY: by the caller's promise. The table has a free slot, at which each look-up ends.
            unsafe {
                queue.launch(&SETS_MODULE, c"find_kmers", grid, &KmerArgs { verifier, table })
            }?;
        }
        for &group in &self.groups {
            let (grid, args) =
                (thread_for(end / groups::WINDOW + 2), HammingArgs { verifier, group });
            // SAFETY: by the caller's promise.
            unsafe { queue.launch(&SETS_MODULE, c"scan_group", grid, &args) }?;
        }

        let Some((scanned, count)) = self.scanned else { return Ok(()) };
        let all_bins = end / LEAST_BIN as usize + 1;
        let threads = 2 * multiprocessors * (SCAN_BLOCKS * SET_THREADS) as usize;
        for (kernel, first, passes) in
            [(c"scan_pair", 0, count / 2), (c"scan_one", count - count % 2, count % 2)]
        {
            // A thread starts a bin or two early, so it takes as many as fill the card twice.
            let bins = (all_bins * passes).div_ceil(threads).clamp(8, 128);
            let blocks = thread_for(all_bins.div_ceil(bins)).blocks;
            let needles = scanned + (first * size_of::<u32>()) as u64;
            let args =
                MyersScanArgs { verifier, needles, bins: bins as u64, blocks: blocks as u64 };
            let grid = Grid::new(blocks * passes, SET_THREADS);
            // SAFETY: by the caller's promise. The passes take `count` needles in all.
            unsafe { queue.launch(&SETS_MODULE, kernel, grid, &args) }?;
        }
        Ok(())
    }
}
