//! Compiles each `src/NAME/kernel.cu` into `ptx/NAME.ptx`, and any `OTHER.cu` beside it into
//! `ptx/NAME_OTHER.ptx`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::nvrtc::Nvrtc;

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
    let mut stale = Vec::new();
    for entry in fs::read_dir("src")? {
        let entry = entry?;
        let (folder, name) = (entry.path(), entry.file_name());
        if !folder.join("kernel.cu").exists() {
            continue;
        }
        let generated = Path::new("target/cuda").join(&name);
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
            let ptx = nvrtc.compile(&source, &options)?;
            if fs::read_to_string(&path).ok().as_ref() != Some(&ptx) {
                stale.push((path, ptx));
            }
        }
    }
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
