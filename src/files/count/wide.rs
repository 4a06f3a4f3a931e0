//! Counts of integers and k-mers over files: what feeds a [`Counter`], and what reads it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::counter::{Collector, Counter, Means, Sorted};
use super::counts::{CountRows, Unit};
use super::{Count, Counts, Spectrum, Symbol};
use crate::count::Kmers;
use crate::count::wide::Counted;
use crate::files::inputs::Reading;
use crate::files::numbers::{self, NumberInput, Series};
use crate::files::parse::chunk::Needs;
use crate::files::pipeline::Pipeline;
use crate::files::read::sniff;
use crate::files::write::printable;
use crate::files::{Format, Inputs, Output};
use crate::{Alphabet, Engine, Error, Result};

/// An integer's key is its word with this bit flipped, which puts negative ones first.
const SIGN: u64 = 1 << 63;

/// The counted keys of a job's inputs.
pub(super) struct Keys<'a> {
    sorted: Sorted<'a>,
    /// How to read a key.
    meaning: Meaning,
    min_count: u64,
    /// The bytes that rows may take.
    memory: usize,
}

#[derive(Clone, Copy)]
enum Meaning {
    Kmer(u32),
    Integer { is_signed: bool },
}

impl Meaning {
    #[inline(always)]
    fn symbol(self, key: u64) -> Symbol {
        match self {
            Self::Kmer(k) => Symbol::Kmer { code: key, k },
            Self::Integer { is_signed } => Symbol::Integer(numbers::value(key ^ SIGN, is_signed)),
        }
    }

    fn unit(self) -> Unit {
        match self {
            Self::Kmer(k) => Unit::Kmers(k),
            Self::Integer { .. } => Unit::Integers,
        }
    }
}

impl Count {
    /// Reads the inputs, and hands `finish` their counts.
    pub(super) fn with_keys<T>(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        finish: impl FnOnce(Keys<'_>) -> Result<T>,
    ) -> Result<T> {
        let kmers = self.kmers.map(Kmers::new).transpose()?;
        let reading = if kmers.is_some() { Reading::Sequences } else { numbers::reading(inputs) };
        if let Some(folder) = self.temp_dir.as_ref().filter(|folder| !folder.is_dir()) {
            let name = printable(folder.as_os_str().as_encoded_bytes());
            return Err(Error::invalid(format!(
                "{name} is no folder, so it cannot take temporary files"
            )));
        }
        let survey = inputs.survey(engine.level(), reading)?;
        let needs = kmers.as_ref().map_or(numbers::NEEDS, |kmers| Needs {
            overlap: kmers.k as usize - 1,
            ..Needs::default()
        });
        let mut pipeline = Pipeline::<(Vec<u64>, Collector)>::new(engine, survey.size, needs)?;
        let memory = pipeline.spare_memory;
        let means = Means {
            threads: pipeline.threads(),
            thread_keys: pipeline.most_chunk,
            // The rest is for the batch's slices, and for the most frequent keys.
            batch_bytes: memory - memory / 4,
            folder: self.temp_dir.clone().unwrap_or_else(std::env::temp_dir),
        };
        let counter = Counter::new(engine, means)?;

        let meaning = match kmers {
            Some(kmers) => {
                let kmers =
                    kmers.forward_only(self.forward_only).case_sensitive(inputs.case_sensitive);
                for input in survey.into_inputs() {
                    let mut input = input?;
                    let is_text = input.parser.is_none() && inputs.alphabet.is_none();
                    if Alphabet::Dna
                        != if is_text {
                            sniff::alphabet_of_lines(&mut input.reader)
                        } else {
                            input.alphabet
                        }
                    {
                        let name = input.source.name();
                        engine.monitor().note(&format!(
                            "{name} is not DNA; only k-mers of A, C, G, T and U are counted"
                        ));
                    }
                    pipeline.run(input, |_, chunk, (_, own)| {
                        let (letters, tail) = (chunk.letters, needs.overlap);
                        counter.add(own, letters.len().saturating_sub(tail), |starts, codes| {
                            kmers.append_codes(
                                engine.level(),
                                &letters[starts.start..starts.end + tail],
                                codes,
                            );
                        })
                    })?;
                }
                Meaning::Kmer(kmers.k)
            }
            None => {
                survey
                    .require_records(false, "integers are counted in lists, tables and arrays")?;
                let mut series = Series::default();
                for input in survey.into_inputs() {
                    NumberInput::open(engine, inputs, input?)?.read(
                        &mut pipeline,
                        &mut series,
                        |_, numbers, own| {
                            let words = &numbers.words[numbers.repeats.into()..];
                            counter.add(own, words.len(), |range, keys| {
                                keys.extend(words[range].iter().map(|word| word ^ SIGN))
                            })
                        },
                    )?;
                }
                Meaning::Integer { is_signed: series.is_signed() }
            }
        };
        let (collectors, mut batch) =
            (pipeline.into_states().into_iter().map(|(_, own)| own), Vec::new());
        let sorted = counter.finish(collectors, &mut batch)?;
        finish(Keys { sorted, meaning, min_count: self.min_count, memory: memory / 4 })
    }
}

impl Keys<'_> {
    /// As [`Sorted::read`], for the keys that are frequent enough, in the order of their symbols.
    /// Also returns the sum of all counts.
    fn read<S: Default + Send>(
        &mut self,
        prepare: impl Fn(&Counted, &mut S) + Sync,
        mut deliver: impl FnMut(&Counted, &mut S) -> Result<()> + Send,
    ) -> Result<(Vec<S>, u64)> {
        let ranges: &[_] = match self.meaning {
            Meaning::Integer { is_signed: false } => &[SIGN..=u64::MAX, 0..=SIGN - 1],
            _ => &[0..=u64::MAX],
        };
        let prepare = |counted: &mut Counted, (state, total): &mut (S, u64)| {
            *total += counted.counts.iter().sum::<u64>();
            if self.min_count > 1 {
                counted.keep_frequent(self.min_count);
            }
            prepare(counted, state);
        };
        let mut states = Vec::new();
        for keys in ranges {
            states.extend(
                self.sorted
                    .read(keys.clone(), prepare, |counted, (state, _)| deliver(counted, state))?,
            );
        }
        let total = states.iter().map(|(_, total)| total).sum();
        Ok((states.into_iter().map(|(state, _)| state).collect(), total))
    }

    /// All the rows, or those with the highest counts.
    pub(super) fn counts(mut self, top: Option<usize>, inputs: &Inputs) -> Result<Counts> {
        let (meaning, most) = (self.meaning, self.memory / size_of::<(Symbol, u64)>());
        let (mut all, mut best) = (Vec::new(), BinaryHeap::new());
        let (_, total) = self.read(|_, (): &mut ()| {}, |counted, ()| {
            let rows = counted.keys.iter().zip(&counted.counts).map(|(&key, &count)| (Reverse(count), meaning.symbol(key)));
            for row in rows {
                match top {
                    None => all.push(row),
                    Some(top) if best.len() < top => best.push(row),
                    Some(_) => _ = best.peek_mut().filter(|worst| row.0 < worst.0).map(|mut worst| *worst = row),
                }
                if all.len() + best.len() > most {
                    let reason = format!("more than {most} rows must be held, which needs more --memory or a lower --top");
                    return Err(Error::Memory { reason });
                }
            }
            Ok(())
        })?;
        let rows = if top.is_some() { best.into_sorted_vec() } else { all };
        let rows = rows.into_iter().map(|(Reverse(count), symbol)| (symbol, count)).collect();
        Ok(Counts { unit: meaning.unit(), rows, total, inputs: inputs.clone() })
    }

    /// Writes the rows without holding them.
    pub(super) fn write(mut self, mut output: Output<'_>) -> Result<()> {
        let (mut largest, mut total) = (1, 1);
        if output.chosen_format(Format::ROWS)? == Format::Table {
            let note_largest = |counted: &Counted, largest: &mut u64| {
                *largest = counted.counts.iter().copied().fold(*largest, u64::max)
            };
            let (of_threads, sum) = self.read(note_largest, |_, _| Ok(()))?;
            (largest, total) = (of_threads.into_iter().fold(1, u64::max), sum);
        }
        let (meaning, encoder) =
            (self.meaning, CountRows::begin(&mut output, self.meaning.unit(), total, largest)?);
        let encode = |counted: &Counted, rows: &mut Vec<u8>| {
            for (&key, &count) in counted.keys.iter().zip(&counted.counts) {
                encoder.row(rows, meaning.symbol(key), count);
            }
        };
        self.read(encode, |_, rows| output.write(rows).map(|()| rows.clear()))?;
        output.finish()
    }

    pub(super) fn spectrum(mut self, k: u32, inputs: &Inputs) -> Result<Spectrum> {
        /// Nearly all counts are below this, and are tallied in a table.
        const COMMON: usize = 1024;

        let tally = |counted: &Counted, spectrum: &mut BTreeMap<u64, u64>| {
            // Neighbours have the same count so often that each would wait for the other's counter.
            let mut common = [[0; 4]; COMMON];
            for (index, &count) in counted.counts.iter().enumerate() {
                match common.get_mut(count as usize) {
                    Some(kmers) => kmers[index % 4] += 1u32,
                    None => *spectrum.entry(count).or_default() += 1,
                }
            }
            for (count, kmers) in (0..).zip(common).filter(|&(_, kmers)| kmers != [0; 4]) {
                *spectrum.entry(count).or_default() += u64::from(kmers.iter().sum::<u32>());
            }
        };
        let mut spectrum = BTreeMap::new();
        for (count, kmers) in self.read(tally, |_, _| Ok(()))?.0.into_iter().flatten() {
            *spectrum.entry(count).or_default() += kmers;
        }
        Ok(Spectrum { k, rows: spectrum.into_iter().collect(), inputs: inputs.clone() })
    }
}
