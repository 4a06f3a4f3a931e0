//! The flags that choose an engine, which every job has.

use anyhow::{Context, Result};
use clap::{Args, value_parser};

use super::note::note;
use crate::{Device, Engine, EngineBuilder};

#[derive(Args)]
pub(super) struct EngineFlags {
    /// Where to compute: auto, cpu, cuda or cuda:N
    #[arg(long, env = "LANEWORK_DEVICE", default_value = "auto", help_heading = "Engine")]
    device: Device,

    /// The number of threads [default: one for each core]
    #[arg(short = 'j', long, value_parser = value_parser!(u16).range(1..), help_heading = "Engine")]
    threads: Option<u16>,

    /// Cap host working memory, such as 512M [default: half of what is allowed]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Engine")]
    memory: Option<u64>,

    /// Print the device, the algorithm and where the time went to standard error
    #[arg(long, help_heading = "Engine")]
    pub(super) stats: bool,
}

impl EngineFlags {
    pub(super) fn build(&self) -> Result<Engine> {
        let mut engine =
            capped_engine()?.device(self.device).threads(self.threads.unwrap_or(0).into());
        if let Some(memory) = self.memory {
            engine = engine.memory(memory);
        }
        let engine = engine.build()?;
        let memory = engine.memory() as u64;
        if self.memory.is_some_and(|wanted| wanted > memory) {
            note(&format!("ulimit leaves room for a --memory of {}M", memory >> 20));
        }
        Ok(engine)
    }
}

/// An engine's options, with the vector level that the environment allows.
pub(super) fn capped_engine() -> Result<EngineBuilder> {
    match std::env::var_os("LANEWORK_SIMD").filter(|cap| !cap.is_empty()) {
        Some(cap) => {
            let cap = cap
                .to_string_lossy()
                .parse()
                .map_err(|error| anyhow::anyhow!("LANEWORK_SIMD: {error}"))?;
            Ok(Engine::builder().simd(cap))
        }
        None => Ok(Engine::builder()),
    }
}

fn size(text: &str) -> Result<u64> {
    parse_size::Config::new()
        .with_binary()
        .parse_size(text)
        .ok()
        .context("expected a size such as 512M or 4G")
}
