//! The form of `workloads.toml`, which explains each field.

use std::collections::BTreeMap;

use anyhow::Result;
use lanework::{Device, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    pub name: String,
    #[serde(skip)]
    pub place: Place,
    pub job: Option<Job>,
    pub corpus: String,
    pub mib: f64,
    pub pattern: Option<Pattern>,
    #[serde(default)]
    pub dna: bool,
    #[serde(default)]
    pub forward: bool,
    #[serde(default)]
    pub edits: u32,
    #[serde(default)]
    pub gzip: bool,
    #[serde(default)]
    pub peers: Vec<String>,
    #[serde(default)]
    pub commands: Vec<Command>,
    #[serde(default)]
    pub gpu: bool,
    #[serde(default)]
    pub target: Target,
    pub expected: u64,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Resident,
    Host,
    #[default]
    Cpu,
    Command,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    CountBytes,
    CountChars,
    CountWords,
    CountHits,
    ListHits,
    ListEnds,
    ListRuns,
    CountKeys,
    #[serde(rename = "count-21-mers")]
    Count21Mers,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Pattern {
    Literal(String),
    /// The length of the pattern that an adversarial corpus is made against.
    Length(usize),
    /// So many different stretches of the corpus, of only A, C, G and T.
    Stretches {
        count: usize,
        len: usize,
    },
    /// So many of the corpus's different words.
    Words {
        words: usize,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub run: String,
    pub columns: Vec<usize>,
    #[serde(default)]
    pub header: bool,
    #[serde(default)]
    pub rows: String,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub ratio: Option<f64>,
    pub share: Option<f64>,
    pub rate: Option<f64>,
    pub milliseconds: Option<f64>,
}

/// The workloads of a file that lists them by place.
pub fn placed<W: DeserializeOwned>(file: &str) -> Result<Vec<(Place, W)>> {
    let lists: BTreeMap<Place, Vec<W>> = toml::from_str(file)?;
    Ok(lists
        .into_iter()
        .flat_map(|(place, list)| list.into_iter().map(move |one| (place, one)))
        .collect())
}

impl Place {
    /// The full name of one of its workloads.
    pub fn name(self, workload: &str) -> String {
        format!("{}/{workload}", format!("{self:?}").to_lowercase())
    }

    pub fn needs_gpu(self) -> bool {
        matches!(self, Self::Resident | Self::Host)
    }

    pub fn engine(self) -> Result<Engine> {
        let mut engine = match self {
            Self::Cpu => Engine::builder().device(Device::Cpu).threads(1),
            _ => Engine::builder().device(Device::Cuda(0)),
        };
        if let Ok(cap) = std::env::var("LANEWORK_SIMD") {
            engine = engine.simd(cap.parse()?);
        }
        Ok(engine.build()?)
    }
}

impl Workload {
    pub fn all() -> Result<Vec<Self>> {
        let all = placed::<Self>(include_str!("../workloads.toml"))?.into_iter();
        Ok(all
            .map(|(place, workload)| Self { name: place.name(&workload.name), place, ..workload })
            .collect())
    }

    pub fn needs_gpu(&self) -> bool {
        self.gpu || self.place.needs_gpu()
    }
}
