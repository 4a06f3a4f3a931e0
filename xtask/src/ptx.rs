//! Compiles each `NAME/kernel.cu` under `src` into `ptx/NAME.ptx`, and any `OTHER.cu` beside it
//! into `ptx/NAME_OTHER.ptx`. That fails if a struct differs from its twin in Rust.
//!
//! A file with a line such as `// Compute capabilities: 75, 90` gives a module for each, with that number
//! at the end of its name.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::nvrtc::Nvrtc;
use crate::twins::Twins;

const OLDEST_CAPABILITY: &str = "75";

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
    let folders = kernel_folders(Path::new("src"))?;
    let (mut twins, mut stale) = (Twins::read(&folders)?, Vec::new());
    for folder in folders {
        let name = folder.file_name().context("a folder has no name")?;
        let generated = Path::new("target/cuda").join(name);
        fs::create_dir_all(&generated)?;
        let layout = fs::read_to_string(folder.join("layout.rs"))?;
        fs::write(generated.join("layout.cuh"), layout_header(&layout))?;

        let includes = [Path::new("cuda"), &folder, &generated];
        let mut options =
            includes.map(|folder| format!("--include-path={}", folder.display())).to_vec();
        options.push("--std=c++17".to_owned());
        for source in fs::read_dir(&folder)? {
            let source = source?.path();
            let Some(stem) = source.file_name().and_then(|file| file.to_str()?.strip_suffix(".cu"))
            else {
                continue;
            };
            let suffix = if stem == "kernel" { String::new() } else { format!("_{stem}") };
            // The file's name shows in the PTX, so the one that adds the assertions keeps it.
            let checked = generated.join(format!("{stem}.cu"));
            let assertions = twins.assertions(&source, &folder)?;
            let include = format!("#include \"../../../{}\"\n", source.display());
            fs::write(&checked, include + &assertions)?;
            let text = fs::read_to_string(&source)?;
            let listed =
                text.lines().find_map(|line| line.strip_prefix("// Compute capabilities: "));
            for capability in listed.unwrap_or(OLDEST_CAPABILITY).split(", ") {
                let number = listed.map_or(String::new(), |_| format!("_{capability}"));
                let path = PathBuf::from(format!("ptx/{}{suffix}{number}.ptx", name.display()));
                let target = format!("--gpu-architecture=compute_{capability}");
                let ptx = nvrtc.compile(&checked, &[&options[..], &[target]].concat())?;
                // NVRTC takes an intrinsic that it lacks for a function, which only the driver would refuse.
                ensure!(
                    !ptx.contains(".extern .func"),
                    "{} calls an undefined function",
                    path.display()
                );
                if fs::read_to_string(&path).ok().as_ref() != Some(&ptx) {
                    stale.push((path, ptx));
                }
            }
        }
    }
    twins.ensure_all_paired()?;
    Ok(stale)
}

/// The folders that hold a `kernel.cu`, from this one down.
fn kernel_folders(folder: &Path) -> Result<Vec<PathBuf>> {
    if folder.join("kernel.cu").exists() {
        return Ok(vec![folder.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(kernel_folders(&path)?);
        }
    }
    Ok(found)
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
