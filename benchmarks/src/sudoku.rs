//! The workloads of `sudoku.toml`, which explains each field.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use lanework::sudoku::{Grid, Solutions, Solver};
use lanework::{Engine, Input};
use serde::Deserialize;

use crate::workload::{Place, Target, placed};
use crate::{Contestant, peers, report};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    name: String,
    collection: String,
    puzzles: usize,
    #[serde(default)]
    singly: bool,
    #[serde(default)]
    pub peer: bool,
    #[serde(default)]
    target: Target,
    expected: u64,
}

pub fn workloads(is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(Place, Workload)>> {
    let all = placed::<Workload>(include_str!("../sudoku.toml"))?.into_iter();
    let named = all.map(|(place, workload)| {
        (place, Workload { name: place.name(&workload.name), ..workload })
    });
    Ok(named.filter(|(_, workload)| is_wanted(&workload.name)).collect())
}

pub fn print_answer(workload: &Workload) -> Result<()> {
    let solutions = Solver::new().solve(&Engine::cpu(), &puzzles(workload)?)?;
    println!("{} {}", workload.name, digest(vec![solutions])?);
    Ok(())
}

pub fn run(place: Place, workload: &Workload) -> Result<()> {
    let (cells, engine) = (puzzles(workload)?, place.engine()?);
    let resident = (place == Place::Resident).then(|| engine.upload(&cells)).transpose()?;
    let calls: Vec<Input<'_>> = match &resident {
        Some(resident) => vec![resident.into()],
        None => {
            cells.chunks(if workload.singly { 81 } else { cells.len() }).map(Input::from).collect()
        }
    };
    let solve =
        || calls.iter().map(|&puzzles| Ok(Solver::new().solve(&engine, puzzles)?)).collect();
    let mut contestants = vec![Contestant::at(place, "lanework", solve, digest)];
    if workload.peer {
        let (file, mut command) = (peers::file_of(&cells)?, peers::program("sudoku")?);
        command.arg(file.path());
        contestants.push(peers::process("sudoku", command)?);
    }
    let times = crate::race(&workload.name, workload.expected, contestants)?;
    report::items_row(
        &workload.name,
        &workload.target,
        workload.puzzles as f64 / 1e3,
        " k/s",
        &times,
    );
    Ok(())
}

fn digest(calls: Vec<Solutions>) -> Result<u64> {
    let cells: Vec<Vec<u8>> =
        calls.iter().map(|call| call.cells().to_host()).collect::<Result<_, _>>()?;
    let mix = |hash: u64, &cell: &u8| hash.wrapping_mul(1_000_003).wrapping_add(cell.into());
    Ok(cells.iter().flatten().fold(0, mix) >> 1)
}

fn puzzles(workload: &Workload) -> Result<Vec<u8>> {
    let data =
        std::env::var_os("LANEWORK_TEST_DATA").context("the puzzles need LANEWORK_TEST_DATA")?;
    let path = Path::new(&data).join("sudoku").join(&workload.collection).with_extension("txt.gz");
    let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(file))?;
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let collection: Vec<Grid> = lines.map(str::parse).collect::<Result<_, _>>()?;
    let mut random = fastrand::Rng::with_seed(1);
    let taken = collection.iter().cycle().take(workload.puzzles);
    Ok(taken.flat_map(|puzzle| disguised(puzzle.cells(), &mut random)).collect())
}

/// A puzzle under one of its 1.2 trillion symmetries, since collections are sorted into forms that
/// favour some order of search.
fn disguised(cells: &[u8], random: &mut fastrand::Rng) -> [u8; 81] {
    let strides = if random.bool() { [9, 1] } else { [1, 9] };
    let [rows, columns] = strides.map(|stride| {
        let mut bands = [[0, 1, 2], [3, 4, 5], [6, 7, 8]];
        bands.iter_mut().for_each(|band| random.shuffle(band));
        random.shuffle(&mut bands);
        bands.map(|band| band.map(|line| stride * line))
    });
    let mut digits = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
    random.shuffle(&mut digits[1..]);
    let source = |cell: usize| rows.as_flattened()[cell / 9] + columns.as_flattened()[cell % 9];
    std::array::from_fn(|cell| digits[usize::from(cells[source(cell)])])
}
