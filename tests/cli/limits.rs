use std::io::Read;
use std::process::{Command, Stdio};

use crate::{JOBS, Sandbox};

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

#[test]
#[cfg(target_os = "linux")]
fn jobs_fit_a_limit_on_the_address_space() {
    let sandbox = Sandbox::busy();
    for job in JOBS
        .map(|job| format!("lanework {job}"))
        .into_iter()
        .chain(["seq 0 7 140000000 | lanework count --by int".into()])
    {
        let expected = sandbox.run(&format!("{job} | cksum")).out;
        sandbox.prints(&format!("ulimit -v 200000; {job} -j 64 --memory 8G | cksum"), &expected);
    }
}

/// Holds all but so many MiB of the GPU's memory, from its first output to the end of its input.
const HOG: &str = "
import sys
from ctypes import CDLL, byref, c_size_t, c_void_p
cuda, context, free, spare = CDLL('libcuda.so.1'), c_void_p(), c_size_t(), int(sys.argv[1]) << 20
assert not (
    cuda.cuInit(0)
    or cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
    or cuda.cuCtxSetCurrent(context)
    or cuda.cuMemGetInfo_v2(byref(free), byref(c_size_t()))
    or cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(free.value - spare))
)
print(flush=True)
sys.stdin.read()
";

/// Leaves from nothing to enough, so that starting, loading a module or allocating fails in turn.
#[test]
#[ignore = "takes all of a GPU's memory, so it must run alone"]
fn a_crowded_gpu_gives_the_right_answer_or_an_error() {
    let sandbox = Sandbox::busy();
    // A second or more on one thread, for which `auto` calls on the GPU.
    let heavy = "distance reads.fa --all-pairs --top 1 --mode infix --strand both -j 1";
    let answer = |job: &str, device: &str| {
        sandbox.run(&format!("rm -f out; lanework {job} --device {device} -o out && cksum out"))
    };
    let jobs = JOBS.map(|job| (job, "cuda")).into_iter().chain([(heavy, "auto")]);
    let jobs: Vec<_> = jobs.map(|(job, device)| (job, device, answer(job, "cpu").out)).collect();
    let (mut refused, mut answered) = (0, 0);
    for spare_mib in [8, 520, 560, 640, 1024] {
        let mut hog = Command::new("python3");
        hog.args(["-c", HOG, &spare_mib.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut hog = hog.spawn().unwrap();
        hog.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        for (job, device, expected) in &jobs {
            let ran = answer(job, device);
            if ran.code == Some(0) || *device == "auto" {
                assert_eq!((ran.code, &ran.out), (Some(0), expected), "{job}: {}", ran.err);
                answered += usize::from(*device == "cuda");
            } else {
                assert!(ran.code == Some(2) && ran.err.contains("memory"), "{job}: {ran:?}");
                assert!(!sandbox.path("out").exists(), "{job}");
                refused += 1;
            }
            println!("{spare_mib} MiB, {job}: {}", ran.err.trim_end());
        }
        assert!(hog.wait_with_output().unwrap().status.success());
    }
    assert!(refused >= JOBS.len() && answered >= JOBS.len(), "{refused}, {answered}");
}
