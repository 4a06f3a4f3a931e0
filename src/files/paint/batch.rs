//! Many files into one folder: first everything that would refuse the whole batch, then a file on
//! each thread.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Paint;
use crate::files::output::Output;
use crate::formats::image::decode::{COPIES, Stored};
use crate::formats::image::encode::ImageFormat;
use crate::io::escape::printable;
use crate::io::name::resolved;
use crate::io::source::Source;
use crate::{Engine, Error, Monitor, Result, Stage};

impl Paint {
    /// Paints many files side by side into a folder, which is made if need be. For each it gives
    /// the painting's path, or why there is none, as [`Self::run`] would.
    ///
    /// A painting has its original's name. The extension changes where [`Self::format`] asks for
    /// another, and to `.png` where it names no format that can be written.
    ///
    /// # Errors
    /// Before any painting is written: when an option is out of range, two inputs would get one
    /// name, an output is also an input or another file that is no painting, transparency would go
    /// into a JPEG, or the folder cannot be made. Later, only when the job is cancelled.
    ///
    /// ```
    /// use lanework::{Engine, files::Paint, paint::Brush};
    ///
    /// let job = Paint::new(Brush::new());
    /// let error = job.batch(&Engine::auto(), ["a/cat.png", "b/cat.gif"], "out").unwrap_err();
    /// assert_eq!(error.to_string(), "a/cat.png and b/cat.gif would both become out/cat.png");
    /// ```
    pub fn batch(
        &self,
        engine: &Engine,
        inputs: impl IntoIterator<Item = impl Into<PathBuf>>,
        folder: impl AsRef<Path>,
    ) -> Result<Vec<Result<PathBuf>>> {
        self.check()?;
        run(self, engine, inputs.into_iter().map(Into::into).collect(), folder.as_ref())
    }
}

struct Task {
    input: PathBuf,
    output: PathBuf,
    format: ImageFormat,
}

fn run(
    job: &Paint,
    engine: &Engine,
    inputs: Vec<PathBuf>,
    folder: &Path,
) -> Result<Vec<Result<PathBuf>>> {
    let tasks: Vec<Task> =
        inputs.into_iter().map(|input| Task::new(input, job.format, folder)).collect();
    refuse_clashes(&tasks)?;
    let sizes = in_order(engine, engine.threads(), &tasks, |task| {
        Ok(task.preview(engine).map_or(0, |stored| stored.decoded_bytes()))
    })?;
    let fitting = engine.memory() as u64 / (COPIES * sizes.iter().max().unwrap_or(&0)).max(1);
    let threads = fitting.clamp(1, engine.threads() as u64) as usize;
    // All are looked at, so that the first is named whichever thread gets there sooner.
    let checks = in_order(engine, threads, &tasks, |task| Ok(task.check_transparency(engine)))?;
    checks.into_iter().collect::<Result<()>>()?;
    std::fs::create_dir_all(folder).map_err(|cause| Error::Io { name: name(folder), cause })?;
    // Only now does every path through the folder lead somewhere.
    let inputs: HashSet<PathBuf> = tasks.iter().map(|task| resolved(&task.input)).collect();
    if let Some(task) = tasks.iter().find(|task| inputs.contains(&resolved(&task.output))) {
        return Err(Error::invalid(format!(
            "{} is both an input and an output",
            name(&task.output)
        )));
    }
    tasks.iter().try_for_each(|task| job.check_replaceable(engine, &task.output))?;

    engine.monitor().expect(Some(sizes.iter().sum()));
    in_order(engine, threads, &tasks, |task| match task.paint(job, engine) {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        outcome => Ok(outcome.map(|()| task.output.clone())),
    })
}

impl Task {
    fn new(input: PathBuf, wanted: Option<ImageFormat>, folder: &Path) -> Self {
        let own = ImageFormat::by_extension(&input);
        let format = wanted.or(own).unwrap_or(ImageFormat::Png);
        // A path without a file's name is a folder, which will fail in its turn.
        let mut name = PathBuf::from(input.file_name().unwrap_or("folder".as_ref()));
        if own != Some(format) {
            name.set_extension(format.extension());
        }
        Self { input, output: folder.join(name), format }
    }

    /// The input, unless it is a pipe, which a look would use up, or will fail in its turn.
    fn preview(&self, engine: &Engine) -> Option<Stored> {
        let read = || Stored::read(engine, &Source::path(&self.input)).ok();
        self.input.is_file().then(|| engine.monitor().time(Stage::Reading, read))?
    }

    /// Only its pixels tell whether an alpha channel is in use.
    fn check_transparency(&self, engine: &Engine) -> Result<()> {
        let stored = (self.format == ImageFormat::Jpeg).then(|| self.preview(engine)).flatten();
        match stored.filter(Stored::has_alpha).map(|stored| stored.decode(&Monitor::default())) {
            Some(Ok(picture)) => self.format.check_transparency(&picture, &name(&self.output)),
            _ => Ok(()),
        }
    }

    fn paint(&self, job: &Paint, engine: &Engine) -> Result<()> {
        let source = Source::path(&self.input);
        let stored = engine.monitor().time(Stage::Reading, || Stored::read(engine, &source))?;
        job.convert(engine, stored, self.format, Output::file(&self.output)?, None)
    }
}

fn refuse_clashes(tasks: &[Task]) -> Result<()> {
    let mut inputs_by_output = HashMap::new();
    for Task { input, output, .. } in tasks {
        if let Some(earlier) = inputs_by_output.insert(resolved(output), input) {
            let [earlier, input, output] = [earlier, input, output].map(|path| name(path));
            return Err(Error::invalid(format!(
                "{earlier} and {input} would both become {output}"
            )));
        }
    }
    Ok(())
}

/// What `work` makes of each task, on so many threads.
fn in_order<T: Send>(
    engine: &Engine,
    threads: usize,
    tasks: &[Task],
    work: impl Fn(&Task) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results: Vec<Option<T>> = tasks.iter().map(|_| None).collect();
    engine.share_out(threads, tasks.iter().zip(&mut results), |(task, result), (): &mut ()| {
        engine.monitor().check()?;
        work(task).map(|made| *result = Some(made))
    })?;
    Ok(results.into_iter().flatten().collect())
}

fn name(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}
