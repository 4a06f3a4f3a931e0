//! Runs the Python tests on the extension that Cargo has just built, in an environment of their own.
//!
//! Without Python 3.11, or the means to install their packages, it says so and skips them, unless
//! `LANEWORK_REQUIRE_PYTHON` is set. A filter goes to pytest's `-k`.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if arguments.iter().any(|argument| argument == "--list") {
        return Ok(ExitCode::SUCCESS);
    }
    let (environment, site) = (Path::new(SCRATCH).join("venv"), Path::new(SCRATCH).join("site"));
    if let Err(why) = prepare(&environment) {
        eprintln!("skipping the Python tests: {why}");
        let is_required = env::var_os("LANEWORK_REQUIRE_PYTHON").is_some();
        return Ok(ExitCode::from(u8::from(is_required)));
    }
    assemble(&site.join("lanework"))?;

    let mut pytest = Command::new(environment.join("bin/python"));
    pytest.args(["-m", "pytest", "-q"]).arg(Path::new(PACKAGE).join("tests"));
    if let Some(filter) = arguments.first().filter(|argument| !argument.starts_with('-')) {
        pytest.args(["-k", filter]);
    }
    pytest
        .env("PYTHONPYCACHEPREFIX", environment.join("cache"))
        .env_remove("PYTHONDONTWRITEBYTECODE");
    // pytest exits with 5 when the filter is for the Rust tests alone.
    let code = pytest.current_dir(&site).env("PYTHONPATH", &site).status()?.code();
    Ok(ExitCode::from(u8::from(code != Some(0) && (code != Some(5) || arguments.is_empty()))))
}

fn prepare(environment: &Path) -> io::Result<()> {
    let (wanted, installed) =
        (Path::new(PACKAGE).join("tests/requirements.txt"), environment.join("requirements.txt"));
    if fs::read(&installed).ok() == Some(fs::read(&wanted)?) {
        return Ok(());
    }
    let version = "import sys; sys.exit(sys.version_info < (3, 11))";
    succeed(Command::new("python3").args(["-c", version]), "python3 is not 3.11 or later")?;
    let mut venv = Command::new("python3");
    succeed(venv.args(["-m", "venv", "--clear"]).arg(environment), "python3 lacks venv")?;
    let mut pip = Command::new(environment.join("bin/python"));
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]);
    pip.arg("-r").arg(&wanted);
    succeed(&mut pip, "pip could not install their packages")?;
    fs::copy(wanted, installed).map(drop)
}

fn succeed(command: &mut Command, failure: &str) -> io::Result<()> {
    let succeeded = command.status().is_ok_and(|status| status.success());
    succeeded.then_some(()).ok_or_else(|| io::Error::other(failure))
}

/// Lays the package out as a wheel would.
fn assemble(folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(Path::new(PACKAGE).join("lanework"))? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), folder.join(entry.file_name()))?;
        }
    }
    let extension = env::current_exe()?.with_file_name("lib_core.so");
    fs::copy(extension, folder.join("_core.abi3.so")).map(drop)
}
