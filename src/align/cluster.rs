//! Groups the sequences that are near each other, without listing all their pairs.
//!
//! Clusters grow one after another. So that the threads still have work, the neighbours of the sequences that
//! may come next are looked up with those of the one in turn. Sequences that have been taken in slow the
//! dictionary down, so it is built anew once they have cost as much as that does.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Instant;

use super::join::{Dictionary, Distinct, Request, strings};
use super::pairs::{Room, Workers};
use super::strings::Strings;
use super::{Aligner, Meter, Sequences};
use crate::names::names;
use crate::option::{MAX_DISTANCE, MIN_SIMILARITY};
use crate::{Engine, Error, Result};

/// Which of the sequences that are still free a cluster takes in.
///
/// It parses from and prints as `greedy`, `connected` or `directional`. [`Aligner::clusters`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Those near its representative, so that clusters cannot chain.
    #[default]
    Greedy,
    /// Those near any member.
    Connected,
    /// Those of count b near a member of count a, if a is at least 2b - 1 (Smith, Heger and Sudbery 2017).
    Directional,
}

names!(Method, "method", Greedy = "greedy", Connected = "connected", Directional = "directional");

/// Each row's cluster. [`Aligner::clusters`] has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clusters {
    /// The row that represents it.
    pub representatives: Vec<u64>,
    /// The sum of its rows' counts.
    pub sizes: Vec<u64>,
}

/// The label of a sequence that no cluster has taken in.
const FREE: u32 = u32::MAX;
/// The most sequences that are looked up together.
const MOST_LOOKED_UP: usize = 64 << 10;
/// With so many neighbours each, they are only enough for the threads.
const DENSE: usize = 2;
const QUERIES_A_THREAD: usize = 64;

impl Aligner {
    /// Clusters the rows, each of which counts as `counts` says, or else 1.
    ///
    /// The different sequences are taken from the most frequent down, the earliest on a tie. One that has no
    /// cluster yet starts one, and its first row is the representative. Memory is linear in the rows.
    ///
    /// # Errors
    /// Without a greatest distance or a least similarity, as [`Index::new`](super::Index::new), and unless
    /// there is a count for each row and their sum is below 2^63.
    ///
    /// ```
    /// use lanework::Engine;
    /// use lanework::align::{Aligner, Method, Sequences};
    ///
    /// let (engine, aligner) = (Engine::auto(), Aligner::builder().max_distance(1).build()?);
    /// let names = Sequences::from_iter(["Meier", "Meyer", "Maier", "Meyer"]);
    /// let greedy = aligner.clusters(&engine, &names, None, Method::Greedy)?;
    /// assert_eq!((greedy.representatives, greedy.sizes), (vec![1, 1, 2, 1], vec![3, 3, 1, 3]));
    /// assert_eq!(aligner.clusters(&engine, &names, None, Method::Connected)?.representatives, [1; 4]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn clusters(
        &self,
        engine: &Engine,
        rows: &Sequences<'_>,
        counts: Option<&[u64]>,
        method: Method,
    ) -> Result<Clusters> {
        self.check_clusters()?;
        self.check_joins(rows, "clustering")?;
        if let Some(counts) = counts {
            if counts.len() != rows.len() {
                return Err(Error::invalid(format!(
                    "there are {} counts for {} rows",
                    counts.len(),
                    rows.len()
                )));
            }
            if counts.iter().map(|&count| u128::from(count)).sum::<u128>() > i64::MAX as u128 {
                return Err(Error::invalid("the counts add up to more than 63 bits hold"));
            }
        }
        let all = strings(engine, self.cost, rows, 0..rows.len())?;
        let Distinct { numbers, firsts } = Distinct::new(engine, &all);
        let mut totals = vec![0; firsts.len()];
        for (row, &number) in numbers.iter().enumerate() {
            totals[number as usize] += counts.map_or(1, |counts| counts[row]);
        }
        let mut ranked = firsts;
        ranked.sort_by_key(|&first| Reverse(totals[numbers[first as usize] as usize]));
        let counts =
            Vec::from_iter(ranked.iter().map(|&first| totals[numbers[first as usize] as usize]));
        let sequences = all.picked(engine, &ranked);
        drop(all);

        let schedule = self.schedule(engine)?;
        let (workers, bytes) =
            (Workers::new(&schedule, usize::MAX), rows.bytes(0..rows.len()) as u64);
        let meter = Meter::new(&schedule, Some(bytes));
        let report = |share| meter.reach(&schedule, 0..bytes, share);
        let labels = Growth::new(self, &workers, &sequences, &counts, method).labels(&report)?;

        let (mut sizes, mut roots) = (vec![0; ranked.len()], vec![0; ranked.len()]);
        for ((&label, &count), &first) in labels.iter().zip(&counts).zip(&ranked) {
            sizes[label as usize] += count;
            roots[numbers[first as usize] as usize] = label as usize;
        }
        let clusters = numbers.iter().map(|&number| roots[number as usize]);
        let (representatives, sizes) =
            clusters.map(|root| (u64::from(ranked[root]), sizes[root])).unzip();
        Ok(Clusters { representatives, sizes })
    }

    pub(crate) fn check_clusters(&self) -> Result<()> {
        match self.criteria.bound {
            usize::MAX => {
                Err(Error::invalid(format!("clusters need {MAX_DISTANCE} or {MIN_SIMILARITY}")))
            }
            _ => Ok(()),
        }
    }
}

/// The sequences that were free at some time, by their ranks.
struct Remaining {
    dictionary: Dictionary,
    ranks: Vec<u32>,
    is_taken: Vec<bool>,
    /// The seconds that it took to build, and that have since gone to the sequences taken in.
    built_in: f64,
    wasted: f64,
}

/// The clusters so far. Sequences go by their ranks.
struct Growth<'a> {
    aligner: &'a Aligner,
    workers: &'a Workers<'a>,
    sequences: &'a Strings,
    counts: &'a [u64],
    method: Method,
    /// The rank of each one's representative, and how many are still free.
    labels: Vec<u32>,
    free: usize,
    remaining: Option<Remaining>,
    /// Those that have been taken in since the last lookup.
    taken: Vec<u32>,
    /// What has been looked up and is yet to be used, and its size.
    neighbours: Vec<Option<Box<[u32]>>>,
    held: usize,
    /// How many are looked up together, and the first that has not been as a possible representative.
    width: usize,
    ahead: usize,
}

impl<'a> Growth<'a> {
    fn new(
        aligner: &'a Aligner,
        workers: &'a Workers<'a>,
        sequences: &'a Strings,
        counts: &'a [u64],
        method: Method,
    ) -> Self {
        let (free, (remaining, taken, held, ahead)) = (counts.len(), Default::default());
        let (labels, neighbours) = (vec![FREE; free], vec![None; free]);
        Self {
            aligner,
            workers,
            sequences,
            counts,
            method,
            labels,
            free,
            remaining,
            taken,
            neighbours,
            held,
            width: 1,
            ahead,
        }
    }

    fn labels(mut self, report: &dyn Fn(f64)) -> Result<Vec<u32>> {
        let mut members = VecDeque::new();
        for root in 0..self.labels.len() as u32 {
            if self.labels[root as usize] == FREE {
                self.take(root, root);
                members.push_back(root);
            }
            while let Some(&member) = members.front().filter(|_| self.free > 0) {
                if self.neighbours[member as usize].is_none() {
                    self.look_up(root, &members)?;
                    report(1.0 - self.free as f64 / self.labels.len() as f64);
                    continue;
                }
                members.pop_front();
                for near in self.release(member) {
                    if self.labels[near as usize] == FREE {
                        self.take(near, root);
                        match self.method {
                            Method::Greedy => drop(self.release(near)),
                            _ => members.push_back(near),
                        }
                    }
                }
            }
        }
        report(1.0);
        Ok(self.labels)
    }

    fn take(&mut self, rank: u32, root: u32) {
        (self.labels[rank as usize], self.free) = (root, self.free - 1);
        self.taken.push(rank);
    }

    fn release(&mut self, rank: u32) -> Box<[u32]> {
        let neighbours = self.neighbours[rank as usize].take().unwrap_or_default();
        self.held -= neighbours.len();
        neighbours
    }

    fn remaining(&mut self) -> Result<Remaining> {
        let mut taken = self.taken.drain(..);
        if let Some(mut own) = self.remaining.take().filter(|own| own.wasted <= own.built_in) {
            taken
                .by_ref()
                .filter_map(|rank| own.ranks.binary_search(&rank).ok())
                .for_each(|place| own.is_taken[place] = true);
            return Ok(own);
        }
        let (began, options) = (Instant::now(), (self.aligner.cost, self.aligner.criteria));
        let ranks = Vec::from_iter(
            (0..).zip(&self.labels).filter(|&(_, &label)| label == FREE).map(|(rank, _)| rank),
        );
        let is_on_gpu = self.workers.schedule.uses_gpu();
        let dictionary = Dictionary::new(
            self.workers,
            options,
            self.sequences.picked(self.workers.engine(), &ranks),
            ranks.len(),
            is_on_gpu,
        );
        dictionary.has_index(self.workers.engine(), false)?;
        Ok(Remaining {
            dictionary,
            is_taken: vec![false; ranks.len()],
            ranks,
            built_in: began.elapsed().as_secs_f64(),
            wasted: 0.0,
        })
    }

    /// Looks up the first of the members and some that may follow, or else makes the next try smaller.
    fn look_up(&mut self, root: u32, members: &VecDeque<u32>) -> Result<()> {
        let (mut remaining, engine) = (self.remaining()?, self.workers.engine());
        let is_new = |rank: &u32| self.neighbours[*rank as usize].is_none();
        let most_held = Room::most(engine) + 8 * self.labels.len();
        let later = (root.max(self.ahead as u32)..self.labels.len() as u32)
            .filter(|&rank| self.labels[rank as usize] == FREE);
        let ranks = members.iter().copied().take(self.width).chain(later).filter(is_new);
        let width = if self.held < most_held { self.width } else { 1 };
        let ranks = Vec::from_iter(ranks.take(width));

        let wanted = |query: usize| {
            let first = match self.method {
                Method::Greedy => ranks[query] as usize,
                Method::Connected => root as usize,
                Method::Directional => self.counts.partition_point(|&count| {
                    count > self.counts[ranks[query] as usize].div_ceil(2)
                }),
            };
            remaining.ranks.partition_point(|&rank| (rank as usize) < first.max(root as usize))
                ..usize::MAX
        };
        let queries = &self.sequences.picked(engine, &ranks);
        let (room, began) = (Room::new(engine, ranks.len()), Instant::now());
        let request =
            Request { queries, wanted: &wanted, is_taken: &remaining.is_taken, top: None };
        let near = remaining.dictionary.near(self.workers, &request, &room)?;
        // Those that rank before the root are passed over at no cost.
        let passed = remaining.ranks.partition_point(|&rank| rank < root);
        let free_share = self.free as f64 / (remaining.ranks.len() - passed).max(1) as f64;
        remaining.wasted += began.elapsed().as_secs_f64() * (1.0 - free_share) / 2.0;

        self.width = match &near {
            None => ranks.len().div_ceil(8),
            // Where many neighbours turn up, they had better be taken in before the next lookup.
            Some(near)
                if near.len() > DENSE * ranks.len()
                    && self.width > QUERIES_A_THREAD * engine.threads() =>
            {
                self.width / 2
            }
            Some(_) if room.is_mostly_free() => MOST_LOOKED_UP.min(2 * self.width),
            Some(_) => self.width.div_ceil(2),
        };
        for (query, &rank) in ranks.iter().enumerate() {
            let Some(near) = &near else { break };
            let own =
                Box::from_iter(near.get(query).iter().map(|pair| remaining.ranks[pair.target]));
            self.held += own.len();
            self.neighbours[rank as usize] = Some(own);
            if self.labels[rank as usize] == FREE {
                self.ahead = rank as usize + 1;
            }
        }
        if near.is_some() && ranks.len() < width {
            self.ahead = self.labels.len();
        }
        self.remaining = Some(remaining);
        Ok(())
    }
}
