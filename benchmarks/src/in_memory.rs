//! lanework's library calls, on one thread of the CPU or on the GPU.

use anyhow::{Context, Result};
use lanework::find::Finder;
use lanework::{Alphabet, Column, Engine, Input, Strands, count};

use crate::Contestant;
use crate::corpus::Text;
use crate::peers::{self, Cub, sum_of_counts};
use crate::workload::{Job, Place, Workload};

pub fn race(workload: &Workload, text: &Text, cub: Option<&Cub>) -> Result<Vec<(String, f64)>> {
    let engine = &workload.place.engine()?;
    let resident =
        (workload.place == Place::Resident).then(|| engine.upload(&text.bytes)).transpose()?;
    let input = resident.as_ref().map_or(Input::from(&text.bytes), Input::from);
    let peers = workload.peers.iter().map(|name| peers::contestant(name, workload, text, cub));
    let contestants = [ours(workload, text, engine, input)].into_iter().chain(peers);
    crate::race(&workload.name, workload.expected, contestants.collect::<Result<_>>()?)
}

pub fn ours<'a>(
    workload: &Workload,
    text: &Text,
    engine: &'a Engine,
    input: Input<'a>,
) -> Result<Contestant<'a>> {
    let job = workload.job.context("a workload in memory needs a job")?;
    let options = Finder::builder()
        .alphabet(if workload.dna { Alphabet::Dna } else { Alphabet::Text })
        .strands(if workload.forward { Strands::Forward } else { Strands::Both })
        .max_edits(workload.edits)
        .all_ends(matches!(job, Job::ListEnds));
    let finder = || options.build(&text.patterns);
    Ok(match job {
        Job::CountBytes => Contestant::new(
            "lanework",
            move || Ok(count::bytes(engine, input)?),
            |counts| Ok(sum_of_counts((0..).zip(counts.to_host()?))),
        ),
        Job::CountChars => Contestant::new(
            "lanework",
            move || Ok(count::chars(engine, input)?),
            |found| {
                Ok(sum_of_counts(
                    found.chars().to_host()?.into_iter().zip(found.counts().to_host()?),
                ))
            },
        ),
        Job::CountHits => {
            let finder = finder()?;
            Contestant::new(
                "lanework",
                move || Ok(finder.count(engine, input)?),
                |counts: Column<u64>| Ok(sum_of_counts((0..).zip(counts.to_host()?))),
            )
        }
        Job::ListHits => {
            let finder = finder()?;
            Contestant::new(
                "lanework",
                move || Ok(finder.find(engine, input)?),
                |hits| Ok(peers::sum_of_starts(&hits.starts().to_host()?)),
            )
        }
        Job::ListEnds => {
            let finder = finder()?;
            Contestant::new(
                "lanework",
                move || Ok(finder.find(engine, input)?),
                |hits| {
                    let ends = hits.ends().to_host()?.into_iter().zip(hits.errors().to_host()?);
                    Ok(ends.map(|(end, errors)| end * u64::from(errors + 1)).sum())
                },
            )
        }
    })
}
