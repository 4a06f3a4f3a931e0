//! The last step of a search on a GPU: the verifier that the filters' kernels call, and the kernel
//! that verifies the bins which they mark.

use super::launch::{SETS_MODULE, Uploads, thread_for};
use super::results::HitAppender;
use crate::Result;
use crate::engine::cuda::{Queue, Text};
use crate::find::layout::SET_THREADS;
use crate::find::plan::{Needles, Peq};

/// The most memory for the columns of long needles.
const COLUMN_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct NeedleTable {
    list: u64,
    bytes: u64,
    codes: u64,
    cuts: u64,
    site: u64,
    site_len: u64,
    pub(super) errors: u32,
    pam: u32,
    reverse: u32,
    is_wide: u32,
    flanks: [u32; 2],
}

impl NeedleTable {
    pub(super) fn new(up: &mut Uploads<'_>, needles: &Needles) -> Result<Self> {
        Ok(Self {
            list: up.address(&needles.list)?,
            bytes: up.address(&needles.bytes)?,
            codes: up.address(&needles.codes)?,
            cuts: up.address_if_any(&needles.cuts)?,
            site: up.address_if_any(&needles.site)?,
            site_len: needles.site_len() as u64,
            errors: needles.tolerance.errors() as u32,
            pam: needles.pam as u32,
            reverse: u32::from(needles.is_reverse(0)) | u32::from(needles.is_reverse(1)) << 1,
            is_wide: needles.is_wide().into(),
            flanks: needles.flanks.letters.map(|letters| letters as u32),
        })
    }
}

/// All zeros unless there may be edits.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct PeqTable {
    masks: u64,
    first_words: u64,
    classes: u64,
    wide: u64,
    wide_count: u32,
    first_wide: u32,
    digits: u32,
    width: u32,
}

impl PeqTable {
    pub(super) fn new(up: &mut Uploads<'_>, peq: &Peq) -> Result<Self> {
        Ok(Self {
            masks: up.address(&peq.masks)?,
            first_words: up.address(&peq.first_words)?,
            classes: up.address(&peq.classes)?,
            wide: up.address(&peq.wide)?,
            wide_count: peq.wide.len() as u32,
            first_wide: peq.first_wide as u32,
            digits: peq.digits as u32,
            width: peq.width as u32,
        })
    }
}

/// It is *valid* while all its addresses lead to allocated memory, its tables are of one plan, and
/// `tallies` is null or has an entry for each needle.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Verifier {
    pub(super) text: Text,
    pub(super) own_begin: i64,
    pub(super) own_end: i64,
    pub(super) base: u64,
    pub(super) needles: NeedleTable,
    pub(super) peq: PeqTable,
    pub(super) hits: HitAppender,
    pub(super) bins: HitAppender,
    pub(super) tallies: u64,
}

#[repr(C)]
struct VerifyBinsArgs {
    verifier: Verifier,
    columns: u64,
    all_ends: u64,
}

impl Verifier {
    /// Finds the hits in the marked bins, of which there are at most `most`.
    ///
    /// # Safety
    /// `self` must stay valid until the kernel has run, and its plan must have edits and no needle
    /// of more than `longest` letters. If the bins that were counted fit their capacity, they must
    /// all be in their buffer, as this plan's filters marked them.
    pub(super) unsafe fn verify_bins(
        self,
        queue: &mut Queue,
        most: usize,
        longest: usize,
        all_ends: bool,
    ) -> Result<()> {
        // Each of the two passes keeps all but its first block in memory.
        let words = 2 * ((longest - 1) / 64);
        let affordable = COLUMN_BYTES / (words * size_of::<[u64; 2]>()).max(1);
        let grid =
            thread_for(most.min(queue.gpu().multiprocessors() * 1024).min(affordable).max(1));
        let columns = queue.alloc::<[u64; 2]>(words * grid.blocks * SET_THREADS as usize)?;
        let args = VerifyBinsArgs {
            verifier: self,
            columns: columns.address(),
            all_ends: all_ends.into(),
        };
        // SAFETY: by the caller's promise. Each thread has its columns, which are freed behind the
        // kernel.
        unsafe { queue.launch(&SETS_MODULE, c"verify_bins", grid, &args) }
    }
}
