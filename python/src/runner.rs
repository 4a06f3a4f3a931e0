//! Runs a job without the interpreter's lock, and stops it on Ctrl-C.
//!
//! Python handles a signal only when its main thread asks. So a job that may last gets a thread of
//! its own, while the caller's keeps asking.

use std::ffi::CString;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use lanework::{Device, Engine, Monitor};
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::error::{Result, invalid};
use crate::options::Options;

/// Nobody notices this delay after a key. A shorter job is not worth the start of a thread.
const PATIENCE: Duration = Duration::from_millis(50);

/// For a job of which nothing tells how long it takes.
pub(crate) const UNKNOWN: f64 = f64::INFINITY;

/// Engines keep their threads between calls. A forked process lacks those threads, so it makes its
/// own engines, and never drops its parent's.
static ENGINES: Mutex<Vec<(Settings, Engine)>> = Mutex::new(Vec::new());

#[derive(PartialEq)]
struct Settings {
    process: u32,
    device: Device,
    auto_gpu: usize,
    threads: usize,
    memory: Option<u64>,
}

#[derive(FromPyObject)]
enum Size {
    Bytes(u64),
    Text(String),
}

impl Size {
    fn bytes(self) -> Result<u64> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Text(text) => (parse_size::Config::new().with_binary().parse_size(text))
                .map_err(|_| invalid("memory must be a size such as 512M or 4G")),
        }
    }
}

impl Settings {
    fn build(&self) -> lanework::Result<Engine> {
        let mut engine =
            Engine::builder().device(self.device).auto_gpu(self.auto_gpu).threads(self.threads);
        if let Some(memory) = self.memory {
            engine = engine.memory(memory);
        }
        if let Some(cap) = std::env::var("LANEWORK_SIMD").ok().filter(|cap| !cap.is_empty()) {
            engine = engine.simd(cap.parse()?);
        }
        engine.build()
    }
}

pub(crate) struct Runner<'py> {
    py: Python<'py>,
    engine: Engine,
    /// Is called beside the check for signals, and cancels the job by raising.
    check: Option<Py<PyAny>>,
}

impl<'py> Runner<'py> {
    /// Takes the last of a call's options. `home` is the GPU that holds its input.
    pub(crate) fn new(options: Options<'py>, home: Option<usize>) -> Result<Self> {
        // A worker of a cluster has a GPU of its own.
        let auto_gpu = options.take("_gpu")?.unwrap_or(0);
        let device = match options.take::<PyBackedStr>("device")?.as_deref() {
            Some("cuda") => Device::Cuda(home.unwrap_or(auto_gpu)),
            name => name.map(str::parse).transpose()?.unwrap_or_default(),
        };
        let settings = Settings {
            process: std::process::id(),
            device,
            auto_gpu,
            threads: options.take::<u16>("threads")?.unwrap_or(0).into(),
            memory: options.take("memory")?.map(Size::bytes).transpose()?,
        };
        let (py, check) = (options.py(), options.take("_check")?);
        options.finish()?;

        let engines = || ENGINES.lock().unwrap_or_else(PoisonError::into_inner);
        let known = engines().iter().find(|(own, _)| *own == settings).map(|(_, one)| one.clone());
        let engine = match known {
            Some(engine) => engine,
            None => py
                .detach(|| settings.build())
                .inspect(|new| engines().push((settings, new.clone())))?,
        };
        Ok(Self { py, engine: engine.with_monitor(&Monitor::default()), check })
    }

    pub(crate) fn py(&self) -> Python<'py> {
        self.py
    }

    /// `nanoseconds` is the most that the job is likely to take. Its notes become warnings.
    pub(crate) fn run<T: Send>(
        self,
        nanoseconds: f64,
        job: impl FnOnce(&Engine) -> lanework::Result<T> + Send,
    ) -> Result<T> {
        let (mut job, mut outcome) = (Some(job), None);
        self.watch(nanoseconds, &mut || outcome = job.take().map(|job| job(&self.engine)))?;
        let value = outcome.expect("the job has run")?;
        for note in self.engine.monitor().notes() {
            let note = CString::new(note).unwrap_or_default();
            PyErr::warn(
                self.py,
                &self.py.get_type::<PyUserWarning>(),
                &note,
                self.callers_level(),
            )?;
        }
        Ok(value)
    }

    /// How far up the stack the first frame is that is not the package's.
    fn callers_level(&self) -> i32 {
        let is_own = |depth: &i32| {
            let frame =
                self.py.import("sys").and_then(|sys| sys.call_method1("_getframe", (depth,)));
            let package =
                frame.and_then(|frame| frame.getattr("f_globals")?.get_item("__package__"));
            package.is_ok_and(|package| package.eq("lanework").unwrap_or(false))
        };
        1 + (0..).take_while(is_own).count() as i32
    }

    fn watch(&self, nanoseconds: f64, job: &mut (dyn FnMut() + Send)) -> PyResult<()> {
        if nanoseconds < PATIENCE.as_nanos() as f64 {
            self.py.detach(job);
            return Ok(());
        }
        let (monitor, check) = (self.engine.monitor(), self.check.as_ref());
        let goes_on = |py: Python<'_>| {
            py.check_signals()?;
            check.map_or(Ok(()), |check| check.call0(py).map(drop))
        };
        self.py.detach(|| {
            std::thread::scope(|scope| {
                let (running, ended) = mpsc::channel::<()>();
                std::thread::Builder::new().spawn_scoped(scope, move || {
                    let _running = running;
                    job();
                })?;
                while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    Python::attach(goes_on).inspect_err(|_| monitor.cancel())?;
                }
                Ok(())
            })
        })
    }
}
