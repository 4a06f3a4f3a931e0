//! Compiles each `src/NAME/kernel.cu` into `ptx/NAME.ptx`, and any `OTHER.cu` beside it into
//! `ptx/NAME_OTHER.ptx`. That fails if a struct differs from its twin in Rust.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::nvrtc::Nvrtc;
use crate::twins::Twins;

pub fn write() -> Result<()> {
    for (path, ptx) in stale()? {
        fs::write(&path, ptx)?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

pub fn check() -> Result<()> {
    let paths: Vec<PathBuf> = stale()?.into_iter().map(|(path, _)| path).collect();
    ensure!(paths.is_empty(), "{paths:?} must be made again: run `cargo xtask ptx`");
    Ok(())
}

/// The files that differ from what their kernels compile to, each with its new text.
fn stale() -> Result<Vec<(PathBuf, String)>> {
    let nvrtc = Nvrtc::load()?;
    let folders = fs::read_dir("src")?.map(|entry| Ok(entry?.path()));
    let mut folders = folders.collect::<Result<Vec<PathBuf>>>()?;
    folders.retain(|folder| folder.join("kernel.cu").exists());
    let (mut twins, mut stale) = (Twins::read(&folders)?, Vec::new());
    for folder in folders {
        let name = folder.strip_prefix("src")?;
        let generated = Path::new("target/cuda").join(name);
        fs::create_dir_all(&generated)?;
        let layout = fs::read_to_string(folder.join("layout.rs"))?;
        fs::write(generated.join("layout.cuh"), layout_header(&layout))?;

        let mut options =
            vec!["--gpu-architecture=compute_75".to_owned(), "--std=c++17".to_owned()];
        let includes = [Path::new("cuda"), &folder, &generated];
        options.extend(includes.map(|folder| format!("--include-path={}", folder.display())));
        for source in fs::read_dir(&folder)? {
            let source = source?.path();
            let Some(stem) = source.file_name().and_then(|file| file.to_str()?.strip_suffix(".cu"))
            else {
                continue;
            };
            let suffix = if stem == "kernel" { String::new() } else { format!("_{stem}") };
            let path = PathBuf::from(format!("ptx/{}{suffix}.ptx", name.display()));
            // The file's name shows in the PTX, so the one that adds the assertions keeps it.
            let checked = generated.join(format!("{stem}.cu"));
            let assertions = twins.assertions(&source, &folder)?;
            let include = format!("#include \"../../../{}\"\n", source.display());
            fs::write(&checked, include + &assertions)?;
            let ptx = nvrtc.compile(&checked, &options)?;
            if fs::read_to_string(&path).ok().as_ref() != Some(&ptx) {
                stale.push((path, ptx));
            }
        }
    }
    twins.ensure_all_paired()?;
    Ok(stale)
}

/// The `u32` constants of a `layout.rs` in C++, so that each is defined once.
fn layout_header(rust: &str) -> String {
    let constants = rust.lines().filter_map(|line| {
        let (name, value) = line.strip_prefix("pub(super) const ")?.split_once(": u32 = ")?;
        let is_number =
            value.starts_with(|first: char| first.is_ascii_digit()) && !value.contains(' ');
        let value = if is_number { &value.replace('_', "") } else { value };
        Some(format!("constexpr unsigned {name} = {value}\n"))
    });
    format!("#pragma once\n{}", constants.collect::<String>())
}
