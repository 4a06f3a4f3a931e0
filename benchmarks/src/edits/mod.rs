//! The workloads of `edits.toml`, which explains each field: lanework's calls and its peers.

mod peers;
mod sequences;

use anyhow::Result;
use lanework::align::{Algorithm, Aligner, Alignment, Mode, Pairs, Scorer, Sequences};
use lanework::{Alphabet, Column, Engine, Strands};
use serde::Deserialize;

use crate::workload::{Place, Target, placed};
use crate::{Contestant, report};
use sequences::Side;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    name: String,
    job: Job,
    random: Option<(usize, usize)>,
    among_them: Option<(usize, usize)>,
    edits: Option<u32>,
    inside: Option<usize>,
    flanks: Option<usize>,
    proteins: Option<(usize, usize)>,
    top: Option<usize>,
    scoring: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    pub peers: Vec<String>,
    #[serde(default)]
    target: Target,
    expected: u64,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Job {
    Distances,
    Alignments,
    Matrix,
    Global,
    Local,
    Search,
}

/// The workloads whose full names are wanted.
pub fn workloads(is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(Place, Workload)>> {
    let all = placed::<Workload>(include_str!("../../edits.toml"))?.into_iter();
    let named = all.map(|(place, workload)| {
        (place, Workload { name: place.name(&workload.name), ..workload })
    });
    Ok(named.filter(|(_, workload)| is_wanted(&workload.name)).collect())
}

pub fn print_answer(workload: &Workload) -> Result<()> {
    let [targets, queries] = sequences::of(workload)?;
    let sides = [targets.packed(&targets.letters)?, queries.packed(&queries.letters)?];
    let (answer, _) = (ours("lanework", workload, Engine::cpu(), Algorithm::Auto, &sides)?.run)()?;
    println!("{} {answer}", workload.name);
    Ok(())
}

pub fn run(place: Place, workload: &Workload) -> Result<()> {
    let (engine, sides) = (place.engine()?, sequences::of(workload)?);
    let on_host = [sides[0].packed(&sides[0].letters)?, sides[1].packed(&sides[1].letters)?];
    let upload =
        |side: &Side| (place == Place::Resident).then(|| engine.upload(&side.letters)).transpose();
    let columns = [upload(&sides[0])?, upload(&sides[1])?];
    let own = match &columns {
        [Some(targets), Some(queries)] => [sides[0].packed(targets)?, sides[1].packed(queries)?],
        _ => on_host.clone(),
    };

    let mut contestants = vec![ours("lanework", workload, engine.clone(), Algorithm::Auto, &own)?];
    let mut file = None;
    for name in &workload.peers {
        contestants.push(match name.parse() {
            Ok(classic) => ours(name, workload, engine.clone(), classic, &on_host)?,
            _ if name == "lanework on the CPU" => {
                ours(name, workload, Engine::cpu(), Algorithm::Auto, &on_host)?
            }
            _ => {
                let file = match &mut file {
                    Some(file) => file,
                    None => file.insert(peers::write_pairs(workload.job, &sides)?),
                };
                peers::start(name, workload.job, file.path(), engine.threads())?
            }
        });
    }
    let times = crate::race(&workload.name, workload.expected, contestants)?;
    let cells = sides[0].letters.len() as f64 * sides[1].letters.len() as f64;
    report::milliseconds_row(&workload.name, &workload.target, cells, &times);
    Ok(())
}

fn ours<'a>(
    name: &str,
    workload: &Workload,
    engine: Engine,
    algorithm: Algorithm,
    [targets, queries]: &'a [Sequences<'a>; 2],
) -> Result<Contestant<'a>> {
    let is_text = workload.files.iter().any(|file| file.ends_with(".txt"));
    let alphabet = if is_text { Alphabet::Text } else { Alphabet::Dna };
    let mode = if workload.inside.is_some() { Mode::Infix } else { Mode::Global };
    let aligner = Aligner::builder().alphabet(alphabet).mode(mode).algorithm(algorithm).build()?;
    let pairs = Pairs::zip(targets, queries);
    let scorer = |mode| {
        let options = Scorer::builder().alphabet(Alphabet::Dna).strands(Strands::Forward);
        options.mode(mode).scoring(workload.scoring.as_deref().unwrap_or("blastn").parse()?).build()
    };
    Ok(match workload.job {
        Job::Global | Job::Local => {
            let scorer =
                scorer(if workload.job == Job::Local { Mode::Local } else { Mode::Global })?;
            Contestant::new(
                name,
                move || Ok(scorer.alignments(&engine, pairs)?),
                |alignments| {
                    Ok(alignments.iter().flat_map(Alignment::score).sum::<i64>().try_into()?)
                },
            )
        }
        Job::Search => {
            let scorer = Scorer::builder().alphabet(Alphabet::Protein).mode(Mode::Local).build()?;
            let top = workload.top;
            let scores = move || match top {
                Some(top) => scorer
                    .scores(&engine, Pairs::all(targets, queries).top(top))?
                    .scores()
                    .to_host()
                    .map(Column::from),
                None => scorer.matrix(&engine, targets, queries),
            };
            Contestant::new(
                name,
                move || Ok(scores()?),
                |matrix: Column<i64>| Ok(matrix.to_host()?.into_iter().sum::<i64>().try_into()?),
            )
        }
        Job::Distances => Contestant::new(
            name,
            move || Ok(aligner.distances(&engine, pairs)?),
            |found| Ok(found.distances().to_host()?.iter().sum()),
        ),
        Job::Alignments => Contestant::new(
            name,
            move || Ok(aligner.alignments(&engine, pairs)?),
            |alignments| Ok(alignments.iter().map(Alignment::distance).sum()),
        ),
        Job::Matrix => Contestant::new(
            name,
            move || Ok(aligner.matrix(&engine, targets, queries)?),
            |matrix: Column<u32>| Ok(matrix.to_host()?.into_iter().map(u64::from).sum()),
        ),
    })
}
