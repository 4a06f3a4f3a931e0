//! The `lanework` program, run as a user runs it.

mod align;
mod archives;
mod count;
mod find;
mod folders;
mod formats;
mod input;
mod joins;
mod kinds;
mod limits;
mod live;
mod manual;
mod output;
mod paint;
mod pairs;
mod panels;
mod program;
mod runs;
mod scored;
mod shards;
mod sudoku;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// One job of each kind, with some kilobytes of output or more.
const JOBS: [&str; 11] = [
    "count reads.fa --per-record",
    "count reads.fa --kmers 21",
    "find GATTA reads.fa",
    "find -f guides.txt reads.fa --mismatches 1",
    "runs reads.fa --min-length 4",
    "distance reads.fa --all-pairs --top 1",
    "cluster reads.fa --max-distance 75",
    "align reads.fa --interleaved",
    "align reads.fa --interleaved --mode local",
    "paint photo.jpg --format png",
    "sudoku puzzles.txt",
];

/// A folder to run the program in.
struct Sandbox(tempfile::TempDir);

/// How a run ended, with each tab of its output as `→`.
#[derive(Debug)]
struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

/// `LANEWORK` names the program where the tests have been moved to another machine.
fn program() -> PathBuf {
    std::env::var_os("LANEWORK").map_or(env!("CARGO_BIN_EXE_lanework").into(), PathBuf::from)
}

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the inputs of [`JOBS`].
    fn busy() -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut dna =
            |len| String::from_iter((0..len).map(|_| random.choice(['A', 'C', 'G', 'T']).unwrap()));
        let reads: String = (0..2000).map(|name| format!(">{name}\n{}\n", dna(150))).collect();
        let guides: String = (0..100).map(|_| dna(10) + "\n").collect();
        let puzzle = |blank: usize| {
            format!("{}.{}\n", &sudoku::PUZZLE[..blank], &sudoku::PUZZLE[blank + 1..])
        };
        Self::new()
            .with("reads.fa", reads)
            .with("guides.txt", guides)
            .with("puzzles.txt", String::from_iter((0..81).cycle().take(810).map(puzzle)))
            .with("photo.jpg", include_bytes!("../../docs/paint.jpg"))
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap().replace('\t', "→")
    }

    fn files(&self) -> Vec<String> {
        let name = |entry: std::io::Result<std::fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<String> = std::fs::read_dir(&self.0).unwrap().map(name).collect();
        names.sort();
        names
    }

    /// A line of shell, with the program on its path and a pipe for each stream.
    fn shell(&self, line: &str) -> Command {
        let path =
            format!("{}:{}", program().parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", line])
            .current_dir(&self.0)
            .env("PATH", path)
            .env_remove("LANEWORK_DEVICE");
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        shell
    }

    fn run(&self, line: &str) -> Ran {
        let output = self.shell(line).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace('\t', "→");
        Ran { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    fn prints(&self, line: &str, expected: &str) {
        let ran = self.run(line);
        assert_eq!((ran.code, &*ran.out), (Some(0), expected), "{line}: {}", ran.err);
    }

    #[track_caller]
    fn fails(&self, line: &str, message: &str) {
        let ran = self.run(line);
        assert!(ran.code == Some(2) && ran.err.contains(message), "{line}: {ran:?}");
    }
}

/// Says that a test cannot run here, past the harness's capture of output.
fn skip(what: &str) {
    _ = writeln!(std::io::stderr(), "skipping {what}");
}
