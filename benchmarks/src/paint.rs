//! The workloads of `paint.toml`, which explains each field.

use std::process::Command;

use anyhow::Result;
use image::RgbImage;
use lanework::paint::{Brush, Channels, Image};
use lanework::{Column, Engine, Input};
use serde::Deserialize;

use crate::workload::{Place, Target, placed};
use crate::{Contestant, corpus, peers, report};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    name: String,
    radius: u32,
    levels: Option<u32>,
    ratio: Option<u32>,
    #[serde(default)]
    pub opencv: bool,
    #[serde(default)]
    target: Target,
    expected: u64,
}

pub fn workloads(is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(Place, Workload)>> {
    let all = placed::<Workload>(include_str!("../paint.toml"))?.into_iter();
    let named = all.map(|(place, workload)| {
        (place, Workload { name: place.name(&workload.name), ..workload })
    });
    Ok(named.filter(|(_, workload)| is_wanted(&workload.name)).collect())
}

pub fn print_answer(workload: &Workload) -> Result<()> {
    let (photo, engine) = (photo()?, Engine::cpu());
    let (answer, _) = (ours(Place::Cpu, workload, &engine, &photo, photo.as_raw().into())?.run)()?;
    println!("{} {answer}", workload.name);
    Ok(())
}

pub fn run(place: Place, workload: &Workload) -> Result<()> {
    let (photo, engine) = (photo()?, place.engine()?);
    let resident = (place == Place::Resident).then(|| engine.upload(photo.as_raw())).transpose()?;
    let pixels = resident.as_ref().map_or(photo.as_raw().into(), Input::from);
    let mut contestants = vec![ours(place, workload, &engine, &photo, pixels)?];
    if let (true, Some(ratio)) = (workload.opencv, workload.ratio) {
        let (file, mut command) = (peers::file_of(&photo)?, Command::new("python3"));
        command.args(["-c", include_str!("../peers/paint.py")]).arg(file.path());
        command.args([photo.width(), workload.radius, ratio].map(|number| number.to_string()));
        contestants.push(peers::process("OpenCV", command)?);
    }
    let times = crate::race(&workload.name, workload.expected, contestants)?;
    report::items_row(
        &workload.name,
        &workload.target,
        photo.pixels().len() as f64 / 1e6,
        " MP/s",
        &times,
    );
    Ok(())
}

fn photo() -> Result<RgbImage> {
    Ok(image::load_from_memory(&corpus::real("photo")?)?.into_rgb8())
}

fn ours<'a>(
    place: Place,
    workload: &Workload,
    engine: &'a Engine,
    photo: &RgbImage,
    pixels: Input<'a>,
) -> Result<Contestant<'a>> {
    let image = Image::new(pixels, photo.width() as usize, photo.height() as usize, Channels::Rgb)?;
    let brush =
        workload.levels.into_iter().fold(Brush::new().radius(workload.radius), Brush::levels);
    let brush = workload.ratio.into_iter().fold(brush, Brush::opencv_ratio);
    let digest = |painted: Column<u8>| {
        Ok((1..)
            .zip(painted.to_host()?)
            .map(|(place, byte): (u64, u8)| place * u64::from(byte))
            .sum())
    };
    Ok(Contestant::at(place, "lanework", move || Ok(brush.paint(engine, image)?), digest))
}
