//! Sorted lists of byte strings in temporary files, and their merge. Those of 64-bit keys are
//! packed more tightly, and merged on all threads, in `count/spill.rs`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use super::temp_folder::TempFolder;
use crate::engine::memory::return_freed;
use crate::{Engine, Result};

/// The most lists that are merged at once.
pub(super) const FAN_IN: usize = 16;
const BUFFER_BYTES: usize = 32 << 10;

/// Takes a key and its count.
pub(super) type Take<'a> = &'a mut dyn FnMut(&[u8], u64) -> Result<()>;

/// Lists of ascending keys, each with a count. Their files have no names, and so are gone however the process ends.
pub(super) struct SortedLists<'a> {
    engine: &'a Engine,
    folder: TempFolder,
    /// Each with the number of merges that its keys have been through, in falling order of that.
    lists: Vec<(File, u32)>,
}

impl<'a> SortedLists<'a> {
    pub(super) fn new(engine: &'a Engine, folder: Option<&Path>) -> Result<Self> {
        Ok(Self { engine, folder: TempFolder::new(folder)?, lists: Vec::new() })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    pub(super) fn add(
        &mut self,
        mut entries: impl Iterator<Item = (impl AsRef<[u8]>, u64)>,
    ) -> Result<()> {
        self.engine.monitor().algorithm("a merge of sorted lists");
        return_freed();
        let list =
            self.written(|take| entries.try_for_each(|(key, count)| take(key.as_ref(), count)))?;
        self.lists.push((list, 0));
        while self.lists.last_chunk::<FAN_IN>().is_some_and(|[first, .., last]| first.1 == last.1) {
            self.merge_last()?;
        }
        Ok(())
    }

    /// Hands `take` each different key in order, with the sum of its counts.
    pub(super) fn read(&mut self, take: Take<'_>) -> Result<()> {
        while self.lists.len() > FAN_IN {
            self.merge_last()?;
        }
        self.merge(&self.lists, take)
    }

    fn merge_last(&mut self) -> Result<()> {
        let last = self.lists.split_off(self.lists.len() - FAN_IN);
        self.written(|take| self.merge(&last, take))
            .map(|list| self.lists.push((list, last[0].1 + 1)))
    }

    /// A file in which each key stands behind its length and its count.
    fn written(&self, fill: impl FnOnce(Take<'_>) -> Result<()>) -> Result<File> {
        let failure = |cause| self.folder.failure(cause);
        let mut out = BufWriter::with_capacity(
            BUFFER_BYTES,
            tempfile::tempfile_in(&self.folder.0).map_err(failure)?,
        );
        fill(&mut |key, count| {
            out.write_all(bytemuck::bytes_of(&[key.len() as u64, count]))
                .and_then(|()| out.write_all(key))
                .map_err(failure)
        })?;
        out.into_inner().map_err(|error| failure(error.into_error()))
    }

    fn merge(&self, lists: &[(File, u32)], take: Take<'_>) -> Result<()> {
        let failure = |cause| self.folder.failure(cause);
        let (mut readers, mut next) = (Vec::new(), BinaryHeap::new());
        for (list, mut file) in lists.iter().map(|(file, _)| file).enumerate() {
            file.rewind().map_err(failure)?;
            readers.push(BufReader::with_capacity(BUFFER_BYTES, file));
            let mut key = Vec::new();
            next.extend(
                read_entry(&mut readers[list], &mut key)
                    .map_err(failure)?
                    .map(|count| Reverse((key, list, count))),
            );
        }
        let (mut key, mut sum) = (Vec::new(), 0);
        loop {
            let Some(mut lowest) = next.peek_mut() else { return Ok(()) };
            let Reverse((own, list, count)) = &mut *lowest;
            std::mem::swap(&mut key, own);
            sum += *count;
            match read_entry(&mut readers[*list], own).map_err(failure)? {
                Some(next_count) => {
                    *count = next_count;
                    drop(lowest);
                }
                None => drop(PeekMut::pop(lowest)),
            }
            if next.peek().is_none_or(|Reverse((other, ..))| *other != key) {
                self.engine.monitor().check()?;
                take(&key, std::mem::take(&mut sum))?;
            }
        }
    }
}

/// Replaces `key`, and gives its count.
fn read_entry(list: &mut BufReader<&File>, key: &mut Vec<u8>) -> io::Result<Option<u64>> {
    if list.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut header = [0u64; 2];
    list.read_exact(bytemuck::bytes_of_mut(&mut header))?;
    key.resize(header[0] as usize, 0);
    list.read_exact(key).map(|()| Some(header[1]))
}
