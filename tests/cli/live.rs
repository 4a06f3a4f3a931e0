//! Pipes whose writers pause, or never end. Such a test fails by waiting for what does not come.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use crate::Sandbox;

/// Fails a test that would else wait for ever.
fn in_the_end<T: Send + 'static>(wait: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = mpsc::channel();
    std::thread::spawn(move || sender.send(wait()));
    result.recv_timeout(Duration::from_secs(120)).expect("it waits for more input")
}

fn fed(sandbox: &Sandbox, line: &str, start: &str) -> Child {
    let mut child = sandbox.shell(line).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(start.as_bytes()).unwrap();
    child
}

#[test]
fn a_line_is_shown_before_the_next_arrives() {
    for (flags, shown) in [
        ("--lines", ["2:ERROR", "3:ERROR"]),
        ("--no-header", ["-\t5\t10", "-\t11\t16"]),
        ("--no-header --format table", ["[ERROR]", "[ERROR]"]),
    ] {
        let sandbox = Sandbox::new();
        let mut child = fed(&sandbox, &format!("lanework find ERROR {flags}"), "fine\n");
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        for part in shown {
            child.stdin.as_mut().unwrap().write_all(b"ERROR\n").unwrap();
            let line;
            (line, lines) = in_the_end(move || (lines.next(), lines));
            assert!(line.unwrap().unwrap().contains(part), "{flags}");
        }
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_search_that_has_its_hits_ends_without_its_input() {
    for flags in ["-q", "-m 2", "-m 2 --lines", "-m 1 -v --lines", "-m 2 -c -j 1"] {
        let sandbox = Sandbox::new();
        let mut child =
            fed(&sandbox, &format!("lanework find ERROR {flags}"), "ERROR\nfine\nERROR\n");
        let _open = child.stdin.take();
        assert!(in_the_end(move || child.wait().unwrap().success()), "{flags}");
    }
}

#[test]
fn prose_shows_that_a_log_is_text_however_it_starts() {
    for start in ["# started", "> npm start", "@400000003b4a39c2 started"] {
        let (sandbox, log) = (Sandbox::new(), format!("{start}\n09:05 ERROR: no disk (sda)\n"));
        let mut child = fed(&sandbox, "lanework find ERROR -q", &log);
        let _open = child.stdin.take();
        assert!(in_the_end(move || child.wait().unwrap().success()), "{start}");
    }
}

#[test]
fn a_pipe_behind_the_last_hit_is_not_waited_for() {
    let sandbox = Sandbox::new().with("log", "ERROR\n");
    let mut child = fed(&sandbox, "lanework find ERROR -q log -", "");
    let _open = child.stdin.take();
    assert!(in_the_end(move || child.wait().unwrap().success()));
}

#[test]
fn a_pause_does_not_change_what_an_input_is_taken_for() {
    let sandbox =
        Sandbox::new().with("a.fa", ";old\n>a\nGATT\nACA\n").with("latin", b"a\ncaf\xe9\n");
    sandbox.prints("gzip -k a.fa", "");
    let paused = |name: &str, at: usize| {
        format!("(head -c {at} {name}; sleep 0.1; tail -c +{} {name})", at + 1)
    };
    for (name, at) in [("a.fa", 5), ("a.fa", 8), ("a.fa.gz", 1), ("a.fa.gz", 20)] {
        let search = format!("{} | lanework find TTAC --no-header", paused(name, at));
        sandbox.prints(&search, "a→2→6→TTAC→0→+\n");
    }
    sandbox.fails(&format!("{} | lanework find café", paused("latin", 2)), "not UTF-8");
}
