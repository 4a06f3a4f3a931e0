//! Builds the benchmarks, and packs them with the tests for a GPU machine that has no Rust.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::output;

pub const PROGRAM: &str = "target/release/lanework";
pub const BENCH: &str = "benchmarks/target/release/bench";

const WFA2: &str = "benchmarks/target/release/wfa2";
const SASSY: &str = "benchmarks/peers/sassy";
const SUDOKU: &str = "benchmarks/peers/sudoku";
const PROTEINS: &str = "/usr/share/doc/mmseqs2/example-data";
const BUNDLE: &str = "gpu-bundle";

pub fn build_benchmarks() -> Result<()> {
    output(Command::new(env!("CARGO")).args(["build", "--release"]))?;
    output(Command::new(env!("CARGO")).args(["build", "--release"]).current_dir("benchmarks"))?;
    let mut cc = Command::new("cc");
    cc.args(["-O2", "-static", "-fopenmp", "-I/usr/include/wfa2lib", "benchmarks/peers/wfa2.c"]);
    output(cc.args(["-lwfa2", "-lm", "-s", "-o", WFA2])).context("WFA2 needs libwfa2-dev")?;
    Ok(())
}

/// The peers that are built for this machine, and so stay out of the bundle.
pub fn build_native_peers() -> Result<()> {
    let beside_bench = |name| Path::new(BENCH).with_file_name(name);
    let mut cc = Command::new("cc");
    cc.args(["-O2", "benchmarks/peers/hyperscan.c", "-lhs", "-o"]).arg(beside_bench("hyperscan"));
    output(&mut cc).context("Hyperscan needs libhyperscan-dev")?;
    let mut cc = Command::new("cc");
    cc.args(["-O2", "benchmarks/peers/local.c", "-lparasail", "-lssw", "-o"])
        .arg(beside_bench("local"));
    output(&mut cc).context("parasail and SSW need libparasail-dev and libssw-dev")?;

    for (name, folder, program, cpu) in [
        ("sassy", SASSY, "sassy-peer", "native"),
        ("sassy-avx2", SASSY, "sassy-peer", "x86-64-v3"),
        ("sudoku", SUDOKU, "sudoku-peer", "native"),
    ] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release"]).env("RUSTFLAGS", format!("-Ctarget-cpu={cpu}"));
        output(cargo.current_dir(folder))?;
        fs::copy(Path::new(folder).join("target/release").join(program), beside_bench(name))?;
    }
    Ok(())
}

pub fn pack() -> Result<()> {
    let (bundle, staged) = (Path::new(BUNDLE), Path::new("target/gpu-bundle"));
    if staged.exists() {
        fs::remove_dir_all(staged)?;
    }
    fs::create_dir_all(staged.join("tests"))?;
    fs::create_dir_all(staged.join("bin"))?;
    fs::create_dir_all(bundle)?;

    let build = ["test", "-p", "lanework", "--no-run", "--message-format=json-render-diagnostics"];
    for line in output(Command::new(env!("CARGO")).args(build))?.lines() {
        let message: serde_json::Value = serde_json::from_str(line)?;
        if let (Some(path), true) =
            (message["executable"].as_str(), message["profile"]["test"] == true)
        {
            let name = message["target"]["name"].as_str().context("a test without a name")?;
            output(Command::new("strip").arg(path).arg("-o").arg(staged.join("tests").join(name)))?;
        }
    }
    build_benchmarks()?;
    let peers = output(Command::new("which").args(["kmc", "rg", "seqkit", "seqtk"]))?;
    for program in [PROGRAM, BENCH, WFA2].into_iter().chain(peers.lines()) {
        let name = Path::new(program).file_name().context("a program without a name")?;
        fs::copy(program, staged.join("bin").join(name))?;
    }
    if let Some(data) = std::env::var_os("LANEWORK_TEST_DATA") {
        fs::create_dir(staged.join("data"))?;
        let mut copy = Command::new("cp");
        copy.args(["-r", "--no-preserve=mode"]).args(
            ["align", "fastx", "images", "sudoku"].map(|folder| Path::new(&data).join(folder)),
        );
        output(copy.arg(staged.join("data")))?;
    }

    let mut tar = Command::new("tar");
    tar.env("XZ_OPT", "-2 -T0");
    tar.arg("-cJf").arg(bundle.join("programs.tar.xz")).arg("-C").arg(staged).arg(".");
    output(&mut tar)?;
    output(Command::new(BENCH).arg("--export").arg(bundle.join("corpora")))?;
    for name in ["DB.fasta.gz", "QUERY.fasta.gz"] {
        fs::copy(Path::new(PROTEINS).join(name), bundle.join("corpora").join(name))
            .context("the proteins are in mmseqs2-examples")?;
    }
    fs::copy("xtask/limited-driver.c", bundle.join("limited-driver.c"))?;
    fs::copy("xtask/run-bundle", bundle.join("run"))?;
    println!(
        "on the GPU machine, from a checkout: {BUNDLE}/run tests sanitize limited bench resident/ host/"
    );
    Ok(())
}
