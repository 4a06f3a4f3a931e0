//! lanework's library calls, on one thread of the CPU or on the GPU.

use anyhow::{Context, Result};
use lanework::find::Finder;
use lanework::{Alphabet, Column, Input, count};

use crate::Contestant;
use crate::corpus::Text;
use crate::peers::{self, Cub, sum_of_counts};
use crate::workload::{Job, Place, Workload};

pub fn race(workload: &Workload, text: &Text, cub: Option<&Cub>) -> Result<Vec<(String, f64)>> {
    let engine = &workload.place.engine()?;
    let resident =
        (workload.place == Place::Resident).then(|| engine.upload(&text.bytes)).transpose()?;
    let input = resident.as_ref().map_or(Input::from(&text.bytes), Input::from);
    let alphabet = if workload.dna { Alphabet::Dna } else { Alphabet::Text };
    let finder = || Finder::builder().alphabet(alphabet).build([&text.pattern]);

    let job = workload.job.context("a workload in memory needs a job")?;
    let ours = match job {
        Job::CountBytes => Contestant::new(
            "lanework",
            || Ok(count::bytes(engine, input)?),
            |counts| Ok(sum_of_counts((0..).zip(counts.to_host()?))),
        ),
        Job::CountChars => Contestant::new(
            "lanework",
            || Ok(count::chars(engine, input)?),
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
                |count: Column<u64>| Ok(count.to_host()?[0]),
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
    };
    let peers = workload.peers.iter().map(|name| peers::contestant(name, job, text, cub));
    crate::race(
        &workload.name,
        workload.expected,
        [Ok(ours)].into_iter().chain(peers).collect::<Result<_>>()?,
    )
}
