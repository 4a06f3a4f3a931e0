//! Decides which sequences of the inputs go together, and reads them in batches.
//!
//! A side is held whole only when every batch needs it: as a side of one sequence, as the targets
//! of all pairs, or for an output that must know all the targets. Everything else streams.
//! Targets that are too many to be held go through a [`Shortlist`].

use std::sync::Arc;

use super::batch::{Batch, BufferPool, Sizes};
use super::options::Pairing;
use super::shortlist::Shortlist;
use crate::formats::record_reader::{Layout, RecordReader};
use crate::formats::records::Records;
use crate::option::{ALL_PAIRS, INTERLEAVED, TOP_ONE};
use crate::{Error, Result};

/// What a job asks of its batches.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub(super) pairing: Pairing,
    pub(super) sizes: Sizes<'a>,
    pub(super) spares: &'a BufferPool,
    /// Whether a query's targets must all be in its batch, and whether all targets must be in the
    /// first.
    pub(super) ranks_targets: bool,
    pub(super) lists_targets: bool,
    /// For a job that keeps only some pairs, and needs no other targets.
    pub(super) shortlist: Option<&'a Shortlist<'a>>,
}

/// Takes a batch, and says whether more are wanted.
type Take<'a> = &'a mut dyn FnMut(Batch) -> bool;

const ALL: usize = usize::MAX;

impl Plan<'_> {
    /// Gives `take` one batch at least, unless there is an error.
    pub(super) fn read(self, readers: &mut [RecordReader<'_>], take: Take<'_>) -> Result<()> {
        match readers {
            [only] => self.read_one(only, take),
            [_, _] if self.pairing == Pairing::Interleaved => Err(Error::invalid(format!(
                "{INTERLEAVED} takes one input, which holds pair after pair"
            ))),
            [targets, queries] => self.read_two([targets, queries], take),
            _ => Err(Error::invalid(
                "a comparison takes one input or two: the targets and the queries",
            )),
        }
    }

    /// Whether a batch of pairs takes another, of which `before` came in earlier batches.
    fn has_room(self, targets: &Records, queries: &Records, before: u64) -> bool {
        targets.len() == 0 || self.lists_targets || !self.sizes.is_full(targets, queries, before)
    }

    fn paired_off(&mut self, targets: Records, queries: Records, taken: u64) -> Batch {
        let mut batch = Batch {
            is_small: self.sizes.close(&targets, &queries),
            targets: targets.into(),
            queries: queries.into(),
            pairing: self.pairing,
            own: 0..ALL,
            bytes: 0..taken,
        };
        // The thread that compares a small batch copies it too. Any other keeps all the threads waiting.
        if !batch.is_small || self.lists_targets {
            batch.copy_borrowed();
        }
        batch
    }

    fn read_one(mut self, reader: &mut RecordReader<'_>, take: Take<'_>) -> Result<()> {
        let Self { pairing, .. } = self;
        let own = reader.cutter.offsets()?;
        if own.is_empty() {
            take(Batch::default());
            return Ok(());
        }
        if pairing == Pairing::All {
            reader.skips_empty = true;
            let (mut all, mut counts) = (Records::default(), [0; 3]);
            for (count, limit) in counts.iter_mut().zip([own.start, own.end, u64::MAX]) {
                reader.limit = limit;
                reader.fill(&mut all, ALL)?;
                *count = all.len();
            }
            let (queries, own, bytes) = (Arc::new(all), counts[0]..counts[1], 0..reader.taken());
            let targets = Arc::clone(&queries);
            take(Batch { targets, queries, pairing, own, bytes, is_small: false });
            return Ok(());
        }
        let mut skipped = Records::default();
        while reader.position < own.start && reader.read(&mut skipped)? {
            reader.read(&mut skipped)?;
            skipped.clear();
        }
        let holds_many = pairing == Pairing::Interleaved || reader.layout == Layout::Pairs;
        loop {
            let ([mut targets, mut queries], mut has_more) = (self.spares.take(), true);
            let before = reader.count / 2;
            while has_more
                && (targets.len() == 0 || holds_many && self.has_room(&targets, &queries, before))
            {
                if let pairs @ 1.. = reader.lendable() / 2
                    && holds_many
                    && own.end == u64::MAX
                {
                    reader.lend([&mut targets, &mut queries], pairs);
                    continue;
                }
                has_more = reader.position < own.end
                    && reader.read(&mut targets)?
                    && reader.read(&mut queries)?;
            }
            let name = reader.source.name();
            if !holds_many && reader.count_all()? != 2 {
                return Err(Error::invalid(format!(
                    "{name} holds {}, but one input must hold exactly two, the target first; see \
                     {INTERLEAVED} and {ALL_PAIRS}",
                    sequences(reader.count)
                )));
            }
            if targets.len() != queries.len() {
                let count = sequences(reader.count);
                return Err(Error::invalid(format!(
                    "{name} holds {count}, so its last target has no query"
                )));
            }
            let batch = self.paired_off(targets, queries, reader.taken());
            if !(take(batch) && has_more && holds_many) {
                return Ok(());
            }
        }
    }

    fn read_two(self, readers: [&mut RecordReader<'_>; 2], take: Take<'_>) -> Result<()> {
        let mut sides = [Records::default(), Records::default()];
        let mut is_lone = [false; 2];
        for side in 0..2 {
            is_lone[side] = readers[side].read(&mut sides[side])? && !readers[side].has_more();
        }
        let held = match is_lone {
            [true, _] => 0,
            [_, true] if !self.ranks_targets && !self.lists_targets => 1,
            [_, is_lone] if is_lone || self.pairing == Pairing::All => 0,
            _ => return self.read_in_step(readers, sides, take),
        };
        for side in 0..2 {
            readers[side].skips_empty = true;
            if readers[side].table.is_some() && sides[side].longest() == 0 {
                sides[side].clear();
            }
        }
        readers[1 - held].narrow(&mut sides[1 - held])?;
        let [targets, queries] = readers;
        match self.shortlist.filter(|_| held == 0 && !is_lone[0]) {
            Some(shortlist) => shortlist.fill([targets, queries], &mut sides)?,
            None => [&mut *targets, queries][held].fill(&mut sides[held], ALL)?,
        }
        let readers = [targets, queries];
        let whole = Arc::new(std::mem::take(&mut sides[held]));
        loop {
            let mut part = std::mem::take(&mut sides[1 - held]);
            readers[1 - held].fill(&mut part, self.sizes.most)?;
            let has_more = part.size() >= self.sizes.most;
            let mut sides = [Arc::clone(&whole), Arc::new(part)];
            sides.rotate_left(held);
            let ([targets, queries], bytes) = (sides, 0..readers[0].taken() + readers[1].taken());
            let (pairing, own) = (Pairing::All, 0..ALL);
            if !(take(Batch { targets, queries, pairing, own, bytes, is_small: false }) && has_more)
            {
                return Ok(());
            }
        }
    }

    fn read_in_step(
        mut self,
        readers: [&mut RecordReader<'_>; 2],
        mut sides: [Records; 2],
        take: Take<'_>,
    ) -> Result<()> {
        let own = readers[0].cutter.offsets()?;
        if own.is_empty() {
            take(Batch::default());
            return Ok(());
        }
        // Where one side ends early, what is left of the other shows below.
        while own.start > 0 && sides[0].len() == 1 && sides[1].len() == 1 {
            sides.iter_mut().for_each(Records::clear);
            if readers[0].position < own.start {
                readers[0].read(&mut sides[0])?;
                readers[1].read(&mut sides[1])?;
            }
        }
        loop {
            let [mut targets, mut queries] = sides;
            let (mut has_more, before) = (true, readers[0].count);
            while has_more && self.has_room(&targets, &queries, before) {
                if let pairs @ 1.. = readers[0].lendable().min(readers[1].lendable())
                    && own.end == u64::MAX
                {
                    readers[0].lend([&mut targets], pairs);
                    readers[1].lend([&mut queries], pairs);
                    continue;
                }
                has_more = readers[0].position < own.end
                    && readers[0].read(&mut targets)? & readers[1].read(&mut queries)?;
            }
            if targets.len() != queries.len() {
                return Err(Error::invalid(format!(
                    "{} holds {} and {} holds {}, so they do not pair off; {ALL_PAIRS} compares \
                     each query with every target, and {TOP_ONE} keeps the nearest",
                    readers[0].source.name(),
                    sequences(readers[0].count_all()?),
                    readers[1].source.name(),
                    readers[1].count_all()?,
                )));
            }
            let batch = self.paired_off(targets, queries, readers[0].taken() + readers[1].taken());
            if !(take(batch) && has_more) {
                return Ok(());
            }
            sides = self.spares.take();
        }
    }
}

fn sequences(count: u64) -> String {
    format!("{count} sequence{}", if count == 1 { "" } else { "s" })
}
