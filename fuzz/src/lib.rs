//! What every parser must do with any bytes: end, without a panic, and with one outcome however the
//! input is cut into blocks or shards.

use lanework::files::{Inputs, Output, Shard, Source};
use lanework::{Device, Engine, Result, SimdLevel};
use tempfile::NamedTempFile;

/// A file job, which gives nothing but its output.
pub type Job<'a> = &'a dyn Fn(&Engine, &Inputs, Output<'_>) -> Result<()>;

/// A fuzzer's bytes as a file. Their length picks the options, so that any real file is a seed.
pub struct Case {
    file: NamedTempFile,
    len: usize,
}

impl Case {
    pub fn new(bytes: &[u8]) -> Self {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Self { file, len: bytes.len() }
    }

    pub fn source(&self) -> Source {
        Source::path(self.file.path())
    }

    pub fn inputs(&self) -> Inputs {
        Inputs::new([self.source()])
    }

    /// Whole blocks at the best vector level against tiny ones at the least.
    pub fn same_in_any_blocks(&self, inputs: &Inputs, job: Job<'_>) {
        let cut = options().simd(SimdLevel::Scalar).chunk_size(1 + self.len % 97);
        let [whole, cut] =
            [options(), cut].map(|engine| outcome(&engine.build().unwrap(), inputs, job));
        assert_eq!(whole, cut);
    }

    /// Shards that all succeed give the whole job's output, so none may hide its error.
    pub fn same_in_shards(&self, inputs: &Inputs, job: Job<'_>) {
        let (engine, count) = (options().build().unwrap(), 2 + self.len as u32 % 5);
        let shard = |number| inputs.clone().shard(Shard::new(number, count).unwrap());
        let parts = (1..=count).map(|number| outcome(&engine, &shard(number), job));
        if let Ok(joined) = parts.collect::<Result<String, String>>() {
            assert_eq!(outcome(&engine, inputs, job), Ok(joined));
        }
    }
}

fn options() -> lanework::EngineBuilder {
    Engine::builder().device(Device::Cpu).threads(1).memory(64 << 20)
}

fn outcome(engine: &Engine, inputs: &Inputs, job: Job<'_>) -> Result<String, String> {
    let mut written = Vec::new();
    job(engine, inputs, Output::writer(&mut written)).map_err(|error| error.to_string())?;
    Ok(written.escape_ascii().to_string())
}
