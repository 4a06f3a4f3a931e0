use crate::Sandbox;

/// Pipes in `start`, 5 GB of `unit` and `end`. Returns the output and the peak memory in MB.
#[cfg(target_os = "linux")]
fn stream_5_gb(arguments: &str, [start, unit, end]: [&str; 3]) -> (String, u64) {
    use std::io::Write;

    let sandbox = Sandbox::new();
    let mut child = sandbox
        .shell(&format!("exec lanework {arguments} -j 4 --device cpu --no-header"))
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    let megabyte = unit.repeat(1_000_000 / unit.len());
    for part in [start].into_iter().chain([&*megabyte; 5000]).chain([end]) {
        pipe.write_all(part.as_bytes()).unwrap();
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap();
    drop(pipe);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    (String::from_utf8(output.stdout).unwrap(), peak.parse::<u64>().unwrap() / 1000)
}

#[test]
#[cfg(target_os = "linux")]
fn a_record_of_5_gb_on_one_line_streams() {
    let (rows, peak) = stream_5_gb("find GATTACA", [">big\n", "ACGT", "GATTACA\n"]);
    assert_eq!(rows, "big\t5000000000\t5000000007\tGATTACA\t0\t+\n");
    assert!(peak < 256, "{peak} MB");
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_of_5_gb_is_one_row() {
    let (rows, peak) = stream_5_gb("runs --of N", [">big\nAC", "Nn", "GT\n"]);
    assert_eq!(rows, "big\t2\t5000000002\tN\n");
    assert!(peak < 256, "{peak} MB");
}

#[test]
fn memory_caps_what_is_held_whole() {
    let sandbox = Sandbox::new().with("long.txt", "a".repeat(6 << 20) + "b\n");
    sandbox.fails(
        "lanework find b long.txt --lines --memory 8M",
        "long.txt: a line must be held whole",
    );
    sandbox.prints("lanework find b long.txt --lines --memory 16M | cut -c 1-4", "1:aa\n");
    sandbox.prints("lanework find -c a long.txt --no-header --memory 8M -j 64", "a→6291456\n");
    let many = "seq 1000000 1020000 | sed 's/.*/&&&/' | lanework find -cf - -s 101999910199991019999 --no-header";
    sandbox.fails(
        &format!("{many} --memory 8M"),
        "the tables of these patterns need more than half of --memory",
    );
    sandbox.prints(&format!("{many} --memory 32M | grep -v '0$'"), "101999910199991019999→1\n");
    sandbox.fails("lanework count long.txt --memory 1M", "at least 8M");
    sandbox.fails("lanework count long.txt --memory lots", "such as 512M");
}

/// Twenty million hits in one chunk, which would take 480 MB as a list.
#[test]
fn hits_that_outnumber_the_letters_are_written_in_bounded_memory() {
    let patterns: Vec<String> = (0..1000).map(|name| format!(">{name}\na\n")).collect();
    let sandbox =
        Sandbox::new().with("patterns.fa", patterns.concat()).with("a", "a".repeat(20_000));
    let find = "ulimit -d 100000; lanework find -f patterns.fa a --device cpu -j 2 --memory 64M --no-header";
    sandbox.prints(
        &format!("{find} | sed -n '1001p; $p; $='"),
        "a→1→2→0→0→.\na→19999→20000→999→0→.\n20000000\n",
    );
}
