//! The form of `workloads.toml`, which explains each field.

use anyhow::Result;
use serde::Deserialize;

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
    pub peers: Vec<String>,
    #[serde(default)]
    pub commands: Vec<Command>,
    #[serde(default)]
    pub gpu: bool,
    #[serde(default)]
    pub target: Target,
    pub expected: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Place {
    #[default]
    Cpu,
    Resident,
    Host,
    Command,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    CountBytes,
    CountChars,
    CountHits,
    ListHits,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Pattern {
    Literal(String),
    /// The length of the pattern that an adversarial corpus is made against.
    Length(usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub run: String,
    pub columns: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub ratio: Option<f64>,
    pub share: Option<f64>,
    pub rate: Option<f64>,
    pub milliseconds: Option<f64>,
}

impl Workload {
    pub fn all() -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            cpu: Vec<Workload>,
            resident: Vec<Workload>,
            host: Vec<Workload>,
            command: Vec<Workload>,
        }

        let File { cpu, resident, host, command } =
            toml::from_str(include_str!("../workloads.toml"))?;
        let lists = [
            (Place::Resident, "resident", resident),
            (Place::Host, "host", host),
            (Place::Cpu, "cpu", cpu),
            (Place::Command, "command", command),
        ];
        let placed = lists.into_iter().flat_map(|(place, prefix, list)| {
            list.into_iter().map(move |workload| Self {
                name: format!("{prefix}/{}", workload.name),
                place,
                ..workload
            })
        });
        Ok(placed.collect())
    }

    pub fn needs_gpu(&self) -> bool {
        self.gpu || matches!(self.place, Place::Resident | Place::Host)
    }
}
