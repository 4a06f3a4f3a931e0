//! lanework's library calls, on one thread of the CPU or on the GPU.

use anyhow::{Context, Result};
use lanework::count::ValueCounts;
use lanework::find::Finder;
use lanework::runs::Steps;
use lanework::{Alphabet, Column, Element, Engine, Input, Strands, count};

use crate::Contestant;
use crate::corpus::Text;
use crate::peers::{self, Cub, digest, sum_of_counts};
use crate::workload::{Job, Place, Workload};

pub fn race(workload: &Workload, text: &Text, cub: Option<&Cub>) -> Result<Vec<(String, f64)>> {
    let engine = &workload.place.engine()?;
    let peers = workload.peers.iter().map(|name| peers::contestant(name, workload, text, cub));
    let contestants = [ours(workload, text, engine)].into_iter().chain(peers);
    crate::race(&workload.name, workload.expected, contestants.collect::<Result<_>>()?)
}

/// A workload's values, where it wants them.
enum Placed<'a, T: Element> {
    Host(&'a [T]),
    Resident(Column<T>),
}

impl<'a, T: Element> Placed<'a, T> {
    fn new(workload: &Workload, text: &'a Text, engine: &Engine) -> Result<Self> {
        let values = bytemuck::cast_slice(&text.bytes);
        Ok(if workload.place == Place::Resident {
            Self::Resident(engine.upload(values)?)
        } else {
            Self::Host(values)
        })
    }

    fn input(&self) -> Input<'_, T> {
        match self {
            Self::Host(values) => Input::from(*values),
            Self::Resident(column) => column.into(),
        }
    }
}

pub fn ours<'a>(workload: &Workload, text: &'a Text, engine: &'a Engine) -> Result<Contestant<'a>> {
    let job = workload.job.context("a workload in memory needs a job")?;
    let options = Finder::builder()
        .alphabet(if workload.dna { Alphabet::Dna } else { Alphabet::Text })
        .strands(if workload.dna && !workload.forward { Strands::Both } else { Strands::Forward })
        .max_edits(workload.edits)
        .all_ends(matches!(job, Job::ListEnds));
    let finder = || options.build(&text.patterns);
    let of_counts = |found: ValueCounts<u64>| {
        Ok(digest(&found.values().to_host()?) ^ digest(&found.counts().to_host()?))
    };
    let bytes = || Placed::<u8>::new(workload, text, engine);
    Ok(match job {
        Job::ListRuns => {
            let values = Placed::<i32>::new(workload, text, engine)?;
            let find = move || Ok(Steps::default().find(engine, values.input())?);
            Contestant::at(workload.place, "lanework", find, |runs| {
                Ok(digest(&runs.starts().to_host()?))
            })
        }
        Job::CountKeys => {
            let keys = Placed::<u64>::new(workload, text, engine)?;
            Contestant::at(
                workload.place,
                "lanework",
                move || Ok(count::Values::new().count(engine, keys.input())?),
                of_counts,
            )
        }
        Job::Count21Mers => {
            let (kmers, bytes) = (count::Kmers::new(21)?, bytes()?);
            Contestant::at(
                workload.place,
                "lanework",
                move || Ok(kmers.count(engine, bytes.input())?),
                of_counts,
            )
        }
        Job::CountBytes => {
            let bytes = bytes()?;
            Contestant::new(
                "lanework",
                move || Ok(count::bytes(engine, bytes.input())?),
                |counts| Ok(sum_of_counts((0..).zip(counts.to_host()?))),
            )
        }
        Job::CountChars => {
            let bytes = bytes()?;
            Contestant::new(
                "lanework",
                move || Ok(count::chars(engine, bytes.input())?),
                |found| {
                    Ok(sum_of_counts(
                        found.chars().to_host()?.into_iter().zip(found.counts().to_host()?),
                    ))
                },
            )
        }
        Job::CountWords => {
            let bytes = bytes()?;
            Contestant::new(
                "lanework",
                move || {
                    Ok(count::Strings::new().count(engine, bytes.input(), count::Split::Words)?)
                },
                |words| Ok(peers::sum_of_words(words.iter())),
            )
        }
        Job::CountHits => {
            let (finder, bytes) = (finder()?, bytes()?);
            Contestant::new(
                "lanework",
                move || Ok(finder.count(engine, bytes.input())?),
                |counts: Column<u64>| Ok(sum_of_counts((0..).zip(counts.to_host()?))),
            )
        }
        Job::ListHits => {
            let (finder, bytes) = (finder()?, bytes()?);
            Contestant::new(
                "lanework",
                move || Ok(finder.find(engine, bytes.input())?),
                |hits| Ok(peers::sum_of_starts(&hits.starts().to_host()?)),
            )
        }
        Job::ListEnds => {
            let (finder, bytes) = (finder()?, bytes()?);
            Contestant::new(
                "lanework",
                move || Ok(finder.find(engine, bytes.input())?),
                |hits| {
                    let ends = hits.ends().to_host()?.into_iter().zip(hits.errors().to_host()?);
                    Ok(ends.map(|(end, errors)| end * u64::from(errors + 1)).sum())
                },
            )
        }
    })
}
