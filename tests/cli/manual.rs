//! Runs the `console` blocks of the README and the docs.

use crate::Sandbox;

#[test]
fn the_examples_print_what_they_show() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("examples")).unwrap();
    let sandbox = sandbox.with("examples/lambda.fa", include_bytes!("../../examples/lambda.fa"));
    for page in [include_str!("../../README.md"), include_str!("../../docs/cli.md")] {
        let blocks = page.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
        let examples: Vec<&str> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
        assert!(!examples.is_empty());
        for example in examples {
            let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
            let ran = sandbox.run(&line.replace("cargo run --release --", "lanework"));
            // The pages align what a pipe gets with tabs.
            let words = |text: &str| {
                text.replace('→', " ").split_whitespace().map(String::from).collect::<Vec<_>>()
            };
            assert_eq!((ran.code, words(&ran.out)), (Some(0), words(shown)), "{line}");
        }
    }
}
