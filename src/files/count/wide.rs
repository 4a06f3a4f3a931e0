//! Counts of integers and k-mers over files: what feeds a [`Counter`], and what reads it.

use std::collections::BTreeMap;

use super::counter::{Collector, Counter, Means, Sorted};
use super::counts::{CountRows, Counts, Symbol, Unit};
use super::options::Count;
use super::selection::Selection;
use super::spectrum::Spectrum;
use crate::count::Kmers;
use crate::count::wide::Counted;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::{Reading, Survey};
use crate::files::temp_folder::TempFolder;
use crate::formats::chunk::Needs;
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::numbers::Notation;
use crate::formats::numbers::series::{Series, value};
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::Rows;
use crate::formats::{numbers, sniff, unit};
use crate::{Alphabet, Engine, Result};

/// An integer's key is its word with this bit flipped, which puts negative ones first.
const SIGN: u64 = 1 << 63;

/// The counted keys of a job's inputs.
pub(in crate::files) struct Keys<'a> {
    sorted: Sorted<'a>,
    /// How to read a key.
    meaning: Meaning,
    pub(in crate::files) notation: Notation,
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
            Self::Integer { is_signed } => Symbol::Integer(value(key ^ SIGN, is_signed)),
        }
    }

    #[inline(always)]
    fn rows(self, counted: &Counted) -> impl Iterator<Item = (Symbol, u64)> {
        counted
            .keys
            .iter()
            .zip(&counted.counts)
            .map(move |(&key, &count)| (self.symbol(key), count))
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
        self.with_keys_of(engine, inputs, false, finish)
    }

    /// Likewise for the integers or the dates of one input.
    pub(in crate::files) fn with_values(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        finish: impl FnOnce(Keys<'_>) -> Result<()>,
    ) -> Result<()> {
        self.with_keys_of(engine, inputs, true, finish)
    }

    fn with_keys_of<T>(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        takes_dates: bool,
        finish: impl FnOnce(Keys<'_>) -> Result<T>,
    ) -> Result<T> {
        let kmers = self.kmers.map(Kmers::new).transpose()?;
        let reading = if kmers.is_some() { Reading::Sequences } else { inputs.reading_numbers() };
        let folder = TempFolder::new(self.temp_dir.as_deref())?;
        let survey = inputs.survey(engine, reading)?;
        let needs = kmers.as_ref().map_or(numbers::NEEDS, |kmers| Needs {
            overlap: kmers.k as usize - 1,
            ..Needs::default()
        });
        let mut pipeline = Pipeline::<(Vec<u64>, Collector)>::new(engine, survey.size, needs)?;
        let memory = pipeline.spare_memory;
        let means = Means {
            threads: pipeline.threads(),
            thread_keys: pipeline.most_chunk(),
            // The rest is for the batch's slices, and for the most frequent keys.
            batch_bytes: memory - memory / 4,
            folder,
        };
        let counter = Counter::new(engine, means)?;

        let (meaning, notation) = match kmers {
            Some(kmers) => {
                let kmers =
                    kmers.forward_only(self.forward_only).ignore_case(!inputs.case_sensitive);
                let begin = |mut input| {
                    note_unless_dna(engine, inputs, &mut input);
                    Ok(input
                        .narrowed(engine, Some(unit::Unit::Line), Numbering::None)?
                        .zip(Some(())))
                };
                survey.scan(
                    &mut pipeline,
                    None,
                    begin,
                    |_, (), chunk, (_, own)| {
                        let (letters, tail) = (chunk.letters, needs.overlap);
                        counter.add(own, letters.len().saturating_sub(tail), |starts, codes| {
                            let letters = &letters[starts.start..starts.end + tail];
                            kmers.append_codes(engine.level(), letters, codes);
                        })
                    },
                    None,
                )?;
                (Meaning::Kmer(kmers.k), Notation::Integer)
            }
            None => add_integers(engine, inputs, survey, &mut pipeline, &counter, takes_dates)?,
        };
        let (collectors, mut batch) =
            (pipeline.into_states().into_iter().map(|(_, own)| own), Vec::new());
        let sorted = counter.finish(collectors, &mut batch)?;
        finish(Keys { sorted, meaning, notation, min_count: self.min_count, memory: memory / 4 })
    }
}

fn note_unless_dna(engine: &Engine, inputs: &Inputs, input: &mut OpenInput<'_>) {
    let is_text = input.parser.is_none() && inputs.alphabet.is_none();
    let alphabet =
        if is_text { sniff::alphabet_of_lines(&mut input.reader) } else { input.alphabet };
    if alphabet != Alphabet::Dna {
        let name = input.source.name();
        engine
            .monitor()
            .note(&format!("{name} is not DNA; only k-mers of A, C, G, T and U are counted"));
    }
}

fn add_integers(
    engine: &Engine,
    inputs: &Inputs,
    survey: Survey<'_>,
    pipeline: &mut Pipeline<'_, (Vec<u64>, Collector)>,
    counter: &Counter<'_>,
    takes_dates: bool,
) -> Result<(Meaning, Notation)> {
    survey.require_records(false, "integers are read from lists, tables and arrays")?;
    let (mut series, mut notation) = (Series::default(), Notation::Integer);
    for input in survey.into_inputs() {
        let Some(input) = inputs.numbers(engine, input?)? else { continue };
        let input = if takes_dates { input.or_dates() } else { input };
        notation = input.notation;
        input.read(pipeline, None, &mut series, |_, numbers, own| {
            let words = &numbers.words[numbers.repeats.into()..];
            counter.add(own, words.len(), |range, keys| {
                keys.extend(words[range].iter().map(|word| word ^ SIGN))
            })
        })?;
    }
    Ok((Meaning::Integer { is_signed: series.is_signed() }, notation))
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
        let (meaning, mut kept) = (self.meaning, Selection::new(top, self.memory));
        let hold = |counted: &Counted, (): &mut ()| {
            meaning.rows(counted).try_for_each(|(symbol, count)| kept.push(count, 0, || symbol))
        };
        let (_, total) = self.read(|_, _| {}, hold)?;
        Ok(Counts { unit: meaning.unit(), rows: kept.into_rows(), total, inputs: inputs.clone() })
    }

    /// Hands `take` the different integers in ascending order, some at a time.
    pub(in crate::files) fn each_value(
        &mut self,
        mut take: impl FnMut(&[i128]) -> Result<()> + Send,
    ) -> Result<()> {
        let is_signed = matches!(self.meaning, Meaning::Integer { is_signed: true });
        let widen = |counted: &Counted, values: &mut Vec<i128>| {
            values.clear();
            values.extend(counted.keys.iter().map(|key| value(key ^ SIGN, is_signed)));
        };
        self.read(widen, |_, values| take(values)).map(drop)
    }

    /// Writes the rows without holding them.
    pub(super) fn write(mut self, mut output: Output<'_>) -> Result<()> {
        if output.chosen_format(Format::ROWS)? == Format::Table {
            return self.write_table(output);
        }
        let (meaning, encoder) =
            (self.meaning, CountRows::begin(&mut output, self.meaning.unit(), 1, 1)?);
        let encode = |counted: &Counted, rows: &mut Rows| {
            for (symbol, count) in meaning.rows(counted) {
                encoder.row(rows, &symbol, count);
            }
        };
        self.read(encode, |_, rows| output.write_rows(rows))?;
        output.finish()
    }

    /// Bars need the largest count first, and are too long for each thread to hold a part's worth.
    fn write_table(mut self, mut output: Output<'_>) -> Result<()> {
        let note_largest = |counted: &Counted, largest: &mut u64| {
            *largest = counted.counts.iter().copied().fold(*largest, u64::max)
        };
        let (of_threads, total) = self.read(note_largest, |_, _| Ok(()))?;
        let (meaning, largest) = (self.meaning, of_threads.into_iter().fold(1, u64::max));
        let (encoder, mut rows) =
            (CountRows::begin(&mut output, meaning.unit(), total, largest)?, Rows::default());
        self.read(
            |_, _| {},
            |counted, (): &mut ()| {
                meaning.rows(counted).try_for_each(|(symbol, count)| {
                    encoder.add(&mut output, &mut rows, &symbol, count)
                })
            },
        )?;
        output.write_rows(&mut rows).and_then(|()| output.finish())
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
