//! Runs the `console` blocks of the README and of every page in `docs`.

use std::fs;
use std::path::PathBuf;

use crate::Sandbox;

/// The path is relative, because the tests may have been moved to another machine's checkout.
fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).expect("the tests must run in the root of a checkout");
    entries.map(|entry| entry.unwrap().path())
}

/// The pages align the columns that a pipe gets with tabs, so only the words are compared.
fn words(text: &str) -> Vec<String> {
    text.replace('→', " ").split_whitespace().map(String::from).collect()
}

/// Runs a page's examples in their order, in a sandbox of its own, and returns how many there were.
fn run_examples(page: PathBuf) -> usize {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("examples")).unwrap();
    for file in files_in("examples") {
        fs::copy(&file, sandbox.path(file.to_str().unwrap())).unwrap();
    }
    let text = fs::read_to_string(&page).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<&str> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    for example in &examples {
        let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
        let ran = sandbox.run(&line.replace("cargo run --release --", "lanework"));
        let (printed, expected) = ((ran.code, words(&ran.out)), (Some(0), words(shown)));
        assert_eq!(printed, expected, "{}: {line}: {}", page.display(), ran.err);
    }
    examples.len()
}

#[test]
fn the_examples_print_what_they_show() {
    assert!(run_examples("README.md".into()) > 0);
    let pages = files_in("docs").filter(|path| path.extension().is_some_and(|end| end == "md"));
    assert!(pages.map(run_examples).sum::<usize>() > 0);
}
